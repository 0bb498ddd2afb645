//! Prices what a launch spends. Without a known price it guesses, until the brain reports a cost.

use std::mem;

use crate::model::vitals::{Amount, Price};
use crate::propolis::proxy::{Call, Tokens};
use crate::ruche::Charge;

/// What providers usually charge for each kind of token, relative to one another.
const WEIGHTS: Price = Price { input: 1.0, output: 5.0, cached: 0.1 };
/// In tokens. A CLI allows far longer replies than it gets, and room for those would keep its subagents in single file.
const LONG_REPLY: u64 = 16_000;
const BYTES_A_TOKEN: usize = 3;

#[derive(Default)]
pub struct Meter {
    pub price: Option<Price>,
    /// Dollars for each unit of `WEIGHTS`, from the last cost that the brain reported; 0 before the first.
    rate: f64,
    /// The tokens whose cost is not known, and the guess at it.
    unpriced: Amount,
    /// The same tokens, weighted by what each kind usually costs.
    pub weight: f64,
    pub last_reply: Amount,
    longest_reply: u64,
}

impl Meter {
    pub fn new(price: Option<Price>, rate: f64) -> Self {
        Self { price, rate, ..Self::default() }
    }

    fn cost(&self, tokens: Tokens) -> f64 {
        self.price.map_or_else(|| self.rate * WEIGHTS.of(tokens), |price| price.of(tokens))
    }

    /// A generous guess at what a call will spend: nothing is in the cache, and the reply is a long one.
    pub fn guess(&self, call: &Call) -> Amount {
        let input = (call.bytes / BYTES_A_TOKEN) as u64;
        let output = call.longest_reply.min(LONG_REPLY.max(2 * self.longest_reply));
        Amount {
            tokens: input + output,
            usd: self.cost(Tokens { input, written: input, output, ..Tokens::default() }),
        }
    }

    pub fn count(&mut self, tokens: Tokens) -> Charge {
        let spent = Amount { tokens: tokens.input + tokens.output, usd: self.cost(tokens) };
        let charge = Charge { input: tokens.input, output: tokens.output, ..Charge::default() };
        self.last_reply += spent;
        self.longest_reply = self.longest_reply.max(tokens.output);
        if self.price.is_some() {
            return Charge { cost: Some(spent.usd), ..charge };
        }
        self.unpriced += spent;
        self.weight += WEIGHTS.of(tokens);
        Charge { unpriced: spent.tokens as i64, estimate: spent.usd, ..charge }
    }

    /// The charge that puts the brain's own figure in the place of the guess, and the rate for the next guess.
    ///
    /// The figure may also cover `earlier`, the weight of cycles that gave none. The door's tokens beyond the `covered`
    /// ones are calls that the bee made by itself, and keep their guess.
    pub fn settle(&mut self, cost: f64, covered: Option<u64>, earlier: f64) -> (Charge, Option<f64>) {
        let guess = mem::take(&mut self.unpriced);
        let tokens = covered.map_or(guess.tokens, |covered| covered.min(guess.tokens));
        let share = if tokens < guess.tokens { tokens as f64 / guess.tokens as f64 } else { 1.0 };
        let weight = mem::take(&mut self.weight) * share;
        let rate = Some(cost / (weight + earlier)).filter(|rate| rate.is_normal());
        let charge = Charge {
            cost: Some(rate.map_or(cost, |rate| rate * weight)),
            unpriced: -(tokens as i64),
            estimate: -(guess.usd * share),
            ..Charge::default()
        };
        (charge, rate)
    }
}
