//! Follows a streamed reply, in any dialect, and tells the supervisor whether it began, what it costs, and how it ended.
//! It changes no byte of the reply.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::answer;
use super::event::CallEvent;
use super::usage::Tokens;
use crate::base::json;
use crate::base::lines::Lines;

/// OpenAI's last event has the counts, along with the whole reply and the request's instructions.
const LONGEST_EVENT: usize = 64 << 20;
/// What a provider sends before it has anything to say, and may still follow with an error.
const PREAMBLE: [&str; 6] =
    ["message_start", "ping", "keepalive", "response.created", "response.queued", "response.in_progress"];
const BYTES_A_TOKEN: usize = 4;
const BAD_GATEWAY: u16 = 502;

pub(super) struct Meter<T: FnMut(CallEvent)> {
    lines: Lines,
    reading: Reading<T>,
}

struct Reading<T> {
    tell: T,
    /// What the supervisor was last told.
    status: Option<u16>,
    /// A reply's counts are running totals.
    total: Tokens,
    told: Tokens,
    /// The provider has given its final counts.
    complete: bool,
    /// The model has ended its reply. In Chat Completions the counts come after that, if the server gives any.
    finished: bool,
    request_bytes: usize,
    said_bytes: usize,
}

impl<T: FnMut(CallEvent)> Meter<T> {
    pub fn new(request_bytes: usize, tell: T) -> Self {
        let reading = Reading {
            tell,
            status: None,
            total: Tokens::default(),
            told: Tokens::default(),
            complete: false,
            finished: false,
            request_bytes,
            said_bytes: 0,
        };
        Self { lines: Lines::new(LONGEST_EVENT), reading }
    }

    pub fn push(&mut self, chunk: &[u8]) {
        self.lines.push(chunk, |line, _whole| self.reading.line(line));
        self.reading.count();
    }

    /// The provider has closed the stream, or it broke.
    pub fn end(mut self) {
        self.lines.finish(|line, _whole| self.reading.line(line));
        if !self.reading.complete && !self.reading.failed() {
            self.reading.estimate();
            if !self.reading.finished {
                self.reading.answer(BAD_GATEWAY, None);
            }
        }
    }
}

/// A cycle can end before a reply does, and what was said so far is still paid for.
impl<T: FnMut(CallEvent)> Drop for Meter<T> {
    fn drop(&mut self) {
        let reading = &mut self.reading;
        if !reading.complete && (!reading.failed() || reading.said_bytes > 0) {
            reading.estimate();
        }
        (reading.tell)(CallEvent::Counted(reading.told.raise(reading.total)));
    }
}

impl<T: FnMut(CallEvent)> Reading<T> {
    fn line(&mut self, line: &str) {
        // The brain may hang up at once, and its next call must find this one counted.
        if line.strip_prefix("data:").is_some_and(|data| data.trim() == "[DONE]") && self.status == Some(200)
        {
            if !std::mem::replace(&mut self.complete, true) {
                self.estimate();
            }
            return;
        }
        let Some(Ok(event)) = line.strip_prefix("data:").map(json::read) else { return };
        let kind = event["type"].as_str().unwrap_or_default();
        let counts = Tokens::in_reply(&event);
        self.total.raise(counts);
        if let Some(choices) = event["choices"].as_array() {
            let has_ended =
                |choice: &Value| choice["finish_reason"].as_str().is_some_and(|why| !why.is_empty());
            self.said_bytes += choices.iter().map(|choice| text_bytes(&choice["delta"])).sum::<usize>();
            self.finished |= choices.iter().any(has_ended);
        }
        self.complete |=
            counts.input > 0 && (self.finished || (self.said_bytes > 0 && event["choices"] == json!([])));
        self.said_bytes +=
            text_bytes(&event["delta"]) + text_bytes(&event["candidates"][0]["content"]["parts"]);
        self.complete |= ["message_delta", "response.completed", "response.incomplete"].contains(&kind)
            || event["candidates"][0]["finishReason"].is_string()
            || event["promptFeedback"]["blockReason"].is_string();
        if let Some((status, reset)) = answer::inside_stream(&event, Timestamp::now) {
            self.answer(status, reset);
        } else if self.status.is_none() && !PREAMBLE.contains(&kind) {
            self.answer(200, None);
        }
    }

    fn failed(&self) -> bool {
        self.status.is_some_and(|status| status != 200)
    }

    fn answer(&mut self, status: u16, reset: Option<Timestamp>) {
        if !self.failed() {
            self.status = Some(status);
            (self.tell)(CallEvent::Answered { status, reset });
        }
    }

    /// The supervisor takes the tokens that follow an answer as that reply's. Even none are a sign of life.
    fn count(&mut self) {
        let added = self.status.map(|_| self.told.raise(self.total));
        (self.tell)(CallEvent::Counted(added.unwrap_or_default()));
    }

    fn estimate(&mut self) {
        let input = if self.total.input == 0 { estimated(self.request_bytes) } else { 0 };
        self.total.raise(Tokens { input, output: estimated(self.said_bytes), ..Tokens::default() });
    }
}

/// The counts of a reply that is not streamed. Some servers of Chat Completions give none, so those are estimated.
pub(super) fn whole_reply(reply: &Value, request_bytes: usize) -> Tokens {
    let counts = Tokens::in_reply(reply);
    let Some(choices) = reply["choices"].as_array().filter(|_| counts == Tokens::default()) else {
        return counts;
    };
    let said = choices.iter().map(|choice| text_bytes(&choice["message"])).sum();
    Tokens { input: estimated(request_bytes), output: estimated(said), ..counts }
}

