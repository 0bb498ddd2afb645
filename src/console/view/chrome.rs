//! What surrounds every view: the header, the tabs, the footer and the notice.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Paragraph};

use super::parts::{hanging, plain};
use crate::console::actions;
use crate::console::keys::{self, Action, Pane, TABS};
use crate::console::state::{Hosting, State};
use crate::screen::widgets;
use crate::text;

pub fn header(state: &State, frame: &mut Frame, area: Rect) {
    let (theme, status, welcome) = (&state.theme, &state.live.status, &state.welcome);
    let count = |number: u32, words: String, style| {
        Span::styled(format!("  {words} "), if number > 0 { style } else { theme.muted })
    };
    let mut figures = vec![
        count(status.in_flight, format!("{} in flight", status.in_flight), theme.info),
        count(status.to_approve, format!("{} to approve", status.to_approve), theme.accent),
        count(status.alerts, text::count(status.alerts, "alert"), theme.bad.bold()),
    ];
    if !state.connected {
        figures = vec![Span::styled(" ✗ SUPERVISOR LOST · reconnecting ", theme.bad.reversed())];
    } else if area.width >= 100 {
        let today = match status.today.tokens() {
            0 => "  nothing spent today ".to_owned(),
            _ => format!(
                "  today {} of {} ",
                status.today.cost(),
                text::dollars(Some(status.daily_budget.usd))
            ),
        };
        figures.push(Span::styled(today, theme.muted));
    }
    let figures = Line::from(figures);
    let [left, right] =
        area.layout(&Layout::horizontal([Constraint::Fill(1), Constraint::Length(figures.width() as u16)]));
    let role = if welcome.read_only { "read-only".to_owned() } else { welcome.role.to_string() };
    let place = if state.hosting == Hosting::Demo { "demo" } else { &welcome.host };
    let who = vec![
        Span::styled(" OpenComb  ", theme.accent),
        Span::styled(format!("{role} @ "), theme.muted),
        plain(place),
    ];
    frame.render_widget(Line::from(who), left);
    frame.render_widget(figures, right);
}

/// The tabs nearest the open one show their names, as far as there is room. The others show only their keys.
pub fn tabs(state: &State, frame: &mut Frame, area: Rect) {
    let open = TABS.iter().position(|tab| *tab == state.tab).unwrap_or(0);
    let width = |reach: &usize| {
        TABS.iter()
            .enumerate()
            .map(|(at, tab)| if at.abs_diff(open) <= *reach { tab.to_string().len() + 4 } else { 2 })
            .sum::<usize>()
    };
    let reach = (0..TABS.len()).take_while(|reach| width(reach) <= area.width.into()).last().unwrap_or(0);
    let tab = |(at, tab): (usize, &Pane)| {
        let key = format!(" {}", keys::key(Action::Tab(*tab)));
        match at.abs_diff(open) {
            0 => vec![Span::styled(format!("{key} {tab} "), state.theme.selected.bold())],
            distance if distance <= reach => {
                vec![Span::styled(key, state.theme.muted), Span::raw(format!(" {tab} "))]
            }
            _ => vec![Span::styled(key, state.theme.muted)],
        }
    };
    frame.render_widget(TABS.iter().enumerate().flat_map(tab).collect::<Line>(), area);
}

pub fn hints(state: &State, width: u16) -> Line<'static> {
    let usable = |binding: &&keys::Binding| {
        !binding.hint.is_empty() && state.may(binding.right) && actions::applies(state, binding.action)
    };
    let hints: Vec<_> = keys::of(state.pane())
        .filter(usable)
        .map(|binding| (binding.keys[0].to_string(), binding.hint))
        .collect();
    widgets::hints(&state.theme, &hints, width)
}

/// A dialog shows its keys in its own frame.
pub fn footer(state: &State, frame: &mut Frame, area: Rect) {
    if state.layers.last().is_none_or(|layer| !layer.is_dialog()) {
        frame.render_widget(hints(state, area.width), area);
    }
}

/// Over the bottom of `area`, so that the view does not jump.
pub fn notice(state: &State, frame: &mut Frame, area: Rect) {
    let Some(notice) = &state.notice else { return };
    let (sign, style): (_, Style) =
        if notice.bad { (" ✗ ", state.theme.bad) } else { (" ✓ ", state.theme.good) };
    let lines = hanging(Span::styled(sign, style), &notice.text, area.width, style);
    let [_, area] =
        area.layout(&Layout::vertical([Constraint::Fill(1), Constraint::Length(lines.len().min(6) as u16)]));
    frame.render_widget(Clear, area);
    frame.render_widget(Paragraph::new(lines), area);
}
