//! The thread that owns the world. It puts edits in order, tells of them, and acknowledges those that are on the disk.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use quinn::Connection;
use tokio::sync::mpsc::UnboundedSender;
use tokio::sync::{OwnedSemaphorePermit, oneshot};

use super::Log;
use super::home::Home;
use super::scribe::{Entries, Entry, Scribe};
use crate::net::protocol::{AWAY, Hello, Line, Passing, PeerId, Presence, ToClient, Welcome, put_frame};
use crate::world::store::{Depot, Edition, Hasher, Key, Parcel, Parts, Store};
use crate::world::{Delta, Merger, World};

pub const MAX_CLIENTS: usize = 64;
/// A client that is this far behind is dropped. It catches up from the world when it comes back.
const MAX_BACKLOG_BYTES: usize = 128 << 20;
/// Under load, edits wait this long for others to share a packet with.
const GATHERING: Duration = Duration::from_millis(4);
const AUDIT_INTERVAL: Duration = Duration::from_secs(2);
/// The journal is folded into a save when it is this large or long, or when nothing has happened for this long.
const JOURNAL_BYTES: usize = 256 << 20;
const JOURNAL_DELTAS: usize = 20_000;
const CALM: Duration = Duration::from_secs(5);
/// The latest so many authors can reconnect without any edit of theirs being made twice.
const REMEMBERED_AUTHORS: usize = 2 * MAX_CLIENTS;

/// Frames for every client, after the parts that they need.
#[derive(Default)]
pub struct Batch {
    pub keys: Vec<Key>,
    pub frames: Vec<u8>,
}

pub struct Newcomer {
    pub hello: Hello,
    pub connection: Connection,
    pub batches: UnboundedSender<Arc<Batch>>,
    pub backlog_bytes: Arc<AtomicUsize>,
}

pub struct Admission {
    pub welcome: Welcome,
    pub parts: Parts,
    pub depot: Arc<Depot>,
}

pub enum Request {
    Join(Newcomer, oneshot::Sender<Result<Admission>>),
    /// While the permit lives, its sender has one edit fewer to hand in.
    Edit {
        peer: PeerId,
        serial: u64,
        edit: Box<(Delta, Parcel)>,
        permit: OwnedSemaphorePermit,
    },
    Say(PeerId, String),
    Presence(PeerId, Presence),
    Leave(PeerId, String),
    Hashed(Box<Hasher>, Result<u128>),
    Stored(BTreeMap<PeerId, u64>),
    Stop,
}

struct Member {
    own: Newcomer,
    presence: Option<Presence>,
}

pub struct Keeper {
    scribe: Scribe,
    merger: Merger,
    depot: Arc<Depot>,
    home: Home,
    log: Log,
    members: BTreeMap<PeerId, Member>,
    admitted: PeerId,
    /// Each author's last serial, with the latest author last.
    serials: Vec<(u128, u64)>,
    /// The latest, for an author who may have lost the connection before hearing of one.
    refusals: Vec<(u128, u64, String)>,
    /// What is neither stored nor told yet.
    entries: Vec<Entry>,
    batch: Batch,
    /// The deltas since the last save, and their bytes.
    journal: (usize, usize),
    /// It is away while it works.
    hasher: Option<Box<Hasher>>,
    /// When the last audit began, and whether anything has happened since.
    audit: (Instant, bool),
    requests: mpsc::Sender<Request>,
}

impl Keeper {
    pub fn new(mut store: Store, world: World, home: Home, log: Log, requests: mpsc::Sender<Request>) -> Result<Self> {
        store.save(&world)?;
        let serials = postcard::from_bytes(&store.note()?).unwrap_or_default();
        let (depot, members, admitted, refusals, entries, batch, journal) = Default::default();
        let (hasher, audit) = (Some(Box::default()), (Instant::now(), false));
        let own = requests.clone();
        Ok(Self {
            scribe: Scribe::start(store, move |serials| drop(own.send(Request::Stored(serials))))?,
            merger: Merger::new(world),
            depot,
            home,
            log,
            members,
            admitted,
            serials,
            refusals,
            entries,
            batch,
            journal,
            hasher,
            audit,
            requests,
        })
    }

