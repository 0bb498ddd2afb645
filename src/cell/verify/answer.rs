//! The answer to one question about a Cell.
//! It never turns an error into `READY`.

use crate::protocol::Readiness;

/// The evidence for `READY`, or why not.
pub type Answer<T = String> = Result<T, Unproven>;

#[derive(Clone)]
pub struct Unproven {
    pub state: Readiness,
    pub evidence: String,
    pub next_step: String,
}

pub fn failed<T>(evidence: impl Into<String>, next_step: impl Into<String>) -> Answer<T> {
    Err(Unproven { state: Readiness::Failed, evidence: evidence.into(), next_step: next_step.into() })
}

pub fn not_ready<T>(evidence: impl Into<String>, next_step: impl Into<String>) -> Answer<T> {
    Err(Unproven { state: Readiness::NotReady, evidence: evidence.into(), next_step: next_step.into() })
}

impl From<anyhow::Error> for Unproven {
    fn from(error: anyhow::Error) -> Self {
        let evidence = format!("the probe could not run: {error:#}");
        Self { state: Readiness::NotReady, evidence, next_step: "mend that, and verify again".into() }
    }
}
