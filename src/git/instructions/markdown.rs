//! The two things that agents read in a Markdown file: its front matter, and its `@FILE` imports.
//! Agents forgive YAML that is not valid, so a field that does not parse counts as it is written.

use yaml_rust2::Event;
use yaml_rust2::parser::Parser;

pub struct Markdown<'a> {
    front: &'a str,
    pub body: &'a str,
}

impl<'a> Markdown<'a> {
    /// `text` has Unix line ends.
    pub fn of(text: &'a str) -> Self {
        let split = || {
            let (_, rest) =
                text.trim_start().split_once('\n').filter(|(first, _)| first.trim_end() == "---")?;
            let mut length = 0;
            for line in rest.split_inclusive('\n') {
                if line.trim_end() == "---" {
                    return Some(Self { front: &rest[..length], body: &rest[length + line.len()..] });
                }
                length += line.len();
            }
            None
        };
        split().unwrap_or(Self { front: "", body: text })
    }

    /// On one line. A list has commas between its items.
    pub fn field(&self, key: &str) -> Option<String> {
        let start = format!("{key}:");
        let mut lines = self.front.lines().skip_while(|line| !line.starts_with(&start));
        let first = lines.next()?;
        let rest = lines.take_while(|line| line.is_empty() || line.starts_with([' ', '\t', '-']));
        let written = [first].into_iter().chain(rest).collect::<Vec<_>>().join("\n");
        let value = scalars(&written).unwrap_or_else(|| written[start.len()..].to_owned());
        Some(value.split_whitespace().collect::<Vec<_>>().join(" ")).filter(|value| !value.is_empty())
    }

    /// What follows each `@` that starts a word, outside code.
    pub fn imports(&self) -> Vec<&'a str> {
        let mut fence = None;
        let prose = self.body.lines().filter(|line| {
            let mark = ["```", "~~~"].into_iter().find(|mark| line.trim_start().starts_with(mark));
            let is_prose = fence.is_none() && mark.is_none();
            fence = if fence == mark { None } else { fence.or(mark) };
            is_prose
        });
        let words = prose.flat_map(|line| line.split('`').step_by(2)).flat_map(str::split_whitespace);
        words.filter_map(|word| word.trim_start_matches(['(', '*']).strip_prefix('@')).collect()
    }
}

/// The texts in the value of one field. It builds no tree, so neither nesting nor an alias costs anything.
fn scalars(field: &str) -> Option<String> {
    let (mut parser, mut texts) = (Parser::new_from_str(field), Vec::new());
    loop {
        match parser.next_token().ok()?.0 {
            Event::StreamEnd => return Some(texts.get(1..)?.join(", ")),
            Event::Scalar(text, ..) => texts.push(text),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_is_read_as_people_write_it() {
        for (front, expected) in [
            ("d: Plain words", Some("Plain words")),
            ("d: \"Quoted: yes\"\ne: other", Some("Quoted: yes")),
            ("d: Use when: it is not valid YAML", Some("Use when: it is not valid YAML")),
            ("d: >\n  Folded\n\n  lines\ne: other", Some("Folded lines")),
            ("d:\n- \"src/**\"\n- lib/*", Some("src/**, lib/*")),
            ("d: **/*.rs", Some("**/*.rs")),
            ("d:\ne: other", None),
            ("hooks:\n  d: nested", None),
        ] {
            let text = format!("\n---\n{front}\n--- \nBody");
            let markdown = Markdown::of(&text);
            assert_eq!((markdown.field("d").as_deref(), markdown.body), (expected, "Body"), "{front}");
        }
        assert_eq!(Markdown::of("---\nA rule, and no front matter").body, "---\nA rule, and no front matter");
    }

    #[test]
    fn an_address_or_code_is_no_import() {
        let text = "@a.md me@b.md `@c.md` (@d.md)\n```\n~~~\n@e.md\n```\nSee @f/g.md.";
        assert_eq!(Markdown::of(text).imports(), ["a.md", "d.md)", "f/g.md."]);
    }
}
