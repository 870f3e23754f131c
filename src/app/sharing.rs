//! `timberline serve`, and joining a shared world from the command line.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use anyhow::Result;
use clap::Args;

use super::{print, progress_bar};
use crate::editor::Session;
use crate::net::{Client, Hosting, Invite, Progress, Server};
use crate::world::store::Store;

/// How long a command waits for a server that takes none of its edits.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Args)]
pub struct ServeArgs {
    /// It takes in every edit. `timberline export -o NAME.world` makes one
    #[arg(value_name = "WORLD.world")]
    pub world: PathBuf,
    /// With 0.0.0.0, other machines can join. Port 0 is any
    #[arg(long, value_name = "ADDRESS:PORT", default_value = "127.0.0.1:0")]
    pub listen: SocketAddr,
    /// What to put in the invite, if others reach this machine under another name, as through a router
    #[arg(long, value_name = "HOST:PORT")]
    pub address: Option<String>,
    /// Make the invites that were given out for this world stop working
    #[arg(long)]
    pub new_invite: bool,
}

/// A shared world that has been fetched, and the connection that keeps it in step.
pub struct Joined {
    pub client: Client,
    pub session: Session,
    pub invite: Invite,
}

impl Joined {
    pub fn new(invite: Invite, name: &str, progress: impl FnMut(Progress) -> bool) -> Result<Self> {
        Client::join(&invite, name, progress).map(|(client, session)| Self { client, session, invite })
    }

    /// With its progress on the terminal.
    pub fn open(invite: &str, name: &str) -> Result<Self> {
        let bar = LazyLock::new(|| progress_bar(2, "parts of the world"));
        let joined = Self::new(invite.parse()?, name, |Progress { done, total }| {
            bar.update(|state| {
                state.set_len(total as u64);
                state.set_pos(done as u64);
            });
            true
        });
        bar.finish_and_clear();
        joined
    }

    /// Waits until the server has all that was done in the session.
    #[cfg_attr(not(feature = "script"), allow(dead_code))]
    pub fn flush(&mut self) -> Result<()> {
        self.client.flush(&mut self.session, PATIENCE)
    }
}

/// It logs to standard error.
pub fn hosting(listen: SocketAddr) -> Hosting {
    // A log that nobody reads any more is no reason to stop serving.
    let log = |line: &str| drop(std::io::Write::write_all(&mut std::io::stderr(), format!("{line}\n").as_bytes()));
    Hosting { listen, log: Arc::new(log), ..Hosting::new(crate::data_folder().join("hosted")) }
}

pub fn serve(ServeArgs { world: file, listen, address, new_invite }: &ServeArgs) -> Result<()> {
    let (store, world) = Store::open(file)?;
    let hosting = Hosting { address: address.clone(), renews_invite: *new_invite, ..hosting(*listen) };
    let log = hosting.log.clone();
    let mut server = Server::start(store, world, hosting)?;
    super::interrupt::divert(server.stopper());
    print(&server.invite().to_string())?;
    let reach = if listen.ip().is_loopback() {
        "on this machine (--listen 0.0.0.0:0 lets others in)"
    } else {
        "who can reach it"
    };
    log(&format!("Serving {}. With that invite, anyone {reach} can edit it. Ctrl-C stops", file.display()));
    server.wait()
}
