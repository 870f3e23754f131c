//! Play and Stop, and the console.

use std::collections::VecDeque;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use egui::{Button, Context, DragValue, Key, Rect, RichText, ScrollArea, TextEdit, Ui, Window, vec2};

use super::Editor;
use super::dialog::Purpose;
use crate::app::scene::Scene;
use crate::app::script;
use crate::app::window::controls::Controls;
use crate::physics::STEP_S;
use crate::script::{Play, Scripts, Stage};
use crate::world::Setting;

/// A script may take as long as the last frame did, or as this if that is longer.
const LEAST_BUDGET_S: f64 = 1.0 / 30.0;
/// For the handlers that set a play up.
const START_BUDGET_S: f64 = 1.0;
/// Past this many a frame, the play slows down and the window does not.
const MOST_STEPS: u32 = 15;
const STEPS_BUDGET: Duration = Duration::from_millis(50);
const CONSOLE_LINES: usize = 500;

pub struct Life {
    scripts: Scripts,
    /// In place of a frame's budget.
    limit_s: Option<f64>,
    frame_s: f64,
    /// The time that is not yet stepped through.
    owed_s: f64,
    /// A scene whose script has anything to do starts to play by itself, unless the editor is open.
    starts: bool,
    /// Before the play: as it was on the screen, and as the world had it.
    light: [Setting; 2],
    pub shows_console: bool,
    takes_focus: bool,
    /// Each says whether it is an error.
    lines: VecDeque<(String, bool)>,
    typed: String,
    /// What has been entered, and how far back the arrows have gone in it.
    history: (Vec<String>, usize),
}

impl Life {
    pub fn new(scene: &Scene) -> Result<Self> {
        let scripts = scene.scripts.take().map_or_else(|| script::sandbox(&scene.options), Ok)?;
        let (frame_s, owed_s, light, shows_console, takes_focus, lines, typed, history) = Default::default();
        let (limit_s, starts) = (scene.options.script_time, scripts.is_lively());
        Ok(Self { scripts, limit_s, frame_s, owed_s, starts, light, shows_console, takes_focus, lines, typed, history })
    }

    pub fn light_before(&self) -> Setting {
        self.light[0]
    }

    pub fn toggle_console(&mut self) {
        self.shows_console ^= true;
        self.takes_focus = true;
    }

    fn allow(&mut self, least_s: f64) {
        let seconds = self.limit_s.unwrap_or(self.frame_s.max(least_s));
        self.scripts.set_time_limit(Duration::from_millis((seconds * 1e3).ceil() as u64));
    }

    fn write(&mut self, line: String, is_error: bool) {
        self.lines.push_back((line, is_error));
        self.lines.drain(..self.lines.len().saturating_sub(CONSOLE_LINES));
    }
}

impl Editor {
    pub(super) fn play_buttons(&mut self, ui: &mut Ui, controls: &mut Controls) {
        if ui.selectable_label(self.life.shows_console, "Console").on_hover_text("F4").clicked() {
            self.life.toggle_console();
        }
        let (label, hint) = match self.session.is_playing() {
            true => ("Stop", "F5. The world goes back to what it was, and what was changed in play is dropped."),
            false => ("Play", "F5. Dynamic models fall, and scripts come to life."),
        };
        if ui
            .add(Button::selectable(self.session.is_playing(), label).frame_when_inactive(true))
            .on_hover_text(hint)
            .clicked()
        {
            self.toggle_play(controls);
        }
    }

    pub(super) fn toggle_play(&mut self, controls: &mut Controls) {
        self.tools.let_go();
        self.session.finish();
        if let Some(play) = self.session.set_play(None) {
            play.stop(&mut self.life.scripts);
            controls.adopt(&self.life.light[0]);
            (self.light, self.notice) = (self.life.light[1], None);
            return;
        }
        (self.life.light, self.life.owed_s) = ([controls.setting(), self.light], 0.0);
        self.life.allow(START_BUDGET_S);
        let world = self.world().clone();
        if let Some(play) =
            self.with_camera(controls, |editor, camera| Play::start(world, &mut editor.life.scripts, camera))
        {
            self.session.set_play(Some(play));
            self.notice = None;
        }
    }

    pub(super) fn play_on(&mut self, controls: &mut Controls, seconds: f64) {
        if std::mem::take(&mut self.life.starts) && !self.is_open {
            self.toggle_play(controls);
        }
        if self.session.is_playing() {
            self.notice
                .get_or_insert_with(|| ("Playing. Stop (F5) takes back all that is changed until then.".into(), false));
        }
        (self.life.frame_s, self.life.owed_s) =
            (seconds, (self.life.owed_s + seconds).min(f64::from(MOST_STEPS) * STEP_S));
        self.life.allow(LEAST_BUDGET_S);
        let start = std::time::Instant::now();
        // Half a step of slack keeps frames that are about a step long from taking none and two by turns.
        while self.session.is_playing() && self.life.owed_s > STEP_S / 2.0 && start.elapsed() < STEPS_BUDGET {
            self.life.owed_s -= STEP_S;
            self.with_camera(controls, |Self { session, life, .. }, camera| {
                session.play.iter_mut().try_for_each(|play| play.step(&mut life.scripts, camera))
            });
        }
    }

