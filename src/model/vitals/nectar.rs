//! Nectar: the tokens and money that a bee may spend.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::text;

/// The bee is told once this much of a budget has gone.
const LOW: f64 = 0.8;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Amount {
    pub tokens: u64,
    pub usd: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Mission,
    Bee,
    Ruche,
}

#[derive(Clone, Copy, Debug)]
pub struct BudgetUse {
    pub scope: Scope,
    pub limit: Amount,
    pub spent: Amount,
}

#[derive(Debug, PartialEq)]
pub enum Level {
    Plenty,
    /// With the words for the bee.
    Low(String),
    /// With the reason, for the operatrice.
    Empty(Scope, String),
}

/// `reply` is what the last reply cost. A bee with room for only two more is told, however much is left.
pub fn level(budget_uses: &[BudgetUse], reply: Amount) -> Level {
    let first = |reached: &dyn Fn(f64, f64, f64) -> bool| {
        budget_uses.iter().find_map(|BudgetUse { scope, limit, spent }| {
            let tokens = reached(spent.tokens as f64, limit.tokens as f64, reply.tokens as f64);
            let budget =
                if tokens { text::count(limit.tokens, "token") } else { text::dollars(Some(limit.usd)) };
            (tokens || reached(spent.usd, limit.usd, reply.usd)).then_some((*scope, budget))
        })
    };
    if let Some((scope, budget)) = first(&|spent, limit, _| spent >= limit) {
        return Level::Empty(scope, format!("{scope} of {budget} is spent"));
    }
    first(&|spent, limit, reply| spent >= LOW * limit || spent + 2.0 * reply >= limit).map_or(
        Level::Plenty,
        |(scope, budget)| {
            Level::Low(format!(
                "Nectar: {scope} of {budget} is nearly spent, and then your model stops answering. Start \
                 nothing new: save your work, note in your carnet where you are, and end the cycle with your report."
            ))
        },
    )
}

impl std::ops::AddAssign for Amount {
    fn add_assign(&mut self, more: Self) {
        *self = Self { tokens: self.tokens + more.tokens, usd: self.usd + more.usd };
    }
}

impl BudgetUse {
    pub fn has_room_for(&self, more: Amount) -> bool {
        self.spent.tokens.saturating_add(more.tokens) < self.limit.tokens
            && self.spent.usd + more.usd < self.limit.usd
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Mission => "the mission's budget",
            Self::Bee => "the bee's daily budget",
            Self::Ruche => "the ruche's daily budget",
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn tokens(tokens: u64) -> Amount {
        Amount { tokens, usd: 0.0 }
    }

    fn budget_use(scope: Scope, spent: Amount) -> BudgetUse {
        BudgetUse { scope, limit: Amount { tokens: 10_000, usd: 2.0 }, spent }
    }

    #[test]
    fn any_spent_budget_wins_and_is_named() {
        let budget_uses = [
            budget_use(Scope::Mission, tokens(9000)),
            budget_use(Scope::Ruche, Amount { tokens: 1, usd: 2.0 }),
        ];
        let reason = "the ruche's daily budget of $2.00 is spent".to_owned();
        assert_eq!(level(&budget_uses, tokens(1)), Level::Empty(Scope::Ruche, reason));
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn a_loop_is_told_before_it_is_stopped(reply in 1u64..10_000) {
            let levels = (1..).map(|replies| level(&[budget_use(Scope::Bee, tokens(replies * reply))], tokens(reply)));
            let last = levels.take_while(|level| !matches!(level, Level::Empty(..))).last();
            prop_assert!(matches!(last, Some(Level::Low(_))));
        }
    }
}
