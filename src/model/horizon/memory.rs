//! The Récit de Soi and the Vif: what overflows is folded into the Récit, or else cut.

use anyhow::{Result, ensure};

use super::budgets::{Budgets, used};
use crate::model::teinte::Teinte;

/// How many Vifs' worth of overflow can wait for a summariser.
const MOST_WAITING: usize = 4;
/// How far the headings and quote marks around a zone's entries may take a prompt past that zone's budget.
const FRAMING: usize = 2000;
/// All that some reader takes for the end of a line.
const LINE_ENDS: [char; 7] = ['\n', '\r', '\u{b}', '\u{c}', '\u{85}', '\u{2028}', '\u{2029}'];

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
    pub recit: Option<Entry>,
    /// What has overflowed from the Vif, and is not yet folded or cut. No cycle is given it.
    pub waiting: Vec<Entry>,
    /// Oldest first.
    pub vif: Vec<Entry>,
    pub last_number: u64,
    pub dropped: u64,
}

/// The oldest part of a memory, as a summariser gets it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CompactionBatch {
    pub recit: Option<Entry>,
    pub entries: Vec<Entry>,
    pub budget: usize,
}

impl Entry {
    /// As a brain gets it. Every line is quoted, so that none can pass for a heading of ours.
    pub fn quoted(&self) -> String {
        let origin = if self.teinte.is_public() { " (public origin)" } else { "" };
        let lines: String = self.text.split(LINE_ENDS).map(|line| format!("> {line}\n")).collect();
        format!("## {}{origin}\n{lines}\n", self.source)
    }
}

impl Memory {
    pub fn remember(&mut self, source: String, text: String, teinte: Teinte) {
        self.last_number += 1;
        self.vif.push(Entry { number: self.last_number, source, text, teinte });
    }

    /// Moves whole entries out of the Vif, oldest first, until it fits. A lone entry that does not leaves its end behind.
    pub fn settle(&mut self, budgets: Budgets) {
        self.waiting.extend(self.vif.drain(..excess(&self.vif, budgets.vif)));
        if let [only] = &mut self.vif[..]
            && let Some(end) = end_of(&only.text, budgets.vif)
        {
            self.waiting.push(Entry { text: std::mem::replace(&mut only.text, end), ..only.clone() });
        }
        if let Some(recit) = &mut self.recit {
            recit.text = end_of(&recit.text, budgets.recit).unwrap_or(std::mem::take(&mut recit.text));
        }
    }

    /// True once so much has overflowed that nothing more should be added before a compaction.
    pub fn is_backed_up(&self, budgets: Budgets) -> bool {
        excess(&self.waiting, MOST_WAITING * budgets.vif) > 0
    }

    /// Takes enough to leave the Vif half empty, so that a summary is not needed after every cycle.
    pub fn next_batch(&self, budgets: Budgets) -> Option<CompactionBatch> {
        let older = &self.vif[..excess(&self.vif, budgets.vif / 2)];
        let entries = self.waiting.iter().chain(older).cloned().collect();
        (!self.waiting.is_empty()).then(|| CompactionBatch {
            recit: self.recit.clone(),
            entries,
            budget: budgets.recit,
        })
    }

    /// Changes nothing unless the summary can be the Récit. `writer` is the mark of whatever else its author read.
    pub fn compact(&mut self, batch: &CompactionBatch, summary: &str, writer: &Teinte) -> Result<()> {
        let (text, number) = (summary.trim().to_owned(), batch.through());
        ensure!(!text.is_empty(), "it answered nothing");
        ensure!(
            used([&*text]) <= batch.budget,
            "it answered more than the Récit's {} characters",
            batch.budget
        );
        let teinte =
            Teinte::mix(batch.recit.iter().chain(&batch.entries).map(|entry| &entry.teinte)).with(writer);
        let source = format!("up to {}", batch.entries.last().map_or("", |entry| &entry.source));
        self.recit = Some(Entry { number, source, text, teinte });
        self.waiting.retain(|entry| entry.number > number);
        self.vif.retain(|entry| entry.number > number || entry.number == self.last_number);
        Ok(())
    }

    /// The mark of what a cycle would be given.
    pub fn teinte(&self) -> Teinte {
        Teinte::mix(self.recit.iter().chain(&self.vif).map(|entry| &entry.teinte))
    }

    pub fn drop_tinted(&mut self) {
        self.recit.take_if(|recit| recit.teinte.is_public());
        for zone in [&mut self.waiting, &mut self.vif] {
            zone.retain(|entry| !entry.teinte.is_public());
        }
    }

    /// Drops what has overflowed, and gives it.
    pub fn cut(&mut self) -> Vec<Entry> {
        self.dropped += self.waiting.len() as u64;
        std::mem::take(&mut self.waiting)
    }
}

