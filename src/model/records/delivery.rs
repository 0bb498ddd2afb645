//! What follows a mission's cycles: its check, and where its work stands.

use serde::{Deserialize, Serialize};

use super::words::words;
use crate::base::language::{t, tr, translate};
use crate::base::text;
use crate::model::ids::{CheckId, CycleId};

words!(Delivery { Waiting, Merged, PullRequest, Taken, Discarded });

words!(
    /// What the supervisor is doing with a mission, or has queued, outside any cycle.
    Stage { Checking, Merging, OpeningPullRequest, Cleaning }
);

words!(
    /// An `Error` is a check that could not run, which says nothing of the commit.
    CheckState { Passed, Failed, Error }
);

words!(
    /// Why a review points out a changed file.
    #[derive(PartialOrd, Ord)]
    FileRole { Ci, Check, Setup }
);

/// Also a stored format, like the rest of this file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckResult {
    pub state: CheckState,
    pub commit: String,
    /// Why it did not pass.
    pub reason: Option<String>,
    /// Names its log.
    pub id: CheckId,
}

/// Where a check's log belongs among those of its mission.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckLog {
    pub id: CheckId,
    pub after_cycle: CycleId,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Flagged {
    pub role: FileRole,
    pub path: String,
}

/// A submodule, and the commit that it points at.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Submodule {
    pub path: String,
    pub commit: String,
}

impl Delivery {
    pub fn words(self) -> &'static str {
        match self {
            Self::Waiting => tr("waiting", "à décider"),
            Self::Merged => tr("merged", "fusionnée"),
            Self::PullRequest => tr("pull request", "pull request"),
            Self::Taken => tr("taken", "prise"),
            Self::Discarded => tr("discarded", "écartée"),
        }
    }
}

impl Stage {
    pub fn words(self) -> &'static str {
        match self {
            Self::Checking => tr("checking", "en vérification"),
            Self::Merging => tr("merging", "en fusion"),
            Self::OpeningPullRequest => tr("pushing", "en envoi"),
            Self::Cleaning => tr("cleaning", "en nettoyage"),
        }
    }
}

impl CheckState {
    pub fn words(self) -> &'static str {
        match self {
            Self::Passed => tr("passed", "réussie"),
            Self::Failed => tr("failed", "échouée"),
            Self::Error => tr("error", "erreur"),
        }
    }
}

impl CheckResult {
    /// Such as `failed on 3fa91c2: it ended with code 1`.
    pub fn words(&self) -> String {
        let reason =
            self.reason.as_ref().map(|reason| t!(": {}", " : {}", translate(reason))).unwrap_or_default();
        t!("{} on {}{reason}", "{} sur {}{reason}", self.state.words(), text::commit(&self.commit))
    }
}

impl Flagged {
    pub fn words(&self) -> String {
        let role = match self.role {
            FileRole::Ci => tr("a CI file", "un fichier de CI"),
            FileRole::Check => tr("the check uses it", "la vérification l'utilise"),
            FileRole::Setup => tr("the set-up uses it", "la préparation l'utilise"),
        };
        format!("{} ({role})", self.path)
    }
}
