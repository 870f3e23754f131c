//! The preview's camera. It is orthographic, so the brush is the same size at any depth.

use egui::{PointerButton, Pos2, Rect, Response};
use glam::{Mat3, UVec2, Vec2, Vec3};

use crate::tree::portrait::Frame;

const RADIANS_PER_POINT: f32 = 0.01;
/// From any higher, the upright plane that is painted on would be seen nearly edge on.
const STEEPEST_RADIANS: f32 = 1.2;

/// Lengths are in the unit of the painted points.
#[derive(Clone, Copy)]
pub(super) struct Orbit {
    yaw: f32,
    pitch: f32,
    /// The height on the tree's axis that it turns about.
    focus: f32,
    /// How much the shorter side of the view holds.
    span: f32,
    pub rect: Rect,
}

impl Orbit {
    pub fn new(unit: f32) -> Self {
        Self { yaw: 0.0, pitch: 0.2, focus: 0.48 * unit, span: 1.3 * unit, rect: Rect::ZERO }
    }

    pub fn steer(&mut self, response: &Response, primary_turns: bool) {
        self.rect = response.rect;
        let drag = response.drag_delta();
        let is_shifted = response.ctx.input(|input| input.modifiers.shift);
        let turns = response.dragged_by(PointerButton::Secondary) || primary_turns && response.dragged();
        if response.dragged_by(PointerButton::Middle) || turns && is_shifted {
            self.focus = (self.focus + drag.y / self.points_per_unit()).clamp(0.0, 4.0);
        } else if turns {
            self.yaw -= drag.x * RADIANS_PER_POINT;
            self.pitch = (self.pitch + drag.y * RADIANS_PER_POINT).clamp(0.0, STEEPEST_RADIANS);
        }
        if response.hovered() {
            let zoom = response.ctx.input(|input| input.zoom_delta() * (0.003 * input.smooth_scroll_delta.y).exp());
            self.span = (self.span / zoom).clamp(0.02, 12.0);
        }
    }

    pub fn points_per_unit(&self) -> f32 {
        self.rect.size().min_elem().max(1.0) / self.span
    }

    /// Level, and towards the viewer.
    pub fn front(&self) -> Vec3 {
        Vec3::new(self.yaw.sin(), 0.0, self.yaw.cos())
    }

    pub fn view_from_tree(&self) -> Mat3 {
        Frame::turned(self.front() * self.pitch.cos() + Vec3::Y * self.pitch.sin())
    }

    /// For a picture of something whose lengths are `scale` times the view's.
    pub fn frame(&self, scale: f32, size_px: UVec2) -> Frame {
        let middle = Vec2::Y * self.focus * self.pitch.cos();
        let reach = Vec2::new(self.rect.width(), self.rect.height()) / (2.0 * self.points_per_unit());
        let [min_m, max_m] = [middle - reach, middle + reach].map(|corner| corner * scale);
        Frame { view_from_tree: self.view_from_tree(), min_m, max_m, size_px }
    }

    /// Gives a point's place on the screen, and how far it is towards the viewer.
    pub fn projection(&self) -> impl Fn(Vec3) -> (Pos2, f32) + use<> {
        let (turn, focus) = (self.view_from_tree(), Vec3::Y * self.focus);
        let (centre, scale) = (self.rect.center(), self.points_per_unit());
        move |point| {
            let view = turn * (point - focus);
            (centre + egui::vec2(view.x, -view.y) * scale, view.z)
        }
    }

    /// The point under `place` on the upright plane that faces the viewer, `depth` in front of the root.
    pub fn point_under(&self, place: Pos2, depth: f32) -> Vec3 {
        let (offset, back) = ((place - self.rect.center()) / self.points_per_unit(), self.view_from_tree().transpose());
        let point = back * Vec3::new(offset.x, -offset.y, 0.0) + Vec3::Y * self.focus;
        point + back.z_axis * (depth - point.dot(self.front())) / self.pitch.cos()
    }
}
