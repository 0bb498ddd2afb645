//! `opencomb cell usage`

use anyhow::{Result, ensure};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Serialize;

use super::output::Format;
use crate::base::name::Name;
use crate::base::text;
use crate::client::Client;
use crate::protocol::{Allowance, Cell, CellList, CellUsage, Spending};

#[derive(Serialize)]
struct Summary {
    cell: Name,
    today: Spending,
    last_30_days: Spending,
    #[serde(flatten)]
    allowance: Allowance,
}

pub fn run(name: Option<Name>, format: Format, client: &Client) -> Result<()> {
    let (cells, mut days) = (client.call(CellList)?, client.call(CellUsage)?);
    if let Some(name) = name {
        days.retain(|day| day.cell == name);
        let is_known = !days.is_empty() || cells.iter().any(|cell| cell.name == name);
        ensure!(is_known, "there is no Cell named {name}; see `opencomb cell list`");
        return format.list(
            &days,
            "Nothing in the last 30 days.",
            ["DAY", "INPUT", "OUTPUT", "COST"],
            |day| {
                let spent = day.spending;
                [
                    day.day.to_string(),
                    text::grouped(spent.input_tokens),
                    text::grouped(spent.output_tokens),
                    spent.cost(),
                ]
            },
        );
    }
    let today = Timestamp::now().to_zoned_datetime(TimeZone::system()).date();
    let summary = |Cell { name, terms, .. }: Cell| {
        let own = || days.iter().filter(|day| day.cell == name);
        Summary {
            today: own().filter(|day| day.day == today).map(|day| day.spending).sum(),
            last_30_days: own().map(|day| day.spending).sum(),
            allowance: terms.allowance,
            cell: name.clone(),
        }
    };
    let summaries: Vec<_> = cells.into_iter().map(summary).collect();
    let header = ["NAME", "TOKENS TODAY", "OF", "COST TODAY", "OF", "TOKENS, 30 DAYS", "COST, 30 DAYS"];
    format.list(&summaries, "No Cell yet.", header, |Summary { cell, today, last_30_days, allowance }| {
        [
            cell.to_string(),
            text::grouped(today.tokens()),
            allowance.daily_tokens.map_or("–".to_owned(), text::grouped),
            today.cost(),
            text::dollars(allowance.daily_dollars),
            text::grouped(last_30_days.tokens()),
            last_30_days.cost(),
        ]
    })
}
