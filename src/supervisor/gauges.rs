//! The metrics of the moment, from the supervisor's own state.

use anyhow::Result;
use strum::IntoEnumIterator;

use super::metrics::Exposition;
use super::metrics::Kind::{Counter, Gauge};
use super::snapshot;
use super::state::State;
use crate::protocol::{BeeState, GatewayState, Readiness, Severity, Status, Verdict};

pub fn of(state: &State) -> Result<String> {
    let (mut out, status) = (Exposition::default(), snapshot::status(state)?);
    out.labelled(Gauge, ["build_info", "version"], "Always 1.", [(env!("CARGO_PKG_VERSION"), 1)]);
    out.single(Gauge, "start_time_seconds", "When the supervisor started.", status.started.as_second());
    work(&mut out, state, &status)?;
    egress(&mut out, state)?;
    cells(&mut out, state);
    host(&mut out, state)?;
    Ok(out.0)
}

fn work(out: &mut Exposition, State { ruche, .. }: &State, status: &Status) -> Result<()> {
    let bees = ruche.bees().list()?;
    out.labelled(Gauge, ["bees", "state"], "Bees.", tally::<BeeState>(bees.iter().map(|bee| bee.state)));
    out.single(Gauge, "cycles_in_flight", "Cycles that are running.", status.in_flight);
    out.single(
        Gauge,
        "max_cycles_in_flight",
        "How many may run at once.",
        ruche.config.supervisor.max_in_flight.get(),
    );
    out.single(Gauge, "to_approve", "Missions and plans that wait for an approval.", status.to_approve);
    out.single(
        Gauge,
        "open_questions",
        "Questions of bees that wait for an answer.",
        ruche.questions().open()?.len(),
    );
    out.single(Gauge, "today_tokens", "What bees have spent since midnight.", status.today.tokens());
    out.single(
        Gauge,
        "today_dollars",
        "What bees have spent since midnight.",
        status.today.cost_usd.unwrap_or(0.0),
    );
    out.single(Gauge, "daily_budget_tokens", "What bees may spend in a day.", status.daily_budget.tokens);
    out.single(Gauge, "daily_budget_dollars", "What bees may spend in a day.", status.daily_budget.usd);
    let severities = ruche.alerts().open()?.into_iter().map(|alert| alert.severity);
    out.labelled(
        Gauge,
        ["open_alerts", "severity"],
        "Alerts that nobody has acknowledged.",
        tally::<Severity>(severities),
    );
    Ok(())
}

fn egress(out: &mut Exposition, State { ruche, egress, .. }: &State) -> Result<()> {
    let totals = egress.traffic.totals();
    let ended = Verdict::iter().map(|verdict| (verdict, totals.ended(verdict)));
    out.labelled(
        Counter,
        ["egress_connections_total", "verdict"],
        "Connections of bees that have ended.",
        ended,
    );
    let bytes = [("sent", totals.sent), ("received", totals.received)];
    out.labelled(Counter, ["egress_bytes_total", "direction"], "What those connections carried.", bytes);
    out.single(
        Gauge,
        "egress_requests",
        "Hosts that bees have asked for.",
        egress.host_requests(ruche)?.len(),
    );
    Ok(())
}

fn cells(out: &mut Exposition, state: &State) {
    let (enabled, disabled): (Vec<_>, Vec<_>) = state.cells.list().into_iter().partition(|cell| cell.enabled);
    let count = |state| enabled.iter().filter(|cell| cell.state == state).count();
    let by_state = [
        ("ready", count(Readiness::Ready)),
        ("not_ready", count(Readiness::NotReady)),
        ("failed", count(Readiness::Failed)),
        ("disabled", disabled.len()),
    ];
    out.labelled(Gauge, ["cells", "state"], "Cells, by their checks.", by_state);
    let reports = || enabled.iter().filter_map(|cell| cell.gateway.as_ref());
    let states = tally::<GatewayState>(reports().map(|report| report.state))
        .map(|(state, count)| (state.into(), count));
    let states = states.chain([("no_keeper", enabled.len() - reports().count())]);
    out.labelled(Gauge, ["gateways", "state"], "The Gateways of enabled Cells.", states);
    out.single(
        Gauge,
        "gateways_needing_login",
        "Those with no good login.",
        reports().filter(|report| report.needs_login).count(),
    );
    let memory = reports().map(|report| report.memory_bytes).fold(0, u64::saturating_add);
    out.single(Gauge, "gateways_memory_bytes", "What they hold, with their commands.", memory);
}

fn host(out: &mut Exposition, State { ruche, disk, soundness, .. }: &State) -> Result<()> {
    out.single(Gauge, "disk_free_bytes", "The room left on the ruche's disk.", ruche.layout.free()?);
    out.single(
        Gauge,
        "disk_floor_bytes",
        "With less, no new work starts.",
        (ruche.config.disk.floor_mib.get() as u64) << 20,
    );
    out.single(Gauge, "disk_full", "1 while no new work starts for lack of room.", u8::from(disk.is_full()));
    out.single(Gauge, "database_damaged", "1 once damage has been found.", u8::from(soundness.is_damaged));
    Ok(())
}

fn tally<W: IntoEnumIterator + PartialEq + Copy>(
    words: impl Iterator<Item = W>,
) -> impl Iterator<Item = (W, usize)> {
    let words: Vec<_> = words.collect();
    W::iter().map(move |word| (word, words.iter().filter(|other| **other == word).count()))
}
