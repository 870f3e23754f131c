//! A play with no window, for `script` and `render`. Its clock is that of the poses.

use std::sync::Arc;

use anyhow::Result;

use super::scene::{Pose, Scene};
use super::script;
use crate::physics::STEP_S;
use crate::render::{Renderer, Shot, Show};
use crate::script::{Play, Scripts};
use crate::world::{Camera, World};

pub struct Playing {
    play: Play,
    scripts: Scripts,
    steps: u64,
    /// How long it plays before the first pose.
    lead_s: f64,
    /// As the script has turned it.
    camera: Pose,
}

impl Playing {
    pub fn start(world: Arc<World>, mut scripts: Scripts, mut camera: Pose) -> Result<Self> {
        let play = Play::start(world, &mut scripts, &mut camera)?;
        Ok(Self { play, scripts, steps: 0, lead_s: 0.0, camera })
    }

    /// A scene plays if its script has anything to do, or if it is given a time to play for.
    pub fn of(scene: &Scene, lead_s: Option<f64>) -> Result<Option<Self>> {
        let scripts = match (scene.scripts.take().filter(Scripts::is_lively), lead_s) {
            (None, None) => return Ok(None),
            (scripts, _) => scripts.map_or_else(|| script::sandbox(&scene.options), Ok)?,
        };
        Ok(Some(Self { lead_s: lead_s.unwrap_or(0.0), ..Self::start(scene.world.clone(), scripts, scene.poses[0])? }))
    }

    /// Plays on until that time, and gives each line that is printed to `say`.
    pub fn until(&mut self, seconds: f64, mut say: impl FnMut(&str) -> Result<()>) -> Result<()> {
        let mut outcome = Ok(());
        loop {
            self.scripts.take_output().iter().try_for_each(|line| say(line))?;
            if outcome.is_err() || self.steps >= (seconds / STEP_S).round() as u64 {
                return outcome;
            }
            (outcome, self.steps) = (self.play.step(&mut self.scripts, &mut self.camera), self.steps + 1);
        }
    }

    /// Brings `renderer` to the time of `shot`, and returns that with the script's light, and with its camera unless
    /// the user has placed one.
    pub fn shot(&mut self, scene: &Scene, mut shot: Shot, renderer: &mut Renderer) -> Result<Shot> {
        shot.seconds += self.lead_s;
        self.until(shot.seconds, |line| {
            Ok(std::io::Write::write_fmt(&mut std::io::stderr(), format_args!("{line}\n"))?)
        })?;
        let (dirty, world, options) = (self.play.take_dirty(), self.play.session.world(), &scene.options);
        renderer.follow(world.clone(), &dirty)?;
        renderer.cast(self.play.simulation.cast.clone());
        if world.setting != scene.world.setting {
            let daylight = scene.daylight.under(&world.setting);
            shot = daylight.over(Shot { weather: shot.weather.under(&world.setting), ..shot });
        }
        if options.path.is_none() && options.eye.or(options.look_at).is_none() && shot.show != Show::Map {
            shot.camera = Camera::looking_at(self.camera.0, self.camera.1, scene.fov_degrees());
        }
        Ok(shot)
    }
}
