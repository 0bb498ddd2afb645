//! What the door tells whoever opened it, and what it asks.
//! A question that gets no answer is a refusal.

use std::any::Any;

use anyhow::Result;
use bytes::Bytes;
use jiff::Timestamp;
use tokio::sync::oneshot;

use super::dialect::Call;
use super::endpoint::Endpoint;
use super::usage::Tokens;

/// What a door has seen.
#[derive(Debug)]
pub enum Event {
    Allowed(Endpoint),
    Refused {
        target: String,
        reason: String,
    },
    /// It was allowed, and did not work.
    Failed {
        target: String,
        reason: String,
    },
    /// A model call or a tool call, which needs an answer or a count.
    Call(CallEvent),
}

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
    /// Messages to put into the conversation, in order, each after that many of the brain's own.
    pub notices: Vec<(usize, String)>,
    pub tools: bool,
    /// Kept until the reply has been counted to its end.
    pub turn: Box<dyn Any + Send>,
}
