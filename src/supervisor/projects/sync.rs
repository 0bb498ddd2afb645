//! Brings back what has happened at a project's source: its branch, the state of its pull requests, and its issues.

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use tokio::task::{JoinHandle, spawn_blocking};

use super::access::Access;
use super::issues::sync_issues;
use crate::git::project::{ProjectMirror, Source};
use crate::model::author::Author;
use crate::model::ids::{MissionId, ProjectId};
use crate::protocol::{Delivery, PullRequest, PullState};
use crate::ruche::{Fetched, Ruche};
use crate::supervisor::events::{Fact, Synced};
use crate::supervisor::mailbox::Mailbox;
use crate::supervisor::proposals;

pub struct SyncPlan {
    pub access: Access,
    pulls: Vec<(MissionId, PullRequest)>,
}

/// Syncs the projects that take issues, or have a pull request open. The others are fetched when a mission needs them.
#[derive(Default)]
pub struct SyncTimer {
    last: Option<Timestamp>,
    task: Option<JoinHandle<()>>,
}

pub fn fetch(mirror: &ProjectMirror, source: &Source, branch: &str) -> Result<Fetched> {
    let tip = mirror.fetch(source, branch)?;
    Ok(Fetched { lacks: mirror.fetch_supplies(source, &tip)?, tip })
}

impl SyncPlan {
    pub fn of(ruche: &Ruche, id: ProjectId) -> Result<Self> {
        Ok(Self { access: Access::of(ruche, id)?, pulls: ruche.deliveries().open_pull_requests(id)? })
    }

    pub async fn run(self, mailbox: &Mailbox) -> Synced {
        let access = self.access.clone();
        let fetched = spawn_blocking(move || {
            let mirror = access.mirror()?;
            fetch(&mirror, access.source()?, access.branch())
                .and_then(|fetched| mirror.tidy().map(|()| fetched))
        });
        let mut synced =
            Synced::of(&self.access.project, fetched.await.unwrap_or_else(|panic| Err(panic.into())));
        if let Err(error) = self.read_pulls(&mut synced.pulls).await {
            synced.problem.get_or_insert(format!("cannot read its pull requests: {error:#}"));
        }
        if let Err(error) = sync_issues(&self.access, mailbox).await {
            synced.problem.get_or_insert(format!("cannot read its issues: {error:#}"));
        }
        synced
    }

    /// One that cannot be read does not hide the others.
    async fn read_pulls(&self, changed: &mut Vec<(MissionId, PullRequest)>) -> Result<()> {
        const MOST_FAILURES: usize = 3;
        let Some(forge) = self.pulls.first().map(|_| self.access.forge()).transpose()? else { return Ok(()) };
        let mut failures = Vec::new();
        for (mission, known) in &self.pulls {
            match forge.read(known.number).await {
                Ok(now) => changed.extend((now != *known).then_some((*mission, now))),
                Err(error) => failures.push(error),
            }
            if failures.len() == MOST_FAILURES {
                break;
            }
        }
        failures.into_iter().next().map_or(Ok(()), Err)
    }
}

impl SyncTimer {
    pub fn sync_if_due(&mut self, ruche: &Ruche, mailbox: &Mailbox) -> Result<()> {
        let period = SignedDuration::from_secs(ruche.config.projects.sync_seconds.get() as i64);
        let now = ruche.db.now();
        let is_early = self.last.is_some_and(|last| last.duration_until(now).abs() < period);
        if is_early || self.task.as_ref().is_some_and(|task| !task.is_finished()) {
            return Ok(());
        }
        self.last = Some(now);
        let mut plans = Vec::new();
        for project in ruche.projects().list()? {
            if !project.settings.issues.is_empty()
                || !ruche.deliveries().open_pull_requests(project.id)?.is_empty()
            {
                plans.extend(
                    SyncPlan::of(ruche, project.id).inspect_err(|error| tracing::error!("{error:#}")),
                );
            }
        }
        if plans.is_empty() {
            return Ok(());
        }
        let mailbox = mailbox.clone();
        self.task = Some(tokio::spawn(async move {
            for plan in plans {
                mailbox.record(Fact::ProjectSynced(Box::new(plan.run(&mailbox).await)));
            }
        }));
        Ok(())
    }
}

pub fn record_sync(
    ruche: &Ruche,
    Synced { project, revision, fetched, problem, pulls }: &Synced,
) -> Result<()> {
    ruche.db.atomically(|| {
        // What was found with older settings says nothing of the new.
        if ruche.projects().get(*project)?.revision == *revision {
            if let Some(fetched) = fetched {
                ruche.projects().record_fetch(*project, fetched)?;
                ruche.queue().release_held(*project)?;
            }
            problem.iter().try_for_each(|problem| ruche.projects().record_problem(*project, problem))?;
        }
        pulls.iter().try_for_each(|(mission, pull)| record_pull(ruche, *mission, pull))
    })
}

fn record_pull(ruche: &Ruche, id: MissionId, pull: &PullRequest) -> Result<()> {
    let mission = ruche.missions().get(id)?;
    if mission.stage.is_some()
        || mission.pull_request.as_ref().is_none_or(|known| known.number != pull.number)
    {
        return Ok(());
    }
    ruche.deliveries().set_pull_request(id, pull)?;
    let delivery = match pull.state {
        PullState::Open => return Ok(()),
        PullState::Merged => Delivery::Merged,
        PullState::Closed => Delivery::Discarded,
    };
    // Work that was added since the push is not in the pull request, and still waits.
    if mission.delivery == Some(Delivery::PullRequest) {
        ruche.deliveries().set_delivery(id, delivery)?;
    }
    ruche.clones().change_work(id, |work| work.must_catch_up |= delivery == Delivery::Merged)?;
    let what = format!("found {} {}, for {}", pull.url, pull.state, proposals::describe(&mission));
    ruche.journal().record(&Author::RUCHE, "pull_request", &what)
}
