//! What a bee is told beside its system prompt, and how much of it the bee is known to have had.
//! It only ever adds to the end of a conversation.

use std::collections::HashSet;
use std::mem;
use std::path::PathBuf;

use super::placements::{Message, Placements};
use crate::base::disk;
use crate::model::horizon::prompt::{self, Briefing};
use crate::model::ids::{CycleId, PhareId, QuestionId};
use crate::model::vitals::Vital;
use crate::propolis::proxy::Outline;

#[derive(Clone, Copy, PartialEq)]
pub enum About {
    Vital(Vital),
    Phare(PhareId),
    Withdrawal(PhareId),
    Answer(QuestionId),
    Other,
}

#[derive(Default)]
pub struct Notices {
    /// What the cycle was given at its start, which a conversation that has lost it gets again.
    briefing: Briefing,
    /// Since then.
    notices: Vec<(About, String)>,
    /// How many have gone to the model, and how many it is known to have had.
    sent: usize,
    delivered: usize,
    /// For a brain that reads its instructions anew: their file, and its text before any notice.
    instructions: Option<(PathBuf, String)>,
    placements: Placements,
    /// The `setup` of each call that was known to be of the bee's own conversation.
    own_setups: HashSet<u64>,
    /// What the ids of this cycle's notices start with.
    cycle: String,
}

impl Notices {
    /// `placed` is what `unsaved` last gave for this bee. What cannot be read only costs a cache.
    pub fn begin(&mut self, cycle: Option<CycleId>, briefing: Briefing, placed: Option<&str>) {
        self.cycle = cycle.map(|cycle| format!("{cycle} ")).unwrap_or_default();
        self.briefing = briefing;
        self.placements = placed.and_then(|placed| serde_json::from_str(placed).ok()).unwrap_or_default();
    }

    /// Keeps `path` holding the instructions, and every notice that follows them.
    pub fn post_instructions(&mut self, path: PathBuf, text: String) -> std::io::Result<()> {
        std::fs::write(&path, text.clone() + &self.text_from(0).unwrap_or_default())?;
        self.instructions = Some((path, text));
        Ok(())
    }

    /// Says whether it is new: each vital is told once.
    pub fn add(&mut self, about: About, text: &str) -> bool {
        if about != About::Other && self.was_told(about) {
            return false;
        }
        self.notices.push((about, text.to_owned()));
        if let (Some((path, instructions)), Some(notices)) = (&self.instructions, self.text_from(0)) {
            let _ = disk::write(path, format!("{instructions}{notices}").as_bytes(), 0o644);
        }
        true
    }

    /// For a model call: the texts to put into it, each after that many messages.
    pub fn place(&mut self, outline: &Outline) -> Vec<(usize, String)> {
        if outline.end.is_some() {
            self.sent = self.notices.len();
        }
        if !self.briefing.identity.is_empty() && outline.says(&self.briefing.identity) {
            self.own_setups.insert(outline.setup);
        }
        let is_own = self.own_setups.contains(&outline.setup);
        let mut placements = mem::take(&mut self.placements);
        let placed = placements.place(outline, is_own.into(), |had| self.missing(outline, is_own, had));
        self.placements = placements;
        placed
    }

    /// The placements as text, if they have changed since this was last asked.
    pub fn unsaved(&mut self) -> Option<String> {
        mem::take(&mut self.placements.changed).then(|| serde_json::to_string(&self.placements).ok())?
    }

    /// Those that the bee has not had, for a brain that asks.
    pub fn send_new(&mut self) -> Option<String> {
        self.sent = self.notices.len();
        self.text_from(self.delivered)
    }

    /// As `send_new`, for a hook. A CLI that can compact unnoticed has the later Phares again at each step.
    pub fn send_at_step(&mut self) -> Option<String> {
        if !self.briefing.repeats_phares {
            return self.send_new();
        }
        self.sent = self.notices.len();
        let repeated =
            |index, about| index >= self.delivered || matches!(about, About::Phare(_) | About::Withdrawal(_));
        let told = self.standing().filter(|(index, about, _)| repeated(*index, *about));
        let phares = self.first_phares().filter(|(id, _)| self.briefing.later.contains(id));
        message(
            phares
                .map(|(_, text)| prompt::standing_phare(text))
                .chain(told.map(|(.., text)| text.to_owned())),
        )
    }

