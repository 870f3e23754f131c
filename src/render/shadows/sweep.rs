//! Terrain shadows to any distance, from a sweep over the heights along the sunlight (`shaders/shadows/sweep.comp`).
//!
//! One window covers the whole map. On a large map, finer ones lie within it around the eye, and each starts from
//! the shadows of the one outside it. They are swept again only when the sun has moved, or they have.

use std::sync::Arc;

use anyhow::Result;
use glam::{DAffine2, DMat2, DVec2, DVec3, IVec2, UVec2, UVec3, Vec3Swizzles, Vec4};

use crate::gpu::{Device, Image, ImageDesc, Pipeline, Sampler, SamplerDesc, vk};
use crate::graph::{Bindings, Graph};
use crate::math::{Aabb, Rect};
use crate::render::layouts;
use crate::render::shaders::*;
use crate::world::{Heights, Sun};

const CELLS: i32 = SWEEP_TEXELS as i32;
/// Windows stop getting finer here. It is about two pixels where the cascades end.
const FINE_ENOUGH_M: f64 = 4.5;
/// A window moves this many of its cells at a time.
const STEP_CELLS: i32 = 256;
/// Steeper light would need heights far below the ground, and shades only cliffs that it grazes anyway.
const MAX_ELEVATION_DEGREES: f64 = 80.0;
const SUN_DIAMETER_DEGREES: f64 = 0.53;

#[derive(Clone, Copy)]
struct Window {
    level: i32,
    /// The cells that the heights image holds for it. They may reach past the map.
    cells: Rect,
    sweep_from_xz: DAffine2,
}

pub struct Sweep {
    /// From the finest to the one that covers the map.
    windows: Vec<Window>,
    /// What the windows were swept for.
    pub sun: Option<Sun>,
    /// Heights are stored from 0 to 1 over this range. It begins below the ground, where a ray may have fallen to.
    low_m: f64,
    range_m: f64,
    heights: Arc<Image>,
    shadows: Arc<Image>,
    sampler: Arc<Sampler>,
    pipeline: Arc<Pipeline>,
}

impl Sweep {
    pub fn new(device: &Arc<Device>, heights: &Heights) -> Result<Self> {
        use vk::ImageUsageFlags as Usage;
        let top = (0..).find(|&level| heights.cells(level).max_element() <= f64::from(CELLS)).expect("levels halve");
        let is_needed = |&level: &i32| level == top || heights.spacing_m(level + 1).max_element() > FINE_ENOUGH_M;
        let levels = ((top + 1 - SWEEP_WINDOWS as i32).max(0)..=top).filter(is_needed);
        let windows = Vec::from_iter(levels.map(|level| Window {
            level,
            cells: Rect::default(),
            sweep_from_xz: DAffine2::IDENTITY,
        }));
        let samples = heights.cells(windows[0].level).ceil().as_uvec2().min(UVec2::splat(SWEEP_TEXELS)) + 1;
        let image = |name, format, size, usage| {
            Image::new(device, name, ImageDesc::new(format, size, Usage::SAMPLED | usage).layers(windows.len() as u32))
        };
        let [low_m, range_m] = stored_range_m(heights);
        Ok(Self {
            sun: None,
            low_m,
            range_m,
            heights: image("sweep heights", vk::Format::R16_UNORM, samples, Usage::TRANSFER_DST)?,
            shadows: image("sweep shadows", vk::Format::R16G16_UNORM, UVec2::splat(SWEEP_TEXELS), Usage::STORAGE)?,
            sampler: Sampler::new(device, "sweep", SamplerDesc::LINEAR)?,
            pipeline: Pipeline::compute(device, &SHADOWS_SWEEP_COMP)?,
            windows,
        })
    }

    /// The next frame places the windows anew.
    pub fn forget(&mut self) {
        self.windows.iter_mut().for_each(|window| window.cells = Rect::default());
    }

    /// The heights in `area` of level 0 have changed.
    pub fn follow(&mut self, graph: &mut Graph, heights: &Heights, area: Rect) -> Result<()> {
        let range_m = stored_range_m(heights);
        if range_m != [self.low_m, self.range_m] {
            [self.low_m, self.range_m] = range_m;
            self.forget();
        }
        self.sun = None;
        for (layer, Window { level, cells, .. }) in
            self.windows.iter().enumerate().filter(|(_, window)| !window.cells.is_empty())
        {
            let changed = area.coarsened(1 << level);
            self.upload_area(
                graph,
                heights,
                layer,
                Rect { max: changed.max + 1, ..changed }.intersection(Rect { max: cells.max + 1, ..*cells }),
            )?;
        }
        Ok(())
    }

