//! Makes other people's text safe to show, and fits it to a width.
//! It never drops a character silently: what a terminal would obey or hide is spelled out.

use textwrap::core::Fragment;
use textwrap::wrap_algorithms::wrap_first_fit;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;
use unicode_properties::{GeneralCategory, UnicodeGeneralCategory};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

use crate::base::language::counted;

/// Text as an editor saved it, without its byte order mark and with Unix line ends.
pub fn normalise(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n")
}

/// Spells out each byte that is not UTF-8, as `<0xE9>`.
pub fn from_bytes(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|error| {
        let mut text = String::new();
        for chunk in error.as_bytes().utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend(chunk.invalid().iter().map(|byte| format!("<0x{byte:02X}>")));
        }
        text
    })
}

/// True for a character that draws nothing, or that a terminal obeys.
pub fn is_hidden(character: char) -> bool {
    use GeneralCategory::{Control, Format, LineSeparator, ParagraphSeparator};
    if character.is_ascii() {
        return character.is_ascii_control();
    }
    let selector_or_filler = matches!(character,
        '\u{034f}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}' | '\u{180b}'..='\u{180f}' | '\u{2065}'
        | '\u{3164}' | '\u{fe00}'..='\u{fe0f}' | '\u{ffa0}' | '\u{fff0}'..='\u{fff8}' | '\u{e0000}'..='\u{e0fff}');
    selector_or_filler
        || matches!(character.general_category(), Control | Format | LineSeparator | ParagraphSeparator)
}

/// Spells out hidden characters as `<U+001B>`. Line feeds and tabs stay.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    let mut previous = ' ';
    for character in text.chars() {
        if !is_hidden(character) || matches!(character, '\n' | '\t') || joins(previous, character) {
            shown.push(character);
            previous = character;
        } else {
            shown.push_str(&format!("<U+{:04X}>", u32::from(character)));
            previous = ' ';
        }
    }
    shown
}

/// Emoji and some scripts need one selector or joiner after a visible character. A run of them hides data.
fn joins(previous: char, character: char) -> bool {
    let after_symbol = !previous.is_ascii() && !is_hidden(previous);
    match character {
        '\u{fe0e}' | '\u{fe0f}' | '\u{200c}' => after_symbol,
        '\u{200d}' => after_symbol || previous == '\u{fe0f}',
        _ => false,
    }
}

/// `visible`, on a single line.
pub fn one_line(text: &str) -> String {
    visible(text).replace(['\n', '\t'], " ")
}

/// The first `limit` characters, the last of them an ellipsis if any were cut.
pub fn shorten(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    text.chars().take(limit.saturating_sub(1)).chain((limit > 0).then_some('…')).collect()
}

/// Like `shorten`, but keeps both the start and the end.
pub fn shorten_middle(text: &str, limit: usize) -> String {
    let length = text.chars().count();
    if length <= limit {
        return text.to_owned();
    }
    shorten(text, limit - limit / 2) + &text.chars().skip(length - limit / 2).collect::<String>()
}

/// The rows that show all of `text`, made `visible`, in `width` columns. Breaks at spaces where it can.
pub fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut rows = Vec::new();
    for line in visible(text).replace('\t', "    ").split('\n') {
        let mut pieces = Vec::new();
        for word in line.split_inclusive(' ').map(Piece) {
            if word.width() > width as f64 {
                pieces.extend(word.0.graphemes(true).map(Piece));
            } else {
                pieces.push(word);
            }
        }
        for row in wrap_first_fit(&pieces, &[width as f64]) {
            let mut row: String = row.iter().map(|piece| piece.0).collect();
            if row.width() > width && row.ends_with(' ') {
                row.pop();
            }
            rows.push(row);
        }
    }
    rows
}

/// What `wrap` never splits, with the space after it. textwrap's own words would cut an emoji in two.
#[derive(Debug)]
struct Piece<'a>(&'a str);

impl Fragment for Piece<'_> {
    fn width(&self) -> f64 {
        self.0.trim_end_matches(' ').width() as f64
    }

    fn whitespace_width(&self) -> f64 {
        f64::from(self.0.ends_with(' '))
    }

    fn penalty_width(&self) -> f64 {
        0.0
    }
}

