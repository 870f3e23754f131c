//! Volumes that tell when a body or the walker enters or leaves them.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use glam::{DVec3, Quat, Vec3};
use rapier3d::parry::query::{ShapeCastOptions, cast_shapes, intersection_test};
use rapier3d::prelude::SharedShape;

use super::shapes::{Fit, Solid};
use super::{Event, MAX_TRIGGERS, Party, PartyKey, Simulation, checks};
use crate::world::cast::Placement;

/// Over all triggers. While there are so many, nothing more enters any.
const MAX_INSIDE: usize = 100_000;

/// Names a trigger. None is used twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TriggerId(pub u64);

/// The shape of a trigger, about its position.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Volume {
    Box {
        half_m: Vec3,
    },
    Sphere {
        radius_m: f32,
    },
    /// Upright. The height is from tip to tip, and at least twice the radius.
    Capsule {
        radius_m: f32,
        height_m: f32,
    },
}

struct Trigger {
    solid: Solid,
    inside: BTreeMap<PartyKey, Party>,
    is_new: bool,
}

#[derive(Default)]
pub struct Triggers {
    all: BTreeMap<TriggerId, Trigger>,
    added: u64,
}

impl Volume {
    fn shape(self) -> Result<SharedShape> {
        let length =
            |length_m: f32| checks::within("a trigger's size in metres", length_m, 1e-3..=1e5).map(|()| length_m);
        Ok(match self {
            Self::Box { half_m } => SharedShape::cuboid(length(half_m.x)?, length(half_m.y)?, length(half_m.z)?),
            Self::Sphere { radius_m } => SharedShape::ball(length(radius_m)?),
            Self::Capsule { radius_m, height_m } => {
                let half_m = 0.5 * length(height_m)? - length(radius_m)?;
                ensure!(
                    half_m >= 0.0,
                    "a capsule of radius {radius_m} is over {height_m} high; make it taller or thinner"
                );
                SharedShape::capsule_y(half_m, radius_m)
            }
        })
    }
}

impl Trigger {
    fn holds(&self, solid: &Solid) -> bool {
        let own = self.solid.pose(solid.centre);
        self.solid.is_within(solid.radius_m.into(), solid.centre)
            && intersection_test(&own, &*self.solid.shape, &solid.pose(solid.centre), &*solid.shape)
                .is_ok_and(|test| test.intersecting)
    }

    /// Whether it is inside now, or went right through on its way here.
    fn is_met(&self, solid: &Solid, from: DVec3) -> bool {
        let (back, options) = ((from - solid.centre).as_vec3(), ShapeCastOptions::with_max_time_of_impact(1.0));
        let was_crossed = || {
            let [own, other] = [&self.solid, solid].map(|each| each.pose(solid.centre));
            cast_shapes(&own, Vec3::ZERO, &*self.solid.shape, &other, back, &*solid.shape, options)
                .is_ok_and(|hit| hit.is_some_and(|hit| hit.time_of_impact < 0.99))
        };
        self.solid.is_within(f64::from(solid.radius_m + back.abs().element_sum()), solid.centre)
            && (self.holds(solid) || back.length() > 0.25 * solid.radius_m && !self.is_new && was_crossed())
    }
}

impl Simulation {
    /// What is inside already enters in the next step.
    pub fn add_trigger(&mut self, volume: Volume, position: DVec3, rotation: Quat) -> Result<TriggerId> {
        let Triggers { all, added } = &mut self.triggers;
        ensure!(all.len() < MAX_TRIGGERS, "there would be more than the limit of {MAX_TRIGGERS} triggers; remove some");
        checks::pose(position, rotation)?;
        let solid =
            Fit::new(volume.shape()?, Vec3::ZERO).placed(Party::Ground, &Placement { position, rotation, scale: 1.0 });
        *added += 1;
        all.insert(TriggerId(*added), Trigger { solid, inside: BTreeMap::new(), is_new: true });
        Ok(TriggerId(*added))
    }

    /// It tells of nothing more, not even that what is inside has left.
    pub fn remove_trigger(&mut self, id: TriggerId) {
        self.triggers.all.remove(&id);
    }

    pub(super) fn watch_triggers(&mut self, events: &mut Vec<Event>) {
        let walker = self.walker.as_mut().map(|walker| walker.take_path());
        let path_of = |party: &Party| match party {
            Party::Actor(id) => self.bodies.get(id).map(|rigid| (&rigid.solid, rigid.came_from)),
            _ => walker.as_ref().map(|(solid, from)| (solid, Some(*from))),
        };
        let all = || self.bodies.values().map(|rigid| (&rigid.solid, rigid.came_from)).chain(path_of(&Party::Walker));
        let moved = Vec::from_iter(all().filter(|(_, from)| from.is_some()));
        let mut room = MAX_INSIDE.saturating_sub(self.triggers.all.values().map(|trigger| trigger.inside.len()).sum());
        for (&id, trigger) in &mut self.triggers.all {
            let resting =
                Vec::from_iter(trigger.is_new.then(all).into_iter().flatten().filter(|(_, from)| from.is_none()));
            for &(solid, from) in moved.iter().chain(&resting) {
                if room == 0 {
                    break;
                }
                if trigger.is_met(solid, from.unwrap_or(solid.centre))
                    && trigger.inside.insert(solid.party.key(), solid.party).is_none()
                {
                    room -= 1;
                    events.push(Event::Trigger { trigger: id, party: solid.party, is_inside: true });
                }
            }
            let has_left =
                |party: &Party| path_of(party).is_none_or(|(solid, from)| from.is_some() && !trigger.holds(solid));
            for party in Vec::from_iter(trigger.inside.values().copied().filter(has_left)) {
                trigger.inside.remove(&party.key());
                events.push(Event::Trigger { trigger: id, party, is_inside: false });
            }
            trigger.is_new = false;
        }
        self.bodies.values_mut().for_each(|rigid| rigid.came_from = None);
    }
}
