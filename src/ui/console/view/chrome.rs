//! What surrounds every view: the header, the tabs, the footer and the notice.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Paragraph};

use super::parts::{hanging, plain};
use crate::base::language::{t, term, tr};
use crate::base::text;
use crate::ui::console::actions;
use crate::ui::console::keys::{self, Action, Binding};
use crate::ui::console::layer::Layer;
use crate::ui::console::pane::{Pane, TABS};
use crate::ui::console::state::{Hosting, State, Target};
use crate::ui::kit::widgets;

const WIDTH_FOR_SPENDING: u16 = 110;

pub fn header(state: &State, frame: &mut Frame, area: Rect) {
    let (theme, status, welcome) = (&state.theme, &state.live.status, &state.welcome);
    let count = |number: u32, words: String, style| {
        Span::styled(format!("  {words}"), if number > 0 { style } else { theme.muted })
    };
    let mut figures = vec![
        count(status.in_flight, t!("{} in flight", "{} en vol", status.in_flight), theme.info),
        count(status.to_approve, t!("{} to approve", "{} à approuver", status.to_approve), theme.accent),
        count(status.alerts, text::count(status.alerts, "alert"), theme.bad.bold()),
    ];
    if !state.connected {
        let lost = tr(" ✗ SUPERVISOR LOST · reconnecting ", " ✗ SUPERVISEUR PERDU · reconnexion ");
        figures = vec![Span::styled(lost, theme.bad.reversed())];
    } else if area.width >= WIDTH_FOR_SPENDING {
        let (cost, most) = (status.today.cost(), text::dollars(Some(status.daily_budget.usd)));
        let today = match status.today.tokens() {
            0 => t!("  nothing spent today", "  rien dépensé aujourd'hui"),
            _ => t!("  today {cost} of {most}", "  aujourd'hui {cost} sur {most}"),
        };
        figures.push(Span::styled(today, theme.muted));
    }
    figures.push(Span::raw(state.now.to_zoned_datetime(state.zone.clone()).strftime("  %H:%M ").to_string()));
    let figures = Line::from(figures);
    let [left, right] =
        area.layout(&Layout::horizontal([Constraint::Fill(1), Constraint::Length(figures.width() as u16)]));
    let role = if welcome.read_only { "read-only".to_owned() } else { welcome.role.to_string() };
    let place = if state.hosting == Hosting::Demo { "demo" } else { &welcome.host };
    let who = vec![
        Span::styled(" OpenComb  ", theme.accent),
        Span::styled(format!("{} @ ", term(&role)), theme.muted),
        plain(place),
    ];
    frame.render_widget(Line::from(who), left);
    frame.render_widget(figures, right);
}

/// The open tab and the inbox keep their names. The others' are cut to the longest that fits.
pub fn tabs(state: &State, frame: &mut Frame, area: Rect) {
    let theme = &state.theme;
    let label = |tab: Pane, (letters, airy): (usize, bool)| {
        let key = format!(" {}", state.keys.key(Action::Tab(tab)));
        let name = match (tab, state.inbox.len()) {
            (Pane::Inbox, waiting @ 1..) => format!(" {} ({waiting})", tab.name()),
            _ if tab == state.tab || tab == Pane::Inbox => format!(" {}", tab.name()),
            _ if letters == 0 => String::new(),
            _ => format!(" {:.letters$}", tab.name()),
        };
        let gap = if airy || tab == state.tab { " " } else { "" };
        Line::from(match tab {
            _ if tab == state.tab => vec![Span::styled(format!("{key}{name}{gap}"), theme.selected.bold())],
            Pane::Inbox if !state.inbox.is_empty() => {
                vec![Span::styled(format!("{key}{name}{gap}"), theme.accent)]
            }
            _ => vec![Span::styled(key, theme.muted), Span::raw(name + gap)],
        })
    };
    let fits = |form: &(usize, bool)| {
        TABS.iter().map(|tab| label(*tab, *form).width()).sum::<usize>() <= area.width.into()
    };
    let form = [(20, true), (20, false), (6, false), (3, false), (2, false)]
        .into_iter()
        .find(fits)
        .unwrap_or_default();
    let mut left = area;
    for tab in TABS {
        let line = label(*tab, form);
        let place = Rect { width: left.width.min(line.width() as u16), ..left };
        frame.render_widget(line, place);
        state.targets.borrow_mut().push((place, Target::Tab(*tab)));
        (left.x, left.width) = (place.right(), left.width - place.width);
    }
}

/// Only what this role can do here, now. The ways out and the ways to learn more always show.
pub fn hints(state: &State, width: u16) -> Line<'static> {
    let usable = |binding: &&Binding| {
        state.may(binding.right)
            && actions::applies(state, binding.action)
            && !state.keys.keys(binding).is_empty()
    };
    let hints: Vec<_> = keys::of(state.pane())
        .filter(usable)
        .filter_map(|binding| Some((state.keys.first(binding), binding.hint?.get())))
        .collect();
    let in_dialog = state.layers.last().is_some_and(Layer::is_dialog);
    widgets::hints(&state.theme, &hints, if in_dialog { 1 } else { 3 }, width)
}

/// A dialog shows its keys in its own frame.
pub fn footer(state: &State, frame: &mut Frame, area: Rect) {
    if !state.layers.last().is_some_and(Layer::is_dialog) {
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
