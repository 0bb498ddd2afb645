//! Answers the five questions about a Cell with probes run as its real user, and seals the answers.
//! It never asks a keeper, and a probe that could not run is never `READY`.

mod answer;
mod authentication;
mod credentials;
mod gui;
mod identity;
mod isolation;
mod ownership;
mod probe;
mod prober;
mod recovery;
mod throwaway;

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

pub use probe::answer_probe;

use super::side_by_side::side_by_side;
use super::system::service::Service;
use super::system::{self, ssh_keys};
use super::{Progress, lifecycle};
use crate::base::name::Name;
use crate::base::{disk, text};
use crate::host::evidence::{self, Circumstances, Evidence, PORT_RULES, QUESTIONS};
use crate::host::history::{self, Action};
use crate::host::{self, Host, Record, SSHD_DROP_IN};
use crate::model::sceau::{self, SecretKey, Signatory};
use crate::protocol::{Cell, Check, Readiness};
use answer::{Answer, not_ready};
use credentials::Credentials;
use prober::Prober;

/// A Cell whose quick questions have been asked.
struct Examination<'a> {
    prober: Prober<'a>,
    circumstances: Circumstances,
    inputs: BTreeMap<PathBuf, String>,
    /// Identity, ownership and isolation.
    quick: [Answer; 3],
}

/// Asks the slow questions, and those of a GUI Cell.
fn checks(prober: &mut Prober, quick: [Answer; 3], may_restart: bool, progress: Progress) -> Vec<Check> {
    let [identity, ownership, isolation] = quick;
    // A Gateway that is about to be stopped is not kept waiting for the slow probes.
    let skipped = || not_ready("not probed, because another check failed", "mend that one, and verify again");
    let has_failed = [&identity, &ownership, &isolation].into_iter().any(is_failure);
    let authentication = if has_failed {
        skipped()
    } else {
        progress(&format!("{}: refusing the login of a throwaway Gateway.", prober.record.name));
        authentication::check(prober)
    };
    let recovery = if has_failed || is_failure(&authentication) {
        skipped()
    } else {
        recovery::check(prober, may_restart, progress)
    };
    let answers = QUESTIONS.into_iter().zip([identity, ownership, authentication, isolation, recovery]);
    let check = |(name, answer): (&str, Answer)| {
        let (state, evidence, next_step) = match answer {
            Ok(evidence) => (Readiness::Ready, evidence, None),
            Err(unproven) => (unproven.state, unproven.evidence, Some(unproven.next_step)),
        };
        Check { name: name.to_owned(), state, evidence: text::shorten(&evidence, 1500), next_step }
    };
    answers.chain(gui::checks(prober)).map(check).collect()
}

fn is_failure(answer: &Answer) -> bool {
    answer.as_ref().is_err_and(|unproven| unproven.state == Readiness::Failed)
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
    let credentials = Credentials::gather(records.iter().filter(is_open))?;
    // First for every Cell, since these need the other Gateways up, and a later question restarts one.
    let begun = side_by_side(asked.clone().filter(is_open).collect(), |record| {
        progress(&format!("{}: probing as uid {}.", record.name, record.uid));
        let others = records.iter().filter(|other| other.complete && other.name != record.name).collect();
        begin(Prober {
            host: &host,
            record,
            others,
            signer: &signer,
            credentials: &credentials,
            runs: Vec::new(),
        })
    });
    let mut begun = begun.into_iter().collect::<Result<Vec<_>>>()?;
    begun.sort_by_key(|examination| !examination.quick.iter().any(is_failure));
    side_by_side(begun, |examination| finish(examination, may_restart, progress))
        .into_iter()
        .collect::<Result<()>>()?;
    if records.is_empty() {
        progress("There is no Cell to verify. `sudo opencomb cell add` makes one.");
    }
    Ok(asked.map(|record| host::cell(&host, record)).collect())
}

fn begin(mut prober: Prober) -> Result<Examination> {
    let record = prober.record;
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
    let quick = [identity::check(&mut prober), ownership::check(&mut prober), isolation::check(&mut prober)];
    Ok(Examination { prober, circumstances, inputs, quick })
}

fn finish(examination: Examination, may_restart: bool, progress: Progress) -> Result<()> {
    let Examination { mut prober, circumstances, inputs, quick } = examination;
    let Prober { host, record, signer, .. } = prober;
    let checks = checks(&mut prober, quick, may_restart, progress);
    let was_stopped = evidence::last_failed(host, record) && !Service::from(record).is_running();
    let verdicts: Vec<_> = checks.iter().map(|check| format!("{} {}", check.name, check.state)).collect();
    let evidence = Evidence { format: evidence::FORMAT, circumstances, inputs, runs: prober.runs, checks };
    let saved = evidence
        .save(record, signer)
        .and_then(|()| history::add(Action::Verify, &record.name, &verdicts.join(", ")));
    lifecycle::announce(host);
    if evidence.has_failed() {
        progress(&format!("{}: a check failed, so its Gateway is stopped.", record.name));
        Service::from(record).stop(host.services)?;
    }
    saved?;
    if was_stopped && may_restart && !evidence.has_failed() {
        progress(&format!("{}: nothing fails now, so its Gateway starts; verify again.", record.name));
        lifecycle::restart_for_probe(host, &record.name)?;
    }
    Ok(())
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
