//! Finds the commit that a mission of a project starts from, just before the cycle that needs it.

use anyhow::{Result, bail, ensure};
use jiff::SignedDuration;
use tokio_util::sync::CancellationToken;

use super::access::Access;
use super::step_start::StepStart;
use super::sync::fetch;
use crate::git::project::{Joined, ProjectMirror, Source};
use crate::model::alert_subject::AlertSubject;
use crate::model::ids::MissionId;
use crate::model::mission::ProjectTerms;
use crate::model::project::{Borrowed, Marks, SharedBranch, Work};
use crate::protocol::{Bee, Branch, Delivery, Mission, MissionState};
use crate::ruche::{Fetched, Ruche, Store};
use crate::supervisor::events::{NewAlert, Start};

const TRY_AGAIN_AFTER: SignedDuration = SignedDuration::from_secs(60);

pub struct StartPlan {
    access: Access,
    mission: Mission,
    pinned: Option<String>,
    /// Its own so far, if it only needs the project's newest commit.
    work: Option<Work>,
    borrowed: Vec<Borrowed>,
    /// The branches of the missions that it comes after.
    branches: Vec<(Branch, Store)>,
    marks: Marks,
    step: Option<StepStart>,
}

impl StartPlan {
    /// Whether the project must be fetched before this mission's next cycle.
    pub fn is_needed(ruche: &Ruche, mission: &Mission) -> Result<bool> {
        Ok(mission.project.is_some()
            && (is_fresh(ruche, mission)? || ruche.clones().started_work(mission.id)?.must_catch_up))
    }

    /// Fails if the mission can never start as it was approved.
    pub fn of(ruche: &Ruche, bee: &Bee, mission: &Mission, terms: &ProjectTerms) -> Result<Self> {
        let access = Access::of(ruche, terms.id)?;
        let (pinned, mission) = (terms.base.clone(), mission.clone());
        let mut plan = Self {
            access,
            mission,
            pinned,
            work: None,
            borrowed: Vec::new(),
            branches: Vec::new(),
            marks: Marks::default(),
            step: None,
        };
        if !is_fresh(ruche, &plan.mission)? {
            plan.work = ruche.clones().work(plan.mission.id)?;
        }
        if let Some(goal) = plan.mission.goal() {
            plan.step = Some(StepStart::of(ruche, &plan.mission, goal, plan.work.take())?);
        }
        if plan.work.is_some() || plan.step.is_some() {
            return Ok(plan);
        }
        ensure!(!ruche.projects().is_removed(terms.id)?, "its project {} was removed", terms.name);
        plan.access.require_branch_of(terms)?;
        for id in &terms.after {
            plan.follow(ruche, bee, &ruche.missions().get(*id)?)?;
        }
        Ok(plan)
    }

    fn follow(&mut self, ruche: &Ruche, bee: &Bee, earlier: &Mission) -> Result<()> {
        require_may_follow(ruche, bee, earlier)?;
        let is_merged =
            |id| ruche.missions().get(id).is_ok_and(|mission| mission.delivery == Some(Delivery::Merged));
        // The project's tip has what is merged, and a pinned base may not.
        let is_in_base = |id| self.pinned.is_none() && is_merged(id);
        if is_in_base(earlier.id) {
            return Ok(());
        }
        ensure!(
            earlier.state == MissionState::Done || is_merged(earlier.id),
            "mission {}, which it comes after, is {}",
            earlier.id,
            earlier.state
        );
        let branch = ruche.results().branches(earlier.id)?.branch;
        let own = branch.iter().map(|branch| Borrowed { mission: earlier.id, commit: branch.tip.clone() });
        let all = ruche.clones().started_work(earlier.id)?.borrowed.into_iter().chain(own);
        self.borrowed.extend(all.filter(|borrowed| !is_in_base(borrowed.mission)));
        self.branches.extend(branch.map(|branch| (branch, ruche.layout.store(earlier.id))));
        if is_merged(earlier.id) {
            return Ok(());
        }
        let Marks { teinte, confidential } = ruche.clones().marks(earlier.id)?;
        let teinte = teinte
            .then(&format!("mission {} started from the work of mission {}", self.mission.id, earlier.id));
        self.marks = self.marks.with(&Marks { teinte, confidential });
        Ok(())
    }

    /// Blocks while it fetches, until `cancel` is cancelled.
    pub fn run(mut self, cancel: CancellationToken) -> Start {
        self.access = self.access.with_source(|source| Source { cancel, ..source });
        let started = self.access.mirror().and_then(|mirror| match (self.step.take(), self.work.take()) {
            (Some(step), _) => step.run(&mirror),
            (None, Some(work)) => self.catch_up(&mirror, work),
            (None, None) => self.start(&mirror),
        });
        started.unwrap_or_else(|error| Start::Later(format!("{error:#}")))
    }

