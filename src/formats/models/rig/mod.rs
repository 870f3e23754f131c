//! What lets a model move: bones, the clips that pose them, and how its vertices follow.

mod checks;
mod clip;
mod pose;

use glam::{Affine3A, DAffine3, DVec3, Quat, Vec3, Vec4};

pub use checks::{MAX_BONES, MAX_CLIPS, MAX_JOINTS, MAX_KEYS};
pub use clip::{Aspect, Clip, Curve, Track};
pub use pose::{Mix, Strand};

/// A model's own vertices stand in the rest pose. A rig has them again, as they were bound to its joints.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rig {
    /// Parents come first.
    pub bones: Vec<Bone>,
    /// One for each bone.
    pub bone_names: Vec<String>,
    /// Skin vertices refer to these by index.
    pub joints: Vec<Joint>,
    /// For each vertex of each of the model's meshes.
    pub skins: Vec<Vec<SkinVertex>>,
    /// There is at least one.
    pub clips: Vec<Clip>,
}

/// A node that can be posed. Its translation, rotation and scale count from its frame.
#[derive(Clone, Debug, PartialEq)]
pub struct Bone {
    /// An earlier bone, or none for a root.
    pub parent: Option<u16>,
    /// In its parent's space, or else the model's.
    pub frame: DAffine3,
    /// By [`Aspect`], for the clips that leave it alone.
    pub rest: [Vec4; 3],
}

/// What vertices follow: a bone, or without one the model itself.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Joint {
    /// An index into the rig's bones.
    pub bone: Option<u16>,
    /// The inverse bind matrix.
    pub bone_from_skin: Affine3A,
}

/// A vertex as it was bound, with the joints that move it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SkinVertex {
    /// In the skin's space.
    pub position: Vec3,
    /// Likewise.
    pub normal: Vec3,
    /// Indices into the rig's joints.
    pub joints: [u16; 4],
    /// They add up to one.
    pub weights: [f32; 4],
}

impl Bone {
    /// No translation, rotation or scale.
    pub const UNPOSED: [Vec4; 3] = [Vec4::ZERO, Vec4::W, Vec4::new(1.0, 1.0, 1.0, 0.0)];

    fn parent_from_bone(&self, [translation, rotation, scale]: [Vec4; 3]) -> Affine3A {
        let rotation = Quat::from_vec4(rotation.normalize_or(Vec4::W));
        self.frame.as_affine3a()
            * Affine3A::from_scale_rotation_translation(scale.truncate(), rotation, translation.truncate())
    }
}

impl SkinVertex {
    /// The joints that have a say, with their weights.
    pub fn influences(&self) -> impl Iterator<Item = (usize, f32)> + use<> {
        self.joints.map(usize::from).into_iter().zip(self.weights).filter(|(_, weight)| *weight > 0.0)
    }
}

impl Rig {
    /// Moves every pose within the model's space.
    pub fn shift(&mut self, by: DVec3) {
        for bone in self.bones.iter_mut().filter(|bone| bone.parent.is_none()) {
            bone.frame.translation += by;
        }
        for joint in self.joints.iter_mut().filter(|joint| joint.bone.is_none()) {
            joint.bone_from_skin.translation += by.as_vec3a();
        }
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        let tracks = self.clips.iter().flat_map(|clip| &clip.tracks);
        tracks.map(|track| size_of_val(&track.times[..]) + size_of_val(&track.values[..])).sum::<usize>()
            + self.skins.iter().map(|skin| size_of_val(&skin[..])).sum::<usize>()
    }
}