    pub fn run(mut self, inbox: &mpsc::Receiver<Request>) -> Result<()> {
        let (mut told, mut edited) = (Instant::now(), Instant::now());
        loop {
            let mut next = inbox.recv_timeout(AUDIT_INTERVAL / 4).ok();
            let due = told + GATHERING;
            let latest = Instant::now() + GATHERING;
            while let Some(request) = next {
                if let Request::Stop = request {
                    return self.stop(inbox);
                }
                self.handle(request)?;
                let now = Instant::now();
                next = if now < latest { inbox.recv_timeout(due.saturating_duration_since(now)).ok() } else { None };
            }
            if !self.entries.is_empty() {
                edited = Instant::now();
            }
            self.begin_audit();
            told = Instant::now();
            self.flush()?;
            let (deltas, bytes) = self.journal;
            if deltas >= JOURNAL_DELTAS || bytes >= JOURNAL_BYTES || (deltas > 0 && edited.elapsed() > CALM) {
                self.save()?;
            }
            self.scribe.check()?;
        }
    }

    /// Authors are told of all that reaches the disk.
    fn stop(mut self, inbox: &mpsc::Receiver<Request>) -> Result<()> {
        self.flush()?;
        let saved = self.save().map(drop);
        inbox.try_iter().filter(|it| matches!(it, Request::Stored(_))).try_for_each(|stored| self.handle(stored))?;
        self.flush().and(saved).and_then(|()| self.scribe.finish())
    }

    fn handle(&mut self, request: Request) -> Result<()> {
        match request {
            Request::Join(newcomer, answer) => drop(answer.send(self.admit(newcomer)?)),
            Request::Edit { peer, serial, edit, permit } => self.edit(peer, serial, *edit, permit),
            Request::Say(peer, text) => {
                if let Some(name) = self.members.get(&peer).map(|member| member.own.hello.name.clone()) {
                    (self.log)(&format!("{name:?} says {text:?}"));
                    self.tell(&ToClient::Said(Line { name: name.clone(), text: text.clone() }));
                    let kept = self.home.add_line(Line { name, text });
                    kept.unwrap_or_else(|error| (self.log)(&format!("warning: the chat is not being kept: {error:#}")));
                }
            }
            Request::Presence(peer, presence) => {
                if let Some(member) = self.members.get_mut(&peer) {
                    member.presence = Some(presence);
                    self.tell(&ToClient::Presence(peer, presence));
                }
            }
            Request::Leave(peer, cause) => self.remove(peer, &cause),
            Request::Hashed(hasher, hash) => {
                self.hasher = Some(hasher);
                self.tell(&ToClient::Hash(hash?));
            }
            Request::Stored(serials) => self.tell(&ToClient::Stored(serials)),
            Request::Stop => {}
        }
        Ok(())
    }

    /// The outer error is the server's, and the inner one the newcomer's.
    fn admit(&mut self, mut own: Newcomer) -> Result<Result<Admission>> {
        let author = own.hello.author;
        if let Some((&earlier, _)) = self.members.iter().find(|(_, member)| member.own.hello.author == author) {
            self.remove(earlier, "it has connected again");
        }
        if self.members.len() >= MAX_CLIENTS {
            return Ok(Err(anyhow!(Passing(format!(
                "the server has its limit of {MAX_CLIENTS} users; try again later"
            )))));
        }
        let is_free = |name: &String| self.members.values().all(|member| member.own.hello.name != *name);
        let numbered = (2..).map(|number| format!("{} ({number})", own.hello.name));
        let name = [own.hello.name.clone()].into_iter().chain(numbered).find(is_free).expect("the names are endless");
        (self.log)(&format!("{name:?} has joined from {}", own.connection.remote_address()));
        self.admitted += 1;
        self.tell(&ToClient::Joined(self.admitted, name.clone()));
        self.flush()?;
        let (edition, parts) = self.save()?;
        let peer = |(&peer, member): (&PeerId, &Member)| (peer, member.own.hello.name.clone(), member.presence);
        let welcome = Welcome {
            you: self.admitted,
            serial: self.serials.iter().find(|(known, _)| *known == author).map_or(0, |&(_, serial)| serial),
            refusals: self.refusals.iter().filter(|own| own.0 == author).map(|own| (own.1, own.2.clone())).collect(),
            root: edition.root,
            keys: edition.keys.to_vec(),
            peers: self.members.iter().map(peer).collect(),
            chat: self.home.chat.iter().cloned().collect(),
        };
        own.hello.name = name;
        self.members.insert(self.admitted, Member { own, presence: None });
        Ok(Ok(Admission { welcome, parts, depot: self.depot.clone() }))
    }

