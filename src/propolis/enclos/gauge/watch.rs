//! Looks at one enclos ten times a second, and measures it when it has changed.
//! A slow measurement runs on a thread of its own, so it never delays that of another enclos.

use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::task::spawn_blocking;
use tokio::time::{Instant, MissedTickBehavior, interval_at};

use super::usage::{Gauge, INTERVAL};
use crate::propolis::enclos::contrat::Limits;
use crate::propolis::enclos::exit::Exceeded;

/// A quick look does not see swapped pages, so even an enclos that looks the same is measured this often.
const LONGEST_UNMEASURED: Duration = Duration::from_secs(10);

/// Returns once the enclos is over a limit, and fails if it cannot be measured.
pub async fn watch(mut gauge: impl Gauge, limits: Limits) -> Result<Exceeded> {
    let mut ticks = interval_at(next_shared_tick(), INTERVAL);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Skip);
    let mut measured = Instant::now();
    loop {
        let now = ticks.tick().await;
        if !gauge.may_have_changed() && now < measured + LONGEST_UNMEASURED {
            continue;
        }
        measured = now;
        let usage;
        (usage, gauge) = spawn_blocking(move || (gauge.measure(limits), gauge)).await?;
        if let Some(exceeded) =
            usage.context("it was killed, since its use of memory cannot be measured")?.over(limits)
        {
            return Ok(exceeded);
        }
    }
}

/// All gauges tick together, so that the supervisor wakes once for all of them.
fn next_shared_tick() -> Instant {
    static FIRST: LazyLock<Instant> = LazyLock::new(Instant::now);
    *FIRST + INTERVAL * (FIRST.elapsed().div_duration_f64(INTERVAL) as u32 + 1)
}
