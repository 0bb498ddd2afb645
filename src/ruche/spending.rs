//! The ledger: what each bee has spent, by day and by round of a mission.

use anyhow::Result;
use jiff::ZonedDateTime;
use rusqlite::{Params, Row, params};

use super::Ruche;
use crate::base::name::Name;
use crate::model::ids::{CycleId, MissionId};
use crate::model::records::Spending;
use crate::model::vitals::{Amount, Scope};

const SUMS: &str = "IFNULL(SUM(input), 0), IFNULL(SUM(output), 0), SUM(cost), IFNULL(SUM(unpriced), 0)";
const MOST_ROWS: usize = 30;

/// Where one cycle's spending goes. A summary has mission 0.
#[derive(Clone, Debug)]
pub struct Account {
    /// The day that it began.
    pub day: String,
    pub bee: Name,
    pub mission: MissionId,
    pub round: u32,
    pub cycle: Option<CycleId>,
}

/// What to add to an account.
#[derive(Clone, Copy, Debug, Default)]
pub struct Charge {
    pub input: u64,
    pub output: u64,
    pub cost: Option<f64>,
    /// Tokens with no known cost. Negative once the brain has reported theirs, like `estimate`.
    pub unpriced: i64,
    /// A guess at their cost, which counts against budgets and is never shown.
    pub estimate: f64,
}

/// In the host's time zone.
pub fn today() -> String {
    ZonedDateTime::now().date().to_string()
}

impl Ruche {
    pub fn charge(&self, account: &Account, charge: Charge) -> Result<()> {
        let (Account { day, bee, mission, round, cycle }, Charge { input, output, cost, unpriced, estimate }) =
            (account, charge);
        self.atomically(|| {
            self.count_call(bee, input + output, super::now())?;
            self.change(
                "INSERT INTO spending VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9) ON CONFLICT DO UPDATE SET
                     input = input + ?5, output = output + ?6, cost = COALESCE(cost + ?7, cost, ?7),
                     unpriced = unpriced + ?8, estimate = estimate + ?9",
                params![day, &**bee, mission, round, input, output, cost, unpriced, estimate],
            )?;
            self.change(
                "UPDATE cycles SET input_tokens = input_tokens + ?1, output_tokens = output_tokens + ?2,
                     cost_usd = COALESCE(cost_usd + ?3, cost_usd, ?3) WHERE id = ?4",
                params![input, output, cost, cycle],
            )
            .map(drop)
        })
    }

    /// What counts against a budget.
    pub fn spent(&self, account: &Account, scope: Scope) -> Result<Amount> {
        let (Account { day, mission, round, .. }, bee) = (account, &*account.bee);
        let (filter, values) = match scope {
            Scope::Mission => ("mission = ? AND round = ?", params![mission, round]),
            Scope::Bee => ("day = ? AND bee = ?", params![day, bee]),
            Scope::Ruche => ("day = ?", params![day]),
        };
        let sql = format!(
            "SELECT IFNULL(SUM(input + output), 0), TOTAL(cost) + TOTAL(estimate) FROM spending WHERE {filter}"
        );
        Ok(self
            .row(&sql, values, |row| Ok(Amount { tokens: row.get(0)?, usd: row.get(1)? }))?
            .unwrap_or_default())
    }

    pub fn spending_today(&self) -> Result<Spending> {
        Ok(self
            .row(&format!("SELECT {SUMS} FROM spending WHERE day = ?"), [today()], read)?
            .unwrap_or_default())
    }

    /// Newest first.
    pub fn spending_by_day(&self) -> Result<Vec<(String, Spending)>> {
        self.grouped("day", &format!("GROUP BY day ORDER BY day DESC LIMIT {MOST_ROWS}"), [])
    }

    /// Today's.
    pub fn spending_by_bee(&self) -> Result<Vec<(String, Spending)>> {
        self.grouped("bee", "WHERE day = ? GROUP BY bee ORDER BY bee", [today()])
    }

    /// Over each mission's whole life, newest first.
    pub fn spending_by_mission(&self) -> Result<Vec<(MissionId, Spending)>> {
        self.grouped(
            "mission",
            &format!("WHERE mission > 0 GROUP BY mission ORDER BY mission DESC LIMIT {MOST_ROWS}"),
            [],
        )
    }

    fn grouped<K: rusqlite::types::FromSql>(
        &self,
        key: &str,
        rest: &str,
        values: impl Params,
    ) -> Result<Vec<(K, Spending)>> {
        self.rows(&format!("SELECT {SUMS}, {key} FROM spending {rest}"), values, |row| {
            Ok((row.get(4)?, read(row)?))
        })
    }
}

fn read(row: &Row) -> Result<Spending> {
    Ok(Spending {
        input_tokens: row.get(0)?,
        output_tokens: row.get(1)?,
        cost_usd: row.get(2)?,
        unpriced_tokens: row.get(3)?,
    })
}
