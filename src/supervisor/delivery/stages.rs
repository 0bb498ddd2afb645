//! Starts the stages that missions wait in: checks side by side, one merge at a time for each project or goal,
//! one cleaning at a time.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::task::StageTask;
use crate::model::ids::{CheckId, MissionId, ProjectId};
use crate::protocol::{LogId, Stage};
use crate::ruche::Staged;
use crate::ruche::logs::{Log, Progress};
use crate::supervisor::events::{Event, StageEnd};
use crate::supervisor::launcher::Launcher;

#[derive(Default)]
pub struct Stages {
    running: HashMap<MissionId, Running>,
}

struct Running {
    stage: Stage,
    project: Option<ProjectId>,
    goal: Option<MissionId>,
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
            staged.push(Staged { mission, stage: Stage::Cleaning, project: None, goal: None });
        }
        for staged in staged.into_iter().filter(|staged| has_room || staged.stage == Stage::Cleaning) {
            let alike = self.running.values().filter(|running| running.stage == staged.stage);
            let has_place = match staged.stage {
                Stage::Checking => alike.count() < ruche.config.supervisor.max_in_flight.get(),
                Stage::Cleaning => alike.count() == 0,
                _ => alike
                    .into_iter()
                    .all(|running| (running.project, running.goal) != (staged.project, staged.goal)),
            };
            if has_place && !self.running.contains_key(&staged.mission) {
                self.start(launcher, &staged)?;
            }
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.running.is_empty()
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
        &Staged { mission: id, stage, project, goal }: &Staged,
    ) -> Result<()> {
        let cancel = CancellationToken::new();
        let task = StageTask::of(launcher, &launcher.ruche.missions().get(id)?, stage, &cancel)?;
        self.running.insert(id, Running { stage, project, goal, cancel, log: task.log() });
        let mailbox = launcher.mailbox.clone();
        tokio::spawn(async move {
            let outcome = task.run().await;
            mailbox.send(Event::StageEnded(Box::new(StageEnd { mission: id, stage, outcome })));
        });
        Ok(())
    }
}
