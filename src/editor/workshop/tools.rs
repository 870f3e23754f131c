//! Painting the attraction points, and drawing the trunk.

use std::f32::consts::PI;

use egui::{Pos2, Slider, Ui};
use glam::Vec3;

use super::orbit::Orbit;
use crate::tree::{self, Dice, MAX_POINTS, MAX_TRUNK_LENGTH, MAX_TRUNK_POINTS, Recipe};

/// Points to a cube one step of growth wide, about as in the species' own crowns.
const DENSITY: f32 = 0.15;
const MOST_POINTS_A_DAB: f32 = 800.0;
/// Where points may be painted. At their own unit, crowns are 1 high.
const LOWEST: f32 = 0.02;
const FARTHEST: f32 = 4.0;
/// Between the points of a drawn trunk, as a share of the height.
const TRUNK_SPACING: f32 = 0.01;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Tool {
    Turn,
    Add,
    Erase,
    Trunk,
}

pub(super) struct Hand {
    pub tool: Tool,
    pub radius: f32,
    /// How far in front of the root the brush is.
    pub depth: f32,
    pub erases_through: bool,
    /// Where the stroke has got to.
    last: Option<Vec3>,
    dice: Dice,
}

impl Hand {
    pub fn new() -> Self {
        let dice = Dice::new(0, "brush");
        Self { tool: Tool::Turn, radius: 0.08, depth: 0.0, erases_through: false, last: None, dice }
    }

    pub fn is_brush(&self) -> bool {
        matches!(self.tool, Tool::Add | Tool::Erase)
    }

    pub fn options(&mut self, ui: &mut Ui, recipe: &mut Recipe) {
        if self.is_brush() {
            let metres = f64::from(recipe.height_m / recipe.unit().max(0.1));
            ui.spacing_mut().slider_width = 60.0;
            for (label, value, range) in
                [("Radius", &mut self.radius, 0.01..=0.4), ("Depth", &mut self.depth, -1.0..=1.0)]
            {
                ui.label(label);
                let slider =
                    Slider::new(value, range).custom_formatter(move |value, _| format!("{:.1} m", value * metres));
                ui.add(
                    slider.custom_parser(move |text| {
                        Some(text.trim_end_matches([' ', 'm']).parse::<f64>().ok()? / metres)
                    }),
                );
            }
            if self.tool == Tool::Erase {
                ui.checkbox(&mut self.erases_through, "Any depth");
            }
            if ui.button("Clear").on_hover_text("Removes every point, to paint a crown from nothing").clicked() {
                recipe.painted_points = Some(Vec::new());
            }
            if ui.add_enabled(recipe.painted_points.is_some(), egui::Button::new("Reset points")).clicked() {
                recipe.painted_points = None;
            }
        } else if self.tool == Tool::Trunk {
            if ui.add_enabled(recipe.drawn_trunk.is_some(), egui::Button::new("Reset trunk")).clicked() {
                recipe.drawn_trunk = None;
            }
            ui.weak("Drag up from the root. The right button turns the tree.");
        } else {
            ui.weak("Drag to turn the tree, scroll to zoom, and drag with Shift to go up and down.");
        }
    }

    /// Whether the eraser at `centre` would take `point`.
    pub fn reach(&self, orbit: &Orbit, centre: Vec3) -> impl Fn(Vec3) -> bool + use<> {
        let (radius, is_through) = (self.radius, self.tool == Tool::Erase && self.erases_through);
        let free = if is_through { orbit.view_from_tree().row(2) } else { Vec3::ZERO };
        move |point| (point - centre - free * free.dot(point - centre)).length_squared() <= radius * radius
    }

    /// `place` is where the pointer is pressed, if it is.
    pub fn work(&mut self, recipe: &mut Recipe, orbit: &Orbit, place: Option<Pos2>) {
        let Some(place) = place.filter(|_| self.tool != Tool::Turn) else { return self.last = None };
        let to = orbit.point_under(place, if self.is_brush() { self.depth } else { 0.0 });
        let to = to.clamp(Vec3::splat(-FARTHEST), Vec3::splat(FARTHEST));
        if self.tool == Tool::Trunk {
            return self.draw_trunk(recipe, to);
        }
        // Dabs go by distance, so that a stroke is the same at any frame rate.
        let mut last = self.last.unwrap_or_else(|| self.dab(recipe, orbit, to));
        while last.distance(to) >= 0.3 * self.radius {
            last = self.dab(recipe, orbit, last.move_towards(to, 0.3 * self.radius));
        }
        self.last = Some(last);
    }

    /// Returns `centre`.
    fn dab(&mut self, recipe: &mut Recipe, orbit: &Orbit, centre: Vec3) -> Vec3 {
        let (is_near, step) = (self.reach(orbit, centre), recipe.branches.step);
        let mut points = recipe
            .painted_points
            .take()
            .unwrap_or_else(|| tree::attraction_points(recipe).into_iter().map(rounded).collect());
        if self.tool == Tool::Erase {
            points.retain(|&point| !is_near(point.into()));
        } else {
            // The sphere is only topped up, so going over it again does not thicken it.
            let full = (DENSITY * 4.0 / 3.0 * PI * (self.radius / step).powi(3)).clamp(1.0, MOST_POINTS_A_DAB) as usize;
            let missing = full.saturating_sub(points.iter().filter(|&&point| is_near(point.into())).count());
            let new = (0..missing.min(MAX_POINTS.saturating_sub(points.len())))
                .map(|_| centre + self.dice.direction() * self.radius * self.dice.between(0.0, 1.0).cbrt());
            points.extend(new.filter(|point| (LOWEST..=FARTHEST).contains(&point.y)).map(rounded));
        }
        recipe.painted_points = Some(points);
        centre
    }

    fn draw_trunk(&mut self, recipe: &mut Recipe, to: Vec3) {
        let unit = Some(recipe.unit()).filter(|unit| unit.is_normal()).unwrap_or(1.0);
        let to = to.clamp(Vec3::new(-1.9, LOWEST, -1.9) * unit, Vec3::new(1.9, 2.0, 1.9) * unit);
        let Some(last) = self.last else {
            (recipe.drawn_trunk, self.last) = (Some(vec![rounded(to)]), Some(to));
            return;
        };
        let fits = recipe.drawn_trunk_length() + last.distance(to) < 0.99 * MAX_TRUNK_LENGTH * unit;
        let trunk = recipe.drawn_trunk.get_or_insert_default();
        if fits && trunk.len() < MAX_TRUNK_POINTS && last.distance(to) >= TRUNK_SPACING * unit {
            trunk.push(rounded(to));
            self.last = Some(to);
        }
    }
}

/// Keeps the file short.
fn rounded(point: Vec3) -> [f32; 3] {
    ((point * 1e4).round() / 1e4).into()
}