fn estimated(bytes: usize) -> u64 {
    bytes.div_ceil(BYTES_A_TOKEN) as u64
}

fn text_bytes(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len(),
        Value::Array(parts) => parts.iter().map(text_bytes).sum(),
        Value::Object(fields) => {
            fields.iter().filter(|(name, _)| *name != "type").map(|(_, field)| text_bytes(field)).sum()
        }
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The statuses told, and the input and output tokens, for a request of 400 bytes, however the stream is split.
    fn check(events: &[&Value], ended: bool) -> (Vec<u16>, u64, u64) {
        let stream: String =
            events.iter().map(|event| format!("event: x\r\ndata: {event}\r\n\r\n")).collect();
        let [first, others @ ..] = [1, 7, usize::MAX].map(|size| {
            let mut statuses = Vec::new();
            let mut sum = Tokens::default();
            let mut meter = Meter::new(400, |event| match event {
                CallEvent::Answered { status, .. } => statuses.push(status),
                CallEvent::Counted(tokens) => sum += tokens,
                _ => unreachable!(),
            });
            stream.as_bytes().chunks(size).for_each(|chunk| meter.push(chunk));
            if ended {
                meter.end()
            } else {
                drop(meter)
            }
            (statuses, sum.input, sum.output)
        });
        assert!(others.iter().all(|other| *other == first));
        first
    }

    fn start() -> Value {
        json!({"type": "message_start", "message": {"usage": {"input_tokens": 50, "cache_read_input_tokens": 20, "output_tokens": 1}}})
    }

    #[test]
    fn a_reply_counts_once_even_if_its_last_event_is_long() {
        let text = json!({"delta": {"text": "\"usage\":{\"output_tokens\":9999}"}});
        let last = json!({"type": "message_delta", "usage": {"input_tokens": 50, "cache_read_input_tokens": null, "output_tokens": 9}});
        assert_eq!(check(&[&start(), &text, &last], true), (vec![200], 70, 9));
        let response = json!({"output": "x".repeat(100_000), "error": null, "usage": {"input_tokens": 70, "output_tokens": 9}});
        assert_eq!(
            check(&[&json!({"type": "response.completed", "response": response})], true),
            (vec![200], 70, 9)
        );
    }

    #[test]
    fn a_chat_completion_ends_before_its_counts_and_is_estimated_without_them() {
        let text = json!({"choices": [{"delta": {"content": "x".repeat(80)}, "finish_reason": null}], "usage": null});
        let last = json!({"choices": [{"delta": {}, "finish_reason": "stop"}]});
        let counts = json!({"choices": [], "usage": {"prompt_tokens": 70, "completion_tokens": 9}});
        assert_eq!(check(&[&text, &last, &counts], true), (vec![200], 70, 9));
        assert_eq!(check(&[&text, &last], true), (vec![200], 100, 20));
        assert_eq!(check(&[&text], true), (vec![200, 502], 100, 20));
        let whole = whole_reply(&json!({"choices": [{"message": {"content": "x".repeat(80)}}]}), 400);
        assert_eq!((whole.input, whole.output), (100, 20));
    }

    #[test]
    fn a_cache_read_has_its_own_price_in_whichever_event_it_comes() {
        let price: crate::model::vitals::Price = "4/20/0.25".parse().unwrap();
        let (input, cached) = (r#""promptTokenCount": 1500000"#, r#""cachedContentTokenCount": 1000000"#);
        for first in [input, cached] {
            let mut charges = Vec::new();
            let mut meter = Meter::new(400, |event| {
                if let CallEvent::Counted(tokens) = event {
                    charges.push(price.of(tokens));
                }
            });
            for counts in [first, &format!("{input}, {cached}")] {
                meter.push(format!("data: {{\"usageMetadata\": {{{counts}}}}}\n\n").as_bytes());
            }
            drop(meter);
            assert!(charges[0] > 0.0 && charges.iter().sum::<f64>() == 2.25, "{charges:?}");
        }
    }

    #[test]
    fn an_error_inside_a_stream_or_an_early_end_is_a_failure() {
        let overloaded = json!({"type": "error", "error": {"type": "overloaded_error"}});
        assert_eq!(check(&[&start(), &overloaded], true), (vec![502], 70, 1));
        let limited =
            json!({"type": "response.failed", "response": {"error": {"code": "rate_limit_exceeded"}}});
        assert_eq!(check(&[&json!({"type": "response.created"}), &limited], true), (vec![429], 0, 0));
        assert_eq!(check(&[&json!({"error": {"code": 429}})], true).0, [429]);
        assert_eq!(check(&[&start()], true).0, [502]);
        assert_eq!(check(&[&start(), &json!({"type": "content_block_start"})], true).0, [200, 502]);
    }

    #[test]
    fn a_reply_that_is_dropped_is_counted_from_what_was_seen() {
        let words = "x".repeat(80);
        assert_eq!(
            check(&[&start(), &json!({"delta": {"type": "text_delta", "text": words}})], false),
            (vec![200], 70, 20)
        );
        assert_eq!(
            check(&[&json!({"type": "response.output_text.delta", "delta": words})], false),
            (vec![200], 100, 20)
        );
    }
}
