//! `opencomb mission rework`, `check`, `merge`, `pr` and `discard`

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::several::{all, distinct};
use crate::cli::input;
use crate::cli::output::{note, say};
use crate::client::Client;
use crate::model::ids::MissionId;
use crate::model::mission::LARGEST;
use crate::protocol::{
    CheckState, Delivery, Mission, MissionCheck, MissionDiscard, MissionMerge, MissionPr, MissionRework,
    MissionShow, MissionWait, PullState,
};

#[derive(clap::Args)]
pub struct Rework {
    id: MissionId,
    /// What to change, or - for standard input
    #[arg(allow_hyphen_values = true)]
    text: String,
    /// Raise its budget to this many dollars in all
    #[arg(long, value_name = "N")]
    dollars: Option<f64>,
    /// Raise its budget to this many tokens in all
    #[arg(long, value_name = "N")]
    tokens: Option<u64>,
    /// First merge the project's branch into its clone; after a refused merge, that is done anyway
    #[arg(long)]
    update: bool,
}

#[derive(clap::Args)]
pub struct Several {
    #[arg(required = true, value_name = "ID")]
    ids: Vec<MissionId>,
    /// Only if this is still the last commit of its branch
    #[arg(long, value_name = "COMMIT")]
    tip: Option<String>,
}

#[derive(clap::Args)]
pub struct Pr {
    id: MissionId,
    /// Only if this is still the last commit of its branch
    #[arg(long, value_name = "COMMIT")]
    tip: Option<String>,
    /// A CI file that the branch changes, and that you have read
    #[arg(long, value_name = "FILE")]
    allow_ci: Vec<String>,
}

pub fn rework(Rework { id, text, dollars, tokens, update }: Rework, client: &Client) -> Result<()> {
    let text = if text == "-" { input::text(Path::new("-"), LARGEST)? } else { text };
    let mission = client.call(MissionRework { id, text, tokens, dollars, update, reviewed: None })?;
    say(format!("Mission {id} is back with {}.", mission.bee))
}

pub fn check(id: MissionId, client: &Client) -> Result<()> {
    client.call(MissionCheck { id })?;
    let Mission { check, state, .. } = client.call(MissionWait::until_settled(id))?;
    let check = check.with_context(|| format!("mission {id} is {state}, and was not checked"))?;
    ensure!(check.state == CheckState::Passed, "check {}; see `opencomb mission logs {id}`", check.words());
    say(format!("Check {}.", check.words()))
}

pub fn merge(several: &Several, client: &Client) -> Result<()> {
    let mut ids = several.ids()?;
    // A mission is always newer than those that it comes after.
    let comes_after = |id: &MissionId| {
        client.call(MissionShow { id: *id }).is_ok_and(|detail| !detail.mission.after().is_empty())
    };
    if ids.iter().any(comes_after) {
        ids.sort();
    }
    let queued: Vec<_> =
        ids.iter().map(|&id| (id, client.call(MissionMerge { id, tip: several.tip.clone() }))).collect();
    let merged = queued.into_iter().map(|(id, queued)| {
        let mission = queued.and_then(|()| client.call(MissionWait::until_settled(id)))?;
        ensure!(
            mission.delivery == Some(Delivery::Merged),
            "mission {id} was not merged: {}",
            mission.obstacle.unwrap_or_default()
        );
        let into = mission
            .cargo
            .project
            .map(|terms| format!(" into {} of {}", terms.branch, terms.name))
            .unwrap_or_default();
        say(format!(
            "Mission {id} is merged{into}{}.",
            if mission.check.is_none() { ", not checked" } else { "" }
        ))
    });
    all(merged, "merged")
}

pub fn pull_request(Pr { id, tip, allow_ci }: Pr, client: &Client) -> Result<()> {
    client.call(MissionPr { id, tip, allow_ci })?;
    note("The forge may run this code, and the scripts that its CI calls, with the repository's secrets.");
    match client.call(MissionWait::until_settled(id))? {
        Mission { obstacle: None, pull_request: Some(pull), .. } => say(pull.url),
        Mission { obstacle, .. } => {
            bail!("mission {id} has no pull request of this commit: {}", obstacle.unwrap_or_default())
        }
    }
}

pub fn discard(several: &Several, client: &Client) -> Result<()> {
    let discarded = several.ids()?.into_iter().map(|id| {
        client.call(MissionDiscard { id, tip: several.tip.clone() })?;
        let mission = client.call(MissionWait::until_settled(id))?;
        for pull in mission.pull_request.iter().filter(|pull| pull.state == PullState::Open) {
            note(format!("Its pull request is still open; close it at {}.", pull.url));
        }
        say(format!("Mission {id} is discarded."))
    });
    all(discarded, "discarded")
}

impl Several {
    fn ids(&self) -> Result<Vec<MissionId>> {
        let ids = distinct(&self.ids);
        ensure!(self.tip.is_none() || ids.len() == 1, "--tip is about one mission; name only that one");
        Ok(ids)
    }
}
