//! The models that an employee may pick, and how much a conversation and a subscription have used.
//! A figure that the Gateway does not give is absent, never zero.

use jiff::Timestamp;
use serde_json::Value;

use super::message::{items, string};

#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub id: String,
    pub name: String,
    pub is_default: bool,
}

/// Of one conversation, in tokens.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Usage {
    /// The id of its model.
    pub model: String,
    /// What the model read at its last call, and the most that it can.
    pub context: Option<u64>,
    pub window: Option<u64>,
    /// Sums over the messages that were read. `input` includes `cached`.
    pub input: u64,
    pub cached: u64,
    pub output: u64,
}

/// One limit of a subscription.
#[derive(Clone, Debug, PartialEq)]
pub struct Allowance {
    /// Such as `5h`.
    pub period: String,
    pub used_percent: f64,
    pub resets: Option<Timestamp>,
}

impl Model {
    pub(super) fn parse(model: &Value) -> Self {
        Self {
            id: string(&model["id"]),
            name: string(&model["name"]),
            is_default: items(&model["tags"]).any(|tag| tag == "default"),
        }
    }
}

impl Usage {
    pub(super) fn parse(history: &Value) -> Self {
        let session = &history["sessionInfo"];
        let sum = |kinds: &[&str]| {
            let counts = items(&history["messages"])
                .flat_map(|message| kinds.iter().filter_map(|kind| message["usage"][kind].as_u64()));
            counts.fold(0, u64::saturating_add)
        };
        let window = session["contextTokens"].as_u64().or(history["defaults"]["contextTokens"].as_u64());
        Self {
            model: string(&session["model"]),
            context: session["totalTokens"]
                .as_u64()
                .filter(|tokens| *tokens > 0 && session["totalTokensFresh"] != false),
            window: window.filter(|tokens| *tokens > 0),
            input: sum(&["input", "cacheRead", "cacheWrite"]),
            cached: sum(&["cacheRead"]),
            output: sum(&["output"]),
        }
    }

    /// How full the context is.
    pub fn percent(&self) -> Option<u64> {
        Some(self.context?.saturating_mul(100).div_ceil(self.window?))
    }
}

impl Allowance {
    pub(super) fn parse(window: &Value) -> Option<Self> {
        Some(Self {
            period: string(&window["label"]),
            used_percent: window["usedPercent"].as_f64()?,
            resets: window["resetAt"].as_i64().and_then(|at| Timestamp::from_millisecond(at).ok()),
        })
    }
}
