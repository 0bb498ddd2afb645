//! What the last supervisor left when it died. Nothing is run again, and a crash in here is mended by the next start.

use anyhow::Result;

use super::core::Core;
use super::halt::Halt;
use crate::base::disk;
use crate::protocol::{CycleState, LogId};
use crate::ruche::Ending;
use crate::ruche::log::Log;

impl Core {
    pub fn recover(&mut self) -> Result<()> {
        disk::remove_folder(&self.ruche.layout.uploads())?;
        for cycle in self.ruche.running_cycles()? {
            let stop = cycle.reason.clone().map(|reason| Halt::new(CycleState::Stopped, reason));
            let ending = match &stop {
                Some(stop) => Ending::without_report(stop.state, stop.reason.clone()),
                None => Ending::without_report(
                    CycleState::Interrupted,
                    "the supervisor ended during the cycle".to_owned(),
                ),
            };
            // Together, or a second crash would lose the mark.
            self.ruche.atomically(|| {
                self.record_ending(cycle.id, &ending, stop.as_ref())?;
                self.mark_cut_cycle(&cycle)
            })?;
            match Log::open(&self.ruche.layout.log(&LogId::Cycle(cycle.id)), 0) {
                Ok(log) => self.close_log(&log, cycle.id, &ending),
                Err(error) => tracing::error!("{error:#}"),
            }
        }
        self.ruche.interrupt_folds()?;
        self.may_overflow.extend(self.ruche.bee_names()?);
        self.ruche.interrupt_runs()
    }
}
