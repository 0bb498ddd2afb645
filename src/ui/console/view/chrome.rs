//! What surrounds every pane: the header, the tabs, the footer and the notice.
//! It names no particular tab.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Paragraph};

use crate::base::language::{t, term, tr};
use crate::base::text;
use crate::ui::console::context::{ClickTarget, Context, Hosting};
use crate::ui::console::keymap::Binding;
use crate::ui::console::pane::Tab;
use crate::ui::console::state::Console;
use crate::ui::console::tabs::{self, TabSpec};
use crate::ui::console::widgets::parts::{hanging, plain};
use crate::ui::kit::widgets;

const WIDTH_FOR_SPENDING: u16 = 110;

pub fn header(cx: &Context, frame: &mut Frame, area: Rect) {
    let (theme, status, welcome) = (&cx.theme, &cx.live.status, &cx.welcome);
    let count = |number: u32, words: String, style| {
        Span::styled(format!("  {words}"), if number > 0 { style } else { theme.muted })
    };
    let mut figures = vec![
        count(status.in_flight, t!("{} in flight", "{} en vol", status.in_flight), theme.info),
        count(status.to_approve, t!("{} to approve", "{} à approuver", status.to_approve), theme.accent),
        count(status.alerts, text::count(status.alerts, "alert"), theme.bad.bold()),
    ];
    if !cx.connected {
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
    figures.push(Span::raw(cx.now.to_zoned_datetime(cx.zone.clone()).strftime("  %H:%M ").to_string()));
    let figures = Line::from(figures);
    let [left, right] =
        area.layout(&Layout::horizontal([Constraint::Fill(1), Constraint::Length(figures.width() as u16)]));
    let role = if welcome.read_only { "read-only".to_owned() } else { welcome.role.to_string() };
    let place = if cx.hosting == Hosting::Demo { "demo" } else { &welcome.host };
    let who = vec![
        Span::styled(" OpenComb  ", theme.accent),
        Span::styled(format!("{} @ ", term(&role)), theme.muted),
        plain(place),
    ];
    frame.render_widget(Line::from(who), left);
    frame.render_widget(figures, right);
}

/// The open tab, and one that shows a count, keep their names. The others' are cut to the longest that fits.
pub fn tabs(console: &Console, frame: &mut Frame, area: Rect) {
    let (cx, theme) = (&console.cx, &console.cx.theme);
    let labels = |letters: usize, airy: bool| -> Vec<Line> {
        let label = |(spec, tab): (&TabSpec, &dyn Tab)| {
            let is_open = spec.id == console.tabs.current().id();
            let key = format!(" {}", cx.keys.of(spec.command));
            let name = match tab.count(cx) {
                Some(count @ 1..) => format!(" {} ({count})", spec.id.name()),
                count if is_open || count.is_some() => format!(" {}", spec.id.name()),
                _ if letters == 0 => String::new(),
                _ => format!(" {:.letters$}", spec.id.name()),
            };
            let gap = if airy || is_open { " " } else { "" };
            Line::from(match tab.count(cx) {
                _ if is_open => vec![Span::styled(format!("{key}{name}{gap}"), theme.selected.bold())],
                Some(1..) => vec![Span::styled(format!("{key}{name}{gap}"), theme.accent)],
                _ => vec![Span::styled(key, theme.muted), Span::raw(name + gap)],
            })
        };
        tabs::ALL.iter().zip(console.tabs.iter()).map(label).collect()
    };
    let fitting = [(20, true), (20, false), (6, false), (3, false), (2, false)]
        .into_iter()
        .map(|(letters, airy)| labels(letters, airy))
        .find(|labels| labels.iter().map(Line::width).sum::<usize>() <= area.width.into());
    let mut left = area;
    for (at, line) in fitting.unwrap_or_else(|| labels(0, false)).into_iter().enumerate() {
        let place = Rect { width: left.width.min(line.width() as u16), ..left };
        frame.render_widget(line, place);
        cx.targets.borrow_mut().push((place, ClickTarget::Tab(at)));
        (left.x, left.width) = (place.right(), left.width - place.width);
    }
}

/// Only what this role can do here, now. The ways out and the ways to learn more always show.
pub fn hints(console: &Console, width: u16) -> Line<'static> {
    let scene = console.scene();
    let hint = |Binding { command, keys, .. }: &Binding| {
        let (key, hint) = (keys.first()?, command.hint?);
        (scene.cx.may(command.right) && command.applies(&scene)).then(|| (key.to_string(), hint.get()))
    };
    let hints: Vec<_> = console.keymap.of(console.keyboard()).filter_map(hint).collect();
    widgets::hints(&scene.cx.theme, &hints, if console.layers.has_dialog() { 1 } else { 3 }, width)
}

/// With the progress of any fetch. Over the bottom of `area`, so that the view does not jump.
pub fn notice(cx: &Context, frame: &mut Frame, area: Rect) {
    let theme = &cx.theme;
    let progress = |line: &String| Line::from(plain(format!(" … {line}"))).style(theme.info);
    let mut lines: Vec<_> = cx.progress.values().rev().take(2).map(progress).collect();
    if let Some(notice) = &cx.notice {
        let (sign, style): (_, Style) = if notice.bad { (" ✗ ", theme.bad) } else { (" ✓ ", theme.good) };
        lines.extend(hanging(Span::styled(sign, style), &notice.text, area.width, style));
    }
    let [_, area] =
        area.layout(&Layout::vertical([Constraint::Fill(1), Constraint::Length(lines.len().min(6) as u16)]));
    frame.render_widget(Clear, area);
    frame.render_widget(Paragraph::new(lines), area);
}
