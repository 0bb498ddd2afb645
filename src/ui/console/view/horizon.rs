//! A bee's Horizon: its three gauges, and what is in each zone.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::parts::{self, hanging, heading, plain};
use crate::base::language::{Words, t, tr};
use crate::base::text;
use crate::protocol::{Compaction, Horizon, Zone};
use crate::ui::console::state::State;
use crate::ui::kit::{Theme, widgets};

const MEANINGS: [Words; 4] = [
    Words(
        "Standing instructions. Never summarised, never dropped.",
        "Les consignes permanentes. Jamais résumées, jamais oubliées.",
    ),
    Words("The summary of older history.", "Le résumé de l'histoire plus ancienne."),
    Words(
        "Recent history, word for word. When it is full, its oldest part is folded into the Récit.",
        "L'histoire récente, mot pour mot. Quand il est plein, sa part la plus ancienne est résumée dans le Récit.",
    ),
    Words(
        "The bee's own notebook, kept across missions.",
        "Les notes de l'abeille, gardées d'une mission à l'autre.",
    ),
];

pub fn summary(state: &State, frame: &mut Frame, area: Rect) {
    let theme = &state.theme;
    let title =
        state.bee().map_or("Horizon".to_owned(), |bee| t!("Horizon of {}", "Horizon de {}", bee.name));
    parts::panel(theme, frame, area, &title, |width| {
        with_horizon(state, width, |horizon| {
            let mut lines: Vec<_> =
                horizon.zones().map(|(name, zone)| gauge(theme, name, zone, width)).into();
            lines.push(Line::default());
            let bee = state.bee().map(|bee| &bee.name);
            for phare in
                state.live.phares.iter().filter(|phare| phare.bee.is_none() || phare.bee.as_ref() == bee)
            {
                let queued = bee.is_some_and(|bee| phare.queued_for.contains(bee));
                let lead =
                    Span::styled(if queued { tr("☆ queued ", "☆ en file ") } else { "★ " }, theme.accent);
                lines.extend(hanging(lead, &phare.text, width, Style::new()));
            }
            lines.extend(horizon.compactions.iter().take(1).flat_map(|last| outcome(theme, last, width)));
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
            lines.extend(widgets::paragraph(meaning.get(), width, theme.muted));
            for entry in &zone.entries {
                lines.extend(widgets::paragraph(
                    &entry.origin(),
                    width,
                    if entry.teinte.is_public() { theme.warn } else { theme.info },
                ));
                lines.extend(hanging(Span::raw("  "), &entry.text, width, Style::new()));
            }
            lines.push(Line::default());
        }
        if horizon.waiting > 0 || !horizon.compactions.is_empty() {
            lines.push(heading(theme, "Compactions", width));
        }
        if horizon.waiting > 0 {
            lines.push(Line::styled(
                t!(
                    "Waiting to be folded: {}.",
                    "En attente de résumé : {}.",
                    text::count(horizon.waiting, "message")
                ),
                theme.info,
            ));
        }
        for compaction in &horizon.compactions {
            lines.extend(outcome(theme, compaction, width));
            for (sign, changed, style) in
                [("  - ", &compaction.removed, theme.bad), ("  + ", &compaction.added, theme.good)]
            {
                lines.extend(
                    changed.iter().flat_map(|line| hanging(Span::styled(sign, style), line, width, style)),
                );
            }
        }
        for (title, content) in horizon.next.parts() {
            lines.extend([
                Line::default(),
                heading(theme, &t!("Next cycle · {title}", "Prochain cycle · {title}"), width),
            ]);
            lines.extend(widgets::paragraph(content.trim_end(), width, Style::new()));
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
        (None, _) => widgets::paragraph(
            tr("A bee's memory shows here.", "La mémoire d'une abeille s'affiche ici."),
            width,
            state.theme.muted,
        ),
        (_, Some(Ok(horizon))) => lines(horizon),
        (_, Some(Err(problem))) => widgets::paragraph(problem, width, state.theme.bad),
        (_, None) => Vec::new(),
    }
}

fn gauge(theme: &Theme, name: &str, zone: &Zone, width: u16) -> Line<'static> {
    let figures = format!(" {:>15}", zone.fill());
    let length = usize::from(width).saturating_sub(7 + figures.len());
    let name = Span::raw(format!("{name:7}")).style(Style::new().bold());
    let bar = parts::bar(theme, zone.used as f64 / zone.budget.max(1) as f64, length);
    [name].into_iter().chain(bar).chain([Span::styled(figures, theme.muted)]).collect()
}

fn outcome(theme: &Theme, compaction: &Compaction, width: u16) -> Vec<Line<'static>> {
    let (sign, style) =
        if compaction.cut_because.is_some() { ("✂ ", theme.warn) } else { ("≡ ", theme.info) };
    hanging(Span::styled(sign, style), &compaction.summary(), width, style)
}
