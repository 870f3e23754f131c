//! The panel on the right: the selection's numbers, and a list of all that is in the world.

use anyhow::Result;
use clap::ValueEnum;
use egui::{DragValue, Grid, ScrollArea, Ui};
use glam::{DVec3, EulerRot, Quat, Vec3};

use super::{Editor, gizmo};
use crate::app::cli::name_of;
use crate::app::window::controls::Controls;
use crate::editor::Session;
use crate::math::Aabb;
use crate::world::decals::{Decal, DecalKind};
use crate::world::{Change, Edit, Thing, World};

pub const WIDTH: f32 = 232.0;
/// Of a larger selection, each row would take too long to look up.
const MOST_HIGHLIGHTED: usize = 10_000;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Tab {
    #[default]
    Models,
    Trees,
    Decals,
}

impl Tab {
    fn count(self, world: &World) -> usize {
        [world.props.objects().len(), world.forest.objects().len(), world.decals.placed.len()][self as usize]
    }

    fn thing(self, world: &World, index: usize) -> Thing {
        match self {
            Self::Models => Thing::Prop(world.props.objects()[index]),
            Self::Trees => Thing::Tree(world.forest.objects()[index]),
            Self::Decals => Thing::Decal(world.decals.placed[index]),
        }
    }
}

fn bounds(session: &Session) -> Option<Aabb> {
    session.selection.iter().map(|thing| thing.bounds(session.world())).reduce(Aabb::hull)
}

pub fn frame(session: &Session, controls: &mut Controls) {
    bounds(session).into_iter().for_each(|bounds| controls.face(bounds.centre(), 1.5 * bounds.size().length()));
}

pub fn delete(session: &mut Session) -> Result<()> {
    let changes = Vec::from_iter(session.selection.iter().copied().map(Change::remove));
    if changes.is_empty() { Ok(()) } else { session.apply("delete", Edit::Things(changes)) }
}

/// The copies stand beside the originals, and are selected in their place.
pub fn duplicate(session: &mut Session) -> Result<()> {
    let Some(bounds) = bounds(session) else { return Ok(()) };
    let (world, width_m) = (session.world(), bounds.size().x);
    let [west_m, east_m] = [bounds.min.x, world.heights.bounds().max.x - bounds.max.x]
        .map(|room_m| room_m.min(width_m).max(1.0_f64.min(width_m)));
    let aside = DVec3::X * if east_m >= west_m { east_m } else { -west_m };
    let copies =
        Vec::from_iter(session.selection.iter().map(|thing| gizmo::slid(world, *thing, thing.position() + aside)));
    session.apply("duplicate", Edit::Things(copies.iter().copied().map(Change::add).collect()))?;
    session.selection = copies;
    Ok(())
}

fn ground(session: &mut Session) -> Result<()> {
    let grounded =
        |thing: &Thing| thing.moved_to(thing.position().with_y(session.world().heights.ground_under(thing.position())));
    let things = session.selection.iter().map(grounded).collect();
    gizmo::replace_selection(session, "move", things)
}

/// Returns whether any of the numbers was changed.
fn row<T: egui::emath::Numeric>(ui: &mut Ui, label: &str, values: &mut [T], speed: f64, [low, high]: [f64; 2]) -> bool {
    ui.label(label);
    let field = |ui: &mut Ui, value: &mut T| {
        ui.add(
            DragValue::new(value)
                .speed(speed)
                .range(low..=high)
                .clamp_existing_to_range(false)
                .max_decimals(2)
                .update_while_editing(false),
        )
        .changed()
    };
    let is_changed = ui.horizontal(|ui| values.iter_mut().fold(false, |any, value| field(ui, value) | any)).inner;
    ui.end_row();
    is_changed
}

fn numbers(ui: &mut Ui, mut thing: Thing) -> Thing {
    let mut position = thing.position();
    if row(ui, "X Y Z", position.as_mut() as &mut [f64; 3], 0.1, [-1e9, 1e9]) {
        thing = thing.moved_to(position);
    }
    match &mut thing {
        Thing::Tree(object) | Thing::Prop(object) => {
            row(ui, "Yaw", std::slice::from_mut(&mut object.yaw_degrees), 1.0, [-360.0, 360.0]);
            row(ui, "Scale", std::slice::from_mut(&mut object.scale), 0.01, [1e-3, 1e3]);
        }
        Thing::Decal(Decal { rotation, size_m, colour, kind, .. }) => {
            let mut degrees = Vec3::from(rotation.to_euler(EulerRot::YXZ)).map(f32::to_degrees).to_array();
            if row(ui, "Angles", &mut degrees, 1.0, [-360.0, 360.0]) {
                let [yaw, pitch, roll] = degrees.map(f32::to_radians);
                *rotation = Quat::from_euler(EulerRot::YXZ, yaw, pitch, roll);
            }
            row(ui, "Size", size_m.as_mut() as &mut [f32; 3], 0.05, [0.01, 1e4]);
            if let DecalKind::Light { lux } = kind {
                row(ui, "Lux", std::slice::from_mut(lux), 1.0, [0.0, 1e6]);
            }
            let mut rgb = colour.to_array();
            ui.label("Colour");
            if ui.color_edit_button_rgb(&mut rgb).changed() {
                *colour = rgb.into();
            }
        }
    }
    thing
}

