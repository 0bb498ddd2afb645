//! What comes before a review's files: the bee's report, the check, and the comments that wait for a rework.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::header;
use super::work::Work;
use crate::base::language::{t, tr, translate};
use crate::base::text;
use crate::protocol::{DiffScope, LineKind, LogId, LogLine, LogRead, MissionDetail, Position, Stage};
use crate::ui::console::comments::Comment;
use crate::ui::console::context::Context;
use crate::ui::console::context::fetched::Query;
use crate::ui::console::context::log_window::in_language;
use crate::ui::console::widgets::parts::{hanging, heading};
use crate::ui::kit::widgets::paragraph;

const MOST_COMMITS: usize = 50;
const LINES_OF_LOG: usize = 12;
const LONGEST_LINE: usize = 400;

#[derive(Default, PartialEq)]
pub struct Preamble {
    /// Each with the comment that it shows, if it does.
    pub lines: Vec<(Line<'static>, Option<usize>)>,
    pub sections: Vec<Section>,
}

#[derive(PartialEq)]
pub struct Section {
    pub title: &'static str,
    /// Beside its title, in the list.
    pub badge: Span<'static>,
    pub start: usize,
}

impl Preamble {
    pub fn of(
        cx: &Context,
        work: &Work,
        detail: Option<&MissionDetail>,
        comments: &[Comment],
        width: u16,
    ) -> Self {
        let (theme, mut preamble) = (&cx.theme, Self::default());
        let left_out = detail.map_or(0, |detail| detail.left_out.len());
        let badge =
            if left_out > 0 { t!("{left_out} left out", "{left_out} de côté") } else { String::new() };
        preamble.section(cx, tr("Report", "Rapport"), Span::styled(badge, theme.warn), width);
        preamble.add(report(cx, work, detail, width), None);
        preamble.section(cx, tr("Check", "Vérif."), header::check_badge(theme, work, detail), width);
        preamble.add(detail.map(|detail| check(cx, work, detail, width)).unwrap_or_default(), None);
        if !comments.is_empty() {
            let badge = Span::styled(format!("✎ {}", comments.len()), theme.accent);
            preamble.section(cx, tr("Comments", "Remarques"), badge, width);
        }
        for (index, Comment { place, text, .. }) in comments.iter().enumerate() {
            preamble.add(paragraph(&place.words(), width, theme.muted), Some(index));
            preamble.add(comment(cx, text, 2, width), Some(index));
        }
        if work.patch.files.is_empty() {
            let nothing = tr("\nNo file has changed.", "\nAucun fichier n'a changé.");
            preamble.add(paragraph(nothing, width, theme.warn), None);
        }
        preamble
    }

    fn section(&mut self, cx: &Context, title: &'static str, badge: Span<'static>, width: u16) {
        self.add(Vec::from_iter((!self.lines.is_empty()).then(Line::default)), None);
        self.sections.push(Section { title, badge, start: self.lines.len() });
        self.add(vec![heading(&cx.theme, title, width)], None);
    }

    fn add(&mut self, lines: Vec<Line<'static>>, comment: Option<usize>) {
        self.lines.extend(lines.into_iter().map(|line| (line, comment)));
    }
}

pub fn comment(cx: &Context, text: &str, indent: usize, width: u16) -> Vec<Line<'static>> {
    hanging(Span::styled(format!("{:indent$}✎ ", ""), cx.theme.accent), text, width, cx.theme.accent)
}

/// For the end of the check's log.
pub fn query(cx: &Context, work: &Work, detail: &MissionDetail) -> Option<Query> {
    let is_running = detail.mission.stage == Some(Stage::Checking);
    Some(Query::new(log_of_check(work, detail)?, is_running.then(|| cx.now.as_second())))
}