    fn start(&self, mirror: &ProjectMirror) -> Result<Start> {
        let source = self.access.source()?;
        let fetched = fetch(mirror, source, self.access.branch())?;
        let started_from = self.pinned.clone().unwrap_or_else(|| fetched.tip.clone());
        self.branches
            .iter()
            .try_for_each(|(branch, store)| mirror.import(branch, |sha256| store.open(sha256)))?;
        let mut base = started_from.clone();
        for Borrowed { mission, commit } in &self.borrowed {
            let message = format!("Start from the work of mission {mission}");
            base = match mirror.join(&base, commit, &self.mission.bee, self.mission.id, &message) {
                Ok(Joined::Commit(joined)) => joined,
                // The project has moved on since. Those conflicts are met once, when that work is merged.
                _ if base == started_from => commit.clone(),
                Ok(Joined::Conflicts(files)) => {
                    return Ok(Start::Never(format!(
                        "the missions that it comes after conflict in {files}; merge those first"
                    )));
                }
                Err(error) => return Ok(Start::Never(format!("{error:#}"))),
            };
        }
        [&base, &fetched.tip].into_iter().try_for_each(|commit| mirror.pin(commit))?;
        // Asking for a commit or a file by a hash that a confidential bee chose would be a way out.
        let supplied = if self.marks.confidential { &started_from } else { &base };
        let lacks = if *supplied == fetched.tip {
            fetched.lacks.clone()
        } else {
            mirror.fetch_supplies(source, supplied)?
        };
        let (borrowed, marks) = (self.borrowed.clone(), self.marks.clone());
        let shared = self.mission.is_goal().then(|| SharedBranch { tip: base.clone(), marks: marks.clone() });
        let work = Work {
            base,
            started_from,
            upstream: fetched.tip.clone(),
            borrowed,
            marks,
            shared,
            ..Work::default()
        };
        Ok(Start::Now { work: Box::new(work), lacks: Some(lacks), fetched: Some(fetched) })
    }

    /// A project that is gone or out of reach must not keep a mission from its rework.
    fn catch_up(&self, mirror: &ProjectMirror, mut work: Work) -> Result<Start> {
        let is_same_branch =
            self.mission.cargo.project.iter().all(|terms| terms.branch == self.access.branch());
        let fetched: Option<Fetched> =
            self.access.source().and_then(|source| fetch(mirror, source, self.access.branch())).ok();
        if is_same_branch {
            work.upstream = mirror.tip()?;
            mirror.pin(&work.upstream)?;
        }
        Ok(Start::Now { work: Box::new(work), lacks: None, fetched })
    }
}

/// It has neither a clone nor a branch to go on from.
fn is_fresh(ruche: &Ruche, mission: &Mission) -> Result<bool> {
    Ok(mission.base.is_none()
        || ruche.clones().is_absent(mission.id)?
            && ruche.results().branches(mission.id)?.all().next().is_none())
}

/// Whether `bee` can ever start from the work of `earlier`.
pub fn require_may_follow(ruche: &Ruche, bee: &Bee, earlier: &Mission) -> Result<()> {
    let id = earlier.id;
    if let Some(goal) = earlier.goal() {
        bail!("mission {id} is a step; name its goal, mission {goal}");
    }
    match (earlier.state, earlier.delivery) {
        (_, Some(Delivery::Merged)) => return Ok(()),
        (MissionState::Rejected, _) => bail!("mission {id}, which it comes after, was rejected"),
        (_, Some(Delivery::Discarded)) => bail!("mission {id}, which it comes after, was discarded"),
        _ => {}
    }
    ensure!(
        bee.settings.walls.confidential || !ruche.clones().marks(id)?.confidential,
        "the work of mission {id} is confidential, and {} is not; choose a confidential bee, or merge that mission first",
        bee.name
    );
    Ok(())
}

/// Says whether the mission can start now. Otherwise it is held for a while.
pub fn record_start(ruche: &Ruche, id: MissionId, terms: &ProjectTerms, start: &Start) -> Result<bool> {
    ruche.db.atomically(|| match start {
        Start::Now { work, lacks, fetched } => {
            fetched.iter().try_for_each(|fetched| ruche.projects().record_fetch(terms.id, fetched))?;
            lacks.iter().try_for_each(|lacks| ruche.clones().set_lacks(id, lacks))?;
            ruche.clones().save_work(id, work).map(|()| true)
        }
        Start::Later(problem) => {
            let name = &terms.name;
            let next_step = format!(
                "Its missions wait, and try again each minute. Mend it, then `opencomb project sync {name}`."
            );
            ruche.projects().record_problem(terms.id, problem)?;
            let was_held = ruche.missions().get(id)?.due.is_some();
            ruche.queue().hold(id, terms.id, ruche.db.now() + TRY_AGAIN_AFTER)?;
            let alert = NewAlert::warning(
                AlertSubject::Project(name.clone()),
                format!("Not fetched: {problem}"),
                next_step,
            );
            if was_held { Ok(false) } else { alert.raise(ruche).map(|()| false) }
        }
        Start::Never(_) => Ok(false),
    })
}
