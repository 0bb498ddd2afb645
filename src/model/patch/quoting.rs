//! Git's way to write a path that holds a quote, a backslash or a control character.

use crate::base::text;

const ESCAPES: [(u8, u8); 9] = [
    (b'"', b'"'),
    (b'\\', b'\\'),
    (b'\t', b't'),
    (b'\n', b'n'),
    (b'\r', b'r'),
    (7, b'a'),
    (8, b'b'),
    (11, b'v'),
    (12, b'f'),
];

/// The path itself, if it needs no quotes.
pub fn quoted(path: &str) -> String {
    let escaped = |letter: char| match ESCAPES.iter().find(|(plain, _)| char::from(*plain) == letter) {
        Some((_, name)) => format!("\\{}", char::from(*name)),
        None if letter.is_ascii_control() => format!("\\{:03o}", u32::from(letter)),
        None => letter.to_string(),
    };
    let escaped: String = path.chars().map(escaped).collect();
    if escaped == path { escaped } else { format!("\"{escaped}\"") }
}

pub(super) fn unquoted(path: &str) -> String {
    let Some(inside) = path.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) else {
        return path.to_owned();
    };
    let (mut bytes, mut rest) = (Vec::new(), inside.as_bytes());
    while let [first, after @ ..] = rest {
        let octal = || u8::from_str_radix(str::from_utf8(after.get(..3)?).ok()?, 8).ok();
        let named =
            || ESCAPES.iter().find(|(_, name)| after.first() == Some(name)).map(|escape| (escape.0, 1));
        let escape = (*first == b'\\').then(|| named().or_else(|| Some((octal()?, 3)))).flatten();
        let (byte, length) = escape.unwrap_or((*first, 0));
        bytes.push(byte);
        rest = &after[length..];
    }
    text::from_bytes(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_path_reads_back() {
        for path in ["é 日本", "a\"b\\c\td\ne\x1b", "\\101"] {
            assert_eq!(unquoted(&quoted(path)), path);
        }
        assert_eq!(unquoted(r#""caf\303\251\351""#), "café<0xE9>");
    }
}
