//! The token counts in a reply, in any dialect: their names do not clash.
//! It knows no price.

use serde::Deserialize;
use serde_json::Value;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tokens {
    /// Cached tokens included.
    pub input: u64,
    pub cached: u64,
    pub output: u64,
}

#[derive(Deserialize)]
struct Usage {
    #[serde(alias = "promptTokenCount")]
    input_tokens: Option<u32>,
    #[serde(alias = "candidatesTokenCount")]
    output_tokens: Option<u32>,
    /// Beside `input_tokens`, as are the next two.
    cache_creation_input_tokens: Option<u32>,
    cache_read_input_tokens: Option<u32>,
    #[serde(rename = "toolUsePromptTokenCount")]
    tool_input_tokens: Option<u32>,
    /// Beside `output_tokens`.
    #[serde(rename = "thoughtsTokenCount")]
    thought_tokens: Option<u32>,
    /// Among `input_tokens`, as is the next.
    #[serde(rename = "cachedContentTokenCount")]
    cached_tokens: Option<u32>,
    input_tokens_details: Option<Details>,
}

#[derive(Deserialize)]
struct Details {
    cached_tokens: Option<u32>,
}

impl Tokens {
    /// From a provider's own `usage` object, wherever it was found.
    pub fn from_usage(usage: &Value) -> Self {
        Usage::deserialize(usage).map(Usage::tokens).unwrap_or_default()
    }

    /// From a whole reply, or one event of a stream.
    pub(super) fn in_reply(reply: &Value) -> Self {
        let places = [
            &reply["usage"],
            &reply["usageMetadata"],
            &reply["message"]["usage"],
            &reply["response"]["usage"],
        ];
        places.into_iter().find(|usage| usage.is_object()).map(Self::from_usage).unwrap_or_default()
    }

    /// Raises a running total to `total`, and gives what that adds.
    pub fn raise(&mut self, total: Self) -> Self {
        let added = Self {
            input: total.input.saturating_sub(self.input),
            cached: total.cached.saturating_sub(self.cached),
            output: total.output.saturating_sub(self.output),
        };
        *self += added;
        added
    }
}

impl std::ops::AddAssign for Tokens {
    fn add_assign(&mut self, other: Self) {
        self.input += other.input;
        self.cached += other.cached;
        self.output += other.output;
    }
}

impl Usage {
    fn tokens(self) -> Tokens {
        let sum = |counts: &[Option<u32>]| counts.iter().flatten().copied().map(u64::from).sum();
        let detail = self.input_tokens_details.and_then(|details| details.cached_tokens);
        Tokens {
            input: sum(&[
                self.input_tokens,
                self.cache_creation_input_tokens,
                self.cache_read_input_tokens,
                self.tool_input_tokens,
            ]),
            cached: sum(&[self.cache_read_input_tokens.or(self.cached_tokens).or(detail)]),
            output: sum(&[self.output_tokens, self.thought_tokens]),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn cached_tokens_count_once_and_thoughts_count_in_every_dialect() {
        for reply in [
            json!({"usage": {"input_tokens": 50, "cache_read_input_tokens": 20, "output_tokens": 9}}),
            json!({"usage": {"input_tokens": 70, "input_tokens_details": {"cached_tokens": 20}, "output_tokens": 9}}),
            json!({"usageMetadata": {
                "promptTokenCount": 70, "cachedContentTokenCount": 20, "candidatesTokenCount": 4, "thoughtsTokenCount": 5,
            }}),
        ] {
            assert_eq!(Tokens::in_reply(&reply), Tokens { input: 70, cached: 20, output: 9 });
        }
        assert_eq!(Tokens::in_reply(&json!({"error": {}})), Tokens::default());
    }
}
