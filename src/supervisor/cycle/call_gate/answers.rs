//! What a provider's answers mean for a launch: go on, hold the next call, or stop.
//! It sends no call again: only the brain does, so none is paid twice behind its back.

use jiff::{SignedDuration, Timestamp};

use crate::base::text;
use crate::model::vitals::{Trouble, Vital};
use crate::supervisor::stop_reason::StopReason;

/// A wait that ends sooner is spent within the cycle.
const LONGEST_HOLD: SignedDuration = SignedDuration::from_secs(60);
/// Doubled at each failure in a row, where the provider does not say how long to wait.
const FIRST_HOLD: SignedDuration = SignedDuration::from_millis(250);
const MOST_DOUBLINGS: usize = 6;

pub struct Answers {
    most_errors: usize,
    /// Model calls in a row that failed.
    errors: usize,
    /// Whether a call has left since the last error. Nothing, for a brain whose calls the door does not see.
    has_tried_again: Option<bool>,
    hold_until: Option<Timestamp>,
    /// The status of the last answer, if it was an outage or a rate limit.
    waiting_on: Option<u16>,
}

impl Answers {
    pub fn new(most_errors: usize) -> Self {
        Self { most_errors, errors: 0, has_tried_again: None, hold_until: None, waiting_on: None }
    }

    pub fn call_leaves(&mut self) {
        self.has_tried_again = Some(true);
    }

    pub fn succeeded(&mut self) {
        (self.errors, self.waiting_on) = (0, None);
    }

    /// Gives the reason to stop, if there now is one. `reset` is when the provider says to try again.
    pub fn failed(&mut self, status: u16, reset: Option<Timestamp>, now: Timestamp) -> Option<StopReason> {
        // Subagents' calls that overlap meet one and the same outage.
        let is_same =
            self.waiting_on.is_some() && passes_by_itself(status) && self.has_tried_again == Some(false);
        self.has_tried_again = self.has_tried_again.and(Some(false));
        self.errors += usize::from(!is_same);
        self.waiting_on = Some(status).filter(|status| passes_by_itself(*status));
        let too_many = self.errors >= self.most_errors;
        match status {
            401 => Some(StopReason::vital(
                Trouble::Lasting(Vital::Fievre),
                "the provider refused its key (401)".to_owned(),
            )),
            402 => Some(StopReason::no_credit()),
            _ if self.waiting_on.is_some() => {
                let back_off = FIRST_HOLD * (1 << (self.errors - 1).min(MOST_DOUBLINGS));
                let until = reset.unwrap_or(now + back_off);
                self.hold_until = self.hold_until.max(Some(until));
                let distant = Some(until).filter(|until| *until > now + LONGEST_HOLD);
                (too_many || distant.is_some()).then(|| StopReason::provider_unavailable(status, distant))
            }
            _ => too_many.then(|| {
                let calls = text::count(self.errors as u64, "model call");
                StopReason::vital(
                    Trouble::Passing(Vital::Fievre),
                    format!("{calls} in a row failed, the last with {status}"),
                )
            }),
        }
    }

    /// How long the next call must wait.
    pub fn hold(&self, now: Timestamp) -> Option<std::time::Duration> {
        now.duration_until(self.hold_until?).try_into().ok()
    }

    /// What a launch that has ended badly comes to, if it was waiting for its provider just then.
    pub fn deferral(&self) -> Option<StopReason> {
        self.waiting_on.map(|status| StopReason::provider_unavailable(status, None))
    }
}

/// 501 and 505 say that the request itself will never do.
fn passes_by_itself(status: u16) -> bool {
    matches!(status, 408 | 429 | 500 | 502..=504 | 506..=599)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::CycleState::{Deferred, Failed};

    const NOW: Timestamp = Timestamp::UNIX_EPOCH;

    #[test]
    fn an_outage_holds_calls_ever_longer_then_defers() {
        for status in [429, 500, 502, 503, 504, 529] {
            let mut answers = Answers::new(4);
            let holds = [(); 3].map(|()| {
                assert!(answers.failed(status, None, NOW).is_none());
                answers.hold(NOW).unwrap().as_millis()
            });
            assert_eq!(holds, [250, 500, 1000]);
            let stop = answers.failed(status, None, NOW).unwrap();
            assert_eq!((stop.state, stop.trouble), (Deferred, Some(Trouble::Provider(None))));
        }
    }

    #[test]
    fn the_errors_of_calls_that_overlap_count_once() {
        let mut answers = Answers::new(3);
        let stops = [(); 3].map(|()| {
            (0..8).for_each(|_| answers.call_leaves());
            (0..8).filter_map(|_| answers.failed(529, None, NOW)).count() > 0
        });
        assert_eq!(stops, [false, false, true]);
    }

    #[test]
    fn a_near_reset_is_held_for_and_a_distant_one_defers_at_once() {
        let mut answers = Answers::new(8);
        assert!(answers.failed(429, Some(Timestamp::constant(60, 0)), NOW).is_none());
        assert!(answers.failed(503, None, NOW).is_none());
        assert_eq!(answers.hold(NOW).unwrap().as_secs(), 60);
        let reset = Some(Timestamp::constant(61, 0));
        assert_eq!(answers.failed(503, reset, NOW).unwrap().trouble, Some(Trouble::Provider(reset)));
    }

    #[test]
    fn a_bad_request_is_the_bees_own_fault_even_after_an_outage() {
        let mut answers = Answers::new(3);
        answers.failed(529, None, NOW);
        assert!(answers.deferral().is_some());
        answers.failed(400, None, NOW);
        assert!(answers.deferral().is_none());
        assert_eq!(answers.failed(400, None, NOW).unwrap().state, Failed);
        answers.failed(529, None, NOW);
        answers.succeeded();
        assert!(answers.deferral().is_none());
    }
}
