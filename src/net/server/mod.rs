//! A server: one thread owns the world, one its file, and one all connections.

mod connection;
mod home;
mod keeper;
mod scribe;

use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::path::PathBuf;
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::sync::oneshot;

use super::protocol::AWAY;
use super::{Invite, quic};
use crate::world::World;
use crate::world::store::Store;
use home::Home;
use keeper::{Keeper, Request};

/// An address for examples (RFC 5737), which only serves to ask the system for its route. Nothing is sent to it.
const ELSEWHERE: (Ipv4Addr, u16) = (Ipv4Addr::new(192, 0, 2, 1), 9);
/// Closing a connection discards what is still to be sent, so the last acknowledgements get this long.
const LAST_WORDS: Duration = Duration::from_millis(300);

type Log = Arc<dyn Fn(&str) + Send + Sync>;

/// How to serve a world.
pub struct Hosting {
    /// Port 0 is the one that this world had last time if that is free, and else any.
    pub listen: SocketAddr,
    /// The `HOST:PORT` to put in the invite, if peers reach the server under another than it listens on.
    pub address: Option<String>,
    /// Where each world's certificate, token and chat are kept. They are not in its file, which gets passed around.
    pub folder: PathBuf,
    /// Whether earlier invites stop working.
    pub renews_invite: bool,
    /// Is given one line at a time, with whatever peers wrote in it quoted and escaped.
    pub log: Log,
}

/// Serves a world until it is stopped or dropped.
pub struct Server {
    invite: Invite,
    requests: mpsc::Sender<Request>,
    keeper: Option<JoinHandle<Result<()>>>,
    network: Option<JoinHandle<()>>,
}

impl Hosting {
    /// On loopback, and silently.
    pub fn new(folder: PathBuf) -> Self {
        Self {
            listen: (Ipv4Addr::LOCALHOST, 0).into(),
            address: None,
            folder,
            renews_invite: false,
            log: Arc::new(|_| ()),
        }
    }

    fn bind(&self, last_port: u16) -> Result<UdpSocket> {
        let again = (self.listen.port() == 0).then(|| UdpSocket::bind((self.listen.ip(), last_port)).ok());
        let socket = again.flatten().map_or_else(|| UdpSocket::bind(self.listen), Ok);
        socket.with_context(|| format!("cannot listen on {}; choose another address or port", self.listen))
    }

    fn address_for(&self, mut bound: SocketAddr) -> String {
        let routed =
            || UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0)).and_then(|it| it.connect(ELSEWHERE).and(it.local_addr()));
        if bound.ip().is_unspecified() && self.address.is_none() {
            bound.set_ip(routed().map_or(Ipv4Addr::LOCALHOST.into(), |own| own.ip()));
        }
        self.address.clone().unwrap_or_else(|| bound.to_string())
    }
}

impl Server {
    /// `world` is saved to `store` first.
    pub fn start(store: Store, world: World, hosting: Hosting) -> Result<Self> {
        let mut home = Home::open(&hosting.folder, store.file(), hosting.renews_invite)?;
        let socket = hosting.bind(home.identity.port)?;
        let bound = socket.local_addr()?;
        home.keep_identity(bound.port())?;
        let identity = home.identity.clone();
        let (address, fingerprint) = (hosting.address_for(bound), quic::fingerprint(&identity.certificate));
        let invite = Invite { address, fingerprint, token: identity.token };
        invite.to_string().parse::<Invite>().ok().context("the address for the invite must be HOST:PORT")?;

        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let endpoint = runtime.block_on(async { quic::listen(socket, &identity.certificate, &identity.key) })?;
        let ((requests, inbox), (is_running, has_ended)) = (mpsc::channel(), oneshot::channel::<()>());
        let keeper = Keeper::new(store, world, home, hosting.log.clone(), requests.clone())?;
        let door = connection::Door::new(identity.token, requests.clone(), hosting.log);
        let keeper = thread::Builder::new().name("world keeper".into()).spawn(move || {
            let _is_running = is_running;
            keeper.run(&inbox)
        })?;
        let network = thread::Builder::new().name("server".into()).spawn(move || {
            runtime.block_on(async {
                tokio::select! {
                    () = door.admit(&endpoint) => {}
                    _ = has_ended => {}
                }
                let _ = tokio::time::timeout(LAST_WORDS, endpoint.wait_idle()).await;
                endpoint.close(AWAY.into(), b"the server has stopped");
                let _ = tokio::time::timeout(Duration::from_secs(1), endpoint.wait_idle()).await;
            });
            runtime.shutdown_background();
        })?;
        Ok(Self { invite, requests, keeper: Some(keeper), network: Some(network) })
    }

    /// What a client needs to join. It is a secret.
    pub fn invite(&self) -> &Invite {
        &self.invite
    }

    /// Gives a function that asks it to stop, from any thread.
    pub fn stopper(&self) -> impl Fn() + Send + use<> {
        let requests = self.requests.clone();
        move || drop(requests.send(Request::Stop))
    }

    /// Whether `wait` would return at once.
    pub fn has_ended(&self) -> bool {
        self.keeper.as_ref().is_none_or(JoinHandle::is_finished)
    }

    /// Until it has been asked to stop and has closed its file, or cannot write to that any more.
    pub fn wait(&mut self) -> Result<()> {
        let outcome = self.keeper.take().map_or(Ok(Ok(())), JoinHandle::join);
        self.network.take().map(JoinHandle::join);
        outcome.ok().context("the server failed; what it had acknowledged is in the file")?
    }

    /// Shuts it down, and waits until it has ended.
    pub fn stop(mut self) -> Result<()> {
        self.stopper()();
        self.wait()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stopper()();
        let _ = self.wait();
    }
}
