//! A mission's facts, report and text. The text is shown as its source: rendered Markdown would hide comments and links.

use ratatui::style::Style;
use ratatui::text::Line;

use super::parts::{self, heading};
use crate::base::language::tr;
use crate::protocol::{Facts, MissionDetail};
use crate::ui::console::state::State;
use crate::ui::kit::widgets;

pub fn review(state: &State, width: u16) -> Vec<Line<'static>> {
    with_facts(state, width, |detail| {
        let mut facts = detail.facts();
        facts.insert(
            4,
            ("walls", state.bee_called(&detail.mission.bee).map(|bee| bee.walls()).unwrap_or_default()),
        );
        facts
    })
}

/// Only the facts that need attention.
pub fn preview(state: &State, width: u16) -> Vec<Line<'static>> {
    with_facts(state, width, |detail| {
        let notable = |(label, _): &(&str, String)| {
            matches!(*label, "reason" | "waits for" | "Teinte" | "results" | "next round" | "branch" | "made")
                || (*label == "seal" && detail.seal_error.is_some())
        };
        detail.facts().into_iter().filter(notable).collect()
    })
}

fn with_facts(state: &State, width: u16, facts: impl Fn(&MissionDetail) -> Facts) -> Vec<Line<'static>> {
    let theme = &state.theme;
    let detail = match &state.mission.answer {
        Some(Ok(detail)) => detail,
        Some(Err(problem)) => return widgets::paragraph(problem, width, theme.bad),
        None => return Vec::new(),
    };
    let mut lines = parts::facts(theme, facts(detail), width);
    let report = detail.report.as_ref().filter(|_| detail.mission.runs > 0);
    for (title, text) in
        [(tr("Report", "Rapport"), report), (tr("Sealed text", "Texte scellé"), detail.text.as_ref())]
    {
        let Some(text) = text else { continue };
        lines.extend((!lines.is_empty()).then(Line::default));
        lines.push(heading(theme, title, width));
        lines.extend(widgets::paragraph(text.trim_end_matches('\n'), width, Style::new()));
    }
    lines
}
