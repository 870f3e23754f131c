//! One short move of the walker: it is made regardless, and then corrected until nothing is in the way.

use std::collections::BTreeMap;

use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};

use super::surroundings::{Blow, WALKABLE};
use super::{GRACE_S, HEIGHT_M, KNEE_M, RADIUS_M, Walker};
use crate::physics::bodies::Rigid;
use crate::physics::ground::Bearing;
use crate::physics::shapes::Shapes;
use crate::physics::{GRAVITY, Party};
use crate::world::cast::ActorId;
use crate::world::{Thing, World};

/// Ground that rises more than this over its run, which is 50°, is a cliff,
const MAX_SLOPE: f64 = 1.19;
/// if it does so for this far both above and below. Anything smaller is a bump.
const CLIFF_SPAN_M: f64 = 0.4;
/// A place on a cliff must be flatter than this to give a foothold.
const MAX_LEDGE_SLOPE: f64 = 0.5;
/// In deeper water than this, it swims.
const WADING_M: f64 = 1.4;
const MAX_FALL_SPEED: f64 = 55.0;
/// The share of its sliding that it loses in a second on its feet.
const GRIP: f64 = 12.0;
const CORRECTIONS: usize = 8;
/// It may overlap things by this much.
const SKIN_M: f32 = 1e-3;
/// Room is looked for this far away at first, and then in ever wider rings.
const FIRST_RING_M: f64 = 0.1;
const RING_GROWTH: f64 = 1.25;
const RINGS: i32 = 50;
const SPOKES: i32 = 12;

pub struct Scene<'a> {
    pub world: &'a World,
    pub shapes: &'a Shapes,
    pub bodies: &'a BTreeMap<ActorId, Rigid>,
}

/// How a move ends.
#[derive(Default)]
struct Stance {
    feet: DVec3,
    is_standing: bool,
    has_hit_head: bool,
    /// The slope of the cliff that it touches.
    cliff: Option<DVec2>,
    carried: DVec2,
}

impl Scene<'_> {
    fn on_map(&self, point: DVec3) -> DVec3 {
        point.with_xz(point.xz().clamp(DVec2::ZERO, self.world.heights.bounds().max.xz()))
    }

    fn afloat_m(&self) -> f64 {
        self.world.water_m.map_or(f64::MIN, |level_m| level_m - WADING_M)
    }
}

/// Where a move ends instead, if it would gain height on a cliff. Only on the way down may it go over a bump.
fn held_back(from: DVec3, to: DVec3, ground_m: f64, slope: DVec2) -> Option<DVec3> {
    let (uphill, gain_m) = (slope.normalize(), ground_m - from.y.max(to.y));
    let is_descending = (to - from).xz().normalize_or_zero().dot(uphill) < -0.5;
    let allowed_m = if is_descending { f64::from(KNEE_M) } else { 1e-9 };
    (gain_m > allowed_m).then(|| to.with_xz(to.xz() - uphill * (gain_m / slope.length() + 1e-3).min(RADIUS_M.into())))
}

impl Walker {
    /// Out of the ground, the deep, and whatever it has been put in.
    pub(super) fn surface(&mut self, scene: &Scene) {
        self.feet = self.lifted(scene, self.feet);
        if std::mem::take(&mut self.is_unsure) {
            self.escape(scene);
            self.came_from = self.feet;
        }
    }

    pub(super) fn stride(&mut self, scene: &Scene, wish: DVec2, seconds: f64) {
        let (from, gravity) = (self.feet, f64::from(GRAVITY));
        let wish = self.uphill.map_or(wish, |uphill| wish - uphill * wish.dot(uphill).max(0.0));
        let (level, rise) =
            ((wish + self.slide + self.carried) * seconds, (self.rise - gravity * seconds).max(-MAX_FALL_SPEED));
        let dropped = from + DVec3::Y * 0.5 * (self.rise + rise) * seconds;
        // On its feet, it keeps to ground that falls away.
        let cling_m = if self.airborne_s == 0.0 { 1.5 * level.length() + 0.02 } else { 0.0 };
        let stance = [level, DVec2::ZERO]
            .into_iter()
            .find_map(|level| self.correct(scene, dropped.with_xz(from.xz() + level), cling_m, seconds));
        let Some(Stance { feet, is_standing, has_hit_head, cliff, carried }) = stance else {
            // It is wedged, or something has moved into it.
            (self.rise, self.slide) = (0.0, DVec2::ZERO);
            self.airborne_s = self.airborne_s.min(GRACE_S);
            return self.escape(scene);
        };
        (self.feet, self.carried) = (feet, carried);
        // It cannot steer back up between one bump and the next.
        self.uphill = cliff.map(DVec2::normalize).or(self.uphill.filter(|_| !is_standing && rise < 0.0));
        self.rise = if has_hit_head { rise.min(0.0) } else { rise };
        self.airborne_s += seconds;
        if is_standing && self.rise <= 0.0 {
            (self.rise, self.airborne_s, self.slide) = (0.0, 0.0, self.slide * (1.0 - GRIP * seconds));
        } else if let Some(slope) = cliff {
            self.slide -= slope * gravity * seconds / (1.0 + slope.length_squared());
            self.slide = self.slide.clamp_length_max(MAX_FALL_SPEED);
            self.rise = self.rise.max(((feet.y - from.y) / seconds).min(0.0));
        }
    }

