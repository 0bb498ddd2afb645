//! The cycles in flight.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result};

use super::call_gate::CallGate;
use super::tools::Tools;
use crate::base::name::Name;
use crate::model::ids::{CycleId, MissionId};
use crate::protocol::{LogId, Phare};
use crate::ruche::logs::MergedLog;
use crate::ruche::{CycleResults, Ending, Layout, Ruche};
use crate::supervisor::egress::Egress;
use crate::supervisor::events::CycleEnd;
use crate::supervisor::upkeep::DiskSpace;

pub struct Flights {
    cycles: HashMap<CycleId, InFlight>,
    pub merged_log: Arc<MergedLog>,
}

pub struct InFlight {
    pub mission: MissionId,
    pub gate: Arc<CallGate>,
    /// As it was at launch.
    pub carnet_revision: u32,
}

impl InFlight {
    pub fn bee(&self) -> &Name {
        &self.gate.account.bee
    }

    pub fn end(self, cycle: CycleId, ending: Ending, cycle_results: CycleResults) -> CycleEnd {
        let stop_reason = self.gate.stopped.borrow().clone();
        CycleEnd {
            cycle,
            ending,
            cycle_results,
            stop_reason,
            teinte: self.gate.teinte(),
            awaits_answer: self.gate.awaits_answer(),
            carnet_revision: self.carnet_revision,
            log: Some(self.gate.log.clone()),
        }
    }
}

impl Flights {
    pub fn new(layout: &Layout) -> Self {
        Self { cycles: HashMap::new(), merged_log: Arc::new(MergedLog::new(layout.log(&LogId::Merged))) }
    }

    pub fn len(&self) -> usize {
        self.cycles.len()
    }

    pub fn is_empty(&self) -> bool {
        self.cycles.is_empty()
    }

    pub fn get(&self, cycle: CycleId) -> Result<&InFlight> {
        self.cycles.get(&cycle).context("the cycle has ended")
    }

    pub(super) fn insert(&mut self, cycle: CycleId, flight: InFlight) {
        self.cycles.insert(cycle, flight);
    }

    pub fn remove(&mut self, cycle: CycleId) -> Result<InFlight> {
        self.cycles.remove(&cycle).context("a cycle ended twice")
    }

    pub fn gates(&self) -> impl Iterator<Item = &CallGate> {
        self.cycles.values().map(|flight| &*flight.gate)
    }

    /// Those of the cycles that a Phare steers.
    pub fn steered_by(&self, ruche: &Ruche, phare: &Phare) -> impl Iterator<Item = &CallGate> {
        let is_steered = |flight: &&InFlight| {
            ruche.missions().get(flight.mission).is_ok_and(|mission| phare.steers(&mission))
        };
        self.cycles.values().filter(is_steered).map(|flight| &*flight.gate)
    }

    pub fn logs(&self) -> impl Iterator<Item = LogId> {
        self.cycles.keys().copied().map(LogId::Cycle)
    }

    /// Shares out the bytes that their logs may still take.
    pub fn ration_logs(&self, in_all: u64) {
        self.gates().for_each(|gate| gate.log.ration(in_all / self.len() as u64));
    }

    pub fn tools<'a>(
        &'a self,
        cycle: CycleId,
        ruche: &'a Ruche,
        egress: &'a Egress,
        disk: &'a DiskSpace,
    ) -> Result<Tools<'a>> {
        let flight = self.get(cycle)?;
        Ok(Tools { ruche, egress, disk, gate: &flight.gate, mission: flight.mission })
    }
}
