//! Shared worlds: a [`Server`] that orders, checks and stores edits, and a [`Client`] for each user, over QUIC.
//!
//! `docs/sharing.md` describes how they work together, and their limits.

mod client;
mod invite;
mod protocol;
mod quic;
mod server;
#[cfg(test)]
mod tests;

pub use client::{Client, News, Peer, Progress};
pub use invite::Invite;
pub use protocol::{Line, MAX_CHAT_CHARS, MAX_NAME_CHARS, Presence};
pub use server::{Hosting, Server};
