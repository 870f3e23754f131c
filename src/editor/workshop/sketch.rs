//! What the preview draws in lines and dots: the ground, the skeleton, the points and the brush.

use std::f32::consts::TAU;

use egui::{Align2, Color32, FontId, Painter, Pos2, Shape, Stroke};
use glam::Vec3;

use super::Grown;
use super::orbit::Orbit;
use super::tools::{Hand, Tool};
use crate::tree::Recipe;

pub(super) const BACKDROP: Color32 = Color32::from_rgb(66, 76, 88);
const GUIDE: Color32 = Color32::from_rgb(104, 116, 128);
const WOOD: [Color32; 2] = [Color32::from_rgb(128, 104, 82), Color32::from_rgb(240, 212, 170)];
const POINTS: [Color32; 2] = [Color32::from_rgb(66, 124, 84), Color32::from_rgb(150, 240, 130)];
const BRUSH: Color32 = Color32::from_rgb(255, 196, 64);
/// Of more than this, only the thickest twigs and an even sample of the points are drawn.
const MOST_SHAPES: usize = 12_000;

/// Rings on the ground, a round number of metres apart.
pub(super) fn ground(painter: &Painter, orbit: &Orbit, metres_per_unit: f32) {
    let (project, right) = (orbit.projection(), orbit.view_from_tree().row(0));
    let wanted_m = 70.0 * metres_per_unit / orbit.points_per_unit();
    let decade_m = 10_f32.powf(wanted_m.log10().floor());
    let step_m =
        [5.0, 2.0].map(|times| times * decade_m).into_iter().find(|&step| step <= wanted_m).unwrap_or(decade_m);
    for ring in [1.0, 2.0, 3.0, 4.0] {
        let radius = ring * step_m / metres_per_unit;
        let around = (0..64_u8).map(|index| f32::from(index) * TAU / 64.0);
        let around = around.map(|angle| project(Vec3::new(angle.cos(), 0.0, angle.sin()) * radius).0);
        painter.add(Shape::closed_line(around.collect(), Stroke::new(1.0, GUIDE)));
        if ring == 4.0 {
            let label = format!(" {} m", (ring * step_m * 1e4).round() / 1e4);
            let colour = Color32::LIGHT_GRAY;
            painter.text(project(right * radius).0, Align2::LEFT_CENTER, label, FontId::proportional(11.0), colour);
        }
    }
}

/// The wood after `round` rounds of growth, each piece with its nearness.
pub(super) fn wood(orbit: &Orbit, Grown { recipe, draft }: &Grown, round: usize) -> Vec<(f32, Shape)> {
    let (nodes, project, unit) = (&draft.growth.nodes, orbit.projection(), recipe.unit());
    let loads = draft.growth.loads(draft.growth.counts[round]);
    let mut shown = Vec::from_iter(1..loads.len());
    if shown.len() > MOST_SHAPES {
        shown.select_nth_unstable_by_key(MOST_SHAPES, |&index| std::cmp::Reverse(loads[index]));
        shown.truncate(MOST_SHAPES);
    }
    let full_width = 1.6 * recipe.trunk.radius * unit * orbit.points_per_unit();
    Vec::from_iter(shown.into_iter().map(|index| {
        let [(from, _), (to, nearness)] = [nodes[index].parent, index].map(|node| project(nodes[node].position * unit));
        let width = full_width * (loads[index] as f32 / nodes.len() as f32).powf(recipe.branches.pipe_exponent.recip());
        // The overlap closes the gap at a bend.
        let ends = [from, to + (to - from).normalized() * 0.2 * width];
        (nearness, Shape::line_segment(ends, Stroke::new(width.max(1.0), by_nearness(WOOD, nearness / unit))))
    }))
}

/// Those that `is_touched` picks are shown in the brush's colour.
pub(super) fn points(orbit: &Orbit, points: &[Vec3], is_touched: impl Fn(Vec3) -> bool) -> Vec<(f32, Shape)> {
    let project = orbit.projection();
    Vec::from_iter(points.iter().step_by(points.len() / MOST_SHAPES + 1).map(|&point| {
        let (place, nearness) = project(point);
        let colour = if is_touched(point) { BRUSH } else { by_nearness(POINTS, nearness) };
        (nearness, Shape::circle_filled(place, 1.5, colour))
    }))
}

fn by_nearness([far, near]: [Color32; 2], nearness: f32) -> Color32 {
    far.lerp_to_gamma(near, (0.5 + 1.3 * nearness).clamp(0.0, 1.0))
}

/// The drawn trunk, or the brush with a plumb line to where its plane meets the ground.
pub(super) fn tool(painter: &Painter, orbit: &Orbit, hand: &Hand, recipe: &Recipe, pointer: Option<Pos2>) {
    let (project, stroke) = (orbit.projection(), Stroke::new(1.5, BRUSH));
    let place = |point| project(point).0;
    if hand.tool == Tool::Trunk {
        let course = [[0.0; 3]].iter().chain(recipe.drawn_trunk.iter().flatten());
        painter.line(course.map(|&point| place(point.into())).collect(), stroke);
        painter.circle_stroke(place(Vec3::ZERO), 7.0, stroke);
    } else if hand.is_brush() {
        let (foot, right) = (orbit.front() * hand.depth, orbit.view_from_tree().row(0));
        let faint = Stroke::new(1.0, BRUSH.gamma_multiply(0.5));
        painter.line_segment([foot - right * 0.6, foot + right * 0.6].map(place), faint);
        if let Some(pointer) = pointer {
            painter.line_segment([pointer, place(orbit.point_under(pointer, hand.depth).with_y(0.0))], faint);
            painter.circle_stroke(pointer, hand.radius * orbit.points_per_unit(), stroke);
        }
    }
}
