//! The records of how a kind of prop moves and behaves.

use anyhow::Result;
use glam::{Affine3A, DAffine3, Vec3, Vec4};
use serde::{Deserialize, Serialize};

use super::database::damaged;
use super::parts::{Blob, Identity, Packer, Unpacker, sound};
use crate::formats::models::rig::{Aspect, Bone, Clip, Curve, Joint, Rig, SkinVertex, Track};
use crate::formats::printable;
use crate::world::props::{Behaviour, Model, Prop, Shape, Solidity};

// A value is saved as its place in its list.
const SOLIDITIES: [Solidity; 3] = [Solidity::Fixed, Solidity::Dynamic, Solidity::Ghost];
const SHAPES: [Shape; 5] = [Shape::Mesh, Shape::Convex, Shape::Box, Shape::Sphere, Shape::Capsule];
const ASPECTS: [Aspect; 3] = [Aspect::Translation, Aspect::Rotation, Aspect::Scale];
const CURVES: [Curve; 3] = [Curve::Step, Curve::Linear, Curve::Cubic];

#[derive(Default, Serialize, Deserialize)]
pub struct LifeRecord {
    solidity: u8,
    shape: u8,
    clip: Option<u32>,
    rig: Option<Blob>,
}

#[derive(Serialize, Deserialize)]
struct RigRecord {
    bones: Vec<BoneRecord>,
    bone_names: Vec<String>,
    joints: Vec<(Option<u16>, [f32; 12])>,
    skins: Vec<Vec<SkinVertexRecord>>,
    /// Each with its name and length.
    clips: Vec<(String, f32, Vec<TrackRecord>)>,
}

/// Its parent, frame and rest pose.
type BoneRecord = (Option<u16>, [f64; 12], [[f32; 4]; 3]);
/// Its position, normal, joints and weights.
type SkinVertexRecord = ([f32; 3], [f32; 3], [u16; 4], [f32; 4]);

#[derive(Serialize, Deserialize)]
struct TrackRecord {
    bone: u16,
    aspect: u8,
    curve: u8,
    times: Vec<f32>,
    values: Vec<[f32; 4]>,
}

fn place_in<T: PartialEq>(list: &[T], value: T) -> u8 {
    list.iter().position(|known| *known == value).expect("all are listed") as u8
}

fn listed<T: Copy>(list: &[T], place: u8, what: &str) -> Result<T> {
    sound(usize::from(place) < list.len(), what).map(|()| list[usize::from(place)])
}

impl LifeRecord {
    pub fn of(prop: &Prop, packer: &Packer) -> Result<Self> {
        let Behaviour { solidity, shape, clip } = prop.behaviour;
        let rig = |rig: &Rig| packer.once(Identity::of(rig, 0), || packer.record(&RigRecord::of(rig)));
        Ok(Self {
            solidity: place_in(&SOLIDITIES, solidity),
            shape: place_in(&SHAPES, shape),
            clip: prop.playing().and(clip),
            rig: prop.model.rig.as_deref().map(rig).transpose()?,
        })
    }

    pub fn prop(&self, model: Model, unpacker: &Unpacker) -> Result<Prop> {
        let rig = self.rig.as_ref().map(|rig| unpacker.record::<RigRecord>(rig)?.rig()).transpose()?;
        rig.iter().try_for_each(|rig| rig.check(&model.meshes)).map_err(damaged)?;
        let mut prop = Prop::new(Model { rig: rig.map(Into::into), ..model }.into());
        let solidity = listed(&SOLIDITIES, self.solidity, "a model's solidity")?;
        prop.behaviour =
            Behaviour { solidity, shape: listed(&SHAPES, self.shape, "a model's shape")?, clip: self.clip };
        sound(self.clip.is_none() || prop.playing().is_some(), "the clip that a model plays").map(|()| prop)
    }
}

