//! Notices a clock that jumps. One that goes back leaves no schedule waiting for a far date, and one that leaps ahead
//! costs no log.

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};

use crate::base::text;
use crate::model::alert_subject::AlertSubject;
use crate::model::records::Severity;
use crate::ruche::Ruche;
use crate::supervisor::events::NewAlert;
use crate::supervisor::swarmlets;

/// A host may well be off, or asleep, for less. It is also how long a leap is doubted.
const LEAP: SignedDuration = SignedDuration::from_hours(7 * 24);
/// A smaller step back delays nothing that anybody would notice.
const STEP_BACK: SignedDuration = SignedDuration::from_secs(60);
const SAVE_EVERY: SignedDuration = SignedDuration::from_hours(1);

#[derive(Default)]
pub struct ClockWatch {
    seen: Option<Timestamp>,
    saved: Option<Timestamp>,
    leapt: Option<Timestamp>,
    /// At the last look, in seconds. It counts the host's sleep, and follows no clock.
    uptime: u64,
}

impl ClockWatch {
    /// The time, unless it is too doubtful to remove anything by.
    pub fn trusted(&self, now: Timestamp) -> Option<Timestamp> {
        let is_steady = self.seen.is_some_and(|seen| seen.duration_until(now) < LEAP);
        (is_steady && self.leapt.is_none_or(|leapt| leapt + LEAP <= now)).then_some(now)
    }

    /// Says whether the clock has jumped. After a failure, the next look finds the same jump.
    pub fn look(&mut self, ruche: &Ruche) -> Result<bool> {
        let (now, is_start) = (ruche.db.now(), self.seen.is_none());
        let (seen, mut leapt) = match is_start {
            true => (ruche.clock().last_seen()?, ruche.clock().last_leap()?),
            false => (self.seen, self.leapt),
        };
        let gap = seen.map_or(SignedDuration::ZERO, |seen| seen.duration_until(now));
        // An earlier format does not say what the clock did.
        let went_back = gap < -STEP_BACK || seen.is_none();
        let was_ahead = seen.is_none() || leapt.is_some_and(|leapt| leapt > now + STEP_BACK);
        let uptime = sysinfo::System::uptime().unwrap_or_default();
        let was_away = is_start || uptime.saturating_sub(self.uptime) >= LEAP.as_secs().unsigned_abs();
        leapt = if gap >= LEAP { Some(now) } else { leapt.filter(|leapt| *leapt <= now + STEP_BACK) };
        let has_jumped = went_back || gap >= LEAP;
        if has_jumped {
            ruche.db.atomically(|| {
                if went_back {
                    rewind(ruche, seen.is_some())?;
                }
                if was_ahead {
                    ruche.clock().bring_spending_back()?;
                }
                alert(gap, was_away).iter().try_for_each(|alert| alert.raise(ruche))?;
                ruche.clock().note(leapt)
            })?;
            self.saved = Some(now);
        }
        (self.seen, self.leapt, self.uptime) = (Some(now), leapt, uptime);
        if self.saved.is_none_or(|saved| saved + SAVE_EVERY <= now) {
            self.saved = Some(now);
            ruche.db.without_waiting(|| ruche.clock().note(leapt))?;
        }
        Ok(has_jumped)
    }
}

fn rewind(ruche: &Ruche, ends_rests: bool) -> Result<()> {
    ruche.clock().rewind()?;
    for swarmlet in ruche.swarmlets().list()? {
        ruche.swarmlets().set_due(
            &swarmlet.name,
            swarmlet.due.min(swarmlets::next_due(&swarmlet.terms, ruche.db.now())),
        )?;
    }
    for bee in ruche.bees().names()?.iter().filter(|_| ends_rests) {
        let mut condition = ruche.bees().condition(bee)?;
        condition.end_timed_rest();
        ruche.bees().set_condition(bee, &condition)?;
    }
    Ok(())
}

fn alert(gap: SignedDuration, was_away: bool) -> Option<NewAlert> {
    let days = text::count(gap.as_hours().unsigned_abs() / 24, "day");
    let (severity, message) = match gap.is_negative() {
        _ if gap.abs() < LEAP => return None,
        true => {
            (Severity::Warning, format!("The clock has gone back by {days}. Schedules follow the new time."))
        }
        // The host may only have been off, or asleep.
        false => (
            if was_away { Severity::Notice } else { Severity::Warning },
            format!("The clock has moved ahead by {days}. For a week, no log is removed for its age."),
        ),
    };
    let next_step = "Check this host's date, and its time service.".to_owned();
    Some(NewAlert { severity, subject: AlertSubject::Clock, message, next_step })
}
