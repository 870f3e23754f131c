//! The shadows of what moves. While anything does, receivers read a second set of cascades: a copy of the kept ones,
//! with the moving casters drawn over it. Each frame copies again only the blocks that they covered in the last, so
//! the terrain and the forest are never redrawn for them, and a receiver's shader is the same either way.

use std::sync::Arc;

use anyhow::Result;
use glam::{DVec3, IVec2, IVec4, Vec2, Vec3A};

use super::cascade::{self, Cascade};
use super::cascades::{CASTER_TARGET, COUNT, FORMAT};
use crate::gpu::{Attachment, DepthTest, Device, Image, Load, Pipeline, RasterDesc, Sampler, SamplerDesc};
use crate::graph::{Bindings, DrawList, Graph};
use crate::math::Rect;
use crate::render::actors::{Actors, Onlooker};
use crate::render::shaders::*;

const SIDE: usize = (CASCADE_TEXELS / CASCADE_BLOCK) as usize;

/// Some of a cascade's blocks, a bit each, as they lie in its texture.
#[derive(Clone, Copy, Default)]
struct Blocks([u32; SIDE]);

pub struct Live {
    pub image: Arc<Image>,
    /// Where each cascade differs from the kept one.
    stale: [Blocks; COUNT],
    kept: Bindings,
    restore: Arc<Pipeline>,
}

impl Blocks {
    /// Those that hold any of `texels`, which wrap around.
    fn add(&mut self, texels: Rect) {
        let blocks = texels.coarsened(CASCADE_BLOCK as i32);
        let size = if texels.is_empty() { IVec2::ZERO } else { blocks.size().min(IVec2::splat(SIDE as i32)) };
        let columns = (((1_u64 << size.x) - 1) as u32).rotate_left(blocks.min.x.cast_unsigned());
        (0..size.y).for_each(|row| self.0[(blocks.min.y + row).cast_unsigned() as usize % SIDE] |= columns);
    }

    /// Takes out those that are among `wanted`, as runs for `restore.vert`.
    fn take_runs(&mut self, wanted: Self, cascade: usize) -> Vec<IVec4> {
        let mut runs = Vec::new();
        for ((row, own), wanted) in (0..).zip(&mut self.0).zip(wanted.0) {
            let mut left = u64::from(*own & wanted);
            *own &= !wanted;
            while left != 0 {
                let first = left.trailing_zeros();
                let end = first + (left >> first).trailing_ones();
                runs.push(IVec4::new(first as i32, end as i32, row, cascade as i32));
                left = left >> end << end;
            }
        }
        runs
    }
}

impl Live {
    pub const BYTES: i64 = 2 * (CASCADE_COUNT * CASCADE_TEXELS * CASCADE_TEXELS) as i64;

    pub fn new(device: &Arc<Device>, kept: &Arc<Image>) -> Result<Self> {
        let shaders = &[&SHADOWS_RESTORE_VERT, &SHADOWS_RESTORE_FRAG];
        let desc = RasterDesc { shaders, depth: Some((FORMAT, DepthTest::Replace)), ..CASTER_TARGET };
        let sampler = Sampler::new(device, "kept shadows", SamplerDesc::NEAREST)?;
        Ok(Self {
            image: Image::new(device, "moving shadows", kept.desc)?,
            stale: [Blocks([u32::MAX; SIDE]); COUNT],
            kept: Bindings::default().sampled(SLOT_SOURCE, kept, &sampler),
            restore: Pipeline::raster(device, "kept shadows", &desc)?,
        })
    }

    /// These texels of a kept cascade have been drawn.
    pub fn outdate(&mut self, index: usize, texels: Rect) {
        self.stale[index].add(texels);
    }

    /// Brings the texels that a cascade's receivers need up to date.
    pub fn draw(
        &mut self,
        graph: &mut Graph,
        (index, cascade): (usize, &Cascade),
        eye: DVec3,
        actors: &mut Actors,
        exact: bool,
    ) -> Result<()> {
        let (mut needed, mut lists) = (Blocks::default(), Vec::new());
        needed.add(cascade.needed);
        let runs = self.stale[index].take_runs(needed, index);
        if !runs.is_empty() {
            let bindings = self.kept.clone().buffer(SLOT_JOBS, graph.stage(&runs)?);
            lists.push(DrawList::instanced(&self.restore, bindings, 6, runs.len() as u32));
        }
        let ([across, down, _], per_m) = (cascade.lookup(eye), cascade.texel_m().recip() as f32);
        for (centre, radius_m) in actors.spheres(Onlooker::Cascade(index)) {
            let at = Vec2::from([across, down].map(|row| row.dot(Vec3A::extend(centre, 1.0)))) * CASCADE_TEXELS as f32;
            // Clamping the corners of a huge caster keeps it wider than the texture.
            let corner = |side: f32| (at + side * (radius_m * per_m + 1.0)).clamp(Vec2::splat(-1e6), Vec2::splat(1e6));
            self.stale[index].add(Rect { min: corner(-1.0).floor().as_ivec2(), max: corner(1.0).ceil().as_ivec2() });
        }
        for (part, area) in cascade::unwrapped(cascade.needed) {
            let view = cascade.view(eye, part, exact);
            let bindings = Bindings::default().buffer(SLOT_VIEW, graph.stage(&[view.uniform()])?);
            let casters = actors.lists(graph, (Onlooker::Cascade(index), &view), None, &bindings)?;
            lists.extend(casters.into_iter().map(|(_, list)| DrawList { area: Some(area), ..list }));
        }
        if !lists.is_empty() {
            let target = Attachment { image: self.image.clone(), layer: index as u32, load: Load::Keep };
            graph.raster("moving shadows", None, Some(target), lists);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_wrap_around_and_are_taken_once() {
        let (mut blocks, mut wanted) = (Blocks::default(), Blocks::default());
        blocks.add(Rect { min: IVec2::new(-65, -1), max: IVec2::new(64, 1) });
        wanted.add(Rect { min: IVec2::new(-5000, 2048), max: IVec2::new(5000, 2049) });
        assert_eq!(blocks.take_runs(wanted, 3), [IVec4::new(0, 1, 0, 3), IVec4::new(30, 32, 0, 3)]);
        let rest = blocks.take_runs(Blocks([u32::MAX; SIDE]), 0);
        assert_eq!(rest, [IVec4::new(0, 1, 31, 0), IVec4::new(30, 32, 31, 0)]);
    }
}
