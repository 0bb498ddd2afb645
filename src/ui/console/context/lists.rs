//! Each list's filter, order, picked row and marks.
//! A row is picked by its id, so a list that moves never changes the pick.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt::Display;

use crate::base::filter::Filter;
use crate::base::language::{Words, term};
use crate::base::text;
use crate::model::ids::MissionId;

/// Two tabs that show the same list share its pick, filter and order.
pub type ListId = &'static str;

/// Its pick is the bee that a command acts on, where the pane names none.
pub const BEES: ListId = "bees";

pub const BY_STATE: Words = Words("state", "état");
pub const BY_BEE: Words = Words("bee", "abeille");

/// A kind of row.
pub trait Listed: Sized + 'static {
    const LIST: ListId;
    /// The live state holds only its latest rows.
    const PAGED: bool = false;
    const SORTS: &[Sort<Self>];
    fn id(&self) -> String;
    /// What a filter looks in.
    fn words(&self) -> String;

    /// The mission that a mark on this row stands for. Without one, it takes no mark.
    fn mark(&self) -> Option<MissionId> {
        None
    }
}

pub type Sort<T> = (Words, fn(&T) -> SortKey);

/// Amounts come largest first, and names from A to Z.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum SortKey {
    Amount(Reverse<u64>),
    Name(String),
}

impl SortKey {
    pub fn name(value: impl Display) -> Self {
        Self::Name(text::fold(term(&value.to_string())))
    }

    pub fn amount(value: u64) -> Self {
        Self::Amount(Reverse(value))
    }
}

/// Each value as the protocol spells it, and as the screen does.
pub fn filter_words(values: &[&dyn Display]) -> String {
    values.iter().map(ToString::to_string).map(|value| format!("{value} {} ", term(&value))).collect()
}

#[derive(Default)]
pub struct ListState {
    pub picked: Option<String>,
    pub filter: String,
    /// Which of `SORTS`. Nothing is the supervisor's own order.
    pub sort: Option<usize>,
    pub reversed: bool,
    /// A filter hides marked rows, and leaves them marked.
    pub marked: BTreeSet<MissionId>,
    /// The supervisor's answer to the filter, for a list that it searches. The rows' own words serve until it comes.
    pub found: Option<Found>,
}

#[derive(Default)]
pub struct Found {
    pub ids: HashSet<String>,
    /// All of history has been searched.
    pub is_whole: bool,
    pub is_searching: bool,
}

#[derive(Default)]
pub struct Lists(HashMap<ListId, ListState>);

/// A list as it is on screen, whatever its rows are.
pub struct Listing {
    pub list: ListId,
    pub ids: Vec<String>,
    /// For each of `ids`.
    pub marks: Vec<Option<MissionId>>,
    pub picked: Option<usize>,
    pub sorts: usize,
}

impl Listing {
    pub fn picked_id(mut self) -> Option<String> {
        Some(self.ids.swap_remove(self.picked?))
    }
}

impl Lists {
    pub fn of(&self, list: ListId) -> &ListState {
        static PLAIN: ListState = ListState {
            picked: None,
            filter: String::new(),
            sort: None,
            reversed: false,
            marked: BTreeSet::new(),
            found: None,
        };
        self.0.get(list).unwrap_or(&PLAIN)
    }

    pub fn change(&mut self, list: ListId) -> &mut ListState {
        self.0.entry(list).or_default()
    }

    pub fn arrange<'a, T: Listed>(&self, all: &'a [T]) -> Vec<&'a T> {
        let ListState { filter, sort, reversed, found, .. } = self.of(T::LIST);
        let words = Filter::new(filter);
        let passes = |row: &&T| match found {
            _ if filter.is_empty() => true,
            Some(found) => found.ids.contains(&row.id()),
            None => words.passes(&row.words()),
        };
        let mut rows: Vec<_> = all.iter().filter(passes).collect();
        if let Some((_, key)) = sort.and_then(|sort| T::SORTS.get(sort)) {
            rows.sort_by_cached_key(|row| key(row));
        }
        if *reversed {
            rows.reverse();
        }
        rows
    }

    /// The row that the user picked, if it is still in the list.
    pub fn picked<'a, T: Listed>(&self, rows: &[&'a T]) -> Option<&'a T> {
        let picked = self.of(T::LIST).picked.as_ref()?;
        rows.iter().copied().find(|row| row.id() == *picked)
    }

    /// The row that a key acts on: the picked one, or else the first.
    pub fn current<'a, T: Listed>(&self, all: &'a [T]) -> Option<&'a T> {
        let rows = self.arrange(all);
        self.picked(&rows).or(rows.first().copied())
    }

    /// Once the picked row has left the list, picks the one that followed it, or else the last. A row that leaves
    /// loses its mark, even if its mission comes back as another row.
    pub fn move_on<T: Listed>(&mut self, before: &[T], now: &[T]) {
        if !self.of(T::LIST).marked.is_empty() {
            let still_there: HashSet<_> = now.iter().map(T::id).collect();
            for mission in before.iter().filter(|row| !still_there.contains(&row.id())).filter_map(T::mark) {
                self.change(T::LIST).marked.remove(&mission);
            }
        }
        let before = self.listing(before, None).ids;
        let now = self.listing(now, None).ids;
        let picked = &mut self.change(T::LIST).picked;
        if let Some(at) = before.iter().position(|id| Some(id) == picked.as_ref()) {
            *picked = before[at..].iter().find(|id| now.contains(id)).or(now.last()).cloned();
        }
    }

    /// In every list.
    pub fn unmark(&mut self, mission: MissionId) {
        self.0.values_mut().for_each(|list| _ = list.marked.remove(&mission));
    }

    pub fn listing<T: Listed>(&self, all: &[T], current: Option<&T>) -> Listing {
        let (ids, marks): (Vec<_>, _) =
            self.arrange(all).into_iter().map(|row| (row.id(), row.mark())).unzip();
        let picked = current.map(T::id).and_then(|current| ids.iter().position(|id| *id == current));
        Listing { list: T::LIST, ids, marks, picked, sorts: T::SORTS.len() }
    }
}
