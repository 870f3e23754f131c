//! Where bones are under a mix of clips, and how far that can carry the vertices.

use glam::{Affine3A, BVec3A, Vec3A, Vec4};

use super::{Aspect, Clip, Rig};
use crate::math::Aabb;

/// The bounds come from so many poses between two keys, and at least `FEWEST_SAMPLES` a clip.
const SAMPLES_PER_KEY: usize = 4;
const FEWEST_SAMPLES: usize = 128;
/// Of their size, for what happens between those poses.
const MARGIN: f64 = 0.02;
/// Of bones and joints, over all those poses. It takes a few tenths of a second.
const MOST_SAMPLED: usize = 4 << 20;

/// A moment of a clip, or without one the rest pose, and its share in a mix.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Strand {
    /// An index into the rig's clips.
    pub clip: Option<u32>,
    /// From the clip's start.
    pub seconds: f32,
    /// At 0 it has no part.
    pub weight: f32,
}

/// Its weights add up to one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mix(pub [Strand; 4]);

impl Mix {
    /// One moment of one clip alone, or without a clip the rest pose.
    pub fn of(clip: Option<u32>, seconds: f32) -> Self {
        let none = Strand::default();
        Self([Strand { clip, seconds, weight: 1.0 }, none, none, none])
    }

    /// The one strand that has all the weight, if any has.
    pub fn alone(&self) -> Option<Strand> {
        self.0.iter().copied().find(|strand| strand.weight >= 1.0)
    }
}

impl Rig {
    fn parent_from_bone(&self, bone: usize, mix: &Mix) -> Affine3A {
        let mut sum = [Vec4::ZERO; 3];
        for Strand { clip, seconds, weight } in mix.0.into_iter().filter(|strand| strand.weight > 0.0) {
            let mut own = self.bones[bone].rest;
            let clip = clip.and_then(|clip| self.clips.get(clip as usize));
            for track in clip.into_iter().flat_map(|clip| clip.tracks_of(bone)) {
                own[track.aspect as usize] = track.at(seconds);
            }
            // A quaternion and its negative are one rotation, and would cancel.
            own[1] = own[1].normalize_or(Vec4::W) * if own[1].dot(sum[1]) < 0.0 { -1.0 } else { 1.0 };
            sum = [0, 1, 2].map(|aspect| sum[aspect] + weight * own[aspect]);
        }
        self.bones[bone].parent_from_bone(sum)
    }

    /// Poses only that bone and those above it.
    pub fn model_from_bone(&self, bone: usize, mix: &Mix) -> Affine3A {
        let chain = std::iter::successors(Some(bone), |&bone| self.bones[bone].parent.map(usize::from));
        chain.fold(Affine3A::IDENTITY, |below, bone| self.parent_from_bone(bone, mix) * below)
    }

    /// For each joint, from the skins' space to the model's.
    pub fn posed_joints(&self, mix: &Mix) -> Vec<Affine3A> {
        let under =
            |bones: &[Affine3A], bone: Option<u16>, own| bone.map_or(own, |bone| bones[usize::from(bone)] * own);
        let mut bones = Vec::with_capacity(self.bones.len());
        for (number, bone) in self.bones.iter().enumerate() {
            bones.push(under(&bones, bone.parent, self.parent_from_bone(number, mix)));
        }
        self.joints.iter().map(|joint| under(&bones, joint.bone, joint.bone_from_skin)).collect()
    }

    /// For each joint that moves any, the corners of the box around its vertices.
    fn corners(&self) -> Vec<(usize, [Vec3A; 8])> {
        let mut boxes = vec![(Vec3A::MAX, Vec3A::MIN); self.joints.len()];
        for vertex in self.skins.iter().flatten() {
            for (joint, _) in vertex.influences() {
                let (low, high) = &mut boxes[joint];
                (*low, *high) = (low.min(vertex.position.into()), high.max(vertex.position.into()));
            }
        }
        let corners = |(low, high)| {
            std::array::from_fn(|bits| Vec3A::select(BVec3A::new(bits & 1 > 0, bits & 2 > 0, bits & 4 > 0), high, low))
        };
        let used = boxes.into_iter().enumerate().filter(|(_, (low, high))| low.x <= high.x);
        used.map(|(joint, ends)| (joint, corners(ends))).collect()
    }

