//! Portraits of kinds from all around, drawn once at the start. They hold colour, normal and depth, and no light, so
//! that a far object is lit by the sun of the moment.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use bytemuck::Zeroable;
use glam::{IVec2, Mat4, UVec2, Vec2, Vec3, Vec4};

use super::listed::FIRST_OBJECT;
use crate::gpu::{
    Attachment, Blend, BufferSlice, DepthTest, Device, Draw, Image, ImageDesc, Load, Pipeline, RasterDesc, Sampler,
    SamplerDesc, Shader, Variants, vk,
};
use crate::graph::{Bindings, DrawList, Graph};
use crate::math::Rect;
use crate::render::shaders::*;
use crate::render::{DEPTH_FORMAT, layouts};

const FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;
const VIEWS: UVec2 = UVec2::new(IMPOSTOR_COLUMNS, IMPOSTOR_ROWS);

/// A kind that has its portrait drawn.
pub struct Sitter {
    pub kind: u32,
    pub card: layouts::Kind,
    /// Each with its pipeline's second and third constant, its bindings, and its elements.
    pub parts: Vec<([u32; 2], Bindings, Range<u32>)>,
}

/// Returns the atlas, ready to bind. A view is `texels` a side, and four in the last mip.
pub fn draw(
    graph: &mut Graph,
    texels: u32,
    shaders: [&'static Shader; 2],
    indices: &BufferSlice,
    sitters: &[Sitter],
) -> Result<Bindings> {
    use vk::ImageUsageFlags as Usage;
    let (device, size) = (graph.device().clone(), VIEWS * texels);
    let usage = Usage::COLOR_ATTACHMENT | Usage::SAMPLED | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
    let atlas = Image::new(
        &device,
        "impostors",
        ImageDesc::new(FORMAT, size, usage).layers(2 * sitters.len() as u32).mips(texels.ilog2() - 1),
    )?;
    let depth =
        Image::new(&device, "impostor depth", ImageDesc::new(DEPTH_FORMAT, size, Usage::DEPTH_STENCIL_ATTACHMENT))?;
    let (chosen, mut pipelines) = (graph.stage(&[FIRST_OBJECT])?, Variants::default());
    for Sitter { kind, card, parts } in sitters {
        let object =
            graph.stage(&[layouts::Object { scale: 1.0, turn: Vec2::X, kind: *kind, ..Zeroable::zeroed() }])?;
        for is_shape in [0, 1] {
            let mut lists = Vec::new();
            for cell in Rect::of_size(VIEWS).cells() {
                let view = graph.stage(&[view(card, cell)])?;
                let area = Some(Rect::new(cell * texels as i32, IVec2::splat(texels as i32)));
                for &([a, b], ref bindings, ref elements) in parts {
                    let pipeline =
                        pipelines.get([is_shape, a, b], || pipeline(&device, &shaders, &[is_shape, a, b]))?;
                    let bindings = bindings
                        .clone()
                        .buffer(SLOT_CHOSEN, chosen.clone())
                        .buffer(SLOT_OBJECTS, object.clone())
                        .buffer(SLOT_VIEW, view.clone());
                    let draws = vec![Draw { elements: elements.clone(), instances: 0..1, vertex_offset: 0 }];
                    lists.push(DrawList { area, ..DrawList::new(&pipeline, bindings, Some(indices), draws) });
                }
            }
            let target = Attachment { image: atlas.clone(), layer: 2 * card.portrait + is_shape, load: Load::Clear };
            graph.raster("impostor portraits", Some(target), Some(Attachment::new(&depth, Load::Clear)), lists);
        }
    }
    graph.fill_mips("impostor mips", &atlas);
    Ok(Bindings::default().sampled(SLOT_IMPOSTORS, &atlas, &Sampler::new(&device, "impostors", SamplerDesc::LINEAR)?))
}

fn pipeline(device: &Arc<Device>, shaders: &[&'static Shader], constants: &[u32]) -> Result<Arc<Pipeline>> {
    let (colour, depth) = (Some((FORMAT, Blend::Replace)), Some((DEPTH_FORMAT, DepthTest::Write)));
    Pipeline::raster(
        device,
        "impostor portrait",
        &RasterDesc { shaders, constants, colour, depth, ..RasterDesc::default() },
    )
}

/// Frames the kind's cylinder, as `shaders/impostors/card.vert` frames its card.
fn view(kind: &layouts::Kind, cell: IVec2) -> layouts::View {
    let heading = Vec2::from_angle(cell.x as f32 / IMPOSTOR_COLUMNS as f32 * std::f32::consts::TAU);
    let (up, level) = (cell.y as f32 * IMPOSTOR_ROW_DEGREES).to_radians().sin_cos();
    let (to_viewer, right) =
        (Vec3::new(heading.y * level, up, heading.x * level), Vec3::new(heading.x, 0.0, -heading.y));
    let half_m = Vec2::new(kind.radius_m, kind.height_m / 2.0);
    let row = |axis: Vec3, offset: f32| axis.extend(offset - axis.y * (kind.base_m + half_m.y));
    let down = right.cross(to_viewer) / (half_m.y * level + half_m.x * up);
    let rows = Mat4::from_cols(
        row(right / half_m.x, 0.0),
        row(down, 0.0),
        row(to_viewer / (2.0 * half_m.length()), 0.5),
        Vec4::W,
    );
    layouts::View { clip_from_relative: rows.transpose(), least_footprint_m: 1.0, ..Zeroable::zeroed() }
}
