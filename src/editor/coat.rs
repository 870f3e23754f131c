//! The paint of one stroke. A faint dab would round to nothing, so dabs add up here, and their sum is laid over the
//! paint from before the stroke.

use anyhow::{Result, ensure};
use glam::IVec2;
use rustc_hash::FxHashMap;

use super::field::{Field, widened};
use super::stroke::Dab;
use crate::math::Rect;
use crate::world::paint::{Cover, PAGE_SIDE, Paint, Texel, Tint};
use crate::world::{Edit, Heights, World, index_in};

/// Per second, at full strength.
const RATE: f64 = 60.0;
/// A larger brush paints on a coarser level.
const MAX_RADIUS_SAMPLES: f64 = 128.0;
/// Dabs are laid on together until the box around them has this many samples.
const MAX_WET_SAMPLES: i64 = 1 << 17;

#[derive(Clone, Copy)]
pub(super) enum Pigment {
    Material(Option<usize>),
    Tint([u8; 3]),
}

pub(super) struct Coat {
    pigment: Pigment,
    pub level: i32,
    under: Paint,
    /// The paint as the last flush left it.
    left: Paint,
    /// The opacity so far, a page at a time.
    pages: FxHashMap<IVec2, Field>,
    /// Around the dabs that are not yet in the world.
    wet: Rect,
}

/// The finest level that paint is given: its samples are 0.5 to 1 m apart, or as close as the heights'.
pub(super) fn paint_level(heights: &Heights) -> i32 {
    (-heights.spacing_m(0).max_element().log2().ceil() as i32).clamp(heights.finest_level(), 0)
}

pub(super) fn check_material(world: &World, material: Option<usize>) -> Result<()> {
    let count = world.own_ground.as_ref().map_or(Cover::MAX_MATERIALS, |ground| ground.materials.len());
    ensure!(material.is_none_or(|own| own < count), "there is no such material; choose one of the first {count}");
    Ok(())
}

/// The samples of level 0 around `area` of `level`.
pub(super) fn at_level_0(area: Rect, level: i32) -> Rect {
    let area = widened(area, 1);
    if level < 0 {
        widened(area.coarsened(1 << -level), 1)
    } else {
        Rect { min: area.min << level, max: area.max << level }
    }
}

impl Coat {
    pub fn new(World { heights, paint, .. }: &World, pigment: Pigment, radius_m: f64) -> Self {
        let is_bounded = |level: &i32| radius_m <= MAX_RADIUS_SAMPLES * heights.spacing_m(*level).min_element();
        let level = (paint_level(heights)..heights.top_level()).find(is_bounded).unwrap_or(heights.top_level());
        let (under, left) = (paint.clone(), paint.clone());
        Self { pigment, level, under, left, pages: FxHashMap::default(), wet: Rect::default() }
    }

    /// The world shows it after `flush`, which this may call itself.
    pub fn dab(&mut self, world: &World, dab: &Dab) -> Result<Option<Edit>> {
        if let Pigment::Material(material) = self.pigment {
            check_material(world, material)?;
        }
        // What someone else has painted meanwhile must not be wiped out, so the coat starts afresh over it.
        let Paint { cover, tint } = &world.paint;
        if self.wet.is_empty() && !(cover.is_like(&self.left.cover) && tint.is_like(&self.left.tint)) {
            (self.under, self.left, self.pages) = (world.paint.clone(), world.paint.clone(), FxHashMap::default());
        }
        let weights =
            dab.brush.footprint(dab.at, world.heights.spacing_m(self.level), self.under.cover.size(self.level));
        if weights.area.is_empty() {
            return Ok(None);
        }
        let is_full = self.wet.hull(weights.area).size().as_i64vec2().element_product() > MAX_WET_SAMPLES;
        let (edit, share) = (if is_full { self.flush(world) } else { None }, dab.share(RATE) as f32);
        for key in weights.area.coarsened(PAGE_SIDE).cells() {
            let area = Rect::new(key * PAGE_SIDE, IVec2::splat(PAGE_SIDE));
            let page = self.pages.entry(key).or_insert_with(|| Field::filled(area, 0.0));
            for cell in area.intersection(weights.area).cells() {
                let opacity = &mut page.values[index_in(area, cell)];
                *opacity += (1.0 - *opacity) * share * weights.at(cell);
            }
        }
        self.wet = self.wet.hull(weights.area);
        Ok(edit)
    }

    pub fn flush(&mut self, world: &World) -> Option<Edit> {
        let wet = Some(std::mem::take(&mut self.wet)).filter(|wet| !wet.is_empty())?;
        let (area, mut paint) = (widened(wet, 1), world.paint.clone());
        let mut opacity = Field::filled(area, 0.0);
        for page in area.coarsened(PAGE_SIDE).cells().filter_map(|key| self.pages.get(&key)) {
            page.area.intersection(area).cells().for_each(|cell| opacity.values[index_in(area, cell)] = page.at(cell));
        }
        match self.pigment {
            Pigment::Material(material) => {
                paint.cover.edit_over(&self.under.cover, self.level, area, |cell, old| {
                    old.painted(material, opacity.at(cell))
                });
            }
            Pigment::Tint([red, green, blue]) => {
                paint.tint.edit_over(&self.under.tint, self.level, area, |cell, old| {
                    let weight = (opacity.at(cell) * 4096.0) as u32;
                    Tint::mix([old, Tint([red, green, blue, 255])], [4096 - weight, weight])
                })
            }
        }
        self.left = paint.clone();
        Some(Edit::Paint { area: at_level_0(area, self.level), paint })
    }
}
