//! What the supervisor shows of missions, and what a client says to make one.

use std::path::PathBuf;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::words::{Facts, words};
use super::{Branch, LeftOut};
use crate::base::language::{t, term, tr};
use crate::base::name::Name;
use crate::base::text;
use crate::model::author::Author;
use crate::model::ids::{CycleId, MissionId};
use crate::model::mission::{Attachments, Limits, MissionFile, Tally};
use crate::model::teinte::Teinte;
use crate::model::vitals::Amount;

/// The most bytes of a file that one request or answer carries.
pub const PIECE: usize = 512 * 1024;

words!(MissionState { Proposed, Approved, Rejected, Scheduled, Running, Done, Failed, Stopped });

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NewMission {
    pub bee: Name,
    pub text: String,
    pub cycles: Option<u32>,
    pub schedule: Option<String>,
    #[serde(default)]
    pub public: bool,
    pub repo: Option<Origin>,
}

/// Where the bundle that was just attached comes from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    pub path: String,
    pub base: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mission {
    pub id: MissionId,
    pub state: MissionState,
    pub bee: Name,
    pub title: String,
    pub author: Author,
    pub revision: u32,
    pub sha256: String,
    #[serde(flatten)]
    pub teinte: Teinte,
    #[serde(flatten)]
    pub limits: Limits,
    #[serde(flatten)]
    pub cargo: Attachments,
    /// Goes up with each revision, and each time that a schedule starts it.
    #[serde(default)]
    pub round: u32,
    /// The cycles of this round, but for those that a rate limit deferred.
    pub runs: u32,
    #[serde(default)]
    pub failed_runs: u32,
    /// When its schedule next starts it.
    pub due: Option<Timestamp>,
    /// Who approved or rejected it.
    pub decided_by: Option<Author>,
    /// Why it was rejected or stopped, or its last round failed.
    pub reason: Option<String>,
    pub created: Timestamp,
    /// How many entries its `left_out` list has.
    #[serde(default)]
    pub left_out_count: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MissionDetail {
    #[serde(flatten)]
    pub mission: Mission,
    pub path: PathBuf,
    /// The sealed text. Absent when `seal_error` is not.
    pub text: Option<String>,
    pub seal_error: Option<String>,
    /// Stands for the text, the bee, the limits and the files together.
    pub digest: String,
    /// Its latest cycles, oldest first.
    pub cycle_ids: Vec<CycleId>,
    /// It has more, which `mission_cycles` lists.
    #[serde(default)]
    pub earlier_cycles: bool,
    /// The last cycle's.
    pub report: Option<String>,
    /// The mark of that report, and of its files and branch.
    #[serde(default)]
    pub report_teinte: Teinte,
    #[serde(default)]
    pub made: Vec<MissionFile>,
    pub branch: Option<Branch>,
    /// What its bee made that is not in its branch or, if it has no repository, in `made`.
    #[serde(default)]
    pub left_out: Vec<LeftOut>,
    /// For a mission with a repository, what is not in `made`. Its branch may well have it.
    #[serde(default)]
    pub not_exported: Vec<LeftOut>,
    /// The bee's working folder on the host, where all of that stays.
    #[serde(default)]
    pub kept_in: PathBuf,
    /// What keeps it from its next cycle.
    pub waits_for: Option<String>,
    /// Its own, or else the ruche's default.
    pub budget: Option<Amount>,
}

impl MissionState {
    pub fn has_ended(self) -> bool {
        matches!(self, Self::Rejected | Self::Done | Self::Failed | Self::Stopped)
    }
}

impl NewMission {
    pub fn new(bee: Name, text: String) -> Self {
        Self { bee, text, cycles: None, schedule: None, public: false, repo: None }
    }
}

impl Mission {
    /// Such as `done (2 left out)`.
    pub fn state_in_words(&self) -> String {
        let state = term(self.state.into());
        match self.left_out_count {
            0 => state.to_owned(),
            count => t!("{state} ({count} left out)", "{state} ({count} de côté)"),
        }
    }

    pub fn tally(&self) -> Tally {
        Tally { runs: self.runs, failed: self.failed_runs }
    }

    pub fn limits_in_words(&self) -> String {
        let Limits { cycles, minutes, retries, schedule, tokens, dollars, may_idle, mends } = &self.limits;
        let mut parts = vec![match cycles {
            1 => t!("1 cycle of at most {minutes} min", "1 cycle d'au plus {minutes} min"),
            _ => t!(
                "up to {cycles} cycles of at most {minutes} min",
                "jusqu'à {cycles} cycles d'au plus {minutes} min"
            ),
        }];
        parts.extend((*retries > 0).then(|| {
            t!("up to {retries} more after failures", "jusqu'à {retries} de plus après des échecs")
        }));
        parts.extend(mends.map(|mends| {
            t!("up to {mends} more after a red check", "jusqu'à {mends} de plus après un contrôle en échec")
        }));
        parts.extend(tokens.map(|tokens| text::count(tokens, "token")));
        parts.extend(dollars.map(|dollars| text::dollars(Some(dollars))));
        parts.extend(
            may_idle.then(|| t!("no Vertige for idle cycles", "pas de Vertige pour les cycles sans effet")),
        );
        parts.extend(schedule.iter().map(|schedule| {
            t!(
                "again at every `{schedule}` until it is stopped",
                "à nouveau à chaque `{schedule}`, jusqu'à son arrêt"
            )
        }));
        parts.join(", ")
    }
}

impl MissionDetail {
    pub fn side_branches(&self) -> impl Iterator<Item = &Branch> {
        self.left_out.iter().filter_map(|entry| entry.branch.as_ref())
    }

    pub fn facts(&self) -> Facts {
        let mission = &self.mission;
        let decided_by = mission
            .decided_by
            .as_ref()
            .map(|who| t!(" (decided by {who})", " (décision de {who})"))
            .unwrap_or_default();
        let due = mission.due.map(|due| {
            due.to_zoned_datetime(TimeZone::system())
                .strftime(tr("%a %Y-%m-%d %T", "%d/%m/%Y %T"))
                .to_string()
        });
        let repo = mission
            .cargo
            .repo
            .as_ref()
            .map(|repo| t!("{} at {}", "{} à {}", repo.path, text::shorten(&repo.base, 13)));
        let branch = self.branch.as_ref().map(|branch| {
            format!("{}: {}, {}", branch.name, text::count(branch.commits, "commit"), branch.summary)
        });
        let sized = |file: &MissionFile| format!("{} ({})", file.path, text::count(file.bytes, "byte"));
        let made =
            self.made.iter().take(5).map(sized).chain(
                (self.made.len() > 5).then(|| t!("and {} more", "et {} de plus", self.made.len() - 5)),
            );
        vec![
            ("state", format!("{}{decided_by}", mission.state_in_words())),
            ("reason", mission.reason.clone().unwrap_or_default()),
            ("waits for", self.waits_for.clone().unwrap_or_default()),
            ("bee", mission.bee.to_string()),
            ("limits", mission.limits_in_words()),
            (
                "budget",
                self.budget
                    .map(|most| {
                        t!(
                            "{} or {}",
                            "{} ou {}",
                            text::count(most.tokens, "token"),
                            text::dollars(Some(most.usd))
                        )
                    })
                    .unwrap_or_default(),
            ),
            ("next round", due.unwrap_or_default()),
            ("files", mission.cargo.files.iter().map(sized).collect::<Vec<_>>().join(", ")),
            ("repository", repo.unwrap_or_default()),
            ("author", mission.author.to_string()),
            ("Teinte", mission.teinte.trace()),
            (
                "seal",
                self.seal_error
                    .as_ref()
                    .map_or(t!("holds, revision {}", "intact, révision {}", mission.revision), |error| {
                        t!("BROKEN: {error}", "BRISÉ : {error}")
                    }),
            ),
            ("digest", self.digest.clone()),
            (
                "results",
                Some(self.report_teinte.trace())
                    .filter(|trace| *trace != mission.teinte.trace())
                    .unwrap_or_default(),
            ),
            ("branch", branch.unwrap_or_default()),
            ("made", made.collect::<Vec<_>>().join(", ")),
            ("left out", LeftOut::in_short(&self.left_out)),
            (
                "kept in",
                if self.left_out.is_empty() { String::new() } else { self.kept_in.display().to_string() },
            ),
        ]
    }
}
