//! Reads the token counts in a model's reply, whole or streamed.

use serde::Deserialize;

use crate::lines::Lines;

/// An event with counts is small; longer lines carry text.
const LONGEST_EVENT: usize = 64 * 1024;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tokens {
    /// Cached tokens included.
    pub input: u64,
    pub cached: u64,
    pub output: u64,
}

#[derive(Deserialize)]
struct Event {
    usage: Option<Usage>,
    message: Option<Box<Event>>,
}

#[derive(Deserialize)]
struct Usage {
    input_tokens: Option<u32>,
    cache_creation_input_tokens: Option<u32>,
    cache_read_input_tokens: Option<u32>,
    output_tokens: Option<u32>,
}

/// The counts of one reply are running totals. The meter gives what each event adds.
pub(super) struct Meter {
    lines: Lines,
    total: Tokens,
}

impl Default for Meter {
    fn default() -> Self {
        Self { lines: Lines::new(LONGEST_EVENT), total: Tokens::default() }
    }
}

impl Meter {
    pub fn stream(&mut self, chunk: &[u8]) -> Option<Tokens> {
        let before = self.total;
        self.lines.push(chunk, |line, _whole| {
            if let Some(json) = line.strip_prefix("data:").filter(|json| json.contains("\"usage\"")) {
                raise(&mut self.total, json.as_bytes());
            }
        });
        self.since(before)
    }

    pub fn whole(&mut self, body: &[u8]) -> Option<Tokens> {
        raise(&mut self.total, body);
        self.since(Tokens::default())
    }

    fn since(&self, before: Tokens) -> Option<Tokens> {
        let Tokens { input, cached, output } = self.total;
        (self.total != before).then(|| Tokens {
            input: input - before.input,
            cached: cached - before.cached,
            output: output - before.output,
        })
    }
}

fn raise(total: &mut Tokens, json: &[u8]) {
    let Ok(event) = serde_json::from_slice::<Event>(json) else { return };
    let Some(usage) = event.usage.or(event.message.and_then(|message| message.usage)) else { return };
    let inputs = [usage.input_tokens, usage.cache_creation_input_tokens, usage.cache_read_input_tokens];
    total.input = total.input.max(inputs.into_iter().flatten().map(u64::from).sum());
    total.cached = total.cached.max(usage.cache_read_input_tokens.unwrap_or(0).into());
    total.output = total.output.max(usage.output_tokens.unwrap_or(0).into());
}

#[cfg(test)]
mod tests {
    use super::*;

    const STREAM: &str = "event: message_start\r\n\
        data: {\"message\":{\"usage\":{\"input_tokens\":100,\"cache_read_input_tokens\":20,\"output_tokens\":1}}}\r\n\r\n\
        data: {\"delta\":{\"text\":\"\\\"usage\\\":{\\\"output_tokens\\\":9999}\"}}\n\n\
        data: {\"usage\":{\"input_tokens\":100,\"cache_read_input_tokens\":null,\"output_tokens\":50}}\n\n";

    #[test]
    fn a_stream_counts_once_however_it_is_split() {
        for size in 1..=STREAM.len() {
            let mut meter = Meter::default();
            let added = STREAM.as_bytes().chunks(size).filter_map(|chunk| meter.stream(chunk));
            let sum = added.fold((0, 0), |sum, tokens| (sum.0 + tokens.input, sum.1 + tokens.output));
            assert_eq!(sum, (120, 50));
        }
    }

    #[test]
    fn a_whole_reply_counts_and_an_error_does_not() {
        let reply = br#"{"usage":{"input_tokens":7,"output_tokens":3}}"#;
        assert_eq!(Meter::default().whole(reply), Some(Tokens { input: 7, cached: 0, output: 3 }));
        assert_eq!(Meter::default().whole(br#"{"error":{}}"#), None);
    }
}
