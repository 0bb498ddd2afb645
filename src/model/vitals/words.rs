//! Splits commands and their output into words, and says which are only times, ids or counters.
//! It knows no brain and no tool.

/// What stands for a word that does not count.
pub const BLANK: &str = "#";

/// A number after one of these says nothing of the work, in a command or in its output.
const COUNTED: [&str; 13] = [
    "attempt",
    "try",
    "retry",
    "iteration",
    "poll",
    "tick",
    "count",
    "counter",
    "noop",
    "sleep",
    "timeout",
    "elapsed",
    "timestamp",
];
/// Nor does one after these in an output. In a command, it chooses what to act on.
const IDENTIFIERS: [&str; 7] = ["id", "pid", "ppid", "pgid", "process", "seed", "nonce"];
const UNITS: [&str; 17] = [
    "ns",
    "us",
    "µs",
    "ms",
    "s",
    "m",
    "h",
    "sec",
    "secs",
    "second",
    "seconds",
    "min",
    "mins",
    "minute",
    "minutes",
    "milliseconds",
    "hours",
];

/// Words, and each other sign by itself. A path, a date or a decimal number is one word.
pub fn split(text: &str) -> Vec<&str> {
    let (mut words, mut rest) = (Vec::new(), text.trim_start());
    while let Some(first) = rest.chars().next() {
        let is_letter = |sign: char| sign.is_alphanumeric() || sign == '_';
        let length = if is_letter(first) {
            let mut signs = rest.char_indices().peekable();
            loop {
                let Some((at, sign)) = signs.next() else { break rest.len() };
                let joins = ".:-/+".contains(sign) && signs.peek().is_some_and(|(_, next)| is_letter(*next));
                if !is_letter(sign) && !joins {
                    break at;
                }
            }
        } else {
            first.len_utf8()
        };
        words.push(&rest[..length]);
        rest = rest[length..].trim_start();
    }
    words
}

/// A command's words, without its times and counters.
pub fn of_command(text: &str) -> Vec<&str> {
    blanked(split(text), |word, before| is_counted(before) && starts_with_digit(word) && !is_path(word))
}

/// An output's words, without its times, counters and ids.
pub fn of_output(words: Vec<&str>) -> Vec<&str> {
    blanked(words, |word, before| {
        let is_labelled = has_digit(word) && (is_counted(before) || is_identifier(before));
        // A bare `count` is as often a finding.
        (is_labelled && before != "count") || is_random(word)
    })
}

/// Whether a field of this name, or a number after this word, only counts or times something.
pub fn is_counted(name: &str) -> bool {
    COUNTED.iter().any(|word| name.eq_ignore_ascii_case(word))
        || ["_ms", "_seconds", "_tokens"].iter().any(|end| name.ends_with(end))
}

pub fn has_digit(word: &str) -> bool {
    word.bytes().any(|byte| byte.is_ascii_digit())
}

pub fn is_number(word: &str) -> bool {
    starts_with_digit(word) && word.bytes().all(|byte| byte.is_ascii_digit() || b".-:".contains(&byte))
}

pub fn is_path(word: &str) -> bool {
    !is_number(word) && word.contains(['/', '.'])
}

/// `is_noise` gets a word and the one before it, whatever signs lie between them.
fn blanked(mut words: Vec<&str>, is_noise: impl Fn(&str, &str) -> bool) -> Vec<&str> {
    let mut before = "";
    for at in 0..words.len() {
        let word = words[at];
        let has_unit = is_number(word) && words.get(at + 1).is_some_and(|next| UNITS.contains(next));
        if has_unit || is_time(word) || is_noise(word, before) {
            words[at] = BLANK;
        }
        if word.starts_with(char::is_alphanumeric) {
            before = word;
        }
    }
    words
}

fn starts_with_digit(word: &str) -> bool {
    word.starts_with(|sign: char| sign.is_ascii_digit())
}

fn is_identifier(name: &str) -> bool {
    IDENTIFIERS.iter().any(|word| name.eq_ignore_ascii_case(word))
        || ["_id", "-id", "-Id", "Id"].iter().any(|end| name.ends_with(end))
}

/// `05:50:40`, `2026-12-30T05:50:40Z`, `0m1.25s`, or the seconds since 1970 at any precision.
fn is_time(word: &str) -> bool {
    if !starts_with_digit(word) {
        return false;
    }
    let is_clock = word.as_bytes().windows(4).any(|four| {
        four[1] == b':' && [four[0], four[2], four[3]].iter().all(u8::is_ascii_digit) && four[2] < b'6'
    });
    let mut units =
        word.split(|sign: char| sign.is_ascii_digit() || sign == '.').filter(|unit| !unit.is_empty());
    let is_duration = word.ends_with(char::is_alphabetic) && units.all(|unit| UNITS.contains(&unit));
    let whole = word.split('.').next().unwrap_or_default();
    let is_epoch =
        is_number(word) && [10, 13, 16, 19].contains(&whole.len()) && whole.starts_with(['1', '2']);
    // Not `12:34:let`, which is a place in a file.
    (is_clock && !word.contains(char::is_lowercase)) || is_duration || is_epoch
}

/// A UUID, an address in memory, or a temporary file's name.
fn is_random(word: &str) -> bool {
    let is_hex = |part: &str| part.bytes().all(|byte| byte.is_ascii_hexdigit());
    (word.len() == 36 && word.split('-').count() == 5 && word.split('-').all(is_hex))
        || word.strip_prefix("0x").is_some_and(|digits| digits.len() >= 10 && is_hex(digits))
        || word.starts_with("tmp/tmp")
}
