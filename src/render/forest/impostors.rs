//! Portraits of each kind from all around, drawn once at the start. They hold colour, normal, openness and depth, and
//! no light, so that a far plant is lit by the sun of the moment.

use anyhow::Result;
use bytemuck::Zeroable;
use glam::{IVec2, Mat4, UVec2, Vec2, Vec3, Vec4};

use super::models::Models;
use crate::gpu::{
    Attachment, Blend, DepthTest, Draw, Image, ImageDesc, Load, Pipeline, RasterDesc, Sampler, SamplerDesc, vk,
};
use crate::graph::{Bindings, DrawList, Graph};
use crate::math::Rect;
use crate::render::objects::FIRST_OBJECT;
use crate::render::shaders::*;
use crate::render::{DEPTH_FORMAT, layouts};
use crate::world::forest::TreeKind;

const FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;
const VIEWS: UVec2 = UVec2::new(IMPOSTOR_COLUMNS, IMPOSTOR_ROWS);

/// Returns the atlas, ready to bind.
pub fn draw(graph: &mut Graph, kinds: &[TreeKind], models: &Models) -> Result<Bindings> {
    use vk::ImageUsageFlags as Usage;
    let (device, size) = (graph.device().clone(), VIEWS * IMPOSTOR_TEXELS);
    let usage = Usage::COLOR_ATTACHMENT | Usage::SAMPLED | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
    let atlas = Image::new(
        &device,
        "impostors",
        ImageDesc::new(FORMAT, size, usage).layers(2 * kinds.len() as u32).mips(IMPOSTOR_MIPS),
    )?;
    let depth =
        Image::new(&device, "impostor depth", ImageDesc::new(DEPTH_FORMAT, size, Usage::DEPTH_STENCIL_ATTACHMENT))?;
    let shared = models.bindings.clone().buffer(SLOT_CHOSEN, graph.stage(&[FIRST_OBJECT])?);

    for is_shape in [0, 1] {
        let pipeline = |layer| {
            let desc = RasterDesc {
                shaders: &[&FOREST_MESH_VERT, &FOREST_PORTRAIT_FRAG],
                constants: &[is_shape, FORM_FULL, layer],
                colour: Some((FORMAT, Blend::Replace)),
                depth: Some((DEPTH_FORMAT, DepthTest::Write)),
                ..RasterDesc::default()
            };
            Pipeline::raster(&device, "impostor portrait", &desc)
        };
        let pipelines = [pipeline(LAYER_BARK)?, pipeline(LAYER_SPRAY)?];
        for (number, (kind, meshes)) in (0..).zip(kinds.iter().zip(&models.meshes)) {
            let plant = layouts::Object { scale: 1.0, turn: Vec2::X, kind: number, ..Zeroable::zeroed() };
            let (bindings, mut lists) = (shared.clone().buffer(SLOT_OBJECTS, graph.stage(&[plant])?), Vec::new());
            for cell in Rect::of_size(VIEWS).cells() {
                let bindings = bindings.clone().buffer(SLOT_VIEW, graph.stage(&[view(kind, cell)])?);
                let area = Some(Rect::new(cell * IMPOSTOR_TEXELS as i32, IVec2::splat(IMPOSTOR_TEXELS as i32)));
                for (pipeline, part) in pipelines.iter().zip(&meshes.full) {
                    let draws = vec![Draw { elements: part.clone(), instances: 0..1, vertex_offset: 0 }];
                    lists.push(DrawList {
                        area,
                        ..DrawList::new(pipeline, bindings.clone(), Some(&models.indices), draws)
                    });
                }
            }
            let target = Attachment { image: atlas.clone(), layer: 2 * number + is_shape, load: Load::Clear };
            graph.raster("impostor portraits", Some(target), Some(Attachment::new(&depth, Load::Clear)), lists);
        }
    }
    graph.fill_mips("impostor mips", &atlas);
    Ok(Bindings::default().sampled(SLOT_IMPOSTORS, &atlas, &Sampler::new(&device, "impostors", SamplerDesc::LINEAR)?))
}

/// Frames the kind's cylinder, as `shaders/forest/impostor.vert` frames its card.
fn view(kind: &TreeKind, cell: IVec2) -> layouts::View {
    let heading = Vec2::from_angle(cell.x as f32 / IMPOSTOR_COLUMNS as f32 * std::f32::consts::TAU);
    let (up, level) = (cell.y as f32 * IMPOSTOR_ROW_DEGREES).to_radians().sin_cos();
    let (to_viewer, right) =
        (Vec3::new(heading.y * level, up, heading.x * level), Vec3::new(heading.x, 0.0, -heading.y));
    let half_m = Vec2::new(kind.radius_m, kind.height_m / 2.0);
    let row = |axis: Vec3, offset: f32| axis.extend(offset - axis.y * half_m.y);
    let down = right.cross(to_viewer) / (half_m.y * level + half_m.x * up);
    let rows = Mat4::from_cols(
        row(right / half_m.x, 0.0),
        row(down, 0.0),
        row(to_viewer / (2.0 * half_m.length()), 0.5),
        Vec4::W,
    );
    layouts::View { clip_from_relative: rows.transpose(), least_footprint_m: 1.0, ..Zeroable::zeroed() }
}
