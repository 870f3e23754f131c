//! How much sky each part of a crown sees, and which way is out, from a coarse grid of leaf density.

use glam::{IVec3, Vec3, Vec3A, Vec4};

use super::dice::{GOLDEN_ANGLE, bearing};
use super::foliage::Spray;

const CELLS: i32 = 16;
const RAYS: usize = 16;
/// Light scattered by leaves reaches even the middle of a crown.
pub const MIN_OPENNESS: f32 = 0.25;
/// The share of a card's area that stops a ray: about a third is leaf, and it is seen at a slant.
const CARD_OPACITY: f32 = 0.2;

pub struct Shade {
    low_m: Vec3,
    cell_m: Vec3,
    /// The mean direction of the rays that escape, and in W the share of the sky's that do.
    light: Vec<Vec4>,
}

fn index_of(cell: IVec3) -> usize {
    ((cell.z * CELLS + cell.y) * CELLS + cell.x) as usize
}

impl Shade {
    pub fn new(sprays: &[Spray]) -> Self {
        let (low_m, high_m) = sprays.iter().fold((Vec3::MAX, Vec3::MIN), |(low, high), spray| {
            (low.min(spray.centre() - spray.stem.length()), high.max(spray.centre() + spray.stem.length()))
        });
        let cell_m = (high_m - low_m) / CELLS as f32;
        let mut extinction_per_m = vec![0.0; CELLS.pow(3) as usize];
        for spray in sprays {
            extinction_per_m[index_of(((spray.centre() - low_m) / cell_m).as_ivec3())] +=
                CARD_OPACITY * spray.stem.length_squared() / cell_m.element_product();
        }
        let rays: [Vec3; RAYS] = std::array::from_fn(|ray| {
            let y = 1.0 - (2 * ray + 1) as f32 / RAYS as f32;
            (bearing(ray as f32 * GOLDEN_ANGLE) * (1.0 - y * y).sqrt()).with_y(y)
        });
        let sky_weight = |ray: &Vec3| (ray.y + 0.3).max(0.0);
        let whole_sky: f32 = rays.iter().map(sky_weight).sum();
        let light = (0..CELLS.pow(3)).map(|index| {
            let cell = IVec3::new(index % CELLS, index / CELLS % CELLS, index / (CELLS * CELLS));
            let escaping = rays.iter().map(|ray| {
                (*ray / RAYS as f32).extend(sky_weight(ray) / whole_sky)
                    * transmittance(&extinction_per_m, cell, *ray / cell_m)
            });
            escaping.sum()
        });
        Self { low_m, cell_m, light: light.collect() }
    }

    /// The openness of a place, and the unit vector out of the crown.
    pub fn at(&self, position: Vec3) -> (f32, Vec3) {
        let in_cells = (position - self.low_m) / self.cell_m;
        let clamped = (in_cells - 0.5).clamp(Vec3::ZERO, Vec3::splat(CELLS as f32 - 1.001));
        let (cell, share) = (clamped.as_ivec3(), clamped.fract());
        let along_x = |y, z| {
            let index = index_of(cell + IVec3::new(0, y, z));
            self.light[index].lerp(self.light[index + 1], share.x)
        };
        let along_y = |z| along_x(0, z).lerp(along_x(1, z), share.y);
        let light = along_y(0).lerp(along_y(1), share.z);
        // Well below the crown, the sky comes in from the sides.
        let clearance = ((self.low_m.y - position.y) / (self.cell_m.x * CELLS as f32)).clamp(0.0, 1.0);
        // A leaf on the outside has the crown behind it, yet counts as fully open.
        let sky = (1.3 * (light.w + 0.5 * clearance)).min(1.0);
        let from_axis = position.with_y(0.0) / (self.cell_m.x * CELLS as f32);
        let outward = (4.0 * light.truncate() + from_axis + 0.35 * Vec3::Y).normalize_or(Vec3::Y);
        (MIN_OPENNESS + (1.0 - MIN_OPENNESS) * sky, outward)
    }
}

fn transmittance(extinction_per_m: &[f32], from: IVec3, cells_per_m: Vec3) -> f32 {
    let stride_m = cells_per_m.length().recip();
    let stride = Vec3A::from(cells_per_m * stride_m);
    let (mut at, mut depth) = (from.as_vec3a() + 0.5 + stride, 0.5 * extinction_per_m[index_of(from)]);
    while at.cmpge(Vec3A::ZERO).all() && at.cmplt(Vec3A::splat(CELLS as f32)).all() {
        depth += extinction_per_m[index_of(at.as_ivec3())];
        at += stride;
    }
    (-depth * stride_m).exp()
}
