//! What the door asks of whoever opened it. A question that gets no answer is a refusal.

use std::any::Any;

use anyhow::{Context, Result, anyhow};
use bytes::Bytes;
use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;
use hyper::{Request, Response, StatusCode};
use jiff::Timestamp;
use tokio::sync::oneshot;

use super::dialect::Call;
use super::upstream::{self, Reply};
use super::{Event, Holder, Tokens};

/// Where a bee posts a call to one of its own tools.
pub const TOOL_PATH: &str = "/tool";
const LARGEST_TOOL_CALL: usize = 1 << 20;

#[derive(Debug)]
pub enum CallEvent {
    /// May this call go to the model?
    Model(Call, oneshot::Sender<Result<Clearance>>),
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
    pub(super) fn tell(&self, event: CallEvent) {
        (self.pass.report)(Event::Call(event));
    }

    pub(super) async fn ask<T>(
        &self,
        event: impl FnOnce(oneshot::Sender<Result<T>>) -> CallEvent,
    ) -> Result<T> {
        let (reply, answer) = oneshot::channel();
        self.tell(event(reply));
        answer.await.ok().context("only a cycle can ask for this")?
    }
}

pub(super) async fn tool(request: Request<Incoming>, holder: &Holder) -> Reply {
    let answer = async {
        let body = read(request.into_body(), LARGEST_TOOL_CALL).await?;
        holder.ask(|reply| CallEvent::Tool(body, reply)).await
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