    pub(super) fn run_script(&mut self, file: &Path, controls: &mut Controls) {
        self.document.protect(file);
        self.on_stage(controls, |scripts, stage| script::run_file(scripts, file, stage));
    }

    fn on_stage(&mut self, controls: &mut Controls, run: impl FnOnce(&mut Scripts, Stage) -> Result<()>) {
        self.life.allow(LEAST_BUDGET_S);
        self.with_camera(controls, |Self { session, life, .. }, camera| match &mut session.play {
            Some(play) => run(&mut life.scripts, play.stage(camera)),
            None => run(&mut life.scripts, Stage { session: &mut session.real, simulation: None, camera }),
        });
    }

    /// Lets scripts turn the camera, and takes what they print and how they fail to the console.
    fn with_camera<T>(
        &mut self,
        controls: &mut Controls,
        run: impl FnOnce(&mut Self, &mut crate::app::scene::Pose) -> Result<T>,
    ) -> Option<T> {
        let mut camera = controls.pose();
        let outcome = run(self, &mut camera);
        if camera != controls.pose() {
            controls.place(camera);
        }
        for line in self.life.scripts.take_output() {
            eprintln!("{line}");
            self.life.write(line, false);
        }
        let done = self.report(outcome);
        if let Some((message, _)) = self.notice.take_if(|_| done.is_none()) {
            self.life.write(message, true);
            self.life.shows_console = true;
        }
        done
    }

    pub(super) fn console(&mut self, context: &Context, area: Rect, controls: &mut Controls) {
        let mut is_open = self.life.shows_console;
        let window = Window::new("Console").open(&mut is_open).collapsible(false).default_size(vec2(480.0, 230.0));
        window.pivot(egui::Align2::CENTER_BOTTOM).default_pos(area.center_bottom() - vec2(0.0, 8.0)).show(
            context,
            |ui| {
                ui.horizontal(|ui| self.console_options(ui));
                let lines = ScrollArea::vertical()
                    .auto_shrink(false)
                    .stick_to_bottom(true)
                    .max_height(ui.available_height() - 28.0);
                lines.show(ui, |ui| {
                    for (line, is_error) in &self.life.lines {
                        let text = RichText::new(line).monospace();
                        ui.label(if *is_error { text.color(egui::Color32::LIGHT_RED) } else { text });
                    }
                });
                if let Some(line) = self.life.prompt(ui) {
                    self.life.write(format!("> {line}"), false);
                    self.on_stage(controls, |scripts, stage| scripts.evaluate(&line, stage));
                }
            },
        );
        self.life.shows_console &= is_open;
    }

    fn console_options(&mut self, ui: &mut Ui) {
        if ui.button("Run a file...").clicked() {
            self.ask_for(Purpose::Script);
        }
        let (mut is_raised, mut limit_s) = (self.life.limit_s.is_some(), self.life.limit_s.unwrap_or(10.0));
        ui.checkbox(&mut is_raised, "Raise the time limit to")
            .on_hover_text("A script is otherwise stopped within a frame.");
        ui.add_enabled(is_raised, DragValue::new(&mut limit_s).range(1e-3..=1e7).max_decimals(3).suffix(" s"));
        self.life.limit_s = is_raised.then_some(limit_s);
    }
}

impl Life {
    /// Returns a line when it is entered.
    fn prompt(&mut self, ui: &mut Ui) -> Option<String> {
        let field = TextEdit::singleline(&mut self.typed).font(egui::TextStyle::Monospace).desired_width(f32::INFINITY);
        let field = ui.add(field.hint_text("A line of Luau"));
        let [up, down, enter] =
            [Key::ArrowUp, Key::ArrowDown, Key::Enter].map(|key| ui.input(|input| input.key_pressed(key)));
        let (entered, back) = &mut self.history;
        if field.has_focus() && (up || down) {
            *back = (*back + usize::from(up)).saturating_sub(down.into()).min(entered.len());
            self.typed = entered.get(entered.len() - *back).cloned().unwrap_or_default();
        }
        let is_entered = field.lost_focus() && enter;
        if std::mem::take(&mut self.takes_focus) || is_entered {
            field.request_focus();
        }
        let line = is_entered.then(|| std::mem::take(&mut self.typed)).filter(|line| !line.trim().is_empty())?;
        entered.push(line.clone());
        *back = 0;
        Some(line)
    }
}
