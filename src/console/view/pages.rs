//! The full-screen pages that scroll.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;

use super::parts::{self, hanging, heading};
use super::{horizon, nectar};
use crate::console::document::{Document, Tone};
use crate::console::keys::{self, Pane};
use crate::console::state::{Layer, Review, State};
use crate::protocol::{Facts, MissionDetail};
use crate::screen::widgets;

const WORDS: [(&str, &str); 12] = [
    ("ruche", "The folder that holds this installation's state."),
    ("bee", "An agent that works unattended. A cycle is one run of its brain."),
    ("bac", "The sandbox that a bee runs in. Its one way out is the proxy."),
    ("Sceau", "The signature beside a mission, which shows any change to it."),
    ("Horizon", "A bee's memory: its Phares, its Récit de Soi and its Vif."),
    ("carnet", "A bee's own notebook, kept across missions."),
    ("vitals", "A bee's limits: Nectar (spending), Fatigue (time), Vertige (loops) and Fièvre (errors)."),
    ("Teinte", "The mark on text of public origin."),
    ("Guard", "The check that keeps such text from giving orders to a confidential bee."),
    ("Swarmlet", "A Python extension, run in a sandbox of its own."),
    ("Coffre", "The encrypted store of keys."),
    ("Cell", "An employee's account, with their own OpenClaw Gateway."),
];

pub fn draw(state: &State, page: &Layer, frame: &mut Frame, area: Rect) {
    let (title, scroll) = match page {
        Layer::Review(Review { id, scroll, .. }) => (format!("Mission {id}"), *scroll),
        Layer::Horizon { bee, scroll } => (format!("Horizon of {bee}"), *scroll),
        Layer::Nectar { scroll } => ("Nectar".to_owned(), *scroll),
        Layer::Help { about, scroll } => (format!("Keys · {about}"), *scroll),
        _ => return,
    };
    let inner = widgets::panel(&state.theme, "", true).inner(area);
    let lines = content(state, page, inner.width);
    let last = lines.len().saturating_sub(inner.height.into());
    let shown = lines.into_iter().skip(scroll.min(last)).take(inner.height.into()).collect();
    sheet(state, &title, shown, last.saturating_sub(scroll), frame, area);
}

pub fn document(state: &State, document: &Document, frame: &mut Frame, area: Rect) {
    let theme = &state.theme;
    let inner = widgets::panel(theme, "", true).inner(area);
    let (width, height) = (inner.width.into(), inner.height.into());
    let line = |(tone, row)| match tone {
        Tone::Plain => Line::raw(row),
        Tone::Heading => Line::styled(row, theme.accent),
        Tone::Quiet => Line::styled(row, theme.muted),
        Tone::Added => Line::styled(row, theme.good),
        Tone::Removed => Line::styled(row, theme.bad),
    };
    let more = document.last_scroll(width, height).saturating_sub(document.scroll);
    sheet(state, &document.title, document.rows(width).take(height).map(line).collect(), more, frame, area);
}

fn sheet(state: &State, title: &str, lines: Vec<Line>, more: usize, frame: &mut Frame, area: Rect) {
    let mut block = widgets::panel(&state.theme, title, true);
    if more > 0 {
        block =
            block.title_bottom(Line::styled(format!(" ↓ {more} more "), state.theme.accent).right_aligned());
    }
    frame.render_widget(Paragraph::new(lines).block(block), area);
}

pub fn content(state: &State, page: &Layer, width: u16) -> Vec<Line<'static>> {
    match page {
        Layer::Review(_) => mission(state, width, |detail| {
            let mut facts = detail.facts();
            facts.insert(
                4,
                ("walls", state.bee_called(&detail.mission.bee).map(|bee| bee.walls()).unwrap_or_default()),
            );
            facts
        }),
        Layer::Horizon { .. } => horizon::whole(state, width),
        Layer::Nectar { .. } => nectar::ledger(state, width),
        Layer::Help { about, .. } => help(state, *about, width),
        _ => Vec::new(),
    }
}

/// Only the facts that need attention.
pub fn mission_preview(state: &State, width: u16) -> Vec<Line<'static>> {
    mission(state, width, |detail| {
        let notable = |(label, _): &(&str, String)| {
            matches!(*label, "reason" | "waits for" | "Teinte" | "results" | "next round" | "branch" | "made")
                || (*label == "seal" && detail.seal_error.is_some())
        };
        detail.facts().into_iter().filter(notable).collect()
    })
}

/// The text is shown as its source: rendering Markdown would hide comments and the targets of links.
fn mission(state: &State, width: u16, facts: impl Fn(&MissionDetail) -> Facts) -> Vec<Line<'static>> {
    let theme = &state.theme;
    let detail = match &state.mission.answer {
        Some(Ok(detail)) => detail,
        Some(Err(problem)) => return widgets::paragraph(problem, width, theme.bad),
        None => return Vec::new(),
    };
    let mut lines = parts::facts(theme, facts(detail), width);
    let report = detail.report.as_ref().filter(|_| detail.mission.runs > 0);
    for (title, text) in [("Report", report), ("Sealed text", detail.text.as_ref())] {
        let Some(text) = text else { continue };
        lines.extend((!lines.is_empty()).then(Line::default));
        lines.push(heading(theme, title, width));
        lines.extend(widgets::paragraph(text.trim_end_matches('\n'), width, Style::new()));
    }
    lines
}

fn help(state: &State, about: Pane, width: u16) -> Vec<Line<'static>> {
    let entry = |term: &str, meaning| {
        hanging(Span::styled(format!("{term:15}"), state.theme.accent), meaning, width, Style::new())
    };
    let keys = keys::of(about)
        .filter(|binding| state.may(binding.right))
        .flat_map(|binding| entry(&binding.key_names(), binding.help));
    let words = WORDS.iter().flat_map(|(word, meaning)| entry(word, meaning));
    keys.chain([Line::default(), heading(&state.theme, "Words", width)]).chain(words).collect()
}
