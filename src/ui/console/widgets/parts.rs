//! The badges, frames and lists of facts that every view is made of.
//! Outside text never reaches the screen through them as anything but text.

use jiff::Timestamp;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;

use crate::base::language::{masculine_term, term, tr, translate};
use crate::base::text;
use crate::model::teinte::Teinte;
use crate::protocol::{CheckState, CycleState, Delivery, Facts, Mission, MissionState, Severity, Stage};
use crate::ui::console::context::Context;
use crate::ui::kit::{Theme, widgets};

const LABEL_WIDTH: usize = 11;

/// Outside text, on one line.
pub fn plain(content: impl ToString) -> Span<'static> {
    Span::raw(text::one_line(&content.to_string()))
}

/// A message of the supervisor's, on one line.
pub fn message(english: impl ToString) -> Span<'static> {
    plain(translate(&english.to_string()))
}

/// A state, with a sign that says it without colour.
pub fn badge(sign: &str, word: impl std::fmt::Display, style: Style) -> Span<'static> {
    Span::styled(format!("{sign} {}", term(&word.to_string())), style)
}

pub fn teinte(theme: &Theme, teinte: &Teinte) -> Span<'static> {
    match teinte.provenance() {
        [] => Span::default(),
        _ if teinte.is_public() => Span::styled(tr("outside", "externe"), theme.warn),
        _ => Span::styled(term("adopted"), theme.muted),
    }
}

/// Its sign and its style.
pub fn severity(theme: &Theme, severity: Severity) -> (&'static str, Style) {
    match severity {
        Severity::Notice => ("·", theme.info),
        Severity::Warning => ("!", theme.warn),
        Severity::Critical => ("✗", theme.bad),
    }
}

pub fn cycle_badge(theme: &Theme, state: CycleState) -> Span<'static> {
    let word = masculine_term(state.into());
    match state {
        CycleState::Running => badge("▶", "in flight", theme.info),
        CycleState::Done => badge("✓", word, theme.good),
        CycleState::Failed => badge("✗", word, theme.bad),
        CycleState::Stopped => badge("■", word, theme.muted),
        CycleState::Deferred => badge("◐", word, theme.warn),
        CycleState::Interrupted => badge("!", word, theme.warn),
    }
}

/// A `*` says that some of its work was left out.
pub fn mission_badge(theme: &Theme, mission: &Mission) -> Span<'static> {
    let state = mission.state;
    let badge = match state {
        MissionState::Proposed => badge("◆", state, theme.accent),
        MissionState::Approved => badge("◇", state, theme.info),
        MissionState::Scheduled => badge("↻", state, theme.info),
        MissionState::Running => badge("▶", state, theme.info),
        MissionState::Done => badge("✓", state, theme.good),
        MissionState::Failed => badge("✗", state, theme.bad),
        MissionState::Rejected | MissionState::Stopped => badge("■", state, theme.muted),
    };
    match mission.left_out_count {
        0 => badge,
        _ => Span::styled(
            format!("{}*", badge.content),
            if state == MissionState::Done { theme.warn } else { badge.style },
        ),
    }
}

pub fn check_badge(theme: &Theme, mission: &Mission) -> Span<'static> {
    let (sign, style) = match (mission.stage, mission.check.as_ref().map(|check| check.state)) {
        (Some(Stage::Checking), _) => ("▶", theme.info),
        (_, Some(CheckState::Passed)) => ("✓", theme.good),
        (_, Some(CheckState::Failed)) => ("✗", theme.bad),
        (_, Some(CheckState::Error)) => ("!", theme.warn),
        (_, None) => return Span::styled(mission.check_in_words(), theme.muted),
    };
    Span::styled(format!("{sign} {}", mission.check_in_words()), style)
}

pub fn delivery_badge(theme: &Theme, mission: &Mission) -> Span<'static> {
    let (sign, style) = match (mission.stage, mission.delivery) {
        (Some(Stage::Merging | Stage::OpeningPullRequest), _) => ("▶", theme.info),
        (_, None) => return Span::default(),
        (_, Some(Delivery::Waiting | Delivery::PullRequest)) if mission.obstacle.is_some() => {
            ("✗", theme.bad)
        }
        (_, Some(Delivery::Waiting)) => ("◆", theme.accent),
        (_, Some(Delivery::PullRequest)) => ("↗", theme.info),
        (_, Some(Delivery::Merged | Delivery::Taken)) => ("✓", theme.good),
        (_, Some(Delivery::Discarded)) => ("■", theme.muted),
    };
    Span::styled(format!("{sign} {}", mission.delivery_in_words()), style)
}

