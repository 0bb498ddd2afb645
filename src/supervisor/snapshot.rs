//! Builds the live state that watchers get.

use anyhow::Result;

use super::budgets;
use super::state::State;
use crate::propolis::proxy::UpstreamProxies;
use crate::protocol::{Snapshot, Status, join};

pub fn publish(state: &mut State) -> Result<()> {
    let ruche = &state.ruche;
    state.live_missions.refresh(ruche)?;
    state.live.publish(
        state.live_missions.clone(),
        Snapshot {
            bees: ruche.bees().list()?,
            missions: Vec::new(),
            cycles: merge(ruche.cycles().page(None)?, ruche.cycles().running()?, |cycle| cycle.id),
            phares: ruche.phares().standing()?,
            alerts: merge(ruche.alerts().page(None)?, ruche.alerts().open()?, |alert| alert.id),
            questions: ruche.questions().open()?,
            swarmlets: ruche.swarmlets().list()?,
            cells: state.cells.list(),
            host_requests: state.egress.host_requests(ruche)?,
            passages: state.egress.traffic.passages(),
            projects: ruche.projects().list()?,
            workflows: state.cell_releases.overview(ruche, state.cells.list())?,
            // Last, since it needs the time zone, which a hosting console is finding meanwhile.
            status: status(state)?,
        },
    );
    Ok(())
}

pub fn status(state: &State) -> Result<Status> {
    let ruche = &state.ruche;
    Ok(Status {
        state: match (state.stopping, state.scheduler.drains) {
            (true, _) => "stopping",
            (false, 1..) => "draining",
            (false, 0) => "running",
        }
        .to_owned(),
        pid: std::process::id(),
        version: env!("CARGO_PKG_VERSION").to_owned(),
        ruche: ruche.layout.root.clone(),
        socket: state.confiner.folder.socket(),
        proxy: state.confiner.proxy.address.to_string(),
        upstream_proxy: UpstreamProxies::current().describe(),
        started: state.started,
        in_flight: state.flights.len() as u32,
        to_approve: ruche.missions().count_proposed()? + ruche.plans().count_proposed()?,
        alerts: ruche.alerts().open()?.len() as u32,
        today: ruche.spending().total_today()?,
        daily_budget: budgets::of_ruche(&ruche.config),
        disk_full: state.disk.is_full(),
    })
}

/// The latest page, and whatever older rows are still open, newest first.
fn merge<T, Id: Ord>(mut rows: Vec<T>, open: Vec<T>, id: fn(&T) -> Id) -> Vec<T> {
    join(&mut rows, open, id);
    rows
}
