//! What the door asks of whoever opened it. A question that gets no answer is a refusal.

use std::any::Any;

use anyhow::{Context, Result, anyhow};
use bytes::Bytes;
use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;
use hyper::header::{HeaderMap, RETRY_AFTER};
use hyper::{Request, Response, StatusCode};
use jiff::{SignedDuration, Timestamp};
use tokio::sync::oneshot;

use super::dialect::Call;
use super::upstream::{self, Reply};
use super::{Event, Holder, Tokens};

/// Where a bee posts a call to one of its own tools.
pub const TOOL_PATH: &str = "/tool";
const LARGEST_TOOL_CALL: usize = 1 << 20;
const LONGEST_WAIT: SignedDuration = SignedDuration::from_hours(7 * 24);

#[derive(Debug)]
pub enum Errand {
    /// May this call go to the model?
    Call(Call, oneshot::Sender<Result<Clearance>>),
    /// The provider has begun its answer. `reset` is when it says to try again.
    Answered {
        status: u16,
        reset: Option<Timestamp>,
    },
    /// More of a reply has come, with the tokens that it adds.
    Counted(Tokens),
    Tool(Bytes, oneshot::Sender<Result<String>>),
}

#[derive(Debug)]
pub struct Clearance {
    /// To add to the request's instructions.
    pub notices: Option<String>,
    pub tools: bool,
    /// Kept until the reply has been counted to its end.
    pub turn: Box<dyn Any + Send>,
}

impl Holder {
    pub(super) fn tell(&self, errand: Errand) {
        (self.pass.report)(Event::Desk(errand));
    }

    pub(super) async fn ask<T>(
        &self,
        errand: impl FnOnce(oneshot::Sender<Result<T>>) -> Errand,
    ) -> Result<T> {
        let (reply, answer) = oneshot::channel();
        self.tell(errand(reply));
        answer.await.ok().context("only a cycle can ask for this")?
    }
}

pub(super) async fn tool(request: Request<Incoming>, holder: &Holder) -> Reply {
    let answer = async {
        let body = read(request.into_body(), LARGEST_TOOL_CALL).await?;
        holder.ask(|reply| Errand::Tool(body, reply)).await
    };
    let (status, text) = match answer.await {
        Ok(text) => (StatusCode::OK, text),
        Err(error) => (StatusCode::BAD_REQUEST, format!("{error:#}")),
    };
    let mut reply = Response::new(upstream::whole(text));
    *reply.status_mut() = status;
    reply
}

pub(super) async fn read(body: Incoming, limit: usize) -> Result<Bytes> {
    let whole = Limited::new(body, limit).collect().await;
    Ok(whole
        .map_err(|error| anyhow!("a body of up to {} MiB could not be read: {error}", limit >> 20))?
        .to_bytes())
}

/// `Retry-After`, as seconds or a date; else the reset of a subscription's limit.
pub(super) fn reset(headers: &HeaderMap, now: Timestamp) -> Option<Timestamp> {
    let header = |name: &str| headers.get(name)?.to_str().ok();
    let retry = |value: &str| match value.parse() {
        Ok(seconds) => now.checked_add(SignedDuration::try_from_secs_f64(seconds).ok()?).ok(),
        Err(_) => jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(value).ok(),
    };
    let unified = || Timestamp::from_second(header("anthropic-ratelimit-unified-reset")?.parse().ok()?).ok();
    Some(header(RETRY_AFTER.as_str()).and_then(retry).or_else(unified)?.min(now + LONGEST_WAIT))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reset_is_seconds_or_a_date_and_never_for_ever() {
        let seconds = |value: &str| {
            let headers = HeaderMap::from_iter([(RETRY_AFTER, value.parse().unwrap())]);
            reset(&headers, Timestamp::UNIX_EPOCH).map(Timestamp::as_second)
        };
        let values = ["90", "Thu, 01 Jan 1970 01:00:00 GMT", "99999999", "soon", "NaN"];
        assert_eq!(values.map(seconds), [Some(90), Some(3600), Some(604_800), None, None]);
    }
}
