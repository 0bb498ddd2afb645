//! What the supervisor shows of missions, and what a client says to make one.

use std::path::PathBuf;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::words::{Facts, words};
use super::{
    Branch, CheckLog, CheckResult, Delivery, Flagged, Issue, LeftOut, PlanState, PullRequest, Spending,
    Stage, StepPlace, StepProgress, Totals, listed,
};
use crate::base::language::{t, term, tr, translate};
use crate::base::name::Name;
use crate::base::text;
use crate::model::author::Author;
use crate::model::ids::{CycleId, MissionId};
use crate::model::mission::{self, Attachments, Limits, MissionFile, Tally};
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
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project: Option<Name>,
    /// A branch, a tag or a commit of the project, to start from in the place of its tip.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<MissionId>,
    /// Makes it a goal, which its bee splits among these.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub team: Vec<Name>,
}

/// Where the bundle that was just attached comes from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    pub path: String,
    pub base: String,
    /// What the checkout has and the bee will not get.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lacks: Vec<String>,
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
    #[serde(default)]
    pub project: Option<Name>,
    /// The commit of its project that it started from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    /// The schedule that it is one round of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub round_of: Option<MissionId>,
    /// That of its last hand-in.
    #[serde(default)]
    pub check: Option<CheckResult>,
    /// Absent until it has ended with work to decide on.
    #[serde(default)]
    pub delivery: Option<Delivery>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stage: Option<Stage>,
    /// Why its last merge or pull request was refused.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub obstacle: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pull_request: Option<PullRequest>,
    /// For a goal, once its coordinator has handed one in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plan: Option<PlanState>,
    /// When its latest plan was handed in or edited.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub planned: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<StepPlace>,
    /// The forge's issue that it came from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub issue: Option<Issue>,
    /// When it last ended. Absent if that was under a release that did not record it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ended: Option<Timestamp>,
    #[serde(default)]
    pub totals: Totals,
}

/// What a search found in one stretch of history, newest first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MissionMatches {
    pub missions: Vec<MissionMatch>,
    /// The `before` with which the search goes on. Absent at the end of history.
    pub next: Option<MissionId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MissionMatch {
    #[serde(flatten)]
    pub mission: Mission,
    /// One of its changed files, whose path holds a word of the search.
    pub matched_file: Option<String>,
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
    /// That folder was its clone, and has been removed since the decision.
    #[serde(default)]
    pub cleaned: bool,
    /// What keeps it from its next cycle.
    pub waits_for: Option<String>,
    /// Its own, or else the ruche's default.
    pub budget: Option<Amount>,
    /// What its bee's clone lacks, each with the reason.
    #[serde(default)]
    pub lacks: Vec<String>,
    /// Its latest checks, oldest first.
    #[serde(default)]
    pub check_logs: Vec<CheckLog>,
    /// For a schedule on a project, the missions that are its latest rounds, oldest first.
    #[serde(default)]
    pub rounds: Vec<MissionId>,
    /// Its project's address.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub address: Option<String>,
    /// For a goal, those of its plans that were approved or wait for that, oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<StepProgress>,
    /// Over its whole life and, for a goal, with its steps.
    #[serde(default)]
    pub spending: Spending,
}

impl MissionState {
    pub fn has_ended(self) -> bool {
        matches!(self, Self::Rejected | Self::Done | Self::Failed | Self::Stopped)
    }
}

impl NewMission {
    pub fn new(bee: Name, text: String) -> Self {
        Self {
            bee,
            text,
            cycles: None,
            schedule: None,
            public: false,
            repo: None,
            project: None,
            base: None,
            after: Vec::new(),
            team: Vec::new(),
        }
    }
}

impl Mission {
    /// Empty, unless it is a goal.
    pub fn team(&self) -> &[Name] {
        self.cargo.project.as_ref().map_or(&[], |terms| &terms.team)
    }

    /// The missions whose work it starts from.
    pub fn after(&self) -> &[MissionId] {
        self.cargo.project.as_ref().map_or(&[], |terms| &terms.after)
    }

    pub fn is_goal(&self) -> bool {
        !self.team().is_empty()
    }

    /// Finished work that waits for a decision. A step's is decided with its goal. Earlier releases asked for no
    /// decision on work without a project, so what ended under them is history.
    pub fn is_undecided(&self) -> bool {
        self.delivery == Some(Delivery::Waiting)
            && self.step.is_none()
            && (self.project.is_some() || self.ended.is_some())
    }

    /// What a filter looks in, beside its text and its files: as the protocol spells it, and as the screen does.
    pub fn row_words(&self) -> String {
        let Self { id, state, bee, author, .. } = self;
        let (teinte, project) = (self.teinte.to_string(), self.project.as_deref().unwrap_or_default());
        format!(
            "{id} {state} {} {bee} {teinte} {} {author} {} {project} {} {}",
            term(state.into()),
            term(&teinte),
            self.title_in_lists(),
            self.check_in_words(),
            self.delivery_in_words()
        )
    }

    pub fn has_plan_to_approve(&self) -> bool {
        self.plan == Some(PlanState::Proposed) && !self.state.has_ended()
    }

    /// Its plan waits for approval, or has steps that are still to end.
    pub fn has_open_plan(&self) -> bool {
        matches!(self.plan, Some(PlanState::Proposed | PlanState::Approved))
    }

