//! The windows that float over the world: sun and water, the map, the tree workshop, and the keys.

use egui::{Color32, Context, DragValue, Grid, Rect, Sense, Shape, Slider, TextureHandle, Ui, Window, vec2};
use glam::{DVec2, Vec3Swizzles};

use super::dialog::Purpose;
use super::tools::Tool;
use super::{Editor, palette};
use crate::app::planting::LoadedKind;
use crate::app::window::controls::{Controls, KEYS};
use crate::editor::minimap;
use crate::editor::workshop::{Request, Workshop};
use crate::tree::{Recipe, Species};
use crate::world::almanac::{Moment, SECONDS_PER_DAY, Time};
use crate::world::forest::TreeKind;
use crate::world::{Edit, Setting};

const MAP_TEXELS: u32 = 256;
const MAP_POINTS: f32 = 200.0;
const EDITOR_KEYS: [(&str, &str); 13] = [
    ("4 to 9", "Select, Sculpt, Road, Paint, Plant, Place"),
    ("Drag", "Use the tool; with Ctrl, its opposite"),
    ("Right-drag", "Look around"),
    ("[ and ]", "A smaller or larger brush"),
    ("Ctrl+Z, Ctrl+Y", "Undo, redo"),
    ("Ctrl+D, Delete", "Duplicate or delete the selection"),
    ("F", "Go to the selection"),
    ("Ctrl+S, Ctrl+O", "Save, open"),
    ("Ctrl+E, Ctrl+I", "Export, import a model"),
    ("F5, F4", "Play or stop; the console"),
    ("C", "Share the world, and chat"),
    ("H", "This list"),
    ("Esc", "End what is begun; close the editor; quit"),
];

/// With the revision that it shows.
#[derive(Default)]
pub struct Minimap(Option<(u64, TextureHandle)>);

impl Editor {
    pub(super) fn windows(&mut self, context: &Context, area: Rect, controls: &mut Controls) {
        let mut shown = std::mem::take(&mut self.shown);
        let window = |title, is_open, at| {
            Window::new(title)
                .open(is_open)
                .collapsible(false)
                .resizable(false)
                .default_width(MAP_POINTS)
                .default_pos(at)
        };
        window("Sun and water", &mut shown.sky, area.left_top() + vec2(8.0, 8.0))
            .show(context, |ui| self.sun_and_water(ui, controls));
        window("Map", &mut shown.map, area.right_bottom() - vec2(MAP_POINTS + 24.0, MAP_POINTS + 58.0))
            .show(context, |ui| self.map(ui, controls));
        window("Keys", &mut shown.keys, area.center_top() + vec2(-170.0, 8.0)).default_width(440.0).show(
            context,
            |ui| {
                Grid::new("keys").striped(true).min_row_height(0.0).show(ui, |ui| {
                    for (keys, action) in EDITOR_KEYS.iter().chain(&KEYS) {
                        ui.strong(*keys);
                        ui.label(*action);
                        ui.end_row();
                    }
                });
            },
        );
        let size = (context.content_rect().size() - vec2(40.0, 90.0)).clamp(vec2(300.0, 200.0), vec2(900.0, 560.0));
        let workshop = window(
            "Tree workshop",
            &mut shown.workshop,
            context.content_rect().center() - size / 2.0 - vec2(0.0, 10.0),
        )
        .fixed_size(size);
        let request = workshop
            .show(context, |ui| self.workshop.get_or_insert_with(|| Workshop::new(Recipe::of(Species::Oak))).show(ui));
        self.shown = shown;
        match request.and_then(|window| window.inner.flatten()) {
            Some(Request::Open) => self.ask_for(Purpose::OpenTree),
            Some(Request::Save) => self.ask_for(Purpose::SaveTree),
            Some(Request::Export) => self.ask_for(Purpose::ExportTree),
            Some(Request::Plant) => self.plant_from_workshop(),
            None => {}
        }
    }

    fn plant_from_workshop(&mut self) {
        let Some(grown) = self.workshop.as_ref().map(|workshop| TreeKind::of(workshop.recipe().clone())) else {
            return;
        };
        if let Some(tree) = self.report(grown) {
            self.palette.offer(LoadedKind::Tree(tree.named("my-tree")), self.session.world());
            (self.shown.workshop, self.tools.tool) = (false, Tool::Place);
        }
    }

