//! What a provider's answer says of its key and its rate limit, in the headers or in an error's body.
//! It decides nothing: the supervisor does.

use hyper::header::RETRY_AFTER;
use hyper::http::response::Parts;
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::event::CallEvent;

const LONGEST_WAIT: SignedDuration = SignedDuration::from_hours(7 * 24);

pub(super) fn answered(head: &Parts, body: &[u8], now: Timestamp) -> CallEvent {
    if head.status.is_success() {
        return CallEvent::Answered { status: head.status.as_u16(), reset: None };
    }
    let body: Value = serde_json::from_slice(body).unwrap_or_default();
    let error = &body.get(0).unwrap_or(&body)["error"];
    // Google refuses a key with a 400.
    let bad_key = detail(error, "reason") == Some("API_KEY_INVALID");
    CallEvent::Answered {
        status: if bad_key { 401 } else { head.status.as_u16() },
        reset: reset(head, error, now).map(|reset| cap_reset(reset, now)),
    }
}

/// No provider keeps a bee waiting for ever.
pub fn cap_reset(reset: Timestamp, now: Timestamp) -> Timestamp {
    reset.min(now + LONGEST_WAIT)
}

fn detail<'a>(error: &'a Value, name: &str) -> Option<&'a str> {
    error["details"].as_array()?.iter().find_map(|detail| detail[name].as_str())
}

fn reset(head: &Parts, error: &Value, now: Timestamp) -> Option<Timestamp> {
    let header = |name: &str| head.headers.get(name)?.to_str().ok();
    let after = |wait: &str| now.checked_add(wait.parse::<SignedDuration>().ok()?).ok();
    let retry = |value: &str| match value.parse() {
        Ok(seconds) => now.checked_add(SignedDuration::try_from_secs_f64(seconds).ok()?).ok(),
        Err(_) => jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(value).ok(),
    };
    let anthropic =
        || Timestamp::from_second(header("anthropic-ratelimit-unified-reset")?.parse().ok()?).ok();
    let openai_plan = || Timestamp::from_second(error["resets_at"].as_i64()?).ok();
    // Each of OpenAI's limits has a reset. A limit can refuse a call with some tokens left, but not with a request left.
    let openai = || {
        let requests = header("x-ratelimit-remaining-requests") == Some("0");
        after(header(if requests { "x-ratelimit-reset-requests" } else { "x-ratelimit-reset-tokens" })?)
    };
    let google = || after(detail(error, "retryDelay")?);
    header(RETRY_AFTER.as_str())
        .and_then(retry)
        .or_else(anthropic)
        .or_else(openai_plan)
        .or_else(openai)
        .or_else(google)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(status: u16, headers: &[(&str, &str)], body: &str) -> (u16, Option<i64>) {
        let head = hyper::Response::builder().status(status);
        let head = headers.iter().fold(head, |head, (name, value)| head.header(*name, *value));
        match answered(&head.body(()).unwrap().into_parts().0, body.as_bytes(), Timestamp::UNIX_EPOCH) {
            CallEvent::Answered { status, reset } => (status, reset.map(Timestamp::as_second)),
            _ => unreachable!(),
        }
    }

    #[test]
    fn a_reset_is_seconds_or_a_date_and_never_for_ever() {
        let seconds = |value| check(429, &[("retry-after", value)], "").1;
        let values = ["90", "Thu, 01 Jan 1970 01:00:00 GMT", "99999999", "soon", "NaN"];
        assert_eq!(values.map(seconds), [Some(90), Some(3600), Some(604_800), None, None]);
    }

    #[test]
    fn openai_and_google_have_their_own_forms() {
        let limits = |left| {
            let resets = [("x-ratelimit-reset-requests", "6m0s"), ("x-ratelimit-reset-tokens", "2.5s")];
            check(429, &[resets[0], resets[1], ("x-ratelimit-remaining-requests", left)], "").1
        };
        assert_eq!([limits("0"), limits("9")], [Some(360), Some(2)]);
        assert_eq!(check(429, &[], r#"{"error": {"resets_at": 77}}"#).1, Some(77));
        assert_eq!(check(429, &[], r#"[{"error": {"details": [{}, {"retryDelay": "34s"}]}}]"#).1, Some(34));
        assert_eq!(check(400, &[], r#"{"error": {"details": [{"reason": "API_KEY_INVALID"}]}}"#).0, 401);
    }
}
