//! The world under edit and, in play, the copy of it that takes its place.

use std::ops::{Deref, DerefMut};

use crate::editor::Session;
use crate::world::Dirty;

/// It derefs to the session that is on the screen, which is the one that tools work on.
pub struct Sessions {
    /// What is saved and shared.
    pub real: Session,
    #[cfg(feature = "script")]
    pub play: Option<crate::script::Play>,
    /// What the renderer has yet to follow, and where the copy has come to differ from the world that it began as.
    untold: Dirty,
    #[cfg(feature = "script")]
    played: Dirty,
}

impl Sessions {
    pub fn new(real: Session) -> Self {
        Self {
            real,
            #[cfg(feature = "script")]
            play: None,
            untold: Dirty::default(),
            #[cfg(feature = "script")]
            played: Dirty::default(),
        }
    }

    /// Of what is on the screen.
    pub fn take_dirty(&mut self) -> Dirty {
        let mut dirty = std::mem::take(&mut self.untold);
        #[cfg(feature = "script")]
        if let Some(play) = &mut self.play {
            dirty.add(play.take_dirty());
            self.played.add(dirty.clone());
            return dirty;
        }
        dirty.add(self.real.take_dirty());
        dirty
    }

    /// Returns the play that was going on.
    #[cfg(feature = "script")]
    pub fn set_play(&mut self, play: Option<crate::script::Play>) -> Option<crate::script::Play> {
        self.untold = self.take_dirty();
        self.untold.add(std::mem::take(&mut self.played));
        std::mem::replace(&mut self.play, play)
    }

    /// In play, the screen shows it only after Stop.
    #[cfg(feature = "net")]
    pub fn replace_real(&mut self, real: Session) {
        #[cfg(feature = "script")]
        self.played.add(if self.is_playing() { Dirty::everything(real.world()) } else { Dirty::default() });
        self.real = real;
    }

    pub fn is_playing(&self) -> bool {
        !std::ptr::eq(&**self, &self.real)
    }
}

impl Deref for Sessions {
    type Target = Session;

    fn deref(&self) -> &Session {
        #[cfg(feature = "script")]
        if let Some(play) = &self.play {
            return &play.session;
        }
        &self.real
    }
}

impl DerefMut for Sessions {
    fn deref_mut(&mut self) -> &mut Session {
        #[cfg(feature = "script")]
        if let Some(play) = &mut self.play {
            return &mut play.session;
        }
        &mut self.real
    }
}
