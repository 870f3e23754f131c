//! Which plants a view sees, and in which form. Far stands are taken whole, so the work follows what is near, and
//! hardly the size of the forest. No Vulkan call is made here.

use std::ops::Range;

use crate::math::Aabb;
use crate::render::view::View;
use crate::world::forest::{Forest, Stand};

/// A far stand that spans less than this angle, in radians, is not worth culling in parts.
const WHOLE_STAND_ANGLE: f64 = 0.2;

/// The heights on the screen at which a plant changes form. `shaders/forest/plant.glsl` applies the same rule.
#[derive(Clone, Copy)]
pub struct Forms {
    pub tessellated_px: f64,
    pub full_px: f64,
    pub reduced_px: f64,
    /// A form fades in over this share of its height, while the one before it fades out.
    pub fade: f64,
}

/// The plants of one kind that are drawn as meshes, nearest stands first.
#[derive(Clone, Default)]
pub struct Meshes {
    pub tessellated: Vec<u32>,
    /// All their leaves, on bark that is not tessellated.
    pub full: Vec<u32>,
    pub reduced: Vec<u32>,
}

pub struct Selection {
    pub forms: Forms,
    /// By kind.
    pub meshes: Vec<Meshes>,
    /// Runs of plants. The vertex shader drops those among them that are too near for an impostor.
    pub impostors: Vec<Range<usize>>,
    /// Around everything that was chosen.
    pub bounds: Vec<Aabb>,
}

impl Selection {
    pub fn new(forest: &Forest, view: &View, forms: Forms) -> Self {
        let meshes = vec![Meshes::default(); forest.kinds().len()];
        let mut selection = Self { forms, meshes, impostors: Vec::new(), bounds: Vec::new() };
        forest.all().into_iter().for_each(|all| selection.visit(forest, view, all));
        selection
    }

    fn visit(&mut self, forest: &Forest, view: &View, stand: &Stand) {
        if !view.sees(&stand.bounds) {
            return;
        }
        let distance_m = stand.bounds.distance_to(view.eye);
        let is_far = f64::from(stand.tallest_m) < self.forms.reduced_px * view.detail.footprint_m(distance_m);
        let is_whole = is_far
            && (stand.bounds.size().max_element() < WHOLE_STAND_ANGLE * distance_m || view.contains(&stand.bounds));
        if let Some([a, b]) = stand.halves.as_deref().filter(|_| !is_whole) {
            let [to_a, to_b] = [a, b].map(|half| half.bounds.centre().distance_squared(view.eye));
            return if to_a < to_b { [a, b] } else { [b, a] }
                .into_iter()
                .for_each(|half| self.visit(forest, view, half));
        }
        if !is_far {
            stand.plants.clone().for_each(|index| self.choose_meshes(forest, view, index));
        }
        self.bounds.push(stand.bounds);
        match self.impostors.last_mut() {
            Some(last) if last.end == stand.plants.start => last.end = stand.plants.end,
            Some(last) if last.start == stand.plants.end => last.start = stand.plants.start,
            _ => self.impostors.push(stand.plants.clone()),
        }
    }

    fn choose_meshes(&mut self, forest: &Forest, view: &View, index: usize) {
        let plant = &forest.plants()[index];
        let (kind, meshes) = (&forest.kinds()[plant.kind as usize], &mut self.meshes[plant.kind as usize]);
        let height_m = f64::from(plant.scale * kind.height_m);
        let middle = plant.position.as_dvec3().with_y(f64::from(plant.position.y) + height_m / 2.0);
        let size_px = height_m / view.detail.footprint_m(middle.distance(view.eye));
        // The shaders have the last word, in f32. A form too many is only a waste; one too few would be a hole.
        let (most_px, least_px) = (1.001 * size_px, 0.999 * size_px / (1.0 + self.forms.fade));
        if most_px < self.forms.reduced_px || !view.sees(&plant.bounds(kind)) {
            return;
        }
        if most_px >= self.forms.full_px {
            if most_px >= self.forms.tessellated_px { &mut meshes.tessellated } else { &mut meshes.full }
                .push(index as u32);
        }
        if least_px < self.forms.full_px {
            meshes.reduced.push(index as u32);
        }
    }
}