    /// All that stands, for a hook after the CLI has compacted.
    pub fn send_again(&mut self) -> Option<String> {
        self.sent = self.notices.len();
        let phares = self.first_phares().filter(|(id, _)| self.briefing.later.contains(id));
        let phares = phares.map(|(_, text)| prompt::standing_phare(text));
        // A CLI shortens a long text from a hook, so the mission comes last.
        let told = self.standing().map(|(.., text)| text.to_owned());
        message(phares.chain(told).chain([self.briefing.mission.clone()]))
    }

    /// The Phares alone, for a hook at a subagent's start.
    pub fn for_subagent(&self) -> Option<String> {
        let told = self.standing().filter(|(_, about, _)| matches!(about, About::Phare(_)));
        let first = self.first_phares().map(|(_, text)| prompt::standing_phare(text));
        message(first.chain(told.map(|(.., text)| text.to_owned())))
    }

    /// What was sent has arrived. Gives what each of the new ones was about.
    pub fn confirm(&mut self) -> Vec<About> {
        let first = mem::replace(&mut self.delivered, self.sent);
        self.notices[first..self.sent].iter().map(|(about, _)| *about).collect()
    }

    pub fn was_delivered(&self, about: About) -> bool {
        self.notices[..self.delivered].iter().any(|(told, _)| *told == about)
    }

    fn was_told(&self, about: About) -> bool {
        self.notices.iter().any(|(told, _)| *told == about)
    }

    /// The Phares of the cycle's start that still stand.
    fn first_phares(&self) -> impl Iterator<Item = &(PhareId, String)> {
        self.briefing.phares.iter().filter(|(id, _)| !self.was_told(About::Withdrawal(*id)))
    }

    /// The notices with their indexes, less the Phares that have been withdrawn.
    fn standing(&self) -> impl Iterator<Item = (usize, About, &str)> {
        let all = self.notices.iter().enumerate().map(|(index, (about, text))| (index, *about, &**text));
        all.filter(
            |(_, about, _)| !matches!(about, About::Phare(id) if self.was_told(About::Withdrawal(*id))),
        )
    }

    /// All that stands and that a conversation lacks. Only the bee's own gets the mission: a subagent has its task.
    fn missing(&self, outline: &Outline, is_own: bool, had: &HashSet<&str>) -> Option<Message> {
        let Briefing { identity, instructions, mission, roll_call, .. } = &self.briefing;
        let mut wanted = Vec::new();
        // An earlier cycle's notice may give a Phare that has been withdrawn since.
        let is_older = had.iter().any(|id| !id.starts_with(&self.cycle));
        if is_older && !outline.says(roll_call) {
            wanted.push(("roll call".to_owned(), roll_call.clone()));
        }
        if is_own && !outline.says(identity) {
            wanted.push(("instructions".to_owned(), instructions.clone()));
        }
        if is_own && !outline.says(mission) {
            wanted.push(("mission".to_owned(), mission.clone()));
        }
        let phares = self.first_phares().filter(|(_, text)| !outline.says(&format!("- {text}")));
        wanted.extend(phares.map(|(id, text)| (format!("phare {id}"), prompt::standing_phare(text))));
        wanted.extend(self.standing().map(|(index, _, text)| (index.to_string(), text.to_owned())));
        let wanted = wanted.into_iter().map(|(id, text)| (format!("{}{id}", self.cycle), text));
        let (ids, texts): (_, Vec<_>) = wanted.filter(|(id, _)| !had.contains(&**id)).unzip();
        Some((ids, message(texts.into_iter())?))
    }

    fn text_from(&self, first: usize) -> Option<String> {
        let texts: String = self.notices[first..].iter().map(|(_, text)| format!("\n{text}\n")).collect();
        (!texts.is_empty()).then(|| format!("\n# Since this cycle began\n{texts}"))
    }
}

fn message(texts: impl Iterator<Item = String>) -> Option<String> {
    let texts: String =
        texts.filter(|text| !text.is_empty()).map(|text| format!("\n{}\n", text.trim())).collect();
    (!texts.is_empty()).then(|| format!("{}\n{texts}", prompt::NOTICE))
}

#[cfg(test)]
mod tests;
