//! What a bee carries from one cycle to the next: its run of bad cycles, and any rest that they have earned.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::vital::Vital;
use crate::base::language::{t, translate};
use crate::base::text;

/// How many cycles back a result is still recognised as old.
const REMEMBERED: usize = 4;
/// A cycle that leaves only new words is a tenth as stale as one that leaves nothing new at all.
const STALE: u32 = 10;
/// A provider that has come back is found within this time, unless even the first rest is longer.
const LONGEST_PROVIDER_WAIT: SignedDuration = SignedDuration::from_mins(15);

#[derive(Clone, Copy, Debug)]
pub struct Thresholds {
    pub idle_cycles: u32,
    pub failed_cycles: u32,
    /// The first rest. Each one after it is twice as long.
    pub rest: SignedDuration,
    /// How many rests come before sleep.
    pub rests: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rest {
    pub vital: Vital,
    pub reason: String,
    /// Absent for sleep, which lasts until an operatrice resumes the bee.
    pub until: Option<Timestamp>,
}

/// A limit that was enforced.
#[derive(Clone, Debug, PartialEq)]
pub enum Trouble {
    /// A rest may cure it.
    Passing(Vital),
    /// Only a person can.
    Lasting(Vital),
    /// An outage or a rate limit, with its end if that is known. It never leads to sleep.
    Provider(Option<Timestamp>),
    /// A fault of the host or of the provider's account, which a person must repair. It is not held against the bee.
    Host,
}

impl Rest {
    pub fn words(&self, now: Timestamp) -> String {
        let state = self.until.map_or(t!("asleep", "endormie"), |until| {
            t!("resting for {}", "au repos pour {}", text::duration(until.as_second() - now.as_second()))
        });
        t!("{state} with {}: {}", "{state}, {} : {}", self.vital, translate(&self.reason))
    }
}

impl Trouble {
    pub fn vital(&self) -> Vital {
        match self {
            Self::Passing(vital) | Self::Lasting(vital) => *vital,
            Self::Provider(_) | Self::Host => Vital::Fievre,
        }
    }
}

#[derive(Debug)]
pub enum Outcome {
    /// The mission, or this round of its schedule, is done.
    Finished,
    /// It ended well, with digests of what it changed, if anything, and of its report.
    Worked {
        changes: Option<String>,
        report: String,
    },
    Failed,
    Stopped(Trouble, String),
}

/// A stored format: add fields, and rename none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Condition {
    rest: Option<Rest>,
    /// Rests since the last progress.
    rests: u32,
    failures: u32,
    staleness: u32,
    recent: Vec<String>,
    /// The rest is only a wait for the hour to pass.
    paced: bool,
    /// The rest is a sleep for a fault of the host.
    host_fault: bool,
    /// Rests in a row that were only waits for its provider.
    provider_waits: u32,
}

impl Condition {
    pub fn rest(&self, now: Timestamp) -> Option<&Rest> {
        self.rest.as_ref().filter(|rest| rest.until.is_none_or(|until| now < until))
    }

    pub fn after(&mut self, outcome: Outcome, limits: Thresholds, now: Timestamp) {
        (self.rest, self.paced, self.host_fault) = (None, false, false);
        if !matches!(outcome, Outcome::Stopped(..)) {
            self.provider_waits = 0;
        }
        match outcome {
            Outcome::Finished => *self = Self::default(),
            Outcome::Worked { changes, report } => {
                let new = |digest: &String| !self.recent.contains(digest);
                if changes.as_ref().is_some_and(new) {
                    (self.staleness, self.rests) = (0, 0);
                } else {
                    self.staleness += if new(&report) { 1 } else { STALE };
                }
                self.failures = 0;
                self.recent.splice(..0, changes.into_iter().chain([report]));
                self.recent.truncate(2 * REMEMBERED);
                if self.staleness >= limits.idle_cycles * STALE {
                    self.record_trouble(
                        Trouble::Passing(Vital::Vertige),
                        "its cycles change nothing".into(),
                        limits,
                        now,
                    );
                }
            }
            Outcome::Failed => {
                self.failures += 1;
                if self.failures >= limits.failed_cycles {
                    let reason = format!("{} cycles in a row have failed", self.failures);
                    self.record_trouble(Trouble::Passing(Vital::Fievre), reason, limits, now);
                }
            }
            Outcome::Stopped(trouble, reason) => self.record_trouble(trouble, reason, limits, now),
        }
    }

