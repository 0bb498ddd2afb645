//! Reads any legal JSON, where serde_json's `Value` refuses lone surrogates, huge numbers and deep nesting.
//! What it gives is for looking at: to pass JSON on, keep its text.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use anyhow::Result;
use serde::de::{Deserializer, IgnoredAny, Visitor};
use serde_json::{Map, Value};

/// How many lists and objects are opened, one inside the other.
const DEEPEST: usize = 100;
/// The one field of the object that stands for a deeper value. It holds that value's text.
pub const TOO_DEEP: &str = "\0too deep";

/// A lone surrogate reads as U+FFFD, a huge number as the largest there is, and a repeated name as its last value.
pub fn read(text: &str) -> Result<Value> {
    Ok(Cursor::checked(text)?.value(0))
}

/// As `read`, with the text less the fields that a later one of the same name hides. No reader can then differ from ours.
pub fn read_without_repeats(text: &str) -> Result<(Value, String)> {
    let mut cursor = Cursor::checked(text)?;
    let value = cursor.value(0);
    cursor.hidden.sort_by_key(|range| range.start);
    let (mut kept, mut from) = (String::with_capacity(text.len()), 0);
    for range in cursor.hidden {
        if range.start >= from {
            kept += &text[from..range.start];
            from = range.end;
        }
    }
    Ok((value, kept + &text[from..]))
}

/// The texts of a list's items, or of an object's names and values in turn. `text` must be legal JSON.
pub fn parts(text: &str) -> Vec<&str> {
    let mut cursor = Cursor { text, at: 0, hidden: Vec::new() };
    let mut parts = Vec::new();
    if matches!(cursor.peek(), b'[' | b'{') {
        cursor.at += 1;
        while !matches!(cursor.peek(), b']' | b'}') {
            parts.push(cursor.skip());
        }
    }
    parts
}

/// Walks a text that serde_json has found legal.
struct Cursor<'a> {
    text: &'a str,
    at: usize,
    hidden: Vec<Range<usize>>,
}

impl<'a> Cursor<'a> {
    fn checked(text: &'a str) -> Result<Self> {
        // This checks the grammar alone, and does not recurse.
        serde_json::from_str::<IgnoredAny>(text)?;
        Ok(Self { text, at: 0, hidden: Vec::new() })
    }

    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    /// Goes to the next value or closing bracket, and gives its first byte.
    fn peek(&mut self) -> u8 {
        self.at += self.rest().iter().take_while(|byte| b" \t\r\n,:".contains(byte)).count();
        self.rest().first().copied().unwrap_or(b']')
    }

    /// Passes over one value, and gives its text.
    fn skip(&mut self) -> &'a str {
        self.peek();
        let (start, mut open) = (self.at, 0_usize);
        loop {
            let first = self.peek();
            self.at += 1;
            match first {
                b'[' | b'{' => open += 1,
                b']' | b'}' => open -= 1,
                b'"' => {
                    while let Some(found) = memchr::memchr2(b'"', b'\\', self.rest()) {
                        let ends = self.rest()[found] == b'"';
                        self.at += found + if ends { 1 } else { 2 };
                        if ends {
                            break;
                        }
                    }
                }
                _ => self.at += self.rest().iter().take_while(|byte| !b" \t\r\n,]}".contains(byte)).count(),
            }
            if open == 0 {
                return &self.text[start..self.at];
            }
        }
    }

    fn value(&mut self, depth: usize) -> Value {
        match self.peek() {
            b'[' | b'{' if depth == DEEPEST => Map::from_iter([(TOO_DEEP.into(), self.skip().into())]).into(),
            b'[' => {
                self.at += 1;
                let mut items = Vec::new();
                while self.peek() != b']' {
                    items.push(self.value(depth + 1));
                }
                self.at += 1;
                items.into()
            }
            b'{' => self.object(depth),
            b'"' => {
                let text = self.skip();
                serde_json::from_str::<String>(text).unwrap_or_else(|_| mended(text)).into()
            }
            first => serde_json::from_str(self.skip())
                .unwrap_or_else(|_| if first == b'-' { f64::MIN } else { f64::MAX }.into()),
        }
    }

    fn object(&mut self, depth: usize) -> Value {
        self.at += 1;
        let mut fields = BTreeMap::new();
        while self.peek() != b'}' {
            let (start, name) = (self.at, self.skip());
            // Two names that differ only by their lone surrogates stay apart.
            let name: String = serde_json::from_str(name).unwrap_or_else(|_| name.to_owned());
            let value = self.value(depth + 1);
            self.peek();
            self.hidden.extend(fields.insert(name, (value, start..self.at)).map(|(_, range)| range));
        }
        self.at += 1;
        fields.into_iter().map(|(name, (value, _))| (name, value)).collect()
    }
}

/// A string that holds lone surrogates. As bytes serde_json takes it, and gives three for each.
fn mended(literal: &str) -> String {
    struct Lossy;
    impl Visitor<'_> for Lossy {
        type Value = String;

        fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
            out.write_str("a string")
        }

        fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
            Ok(String::from_utf8_lossy(bytes).replace("\u{fffd}\u{fffd}\u{fffd}", "\u{fffd}"))
        }
    }
    serde_json::Deserializer::from_str(literal).deserialize_bytes(Lossy).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    #[test]
    fn what_serde_json_refuses_is_read() {
        let text = r#"{"a\ud800": 1, "a\ud801": ["x\ud83dé\n\udc00\ud83d\ude00", 1e999, -1E+999],
            "$serde_json::private::RawValue": 3}"#;
        let (value, kept) = read_without_repeats(text).unwrap();
        assert_eq!(value[r#""a\ud801""#], json!(["x\u{fffd}é\n\u{fffd}😀", f64::MAX, f64::MIN]));
        assert_eq!(kept, text);
    }

    #[test]
    fn any_depth_is_read_with_no_more_stack() {
        let nested = |depth: usize| format!("{}\"]\"{}", "[".repeat(depth), "]".repeat(depth));
        let value = read(&nested(1_000_000)).unwrap();
        let deepest = value.pointer(&"/0".repeat(DEEPEST)).unwrap();
        assert!(deepest[TOO_DEEP] == nested(1_000_000 - DEEPEST));
    }

    #[test]
    fn only_the_last_field_of_a_name_is_kept() {
        let text = r#"{"t": {"x": 1, "x": 2}, "n": 1.50, "\u0074": [{"y": 1 , "y": 2}]}"#;
        let (value, kept) = read_without_repeats(text).unwrap();
        assert_eq!(kept, r#"{"n": 1.50, "\u0074": [{"y": 2}]}"#);
        assert_eq!(value, json!({"n": 1.5, "t": [{"y": 2}]}));
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn it_agrees_with_serde_json(texts in prop::collection::vec(r#"[\[\]{},: ]|"(a|\\"|\\\\|\])?"|-?1|null"#, 0..7)) {
            for text in [texts.concat(), format!("[{}]", texts.join(",")), format!("{{\"a\":{}}}", texts.concat())] {
                prop_assert_eq!(read(&text).ok(), serde_json::from_str::<Value>(&text).ok());
            }
        }
    }
}
