//! Writes the plain meaning of each French word on screen into the nearest frame, once a pane is drawn.
//! It writes only over the free parts of our own frames, so it hides nothing and moves nothing.

use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::Style;
use unicode_width::UnicodeWidthStr;

use super::theme::Theme;
use crate::base::glossary::{self, FrenchWord};
use crate::base::language::t;

const RULE: &str = "─";

/// The words of `area` come first, then those of `beside`, for as long as the frames of `area` have room.
pub fn write(buffer: &mut Buffer, theme: &Theme, area: Rect, beside: &[Rect]) {
    let area = area.intersection(buffer.area);
    let words = words(buffer, [area].iter().chain(beside));
    let frames = if words.is_empty() { return } else { frames(buffer, area) };
    let mut rules: Vec<_> = frames.iter().flat_map(|frame| free_rules(buffer, *frame)).collect();
    for (word, at) in words {
        let label = t!(" {}: {} ", " {} : {} ", word.name, word.plain.get());
        let width = label.width() as u16;
        let distance = |(frame, rule): &&mut (Rect, Rect)| {
            let aside = rule.x.saturating_sub(at.x).max(at.x.saturating_sub(rule.right()));
            // Under a pane or under the screen, it reads as a footnote.
            let is_astray = !frame.contains(at);
            (
                is_astray,
                is_astray && rule.bottom() != area.bottom(),
                rule.y == frame.y,
                rule.y.abs_diff(at.y) * 2 + aside,
            )
        };
        if let Some((_, rule)) = rules.iter_mut().filter(|(_, rule)| rule.width >= width).min_by_key(distance)
        {
            buffer.set_string(rule.x, rule.y, label, Style::reset().patch(theme.muted));
            (rule.x, rule.width) = (rule.x + width + 1, rule.width.saturating_sub(width + 1));
        }
    }
}

/// Each word once, with where it first shows. One that has its meaning in brackets needs no other.
fn words<'a>(buffer: &Buffer, areas: impl Iterator<Item = &'a Rect>) -> Vec<(&'static FrenchWord, Position)> {
    let (mut words, mut explained, mut text) = (Vec::new(), Vec::new(), String::new());
    for row in areas.flat_map(|area| area.intersection(buffer.area).rows()) {
        text.clear();
        text.extend(row.positions().map(|at| buffer[at].symbol()));
        for (word, end) in glossary::french_words(&text) {
            explained.extend(text[end..].trim_start_matches('s').starts_with(" (").then_some(word));
            if words.iter().all(|(known, _)| *known != word) {
                words.push((word, Position::new(row.x + text[..end].width() as u16 - 1, row.y)));
            }
        }
    }
    words.retain(|(word, _)| !explained.contains(word));
    words
}

/// Only the outermost: a frame inside another is somebody's text.
fn frames(buffer: &Buffer, area: Rect) -> Vec<Rect> {
    let mut frames = Vec::<Rect>::new();
    let is = |x, y, corner| buffer[(x, y)].symbol() == corner;
    for at in area.positions().filter(|at| is(at.x, at.y, "╭")) {
        if !frames.iter().any(|frame| frame.contains(at))
            && let Some(bottom) = (at.y..area.bottom()).find(|y| is(at.x, *y, "╰"))
            && let Some(right) = (at.x..area.right()).find(|x| is(*x, at.y, "╮") && is(*x, bottom, "╯"))
        {
            frames.push(Rect::new(at.x, at.y, right - at.x + 1, bottom - at.y + 1));
        }
    }
    frames
}

/// The longest stretch of bare line along its top, and that along its bottom.
fn free_rules(buffer: &Buffer, frame: Rect) -> impl Iterator<Item = (Rect, Rect)> {
    [frame.y, frame.bottom() - 1].into_iter().filter_map(move |y| {
        let columns: Vec<_> = (frame.x..frame.right()).collect();
        let longest = columns.split(|x| buffer[(*x, y)].symbol() != RULE).max_by_key(|run| run.len())?;
        Some((frame, Rect::new(longest.first()? + 1, y, longest.len() as u16 - 1, 1)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ui::kit::Preferences;

    fn check(before: &[&str], after: &[&str]) {
        let mut buffer = Buffer::with_lines(before.iter().copied());
        let area = buffer.area;
        write(&mut buffer, &Preferences::default().styles().unwrap(), area, &[]);
        buffer.set_style(area, Style::reset());
        assert_eq!(buffer, Buffer::with_lines(after.iter().copied()));
    }

    #[test]
    fn a_meaning_goes_under_its_pane_then_over_it_then_on_another() {
        check(
            &[
                "╭ A ────────────────────╮╭ B ────────────────────╮",
                "│ Récit Horizon Vif     ││ Récit                 │",
                "╰───────────────────────╯╰───────────────────────╯",
            ],
            &[
                "╭ A ─ Horizon: memory ──╮╭ B ────────────────────╮",
                "│ Récit Horizon Vif     ││ Récit                 │",
                "╰─ Récit: summary ──────╯╰─ Vif: recent history ─╯",
            ],
        );
    }

    #[test]
    fn a_frame_in_somebody_s_text_is_left_alone() {
        let screen = [
            "╭ A title that leaves no room ╮",
            "│ ╭─────────────────────────╮ │",
            "│ │ Récit                   │ │",
            "│ ╰─────────────────────────╯ │",
            "╰ and some keys, that fill it ╯",
        ];
        check(&screen, &screen);
    }
}
