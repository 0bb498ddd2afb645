//! One stage of one mission: what it reads of the ruche before it starts, and the outcome that it always ends with.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;

use super::check::{Checker, Workplace};
use super::cleaning::Cleaning;
use super::merge::Merge;
use super::pull_request::PullRequestPlan;
use super::step_merge::StepMerge;
use crate::base::{disk, text};
use crate::git::project::Source;
use crate::model::ids::{CheckId, MissionId};
use crate::protocol::{CheckResult, CheckState, Delivery, LineKind, LogId, Mission, Stage};
use crate::ruche::Ruche;
use crate::ruche::logs::Log;
use crate::supervisor::events::StageOutcome;
use crate::supervisor::launcher::Launcher;
use crate::supervisor::projects::Access;

type Work = BoxFuture<'static, Result<StageOutcome>>;

pub struct StageTask {
    stage: Stage,
    /// Or why it cannot start, which is its outcome.
    work: Result<Work>,
    place: Option<Workplace>,
    commit: String,
    cancel: CancellationToken,
}

impl StageTask {
    pub fn of(
        launcher: &mut Launcher,
        mission: &Mission,
        stage: Stage,
        cancel: &CancellationToken,
    ) -> Result<Self> {
        let ruche = launcher.ruche;
        let has_log = matches!(stage, Stage::Checking | Stage::Merging);
        let place = has_log.then(|| workplace(ruche, mission.id, cancel)).transpose()?;
        let work = match &place {
            Some(place) if stage == Stage::Checking => check(launcher, mission, place),
            Some(place) => merge(launcher, mission, place),
            None if stage == Stage::Cleaning => Cleaning::of(ruche, launcher.confiner, mission)
                .map(|cleaning| cleaning.run().map(|gone| gone.map(StageOutcome::Cleaned)).boxed()),
            None => access(ruche, mission, cancel)
                .and_then(|access| PullRequestPlan::of(ruche, access, mission))
                .map(|plan| plan.run().map(|pull| pull.map(StageOutcome::PullRequested)).boxed()),
        };
        Ok(Self { stage, work, place, commit: commit_of(ruche, mission)?, cancel: cancel.clone() })
    }

    pub fn log(&self) -> Option<(CheckId, Arc<Log>)> {
        self.place.as_ref().map(|place| (place.id, place.log.clone()))
    }

    pub async fn run(self) -> StageOutcome {
        let Self { stage, work, place, commit, cancel } = self;
        let ran = AssertUnwindSafe(async { work?.await }).catch_unwind().await;
        let ran =
            ran.unwrap_or_else(|_| Err(anyhow!("the supervisor failed; see supervisor.log in the ruche")));
        let outcome = match (ran, &place) {
            (Ok(StageOutcome::Checked(..) | StageOutcome::Refused(..)) | Err(_), _)
                if cancel.is_cancelled() =>
            {
                StageOutcome::Stopped
            }
            (Ok(outcome), _) => outcome,
            (Err(error), Some(place)) if stage == Stage::Checking => {
                let reason = Some(format!("{error:#}"));
                StageOutcome::Checked(
                    CheckResult { state: CheckState::Error, commit, reason, id: place.id },
                    None,
                )
            }
            (Err(error), _) if stage == Stage::Cleaning => {
                tracing::warn!("a clone is kept: {error:#}");
                StageOutcome::Cleaned(false)
            }
            (Err(error), _) => StageOutcome::Refused(format!("{error:#}"), None),
        };
        if let Some(Workplace { folder, log, .. }) = place {
            let _ = spawn_blocking(move || disk::remove_folder(&folder)).await;
            let (kind, line) = last_line(&outcome);
            log.close(kind, &line);
        }
        outcome
    }
}

fn workplace(ruche: &Ruche, mission: MissionId, cancel: &CancellationToken) -> Result<Workplace> {
    ruche.db.atomically(|| {
        let id = ruche.deliveries().begin_check(mission)?;
        let path = ruche.layout.log(&LogId::Check(id));
        // A crash may have left the log of a check that was never committed.
        let _ = std::fs::remove_file(&path);
        let log = Arc::new(Log::open(&path, (ruche.config.logs.max_mib.get() as u64) << 20)?);
        Ok(Workplace { id, folder: ruche.layout.scratch_folder()?, log, cancel: cancel.clone() })
    })
}