    /// Uploads one of the windows that have no heights yet, if there is any. All at once would need much more staging.
    pub fn preload(&mut self, graph: &mut Graph, heights: &Heights, eye: DVec3) -> Result<bool> {
        let Some(layer) = self.windows.iter().position(|window| window.cells.is_empty()) else { return Ok(false) };
        (self.windows[layer].cells, self.sun) = (self.place(heights, layer, eye), None);
        self.upload(graph, heights, layer).map(|()| true)
    }

    /// Brings the windows up to date. `sun` is used only if the last one has been forgotten.
    pub fn draw(&mut self, graph: &mut Graph, heights: &Heights, eye: DVec3, sun: Sun) -> Result<()> {
        let (mut is_stale, mut has_moved) = (self.sun.is_none(), false);
        let sun = *self.sun.get_or_insert(sun);
        for layer in (0..self.windows.len()).rev() {
            let cells = self.place(heights, layer, eye);
            // A window stays where it is until its new heights have come from the disk, and one moves in a frame.
            // Only its first are waited for.
            let Window { level, cells: last, .. } = self.windows[layer];
            if cells != last
                && (last.is_empty() || (heights.fetch(level, Rect { max: cells.max + 1, ..cells }) && !has_moved))
            {
                self.windows[layer].cells = cells;
                self.upload(graph, heights, layer)?;
                (is_stale, has_moved) = (true, true);
            }
            if is_stale {
                self.sweep(graph, heights, layer, sun)?;
            }
        }
        Ok(())
    }

    fn place(&self, heights: &Heights, layer: usize, eye: DVec3) -> Rect {
        let (level, size) = (self.windows[layer].level, self.heights.desc.size.as_ivec2() - 1);
        let under_eye = (eye.xz() / heights.spacing_m(level)).clamp(DVec2::ZERO, heights.cells(level));
        let around_eye = (under_eye / f64::from(STEP_CELLS)).round().as_ivec2() * STEP_CELLS - CELLS / 2;
        // Along an axis on which the whole map fits, the window stays put.
        Rect::new(IVec2::select(heights.cells(level).cmple(size.as_dvec2()), IVec2::ZERO, around_eye), size)
    }

    fn upload(&self, graph: &mut Graph, heights: &Heights, layer: usize) -> Result<()> {
        self.upload_area(
            graph,
            heights,
            layer,
            Rect::new(self.windows[layer].cells.min, self.heights.desc.size.as_ivec2()),
        )
    }

    fn upload_area(&self, graph: &mut Graph, heights: &Heights, layer: usize, cells: Rect) -> Result<()> {
        let (Window { level, cells: window, .. }, size) = (&self.windows[layer], cells.size());
        if cells.is_empty() {
            return Ok(());
        }
        let (low_m, scale) = (self.low_m as f32, (f64::from(u16::MAX) / self.range_m) as f32);
        let texels = graph.stage_with(size.element_product() as usize, |texels: &mut [u16]| {
            let mut row_m = vec![0.0; size.x as usize];
            for (y, row) in (cells.min.y..).zip(texels.chunks_exact_mut(row_m.len())) {
                heights.read(*level, Rect::new(cells.min.with_y(y), size.with_y(1)), &mut row_m);
                row.iter_mut()
                    .zip(&row_m)
                    .for_each(|(texel, height_m)| *texel = ((height_m - low_m) * scale + 0.5) as u16);
            }
        })?;
        graph.upload_area(
            "sweep heights",
            &self.heights,
            layer as u32,
            Rect::new(cells.min - window.min, size),
            texels,
        );
        Ok(())
    }