    pub fn record_trouble(&mut self, trouble: Trouble, reason: String, limits: Thresholds, now: Timestamp) {
        let back_off = |rests: u32| limits.rest.saturating_mul(1 << rests.min(20));
        let until = match trouble {
            Trouble::Passing(_) if self.rests < limits.rests => now.saturating_add(back_off(self.rests)).ok(),
            Trouble::Passing(_) | Trouble::Lasting(_) | Trouble::Host => None,
            Trouble::Provider(None) => {
                let longest = LONGEST_PROVIDER_WAIT.max(limits.rest);
                now.saturating_add(back_off(self.provider_waits).min(longest)).ok()
            }
            // Rests are looked at to the second.
            Trouble::Provider(Some(time)) => {
                Timestamp::from_second(time.as_second() + i64::from(time.subsec_nanosecond() > 0)).ok()
            }
        };
        (self.paced, self.host_fault) = (false, trouble == Trouble::Host);
        self.rests += u32::from(matches!(trouble, Trouble::Passing(_) | Trouble::Lasting(_)));
        self.provider_waits =
            if matches!(trouble, Trouble::Provider(_)) { self.provider_waits + 1 } else { 0 };
        self.rest = Some(Rest { vital: trouble.vital(), reason, until });
    }

    /// Whether it has waited for its provider more often than a bee rests before it sleeps.
    pub fn has_waited_often(&self, limits: Thresholds) -> bool {
        self.provider_waits > limits.rests
    }

    /// That, or it must now wait for over a day.
    pub fn has_waited_long(&self, limits: Thresholds, now: Timestamp) -> bool {
        let until = self.rest.as_ref().and_then(|rest| rest.until).filter(|_| self.provider_waits > 0);
        self.has_waited_often(limits) || until.is_some_and(|until| until.duration_since(now).as_hours() >= 24)
    }

    pub fn has_host_fault(&self) -> bool {
        self.host_fault
    }

    /// A wait that says nothing against the bee, and so never leads to sleep.
    pub fn pace(&mut self, reason: String, until: Timestamp) {
        self.rest = Some(Rest { vital: Vital::Fatigue, reason, until: Some(until) });
        (self.paced, self.host_fault) = (true, false);
    }

    pub fn end_pacing(&mut self) {
        self.rest.take_if(|_| self.paced);
    }

    /// A rest that began while the clock was ahead would last until the clock got there again. Sleep stays.
    pub fn end_timed_rest(&mut self) {
        self.rest.take_if(|rest| rest.until.is_some());
    }

