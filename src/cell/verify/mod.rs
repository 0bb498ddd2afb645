//! Answers the five questions about a Cell with probes run as its real user, and seals the answers.
//! It never asks a keeper, and a probe that could not run is never `READY`.

mod authentication;
mod gui;
mod identity;
mod isolation;
mod ownership;
mod probe;
mod recovery;
mod throwaway;

use std::fs;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use serde::de::DeserializeOwned;

pub use probe::answer_probe;

use super::system::service::Service;
use super::system::{self, Cmd, Login, Ran, ssh_keys};
use super::{Progress, lifecycle};
use crate::base::name::Name;
use crate::base::{disk, text};
use crate::host::evidence::{self, Circumstances, Evidence, PORT_RULES, QUESTIONS, Run};
use crate::host::{self, Host, PROGRAM, Record, SSHD_DROP_IN};
use crate::model::sceau::{self, SecretKey, Signatory};
use crate::protocol::{Cell, Check, Readiness};
use probe::Probe;

const PROBE_PATIENCE: Duration = Duration::from_secs(900);

/// The evidence for `READY`, or why not.
type Answer<T = String> = Result<T, Doubt>;

#[derive(Clone)]
struct Doubt {
    state: Readiness,
    evidence: String,
    next_step: String,
}

fn failed<T>(evidence: impl Into<String>, next_step: impl Into<String>) -> Answer<T> {
    Err(Doubt { state: Readiness::Failed, evidence: evidence.into(), next_step: next_step.into() })
}

fn not_ready<T>(evidence: impl Into<String>, next_step: impl Into<String>) -> Answer<T> {
    Err(Doubt { state: Readiness::NotReady, evidence: evidence.into(), next_step: next_step.into() })
}

impl From<anyhow::Error> for Doubt {
    fn from(error: anyhow::Error) -> Self {
        let evidence = format!("the probe could not run: {error:#}");
        Self { state: Readiness::NotReady, evidence, next_step: "mend that, and verify again".into() }
    }
}

/// The verification of one Cell, with a note of each probe that has run.
struct Inquiry<'a> {
    host: &'a Host,
    record: &'a Record,
    others: Vec<&'a Record>,
    signer: &'a Signatory,
    runs: Vec<Run>,
}

impl Inquiry<'_> {
    fn observe(&mut self, probe: &str, uid: u32, command: &Cmd) -> Result<Ran> {
        let ran = command.attempt()?;
        let said = if ran.succeeded { &ran.stdout } else { &ran.stderr };
        let observed = text::shorten(&said.split_whitespace().collect::<Vec<_>>().join(" "), 1000);
        self.runs.push(Run { probe: probe.to_owned(), uid, pid: ran.pid, at: Timestamp::now(), observed });
        Ok(ran)
    }

    fn ask<T: DeserializeOwned>(&mut self, login: Login, probe: &Probe) -> Result<T> {
        let command = Cmd::new(PROGRAM).args(["cell", "probe"]).input(serde_json::to_string(probe)?);
        let command = command.envs(probe.environment()).patience(PROBE_PATIENCE).for_user(login.clone());
        let ran = self.observe(probe.into(), login.uid, &command)?;
        ensure!(ran.succeeded, "{}", ran.summary().trim_start_matches("Error: "));
        serde_json::from_str(&ran.stdout).context("its answer is not understood; run `sudo opencomb setup`")
    }

    fn require_gateway(&self) -> Answer<()> {
        let name = &self.record.name;
        if lifecycle::is_up(self.record) {
            Ok(())
        } else if Service::from(self.record).awaits_login(self.host.services) {
            not_ready(
                "its Gateway runs only in a GUI session",
                format!("{name} must log in at this Mac's screen"),
            )
        } else {
            not_ready(
                "its Gateway is not up",
                format!("run `sudo opencomb cell start {name}`, and verify again"),
            )
        }
    }

    fn checks(&mut self, may_restart: bool, progress: Progress) -> Vec<Check> {
        let name = &self.record.name;
        let [identity, ownership, isolation] =
            [identity::check, ownership::check, isolation::check].map(|check| check(self));
        let is_failure =
            |answer: &Answer| answer.as_ref().is_err_and(|doubt| doubt.state == Readiness::Failed);
        // A Gateway that is about to be stopped is not kept waiting for the slow probes.
        let slow = |inquiry: &mut Self, so_far: &[&Answer], probe: &dyn Fn(&mut Self) -> Answer| {
            if so_far.iter().copied().any(is_failure) {
                return not_ready(
                    "not probed, because another check failed",
                    "mend that one, and verify again",
                );
            }
            probe(inquiry)
        };
        let authentication = slow(self, &[&identity, &ownership, &isolation], &|inquiry| {
            progress(&format!("{name}: refusing the login of a throwaway Gateway."));
            authentication::check(inquiry)
        });
        let recovery = slow(self, &[&identity, &ownership, &isolation, &authentication], &|inquiry| {
            recovery::check(inquiry, may_restart, progress)
        });
        let answers = QUESTIONS.into_iter().zip([identity, ownership, authentication, isolation, recovery]);
        let check = |(name, answer): (&str, Answer)| {
            let (state, evidence, next_step) = match answer {
                Ok(evidence) => (Readiness::Ready, evidence, None),
                Err(doubt) => (doubt.state, doubt.evidence, Some(doubt.next_step)),
            };
            Check { name: name.to_owned(), state, evidence: text::shorten(&evidence, 1500), next_step }
        };
        answers.chain(gui::checks(self)).map(check).collect()
    }
}

