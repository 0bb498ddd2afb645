//! Sparklines of the recent past.
//! It never asks for them as often as tokens change.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use crate::base::language::tr;
use crate::base::name::Name;
use crate::base::text;
use crate::protocol::ActivityShow;
use crate::ui::console::context::Context;
use crate::ui::console::context::fetched::Query;
use crate::ui::console::widgets::parts;
use crate::ui::console::widgets::sparkline::sparkline;

pub const HEIGHT: u16 = 4;
const LABEL: usize = 7;
const TOTAL: usize = 6;
/// Tokens change with every reply, which is far more often than a sparkline can show.
const ACTIVITY_SECONDS: i64 = 2;

pub fn query(cx: &Context) -> Query {
    let newest_cycle = cx.live.cycles.first().map(|cycle| cycle.id);
    let tens_of_minutes = cx.now.as_second() / 600;
    let version = (cx.live.status.today.tokens(), newest_cycle, tens_of_minutes);
    Query::new(ActivityShow, version).kept().at_most_every(ACTIVITY_SECONDS)
}

pub fn summary(cx: &Context, frame: &mut Frame, area: Rect) {
    let theme = &cx.theme;
    parts::panel(theme, frame, area, tr("Last 24 hours", "Dernières 24 h"), |width| {
        let Some(activity) = cx.fetched.get(ActivityShow) else { return Vec::new() };
        let room = usize::from(width).saturating_sub(LABEL + TOTAL).max(1);
        let line = |label: &str, hours: &[u64], style| {
            let bars: Vec<u64> =
                hours.chunks(hours.len().div_ceil(room).max(1)).map(|span| span.iter().sum()).collect();
            let total = Span::styled(format!("{:>TOTAL$}", compact(hours.iter().sum())), theme.muted);
            Line::from(vec![
                Span::raw(format!("{label:LABEL$}")).style(theme.muted),
                Span::styled(sparkline(&bars), style),
                total,
            ])
        };
        vec![
            line("cycles", &activity.cycles, theme.info),
            line(tr("tokens", "jetons"), &activity.tokens, theme.accent),
        ]
    });
}

pub fn of_bee(cx: &Context, bee: &Name) -> Span<'static> {
    let beats = cx.fetched.get(ActivityShow).and_then(|activity| activity.bees.get(bee));
    Span::styled(beats.map(|beats| sparkline(beats)).unwrap_or_default(), cx.theme.info)
}

fn compact(number: u64) -> String {
    match number {
        0..10_000 => text::grouped(number),
        10_000..10_000_000 => format!("{}k", number / 1000),
        _ => format!("{}M", number / 1_000_000),
    }
}
