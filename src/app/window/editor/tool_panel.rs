//! The panel on the left: the tools, and the settings of the one in hand.

use egui::{Button, Color32, DragValue, RichText, ScrollArea, Slider, Ui, vec2};

use super::Editor;
use super::dialog::Purpose;
use super::tools::{Coat, RADII_M, Sculpt, Tool, Tools};
use crate::editor::Brush;
use crate::world::ground::Ground;

pub const WIDTH: f32 = 204.0;
const BUTTON: egui::Vec2 = vec2(58.0, 22.0);

fn choices<T: Copy + PartialEq>(ui: &mut Ui, chosen: &mut T, all: &[(T, &str)]) {
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing = vec2(4.0, 4.0);
        for &(value, label) in all {
            if ui.add_sized(BUTTON, Button::new(label).selected(*chosen == value)).clicked() {
                *chosen = value;
            }
        }
    });
}

fn hint(ui: &mut Ui, text: &str) {
    ui.add_space(4.0);
    ui.label(RichText::new(text).weak());
    ui.add_space(4.0);
}

fn metres<'a>(value: &'a mut f64, range: [f64; 2], label: &str) -> Slider<'a> {
    Slider::new(value, range[0]..=range[1]).logarithmic(true).suffix(" m").max_decimals(1).text(label)
}

fn brush(ui: &mut Ui, Brush { radius_m, strength, hardness }: &mut Brush) {
    ui.add_enabled(*radius_m > 0.0, metres(radius_m, RADII_M, "Radius").clamping(egui::SliderClamping::Edits));
    ui.add(Slider::new(strength, 0.01..=1.0).text("Strength"));
    ui.add(Slider::new(hardness, 0.0..=1.0).text("Hardness"));
}

fn materials(ui: &mut Ui, ground: &Ground, chosen: &mut Option<usize>, none: &str) {
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing = vec2(4.0, 3.0);
        ui.spacing_mut().button_padding = vec2(2.0, 2.0);
        ui.spacing_mut().icon_spacing = 3.0;
        for material in (0..ground.materials.len()).map(Some).chain([None]) {
            let known = material.map(|number| &ground.materials[number]);
            // About as the sun would show it.
            let swatch = known.map_or(Color32::TRANSPARENT, |known| {
                let [red, green, blue] = (2.0 * known.mean_albedo).min(glam::Vec3::ONE).to_array();
                egui::Rgba::from_rgb(red, green, blue).into()
            });
            let label = (
                RichText::new("   ").background_color(swatch),
                known.map_or(none, |known| &known.name),
                egui::Atom::grow(),
            );
            if ui.add_sized([91.0, 20.0], Button::new(label).truncate().selected(*chosen == material)).clicked() {
                *chosen = material;
            }
        }
    });
}

impl Editor {
    pub(super) fn tool_panel(&mut self, ui: &mut Ui) {
        ui.spacing_mut().slider_width = 62.0;
        ui.add_space(6.0);
        choices(ui, &mut self.tools.tool, &Tool::ALL.map(|tool| (tool, tool.label())));
        ui.separator();
        ScrollArea::vertical().auto_shrink(false).id_salt(self.tools.tool.label()).show(ui, |ui| match self.tools.tool {
            Tool::Select => {
                hint(ui, "Click a thing, or drag a box; Shift adds. Drag it over the ground, or by its arrows. The ring turns it and the square scales it.");
                snapping(ui, &mut self.tools);
            }
            Tool::Sculpt => sculpting(ui, &mut self.tools),
            Tool::Road => self.road(ui),
            Tool::Paint => painting(ui, &mut self.tools, &self.session.world().ground()),
            Tool::Plant => {
                choices(ui, &mut self.tools.erases, &[(false, "Scatter"), (true, "Erase")]);
                brush(ui, &mut self.tools.brush);
                ui.add(metres(&mut self.tools.spacing_m, [0.5, 200.0], "Spacing"));
                hint(ui, "Drag to scatter all that is ticked below. Ctrl erases.");
                self.palette.show(ui, self.session.world(), true);
            }
            Tool::Place => {
                snapping(ui, &mut self.tools);
                if ui.button("Import a model...").clicked() {
                    self.ask_for(Purpose::Import);
                }
                hint(ui, "Click to place, and drag to turn it.");
                ui.strong(self.palette.chosen_name());
                self.palette.show(ui, self.session.world(), false);
            }
        });
    }

