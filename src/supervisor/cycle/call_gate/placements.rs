//! Where notices have gone into a bee's conversations. The brain never sees them, so each later call has them put back.
//! It never moves or rewords one that a reply has followed: a provider binds its cache and its thinking to all before.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::model::sceau;
use crate::propolis::proxy::Outline;

/// Past this, those that no call has needed for longest are forgotten.
const MOST_PLACEMENTS: usize = 1000;

/// A stored format.
#[derive(Default, Serialize, Deserialize)]
pub struct Placements {
    placements: Vec<Placement>,
    /// By their digest, since each subagent gets the same.
    texts: BTreeMap<String, String>,
    calls: u64,
    /// The digests of this launch's calls, and of each way in which one has been continued.
    #[serde(skip)]
    asked: HashSet<u64>,
    #[serde(skip)]
    continued: HashSet<u64>,
    #[serde(skip)]
    pub changed: bool,
}

#[derive(Clone, Serialize, Deserialize)]
struct Placement {
    /// The digest of the conversation of the call that first carried it.
    call: u64,
    /// The same with the next message, once one has come. Two conversations that start alike part here.
    next: Option<u64>,
    /// How many of the brain's messages come before it.
    after: usize,
    text: String,
    /// The ids of the notices in it.
    notices: Vec<String>,
    /// The number of the last call that carried it.
    used: u64,
    #[serde(skip)]
    used_in_this_launch: bool,
}

/// The ids of some notices, and the one message that gives them.
pub type Message = (Vec<String>, String);

impl Placements {
    /// The texts to put into a call, each after that many messages. `missing` gets the ids that the model already reads.
    /// Calls of a different `kind` are different conversations, even with the same messages.
    pub fn place(
        &mut self,
        outline: &Outline,
        kind: u64,
        missing: impl FnOnce(&HashSet<&str>) -> Option<Message>,
    ) -> Vec<(usize, String)> {
        self.calls += 1;
        let digests: Vec<u64> = outline.digests.iter().map(|digest| digest ^ kind).collect();
        let call = digests.last().copied().unwrap_or(kind);
        // A call that is made again gets what stands now, and nothing of an earlier cycle's that only began alike.
        let before = self.placements.len();
        self.placements.retain(|old| old.call != call || (old.next.is_some() && old.used_in_this_launch));
        self.changed |= self.placements.len() < before;

        let mut carried = self.earlier(&digests);
        self.asked.insert(call);
        let read =
            carried.iter().map(|index| &self.placements[*index]).filter(|old| old.after >= outline.compacted);
        let had = read.flat_map(|old| &old.notices).map(String::as_str).collect();
        if let Some((after, (notices, text))) = outline.end.zip(missing(&had)) {
            let digest = sceau::sha256(&text);
            self.texts.insert(digest.clone(), text);
            let new = Placement {
                call,
                next: None,
                after,
                text: digest,
                notices,
                used: 0,
                used_in_this_launch: true,
            };
            carried.push(self.add(new));
        }
        let mut texts = Vec::new();
        for index in carried {
            let placement = &mut self.placements[index];
            (placement.used, placement.used_in_this_launch) = (self.calls, true);
            texts.extend(self.texts.get(&placement.text).map(|text| (placement.after, text.clone())));
        }
        texts.sort_by_key(|(after, _)| *after);
        self.forget_unused();
        texts
    }

    /// The indexes of those that earlier calls of this conversation carried.
    fn earlier(&mut self, digests: &[u64]) -> Vec<usize> {
        let known: HashMap<_, _> =
            self.placements.iter().enumerate().map(|(index, old)| ((old.call, old.next), index)).collect();
        let mut carried = Vec::new();
        for (&call, &next) in digests.iter().zip(digests.iter().skip(1)) {
            let is_new = !self.asked.contains(&call) || self.continued.insert(next);
            match (known.get(&(call, Some(next))), known.get(&(call, None))) {
                (Some(index), _) => carried.push(*index),
                (None, Some(open)) if is_new => {
                    carried.push(self.add(Placement { next: Some(next), ..self.placements[*open].clone() }));
                }
                _ => {}
            }
        }
        carried
    }

    fn add(&mut self, placement: Placement) -> usize {
        self.changed = true;
        self.placements.push(placement);
        self.placements.len() - 1
    }

    fn forget_unused(&mut self) {
        if self.changed {
            self.placements.sort_by_key(|placement| std::cmp::Reverse(placement.used));
            self.placements.truncate(MOST_PLACEMENTS);
            let needed: HashSet<_> = self.placements.iter().map(|placement| &placement.text).collect();
            self.texts.retain(|digest, _| needed.contains(digest));
        }
    }
}
