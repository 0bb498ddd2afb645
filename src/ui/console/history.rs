//! The older pages of a list whose live part is only the latest page and the rows that are still open.
//! The supervisor never pushes a change to an older row, so this reads those rows again while their tab is open.

use std::collections::BTreeSet;
use std::mem::take;

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::context::Context;
use super::context::fetched::{self, REREAD_SECONDS};
use super::context::lists::{Listed, Listing};
use super::pane::TabEvent;
use crate::protocol::{PAGE, Request, Snapshot, join};

const PAGE_OF_IDS: i64 = PAGE as i64;

/// A kind of row that the supervisor lists by pages, newest first.
pub trait Paged: Listed + Clone + DeserializeOwned {
    fn number(&self) -> i64;
    fn live(snapshot: &Snapshot) -> &[Self];
    fn page_before(number: i64) -> Request;
}

pub struct History<T> {
    /// The live rows and the older ones, newest first. Empty until an older page is wanted.
    rows: Vec<T>,
    /// Which of `rows` the live state holds.
    live: BTreeSet<i64>,
    /// The numbers before which a further page has been asked for.
    edges: Vec<i64>,
    awaited: Vec<Awaited>,
    /// The next rereading in turn starts below this number.
    sweep: i64,
    reread: Timestamp,
}

struct Awaited {
    before: i64,
    /// False for a rereading, which never makes the list longer.
    extends: bool,
}

impl<T> Default for History<T> {
    fn default() -> Self {
        Self {
            rows: Vec::new(),
            live: BTreeSet::new(),
            edges: Vec::new(),
            awaited: Vec::new(),
            sweep: i64::MAX,
            reread: Timestamp::UNIX_EPOCH,
        }
    }
}

impl<T: Paged> History<T> {
    pub fn rows<'a>(&'a self, cx: &'a Context) -> &'a [T] {
        if self.rows.is_empty() { T::live(&cx.live) } else { &self.rows }
    }

    pub fn current<'a>(&'a self, cx: &'a Context) -> Option<&'a T> {
        cx.lists.current(self.rows(cx))
    }

    pub fn listing(&self, cx: &Context) -> Listing {
        cx.lists.listing(self.rows(cx), self.current(cx))
    }

    pub fn update(&mut self, cx: &mut Context, event: TabEvent) -> Vec<Request> {
        let known = self.awaited.len();
        match event {
            TabEvent::PickMoved => self.extend(cx),
            _ if self.rows.is_empty() => {}
            TabEvent::LiveChanged => self.follow_live(cx),
            TabEvent::Tick => self.reread_in_turn(cx),
            TabEvent::Answer(request, outcome) => self.receive(cx, request, outcome),
            TabEvent::Left => *self = Self::default(),
            TabEvent::UserActed => {}
        }
        self.awaited.iter().skip(known).map(|awaited| T::page_before(awaited.before)).collect()
    }

    /// Takes rows from anywhere in history, which are then kept up to date like the others.
    pub fn add(&mut self, cx: &Context, mut rows: Vec<T>) {
        if self.rows.is_empty() {
            self.follow_live(cx);
        }
        rows.retain(|row| !self.live.contains(&row.number()));
        join(&mut rows, take(&mut self.rows), T::number);
        self.rows = rows;
    }

    /// Asks for the next page, once the pick has reached the end of what is here.
    fn extend(&mut self, cx: &Context) {
        let numbers: Vec<i64> = self.rows(cx).iter().map(T::number).collect();
        // Ids have no gaps, so a gap marks the rows that are only here because they are still open.
        let gap = numbers.windows(2).find(|pair| pair[0] - 1 != pair[1]).map(|pair| pair[0]);
        let Some(edge) = gap.or(numbers.last().copied()) else { return };
        let listing = self.listing(cx);
        let at_bottom = listing.picked.is_none_or(|at| at + 1 == listing.ids.len());
        let reached = at_bottom || self.current(cx).is_some_and(|row| row.number() <= edge);
        if reached && numbers.len() >= PAGE && edge > 1 && !self.edges.contains(&edge) {
            self.follow_live(cx);
            self.edges.push(edge);
            self.awaited.push(Awaited { before: edge, extends: true });
        }
    }

    /// A row that leaves the live state has often just closed, and the update does not say how: it is read at once.
    fn follow_live(&mut self, cx: &Context) {
        let mut rows = T::live(&cx.live).to_vec();
        let was_live = std::mem::replace(&mut self.live, rows.iter().map(T::number).collect());
        join(&mut rows, take(&mut self.rows), T::number);
        self.rows = rows;
        let departed: Vec<i64> = was_live.difference(&self.live).copied().collect();
        let mut covered_from = i64::MAX;
        for number in departed.into_iter().rev() {
            if number < covered_from {
                covered_from = self.reread_from(number);
            }
        }
    }

    /// Some changes never show in the live state, as when a mission is retried and rejected between two updates.
    /// Each turn reads the next page and the one around the pick, so its cost does not grow with the list.
    fn reread_in_turn(&mut self, cx: &Context) {
        if !self.awaited.is_empty() || (cx.now.as_second() - self.reread.as_second()).abs() < REREAD_SECONDS {
            return;
        }
        self.reread = cx.now;
        let mut older = self.rows.iter().map(T::number).filter(|number| !self.live.contains(number));
        let Some(next) = older.clone().find(|number| *number < self.sweep).or_else(|| older.next()) else {
            return;
        };
        self.sweep = self.reread_from(next);
        if let Some(picked) = self.current(cx).map(T::number)
            && !self.live.contains(&picked)
            && !(self.sweep..=next).contains(&picked)
        {
            self.reread_from(picked + PAGE_OF_IDS / 2);
        }
    }

    /// Asks for the page that starts at `newest`, and gives the lowest number that it is sure to cover.
    fn reread_from(&mut self, newest: i64) -> i64 {
        let before = newest + 1;
        self.awaited.push(Awaited { before, extends: false });
        before - PAGE_OF_IDS
    }

    fn receive(&mut self, cx: &mut Context, request: &Request, outcome: Result<Value, String>) {
        let Some(at) = self.awaited.iter().position(|awaited| T::page_before(awaited.before) == *request)
        else {
            return;
        };
        let Awaited { before, extends } = self.awaited.remove(at);
        match outcome.and_then(fetched::decode::<Vec<T>>) {
            Ok(mut page) => {
                let is_held =
                    |number: i64| self.rows.binary_search_by(|row| number.cmp(&row.number())).is_ok();
                // The live state is never older than an answer for long, so its rows win.
                page.retain(|row| !self.live.contains(&row.number()) && (extends || is_held(row.number())));
                join(&mut page, take(&mut self.rows), T::number);
                self.rows = page;
            }
            Err(problem) if extends => {
                self.edges.retain(|edge| *edge != before);
                cx.complain(problem);
            }
            // Its turn comes again.
            Err(_) => {}
        }
    }
}
