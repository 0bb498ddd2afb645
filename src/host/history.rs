//! What root has done to Cells, one file for each deed, until the supervisor has it in the journal.
//! Root never writes in the ruche, and no supervisor need be running.

use std::collections::HashSet;
use std::fs;

use anyhow::Result;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{path, stored};
use crate::base::name::Name;
use crate::base::{random, text};

pub const FOLDER: &str = "history";
/// The oldest go first. A supervisor that runs takes each within seconds.
const KEPT: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Add,
    Change,
    Disable,
    Enable,
    Verify,
    Remove,
    Restore,
    /// About every Cell, whatever the event's own is.
    Rules,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Event {
    pub time: Timestamp,
    /// Who ran sudo, or else `root`.
    pub by: String,
    pub action: Action,
    pub cell: Name,
    pub detail: String,
}

impl Event {
    /// A late entry says when the deed was done.
    pub fn words(&self, now: Timestamp) -> String {
        let Self { cell, detail, time, .. } = self;
        let deed = match self.action {
            Action::Add => format!("added the Cell {cell}: {detail}"),
            Action::Change => format!("changed the Cell {cell}: {detail}"),
            Action::Disable => format!("disabled the Cell {cell}"),
            Action::Enable => format!("enabled the Cell {cell}"),
            Action::Verify => format!("verified the Cell {cell}: {detail}"),
            Action::Remove => format!("removed the Cell {cell}, whose archive is {detail}"),
            Action::Restore => format!("restored the Cell {cell}, as it was at {detail}"),
            Action::Rules => format!("set the company rules (sha256 {detail})"),
        };
        if time.duration_until(now).abs().as_secs() < 60 { deed } else { format!("{deed} ({time:.0})") }
    }
}

pub fn add(action: Action, cell: &Name, detail: &str) -> Result<()> {
    let by = std::env::var("SUDO_USER")
        .map_or("root".to_owned(), |user| text::shorten(&text::one_line(&user), 64));
    let event =
        Event { time: Timestamp::now(), by, action, cell: cell.clone(), detail: text::shorten(detail, 2000) };
    // A count keeps them in order whatever the clock does, and the rest tells two hosts' apart.
    let ids = ids();
    let last: u64 = ids.last().and_then(|id| id.split('-').next()?.parse().ok()).unwrap_or(0);
    stored::write(&file(&format!("{:010}-{}", last + 1, hex::encode(random::bytes::<8>()?))), &event)?;
    ids.iter().rev().skip(KEPT).for_each(|id| drop(fs::remove_file(file(id))));
    Ok(())
}

/// Oldest first, each with its id, and a message for each that cannot be read.
pub fn other_than(known: &HashSet<String>) -> (Vec<(String, Event)>, Vec<String>) {
    let (mut events, mut problems) = (Vec::new(), Vec::new());
    for id in ids().into_iter().filter(|id| !known.contains(id)) {
        match stored::read(&file(&id)) {
            Ok(event) => events.extend(event.map(|event| (id, event))),
            Err(error) => problems.push(format!("{error:#}")),
        }
    }
    (events, problems)
}

fn ids() -> Vec<String> {
    let entries = fs::read_dir(path(FOLDER)).into_iter().flatten().flatten();
    let mut ids: Vec<_> = entries
        .filter_map(|entry| Some(entry.file_name().to_str()?.strip_suffix(".toml")?.to_owned()))
        .collect();
    ids.sort();
    ids
}

fn file(id: &str) -> std::path::PathBuf {
    path(FOLDER).join(format!("{id}.toml"))
}
