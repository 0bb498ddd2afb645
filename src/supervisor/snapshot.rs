//! The live state that watchers get.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use anyhow::Result;

use super::core::Core;
use crate::protocol::{MissionState, Snapshot, Status, join};

impl Core {
    pub fn publish(&mut self) -> Result<()> {
        let ruche = &self.ruche;
        let snapshot = Snapshot {
            status: self.status()?,
            bees: ruche.bees()?,
            missions: merge(ruche.missions(None, None)?, ruche.open_missions()?, |mission| mission.id),
            cycles: merge(ruche.cycles(None)?, ruche.running_cycles()?, |cycle| cycle.id),
            phares: ruche.phares()?,
            alerts: merge(ruche.alerts(None)?, ruche.open_alerts()?, |alert| alert.id),
            questions: ruche.open_questions()?,
            swarmlets: ruche.swarmlets()?,
            cells: self.cells.list(),
            host_requests: self.host_requests()?,
            passages: self.egress.traffic.passages(),
            workflows: self.workflows()?,
        };
        self.handle.live.send_replace(Some(Arc::new(snapshot)));
        self.handle.live_is_behind.store(false, Ordering::SeqCst);
        Ok(())
    }

    pub fn status(&self) -> Result<Status> {
        let open = self.ruche.open_missions()?;
        Ok(Status {
            state: if self.stopping { "stopping" } else { "running" }.to_owned(),
            pid: std::process::id(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            ruche: self.ruche.layout.root.clone(),
            socket: self.folder.socket(),
            proxy: self.proxy.address.to_string(),
            started: self.started,
            in_flight: self.flights.len() as u32,
            to_approve: open.iter().filter(|mission| mission.state == MissionState::Proposed).count() as u32,
            alerts: self.ruche.open_alerts()?.len() as u32,
            today: self.ruche.spending_today()?,
            daily_budget: self.ruche_budget(),
            disk_full: self.room.full,
        })
    }
}

/// The latest page, and whatever older rows are still open, newest first.
fn merge<T, Id: Ord>(mut rows: Vec<T>, open: Vec<T>, id: fn(&T) -> Id) -> Vec<T> {
    join(&mut rows, open, id);
    rows
}
