//! The others in a shared world, as they show in it: their cameras, their brushes, and what they have just said.

use std::time::{Duration, Instant};

use egui::text::LayoutJob;
use egui::{Align2, Color32, FontId, Painter, Shape, TextFormat, Ui, vec2};
use glam::{DVec3, Vec3};
use xxhash_rust::xxh3::xxh3_64;

use crate::app::window::editor::Editor;
use crate::app::window::editor::aim::Aim;
use crate::formats::printable;
use crate::net::{Line, Presence};
use crate::render::ring;
use crate::world::World;

/// A camera is drawn this many points long, unless it is so near that half a metre is longer.
const CAMERA_POINTS: f64 = 22.0;
const SHOWN_LINES: usize = 4;
const SHOWN_FOR: Duration = Duration::from_secs(10);
const LARGEST_RING_M: f64 = 20_000.0;

/// The same on every machine.
pub fn colour_of(name: &str) -> Color32 {
    egui::ecolor::Hsva::new((xxh3_64(name.as_bytes()) % 360) as f32 / 360.0, 0.8, 1.0, 1.0).into()
}

pub fn line_of_chat(ui: &mut Ui, Line { name, text }: &Line) {
    let (mut job, format) = (LayoutJob::default(), |colour| TextFormat::simple(FontId::proportional(13.0), colour));
    job.append(&printable(name), 0.0, format(colour_of(name)));
    job.append(&printable(text), 6.0, format(ui.visuals().strong_text_color()));
    ui.label(job);
}

/// A pyramid that opens the way it looks, and is faint behind a hill.
fn draw_camera(painter: &Painter, aim: &Aim, world: &World, name: &str, Presence { eye, forward, .. }: Presence) {
    let (eye, forward) = (DVec3::from(eye), Vec3::from(forward).normalize_or(Vec3::NEG_Z).as_dvec3());
    let Some(tip) = aim.project(eye).filter(|_| eye.distance(aim.camera.eye) > 1.0) else { return };
    let is_hidden =
        aim.ground(world, tip).is_some_and(|ground| ground.distance(aim.ray(tip).0) < eye.distance(aim.ray(tip).0));
    let colour = colour_of(name).gamma_multiply(if is_hidden { 0.4 } else { 1.0 });
    let (right, length_m) =
        (forward.cross(DVec3::Y).normalize_or(DVec3::X), (CAMERA_POINTS * aim.point_m(eye)).max(0.5));
    let corner =
        |(x, y): (f64, f64)| aim.project(eye + length_m * (forward + 0.6 * x * right + 0.4 * y * right.cross(forward)));
    if let [Some(a), Some(b), Some(c), Some(d)] = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)].map(corner) {
        let edges = [[a, b], [b, c], [c, d], [d, a], [tip, a], [tip, b], [tip, c], [tip, d]];
        painter.extend(edges.map(|edge| Shape::line_segment(edge, (1.5, colour))));
    }
    let label = painter.layout_no_wrap(printable(name), FontId::proportional(13.0), colour);
    let at = Align2::CENTER_BOTTOM.anchor_size(tip - vec2(0.0, 20.0), label.size());
    painter.rect_filled(at.expand(3.0), 3.0, Color32::from_black_alpha(170));
    painter.galley(at.min, label, colour);
}

impl Editor {
    pub(in crate::app::window::editor) fn show_company(&mut self, ui: &Ui, aim: &Aim, pose: (DVec3, DVec3)) {
        let (Some((client, _)), world) = (&mut self.share.connection, self.session.world()) else { return };
        let brush = self.tools.brush_on(ui, aim, world).filter(|_| self.is_open);
        let (eye, forward) = (pose.0.into(), (pose.1 - pose.0).normalize().as_vec3().into());
        client.show_at(Presence {
            eye,
            forward,
            brush: brush.map(|(middle, [radius_m, _])| (middle.into(), radius_m as f32)),
        });

        let painter = ui.painter().with_clip_rect(aim.area);
        for (name, presence) in client.peers().filter_map(|(_, peer)| Some((&peer.name, peer.presence?))) {
            draw_camera(&painter, aim, world, name, presence);
            let colour = Vec3::from_slice(&egui::Rgba::from(colour_of(name)).to_array());
            let radius_m =
                presence.brush.map(|(middle, radius_m)| (middle, f64::from(radius_m).clamp(0.05, LARGEST_RING_M)));
            self.marks.extend(radius_m.map(|(middle, radius_m)| ring(middle.into(), radius_m, 6.0 * radius_m, colour)));
        }

        let (count, times) = &mut self.share.heard;
        let new = client.lines_heard().saturating_sub(std::mem::replace(count, client.lines_heard()));
        times.extend(std::iter::repeat_n(Instant::now(), SHOWN_LINES.min(new as usize)));
        times.drain(..times.len().saturating_sub(SHOWN_LINES));
        times.retain(|time| time.elapsed() < SHOWN_FOR);
        if !self.share.is_shown && !times.is_empty() {
            let area = egui::Area::new(egui::Id::unique("just said")).interactable(false).pivot(Align2::LEFT_BOTTOM);
            area.fixed_pos(aim.area.left_bottom() + vec2(10.0, -10.0)).show(ui.ctx(), |ui| {
                egui::Frame::popup(ui.style()).show(ui, |ui| {
                    ui.set_max_width(360.0);
                    client
                        .chat()
                        .iter()
                        .skip(client.chat().len().saturating_sub(times.len()))
                        .for_each(|line| line_of_chat(ui, line));
                });
            });
        }
    }
}
