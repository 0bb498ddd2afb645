//! Turns an English message into French as it is shown, phrase by phrase.
//! What the catalogue does not know stays as it is, and so do names, paths, commands and quoted text.

use std::cell::RefCell;
use std::collections::HashMap;

use super::breaks::{clause_end, phrase_end, split_lead};
use super::catalogue::{LOG_ERRORS, PATTERNS};
use super::current::is_french;
use super::pattern::{self, Kind, Pattern};
use super::terms;

/// The rest of a longer message stays as it is.
pub const LONGEST: usize = 4096;
/// How many bytes one message may have compared with the catalogue. Each look-up counts as `LEAST_EFFORT` at least.
const MOST_EFFORT: usize = 64 * 1024;
const LEAST_EFFORT: usize = 256;
const LARGEST_CACHE: usize = 1024 * 1024;

thread_local!(static CACHE: RefCell<Cache> = RefCell::default());

/// A screen draws the same messages at every frame.
#[derive(Default)]
struct Cache {
    french: HashMap<String, String>,
    bytes: usize,
}

/// A message of ours, such as an error, an alert or a reason, in this thread's language.
/// Never give it a text that a person or a bee wrote.
pub fn translate(english: &str) -> String {
    if !is_french() {
        return english.to_owned();
    }
    let (head, tail) = english.split_at(english.floor_char_boundary(LONGEST));
    CACHE.with_borrow_mut(|cache| cache.french_of(head)) + tail
}

/// A log's error may also be the output of a bee's failed command. Only the supervisor's own are translated.
pub fn translate_log_error(line: &str) -> String {
    let head = &line[..line.floor_char_boundary(LONGEST)];
    let is_ours = is_french() && Translator::new().phrase(&LOG_ERRORS, head, true).is_some();
    if is_ours { translate(line) } else { line.to_owned() }
}

impl Cache {
    fn french_of(&mut self, english: &str) -> String {
        if let Some(french) = self.french.get(english) {
            return french.clone();
        }
        if self.bytes > LARGEST_CACHE {
            *self = Self::default();
        }
        let french = Translator::new().argument(Kind::Term, english).text;
        self.bytes += english.len() + french.len() + size_of::<(String, String)>();
        self.french.insert(english.to_owned(), french.clone());
        french
    }
}

struct Translator {
    effort_left: usize,
}

struct Translated {
    text: String,
    /// False if it begins with a phrase that the catalogue does not have.
    is_known: bool,
}

impl Translator {
    fn new() -> Self {
        Self { effort_left: MOST_EFFORT }
    }

    fn argument(&mut self, kind: Kind, english: &str) -> Translated {
        let known = |text| Translated { text, is_known: true };
        let word = &english[..clause_end(english)];
        match (kind, terms::french(word)) {
            (Kind::Value | Kind::Quoted, _) => known(english.to_owned()),
            (Kind::Term, Some(french)) => {
                known(french.to_owned() + &self.message(&english[word.len()..]).text)
            }
            _ => self.message(english),
        }
    }

    fn message(&mut self, english: &str) -> Translated {
        let (mut text, mut rest) = (String::new(), english);
        let (mut is_known, mut follows_ours, mut follows_prose) = (None, false, false);
        while !rest.is_empty() && self.effort_left > 0 {
            let (lead, phrase) = split_lead(rest);
            let found = self.phrase(&PATTERNS, phrase, !follows_prose).or_else(|| counted(phrase));
            // French has a space before these.
            if lead.starts_with([':', ';']) && (follows_ours || found.is_some()) && !text.ends_with(' ') {
                text.push(' ');
            }
            text += lead;
            follows_ours = found.is_some();
            is_known.get_or_insert(follows_ours);
            let (shown, after) = found.unwrap_or_else(|| {
                let (kept, after) =
                    phrase.split_at(if phrase.starts_with('(') { 1 } else { phrase_end(phrase) });
                (kept.to_owned(), after)
            });
            follows_prose = !follows_ours && shown.contains(' ');
            text += &shown;
            rest = after;
        }
        Translated { text: text + rest, is_known: is_known.unwrap_or(english.is_empty()) }
    }

    /// The French of the message that `english` begins with, and what follows that.
    fn phrase<'a>(
        &mut self,
        among: &[Pattern],
        english: &'a str,
        may_be_vague: bool,
    ) -> Option<(String, &'a str)> {
        let clause = clause_end(english);
        self.effort_left = self.effort_left.saturating_sub(clause.max(LEAST_EFFORT));
        let candidates = among.iter().filter(|pattern| pattern.letters <= english.len());
        candidates.take_while(|pattern| may_be_vague || !pattern.is_vague()).find_map(|pattern| {
            let (arguments, rest) = pattern.read(english, clause)?;
            Some((self.fill(pattern, &arguments)?, rest))
        })
    }

    fn fill(&mut self, pattern: &Pattern, arguments: &[&str]) -> Option<String> {
        let mut values = Vec::new();
        let mut before = pattern.start;
        for (placeholder, argument) in pattern.placeholders.iter().zip(arguments) {
            let Translated { text, is_known } = self.argument(placeholder.kind, argument);
            if pattern.is_vague() && !is_known && !before.ends_with(": ") && !argument.starts_with(": ") {
                return None;
            }
            values.push((placeholder.name, text));
            before = placeholder.after;
        }
        let (start, placeholders) = pattern::split(pattern.french);
        let mut french = start.to_owned();
        for (name, after) in placeholders {
            let masculine = name.strip_suffix(":m");
            let (_, value) = values.iter().find(|(known, _)| *known == masculine.unwrap_or(name))?;
            let (word, rest) = value.split_at(value.find([' ', '.']).unwrap_or(value.len()));
            french.extend([if masculine.is_some() { terms::masculine(word) } else { word }, rest, after]);
        }
        Some(french)
    }
}

/// A phrase such as `19 300 tokens`, in French, and what follows it.
fn counted(english: &str) -> Option<(String, &str)> {
    let (phrase, rest) = english.split_at(phrase_end(english));
    let (digits, noun) = phrase.rsplit_once(' ')?;
    let number: u64 = digits.replace(' ', "").parse().ok()?;
    let noun = if number == 1 { noun } else { noun.strip_suffix('s')? };
    terms::french(noun).map(|_| (format!("{digits} {}", terms::counted(number, noun)), rest))
}
