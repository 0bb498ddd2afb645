//! The work that takes several requests, or the user's own files. It runs off the screen's thread.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::os::unix::fs::OpenOptionsExt;

use anyhow::{Context, Result};
use jiff::ZonedDateTime;
use serde_json::{Value, json, to_value};

use super::event::Errand;
use crate::base::disk;
use crate::client::{Client, mission_transfer};
use crate::protocol::{LogFind, LogId};

pub fn run(errand: Errand, client: &Client) -> Result<Value> {
    Ok(match errand {
        Errand::Request(request) => {
            let channel = client.channel()?;
            channel.send(&request)?;
            channel.receive()?
        }
        Errand::Propose(proposal) => to_value(mission_transfer::propose(client, proposal)?)?,
        Errand::Diff(mission) => to_value(mission_transfer::diff(client, mission)?)?,
        Errand::Take { mission, tip } => mission_transfer::take(client, mission, Some(&tip))?.into(),
        Errand::Save(log) => save(client, &log)?.into(),
        Errand::Find { log, sought, from, backwards } => {
            let find =
                |from| client.call(LogFind { log: log.clone(), sought: sought.clone(), from, backwards });
            match find(from)? {
                Some(offset) => json!([offset, false]),
                None => json!([find(if backwards { u64::MAX } else { 0 })?, true]),
            }
        }
    })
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
