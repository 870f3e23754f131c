//! One user's side of a shared world.

mod link;
mod replica;

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use parking_lot::Mutex;
use tokio::sync::mpsc::UnboundedSender;
use tokio::sync::oneshot;

use super::protocol::{Allowance, Hello, PeerId, ToClient, ToServer, Welcome, add_line, check_text};
use super::{Invite, Line, MAX_CHAT_CHARS, MAX_NAME_CHARS, Presence, quic};
use crate::editor::Session;
use crate::formats::printable;
use crate::world::World;
use crate::world::store::Hasher;
use link::{Incoming, Letter, Link, Outgoing};
use replica::Replica;

/// A second, and at once.
const EDITS: (u32, u32) = (100, 100);
const PRESENCES: (u32, u32) = (10, 2);
const LINES: (u32, u32) = (2, 20);
/// One call catches up for about this long, so that a window stays alive.
const LONGEST_SYNC: Duration = Duration::from_millis(50);

/// Of fetching a world, in parts.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Progress {
    /// Those that have arrived.
    pub done: usize,
    /// Those that are needed.
    pub total: usize,
}

/// Another user.
#[derive(Clone, Debug)]
pub struct Peer {
    /// As they gave it.
    pub name: String,
    /// `None` until they have sent one.
    pub presence: Option<Presence>,
    /// How many of their edits have come in since either connected.
    pub edits: u64,
}

/// What a user should be told. The strings are printable.
#[derive(Debug, PartialEq)]
pub enum News {
    /// An edit of theirs has been taken back, for this cause, and their history with it.
    Refused(String),
    /// For this cause. Edits are kept until it is back.
    Lost(String),
    /// The world has been fetched anew, so nothing that was made from the earlier copy holds.
    Back,
    /// For good.
    Ended(String),
}