impl RigRecord {
    fn of(Rig { bones, bone_names, joints, skins, clips }: &Rig) -> Self {
        let vertex = |it: &SkinVertex| (it.position.into(), it.normal.into(), it.joints, it.weights);
        let track = |Track { bone, aspect, curve, times, values }: &Track| TrackRecord {
            bone: *bone,
            aspect: place_in(&ASPECTS, *aspect),
            curve: place_in(&CURVES, *curve),
            times: times.clone(),
            values: values.iter().map(Vec4::to_array).collect(),
        };
        Self {
            bones: bones.iter().map(|it| (it.parent, it.frame.to_cols_array(), it.rest.map(Into::into))).collect(),
            bone_names: bone_names.clone(),
            joints: joints.iter().map(|joint| (joint.bone, joint.bone_from_skin.to_cols_array())).collect(),
            skins: skins.iter().map(|skin| skin.iter().map(vertex).collect()).collect(),
            clips: clips
                .iter()
                .map(|it| (it.name.clone(), it.seconds, it.tracks.iter().map(track).collect()))
                .collect(),
        }
    }

    fn rig(self) -> Result<Rig> {
        let bone = |(parent, frame, rest): BoneRecord| Bone {
            parent,
            frame: DAffine3::from_cols_array(&frame),
            rest: rest.map(Vec4::from),
        };
        let joint = |(bone, bind)| Joint { bone, bone_from_skin: Affine3A::from_cols_array(&bind) };
        let vertex = |(position, normal, joints, weights): SkinVertexRecord| SkinVertex {
            position: Vec3::from(position),
            normal: Vec3::from(normal),
            joints,
            weights,
        };
        let track = |TrackRecord { bone, aspect, curve, times, values }| {
            let (aspect, curve) = (listed(&ASPECTS, aspect, "a track")?, listed(&CURVES, curve, "a track")?);
            Ok(Track { bone, aspect, curve, times, values: values.into_iter().map(Vec4::from).collect() })
        };
        let clip = |(name, seconds, tracks): (String, f32, Vec<TrackRecord>)| {
            Ok(Clip { name: printable(&name), seconds, tracks: tracks.into_iter().map(track).collect::<Result<_>>()? })
        };
        Ok(Rig {
            bones: self.bones.into_iter().map(bone).collect(),
            bone_names: self.bone_names.iter().map(|name| printable(name)).collect(),
            joints: self.joints.into_iter().map(joint).collect(),
            skins: self.skins.into_iter().map(|skin| skin.into_iter().map(vertex).collect()).collect(),
            clips: self.clips.into_iter().map(clip).collect::<Result<_>>()?,
        })
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::formats::models::tests::animation::{arm, model};
    use crate::formats::testing::assert_refused;
    use crate::world::store::Store;
    use crate::world::store::samples::rocky;
    use crate::world::{Props, World};

    fn saved_and_read(prop: Prop) -> Result<World> {
        let (folder, world) =
            (tempfile::tempdir()?, World { props: Props::new(vec![prop], Vec::new()), ..rocky(2, 0) });
        drop(Store::create(&folder.path().join("a.world"), &world)?);
        Store::read(&folder.path().join("a.world"))
    }

    #[test]
    fn a_rig_and_a_behaviour_come_back() {
        let mut prop = Prop::new(model(&arm()).unwrap());
        prop.behaviour = Behaviour { solidity: Solidity::Ghost, shape: Shape::Capsule, clip: Some(1) };
        let world = saved_and_read(prop.clone()).unwrap();
        let read = &world.props.kinds()[0];
        assert_eq!((&read.model.rig, read.behaviour), (&prop.model.rig, prop.behaviour));
    }

    #[test]
    fn a_rig_that_was_written_wrongly_is_refused() {
        let faults: [fn(&mut Rig); 9] = [
            |rig| rig.bones[0].parent = Some(2),
            |rig| rig.bones[1].rest[2] *= 1e15,
            |rig| rig.bone_names.clear(),
            |rig| rig.joints[0].bone = Some(3),
            |rig| rig.skins[0].clear(),
            |rig| rig.skins[1][0].joints[3] = 99,
            |rig| rig.clips[0].seconds = f32::NAN,
            |rig| rig.clips[0].tracks[1].bone = 3,
            |rig| rig.clips[1].tracks[0].values.truncate(2),
        ];
        let sound = Prop::new(model(&arm()).unwrap());
        for fault in faults {
            let mut prop = sound.clone();
            fault(Arc::make_mut(Arc::make_mut(&mut prop.model).rig.as_mut().unwrap()));
            assert_refused(saved_and_read(prop), &["a.world", "damaged"]);
        }
    }
}
