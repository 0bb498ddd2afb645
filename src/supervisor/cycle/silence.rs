//! Says when a launch has stalled.
//! It stops nothing itself.

use std::time::Duration;

use tokio::time::{Instant, sleep_until};

use super::call_gate::CallGate;
use crate::base::text;
use crate::model::vitals::{Trouble, Vital};
use crate::supervisor::stop_reason::StopReason;

pub async fn stalled(gate: &CallGate) -> StopReason {
    let seconds = gate.config.fatigue.silent_seconds.get() as u64;
    let deadline = || gate.seen.lock().active + Duration::from_secs(seconds);
    while Instant::now() < deadline() {
        sleep_until(deadline()).await;
    }
    let reason = format!("it stalled, with no sign of life for {}", text::duration(seconds as i64));
    StopReason::vital(Trouble::Passing(Vital::Fatigue), reason)
}
