//! Counts what a launch spends, prices it, and checks it against its budgets.

use anyhow::Result;

use super::{About, Desk};
use crate::model::vitals::{self, Amount, Level, Price, Vital};
use crate::propolis::proxy::Tokens;
use crate::ruche::Charge;
use crate::supervisor::halt::Halt;

/// What providers usually charge for each kind of token, relative to one another.
const WEIGHTS: Price = Price { input: 1.0, output: 5.0, cached: 0.1 };

#[derive(Clone, Copy)]
pub enum Pricing {
    Known(Price),
    /// Dollars for each unit of `WEIGHTS`, from the last cost that the brain reported; 0 before the first.
    Guessed(f64),
}

impl Desk {
    pub(super) async fn purses(&self) -> Result<Vec<vitals::Purse>> {
        let account = self.account.clone();
        self.core.read(move |core| core.purses(&account)).await
    }

    /// Tells the bee when its Nectar is low, and halts it when there is none.
    pub async fn check_nectar(&self) -> Result<()> {
        let last_reply = self.state().last_reply;
        match vitals::level(&self.purses().await?, last_reply) {
            Level::Plenty => {}
            Level::Low(words) => self.tell(About::Vital(Vital::Nectar), words),
            Level::Empty(scope, reason) => self.halt(Halt::no_nectar(scope, reason)),
        }
        Ok(())
    }

    pub fn count(&self, tokens: Tokens) {
        let spent = Amount { tokens: tokens.input + tokens.output, usd: self.cost(tokens) };
        let mut charge = Charge { input: tokens.input, output: tokens.output, ..Charge::default() };
        let mut state = self.state();
        state.last_reply += spent;
        match self.pricing {
            Pricing::Known(_) => charge.cost = Some(spent.usd),
            Pricing::Guessed(_) => {
                state.unpriced += spent;
                state.weight += WEIGHTS.of(tokens.input, tokens.cached, tokens.output);
                (charge.unpriced, charge.estimate) = (spent.tokens as i64, spent.usd);
            }
        }
        let account = self.account.clone();
        self.core.insist(move |core| core.ruche.charge(&account, charge));
    }

    /// The brain's own figure takes the place of the guess. It may also cover `earlier`, the weight of cycles that gave none.
    /// The door's tokens beyond the `covered` ones are calls that the bee made by itself, and keep their guess.
    pub fn settle(&self, cost: f64, covered: Option<u64>, earlier: f64) {
        if self.has_price() {
            return;
        }
        let mut state = self.state();
        let (guess, weight) = (std::mem::take(&mut state.unpriced), std::mem::take(&mut state.weight));
        let tokens = covered.map_or(guess.tokens, |covered| covered.min(guess.tokens));
        let share = if tokens < guess.tokens { tokens as f64 / guess.tokens as f64 } else { 1.0 };
        let (guess, weight) = (Amount { tokens, usd: guess.usd * share }, weight * share);
        let rate = Some(cost / (weight + earlier)).filter(|rate| rate.is_normal());
        let (account, cost) = (self.account.clone(), rate.map_or(cost, |rate| rate * weight));
        self.core.insist(move |core| core.settle(&account, cost, guess, rate));
    }

    pub fn has_price(&self) -> bool {
        matches!(self.pricing, Pricing::Known(_))
    }

    pub(super) fn cost(&self, Tokens { input, cached, output }: Tokens) -> f64 {
        match self.pricing {
            Pricing::Known(price) => price.of(input, cached, output),
            Pricing::Guessed(rate) => rate * WEIGHTS.of(input, cached, output),
        }
    }
}
