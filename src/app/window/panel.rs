//! The overlay: what frames cost, and the switches between strategies.

use clap::ValueEnum;
use egui::{CollapsingHeader, Ui};

use super::history::History;
use super::plots;
use crate::app::cli::name_of;
use crate::graph::RecordStrategy;
use crate::render::{Renderer, Strategy};

/// What the user has asked for. The viewer makes it so before the next frame.
#[derive(Clone, Copy)]
pub struct Wishes {
    pub strategy: Strategy,
    pub is_frozen: bool,
    pub captures: bool,
}

pub struct Panel {
    pub is_open: bool,
    pub history: History,
    /// What last went wrong.
    pub notice: String,
}

impl Panel {
    pub fn new(is_open: bool) -> Self {
        Self { is_open, history: History::default(), notice: String::new() }
    }

    /// Lets go of all that belongs to the last renderer.
    pub fn forget(&mut self) {
        self.history.0.clear();
        self.notice.clear();
    }

    pub fn show(&mut self, context: &egui::Context, renderer: &mut Renderer, wishes: &mut Wishes) {
        renderer.measure(self.is_open);
        if !self.is_open {
            return self.history.0.clear();
        }
        // Frames that only stream tiles are no part of the frame rate.
        let reports = renderer
            .take_reports()
            .into_iter()
            .filter(|report| report.passes.iter().any(|pass| pass.name == "overlay"));
        reports.for_each(|report| self.history.add(report));
        let window = egui::Window::new("Strategies").default_pos([8.0, 8.0]).default_size([330.0, 660.0]).vscroll(true);
        window.show(context, |ui| self.contents(ui, renderer, wishes));
    }

    fn contents(&self, ui: &mut Ui, renderer: &Renderer, wishes: &mut Wishes) {
        switches(ui, renderer, wishes);
        if !self.notice.is_empty() {
            ui.colored_label(ui.visuals().error_fg_color, &self.notice);
        }
        ui.separator();
        plots::frame_times(ui, &self.history);
        let mut section =
            |title: &str, body: &dyn Fn(&mut Ui)| CollapsingHeader::new(title).default_open(true).show(ui, body);
        section("Threads", &|ui| plots::threads(ui, &self.history));
        section("Memory", &|ui| memory(ui, renderer));
        section("Passes", &|ui| passes(ui, &self.history));
    }
}

fn switches(ui: &mut Ui, renderer: &Renderer, Wishes { strategy, is_frozen, captures }: &mut Wishes) {
    egui::Grid::new("switches").show(ui, |ui| {
        choice(ui, "Memory", renderer, strategy, |strategy| &mut strategy.memory);
        choice(ui, "Recording", renderer, strategy, |strategy| &mut strategy.record);
    });
    let most = rayon::current_num_threads().max(strategy.threads).max(2);
    ui.add_enabled(
        strategy.record == RecordStrategy::Parallel,
        egui::Slider::new(&mut strategy.threads, 1..=most).text("threads"),
    );
    ui.horizontal(|ui| {
        ui.checkbox(&mut strategy.instancing, "Instancing");
        ui.checkbox(is_frozen, "Freeze culling");
        let button = ui.add_enabled(renderer.device().instance().has_renderdoc(), egui::Button::new("Capture"));
        *captures |= button.on_disabled_hover_text("Start with --capture, or from RenderDoc").clicked();
    });
}

/// A row with a button for each value of one field. Those that the device lacks are greyed, and say why.
fn choice<T: ValueEnum + Copy + PartialEq>(
    ui: &mut Ui,
    title: &str,
    renderer: &Renderer,
    strategy: &mut Strategy,
    field: fn(&mut Strategy) -> &mut T,
) {
    ui.label(title);
    for &value in T::value_variants() {
        let mut other = *strategy;
        *field(&mut other) = value;
        let refusal = other.refusal(renderer.device().adapter());
        let button = ui.add_enabled(refusal.is_none(), egui::Button::selectable(other == *strategy, name_of(&value)));
        if button.on_disabled_hover_text(refusal.unwrap_or_default()).clicked() {
            *strategy = other;
        }
    }
    ui.end_row();
}

fn memory(ui: &mut Ui, renderer: &Renderer) {
    let (usage, tiles) = (renderer.device().memory_usage(), renderer.tiles());
    let [requested, allocated, resident] =
        [usage.requested_bytes, usage.allocated_bytes, usage.resident_bytes].map(|bytes| bytes.div_ceil(1 << 20));
    ui.label(format!("{requested} MiB requested, {allocated} allocated, {resident} resident"));
    ui.label(format!(
        "{} allocations; {} tiles in use, {} held, room for {}",
        usage.allocations, tiles.wanted, tiles.held, tiles.capacity
    ));
    plots::memory(ui, &renderer.device().memory_map());
}

fn passes(ui: &mut Ui, history: &History) {
    egui::Grid::new("passes").striped(true).min_col_width(64.0).min_row_height(0.0).show(ui, |ui| {
        ["", "GPU ms", "draws", "triangles"].into_iter().for_each(|title| _ = ui.strong(title));
        ui.end_row();
        for pass in history.passes() {
            let cells = [
                pass.name.into(),
                format!("{:.3}", pass.gpu_ms),
                format!("{:.1}", pass.draws),
                format!("{:.0}", pass.triangles),
            ];
            cells.into_iter().for_each(|cell: String| _ = ui.label(cell));
            ui.end_row();
        }
    });
}
