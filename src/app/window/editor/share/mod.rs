//! Hosting, joining and leaving a shared world, and keeping in step with it.

mod company;
mod panel;

use std::net::Ipv4Addr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow};
use parking_lot::Mutex;

use super::{Editor, Exit, document};
use crate::app::sharing::{self, Joined};
use crate::app::window::controls::Controls;
use crate::editor::Session;
use crate::net::{Client, Invite, News, Progress, Server};

/// How long a host that stops waits for its own server to take them.
const LAST_EDITS: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Share {
    pub is_shown: bool,
    connection: Option<(Client, Invite)>,
    /// After the connection, so that it is dropped after it.
    server: Option<Server>,
    joining: Option<Joining>,
    typed_invite: String,
    typed_line: String,
    lets_others_in: bool,
    takes_focus: bool,
    /// The number of lines that have been heard, and when each of the last few was.
    heard: (u64, Vec<Instant>),
}

/// A world that is being fetched.
struct Joining {
    thread: JoinHandle<Result<Joined>>,
    progress: Arc<Mutex<Progress>>,
    is_cancelled: Arc<AtomicBool>,
}

impl Share {
    pub fn with(client: Client, invite: Invite) -> Self {
        Self { is_shown: true, connection: Some((client, invite)), ..Self::default() }
    }

    pub fn is_joining(&self) -> bool {
        self.joining.is_some()
    }

    pub fn is_hosting(&self) -> bool {
        self.server.is_some()
    }

    pub fn open_chat(&mut self) {
        (self.is_shown, self.takes_focus) = (true, true);
    }

    /// For the window's title.
    pub fn status(&self) -> Option<String> {
        let (client, _) = self.connection.as_ref()?;
        Some(if client.is_connected() { format!("{} here", client.peers().count() + 1) } else { "offline".into() })
    }

    fn fetch(&mut self, invite: Invite, name: String) {
        let (progress, is_cancelled) = (Arc::<Mutex<_>>::default(), Arc::<AtomicBool>::default());
        let (told, asked) = (progress.clone(), is_cancelled.clone());
        let watch = move |now| {
            *told.lock() = now;
            !asked.load(Ordering::Relaxed)
        };
        self.joining =
            Some(Joining { thread: thread::spawn(move || Joined::new(invite, &name, watch)), progress, is_cancelled });
    }
}

impl Editor {
    /// Returns whether all the work is safe with the server, or on its way there.
    pub(super) fn sync(&mut self) -> bool {
        if let Some(Joining { thread, .. }) = self.share.joining.take_if(|joining| joining.thread.is_finished()) {
            self.arrive(thread.join().unwrap_or_else(|_| Err(anyhow!("joining has failed"))));
        }
        if self.share.server.as_ref().is_some_and(Server::has_ended) {
            self.go_offline();
        }
        let Some((client, _)) = &mut self.share.connection else { return false };
        let (news, is_in_step) = (client.sync(&mut self.session.real), client.pending() == 0);
        let is_safe = client.is_connected() || is_in_step;
        self.document.count_as_saved(is_in_step.then(|| self.session.real.revision()));
        for news in news {
            let problem = match news {
                News::Refused(cause) => anyhow!("the server has refused an edit: {cause}"),
                News::Lost(cause) => anyhow!("the connection is lost ({cause}); your edits are sent when it is back"),
                News::Ended(cause) => {
                    self.go_offline();
                    anyhow!("{cause}. This copy is now yours alone")
                }
                News::Back => {
                    self.dirty = None;
                    self.announce(Ok("The shared world is in step again".into()));
                    continue;
                }
            };
            self.report::<()>(Err(problem));
        }
        is_safe
    }

    fn arrive(&mut self, joined: Result<Joined>) {
        match (self.report(joined), self.share.is_hosting()) {
            (Some(Joined { client, session, invite }), true) => {
                self.session.replace_real(session);
                (self.share.connection, self.dirty) = (Some((client, invite)), None);
            }
            (Some(joined), false) => self.leave(Exit::Join(joined.into())),
            (None, true) => self.go_offline(),
            (None, false) => {}
        }
    }

    fn join(&mut self) {
        if let Some(invite) = self.report(self.share.typed_invite.parse()) {
            self.share.fetch(invite, self.user.clone());
        }
    }

    /// The editor then joins its own server, like anyone else.
    fn host(&mut self, controls: &Controls) {
        let address = if self.share.lets_others_in { Ipv4Addr::UNSPECIFIED } else { Ipv4Addr::LOCALHOST };
        let world = document::as_seen(&self.session.real, self.setting_to_keep(controls));
        let store = self.document.lend_store().context("save the world first, so that the others' edits have a file");
        let started = store.and_then(|store| Server::start(store, world, sharing::hosting((address, 0).into())));
        match self.report(started) {
            Some(server) => {
                self.share.fetch(server.invite().clone(), self.user.clone());
                self.share.server = Some(server);
            }
            None => drop(self.document.take_store_back(true)),
        }
    }

    /// The world stays open, as a copy of one's own or in the file that was hosted.
    fn go_offline(&mut self) {
        let patience = if self.share.server.as_ref().is_some_and(|server| !server.has_ended()) {
            LAST_EDITS
        } else {
            Duration::ZERO
        };
        let flushed = |(mut client, _): (Client, Invite)| client.flush(&mut self.session.real, patience).is_ok();
        let mut is_saved = self.share.connection.take().is_none_or(flushed);
        let mut world = self.session.real.world().clone();
        if let Some(server) = self.share.server.take() {
            // The file may have others' last edits. A copy that has edits of its own must not be saved over those.
            let (stopped, stored) = (server.stop(), self.document.take_store_back(is_saved));
            match self.report(stopped.and(stored)).flatten() {
                Some(stored) => world = stored.into(),
                None => is_saved = false,
            }
        }
        self.session.replace_real(Session::new(world));
        self.dirty = None;
        self.document.count_as_saved(is_saved.then(|| self.session.real.revision()));
    }
}
