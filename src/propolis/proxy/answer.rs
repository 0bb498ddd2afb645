//! What a provider's answer says of its key, its account and its rate limit, in the headers or in an error's body.
//! It decides nothing: the supervisor does.

use hyper::HeaderMap;
use hyper::header::RETRY_AFTER;
use hyper::http::response::Parts;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::event::CallEvent;
use crate::base::json;

const LONGEST_WAIT: SignedDuration = SignedDuration::from_hours(7 * 24);
/// Google's daily quotas start again at midnight there. Spelled out, since a host may have no table of zones.
const PACIFIC_TIME: &str = "PST8PDT,M3.2.0,M11.1.0";
/// Types and codes of errors.
const NO_CREDIT: [&str; 4] =
    ["insufficient_quota", "billing_error", "billing_hard_limit_reached", "enforced_spend_limit_reached"];
/// How the messages begin, where only they tell. Further on, a message may quote the request.
const NO_CREDIT_MESSAGES: [&str; 4] = [
    "your credit balance is too low",
    "you have reached your specified api usage limits",
    "you have reached your specified workspace api usage limits",
    "your prepayment credits are depleted",
];
const RATE_LIMITED: [&str; 2] = ["rate_limit_exceeded", "rate_limit_error"];
const OUTAGES: [&str; 8] = [
    "overloaded_error",
    "api_error",
    "timeout_error",
    "server_error",
    "server_is_overloaded",
    "service_unavailable",
    "service_unavailable_error",
    "slow_down",
];

pub(super) fn answered(head: &Parts, body: &[u8], now: Timestamp) -> CallEvent {
    if head.status.is_success() {
        return CallEvent::Answered { status: head.status.as_u16(), reset: None };
    }
    let body = json::read(&String::from_utf8_lossy(body)).unwrap_or_default();
    let (status, reset) =
        read(head.status.as_u16(), &head.headers, &body.get(0).unwrap_or(&body)["error"], now);
    CallEvent::Answered { status, reset }
}

/// If this event of a stream is an error: the status that it would have had by itself, and any reset.
pub(super) fn inside_stream(
    event: &Value,
    now: impl FnOnce() -> Timestamp,
) -> Option<(u16, Option<Timestamp>)> {
    let nested = [&event["error"], &event["response"]["error"]].into_iter().find(|error| error.is_object());
    let error =
        nested.or((event["type"] == "error" || event["type"] == "response.failed").then_some(event))?;
    let status = match error["code"].as_u64() {
        Some(status @ 400..600) => status as u16,
        _ if is_one_of(error, &RATE_LIMITED) => 429,
        _ if is_one_of(error, &OUTAGES) => 502,
        // Such as `context_length_exceeded`, which no wait would cure.
        _ if error["code"].is_string() || (nested.is_some() && error["type"].is_string()) => 400,
        _ => 502,
    };
    Some(read(status, &HeaderMap::new(), error, now()))
}

/// No provider keeps a bee waiting for ever.
pub fn cap_reset(reset: Timestamp, now: Timestamp) -> Timestamp {
    reset.min(now + LONGEST_WAIT)
}

/// Gives the status that says what the error means, where a provider uses another.
fn read(status: u16, headers: &HeaderMap, error: &Value, now: Timestamp) -> (u16, Option<Timestamp>) {
    let message = error["message"].as_str().unwrap_or_default().to_lowercase();
    let status = if details(error).any(|detail| detail["reason"] == "API_KEY_INVALID") {
        401
    } else if is_one_of(error, &NO_CREDIT)
        || NO_CREDIT_MESSAGES.iter().any(|start| message.starts_with(start))
    {
        402
    } else if status == 429 && message.starts_with("request too large") {
        // Larger than a whole minute's limit, so it never passes.
        413
    } else {
        status
    };
    let reset = match status {
        429 => end_of_daily_quota(error, now)
            .or_else(|| retry_after(headers, now))
            .or_else(|| end_of_rate_limit(headers, error, &message, now)),
        _ => retry_after(headers, now),
    };
    (status, reset.map(|reset| cap_reset(reset, now)))
}

fn is_one_of(error: &Value, kinds: &[&str]) -> bool {
    let named = [&error["type"], &error["code"], &error["details"]["error_code"]];
    named.iter().filter_map(|kind| kind.as_str()).any(|kind| kinds.contains(&kind))
}

fn details(error: &Value) -> impl Iterator<Item = &Value> {
    error["details"].as_array().into_iter().flatten()
}

fn retry_after(headers: &HeaderMap, now: Timestamp) -> Option<Timestamp> {
    let value = headers.get(RETRY_AFTER)?.to_str().ok()?;
    match value.parse() {
        Ok(seconds) => now.checked_add(SignedDuration::try_from_secs_f64(seconds).ok()?).ok(),
        Err(_) => jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(value).ok(),
    }
}

/// Google gives a delay of some seconds even then.
fn end_of_daily_quota(error: &Value, now: Timestamp) -> Option<Timestamp> {
    let violations = details(error).filter_map(|detail| detail["violations"].as_array()).flatten();
    violations.filter_map(|violation| violation["quotaId"].as_str()).find(|id| id.contains("PerDay"))?;
    let today = now.to_zoned_datetime(TimeZone::posix(PACIFIC_TIME).ok()?);
    Some(today.tomorrow().ok()?.start_of_day().ok()?.timestamp())
}

