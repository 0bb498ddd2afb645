//! The overview's first two lines: what has happened since the user last looked, and how the employees stand.
//! It shows no figure until the supervisor has given it.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::activity;
use crate::base::language::{t, tr};
use crate::protocol::{Cell, Delivery, Recap, RecapShow};
use crate::ui::console::context::Context;
use crate::ui::console::context::fetched::Query;
use crate::ui::console::tabs::employees;
use crate::ui::console::widgets::parts::plain;

pub const HEIGHT: u16 = 2;

pub fn query(cx: &Context) -> Query {
    let missions = &cx.live.missions;
    let last_end = missions.iter().filter_map(|mission| mission.ended).max();
    let merged = missions.iter().filter(|mission| mission.delivery == Some(Delivery::Merged)).count();
    // An old mission can end and leave the live state between two updates, which only the clock makes up for.
    let version = (cx.live.status.today, last_end, merged, missions.len(), cx.now.as_second() / 60);
    Query::new(RecapShow { since: cx.attention.since }, version).kept().at_most_every(1)
}

pub fn draw(cx: &Context, frame: &mut Frame, area: Rect) {
    let recap = cx.fetched.get(RecapShow { since: cx.attention.since }).map(|recap| self::recap(cx, recap));
    let mut staff = [true, false].into_iter().map(|with_names| staff(cx, with_names));
    let staff = staff.clone().find(|line| line.width() <= area.width.into()).or(staff.next_back());
    let lines = [recap.unwrap_or_default(), staff.unwrap_or_default()];
    let room = usize::from(area.width).saturating_sub(lines.iter().map(Line::width).max().unwrap_or(0));
    for (line, row) in activity::last_day(cx, room).into_iter().flatten().zip(area.rows()) {
        frame.render_widget(line.right_aligned(), row);
    }
    lines.into_iter().zip(area.rows()).for_each(|(line, row)| frame.render_widget(line, row));
}

fn recap(cx: &Context, Recap { since, done, merged, failed, spending }: &Recap) -> Line<'static> {
    let theme = &cx.theme;
    let [since, now] = [*since, cx.now].map(|time| time.to_zoned_datetime(cx.zone.clone()));
    let pattern = match since.date() {
        date if date == now.date() => "%H:%M",
        date if date.tomorrow().ok() == Some(now.date()) => tr("yesterday %H:%M", "hier %H:%M"),
        _ => tr("%b %d, %H:%M", "le %d/%m, %H:%M"),
    };
    let figure = |is_some: bool, words: String, style| {
        Span::styled(format!("  {words}"), if is_some { style } else { theme.muted })
    };
    let plural = |count: &u32| if *count > 1 { "s" } else { "" };
    let spent = match (spending.cost_usd, spending.tokens()) {
        (None, 0) => t!("nothing spent", "rien dépensé"),
        (None, tokens) => t!("{} tokens spent", "{} jetons dépensés", activity::compact(tokens)),
        _ => t!("{} spent", "{} dépensés", spending.cost()),
    };
    Line::from(vec![
        label(&t!(" Since {}", " Depuis {}", since.strftime(pattern))),
        figure(*done > 0, format!("{done} {}", tr("done", &format!("réussie{}", plural(done)))), theme.good),
        figure(
            *merged > 0,
            format!("{merged} {}", tr("merged", &format!("fusionnée{}", plural(merged)))),
            theme.good,
        ),
        figure(*failed > 0, t!("{failed} failed", "{failed} en échec"), theme.bad),
        figure(spending.cost_usd.is_some() || spending.tokens() > 0, spent, Style::new()),
    ])
}

fn staff(cx: &Context, with_names: bool) -> Line<'static> {
    let (theme, cells) = (&cx.theme, &cx.live.cells);
    let mut line = Line::from(label(tr(" Employees", " Employés")));
    if cells.is_empty() {
        line.push_span(Span::styled(
            tr("  none, so no Gateway", "  aucun, donc aucune Gateway"),
            theme.muted,
        ));
        return line;
    }
    line.extend(tally(cx, with_names, |cell| employees::readiness(theme, cell.state)));
    line.push_span(label("   Gateways"));
    line.extend(tally(cx, with_names, |cell| employees::gateway(theme, cell)));
    line
}

/// How many Cells have each badge, with the worst first. A Cell that is alone in a bad state is named.
fn tally(cx: &Context, with_names: bool, badge: impl Fn(&Cell) -> Span<'static>) -> Vec<Span<'static>> {
    let mut groups: Vec<(Span, Vec<&Cell>)> = Vec::new();
    for cell in &cx.live.cells {
        let badge = badge(cell);
        match groups.iter_mut().find(|(known, _)| *known == badge) {
            Some((_, cells)) => cells.push(cell),
            None => groups.push((badge, vec![cell])),
        }
    }
    let trouble = |badge: &Span| ["✗", "!", "○"].iter().position(|sign| badge.content.starts_with(sign));
    groups.sort_by_key(|(badge, _)| trouble(badge).unwrap_or(usize::MAX));
    let words = |(badge, cells): (Span, Vec<&Cell>)| {
        let (sign, state) = badge.content.split_once(' ').unwrap_or_default();
        let words = match cells[..] {
            [cell] if with_names && trouble(&badge).is_some() => format!("  {sign} {} {state}", cell.name),
            _ => format!("  {sign} {} {state}", cells.len()),
        };
        plain(words).style(badge.style)
    };
    groups.into_iter().map(words).collect()
}

fn label(words: &str) -> Span<'static> {
    Span::styled(words.to_owned(), Style::new().bold())
}
