//! The ledger: what each bee has spent, by day and by round of a mission.

use anyhow::Result;
use jiff::tz::TimeZone;
use rusqlite::{Params, params};

use super::activity::ActivityLog;
use super::recaps::Recaps;
use crate::base::name::Name;
use crate::model::ids::{CycleId, MissionId};
use crate::model::records::Spending;
use crate::model::vitals::{Amount, Scope};
use crate::ruche::database::Database;
use crate::ruche::row::Row;

pub const SUMS: &str = "IFNULL(SUM(input), 0), IFNULL(SUM(output), 0), SUM(cost), IFNULL(SUM(unpriced), 0)";
/// A mission's own rows and, for a goal, those of its steps.
const OF_MISSION: &str = "mission IN (SELECT ?1 UNION ALL SELECT id FROM missions WHERE goal = ?1)";
const MOST_ROWS: usize = 30;

/// Where one cycle's spending goes.
#[derive(Clone, Debug)]
pub struct Account {
    /// The day that it began.
    pub day: String,
    pub bee: Name,
    /// Absent for a summariser, whose rows have mission 0.
    pub mission: Option<MissionId>,
    /// The mission whose budget it spends from: its own or, for a step, its goal.
    pub payer: Option<MissionId>,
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

impl Account {
    /// Whether `other` pays from the same budget of that scope.
    pub fn shares(&self, scope: Scope, other: &Self) -> bool {
        match scope {
            Scope::Mission => self.payer == other.payer && self.round == other.round,
            Scope::Bee => self.day == other.day && self.bee == other.bee,
            Scope::Ruche => self.day == other.day,
        }
    }
}

impl Charge {
    /// What it takes from a budget.
    pub fn amount(&self) -> Amount {
        Amount { tokens: self.input + self.output, usd: self.cost.unwrap_or(0.0) + self.estimate }
    }
}

#[derive(Clone, Copy)]
pub struct Spendings<'a> {
    pub(in crate::ruche) db: &'a Database,
}

impl Spendings<'_> {
    /// In the host's time zone.
    pub fn today(&self) -> String {
        self.db.now().to_zoned_datetime(TimeZone::system()).date().to_string()
    }

    pub fn charge(&self, account: &Account, charge: Charge) -> Result<()> {
        let (
            Account { day, bee, mission, round, cycle, .. },
            Charge { input, output, cost, unpriced, estimate },
        ) = (account, charge);
        self.db.atomically(|| {
            ActivityLog { db: self.db }.count_call(bee, input + output)?;
            self.db.change(
                "INSERT INTO spending VALUES (?1, ?2, IFNULL(?3, 0), ?4, ?5, ?6, ?7, ?8, ?9) ON CONFLICT DO UPDATE SET
                     input = input + ?5, output = output + ?6, cost = COALESCE(cost + ?7, cost, ?7),
                     unpriced = unpriced + ?8, estimate = estimate + ?9",
                params![day, &**bee, mission, round, input, output, cost, unpriced, estimate],
            )?;
            Recaps { db: self.db }.count_spending(input, output, cost, unpriced)?;
            self.db.change(
                "UPDATE missions SET input_tokens = input_tokens + ?1, output_tokens = output_tokens + ?2,
                     cost_usd = COALESCE(cost_usd + ?3, cost_usd, ?3), unpriced_tokens = unpriced_tokens + ?4
                 WHERE id IN (?5, (SELECT goal FROM missions WHERE id = ?5))",
                params![input, output, cost, unpriced, mission],
            )?;
            self.db.change(
                "UPDATE cycles SET input_tokens = input_tokens + ?1, output_tokens = output_tokens + ?2,
                     cost_usd = COALESCE(cost_usd + ?3, cost_usd, ?3) WHERE id = ?4",
                params![input, output, cost, cycle],
            )
            .map(drop)
        })
    }

    /// What counts against a budget.
    pub fn spent(&self, account: &Account, scope: Scope) -> Result<Amount> {
        let (Account { day, payer, round, .. }, bee) = (account, &*account.bee);
        let of_round = format!("{OF_MISSION} AND round = ?2");
        let (filter, values) = match scope {
            Scope::Mission => (&*of_round, params![payer, round]),
            Scope::Bee => ("day = ? AND bee = ?", params![day, bee]),
            Scope::Ruche => ("day = ?", params![day]),
        };
        let sql = format!(
            "SELECT IFNULL(SUM(input + output), 0), TOTAL(cost) + TOTAL(estimate) FROM spending WHERE {filter}"
        );
        Ok(self
            .db
            .row(&sql, values, |row| Ok(Amount { tokens: row.get(0)?, usd: row.get(1)? }))?
            .unwrap_or_default())
    }

    /// Over its whole life and, for a goal, with its steps.
    pub fn of_mission(&self, mission: MissionId) -> Result<Spending> {
        Ok(self
            .db
            .row(&format!("SELECT {SUMS} FROM spending WHERE {OF_MISSION}"), [mission], read)?
            .unwrap_or_default())
    }

    pub fn total_today(&self) -> Result<Spending> {
        Ok(self
            .db
            .row(&format!("SELECT {SUMS} FROM spending WHERE day = ?"), [self.today()], read)?
            .unwrap_or_default())
    }

    /// Newest first.
    pub fn by_day(&self) -> Result<Vec<(String, Spending)>> {
        self.grouped("day", &format!("GROUP BY day ORDER BY day DESC LIMIT {MOST_ROWS}"), [])
    }

    /// Today's.
    pub fn by_bee(&self) -> Result<Vec<(String, Spending)>> {
        self.grouped("bee", "WHERE day = ? GROUP BY bee ORDER BY bee", [self.today()])
    }

    /// Over each mission's whole life, newest first. A step counts in its goal's row.
    pub fn by_mission(&self) -> Result<Vec<(MissionId, Spending)>> {
        let sql =
            "SELECT DISTINCT IFNULL((SELECT goal FROM missions WHERE id = mission), mission) FROM spending
            WHERE mission > 0 ORDER BY mission DESC LIMIT ?";
        let mut ids: Vec<MissionId> = self.db.rows(sql, [MOST_ROWS], |row| Ok(row.get(0)?))?;
        ids.sort_by_key(|id| std::cmp::Reverse(*id));
        ids.into_iter().map(|id| Ok((id, self.of_mission(id)?))).collect()
    }

    fn grouped<K: rusqlite::types::FromSql>(
        &self,
        key: &str,
        rest: &str,
        values: impl Params,
    ) -> Result<Vec<(K, Spending)>> {
        self.db.rows(&format!("SELECT {SUMS}, {key} FROM spending {rest}"), values, |row| {
            Ok((row.get(4)?, read(row)?))
        })
    }
}

pub fn read(row: &Row) -> Result<Spending> {
    Ok(Spending {
        input_tokens: row.get(0)?,
        output_tokens: row.get(1)?,
        cost_usd: row.get(2)?,
        unpriced_tokens: row.get(3)?,
    })
}
