//! The cameras that the user steers. They share one eye and heading, so switching between them keeps the view.

use std::f64::consts::FRAC_PI_2;

use glam::{DQuat, DVec2, DVec3, EulerRot, UVec2, Vec3Swizzles};

use crate::world::{Camera, Heights, Lens};

const EYE_HEIGHT_M: f64 = 1.7;
/// No camera goes nearer the ground than this, which keeps the near plane out of it.
const CLEARANCE_M: f64 = 0.5;
const WALK_M_PER_S: f64 = 3.0;
const MAX_WALK_M_PER_S: f64 = 100.0;
/// A script that only turns the camera hands its place back in single precision.
const SAME_PLACE_M: f64 = 0.02;
const MAX_PITCH: f64 = FRAC_PI_2 - 0.02;
/// What one notch of the wheel multiplies a speed or a distance by.
const WHEEL_STEP: f64 = 1.2;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum CameraMode {
    /// Free flight, faster with height
    #[default]
    Fly,
    /// On foot
    Walk,
    /// From above: drag to pan and to turn
    Rts,
}

/// Takes feet, the level velocity that is wished for, whether to jump, and a time, and returns where the feet get to.
pub type Legs<'a> = &'a mut dyn FnMut(DVec3, DVec3, bool, f64) -> DVec3;

pub struct Rig {
    pub mode: CameraMode,
    pub eye: DVec3,
    /// Anticlockwise from north, seen from above.
    yaw: f64,
    pitch: f64,
    fov_degrees: f64,
    pace: f64,
    /// Where the last step on foot left the eye, and the feet under it.
    walked_to: Option<[DVec3; 2]>,
}

impl Rig {
    pub fn new(mode: CameraMode, (eye, target): (DVec3, DVec3), fov_degrees: f64) -> Self {
        let mut rig = Self { mode, eye, yaw: 0.0, pitch: 0.0, fov_degrees, pace: 1.0, walked_to: None };
        rig.place((eye, target));
        rig
    }

    pub fn place(&mut self, (eye, target): (DVec3, DVec3)) {
        let ahead = target - eye;
        self.eye = eye;
        self.yaw = if ahead.xz() == DVec2::ZERO { 0.0 } else { f64::atan2(-ahead.x, -ahead.z) };
        self.pitch = ahead.y.atan2(ahead.xz().length()).clamp(-MAX_PITCH, MAX_PITCH);
    }

    fn ground(&self, heights: &Heights) -> f64 {
        heights.height_at_hand(heights.finest_level(), self.eye.xz())
    }

    pub fn camera(&self) -> Camera {
        Camera {
            eye: self.eye,
            forward: self.forward(),
            lens: Lens::Perspective { vertical_fov_degrees: self.fov_degrees },
        }
    }

    fn forward(&self) -> DVec3 {
        DQuat::from_euler(EulerRot::YXZ, self.yaw, self.pitch, 0.0) * DVec3::NEG_Z
    }

    /// Like `advance`, for a walker that things get in the way of. One who has come by other means starts on the ground.
    pub fn walk(&mut self, heights: &Heights, wish: DVec3, jumps: bool, seconds: f64, legs: Legs) {
        let (bounds, known) =
            (heights.bounds(), self.walked_to.filter(|[eye, _]| eye.distance(self.eye) < SAME_PLACE_M));
        let on_map = self.eye.clamp(bounds.min, bounds.max);
        let feet = known.map_or_else(|| on_map.with_y(heights.ground_under(on_map)), |[_, feet]| feet);
        let velocity = DQuat::from_rotation_y(self.yaw) * wish.with_y(0.0) * WALK_M_PER_S * self.pace;
        let feet = legs(feet, velocity.clamp_length_max(MAX_WALK_M_PER_S), jumps, seconds);
        self.eye = feet + DVec3::Y * EYE_HEIGHT_M;
        self.walked_to = Some([self.eye, feet]);
    }

