//! Has the supervisor apply the list's filter to all of history, with each mission's text and changed files.
//! One request is out at a time, and each covers a short stretch, so neither typing nor a long history holds up a key.

use std::collections::HashMap;

use crate::base::language::is_french;
use crate::model::ids::MissionId;
use crate::protocol::{Mission, MissionMatches, MissionSearch, PAGE, Request};
use crate::ui::console::context::Context;
use crate::ui::console::context::fetched;
use crate::ui::console::context::lists::{Found, Listed};
use crate::ui::console::history::History;
use crate::ui::console::pane::TabEvent;

#[derive(Default)]
pub struct Search {
    /// The filter that was last answered.
    words: String,
    /// Where the search would go on.
    next: Option<MissionId>,
    /// It goes on until it has found this many.
    wanted: usize,
    awaited: Option<MissionSearch>,
    files: HashMap<MissionId, String>,
    /// A mission has changed since the newest stretch was searched.
    is_stale: bool,
    must_refresh: bool,
}

impl Search {
    pub fn matched_file(&self, mission: MissionId) -> Option<&str> {
        self.files.get(&mission).map(String::as_str)
    }

    /// Gives the event back, if the history needs it too.
    pub fn take<'a>(
        &mut self,
        cx: &mut Context,
        history: &mut History<Mission>,
        event: TabEvent<'a>,
    ) -> Option<TabEvent<'a>> {
        let found = cx.lists.of(Mission::LIST).found.as_ref().map(|found| found.ids.len());
        match (event, found) {
            (TabEvent::Answer(Request::MissionSearch(request), outcome), _) => {
                if self.awaited.take_if(|awaited| awaited == request).is_some() {
                    self.receive(cx, history, request, outcome.and_then(fetched::decode));
                }
                None
            }
            (TabEvent::PickMoved, Some(found)) => {
                let listing = history.listing(cx);
                if listing.picked.is_none_or(|at| at + 1 == listing.ids.len()) {
                    self.wanted = found + PAGE;
                }
                None
            }
            (event, _) => {
                self.is_stale |= found.is_some() && matches!(event, TabEvent::LiveChanged);
                self.must_refresh |= self.is_stale && matches!(event, TabEvent::Tick);
                Some(event)
            }
        }
    }

    pub fn next_request(&mut self, cx: &mut Context, history: &mut History<Mission>) -> Option<Request> {
        let words = cx.lists.of(Mission::LIST).filter.clone();
        if words.is_empty() && !self.words.is_empty() {
            self.end(cx, history);
        }
        if words.is_empty() || self.awaited.is_some() || !cx.connected {
            return None;
        }
        let found = cx.lists.change(Mission::LIST).found.as_mut();
        let goes_on =
            self.next.is_some() && found.as_ref().is_some_and(|found| found.ids.len() < self.wanted);
        found.into_iter().for_each(|found| found.is_searching = goes_on);
        let before = if words != self.words || self.must_refresh {
            (self.is_stale, self.must_refresh) = (false, false);
            None
        } else {
            Some(self.next.filter(|_| goes_on)?)
        };
        Some(self.awaited.insert(MissionSearch { words, before, french: is_french() }).clone().into())
    }

    /// The rows that were found go, since they would leave gaps in the list.
    fn end(&mut self, cx: &mut Context, history: &mut History<Mission>) {
        *self = Self { awaited: self.awaited.take(), ..Self::default() };
        *history = History::default();
        cx.lists.change(Mission::LIST).found = None;
    }

    fn receive(
        &mut self,
        cx: &mut Context,
        history: &mut History<Mission>,
        request: &MissionSearch,
        answer: Result<MissionMatches, String>,
    ) {
        if request.words != cx.lists.of(Mission::LIST).filter {
            return;
        }
        if request.words != self.words || answer.is_err() {
            self.end(cx, history);
            (self.words, self.wanted, self.next) = (request.words.clone(), PAGE, Some(MissionId(i64::MAX)));
        }
        let MissionMatches { missions, next } = match answer {
            Ok(matches) => matches,
            Err(problem) => return cx.complain(problem),
        };
        // A refresh covers only the newest stretch, and leaves the older ones as they were found.
        self.next = self.next.min(next);
        let Found { ids, is_whole, .. } = cx.lists.change(Mission::LIST).found.get_or_insert_default();
        if request.before.is_none() {
            ids.retain(|id| id.parse().ok() < next);
        }
        ids.extend(missions.iter().map(|found| found.mission.id()));
        *is_whole = self.next.is_none();
        self.files.extend(
            missions.iter().filter_map(|found| Some((found.mission.id, found.matched_file.clone()?))),
        );
        history.add(cx, missions.into_iter().map(|found| found.mission).collect());
    }
}
