//! Draws Markdown as wrapped rows in the theme's colours.
//! Text is made visible after it is parsed, because an entity such as `&#27;` only then becomes an escape.

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use tui_markdown::{AlertKind, Options, StyleSheet};
use unicode_width::UnicodeWidthStr;

use crate::base::text;
use crate::ui::kit::Theme;

#[derive(Clone)]
struct Styles(Theme);

macro_rules! styles {
    ($($element:ident: $role:ident),*) => { $(fn $element(&self) -> Style { self.0.$role })* };
}

impl StyleSheet for Styles {
    styles!(code: info, blockquote: muted, metadata_block: muted, html: muted, math_inline: info);
    styles!(math_display: info, table_border: border, list_marker: muted);

    fn heading(&self, level: u8) -> Style {
        if level <= 2 { self.0.accent } else { Style::new().bold() }
    }

    fn heading_marker(&self, _level: u8) -> &str {
        ""
    }

    fn code_block_fence(&self) -> &str {
        ""
    }

    fn link(&self) -> Style {
        self.0.info.underlined()
    }

    fn table_header(&self) -> Style {
        Style::new().bold()
    }

    fn alert(&self, _kind: AlertKind) -> Style {
        self.0.warn
    }

    fn alert_icon(&self, _kind: AlertKind) -> &str {
        "!"
    }
}

pub(super) fn rows(source: &str, theme: &Theme, width: u16) -> Vec<Line<'static>> {
    // In a chat a new line is meant as one, which Markdown spells with two spaces.
    let source = source.replace('\n', "  \n");
    let options = Options::new(Styles(*theme)).table_width(width);
    let parsed = tui_markdown::from_str_with_options(&source, &options);
    parsed.lines.iter().flat_map(|line| wrap(line, width.into())).collect()
}

/// Later rows hang under the text of a list item or a quotation.
fn wrap(line: &Line, width: usize) -> Vec<Line<'static>> {
    let mut styled = Vec::new();
    for span in &line.spans {
        let shown = text::visible(&span.content).replace('\t', "    ");
        styled.extend(shown.chars().map(|character| (character, line.style.patch(span.style))));
    }
    let plain: String = styled.iter().map(|(character, _)| character).collect();
    let (lead, body) =
        plain.split_at(Some(lead_length(&plain)).filter(|lead| *lead < width / 2).unwrap_or(0));
    let mut styles = styled.into_iter();
    let mut paint = |row: &str| {
        let mut spans: Vec<Span> = Vec::new();
        for character in row.chars() {
            // Wrapping drops only spaces, so the next equal character is this one.
            let style =
                styles.find(|(found, _)| *found == character).map(|(_, style)| style).unwrap_or_default();
            match spans.last_mut() {
                Some(span) if span.style == style => span.content.to_mut().push(character),
                _ => spans.push(Span::styled(character.to_string(), style)),
            }
        }
        spans
    };
    let mut margin = paint(lead);
    let rows = text::wrap(body.trim_end(), width - lead.width()).into_iter().map(|row| {
        let margin = std::mem::replace(&mut margin, vec![Span::raw(" ".repeat(lead.width()))]);
        Line::from_iter(margin.into_iter().chain(paint(&row)))
    });
    rows.collect()
}

/// The length of the indentation and of the `-`, `>` or `1.` after it.
fn lead_length(line: &str) -> usize {
    let text = line.trim_start_matches(' ');
    let is_marker = |word: &str| {
        matches!(word, "-" | ">")
            || word.strip_suffix('.').is_some_and(|number| number.parse::<u32>().is_ok())
    };
    let marker =
        text.split_once(' ').filter(|(word, _)| is_marker(word)).map_or(0, |(word, _)| word.len() + 1);
    line.len() - text.len() + marker
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::ui::kit::Preferences;

    fn plain(source: &str, width: u16) -> Vec<String> {
        let rows = rows(source, &Preferences::default().styles().unwrap(), width);
        rows.iter().map(|row| row.to_string().trim_end().to_owned()).collect()
    }

    #[test]
    fn items_hang_and_line_breaks_stay() {
        assert_eq!(
            plain("- one **two** three\n\nfirst\nsecond", 10),
            ["- one two", "  three", "", "first", "second"]
        );
    }

    #[test]
    fn an_entity_cannot_smuggle_an_escape_and_a_link_shows_its_target() {
        assert_eq!(plain("a&#27;[2J&#x202e;b", 40), ["a<U+001B>[2J<U+202E>b"]);
        assert_eq!(plain("[safe](https://other.example)", 40), ["safe (https://other.example)"]);
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn any_text_fits_and_holds_nothing_hidden(source in "[-a 日|>#*`1.\\[\\]\n\t\u{1b}]{0,120}", width in 8u16..40) {
            for row in plain(&source, width) {
                prop_assert!(row.width() <= width.into() && !row.chars().any(text::is_hidden), "{row:?}");
            }
        }
    }
}
