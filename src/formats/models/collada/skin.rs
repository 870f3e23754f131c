//! Poses a skinned COLLADA mesh as its joints stand in the scene.

use std::collections::HashMap;

use anyhow::{Context, Result};
use glam::DAffine3;

use super::xml::{Element, Ids, affine, array, attribute, child, children, damaged, list, text};
use crate::formats::models::Vertex;
use crate::formats::models::limits::item;
use crate::formats::models::surface::Placement;

/// The default leaves a mesh as it is.
#[derive(Default)]
pub struct Skin {
    bind_shape: Option<Placement>,
    joints: Vec<Placement>,
    /// For each position, its joints and their weights.
    influences: Vec<Vec<(usize, f32)>>,
}

impl Skin {
    /// `pose_of` gives a node's transform in the space of the instance. With a joint missing, the bind pose stands.
    pub fn read(ids: &Ids, skin: Element, instance: Element, pose_of: impl Fn(Element) -> DAffine3) -> Result<Self> {
        let bind_shape = child(skin, "bind_shape_matrix").map(array).transpose()?;
        let mut read = Self { bind_shape: bind_shape.map(affine).map(Placement::new), ..Self::default() };
        let values = |parent, semantic| {
            let source = ids.get("source", input(child(skin, parent)?, semantic)?.attribute("source")?)?;
            source.children().find(|values| values.tag_name().name().ends_with("_array"))
        };
        let (Some(names), Some(binds), Some(weights)) =
            (values("joints", "JOINT"), values("joints", "INV_BIND_MATRIX"), values("vertex_weights", "WEIGHT"))
        else {
            return Ok(read);
        };
        let skeletons = children(instance, "skeleton").filter_map(|root| ids.get("node", text(root)));
        let bones = skeletons.flat_map(|root| root.descendants()).filter(|bone| bone.has_tag_name("node"));
        let by_sid: HashMap<_, _> = bones.filter_map(|bone| Some((bone.attribute("sid")?, bone))).collect();
        for (name, &bind) in text(names).split_ascii_whitespace().zip(list(binds)?.as_chunks().0) {
            let bone = by_sid.get(name).copied().or_else(|| ids.get("node", name));
            let Some(pose) = bone.map(&pose_of).filter(DAffine3::is_finite) else { return Ok(read) };
            read.joints.push(Placement::new(pose * affine(bind)));
        }
        if let Some(table) = child(skin, "vertex_weights") {
            read.influences = influences(table, &list(weights)?, &read.joints)?;
        }
        Ok(read)
    }

    pub fn pose(&self, vertex: Vertex, position: i32) -> Vertex {
        let influences = self.influences.get(position as usize).into_iter().flatten();
        let bound = self.bind_shape.map_or(vertex, |bind_shape| bind_shape.apply(vertex));
        bound.skinned(influences.map(|&(joint, weight)| (self.joints[joint], weight)))
    }
}

fn input<'a>(parent: Element<'a>, semantic: &str) -> Option<Element<'a>> {
    children(parent, "input").find(|input| input.attribute("semantic") == Some(semantic))
}

fn influences(table: Element, weights: &[f32], joints: &[Placement]) -> Result<Vec<Vec<(usize, f32)>>> {
    let (Some(counts), Some(indices)) = (child(table, "vcount"), child(table, "v")) else { return Ok(Vec::new()) };
    let joint_at = usize::from(input(table, "JOINT").and_then(|input| attribute(input, "offset")) == Some(1));
    let indices = list::<isize>(indices)?;
    let mut pairs = indices.as_chunks::<2>().0;
    let of_position = |count: usize| {
        let pairs = pairs.split_off(..count).with_context(|| damaged(table, "is truncated"))?;
        // Joint -1 is the bind shape itself.
        let influences = pairs.iter().filter(|pair| pair[joint_at] >= 0).map(|pair| {
            let (joint, weight) = (pair[joint_at] as usize, pair[1 - joint_at] as usize);
            item(joints, joint, "joint").and(item(weights, weight, "weight")).map(|&weight| (joint, weight))
        });
        influences.collect()
    };
    list(counts)?.into_iter().map(of_position).collect()
}
