//! Starts the stages that missions wait in: checks side by side, one merge at a time for each project, one cleaning at a time.

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::sync::watch;
use tokio::task::spawn_blocking;
use tokio_util::sync::CancellationToken;

use super::check::{Checker, Workplace};
use super::cleaning::Cleaning;
use super::merge::Merge;
use super::pull_request::PullRequestPlan;
use crate::base::{disk, text};
use crate::git::project::Source;
use crate::model::ids::{CheckId, MissionId, ProjectId};
use crate::protocol::{CheckResult, CheckState, Delivery, LineKind, LogId, Mission, Stage};
use crate::ruche::logs::{Log, Progress};
use crate::ruche::{Ruche, Staged};
use crate::supervisor::events::{Event, StageEnd, StageOutcome};
use crate::supervisor::launcher::Launcher;
use crate::supervisor::projects::Access;

type Task = BoxFuture<'static, Result<StageOutcome>>;

#[derive(Default)]
pub struct Stages {
    running: HashMap<MissionId, Running>,
}

struct Running {
    stage: Stage,
    project: Option<ProjectId>,
    cancel: CancellationToken,
    log: Option<(CheckId, Arc<Log>)>,
}

impl Stages {
    /// With no room on the disk, only a cleaning starts.
    pub fn start_due(&mut self, launcher: &mut Launcher, has_room: bool) -> Result<()> {
        let ruche = launcher.ruche;
        let mut staged = ruche.deliveries().staged()?;
        if !staged.iter().any(|staged| staged.stage == Stage::Cleaning)
            && let Some(mission) = ruche.clones().next_to_clean()?
        {
            ruche.deliveries().enter(mission, Stage::Cleaning)?;
            staged.push(Staged { mission, stage: Stage::Cleaning, project: None });
        }
        for staged in staged.into_iter().filter(|staged| has_room || staged.stage == Stage::Cleaning) {
            let alike = self.running.values().filter(|running| running.stage == staged.stage);
            let has_place = match staged.stage {
                Stage::Checking => alike.count() < ruche.config.supervisor.max_in_flight.get(),
                _ => alike.into_iter().all(|running| running.project != staged.project),
            };
            if has_place && !self.running.contains_key(&staged.mission) {
                self.start(launcher, &staged)?;
            }
        }
        Ok(())
    }

    /// Says whether it was running.
    pub fn cancel(&self, mission: MissionId) -> bool {
        self.running.get(&mission).inspect(|running| running.cancel.cancel()).is_some()
    }

    pub fn cancel_all(&self) {
        self.running.values().for_each(|running| running.cancel.cancel());
    }

    /// Gives the size of its log.
    pub fn remove(&mut self, mission: MissionId) -> u64 {
        self.running
            .remove(&mission)
            .and_then(|running| running.log)
            .map_or(0, |(_, log)| log.progress().borrow().size)
    }

    pub fn logs(&self) -> impl Iterator<Item = LogId> {
        self.running.values().filter_map(|running| Some(LogId::Check(running.log.as_ref()?.0)))
    }

    pub fn progress(&self, check: CheckId) -> Option<watch::Receiver<Progress>> {
        self.running
            .values()
            .filter_map(|running| running.log.as_ref())
            .find(|(id, _)| *id == check)
            .map(|(_, log)| log.progress())
    }