/// Verifies the named Cells, or all, stops the Gateway of each that fails, and starts that of each that is mended.
pub fn run(names: &[Name], may_restart: bool, progress: Progress) -> Result<Vec<Cell>> {
    // Not the host's lock: shutting a leaver out must not wait for this.
    let _lock = system::lock("cell verify", ".verify-lock")?;
    let (host, signer, (records, problems)) = (Host::require()?, signer()?, Record::all());
    problems.iter().for_each(|problem| progress(problem));
    names.iter().try_for_each(|name| Record::named(name).map(drop))?;
    let is_open = |record: &&Record| record.enabled && record.complete;
    for record in records.iter().filter(is_open).filter(|record| Service::from(*record).is_running()) {
        if let Err(error) = lifecycle::wait_until_up(&host, record) {
            progress(&error.to_string());
        }
    }
    let asked = records.iter().filter(|record| names.is_empty() || names.contains(&record.name));
    for record in asked.clone().filter(is_open) {
        progress(&format!("{}: probing as uid {}.", record.name, record.uid));
        let others = records.iter().filter(|other| other.complete && other.name != record.name).collect();
        let mut inquiry = Inquiry { host: &host, record, others, signer: &signer, runs: Vec::new() };
        // Taken first, so that a change made during the probes leaves the evidence stale.
        let circumstances = Circumstances::now(record)?;
        let files = [
            record.file(),
            record.config_file(),
            ssh_keys::file(&record.name),
            host::path(PORT_RULES),
            SSHD_DROP_IN.into(),
        ];
        let inputs = files
            .into_iter()
            .filter_map(|file| Some((file.clone(), sceau::sha256(fs::read(file).ok()?))))
            .collect();
        let checks = inquiry.checks(may_restart, progress);
        let was_stopped = evidence::last_failed(&host, record) && !Service::from(record).is_running();
        let evidence =
            Evidence { format: evidence::FORMAT, circumstances, inputs, runs: inquiry.runs, checks };
        let saved = evidence.save(record, &signer);
        lifecycle::announce(&host);
        if evidence.has_failed() {
            progress(&format!("{}: a check failed, so its Gateway is stopped.", record.name));
            Service::from(record).stop(host.services)?;
        }
        saved?;
        if was_stopped && may_restart && !evidence.has_failed() {
            progress(&format!("{}: nothing fails now, so its Gateway starts; verify again.", record.name));
            lifecycle::restart_for_probe(&host, &record.name)?;
        }
    }
    if records.is_empty() {
        progress("There is no Cell to verify. `sudo opencomb cell add` makes one.");
    }
    Ok(asked.map(|record| host::cell(&host, record)).collect())
}

pub fn require_no_failure(cells: &[Cell]) -> Result<()> {
    let failed: Vec<_> =
        cells.iter().filter(|cell| cell.state == Readiness::Failed).map(|cell| &*cell.name).collect();
    ensure!(failed.is_empty(), "FAILED: {}", failed.join(", "));
    Ok(())
}

/// Root's key for evidence, made at first use.
pub fn signer() -> Result<Signatory> {
    let file = host::path("evidence.key");
    if !file.exists() {
        disk::write(&file, format!("opencomb-key-1 {}\n", system::random_secret()?).as_bytes(), 0o600)?;
    }
    let mut seed = [0; 32];
    let stored = disk::read_text(&file, 256)?;
    let decoded = stored
        .trim()
        .strip_prefix("opencomb-key-1 ")
        .and_then(|digits| hex::decode_to_slice(digits, &mut seed).ok());
    decoded.with_context(|| {
        format!("{} is damaged; delete it, and run `sudo opencomb setup`", file.display())
    })?;
    Ok(Signatory { principal: "root".into(), key: SecretKey::from_seed(&seed) })
}
