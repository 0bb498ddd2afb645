//! Decides when the terminal is told that something waits.
//! It says only a count: a notification can show on a locked screen, and outside text has no place in an escape.

use std::collections::HashSet;

use jiff::Timestamp;

use super::context::Context;
use super::context::waiting::Waiting;
use crate::base::language::t;

/// The least time between two notifications.
const CALM_SECONDS: i64 = 10;

#[derive(Default)]
pub struct Notifier {
    last: Timestamp,
    has_news: bool,
}

impl Notifier {
    /// Notes whether anything new concerns this user.
    pub fn compare(&mut self, cx: &Context, before: &[Waiting]) {
        let mut mine = cx.waiting.iter().filter_map(Waiting::own_item).filter(|item| cx.may(item.concerns()));
        let before: HashSet<_> = before.iter().filter_map(Waiting::own_item).collect();
        self.has_news |= mine.any(|item| !before.contains(&item));
    }

    pub fn message(&mut self, cx: &Context) -> Option<String> {
        if !self.has_news || (cx.now.as_second() - self.last.as_second()).abs() < CALM_SECONDS {
            return None;
        }
        *self = Self { last: cx.now, has_news: false };
        let count = cx.waiting.len();
        (count > 0).then(|| t!("{count} in the inbox", "{count} à traiter"))
    }
}
