//! `opencomb egress`

use std::collections::HashSet;

use anyhow::Result;
use serde::Serialize;

use super::output::{Format, advise, local_time, say};
use super::target::Target;
use crate::brain;
use crate::client::{Client, Watcher};
use crate::model::ids::HostRequestId;
use crate::protocol::{
    Decision, EgressDecide, EgressList, EgressRequests, HostRequest, Passage, PassageState,
};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List the latest connections, newest first
    List(Format),
    /// Print each connection as it opens and as it closes
    Follow,
    /// List the hosts that bees have asked for
    Requests(Format),
    /// Allow a requested host for the cycle that asked
    Allow {
        id: HostRequestId,
        /// Add it to the bee's allow list instead
        #[arg(long)]
        always: bool,
    },
    /// Add a requested host to the bee's deny rules
    Deny { id: HostRequestId },
    /// List the presets and their hosts
    Presets(Format),
}

#[derive(Serialize)]
struct Preset {
    name: &'static str,
    state: &'static str,
    allow: &'static [&'static str],
}

pub fn run(command: Command, target: &Target) -> Result<()> {
    match command {
        Command::List(format) => format.list(
            &target.connect()?.call(EgressList)?,
            "No bee has opened a connection since the supervisor started.",
            ["BEGAN", "BEE", "HOST", "VERDICT", "STATE", "SENT", "RECEIVED", "REASON"],
            row,
        ),
        Command::Follow => follow(&target.connect()?),
        Command::Requests(format) => format.list(
            &target.connect()?.call(EgressRequests)?,
            "No host is waiting for a decision.",
            ["ID", "STATE", "ASKED", "BEE", "HOST"],
            |request| {
                let HostRequest { id, state, asked, bee, .. } = request;
                [id.to_string(), state.to_string(), local_time(*asked), bee.to_string(), request.place()]
            },
        ),
        Command::Allow { id, always } => allow(&target.connect()?, id, always),
        Command::Deny { id } => target.connect()?.call(EgressDecide { id, decision: Decision::Deny }),
        Command::Presets(format) => {
            let presets: Vec<_> =
                brain::presets().map(|(name, allow)| Preset { name, state: "built_in", allow }).collect();
            format.list(&presets, "", ["NAME", "ALLOWS"], |preset| {
                [preset.name.to_owned(), preset.allow.join(" ")]
            })
        }
    }
}

fn allow(client: &Client, id: HostRequestId, always: bool) -> Result<()> {
    let allowed = client.call(EgressRequests)?.into_iter().find(|request| request.id == id);
    client
        .call(EgressDecide { id, decision: if always { Decision::Always } else { Decision::ThisCycle } })?;
    let Some(HostRequest { bee, target, .. }) = allowed else { return Ok(()) };
    let name = target.rsplit_once(':').map(|(name, _)| name);
    for request in client.call(EgressRequests)? {
        if request.bee == bee && request.address_of.as_deref() == name {
            let (address, flag) = (&request.target, if always { " --always" } else { "" });
            advise(format!(
                "{target} is at the private address {address}, which must be allowed too: `opencomb egress allow {}{flag}`.",
                request.id
            ))?;
        }
    }
    Ok(())
}

fn follow(client: &Client) -> Result<()> {
    let watcher = Watcher::start(client)?;
    let key = |passage: &Passage| (passage.id, passage.state == PassageState::Open);
    let mut printed = HashSet::new();
    loop {
        let Some(passages) = watcher.next_update()?.passages else { continue };
        for passage in passages.iter().rev().filter(|passage| !printed.contains(&key(passage))) {
            say(row(passage).into_iter().filter(|cell| !cell.is_empty()).collect::<Vec<_>>().join("  "))?;
        }
        printed = passages.iter().map(key).collect();
    }
}

fn row(passage: &Passage) -> [String; 8] {
    let (Passage { started, bee, target, verdict, state, reason, .. }, [sent, received]) =
        (passage, passage.volumes());
    let reason = reason.clone().unwrap_or_default();
    [
        local_time(*started),
        bee.to_string(),
        target.clone(),
        verdict.to_string(),
        state.to_string(),
        sent,
        received,
        reason,
    ]
}
