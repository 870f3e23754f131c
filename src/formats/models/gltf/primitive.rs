//! A glTF primitive's triangles, morphed and skinned as the file leaves them.

use anyhow::{Result, ensure};

use super::document::{Accessor, Document};
use super::schema::Primitive;
use crate::formats::models::Vertex;
use crate::formats::models::limits::{EXPORT_AGAIN, item};
use crate::formats::models::polygon::{fan, strip};
use crate::formats::models::rig::SkinVertex;
use crate::formats::models::source::Source;
use crate::formats::models::surface::{Placement, Smoothing, Surface};

const TRIANGLES: u32 = 4;
const STRIP: u32 = 5;
const FAN: u32 = 6;

#[derive(Default)]
pub struct Pose<'a> {
    pub weights: &'a [f32],
    pub joints: Vec<Placement>,
    /// Those of the joints in the rig, if there is one.
    pub numbers: &'a [u16],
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
        Ok(vertex)
    };
    let mut surface = Surface::new(&corners, vertex, |_| Smoothing::Flat)?;
    if !skins.is_empty() {
        skin(&mut surface, &corners, &skins, pose)?;
    }
    Ok(surface)
}

/// Puts the vertices into the rest pose, and keeps them as they were for the rig, with their four strongest joints.
fn skin(surface: &mut Surface, corners: &[u32], sets: &[(Accessor, Accessor)], pose: &Pose) -> Result<()> {
    let mut sources = vec![0; surface.vertices.len()];
    surface.indices.iter().zip(corners).for_each(|(&index, &corner)| sources[index as usize] = corner as usize);
    let mut influences = Vec::new();
    for (vertex, source) in surface.vertices.iter_mut().zip(sources) {
        influences.clear();
        for (joints, weights) in sets {
            let pairs = joints.get::<4>(source, 0.0)?.into_iter().zip(weights.get::<4>(source, 0.0)?);
            for (joint, weight) in pairs.filter(|(_, weight)| *weight > 0.0) {
                influences.push((item(&pose.joints, joint as usize, "joint").map(|_| joint as usize)?, weight as f32));
            }
        }
        let Vertex { position, normal, .. } = *vertex;
        *vertex = vertex.skinned(influences.iter().map(|&(joint, weight)| (pose.joints[joint], weight)));
        vertex.normal = vertex.normal.normalize_or(normal);
        ensure!(vertex.position.is_finite(), "a skinned position is NaN or infinite; {EXPORT_AGAIN}");
        if !pose.numbers.is_empty() {
            influences.sort_by(|(_, a), (_, b)| b.total_cmp(a));
            influences.truncate(4);
            let total = influences.iter().map(|(_, weight)| weight).sum::<f32>();
            let strongest = [0, 1, 2, 3].map(|rank| influences.get(rank).copied().unwrap_or_default());
            let joints = strongest.map(|(joint, _)| pose.numbers[joint]);
            let weights = strongest.map(|(_, weight)| if total > 0.0 { weight / total } else { 0.0 });
            surface.skin.push(SkinVertex { position, normal, joints, weights });
        }
    }
    Ok(())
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
