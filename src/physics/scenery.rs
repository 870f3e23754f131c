//! Colliders for the trunks and props that bodies are near.

use std::collections::BTreeMap;

use glam::{DVec3, IVec2, Vec3Swizzles};
use rapier3d::prelude::{ColliderBuilder, ColliderHandle};
use rustc_hash::FxHashMap;

use super::bodies::Rigid;
use super::shapes::{Shapes, Solid, placement_of};
use super::zones::Zone;
use super::{Party, PartyKey, STEP_S, grown};
use crate::math::{Aabb, Rect};
use crate::world::population::{Kind, Population};
use crate::world::{Dirty, Object, Thing, World};

const CELL_M: f64 = 8.0;
/// How far beyond its own path a body needs scenery, in case it is knocked aside.
const MARGIN_M: f64 = 1.0;

/// Each entry is marked while a sweep is to keep it.
#[derive(Default)]
pub struct Scenery {
    cells: FxHashMap<IVec2, (Vec<PartyKey>, bool)>,
    colliders: BTreeMap<PartyKey, (ColliderHandle, bool)>,
}

fn column(cell: IVec2) -> Aabb {
    let [min, max] = [cell, cell + 1].map(|corner| corner.as_dvec2() * CELL_M);
    Aabb { min: DVec3::new(min.x, f64::MIN, min.y), max: DVec3::new(max.x, f64::MAX, max.y) }
}

fn overlap(a: &Aabb, b: &Aabb) -> bool {
    (a.min.cmple(b.max) & b.min.cmple(a.max)).all()
}

/// Visits the trees and props whose shapes may lie where `is_wanted` holds.
pub fn search(world: &World, is_wanted: &impl Fn(&Aabb) -> bool, mut visit: impl FnMut(Thing, &Object)) {
    fn among<K: Kind>(
        all: &Population<K>,
        slack: f32,
        is_wanted: &impl Fn(&Aabb) -> bool,
        mut visit: impl FnMut(&Object),
    ) {
        let mut stands = Vec::from_iter(all.all());
        while let Some(stand) = stands.pop() {
            if !is_wanted(&grown(stand.bounds, (slack * stand.largest_m).into())) {
                continue;
            }
            if let Some(halves) = &stand.halves {
                stands.extend(halves.iter());
                continue;
            }
            for object in &all.objects()[stand.objects.clone()] {
                let extent = all.kinds()[object.kind as usize].extent();
                if is_wanted(&grown(object.bounds(&extent), (slack * object.scale * extent.size_m).into())) {
                    visit(object);
                }
            }
        }
    }
    // A ball or a box around a model reaches beyond it.
    among(&world.props, 0.5, is_wanted, |object| visit(Thing::Prop(*object), object));
    among(&world.forest, 0.0, is_wanted, |object| visit(Thing::Tree(*object), object));
}

/// The trunks and props that reach into `area`.
pub fn solids_in(world: &World, shapes: &Shapes, area: &Aabb, mut visit: impl FnMut(Solid)) {
    search(world, &|bounds| overlap(bounds, area), |thing, object| {
        let Some(fit) = shapes.of_thing(world, &thing, object.scale) else { return };
        let solid = fit.placed(Party::Thing(thing), &placement_of(object));
        let own = solid.shape.compute_aabb(&solid.pose(solid.centre));
        if overlap(area, &Aabb { min: solid.centre + own.mins.as_dvec3(), max: solid.centre + own.maxs.as_dvec3() }) {
            visit(solid);
        }
    });
}

impl Scenery {
    /// Through the next sweep.
    pub fn keep(&mut self, cells: Rect) {
        for cell in cells.cells() {
            self.cells.entry(cell).and_modify(|(_, is_kept)| *is_kept = true);
        }
    }
}

impl Zone {
    /// Gives colliders to all that a body may meet in the next step.
    pub fn surround(&mut self, world: &World, shapes: &Shapes, rigid: &mut Rigid) {
        let reach_m = f64::from(rigid.solid.radius_m) + f64::from(rigid.body.velocity.length()) * STEP_S + MARGIN_M;
        let [min, max] = [-reach_m, reach_m].map(|side| ((rigid.solid.centre.xz() + side) / CELL_M).floor().as_ivec2());
        let cells = Rect { min, max: max + 1 };
        if std::mem::replace(&mut rigid.cells, cells) != cells {
            self.furnish(world, shapes, cells);
        }
    }

    /// Gives colliders to all that reaches into these cells.
    pub fn furnish(&mut self, world: &World, shapes: &Shapes, cells: Rect) {
        for cell in cells.cells() {
            if self.scenery.cells.contains_key(&cell) {
                continue;
            }
            let mut keys = Vec::new();
            solids_in(world, shapes, &column(cell), |solid| {
                let key = solid.party.key();
                keys.push(key);
                if !self.scenery.colliders.contains_key(&key) {
                    let collider = ColliderBuilder::new(solid.shape.clone()).position(solid.pose(self.origin));
                    let handle = self.add_fixture(solid.party, collider.density(0.0));
                    self.scenery.colliders.insert(key, (handle, false));
                }
            });
            self.scenery.cells.insert(cell, (keys, false));
        }
    }

    /// Things go by their values, so those that are unchanged keep their colliders once the cells are refurnished.
    pub fn forget_scenery(&mut self, area: Option<Aabb>, dirty: &Dirty) {
        if dirty.tree_kinds || dirty.prop_kinds {
            self.scenery.cells.clear();
            self.sweep_scenery();
        } else if let Some(area) = area {
            self.scenery.cells.retain(|&cell, _| !overlap(&column(cell), &area));
        }
    }

    pub fn sweep_scenery(&mut self) {
        let Scenery { cells, colliders } = &mut self.scenery;
        cells.retain(|_, (_, is_kept)| std::mem::take(is_kept));
        for key in cells.values().flat_map(|(keys, _)| keys) {
            colliders.entry(*key).and_modify(|(_, is_kept)| *is_kept = true);
        }
        let unused = Vec::from_iter(colliders.extract_if(.., |_, (_, is_kept)| !std::mem::take(is_kept)));
        unused.into_iter().for_each(|(_, (handle, _))| self.remove_fixture(handle));
    }
}