fn variants<T: ValueEnum>() -> Vec<(T, String)> {
    T::value_variants().iter().map(|value| (value.clone(), name_of(value))).collect()
}

fn choice<T: PartialEq>(ui: &mut Ui, label: &str, value: &mut T, named: Vec<(T, String)>) {
    let shown = named.iter().find(|(own, _)| own == value).map_or("", |(_, name)| name).to_owned();
    ui.label(label);
    egui::ComboBox::from_id_salt(label).selected_text(shown).truncate().show_ui(ui, |ui| {
        named.into_iter().for_each(|(own, name)| _ = ui.selectable_value(value, own, name));
    });
    ui.end_row();
}

impl Editor {
    pub(super) fn objects(&mut self, ui: &mut Ui, controls: &mut Controls) {
        ui.add_space(6.0);
        match self.session.selection[..] {
            [] => _ = ui.weak("Nothing is selected."),
            [thing] => {
                ui.strong(thing.name(self.world()));
                let changed =
                    Grid::new("numbers").spacing([6.0, 4.0]).min_col_width(0.0).show(ui, |ui| numbers(ui, thing)).inner;
                let outcome = gizmo::replace_selection(&mut self.session, "change", vec![changed]);
                self.report(outcome);
                if let Thing::Prop(object) = thing {
                    self.behaviour(ui, object.kind as usize);
                }
            }
            ref many => _ = ui.strong(format!("{} things", many.len())),
        }
        ui.add_enabled_ui(!self.session.selection.is_empty(), |ui| {
            ui.horizontal(|ui| {
                for (label, action) in [
                    ("Duplicate", duplicate as fn(&mut Session) -> Result<()>),
                    ("To ground", ground),
                    ("Delete", delete),
                ] {
                    if ui.button(label).clicked() {
                        self.act(|editor| action(&mut editor.session));
                    }
                }
            })
        });
        ui.separator();
        self.list(ui, controls);
    }

    /// Of every object of the kind.
    fn behaviour(&mut self, ui: &mut Ui, index: usize) {
        let Some(mut prop) = self.world().props.kinds().get(index).cloned() else { return };
        let before = prop.behaviour;
        let clips = prop.clips().iter().zip(0..).map(|(clip, number)| (Some(number), clip.name.clone()));
        let clips = Vec::from_iter([(None, "none".into())].into_iter().chain(clips));
        ui.weak("Every one of its kind:");
        Grid::new("behaviour").spacing([6.0, 4.0]).min_col_width(0.0).show(ui, |ui| {
            choice(ui, "In play", &mut prop.behaviour.solidity, variants());
            choice(ui, "Collides as", &mut prop.behaviour.shape, variants());
            if clips.len() > 1 {
                choice(ui, "Plays", &mut prop.behaviour.clip, clips);
            }
        });
        if prop.behaviour != before {
            self.act(|editor| editor.session.apply("behaviour", Edit::PropKind { index, kind: Some(prop) }));
        }
    }

    fn list(&mut self, ui: &mut Ui, controls: &mut Controls) {
        let world = self.world().clone();
        ui.horizontal(|ui| {
            [(Tab::Models, "Models"), (Tab::Trees, "Trees"), (Tab::Decals, "Decals")]
                .map(|(tab, label)| ui.selectable_value(&mut self.list, tab, label))
        });
        ui.weak(format!("{} in all. A double click goes there.", self.list.count(&world)));
        let area = ScrollArea::vertical().auto_shrink(false).id_salt(self.list as usize);
        area.show_rows(ui, ui.spacing().interact_size.y, self.list.count(&world), |ui, rows| {
            for thing in rows.map(|index| self.list.thing(&world, index)) {
                let (DVec3 { x, z, .. }, is_selected) = (
                    thing.position(),
                    self.session.selection.iter().take(MOST_HIGHLIGHTED).any(|selected| *selected == thing),
                );
                let row = ui.add(
                    egui::Button::selectable(is_selected, format!("{}  at {x:.0}, {z:.0}", thing.name(&world)))
                        .truncate(),
                );
                if row.clicked() {
                    let adds = ui.input(|input| input.modifiers.shift);
                    self.session.selection.retain(|selected| adds && *selected != thing);
                    self.session.selection.extend((!adds || !is_selected).then_some(thing));
                    self.tools.choose(super::Tool::Select);
                }
                if row.double_clicked() {
                    frame(&self.session, controls);
                }
            }
        });
    }
}
