//! A log, in a pane or full screen.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;

use crate::console::keys::{self, Action, Motion};
use crate::console::log_window::{LogWindow, Row};
use crate::console::state::State;
use crate::protocol::{LineKind, LogId};
use crate::screen::widgets;

/// A narrower pane leaves the times out.
const WIDTH_FOR_TIMES: u16 = 60;
const TIME: usize = 9;
const MARK: usize = 2;

pub fn log_text_width(area: Rect) -> usize {
    usize::from(area.width).saturating_sub(MARK + if area.width >= WIDTH_FOR_TIMES { TIME } else { 0 })
}

pub fn draw(state: &State, frame: &mut Frame, area: Rect, focused: bool) {
    let window = state.log.as_ref().filter(|window| Some(&window.log) == state.log_id().as_ref());
    let block = widgets::panel(&state.theme, &title(state, window), focused);
    let inner = block.inner(area);
    let lines = match window {
        Some(LogWindow { problem: Some(problem), .. }) if state.connected => {
            widgets::paragraph(problem, inner.width, state.theme.bad)
        }
        Some(window) => {
            let rows = window.rows(log_text_width(inner), inner.height.into());
            rows.into_iter().map(|row| line(state, row, inner.width >= WIDTH_FOR_TIMES)).collect()
        }
        None => Vec::new(),
    };
    frame.render_widget(Paragraph::new(lines).block(block), area);
}

fn title(state: &State, window: Option<&LogWindow>) -> String {
    let subject = match (state.log_id(), state.cycle()) {
        (_, Some(cycle)) => format!("{} · cycle {}", cycle.bee, cycle.id),
        (Some(LogId::Cycle(id)), None) => format!("cycle {id}"),
        (Some(LogId::Gateway(cell)), _) => format!("Gateway of {cell}"),
        (Some(LogId::Summariser(bee)), _) => format!("summariser of {bee}"),
        (Some(LogId::Swarmlet(run)), _) => format!("run {run}"),
        (None, None) => "Log".to_owned(),
    };
    match (window, state.cycle()) {
        (Some(window), _) if !window.is_following() => {
            format!("{subject} · scrolled, {} follows", keys::key(Action::Move(Motion::Last)))
        }
        (Some(window), _) if window.live && state.connected => format!("{subject} · following"),
        (_, Some(cycle)) => format!("{subject} · {}", cycle.state),
        _ => subject,
    }
}

fn line(state: &State, row: Row, with_time: bool) -> Line<'static> {
    let (theme, kind, first) = (&state.theme, row.line.kind, row.index == 0);
    let style = match kind {
        LineKind::Output => Style::new(),
        LineKind::Tool => theme.info,
        LineKind::Result | LineKind::Note => theme.muted,
        LineKind::Stderr => theme.warn,
        LineKind::Error | LineKind::Refused => theme.bad,
        LineKind::Allowed => theme.good,
    };
    let time = if first {
        row.line.time.to_zoned_datetime(state.zone.clone()).strftime("%T").to_string()
    } else {
        String::new()
    };
    let mark = if first || kind == LineKind::Result { kind.mark() } else { " " };
    let time = with_time.then(|| Span::styled(format!("{time:TIME$}"), theme.muted));
    time.into_iter().chain([Span::styled(format!("{mark} {}", row.text), style)]).collect()
}