    /// The nearest to `to` that there is room, if it is near.
    fn correct(&mut self, scene: &Scene, mut to: DVec3, mut cling_m: f64, seconds: f64) -> Option<Stance> {
        let (from, mut stance) = (self.feet, Stance::default());
        let (mut is_perched, mut pushed) = (false, None);
        self.around.cover(scene, from);
        for _ in 0..CORRECTIONS {
            to = scene.on_map(to);
            let (knee_m, ground_m) = (from.y + f64::from(KNEE_M), self.ground.height_m(&scene.world.heights, to.xz()));
            let (raised_m, carried) =
                self.around.floor(to.with_y(knee_m), to.y - cling_m).unwrap_or((f64::MIN, DVec2::ZERO));
            let mut floor_m = raised_m.max(scene.afloat_m());
            stance.feet = to;
            match (ground_m > floor_m.max(to.y - cling_m)).then(|| self.cliff(scene, to.xz(), ground_m)).flatten() {
                None => floor_m = floor_m.max(ground_m),
                Some(slope) => {
                    stance.cliff = (ground_m > to.y).then_some(slope).or(stance.cliff);
                    if let Some(lower) = held_back(from, to, ground_m, slope) {
                        to = lower;
                        continue;
                    }
                    stance.feet.y = to.y.max(ground_m);
                }
            }
            stance.is_standing = is_perched;
            if floor_m >= to.y - cling_m {
                (stance.feet.y, stance.is_standing) = (Some(floor_m).filter(|&floor_m| floor_m <= knee_m)?, true);
            }
            stance.carried = if floor_m == raised_m { carried } else { DVec2::ZERO };
            let Some(Blow { party, normal, depth_m, is_loose }) = self.deepest(scene, stance.feet, SKIN_M) else {
                return Some(stance);
            };
            let may_bear = !matches!(party, Party::Ground | Party::Thing(Thing::Tree(_)));
            if may_bear && normal.y >= WALKABLE {
                (to.y, is_perched, cling_m) = (stance.feet.y + f64::from(depth_m / normal.y), true, 0.0);
            } else if normal.y < -0.5 && !stance.is_standing {
                (to.y, stance.has_hit_head) = (to.y + f64::from(depth_m / normal.y), true);
            } else {
                let (way, share) = normal.with_y(0.0).normalize_and_length();
                // Stepping aside makes no room under a low ceiling.
                to += (way * Some(depth_m / share).filter(|&aside_m| aside_m <= RADIUS_M)?).as_dvec3();
                if let Party::Actor(id) = party
                    && is_loose
                    && pushed.replace(id) != Some(id)
                {
                    self.pushes.push((id, -way, seconds as f32));
                }
            }
        }
        None
    }

    /// The slope at `xz`, if that is on a cliff.
    fn cliff(&mut self, scene: &Scene, xz: DVec2, ground_m: f64) -> Option<DVec2> {
        let mut steepness = |span_m: f64| {
            let mut rise =
                |way: DVec2| (self.ground.height_m(&scene.world.heights, xz + way * span_m) - ground_m) / span_m;
            let slope = 0.5 * DVec2::from(DVec2::AXES.map(|axis| rise(axis) - rise(-axis)));
            let uphill = slope.normalize_or_zero();
            (rise(uphill).min(-rise(-uphill)), slope)
        };
        let near = Some(steepness(CLIFF_SPAN_M)).filter(|near| near.0 > MAX_LEDGE_SLOPE)?;
        Some(if near.0 > MAX_SLOPE { near } else { steepness(3.0 * CLIFF_SPAN_M) })
            .filter(|it| it.0 > MAX_SLOPE)
            .map(|it| it.1)
    }

    /// What it would overlap most with its feet there, if by more than `least_m`.
    fn deepest(&mut self, scene: &Scene, feet: DVec3, least_m: f32) -> Option<Blow> {
        let mut centre = feet + DVec3::Y * f64::from(0.5 * (KNEE_M + HEIGHT_M));
        let touches = self.ground.touches(&scene.world.heights, &self.form, &mut centre, &Bearing::default());
        let blow = |normal: Vec3, gap_m: f32| Blow { party: Party::Ground, normal, depth_m: -gap_m, is_loose: false };
        let blows = touches.iter().map(|touch| blow(touch.normal, touch.gap_m)).chain(self.around.blows(feet));
        blows.filter(|blow| blow.depth_m > least_m).max_by(|a, b| a.depth_m.total_cmp(&b.depth_m))
    }

    fn lifted(&mut self, scene: &Scene, feet: DVec3) -> DVec3 {
        let feet = scene.on_map(feet);
        feet.with_y(feet.y.max(scene.afloat_m()).max(self.ground.height_m(&scene.world.heights, feet.xz())))
    }

    /// To the nearest place beside or above it where there is room, which may be where it is.
    fn escape(&mut self, scene: &Scene) {
        let around =
            (0..SPOKES).map(|spoke| DVec2::from_angle(std::f64::consts::TAU * f64::from(spoke) / f64::from(SPOKES)));
        let ways = around.map(|way| DVec3::new(way.x, 0.0, way.y)).chain([DVec3::Y]);
        let rings =
            (0..RINGS).flat_map(|ring| ways.clone().map(move |way| way * FIRST_RING_M * RING_GROWTH.powi(ring)));
        for offset in [DVec3::ZERO].into_iter().chain(rings) {
            let feet = self.lifted(scene, self.feet + offset);
            self.around.cover(scene, feet);
            let is_uphill = feet.y - self.feet.y > offset.length() * MAX_SLOPE + 1e-9;
            if !is_uphill && self.deepest(scene, feet, 10.0 * SKIN_M).is_none() && !self.around.encloses(feet) {
                return self.feet = feet;
            }
        }
    }
}