fn access(ruche: &Ruche, mission: &Mission, cancel: &CancellationToken) -> Result<Access> {
    let terms = mission.cargo.project.as_ref().context("it has no project")?;
    Ok(Access::of(ruche, terms.id)?.with_source(|source| Source { cancel: cancel.clone(), ..source }))
}

/// The last of its branch or, if its bee changed nothing, its base.
fn commit_of(ruche: &Ruche, mission: &Mission) -> Result<String> {
    Ok(ruche
        .results()
        .branches(mission.id)?
        .branch
        .map(|branch| branch.tip)
        .or(mission.base.clone())
        .unwrap_or_default())
}

fn check(launcher: &mut Launcher, mission: &Mission, place: &Workplace) -> Result<Work> {
    let (ruche, id) = (launcher.ruche, mission.id);
    let access = access(ruche, mission, &place.cancel)?;
    access.project.settings.check.as_ref().context("its project no longer has a check")?;
    let mut checker = Checker::new(launcher, mission, ruche.clones().marks(id)?, &access.project, place)?;
    let (commit, upstream) = (commit_of(ruche, mission)?, ruche.clones().started_work(id)?.upstream);
    let (branch, store, log) =
        (ruche.results().branches(id)?.branch, ruche.layout.store(id), place.log.clone());
    // Asking for a commit or a file by its hash would be a way out.
    let may_fetch = !ruche.clones().marks(id)?.confidential;
    log.line(
        LineKind::Note,
        &format!("check {} starts: mission {id}, project {}", place.id, access.project.name),
    );
    let bring = move || {
        let Some(branch) = branch else { return Ok(()) };
        let mirror = access.mirror()?;
        mirror.import(&branch, |sha256| store.open(sha256))?;
        for source in access.source().into_iter().filter(|_| may_fetch) {
            mirror
                .fetch_supplies(source, &branch.tip)?
                .iter()
                .for_each(|lack| log.line(LineKind::Note, &format!("its checkout lacks {lack}")));
        }
        if let Err(error) = mirror.tidy() {
            tracing::warn!("{error:#}");
        }
        anyhow::Ok(())
    };
    Ok(Box::pin(async move {
        spawn_blocking(bring).await??;
        let (check, feedback) = checker.check(&commit, &upstream).await;
        Ok(StageOutcome::Checked(check, feedback))
    }))
}

fn merge(launcher: &mut Launcher, mission: &Mission, place: &Workplace) -> Result<Work> {
    let (ruche, id, log) = (launcher.ruche, mission.id, place.log.clone());
    let access = access(ruche, mission, &place.cancel)?;
    if let Some(goal) = mission.goal() {
        return Ok(Box::pin(StepMerge::of(launcher, access, mission, goal, place)?.run()));
    }
    mission.cargo.project.iter().try_for_each(|terms| access.require_branch_of(terms))?;
    let marks = ruche.clones().marks(id)?;
    log.line(
        LineKind::Note,
        &format!("merge starts: mission {id}, into {} of {}", access.branch(), access.project.name),
    );
    let checker = access
        .project
        .settings
        .check
        .as_ref()
        .map(|_| Checker::new(launcher, mission, marks.clone(), &access.project, place))
        .transpose()?;
    let mut work = ruche.clones().started_work(id)?;
    work.borrowed.retain(|borrowed| {
        !ruche.missions().get(borrowed.mission).is_ok_and(|other| other.delivery == Some(Delivery::Merged))
    });
    let merge = Merge {
        access,
        mission: mission.clone(),
        branch: ruche.results().branches(id)?.branch.context("it has no branch")?,
        store: ruche.layout.store(id),
        work,
        teinte: marks.teinte,
    };
    Ok(Box::pin(async move { merge.run(checker, &log).await }))
}

fn last_line(outcome: &StageOutcome) -> (LineKind, String) {
    match outcome {
        StageOutcome::Checked(check, _) => (
            if check.state == CheckState::Passed { LineKind::Note } else { LineKind::Error },
            format!("check {}", check.words()),
        ),
        StageOutcome::Merged(tip, _) => {
            (LineKind::Note, format!("merged: the branch is at {}", text::commit(tip)))
        }
        StageOutcome::MergedIntoGoal(branch) => {
            (LineKind::Note, format!("merged: the goal's branch is at {}", text::commit(&branch.tip)))
        }
        StageOutcome::Refused(obstacle, _) => (LineKind::Error, format!("not merged: {obstacle}")),
        _ => (LineKind::Note, "stopped".to_owned()),
    }
}
