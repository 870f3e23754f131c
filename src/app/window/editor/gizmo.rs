//! The handles that move, turn and scale the selection.

use std::f64::consts::TAU;

use anyhow::Result;
use egui::{Color32, Painter, Pos2, Rect, Shape, Vec2};
use glam::{DQuat, DVec2, DVec3, Quat, Vec3Swizzles};

use super::aim::Aim;
use crate::editor::Session;
use crate::world::{Change, Edit, Object, Thing, World};

/// In points: the arrows' length, and how near the cursor must be to a handle.
const ARM: f64 = 70.0;
const GRASP: f32 = 7.0;
/// A press that moves less than this is a click.
const LEAST_DRAG: f32 = 4.0;
const SNAP_DEGREES: f64 = 15.0;
const SNAP_SCALE: f64 = 0.1;

#[derive(Clone, Copy, PartialEq)]
pub enum Handle {
    /// The thing itself, which slides over the ground.
    Ground,
    Axis(DVec3),
    Turn,
    Scale,
    /// Of a thing that has just been placed: its front follows the cursor.
    Face,
}

#[derive(Clone, Copy)]
pub struct Snap {
    pub is_on: bool,
    pub step_m: f64,
}

impl Default for Snap {
    fn default() -> Self {
        Self { is_on: false, step_m: 1.0 }
    }
}

impl Snap {
    fn to(self, step: f64, value: f64) -> f64 {
        if self.is_on { (value / step).round() * step } else { value }
    }

    pub fn on_ground(self, world: &World, point: DVec3) -> DVec3 {
        let point = point.map(|metres| self.to(self.step_m, metres));
        point.with_y(world.heights.ground_under(point))
    }
}

/// Turned about +Y and scaled, where it stands.
pub fn reshaped(thing: Thing, degrees: f64, factor: f64) -> Thing {
    let object = |object: Object| Object {
        yaw_degrees: (f64::from(object.yaw_degrees) + degrees).rem_euclid(360.0) as f32,
        scale: (object.scale * factor as f32).clamp(1e-3, 1e3),
        ..object
    };
    match thing {
        Thing::Tree(tree) => Thing::Tree(object(tree)),
        Thing::Prop(prop) => Thing::Prop(object(prop)),
        Thing::Decal(mut decal) => {
            decal.rotation = (Quat::from_rotation_y(degrees.to_radians() as f32) * decal.rotation).normalize();
            decal.size_m = (decal.size_m * factor as f32).map(|side_m| side_m.clamp(0.01, 1e4));
            Thing::Decal(decal)
        }
    }
}

/// It keeps its height above the ground, and stays on the map.
pub fn slid(world: &World, thing: Thing, to: DVec3) -> Thing {
    let (map, from) = (world.heights.bounds(), thing.position());
    let to = to.clamp(map.min.min(from), map.max.max(from));
    thing.moved_to(to.with_y(from.y + world.heights.ground_under(to) - world.heights.ground_under(from)))
}

/// Puts these in place of the selected things, one for one.
pub fn replace_selection(session: &mut Session, name: &'static str, things: Vec<Thing>) -> Result<()> {
    let changes = session.selection.iter().zip(&things).filter(|(before, after)| before != after);
    let changes = Vec::from_iter(changes.map(|(before, after)| Change::replace(*before, *after)));
    if !changes.is_empty() {
        session.apply(name, Edit::Things(changes))?;
        session.selection = things;
    }
    Ok(())
}

fn pivot_of(things: &[Thing]) -> Option<DVec3> {
    (!things.is_empty()).then(|| things.iter().map(Thing::position).sum::<DVec3>() / things.len() as f64)
}

/// Each handle as a line on the screen, with its colour.
fn outlines(aim: &Aim, session: &Session) -> Vec<(Handle, Vec<Pos2>, Color32)> {
    let Some(pivot) = pivot_of(&session.selection) else { return Vec::new() };
    let line = |offsets: &[DVec3]| {
        offsets.iter().map(|offset| aim.project(pivot + offset * ARM * aim.point_m(pivot))).collect::<Option<Vec<_>>>()
    };
    let circle =
        Vec::from_iter((0..=48).map(|step| 0.7 * DVec2::from_angle(TAU * f64::from(step) / 48.0).extend(0.0).xzy()));
    let corner = (aim.camera.axes().x_axis - aim.camera.axes().y_axis) * 0.75;
    let axis = |axis: DVec3, colour| (Handle::Axis(axis), line(&[0.2 * axis, 1.15 * axis]), colour);
    let handles = [
        axis(DVec3::X, Color32::from_rgb(240, 70, 70)),
        axis(DVec3::Y, Color32::from_rgb(110, 230, 80)),
        axis(DVec3::Z, Color32::from_rgb(70, 140, 255)),
        (Handle::Scale, line(&[corner, corner]), Color32::WHITE),
        (Handle::Turn, line(&circle), Color32::from_rgb(255, 200, 70)),
    ];
    handles.into_iter().filter_map(|(handle, line, colour)| Some((handle, line?, colour))).collect()
}

