//! What a server keeps about a world outside its file: who it is to its clients, and their chat.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;
use xxhash_rust::xxh3::xxh3_128;

use crate::net::invite::Token;
use crate::net::protocol::{CHAT_HISTORY, Line, add_line};
use crate::net::quic;

const IDENTITY: &str = "identity";
const CHAT: &str = "chat.jsonl";

#[derive(Clone, Serialize, Deserialize)]
pub struct Identity {
    pub certificate: Vec<u8>,
    pub key: Vec<u8>,
    pub token: Token,
    pub port: u16,
}

pub struct Home {
    folder: PathBuf,
    pub identity: Identity,
    pub chat: VecDeque<Line>,
    /// With the number of lines that have been added to it.
    chat_file: Option<(File, usize)>,
}

impl Identity {
    fn new() -> Result<Self> {
        let made = rcgen::generate_simple_self_signed([quic::SERVER_NAME.to_owned()])?;
        Ok(Self {
            certificate: made.cert.der().to_vec(),
            key: made.signing_key.serialize_der(),
            token: quic::random()?,
            port: 0,
        })
    }
}

impl Home {
    pub fn open(folder: &Path, world: &Path, renews: bool) -> Result<Self> {
        let folder = folder.join(format!("{:032x}", xxh3_128(fs::canonicalize(world)?.as_os_str().as_encoded_bytes())));
        let known: Option<Identity> =
            fs::read(folder.join(IDENTITY)).ok().and_then(|bytes| postcard::from_bytes(&bytes).ok());
        let port = known.as_ref().map_or(0, |known| known.port);
        let identity = Identity { port, ..known.filter(|_| !renews).map_or_else(Identity::new, Ok)? };
        let said = fs::read_to_string(folder.join(CHAT)).unwrap_or_default();
        let mut chat = VecDeque::new();
        said.lines().filter_map(|line| serde_json::from_str(line).ok()).for_each(|line| add_line(&mut chat, line));
        Ok(Self { folder, identity, chat, chat_file: None })
    }

    pub fn keep_identity(&mut self, port: u16) -> Result<()> {
        self.identity.port = port;
        self.replace(IDENTITY, &postcard::to_vec(&self.identity)?).map(drop)
    }

    pub fn add_line(&mut self, line: Line) -> Result<()> {
        let json = |line: &Line| serde_json::to_string(line).expect("it is two strings") + "\n";
        let last = json(&line);
        add_line(&mut self.chat, line);
        // Now and then it is written anew, without the lines that are no longer wanted.
        self.chat_file = Some(match self.chat_file.take().filter(|(_, added)| *added < CHAT_HISTORY) {
            Some((mut file, added)) => file.write_all(last.as_bytes()).map(|()| (file, added + 1))?,
            None => (self.replace(CHAT, String::from_iter(self.chat.iter().map(json)).as_bytes())?, 0),
        });
        Ok(())
    }

    /// Only its owner can read a temporary file, and it stays so.
    fn replace(&self, name: &str, bytes: &[u8]) -> Result<File> {
        let write = || {
            fs::create_dir_all(&self.folder)?;
            let mut draft = NamedTempFile::new_in(&self.folder)?;
            draft.write_all(bytes)?;
            draft.as_file().sync_all()?;
            anyhow::Ok(draft.persist(self.folder.join(name))?)
        };
        write().with_context(|| {
            format!("cannot write to {}; set TIMBERLINE_DATA to another folder", self.folder.display())
        })
    }
}
