//! The time limit. A thread arms Luau's interrupt at the deadline, so until then loops pay nothing for it.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use mlua::{InterruptHandle, Lua, VmState};

use super::faults;

/// A longer limit would overflow an `Instant`.
const FOREVER: Duration = Duration::from_secs(1 << 30);
/// How much of the time that models take to load is not held against one call.
const MAX_GRACE: Duration = Duration::from_secs(3);

pub struct Clock {
    pub limit: Cell<Duration>,
    deadline: Cell<Option<Instant>>,
    grace: Cell<Duration>,
    watchdog: Sender<Instant>,
    interrupt: std::cell::OnceCell<InterruptHandle>,
}

/// Stops the clock when it is dropped, unless that was running already.
pub struct Timer(Option<Rc<Clock>>);

impl Clock {
    pub fn watch(lua: &Lua, limit: Duration) -> Result<Rc<Self>> {
        let ((watchdog, deadlines), (deadline, grace, interrupt)) = (mpsc::channel(), Default::default());
        let clock = Rc::new(Self { limit: limit.into(), deadline, grace, watchdog, interrupt });
        let own = clock.clone();
        let interrupt = lua.set_interrupt_oneshot(move |lua| {
            let Err(error) = own.check() else { return Ok(VmState::Continue) };
            // Again and again, so that a script which catches the error gets no further.
            own.interrupt.get().map(InterruptHandle::arm);
            Err(faults::raised(lua, &error.to_string()))
        });
        clock.interrupt.get_or_init(|| interrupt.clone());
        let thread = std::thread::Builder::new().name("script watchdog".into());
        thread.spawn(move || keep_watch(&deadlines, &interrupt)).context("cannot start a thread to time scripts")?;
        Ok(clock)
    }

    /// A call within a call has only what is left of the outer one's time.
    pub fn start(self: &Rc<Self>) -> Timer {
        Timer(self.deadline.get().is_none().then(|| {
            self.grace.set(MAX_GRACE);
            self.set(Instant::now() + self.limit.get().min(FOREVER));
            self.clone()
        }))
    }

    pub fn check(&self) -> Result<()> {
        ensure!(
            !self.left().is_zero(),
            "stopped at the time limit of {:?}; do less, or raise the limit",
            self.limit.get()
        );
        Ok(())
    }

    /// Refuses work that cannot be interrupted, if even a fast machine would not finish it in time.
    pub fn afford(&self, count: f64, nanoseconds_each: f64) -> Result<()> {
        self.check()?;
        ensure!(
            count * nanoseconds_each * 1e-9 <= self.left().as_secs_f64(),
            "this would not finish within the time limit of {:?}; do it in smaller parts, or raise the limit",
            self.limit.get()
        );
        Ok(())
    }

    /// The time that `load` takes to succeed does not count, or no handler could use a model for the first time.
    pub fn apart<T>(&self, load: impl FnOnce() -> Result<T>) -> Result<T> {
        let (start, loaded) = (Instant::now(), load()?);
        let granted = start.elapsed().min(self.grace.get());
        self.grace.set(self.grace.get() - granted);
        self.deadline.get().inspect(|&deadline| self.set(deadline + granted));
        Ok(loaded)
    }

    fn left(&self) -> Duration {
        self.deadline.get().map_or(FOREVER, |deadline| deadline.saturating_duration_since(Instant::now()))
    }

    fn set(&self, deadline: Instant) {
        self.deadline.set(Some(deadline));
        self.watchdog.send(deadline).expect("the watchdog outlives the clock");
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        self.0.as_ref().inspect(|clock| clock.deadline.set(None));
    }
}

/// Arming too early is harmless, since the interrupt looks at the clock itself.
fn keep_watch(deadlines: &Receiver<Instant>, interrupt: &InterruptHandle) {
    let mut wait = FOREVER;
    loop {
        wait = match deadlines.recv_timeout(wait) {
            Ok(deadline) => deadline.saturating_duration_since(Instant::now()),
            Err(RecvTimeoutError::Timeout) => (interrupt.arm(), FOREVER).1,
            Err(RecvTimeoutError::Disconnected) => return,
        };
    }
}
