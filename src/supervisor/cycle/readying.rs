//! What a project's clone needs before the brain starts: its set-up, once, and any merge of the project's branch.

use std::fs::{self, File};

use anyhow::Result;
use tokio_util::sync::CancellationToken;

use super::call_gate::{About, CallGate};
use crate::base::disk;
use crate::git::{self, CATCHING_UP, SETTING_UP, Step};
use crate::model::horizon::prompt;
use crate::model::ids::MissionId;
use crate::protocol::{CycleState, LineKind, Mission, ProjectSettings};
use crate::ruche::Ruche;
use crate::supervisor::clones::MissionClone;
use crate::supervisor::confinement::{Confinement, ProjectCommand};
use crate::supervisor::events::Fact;
use crate::supervisor::stop_reason::StopReason;

/// Beside the clone, with the last set-up that passed in it.
const SET_UP: &str = "set-up";

pub struct Readying {
    mission: MissionId,
    settings: ProjectSettings,
    /// The branch to merge into its clone.
    catch_up_with: Option<String>,
    lacks: Vec<String>,
}

impl Readying {
    pub fn of(ruche: &Ruche, mission: &Mission) -> Result<Self> {
        let project = ruche.projects().of_mission(mission)?;
        let must_catch_up = ruche.clones().work(mission.id)?.is_some_and(|work| work.must_catch_up);
        Ok(Self {
            mission: mission.id,
            settings: project.map(|project| project.settings).unwrap_or_default(),
            catch_up_with: mission.target_branch().filter(|_| must_catch_up),
            lacks: if mission.project.is_some() { ruche.clones().lacks(mission.id)? } else { Vec::new() },
        })
    }

    /// A set-up that fails on the project's own commit stops the cycle, and its mission with it.
    pub async fn run(&self, clone: &MissionClone, confinement: &Confinement, gate: &CallGate) -> Result<()> {
        self.lacks.iter().for_each(|lack| gate.log.line(LineKind::Note, &format!("its clone lacks {lack}")));
        match self.set_up(clone, confinement, gate).await? {
            Some(failure) if clone.earlier.is_empty() => {
                gate.stop(StopReason {
                    last: true,
                    blameless: true,
                    ..StopReason::new(CycleState::Failed, failure)
                });
                return Ok(());
            }
            // Its own earlier work may be the cause, and only it can mend that.
            Some(_) => gate.tell(About::Other, prompt::SET_UP_FAILED),
            None => {}
        }
        if let Some(branch) = &self.catch_up_with {
            self.catch_up(branch, clone, gate).await;
            // Its conflicts are committed by the time that this is answered.
            gate.mailbox.read(|_| Ok(())).await?;
            let mark = clone.folder.join(CATCHING_UP);
            if mark.exists() {
                fs::remove_file(mark)?;
                File::open(&clone.folder)?.sync_all()?;
            }
        }
        Ok(())
    }

    async fn set_up(
        &self,
        clone: &MissionClone,
        confinement: &Confinement,
        gate: &CallGate,
    ) -> Result<Option<String>> {
        let passed = clone.folder.join(SET_UP);
        let command = self
            .settings
            .setup
            .as_ref()
            .filter(|setup| fs::read_to_string(&passed).ok().as_ref() != Some(setup));
        let Some(command) = command else { return Ok(None) };
        disk::write(&clone.folder.join(SETTING_UP), b"", 0o600)?;
        let (minutes, log, cancel) = (self.settings.minutes, &*gate.log, &CancellationToken::new());
        let ran = ProjectCommand { name: "set-up", command, minutes, log, cancel }
            .run(confinement, &confinement.contrat)
            .await?;
        clone.step(Step::NoteSetUp).await?;
        if ran.failure.is_none() {
            disk::write(&passed, command.as_bytes(), 0o600)?;
        }
        Ok(ran.failure)
    }

    async fn catch_up(&self, branch: &str, clone: &MissionClone, gate: &CallGate) {
        match clone.step(Step::CatchUp).await {
            Ok(report) if report.conflicts.is_empty() => {
                gate.log.line(LineKind::Note, &format!("its clone has caught up with {branch}"))
            }
            Ok(report) => {
                gate.log.line(
                    LineKind::Note,
                    &format!("merging {branch} leaves it conflicts in {}", git::in_short(&report.conflicts)),
                );
                gate.mailbox.record(Fact::CaughtUp(self.mission, report.conflicts));
            }
            Err(error) => {
                gate.log.line(LineKind::Error, &format!("{branch} was not merged into its clone: {error:#}"));
                if let Err(error) = clone.step(Step::Prepare).await {
                    gate.log.line(LineKind::Error, &format!("its clone stays as that left it: {error:#}"));
                }
            }
        }
    }
}
