//! Who has begun or ceased to touch whom. Rapier's own events would also tell of near misses, of every small hop, and
//! of bodies that change zones.

use std::collections::BTreeMap;

use glam::{DVec3, Vec3};
use rapier3d::geometry::{Contact, ContactManifold, ContactPair};
use rustc_hash::FxHashMap;

use super::bodies::Rigid;
use super::zones::{Zone, Zones};
use super::{Event, Party, PartyKey};
use crate::world::cast::ActorId;

/// A pair that touches is looked at again after this many steps, and its contact ends after twice as many.
const RECHECK_STEPS: u64 = 4;
/// What is this near touches even if it bears no load.
const TOUCHING_M: f32 = 0.015;

struct Meeting {
    party: Party,
    point: DVec3,
    last_step: u64,
}

#[derive(Default)]
pub struct Contacts(FxHashMap<(ActorId, PartyKey), Meeting>);

impl Contacts {
    /// `bodies` must still have the velocities from before the step.
    pub fn update(&mut self, zones: &mut Zones, bodies: &BTreeMap<ActorId, Rigid>, step: u64, events: &mut Vec<Event>) {
        for zone in zones.iter_mut().filter(|zone| zone.has_stepped) {
            for pair in zone.physics.narrow_phase.contact_pairs() {
                let key = [pair.collider1, pair.collider2];
                if zone.touched.get(&key).is_some_and(|then| step < then + RECHECK_STEPS) {
                    continue;
                }
                let Some((point, normal)) = touching(zone, pair) else { continue };
                zone.touched.insert(key, step);
                let [first, second] = key.map(|collider| zone.parties[&collider]);
                let velocity =
                    |party| if let Party::Actor(id) = party { bodies[&id].velocity_at(point) } else { Vec3::ZERO };
                for (own, party) in [(first, second), (second, first)] {
                    let Party::Actor(actor) = own else { continue };
                    if self.0.insert((actor, party.key()), Meeting { party, point, last_step: step }).is_none() {
                        let speed = (velocity(first) - velocity(second)).dot(normal).max(0.0);
                        events.push(Event::Contact { actor, party, has_begun: true, point, speed });
                    }
                }
            }
        }
        self.expire(zones, bodies, step, events);
    }

    fn expire(&mut self, zones: &Zones, bodies: &BTreeMap<ActorId, Rigid>, step: u64, events: &mut Vec<Event>) {
        let has_ended = |(actor, _): &(ActorId, PartyKey), meeting: &mut Meeting| {
            let is_old = meeting.last_step + 2 * RECHECK_STEPS <= step;
            // Nothing changes in a zone that sleeps.
            if is_old && bodies.get(actor).is_some_and(|rigid| !zones.get(rigid.zone).has_stepped) {
                return matches!(meeting.party, Party::Actor(other) if !bodies.contains_key(&other));
            }
            is_old
        };
        let ended = BTreeMap::from_iter(self.0.extract_if(has_ended));
        for ((actor, _), Meeting { party, point, .. }) in ended {
            let event = Event::Contact { actor, party, has_begun: false, point, speed: 0.0 };
            events.extend(bodies.contains_key(&actor).then_some(event));
        }
    }
}

/// Where, and the way from the first to the second.
fn touching(zone: &Zone, pair: &ContactPair) -> Option<(DVec3, Vec3)> {
    let touches = |contact: &&Contact| contact.dist < TOUCHING_M || contact.data.impulse > 0.0;
    pair.manifolds().iter().filter(|manifold| manifold.data.num_active_contacts() > 0).find_map(
        |manifold: &ContactManifold| {
            let on_first = manifold.points.iter().find(touches)?.local_p1;
            let on_first = manifold.subshape_pos1().map_or(on_first, |part| part.transform_point(on_first));
            let point = zone.physics.colliders[pair.collider1].position().transform_point(on_first);
            Some((zone.origin + point.as_dvec3(), manifold.data.normal))
        },
    )
}
