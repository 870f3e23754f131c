//! Decals: the CPU sorts those in view into bins across the picture, and surfaces apply those of their own bin.

use anyhow::Result;
use glam::{DAffine3, DVec2, DVec3, DVec4, IVec2, Quat, UVec2, Vec3, Vec4Swizzles};
use image::RgbaImage;

use super::layouts::{self, rows};
use super::shaders::*;
use super::texture::{self, Content};
use super::view::View;
use crate::gpu::{Sampler, SamplerDesc};
use crate::graph::{Bindings, Graph};
use crate::math::{Aabb, Rect};
use crate::world::decals::{self, Decal, DecalKind};

/// A decal fades out between these widths on the screen, in pixels.
const FADE_PX: [f64; 2] = [6.0, 3.0];
/// Past this many in view, the smallest on the screen are dropped.
const MOST_IN_VIEW: usize = 1024;
const NO_PICTURE: u32 = u32::MAX;
const BINS: i32 = DECAL_BINS as i32;

/// A ring two pixels wide however large it is, on all that lies within `reach_m` above or below its middle.
pub fn ring(middle: DVec3, radius_m: f64, reach_m: f64, colour: Vec3) -> Decal {
    let size_m = (2.0 * DVec3::new(radius_m, reach_m, radius_m)).as_vec3();
    Decal { position: middle, rotation: Quat::IDENTITY, size_m, picture: NO_PICTURE, colour, kind: DecalKind::Mark }
}

pub struct Decals {
    /// The pictures, and lists with nothing in them.
    none: Bindings,
}

impl Decals {
    pub fn new(graph: &mut Graph, decals: &decals::Decals) -> Result<Self> {
        let blank = RgbaImage::new(1, 1);
        let pictures = decals.pictures.iter().map(|picture| &*picture.texels);
        let pictures = Vec::from_iter(pictures.chain(decals.pictures.is_empty().then_some(&blank)));
        let pictures = texture::upload_array(graph, "decals", &pictures, Content::Colours)?;
        let nothing = graph.constant_buffer("no decals", &[0_u8; size_of::<layouts::Decal>()])?;
        let none = Bindings::default()
            .sampled(SLOT_DECAL_PICTURES, &pictures, &Sampler::new(graph.device(), "decals", SamplerDesc::LINEAR)?)
            .buffer(SLOT_DECALS, nothing.clone())
            .buffer(SLOT_DECAL_BINS, nothing);
        Ok(Self { none })
    }

    /// Later decals lie over earlier ones.
    pub fn bind<'a>(
        &self,
        graph: &mut Graph,
        view: &View,
        decals: impl Iterator<Item = &'a Decal>,
        bindings: Bindings,
    ) -> Result<Bindings> {
        let (bindings, seen) = (bindings.and(&self.none), graph.culling(|| in_view(view, decals)));
        if seen.is_empty() {
            return Ok(bindings);
        }
        let bins = binned(&Vec::from_iter(seen.iter().map(|(decal, _)| bins_of(view, decal))));
        let shared = Vec::from_iter(seen.iter().map(|(decal, width_px)| shared(view, decal, *width_px)));
        Ok(bindings.buffer(SLOT_DECALS, graph.stage(&shared)?).buffer(SLOT_DECAL_BINS, graph.stage(&bins)?))
    }
}

/// Each with its width on the screen.
fn in_view<'a>(view: &View, decals: impl Iterator<Item = &'a Decal>) -> Vec<(&'a Decal, f64)> {
    let mut seen = Vec::from_iter(decals.filter_map(|decal| {
        let (width_m, reach_m) =
            (f64::from(decal.size_m.x.max(decal.size_m.z)), f64::from(decal.size_m.length()) / 2.0);
        let width_px = width_m / view.detail.footprint_m(decal.position.distance(view.eye));
        (width_px > FADE_PX[1] && view.sees(&Aabb { min: decal.position - reach_m, max: decal.position + reach_m }))
            .then_some((decal, width_px))
    }));
    if seen.len() > MOST_IN_VIEW {
        let mut widths = Vec::from_iter(seen.iter().map(|(_, width_px)| *width_px));
        let least_px = *widths.select_nth_unstable_by(MOST_IN_VIEW - 1, |a, b| b.total_cmp(a)).1;
        seen.retain(|(_, width_px)| *width_px >= least_px);
        seen.truncate(MOST_IN_VIEW);
    }
    seen
}