/// Keeps a [`Session`] in step with a server.
pub struct Client {
    replica: Replica,
    inbox: mpsc::Receiver<Letter>,
    /// What `wait` has taken from it.
    first: Option<Letter>,
    /// While it is connected.
    outbox: Option<UnboundedSender<Outgoing>>,
    progress: Option<Progress>,
    has_ended: bool,
    peers: BTreeMap<PeerId, Peer>,
    chat: VecDeque<Line>,
    lines_heard: u64,
    /// As it is, and as the others know it.
    presence: [Option<Presence>; 2],
    allowances: [Allowance; 3],
    /// The world whose hash the server is about to tell.
    audited: Option<World>,
    hasher: Arc<Mutex<Hasher>>,
    thread: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Client {
    /// Waits for the whole world, and returns a session on it. If `progress` returns false, it gives up.
    pub fn join(invite: &Invite, name: &str, mut progress: impl FnMut(Progress) -> bool) -> Result<(Self, Session)> {
        check_text("a name", name, MAX_NAME_CHARS)?;
        let hello =
            Hello { token: invite.token, name: name.trim().into(), author: u128::from_le_bytes(quic::random()?) };
        let ((letters, inbox), (wants, is_wanted)) = (mpsc::channel(), oneshot::channel());
        let (link, runtime) = (
            Link::new(invite.clone(), hello, letters),
            tokio::runtime::Builder::new_current_thread().enable_all().build()?,
        );
        let thread = thread::Builder::new().name("client".into()).spawn(move || {
            runtime.block_on(link.run(is_wanted));
            runtime.shutdown_background();
        })?;
        let mut latest = Progress::default();
        let (welcome, world, outbox) = loop {
            match inbox.recv_timeout(Duration::from_millis(100)) {
                Ok((Incoming::Welcome(both, outbox), _)) => break (both.0, both.1, outbox),
                Ok((Incoming::Progress(now), _)) => latest = now,
                Ok((Incoming::Ended(error), _)) => return Err(error),
                Err(mpsc::RecvTimeoutError::Disconnected) => bail!("the connection has failed"),
                _ => {}
            }
            ensure!(progress(latest), "joining was cancelled");
        };
        let (first, progress, has_ended, peers, chat, lines_heard, presence, audited, hasher) = Default::default();
        let mut client = Self {
            replica: Replica::new(world.clone()),
            outbox: Some(outbox),
            allowances: [EDITS, PRESENCES, LINES].map(|(per_s, burst)| Allowance::new(per_s, burst)),
            thread: Some((wants, thread)),
            inbox,
            first,
            progress,
            has_ended,
            peers,
            chat,
            lines_heard,
            presence,
            audited,
            hasher,
        };
        client.meet(welcome);
        Ok((client, Session::shared(world.into())))
    }

    /// Sends what has been done in `session`, and brings in what the others have done. It never waits.
    pub fn sync(&mut self, session: &mut Session) -> Vec<News> {
        self.replica.push(session.take_outbox(), session.is_busy());
        self.send();
        let (mut news, start) = (Vec::new(), Instant::now());
        while let Some((incoming, _)) = self.first.take().or_else(|| self.inbox.try_recv().ok()) {
            if let Incoming::Welcome(both, _) = &incoming {
                let unheard = both.0.refusals.iter().filter(|(serial, _)| self.replica.is_awaiting(*serial));
                news.extend(unheard.map(|(_, cause)| News::Refused(printable(cause))));
            }
            news.extend(self.read(incoming));
            if start.elapsed() > LONGEST_SYNC {
                break;
            }
        }
        // Undoing what was never done would do its opposite.
        if news.iter().any(|news| matches!(news, News::Refused(_))) {
            session.clear_history();
        }
        self.send();
        if let Some(mut world) = self.replica.shown(!session.is_busy()) {
            world.setting.view = session.world().setting.view;
            session.adopt(world);
        }
        news
    }

    /// Until `sync` has something to bring in, or for this long.
    pub fn wait(&mut self, longest: Duration) {
        self.first = self.first.take().or_else(|| self.inbox.recv_timeout(longest).ok());
    }

    /// Syncs until the server has all of this session's edits on its disk. Fails if it refuses one, or if none gets
    /// through for as long as `patience`.
    pub fn flush(&mut self, session: &mut Session, patience: Duration) -> Result<()> {
        let mut last = (usize::MAX, Instant::now());
        session.finish();
        loop {
            for news in self.sync(session) {
                match news {
                    News::Refused(cause) => bail!("the server has refused an edit: {cause}"),
                    News::Ended(cause) => bail!(cause),
                    News::Lost(_) | News::Back => {}
                }
            }
            match self.pending() {
                0 => return Ok(()),
                pending if pending != last.0 => last = (pending, Instant::now()),
                _ => ensure!(last.1.elapsed() < patience && !self.has_ended, "the server has not taken all the edits"),
            }
            self.wait(Duration::from_millis(10));
        }
    }

    /// The number of edits that `sync` has taken and the server has neither stored nor refused.
    pub fn pending(&self) -> usize {
        self.replica.pending()
    }

    /// False while the server cannot be reached.
    pub fn is_connected(&self) -> bool {
        self.outbox.is_some()
    }

    /// While it is fetching the world again.
    pub fn progress(&self) -> Option<Progress> {
        self.progress
    }

    /// Each with a number that stays the same while they are there.
    pub fn peers(&self) -> impl Iterator<Item = (u64, &Peer)> {
        self.peers.iter().map(|(&id, peer)| (id, peer))
    }

    /// The latest lines, oldest first.
    pub fn chat(&self) -> &VecDeque<Line> {
        &self.chat
    }

    /// How many lines have been said since it joined.
    pub fn lines_heard(&self) -> u64 {
        self.lines_heard
    }

    /// Sends a line of chat. It fails if that is too long or too soon, or the server is away.
    pub fn say(&mut self, text: &str) -> Result<()> {
        check_text("a line of chat", text, MAX_CHAT_CHARS)?;
        let outbox = self.outbox.as_ref().context("the server cannot be reached; say it again when it is back")?;
        ensure!(self.allowances[2].take(), "that is more than {} lines a second; wait a moment", LINES.0);
        let _ = outbox.send(Outgoing::Message(ToServer::Say(text.into())));
        Ok(())
    }

    /// The next `sync` tells the others, or a later one if this is called often.
    pub fn show_at(&mut self, presence: Presence) {
        self.presence[0] = Some(presence).filter(Presence::is_sound);
    }

    fn send(&mut self) {
        let (Some(outbox), [edits, presences, _]) = (&self.outbox, &mut self.allowances) else { return };
        while let Some((serial, delta)) =
            (self.replica.may_send() && edits.take()).then(|| self.replica.send()).flatten()
        {
            let _ = outbox.send(Outgoing::Edit(serial, delta));
        }
        if let Some(presence) = self.presence[0].filter(|&now| Some(now) != self.presence[1] && presences.take()) {
            self.presence[1] = Some(presence);
            let _ = outbox.send(Outgoing::Message(ToServer::Presence(presence)));
        }
    }

    fn meet(&mut self, Welcome { peers, chat, .. }: Welcome) {
        self.peers = peers.into_iter().map(|(id, name, presence)| (id, Peer { name, presence, edits: 0 })).collect();
        (self.chat, self.presence[1], self.progress, self.audited) = (chat.into(), None, None, None);
    }

    fn read(&mut self, incoming: Incoming) -> Option<News> {
        let applied = match incoming {
            Incoming::Edit(author, delta) => {
                self.peers.entry(author).and_modify(|peer| peer.edits += 1);
                self.replica.receive(&delta)
            }
            Incoming::Placed(serial) => self.replica.place(serial),
            Incoming::Acknowledged(serial) => {
                self.replica.acknowledge(serial);
                Ok(())
            }
            Incoming::Message(message) => return self.hear(message),
            Incoming::Progress(progress) => return self.progress.replace(progress).and(None),
            Incoming::Welcome(both, outbox) => {
                let (welcome, world) = *both;
                for (serial, delta) in self.replica.restart(world, welcome.serial) {
                    let _ = outbox.send(Outgoing::Edit(serial, delta));
                }
                self.outbox = Some(outbox);
                self.meet(welcome);
                return Some(News::Back);
            }
            Incoming::Lost(cause) => {
                self.peers.clear();
                return self.outbox.take().map(|_| News::Lost(cause));
            }
            Incoming::Ended(error) => {
                (self.outbox, self.peers, self.progress, self.has_ended) = (None, BTreeMap::new(), None, true);
                return Some(News::Ended(printable(&format!("{error:#}"))));
            }
        };
        if let Some(outbox) = self.outbox.as_ref().filter(|_| applied.is_err()) {
            let _ = outbox.send(Outgoing::Repair);
        }
        None
    }

    fn hear(&mut self, message: ToClient) -> Option<News> {
        match message {
            ToClient::Refused { serial, cause, .. } => {
                self.replica.refuse(serial);
                return Some(News::Refused(printable(&cause)));
            }
            ToClient::Said(line) => {
                add_line(&mut self.chat, line);
                self.lines_heard += 1;
            }
            ToClient::Joined(id, name) => drop(self.peers.insert(id, Peer { name, presence: None, edits: 0 })),
            ToClient::Left(id) => drop(self.peers.remove(&id)),
            ToClient::Presence(id, presence) => {
                self.peers.get_mut(&id)?.presence = Some(presence).filter(Presence::is_sound)
            }
            ToClient::Audit => self.audited = Some(self.replica.confirmed().clone()),
            // A slow machine skips an audit while it is at work on the last.
            ToClient::Hash(theirs) if Arc::strong_count(&self.hasher) == 1 => {
                let (world, outbox, hasher) = (self.audited.take()?, self.outbox.clone()?, self.hasher.clone());
                thread::spawn(move || {
                    if hasher.lock().hash(&world).is_ok_and(|own| own != theirs) {
                        let _ = outbox.send(Outgoing::Repair);
                    }
                });
            }
            ToClient::Hash(_)
            | ToClient::Welcome(_)
            | ToClient::Part(_)
            | ToClient::Edit { .. }
            | ToClient::Stored(_) => {}
        }
        None
    }

    #[cfg(test)]
    pub(super) fn drift_by(&mut self, delta: &crate::world::Delta) {
        self.replica.receive(delta).unwrap();
    }
}

impl Drop for Client {
    /// Says goodbye.
    fn drop(&mut self) {
        if let Some((wants, thread)) = self.thread.take() {
            drop(wants);
            let _ = thread.join();
        }
    }
}