    fn sun_and_water(&mut self, ui: &mut Ui, controls: &mut Controls) {
        let (before, daylight) = (controls.setting(), &mut controls.daylight);
        let mut has_clock = daylight.sun.is_none();
        ui.horizontal(|ui| {
            (
                ui.selectable_value(&mut has_clock, false, "By hand"),
                ui.selectable_value(&mut has_clock, true, "By the clock"),
            )
        });
        daylight.sun = (!has_clock).then(|| daylight.sun());
        if let Some(sun) = &mut daylight.sun {
            ui.add(
                Slider::new(&mut sun.azimuth_degrees, 0.0..=360.0)
                    .suffix("°")
                    .text("Bearing")
                    .clamping(egui::SliderClamping::Edits),
            );
            ui.add(
                Slider::new(&mut sun.elevation_degrees, -20.0..=90.0)
                    .suffix("°")
                    .text("Height")
                    .clamping(egui::SliderClamping::Edits),
            );
            controls.is_day_running = false;
        } else {
            clock(ui, &mut daylight.moment, daylight.place.longitude_degrees);
            ui.horizontal(|ui| {
                ui.add(
                    DragValue::new(&mut daylight.place.latitude_degrees)
                        .update_while_editing(false)
                        .range(-90.0..=90.0)
                        .speed(0.2)
                        .suffix("° N"),
                );
                ui.add(
                    DragValue::new(&mut daylight.place.longitude_degrees)
                        .range(-360.0..=360.0)
                        .speed(0.2)
                        .suffix("° E"),
                );
                ui.checkbox(&mut controls.is_day_running, "Run");
            });
        }
        ui.separator();
        ui.add(
            Slider::new(&mut controls.weather.clouds, 0.0..=1.0).text("Clouds").clamping(egui::SliderClamping::Edits),
        );
        ui.add(
            Slider::new(&mut controls.weather.haze, 0.0..=20.0)
                .logarithmic(true)
                .smallest_positive(0.1)
                .text("Haze")
                .clamping(egui::SliderClamping::Edits),
        );
        ui.add(
            Slider::new(&mut controls.weather.waves_m, 0.0..=3.0)
                .logarithmic(true)
                .smallest_positive(0.01)
                .suffix(" m")
                .text("Waves")
                .clamping(egui::SliderClamping::Edits),
        );

        let (world, now) = (self.world().clone(), controls.setting());
        let [low_m, high_m] = world.heights.range_m().map(f64::from);
        let (mut has_water, mut level_m) =
            (world.water_m.is_some(), world.water_m.unwrap_or(low_m + 0.1 * (high_m - low_m)));
        ui.horizontal(|ui| {
            ui.checkbox(&mut has_water, "Water at");
            ui.add_enabled(
                has_water,
                DragValue::new(&mut level_m)
                    .max_decimals(2)
                    .update_while_editing(false)
                    .speed((high_m - low_m).max(10.0) / 1000.0)
                    .suffix(" m"),
            );
        });
        let water = Some(has_water.then_some(level_m))
            .filter(|water_m| *water_m != world.water_m)
            .map(|water_m| ("water", Edit::Water(water_m)));
        let light =
            (now != before).then(|| ("sun and air", Edit::Setting(Setting { view: world.setting.view, ..now })));
        let outcome = water.into_iter().chain(light).try_for_each(|(name, edit)| self.session.apply(name, edit));
        self.report(outcome);
    }

    /// A click takes the camera there.
    fn map(&mut self, ui: &mut Ui, controls: &mut Controls) {
        let (world, revision, is_dragging) =
            (self.session.world(), self.session.revision(), ui.input(|input| input.pointer.any_down()));
        self.minimap.0.take_if(|(drawn, _)| *drawn != revision && !is_dragging);
        let (_, texture) = self
            .minimap
            .0
            .get_or_insert_with(|| (revision, palette::texture(ui, "map", &minimap::draw(world, MAP_TEXELS))));
        let size = texture.resolution_vec2() * (MAP_POINTS / texture.resolution_vec2().max_elem());
        let response = ui.add(egui::Image::new((texture.id(), size)).sense(Sense::click_and_drag()));
        let (area, extent_m, (eye, target)) = (response.rect, world.heights.bounds().max.xz(), controls.pose());
        if let Some(at) = response.interact_pointer_pos().map(|at| (area.clamp(at) - area.min) / size) {
            let below = (DVec2::new(at.x.into(), at.y.into()) * extent_m).extend(0.0).xzy();
            controls.stand_at(below.with_y(world.surface_under(below) + (eye.y - world.surface_under(eye)).max(2.0)));
        }
        let [place, ahead] =
            [eye.xz() / extent_m, (target - eye).xz().normalize_or_zero()].map(|xz| vec2(xz.x as f32, xz.y as f32));
        let at = area.clamp(area.min + place * size);
        let wedge = vec![at, at + 26.0 * ahead + 18.0 * ahead.rot90(), at + 26.0 * ahead - 18.0 * ahead.rot90()];
        ui.painter_at(area).extend([
            Shape::convex_polygon(wedge, Color32::from_white_alpha(90), egui::Stroke::NONE),
            Shape::circle_filled(at, 3.5, Color32::RED),
        ]);
    }
}

/// The date, and the hour by the sun at that longitude.
fn clock(ui: &mut Ui, moment: &mut Moment, longitude_degrees: f64) {
    // J2000 began at noon.
    let local_days = moment.seconds_since_j2000() / SECONDS_PER_DAY + 0.5 + longitude_degrees / 360.0;
    let (mut day, mut hour) = (local_days.floor(), 24.0 * local_days.rem_euclid(1.0));
    let date = DragValue::new(&mut day)
        .speed(0.3)
        .fixed_decimals(0)
        .update_while_editing(false)
        .custom_formatter(|day, _| Moment::of_seconds_since_j2000(day * SECONDS_PER_DAY).to_string()[..10].to_owned())
        .custom_parser(|text| {
            Some((text.trim().parse::<Time>().ok()?.moment().seconds_since_j2000() / SECONDS_PER_DAY).round())
        });
    let is_dated = ui.horizontal(|ui| (ui.add(date).changed(), ui.label("Date")).0).inner;
    let hours = Slider::new(&mut hour, 0.0..=23.99)
        .clamping(egui::SliderClamping::Edits)
        .custom_formatter(|hour, _| format!("{:02}:{:02}", hour as u32, (hour.fract() * 60.0) as u32));
    if ui.add(hours.text("By the sun")).changed() || is_dated {
        *moment = moment.later((day.round() + hour / 24.0 - local_days) * SECONDS_PER_DAY);
    }
}
