//! The tree workshop: a panel in which a recipe is changed while its tree regrows.

mod history;
mod latest;
mod orbit;
mod picture;
mod sketch;
mod sliders;
#[cfg(test)]
mod tests;
mod tools;

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use egui::{Align, Button, CentralPanel, Layout, Panel, ScrollArea, Sense, Slider, Ui, UiBuilder};
use glam::Vec3;

use crate::tree::{self, Draft, Recipe};
use history::History;
use latest::Latest;
use orbit::Orbit;
use picture::Picture;
use tools::{Hand, Tool};

const PLAY_SECONDS: f32 = 5.0;
/// A cloud whose height is outside these is brought to 1, as the camera and the brush expect about that.
const UNITS: std::ops::RangeInclusive<f32> = 0.02..=4.0;

/// What the user has asked for that the workshop cannot do alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Request {
    Open,
    Save,
    Export,
    Plant,
}

struct Grown {
    recipe: Recipe,
    draft: Draft,
}

pub struct Workshop {
    recipe: Recipe,
    history: History,
    grower: Latest<Recipe, Arc<Grown>>,
    /// The last tree that did grow.
    grown: Option<Arc<Grown>>,
    /// Why the last recipe did not.
    problem: Option<String>,
    orbit: Orbit,
    hand: Hand,
    picture: Picture,
    shows_skeleton: bool,
    /// The share of the rounds of growth that the skeleton shows.
    progress: f32,
    is_playing: bool,
}

impl Workshop {
    pub fn new(recipe: Recipe) -> Self {
        let recipe = in_handy_unit(recipe);
        Self {
            history: History::new(&recipe),
            grower: Latest::default(),
            grown: None,
            problem: None,
            orbit: orbit_for(&recipe),
            hand: Hand::new(),
            picture: Picture::default(),
            shows_skeleton: false,
            progress: 1.0,
            is_playing: false,
            recipe,
        }
    }

    pub fn recipe(&self) -> &Recipe {
        &self.recipe
    }

    /// It can be undone.
    pub fn open(&mut self, file: &Path) -> Result<()> {
        let recipe = Recipe::read(file)?;
        recipe.validate().with_context(|| file.display().to_string())?;
        self.recipe = in_handy_unit(recipe);
        self.history.note(&self.recipe);
        (self.orbit, self.progress) = (orbit_for(&self.recipe), 1.0);
        Ok(())
    }

    /// A `.tree`, `.glb` or `.obj`, by the extension.
    pub fn write(&self, file: &Path) -> Result<()> {
        let grown = self.recipe.grow().with_context(|| format!("cannot write {}", file.display()))?;
        tree::write(&self.recipe, &grown, file, false).map(drop)
    }

    pub fn undo(&mut self) {
        self.history.go(-1, &mut self.recipe);
    }

    pub fn redo(&mut self) {
        self.history.go(1, &mut self.recipe);
    }

    /// Whether the preview will change without further input. A repaint is requested for as long.
    pub fn is_busy(&self) -> bool {
        self.grower.is_busy() || self.picture.is_behind || self.is_playing
    }

    pub fn show(&mut self, ui: &mut Ui) -> Option<Request> {
        let request = Panel::bottom("workshop files").show(ui, |ui| ui.horizontal(|ui| self.files(ui)).inner).inner;
        Panel::left("workshop numbers").resizable(false).exact_size(290.0).show(ui, |ui| {
            ScrollArea::vertical().auto_shrink(false).show(ui, |ui| sliders::show(ui, &mut self.recipe));
        });
        Panel::top("workshop tools").show(ui, |ui| {
            ui.horizontal(|ui| self.tools(ui));
            ui.horizontal_wrapped(|ui| self.hand.options(ui, &mut self.recipe));
        });
        Panel::bottom("workshop growth").show(ui, |ui| ui.horizontal(|ui| self.growth(ui)));
        CentralPanel::no_frame().show(ui, |ui| self.preview(ui));
        // A whole drag is one step.
        if !ui.input(|input| input.pointer.any_down()) {
            self.history.note(&self.recipe);
        }
        if self.is_busy() {
            ui.ctx().request_repaint();
        }
        request
    }