    fn sweep(&mut self, graph: &mut Graph, heights: &Heights, layer: usize, sun: Sun) -> Result<()> {
        let (Window { level, cells, .. }, map) = (self.windows[layer], heights.bounds());
        let spacing_m = heights.spacing_m(level);
        let (from_m, to_m) =
            ((cells.min.as_dvec2() * spacing_m).max(DVec2::ZERO), (cells.max.as_dvec2() * spacing_m).min(map.max.xz()));

        // The grid's U runs across the light and its V away from the sun, just around the window.
        let area = Aabb { min: from_m.extend(0.0), max: to_m.extend(0.0) };
        let (away, across) = (-sun.bearing().xz(), sun.bearing().xz().perp());
        let ([u0, u1], [v0, v1]) = (area.span_along(across.extend(0.0)), area.span_along(away.extend(0.0)));
        let xz_from_sweep = DAffine2::from_cols(across * (u1 - u0), away * (v1 - v0), across * u0 + away * v0);
        self.windows[layer].sweep_from_xz = xz_from_sweep.inverse();

        let texels = self.heights.desc.size.as_dvec2();
        let to_texture = DMat2::from_diagonal((spacing_m * texels).recip());
        let heights_from_xz = DAffine2::from_mat2_translation(to_texture, (0.5 - cells.min.as_dvec2()) / texels);
        let (first, last) =
            (heights_from_xz.transform_point2(from_m).as_vec2(), heights_from_xz.transform_point2(to_m).as_vec2());
        let (coarser, step_m) = (self.windows.get(layer + 1), (v1 - v0) / f64::from(CELLS));
        let job = layouts::SweepJob {
            heights_from_sweep: rows(heights_from_xz * xz_from_sweep),
            coarser_from_sweep: coarser
                .map_or_else(Default::default, |coarser| rows(coarser.sweep_from_xz * xz_from_sweep)),
            heights_area: Vec4::from((first, last)),
            drop: (step_m * elevation(sun).tan() / self.range_m) as f32,
            stride: (step_m / map.size().xz().length()) as f32,
            layer: layer as u32,
            has_coarser: coarser.is_some().into(),
        };
        let bindings = Bindings::default()
            .buffer(SLOT_JOBS, graph.stage(&[job])?)
            .sampled(SLOT_SOURCE, &self.heights, &self.sampler)
            .sampled(SLOT_SWEEP, &self.shadows, &self.sampler)
            .storage(SLOT_TARGET, &self.shadows, 0);
        graph.compute("shadow sweep", &self.pipeline, bindings, UVec3::new(SWEEP_TEXELS / GROUP_SIDE.pow(2), 1, 1));
        Ok(())
    }

    pub fn bind(&self, heights: &Heights, eye: DVec3, uniform: &mut layouts::Shadows, bindings: Bindings) -> Bindings {
        let bindings = bindings.sampled(SLOT_SWEEP, &self.shadows, &self.sampler);
        // While the sun is down there are no windows to read.
        let Some(sun) = self.sun else { return bindings };
        let xz_from_relative = DAffine2::from_translation(eye.xz());
        for (window, shared) in self.windows.iter().zip(&mut uniform.windows) {
            let spacing_m = heights.spacing_m(window.level);
            let half_m = window.cells.size().as_dvec2() * spacing_m / 2.0;
            // No fading out along an axis that the window covers whole.
            let fits = heights.cells(window.level).cmple(window.cells.size().as_dvec2());
            let inside = DAffine2::from_scale(DVec2::select(fits, DVec2::ZERO, half_m.recip()))
                * DAffine2::from_translation(-window.cells.min.as_dvec2() * spacing_m - half_m);
            shared.inside_from_xz = rows(inside * xz_from_relative);
            shared.sweep_from_xz = rows(window.sweep_from_xz * xz_from_relative);
            let step_m = window.sweep_from_xz.matrix2.row(1).length_recip() / f64::from(CELLS);
            shared.sweep_from_xz[0].w = step_m.max(0.5 * spacing_m.max_element()) as f32;
        }
        let spread = SUN_DIAMETER_DEGREES.to_radians() / elevation(sun).cos().powi(2);
        uniform.window_count = self.windows.len() as u32;
        uniform.sweep_low_m = (self.low_m - eye.y) as f32;
        uniform.sweep_range_m = self.range_m as f32;
        uniform.penumbra_m = (spread * heights.bounds().size().xz().length()) as f32;
        bindings
    }
}

/// Its low end, and its length.
fn stored_range_m(heights: &Heights) -> [f64; 2] {
    let (bounds, step_m) = (heights.bounds(), heights.bounds().size().xz().length() / f64::from(CELLS));
    let low_m = bounds.min.y - 0.05 * bounds.size().y - 6.0 * step_m;
    [low_m, bounds.max.y - low_m]
}

fn elevation(sun: Sun) -> f64 {
    sun.elevation_degrees.clamp(0.0, MAX_ELEVATION_DEGREES).to_radians()
}

fn rows(transform: DAffine2) -> [Vec4; 2] {
    [0, 1].map(|row| transform.matrix2.row(row).extend(transform.translation[row]).extend(0.0).as_vec4())
}
