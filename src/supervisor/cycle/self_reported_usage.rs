//! With a mounted login the door does not see the model calls, so the gate goes by what the brain says of them.

use anyhow::Result;
use jiff::Timestamp;
use tokio::sync::Notify;

use super::call_gate::CallGate;
use crate::brain::{Conclusion, StreamEvent};
use crate::model::sceau;
use crate::propolis::proxy::{self, Call, Step};
use crate::protocol::LineKind;

pub struct SelfReportedUsage<'a> {
    gate: &'a CallGate,
    spent: &'a Notify,
    /// Too high a guess at the conversation's characters: the session so far, the input, and every event.
    conversation: usize,
    /// The digest of the tool calls since the last result.
    calls: String,
    steps: u64,
}

impl<'a> SelfReportedUsage<'a> {
    pub async fn new(
        gate: &'a CallGate,
        spent: &'a Notify,
        session: Option<&str>,
        input: &str,
    ) -> Result<Self> {
        let bee = gate.account.bee.clone();
        let saved = gate.mailbox.read(move |ruche| ruche.bees().session(&bee)).await?;
        let earlier = saved.filter(|saved| Some(&*saved.id) == session).map_or(0, |saved| saved.size);
        let conversation = earlier + input.chars().count();
        Ok(Self { gate, spent, conversation, calls: String::new(), steps: 0 })
    }

    pub fn grow(&mut self, event: &str) {
        self.conversation += event.chars().count();
    }

    pub fn take(&mut self, event: &StreamEvent) {
        match *event {
            StreamEvent::Spent(tokens) => self.gate.count(tokens),
            StreamEvent::Answered(status, reset) => {
                self.gate.answered(status, reset.map(|reset| proxy::cap_reset(reset, Timestamp::now())))
            }
            StreamEvent::Line(LineKind::Tool, call) => {
                self.calls = sceau::sha256(format!("{}{call}", self.calls));
                // Only a reply with a tool call leads to another.
                self.spent.notify_one();
            }
            StreamEvent::Line(LineKind::Result | LineKind::Error, result) if !self.calls.is_empty() => {
                self.steps += 1;
                let digest = sceau::sha256(std::mem::take(&mut self.calls) + result);
                self.follow(Some(Step { id: self.steps.to_string(), digest }));
                self.spent.notify_one();
            }
            _ => {}
        }
    }

    pub fn conclude(&self, conclusion: &Conclusion) {
        if !conclusion.session_lost {
            self.follow(None);
        }
        if let Some(status) = conclusion.status.filter(|_| conclusion.failure.is_some()) {
            self.gate.answered(status, None);
        }
    }

    fn follow(&self, step: Option<Step>) {
        self.gate.follow(&Call { conversation: self.conversation, step, ..Call::default() });
    }
}

/// Checks the steps and the budgets at each tool call and result. It ends only if the budgets cannot be read.
pub async fn watch_nectar(gate: &CallGate, spent: &Notify) {
    loop {
        spent.notified().await;
        gate.check_vertige().await;
        if gate.check_nectar().await.is_err() {
            return;
        }
    }
}