    /// The goal that it is a step of.
    pub fn goal(&self) -> Option<MissionId> {
        self.step.as_ref().map(|step| step.goal)
    }

    /// The branch that its work merges into: its project's or, for a step, its goal's.
    pub fn target_branch(&self) -> Option<String> {
        self.goal().map(mission::branch).or_else(|| Some(self.cargo.project.as_ref()?.branch.clone()))
    }

    /// A step's says whose it is, as in `#3 api: Add the route`.
    pub fn title_in_lists(&self) -> String {
        let place = self.step.as_ref().map(|StepPlace { goal, name, .. }| format!("#{goal} {name}: "));
        place.unwrap_or_default() + &self.title
    }

    /// Such as `done (2 left out)`.
    pub fn state_in_words(&self) -> String {
        let state = term(self.state.into());
        match self.left_out_count {
            0 => state.to_owned(),
            count => t!("{state} ({count} left out)", "{state} ({count} de côté)"),
        }
    }

    /// Such as `passed` or `not checked`. Empty for a mission that no check is about.
    pub fn check_in_words(&self) -> &'static str {
        match (&self.check, self.stage) {
            (_, Some(Stage::Checking)) => Stage::Checking.words(),
            (Some(check), _) => check.state.words(),
            _ if self.project.is_some() && self.delivery.is_some() => tr("not checked", "non vérifiée"),
            _ => "",
        }
    }

    /// Such as `waiting` or `merging`. Empty for a mission with nothing to decide on.
    pub fn delivery_in_words(&self) -> &'static str {
        match (self.stage, self.delivery) {
            (Some(stage @ (Stage::Merging | Stage::OpeningPullRequest)), _) => stage.words(),
            (_, delivery) => delivery.map_or("", Delivery::words),
        }
    }

    /// Such as `app, from the tip of main, after mission 3`.
    pub fn project_in_words(&self) -> Option<String> {
        let terms = self.cargo.project.as_ref()?;
        let (name, branch) = (&terms.name, &terms.branch);
        if let Some(StepPlace { goal, name: step, .. }) = &self.step {
            return Some(t!(
                "{name}, as step {step} of goal {goal}",
                "{name}, comme étape {step} du but {goal}"
            ));
        }
        let mut words = match self.base.as_ref().or(terms.base.as_ref()) {
            Some(base) => {
                t!("{name}, from {}, for {branch}", "{name}, depuis {}, pour {branch}", text::commit(base))
            }
            None => t!("{name}, from the tip of {branch}", "{name}, depuis la tête de {branch}"),
        };
        words.extend(terms.after.iter().map(|id| t!(", after mission {id}", ", après la mission {id}")));
        words.extend(
            self.round_of.map(|id| t!(", as a round of mission {id}", ", comme tour de la mission {id}")),
        );
        Some(words)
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

    /// The changed files that decide what the check does or what the forge runs, in words.
    pub fn flagged(&self) -> Vec<String> {
        let Some(Branch { notable, .. }) = &self.branch else { return Vec::new() };
        let more = notable.flagged_is_cut.then(|| t!("and more", "et d'autres"));
        notable.flagged.iter().map(Flagged::words).chain(more).collect()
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
            format!(
                "{}: {}, {}",
                branch.name,
                text::count(branch.commits, "commit"),
                translate(&branch.summary)
            )
        });
        let pull_request = mission
            .pull_request
            .as_ref()
            .map(|pull| format!("{} ({})", pull.url, term(&pull.state.to_string())));
        let rounds = self.rounds.iter().rev().take(10).map(MissionId::to_string);
        let sized = |file: &MissionFile| format!("{} ({})", file.path, text::count(file.bytes, "byte"));
        let made =
            self.made.iter().take(5).map(sized).chain(
                (self.made.len() > 5).then(|| t!("and {} more", "et {} de plus", self.made.len() - 5)),
            );
        vec![
            ("state", format!("{}{decided_by}", mission.state_in_words())),
            ("reason", mission.reason.clone().unwrap_or_default()),
            ("waits for", self.waits_for.clone().unwrap_or_default()),
            ("check", mission.check.as_ref().map_or(mission.check_in_words().to_owned(), CheckResult::words)),
            ("delivery", mission.delivery_in_words().to_owned()),
            ("refused", mission.obstacle.clone().unwrap_or_default()),
            ("pull request", pull_request.unwrap_or_default()),
            ("bee", mission.bee.to_string()),
            ("team", listed(mission.team())),
            ("plan", mission.plan.map_or("", PlanState::words).to_owned()),
            ("project", mission.project_in_words().unwrap_or_default()),
            ("issue", mission.issue.as_ref().map(|issue| issue.url.clone()).unwrap_or_default()),
            ("rounds", rounds.collect::<Vec<_>>().join(", ")),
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
            (
                "cost",
                if mission.is_goal() && self.spending.tokens() > 0 {
                    self.spending.cost()
                } else {
                    String::new()
                },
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
                        t!("BROKEN: {}", "BRISÉ : {}", translate(error))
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
                match (self.left_out.is_empty(), self.cleaned) {
                    (true, _) => String::new(),
                    (_, true) => t!(
                        "its export and side branches; its clone is gone",
                        "son export et ses branches annexes ; son clone a disparu"
                    ),
                    (_, false) => self.kept_in.display().to_string(),
                },
            ),
        ]
    }
}