    fn files(&mut self, ui: &mut Ui) -> Option<Request> {
        let (grows, mut asked) = (self.problem.is_none(), None);
        let mut offer = |ui: &mut Ui, label: &str, request| {
            if ui.add_enabled(grows || request == Request::Open, Button::new(label)).clicked() {
                asked = Some(request);
            }
        };
        offer(ui, "Open", Request::Open);
        offer(ui, "Save", Request::Save);
        offer(ui, "Export", Request::Export);
        ui.separator();
        for (label, by) in [("Undo", -1), ("Redo", 1)] {
            if ui.add_enabled(self.history.can_go(by), Button::new(label)).clicked() {
                self.history.go(by, &mut self.recipe);
            }
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            offer(ui, "Plant in the world", Request::Plant);
            if let Some(Draft { level, growth, .. }) = self.grown.as_ref().map(|grown| &grown.draft) {
                let triangles = (level.bark.indices.len() + level.leaves.indices.len()) / 3;
                ui.weak(format!("{} points, {triangles} triangles", growth.points.len()));
            }
        });
        asked
    }

    fn tools(&mut self, ui: &mut Ui) {
        for (tool, label) in [
            (Tool::Turn, "Turn"),
            (Tool::Add, "Add points"),
            (Tool::Erase, "Erase points"),
            (Tool::Trunk, "Draw trunk"),
        ] {
            if ui.selectable_value(&mut self.hand.tool, tool, label).clicked() && tool != Tool::Turn {
                (self.shows_skeleton, self.progress, self.is_playing) = (true, 1.0, false);
            }
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            ui.selectable_value(&mut self.shows_skeleton, true, "Skeleton");
            ui.selectable_value(&mut self.shows_skeleton, false, "Tree");
        });
    }

    fn growth(&mut self, ui: &mut Ui) {
        self.is_playing &= self.shows_skeleton && self.progress < 1.0;
        if self.is_playing {
            self.progress = (self.progress + ui.input(|input| input.stable_dt.min(0.25)) / PLAY_SECONDS).min(1.0);
        }
        if ui.add(Button::new(if self.is_playing { "Pause" } else { "Play" }).min_size([50.0, 0.0].into())).clicked() {
            (self.is_playing, self.shows_skeleton) = (!self.is_playing, true);
            self.progress = self.progress.fract();
        }
        let (mut round, rounds) = self.rounds();
        ui.spacing_mut().slider_width = (ui.available_width() - 170.0).max(40.0);
        if ui.add(Slider::new(&mut round, 0..=rounds).text(format!("of {rounds} steps"))).changed() {
            (self.progress, self.is_playing, self.shows_skeleton) = (round as f32 / rounds.max(1) as f32, false, true);
        }
    }

    /// The round of growth that is shown, and the last.
    fn rounds(&self) -> (usize, usize) {
        let last = self.grown.as_ref().map_or(0, |grown| grown.draft.growth.counts.len() - 1);
        (if self.shows_skeleton { (self.progress * last as f32).round() as usize } else { last }, last)
    }

    fn preview(&mut self, ui: &mut Ui) {
        let (response, painter) =
            ui.allocate_painter(ui.available_size().max([1.0; 2].into()), Sense::click_and_drag());
        self.orbit.steer(&response, self.hand.tool == Tool::Turn);
        // The press and the release may come in one frame.
        let is_pressed = response.clicked()
            || response.drag_stopped_by(egui::PointerButton::Primary)
            || response.is_pointer_button_down_on() && ui.input(|input| input.pointer.primary_down());
        self.hand.work(&mut self.recipe, &self.orbit, response.interact_pointer_pos().filter(|_| is_pressed));
        match self.grower.ask(&self.recipe, grow) {
            Some(Ok(grown)) => (self.grown, self.problem) = (Some(grown), None),
            Some(Err(error)) => self.problem = Some(format!("{error:#}")),
            None => {}
        }

        painter.rect_filled(response.rect, 0.0, sketch::BACKDROP);
        self.picture.is_behind = false;
        if let Some(grown) = &self.grown {
            sketch::ground(&painter, &self.orbit, grown.draft.metres_per_unit / grown.recipe.unit());
            if !self.shows_skeleton && self.problem.is_none() {
                self.picture.show(&painter, &self.orbit, grown, ui.input(|input| input.pointer.any_down()));
            }
        }
        if self.shows_skeleton || self.problem.is_some() {
            painter.extend(self.skeleton(response.hover_pos()));
        }
        sketch::tool(&painter, &self.orbit, &self.hand, &self.recipe, response.hover_pos());
        if let Some(problem) = &self.problem {
            let mut corner = ui.new_child(UiBuilder::new().max_rect(response.rect.shrink(8.0)));
            egui::Frame::popup(ui.style())
                .show(&mut corner, |ui| ui.colored_label(ui.visuals().warn_fg_color, problem));
        }
    }

    /// The wood and the points, from the back to the front.
    fn skeleton(&self, pointer: Option<egui::Pos2>) -> impl Iterator<Item = egui::Shape> {
        let (grown, (round, last)) = (self.grown.as_deref().filter(|_| self.problem.is_none()), self.rounds());
        // Once it is over, every point is shown again, to be painted on.
        let is_growing = round < last && grown.is_some();
        let points = match (&self.recipe.painted_points, grown) {
            // Painted points are shown at once, and do not wait for the tree.
            (Some(points), _) if !is_growing => points.iter().copied().map(Vec3::from).collect(),
            (_, Some(Grown { recipe, draft })) => {
                let (unit, points) = (recipe.unit(), draft.growth.points.iter());
                points.filter(|(_, used)| *used > round || !is_growing).map(|(point, _)| point * unit).collect()
            }
            _ => Vec::new(),
        };
        let centre =
            pointer.filter(|_| self.hand.is_brush()).map(|place| self.orbit.point_under(place, self.hand.depth));
        let reach = centre.map(|centre| self.hand.reach(&self.orbit, centre));
        let mut shapes = sketch::points(&self.orbit, &points, |point| reach.as_ref().is_some_and(|has| has(point)));
        shapes.extend(grown.into_iter().flat_map(|grown| sketch::wood(&self.orbit, grown, round)));
        shapes.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        shapes.into_iter().map(|(_, shape)| shape)
    }
}

fn grow(recipe: &Recipe) -> Result<Arc<Grown>> {
    let is_bare = recipe.painted_points.as_ref().is_some_and(Vec::is_empty);
    ensure!(!is_bare, "There are no points to grow towards. Add some, or reset them.");
    Ok(Arc::new(Grown { draft: recipe.draft()?, recipe: recipe.clone() }))
}

fn orbit_for(recipe: &Recipe) -> Orbit {
    Orbit::new(recipe.unit().clamp(*UNITS.start(), *UNITS.end()))
}

/// It grows the same tree.
fn in_handy_unit(mut recipe: Recipe) -> Recipe {
    let unit = recipe.unit();
    if unit.is_normal() && !UNITS.contains(&unit) {
        let points = recipe.painted_points.iter_mut().chain(&mut recipe.drawn_trunk).flatten();
        points.flatten().for_each(|length| *length /= unit);
    }
    recipe
}
