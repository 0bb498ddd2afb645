//! One suite of probes for every wall, run on this very host.
//! A probe counts only if it gets through when it runs with no wall at all.

mod fixture;
pub mod probe;
mod trial;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use anyhow::{Result, ensure};
use strum::IntoEnumIterator;
use tokio::sync::OnceCell;

use self::fixture::Fixture;
use super::claim::Claim;
use super::enveloppe::Enveloppe;

/// What the probes found of one wall.
pub struct Examination {
    /// The form in which it stands here: a conteneur may have had to do without a network.
    pub enveloppe: Arc<dyn Enveloppe>,
    /// Why it is not the form that was asked for.
    pub fallback: Option<String>,
    pub findings: Vec<Finding>,
}

pub struct Finding {
    pub claim: Claim,
    /// What the probe did with no wall; nothing if it failed even then.
    pub bare: Option<String>,
    /// What it did behind the wall; nothing if the wall stopped it.
    pub walled: Option<String>,
}

impl Finding {
    pub fn failure(&self) -> Option<&str> {
        self.walled.as_deref().or(self.bare.is_none().then_some("its probe shows nothing even with no wall"))
    }
}

impl Examination {
    pub fn not_enforced(&self) -> impl Iterator<Item = Claim> {
        Claim::iter().filter(|claim| !self.enveloppe.declares(*claim))
    }

    /// Fails unless the wall holds all of its claims.
    pub fn verdict(&self) -> Result<()> {
        let failed = |finding: &Finding| Some(format!("{}: {}", finding.claim, finding.failure()?));
        let failures: Vec<String> = self.findings.iter().filter_map(failed).collect();
        ensure!(
            failures.is_empty(),
            "the wall does not hold ({}); reinstall {} from your system's packages, then run `opencomb doctor`",
            failures.join(", "),
            self.enveloppe.require()?.display()
        );
        Ok(())
    }
}

/// Fails if the wall cannot even be raised. One that does not hold is tried again as its fallback.
pub async fn examine(enveloppe: &Arc<dyn Enveloppe>, opencomb: &Path) -> Result<Examination> {
    enveloppe.require()?;
    let first = examine_as_is(enveloppe, opencomb).await;
    let Some(fallback) = enveloppe.fallback() else { return first };
    match first.and_then(|first| first.verdict().map(|()| first)) {
        Ok(first) => Ok(first),
        Err(error) => Ok(Examination {
            fallback: Some(format!("{error:#}")),
            ..examine_as_is(&fallback, opencomb).await?
        }),
    }
}

async fn examine_as_is(enveloppe: &Arc<dyn Enveloppe>, opencomb: &Path) -> Result<Examination> {
    let fixture = Fixture::new(opencomb).await?;
    let (mut walled, mut bare) =
        tokio::try_join!(trial::run(&fixture, Some(&**enveloppe)), trial::run(&fixture, None))?;
    let finding = |claim| Finding { claim, bare: bare.remove(&claim), walled: walled.remove(&claim) };
    let findings = Claim::iter().filter(|claim| enveloppe.declares(*claim)).map(finding).collect();
    Ok(Examination { enveloppe: enveloppe.clone(), fallback: None, findings })
}

/// A wall, and the very file of its program: one that is replaced is examined again.
type Subject = (String, PathBuf, SystemTime);

type Proof = OnceCell<Arc<dyn Enveloppe>>;

/// The walls that have held their claims since the supervisor started. A failure is not remembered.
#[derive(Clone, Default)]
pub struct Proofs(Arc<Mutex<HashMap<Subject, Arc<Proof>>>>);

impl Proofs {
    /// The wall, in the form in which it has been seen to hold.
    pub async fn prove(&self, enveloppe: Arc<dyn Enveloppe>, opencomb: &Path) -> Result<Arc<dyn Enveloppe>> {
        let program = enveloppe.require()?;
        let subject = (format!("{enveloppe:?}"), program.clone(), program.metadata()?.modified()?);
        let proof = self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(subject).or_default().clone();
        let examined = || async {
            let examination = examine(&enveloppe, opencomb).await?;
            tracing::info!(wall = ?examination.enveloppe, fallback = examination.fallback, "examined");
            examination.verdict().map(|()| examination.enveloppe)
        };
        proof.get_or_try_init(examined).await.cloned()
    }
}