impl CompactionBatch {
    fn through(&self) -> u64 {
        self.entries.last().map_or(0, |entry| entry.number)
    }
}

/// How many of the oldest entries must go for the rest to fit. The newest never does.
fn excess(entries: &[Entry], budget: usize) -> usize {
    let (mut total, mut framed) = (0, 0);
    let fits = |entry: &&Entry| {
        total += used([entry.text.as_str()]);
        framed += used([&*entry.quoted()]);
        total <= budget && framed <= budget + FRAMING
    };
    entries.len().saturating_sub(entries.iter().rev().take_while(fits).count().max(1))
}

/// The end of a text that is over its budget.
fn end_of(text: &str, budget: usize) -> Option<String> {
    let over = used([text]).checked_sub(budget + 1)?;
    Some(['…'].into_iter().chain(text.chars().skip(over + 2)).take(budget).collect())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::horizon::prompt;

    /// Each step is a message, and the summariser's answer if one is then needed: nothing for a failure or a hang.
    fn after(steps: &[(String, Option<String>)], budgets: Budgets) -> Memory {
        let mut memory = Memory::default();
        for (text, summary) in steps {
            memory.remember("feed".into(), text.clone(), Teinte::public_if(text.starts_with('é'), "a page"));
            memory.settle(budgets);
            if let Some(batch) = memory.next_batch(budgets)
                && summary
                    .as_ref()
                    .is_none_or(|summary| memory.compact(&batch, summary, &Teinte::NONE).is_err())
            {
                memory.cut();
            }
        }
        memory
    }

    fn check(texts: &[&str], summary: Option<&str>) -> Memory {
        let steps: Vec<_> = texts.iter().map(|text| (text.to_string(), summary.map(str::to_owned))).collect();
        after(&steps, Budgets { phares: 0, recit: 5, vif: 8 })
    }

    fn texts(entries: &[Entry]) -> Vec<&str> {
        entries.iter().map(|entry| entry.text.as_str()).collect()
    }

    #[test]
    fn a_summary_takes_the_older_half_and_its_mark() {
        let memory = check(&["éaa", "bbb", "ccc"], Some(" ab\n"));
        let recit = memory.recit.unwrap();
        assert_eq!(
            (&*recit.text, recit.teinte.is_public(), texts(&memory.vif), memory.dropped),
            ("ab", true, vec!["ccc"], 0)
        );
    }

    #[test]
    fn without_a_usable_summary_only_the_overflow_is_cut() {
        for summary in [None, Some(" \n"), Some("too long")] {
            let memory = check(&["éaa", "bbb", "ccc"], summary);
            assert_eq!((texts(&memory.vif), memory.dropped), (vec!["bbb", "ccc"], 1));
            assert_eq!(memory.recit, None);
        }
        assert_eq!(texts(&check(&["abcdefghij"], None).vif), ["…defghij"]);
    }

    #[test]
    fn many_tiny_entries_cannot_swell_the_prompt() {
        let memory = after(&vec![("a".to_owned(), None); 400], Budgets { phares: 0, recit: 9, vif: 400 });
        assert!(memory.dropped > 0 && prompt::memory(&memory, None, 0).len() < 400 + FRAMING + 100);
    }

    fn history() -> impl Strategy<Value = Vec<(String, Option<String>)>> {
        prop::collection::vec(("[aé日\n]{1,30}", prop::option::of("[sé \n]{0,40}")), 1..30)
    }

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn budgets_hold_and_phares_are_intact(steps in history(), recit in 1usize..30, vif in 1usize..60, phare in "\\PC{1,40}") {
            let memory = after(&steps, Budgets { phares: 40, recit, vif });
            prop_assert!(used(texts(&memory.vif)) <= vif && used(texts(memory.recit.as_slice())) <= recit);
            prop_assert_eq!(memory.vif.last().unwrap().number, steps.len() as u64);
            prop_assert!(memory.waiting.is_empty());
            let parts = prompt::InstructionParts { bee: "scribe", phares: std::slice::from_ref(&phare), ..Default::default() };
            prop_assert!(prompt::instructions(&parts).contains(&phare));
        }

        #[test]
        fn the_cut_keeps_exactly_the_newest_that_fit(steps in history(), vif in 30usize..90) {
            let failing: Vec<_> = steps.iter().map(|(text, _)| (text.clone(), None)).collect();
            let memory = after(&failing, Budgets { phares: 0, recit: 9, vif });
            let all: Vec<&str> = steps.iter().map(|(text, _)| text.as_str()).collect();
            let first = (0..).find(|first| used(all[*first..].iter().copied()) <= vif).unwrap();
            prop_assert_eq!(texts(&memory.vif), &all[first..]);
            prop_assert_eq!(memory.dropped, first as u64);
        }
    }
}
