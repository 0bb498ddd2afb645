//! One cycle's hand-in: what it prepares before the brain starts, and what it gathers afterwards.
//! Gathering never returns an error: a failure is part of its result, beside whatever did come back.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use cap_std::fs::Dir;
use jiff::Timestamp;
use tokio::task::spawn_blocking;

use super::files::{self, Gathered};
use super::survey::Survey;
use crate::git::Step;
use crate::model::records::{Bee, Cycle, CycleState, LeftOut, LineKind, Mission, Omission};
use crate::ruche::logs::Log;
use crate::ruche::{CycleResults, Export, Ruche, Store};
use crate::supervisor::clones::MissionClone;
use crate::supervisor::confinement::Confiner;

pub struct HandIn {
    /// The bee's workspace, or the mission's clone.
    pub working_folder: PathBuf,
    pub clone: Option<MissionClone>,
    /// Whether the working folder was there before this cycle.
    existed: bool,
    has_set_up: bool,
    store: Store,
    /// Where the survey waits, so that it outlasts a crash.
    survey_file: PathBuf,
    earlier: Arc<Export>,
    /// The bee's last cycle, if it was this mission's.
    last_cycle: Option<Cycle>,
    /// Nothing is gathered from a cycle that ended before its survey.
    survey: Option<Arc<Survey>>,
}

impl HandIn {
    pub fn new(ruche: &Ruche, confiner: &Confiner, bee: &Bee, mission: &Mission) -> Result<Self> {
        let store = ruche.layout.store(mission.id);
        let clone = MissionClone::of(ruche, confiner, &bee.settings, mission)?;
        let working_folder = clone.as_ref().map_or(bee.workspace.clone(), MissionClone::work);
        Ok(Self {
            existed: working_folder.exists(),
            working_folder,
            clone,
            has_set_up: mission.project.is_some(),
            store,
            survey_file: ruche.layout.survey(mission.id),
            earlier: Arc::new(ruche.results().export(mission.id)?),
            last_cycle: bee.last_cycle.clone().filter(|cycle| cycle.mission == mission.id),
            survey: None,
        })
    }

    /// Makes or mends the clone, and gives it if it is ready. It is safe to drop half way.
    pub async fn prepare(&self, log: &Log) -> Result<Option<&MissionClone>> {
        let Some(clone) = &self.clone else { return Ok(None) };
        match clone.step(Step::Prepare).await {
            // The bee may be able to mend what we cannot.
            Err(error) if self.existed => {
                log.line(LineKind::Error, &format!("its clone stays as it was left: {error:#}"));
                Ok(None)
            }
            prepared => prepared.map(|_| Some(clone)),
        }
    }

    /// What changes from here on is the bee's.
    pub async fn survey(&mut self) -> Result<()> {
        let last_cycle = self.last_cycle.as_ref().filter(|_| self.existed);
        let goes_on = last_cycle.is_some();
        // The first release recorded a cycle that a crash had cut without handing it in.
        let cut = last_cycle.filter(|cycle| cycle.state == CycleState::Interrupted && self.clone.is_none());
        let cut_since = cut.map(|cycle| cycle.started);
        let (folder, file) = (self.working_folder.clone(), self.survey_file.clone());
        let survey = spawn_blocking(move || -> Result<Survey> {
            // One that is still there is of a cycle whose hand-in failed.
            if goes_on && let Some(survey) = Survey::load(&file)? {
                return Ok(survey);
            }
            let survey = Survey::take(&open(&folder)?, cut_since)?;
            survey.save(&file)?;
            Ok(survey)
        });
        self.survey = Some(Arc::new(survey.await??));
        Ok(())
    }

    /// For a cycle that began at `started`, under a supervisor that died.
    pub async fn recover(mut self, started: Timestamp, log: Option<&Log>) -> CycleResults {
        if !self.working_folder.exists() {
            return CycleResults::default();
        }
        // With no survey, the time tells what is new; but a clone is made after its cycle has started.
        let cloned = self.clone.as_ref().and_then(|clone| fs::metadata(&clone.folder).ok()?.modified().ok());
        let since =
            cloned.and_then(|time| Timestamp::try_from(time).ok()).map_or(started, |time| time.max(started));
        let (folder, file) = (self.working_folder.clone(), self.survey_file.clone());
        let survey = spawn_blocking(move || match Survey::load(&file)? {
            Some(survey) => Ok(survey),
            None => Survey::take(&open(&folder)?, Some(since)),
        });
        match survey.await.unwrap_or_else(|panic| Err(panic.into())) {
            Ok(survey) => self.survey = Some(Arc::new(survey)),
            Err(error) => {
                return CycleResults { failure: Some(self.failure(&error)), ..CycleResults::default() };
            }
        }
        self.gather(log).await
    }

    /// Call it once the bee's enclos has ended. The branch and the export do not depend on each other.
    pub async fn gather(&self, log: Option<&Log>) -> CycleResults {
        let mut cycle_results = CycleResults::default();
        let Some(survey) = self.survey.clone() else { return cycle_results };
        if let Some(clone) = &self.clone {
            match clone.gather().await {
                Ok(gathered) => {
                    cycle_results.branches = Some(gathered.branches);
                    cycle_results.failure = gathered.refusal.map(|refusal| {
                        format!(
                            "its commits were refused, and stay in {}: {refusal}",
                            self.working_folder.display()
                        )
                    });
                }
                Err(error) => cycle_results.failure = Some(self.failure(&error)),
            }
        }
        match self.gather_files(survey).await {
            Ok(Gathered { export, digest }) => {
                if let Some(branches) = cycle_results.branches.as_mut().filter(|_| self.has_set_up) {
                    // The export has only what changed after the set-up, so the rest is none of the bee's work.
                    branches
                        .left_out
                        .retain(|entry| entry.reason != Omission::Ignored || export.has_any_of(entry));
                }
                cycle_results.export = Some(export);
                cycle_results.digest = digest;
            }
            Err(error) => cycle_results.failure = cycle_results.failure.or(Some(self.failure(&error))),
        }
        if let Some(log) = log {
            self.name_what_is_left_out(&cycle_results, log);
        }
        cycle_results
    }

    async fn gather_files(&self, survey: Arc<Survey>) -> Result<Gathered> {
        let folder = self.working_folder.clone();
        let earlier = self.earlier.clone();
        let store = self.store.clone();
        let is_clone = self.clone.is_some();
        spawn_blocking(move || files::gather(&open(&folder)?, &survey, &earlier, is_clone, &store)).await?
    }

    fn failure(&self, error: &anyhow::Error) -> String {
        format!("its work could not be handed in, and stays in {}: {error:#}", self.working_folder.display())
    }

    fn name_what_is_left_out(&self, cycle_results: &CycleResults, log: &Log) {
        let left_out: &[LeftOut] = match self.clone {
            Some(_) => cycle_results.branches.as_ref().map_or(&[], |branches| &branches.left_out),
            None => cycle_results.export.as_ref().map_or(&[], |export| &export.left_out),
        };
        for entry in left_out {
            log.line(LineKind::Note, &format!("left out: {}", entry.words()));
        }
        if !left_out.is_empty() {
            log.line(
                LineKind::Note,
                &format!("what is left out is kept in {}", self.working_folder.display()),
            );
        }
    }
}

/// A bee can take its owner's rights to its own folder away.
fn open(folder: &Path) -> Result<Dir> {
    let opened = fs::set_permissions(folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))
        .and_then(|()| Dir::open_ambient_dir(folder, cap_std::ambient_authority()));
    opened.with_context(|| format!("cannot open {}", folder.display()))
}
