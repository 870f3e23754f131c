//! Work that is done off the interface's thread, always for the newest wish.

use std::thread::{self, JoinHandle};

use anyhow::{Context, Result};

pub(super) struct Latest<Wish, Answer> {
    begun: Option<Wish>,
    running: Option<JoinHandle<Result<Answer>>>,
}

impl<Wish, Answer> Default for Latest<Wish, Answer> {
    fn default() -> Self {
        Self { begun: None, running: None }
    }
}

impl<Wish: Clone + PartialEq + Send + 'static, Answer: Send + 'static> Latest<Wish, Answer> {
    /// Returns the answer to this wish or an earlier one, if it has just been found. Wishes that come and go while
    /// the work is running are skipped.
    pub fn ask(&mut self, wish: &Wish, work: fn(&Wish) -> Result<Answer>) -> Option<Result<Answer>> {
        let finished = self.running.take_if(|thread| thread.is_finished());
        let answer =
            finished.map(|thread| thread.join().ok().context("it failed unexpectedly; undo the last change")?);
        if self.running.is_none() && self.begun.as_ref() != Some(wish) {
            let wish = self.begun.insert(wish.clone()).clone();
            self.running = Some(thread::spawn(move || work(&wish)));
        }
        answer
    }

    pub fn is_busy(&self) -> bool {
        self.running.is_some()
    }
}
