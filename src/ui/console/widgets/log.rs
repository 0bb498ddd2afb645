//! A log, in a pane or full screen.
//! It never shows the lines of one log under the title of another.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;

use super::layout;
use crate::base::language::{masculine_term, t, tr, translate};
use crate::base::text;
use crate::protocol::{LineKind, LogId};
use crate::ui::console::context::Context;
use crate::ui::console::context::log_window::{LogStyle, LogWindow, Row, Shape};
use crate::ui::console::pane::Focus;
use crate::ui::kit::widgets;

/// A narrower pane leaves the times out.
const WIDTH_FOR_TIMES: u16 = 60;
const TIME: usize = 9;
const MARK: usize = 2;

/// Of a log that fills the screen.
pub fn page_shape(cx: &Context) -> Shape {
    shape(cx.log_style, layout::page_area(cx.size))
}

fn shape(style: LogStyle, area: Rect) -> Shape {
    let times = style.times && area.width >= WIDTH_FOR_TIMES;
    let width = usize::from(area.width).saturating_sub(MARK + if times { TIME } else { 0 });
    Shape { width, height: area.height.into(), style: LogStyle { times, ..style } }
}

pub fn draw(cx: &Context, focus: &Focus, frame: &mut Frame, area: Rect, has_keyboard: bool) {
    let (theme, window) =
        (&cx.theme, cx.log.as_ref().filter(|window| Some(&window.log) == focus.log.as_ref()));
    let mut block = widgets::panel(theme, &title(cx, focus, window), has_keyboard);
    let inner = block.inner(area);
    let shape = shape(cx.log_style, inner);
    let rows = window.map(|window| window.rows(shape)).unwrap_or_default();
    let hit = window.and_then(|window| window.hit);
    let hit_row = rows.iter().position(|row| Some(row.line.offset) == hit);
    if let Some((last, size)) =
        rows.last().zip(window.filter(|window| !window.is_following()).and_then(LogWindow::size))
    {
        let share = format!(" {}% ", (100 * last.line.offset).div_ceil(size.max(1)).min(100));
        block = block.title_bottom(Line::styled(share, theme.muted).right_aligned());
    }
    let lines = match window {
        Some(LogWindow { problem: Some(problem), .. }) if cx.connected => {
            widgets::paragraph(&translate(problem), inner.width, theme.bad)
        }
        Some(window) if rows.is_empty() && window.size().is_some() => {
            widgets::paragraph(tr("No line yet.", "Aucune ligne encore."), inner.width, theme.muted)
        }
        _ => rows.into_iter().map(|row| line(cx, row, shape)).collect(),
    };
    frame.render_widget(Paragraph::new(lines).block(block), area);
    if let Some(row) = hit_row.and_then(|at| inner.rows().nth(at)) {
        frame.render_widget(Span::styled("▶", theme.accent), Rect { x: row.x - 1, width: 1, ..row });
    }
}

/// The end of a log, for a small frame that the caller draws.
pub fn last_lines(cx: &Context, window: &LogWindow, area: Rect) -> Vec<Line<'static>> {
    let shape = shape(cx.log_style, area);
    match &window.problem {
        Some(problem) if cx.connected => widgets::paragraph(&translate(problem), area.width, cx.theme.bad),
        _ => window.rows(shape).into_iter().map(|row| line(cx, row, shape)).collect(),
    }
}

fn title(cx: &Context, focus: &Focus, window: Option<&LogWindow>) -> String {
    let subject = match (&focus.log, focus.cycle) {
        (_, Some(cycle)) => format!("{} · cycle {}", cycle.bee, cycle.id),
        (Some(LogId::Cycle(id)), None) => format!("cycle {id}"),
        (Some(LogId::Check(id)), _) => t!("check {id}", "vérification {id}"),
        (Some(LogId::Gateway(cell)), _) => t!("Gateway of {cell}", "Gateway de {cell}"),
        (Some(LogId::Summariser(bee)), _) => t!("summariser of {bee}", "résumé de {bee}"),
        (Some(LogId::Swarmlet(run)), _) => t!("run {run}", "exécution {run}"),
        (Some(LogId::Merged), _) => t!("All bees", "Toutes les abeilles"),
        (None, None) => "Log".to_owned(),
    };
    let standing = match (window, focus.cycle) {
        (Some(window), _) if window.searching => Some(t!("searching…", "recherche…")),
        (Some(window), _) if window.live && !window.is_following() => {
            Some(t!("paused, {} follows", "figé, {} le suit", cx.keys.of("last")))
        }
        (Some(window), _) if window.live && cx.connected => Some(t!("following", "en direct")),
        (_, cycle) => cycle.map(|cycle| masculine_term(cycle.state.into()).to_owned()),
    };
    let cut = (!cx.log_style.wrap).then(|| t!("lines cut", "lignes coupées"));
    let search = Some(&cx.search.words).filter(|words| !words.is_empty()).map(|words| format!("/{words}"));
    [Some(subject), standing, cut, search].into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

fn line(cx: &Context, row: Row, shape: Shape) -> Line<'static> {
    let (theme, kind, first) = (&cx.theme, row.line.kind, row.index == 0);
    // Programs write their progress to standard error too, so only its mark is coloured.
    let (mark_style, style) = match kind {
        LineKind::Output => (Style::new(), Style::new()),
        LineKind::Tool => (theme.info, theme.info),
        LineKind::Result | LineKind::Note => (theme.muted, theme.muted),
        LineKind::Stderr => (theme.warn, Style::new()),
        LineKind::Error | LineKind::Refused => (theme.bad, theme.bad),
        LineKind::Allowed => (theme.good, theme.muted),
    };
    let time = shape.style.times.then(|| match first {
        true => Span::styled(
            row.line.time.to_zoned_datetime(cx.zone.clone()).strftime("%T ").to_string(),
            theme.muted,
        ),
        false => Span::raw(" ".repeat(TIME)),
    });
    let mark = if first || kind == LineKind::Result { kind.mark() } else { " " };
    let folded = (row.folded > 0)
        .then(|| Span::styled(format!("  +{}", text::count(row.folded as u64, "line")), theme.info));
    let text = match &folded {
        Some(folded) => text::fit(&row.text, shape.width.saturating_sub(folded.width())),
        None => row.text,
    };
    let said = [Span::styled(format!("{mark} "), mark_style), Span::styled(text, style)];
    time.into_iter().chain(said).chain(folded).collect()
}
