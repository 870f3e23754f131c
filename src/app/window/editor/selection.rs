//! What a click or a box selects, and the rings that show it.

use egui::Rect;
use glam::Vec3Swizzles;

use super::aim::Aim;
use super::tools::{BLUE, GRASP};
use crate::editor::Session;
use crate::render::ring;
use crate::world::decals::Decal;
use crate::world::{Thing, World};

/// Past this many, a selection has only its gizmo.
const MOST_RINGS: usize = 500;

pub fn take(session: &mut Session, thing: Thing, adds: bool) {
    match (session.selection.iter().position(|selected| *selected == thing), adds) {
        (Some(index), true) => _ = session.selection.remove(index),
        (None, true) => session.selection.push(thing),
        (None, false) => session.selection = vec![thing],
        (Some(_), false) => {}
    }
}

pub fn take_box(aim: &Aim, session: &mut Session, area: Rect, adds: bool) {
    let world = session.world().clone();
    session.selection.retain(|_| adds);
    if area.size().max_elem() > GRASP {
        let is_boxed = |thing: &Thing| {
            aim.project(thing.bounds(&world).centre()).is_some_and(|shown| area.contains(shown))
                && is_in_sight(&world, aim, thing)
        };
        // What was selected and is in the box comes with the rest, once.
        session.selection.retain(|thing| !is_boxed(thing));
        session.selection.extend(all_things(&world).filter(is_boxed));
    }
}

pub fn rings(session: &Session) -> Vec<Decal> {
    let around = |thing: &Thing| {
        let width_m = thing.bounds(session.world()).size().xz().max_element();
        ring(thing.position(), 0.55 * width_m, 0.5 * width_m, BLUE)
    };
    session.selection.iter().take(MOST_RINGS).map(around).collect()
}

fn all_things(world: &World) -> impl Iterator<Item = Thing> {
    let (trees, props) = (
        world.forest.objects().iter().copied().map(Thing::Tree),
        world.props.objects().iter().copied().map(Thing::Prop),
    );
    trees.chain(props).chain(world.decals.placed.iter().copied().map(Thing::Decal))
}

/// A box must not take what is behind a hill, to be moved or deleted unseen.
fn is_in_sight(world: &World, aim: &Aim, thing: &Thing) -> bool {
    let bounds = thing.bounds(world);
    let top = bounds.centre().with_y(bounds.max.y);
    aim.project(top)
        .and_then(|at| Some(aim.ground(world, at)?.distance(aim.ray(at).0) >= top.distance(aim.ray(at).0)))
        .unwrap_or(true)
}
