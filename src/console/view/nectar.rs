//! What has been spent, by bee, mission and day.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::parts::{self, heading, plain};
use crate::console::state::State;
use crate::protocol::LedgerRow;
use crate::screen::widgets;

pub fn ledger(state: &State, width: u16) -> Vec<Line<'static>> {
    let theme = &state.theme;
    let ledger = match &state.ledger.answer {
        Some(Ok(ledger)) if ledger.days.is_empty() => {
            return widgets::paragraph("Nothing has been spent yet.", width, theme.muted);
        }
        Some(Ok(ledger)) => ledger,
        Some(Err(problem)) => return widgets::paragraph(problem, width, theme.bad),
        None => return Vec::new(),
    };
    let row = |row: &LedgerRow| {
        let [name, tokens, _, cost, most, about] = row.cells();
        let by_tokens = row.spending.tokens() as f64 / row.budget.tokens as f64;
        let share = by_tokens.max(row.spending.cost_usd.unwrap_or(0.0) / row.budget.usd);
        let mut spans = vec![plain(format!("{name:12.12} "))];
        spans.extend(parts::bar(theme, share, 10));
        spans.push(Span::styled(
            format!(" {:>3.0}% {tokens:>12} tokens {cost:>9}", 100.0 * share),
            Style::new(),
        ));
        spans.push(plain(format!(" of {most:7} {about}")).style(theme.muted));
        Line::from(spans)
    };
    let section = |(title, rows): (&str, &[LedgerRow])| {
        [heading(theme, title, width)]
            .into_iter()
            .chain(rows.iter().map(row))
            .chain([Line::default()])
            .collect::<Vec<_>>()
    };
    ledger.sections().into_iter().flat_map(section).collect()
}
