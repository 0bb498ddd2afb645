//! A bee's Horizon: its three gauges, and what is in each zone.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::parts::{self, hanging, plain};
use crate::console::state::State;
use crate::protocol::{Horizon, Zone};
use crate::screen::{Theme, widgets};
use crate::text;

const MEANINGS: [&str; 3] = [
    "Standing instructions. Never summarised, never dropped.",
    "The summary of older history.",
    "Recent history, word for word. The oldest goes when it is full.",
];

pub fn summary(state: &State, frame: &mut Frame, area: Rect) {
    let theme = &state.theme;
    let title = state.bee().map_or("Horizon".to_owned(), |bee| format!("Horizon of {}", bee.name));
    parts::panel(theme, frame, area, &title, |width| {
        with_horizon(state, width, |horizon| {
            let mut lines: Vec<_> =
                horizon.zones().map(|(name, zone)| gauge(theme, name, zone, width)).into();
            lines.push(Line::default());
            for phare in &horizon.phares.entries {
                lines.extend(hanging(Span::styled("★ ", theme.accent), &phare.text, width, Style::new()));
            }
            for entry in horizon.vif.entries.iter().rev().take(area.height.into()) {
                let end = entry.text.lines().last().unwrap_or_default();
                lines.push(
                    Line::from(plain(format!("{}: {}", entry.source, text::shorten(end, 200))))
                        .style(theme.muted),
                );
            }
            lines
        })
    });
}

pub fn whole(state: &State, width: u16) -> Vec<Line<'static>> {
    let theme = &state.theme;
    with_horizon(state, width, |horizon| {
        let mut lines = Vec::new();
        for ((name, zone), meaning) in horizon.zones().into_iter().zip(MEANINGS) {
            lines.push(gauge(theme, name, zone, width.min(64)));
            lines.extend(widgets::paragraph(meaning, width, theme.muted));
            for entry in &zone.entries {
                lines.push(Line::from(plain(entry.origin())).style(theme.info));
                lines.extend(hanging(Span::raw("  "), &entry.text, width, Style::new()));
            }
            lines.push(Line::default());
        }
        if horizon.dropped > 0 {
            lines.push(Line::styled(
                format!("The cut has dropped {}.", text::count(horizon.dropped, "older message")),
                theme.warn,
            ));
        }
        lines
    })
}

fn with_horizon(
    state: &State,
    width: u16,
    lines: impl FnOnce(&Horizon) -> Vec<Line<'static>>,
) -> Vec<Line<'static>> {
    match (state.bee(), &state.horizon.answer) {
        (None, _) => widgets::paragraph("A bee's memory shows here.", width, state.theme.muted),
        (_, Some(Ok(horizon))) => lines(horizon),
        (_, Some(Err(problem))) => widgets::paragraph(problem, width, state.theme.bad),
        (_, None) => Vec::new(),
    }
}

fn gauge(theme: &Theme, name: &str, zone: &Zone, width: u16) -> Line<'static> {
    let figures = format!(" {:>15}", zone.fill());
    let length = usize::from(width).saturating_sub(7 + figures.len());
    let filled = (zone.used * length).div_ceil(zone.budget.max(1)).min(length);
    let style = if zone.used * 10 > zone.budget * 9 { theme.warn } else { theme.good };
    Line::from(vec![
        Span::raw(format!("{name:7}")).style(Style::new().bold()),
        Span::styled("█".repeat(filled), style),
        Span::styled("░".repeat(length - filled), theme.border),
        Span::styled(figures, theme.muted),
    ])
}