fn end_of_rate_limit(headers: &HeaderMap, error: &Value, message: &str, now: Timestamp) -> Option<Timestamp> {
    let header = |name: &str| headers.get(name)?.to_str().ok();
    let after = |wait: &str| now.checked_add(wait.parse::<SignedDuration>().ok()?).ok();
    let anthropic =
        || Timestamp::from_second(header("anthropic-ratelimit-unified-reset")?.parse().ok()?).ok();
    let openai_plan = || Timestamp::from_second(error["resets_at"].as_i64()?).ok();
    // It says when this call will fit, and the headers only when the whole limit is free again.
    let openai_message = || {
        let (_, rest) = message.split_once("try again in ")?;
        after(rest.split(". ").next()?.trim_end_matches('.'))
    };
    // Each of OpenAI's limits has a reset. A limit can refuse a call with some tokens left, but not with a request left.
    let openai = || {
        let [requests, tokens] = ["x-ratelimit-reset-requests", "x-ratelimit-reset-tokens"].map(header);
        let no_requests = header("x-ratelimit-remaining-requests") == Some("0");
        after(if no_requests { requests.or(tokens) } else { tokens.or(requests) }?)
    };
    let google = || after(details(error).find_map(|detail| detail["retryDelay"].as_str())?);
    anthropic().or_else(openai_plan).or_else(openai_message).or_else(openai).or_else(google)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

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

    fn of_error(status: u16, error: Value) -> (u16, Option<i64>) {
        check(status, &[], &json!({"error": error}).to_string())
    }

    #[test]
    fn openai_may_give_its_reset_only_in_the_message() {
        let seconds = |wait| {
            let message =
                format!("Rate limit reached for gpt-5 on tokens per min. Please try again in {wait}");
            of_error(429, json!({"message": message, "code": "rate_limit_exceeded"})).1
        };
        let waits = ["6.5s. Visit the page.", "20ms.", "7m12s.", "2 seconds.", "a while."];
        assert_eq!(waits.map(seconds), [Some(6), Some(0), Some(432), Some(2), None]);
        assert_eq!(check(429, &[("x-ratelimit-reset-requests", "9s")], "").1, Some(9));
        assert_eq!(check(500, &[("x-ratelimit-reset-tokens", "9h")], "").1, None);
        assert_eq!(of_error(429, json!({"message": "Request too large for gpt-5."})).0, 413);
    }

    #[test]
    fn a_daily_quota_ends_at_midnight_in_california_whatever_its_delay() {
        let reset = |id: &str, now: &str| {
            let error = json!({"details": [{"violations": [{}, {"quotaId": id}]}, {"retryDelay": "34s"}]});
            read(429, &HeaderMap::new(), &error, now.parse().unwrap()).1.unwrap().to_string()
        };
        let daily = "GenerateRequestsPerDayPerProjectPerModel-FreeTier";
        assert_eq!(reset(daily, "2026-01-10T07:00:00Z"), "2026-01-10T08:00:00Z");
        assert_eq!(reset(daily, "2026-07-10T07:00:00Z"), "2026-07-11T07:00:00Z");
        assert_eq!(reset("GenerateRequestsPerMinute", "2026-01-10T07:00:00Z"), "2026-01-10T07:00:34Z");
    }

    #[test]
    fn no_credit_is_a_402_in_every_form_but_not_when_a_message_only_quotes_it() {
        for (status, error) in [
            (
                400,
                json!({"type": "invalid_request_error", "message": "Your credit balance is too low to access"}),
            ),
            (400, json!({"message": "You have reached your specified workspace API usage limits."})),
            (
                429,
                json!({"type": "rate_limit_error", "details": {"error_code": "enforced_spend_limit_reached"}}),
            ),
            (429, json!({"type": "insufficient_quota", "code": "credit_balance_exhausted"})),
            (429, json!({"code": "insufficient_quota"})),
        ] {
            assert_eq!(of_error(status, error).0, 402);
        }
        assert_eq!(of_error(400, json!({"message": "No tool `your credit balance is too low`."})).0, 400);
    }

    #[test]
    fn an_error_inside_a_stream_has_the_status_of_its_kind() {
        let status = |event| inside_stream(&event, || Timestamp::UNIX_EPOCH).map(|(status, _)| status);
        let failed = |code| status(json!({"type": "response.failed", "response": {"error": {"code": code}}}));
        let codes = ["server_error", "insufficient_quota", "context_length_exceeded", "rate_limit_exceeded"];
        assert_eq!(codes.map(failed), [502, 402, 400, 429].map(Some));
        assert_eq!(status(json!({"type": "error", "error": {"type": "invalid_request_error"}})), Some(400));
        assert_eq!(status(json!({"error": {"code": 503, "status": "UNAVAILABLE"}})), Some(503));
        assert_eq!([status(json!({"type": "error"})), status(json!({"error": null}))], [Some(502), None]);
    }
}
