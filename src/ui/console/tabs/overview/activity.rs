//! Sparklines of the recent past.
//! It never asks for them as often as tokens change.

use ratatui::text::{Line, Span};

use crate::base::language::tr;
use crate::base::name::Name;
use crate::base::text;
use crate::protocol::ActivityShow;
use crate::ui::console::context::Context;
use crate::ui::console::context::fetched::Query;
use crate::ui::console::widgets::sparkline::sparkline;

const TOTAL: usize = 6;
/// Tokens change with every reply, which is far more often than a sparkline can show.
const ACTIVITY_SECONDS: i64 = 2;

pub fn query(cx: &Context) -> Query {
    let newest_cycle = cx.live.cycles.first().map(|cycle| cycle.id);
    let tens_of_minutes = cx.now.as_second() / 600;
    let version = (cx.live.status.today.tokens(), newest_cycle, tens_of_minutes);
    Query::new(ActivityShow, version).kept().at_most_every(ACTIVITY_SECONDS)
}

/// The cycles and the tokens of the last day, each on a line of at most `width`. Nothing, if that is too short.
pub fn last_day(cx: &Context, width: usize) -> Option<[Line<'static>; 2]> {
    let (theme, activity) = (&cx.theme, cx.fetched.get(ActivityShow)?);
    let line = |label: &str, hours: &[u64], style, hours_a_bar: usize| {
        let bars: Vec<u64> = hours.chunks(hours_a_bar).map(|span| span.iter().sum()).collect();
        Line::from(vec![
            Span::styled(format!("  {label}/24h "), theme.muted),
            Span::styled(sparkline(&bars), style),
            Span::styled(format!("{:>TOTAL$} ", compact(hours.iter().sum())), theme.muted),
        ])
    };
    let lines = |hours_a_bar| {
        [
            line("cycles", &activity.cycles, theme.info, hours_a_bar),
            line(tr("tokens", "jetons"), &activity.tokens, theme.accent, hours_a_bar),
        ]
    };
    [1, 2, 3].into_iter().map(lines).find(|[cycles, _]| cycles.width() <= width)
}

pub fn of_bee(cx: &Context, bee: &Name) -> Span<'static> {
    let beats = cx.fetched.get(ActivityShow).and_then(|activity| activity.bees.get(bee));
    Span::styled(beats.map(|beats| sparkline(beats)).unwrap_or_default(), cx.theme.info)
}

pub fn compact(number: u64) -> String {
    match number {
        0..10_000 => text::grouped(number),
        10_000..10_000_000 => format!("{}k", number / 1000),
        _ => format!("{}M", number / 1_000_000),
    }
}
