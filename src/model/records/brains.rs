//! The programs that can be a bee's brain.

use serde::{Deserialize, Serialize};

use super::views::words;

words!(
    #[derive(clap::ValueEnum)]
    Brain { Claude, Codex, Gemini, Command }
);

impl Brain {
    /// The name of the secret that a bee uses when it names no key and no provider.
    pub fn default_key(self) -> Option<&'static str> {
        match self {
            Self::Claude => Some("anthropic"),
            Self::Codex => Some("openai"),
            Self::Gemini => Some("gemini"),
            Self::Command => None,
        }
    }
}
