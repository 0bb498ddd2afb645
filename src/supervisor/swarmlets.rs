//! Adding Swarmlets, and starting and recording their runs.

use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::Value;
use tokio::sync::{oneshot, watch};
use tokio_util::sync::CancellationToken;

use super::access::Person;
use super::confinement::Purpose;
use super::core::Core;
use super::outfit::Outfit;
use super::swarmlet_run::SwarmletRun;
use crate::base::name::Name;
use crate::base::text;
use crate::brain::BrainKind;
use crate::model::mission;
use crate::model::teinte::Teinte;
use crate::propolis::proxy::Rules;
use crate::protocol::{
    Bee, BeeSettings, BeeState, LineKind, LogId, RunResult, Severity, Swarmlet, SwarmletState, SwarmletTerms,
    WallSettings,
};
use crate::ruche::log::{Log, Progress};
use crate::ruche::{self, Ruche};
use crate::supervisor::swarmlet_runner::{self, Lease};

const MOST_AT_ONCE: usize = 8;
const LARGEST_LOG: u64 = 4 << 20;
const MEMORY_MIB: u32 = 512;
const PROCESSES: u32 = 64;
const SCHEDULE: &str = "schedule";

/// The core's hold on a run.
pub struct Running {
    pub swarmlet: Name,
    pub by: String,
    pub progress: watch::Receiver<Progress>,
    stopped: CancellationToken,
}

impl Core {
    pub fn stop_runs(&self, chosen: impl Fn(&Running) -> bool) {
        self.runs.values().filter(|run| chosen(run)).for_each(|run| run.stopped.cancel());
    }

    pub fn stop_swarmlet(&self, name: &Name) -> Result<()> {
        ensure!(self.ruche.swarmlet(name)?.state == SwarmletState::Running, "{name} is not running");
        self.stop_runs(|run| run.swarmlet == *name);
        Ok(())
    }

    pub fn remove_swarmlet(&self, name: &Name) -> Result<()> {
        self.ruche.remove_swarmlet(name).map(|()| self.stop_runs(|run| run.swarmlet == *name))
    }

    /// A grant names its bee, and must not pass to a later bee of that name.
    pub fn require_no_grant(&self, bee: &Name) -> Result<()> {
        let granted = self.ruche.swarmlets()?.into_iter().find(|swarmlet| swarmlet.terms.grant.contains(bee));
        granted.map_or(Ok(()), |Swarmlet { name, .. }| bail!("the Swarmlet {name} is granted to {bee}; first remove it, or add it again without that --grant"))
    }

    pub fn add_swarmlet(
        &self,
        name: &Name,
        source: &str,
        terms: &SwarmletTerms,
        person: &Person,
    ) -> Result<()> {
        let source = text::normalise(source);
        swarmlet_runner::check(&source, terms)?;
        terms.secrets.iter().try_for_each(|secret| {
            let name = Lease::parse(secret)?.name;
            Ruche::check_secret_name(name).and_then(|()| self.ruche.secret(name)).map(drop)
        })?;
        terms.grant.iter().try_for_each(|bee| self.ruche.bee(bee).map(drop))?;
        self.ruche.add_swarmlet(name, &source, terms, next_due(terms), &person.principal())?;
        self.stop_runs(|run| run.swarmlet == *name);
        Ok(())
    }

    /// Gives the time at which the next is due. However many times were missed, one run makes up for them.
    pub fn run_swarmlets_that_are_due(&mut self) -> Result<Option<Timestamp>> {
        let (now, mut next) = (ruche::now(), Vec::new());
        for Swarmlet { name, state, terms, mut due, .. } in self.ruche.swarmlets()? {
            if due.is_some_and(|due| due <= now)
                && state == SwarmletState::Idle
                && self.runs.len() < MOST_AT_ONCE
                && !self.stopping
                && !self.room.full
            {
                due = next_due(&terms);
                self.ruche.set_swarmlet_due(&name, due)?;
                if let Err(error) = self.start_swarmlet(&name, terms.input, Teinte::NONE, SCHEDULE) {
                    self.alert_on_run(&name, &error)?;
                }
            }
            next.extend(due.filter(|due| *due > now));
        }
        Ok(next.into_iter().min())
    }

