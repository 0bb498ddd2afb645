//! The facts that could not be committed yet, in the order in which they came.

use std::collections::VecDeque;
use std::mem;

use anyhow::Result;

use super::events::Fact;
use crate::ruche::{Account, Charge, cannot_write_yet, is_host_failure};

#[derive(Default)]
pub struct Pending {
    facts: VecDeque<Fact>,
    /// The database takes no write, so new facts queue behind the others.
    blocked: bool,
}

impl Pending {
    pub fn is_blocked(&self) -> bool {
        self.blocked
    }

    /// Gives back the error of a fact that was not committed, whether or not it is kept.
    pub fn submit(&mut self, mut fact: Fact, commit: impl FnOnce(&mut Fact) -> Result<()>) -> Result<()> {
        if self.blocked {
            self.facts.push_back(fact);
            return Ok(());
        }
        commit(&mut fact).inspect_err(|error| self.keep(fact, error))
    }

    /// Says whether it committed any.
    pub fn retry(&mut self, mut commit: impl FnMut(&mut Fact) -> Result<()>) -> bool {
        self.blocked = false;
        let waiting = mem::take(&mut self.facts);
        let before = waiting.len();
        for fact in waiting {
            // It was traced when it first failed.
            let _ = self.submit(fact, &mut commit);
        }
        self.facts.len() < before
    }

    /// So that a budget holds while the ledger is behind.
    pub fn charges(&self) -> impl Iterator<Item = (&Account, &Charge)> {
        self.facts.iter().filter_map(|fact| match fact {
            Fact::Charged { account, charge } => Some((account, charge)),
            _ => None,
        })
    }

    fn keep(&mut self, fact: Fact, error: &anyhow::Error) {
        self.blocked = cannot_write_yet(error);
        // Without its end, a cycle would read as running for ever; without its entry, a change would leave no trace.
        let indispensable = matches!(fact, Fact::CycleEnded(_) | Fact::CycleCut(..) | Fact::Requested { .. });
        if indispensable || is_host_failure(error) {
            self.facts.push_back(fact);
        }
    }
}

#[cfg(test)]
mod tests {
    use anyhow::bail;

    use super::*;
    use crate::model::ids::CycleId;

    fn busy() -> anyhow::Error {
        rusqlite::Error::SqliteFailure(rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_BUSY), None).into()
    }

    fn retried(pending: &mut Pending) -> Vec<i64> {
        let mut committed = Vec::new();
        pending.retry(|fact| {
            committed.push(if let Fact::CycleCut(cycle, _) = fact { cycle.0 } else { 0 });
            Ok(())
        });
        committed
    }

    #[test]
    fn facts_wait_in_order_behind_a_busy_database() {
        let mut pending = Pending::default();
        pending.submit(Fact::Restarted, |_| Err(busy())).unwrap_err();
        pending
            .submit(Fact::CycleCut(CycleId(2), Box::default()), |_| panic!("it overtook the first"))
            .unwrap();
        assert!(!pending.retry(|_| Err(busy())) && pending.is_blocked());
        assert_eq!(retried(&mut pending), [0, 2]);
        assert!(!pending.is_blocked() && retried(&mut pending).is_empty());
    }

    #[test]
    fn a_cycles_end_outlasts_any_failure_and_holds_up_nothing() {
        let mut pending = Pending::default();
        pending.submit(Fact::CycleCut(CycleId(1), Box::default()), |_| bail!("a fault")).unwrap_err();
        pending.submit(Fact::Restarted, |_| bail!("a fault")).unwrap_err();
        assert!(!pending.is_blocked());
        assert_eq!(retried(&mut pending), [1]);
    }
}