pub fn handle_at(aim: &Aim, session: &Session, at: Pos2) -> Option<Handle> {
    let is_near = |[from, to]: &[Pos2; 2]| {
        let along = ((at - *from).dot(*to - *from) / from.distance_sq(*to).max(1e-6)).clamp(0.0, 1.0);
        from.lerp(*to, along).distance(at) < GRASP
    };
    outlines(aim, session).into_iter().find(|(_, line, _)| line.array_windows().any(is_near)).map(|(handle, ..)| handle)
}

pub fn draw(painter: &Painter, aim: &Aim, session: &Session, cursor: Option<Pos2>) {
    let hovered = cursor.and_then(|at| handle_at(aim, session, at));
    for (handle, line, colour) in outlines(aim, session).into_iter().rev() {
        let (width, end) = (if hovered == Some(handle) { 4.5 } else { 2.5 }, line[line.len() - 1]);
        let along = (end - line[0]).normalized() * (3.0 + width);
        match handle {
            Handle::Scale => {
                _ = painter.rect_filled(Rect::from_center_size(end, Vec2::splat(7.0 + width)), 1.0, colour)
            }
            Handle::Axis(_) => {
                _ = painter.add(Shape::convex_polygon(
                    vec![end + 1.6 * along, end + along.rot90(), end - along.rot90()],
                    colour,
                    egui::Stroke::NONE,
                ))
            }
            _ => {}
        }
        painter.add(Shape::line(line, (width, colour)));
    }
}

/// A drag of a handle. Each step starts again from the things as they were, so nothing drifts.
pub struct Grab {
    handle: Handle,
    things: Vec<Thing>,
    from: Pos2,
    has_moved: bool,
}

impl Grab {
    pub fn new(handle: Handle, session: &Session, from: Pos2) -> Self {
        Self { handle, things: session.selection.clone(), from, has_moved: false }
    }

    pub fn drag(&mut self, aim: &Aim, session: &mut Session, to: Pos2, snap: Snap) -> Result<()> {
        self.has_moved |= to.distance(self.from) > LEAST_DRAG;
        let is_live = self.has_moved && session.selection.len() == self.things.len();
        let moved = is_live.then(|| self.moved(aim, session.world(), to, snap)).flatten();
        moved.map_or(Ok(()), |(name, things)| replace_selection(session, name, things))
    }

    fn moved(&self, aim: &Aim, world: &World, to: Pos2, snap: Snap) -> Option<(&'static str, Vec<Thing>)> {
        let (pivot, each) = (pivot_of(&self.things)?, self.things.iter().copied());
        let on_plane =
            |normal| Some([aim.on_plane(self.from, pivot, normal)? - pivot, aim.on_plane(to, pivot, normal)? - pivot]);
        let snapped = |offset: DVec3| (pivot + offset).map(|metres| snap.to(snap.step_m, metres)) - pivot;
        let about_pivot = |degrees: f64, factor: f64| {
            let turn = DQuat::from_rotation_y(degrees.to_radians());
            each.clone()
                .map(|thing| {
                    slid(world, reshaped(thing, degrees, factor), pivot + factor * (turn * (thing.position() - pivot)))
                })
                .collect()
        };
        Some(match self.handle {
            Handle::Ground => {
                let over_ground = aim.ground(world, self.from).zip(aim.ground(world, to)).map(<[_; 2]>::from);
                let [start, end] = over_ground.or_else(|| on_plane(DVec3::Y))?;
                (
                    "move",
                    each.clone().map(|thing| slid(world, thing, thing.position() + snapped(end - start))).collect(),
                )
            }
            Handle::Axis(axis) => {
                let [start, end] = on_plane((aim.camera.eye - pivot).reject_from(axis).try_normalize()?)?;
                let offset = axis * snapped((end - start).project_onto(axis)).dot(axis);
                let moved = |thing: Thing| {
                    if axis == DVec3::Y {
                        thing.moved_to(thing.position() + offset)
                    } else {
                        slid(world, thing, thing.position() + offset)
                    }
                };
                ("move", each.clone().map(moved).collect())
            }
            Handle::Turn | Handle::Face => {
                let [start, end] = on_plane(DVec3::Y)?.map(|offset| offset.x.atan2(offset.z).to_degrees());
                (
                    "turn",
                    about_pivot(
                        snap.to(SNAP_DEGREES, end - if self.handle == Handle::Turn { start } else { 0.0 }),
                        1.0,
                    ),
                )
            }
            Handle::Scale => {
                let middle = aim.project(pivot)?;
                let factor = f64::from(to.distance(middle) / self.from.distance(middle).max(1.0));
                ("scale", about_pivot(0.0, snap.to(SNAP_SCALE, factor).max(SNAP_SCALE)))
            }
        })
    }
}
