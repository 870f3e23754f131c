//! What the keys and the mouse do, and the shot that results.

use clap::ValueEnum;
use glam::{DVec2, DVec3, UVec2};
use rustc_hash::FxHashSet;
use winit::event::{ElementState, MouseButton, MouseScrollDelta};
use winit::keyboard::KeyCode as Key;

use super::rig::{CameraMode, MapRig, Rig};
use crate::app::cli::name_of;
use crate::app::daylight::Daylight;
use crate::app::scene::Scene;
use crate::render::{AntiAliasing, GroundStyle, Shot, Show};

pub const HELP: &str = "\
W A S D move, Q E down and up, Shift faster; drag to look; wheel for speed
1 fly, 2 walk, 3 RTS (drag to pan, right-drag to turn, wheel to zoom), M map, Home the first view
arrows move the sun, T runs the day, comma and full stop wind the clock; V debug views, P height palette, X anti-aliasing
F1 overlay, F2 freeze culling, F9 RenderDoc capture, F11 full screen, F12 screenshot, Esc quit";

const SUN_DEGREES_PER_S: f64 = 20.0;
/// Unless the scene says.
const DAY_LENGTH_S: f64 = 120.0;
const WOUND_DAYS_PER_S: f64 = 1.0 / 24.0;
const SHIFT_SPEED: f64 = 4.0;
/// Touchpads scroll in pixels.
const PIXELS_PER_NOTCH: f64 = 50.0;

pub struct Controls<'a> {
    scene: &'a Scene,
    rig: Rig,
    map: MapRig,
    daylight: Daylight,
    is_day_running: bool,
    aa: AntiAliasing,
    show: Show,
    ground: GroundStyle,
    /// The next pose of the scene's path, which plays until the user steers.
    playing: Option<usize>,
    seconds: f64,
    held: FxHashSet<Key>,
    button: Option<MouseButton>,
    cursor: Option<DVec2>,
}

impl<'a> Controls<'a> {
    pub fn new(scene: &'a Scene, mode: CameraMode, show: Show) -> Self {
        Self {
            scene,
            rig: Rig::new(mode, scene.poses[0], scene.fov_degrees()),
            map: MapRig::default(),
            daylight: scene.daylight,
            is_day_running: scene.options.day_length.is_some(),
            aa: scene.look.aa,
            show,
            ground: scene.look.ground,
            playing: scene.options.path.is_some().then_some(0),
            seconds: 0.0,
            held: FxHashSet::default(),
            button: None,
            cursor: None,
        }
    }

    pub fn key(&mut self, key: Key, state: ElementState) {
        if !state.is_pressed() {
            self.held.remove(&key);
            return;
        }
        self.held.insert(key);
        match key {
            Key::Digit1 => self.rig.mode = CameraMode::Fly,
            Key::Digit2 => self.rig.mode = CameraMode::Walk,
            Key::Digit3 => self.rig.mode = CameraMode::Rts,
            Key::KeyM => self.show = if self.show == Show::Map { Show::Lit } else { Show::Map },
            Key::KeyV => self.show = after(self.show),
            Key::KeyP => self.ground = after(self.ground),
            Key::KeyX => self.aa = after(self.aa),
            Key::KeyT => self.is_day_running ^= true,
            Key::Home => *self = Self::new(self.scene, self.rig.mode, self.show),
            _ => {}
        }
    }

    pub fn button(&mut self, button: MouseButton, state: ElementState) {
        self.button = state.is_pressed().then_some(button);
    }

    /// Releases go to another window, so nothing counts as held once the focus has left.
    pub fn lose_focus(&mut self) {
        self.held.clear();
        self.button = None;
    }

    pub fn move_cursor(&mut self, to: DVec2, picture: UVec2) {
        let (Some(from), Some(button)) = (self.cursor.replace(to), self.button) else { return };
        self.playing = None;
        match self.show {
            Show::Map => self.map.steer(&self.scene.world.heights, picture, from, to, 0.0),
            _ => self.rig.drag(&self.scene.world.heights, picture, from, to, button == MouseButton::Left),
        }
    }

