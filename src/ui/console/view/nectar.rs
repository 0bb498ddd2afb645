//! What has been spent, by bee, mission and day.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::activity;
use super::parts::{self, heading, plain};
use crate::base::language::{t, tr};
use crate::protocol::LedgerRow;
use crate::ui::console::state::State;
use crate::ui::kit::widgets;

pub fn ledger(state: &State, width: u16) -> Vec<Line<'static>> {
    let theme = &state.theme;
    let ledger = match &state.ledger.answer {
        Some(Ok(ledger)) if ledger.days.is_empty() => {
            return widgets::paragraph(
                tr("Nothing has been spent yet.", "Rien n'a encore été dépensé."),
                width,
                theme.muted,
            );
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
            t!(
                " {:>3.0}% {tokens:>12} tokens {cost:>9}",
                " {:>3.0}% {tokens:>12} jetons {cost:>9}",
                100.0 * share
            ),
            Style::new(),
        ));
        spans.push(plain(t!(" of {most:7} {about}", " sur {most:7} {about}")).style(theme.muted));
        Line::from(spans)
    };
    let section = |(title, rows): (&str, &[LedgerRow])| {
        [heading(theme, title, width)]
            .into_iter()
            .chain(rows.iter().map(row))
            .chain([Line::default()])
            .collect::<Vec<_>>()
    };
    let days: Vec<u64> = ledger.days.iter().rev().map(|day| day.spending.tokens()).collect();
    let trend = Line::from(vec![
        Span::styled(activity::sparkline(&days), theme.accent),
        Span::styled(
            tr(" tokens, on each day that had any", " jetons, pour chaque jour qui en a eu"),
            theme.muted,
        ),
    ]);
    let trend = (days.len() > 1).then_some([trend, Line::default()]);
    trend.into_iter().flatten().chain(ledger.sections().into_iter().flat_map(section)).collect()
}
