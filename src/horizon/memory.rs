//! The Récit de Soi and the Vif, and the cut that keeps them in budget.

use super::{Budgets, used};
use crate::teinte::Teinte;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// Counts from 1 over the bee's life, so that a resumed session can be given only what is new.
    pub number: u64,
    /// Such as `cycle 12`.
    pub source: String,
    pub text: String,
    pub teinte: Teinte,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Memory {
    pub recit: Vec<Entry>,
    /// Oldest first.
    pub vif: Vec<Entry>,
    pub last_number: u64,
    pub dropped: u64,
    /// The mark of all that the bee has ever read. It outlasts the entries that brought it.
    pub teinte: Teinte,
}

impl Memory {
    pub fn remember(&mut self, source: String, text: String, teinte: Teinte) {
        self.last_number += 1;
        self.teinte = self.teinte.max(teinte);
        self.vif.push(Entry { number: self.last_number, source, text, teinte });
    }

    /// Drops whole entries from oldest to newest. A lone entry that is still too long keeps its end.
    pub fn cut(&mut self, budgets: Budgets) {
        cut_zone(&mut self.recit, budgets.recit);
        self.dropped += cut_zone(&mut self.vif, budgets.vif) as u64;
    }
}

fn cut_zone(zone: &mut Vec<Entry>, budget: usize) -> usize {
    let mut total = used(zone.iter().map(|entry| entry.text.as_str()));
    let mut dropped = 0;
    while total > budget && dropped + 1 < zone.len() {
        total -= used([zone[dropped].text.as_str()]);
        dropped += 1;
    }
    zone.drain(..dropped);
    if let [only] = &mut zone[..]
        && total > budget
    {
        only.text =
            ['…'].into_iter().chain(only.text.chars().skip(total - budget + 1)).take(budget).collect();
    }
    dropped
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn after(texts: &[String], vif: usize) -> Memory {
        let mut memory = Memory::default();
        for text in texts {
            memory.remember("feed".into(), text.clone(), Teinte::public_if(text.starts_with('é')));
            memory.cut(Budgets { phares: 0, recit: 0, vif });
        }
        memory
    }

    #[test]
    fn the_oldest_goes_first_and_its_mark_stays() {
        let memory = after(&["éaa".into(), "bbb".into(), "ccc".into()], 7);
        assert_eq!(memory.vif.iter().map(|entry| &entry.text).collect::<Vec<_>>(), ["bbb", "ccc"]);
        assert_eq!((memory.dropped, memory.teinte), (1, Teinte::Public));
        assert_eq!(after(&["abcdefghij".into()], 4).vif[0].text, "…hij");
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn the_budget_holds_and_the_newest_stays(texts in prop::collection::vec("[aé日]{1,30}", 1..20), vif in 1usize..60) {
            let memory = after(&texts, vif);
            prop_assert!(used(memory.vif.iter().map(|entry| entry.text.as_str())) <= vif);
            let numbers: Vec<u64> = memory.vif.iter().map(|entry| entry.number).collect();
            prop_assert_eq!(numbers, (memory.dropped + 1..=texts.len() as u64).collect::<Vec<_>>());
        }
    }
}
