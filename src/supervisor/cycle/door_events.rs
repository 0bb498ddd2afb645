//! Answers what happens at a launch's door: verdicts, model calls, and the bee's own tools.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tokio::time::{Instant, timeout};

use super::call_gate::CallGate;
use crate::base::name::Name;
use crate::model::horizon::Entry;
use crate::model::ids::CycleId;
use crate::propolis::proxy::{self, CallEvent, Tokens};
use crate::protocol::{CycleState, RunResult, ToolCall};
use crate::supervisor::confinement;
use crate::supervisor::events::Event;
use crate::supervisor::mailbox::Mailbox;

const MOST_TOOL_CALLS: u32 = 500;

pub fn listener(gate: Arc<CallGate>) -> impl Fn(proxy::Event) + Send + Sync {
    move |event| {
        if let Some((kind, line)) = confinement::verdict(&event) {
            gate.log.line(kind, &line);
        }
        match event {
            proxy::Event::Allowed(host) => gate.reached(&host),
            proxy::Event::Call(call) => take_call(gate.clone(), call),
            _ => {}
        }
    }
}

fn take_call(gate: Arc<CallGate>, event: CallEvent) {
    gate.seen.lock().active = Instant::now();
    match event {
        CallEvent::Model(call, mut reply) => drop(tokio::spawn(async move {
            // A call that is given up leaves the queue, and delivers no notice.
            let cleared = tokio::select! {
                biased;
                () = reply.closed() => return,
                cleared = gate.clear(call) => cleared,
            };
            let _ = reply.send(cleared);
        })),
        CallEvent::Tool(call, reply) => {
            drop(tokio::spawn(async move { reply.send(call_tool(&gate, &call).await) }))
        }
        CallEvent::Answered { status, reset } => gate.answered(status, reset),
        CallEvent::Counted(tokens) if tokens == Tokens::default() => {}
        CallEvent::Counted(tokens) => gate.count(tokens),
    }
}

/// The door knows which cycle is calling, so a call never names its bee.
async fn call_tool(gate: &CallGate, body: &[u8]) -> Result<String> {
    let cycle = gate.account.cycle.context("a summariser has no tools")?;
    match serde_json::from_slice(body).context("the call is not understood")? {
        ToolCall::News => Ok(gate.news()),
        ToolCall::Hook { subagent, fresh } => {
            gate.clear_unseen().await?;
            Ok(gate.news_for_hook(subagent, fresh))
        }
        ToolCall::Swarmlet { name, input } => {
            count_tool_call(gate)?;
            while_alive(gate, run_swarmlet(&gate.mailbox, cycle, name.parse()?, &input)).await
        }
        call => {
            count_tool_call(gate)?;
            gate.mailbox.ask(|reply| Event::ToolCalled { cycle, call, reply }).await
        }
    }
}

/// A bee that waits for a Swarmlet has not stalled: that run has its own time limit.
async fn while_alive<T>(gate: &CallGate, work: impl Future<Output = T>) -> T {
    let silence = Duration::from_secs(gate.config.fatigue.silent_seconds.get() as u64);
    let mut work = pin!(work);
    loop {
        let outcome = timeout(silence / 4, &mut work).await;
        gate.seen.lock().active = Instant::now();
        if let Ok(outcome) = outcome {
            return outcome;
        }
    }
}

fn count_tool_call(gate: &CallGate) -> Result<()> {
    let mut seen = gate.seen.lock();
    seen.tool_calls += 1;
    ensure!(
        seen.tool_calls <= MOST_TOOL_CALLS,
        "that is over {MOST_TOOL_CALLS} calls to these tools in one cycle; end the cycle"
    );
    Ok(())
}

async fn run_swarmlet(mailbox: &Mailbox, cycle: CycleId, name: Name, input: &str) -> Result<String> {
    let input = serde_json::from_str(input).context("the input must be JSON")?;
    let ended = mailbox.ask(|reply| Event::SwarmletCalled { cycle, name, input, reply }).await?;
    let RunResult { run, output } = ended.await?;
    // Even its failure may quote what it read.
    mailbox.ask(|reply| Event::CycleReads { cycle, teinte: run.teinte.clone(), reply }).await?;
    let text =
        if run.state == CycleState::Done { output.to_string() } else { run.reason.unwrap_or_default() };
    let source = format!("Swarmlet {} {}", run.swarmlet, run.state);
    let quoted = Entry { number: 0, source, text, teinte: run.teinte }.quoted();
    ensure!(run.state == CycleState::Done, quoted);
    Ok(quoted)
}