    pub fn scroll(&mut self, delta: MouseScrollDelta, picture: UVec2) {
        let notches = match delta {
            MouseScrollDelta::LineDelta(_, lines) => lines.into(),
            MouseScrollDelta::PixelDelta(pixels) => pixels.y / PIXELS_PER_NOTCH,
        };
        let cursor = self.cursor.unwrap_or(picture.as_dvec2() / 2.0);
        match self.show {
            Show::Map => self.map.steer(&self.scene.world.heights, picture, cursor, cursor, notches),
            _ => self.rig.scroll(&self.scene.world.heights, notches),
        }
    }

    /// One frame's worth of movement.
    pub fn advance(&mut self, seconds: f64) {
        let axis = |less, more| f64::from(i8::from(self.held.contains(&more)) - i8::from(self.held.contains(&less)));
        let wish = DVec3::new(axis(Key::KeyA, Key::KeyD), axis(Key::KeyQ, Key::KeyE), axis(Key::KeyW, Key::KeyS));
        let sun_turn = DVec2::new(axis(Key::ArrowRight, Key::ArrowLeft), axis(Key::ArrowDown, Key::ArrowUp))
            * SUN_DEGREES_PER_S
            * seconds;
        let hurries = self.held.contains(&Key::ShiftLeft) || self.held.contains(&Key::ShiftRight);

        let (options, haste) = (&self.scene.options, if hurries { SHIFT_SPEED } else { 1.0 });
        let running = if self.is_day_running { options.day_length.unwrap_or(DAY_LENGTH_S).recip() } else { 0.0 };
        let days = seconds * (running + axis(Key::Comma, Key::Period) * WOUND_DAYS_PER_S * haste);
        if sun_turn != DVec2::ZERO || (days == 0.0 && self.daylight.sun.is_some()) {
            let mut sun = self.daylight.sun().turned(2.0 * sun_turn.x + options.sun_step.unwrap_or(0.0));
            sun.elevation_degrees = (sun.elevation_degrees + sun_turn.y).clamp(-90.0, 90.0);
            (self.daylight.sun, self.is_day_running) = (Some(sun), false);
        } else {
            self.daylight = self.daylight.after(days);
        }
        self.seconds += seconds;
        self.playing = self.playing.filter(|_| wish == DVec3::ZERO);
        if let Some(pose) = &mut self.playing {
            self.rig.place(self.scene.poses[*pose]);
            *pose = (*pose + 1) % self.scene.poses.len();
        } else if self.show != Show::Map {
            let wish = wish.normalize_or_zero() * haste;
            self.rig.advance(&self.scene.world.heights, wish, seconds);
        }
    }

    pub fn shot(&self, picture: UVec2) -> Shot {
        let camera = if self.show == Show::Map {
            self.map.camera(&self.scene.world.heights, picture)
        } else {
            self.rig.camera()
        };
        self.daylight.over(Shot {
            camera,
            show: self.show,
            ground: self.ground,
            aa: self.aa,
            seconds: self.seconds,
            ..self.scene.look
        })
    }

    /// For the window's title. The position is written as `--eye` takes it.
    pub fn status(&self) -> String {
        let (DVec3 { x, y, z }, daylight) = (self.rig.eye, self.daylight);
        let (mode, show) = (name_of(&self.rig.mode), name_of(&self.show));
        format!("{mode} | {show} | eye {x:.1},{y:.1},{z:.1} | {daylight}")
    }
}

/// The next value, round and round.
fn after<T: ValueEnum + PartialEq + Copy>(value: T) -> T {
    *T::value_variants().iter().cycle().skip_while(|other| **other != value).nth(1).expect("the cycle is endless")
}