    /// What the next cycle is told, in time to act on it.
    pub fn words(&self) -> Vec<String> {
        let mut words = Vec::new();
        let earned = !self.paced && self.provider_waits == 0;
        if let Some(Rest { vital, reason, .. }) = self.rest.as_ref().filter(|_| earned) {
            words.push(format!(
                "{vital}: you were made to rest, because {reason}. If it goes on, you will be put to sleep."
            ));
        }
        if self.staleness >= STALE {
            words.push(
                "Vertige: your last cycles changed nothing in your workspace or your carnet. If the mission is done, \
                 finish it. If you are stuck, ask the operatrice. More such cycles will make you rest."
                    .to_owned(),
            );
        }
        if self.failures > 0 {
            words.push(
                "Fièvre: your last cycle failed. Look for the cause before you try the same thing again; more \
                 failures will make you rest."
                    .to_owned(),
            );
        }
        words
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMITS: Thresholds =
        Thresholds { idle_cycles: 3, failed_cycles: 2, rest: SignedDuration::from_secs(60), rests: 2 };
    const NOW: Timestamp = Timestamp::UNIX_EPOCH;

    fn worked(changes: Option<impl ToString>, report: impl ToString) -> Outcome {
        Outcome::Worked { changes: changes.map(|digest| digest.to_string()), report: report.to_string() }
    }

    /// After each cycle: `.` for nothing, `t` for told, the minutes of a rest, or `z` for sleep.
    fn course(outcomes: impl IntoIterator<Item = Outcome>) -> String {
        let mut condition = Condition::default();
        let state = |outcome| {
            condition.after(outcome, LIMITS, NOW);
            match condition.rest(NOW) {
                Some(rest) => rest.until.map_or("z".into(), |until| (until.as_second() / 60).to_string()),
                None => if condition.words().is_empty() { "." } else { "t" }.to_owned(),
            }
        };
        outcomes.into_iter().map(state).collect()
    }

    #[test]
    fn cycles_that_change_nothing_are_told_then_rest_longer_then_sleep() {
        assert_eq!(course((0..6).map(|_| worked(None::<u8>, "same"))), ".tt12z");
        assert_eq!(course((0..8).map(|cycle| worked(Some(cycle % 2), "same"))), "..tt12zz");
    }

    #[test]
    fn new_words_alone_only_put_it_off() {
        let course = course((0..32).map(|cycle| worked(None::<u8>, cycle)));
        assert!(course.starts_with(".........t") && course.ends_with("t12z"), "{course}");
    }

    #[test]
    fn progress_clears_the_record() {
        assert_eq!(course((0..5).map(|cycle| worked(Some(cycle), "same"))), ".....");
        assert_eq!(
            course([Outcome::Failed, Outcome::Failed, worked(Some(1), ""), Outcome::Failed, Outcome::Failed]),
            "t1.t1"
        );
    }

    #[test]
    fn a_lasting_trouble_sleeps_at_once_and_a_known_wait_is_kept() {
        let halted = |trouble| Outcome::Stopped(trouble, String::new());
        assert_eq!(course([halted(Trouble::Lasting(Vital::Fievre))]), "z");
        let reset = Trouble::Provider(Some(Timestamp::constant(540, 0)));
        assert_eq!(course([(); 4].map(|()| halted(reset.clone()))), "9999");
    }

    #[test]
    fn an_outage_backs_off_to_a_quarter_of_an_hour_and_is_not_held_against_the_bee() {
        let outage = || Outcome::Stopped(Trouble::Provider(None), String::new());
        let after = [Outcome::Failed, outage(), Outcome::Failed];
        assert_eq!(course((0..6).map(|_| outage()).chain(after)), "12481515t11");
        let mut condition = Condition::default();
        let long = [(); 3].map(|()| {
            condition.after(outage(), LIMITS, NOW);
            condition.has_waited_long(LIMITS, NOW)
        });
        assert_eq!((long, condition.words()), ([false, false, true], Vec::new()));
    }

    #[test]
    fn a_reset_that_is_over_a_day_away_is_a_long_wait_at_once() {
        let is_long = |hours| {
            let (mut condition, reset) = (Condition::default(), NOW + SignedDuration::from_hours(hours));
            condition.record_trouble(Trouble::Provider(Some(reset)), String::new(), LIMITS, NOW);
            condition.has_waited_long(LIMITS, NOW)
        };
        assert_eq!([5, 25].map(is_long), [false, true]);
    }

    #[test]
    fn a_fault_of_the_host_sleeps_at_once_and_does_not_lengthen_the_next_rest() {
        let stopped = |trouble| Outcome::Stopped(trouble, String::new());
        assert_eq!(course([Trouble::Host, Trouble::Passing(Vital::Fievre)].map(stopped)), "z1");
        let mut condition: Condition = serde_json::from_str(r#"{"rests":1,"paced":false}"#).unwrap();
        for (trouble, host_fault) in [(Trouble::Host, true), (Trouble::Lasting(Vital::Fievre), false)] {
            condition.record_trouble(trouble, "it cannot fly".into(), LIMITS, NOW);
            assert_eq!(condition.has_host_fault(), host_fault);
        }
    }
}
