//! Adding Swarmlets, and starting and recording their runs.

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::Value;
use tokio::sync::oneshot;

use super::access::Person;
use super::confinement::Purpose;
use super::core::Core;
use super::outfit::Outfit;
use super::swarmlet_run::SwarmletRun;
use crate::name::Name;
use crate::propolis::proxy::Rules;
use crate::protocol::{
    Bee, BeeSettings, BeeState, Brain, LineKind, LogId, RunResult, Severity, Swarmlet, SwarmletState,
    SwarmletTerms, WallSettings,
};
use crate::ruche::log::Log;
use crate::ruche::{self, Ruche};
use crate::swarmlet::{self, Lease};
use crate::teinte::Teinte;
use crate::{mission, text};

const MOST_AT_ONCE: usize = 8;
const LARGEST_LOG: u64 = 4 << 20;
const MEMORY_MIB: u32 = 512;
const PROCESSES: u32 = 64;
const SCHEDULE: &str = "schedule";

impl Core {
    pub fn add_swarmlet(
        &self,
        name: &Name,
        source: &str,
        terms: &SwarmletTerms,
        person: &Person,
    ) -> Result<()> {
        let source = text::normalise(source);
        swarmlet::check(&source, terms)?;
        terms.secrets.iter().try_for_each(|secret| Ruche::check_secret_name(Lease::parse(secret)?.name))?;
        terms.grant.iter().try_for_each(|bee| self.ruche.bee(bee).map(drop))?;
        self.ruche.add_swarmlet(name, &source, terms, next_due(terms), &person.principal())
    }

    /// Gives the time at which the next is due. However many times were missed, one run makes up for them.
    pub fn run_swarmlets_that_are_due(&mut self) -> Result<Option<Timestamp>> {
        let (now, mut next) = (ruche::now(), Vec::new());
        for Swarmlet { name, state, terms, mut due, .. } in self.ruche.swarmlets()? {
            if due.is_some_and(|due| due <= now)
                && state == SwarmletState::Idle
                && self.runs.len() < MOST_AT_ONCE
                && !self.stopping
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
        ensure!(
            self.runs.len() < MOST_AT_ONCE,
            "{MOST_AT_ONCE} Swarmlets are running; try again when one has ended"
        );
        ensure!(
            input.to_string().len() <= swarmlet::LARGEST_VALUE,
            "the input is over {} KiB; send less",
            swarmlet::LARGEST_VALUE / 1024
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
        stand_in.settings.enveloppe().require()?;
        let outfit = Outfit {
            program: self
                .locate(&stand_in.settings, "python3".as_ref())
                .context("a Swarmlet needs Python 3")?,
            provider: None,
        };
        let plan = self.confine(&stand_in, Purpose::Aside, outfit, drop)?;
        let (rules, trusted) = (Rules::allowing(swarmlet::hosts(&swarmlet.terms)?), self.trusted_hosts()?);

        let id = self.ruche.begin_run(name, by)?;
        let log =
            Log::open(&self.ruche.layout.log(&LogId::Swarmlet(id)), LARGEST_LOG).inspect_err(|error| {
                let _ = self.ruche.end_run(id, &Err(anyhow::anyhow!("{error:#}")), &teinte);
            })?;
        log.line(LineKind::Note, &format!("run {id} of {name} starts, for {by}; seals verified"));
        self.runs.insert(id, log.progress());
        let core = self.handle.clone();
        let mut run =
            SwarmletRun { id, swarmlet, input, teinte, rules, trusted, log: log.into(), core: core.clone() };
        let (reply, ended) = oneshot::channel();
        tokio::spawn(async move {
            let outcome = run.perform(plan, &source).await;
            core.tell(move |core| core.end_swarmlet(&run, outcome).map(|result| drop(reply.send(result))));
        });
        Ok(ended)
    }

    fn end_swarmlet(&mut self, run: &SwarmletRun, outcome: Result<Value>) -> Result<RunResult> {
        let (id, name) = (run.id, &run.swarmlet.name);
        self.runs.remove(&id);
        match &outcome {
            Ok(output) => run.log.close(
                LineKind::Note,
                &format!("run {id} done: {}", text::shorten(&output.to_string(), 2000)),
            ),
            Err(error) => run.log.close(LineKind::Error, &format!("run {id} failed: {error:#}")),
        }
        self.ruche.end_run(id, &outcome, &run.teinte.then(&format!("the Swarmlet {name} passed it on")))?;
        let result = self.ruche.run_result(id)?;
        if let (Err(error), SCHEDULE) = (&outcome, &*result.run.by) {
            self.alert_on_run(name, error)?;
        }
        Ok(result)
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
        settings: BeeSettings { enclos: swarmlet.terms.enclos, walls, ..BeeSettings::new(Brain::Command) },
        workspace: Default::default(),
        last_cycle: None,
        horizon_revision: 0,
        carnet_revision: 0,
        rest: None,
        teinte: Teinte::NONE,
    }
}