    /// Moves for `seconds` along `wish`, which is right, up and back, and then keeps the eye above the ground.
    pub fn advance(&mut self, heights: &Heights, wish: DVec3, seconds: f64) {
        let pitch = if self.mode == CameraMode::Fly { self.pitch } else { 0.0 };
        let along = DQuat::from_euler(EulerRot::YXZ, self.yaw, pitch, 0.0) * wish.with_y(0.0) + DVec3::Y * wish.y;
        let (bounds, altitude_m) = (heights.bounds(), self.eye.y - self.ground(heights));
        let speed = if self.mode == CameraMode::Walk { WALK_M_PER_S } else { 8.0 + 0.8 * altitude_m.max(0.0) };
        // Speed grows with height, so without a limit a held key would reach infinity.
        let reach_m = 20.0 * bounds.size().max_element() + 1e4;
        let moved = self.eye + along * (speed * self.pace * seconds);
        self.eye = moved.clamp(self.eye.min(bounds.min - reach_m), self.eye.max(bounds.max + reach_m));
        if self.mode == CameraMode::Walk {
            self.eye = self.eye.clamp(bounds.min, bounds.max);
            self.eye.y = self.ground(heights) + EYE_HEIGHT_M;
        } else {
            self.eye.y = self.eye.y.max(self.ground(heights) + CLEARANCE_M);
        }
    }

    /// A drag from one pixel to another. The RTS camera pans with the main button and orbits with the others.
    pub fn drag(&mut self, heights: &Heights, picture: UVec2, from: DVec2, to: DVec2, is_main_button: bool) {
        let angles = (from - to) / f64::from(picture.y) * 2.5;
        match self.mode {
            CameraMode::Fly | CameraMode::Walk => self.turn(angles, MAX_PITCH),
            CameraMode::Rts if is_main_button => {
                // The ground that was under the cursor stays under it.
                let [before, after] = [from, to].map(|pixel| self.camera().ray(picture, pixel).1);
                let drop_m = (distance_to_ground(heights, self.eye, before) * -before.y).max(CLEARANCE_M);
                let on_level = |ray: DVec3| (ray * (drop_m / (-ray.y).max(0.05))).with_y(0.0);
                self.eye += on_level(before) - on_level(after);
            }
            CameraMode::Rts => {
                let distance_m = distance_to_ground(heights, self.eye, self.forward());
                let pivot = self.eye + self.forward() * distance_m;
                self.turn(angles, self.pitch.max(-0.1));
                self.eye = pivot - self.forward() * distance_m;
            }
        }
    }

    /// The RTS camera zooms; the others change speed.
    pub fn scroll(&mut self, heights: &Heights, notches: f64) {
        match self.mode {
            CameraMode::Fly | CameraMode::Walk => self.pace = (self.pace * WHEEL_STEP.powf(notches)).clamp(0.02, 50.0),
            CameraMode::Rts => {
                let distance_m = distance_to_ground(heights, self.eye, self.forward());
                let farthest_m = distance_m.max(3.0 * heights.bounds().size().max_element());
                self.eye +=
                    self.forward() * (distance_m - (distance_m / WHEEL_STEP.powf(notches)).min(farthest_m).max(2.0));
            }
        }
    }

    fn turn(&mut self, angles: DVec2, highest_pitch: f64) {
        self.yaw += angles.x;
        self.pitch = (self.pitch + angles.y).min(highest_pitch).max(-MAX_PITCH);
    }
}

/// Along a ray, to about a hundredth. One that meets no ground ends as far away as the map is large.
fn distance_to_ground(heights: &Heights, origin: DVec3, direction: DVec3) -> f64 {
    let farthest_m = heights.bounds().distance_to(origin) + heights.bounds().size().length();
    let is_underground = |distance: &f64| {
        let point = origin + direction * distance;
        point.y < heights.height_at_hand(0, point.xz())
    };
    let steps = std::iter::successors(Some(CLEARANCE_M), |distance| Some(distance * 1.01));
    steps.take_while(|distance| *distance < farthest_m).find(is_underground).unwrap_or(farthest_m)
}

