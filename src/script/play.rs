//! A world in play: a scratch copy of it, its bodies, and the scripts that drive them.

use std::sync::Arc;

use anyhow::Result;
use glam::DVec3;

use super::{Scripts, Stage};
use crate::editor::Session;
use crate::physics::Simulation;
use crate::world::{Dirty, World};

/// Nothing that happens in it reaches the world that it began from.
pub struct Play {
    pub session: Session,
    pub simulation: Simulation,
    dirty: Dirty,
}

impl Play {
    /// Props of dynamic kinds become bodies, and the scripts start. After an error, nothing is playing.
    pub fn start(world: Arc<World>, scripts: &mut Scripts, camera: &mut (DVec3, DVec3)) -> Result<Self> {
        let mut play =
            Self { simulation: Simulation::new(&world), session: Session::new(world), dirty: Dirty::default() };
        play.session.apply("Play", play.simulation.lift(play.session.world())?)?;
        play.session.finish();
        let mut view = *camera;
        scripts.start(play.stage(&mut view)).inspect_err(|_| scripts.stop())?;
        // Undoing the start would put props back beside the bodies that they have become.
        play.session.clear_history();
        *camera = view;
        Ok(play)
    }

    /// One `STEP_S`. An error is that of a handler, which has been dropped; the play can go on.
    pub fn step(&mut self, scripts: &mut Scripts, camera: &mut (DVec3, DVec3)) -> Result<()> {
        self.follow();
        let events = self.simulation.step(self.session.world());
        scripts.frame(&events, self.stage(camera))
    }

    pub fn stage<'a>(&'a mut self, camera: &'a mut (DVec3, DVec3)) -> Stage<'a> {
        self.follow();
        Stage { session: &mut self.session, simulation: Some(&mut self.simulation), camera }
    }

    /// What has changed in its world since the last call.
    pub fn take_dirty(&mut self) -> Dirty {
        self.follow();
        std::mem::take(&mut self.dirty)
    }

    pub fn stop(self, scripts: &mut Scripts) {
        scripts.stop();
    }

    fn follow(&mut self) {
        let dirty = self.session.take_dirty();
        if dirty != Dirty::default() {
            self.simulation.follow(self.session.world(), &dirty);
            self.dirty.add(dirty);
        }
    }
}
