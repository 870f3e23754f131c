//! What the keys and the mouse do, and the shot that results.

use std::rc::Rc;

use clap::ValueEnum;
use glam::{DVec2, DVec3, UVec2};
use rustc_hash::FxHashSet;
use winit::event::{ElementState, MouseButton, MouseScrollDelta};
use winit::keyboard::KeyCode as Key;

use super::rig::{CameraMode, Legs, MapRig, Rig};
use crate::app::cli::name_of;
use crate::app::daylight::Daylight;
use crate::app::scene::Scene;
use crate::render::{AntiAliasing, GroundStyle, Shot, Show, Weather};
use crate::world::{Setting, World};

pub const KEYS: [(&str, &str); 11] = [
    ("W A S D, Q E", "Move; go down and up"),
    ("Shift, wheel", "Hurry; set the speed"),
    ("1, 2, 3, Space", "Fly, walk, RTS; jump"),
    ("M, Home", "The map; the first view"),
    ("Arrows", "Move the sun"),
    ("T, comma, full stop", "Run the day; wind the clock"),
    ("V, P, X", "Debug views; height palette; anti-aliasing"),
    ("F1, F2", "Strategies; freeze culling"),
    ("F9, F12", "RenderDoc capture; screenshot"),
    ("F11", "Full screen"),
    ("Tab", "Open or close the editor"),
];

const SUN_DEGREES_PER_S: f64 = 20.0;
/// Unless the scene says.
const DAY_LENGTH_S: f64 = 120.0;
const WOUND_DAYS_PER_S: f64 = 1.0 / 24.0;
const SHIFT_SPEED: f64 = 4.0;
/// Touchpads scroll in pixels.
const PIXELS_PER_NOTCH: f64 = 50.0;

pub struct Controls {
    scene: Rc<Scene>,
    rig: Rig,
    map: MapRig,
    pub daylight: Daylight,
    pub is_day_running: bool,
    pub weather: Weather,
    aa: AntiAliasing,
    show: Show,
    ground: GroundStyle,
    /// The next pose of the scene's path, which plays until the user steers.
    playing: Option<usize>,
    seconds: f64,
    held: FxHashSet<Key>,
    /// A tap may be over before the next frame.
    jumps: bool,
    button: Option<MouseButton>,
    cursor: Option<DVec2>,
}

impl Controls {
    pub fn new(scene: Rc<Scene>, mode: CameraMode, show: Show) -> Self {
        Self {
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
            jumps: false,
            button: None,
            cursor: None,
            weather: scene.look.weather,
            scene,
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
            Key::Space => self.jumps = true,
            Key::KeyM => self.show = if self.show == Show::Map { Show::Lit } else { Show::Map },
            Key::KeyV => self.show = after(self.show),
            Key::KeyP => self.ground = after(self.ground),
            Key::KeyX => self.aa = after(self.aa),
            Key::KeyT => self.is_day_running ^= true,
            Key::Home => {
                let Self { rig, map, playing, .. } = Self::new(self.scene.clone(), self.rig.mode, self.show);
                (self.rig, self.map, self.playing) = (rig, map, playing);
            }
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

    pub fn move_cursor(&mut self, world: &World, to: DVec2, picture: UVec2) {
        let (Some(from), Some(button)) = (self.cursor.replace(to), self.button) else { return };
        self.playing = None;
        match self.show {
            Show::Map => self.map.steer(&world.heights, picture, from, to, 0.0),
            _ => self.rig.drag(&world.heights, picture, from, to, button != MouseButton::Right),
        }
    }

    pub fn scroll(&mut self, world: &World, delta: MouseScrollDelta, picture: UVec2) {
        let notches = match delta {
            MouseScrollDelta::LineDelta(_, lines) => lines.into(),
            MouseScrollDelta::PixelDelta(pixels) => pixels.y / PIXELS_PER_NOTCH,
        };
        let cursor = self.cursor.unwrap_or(picture.as_dvec2() / 2.0);
        match self.show {
            Show::Map => self.map.steer(&world.heights, picture, cursor, cursor, notches),
            _ => self.rig.scroll(&world.heights, notches),
        }
    }

    /// One frame's worth of movement.
    pub fn advance(&mut self, world: &World, seconds: f64, legs: Option<Legs>) {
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
        let jumps = std::mem::take(&mut self.jumps) || self.held.contains(&Key::Space);
        self.playing = self.playing.filter(|_| wish == DVec3::ZERO);
        if let Some(pose) = &mut self.playing {
            self.rig.place(self.scene.poses[*pose]);
            *pose = (*pose + 1) % self.scene.poses.len();
        } else if self.show != Show::Map {
            let wish = wish.normalize_or_zero() * haste;
            match legs.filter(|_| self.is_on_foot()) {
                Some(legs) => self.rig.walk(&world.heights, wish, jumps, seconds, legs),
                None => self.rig.advance(&world.heights, wish, seconds),
            }
        }
    }

    pub fn shot(&self, world: &World, picture: UVec2) -> Shot {
        let camera = if self.show == Show::Map { self.map.camera(&world.heights, picture) } else { self.rig.camera() };
        self.daylight.over(Shot {
            camera,
            show: self.show,
            ground: self.ground,
            aa: self.aa,
            weather: self.weather,
            seconds: self.seconds,
            ..self.scene.look
        })
    }

    /// The eye and a point that it faces.
    pub fn pose(&self) -> (DVec3, DVec3) {
        (self.rig.eye, self.rig.eye + 100.0 * self.rig.camera().forward)
    }

    pub fn is_on_foot(&self) -> bool {
        self.rig.mode == CameraMode::Walk
    }

    #[cfg(any(feature = "net", feature = "script"))]
    pub fn place(&mut self, pose: (DVec3, DVec3)) {
        self.rig.place(pose);
        self.playing = None;
    }

    pub fn stand_at(&mut self, eye: DVec3) {
        (self.rig.eye, self.playing) = (eye, None);
    }

    /// From a little above, without turning.
    pub fn face(&mut self, target: DVec3, distance_m: f64) {
        let ahead = self.rig.camera().forward.with_y(0.0).normalize_or(DVec3::NEG_Z);
        self.rig.place((target - (ahead - 0.5 * DVec3::Y) * distance_m.max(2.0), target));
        self.playing = None;
    }

    pub fn setting(&self) -> Setting {
        let Weather { haze, clouds, waves_m } = self.weather;
        Setting {
            sun: self.daylight.sun,
            moment: self.daylight.sun.is_none().then_some(self.daylight.moment),
            place: Some(self.daylight.place),
            haze: Some(haze),
            clouds: Some(clouds),
            waves_m: Some(waves_m),
            view: Some(self.pose()),
        }
    }

    /// All but the view. What it leaves open is as the scene began.
    pub fn adopt(&mut self, setting: &Setting) {
        (self.daylight, self.weather) = (self.scene.daylight.under(setting), self.scene.look.weather.under(setting));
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
