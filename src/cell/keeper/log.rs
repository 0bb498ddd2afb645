//! Picks the operational lines out of a Gateway's output.
//! Once a turn could be running, any line might quote it, so only lines known in advance pass.

use crate::cell::gateway::LogLine;

/// From this line on, the Gateway takes messages and resumes interrupted turns.
const SERVING: &str = "http server listening";
/// These pass at any time, without whatever follows them.
const KNOWN: [&str; 6] = [
    "gateway ready",
    "received SIGTERM",
    "drain timeout reached",
    "shutdown timed out",
    "JavaScript heap out of memory",
    "no space left on device",
];

pub(super) struct LogFilter {
    token: String,
    serving: bool,
    /// The first error of the start, which is the cause of any later one.
    pub(super) first_error: Option<String>,
}

impl LogFilter {
    pub(super) fn new(token: &str) -> Self {
        Self { token: token.to_owned(), serving: false, first_error: None }
    }

    pub(super) fn pass(&mut self, printed: &str, on_stderr: bool) -> Option<String> {
        let LogLine { level, subsystem, message } = LogLine::parse(printed);
        if self.serving {
            return KNOWN.into_iter().find(|known| message.contains(known)).map(str::to_owned);
        }
        self.serving = message.starts_with(SERVING);
        let is_about_the_start = matches!(subsystem.as_str(), "" | "gateway" | "plugins");
        // Plain text on standard output is decoration.
        if message.is_empty() || !is_about_the_start || (level.is_empty() && !on_stderr) {
            return None;
        }
        let message = message.replace(&self.token, "[token]");
        if self.first_error.is_none() && !self.serving && matches!(level.as_str(), "" | "error" | "fatal") {
            self.first_error = Some(message.clone());
        }
        Some(message)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn line(level: &str, subsystem: &str, message: &str) -> String {
        json!({"level": level, "subsystem": subsystem, "message": message}).to_string()
    }

    #[test]
    fn the_start_is_told_in_full_without_the_token() {
        let mut filter = LogFilter::new("s3cret");
        assert_eq!(filter.pass("│  Doctor changes  │", false), None);
        assert_eq!(filter.pass(&line("error", "", "bad token s3cret"), true).unwrap(), "bad token [token]");
        assert_eq!(filter.pass("Run doctor.", true).unwrap(), "Run doctor.");
        assert_eq!(filter.first_error.unwrap(), "bad token [token]");
    }

    #[test]
    fn nothing_that_could_quote_a_turn_passes() {
        let mut filter = LogFilter::new("s3cret");
        assert_eq!(filter.pass(&line("error", "tools", "exec failed: my plans"), true), None);
        assert!(filter.pass(&line("info", "gateway", "http server listening (1 plugin)"), false).is_some());
        assert_eq!(filter.pass(&line("error", "gateway", "dispatch failed: my plans"), true), None);
        assert_eq!(filter.pass("my plans", true), None);
        assert_eq!(filter.pass("gateway ready for my plans", true).unwrap(), "gateway ready");
    }
}
