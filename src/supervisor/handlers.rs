//! Gives each event to the parts that it concerns.

use std::fs;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use jiff::Timestamp;
use serde_json::Value;
use tokio::sync::oneshot;

use super::events::{Event, Fact, HostSurvey, NewAlert, Reply, StageOutcome, Summary};
use super::launcher::Launcher;
use super::leavers::Leavers;
use super::state::State;
use super::stop_reason::StopReason;
use super::{budgets, cycle, egress, facts, gauges, goals, projects, proposals, snapshot, workflows};
use crate::base::name::Name;
use crate::model::alert_subject::AlertSubject;
use crate::model::author::Author;
use crate::model::ids::CycleId;
use crate::protocol::{Alert, CycleState, RunResult};
use crate::ruche::logs::StoredLog;
use crate::ruche::{CycleResults, Ending};

const NO_CLIENT: &str = "Until that is repaired, no command reaches the supervisor, and no cycle starts.";

/// What the event loop must do after an event.
pub enum FollowUp {
    Nothing,
    /// Watchers have something new to see.
    Publish,
    /// That too, and new work may now be able to start.
    Schedule,
}

pub fn handle(state: &mut State, event: Event) -> Result<FollowUp> {
    use FollowUp::{Nothing, Publish, Schedule};
    let State { ruche, mailbox, egress, flights, runs, cells, .. } = state;
    Ok(match event {
        Event::Tick => tick(state)?,
        Event::Stop => stop(state),
        Event::Fact(fact) => record(state, fact)?,
        Event::Read(read) => {
            ruche.db.reading(|| read(ruche));
            Nothing
        }
        Event::BudgetsAsked { account, reply } => {
            answer(reply, budgets::budget_uses_with(ruche, &account, state.pending.charges()), Nothing)
        }
        Event::SnapshotAsked(reply) => answer(reply, snapshot::publish(state), Nothing),
        Event::DiskRefused => {
            state.disk.note_refusal();
            Schedule
        }

        Event::DatabaseChecked(damage) => state.soundness.take_verdict(ruche, damage).map(|()| Schedule)?,
        Event::DrainEnded => {
            state.scheduler.drains -= 1;
            Schedule
        }
        Event::GaugesAsked(reply) => answer(reply, gauges::of(state), Nothing),

        Event::HostChecked(checked, start) => {
            state.scheduler.take_check(*checked, start);
            Schedule
        }
        Event::StageEnded(end) => {
            state.retention.add(state.stages.remove(end.mission));
            match end.outcome {
                // The next supervisor runs it again.
                StageOutcome::Stopped if state.stopping => Nothing,
                _ => record(state, Fact::StageEnded(end))?,
            }
        }
        Event::IssuesRead { project, news, reply } => {
            let recorded =
                state.disk.require_room(ruche).and_then(|()| projects::record_issues(ruche, project, &news));
            answer(reply, recorded, Schedule)
        }
        Event::CycleEnded { cycle, ending, cycle_results } => {
            end_cycle(state, cycle, ending, *cycle_results)?
        }
        Event::CompactionEnded { bee, summary } => match state.compactions.remove(&bee, summary) {
            // The next supervisor tries again.
            Some(end) if matches!(end.summary, Summary::Written(_)) || !state.stopping => {
                record(state, Fact::CompactionEnded(Box::new(end)))?
            }
            _ => Nothing,
        },
        Event::ToolCalled { cycle, call, reply } => {
            let tools = flights.tools(cycle, ruche, egress, &state.disk);
            answer(reply, tools.and_then(|tools| tools.run(call)), Schedule)
        }
        Event::CycleReads { cycle, teinte, reply } => answer(
            reply,
            flights.get(cycle).and_then(|flight| flight.gate.mark(ruche, egress, &teinte)),
            Publish,
        ),

        Event::SwarmletCalled { cycle, name, input, reply } => {
            answer(reply, call_swarmlet(state, cycle, &name, input), Publish)
        }
        Event::SwarmletProposed { swarmlet, bee, text, teinte, reply } => {
            let author = Author::swarmlet(&swarmlet);
            answer(
                reply,
                proposals::propose_unattended(ruche, &state.disk, &author, &bee, &text, &teinte, None),
                Schedule,
            )
        }
        Event::SwarmletEnded { run, outcome, teinte } => {
            let (end, log_bytes) = runs.remove(run, outcome, teinte)?;
            state.retention.add(log_bytes);
            record(state, Fact::SwarmletEnded(Box::new(end)))?
        }

        Event::HostAsked { bee, host, address_of, cycle } => {
            egress::request_host(ruche, &bee, &host, address_of.as_deref(), cycle).map(|()| Publish)?
        }
        Event::TrafficChanged => {
            state.live.replace_passages(|| egress.traffic.passages());
            Nothing
        }

        Event::HostSurveyed { survey, reply } => answer(reply, take_survey(state, survey), Schedule),
        Event::KeeperConnected { cell } => cells.connect(&cell).map(|()| Nothing)?,
        Event::KeeperReported { cell, report, lines, reply } => {
            answer(reply, cells.take_report(ruche, &cell, report, &lines), Schedule)
        }
        Event::KeeperAskedForRelease { cell, word, reply } => {
            match state.cell_releases.offer(ruche, &state.confiner.folder, cell, word) {
                Ok((offer, is_news)) => answer(reply, Ok(offer), if is_news { Publish } else { Nothing }),
                Err(error) => answer(reply, Err(error), Nothing),
            }
        }
        Event::KeeperLeft { cell } => cells.disconnect(&cell, ruche.db.now()).map(|()| Publish)?,

        Event::Paged { page, outcome } => {
            state.pager.paged(ruche, mailbox, &page, outcome).map(|()| Schedule)?
        }
        Event::HeartbeatEnded(outcome) => {
            state.pager.heartbeat_ended(mailbox, outcome);
            Nothing
        }
        Event::LogsListed(logs) => {
            let in_use = logs_in_use(state);
            let expired = state.retention.choose(
                &state.ruche,
                logs,
                &in_use,
                state.clock.trusted(state.ruche.db.now()),
            );
            remove_logs(state, expired)?
        }
        Event::LogsExpired(expired) => remove_logs(state, expired)?,
    })
}

