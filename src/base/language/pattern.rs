//! One entry of the catalogue: an English message with placeholders, and its French.
//! It finds the arguments in one pass, and translates none of them.

use super::breaks::{clause_end, ends_phrase, phrase_end};

/// With fewer letters of its own, such as `bee {name}`, a pattern would also fit sentences that are not ours.
const FEWEST_LETTERS: usize = 9;

/// What stands in the place of a placeholder.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// `{name}`: a name, a path or a number, which is kept.
    Value,
    /// `{=title}`: what a person, a bee or another program wrote. It is kept, whatever it holds.
    Quoted,
    /// `{+reason}`: more of our own words.
    Message,
    /// `{@state}`: a word that `term` knows, or else a message.
    Term,
}

#[derive(Debug)]
pub struct Placeholder {
    pub kind: Kind,
    pub name: &'static str,
    /// The text up to the next placeholder.
    pub after: &'static str,
}

#[derive(Debug)]
pub struct Pattern {
    /// The text before the first placeholder.
    pub start: &'static str,
    pub placeholders: Vec<Placeholder>,
    pub french: &'static str,
    /// Of its own text. Where several patterns fit, the one with the most is meant.
    pub letters: usize,
}

impl Pattern {
    pub fn new(english: &'static str, french: &'static str) -> Self {
        let (start, placeholders) = split(english);
        let placeholder = |(name, after): (&'static str, _)| match name.split_at_checked(1) {
            Some(("=", name)) => Placeholder { kind: Kind::Quoted, name, after },
            Some(("+", name)) => Placeholder { kind: Kind::Message, name, after },
            Some(("@", name)) => Placeholder { kind: Kind::Term, name, after },
            _ => Placeholder { kind: Kind::Value, name, after },
        };
        let placeholders: Vec<_> = placeholders.map(placeholder).collect();
        let own_text = placeholders.iter().map(|placeholder| placeholder.after).chain([start]);
        let letters = own_text.flat_map(str::bytes).filter(u8::is_ascii_alphabetic).count();
        Self { start, placeholders, french, letters }
    }

    /// Such a pattern takes only single words as values, and only messages that are known.
    pub fn is_vague(&self) -> bool {
        self.letters < FEWEST_LETTERS
    }

    /// If `text` begins with this message: its arguments, and what follows it. `clause` is where its first clause ends.
    pub fn read<'a>(&self, text: &'a str, clause: usize) -> Option<(Vec<&'a str>, &'a str)> {
        let mut rest = text.strip_prefix(self.start)?;
        let mut arguments = Vec::new();
        let mut before = self.start;
        for (at, Placeholder { kind, after, .. }) in self.placeholders.iter().enumerate() {
            let (is_first, is_last) = (at == 0 && before.is_empty(), at + 1 == self.placeholders.len());
            // An argument that opens the message would otherwise take in all the messages before it.
            let within =
                if is_first { &rest[..rest.floor_char_boundary(clause + after.len())] } else { rest };
            let length = argument_length(*kind, within, after, is_last, |end| ends_phrase(&rest[end..]))?;
            let argument = &rest[..length];
            let fits = match kind {
                _ if is_first && argument.is_empty() => false,
                Kind::Value if before.ends_with('`') => true,
                Kind::Value if self.is_vague() => is_word_or_number(argument),
                Kind::Value if is_first => phrase_end(argument) == length,
                Kind::Value => clause_end(argument) == length,
                _ => true,
            };
            if !fits {
                return None;
            }
            arguments.push(argument);
            (before, rest) = (after, &rest[length + after.len()..]);
        }
        ends_phrase(rest).then_some((arguments, rest))
    }
}

/// The text before the first placeholder, then each one's name with the text after it.
pub fn split(pattern: &str) -> (&str, impl Iterator<Item = (&str, &str)>) {
    let mut pieces = pattern.split('{');
    (pieces.next().unwrap_or_default(), pieces.filter_map(|piece| piece.split_once('}')))
}

fn argument_length(
    kind: Kind,
    text: &str,
    after: &str,
    is_last: bool,
    may_end: impl Fn(usize) -> bool,
) -> Option<usize> {
    let ends_message = |(at, _): (usize, &str)| may_end(at + after.len()).then_some(at);
    match (after.is_empty(), is_last, kind) {
        (false, false, _) => text.find(after),
        (false, true, Kind::Quoted) => text.rmatch_indices(after).find_map(ends_message),
        (false, true, _) => text.match_indices(after).find_map(ends_message),
        (true, true, Kind::Value) => Some(phrase_end(text)),
        (true, true, _) => Some(text.len()),
        // Nothing tells two messages in a row apart, so the second takes both.
        (true, false, Kind::Message) => Some(0),
        (true, false, _) => Some(phrase_end(text).min(text.find(' ').unwrap_or(text.len()))),
    }
}

fn is_word_or_number(text: &str) -> bool {
    !text.is_empty()
        && (!text.contains(' ') || text.bytes().all(|byte| byte == b' ' || byte.is_ascii_digit()))
}
