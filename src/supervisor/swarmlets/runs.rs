//! Starts Swarmlets, keeps those that are running, and records their ends.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::Value;
use tokio::sync::{oneshot, watch};
use tokio_util::sync::CancellationToken;

use super::run::Interpreter;
use super::terms::{self, LARGEST_VALUE};
use crate::base::name::Name;
use crate::base::text;
use crate::brain::BrainKind;
use crate::model::alert_subject::AlertSubject;
use crate::model::author::Author;
use crate::model::ids::RunId;
use crate::model::mission;
use crate::model::teinte::Teinte;
use crate::propolis::enclos::{self, Program};
use crate::propolis::proxy::Rules;
use crate::protocol::{
    Bee, BeeSettings, BeeState, LineKind, LogId, RunResult, Swarmlet, SwarmletState, SwarmletTerms,
    WallSettings,
};
use crate::ruche::logs::{Log, Progress};
use crate::ruche::{Ruche, cannot_write_yet, is_host_failure};
use crate::supervisor::confinement::{Folders, Plan};
use crate::supervisor::egress::Reach;
use crate::supervisor::events::{Event, Fact, NewAlert, SwarmletEnd};
use crate::supervisor::launcher::Launcher;

const MOST_AT_ONCE: usize = 8;
const LARGEST_LOG: u64 = 4 << 20;
const MEMORY_MIB: u32 = 512;
const PROCESSES: u32 = 64;

#[derive(Default)]
pub struct Runs(HashMap<RunId, Running>);

pub struct Running {
    pub swarmlet: Name,
    pub by: Author,
    log: Arc<Log>,
    stopped: CancellationToken,
    caller: oneshot::Sender<RunResult>,
}

/// A run that has its row and its log, and has not started.
pub struct PreparedRun {
    interpreter: Interpreter,
    by: Author,
    plan: Plan,
    python: Program,
    source: String,
}

