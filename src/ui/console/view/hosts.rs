//! One line of health for each host.
//! The reason why one is lost is that host's own text, or ssh's.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

use crate::base::language::{t, translate};
use crate::base::text;
use crate::ui::console::context::hosts::{Figures, HostHealth, Hosts, Reach};
use crate::ui::console::widgets::parts::plain;
use crate::ui::kit::Theme;

const WIDEST_NAME: usize = 24;

/// At the top of `area`, and gives the rest. With `are_all_wanted` false, it shows only the hosts in trouble.
pub fn draw(
    hosts: &Hosts,
    theme: &Theme,
    key: &str,
    are_all_wanted: bool,
    frame: &mut Frame,
    area: Rect,
) -> Rect {
    let is_wanted =
        |(_, host): &(usize, &HostHealth)| are_all_wanted && hosts.are_several() || host.reach.is_trouble();
    let mut shown = Vec::from_iter(hosts.all.iter().enumerate().filter(is_wanted));
    let room = usize::from(area.height / 3).max(1);
    if shown.len() > room {
        shown.sort_by_key(|(at, host)| (*at != hosts.own, !host.reach.is_trouble()));
    }
    let left_out = shown.split_off(room.min(shown.len())).len();
    let [lines, rest] =
        area.layout(&Layout::vertical([Constraint::Length(shown.len() as u16), Constraint::Fill(1)]));
    let width = shown.iter().map(|(_, host)| host.name.width()).max().unwrap_or(0).min(WIDEST_NAME);
    for (&(at, host), row) in shown.iter().zip(lines.rows()) {
        let note = match left_out {
            _ if at == hosts.own && hosts.are_several() && left_out == 0 => {
                t!(" {key} next host ", " {key} hôte suivant ")
            }
            1.. if row.y == lines.y => {
                t!(" {left_out} more · {key} next host ", " {left_out} de plus · {key} hôte suivant ")
            }
            _ => String::new(),
        };
        let [left, right] =
            row.layout(&Layout::horizontal([Constraint::Fill(1), Constraint::Length(note.width() as u16)]));
        frame.render_widget(line(host, at == hosts.own, width, theme), left);
        frame.render_widget(Line::styled(note, theme.muted), right);
    }
    rest
}

fn line(host: &HostHealth, is_shown: bool, width: usize, theme: &Theme) -> Line<'static> {
    let name = text::fit(&host.name, width);
    let name = format!(
        " {} {name}{}  ",
        if is_shown { "▸" } else { " " },
        " ".repeat(width.saturating_sub(name.width()))
    );
    let (state, style) = match &host.reach {
        Reach::Connecting => (t!("◌ connecting", "◌ connexion"), theme.muted),
        Reach::Up(None) => (t!("● up", "● en ligne"), theme.good),
        Reach::Up(Some(trip)) => (t!("● up, {} ms", "● en ligne, {} ms", trip.as_millis()), theme.good),
        Reach::Slow => (t!("▲ slow", "▲ lent"), theme.warn),
        Reach::Lost(None) => (t!("✗ lost", "✗ perdu"), theme.bad),
        Reach::Lost(Some(reason)) => (t!("✗ lost: {}", "✗ perdu : {}", translate(reason)), theme.bad),
    };
    let mut spans = vec![
        plain(name).style(if is_shown { theme.accent } else { Style::new() }),
        plain(format!("{state:<16}")).style(style),
    ];
    if let Some(Figures { version, in_flight, waiting, alerts }) =
        host.figures.as_ref().filter(|_| !matches!(host.reach, Reach::Lost(_)))
    {
        spans.push(Span::raw(t!(
            "  {in_flight} in flight  {waiting} waiting",
            "  {in_flight} en vol  {waiting} en attente"
        )));
        spans.extend(
            (*alerts > 0).then(|| Span::styled(format!("  {}", text::count(*alerts, "alert")), theme.bad)),
        );
        let is_other = version != env!("CARGO_PKG_VERSION");
        spans.extend(is_other.then(|| plain(format!("  version {version}")).style(theme.warn)));
    }
    Line::from(spans)
}
