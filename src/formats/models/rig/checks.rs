//! The limits of a rig, and what must hold for it to be posed safely, wherever it comes from.

use anyhow::{Result, ensure};

use super::{Aspect, Curve, Rig, SkinVertex, Track};
use crate::formats::models::Mesh;

/// In one rig.
pub const MAX_BONES: usize = 1024;
/// In one rig, over all its skins.
pub const MAX_JOINTS: usize = 4096;
/// In one model.
pub const MAX_CLIPS: usize = 1000;
/// In all clips together. A spline's count thrice.
pub const MAX_KEYS: usize = 4_000_000;
const MAX_SECONDS: f32 = 1e6;
/// Lengths are squared in f32 downstream, and must stay finite.
const MAX_REACH_M: f64 = 1e12;

impl Rig {
    /// Whether it is whole, within the limits, and made for these meshes.
    pub fn check(&self, meshes: &[Mesh]) -> Result<()> {
        let Self { bones, bone_names, joints, skins, clips } = self;
        let keys = clips.iter().flat_map(|clip| &clip.tracks).map(|track| track.values.len()).sum::<usize>();
        // Each bone, and the model itself, may have a joint for what is fixed to it.
        let has_room = bones.len() <= MAX_BONES && joints.len() <= MAX_JOINTS + MAX_BONES + 1 && keys <= MAX_KEYS;
        ensure!(has_room && (1..=MAX_CLIPS).contains(&clips.len()), "the rig is empty or over its limits");
        ensure!(bone_names.len() == bones.len(), "a bone has no name");
        for (number, bone) in bones.iter().enumerate() {
            let is_finite = bone.frame.as_affine3a().is_finite() && bone.rest.iter().all(|rest| rest.is_finite());
            ensure!(is_finite, "bone {:?} has a NaN or infinite number", bone_names[number]);
            ensure!(bone.parent.is_none_or(|it| usize::from(it) < number), "a bone comes before its parent");
        }
        for joint in joints {
            ensure!(joint.bone.is_none_or(|bone| usize::from(bone) < bones.len()), "a joint has no bone");
            ensure!(joint.bone_from_skin.is_finite(), "an inverse bind matrix has a NaN or infinite number");
        }
        let is_matched = skins.iter().map(Vec::len).eq(meshes.iter().map(|mesh| mesh.vertices.len()));
        let is_bound = skins.iter().flatten().all(|vertex| vertex.is_sound(joints.len()));
        ensure!(is_matched && is_bound, "a vertex has joints or weights that make no sense");
        for clip in clips {
            let is_in_order = clip.tracks.is_sorted_by(|a, b| (a.bone, a.aspect) < (b.bone, b.aspect));
            let is_timed = (0.0..=MAX_SECONDS).contains(&clip.seconds);
            ensure!(is_timed, "clip {:?} does not end within {MAX_SECONDS} s", clip.name);
            ensure!(is_in_order, "clip {:?} has its tracks out of order", clip.name);
            let fault = clip.tracks.iter().find_map(|track| track.fault(bones.len(), clip.seconds));
            ensure!(fault.is_none(), "clip {:?} has {}", clip.name, fault.unwrap_or_default());
        }
        ensure!(self.reach_m() < MAX_REACH_M, "its clips could carry it over {MAX_REACH_M:e} m");
        Ok(())
    }
}

impl SkinVertex {
    fn is_sound(&self, joints: usize) -> bool {
        let is_weighed =
            self.weights.iter().all(|weight| *weight >= 0.0) && (self.weights.iter().sum::<f32>() - 1.0).abs() < 1e-3;
        let is_finite = self.position.is_finite() && self.normal.is_finite();
        is_weighed && is_finite && self.joints.iter().all(|&joint| usize::from(joint) < joints)
    }
}

impl Track {
    fn fault(&self, bones: usize, seconds: f32) -> Option<&'static str> {
        let Self { bone, aspect, curve, times, values } = self;
        let is_slerped = (*aspect, *curve) == (Aspect::Rotation, Curve::Linear);
        [
            (usize::from(*bone) < bones, "a track without a bone"),
            (!times.is_empty() && values.len() == times.len() * curve.values_per_key(), "not one value for each key"),
            (times.iter().all(|time| (-MAX_SECONDS..=seconds).contains(time)), "a time that is NaN or out of range"),
            (times.is_sorted(), "times that run backwards"),
            (values.iter().all(|value| value.length_squared().is_finite()), "a NaN or infinite value"),
            (!is_slerped || values.iter().all(|value| value.is_normalized()), "a rotation that is not of unit length"),
        ]
        .into_iter()
        .find_map(|(holds, fault)| (!holds).then_some(fault))
    }
}
