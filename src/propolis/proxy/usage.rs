//! The token counts in a reply, in any dialect: their names do not clash.
//! It knows no price.

use serde_json::Value;

pub use crate::model::vitals::Tokens;

impl Tokens {
    /// From a provider's own `usage` object, wherever it was found.
    pub fn from_usage(usage: &Value) -> Self {
        // The counts at the top leave out the provider's own compactions.
        let mut total = Self::default();
        usage["iterations"].as_array().into_iter().flatten().for_each(|one| total += Self::of_iteration(one));
        total.raise(Self::of_iteration(usage));
        total
    }

    fn of_iteration(usage: &Value) -> Self {
        // A count is any JSON number. The cap keeps sums from overflowing.
        let count = |places: &[&str]| {
            let found = places.iter().find_map(|place| usage.pointer(place)?.as_f64());
            found.map_or(0, |count| u64::from(count as u32))
        };
        // In Chat Completions, all that was cached is within the prompt, even where a gateway also gives it beside.
        if let (input @ 1.., 0) = (count(&["/prompt_tokens"]), count(&["/input_tokens"])) {
            let cached =
                count(&["/prompt_tokens_details/cached_tokens", "/prompt_cache_hit_tokens"]).min(input);
            let written =
                count(&["/prompt_tokens_details/cache_write_tokens", "/cache_creation_input_tokens"]);
            // Some providers count thoughts only in the total.
            let output = count(&["/completion_tokens"]).max(count(&["/total_tokens"]).saturating_sub(input));
            return Self { input, cached, written: written.min(input - cached), output, ..Self::default() };
        }
        let written_for_an_hour = count(&["/cache_creation/ephemeral_1h_input_tokens"]);
        let split = written_for_an_hour + count(&["/cache_creation/ephemeral_5m_input_tokens"]);
        // Anthropic gives these two beside the input, and the others count theirs within it.
        let written = count(&["/cache_creation_input_tokens"]).max(split);
        let read = count(&["/cache_read_input_tokens"]);
        let input = count(&["/input_tokens", "/promptTokenCount"]) + count(&["/toolUsePromptTokenCount"]);
        let cached = read.max(count(&["/cachedContentTokenCount", "/input_tokens_details/cached_tokens"]));
        Self {
            // A stream may give what was cached before the input that includes it.
            input: (input + written + read).max(cached),
            cached,
            written: written.max(count(&["/input_tokens_details/cache_write_tokens"])),
            written_for_an_hour,
            output: count(&["/output_tokens", "/candidatesTokenCount"]) + count(&["/thoughtsTokenCount"]),
        }
    }

    /// From a whole reply, or one event of a stream.
    pub(super) fn in_reply(reply: &Value) -> Self {
        let places = [
            &reply["usage"],
            &reply["usageMetadata"],
            &reply["message"]["usage"],
            &reply["response"]["usage"],
            &reply["choices"][0]["usage"],
        ];
        places.into_iter().find(|usage| usage.is_object()).map(Self::from_usage).unwrap_or_default()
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
            json!({"usage": {"prompt_tokens": 70, "prompt_tokens_details": {"cached_tokens": 20}, "completion_tokens": 9}}),
            json!({"usage": {
                "prompt_tokens": 70, "prompt_cache_hit_tokens": 20, "cache_read_input_tokens": 20,
                "completion_tokens": 4, "total_tokens": 79,
            }}),
            json!({"usageMetadata": {
                "promptTokenCount": 70, "cachedContentTokenCount": 20, "candidatesTokenCount": 4, "thoughtsTokenCount": 5,
            }}),
        ] {
            assert_eq!(
                Tokens::in_reply(&reply),
                Tokens { input: 70, cached: 20, output: 9, ..Tokens::default() }
            );
        }
        assert_eq!(Tokens::in_reply(&json!({"error": {}})), Tokens::default());
    }

    #[test]
    fn writes_are_told_apart_and_a_compaction_is_added() {
        let message = json!({
            "input_tokens": 5, "cache_creation_input_tokens": 30, "output_tokens": 9.0,
            "cache_creation": {"ephemeral_5m_input_tokens": 10, "ephemeral_1h_input_tokens": 20},
        });
        let tokens = Tokens { input: 35, cached: 0, written: 30, written_for_an_hour: 20, output: 9 };
        assert_eq!(Tokens::from_usage(&message), tokens);
        let mut whole = message.clone();
        whole["iterations"] =
            json!([{"type": "compaction", "input_tokens": 1000, "output_tokens": 100}, message]);
        assert_eq!(Tokens::from_usage(&whole), Tokens { input: 1035, output: 109, ..tokens });
    }
}
