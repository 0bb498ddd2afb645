//! What has been spent, and what a bee may spend.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::base::language::tr;
use crate::base::name::Name;
use crate::base::text;
use crate::model::vitals::{Amount, Price};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spending {
    /// Counted at the door, cached tokens included.
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// From the bee's price, or as its brain reported it. Absent when neither is known.
    pub cost_usd: Option<f64>,
    /// The tokens that `cost_usd` leaves out.
    #[serde(default)]
    pub unpriced_tokens: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ledger {
    /// Today's.
    pub bees: Vec<LedgerRow>,
    /// The latest, each over its whole life.
    pub missions: Vec<LedgerRow>,
    pub days: Vec<LedgerRow>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LedgerRow {
    /// A bee's name, a mission's id or a date.
    pub name: String,
    pub about: String,
    #[serde(flatten)]
    pub spending: Spending,
    pub budget: Amount,
}

/// The recent past, oldest first. The last figure of each series is still growing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Activity {
    /// The cycles that began in each of the last 24 hours.
    pub cycles: Vec<u64>,
    /// The tokens that were spent in each of them.
    pub tokens: Vec<u64>,
    /// Each busy bee's cycles and model calls, by ten minutes, over the last 80.
    pub bees: BTreeMap<Name, Vec<u64>>,
}

/// A bee's own terms. What is absent follows the ruche's settings. Also a stored format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Allowance {
    pub daily_tokens: Option<u64>,
    pub daily_dollars: Option<f64>,
    pub price: Option<Price>,
}

// As text, so that an empty one can clear a setting.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
pub struct AllowanceChange {
    /// The most tokens that it may spend in a day [default: nectar.bee_tokens]
    #[arg(long, value_name = "N")]
    pub daily_tokens: Option<String>,
    /// The most dollars that it may spend in a day [default: nectar.bee_dollars]
    #[arg(long, value_name = "USD")]
    pub daily_dollars: Option<String>,
    /// Its model's dollars for a million tokens, so that each call is costed as it passes
    #[arg(long, value_name = "IN/OUT[/CACHED]")]
    pub price: Option<String>,
}

impl Allowance {
    pub fn changed(self, change: &AllowanceChange) -> Result<Self> {
        let tokens = |text: &str| {
            let tokens = text.parse().ok().filter(|tokens| (1..=i64::MAX as u64).contains(tokens));
            tokens.context("--daily-tokens takes a whole number above 0")
        };
        let dollars = |text: &str| {
            text.parse()
                .ok()
                .filter(|usd: &f64| *usd > 0.0 && usd.is_finite())
                .context("--daily-dollars takes a number above 0, such as 2.50")
        };
        Ok(Self {
            daily_tokens: optional_setting(self.daily_tokens, &change.daily_tokens, tokens)?,
            daily_dollars: optional_setting(self.daily_dollars, &change.daily_dollars, dollars)?,
            price: optional_setting(self.price, &change.price, str::parse)?,
        })
    }
}

/// With no `new` text it stays as it is, and an empty one clears it.
pub fn optional_setting<T>(
    old: Option<T>,
    new: &Option<String>,
    parse: impl Fn(&str) -> Result<T>,
) -> Result<Option<T>> {
    new.as_ref().map_or(Ok(old), |new| Some(new.trim()).filter(|new| !new.is_empty()).map(parse).transpose())
}

impl std::iter::Sum for Spending {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |sum, next| Self {
            input_tokens: sum.input_tokens + next.input_tokens,
            output_tokens: sum.output_tokens + next.output_tokens,
            cost_usd: [sum.cost_usd, next.cost_usd].into_iter().flatten().reduce(|one, other| one + other),
            unpriced_tokens: sum.unpriced_tokens + next.unpriced_tokens,
        })
    }
}

impl Spending {
    pub fn tokens(&self) -> u64 {
        self.input_tokens + self.output_tokens
    }

    /// An unknown cost is never shown as zero.
    pub fn cost(&self) -> String {
        match (self.cost_usd, self.unpriced_tokens) {
            (None, 1..) => tr("unknown", "inconnu").to_owned(),
            (cost @ Some(_), 1..) => format!("{}+?", text::dollars(cost)),
            (cost, 0) => text::dollars(cost),
        }
    }
}

impl Ledger {
    pub fn sections(&self) -> [(&'static str, &[LedgerRow]); 3] {
        [
            (tr("Today, by bee", "Aujourd'hui, par abeille"), &self.bees),
            (tr("By mission", "Par mission"), &self.missions),
            (tr("By day", "Par jour"), &self.days),
        ]
    }
}

impl LedgerRow {
    pub const COLUMNS: [&str; 6] = ["", "TOKENS", "OF", "COST", "OF", ""];

    pub fn cells(&self) -> [String; 6] {
        let [tokens, most] = [self.spending.tokens(), self.budget.tokens].map(text::grouped);
        [
            self.name.clone(),
            tokens,
            most,
            self.spending.cost(),
            text::dollars(Some(self.budget.usd)),
            self.about.clone(),
        ]
    }
}
