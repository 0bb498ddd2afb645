//! Checks one commit: a clean checkout in a fresh enclos, the project's set-up, then its check.
//! It has the bee's tools and egress rules, and none of its HOME, writable mounts, model or login.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use parking_lot::Mutex;
use tokio::task::spawn_blocking;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::check_cache::CheckCache;
use crate::base::name::Name;
use crate::base::{disk, text};
use crate::brain::BrainKind;
use crate::git::Step;
use crate::model::ids::CheckId;
use crate::model::project::{Feedback, Marks};
use crate::model::teinte::Teinte;
use crate::propolis::enclos::{ContratDeLancement, FaultKind, Program};
use crate::propolis::proxy::Event;
use crate::protocol::{Bee, BeeSettings, CheckResult, CheckState, LineKind, Mission, Project};
use crate::ruche::Ruche;
use crate::ruche::logs::Log;
use crate::supervisor::clones::MissionClone;
use crate::supervisor::confinement::{self, Confinement, Folders, Plan, ProjectCommand, Ran, SHELL};
use crate::supervisor::egress::{GuardSettings, Reach};
use crate::supervisor::guard;

/// The seconds between tries of a check that its cluster has failed.
const PAUSES: [u32; 7] = [2, 15, 60, 120, 300, 600, 900];
use crate::supervisor::host_check::HostCheck;
use crate::supervisor::launcher::Launcher;

/// All that the checks of one stage share.
pub struct Checker {
    id: CheckId,
    project: Project,
    clone: MissionClone,
    cache: CheckCache,
    folder: PathBuf,
    log: Arc<Log>,
    cancel: CancellationToken,
    /// The mark of what its door has let in.
    reached: Arc<Mutex<Teinte>>,
    /// That of the work, and of what it reads with no door.
    given: Teinte,
    walls: Walls,
}

enum Walls {
    Planned(Box<(Plan, HostCheck, BeeSettings, Arc<Mutex<GuardSettings>>)>),
    Raised(Box<Confinement>),
    Failed,
}

/// Where a stage writes, and how it is stopped.
#[derive(Clone)]
pub struct Workplace {
    pub id: CheckId,
    pub folder: PathBuf,
    pub log: Arc<Log>,
    pub cancel: CancellationToken,
}

/// Those of a mission's bee or, if that has been removed, the plainest.
pub fn settings_of(ruche: &Ruche, bee: &Name) -> BeeSettings {
    ruche.bees().get(bee).map_or_else(|_| BeeSettings::new(BrainKind::COMMAND.into()), |bee| bee.settings)
}

impl Checker {
    /// `marks` are those of all the work that it is to check.
    pub fn new(
        launcher: &mut Launcher,
        mission: &Mission,
        Marks { teinte, confidential }: Marks,
        project: &Project,
        place: &Workplace,
    ) -> Result<Self> {
        let Launcher { ruche, confiner, egress, .. } = launcher;
        let mut given = teinte.with(&guard::of_project(project));
        let mut settings = settings_of(ruche, &mission.bee);
        settings.walls.mounts.retain(|mount| !mount.writable);
        settings.walls.soft_wall &= !confidential;
        (settings.login, settings.key_is_login) = (None, false);
        let opening = match ruche.bees().get(&mission.bee) {
            Ok(bee) => {
                given =
                    given.with(&guard::unwatched(ruche, &Bee { settings: settings.clone(), ..bee.clone() })?);
                egress.open(ruche, &bee, None, Reach::Work { confidential, tinted: given.is_public() })?
            }
            Err(_) => egress.open_closed(ruche, &mission.bee, &settings)?,
        };
        let guard = opening.guard.clone();
        let plan = confiner.plan(ruche, &settings, Folders::Under(&place.folder), opening)?;
        Ok(Self {
            id: place.id,
            project: project.clone(),
            clone: MissionClone::of(ruche, confiner, &settings, mission)?
                .context("the mission has no clone")?,
            cache: CheckCache {
                folder: ruche.layout.check_cache(&mission.bee, project.id),
                revision: project.revision,
            },
            folder: place.folder.clone(),
            log: place.log.clone(),
            cancel: place.cancel.clone(),
            reached: Arc::default(),
            given,
            walls: Walls::Planned(Box::new((plan, confiner.host_check(ruche)?, settings, guard))),
        })
    }

    /// `upstream` is a commit of the project's own. A red check comes with the end of its output.
    pub async fn check(&mut self, commit: &str, upstream: &str) -> (CheckResult, Option<Feedback>) {
        let checked = match self.raise_walls().await {
            Ok(()) => self.keep_trying(commit, upstream).await,
            Err(error) => Err(error),
        };
        let check = |state, reason| CheckResult { state, commit: commit.to_owned(), reason, id: self.id };
        match checked {
            Ok(Ran { failure: None, .. }) => (check(CheckState::Passed, None), None),
            Ok(Ran { failure: Some(reason), tail, .. }) => {
                let source = format!("On {}, {reason}", text::commit(commit));
                let feedback = Feedback { source, text: tail, teinte: self.given.with(&self.reached.lock()) };
                (check(CheckState::Failed, Some(reason)), Some(feedback))
            }
            Err(error) => (check(CheckState::Error, Some(format!("{error:#}"))), None),
        }
    }

