//! A bee's Horizon in a tile: how full each zone is, on the frame, and what last entered it, where there is room.
//! It never takes more than a few lines from the log.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::base::language::{Words, t, tr, translate};
use crate::base::text;
use crate::protocol::{Bee, HorizonShow, Zone};
use crate::ui::console::context::Context;
use crate::ui::console::pages::horizon;
use crate::ui::console::widgets::sparkline;

/// In the order of `Horizon::zones`.
const MEANINGS: [Words; 4] = [
    Words("orders", "consignes"),
    Words("summary", "résumé"),
    Words("recent", "récent"),
    Words("notes", "notes"),
];

/// The least height of a log that shows a Phare which is queued, and of one that shows the rest.
const HEIGHT_FOR_QUEUED: u16 = 6;
const HEIGHT_FOR_ALL: u16 = 14;

/// As much as fits on a frame of this width: each zone's bar, then its meaning, its share and the bee's name.
pub fn gauges(cx: &Context, bee: &Bee, width: u16) -> Line<'static> {
    let theme = &cx.theme;
    let Some(horizon) = cx.fetched.get(HorizonShow { bee: bee.name.clone() }) else { return Line::default() };
    let line = |detail: u8| {
        let gauge = |((name, zone), meaning): ((&str, &Zone), Words)| {
            let share = zone.used as f64 / zone.budget.max(1) as f64;
            let name = if detail > 0 { format!(" {name} ({}) ", meaning.get()) } else { format!(" {name} ") };
            let figure = if detail > 1 { format!(" {:.0}% ", (share * 100.0).ceil()) } else { String::new() };
            [
                Span::styled(name, theme.muted),
                Span::styled(
                    sparkline::level(share).to_string(),
                    if share > 0.9 { theme.warn } else { theme.good },
                ),
                Span::styled(figure, theme.muted),
            ]
        };
        let owner = (detail > 2)
            .then(|| Span::styled(t!(" Horizon of {} ", " Horizon de {} ", bee.name), Style::reset()));
        let zones = horizon.zones().into_iter().zip(MEANINGS).flat_map(gauge);
        Line::from_iter(owner.into_iter().chain(zones).chain((detail < 2).then(|| Span::raw(" "))))
    };
    (0..=3).rev().map(line).find(|line| line.width() + 2 <= width.into()).unwrap_or_default()
}

/// What each zone is, for under tiles that are all too narrow to say it on their frames.
pub fn legend(cx: &Context, bee: &Bee, widest: u16) -> Option<Line<'static>> {
    let horizon = cx.fetched.get(HorizonShow { bee: bee.name.clone() })?;
    let explained = |((name, _), meaning): ((&str, &Zone), Words)| format!("  {name} ({})", meaning.get());
    let legend: String = horizon.zones().into_iter().zip(MEANINGS).map(explained).collect();
    (!gauges(cx, bee, widest).to_string().contains('(')).then(|| Line::styled(legend, cx.theme.muted))
}

/// Its newest Phare, its last compaction and the end of its Vif, for under a log that has `area`.
pub fn latest(cx: &Context, bee: &Bee, area: Rect) -> Vec<Line<'static>> {
    let (theme, is_tall) = (&cx.theme, area.height >= HEIGHT_FOR_ALL);
    let line = |lead: &'static str, style: Style, words: &str, words_style: Style| {
        let room = usize::from(area.width).saturating_sub(lead.chars().count());
        let words = text::fit(&text::one_line(&text::shorten(words, room + 1)), room);
        Line::from(vec![Span::styled(lead, style), Span::styled(words, words_style)])
    };
    let phare = horizon::phares(cx, Some(bee)).max_by_key(|phare| phare.id).and_then(|phare| {
        let lead = match phare.queued_for.contains(&bee.name) {
            true => Some(tr("☆ queued ", "☆ en file ")).filter(|_| area.height >= HEIGHT_FOR_QUEUED),
            false => Some("★ ").filter(|_| is_tall),
        };
        Some(line(lead?, theme.accent, &horizon::phare_words(phare), Style::new()))
    });
    let horizon = cx.fetched.get(HorizonShow { bee: bee.name.clone() }).filter(|_| is_tall);
    let compaction = horizon.and_then(|horizon| horizon.compactions.first()).map(|last| {
        let (sign, style) =
            if last.cut_because.is_some() { ("✂ ", theme.warn) } else { ("≡ ", theme.info) };
        line(sign, style, &last.summary(), style)
    });
    let vif = horizon.and_then(|horizon| horizon.vif.entries.last()).map(|entry| {
        let end = entry.text.lines().last().unwrap_or_default();
        line("Vif ", theme.muted, &t!("{}: {end}", "{} : {end}", translate(&entry.source)), theme.muted)
    });
    let lines: Vec<_> = [phare, compaction, vif].into_iter().flatten().collect();
    let rule =
        (is_tall && !lines.is_empty()).then(|| Line::styled("┄".repeat(area.width.into()), theme.border));
    rule.into_iter().chain(lines).collect()
}
