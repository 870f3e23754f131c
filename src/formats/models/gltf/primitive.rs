//! A glTF primitive's triangles, morphed and skinned as the file leaves them.

use anyhow::Result;

use super::document::{Accessor, Document};
use super::schema::Primitive;
use crate::formats::models::Vertex;
use crate::formats::models::limits::item;
use crate::formats::models::polygon::{fan, strip};
use crate::formats::models::source::Source;
use crate::formats::models::surface::{Placement, Smoothing, Surface};

const TRIANGLES: u32 = 4;
const STRIP: u32 = 5;
const FAN: u32 = 6;

#[derive(Default)]
pub struct Pose<'a> {
    pub weights: &'a [f32],
    pub joints: Vec<Placement>,
}

/// Points and lines give an empty surface.
pub fn read(source: &Source, document: &Document, primitive: &Primitive, pose: &Pose) -> Result<Surface> {
    let attribute = |name: &str| document.attribute(&primitive.attributes, name);
    let (Some(positions), mode @ TRIANGLES..=FAN) = (attribute("POSITION")?, primitive.mode.unwrap_or(TRIANGLES))
    else {
        return Ok(Surface::default());
    };
    let indices = primitive.indices.map(|index| document.accessor(index)).transpose()?;
    let corners = corners(source, mode, indices.as_ref(), positions.count)?;
    let (normals, colours) = (attribute("NORMAL")?, attribute("COLOR_0")?);
    let uvs = [attribute("TEXCOORD_0")?, attribute("TEXCOORD_1")?];
    let (mut targets, mut skins) = (Vec::new(), Vec::new());
    for (target, &weight) in primitive.targets.iter().zip(pose.weights).filter(|(_, weight)| **weight != 0.0) {
        targets.push((document.attribute(target, "POSITION")?, document.attribute(target, "NORMAL")?, weight));
    }
    while !pose.joints.is_empty()
        && let Some(joints) = attribute(&format!("JOINTS_{}", skins.len()))?
        && let Some(weights) = attribute(&format!("WEIGHTS_{}", skins.len()))?
    {
        skins.push((joints, weights));
    }
    let vertex = |index: u32| {
        let index = index as usize;
        let or_zero = |of: &Option<Accessor>| of.as_ref().map_or(Ok(Default::default()), |of| of.vec3(index));
        let mut vertex = Vertex::at(positions.vec3(index)?);
        vertex.normal = or_zero(&normals)?;
        vertex.uvs = [or_zero(&uvs[0])?.truncate(), or_zero(&uvs[1])?.truncate()];
        vertex.colour = colours.as_ref().map_or(Ok(vertex.colour), |colours| colours.vec4(index))?;
        for (offsets, turns, weight) in &targets {
            vertex.position += or_zero(offsets)? * *weight;
            vertex.normal += or_zero(turns)? * *weight;
        }
        let mut influences = Vec::new();
        for (joints, weights) in &skins {
            let pairs = joints.get::<4>(index, 0.0)?.into_iter().zip(weights.get::<4>(index, 0.0)?);
            for (joint, weight) in pairs.filter(|(_, weight)| *weight > 0.0) {
                influences.push((*item(&pose.joints, joint as usize, "joint")?, weight as f32));
            }
        }
        Ok(vertex.skinned(influences))
    };
    Surface::new(&corners, vertex, |_| Smoothing::Flat)
}

fn corners(source: &Source, mode: u32, indices: Option<&Accessor>, vertices: usize) -> Result<Vec<u32>> {
    let count = indices.map_or(vertices, |indices| indices.count);
    source.count_triangles(if mode == TRIANGLES { count / 3 } else { count.saturating_sub(2) })?;
    let index = |place| indices.map_or(Ok(place as u32), |indices| Ok(indices.get::<1>(place, 0.0)?[0] as u32));
    let mut listed = (0..count).map(index).collect::<Result<Vec<_>>>()?;
    Ok(match mode {
        STRIP => strip(&listed).collect(),
        FAN => fan(&listed).collect(),
        _ => {
            listed.truncate(count / 3 * 3);
            listed
        }
    })
}