    fn road(&mut self, ui: &mut Ui) {
        let (ground, road) = (self.session.world().ground(), &mut self.tools.road);
        let mut is_river = road.depth_m > 0.0;
        choices(ui, &mut is_river, &[(false, "Road"), (true, "River")]);
        if is_river != (road.depth_m > 0.0) {
            (road.depth_m, road.material) =
                if is_river { (2.0, ground.number_of("pebbles")) } else { (0.0, ground.number_of("gravel")) };
        }
        ui.add(metres(&mut road.width_m, [0.5, 500.0], "Width"));
        ui.add(metres(&mut road.bank_m, [0.5, 500.0], "Banks"));
        if is_river {
            ui.add(metres(&mut road.depth_m, [0.1, 100.0], "Depth"));
        }
        hint(ui, "Click along its course, and drag points to adjust it. Backspace takes back the last.");
        let cuts = ui.add_enabled(road.points.len() >= 2, Button::new("Cut it").shortcut_text("Enter")).clicked();
        ui.separator();
        materials(ui, &ground, &mut road.material, "unpainted");
        if cuts {
            self.act(|editor| editor.tools.cut_road(&mut editor.session));
        }
    }
}

fn snapping(ui: &mut Ui, Tools { snap, .. }: &mut Tools) {
    ui.horizontal(|ui| {
        ui.checkbox(&mut snap.is_on, "Snap to").on_hover_text("And to 15°. Ctrl does the opposite during a drag.");
        ui.add(DragValue::new(&mut snap.step_m).range(0.01..=1000.0).speed(0.05).suffix(" m"));
    });
}

fn sculpting(ui: &mut Ui, tools: &mut Tools) {
    use Sculpt::*;
    let all = [
        (Raise, "Raise"),
        (Lower, "Lower"),
        (Smooth, "Smooth"),
        (Flatten, "Flatten"),
        (Ramp, "Ramp"),
        (Noise, "Noise"),
        (Erode, "Erode"),
    ];
    choices(ui, &mut tools.sculpt, &all);
    brush(ui, &mut tools.brush);
    hint(
        ui,
        match tools.sculpt {
            Raise | Lower => "Drag over the ground. Ctrl does the opposite, and Shift smooths.",
            Smooth => "Drag to even out bumps.",
            Flatten => "Drag to level the ground at the height where you began.",
            Ramp => "Drag from one end of the ramp to the other.",
            Noise => "Drag to roughen the ground.",
            Erode => "Drag over a slope to cut gullies and let rubble slide.",
        },
    );
    hint(ui, "Right-drag looks around, and W A S D move.");
}

fn painting(ui: &mut Ui, tools: &mut Tools, ground: &Ground) {
    choices(ui, &mut tools.coat, &[(Coat::Material, "Brush"), (Coat::Fill, "Fill"), (Coat::Tint, "Tint")]);
    brush(ui, &mut tools.brush);
    hint(
        ui,
        if tools.coat == Coat::Fill {
            "Click to fill ground that is alike. Ctrl unpaints."
        } else {
            "Drag to paint. Ctrl unpaints."
        },
    );
    if tools.coat == Coat::Tint {
        ui.horizontal(|ui| (ui.color_edit_button_srgb(&mut tools.tint), ui.label("Colour")));
    } else {
        materials(ui, ground, &mut tools.material, "by slope");
    }
}
