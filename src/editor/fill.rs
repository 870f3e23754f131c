//! Flood fill: paints the connected ground that is like that at a point.

use anyhow::{Result, ensure};
use glam::{DVec2, IVec2, Vec2};

use super::coat::{at_level_0, check_material};
use super::field::{Field, eased, widened};
use super::{Brush, Session};
use crate::math::Rect;
use crate::world::paint::Cover;
use crate::world::{Edit, World, index_in};

/// A fill goes no further from its point than this many samples of the heights.
const REACH_SAMPLES: i32 = 512;
const MAX_BORDER_SAMPLES: f64 = 16.0;
/// Slopes are measured over this many samples each way, which passes over small bumps.
const SLOPE_SAMPLES: i32 = 2;

/// Like ground has mostly the same paint, lies on the same side of the waterline, and differs in slope by no more
/// than 3° at the brush's least strength, 13° at a half and 43° at its most. A large, soft brush widens the border.
pub fn fill(session: &mut Session, at: DVec2, material: Option<usize>, brush: Brush) -> Result<()> {
    let world = session.world();
    brush.check()?;
    check_material(world, material)?;
    let (spacing_m, cells) = (world.heights.spacing_m(0), world.heights.cells(0));
    let seed = (at / spacing_m).round();
    ensure!(
        (seed.cmpge(DVec2::ZERO) & seed.cmple(cells)).all(),
        "there is no ground at {at}; choose a point on the map"
    );
    let found = flood(world, seed.as_ivec2(), (3.0 + 40.0 * brush.strength.powi(2)).to_radians() as f32);

    let border = (0.25 * (1.0 - brush.hardness) * brush.radius_m / spacing_m.max_element()).min(MAX_BORDER_SAMPLES);
    let reach = (border / 2.0).max(1.0) as i32;
    let around = found.iter().fold(Rect::default(), |around, &cell| around.hull(Rect::new(cell, IVec2::ONE)));
    let mut mask = Field::filled(widened(around, 4 * reach), 0.0);
    found.iter().for_each(|&cell| mask.values[index_in(mask.area, cell)] = 1.0);
    // The fade lies outside, or a rim of the old paint would be left.
    let (soft, mut paint) = (mask.blurred(reach).blurred(reach), world.paint.clone());
    paint.cover.edit(0, soft.area, |cell, old| old.painted(material, eased(2.0 * soft.at(cell)).max(mask.at(cell))));
    session.apply("Fill", Edit::Paint { area: at_level_0(soft.area, 0), paint })
}

fn flood(World { heights, paint, water_m, .. }: &World, seed: IVec2, tolerance_radians: f32) -> Vec<IVec2> {
    let area = widened(Rect::new(seed, IVec2::ONE), REACH_SAMPLES).intersection(heights.whole());
    let ground = Field::of_heights(heights, 0, widened(area, SLOPE_SAMPLES));
    let mut covers = vec![Cover::default(); area.size().element_product() as usize];
    paint.cover.read(0, area, &mut covers);

    let angle = |cell: IVec2| {
        let rise = IVec2::AXES.map(|axis| {
            let [back, on] =
                [-SLOPE_SAMPLES, SLOPE_SAMPLES].map(|by| (cell + by * axis).clamp(IVec2::ZERO, heights.size() - 1));
            (ground.at(on) - ground.at(back)) / (on - back).element_sum() as f32
        });
        (Vec2::from(rise) / heights.spacing_m(0).as_vec2()).length().atan()
    };
    let is_wet = |cell: IVec2| water_m.is_some_and(|level_m| f64::from(ground.at(cell)) < level_m);
    let (seed_angle, material) = (angle(seed), covers[index_in(area, seed)].chief());
    let is_like = |cell: IVec2| {
        cell.distance_squared(seed) <= REACH_SAMPLES.pow(2)
            && covers[index_in(area, cell)].chief() == material
            && is_wet(cell) == is_wet(seed)
            && (angle(cell) - seed_angle).abs() <= tolerance_radians
    };
    let (mut found, mut is_seen, mut next) = (vec![seed], vec![false; covers.len()], 0);
    is_seen[index_in(area, seed)] = true;
    while let Some(&cell) = found.get(next) {
        for beside in [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y].map(|step| cell + step) {
            let is_inside = (beside.cmpge(area.min) & beside.cmplt(area.max)).all();
            if is_inside && !std::mem::replace(&mut is_seen[index_in(area, beside)], true) && is_like(beside) {
                found.push(beside);
            }
        }
        next += 1;
    }
    found
}
