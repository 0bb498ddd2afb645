//! What has been spent, by bee, mission and day.
//! It never prices anything itself.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::base::language::{t, tr};
use crate::protocol::{Ledger, LedgerRow, NectarShow};
use crate::ui::console::context::Context;
use crate::ui::console::context::fetched::Query;
use crate::ui::console::pane::{Body, Page, Pane, PaneId};
use crate::ui::console::widgets::parts::{self, heading, plain};
use crate::ui::console::widgets::sparkline::sparkline;
use crate::ui::kit::{Theme, widgets};

pub const ID: PaneId = PaneId::new("Nectar", "Nectar");

pub struct Nectar;

impl Pane for Nectar {
    fn id(&self) -> PaneId {
        ID
    }

    fn queries(&self, cx: &Context) -> Vec<Query> {
        vec![Query::new(NectarShow, cx.live.status.today)]
    }
}

impl Page for Nectar {
    fn body(&self, cx: &Context, width: u16) -> Body<'_> {
        let (theme, outcome) = (&cx.theme, cx.fetched.outcome(NectarShow));
        Body::Lines(parts::answered(theme, outcome, width, |ledger| lines(theme, ledger, width)))
    }
}

fn lines(theme: &Theme, ledger: &Ledger, width: u16) -> Vec<Line<'static>> {
    if ledger.days.is_empty() {
        return widgets::paragraph(
            tr("Nothing has been spent yet.", "Rien n'a encore été dépensé."),
            width,
            theme.muted,
        );
    }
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
        Span::styled(sparkline(&days), theme.accent),
        Span::styled(
            tr(" tokens, on each day that had any", " jetons, pour chaque jour qui en a eu"),
            theme.muted,
        ),
    ]);
    let trend = (days.len() > 1).then_some([trend, Line::default()]);
    trend.into_iter().flatten().chain(ledger.sections().into_iter().flat_map(section)).collect()
}
