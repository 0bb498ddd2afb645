//! What the supervisor shows of a bee's memory, and of the words that pass between it and the operatrice.

use anyhow::Context;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::missions::Mission;
use super::words::words;
use crate::base::language::{t, tr, translate};
use crate::base::name::Name;
use crate::base::text;
use crate::model::author::Author;
use crate::model::ids::{MissionId, PhareId, QuestionId};
use crate::model::teinte::Teinte;

words!(PhareState { Queued, Delivered });
words!(QuestionState { Open, Answered });

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Phare {
    pub id: PhareId,
    pub state: PhareState,
    /// Absent for a Phare to every bee.
    pub bee: Option<Name>,
    /// The one mission that it steers, and ends with.
    #[serde(default)]
    pub mission: Option<MissionId>,
    pub text: String,
    pub author: Author,
    pub created: Timestamp,
    /// The bees that have not been given it yet.
    pub queued_for: Vec<Name>,
}

impl Phare {
    /// One that is for a schedule steers each of its rounds.
    pub fn steers(&self, mission: &Mission) -> bool {
        self.bee.as_ref().is_none_or(|bee| *bee == mission.bee)
            && self
                .mission
                .is_none_or(|id| [Some(mission.id), mission.round_of, mission.goal()].contains(&Some(id)))
    }

    /// Such as `scribe` or `mission 7`. Nothing for every bee.
    pub fn addressee(&self) -> Option<String> {
        self.mission.map(|id| format!("mission {id}")).or(self.bee.as_ref().map(Name::to_string))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Horizon {
    pub phares: Zone,
    pub recit: Zone,
    pub vif: Zone,
    pub carnet: Zone,
    /// How many entries have overflowed, and wait to be folded into the Récit.
    pub waiting: u64,
    /// How many entries the cut has dropped so far.
    pub dropped: u64,
    /// The latest, newest first.
    pub compactions: Vec<Compaction>,
    pub next: Prompt,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Zone {
    /// In characters, like `used`.
    pub budget: usize,
    pub used: usize,
    pub entries: Vec<Entry>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub text: String,
    #[serde(flatten)]
    pub teinte: Teinte,
    /// Such as `cycle 12` or `phare 3`.
    pub source: String,
    /// In the Vif.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub number: Option<u64>,
}

/// One thing in a bee's memory.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Item {
    #[strum(to_string = "Récit")]
    Recit,
    #[strum(to_string = "carnet")]
    Carnet,
    #[strum(to_string = "entry {0}")]
    Vif(u64),
}

impl std::str::FromStr for Item {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        Ok(match &*text.to_lowercase() {
            "recit" | "récit" => Self::Recit,
            "carnet" => Self::Carnet,
            number => Self::Vif(
                number
                    .trim_start_matches("entry ")
                    .parse()
                    .ok()
                    .context("give `recit`, `carnet` or a number")?,
            ),
        })
    }
}

/// An entry of the archive.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Found {
    #[serde(flatten)]
    pub entry: Entry,
    pub created: Timestamp,
}

/// Also a stored format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Compaction {
    pub time: Timestamp,
    /// The sources of the first and last entries that left the Vif.
    pub from: String,
    pub to: String,
    pub entries: u64,
    pub characters: u64,
    /// Why they were cut. Absent when they were folded into the Récit.
    pub cut_because: Option<String>,
    /// The lines that the Récit lost and gained.
    pub removed: Vec<String>,
    pub added: Vec<String>,
}

/// The very text that a bee's next cycle would get now.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Prompt {
    pub mission: Option<MissionId>,
    pub instructions: String,
    pub input: String,
    /// The input follows the conversation of a session that is resumed.
    pub resumes: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Question {
    pub id: QuestionId,
    pub state: QuestionState,
    pub bee: Name,
    pub mission: MissionId,
    #[serde(default)]
    pub round: u32,
    pub text: String,
    #[serde(flatten)]
    pub teinte: Teinte,
    pub asked: Timestamp,
    pub answer: Option<String>,
    pub answered_by: Option<Author>,
}

impl Horizon {
    pub fn items(&self) -> impl Iterator<Item = (Item, &Entry)> {
        let vif = self.vif.entries.iter().filter_map(|entry| Some((Item::Vif(entry.number?), entry)));
        let alone = [(Item::Recit, &self.recit), (Item::Carnet, &self.carnet)];
        alone.into_iter().filter_map(|(item, zone)| Some((item, zone.entries.first()?))).chain(vif)
    }

    pub fn zones(&self) -> [(&'static str, &Zone); 4] {
        [("Phares", &self.phares), ("Récit", &self.recit), ("Vif", &self.vif), ("Carnet", &self.carnet)]
    }
}

impl Zone {
    pub fn fill(&self) -> String {
        format!("{} / {}", text::grouped(self.used as u64), text::grouped(self.budget as u64))
    }
}

impl Entry {
    pub fn origin(&self) -> String {
        let number = self.number.map(|number| format!("#{number} ")).unwrap_or_default();
        let trace =
            Some(self.teinte.origin()).filter(|trace| !trace.is_empty()).map(|trace| format!(" · {trace}"));
        format!("{number}{}{}", translate(&self.source), trace.unwrap_or_default())
    }
}

impl Question {
    /// Only the round that asked waits for the answer.
    pub fn holds(&self, mission: &Mission) -> bool {
        (self.mission, self.round) == (mission.id, mission.round)
    }
}

impl Prompt {
    pub fn parts(&self) -> [(&'static str, &str); 2] {
        let input = if self.resumes {
            tr("Input, after the session that it resumes", "Entrée, après la session reprise")
        } else {
            tr("Input", "Entrée")
        };
        [("Instructions", &self.instructions), (input, &self.input)]
    }
}

impl Compaction {
    pub fn summary(&self) -> String {
        let span = if self.entries == 1 {
            self.to.clone()
        } else {
            t!("{} to {}", "de {} à {}", self.from, self.to)
        };
        let what = format!(
            "{} ({span}; {})",
            text::count(self.entries, "message"),
            text::count(self.characters, "character")
        );
        match &self.cut_because {
            None => t!("Folded {what} into the Récit.", "Résumé dans le Récit : {what}."),
            Some(reason) => {
                t!("Cut {what}, with no summary: {}.", "Coupé sans résumé : {what} ; {}.", translate(reason))
            }
        }
    }
}
