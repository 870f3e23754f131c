//! What a client and a server say to each other, on one stream each way.
//!
//! A frame is its length in four bytes, a message in postcard's encoding, and for some messages bytes after that.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use quinn::RecvStream;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::invite::Token;
use crate::world::store::{Blob, Key, MAX_DELTA_BYTES};

/// Raise it when any message or any record of a saved world changes.
pub const PROTOCOL: u32 = 2;
pub const MAX_HELLO_BYTES: usize = 1024;
pub const MAX_FRAME_BYTES: usize = MAX_DELTA_BYTES + (1 << 20);
/// Of a user's name.
pub const MAX_NAME_CHARS: usize = 32;
/// Of a line of chat.
pub const MAX_CHAT_CHARS: usize = 1000;
/// How many lines a newcomer is told.
pub const CHAT_HISTORY: usize = 200;

/// Why a connection was closed, beside the words that go with it. After `AWAY`, it is worth trying again.
pub const AWAY: u32 = 0;
pub const REFUSED: u32 = 1;

/// A connection's number on the server.
pub type PeerId = u64;

/// Every version starts with this, so that it can be refused by name.
#[derive(Serialize, Deserialize, PartialEq)]
pub struct Version {
    pub protocol: u32,
    pub program: String,
}

/// It follows the version, in the first frame.
#[derive(Clone, Serialize, Deserialize)]
pub struct Hello {
    pub token: Token,
    pub name: String,
    /// Random, and the same when it connects again.
    pub author: u128,
}

#[derive(Serialize, Deserialize)]
pub enum ToServer {
    /// The answer to a welcome.
    Want(Vec<Key>),
    /// With its bytes. It comes before the first edit that needs it.
    Part(Key),
    /// With a parcel's bytes. Each author's serials grow.
    Edit {
        serial: u64,
    },
    Say(String),
    Presence(Presence),
}

#[derive(Serialize, Deserialize)]
pub enum ToClient {
    Welcome(Welcome),
    Part(Key),
    /// With a parcel's bytes. It has its place in the order, but may not be on the disk yet.
    Edit {
        peer: PeerId,
        serial: u64,
    },
    Refused {
        peer: PeerId,
        serial: u64,
        cause: String,
    },
    Said(Line),
    Joined(PeerId, String),
    Left(PeerId),
    Presence(PeerId, Presence),
    /// The next hash is that of the world as it is now.
    Audit,
    Hash(u128),
    /// The acknowledgement: each of these peers' edits up to that serial are on the disk.
    Stored(BTreeMap<PeerId, u64>),
}

#[derive(Serialize, Deserialize)]
pub struct Welcome {
    pub you: PeerId,
    /// The author's edits up to this have been dealt with.
    pub serial: u64,
    /// Those of them that were refused, with the causes.
    pub refusals: Vec<(u64, String)>,
    pub root: Blob,
    pub keys: Vec<Key>,
    pub peers: Vec<(PeerId, String, Option<Presence>)>,
    pub chat: Vec<Line>,
}

/// Of chat. Its strings are as a peer typed them, control characters included.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Line {
    /// Who said it.
    pub name: String,
    /// At most [`MAX_CHAT_CHARS`] characters.
    pub text: String,
}

/// Where a user is, and what they point at.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Presence {
    /// In the world's metres.
    pub eye: [f64; 3],
    /// The direction in which they look.
    pub forward: [f32; 3],
    /// Its middle and its radius.
    pub brush: Option<([f64; 3], f32)>,
}

impl Version {
    pub fn ours() -> Self {
        Self { protocol: PROTOCOL, program: env!("CARGO_PKG_VERSION").into() }
    }
}

impl Presence {
    pub(super) fn is_sound(&self) -> bool {
        let (middle, radius_m) = self.brush.unwrap_or_default();
        let rest = self.forward.into_iter().chain([radius_m]).map(f64::from);
        self.eye.into_iter().chain(middle).chain(rest).all(|number| number.abs() <= 1e9) && radius_m >= 0.0
    }
}

/// The cause of a broken connection, if it is one that connecting again may not repeat.
#[derive(Debug)]
pub struct Passing(pub String);

impl std::fmt::Display for Passing {
    fn fmt(&self, to: &mut std::fmt::Formatter) -> std::fmt::Result {
        to.write_str(&self.0)
    }
}

/// Adds a line, and forgets the oldest if there are too many.
pub fn add_line(chat: &mut VecDeque<Line>, line: Line) {
    chat.push_back(line);
    chat.drain(..chat.len().saturating_sub(CHAT_HISTORY));
}

/// Of a name or a line of chat.
pub fn check_text(what: &str, text: &str, most_chars: usize) -> Result<()> {
    let is_fit = !text.trim().is_empty() && text.chars().count() <= most_chars;
    ensure!(is_fit, "{what} must have from 1 to {most_chars} characters");
    Ok(())
}

pub fn put_frame(out: &mut Vec<u8>, message: &impl Serialize, tail: &[u8]) {
    let head = postcard::to_vec(message).expect("messages are plain data");
    out.extend(((head.len() + tail.len()) as u32).to_le_bytes());
    out.extend(head);
    out.extend(tail);
}

pub fn frame(message: &impl Serialize, tail: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    put_frame(&mut out, message, tail);
    out
}

/// A message and the bytes after it. Memory is taken only as they arrive.
pub async fn read_frame<T: DeserializeOwned>(stream: &mut RecvStream, most_bytes: usize) -> Result<(T, Vec<u8>)> {
    let mut length = [0; 4];
    stream.read_exact(&mut length).await?;
    let (length, mut bytes) = (u32::from_le_bytes(length) as usize, Vec::new());
    ensure!(length <= most_bytes, "a message of {length} bytes is past the limit of {most_bytes}");
    while bytes.len() < length {
        bytes.extend_from_slice(
            &stream.read_chunk(length - bytes.len(), true).await?.context("a message is cut short")?.bytes,
        );
    }
    let (message, tail) = postcard::take_from_bytes(&bytes).context("a message is malformed")?;
    bytes.drain(..length - tail.len());
    Ok((message, bytes))
}

/// Allows so many things a second, and a burst of more.
pub struct Allowance {
    per_s: f64,
    burst: f64,
    left: f64,
    since: Instant,
}

impl Allowance {
    pub fn new(per_s: u32, burst: u32) -> Self {
        Self { per_s: per_s.into(), burst: burst.into(), left: burst.into(), since: Instant::now() }
    }

    pub fn take(&mut self) -> bool {
        let passed: Duration = std::mem::replace(&mut self.since, Instant::now()).elapsed();
        self.left = (self.left + passed.as_secs_f64() * self.per_s).min(self.burst);
        let is_allowed = self.left >= 1.0;
        self.left -= f64::from(u8::from(is_allowed));
        is_allowed
    }
}