    fn remove(&mut self, peer: PeerId, cause: &str) {
        if let Some(Member { own, .. }) = self.members.remove(&peer) {
            (self.log)(&format!("{:?} has left: {}", own.hello.name, cause.escape_debug()));
            own.connection.close(AWAY.into(), cause.as_bytes());
            self.tell(&ToClient::Left(peer));
        }
    }

    fn edit(&mut self, peer: PeerId, serial: u64, (delta, parcel): (Delta, Parcel), permit: OwnedSemaphorePermit) {
        let Some(Hello { author, name, .. }) = self.members.get(&peer).map(|member| &member.own.hello) else { return };
        self.serials.retain(|(known, _)| known != author);
        self.serials.push((*author, serial));
        self.serials.drain(..self.serials.len().saturating_sub(REMEMBERED_AUTHORS));
        if let Err(error) = self.merger.merge(&delta) {
            let cause = format!("{error:#}");
            (self.log)(&format!("an edit by {name:?} was refused: {}", cause.escape_debug()));
            self.refusals.push((*author, serial, cause.clone()));
            self.refusals.drain(..self.refusals.len().saturating_sub(REMEMBERED_AUTHORS));
            return self.tell(&ToClient::Refused { peer, serial, cause });
        }
        self.journal =
            (self.journal.0 + 1, self.journal.1 + delta.bytes() + parcel.bytes.len() + parcel.keys.len() * (1 << 20));
        self.audit.1 = true;
        put_frame(&mut self.batch.frames, &ToClient::Edit { peer, serial }, &parcel.bytes);
        self.batch.keys.extend(&parcel.keys);
        self.entries.push(Entry { peer, serial, parcel, _permit: permit });
    }

    fn tell(&mut self, message: &ToClient) {
        put_frame(&mut self.batch.frames, message, &[]);
    }

    fn begin_audit(&mut self) {
        let is_due = self.audit.1 && self.audit.0.elapsed() >= AUDIT_INTERVAL && !self.members.is_empty();
        if let Some(mut hasher) = self.hasher.take_if(|_| is_due) {
            let (world, requests) = (self.merger.world().clone(), self.requests.clone());
            self.audit = (Instant::now(), false);
            self.tell(&ToClient::Audit);
            std::thread::spawn(move || {
                let hash = hasher.hash(&world);
                drop(requests.send(Request::Hashed(hasher, hash)));
            });
        }
    }

    fn flush(&mut self) -> Result<()> {
        if !self.entries.is_empty() {
            let (list, note) = (std::mem::take(&mut self.entries), postcard::to_vec(&self.serials)?);
            self.scribe.append(Entries { list, depot: self.depot.clone(), note });
        }
        let batch = Arc::new(std::mem::take(&mut self.batch));
        let is_behind = |Member { own, .. }: &Member| {
            // Before it is sent, or it could be taken off the count before it is on it.
            let backlog_bytes = own.backlog_bytes.fetch_add(batch.frames.len(), Ordering::Relaxed);
            let _ = own.batches.send(batch.clone());
            backlog_bytes > MAX_BACKLOG_BYTES
        };
        let behind = self.members.iter().filter(|(_, member)| !batch.frames.is_empty() && is_behind(member));
        for peer in Vec::from_iter(behind.map(|(&peer, _)| peer)) {
            self.remove(peer, &format!("it is more than the limit of {} MiB behind", MAX_BACKLOG_BYTES >> 20));
        }
        // Only its clients know what it holds, so with the last of them its room can be given back.
        if self.members.is_empty() && Arc::strong_count(&self.depot) == 1 {
            self.depot = Arc::default();
        }
        Ok(())
    }

    /// Only just after a flush. It waits, or users could build for as long on edits that a kill would put in another order.
    fn save(&mut self) -> Result<(Edition, Parts)> {
        let has_changed = std::mem::take(&mut self.journal).0 > 0;
        self.scribe.save(has_changed.then(|| self.merger.world()))
    }
}
