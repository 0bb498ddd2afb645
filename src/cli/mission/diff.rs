//! `opencomb mission diff` and `opencomb bee diff`

use anyhow::{Context, Result, ensure};

use crate::base::name::Name;
use crate::cli::output::{note, say};
use crate::client::Client;
use crate::client::mission_transfer::{self, Changes};
use crate::model::ids::MissionId;
use crate::protocol::{BeeShow, CycleShow, CycleState, DiffScope, MissionDetail, MissionShow, Right};

#[derive(clap::Args)]
pub struct Diff {
    id: MissionId,
    /// A side branch instead, as `mission show` names it
    #[arg(long, value_name = "NAME", group = "scope")]
    branch: Option<String>,
    /// Only what has changed since it was last sent back
    #[arg(long, group = "scope")]
    since_review: bool,
    /// What its cycle in flight would hand in now, committed or not
    #[arg(long, group = "scope")]
    so_far: bool,
}

pub fn print(Diff { id, branch, since_review, so_far }: Diff, client: &Client) -> Result<()> {
    let detail = client.call(MissionShow { id })?;
    let has_handed_in =
        detail.branch.is_some() || !detail.mission.cargo.has_clone() && !detail.made.is_empty();
    let scope = match (since_review, so_far) {
        (true, _) => DiffScope::SinceReview,
        (_, true) => DiffScope::SoFar,
        _ if branch.is_some() || !is_flying(&detail, client)? => DiffScope::Whole,
        _ if has_handed_in => {
            note("This is what it has handed in. A cycle is in flight, which --so-far shows.");
            DiffScope::Whole
        }
        _ => {
            note("It has handed in nothing yet. This is its cycle in flight, so far.");
            DiffScope::SoFar
        }
    };
    let Changes { branch, diff, is_cut, .. } =
        mission_transfer::changes(client, &detail, scope, branch.as_deref())?;
    let flagged = branch.iter().flat_map(|branch| &branch.notable.flagged);
    let flagged = flagged.map(|file| format!("! Read with care: {}", file.words()));
    match detail.mission.project {
        Some(_) => flagged.into_iter().try_for_each(say)?,
        None => flagged.for_each(note),
    }
    let diff = diff.trim_matches('\n');
    if diff.is_empty() {
        ensure!(
            scope != DiffScope::Whole,
            "no cycle of mission {id} has handed in a change; it is {}",
            detail.mission.state
        );
        note("No file has changed.");
        return Ok(());
    }
    say(diff)?;
    let advice = if branch.is_some() {
        "take the branch, and read it with Git"
    } else {
        "export its files once it has ended"
    };
    ensure!(!is_cut, "the diff is too long to show whole; {advice}");
    Ok(())
}

pub fn print_of_bee(name: Name, client: &Client) -> Result<()> {
    let bee = client.call(BeeShow { name })?;
    let cycle = bee.last_cycle.filter(|cycle| cycle.state == CycleState::Running).with_context(|| {
        format!("{} is not in flight; `opencomb mission diff ID` shows what it has handed in", bee.name)
    })?;
    print(Diff { id: cycle.mission, branch: None, since_review: false, so_far: true }, client)
}

/// An employee is told of no cycle.
fn is_flying(detail: &MissionDetail, client: &Client) -> Result<bool> {
    let may_watch = client.welcome.role.may(Right::Watch, client.welcome.read_only);
    match detail.cycle_ids.last().filter(|_| may_watch && !detail.mission.state.has_ended()) {
        Some(&id) => Ok(client.call(CycleShow { id })?.cycle.state == CycleState::Running),
        None => Ok(false),
    }
}
