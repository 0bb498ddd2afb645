//! The work that takes long: several requests, or the user's own files.
//! It never runs on the screen's thread.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use anyhow::{Context, Result};
use jiff::ZonedDateTime;
use serde_json::{Value, json, to_value};

use super::batch::Batch;
use super::comments::{self, Comment};
use super::fetch::Fetch;
use super::picker::Folder;
use super::syntax::Excerpt;
use crate::base::disk;
use crate::base::name::Name;
use crate::client::mission_transfer::{self, Proposal};
use crate::client::{Client, release_transfer};
use crate::model::ids::MissionId;
use crate::protocol::{
    DiffScope, KeyList, KeyShow, KeyState, LARGEST_REQUEST, LogFind, LogId, MissionRework, MissionShow,
    MissionWait, Request, Signed, SignedState, SwarmletAdd, SwarmletTerms,
};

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
    Diff(MissionId, DiffScope),
    Colour(Vec<Excerpt>),
    /// The answer is all the comments that wait.
    Comment(comments::Edit),
    /// The comments are forgotten only once the rework that holds them is accepted.
    Rework(MissionRework, Vec<Comment>),
    Take {
        mission: MissionId,
        tip: String,
        into: Option<PathBuf>,
    },
    SaveLog(LogId),
    /// Of a mission with no branch. The answer is the folder.
    Export(MissionId),
    Batch(Batch),
    ListFolder(PathBuf),
    /// With the file that holds its source.
    AddSwarmlet(Name, PathBuf, Box<SwarmletTerms>),
    /// A folder of skills, and its version.
    Admit(PathBuf, String),
    /// The documents in force that revoked keys sealed, each after its key's fingerprint.
    ListBlocked,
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
            Self::Diff(id, scope) => {
                to_value(mission_transfer::changes(client, &client.call(MissionShow { id })?, scope, None)?)?
            }
            Self::Colour(excerpts) => to_value(Vec::from_iter(excerpts.iter().map(Excerpt::tokens)))?,
            Self::Comment(edit) => to_value(edit.store()?)?,
            Self::Rework(rework, sent) => {
                let mission = send(client, &rework.into())?;
                // The bee has them now, so the rework has not failed even if they stay on the disk.
                let _ = comments::Edit::Remove(sent).store();
                mission
            }
            Self::Take { mission, tip, into } => mission_transfer::take(
                client,
                mission,
                &mission_transfer::Wanted { side: None, tip: Some(&tip), into: into.as_deref() },
            )?
            .into(),
            Self::Export(mission) => export(client, mission)?.into(),
            Self::Batch(batch) => batch.run(client, report)?,
            Self::SaveLog(log) => save(client, &log)?.into(),
            Self::ListFolder(start) => to_value(Folder::read(&start)?)?,
            Self::AddSwarmlet(name, file, terms) => {
                let source = disk::read_text(&file, LARGEST_REQUEST / 2)?;
                client.call(SwarmletAdd { name, source, terms: *terms })?.into()
            }
            Self::Admit(folder, version) => to_value(release_transfer::admit(client, &folder, &version)?.1)?,
            Self::ListBlocked => to_value(blocked(client)?)?,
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

fn blocked(client: &Client) -> Result<Vec<(String, Signed)>> {
    let mut documents = Vec::new();
    for key in client.call(KeyList)?.iter().filter(|key| key.state == KeyState::Revoked) {
        let sealed = client.call(KeyShow { fingerprint: key.id.clone(), past: false, text: true })?;
        let blocked = sealed.into_iter().filter(|signed| signed.state == SignedState::Blocked);
        documents.extend(blocked.map(|signed| (key.id.clone(), signed)));
    }
    Ok(documents)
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

/// As in `save`, the user does not choose the path. The folder is always a new one.
fn export(client: &Client, id: MissionId) -> Result<String> {
    let results = std::env::home_dir().context("this account has no home")?.join("opencomb-results");
    disk::private_folder(&results)?;
    let mut folder = results.join(format!("mission-{id}"));
    if folder.symlink_metadata().is_ok() {
        folder.as_mut_os_string().push(ZonedDateTime::now().strftime("-%Y%m%d-%H%M%S%.3f").to_string());
    }
    let detail = client.call(MissionShow { id })?;
    mission_transfer::export(client, &detail, &folder)?;
    mission_transfer::mark_taken(client, &detail)?;
    Ok(folder.display().to_string())
}
