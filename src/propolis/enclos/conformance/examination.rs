//! Runs the probes behind one wall and with none, and sets the results side by side.
//! It remembers nothing.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use strum::IntoEnumIterator;

use super::fixture::Fixture;
use super::trial;
use crate::propolis::enclos::claim::Claim;
use crate::propolis::enclos::enveloppe::Enveloppe;

/// What the probes found of one wall.
pub struct Examination {
    /// The form in which it stands here: a conteneur may have had to do without a network.
    pub enveloppe: Arc<dyn Enveloppe>,
    /// Why it is not the form that was asked for.
    pub fallback: Option<String>,
    /// Why only programs that use the proxy variables can connect here.
    pub proxy_only: Option<String>,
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
            "the wall does not hold ({}); {}, then run `opencomb doctor`",
            failures.join(", "),
            self.enveloppe.repair()?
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
    Ok(Examination {
        enveloppe: enveloppe.clone(),
        fallback: None,
        proxy_only: fixture.proxy_only(),
        findings,
    })
}
