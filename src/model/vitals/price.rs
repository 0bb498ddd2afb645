//! Tokens by kind, and what each kind costs.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Error, Result, bail};
use serde::{Deserialize, Serialize};

/// What providers charge for their cache, as a multiple of the price of input.
const READ: f64 = 0.1;
const WRITE: f64 = 1.25;
const WRITE_FOR_AN_HOUR: f64 = 2.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tokens {
    /// With those that were read from the provider's cache, or written to it.
    pub input: u64,
    pub cached: u64,
    /// With those that were written for an hour.
    pub written: u64,
    pub written_for_an_hour: u64,
    pub output: u64,
}

impl Tokens {
    /// Raises a running total to `total`, and gives what that adds.
    pub fn raise(&mut self, total: Self) -> Self {
        let added = total.combine(*self, u64::saturating_sub);
        *self += added;
        added
    }

    fn combine(self, other: Self, each: fn(u64, u64) -> u64) -> Self {
        Self {
            input: each(self.input, other.input),
            cached: each(self.cached, other.cached),
            written: each(self.written, other.written),
            written_for_an_hour: each(self.written_for_an_hour, other.written_for_an_hour),
            output: each(self.output, other.output),
        }
    }
}

impl std::ops::AddAssign for Tokens {
    fn add_assign(&mut self, other: Self) {
        *self = self.combine(other, u64::saturating_add);
    }
}

/// Dollars for a million tokens. Also a stored format.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Price {
    pub input: f64,
    pub output: f64,
    pub cached: f64,
}

impl Price {
    /// Negative for a part of a reply that only says that input counted earlier came from the cache.
    pub fn of(self, Tokens { input, cached, written, written_for_an_hour, output }: Tokens) -> f64 {
        let at_input_price = input as f64 - cached as f64
            + written as f64 * (WRITE - 1.0)
            + written_for_an_hour as f64 * (WRITE_FOR_AN_HOUR - WRITE);
        (at_input_price * self.input + cached as f64 * self.cached + output as f64 * self.output) / 1e6
    }
}

impl FromStr for Price {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let usage =
            || format!("`{text}` is not a price; give dollars a million tokens as IN/OUT or IN/OUT/CACHED");
        let number = |part: &str| part.trim().parse().ok().filter(|usd: &f64| (0.0..1e6).contains(usd));
        match text.split('/').map(number).collect::<Option<Vec<_>>>().with_context(usage)?[..] {
            // Rounded, since it is shown.
            [input, output] => Ok(Self { input, output, cached: (input * READ * 1e9).round() / 1e9 }),
            [input, output, cached] => Ok(Self { input, output, cached }),
            _ => bail!(usage()),
        }
    }
}

impl fmt::Display for Price {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}/{}/{}", self.input, self.output, self.cached)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_token_has_its_own_price() {
        let million = Tokens { input: 1_000_000, ..Tokens::default() };
        let written = Tokens { written: million.input, ..million };
        for (price, tokens, dollars) in [
            ("4/20/0.2", million, 4.0),
            ("4/20/0.2", written, 5.0),
            ("4/20/0.2", Tokens { written_for_an_hour: million.input, ..written }, 8.0),
            ("4/20/0.2", Tokens { cached: million.input, output: 100_000, ..million }, 2.2),
            ("4/20", Tokens { cached: million.input, ..million }, 0.4),
        ] {
            assert_eq!(price.parse::<Price>().unwrap().of(tokens), dollars, "{tokens:?}");
        }
    }

    #[test]
    fn a_price_has_two_or_three_parts() {
        assert_eq!("0.7/3".parse::<Price>().unwrap().to_string(), "0.7/3/0.07");
        for bad in ["3", "3/x", "-1/2", "NaN/1", "1/2/3/4"] {
            assert!(bad.parse::<Price>().is_err(), "{bad}");
        }
    }
}
