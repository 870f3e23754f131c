//! Each frame's movement: the play's steps, the camera, and the light if an edit has set it.

use super::Editor;
use crate::app::window::controls::Controls;
use crate::world::Dirty;
use crate::world::cast::Cast;

impl Editor {
    pub fn advance(&mut self, controls: &mut Controls, seconds: f64) {
        #[cfg(feature = "script")]
        self.play_on(controls, seconds);
        let setting = self.world().setting.without_view();
        if std::mem::replace(&mut self.light, setting) != setting {
            controls.adopt(&setting);
        }
        let dirty = self.session.take_dirty();
        self.steer(controls, &dirty, seconds);
        self.dirty.iter_mut().for_each(|all| all.add(dirty.clone()));
    }

    /// What the renderer has to follow, or nothing if it has to start afresh.
    pub fn take_dirty(&mut self) -> Option<Dirty> {
        self.dirty.replace(Dirty::default())
    }

    pub fn cast(&self) -> Cast {
        #[cfg(feature = "script")]
        if let Some(play) = &self.session.play {
            return play.simulation.cast.clone();
        }
        Cast::default()
    }

    #[cfg(not(feature = "physics"))]
    fn steer(&mut self, controls: &mut Controls, _dirty: &Dirty, seconds: f64) {
        controls.advance(self.world(), seconds, None);
    }

    /// Outside play, a walker has a simulation of its own, in which nothing else moves.
    #[cfg(feature = "physics")]
    fn steer(&mut self, controls: &mut Controls, dirty: &Dirty, seconds: f64) {
        let (world, is_on_foot) = (self.world().clone(), controls.is_on_foot());
        let is_wanted = is_on_foot && !self.session.is_playing() && self.dirty.is_some();
        self.walker = is_wanted.then(|| self.walker.take().unwrap_or_else(|| crate::physics::Simulation::new(&world)));
        let mut simulation = self.walker.as_mut();
        simulation.iter_mut().filter(|_| *dirty != Dirty::default()).for_each(|own| own.follow(&world, dirty));
        #[cfg(feature = "script")]
        if let Some(play) = &mut self.session.play {
            simulation = Some(&mut play.simulation);
        }
        match simulation {
            Some(simulation) if is_on_foot => {
                let mut legs = |feet, velocity, jumps, seconds| simulation.walk(&world, feet, velocity, jumps, seconds);
                controls.advance(&world, seconds, Some(&mut legs));
            }
            simulation => {
                simulation.into_iter().for_each(crate::physics::Simulation::end_walk);
                controls.advance(&world, seconds, None);
            }
        }
    }
}
