//! Sparklines of the recent past.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::parts;
use crate::base::language::tr;
use crate::base::name::Name;
use crate::base::text;
use crate::ui::console::state::State;

pub const HEIGHT: u16 = 4;
const LABEL: usize = 7;
const TOTAL: usize = 6;
const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

pub fn summary(state: &State, frame: &mut Frame, area: Rect) {
    let theme = &state.theme;
    parts::panel(theme, frame, area, tr("Last 24 hours", "Dernières 24 h"), |width| {
        let Some(activity) = state.activity.get() else { return Vec::new() };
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

pub fn of_bee(state: &State, bee: &Name) -> Span<'static> {
    let beats = state.activity.get().and_then(|activity| activity.bees.get(bee));
    Span::styled(beats.map(|beats| sparkline(beats)).unwrap_or_default(), state.theme.info)
}

/// Only zero is the lowest bar, so that a little never looks like nothing.
pub fn sparkline(values: &[u64]) -> String {
    let most = values.iter().copied().max().unwrap_or(0).max(1) as f64;
    values.iter().map(|value| BARS[(*value as f64 / most * 7.0).ceil() as usize]).collect()
}

fn compact(number: u64) -> String {
    match number {
        0..10_000 => text::grouped(number),
        10_000..10_000_000 => format!("{}k", number / 1000),
        _ => format!("{}M", number / 1_000_000),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sparkline_tells_a_little_from_nothing() {
        assert_eq!(sparkline(&[0, 1, 500, 1000]), "▁▂▅█");
        assert_eq!(sparkline(&[0, 0]), "▁▁");
    }
}
