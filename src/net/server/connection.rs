//! One client, from its handshake on. Whatever it does wrong ends its own connection and no other.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use parking_lot::Mutex;
use quinn::{Connection, ConnectionError, Endpoint, Incoming, RecvStream, SendStream};
use rustc_hash::FxHashSet;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use super::Log;
use super::keeper::{Admission, Batch, Newcomer, Request};
use crate::net::invite::Token;
use crate::net::protocol::{
    self, AWAY, Allowance, Hello, PROTOCOL, Passing, PeerId, REFUSED, ToClient, ToServer, Version,
};
use crate::net::protocol::{MAX_CHAT_CHARS, MAX_FRAME_BYTES, MAX_HELLO_BYTES, MAX_NAME_CHARS, frame, read_frame};
use crate::net::quic::{self, MEMBER_WINDOW, SILENCE};
use crate::world::store::{Depot, Key};

/// Connections that have not shown a token yet, and how long each has to do so.
const MAX_STRANGERS: usize = 128;
const HELLO_TIME: Duration = Duration::from_secs(5);
/// A second, and at once. Our own clients keep to less than half.
const MESSAGES: (u32, u32) = (250, 1000);
const LINES: (u32, u32) = (4, 60);
const LOGGED_REFUSALS: (u32, u32) = (1, 20);
const MAX_UPLOAD_BYTES: u64 = 4 << 30;
/// Of one client, on their way to the disk. So none can fill the queue that all share.
const QUEUED_EDITS: usize = 4;
/// A client that takes less than this in `SILENCE` has stalled.
const LEAST_PROGRESS_BYTES: usize = 16 << 10;

/// Lets clients in.
#[derive(Clone)]
pub struct Door {
    token: Token,
    requests: mpsc::Sender<Request>,
    log: Log,
    refusals: Arc<Mutex<Allowance>>,
}

/// A client that has been let in.
struct Guest {
    peer: PeerId,
    depot: Arc<Depot>,
    /// The parts that it has.
    known: Mutex<FxHashSet<Key>>,
    requests: mpsc::Sender<Request>,
}

fn stalled() -> Passing {
    Passing(format!("it has stalled for more than the limit of {} s", SILENCE.as_secs()))
}

impl Door {
    pub fn new(token: Token, requests: mpsc::Sender<Request>, log: Log) -> Self {
        Self { token, requests, log, refusals: Arc::new(Allowance::new(LOGGED_REFUSALS.0, LOGGED_REFUSALS.1).into()) }
    }

    pub async fn admit(&self, endpoint: &Endpoint) {
        let strangers = Arc::new(Semaphore::new(MAX_STRANGERS));
        while let Some(incoming) = endpoint.accept().await {
            // In a crowd, each must first show that it can receive at its address.
            if strangers.available_permits() < MAX_STRANGERS / 2 && !incoming.remote_address_validated() {
                let _ = incoming.retry();
            } else if let Ok(permit) = strangers.clone().try_acquire_owned() {
                tokio::spawn(self.clone().receive(incoming, permit));
            } else {
                incoming.refuse();
            }
        }
    }

    async fn receive(self, incoming: Incoming, permit: OwnedSemaphorePermit) {
        let Ok(Ok(connection)) = timeout(HELLO_TIME, incoming).await else { return };
        let greeted = timeout(HELLO_TIME, self.greet(&connection)).await.unwrap_or(Err(anyhow!(stalled())));
        drop(permit);
        let mut peer = None;
        let Err(error) = async { self.serve(&connection, greeted?, &mut peer).await }.await;
        let cause = match connection.close_reason() {
            Some(ConnectionError::ApplicationClosed(_)) => "it said goodbye".into(),
            Some(lost) => lost.to_string(),
            None => String::from_iter(format!("{error:#}").chars().take(300)),
        };
        connection.close(if error.is::<Passing>() { AWAY } else { REFUSED }.into(), cause.as_bytes());
        match peer {
            Some(peer) => drop(self.requests.send(Request::Leave(peer, cause))),
            None if self.refusals.lock().take() => {
                (self.log)(&format!("{} was refused: {}", connection.remote_address(), cause.escape_debug()));
            }
            None => {}
        }
    }

    async fn greet(&self, connection: &Connection) -> Result<(Hello, SendStream, RecvStream)> {
        let (to_client, mut from_client) = connection.accept_bi().await?;
        let (theirs, rest): (Version, _) = read_frame(&mut from_client, MAX_HELLO_BYTES).await?;
        ensure!(
            theirs.protocol == PROTOCOL,
            "the server runs Timberline {} (protocol {PROTOCOL}), and the client {} (protocol {}); use the same on both",
            Version::ours().program,
            String::from_iter(theirs.program.chars().take(20)),
            theirs.protocol
        );
        let hello: Hello = postcard::from_bytes(&rest).context("a message is malformed")?;
        // How long it takes to compare hashes tells nothing about the token.
        let is_invited = quic::fingerprint(&hello.token) == quic::fingerprint(&self.token);
        ensure!(is_invited, "the invite's token is wrong; ask the host for a new invite");
        protocol::check_text("a name", &hello.name, MAX_NAME_CHARS)?;
        Ok((hello, to_client, from_client))
    }

