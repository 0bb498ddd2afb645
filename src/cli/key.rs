//! `opencomb key`

use anyhow::{Result, ensure};

use super::output::{Format, advise, local_time, note, say};
use crate::base::text;
use crate::client::Client;
use crate::protocol::{
    KeyList, KeyRevoke, KeyRotate, KeyShow, KeyVouch, Signed, SignedState, SigningKey, listed,
};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List every author's keys
    List(Format),
    /// List the documents in force that a key sealed
    Show {
        fingerprint: String,
        /// Also those that are no longer in force
        #[arg(long)]
        past: bool,
        /// Print each one's text
        #[arg(long)]
        text: bool,
        #[command(flatten)]
        format: Format,
    },
    /// Give an author, such as `ruche` or `bee:scribe`, a new key; the old one's seals still hold
    Rotate { author: String },
    /// Stop trusting a key, and all that it sealed; `key show` says what that is
    Revoke {
        fingerprint: String,
        /// Why, for the journal
        #[arg(long)]
        reason: String,
    },
    /// Countersign documents that a revoked key sealed, so that they hold again
    Vouch {
        fingerprint: String,
        /// As `key show` gives them
        #[arg(required_unless_present = "all")]
        ids: Vec<String>,
        /// Every one that is blocked
        #[arg(long, conflicts_with = "ids")]
        all: bool,
    },
}

pub fn run(command: Command, client: &Client) -> Result<()> {
    match command {
        Command::List(format) => {
            let keys: Vec<SigningKey> = client.call(KeyList)?;
            let header = ["AUTHOR", "STATE", "FINGERPRINT", "MADE", "ENDED", "REASON"];
            format.list(&keys, "Nothing has been sealed yet.", header, |key| {
                [
                    key.author.to_string(),
                    key.state.to_string(),
                    key.id.clone(),
                    local_time(key.made),
                    key.ended.map(local_time).unwrap_or_default(),
                    key.reason.clone().unwrap_or_default(),
                ]
            })
        }
        Command::Show { fingerprint, past, text, format } => {
            let signed: Vec<Signed> = client.call(KeyShow { fingerprint, past, text })?;
            list(&signed, format)?;
            signed.iter().filter(|_| text && !format.json).try_for_each(|signed| {
                // Indented, so that no text can pass for the next one's heading.
                let lines =
                    signed.text.iter().flat_map(|text| text.lines()).map(|line| format!("\n  {line}"));
                say(format!("\n{} {}{}", signed.id, signed.path.display(), lines.collect::<String>()))
            })
        }
        Command::Rotate { author } => say(client.call(KeyRotate { author: author.into() })?.id),
        Command::Revoke { fingerprint, reason } => {
            let keys: Vec<SigningKey> = client.call(KeyList)?;
            let key = keys.iter().find(|key| key.id.ends_with(&fingerprint));
            let blocked: Vec<Signed> = client.call(KeyRevoke { fingerprint, reason })?;
            list(&blocked, Format { json: false })?;
            if !blocked.is_empty() {
                note(
                    "These are blocked, and their bees paused. Replace each, or `opencomb key vouch` for it.",
                );
            }
            if let Some(bee) = key.and_then(|key| key.author.as_bee()) {
                note(format!("Read `opencomb horizon show {bee}` before you resume it."));
            }
            Ok(())
        }
        Command::Vouch { fingerprint, mut ids, all } => {
            if all {
                let show = KeyShow { fingerprint: fingerprint.clone(), past: false, text: false };
                let signed = client.call(show)?.into_iter();
                ids.extend(
                    signed.filter(|signed| signed.state == SignedState::Blocked).map(|signed| signed.id),
                );
                ensure!(!ids.is_empty(), "nothing that this key sealed is blocked");
            }
            let documents = text::count(ids.len() as u64, "document");
            client.call(KeyVouch { fingerprint, ids })?;
            advise(format!("You have vouched for {documents}. `opencomb bee resume` lets a paused bee fly."))
        }
    }
}

fn list(signed: &[Signed], format: Format) -> Result<()> {
    let header = ["ID", "STATE", "DOCUMENT", "SEALED", "BEES"];
    format.list(
        signed,
        "Nothing in force bears this key's seal; `key show --past` lists the rest.",
        header,
        |signed| {
            [
                signed.id.clone(),
                signed.state.to_string(),
                signed.path.display().to_string(),
                local_time(signed.sealed),
                listed(&signed.bees),
            ]
        },
    )
}
