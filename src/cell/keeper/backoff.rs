//! How long to wait before starting a Gateway again, and when to give up.
//! It reads no clock.

use std::time::Duration;

/// Faults in a row.
pub(super) const TRIES: u32 = 5;
/// A run this long was healthy, so the faults before it no longer count.
const HEALTHY_RUN: Duration = Duration::from_secs(15 * 60);

#[derive(Default)]
pub(super) struct Backoff {
    faults: u32,
}

impl Backoff {
    /// The pause before the next start; none means giving up.
    pub(super) fn after_fault(&mut self, ran_for: Duration) -> Option<Duration> {
        self.faults = if ran_for >= HEALTHY_RUN { 1 } else { self.faults + 1 };
        (self.faults < TRIES).then(|| Duration::from_secs(1 << (self.faults - 1)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cell::keeper::monitor::LONGEST_SILENCE;

    fn pauses<const N: usize>(runs: [Duration; N]) -> [Option<u64>; N] {
        let mut backoff = Backoff::default();
        runs.map(|run| backoff.after_fault(run).map(|pause| pause.as_secs()))
    }

    #[test]
    fn pauses_double_until_the_fifth_fault_even_for_a_gateway_that_hangs() {
        for run in [Duration::ZERO, LONGEST_SILENCE] {
            assert_eq!(pauses([run; 5]), [Some(1), Some(2), Some(4), Some(8), None]);
        }
    }

    #[test]
    fn a_steady_run_forgives_earlier_faults() {
        let short = Duration::from_secs(60);
        assert_eq!(pauses([short, short, short, HEALTHY_RUN, short]), [1, 2, 4, 1, 2].map(Some));
    }
}
