//! A forge's refusal, in words that name the cause and the fix.

use std::fmt;

use jiff::Timestamp;
use serde_json::Value;

use super::address::Repository;
use super::dialect::{self, Subject};
use crate::base::text;
use crate::model::records::ForgeKind;
use crate::propolis::proxy::Fetched;

const LONGEST_QUOTE: usize = 300;
/// What GitHub asks for when it names no time.
const USUAL_WAIT_SECONDS: i64 = 60;

#[derive(Debug)]
pub struct Refusal {
    pub status: u16,
    message: String,
}

impl Refusal {
    pub fn new(
        kind: ForgeKind,
        subject: Subject,
        repository: &Repository,
        reply: &Fetched,
        token: &str,
        now: Timestamp,
    ) -> Self {
        let (Repository { root, path }, status, scopes) =
            (repository, reply.status, dialect::scopes(kind, subject));
        let header = |name: &str| reply.headers.get(name).map(String::as_str);
        // JSON may spell the token with escapes, which the blanking of the reply's bytes does not see.
        let clean =
            |words: &str| text::one_line(&text::shorten(&words.replace(token, "[secret]"), LONGEST_QUOTE));
        let said = clean(&reasons(&serde_json::from_slice(&reply.body).unwrap_or_default()));
        let lower = said.to_lowercase();
        let says = |words: &[&str]| words.iter().any(|word| lower.contains(word));
        let is_spent = header("x-ratelimit-remaining").or(header("ratelimit-remaining")) == Some("0");
        let is_limited = is_spent || header("retry-after").is_some() || says(&["rate limit"]);
        let advice = match status {
            403 | 429 if is_limited || status == 429 => {
                let reset = header("x-ratelimit-reset").or(header("ratelimit-reset")).filter(|_| is_spent);
                let wait = seconds_to_wait(header("retry-after"), reset, now);
                format!("{root} limits the rate of calls; try again in {}", text::duration(wait))
            }
            300..400 => format!(
                "{root} redirects to {}, where the token is not sent; if {path} has moved, give the project its new address",
                clean(header("location").unwrap_or("another address"))
            ),
            401 => format!(
                "{root} does not accept the token; it is wrong, expired or revoked, so store a new one"
            ),
            400..500 if says(&["protected"]) => {
                format!("a branch rule of {path} forbids this; allow the token's account in that rule")
            }
            400..500 if says(&["archived"]) => format!("{path} is archived; unarchive it on the forge"),
            403 if header("x-github-sso").is_some() => {
                format!("the owner of {path} uses single sign-on; authorise the token for that organisation")
            }
            403 => format!("the token may not do this in {path}; it needs {scopes}"),
            404 | 410 if subject == Subject::Issues => format!(
                "{root} does not find the issues of {path}; check the project's address, that issues are turned on, \
                 and that the token has {scopes} there"
            ),
            400..500 if subject == Subject::Issues => format!("{root} refuses to list the issues of {path}"),
            404 => format!(
                "{root} does not find {path}, or the branch or pull request in it; check the project's address, \
                 that pull requests are turned on, and that the token has {scopes} there"
            ),
            400..500 if says(&["already exists"]) => {
                format!(
                    "{path} has a pull request for this branch that it does not list; try again, or close that one"
                )
            }
            400..500 if says(&["no commits between", "no changes between"]) => {
                format!("{path} already has all of this branch, so there is nothing to propose")
            }
            400..500 => {
                format!("{root} refuses the request; check that both branches are in {path}, and differ")
            }
            _ => format!("{root} has a fault of its own; try again later"),
        };
        let said = if said.is_empty() { said } else { format!(": {said}") };
        Self { status, message: format!("{advice} (HTTP {status}{said})") }
    }

    /// The call was understood and allowed, and the state of things stands against it.
    pub fn is_conflict(&self) -> bool {
        [409, 412, 422].contains(&self.status)
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Refusal {}

/// `Retry-After` is a number of seconds or a date. A reset is a Unix time.
fn seconds_to_wait(retry_after: Option<&str>, reset: Option<&str>, now: Timestamp) -> i64 {
    let until = |second: i64| second.saturating_sub(now.as_second());
    let date = |date| Some(until(jiff::fmt::rfc2822::parse(date).ok()?.timestamp().as_second()));
    let asked = retry_after.and_then(|after| after.parse().ok().or_else(|| date(after)));
    asked.or_else(|| reset?.parse().ok().map(until)).unwrap_or(USUAL_WAIT_SECONDS).max(1)
}

/// GitHub has a `message` and `errors`. GitLab's `message` may be a list, or lists by field.
fn reasons(reply: &Value) -> String {
    joined(["message", "errors", "error", "error_description"].map(|key| words(&reply[key])))
}

fn words(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => joined(items.iter().map(words)),
        Value::Object(fields) => match fields.get("message") {
            Some(message) => words(message),
            None => joined(fields.iter().map(|(field, value)| format!("{field} {}", words(value)))),
        },
        _ => String::new(),
    }
}

fn joined(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("; ")
}
