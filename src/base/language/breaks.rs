//! Where one phrase of a message may end, and the next begin.
//! Nothing between backticks is a break, so a command stays whole.

/// Between an error and its cause, two sentences, or two steps of a Teinte.
const BETWEEN_CLAUSES: [&str; 6] = [": ", "; ", ". ", "\n", " → ", " · "];
const WITHIN_A_CLAUSE: [&str; 3] = [", ", " (", ")"];

pub fn clause_end(text: &str) -> usize {
    first(text, ends_clause)
}

pub fn phrase_end(text: &str) -> usize {
    first(text, ends_phrase)
}

/// Whether a phrase may end just before `rest`.
pub fn ends_phrase(rest: &str) -> bool {
    ends_clause(rest) || WITHIN_A_CLAUSE.iter().any(|mark| rest.starts_with(mark))
}

/// The punctuation and spaces before the first phrase of `text`, and what follows them.
pub fn split_lead(text: &str) -> (&str, &str) {
    let mut rest = text;
    while !rest.is_empty() && (ends_phrase(rest) || rest.starts_with([' ', '→', '·'])) {
        rest = &rest[rest.ceil_char_boundary(1)..];
    }
    text.split_at(text.len() - rest.len())
}

fn ends_clause(rest: &str) -> bool {
    matches!(rest, "" | "." | ":") || BETWEEN_CLAUSES.iter().any(|mark| rest.starts_with(mark))
}

fn first(text: &str, is_break: fn(&str) -> bool) -> usize {
    let last_backtick = text.rfind('`');
    let mut is_quoted = false;
    for (at, byte) in text.bytes().enumerate() {
        if byte == b'`' {
            is_quoted = !is_quoted && Some(at) != last_backtick;
        } else if !is_quoted && byte.is_ascii() && !byte.is_ascii_alphanumeric() && is_break(&text[at..]) {
            return at;
        }
    }
    text.len()
}