    /// No bone or vertex is further than this from the model's origin, in any mix.
    pub fn reach_m(&self) -> f64 {
        let measures: [fn(Vec4) -> f32; 2] = [Vec4::length, |scale| scale.abs().max_element()];
        let mut most = Vec::from_iter(self.bones.iter().map(|it| [measures[0](it.rest[0]), measures[1](it.rest[2])]));
        for track in self.clips.iter().flat_map(|clip| &clip.tracks).filter(|track| track.aspect != Aspect::Rotation) {
            let which = usize::from(track.aspect == Aspect::Scale);
            let known = &mut most[usize::from(track.bone)][which];
            *known = known.max(track.most(measures[which]));
        }
        // Of each bone: how far from the origin it can be, and how much it can stretch.
        let mut bones = Vec::<[f64; 2]>::new();
        let of = |bones: &[[f64; 2]], bone: Option<u16>| bone.map_or([0.0, 1.0], |bone| bones[usize::from(bone)]);
        for (bone, [shift_m, scale]) in self.bones.iter().zip(most.iter().map(|most| most.map(f64::from))) {
            let [far_m, above] = of(&bones, bone.parent);
            // Gershgorin's bound on the largest singular value.
            let gram = (bone.frame.matrix3.transpose() * bone.frame.matrix3).abs();
            let stretch = above * (gram * glam::DVec3::ONE).max_element().sqrt();
            bones.push([far_m + above * bone.frame.translation.length() + stretch * shift_m, stretch * scale]);
        }
        let vertices = self.corners().into_iter().flat_map(|(joint, corners)| {
            let ([far_m, stretch], joint) = (of(&bones, self.joints[joint].bone), self.joints[joint]);
            corners.map(|at| far_m + stretch * f64::from(joint.bone_from_skin.transform_point3a(at).length()))
        });
        let all = vertices.chain(bones.iter().map(|[far_m, _]| *far_m));
        all.map(|metres| if metres.is_nan() { f64::INFINITY } else { metres }).fold(0.0, f64::max)
    }

    /// Around every pose of every clip, in the model's space. `None` if there are too many poses to look at.
    pub fn swept(&self) -> Option<Aabb> {
        let (corners, mut left) = (self.corners(), MOST_SAMPLED);
        let (mut low, mut high) = (Vec3A::MAX, Vec3A::MIN);
        for (number, clip) in (0..).zip(&self.clips) {
            let moments = moments(clip);
            left = left.checked_sub(moments.len() * (self.bones.len() + self.joints.len()))?;
            for seconds in moments {
                // A vertex lies between the places to which each of its joints would take it.
                let joints = self.posed_joints(&Mix::of(Some(number), seconds));
                for at in corners.iter().flat_map(|(joint, all)| all.map(|at| joints[*joint].transform_point3a(at))) {
                    (low, high) = (low.min(at), high.max(at));
                }
            }
        }
        let margin_m = MARGIN * f64::from((high - low).max_element());
        Some(Aabb { min: low.as_dvec3() - margin_m, max: high.as_dvec3() + margin_m })
    }
}

fn moments(clip: &Clip) -> Vec<f32> {
    let mut keys = Vec::from_iter(clip.tracks.iter().flat_map(|track| &track.times).map(|time| time.max(0.0)));
    keys.extend([0.0, clip.seconds]);
    keys.sort_unstable_by(f32::total_cmp);
    keys.dedup();
    let steps = SAMPLES_PER_KEY.max(FEWEST_SAMPLES / keys.len());
    let between = |&[from, to]: &[f32; 2]| (0..steps).map(move |step| from + (to - from) * step as f32 / steps as f32);
    keys.array_windows().flat_map(between).chain([clip.seconds]).collect()
}
