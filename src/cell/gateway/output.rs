//! One line of what OpenClaw prints: JSON as a rule, plain text at times.
//! It does not judge whether the line is fit to show to anyone.

use serde::Deserialize;

#[derive(Debug, Default, PartialEq, Deserialize)]
pub struct LogLine {
    /// Empty for plain text.
    #[serde(default)]
    pub level: String,
    #[serde(default)]
    pub subsystem: String,
    pub message: String,
}

impl LogLine {
    pub fn parse(line: &str) -> Self {
        let is_frame =
            |character: char| character.is_whitespace() || ('\u{2500}'..='\u{25ff}').contains(&character);
        serde_json::from_str(line)
            .unwrap_or_else(|_| Self { message: line.trim_matches(is_frame).to_owned(), ..Self::default() })
    }
}