/// The 2D map's pan and zoom.
#[derive(Default)]
pub struct MapRig {
    offset_m: DVec2,
    /// In notches of the wheel, from the whole map.
    zoom: f64,
}

impl MapRig {
    pub fn camera(&self, heights: &Heights, picture: UVec2) -> Camera {
        let mut camera = Camera::map(&heights.bounds(), picture);
        camera.eye += DVec3::new(self.offset_m.x, 0.0, self.offset_m.y);
        if let Lens::Parallel { height_m, .. } = &mut camera.lens {
            *height_m /= WHEEL_STEP.powf(self.zoom);
        }
        camera
    }

    /// Moves the ground at pixel `from` to pixel `to`, while zooming by `notches`.
    pub fn steer(&mut self, heights: &Heights, picture: UVec2, from: DVec2, to: DVec2, notches: f64) {
        let grabbed = self.camera(heights, picture).ray(picture, from).0;
        self.zoom = (self.zoom + notches).clamp(-2.0, 40.0);
        let half_m = heights.bounds().size().xz() / 2.0;
        self.offset_m =
            (self.offset_m + (grabbed - self.camera(heights, picture).ray(picture, to).0).xz()).clamp(-half_m, half_m);
    }
}

#[cfg(test)]
mod tests {
    use glam::IVec2;

    use super::*;

    const PICTURE: UVec2 = UVec2::new(800, 600);

    fn hills() -> Heights {
        Heights::new(IVec2::splat(200), DVec2::splat(4.0), 0.4, |cell| 100.0 + 10.0 * (cell.x as f32 * 0.2).sin())
    }

    fn rig(mode: CameraMode) -> Rig {
        Rig::new(mode, (DVec3::new(100.0, 400.0, 400.0), DVec3::new(400.0, 100.0, 400.0)), 50.0)
    }

    fn ground_at(rig: &Rig, heights: &Heights, pixel: DVec2) -> DVec3 {
        let (eye, ray) = rig.camera().ray(PICTURE, pixel);
        eye + ray * distance_to_ground(heights, eye, ray)
    }

    #[test]
    fn a_walker_stays_at_eye_height_and_on_the_map_and_a_flier_out_of_the_ground() {
        let (heights, mut walker, mut flier) = (hills(), rig(CameraMode::Walk), rig(CameraMode::Fly));
        for _ in 0..400 {
            walker.advance(&heights, DVec3::NEG_Z, 1.0);
            flier.advance(&heights, DVec3::NEG_Z, 0.1);
            assert!((walker.eye.y - heights.ground_under(walker.eye) - EYE_HEIGHT_M).abs() < 1e-9);
            assert!(flier.eye.y - heights.ground_under(flier.eye) > 0.49);
        }
        assert_eq!(walker.eye.x, heights.bounds().max.x);
    }

    #[test]
    fn the_rts_camera_drags_the_ground_along_and_orbits_what_it_faces() {
        let (heights, mut rig, middle) = (hills(), rig(CameraMode::Rts), PICTURE.as_dvec2() / 2.0);
        let (grabbed, to) = (ground_at(&rig, &heights, middle), middle + DVec2::new(90.0, 40.0));
        rig.drag(&heights, PICTURE, middle, to, true);
        assert!(ground_at(&rig, &heights, to).distance(grabbed) < 8.0);

        let (pivot, eye) = (ground_at(&rig, &heights, middle), rig.eye);
        rig.drag(&heights, PICTURE, middle, to, false);
        assert!(ground_at(&rig, &heights, middle).distance(pivot) < 8.0 && rig.eye.distance(eye) > 50.0);
    }

    #[test]
    fn the_map_zooms_about_the_cursor() {
        let (heights, mut map, cursor) = (hills(), MapRig::default(), DVec2::new(500.0, 200.0));
        let under_cursor = |map: &MapRig| map.camera(&heights, PICTURE).ray(PICTURE, cursor).0;
        let before = under_cursor(&map);
        map.steer(&heights, PICTURE, cursor, cursor, 5.0);
        assert!(under_cursor(&map).distance(before) < 1e-6 && map.offset_m.length() > 50.0);
    }
}
