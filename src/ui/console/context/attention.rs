//! When the user last looked. A console that is left open is not being looked at.
//! It reads no file and no clock.

use jiff::{SignedDuration, Timestamp};

/// With no key for this long, she has gone.
const ABSENCE: SignedDuration = SignedDuration::from_mins(15);
/// How far back a first look goes.
const FIRST_LOOK: SignedDuration = SignedDuration::from_hours(24);

#[derive(Clone, Copy)]
pub struct Attention {
    /// When her latest absence began.
    pub since: Timestamp,
    /// Her last key, or else the opening of this console.
    pub last_seen: Timestamp,
}

impl Attention {
    pub fn new(last_look: Option<Timestamp>, now: Timestamp) -> Self {
        let since = last_look.unwrap_or(now.checked_sub(FIRST_LOOK).unwrap_or(now));
        Self { since: since.min(now), last_seen: now }
    }

    /// So that the figures are those of her absence before she touches a key.
    pub fn tick(&mut self, now: Timestamp) {
        if now.duration_since(self.last_seen) >= ABSENCE {
            self.since = self.last_seen;
        }
    }
}
