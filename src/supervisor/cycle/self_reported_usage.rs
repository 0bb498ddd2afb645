//! With a mounted login the door does not see the model calls, so the gate goes by what the brain says of them.

use std::iter::once;

use anyhow::Result;
use jiff::Timestamp;
use serde_json::Value;
use tokio::sync::Notify;

use super::call_gate::CallGate;
use crate::brain::{Conclusion, StreamEvent};
use crate::model::vitals::Conversation;
use crate::propolis::proxy::{self, Call, Step, ToolNoise};

const MOST_OPEN_CALLS: usize = 64;

pub struct SelfReportedUsage<'a> {
    gate: &'a CallGate,
    spent: &'a Notify,
    /// Too high a guess at the conversation's characters: the session so far, the input, and every event.
    conversation: usize,
    noise: ToolNoise,
    calls: Vec<OpenCall>,
    steps: u64,
}

/// A tool call that has no result yet.
struct OpenCall {
    id: Value,
    tool: Value,
    arguments: Value,
    conversation: Conversation,
    /// The one that it begins, if it starts a subagent.
    subagent: Conversation,
}

impl<'a> SelfReportedUsage<'a> {
    pub async fn new(
        gate: &'a CallGate,
        spent: &'a Notify,
        noise: ToolNoise,
        session: Option<&str>,
        input: &str,
    ) -> Result<Self> {
        let bee = gate.account.bee.clone();
        let saved = gate.mailbox.read(move |ruche| ruche.bees().session(&bee)).await?;
        let earlier = saved.filter(|saved| Some(&*saved.id) == session).map_or(0, |saved| saved.size);
        let conversation = earlier + input.chars().count();
        Ok(Self { gate, spent, conversation, noise, calls: Vec::new(), steps: 0 })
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
            StreamEvent::Called { id, tool, arguments, within } => {
                let parent = self.calls.iter().find(|call| call.id == *within);
                let conversation = parent.map(|parent| parent.subagent).unwrap_or_default();
                let (id, tool, arguments) = (id.clone(), tool.clone(), arguments.clone());
                let subagent = self.gate.loops.begin_conversation();
                if self.calls.len() == MOST_OPEN_CALLS {
                    self.calls.remove(0);
                }
                self.calls.push(OpenCall { id, tool, arguments, conversation, subagent });
                // Only a reply with a tool call leads to another.
                self.spent.notify_one();
            }
            StreamEvent::Returned { id, content } => {
                let Some(place) = self.calls.iter().position(|call| call.id == *id) else { return };
                let OpenCall { tool, arguments, conversation, .. } = self.calls.remove(place);
                self.steps += 1;
                let step =
                    Step::of(self.steps.to_string(), once((&tool, &arguments)), once(content), &self.noise);
                step.into_iter().for_each(|step| self.gate.loops.add(step, conversation));
                self.follow();
                self.spent.notify_one();
            }
            _ => {}
        }
    }

    pub fn conclude(&self, conclusion: &Conclusion) {
        if !conclusion.session_lost {
            self.follow();
        }
        if let Some(status) = conclusion.status.filter(|_| conclusion.failure.is_some()) {
            self.gate.answered(status, None);
        }
    }

    fn follow(&self) {
        self.gate.follow(&Call { conversation: self.conversation, ..Call::default() });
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
