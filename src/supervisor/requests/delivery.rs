//! Requests that decide on finished work. What takes time is queued as a stage, and its outcome is on the mission.

use anyhow::{Context, Result, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use tokio::task::spawn_blocking;

use super::conversation::{Conversation, Serve};
use super::entry::{Entry, Recorded};
use super::missions::{require_no_step, require_not_delivering};
use crate::base::{disk, text};
use crate::git::in_short;
use crate::git::project::ProjectMirror;
use crate::model::ids::MissionId;
use crate::model::mission::{Draft, Limits, is_commit};
use crate::model::vitals::{self, Amount, Level, Scope};
use crate::protocol::{
    Branch, Call, CheckState, CycleState, Delivery, FileRole, Mission, MissionCheck, MissionDiscard,
    MissionHistory, MissionMerge, MissionPr, MissionRework, MissionState, MissionTaken, PIECE, Stage,
};
use crate::ruche::Ruche;
use crate::supervisor::budgets;
use crate::supervisor::projects::Access;
use crate::supervisor::proposals::describe;
use crate::supervisor::state::State;

const MOST_HELD_COMMITS: usize = 1000;

macro_rules! served_by {
    ($($request:ty: $change:ident),*) => {$(
        impl Serve for $request {
            async fn serve(self, conversation: &mut Conversation) -> Result<<Self as Call>::Reply> {
                conversation.change(self, $change).await
            }
        }
    )*};
}

served_by!(
    MissionRework: rework,
    MissionCheck: check,
    MissionMerge: merge,
    MissionPr: pull_request,
    MissionDiscard: discard,
    MissionTaken: taken
);

fn rework(
    request: &MissionRework,
    state: &mut State,
    entry: &mut Entry<MissionRework>,
) -> Result<Recorded<Mission>> {
    let (ruche, id) = (&state.ruche, request.id);
    state.disk.require_room(ruche)?;
    let mission = ended(ruche, id)?;
    ensure!(
        mission.limits.schedule.is_none(),
        "mission {id} is a schedule; rework one of its rounds, or edit it"
    );
    ensure!(
        mission.decided_by.is_some() && mission.state != MissionState::Rejected,
        "mission {id} was never approved; edit it"
    );
    ensure!(!request.update || mission.project.is_some(), "mission {id} has no project to update it from");
    ensure!(request.reviewed.as_deref().is_none_or(is_commit), "`reviewed` takes the whole id of a commit");
    ruche.bees().get(&mission.bee)?;
    let limits = Limits {
        tokens: request.tokens.or(mission.limits.tokens),
        dollars: request.dollars.or(mission.limits.dollars),
        ..mission.limits.clone()
    };
    let draft = Draft::reworked(&ruche.missions().text(&mission)?, &request.text, &mission.title, limits)?;
    let reworked = ruche.approvals().rework(&mission, &draft, &entry.person.author())?;
    let budget_uses = budgets::budget_uses(ruche, &budgets::account(ruche, &mission.bee, Some(&reworked)))?;
    if let Level::Empty(Scope::Mission, reason) = vitals::level(&budget_uses, Amount::default()) {
        bail!("{reason}; raise its budget with --dollars or --tokens");
    }
    ruche.clones().change_work(id, |work| {
        (work.mends, work.is_mending) = (0, false);
        work.must_catch_up |= request.update;
    })?;
    ruche.results().note_review(&mission, request.reviewed.clone())?;
    entry.record(ruche, &describe(&reworked), reworked)
}

fn check(request: &MissionCheck, state: &mut State, entry: &mut Entry<MissionCheck>) -> Result<Recorded<()>> {
    let (ruche, id) = (&state.ruche, request.id);
    let mission = ended(ruche, id)?;
    let project = access(ruche, &mission)?.project;
    let name = &project.name;
    ensure!(
        project.settings.check.is_some(),
        "the project {name} has no check; give it one with `opencomb project set {name} --check CMD`"
    );
    ensure!(
        !matches!(mission.delivery, Some(Delivery::Merged | Delivery::Discarded)) && mission.stage.is_none(),
        "mission {id} is merged, discarded or being cleaned"
    );
    let last_cycle =
        ruche.cycles().latest_of(id, 1)?.pop().map(|cycle| ruche.cycles().get(cycle)).transpose()?;
    ensure!(
        mission.check.is_some() || last_cycle.is_some_and(|cycle| cycle.state == CycleState::Done),
        "the last cycle of mission {id} did not end well, so there is nothing to check; rework or retry it"
    );
    ruche.bees().get(&mission.bee)?;
    let had_result = mission.check.as_ref().is_some_and(|check| check.state != CheckState::Error);
    ruche.clones().change_work(id, |work| work.is_rechecking = had_result)?;
    ruche.approvals().reopen(&mission)?;
    ruche.deliveries().enter(id, Stage::Checking)?;
    entry.record(ruche, &describe(&mission), ())
}

fn merge(request: &MissionMerge, state: &mut State, entry: &mut Entry<MissionMerge>) -> Result<Recorded<()>> {
    let (ruche, id) = (&state.ruche, request.id);
    let (mission, branch, _) = deliverable(ruche, id, request.tip.as_deref())?;
    if let Some(check) = mission.check.as_ref().filter(|check| check.state == CheckState::Failed) {
        bail!(
            "mission {id} is red, and a red branch never merges: its check {}; rework it, or check it again",
            check.words()
        );
    }
    ensure!(
        mission.state == MissionState::Done,
        "mission {id} is {}, and only one that is done merges; rework it, or check it again",
        mission.state
    );
    ensure!(
        mission.delivery != Some(Delivery::Discarded),
        "mission {id} was discarded; rework it to bring it back"
    );
    if mission.delivery != Some(Delivery::Merged) {
        queue(ruche, &mission, Stage::Merging)?;
    }
    entry.record(ruche, &with_commit(&mission, &branch), ())
}

fn pull_request(
    request: &MissionPr,
    state: &mut State,
    entry: &mut Entry<MissionPr>,
) -> Result<Recorded<()>> {
    let (ruche, id) = (&state.ruche, request.id);
    let (mission, branch, access) = deliverable(ruche, id, request.tip.as_deref())?;
    access.forge()?;
    ensure!(mission.delivery != Some(Delivery::Merged), "mission {id} is merged already");
    ensure!(
        mission.delivery != Some(Delivery::Discarded) || mission.pull_request.is_some(),
        "mission {id} was discarded; rework it to bring it back"
    );
    for borrowed in ruche.clones().started_work(id)?.borrowed {
        let other = ruche.missions().get(borrowed.mission)?;
        ensure!(
            matches!(other.delivery, Some(Delivery::Merged | Delivery::PullRequest)),
            "mission {id} holds the work of mission {0}, which has not left this host; merge that first, or `opencomb mission pr {0}`",
            other.id
        );
    }
    require_ci_allowed(id, &branch, &request.allow_ci)?;
    queue(ruche, &mission, Stage::OpeningPullRequest)?;
    entry.record(ruche, &with_commit(&mission, &branch), ())
}

fn require_ci_allowed(id: MissionId, Branch { notable, .. }: &Branch, allowed: &[String]) -> Result<()> {
    let changed: Vec<_> =
        notable.flagged.iter().filter(|file| file.role == FileRole::Ci).map(|file| &file.path).collect();
    ensure!(
        !notable.flagged_is_cut || changed.len() < notable.flagged.len(),
        "mission {id} changes too many CI files to name; take its branch, and push it yourself"
    );
    let unnamed = in_short(changed.into_iter().filter(|path| !allowed.contains(path)));
    ensure!(
        unnamed.is_empty(),
        "mission {id} changes CI files, which the forge may run with the repository's secrets: {unnamed}. Nothing was \
         pushed. Read them, then name each with --allow-ci FILE"
    );
    Ok(())
}

fn discard(
    request: &MissionDiscard,
    state: &mut State,
    entry: &mut Entry<MissionDiscard>,
) -> Result<Recorded<()>> {
    let (ruche, id) = (&state.ruche, request.id);
    let mission = settled(ruche.missions().get(id)?)?;
    require_tip(ruche.results().branches(id)?.branch.as_ref(), request.tip.as_deref())?;
    ensure!(
        mission.delivery != Some(Delivery::Merged),
        "mission {id} is merged, so it cannot be discarded; revert it with Git"
    );
    ruche.deliveries().set_delivery(id, Delivery::Discarded)?;
    entry.record(ruche, &describe(&mission), ())
}

fn taken(request: &MissionTaken, state: &mut State, entry: &mut Entry<MissionTaken>) -> Result<Recorded<()>> {
    let (ruche, id) = (&state.ruche, request.id);
    let (mission, branch) = (ruche.missions().get(id)?, ruche.results().branches(id)?.branch);
    // A later cycle may have added to it since the client read it.
    let is_all = mission.state.has_ended() && branch.map(|branch| branch.tip) == request.tip;
    if is_all && mission.stage.is_none() && mission.delivery == Some(Delivery::Waiting) {
        ruche.deliveries().set_delivery(id, Delivery::Taken)?;
    }
    entry.record(ruche, &describe(&mission), ())
}

impl Serve for MissionHistory {
    async fn serve(self, conversation: &mut Conversation) -> Result<String> {
        let Self { id, have, offset } = self;
        ensure!(have.len() <= MOST_HELD_COMMITS, "`have` names at most {MOST_HELD_COMMITS} commits");
        if offset == 0 {
            let find = move |ruche: &Ruche| {
                let project = ruche
                    .missions()
                    .get(id)?
                    .cargo
                    .project
                    .with_context(|| format!("mission {id} has no project"))?;
                Ok((
                    ruche.layout.mirror(project.id),
                    ruche.clones().started_work(id)?.base,
                    ruche.layout.root.clone(),
                ))
            };
            let (mirror, base, folder) = conversation.read(move |state| find(&state.ruche)).await?;
            let pack = move || {
                let mut pack = tempfile::tempfile_in(folder)?;
                ProjectMirror::open(&mirror)?.write_history(&base, &have, &mut pack).map(|()| pack)
            };
            conversation.history = Some(spawn_blocking(pack).await??);
        }
        let pack = conversation.history.as_ref().context("start at offset 0")?;
        Ok(BASE64_STANDARD.encode(disk::read_piece(pack, offset, PIECE)?))
    }
}

fn ended(ruche: &Ruche, id: MissionId) -> Result<Mission> {
    let mission = ruche.missions().get(id)?;
    require_no_step(&mission).and_then(|()| settled(mission))
}

fn settled(mission: Mission) -> Result<Mission> {
    let id = mission.id;
    let advice = if mission.state == MissionState::Proposed {
        "approve or reject it"
    } else {
        "wait for it, or stop it"
    };
    ensure!(mission.state.has_ended(), "mission {id} has not ended: it is {}; {advice}", mission.state);
    require_not_delivering(&mission).map(|()| mission)
}

fn access(ruche: &Ruche, mission: &Mission) -> Result<Access> {
    let id = mission.id;
    let terms = mission.cargo.project.as_ref();
    Access::of(
        ruche,
        terms
            .with_context(|| {
                format!("mission {id} has no project; use `opencomb mission take {id}` or `export`")
            })?
            .id,
    )
}

fn deliverable(ruche: &Ruche, id: MissionId, tip: Option<&str>) -> Result<(Mission, Branch, Access)> {
    let mission = ended(ruche, id)?;
    let access = access(ruche, &mission)?;
    access.source().with_context(|| format!("mission {id} can only be taken or reworked"))?;
    mission.cargo.project.iter().try_for_each(|terms| access.require_branch_of(terms))?;
    ensure!(
        mission.limits.schedule.is_none(),
        "mission {id} is a schedule; `opencomb mission show {id}` lists its rounds"
    );
    let branch = ruche
        .results()
        .branches(id)?
        .branch
        .with_context(|| format!("mission {id} changed nothing, so it has no branch"))?;
    require_tip(Some(&branch), tip).map(|()| (mission, branch, access))
}

fn require_tip(branch: Option<&Branch>, tip: Option<&str>) -> Result<()> {
    let is_it = |tip: &str| branch.is_some_and(|branch| tip.len() >= 7 && branch.tip.starts_with(tip));
    ensure!(
        tip.is_none_or(is_it),
        "the branch is no longer at {}; read it again",
        text::one_line(text::commit(tip.unwrap_or_default()))
    );
    Ok(())
}

fn queue(ruche: &Ruche, mission: &Mission, stage: Stage) -> Result<()> {
    ensure!(
        mission.stage.is_none(),
        "the clone of mission {} is being cleaned; try again in a moment",
        mission.id
    );
    ruche.deliveries().enter(mission.id, stage)
}

fn with_commit(mission: &Mission, branch: &Branch) -> String {
    format!("{} (commit {})", describe(mission), branch.tip)
}