/// A frame around lines that are made for its width.
pub fn panel(
    theme: &Theme,
    frame: &mut Frame,
    area: Rect,
    title: &str,
    lines: impl FnOnce(u16) -> Vec<Line<'static>>,
) {
    let block = widgets::panel(theme, title, false);
    frame.render_widget(Paragraph::new(lines(block.inner(area).width)).block(block), area);
}

pub fn facts(theme: &Theme, facts: Facts, width: u16) -> Vec<Line<'static>> {
    let filled: Facts = facts.into_iter().filter(|(_, value)| !value.is_empty()).collect();
    let label_width =
        filled.iter().map(|(label, _)| term(label).chars().count() + 1).fold(LABEL_WIDTH, usize::max);
    let rows = |(label, value): (&str, String)| {
        let style = match label {
            "seal" if value.starts_with(tr("BROKEN", "BRISÉ")) => theme.bad,
            "check" if value.starts_with(CheckState::Failed.words()) => theme.bad,
            "refused" => theme.bad,
            "flagged" | "lacks" | "notice" => theme.warn,
            "reason" | "waits for" | "Teinte" | "results" | "vitals" => theme.warn,
            _ => Style::new(),
        };
        let lead = Span::styled(format!("{:label_width$}", term(label)), theme.muted);
        hanging(lead, &fact_in_language(label, &value), width, style)
    };
    filled.into_iter().flat_map(rows).collect()
}

/// Only these facts are the supervisor's own messages. The others are names, commands and people's words.
pub fn fact_in_language(label: &str, value: &str) -> String {
    match label {
        "reason" | "waits for" | "refused" | "lacks" | "notice" => translate(value),
        _ => value.to_owned(),
    }
}

/// Adds facts after the one with this label.
pub fn insert_after(facts: &mut Facts, label: &str, more: impl IntoIterator<Item = (&'static str, String)>) {
    let at = facts.iter().position(|(known, _)| *known == label).map_or(facts.len(), |at| at + 1);
    facts.splice(at..at, more);
}

/// Wrapped text, with `lead` before its first row and blanks before the others.
pub fn hanging(lead: Span<'static>, content: &str, width: u16, style: Style) -> Vec<Line<'static>> {
    let blank = Span::raw(" ".repeat(lead.width()));
    let rows = text::wrap(content, usize::from(width).saturating_sub(lead.width()));
    let leads = [lead].into_iter().chain(std::iter::repeat(blank));
    leads.zip(rows).map(|(lead, row)| Line::from(vec![lead, Span::styled(row, style)])).collect()
}

/// A gauge of `length` cells, filled to `share` of it.
pub fn bar(theme: &Theme, share: f64, length: usize) -> [Span<'static>; 2] {
    let filled = ((share * length as f64).ceil() as usize).min(length);
    let style = if share > 0.9 { theme.warn } else { theme.good };
    [Span::styled("█".repeat(filled), style), Span::styled("░".repeat(length - filled), theme.border)]
}

pub fn heading(theme: &Theme, title: &str, width: u16) -> Line<'static> {
    let title = Span::styled(format!("{title} "), theme.accent);
    let rule = Span::styled("─".repeat(usize::from(width).saturating_sub(title.width())), theme.border);
    Line::from(vec![title, rule])
}

/// A badge without its word, where there is no room for it.
pub fn sign_if(narrow: bool, badge: Span<'static>) -> Span<'static> {
    if narrow { Span::styled(badge.content.chars().take(1).collect::<String>(), badge.style) } else { badge }
}

/// The time of day for today, and the date before that.
pub fn when(cx: &Context, time: Timestamp) -> String {
    let [time, now] = [time, cx.now].map(|time| time.to_zoned_datetime(cx.zone.clone()));
    time.strftime(if time.date() == now.date() { "%H:%M" } else { tr("%b %d", "%d/%m") }).to_string()
}

/// The lines that show an answer once it has come, or why there is none.
pub fn answered<T>(
    theme: &Theme,
    outcome: Option<Result<T, &str>>,
    width: u16,
    lines: impl FnOnce(T) -> Vec<Line<'static>>,
) -> Vec<Line<'static>> {
    match outcome {
        Some(Ok(answer)) => lines(answer),
        Some(Err(problem)) => widgets::paragraph(problem, width, theme.bad),
        None => Vec::new(),
    }
}

/// In the place of a row that has gone while its page was open.
pub fn gone(theme: &Theme, width: u16) -> Vec<Line<'static>> {
    widgets::paragraph(tr("This is no longer there.", "Cela n'est plus là."), width, theme.muted)
}