impl Runs {
    pub fn stop(&self, chosen: impl Fn(&Running) -> bool) {
        self.0.values().filter(|run| chosen(run)).for_each(|run| run.stopped.cancel());
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has_one_for(&self, caller: &Author) -> bool {
        self.0.values().any(|run| run.by == *caller && !run.stopped.is_cancelled())
    }

    pub fn progress(&self, run: RunId) -> Option<watch::Receiver<Progress>> {
        self.0.get(&run).map(|run| run.log.progress())
    }

    pub fn logs(&self) -> impl Iterator<Item = LogId> {
        self.0.keys().copied().map(LogId::Swarmlet)
    }

    /// Gives the time at which the next is due. However many times were missed, one run makes up for them.
    pub fn start_due(&mut self, launcher: &mut Launcher) -> Result<Option<Timestamp>> {
        let ruche = launcher.ruche;
        let now = ruche.db.now();
        let mut times = Vec::new();
        for Swarmlet { name, state, terms, mut due, .. } in ruche.swarmlets().list()? {
            if due.is_some_and(|due| due <= now)
                && state == SwarmletState::Idle
                && self.0.len() < MOST_AT_ONCE
            {
                due = next_due(&terms, now);
                ruche.swarmlets().set_due(&name, due)?;
                match self.prepare(launcher, &name, terms.input, Teinte::NONE, Author::SCHEDULE) {
                    Ok(run) => drop(self.start(run)),
                    Err(error) => launcher.mailbox.record(Fact::Alert(failure_alert(&name, &error))),
                }
            }
            times.extend(due.filter(|due| *due > now));
        }
        Ok(times.into_iter().min())
    }

    /// `teinte` is that of the input.
    pub fn prepare(
        &self,
        launcher: &mut Launcher,
        name: &Name,
        input: Value,
        teinte: Teinte,
        by: Author,
    ) -> Result<PreparedRun> {
        let Launcher { ruche, confiner, egress, mailbox } = launcher;
        ensure!(
            self.0.len() < MOST_AT_ONCE,
            "{MOST_AT_ONCE} Swarmlets are running; try again when one has ended"
        );
        ensure!(
            input.to_string().len() <= LARGEST_VALUE,
            "the input is over {} KiB; send less",
            LARGEST_VALUE / 1024
        );
        let swarmlet = ruche.swarmlets().get(name)?;
        let source = ruche.swarmlets().verified_source(&swarmlet).inspect_err(|error| {
            if !is_host_failure(error) {
                mailbox.record(Fact::Alert(broken_seal_alert(name, error)));
            }
        })?;
        let empty_bee = empty_bee(&swarmlet);
        let settings = &empty_bee.settings;
        enclos::enveloppe(settings.enclos, &settings.walls, &confiner.cluster(ruche)).require()?;
        let python = confiner.host_check(ruche)?.locate(&settings.walls, "python3".as_ref());
        let python = python.context("a Swarmlet needs Python 3")?;
        let opening = egress.open(ruche, &empty_bee, None, Reach::ModelOnly)?;
        let plan = confiner.plan(ruche, settings, Folders::Throwaway, opening)?;
        let rules = Rules::allowing(terms::hosts(&swarmlet.terms)?);

        let (id, log) = ruche.db.atomically(|| {
            let id = ruche.swarmlets().begin_run(name, &by)?;
            Ok((id, Arc::new(Log::open(&ruche.layout.log(&LogId::Swarmlet(id)), LARGEST_LOG)?)))
        })?;
        let stopped = CancellationToken::new();
        let interpreter =
            Interpreter { id, swarmlet, input, teinte, rules, stopped, log, mailbox: mailbox.clone() };
        Ok(PreparedRun { interpreter, by, plan, python, source })
    }

    /// The receiver hears of the run's end.
    pub fn start(
        &mut self,
        PreparedRun { mut interpreter, by, plan, python, source }: PreparedRun,
    ) -> oneshot::Receiver<RunResult> {
        let Interpreter { id, swarmlet, log, stopped, .. } = &interpreter;
        log.line(LineKind::Note, &format!("run {id} of {} starts, for {by}; seals verified", swarmlet.name));
        let (caller, ended) = oneshot::channel();
        self.0.insert(
            *id,
            Running {
                swarmlet: swarmlet.name.clone(),
                by,
                log: log.clone(),
                stopped: stopped.clone(),
                caller,
            },
        );
        tokio::spawn(async move {
            let outcome = interpreter.perform(plan, python, &source).await;
            interpreter.mailbox.send(Event::SwarmletEnded {
                run: interpreter.id,
                outcome,
                teinte: interpreter.teinte.clone(),
            });
        });
        ended
    }

    /// Closes its log, and gives that log's size too.
    pub fn remove(
        &mut self,
        run: RunId,
        outcome: Result<Value>,
        teinte: Teinte,
    ) -> Result<(SwarmletEnd, u64)> {
        let Running { log, caller, .. } = self.0.remove(&run).context("a run ended twice")?;
        match &outcome {
            Ok(output) => log.close(
                LineKind::Note,
                &format!("run {run} done: {}", text::shorten(&output.to_string(), 2000)),
            ),
            Err(error) => log.close(LineKind::Error, &format!("run {run} failed: {error:#}")),
        }
        let bytes = log.progress().borrow().size;
        Ok((SwarmletEnd { run, outcome, teinte, caller: Some(caller) }, bytes))
    }
}

pub fn record_end(
    ruche: &Ruche,
    SwarmletEnd { run, outcome, teinte, caller }: &mut SwarmletEnd,
) -> Result<()> {
    let result = ruche.db.atomically(|| {
        // An output that cannot be sealed fails the run.
        match ruche.swarmlets().end_run(*run, outcome, teinte) {
            Err(error) if !cannot_write_yet(&error) => {
                ruche.swarmlets().end_run(*run, &Err(error), teinte)?
            }
            ended => ended?,
        }
        let result = ruche.swarmlets().run_result(*run)?;
        if let Err(error) = outcome
            && result.run.by == Author::SCHEDULE
        {
            failure_alert(&result.run.swarmlet, error).raise(ruche)?;
        }
        Ok(result)
    })?;
    if let Err(error) = ruche.swarmlets().forget_old_runs(&result.run.swarmlet) {
        tracing::error!("{error:#}");
    }
    if let Some(caller) = caller.take() {
        let _ = caller.send(result);
    }
    Ok(())
}

fn failure_alert(name: &Name, error: &anyhow::Error) -> NewAlert {
    let next_step = format!("Read `opencomb swarmlet logs {name}`.");
    NewAlert::warning(
        AlertSubject::Swarmlet(name.clone()),
        format!("Its scheduled run failed: {error:#}"),
        next_step,
    )
}

fn broken_seal_alert(name: &Name, error: &anyhow::Error) -> NewAlert {
    let next_step =
        format!("Find out what changed the ruche. Then `opencomb swarmlet add {name} FILE` seals it again.");
    NewAlert::critical(AlertSubject::Swarmlet(name.clone()), format!("Not run: {error:#}"), next_step)
}

pub fn next_due(terms: &SwarmletTerms, now: Timestamp) -> Option<Timestamp> {
    mission::next_time(terms.schedule.as_deref()?, now, TimeZone::system()).ok()
}

/// A Swarmlet gets the walls of a bee that has nothing: no host, model, mount or lasting folder.
fn empty_bee(swarmlet: &Swarmlet) -> Bee {
    let walls = WallSettings { memory_mib: MEMORY_MIB, processes: PROCESSES, ..WallSettings::default() };
    Bee {
        name: swarmlet.name.clone(),
        state: BeeState::Idle,
        paused_by: None,
        settings: BeeSettings {
            enclos: swarmlet.terms.enclos,
            walls,
            ..BeeSettings::new(BrainKind::COMMAND.into())
        },
        workspace: Default::default(),
        last_cycle: None,
        horizon_revision: 0,
        carnet_revision: 0,
        rest: None,
        teinte: Teinte::NONE,
    }
}
