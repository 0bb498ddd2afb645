//! Each list's filter, order and picked row. A row is picked by its id, so a list that moves cannot change the pick.

use std::collections::HashMap;

use super::pane::Pane;
use crate::base::language::Words;
use crate::base::text;

/// A kind of row.
pub trait Listed: Sized + 'static {
    const TAB: Pane;
    /// The live state holds only its latest rows.
    const PAGED: bool = false;
    const SORTS: &[Sort<Self>];
    fn id(&self) -> String;
    /// What a filter looks in.
    fn words(&self) -> String;
}

pub type Sort<T> = (Words, fn(&T) -> Rank);

/// Amounts come largest first, and names from A to Z.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Amount(std::cmp::Reverse<u64>),
    Name(String),
}

#[derive(Default)]
pub struct Arrangement {
    pub picked: Option<String>,
    pub filter: String,
    /// Which of `SORTS`. Nothing is the supervisor's own order.
    pub sort: Option<usize>,
    pub reversed: bool,
}

#[derive(Default)]
pub struct Lists(HashMap<Pane, Arrangement>);

/// A list as it is on screen, whatever its rows are.
pub struct Listing {
    pub ids: Vec<String>,
    pub picked: Option<usize>,
    pub sorts: usize,
}

impl Lists {
    pub fn of(&self, tab: Pane) -> &Arrangement {
        static PLAIN: Arrangement =
            Arrangement { picked: None, filter: String::new(), sort: None, reversed: false };
        self.0.get(&tab.list()).unwrap_or(&PLAIN)
    }

    pub fn change(&mut self, tab: Pane) -> &mut Arrangement {
        self.0.entry(tab.list()).or_default()
    }

    pub fn arrange<'a, T: Listed>(&self, all: &'a [T]) -> Vec<&'a T> {
        let Arrangement { filter, sort, reversed, .. } = self.of(T::TAB);
        let filter = text::fold(filter);
        let mut rows: Vec<_> =
            all.iter().filter(|row| filter.is_empty() || passes(&filter, &row.words())).collect();
        if let Some((_, rank)) = sort.and_then(|sort| T::SORTS.get(sort)) {
            rows.sort_by_cached_key(|row| rank(row));
        }
        if *reversed {
            rows.reverse();
        }
        rows
    }

    /// The row that the user picked, if it is still in the list.
    pub fn picked<'a, T: Listed>(&self, rows: &[&'a T]) -> Option<&'a T> {
        let picked = self.of(T::TAB).picked.as_ref()?;
        rows.iter().copied().find(|row| row.id() == *picked)
    }

    /// Once the picked row has left the list, picks the one that followed it, or else the last.
    pub fn move_on<T: Listed>(&mut self, before: &[T], now: &[T]) {
        let (before, now) = (self.listing(before, None).ids, self.listing(now, None).ids);
        let picked = &mut self.change(T::TAB).picked;
        if let Some(at) = before.iter().position(|id| Some(id) == picked.as_ref()) {
            *picked = before[at..].iter().find(|id| now.contains(id)).or(now.last()).cloned();
        }
    }

    pub fn listing<T: Listed>(&self, all: &[T], current: Option<&T>) -> Listing {
        let ids: Vec<_> = self.arrange(all).into_iter().map(T::id).collect();
        let picked = current.map(T::id).and_then(|current| ids.iter().position(|id| *id == current));
        Listing { ids, picked, sorts: T::SORTS.len() }
    }
}

fn passes(filter: &str, words: &str) -> bool {
    let words = text::fold(words);
    filter.split_whitespace().all(|wanted| match wanted.strip_prefix('!') {
        Some(unwanted) => unwanted.is_empty() || !words.contains(unwanted),
        None => words.contains(wanted),
    })
}
