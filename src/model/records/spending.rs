//! What has been spent, and what a bee may spend.

use std::collections::BTreeMap;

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