/// The part of one line, made `visible`, that shows in `width` columns once `skipped` have scrolled by.
pub fn window(line: &str, skipped: usize, width: usize) -> String {
    let mut column = 0;
    let in_view = |glyph: &&str| {
        column += glyph.width();
        column > skipped && column <= skipped + width
    };
    visible(line).replace('\t', "    ").graphemes(true).filter(in_view).collect()
}

/// One line in `width` columns, the last of them an ellipsis if any was cut.
pub fn fit(line: &str, width: usize) -> String {
    match width.checked_sub(1) {
        Some(kept) if line.width() > width => window(line, 0, kept) + "…",
        _ => window(line, 0, width),
    }
}

/// Without letter case and accents, as a search compares texts.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    text.nfd().filter(|character| !is_combining_mark(*character)).flat_map(char::to_lowercase).collect()
}

/// `19300` as `19 300`.
pub fn grouped(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{} {:03}", grouped(number / 1000), number % 1000),
    }
}

/// A length of time in its two largest units, such as `2m10s`.
pub fn duration(seconds: i64) -> String {
    match seconds.max(0) {
        s @ 0..60 => format!("{s}s"),
        s @ 60..3600 => format!("{}m{:02}s", s / 60, s % 60),
        s @ 3600..86_400 => format!("{}h{:02}m", s / 3600, s % 3600 / 60),
        s => format!("{}d{:02}h", s / 86_400, s % 86_400 / 3600),
    }
}

/// Dollars, or a dash: an unknown cost is not zero.
pub fn dollars(cost: Option<f64>) -> String {
    match cost {
        None => "–".to_owned(),
        Some(cost) if cost > 0.0 && cost < 0.005 => "<$0.01".to_owned(),
        Some(cost) => format!("${cost:.2}"),
    }
}

/// `1 cycle`, `3 cycles`.
pub fn count(number: impl Into<u64>, noun: &str) -> String {
    let number = number.into();
    format!("{} {}", grouped(number), counted(number, noun))
}

/// A commit's id, as Git shortens it.
pub fn commit(id: &str) -> &str {
    id.get(..7).unwrap_or(id)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn escapes_returns_and_overrides_are_spelled_out() {
        assert_eq!(visible("a\x1b[2J\rb\u{202e}c\u{9b}"), "a<U+001B>[2J<U+000D>b<U+202E>c<U+009B>");
        assert_eq!(visible("ok\u{e0041}\u{200b}"), "ok<U+E0041><U+200B>");
    }

    #[test]
    fn accents_and_emoji_are_untouched_but_a_run_of_selectors_is_not() {
        let text = "Récit e\u{301} 日本 👩\u{200d}💻 ❤\u{fe0f}\u{200d}🔥\n\tend";
        assert_eq!(visible(text), text);
        assert_eq!(visible("❤\u{fe0f}\u{fe0f}"), "❤\u{fe0f}<U+FE0F>");
    }

    #[test]
    fn wrapping_prefers_spaces_and_splits_long_words() {
        assert_eq!(wrap("one two three\n\nabcdefghij", 7), ["one two", "three", "", "abcdefg", "hij"]);
    }

    #[test]
    fn figures_read_well() {
        assert_eq!(grouped(1_019_300), "1 019 300");
        assert_eq!(duration(130), "2m10s");
        assert_eq!(shorten("éléphant", 4), "élé…");
        assert_eq!(shorten_middle("éléphant", 5), "él…nt");
        assert_eq!([dollars(None), dollars(Some(0.001)), dollars(Some(0.41))], ["–", "<$0.01", "$0.41"]);
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn wrapping_fits_and_hides_nothing(text in "[a-c 日é\u{301}👩\n\u{1b}]{0,80}", width in 2usize..30) {
            let rows = wrap(&text, width);
            prop_assert!(rows.iter().all(|row| row.width() <= width));
            prop_assert_eq!(rows.concat().replace(' ', ""), visible(&text).replace([' ', '\n'], ""));
        }
    }
}
