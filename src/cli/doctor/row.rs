//! One row of `opencomb doctor`.
//! It never probes.

use anyhow::Result;

use crate::protocol::{Check, Readiness};

/// What was found, and whether the host is not ready without it.
pub struct Row {
    pub check: Check,
    pub needed: bool,
}

pub fn needed(name: &str, outcome: Result<String>) -> Row {
    let (state, evidence) = match outcome {
        Ok(evidence) => (Readiness::Ready, evidence),
        Err(error) => (Readiness::NotReady, format!("{error:#}")),
    };
    // Every error ends with its fix.
    let next_step =
        evidence.rsplit_once("; ").filter(|_| state != Readiness::Ready).map(|(_, fix)| fix.to_owned());
    Row { check: Check { name: name.to_owned(), state, evidence, next_step }, needed: true }
}