/// Gives the time at which something more comes due by itself.
pub fn start_what_is_due(state: &mut State) -> Result<Option<Timestamp>> {
    let State { ruche, mailbox, confiner, egress, flights, compactions, disk, .. } = state;
    disk.check(ruche, |bytes| flights.ration_logs(bytes));
    let paged = state.pager.page(ruche, mailbox);
    state.pager.beat(ruche, mailbox, &state.soundness);
    state.metrics.follow_settings(ruche, mailbox);
    let is_held = state.stopping || state.scheduler.drains > 0 || state.soundness.is_damaged;
    let may_start = !is_held && !state.pending.is_blocked();
    let (mut due, mut launcher) = (Vec::new(), Launcher { ruche, confiner, egress, mailbox });
    let advanced = if may_start { goals::advance(ruche, flights, &state.stages) } else { Ok(()) };
    if may_start && !disk.is_full() {
        due.push(state.runs.start_due(&mut launcher)?);
        due.push(state.scheduler.start_due(&mut launcher, flights, compactions)?);
    }
    if may_start {
        state.stages.start_due(&mut launcher, !disk.is_full())?;
    }
    paged.and(advanced).map(|()| due.into_iter().flatten().min())
}

pub fn take_survey(state: &mut State, survey: HostSurvey) -> Result<()> {
    state.cells.set_records(survey.cells, survey.problems, state.ruche.db.now());
    state.people.lapsed = survey.lapsed_grants;
    state.people.publish(&state.ruche, &state.cells.list())?;
    let leavers = Leavers { ruche: &state.ruche, flights: &state.flights, stages: &state.stages };
    // Without the Coffre's key, or room, this waits for a later survey.
    if let Err(error) =
        leavers.take_events(&survey.events).and_then(|()| leavers.end_orders_of_disabled(&state.cells.list()))
    {
        state.disk.note_failure(&error);
    }
    state.cells.raise_alerts(&state.ruche)?;
    state.cells.resolve_alerts(&state.ruche, survey.rules_loaded)
}

fn record(state: &mut State, fact: Fact) -> Result<FollowUp> {
    // A model call must not cost a look at the queue.
    let follow_up = if matches!(fact, Fact::Charged { .. }) { FollowUp::Publish } else { FollowUp::Schedule };
    facts::submit(state, fact).map(|()| follow_up)
}