    fn start(
        &mut self,
        launcher: &mut Launcher,
        &Staged { mission: id, stage, project }: &Staged,
    ) -> Result<()> {
        let (ruche, cancel) = (launcher.ruche, CancellationToken::new());
        let mission = ruche.missions().get(id)?;
        let place = matches!(stage, Stage::Checking | Stage::Merging)
            .then(|| workplace(ruche, id, &cancel))
            .transpose()?;
        let task = match &place {
            Some(place) if stage == Stage::Checking => check(launcher, &mission, place),
            Some(place) => merge(launcher, &mission, place),
            None if stage == Stage::Cleaning => Cleaning::of(ruche, launcher.confiner, &mission)
                .map(|cleaning| cleaning.run().map(|gone| gone.map(StageOutcome::Cleaned)).boxed()),
            None => access(ruche, &mission, &cancel)
                .and_then(|access| PullRequestPlan::of(ruche, access, &mission))
                .map(|plan| plan.run().map(|pull| pull.map(StageOutcome::PullRequested)).boxed()),
        };
        let commit = commit_of(ruche, &mission)?;
        let log = place.as_ref().map(|place| (place.id, place.log.clone()));
        let project = project.filter(|_| stage != Stage::Cleaning);
        self.running.insert(id, Running { stage, project, cancel: cancel.clone(), log });
        let mailbox = launcher.mailbox.clone();
        tokio::spawn(async move {
            let ran = AssertUnwindSafe(async { task?.await }).catch_unwind().await;
            let ran = ran
                .unwrap_or_else(|_| Err(anyhow!("the supervisor failed; see supervisor.log in the ruche")));
            let outcome = match (ran, &place) {
                (Ok(StageOutcome::Checked(..)) | Err(_), _)
                    if cancel.is_cancelled() && stage != Stage::Cleaning =>
                {
                    StageOutcome::Stopped
                }
                (Ok(outcome), _) => outcome,
                (Err(error), Some(place)) if stage == Stage::Checking => StageOutcome::Checked(
                    CheckResult {
                        state: CheckState::Error,
                        commit,
                        reason: Some(format!("{error:#}")),
                        id: place.id,
                    },
                    None,
                ),
                (Err(error), _) if stage == Stage::Cleaning => {
                    tracing::warn!(mission = %id, "its clone is kept: {error:#}");
                    StageOutcome::Cleaned(false)
                }
                (Err(error), _) => StageOutcome::Refused(format!("{error:#}"), None),
            };
            if let Some(Workplace { folder, log, .. }) = place {
                let _ = spawn_blocking(move || disk::remove_folder(&folder)).await;
                let (kind, line) = last_line(&outcome);
                log.close(kind, &line);
            }
            mailbox.send(Event::StageEnded(Box::new(StageEnd { mission: id, stage, outcome })));
        });
        Ok(())
    }
}

fn workplace(ruche: &Ruche, mission: MissionId, cancel: &CancellationToken) -> Result<Workplace> {
    let id = ruche.deliveries().begin_check(mission)?;
    let log =
        Log::open(&ruche.layout.log(&LogId::Check(id)), (ruche.config.logs.max_mib.get() as u64) << 20)?;
    Ok(Workplace { id, folder: ruche.layout.scratch_folder()?, log: Arc::new(log), cancel: cancel.clone() })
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

fn check(launcher: &mut Launcher, mission: &Mission, place: &Workplace) -> Result<Task> {
    let (ruche, id) = (launcher.ruche, mission.id);
    let access = access(ruche, mission, &place.cancel)?;
    access.project.settings.check.as_ref().context("its project no longer has a check")?;
    let mut checker = Checker::new(launcher, mission, &access.project, place)?;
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
        anyhow::Ok(())
    };
    Ok(Box::pin(async move {
        spawn_blocking(bring).await??;
        let (check, feedback) = checker.check(&commit, &upstream).await;
        Ok(StageOutcome::Checked(check, feedback))
    }))
}

fn merge(launcher: &mut Launcher, mission: &Mission, place: &Workplace) -> Result<Task> {
    let (ruche, id, log) = (launcher.ruche, mission.id, place.log.clone());
    let access = access(ruche, mission, &place.cancel)?;
    mission.cargo.project.iter().try_for_each(|terms| access.require_branch_of(terms))?;
    log.line(
        LineKind::Note,
        &format!("merge starts: mission {id}, into {} of {}", access.branch(), access.project.name),
    );
    let checker = access
        .project
        .settings
        .check
        .as_ref()
        .map(|_| Checker::new(launcher, mission, &access.project, place))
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
        teinte: ruche.clones().marks(id)?.teinte,
    };
    Ok(Box::pin(async move { merge.run(checker, &log).await }))
}

fn last_line(outcome: &StageOutcome) -> (LineKind, String) {
    match outcome {
        StageOutcome::Checked(check, _) => (
            if check.state == CheckState::Passed { LineKind::Note } else { LineKind::Error },
            format!("check {}", check.words()),
        ),
        StageOutcome::Merged(tip) => {
            (LineKind::Note, format!("merged: the branch is at {}", text::commit(tip)))
        }
        StageOutcome::Refused(obstacle, _) => (LineKind::Error, format!("not merged: {obstacle}")),
        _ => (LineKind::Note, "stopped".to_owned()),
    }
}
