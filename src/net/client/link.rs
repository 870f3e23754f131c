//! A client's connection, on a thread of its own. It connects again whenever that may help.

use std::net::ToSocketAddrs;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use parking_lot::Mutex;
use quinn::{Connection, ConnectionError, Endpoint, RecvStream, SendStream};
use rustc_hash::FxHashSet;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};
use tokio::task::spawn_blocking;

use super::Progress;
use crate::formats::printable;
use crate::net::protocol::{
    AWAY, Hello, MAX_FRAME_BYTES, Passing, PeerId, ToClient, ToServer, Version, Welcome, frame, read_frame,
};
use crate::net::{Invite, quic};
use crate::world::store::{Depot, Key};
use crate::world::{Delta, World};

const PAUSE: Duration = Duration::from_millis(500);
/// What may wait for a user who is not looking, as when the window is hidden. Then the server is left to wait.
const UNREAD_BYTES: usize = 128 << 20;
/// An edit larger than this is packed and unpacked on another thread, so that the connection stays awake.
const QUICK_BYTES: usize = 256 << 10;

pub enum Outgoing {
    Edit(u64, Arc<Delta>),
    Message(ToServer),
    /// The copy of the world is wrong, so it is to be fetched again.
    Repair,
}

pub enum Incoming {
    Progress(Progress),
    /// All that was sent before is void, and what was not acknowledged must be sent again through this.
    Welcome(Box<(Welcome, World)>, UnboundedSender<Outgoing>),
    Edit(PeerId, Box<Delta>),
    /// One's own edit of this serial comes next in the order.
    Placed(u64),
    /// Those up to this are on the server's disk.
    Acknowledged(u64),
    Message(ToClient),
    /// It is trying again.
    Lost(String),
    /// It has given up.
    Ended(anyhow::Error),
}

/// With its share of what may be left unread.
pub type Letter = (Incoming, Option<OwnedSemaphorePermit>);

pub struct Link {
    invite: Invite,
    hello: Hello,
    inbox: mpsc::Sender<Letter>,
    unread: Arc<Semaphore>,
    /// It outlives connections, so that only what has changed is fetched again.
    depot: Arc<Depot>,
    connection: Mutex<Option<(Endpoint, Connection)>>,
}

impl Link {
    pub fn new(invite: Invite, hello: Hello, inbox: mpsc::Sender<Letter>) -> Self {
        let (unread, depot, connection) = (Arc::new(Semaphore::new(UNREAD_BYTES)), Arc::default(), Mutex::default());
        Self { invite, hello, inbox, unread, depot, connection }
    }

    /// Until the sender of `is_wanted` is dropped.
    pub async fn run(self, is_wanted: oneshot::Receiver<()>) {
        tokio::select! {
            error = self.persist() => self.post(Incoming::Ended(error)),
            _ = is_wanted => {}
        }
        if let Some((endpoint, connection)) = self.take_connection() {
            connection.close(AWAY.into(), b"");
            let _ = tokio::time::timeout(PAUSE / 2, endpoint.wait_idle()).await;
        }
    }

    fn take_connection(&self) -> Option<(Endpoint, Connection)> {
        self.connection.lock().take()
    }

    fn post(&self, incoming: Incoming) {
        let _ = self.inbox.send((incoming, None));
    }

    async fn persist(&self) -> anyhow::Error {
        let mut has_joined = false;
        loop {
            let Err(error) = self.converse(&mut has_joined).await;
            let closed = self.take_connection().and_then(|(_, connection)| connection.close_reason());
            let (cause, may_pass) = match closed.as_ref().or(error.downcast_ref()) {
                Some(ConnectionError::ApplicationClosed(close)) => {
                    (printable(&String::from_utf8_lossy(&close.reason)), close.error_code == AWAY.into())
                }
                Some(ConnectionError::TimedOut) => {
                    ("no answer; check that the server runs, and that UDP gets through".into(), true)
                }
                Some(other) => (printable(&other.to_string()), true),
                None => (format!("{error:#}"), error.is::<Passing>() || error.is::<std::io::Error>()),
            };
            if !(may_pass && has_joined) {
                return anyhow!("the shared world at {}: {cause}", self.invite.address);
            }
            self.post(Incoming::Lost(cause));
            tokio::time::sleep(PAUSE).await;
        }
    }

