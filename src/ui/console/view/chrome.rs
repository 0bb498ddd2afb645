//! What surrounds every pane: the header, the tabs, the footer and the notice.
//! It names no particular tab.

use std::ops::Range;

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Paragraph};

use crate::base::language::{t, term, tr};
use crate::base::text;
use crate::ui::console::commands::batch;
use crate::ui::console::context::hosts::Reach;
use crate::ui::console::context::waiting::Item;
use crate::ui::console::context::{ClickTarget, Context, Hosting};
use crate::ui::console::keymap::Binding;
use crate::ui::console::state::Console;
use crate::ui::console::tabs;
use crate::ui::console::widgets::parts::{hanging, plain};
use crate::ui::kit::widgets;

const WIDTH_FOR_SPENDING: u16 = 110;
const WIDTH_FOR_DECISIONS: u16 = 125;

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
    let to_decide =
        cx.waiting.iter().filter(|row| matches!(row.own_item(), Some(Item::Decision(_)))).count() as u32;
    if to_decide > 0 && area.width >= WIDTH_FOR_DECISIONS {
        figures
            .insert(2, count(to_decide, t!("{to_decide} to decide", "{to_decide} à décider"), theme.accent));
    }
    if !cx.connected {
        let lost = tr(" ✗ SUPERVISOR LOST · reconnecting ", " ✗ SUPERVISEUR PERDU · reconnexion ");
        figures = vec![Span::styled(lost, theme.bad.reversed())];
    } else if cx.hosts.own().is_some_and(|host| host.reach == Reach::Slow) {
        figures = vec![Span::styled(
            tr(" ▲ SLOW · waiting for an answer ", " ▲ LENT · réponse attendue "),
            theme.warn.reversed(),
        )];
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
    let place = if cx.hosting == Hosting::Demo { "demo" } else { cx.hosts.remote().unwrap_or(&welcome.host) };
    let who = vec![
        Span::styled(" OpenComb  ", theme.accent),
        Span::styled(format!("{} @ ", term(&role)), theme.muted),
        plain(place),
    ];
    frame.render_widget(Line::from(who), left);
    frame.render_widget(figures, right);
}

/// No name is ever cut. Where they do not all fit, the bar shows those around the open tab and counts the others.
/// A tab that has a count is always there.
pub fn tabs(console: &Console, frame: &mut Frame, area: Rect) {
    let (cx, theme) = (&console.cx, &console.cx.theme);
    let open = tabs::ALL.iter().position(|spec| spec.id == console.tabs.current().id()).unwrap_or(0);
    let counts: Vec<_> = console.tabs.iter().map(|tab| tab.count(cx)).collect();
    let label = |at: usize, is_airy: bool| {
        let key = format!(" {}", cx.keys.of(tabs::ALL[at].command));
        let count = counts[at].filter(|count| *count > 0).map(|count| format!(" ({count})"));
        let gap = if is_airy || at == open { " " } else { "" };
        let name = format!(" {}{}{gap}", tabs::ALL[at].id.name(), count.as_deref().unwrap_or_default());
        Line::from(match count {
            _ if at == open => vec![Span::styled(key + &name, theme.selected.bold())],
            Some(_) => vec![Span::styled(key + &name, theme.accent)],
            None => vec![Span::styled(key, theme.muted), Span::raw(name)],
        })
    };
    // Each label comes with the tab that a click on it opens.
    let bar = |shown: Range<usize>, is_airy: bool| {
        let hidden = |range: Range<usize>| Vec::from_iter(range.filter(|at| counts[*at].is_none()));
        let (before, after) = (hidden(0..shown.start), hidden(shown.end..counts.len()));
        let sign = |at: &usize, text: String| (*at, Line::styled(text, theme.muted));
        let labels = (0..counts.len()).filter_map(|at| match at {
            _ if shown.contains(&at) || counts[at].is_some() => Some((at, label(at, is_airy))),
            _ if before.last() == Some(&at) => Some(sign(&at, format!(" ‹ +{}", before.len()))),
            _ if after.first() == Some(&at) => Some(sign(&at, format!(" +{} ›", after.len()))),
            _ => None,
        });
        Vec::from_iter(labels)
    };
    let all = counts.len();
    let from_the_start = (open + 1..=all).rev().map(|end| bar(0..end, false));
    let to_the_end = (1..=open).map(|start| bar(start..all, false));
    let in_the_middle = (1..=open).map(|start| bar(start..(open + 2).min(all), false));
    let mut bars =
        [bar(0..all, true)].into_iter().chain(from_the_start).chain(to_the_end).chain(in_the_middle);
    let fitting =
        bars.find(|bar| bar.iter().map(|(_, line)| line.width()).sum::<usize>() <= area.width.into());
    let mut left = area;
    for (at, line) in fitting.unwrap_or_else(|| vec![(open, label(open, false))]) {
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
        let command = batch::for_marks(*command, &scene);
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
