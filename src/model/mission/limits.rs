//! How much a mission may run: its cycles, retries, schedule and budget.

use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use croner::Cron;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

const MOST_CYCLES: u32 = 10_000;
const MOST_MINUTES: u32 = 24 * 60;
const MOST_RETRIES: u32 = 100;
const DEFAULT_MENDS: u32 = 2;
const MOST_MENDS: u32 = 20;
const MOST_TOKENS: u64 = 1_000_000_000_000;
const MOST_DOLLARS: f64 = 1e9;
const LONGEST_SCHEDULE: usize = 200;

/// With a schedule, they hold for each round of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    pub cycles: u32,
    /// For each cycle.
    pub minutes: u32,
    /// How many failed cycles do not count.
    #[serde(default)]
    pub retries: u32,
    /// A cron line, in the host's time zone.
    pub schedule: Option<String>,
    /// Absent for the ruche's default, like `dollars`.
    pub tokens: Option<u64>,
    pub dollars: Option<f64>,
    /// Its cycles may find nothing to do, without Vertige.
    #[serde(default)]
    pub may_idle: bool,
    /// Absent unless the front matter states it, so that earlier approvals read the same.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mends: Option<u32>,
}

/// The cycles of one round so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub runs: u32,
    pub failed: u32,
}

impl Limits {
    pub fn check(&self) -> Result<()> {
        ensure!((1..=MOST_CYCLES).contains(&self.cycles), "cycles must be from 1 to {MOST_CYCLES}");
        ensure!((1..=MOST_MINUTES).contains(&self.minutes), "minutes must be from 1 to {MOST_MINUTES}");
        ensure!(self.retries <= MOST_RETRIES, "retries must be at most {MOST_RETRIES}");
        ensure!(self.mends() <= MOST_MENDS, "mends must be from 0 to {MOST_MENDS}");
        ensure!(
            self.tokens.is_none_or(|tokens| (1..=MOST_TOKENS).contains(&tokens)),
            "tokens must be above 0, and at most {MOST_TOKENS}"
        );
        ensure!(
            self.dollars.is_none_or(|usd| usd > 0.0 && usd <= MOST_DOLLARS),
            "dollars must be above 0, and at most {MOST_DOLLARS}"
        );
        self.next_round(Timestamp::UNIX_EPOCH, TimeZone::UTC).map(drop)
    }

    /// How many times a red check goes back to the bee.
    pub fn mends(&self) -> u32 {
        self.mends.unwrap_or(DEFAULT_MENDS)
    }

    /// The number of the next cycle, from 1, if these limits cover one more.
    pub fn next_run(&self, tally: Tally) -> Option<u32> {
        Some(tally.runs - tally.failed.min(self.retries) + 1).filter(|run| *run <= self.cycles)
    }

    /// The first time of the schedule after `time`. So however many were missed, one round makes up for them.
    pub fn next_round(&self, time: Timestamp, zone: TimeZone) -> Result<Option<Timestamp>> {
        self.schedule.as_deref().map(|schedule| next_time(schedule, time, zone)).transpose()
    }
}

/// The first time of a cron line after `time`.
pub fn next_time(schedule: &str, time: Timestamp, zone: TimeZone) -> Result<Timestamp> {
    ensure!(schedule.len() <= LONGEST_SCHEDULE, "the schedule is over {LONGEST_SCHEDULE} bytes; shorten it");
    let next = Cron::from_str(schedule)
        .and_then(|cron| cron.find_next_occurrence(&time.to_zoned_datetime(zone), false));
    let next = next.with_context(|| {
        format!("the schedule `{schedule}` must be a cron line, such as `0 6 * * MON-FRI`")
    })?;
    Ok(next.timestamp())
}

#[cfg(test)]
impl Limits {
    pub fn example() -> Self {
        Self {
            cycles: 2,
            minutes: 5,
            retries: 0,
            schedule: None,
            tokens: None,
            dollars: None,
            may_idle: false,
            mends: None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scheduled(line: &str) -> Limits {
        Limits { schedule: Some(line.into()), ..Limits::example() }
    }

    #[test]
    fn a_retry_gives_back_only_a_failed_cycle() {
        let limits = Limits { retries: 1, ..Limits::example() };
        let next = |(runs, failed)| limits.next_run(Tally { runs, failed });
        assert_eq!(
            [(0, 0), (1, 1), (2, 0), (2, 2), (3, 3)].map(next),
            [Some(1), Some(1), None, Some(2), None]
        );
    }

    #[test]
    fn a_schedule_follows_the_hosts_clock_through_a_change_of_time() {
        let paris = TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
        let next = |line, time: &str| {
            scheduled(line).next_round(time.parse().unwrap(), paris.clone()).unwrap().unwrap().to_string()
        };
        assert_eq!(next("0 6 * * *", "2026-03-28T05:00:00Z"), "2026-03-29T04:00:00Z");
        assert_eq!(next("30 2 * * *", "2026-10-25T00:30:00Z"), "2026-10-26T01:30:00Z");
    }

    #[test]
    fn a_schedule_that_never_comes_is_refused() {
        for line in ["", "daily", "0 0 30 2 *", "61 * * * *"] {
            assert!(scheduled(line).check().is_err(), "{line}");
        }
    }
}
