//! The calls that are with the model, and what they may yet spend. They overlap for as long as that fits every budget.

use anyhow::Result;
use tokio::sync::{Mutex, watch};

use crate::model::vitals::{Amount, BudgetUse};

const MOST_AT_ONCE: usize = 32;

#[derive(Default)]
pub struct Turns {
    /// Calls are judged one at a time, in the order in which they came.
    queue: Mutex<()>,
    reserved: watch::Sender<Vec<Amount>>,
}

/// Holds its part of the budgets until it is dropped.
pub struct Turn {
    amount: Amount,
    reserved: watch::Sender<Vec<Amount>>,
}

impl Turns {
    /// Waits until the calls before it could all end and leave something. `amount` is a generous guess at its own cost.
    pub async fn take<F: Future<Output = Result<Vec<BudgetUse>>>>(
        &self,
        amount: Amount,
        budget_uses: impl Fn() -> F,
    ) -> Result<(Turn, Vec<BudgetUse>)> {
        let _first = self.queue.lock().await;
        let mut changes = self.reserved.subscribe();
        loop {
            // Read first, so that a call that ends meanwhile counts twice rather than not at all.
            let others = changes.borrow_and_update().clone();
            let budget_uses = budget_uses().await?;
            let mut reserved = Amount::default();
            others.iter().for_each(|other| reserved += *other);
            let fits = budget_uses.iter().all(|budget_use| budget_use.has_room_for(reserved));
            if others.is_empty() || (fits && others.len() < MOST_AT_ONCE) {
                self.reserved.send_modify(|reserved| reserved.push(amount));
                return Ok((Turn { amount, reserved: self.reserved.clone() }, budget_uses));
            }
            changes.changed().await?;
        }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.reserved.send_modify(|reserved| {
            if let Some(index) = reserved.iter().position(|amount| *amount == self.amount) {
                reserved.swap_remove(index);
            }
        });
    }
}