fn tick(state: &mut State) -> Result<FollowUp> {
    let was_full = state.disk.is_full();
    state.pager.beat(&state.ruche, &state.mailbox, &state.soundness);
    mend_run_folder(state)?;
    let has_jumped = state.clock.look(&state.ruche).unwrap_or_else(|error| {
        state.disk.note_failure(&error);
        false
    });
    state.retention.list_logs_if_due(&state.ruche, &state.mailbox);
    state.disk.check(&state.ruche, |bytes| state.flights.ration_logs(bytes));
    state.sync_timer.sync_if_due(&state.ruche, &state.mailbox)?;
    let committed = facts::flush_pending_writes(state)?;
    state.ruche.db.sync()?;
    let resumed = !state.pending.is_blocked()
        && state.disk.resume(&state.ruche, |bytes| state.flights.ration_logs(bytes))?;
    Ok(if committed || resumed || has_jumped || was_full != state.disk.is_full() {
        FollowUp::Schedule
    } else {
        FollowUp::Nothing
    })
}

/// One that cannot be made again raises one alert, and is tried at each tick.
fn mend_run_folder(State { ruche, confiner, mailbox, .. }: &mut State) -> Result<()> {
    let was_lost = confiner.folder.is_lost;
    match confiner.folder.mend(&ruche.layout) {
        Ok(false) => Ok(()),
        Ok(true) => {
            tracing::warn!("the run folder was emptied, and has been made again");
            workflows::publish_releases(ruche, &confiner.folder, mailbox)?;
            let is_about_it = |alert: &Alert| was_lost && alert.next_step == NO_CLIENT;
            ruche.alerts().mend(&AlertSubject::Supervisor, is_about_it)
        }
        Err(_) if was_lost => Ok(()),
        Err(error) => {
            mailbox.record(Fact::Alert(NewAlert::critical(
                AlertSubject::Supervisor,
                format!("{error:#}"),
                NO_CLIENT,
            )));
            Ok(())
        }
    }
}

fn stop(state: &mut State) -> FollowUp {
    state.stopping = true;
    state.stages.cancel_all();
    for gate in state.flights.gates().chain(state.compactions.gates()) {
        gate.stop(StopReason::new(CycleState::Interrupted, "the supervisor was stopped".to_owned()));
    }
    FollowUp::Schedule
}

fn end_cycle(
    state: &mut State,
    cycle: CycleId,
    ending: Ending,
    cycle_results: CycleResults,
) -> Result<FollowUp> {
    let flight = state.flights.remove(cycle)?;
    let log = flight.gate.log.clone();
    state.runs.stop(|run| run.by == Author::bee(flight.bee()));
    state.retention.add(log.progress().borrow().size);
    let (kind, line) = cycle::last_line(&state.ruche, cycle, &ending);
    let recorded = record(state, Fact::CycleEnded(Box::new(flight.end(cycle, ending, cycle_results))));
    // Its followers are told even if its end must wait to be committed.
    log.close(kind, &line);
    recorded
}

fn remove_logs(state: &mut State, expired: Vec<(StoredLog, String)>) -> Result<FollowUp> {
    let in_use = logs_in_use(state);
    let removals = state.retention.take_some(&state.mailbox, expired, &in_use);
    if removals.is_empty() {
        return Ok(FollowUp::Nothing);
    }
    // The reasons come first, unless only the removal can make room for them.
    let recorded = record(state, Fact::LogsRemoved(removals.clone()));
    removals.iter().try_for_each(|(path, _)| fs::remove_file(path))?;
    recorded
}

fn logs_in_use(state: &State) -> Vec<PathBuf> {
    let logs = state
        .flights
        .logs()
        .chain(state.compactions.logs())
        .chain(state.stages.logs())
        .chain(state.runs.logs())
        .chain(state.cells.logs());
    logs.map(|log| state.ruche.layout.log(&log)).collect()
}

fn call_swarmlet(
    state: &mut State,
    cycle: CycleId,
    name: &Name,
    input: Value,
) -> Result<oneshot::Receiver<RunResult>> {
    let State { ruche, mailbox, confiner, egress, flights, runs, disk, .. } = state;
    let gate = &flights.get(cycle)?.gate;
    let bee = &gate.account.bee;
    let granted = ruche.swarmlets().get(name).is_ok_and(|swarmlet| swarmlet.terms.grant.contains(bee));
    ensure!(granted, "no Swarmlet `{name}` is granted to you");
    gate.require_may_speak()?;
    ensure!(!runs.has_one_for(&Author::bee(bee)), "your last Swarmlet is still running; wait for it");
    disk.require_room(ruche)?;
    let mut launcher = Launcher { ruche, confiner, egress, mailbox };
    let run = runs.prepare(&mut launcher, name, input, gate.teinte(), Author::bee(bee))?;
    Ok(runs.start(run))
}

fn answer<T>(reply: Reply<T>, outcome: Result<T>, follow_up: FollowUp) -> FollowUp {
    // Whoever asked may have left.
    let _ = reply.send(outcome);
    follow_up
}
