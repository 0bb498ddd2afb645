//! What the verbs that take several missions share.

use std::collections::HashSet;

use anyhow::{Result, ensure};

use crate::cli::output::note;
use crate::model::ids::MissionId;

/// Each id once, in the order given.
pub fn distinct(ids: &[MissionId]) -> Vec<MissionId> {
    let mut seen = HashSet::new();
    ids.iter().copied().filter(|id| seen.insert(*id)).collect()
}

/// One refusal does not keep the other missions back.
pub fn all(outcomes: impl ExactSizeIterator<Item = Result<()>>, done: &str) -> Result<()> {
    let count = outcomes.len();
    let mut failures = outcomes.filter_map(Result::err);
    if count == 1 {
        return failures.next().map_or(Ok(()), Err);
    }
    let failed = failures.inspect(|error| note(format!("error: {error:#}"))).count();
    ensure!(failed == 0, "{} of {count} were {done}", count - failed);
    Ok(())
}
