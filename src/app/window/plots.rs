//! The overlay's pictures: frame times, threads and memory.

use egui::{Color32, Painter, Rect, Sense, Shape, Stroke, Ui, lerp, pos2, vec2};

use super::history::{FRAMES, History};
use crate::gpu::MemoryBlock;
use crate::graph::{FrameReport, Phase};

/// Okabe and Ito's, which stay apart for colour-blind eyes ("Color Universal Design", 2008).
const COLOURS: [Color32; 7] = [
    Color32::from_gray(110),
    Color32::from_rgb(86, 180, 233),
    Color32::from_rgb(213, 94, 0),
    Color32::from_rgb(204, 121, 167),
    Color32::from_rgb(230, 159, 0),
    Color32::from_rgb(0, 158, 115),
    Color32::from_rgb(240, 228, 66),
];
const ROW_POINTS: f32 = 12.0;

fn canvas(ui: &mut Ui, height: f32) -> (egui::Response, Painter) {
    let (response, painter) = ui.allocate_painter(vec2(ui.available_width(), height), Sense::hover());
    painter.rect_filled(response.rect, 2, ui.visuals().extreme_bg_color);
    (response, painter)
}

/// The part of a row of `area` between two shares of its width.
fn bar(area: Rect, row: usize, [from, to]: [f32; 2]) -> Rect {
    let (left, top) = (lerp(area.x_range(), from), area.top() + ROW_POINTS * row as f32);
    Rect::from_min_size(pos2(left, top + 1.0), vec2(((to - from) * area.width()).max(1.0), ROW_POINTS - 2.0))
}

pub fn frame_times(ui: &mut Ui, history: &History) {
    type Series = (&'static str, Color32, fn(&(f64, FrameReport)) -> f64);
    let series: [Series; 3] = [
        ("frame", Color32::WHITE, |(ms, _)| *ms),
        ("GPU", COLOURS[5], |(_, report)| report.gpu_ms),
        ("CPU", COLOURS[4], |(_, report)| report.cpu.as_secs_f64() * 1e3),
    ];
    ui.horizontal(|ui| {
        series.map(|(name, colour, of)| ui.colored_label(colour, format!("{name} {:.2} ms", history.mean(of))))
    });
    let (response, painter) = canvas(ui, 64.0);
    let (area, top_ms) =
        (response.rect, (1.25 * history.0.iter().map(series[0].2).fold(0.5, f64::max)).log2().ceil().exp2());
    for (_, colour, of) in series {
        let point =
            |(age, frame)| area.lerp_inside(vec2(1.0 - age as f32 / FRAMES as f32, 1.0 - (of(frame) / top_ms) as f32));
        painter.add(Shape::line(history.0.iter().rev().enumerate().map(point).collect(), Stroke::new(1.2, colour)));
    }
    let font = egui::TextStyle::Small.resolve(ui.style());
    painter.text(
        area.left_top() + vec2(3.0, 2.0),
        egui::Align2::LEFT_TOP,
        format!("{top_ms} ms"),
        font,
        ui.visuals().text_color(),
    );
}

/// A row for each thread, over the last frame's time on the CPU.
pub fn threads(ui: &mut Ui, history: &History) {
    let Some((_, report)) = history.0.back() else { return };
    let rows = 1 + report.spans.iter().map(|span| span.thread).max().unwrap_or(0);
    let (response, painter) = canvas(ui, ROW_POINTS * rows as f32);
    for span in report.spans.iter().filter(|span| span.phase != Phase::Wait) {
        let ends = [span.start, span.end].map(|time| (time - report.began).div_duration_f32(report.cpu));
        painter.rect_filled(bar(response.rect, span.thread, ends), 0, COLOURS[span.phase as usize]);
    }
    egui::Grid::new("phases").show(ui, |ui| {
        for phases in Phase::ALL.chunks(3) {
            for &phase in phases {
                let ms = history.mean(|(_, report)| report.phase_ms(phase));
                ui.colored_label(COLOURS[phase as usize], format!("{} {ms:.3} ms", phase.name()));
            }
            ui.end_row();
        }
    });
}

/// The blocks end to end, in rows, each tenant in a colour that goes with its name.
pub fn memory(ui: &mut Ui, blocks: &[MemoryBlock]) {
    const ROWS: usize = 6;
    let (response, painter) = canvas(ui, ROW_POINTS * ROWS as f32);
    let (row_bytes, mut start) = (blocks.iter().map(|block| block.bytes).sum::<u64>() as f32 / ROWS as f32, 0);
    let bars = |offset: u64, bytes: u64| {
        let [from, to] = [offset, offset + bytes].map(|at| at as f32 / row_bytes);
        (from as usize..(to.ceil() as usize).min(ROWS))
            .map(move |row| bar(response.rect, row, [from, to].map(|at| (at - row as f32).clamp(0.0, 1.0))))
    };
    for block in blocks {
        for tenant in &block.tenants {
            let colour = COLOURS[1 + tenant.name.bytes().map(usize::from).sum::<usize>() % (COLOURS.len() - 1)];
            for area in bars(start + tenant.offset, tenant.bytes) {
                painter.rect_filled(area, 0, colour.gamma_multiply(0.8));
                if response.hover_pos().is_some_and(|pointer| area.contains(pointer)) {
                    response.clone().on_hover_text_at_pointer(format!(
                        "{}: {} KiB",
                        tenant.name,
                        tenant.bytes.div_ceil(1 << 10)
                    ));
                }
            }
        }
        painter.extend(
            bars(start, block.bytes)
                .map(|area| Shape::rect_stroke(area, 0, (0.6, Color32::WHITE), egui::StrokeKind::Middle)),
        );
        start += block.bytes;
    }
}
