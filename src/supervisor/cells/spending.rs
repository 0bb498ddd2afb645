//! What employees' models have cost. A keeper runs as its employee, so its figures are bounded before they are kept.

use anyhow::Result;
use jiff::ToSpan;
use jiff::civil::Date;
use jiff::tz::TimeZone;

use crate::base::name::Name;
use crate::protocol::{CellDay, DayOfSpending};
use crate::ruche::Ruche;

const DAYS: usize = 30;
/// Far above any day's, and low enough that no sum of them overflows.
const MOST_TOKENS: u64 = 1_000_000_000_000;

pub fn recent_spending(ruche: &Ruche) -> Result<Vec<CellDay>> {
    ruche.cell_records().spending_since(first_day(ruche))
}

pub(super) fn keep_believable(ruche: &Ruche, days: &mut Vec<DayOfSpending>) {
    let recent = first_day(ruche)..=today(ruche).saturating_add(1.day());
    days.retain(|DayOfSpending { day, spending }| {
        let counts = [spending.input_tokens, spending.output_tokens, spending.unpriced_tokens];
        recent.contains(day)
            && counts.iter().all(|count| *count <= MOST_TOKENS)
            && spending.cost_usd.is_none_or(|usd| (0.0..1e9).contains(&usd))
    });
    days.truncate(DAYS);
}

pub(super) fn record(ruche: &Ruche, cell: &Name, days: &[DayOfSpending]) -> Result<()> {
    ruche.db.atomically(|| days.iter().try_for_each(|day| ruche.cell_records().record_spending(cell, day)))
}

fn today(ruche: &Ruche) -> Date {
    ruche.db.now().to_zoned_datetime(TimeZone::system()).date()
}

fn first_day(ruche: &Ruche) -> Date {
    today(ruche).saturating_sub((DAYS as i64 - 1).days())
}