    /// A full cluster or a lost pod says nothing of the commit.
    async fn keep_trying(&self, commit: &str, upstream: &str) -> Result<Ran> {
        for seconds in PAUSES {
            match self.try_commit(commit, upstream).await {
                Err(fault) if FaultKind::of(&fault).is_some_and(|kind| kind != FaultKind::Broken) => {
                    self.note(&format!(
                        "it is tried again in {}, since {fault:#}",
                        text::duration(seconds.into())
                    ));
                    let pause = sleep(Duration::from_secs(seconds.into()));
                    self.cancel.run_until_cancelled(pause).await.context("it was stopped")?;
                }
                outcome => return outcome,
            }
        }
        self.try_commit(commit, upstream).await
    }

    async fn raise_walls(&mut self) -> Result<()> {
        self.walls = match std::mem::replace(&mut self.walls, Walls::Failed) {
            Walls::Planned(planned) => {
                let (plan, host, settings, guard) = *planned;
                host.run(move |host| host.check_mounts(&settings)).await?;
                let (log, reached) = (self.log.clone(), self.reached.clone());
                let report = move |event| {
                    confinement::verdict(&event).into_iter().for_each(|(kind, line)| log.line(kind, &line));
                    if let Event::Allowed(host) = event {
                        let mut reached = reached.lock();
                        *reached = reached.with(&guard::reached("a check", &host, &guard.lock().trusted));
                    }
                };
                Walls::Raised(Box::new(plan.prove(Program::Inside(SHELL.into()), None, report).await?))
            }
            other => other,
        };
        Ok(())
    }

    /// Fails where the commit is not to blame, because the project's own commit does no better.
    async fn try_commit(&self, commit: &str, upstream: &str) -> Result<Ran> {
        let settings = &self.project.settings;
        let mut on_upstream = None;
        if settings.setup.is_some() && !self.cache.is_fresh() {
            on_upstream = Some(self.fill_cache(upstream).await?);
        }
        self.note(&format!("checking {} on a clean checkout", text::commit(commit)));
        let mut contrat = self.check_out(commit, upstream).await?;
        let set_up = self.run("set-up", &settings.setup, &contrat).await?;
        if let Some(failure) = &set_up.failure {
            let on_upstream = match on_upstream {
                Some(ran) => ran,
                None => self.fill_cache(upstream).await?,
            };
            match on_upstream.failure {
                Some(_) => bail!("{failure}, and fails on {} too", settings.branch),
                None => return Ok(set_up),
            }
        }
        // Only its verdict is wanted.
        contrat.returns.clear();
        let checked = self.run("check", &settings.check, &contrat).await?;
        if checked.did_not_start {
            self.note(&format!("a program is missing, so the check is tried on {} too", settings.branch));
            let contrat = self.check_out(upstream, upstream).await?;
            self.run("set-up", &settings.setup, &contrat).await?;
            if self.run("check", &settings.check, &contrat).await?.did_not_start {
                bail!(
                    "the check cannot find or start a program, on {} either; mend --check, or lend it with --tool",
                    settings.branch
                );
            }
        }
        Ok(checked)
    }

    async fn fill_cache(&self, upstream: &str) -> Result<Ran> {
        self.note(&format!(
            "filling the checks' cache, from {} at {}",
            self.project.settings.branch,
            text::commit(upstream)
        ));
        let contrat = self.check_out(upstream, upstream).await?;
        let ran = self.run("set-up", &self.project.settings.setup, &contrat).await?;
        if ran.failure.is_none() {
            let (cache, teinte) = (self.cache.clone(), self.reached.lock().clone());
            spawn_blocking(move || cache.replace_with(&contrat.home, teinte)).await??;
        }
        Ok(ran)
    }

    /// In the place of the last one.
    async fn check_out(&self, commit: &str, upstream: &str) -> Result<ContratDeLancement> {
        let folder = self.folder.join("checkout");
        let (clone, home, cache) =
            (self.clone.checkout_of(commit, upstream, &folder), folder.join("home"), self.cache.clone());
        let mut contrat = ContratDeLancement {
            home: home.clone(),
            workspace: clone.work(),
            ..self.confinement()?.contrat.clone()
        };
        contrat.mounts.extend(clone.mount());
        let copy_cache = move || {
            disk::remove_folder(&folder)?;
            disk::private_folder(&folder)?;
            cache.copy_to(&home)
        };
        let cached = spawn_blocking(copy_cache).await??;
        let mixed = self.reached.lock().with(&cached);
        *self.reached.lock() = mixed;
        clone.step(Step::Prepare).await.map(|_| contrat)
    }

    async fn run(&self, name: &str, command: &Option<String>, contrat: &ContratDeLancement) -> Result<Ran> {
        let Some(command) = command else {
            return Ok(Ran { failure: None, did_not_start: false, tail: String::new() });
        };
        let minutes = self.project.settings.minutes;
        ProjectCommand { name, command, minutes, log: &self.log, cancel: &self.cancel }
            .run(self.confinement()?, contrat)
            .await
    }

    fn confinement(&self) -> Result<&Confinement> {
        match &self.walls {
            Walls::Raised(confinement) => Ok(confinement),
            _ => bail!("its walls did not stand"),
        }
    }

    fn note(&self, line: &str) {
        self.log.line(LineKind::Note, line);
    }
}