fn relative_from_box(view: &View, decal: &Decal) -> DAffine3 {
    DAffine3::from_scale_rotation_translation(
        decal.size_m.as_dvec3() / 2.0,
        decal.rotation.as_dquat(),
        decal.position - view.eye,
    )
}

fn shared(view: &View, decal: &Decal, width_px: f64) -> layouts::Decal {
    let transform = relative_from_box(view, decal);
    let (kind, strength) = match decal.kind {
        DecalKind::Paint => (DECAL_PAINT, 1.0),
        DecalKind::Mark if decal.picture == NO_PICTURE => (DECAL_RING, 1.0),
        DecalKind::Mark => (DECAL_MARK, 1.0),
        DecalKind::Light { lux } => (DECAL_LIGHT, lux),
    };
    layouts::Decal {
        box_from_relative: rows(transform.inverse()),
        colour: decal.colour * strength,
        opacity: ((width_px - FADE_PX[1]) / (FADE_PX[0] - FADE_PX[1])).min(1.0) as f32,
        lamp: transform.transform_point3(0.7 * DVec3::Y).as_vec3(),
        picture: decal.picture,
        kind,
        _padding: Vec3::ZERO,
    }
}

/// A box that reaches behind the eye may be anywhere in the picture.
fn bins_of(view: &View, decal: &Decal) -> Rect {
    let (clip_from_box, all) =
        (view.clip_from_relative * relative_from_box(view, decal), Rect::of_size(UVec2::splat(DECAL_BINS)));
    let sign = |corner: u32, bit: u32| if corner & bit == 0 { -1.0 } else { 1.0 };
    let corners = [0, 1, 2, 3, 4, 5, 6, 7]
        .map(|corner| clip_from_box * DVec4::new(sign(corner, 1), sign(corner, 2), sign(corner, 4), 1.0));
    if corners.iter().any(|corner| corner.w <= 0.0) {
        return all;
    }
    let places = corners.map(|corner| {
        ((0.5 + 0.5 * corner.xy() / corner.w) * f64::from(BINS)).clamp(DVec2::NEG_ONE, DVec2::splat(BINS.into()))
    });
    let [min, max] = [DVec2::min, DVec2::max].map(|pick| places.into_iter().fold(places[0], pick).floor().as_ivec2());
    Rect { min, max: max + 1 }.intersection(all)
}

/// Where each bin's list begins and the last one ends, and then the lists.
fn binned(areas: &[Rect]) -> Vec<u32> {
    let (count, number) = (DECAL_BINS.pow(2) as usize, |bin: IVec2| (bin.y * BINS + bin.x) as usize);
    let mut bins = vec![0; count + 1];
    areas.iter().flat_map(|area| area.cells()).for_each(|bin| bins[number(bin)] += 1);
    let mut end = count as u32 + 1;
    for bin in &mut bins {
        end += *bin;
        *bin = end;
    }
    bins.resize(end as usize, 0);
    // Filled from the back, each list's end becomes its beginning.
    for (index, area) in areas.iter().enumerate().rev() {
        for bin in area.cells().map(number) {
            bins[bin] -= 1;
            let entry = bins[bin] as usize;
            bins[entry] = index as u32;
        }
    }
    bins
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded_cases(30))]

        #[test]
        fn each_bin_lists_just_the_areas_that_cover_it_in_order(corners in prop::collection::vec([0..=BINS, 0..=BINS, 0..=BINS, 0..=BINS], 1..12)) {
            let areas = Vec::from_iter(corners.iter().map(|&[a, b, c, d]| Rect { min: IVec2::new(a, b), max: IVec2::new(c, d) }));
            let bins = binned(&areas);
            for (number, bin) in Rect::of_size(UVec2::splat(DECAL_BINS)).cells().enumerate() {
                let covering = (0..).zip(&areas).filter(|(_, area)| area.cells().any(|cell| cell == bin)).map(|(index, _)| index);
                prop_assert_eq!(&bins[bins[number] as usize..bins[number + 1] as usize], Vec::from_iter(covering));
            }
        }
    }
}
