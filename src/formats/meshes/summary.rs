//! What a GLB file holds.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use glam::{Mat4, Vec3};
use gltf::Gltf;
use gltf::mesh::Mode;

use crate::formats::input::read_bytes;

const MAX_BYTES: u64 = 2 << 30;

/// Over every node of the default scene, after its transforms.
#[derive(Default)]
pub struct ModelSummary {
    pub triangles: u64,
    pub bounds_min: Option<[f32; 3]>,
    pub bounds_max: Option<[f32; 3]>,
    pub animations: usize,
}

pub fn summarize_glb(path: &Path) -> Result<ModelSummary> {
    summarize(&read_bytes(path, MAX_BYTES)?)
        .with_context(|| format!("cannot read model {}; export it again as GLB", path.display()))
}

fn summarize(bytes: &[u8]) -> Result<ModelSummary> {
    let length = bytes.get(8..12).filter(|_| bytes.starts_with(b"glTF")).context("it is not a GLB file")?;
    ensure!(u32::from_le_bytes(length.try_into()?) as usize == bytes.len(), "its length is not what its header says");
    let root = Gltf::from_slice_without_validation(bytes)?.document.into_json();
    // The crate's own validation follows these without looking.
    let mut attributes =
        root.meshes.iter().flat_map(|mesh| &mesh.primitives).flat_map(|primitive| primitive.attributes.values());
    ensure!(
        attributes.all(|accessor| accessor.value() < root.accessors.len()),
        "a mesh names an accessor that is not there"
    );
    let model = gltf::Document::from_json(root)?;
    let mut summary = ModelSummary { animations: model.animations().len(), ..ModelSummary::default() };
    let roots = model.default_scene().or(model.scenes().next()).into_iter().flat_map(|scene| scene.nodes());
    let (mut pending, mut seen) =
        (Vec::from_iter(roots.map(|node| (node, Mat4::IDENTITY))), vec![false; model.nodes().len()]);
    while let Some((node, parent)) = pending.pop() {
        ensure!(
            !std::mem::replace(&mut seen[node.index()], true),
            "node {} has two parents, or is its own",
            node.index()
        );
        let transform = parent * Mat4::from_cols_array_2d(&node.transform().matrix());
        for primitive in node.mesh().into_iter().flat_map(|mesh| mesh.primitives()) {
            summary.add(&primitive, transform)?;
        }
        pending.extend(node.children().map(|child| (child, transform)));
    }
    Ok(summary)
}

impl ModelSummary {
    /// Takes the bounds that the file states for the primitive, which are exact unless the node is turned.
    fn add(&mut self, primitive: &gltf::Primitive, transform: Mat4) -> Result<()> {
        let positions = primitive.get(&gltf::Semantic::Positions).context("a mesh has no positions")?;
        let corners = primitive.indices().map_or(positions.count(), |indices| indices.count()) as u64;
        self.triangles = self.triangles.saturating_add(match primitive.mode() {
            Mode::Triangles => corners / 3,
            Mode::TriangleStrip | Mode::TriangleFan => corners.saturating_sub(2),
            _ => return Ok(()),
        });
        let gltf::mesh::Bounds { min, max } = primitive.bounding_box();
        for corner in 0..8 {
            let point =
                transform.transform_point3(Vec3::from([0, 1, 2].map(|axis| [min, max][corner >> axis & 1][axis])));
            self.bounds_min = Some(self.bounds_min.map_or(point, |low| point.min(low.into())).into());
            self.bounds_max = Some(self.bounds_max.map_or(point, |high| point.max(high.into())).into());
        }
        Ok(())
    }
}