fn log_of_check(work: &Work, detail: &MissionDetail) -> Option<LogRead> {
    let check = match detail.mission.stage {
        Some(Stage::Checking) if work.branch.is_some() => detail.check_logs.last()?.id,
        _ => detail.mission.check.as_ref().filter(|check| Some(&*check.commit) == work.tip())?.id,
    };
    Some(LogRead { log: LogId::Check(check), at: Position::Tail(0) })
}

/// The bee's words stand behind a bar, so that they cannot pass for the console's.
fn report(cx: &Context, work: &Work, detail: Option<&MissionDetail>, width: u16) -> Vec<Line<'static>> {
    let theme = &cx.theme;
    let report =
        detail.and_then(|detail| detail.report.as_deref()).map(str::trim).filter(|text| !text.is_empty());
    let quoted = |row: String| Line::from(vec![Span::styled("│ ", theme.border), Span::raw(row)]);
    let mut lines = match report.filter(|_| work.scope != DiffScope::SoFar) {
        Some(report) => text::wrap(report, width.saturating_sub(2).into()).into_iter().map(quoted).collect(),
        None if work.scope == DiffScope::SoFar => {
            paragraph(tr("None yet.", "Pas encore."), width, theme.muted)
        }
        None => paragraph(tr("None.", "Aucun."), width, theme.muted),
    };
    let mut commits = work.patch.commits();
    for (id, subject) in
        commits.by_ref().take(MOST_COMMITS).map(|line| line.split_once(' ').unwrap_or((line, "")))
    {
        let id = Span::styled(format!("{} ", text::one_line(text::commit(id))), theme.info);
        lines.extend(hanging(id, &text::shorten(subject, LONGEST_LINE), width, Style::new()));
    }
    if let more @ 1.. = commits.count() {
        lines.extend(paragraph(
            &t!("and {more} more commits", "et {more} commits de plus"),
            width,
            theme.muted,
        ));
    }
    if let Some(detail) = detail.filter(|_| work.scope != DiffScope::SoFar) {
        let reasons = detail
            .mission
            .reason
            .iter()
            .chain(&detail.mission.obstacle)
            .map(|reason| format!("✗ {}", translate(reason)));
        let left_out = detail.left_out.iter().map(|entry| t!("Left out: {}", "De côté : {}", entry.words()));
        lines.extend(reasons.chain(left_out).flat_map(|words| paragraph(&words, width, theme.warn)));
    }
    lines
}

fn check(cx: &Context, work: &Work, detail: &MissionDetail, width: u16) -> Vec<Line<'static>> {
    let (theme, mission) = (&cx.theme, &detail.mission);
    let Some(log) = log_of_check(work, detail) else {
        let why = match (&mission.project, work.scope) {
            (None, _) => {
                tr("Only a project's work is checked.", "Seul le travail sur un projet est vérifié.")
            }
            (_, DiffScope::SoFar) => {
                tr("It runs once the work is handed in.", "Elle suit la remise du travail.")
            }
            _ => tr("No check has run on this commit.", "Aucune vérification n'a porté sur ce commit."),
        };
        return paragraph(why, width, theme.muted);
    };
    let result = mission.check.as_ref().filter(|_| mission.stage != Some(Stage::Checking));
    let result = result.map_or(Stage::Checking.words().to_owned(), |check| check.words());
    let key = cx.keys.of("check-log");
    let style = header::check_badge(theme, work, Some(detail)).style;
    let mut lines =
        paragraph(&t!("{result} · {key} shows its log", "{result} · {key} montre son log"), width, style);
    let end = cx
        .fetched
        .get(log)
        .map_or(&[][..], |page| &page.lines[page.lines.len().saturating_sub(LINES_OF_LOG)..]);
    for line @ LogLine { kind, .. } in end {
        let style = if *kind == LineKind::Note { theme.muted } else { Style::new() };
        let mark = Span::styled(format!("{} ", kind.mark()), theme.muted);
        lines.extend(hanging(mark, &text::shorten(&in_language(line), LONGEST_LINE), width, style));
    }
    lines
}
