//! Says when a launch has stalled: its brain gives no sign of life, and none of its jobs works.
//! It stops nothing itself.

use std::time::Duration;

use tokio::time::{Instant, sleep_until};

use super::call_gate::CallGate;
use crate::base::text;
use crate::model::vitals::{Trouble, Vital};
use crate::supervisor::stop_reason::StopReason;

/// How many times its jobs are looked at in the longest silence.
const LOOKS: u32 = 4;

pub async fn stalled(gate: &CallGate) -> StopReason {
    let seconds = gate.config.fatigue.silent_seconds.get() as u64;
    let interval = Duration::from_secs(seconds) / LOOKS;
    let active = || gate.seen.lock().active;
    'silence: loop {
        let since = active();
        let (mut last, mut idle_looks, mut looked) = (None, 0, since);
        while idle_looks < LOOKS {
            sleep_until(looked + interval).await;
            if active() != since {
                continue 'silence;
            }
            let census = gate.loops.jobs.census().await;
            let has_worked = last.is_some_and(|last| census.has_worked_since(&last, looked.elapsed()));
            idle_looks = if has_worked { 0 } else { idle_looks + 1 };
            (last, looked) = (Some(census), Instant::now());
        }
        if active() == since {
            let reason = format!("it stalled, with no sign of life for {}", text::duration(seconds as i64));
            return StopReason::vital(Trouble::Passing(Vital::Fatigue), reason);
        }
    }
}
