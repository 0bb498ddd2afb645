//! The work that takes long: several requests, or the user's own files.
//! It never runs on the screen's thread.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use anyhow::{Context, Result};
use jiff::ZonedDateTime;
use serde_json::{Value, json, to_value};

use super::fetch::Fetch;
use crate::base::disk;
use crate::client::Client;
use crate::client::mission_transfer::{self, Proposal};
use crate::model::ids::MissionId;
use crate::protocol::{LogFind, LogId, MissionWait, Request};

#[derive(Debug, PartialEq)]
pub enum Task {
    /// One whose answer comes only at the end of some work.
    Request(Box<Request>),
    /// One that queues a check, a merge or a push. The answer is the mission, once that is over.
    Queue {
        mission: MissionId,
        request: Box<Request>,
    },
    Fetch(Box<Fetch>),
    Propose(Box<Proposal>),
    Diff(MissionId),
    Take {
        mission: MissionId,
        tip: String,
        into: Option<PathBuf>,
    },
    SaveLog(LogId),
    /// Goes round at an end. The answer is the offset, and whether it did.
    Find(LogFind),
}

impl Task {
    pub fn run(self, client: &Client, report: impl Fn(String)) -> Result<Value> {
        Ok(match self {
            Self::Request(request) => send(client, &request)?,
            Self::Queue { mission, request } => {
                send(client, &request)?;
                send(client, &MissionWait::until_settled(mission).into())?
            }
            Self::Fetch(fetch) => to_value(fetch.run(client, report)?)?,
            Self::Propose(proposal) => to_value(mission_transfer::propose(client, *proposal)?)?,
            Self::Diff(mission) => to_value(mission_transfer::diff(client, mission, None)?)?,
            Self::Take { mission, tip, into } => mission_transfer::take(
                client,
                mission,
                &mission_transfer::Wanted { side: None, tip: Some(&tip), into: into.as_deref() },
            )?
            .into(),
            Self::SaveLog(log) => save(client, &log)?.into(),
            Self::Find(find) => match client.call(find.clone())? {
                Some(offset) => json!([offset, false]),
                None => {
                    let from = if find.backwards { u64::MAX } else { 0 };
                    json!([client.call(LogFind { from, ..find })?, true])
                }
            },
        })
    }
}

pub fn send(client: &Client, request: &Request) -> Result<Value> {
    let channel = client.channel()?;
    channel.send(request)?;
    channel.receive()
}

/// The user does not choose the path: an account that has no shell must not get one by saving a bee's lines as `.profile`.
fn save(client: &Client, log: &LogId) -> Result<String> {
    let folder = std::env::home_dir().context("this account has no home")?.join("opencomb-logs");
    disk::private_folder(&folder)?;
    let path = folder.join(format!(
        "{}-{}.log",
        log.file_stem(),
        ZonedDateTime::now().strftime("%Y%m%d-%H%M%S%.3f")
    ));
    let file = File::options().write(true).create_new(true).mode(0o600).open(&path);
    let mut file = BufWriter::new(file.with_context(|| format!("cannot make {}", path.display()))?);
    let saved = client
        .read_log(log, false, |text| Ok(file.write_all(text.as_bytes())?))
        .and_then(|()| Ok(file.flush()?));
    saved.inspect_err(|_| drop(std::fs::remove_file(&path))).context("the log is not saved")?;
    Ok(path.display().to_string())
}
