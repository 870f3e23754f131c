//! All that it takes to join a world, as one word.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};

pub type Fingerprint = [u8; 32];
pub type Token = [u8; 16];

/// Whoever has it can edit the world. It has no `Debug`, so that it gets into no message by mistake.
#[derive(Clone, PartialEq)]
pub struct Invite {
    /// `HOST:PORT`.
    pub address: String,
    /// SHA-256 of the server's certificate.
    pub(super) fingerprint: Fingerprint,
    pub(super) token: Token,
}

impl Invite {
    /// What every invite starts with.
    const SCHEME: &str = "timberline://";

    /// Whether `text` is meant as an invite, be it a whole one or not.
    fn is_like(text: &str) -> bool {
        unwrapped(text).get(..Self::SCHEME.len()).is_some_and(|start| start.eq_ignore_ascii_case(Self::SCHEME))
    }
}

/// Mail and chat programs break long words, and put brackets and full stops around them.
fn unwrapped(text: &str) -> String {
    let word = String::from_iter(text.split_whitespace());
    word.trim_matches(['<', '>', '"', '\'', '`', '(', ')', '.', ',', '/']).to_owned()
}

impl FromStr for Invite {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        ensure!(Self::is_like(text), "this is no invite; one starts with {}, and the host has it", Self::SCHEME);
        let parse = |word: String| {
            let (address, secret) = word[Self::SCHEME.len()..].split_once('/')?;
            address.rsplit_once(':').filter(|(host, port)| !host.is_empty() && port.parse::<u16>().is_ok())?;
            let secret = BASE64_URL_SAFE_NO_PAD.decode(secret).ok()?;
            let (fingerprint, token) = secret.split_first_chunk()?;
            Some(Self { address: address.into(), fingerprint: *fingerprint, token: token.try_into().ok()? })
        };
        parse(unwrapped(text)).context("the invite is cut short or garbled; copy all of it again")
    }
}

impl fmt::Display for Invite {
    fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
        let secret = BASE64_URL_SAFE_NO_PAD.encode([&self.fingerprint[..], &self.token].concat());
        write!(to, "{}{}/{secret}", Self::SCHEME, self.address)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_invite_survives_mail_and_a_damaged_one_is_refused_without_being_shown() {
        let invite = Invite { address: "[::1]:4433".into(), fingerprint: [251; 32], token: [7; 16] };
        let text = invite.to_string();
        let (start, end) = text.split_at(40);
        for sent in [format!(" <{text}>.\r\n"), format!("{start}\n  {end}"), text.replace("timber", "TIMBER")] {
            assert!(sent.parse::<Invite>().unwrap() == invite, "{sent}");
        }
        for length in 0..text.len() {
            let error = text[..length].parse::<Invite>().err().unwrap().to_string();
            assert!(error.contains("invite") && !error.contains("-_v7"), "{error}");
        }
    }

    #[test]
    fn fuzzed_invites_are_read_or_refused() {
        let invite = Invite { address: "[::1]:4433".into(), fingerprint: [251; 32], token: [7; 16] };
        crate::fuzzing::fuzz_text(500, "invite", &[&invite.to_string()], str::parse::<Invite>);
    }
}
