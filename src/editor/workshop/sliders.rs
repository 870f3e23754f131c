//! A control for each number of a recipe.

use std::ops::RangeInclusive;

use clap::ValueEnum;
use egui::emath::Numeric;
use egui::{CollapsingHeader, DragValue, Slider, SliderClamping, Ui};

use crate::tree::{Recipe, Species};

#[derive(Clone, Copy)]
enum Unit {
    Plain,
    Metres,
    Percent,
    /// A share of the tree's height, which is shown in metres.
    Length,
}

struct Rows {
    limits: Vec<(&'static str, RangeInclusive<f32>)>,
    height_m: f32,
}

pub(super) fn show(ui: &mut Ui, recipe: &mut Recipe) {
    use Unit::*;
    presets(ui, recipe);
    let rows = Rows { limits: recipe.limits().map(|(key, _, range)| (key, range)).into(), height_m: recipe.height_m };
    let (is_shaped, is_upright) = (recipe.painted_points.is_none(), recipe.drawn_trunk.is_none());
    let Recipe { height_m, crown, trunk, branches, leaves, .. } = recipe;
    ui.spacing_mut().slider_width = 92.0;
    ui.spacing_mut().interact_size.x = 58.0;
    rows.add(ui, "height_m", "Height", Metres, height_m);
    section(ui, "Crown", |ui| {
        if !is_shaped {
            ui.weak("The painted points give the crown its shape.");
            return;
        }
        rows.add(ui, "crown.radius", "Radius", Length, &mut crown.radius);
        rows.add(ui, "crown.base", "Starts at", Length, &mut crown.base);
        rows.add(ui, "crown.widest", "Widest at", Percent, &mut crown.widest);
        rows.add(ui, "crown.roundness", "Roundness", Plain, &mut crown.roundness);
        rows.add(ui, "crown.boughs", "Boughs", Plain, &mut crown.boughs);
        rows.add(ui, "crown.bough_radius", "Bough radius", Length, &mut crown.bough_radius);
        rows.add(ui, "crown.bough_aspect", "Bough height", Percent, &mut crown.bough_aspect);
        rows.add(ui, "crown.tiers", "Whorls", Plain, &mut crown.tiers);
        rows.add(ui, "crown.points", "Points", Plain, &mut crown.points);
    });
    section(ui, "Trunk", |ui| {
        rows.add(ui, "trunk.radius", "Radius", Length, &mut trunk.radius);
        rows.add(ui, "trunk.flare", "Flare at the foot", Percent, &mut trunk.flare);
        ui.add_enabled_ui(is_upright, |ui| {
            rows.add(ui, "trunk.length", "Length", Length, &mut trunk.length);
            rows.add(ui, "trunk.wander", "Wander", Length, &mut trunk.wander);
        });
    });
    section(ui, "Branches", |ui| {
        rows.add(ui, "branches.rise", "Slope", Percent, &mut branches.rise);
        rows.add(ui, "branches.spacing", "Spacing", Length, &mut branches.spacing);
        rows.add(ui, "branches.tropism", "Upward pull", Percent, &mut branches.tropism);
        rows.add(ui, "branches.crookedness", "Crookedness", Percent, &mut branches.crookedness);
        rows.add(ui, "branches.pipe_exponent", "Twig thickness", Plain, &mut branches.pipe_exponent);
        rows.add(ui, "branches.step", "Growth step", Length, &mut branches.step);
    });
    section(ui, "Leaves", |ui| {
        rows.add(ui, "leaves.sprays", "Sprays", Plain, &mut leaves.sprays);
        rows.add(ui, "leaves.size", "Spray length", Length, &mut leaves.size);
        rows.add(ui, "leaves.depth", "Back from the tips", Length, &mut leaves.depth);
        rows.add(ui, "leaves.hang", "Droop", Plain, &mut leaves.hang);
    });
}

fn presets(ui: &mut Ui, recipe: &mut Recipe) {
    ui.horizontal(|ui| {
        for &species in Species::value_variants() {
            let button = ui.selectable_label(recipe.species == species, format!("{species:?}"));
            if button.on_hover_text("Takes this species' numbers, and keeps what is painted and drawn").clicked() {
                let (painted_points, drawn_trunk) = (recipe.painted_points.take(), recipe.drawn_trunk.take());
                *recipe = Recipe { painted_points, drawn_trunk, seed: recipe.seed, ..Recipe::of(species) };
            }
        }
    });
    ui.horizontal(|ui| {
        // A seed from a file may not survive the widget's floating point.
        let mut seed = recipe.seed;
        ui.label("Seed");
        if ui.add(DragValue::new(&mut seed).speed(0.1)).changed() {
            recipe.seed = seed;
        }
        if ui.button("Another").clicked() {
            recipe.seed = recipe.seed.wrapping_add(1);
        }
    });
}

fn section(ui: &mut Ui, title: &str, body: impl FnOnce(&mut Ui)) {
    CollapsingHeader::new(title).default_open(true).show_unindented(ui, body);
}

impl Rows {
    fn add<T: Numeric>(&self, ui: &mut Ui, key: &str, label: &str, unit: Unit, value: &mut T) {
        let (_, range) = self.limits.iter().find(|(known, _)| *known == key).expect("each number has its limits");
        let (factor, suffix) = match unit {
            Unit::Plain => (1.0, ""),
            Unit::Metres => (1.0, " m"),
            Unit::Percent => (100.0, "%"),
            Unit::Length => (f64::from(self.height_m), " m"),
        };
        let (low, high) = (f64::from(*range.start()), f64::from(*range.end()));
        let mut shown = value.to_f64() * factor;
        let decimals =
            if T::INTEGRAL || matches!(unit, Unit::Percent) { 0 } else { 2 + usize::from(shown.abs() < 0.1) };
        let slider = Slider::new(&mut shown, low * factor..=high * factor).clamping(SliderClamping::Edits);
        // Sizes and counts matter by their ratios.
        let is_wide = low > 0.0 && high >= 15.0 * low && !matches!(unit, Unit::Percent);
        let slider = slider.logarithmic(is_wide).fixed_decimals(decimals).suffix(suffix).text(label);
        if ui.add(slider).on_hover_text(format!("`{key}` in the file")).changed() && !shown.is_nan() {
            *value = T::from_f64((shown / factor).clamp(low, high));
        }
    }
}
