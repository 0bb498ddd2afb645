//! Runs a bee's own brain, with no tools and in empty folders, to write a new Récit.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use cap_std::fs::Dir;
use tokio::time::Instant;

use super::brain_run::BrainRun;
use super::call_gate::CallGate;
use super::door_events;
use crate::brain::{self, INSTRUCTIONS, Login, Task};
use crate::model::horizon::{CompactionBatch, prompt};
use crate::propolis::proxy::Provider;
use crate::protocol::{Bee, CycleState};
use crate::supervisor::confinement::{Confinement, Plan};
use crate::supervisor::events::Summary;
use crate::supervisor::host_check::{Equipment, HostCheck};
use crate::supervisor::stop_reason::StopReason;

const LARGEST_COPY: u64 = 256 << 20;

pub struct Summariser {
    pub bee: Bee,
    pub batch: CompactionBatch,
    pub gate: Arc<CallGate>,
}

impl Summariser {
    pub async fn run(
        self,
        host: HostCheck,
        plan: Plan,
        provider: Option<Provider>,
        token: Option<Login>,
    ) -> Summary {
        let confined = async {
            let mut equipment = host.equip(self.bee.name.clone(), self.bee.settings.clone()).await.outcome?;
            equipment.login = token.or(equipment.login);
            let listener = door_events::listener(self.gate.clone());
            anyhow::Ok((plan.prove(equipment.files.program.clone(), provider, listener).await?, equipment))
        };
        match confined.await {
            Ok((confinement, equipment)) => {
                let stopped = self.gate.stopped.subscribe();
                match (self.summarise(confinement, equipment).await, stopped.borrow().clone()) {
                    (Ok(summary), _) => Summary::Written(summary),
                    (
                        _,
                        Some(StopReason {
                            state: CycleState::Deferred, trouble: Some(trouble), reason, ..
                        }),
                    ) => Summary::Deferred(trouble, reason),
                    (Err(failure), _) => Summary::Failed(failure),
                }
            }
            Err(fault) => Summary::CannotStart(fault),
        }
    }

    async fn summarise(self, confinement: Confinement, equipment: Equipment) -> Result<String> {
        let Self { bee, batch, gate } = self;
        if brain::of(&bee.settings)?.lives_in_workspace() {
            let words = bee
                .settings
                .program
                .iter()
                .map(PathBuf::as_path)
                .chain(bee.settings.args.iter().map(Path::new));
            copy_named(&bee.workspace, words, &confinement.contrat.workspace)?;
        }
        let (instructions, input) = prompt::summary(&batch);
        gate.notices.lock().post_instructions(confinement.contrat.folder.join(INSTRUCTIONS), instructions)?;
        let run = BrainRun {
            settings: &bee.settings,
            equipment: &equipment,
            confinement: &confinement,
            gate: &gate,
            task: Task::Summarise(batch.budget),
            input: &input,
            session: None,
            dollars: None,
            started: Instant::now(),
            allowed: Duration::from_secs(gate.config.horizon.summary_seconds.get() as u64),
        };
        let conclusion = run.run(|_| {}).await?;
        if let Some(cost) = conclusion.session_cost {
            gate.settle(cost, conclusion.session_tokens, 0.0);
        }
        let stopped = gate.stopped.borrow().clone().map(|stop| stop.reason);
        if let Some(failure) = stopped.or(conclusion.failure) {
            bail!(failure);
        }
        ensure!(!conclusion.shortened, "it answered more than the Récit's {} characters", batch.budget);
        Ok(conclusion.report)
    }
}

/// Copies the files of a workspace that a command line names, so that a brain that lives there can run elsewhere.
fn copy_named<'a>(workspace: &Path, words: impl Iterator<Item = &'a Path>, elsewhere: &Path) -> Result<()> {
    let [from, to] =
        [workspace, elsewhere].map(|folder| Dir::open_ambient_dir(folder, cap_std::ambient_authority()));
    let (from, to) = (from?, to?);
    for file in words.filter(|word| {
        from.symlink_metadata(word).is_ok_and(|found| found.is_file() && found.len() <= LARGEST_COPY)
    }) {
        to.create_dir_all(file.parent().unwrap_or(Path::new("")))?;
        from.copy(file, &to, file)?;
    }
    Ok(())
}