    async fn serve(
        &self,
        connection: &Connection,
        (hello, mut to_client, mut from_client): (Hello, SendStream, RecvStream),
        peer: &mut Option<PeerId>,
    ) -> Result<!> {
        connection.set_receive_window(MEMBER_WINDOW.into());
        let ((batches, queue), (answer, answered)) = (unbounded_channel(), oneshot::channel());
        let backlog_bytes = Arc::<AtomicUsize>::default();
        let newcomer =
            Newcomer { hello, connection: connection.clone(), batches, backlog_bytes: backlog_bytes.clone() };
        let _ = self.requests.send(Request::Join(newcomer, answer));
        let Admission { welcome, parts, depot } = answered.await.with_context(stalled)??;
        *peer = Some(welcome.you);

        let known = Mutex::new(welcome.keys.iter().copied().collect());
        let (guest, keys) =
            (Guest { peer: welcome.you, depot, known, requests: self.requests.clone() }, welcome.keys.clone());
        let depot = guest.depot.clone();
        let stocked = spawn_blocking(move || depot.stock(&keys, &parts));
        write(&mut to_client, &frame(&ToClient::Welcome(welcome), &[])).await?;
        stocked.await??;
        let first =
            timeout(3 * SILENCE, read_frame(&mut from_client, MAX_FRAME_BYTES)).await.with_context(stalled)??;
        let (ToServer::Want(wanted), _) = first else { bail!("a message is out of turn") };
        ensure!(
            wanted.iter().all(|key| guest.known.lock().remove(key)),
            "it wants a part that the world does not have"
        );
        tokio::select! {
            ended = guest.listen(from_client) => ended,
            ended = guest.talk(to_client, wanted, queue, &backlog_bytes) => ended,
        }
    }
}

async fn write(stream: &mut SendStream, bytes: &[u8]) -> Result<()> {
    for some in bytes.chunks(LEAST_PROGRESS_BYTES) {
        timeout(SILENCE, stream.write_all(some)).await.with_context(stalled)??;
    }
    Ok(())
}

impl Guest {
    async fn talk(
        &self,
        mut stream: SendStream,
        wanted: Vec<Key>,
        mut queue: UnboundedReceiver<Arc<Batch>>,
        backlog_bytes: &AtomicUsize,
    ) -> Result<!> {
        let mut batch = Arc::new(Batch { keys: wanted, frames: Vec::new() });
        loop {
            for key in &batch.keys {
                if self.known.lock().insert(*key) {
                    write(&mut stream, &frame(&ToClient::Part(*key), &self.depot.shrunk(key)?)).await?;
                    // A large download must not hold up the others' edits.
                    tokio::task::yield_now().await;
                }
            }
            write(&mut stream, &batch.frames).await?;
            backlog_bytes.fetch_sub(batch.frames.len(), Ordering::Relaxed);
            // Whoever has ended the queue closes the connection.
            let Some(next) = queue.recv().await else { return std::future::pending().await };
            batch = next;
        }
    }

    async fn listen(&self, mut stream: RecvStream) -> Result<!> {
        let [mut messages, mut lines] = [MESSAGES, LINES].map(|(per_s, burst)| Allowance::new(per_s, burst));
        let (peer, queued, mut uploaded_bytes) = (self.peer, Arc::new(Semaphore::new(QUEUED_EDITS)), 0);
        loop {
            let ((message, bytes), depot) = (read_frame(&mut stream, MAX_FRAME_BYTES).await?, self.depot.clone());
            let is_allowed = matches!(message, ToServer::Part(_)) || messages.take();
            ensure!(is_allowed, "it sends more than the limit of {} messages a second", MESSAGES.0);
            let request = match message {
                ToServer::Want(_) => bail!("a message is out of turn"),
                ToServer::Part(key) => {
                    uploaded_bytes += bytes.len().max(64 << 10) as u64;
                    ensure!(
                        uploaded_bytes <= MAX_UPLOAD_BYTES,
                        "it has sent more than the limit of {} GiB of models",
                        MAX_UPLOAD_BYTES >> 30
                    );
                    spawn_blocking(move || depot.accept(&key, &bytes)).await?.map_err(malformed)?;
                    self.known.lock().insert(key);
                    continue;
                }
                ToServer::Edit { serial } => {
                    let permit = queued.clone().acquire_owned().await?;
                    let edit = spawn_blocking(move || depot.unpack(bytes)).await?.map_err(malformed)?;
                    Request::Edit { peer, serial, edit: edit.into(), permit }
                }
                ToServer::Say(text) => {
                    ensure!(lines.take(), "it sends more than the limit of {} lines a second", LINES.0);
                    protocol::check_text("a line of chat", &text, MAX_CHAT_CHARS)?;
                    Request::Say(peer, text)
                }
                ToServer::Presence(presence) => {
                    ensure!(presence.is_sound(), "its camera or its brush is nowhere");
                    Request::Presence(peer, presence)
                }
            };
            let _ = self.requests.send(request);
        }
    }
}

/// The remedy that goes with a damaged file would mislead.
fn malformed(error: anyhow::Error) -> anyhow::Error {
    anyhow!("an edit is malformed: {}", format!("{error:#}").split("; restore it").next().unwrap_or_default())
}
