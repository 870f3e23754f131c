//! Tiles: squares of the height pyramid that are streamed, baked and drawn as one.

use glam::{DVec3, IVec2, Vec3Swizzles};

use crate::math::{Aabb, Rect};
use crate::render::shaders::{TILE_BORDER, TILE_CELLS, TILE_TEXELS};
use crate::world::Heights;
use crate::world::paint::Paint;

const CELLS: i32 = TILE_CELLS as i32;
/// In the order of `gl_TessLevelOuter`: west, north, east, south.
pub const SIDES: [IVec2; 4] = [IVec2::NEG_X, IVec2::NEG_Y, IVec2::X, IVec2::Y];

/// Names a tile, and equally the quadrant of its parent that it would replace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TileKey {
    pub level: i32,
    pub at: IVec2,
}

/// What is known of a quadrant without the GPU.
#[derive(Clone, Copy)]
pub struct QuadrantBounds {
    pub bounds: Aabb,
    /// How far the tile's samples stray from the finest surface here.
    pub error_m: f64,
}

impl TileKey {
    /// It covers the map many times over, so that the tiles that are seen have ancestors to take their mips from.
    pub fn root(heights: &Heights) -> Self {
        Self { level: heights.top_level(), at: IVec2::ZERO }
    }

    pub fn parent(self) -> Self {
        Self { level: self.level + 1, at: self.at >> 1 }
    }

    pub fn child(self, index: usize) -> Self {
        Self { level: self.level - 1, at: 2 * self.at + IVec2::new(index as i32 & 1, index as i32 >> 1) }
    }

    /// Which child of its parent it is.
    pub fn index(self) -> usize {
        (self.at.x & 1 | (self.at.y & 1) << 1) as usize
    }

    pub fn beside(self, side: IVec2) -> Self {
        Self { at: self.at + side, ..self }
    }

    pub fn first_cell(self) -> IVec2 {
        self.at * CELLS
    }

    /// The samples of its level that it holds, borders included.
    pub fn samples(self) -> Rect {
        Rect::new(self.first_cell() - TILE_BORDER as i32, IVec2::splat(TILE_TEXELS as i32))
    }

    /// Whether there is paint or tint on it that its parent is too coarse for.
    pub fn has(self, Paint { cover, tint }: &Paint) -> bool {
        cover.has(self.level, self.samples()) || tint.has(self.level, self.samples())
    }

    pub fn is_on(self, heights: &Heights) -> bool {
        self.at.min_element() >= 0 && self.first_cell().as_dvec2().cmplt(heights.cells(self.level)).all()
    }

    /// By child index. A quadrant that is off the map has none.
    pub fn quadrants(self, heights: &Heights) -> [Option<QuadrantBounds>; 4] {
        let (spacing_m, extent_m) = (heights.spacing_m(self.level), heights.bounds().max.xz());
        [0, 1, 2, 3].map(|index| self.child(index)).map(|child| {
            child.is_on(heights).then(|| {
                let cells = Rect::new(child.first_cell() / 2, IVec2::splat(CELLS / 2));
                let relief = heights.relief(self.level, cells);
                let (from, to) = (cells.min.as_dvec2() * spacing_m, (cells.max.as_dvec2() * spacing_m).min(extent_m));
                let min = DVec3::new(from.x, relief.low_m.into(), from.y);
                let max = DVec3::new(to.x, relief.high_m.into(), to.y);
                QuadrantBounds { bounds: Aabb { min, max }, error_m: relief.error_m.into() }
            })
        })
    }
}