    async fn converse(&self, has_joined: &mut bool) -> Result<!> {
        let address = self.invite.address.clone();
        let found = spawn_blocking(move || address.to_socket_addrs()).await?.context("cannot find that host")?;
        let address = found.min_by_key(|address| address.is_ipv6()).context("that host has no address")?;
        let (endpoint, connection) = quic::connect(address, self.invite.fingerprint, None).await?;
        *self.connection.lock() = Some((endpoint, connection.clone()));
        let (mut to_server, mut from_server) = connection.open_bi().await?;
        to_server.write_all(&frame(&(Version::ours(), &self.hello), &[])).await?;
        let (ToClient::Welcome(welcome), _) = read_frame(&mut from_server, 8 * MAX_FRAME_BYTES).await? else {
            bail!("the server's first message is no welcome")
        };
        let world = self.fetch(&welcome, &mut to_server, &mut from_server).await?;
        let (you, known) = (welcome.you, Mutex::new(welcome.keys.iter().copied().collect()));
        let (outbox, outgoing) = unbounded_channel();
        self.post(Incoming::Welcome((welcome, world).into(), outbox));
        *has_joined = true;
        tokio::select! {
            ended = self.listen(from_server, you, &known) => ended,
            ended = self.talk(to_server, outgoing, &known) => ended,
        }
    }

    async fn fetch(
        &self,
        welcome: &Welcome,
        to_server: &mut SendStream,
        from_server: &mut RecvStream,
    ) -> Result<World> {
        let wanted = Vec::from_iter(welcome.keys.iter().copied().filter(|key| !self.depot.has(key)));
        let total = wanted.len();
        to_server.write_all(&frame(&ToServer::Want(wanted), &[])).await?;
        for done in 0..total {
            self.post(Incoming::Progress(Progress { done, total }));
            let (ToClient::Part(key), bytes) = read_frame(from_server, MAX_FRAME_BYTES).await? else {
                bail!("the server has not sent all of the world")
            };
            self.depot.accept(&key, &bytes)?;
        }
        self.post(Incoming::Progress(Progress { done: total, total }));
        let (depot, root) = (self.depot.clone(), welcome.root.clone());
        spawn_blocking(move || depot.world(&root)).await?
    }

    /// `known` are the parts that the server has.
    async fn listen(&self, mut stream: RecvStream, you: PeerId, known: &Mutex<FxHashSet<Key>>) -> Result<!> {
        let mut has_parts = false;
        loop {
            let (incoming, bytes) = match read_frame(&mut stream, MAX_FRAME_BYTES).await? {
                (ToClient::Part(key), bytes) => {
                    self.depot.accept(&key, &bytes)?;
                    known.lock().insert(key);
                    has_parts = true;
                    continue;
                }
                (ToClient::Edit { peer, serial }, _) if peer == you => (Incoming::Placed(serial), 0),
                (ToClient::Stored(serials), _) => match serials.get(&you) {
                    Some(&serial) => (Incoming::Acknowledged(serial), 0),
                    None => continue,
                },
                (ToClient::Edit { peer, .. }, bytes) => {
                    let (depot, is_slow) =
                        (self.depot.clone(), std::mem::take(&mut has_parts) || bytes.len() > QUICK_BYTES);
                    let (delta, _) =
                        if is_slow { spawn_blocking(move || depot.unpack(bytes)).await? } else { depot.unpack(bytes) }?;
                    let bytes = delta.bytes();
                    (Incoming::Edit(peer, delta.into()), bytes)
                }
                (ToClient::Refused { peer, .. }, _) if peer != you => continue,
                (message, _) => (Incoming::Message(message), 0),
            };
            let share = self.unread.clone().acquire_many_owned((bytes + 1024).min(UNREAD_BYTES) as u32).await?;
            let _ = self.inbox.send((incoming, Some(share)));
        }
    }

    async fn talk(
        &self,
        mut stream: SendStream,
        mut outgoing: UnboundedReceiver<Outgoing>,
        known: &Mutex<FxHashSet<Key>>,
    ) -> Result<!> {
        loop {
            let (serial, delta) = match outgoing.recv().await {
                Some(Outgoing::Edit(serial, delta)) => (serial, delta),
                Some(Outgoing::Message(message)) => {
                    stream.write_all(&frame(&message, &[])).await?;
                    continue;
                }
                Some(Outgoing::Repair) | None => {
                    bail!(Passing("this copy of the world had drifted from the server's".into()))
                }
            };
            let (depot, is_slow) = (self.depot.clone(), delta.has_kinds() || delta.bytes() > QUICK_BYTES);
            let parcel = if is_slow { spawn_blocking(move || depot.pack(&delta)).await? } else { depot.pack(&delta) }?;
            for key in parcel.keys {
                if known.lock().insert(key) {
                    stream.write_all(&frame(&ToServer::Part(key), &self.depot.shrunk(&key)?)).await?;
                }
            }
            stream.write_all(&frame(&ToServer::Edit { serial }, &parcel.bytes)).await?;
        }
    }
}