    /// `teinte` is that of the input. The receiver hears of the run's end.
    pub fn start_swarmlet(
        &mut self,
        name: &Name,
        input: Value,
        teinte: Teinte,
        by: &str,
    ) -> Result<oneshot::Receiver<RunResult>> {
        self.require_room()?;
        ensure!(
            self.runs.len() < MOST_AT_ONCE,
            "{MOST_AT_ONCE} Swarmlets are running; try again when one has ended"
        );
        ensure!(
            input.to_string().len() <= swarmlet_runner::LARGEST_VALUE,
            "the input is over {} KiB; send less",
            swarmlet_runner::LARGEST_VALUE / 1024
        );
        let swarmlet = self.ruche.swarmlet(name)?;
        let source = self.ruche.verified_source(&swarmlet).or_else(|error| {
            let next_step = format!(
                "Find out what changed the ruche. Then `opencomb swarmlet add {name} FILE` seals it again."
            );
            self.ruche.raise_as(
                Severity::Critical,
                &format!("swarmlet {name}"),
                &format!("Not run: {error:#}"),
                &next_step,
            )?;
            Err(error)
        })?;
        let stand_in = stand_in(&swarmlet);
        crate::propolis::enclos::enveloppe(stand_in.settings.enclos, &stand_in.settings.walls).require()?;
        let outfit = Outfit {
            program: self
                .locate(&stand_in.settings, "python3".as_ref())
                .context("a Swarmlet needs Python 3")?,
            provider: None,
        };
        let plan = self.confine(&stand_in, Purpose::Aside, outfit, drop)?;
        let (rules, stopped) =
            (Rules::allowing(swarmlet_runner::hosts(&swarmlet.terms)?), CancellationToken::new());

        let id = self.ruche.begin_run(name, by)?;
        let log =
            Log::open(&self.ruche.layout.log(&LogId::Swarmlet(id)), LARGEST_LOG).inspect_err(|error| {
                let (failure, teinte) = (Err(anyhow::anyhow!("{error:#}")), teinte.clone());
                self.handle.insist(move |core| core.ruche.end_run(id, &failure, &teinte));
            })?;
        log.line(LineKind::Note, &format!("run {id} of {name} starts, for {by}; seals verified"));
        self.runs.insert(
            id,
            Running {
                swarmlet: name.clone(),
                by: by.to_owned(),
                progress: log.progress(),
                stopped: stopped.clone(),
            },
        );
        let core = self.handle.clone();
        let mut run =
            SwarmletRun { id, swarmlet, input, teinte, rules, stopped, log: log.into(), core: core.clone() };
        let (reply, ended) = oneshot::channel();
        tokio::spawn(async move {
            let outcome = run.perform(plan, &source).await;
            let mut reply = Some(reply);
            core.insist(move |core| {
                let result = core.end_swarmlet(&run, &outcome)?;
                if let Some(reply) = reply.take() {
                    let _ = reply.send(result);
                }
                Ok(())
            });
        });
        Ok(ended)
    }

    fn end_swarmlet(&mut self, run: &SwarmletRun, outcome: &Result<Value>) -> Result<RunResult> {
        let (id, name) = (run.id, &run.swarmlet.name);
        let first_try =
            self.runs.remove(&id).map(|run| self.retention.add(run.progress.borrow().size)).is_some();
        match outcome {
            _ if !first_try => {}
            Ok(output) => run.log.close(
                LineKind::Note,
                &format!("run {id} done: {}", text::shorten(&output.to_string(), 2000)),
            ),
            Err(error) => run.log.close(LineKind::Error, &format!("run {id} failed: {error:#}")),
        }
        self.ruche.atomically(|| {
            // An output that cannot be sealed fails the run.
            match self.ruche.end_run(id, outcome, &run.teinte) {
                Err(error) if !ruche::lacks_room(&error) => {
                    self.ruche.end_run(id, &Err(error), &run.teinte)?
                }
                ended => ended?,
            }
            let result = self.ruche.run_result(id)?;
            if let (Err(error), SCHEDULE) = (outcome, result.run.by.as_str()) {
                self.alert_on_run(name, error)?;
            }
            Ok(result)
        })
    }

    fn alert_on_run(&self, name: &Name, error: &anyhow::Error) -> Result<()> {
        self.ruche.raise(
            &format!("swarmlet {name}"),
            &format!("Its scheduled run failed: {error:#}"),
            &format!("Read `opencomb swarmlet logs {name}`."),
        )
    }
}

fn next_due(terms: &SwarmletTerms) -> Option<Timestamp> {
    mission::next_time(terms.schedule.as_deref()?, ruche::now(), TimeZone::system()).ok()
}

/// A Swarmlet gets the walls of a bee that has nothing: no host, model, mount or lasting folder.
fn stand_in(swarmlet: &Swarmlet) -> Bee {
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
