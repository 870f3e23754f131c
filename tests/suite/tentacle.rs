//! A model that moves, for the tests and the benchmark.

use std::f32::consts::TAU;

use glam::{Affine3A, DAffine3, DVec3, Quat, Vec2, Vec3, Vec4};
use timberline::formats::models::rig::{Aspect, Bone, Clip, Curve, Joint, Rig, SkinVertex, Track};
use timberline::formats::models::{Material, Mesh, Model, Vertex};

const HEIGHT_M: f32 = 3.0;
const RADIUS_M: f32 = 0.35;
const SIDES: u32 = 12;
const RINGS: u32 = 49;

/// An upright tube on a chain of bones. Clip 0 bends it to the west and back, in two seconds, with linear keys.
/// Clip 1 bends it to the south by splines, and fattens it in steps.
pub fn tentacle(bones: u16) -> Model {
    let length_m = HEIGHT_M / f32::from(bones);
    let skin = Vec::from_iter((0..RINGS * SIDES).map(|number| {
        let (up, around) = ((number / SIDES) as f32 / (RINGS - 1) as f32, (number % SIDES) as f32 / SIDES as f32);
        let normal = Quat::from_rotation_y(TAU * around) * Vec3::X;
        let along = (up * f32::from(bones) - 0.5).clamp(0.0, f32::from(bones - 1));
        let radius_m = RADIUS_M * (8.0 * (1.0 - up)).min(1.0).sqrt();
        SkinVertex {
            position: normal * radius_m + Vec3::Y * up * HEIGHT_M,
            normal,
            joints: [0, along as u16, 0, along.ceil() as u16],
            weights: [0.0, 1.0 - along.fract(), 0.0, along.fract()],
        }
    }));
    let vertex = |&SkinVertex { position, normal, .. }: &SkinVertex| Vertex {
        position,
        normal,
        uvs: [Vec2::ZERO; 2],
        colour: Vec4::new(0.9, position.y / HEIGHT_M, 0.1, 1.0),
    };
    let quads = (0..(RINGS - 1) * SIDES).map(|low| (low, low / SIDES * SIDES + (low + 1) % SIDES));
    let mesh = Mesh {
        vertices: skin.iter().map(vertex).collect(),
        indices: quads.flat_map(|(a, b)| [a, b, b + SIDES, a, b + SIDES, a + SIDES]).collect(),
        material: Material::default().into(),
        parent: None,
        interior: None,
    };
    let frame = |bone: u16| DAffine3::from_translation(DVec3::Y * f64::from(length_m) * f64::from(bone.min(1)));
    let bind = |bone: u16| Affine3A::from_translation(Vec3::NEG_Y * length_m * f32::from(bone));
    let rig = Rig {
        bones: (0..bones).map(|it| Bone { parent: it.checked_sub(1), frame: frame(it), rest: Bone::UNPOSED }).collect(),
        bone_names: (0..bones).map(|bone| bone.to_string()).collect(),
        joints: (0..bones).map(|bone| Joint { bone: Some(bone), bone_from_skin: bind(bone) }).collect(),
        skins: vec![skin],
        clips: clips(bones).into(),
    };
    Model { meshes: vec![mesh], animations: 2, rig: Some(rig.into()), ..Model::default() }
}

fn clips(bones: u16) -> [Clip; 2] {
    let track = |bone, aspect, curve, values| Track { bone, aspect, curve, times: vec![0.0, 1.0, 2.0], values };
    let turn = |axis: Vec3| Vec4::from(Quat::from_axis_angle(axis, 1.8 / f32::from(bones)));
    let bend =
        (0..bones).map(|bone| track(bone, Aspect::Rotation, Curve::Linear, vec![Vec4::W, -turn(Vec3::Z), Vec4::W]));
    let spline = |keys: [Vec4; 3], slope: Vec4| keys.map(|key| [-0.5 * slope, key, slope]).concat();
    let bow = (0..bones).flat_map(|bone| {
        let fat = if bone == 0 { Vec4::new(1.6, 1.0, 1.0, 0.0) } else { Vec4::ONE };
        let slope = Vec4::X / f32::from(bones);
        [
            track(bone, Aspect::Translation, Curve::Cubic, spline([Vec4::ZERO; 3], 2.0 * slope)),
            track(bone, Aspect::Rotation, Curve::Cubic, spline([Vec4::W, turn(Vec3::X), Vec4::W], slope)),
            track(bone, Aspect::Scale, Curve::Step, vec![Vec4::ONE, fat, Vec4::ONE]),
        ]
    });
    [("bend", bend.collect()), ("bow", bow.collect())].map(|(name, tracks)| Clip {
        name: name.into(),
        seconds: 2.0,
        tracks,
    })
}
