//! All that the supervisor's tasks can tell the thread that owns the ruche.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;
use tokio::sync::oneshot;

use super::host_check::HostChecked;
use super::stop_reason::StopReason;
use crate::base::name::Name;
use crate::git::forge::OpenIssue;
use crate::host::history;
use crate::model::alert_subject::AlertSubject;
use crate::model::author::Author;
use crate::model::horizon::CompactionBatch;
use crate::model::ids::{CycleId, MissionId, PhareId, ProjectId, RunId};
use crate::model::next_step;
use crate::model::project::{Feedback, Work};
use crate::model::teinte::Teinte;
use crate::model::vitals::{BudgetUse, Trouble};
use crate::propolis::proxy::Endpoint;
use crate::protocol::{
    Alert, Audit, Branch, Cell, CheckResult, GatewayReport, Grant, Mission, Offer, Project, PullRequest,
    ReleaseStatus, RunResult, Severity, Stage, ToolCall,
};
use crate::ruche::logs::{Log, StoredLog};
use crate::ruche::{Account, Charge, CycleResults, Ending, Fetched, Ruche, Session};

pub type Reply<T> = oneshot::Sender<Result<T>>;

pub enum Event {
    /// Once a second, for what changes without anybody saying so.
    Tick,
    Stop,
    /// Something that must be committed.
    Fact(Fact),
    /// Reads the ruche, and cannot write it.
    Read(Box<dyn FnOnce(&Ruche) + Send>),
    /// What is left of an account's budgets, with the charges that are not committed yet.
    BudgetsAsked {
        account: Account,
        reply: Reply<Vec<BudgetUse>>,
    },
    /// A watcher has come, and the live state is behind.
    SnapshotAsked(Reply<()>),
    /// A write failed for lack of room.
    DiskRefused,
    /// What is wrong with the database, or nothing once it is sound again.
    DatabaseChecked(Option<String>),
    /// Somebody who had new work held back has left.
    DrainEnded,
    /// The metrics that only the supervisor's memory holds.
    GaugesAsked(Reply<String>),

    /// With where the bee's next mission starts, if that had to be fetched.
    HostChecked(Box<HostChecked>, Option<(Box<Mission>, Start)>),
    StageEnded(Box<StageEnd>),
    /// A few at a time, so that sealing them never holds the loop for long.
    IssuesRead {
        project: ProjectId,
        news: Vec<IssueNews>,
        reply: Reply<()>,
    },
    CycleEnded {
        cycle: CycleId,
        ending: Ending,
        cycle_results: Box<CycleResults>,
    },
    CompactionEnded {
        bee: Name,
        summary: Summary,
    },
    ToolCalled {
        cycle: CycleId,
        call: ToolCall,
        reply: Reply<String>,
    },
    /// A cycle is about to be given text with this mark.
    CycleReads {
        cycle: CycleId,
        teinte: Teinte,
        reply: Reply<()>,
    },

    SwarmletCalled {
        cycle: CycleId,
        name: Name,
        input: Value,
        reply: Reply<oneshot::Receiver<RunResult>>,
    },
    SwarmletProposed {
        swarmlet: Name,
        bee: Name,
        text: String,
        teinte: Teinte,
        reply: Reply<MissionId>,
    },
    SwarmletEnded {
        run: RunId,
        outcome: Result<Value>,
        teinte: Teinte,
    },

    HostAsked {
        bee: Name,
        host: Endpoint,
        address_of: Option<String>,
        cycle: Option<CycleId>,
    },
    TrafficChanged,

    HostSurveyed {
        survey: HostSurvey,
        reply: Reply<()>,
    },
    KeeperConnected {
        cell: Name,
    },
    KeeperReported {
        cell: Name,
        report: GatewayReport,
        lines: Vec<String>,
        reply: Reply<()>,
    },
    KeeperAskedForRelease {
        cell: Name,
        word: ReleaseStatus,
        reply: Reply<Option<Offer>>,
    },
    KeeperLeft {
        cell: Name,
    },

    Paged {
        page: Box<Page>,
        outcome: Result<()>,
    },
    HeartbeatEnded(Result<()>),
    LogsListed(Vec<StoredLog>),
    /// Each with its reason.
    LogsExpired(Vec<(StoredLog, String)>),
}

/// What has happened, whatever the database says. One that cannot be committed is tried again.
pub enum Fact {
    Charged {
        account: Account,
        charge: Charge,
    },
    /// What a bee's tokens cost by weight, from the last cost that its brain reported.
    RateLearned {
        bee: Name,
        rate: f64,
    },
    SessionSaved {
        bee: Name,
        session: Session,
    },
    /// Where notices have gone into its conversations.
    NoticesPlaced {
        bee: Name,
        placements: String,
    },
    Tinted {
        bee: Name,
        teinte: Teinte,
    },
    PhareDelivered {
        phare: PhareId,
        bee: Name,
    },
    CycleEnded(Box<CycleEnd>),
    /// The project's branch was merged into a mission's clone, and left these files in conflict.
    CaughtUp(MissionId, Vec<String>),
    StageEnded(Box<StageEnd>),
    ProjectSynced(Box<Synced>),
    /// The last supervisor died during this cycle, which has now been handed in.
    CycleCut(CycleId, Box<CycleResults>),
    /// The last supervisor's summarisers and Swarmlets died with it.
    Restarted,
    CompactionEnded(Box<CompactionEnd>),
    SwarmletEnded(Box<SwarmletEnd>),
    /// Each with its reason.
    LogsRemoved(Vec<(PathBuf, String)>),
    Alert(NewAlert),
    /// The journal entry of an urgent request, which could not be written with it.
    Requested {
        by: Author,
        audit: Audit,
    },
}

pub struct CycleEnd {
    pub cycle: CycleId,
    pub ending: Ending,
    pub cycle_results: CycleResults,
    pub stop_reason: Option<StopReason>,
    /// The mark of all that it read.
    pub teinte: Teinte,
    /// It asked a question, and did not get the answer.
    pub awaits_answer: bool,
    /// As it was at launch.
    pub carnet_revision: u32,
    /// Absent for a cycle that could not start.
    pub log: Option<Arc<Log>>,
}

pub enum Start {
    Now {
        work: Box<Work>,
        lacks: Option<Vec<String>>,
        fetched: Option<Fetched>,
    },
    /// Why its project cannot be fetched now.
    Later(String),
    /// Why it cannot start as it was approved.
    Never(String),
}

pub struct StageEnd {
    pub mission: MissionId,
    pub stage: Stage,
    pub outcome: StageOutcome,
}

pub enum StageOutcome {
    Checked(CheckResult, Option<Feedback>),
    /// With the commit that the project's branch has had since, and the check that it passed.
    Merged(String, Option<CheckResult>),
    /// A step's work is in this, its goal's new branch.
    MergedIntoGoal(Box<Branch>),
    PullRequested(PullRequest),
    /// With what the bee would need, if only a rework can mend it.
    Refused(String, Option<Feedback>),
    /// Whether the clone is gone.
    Cleaned(bool),
    Stopped,
}

pub struct Synced {
    pub project: ProjectId,
    pub revision: u32,
    pub fetched: Option<Fetched>,
    pub problem: Option<String>,
    /// Those that have changed.
    pub pulls: Vec<(MissionId, PullRequest)>,
}

impl Synced {
    pub fn of(project: &Project, fetched: Result<Fetched>) -> Self {
        let problem = fetched.as_ref().err().map(|error| format!("{error:#}"));
        Self {
            project: project.id,
            revision: project.revision,
            fetched: fetched.ok(),
            problem,
            pulls: Vec::new(),
        }
    }
}

pub enum IssueNews {
    /// With the bee that its label leads to.
    Open(OpenIssue, Name),
    /// The issue of this mission is closed, or gone.
    Closed(MissionId),
}

pub struct CompactionEnd {
    pub bee: Name,
    pub batch: CompactionBatch,
    pub summary: Summary,
    pub teinte: Teinte,
    pub log: Arc<Log>,
}

pub enum Summary {
    /// The new Récit.
    Written(String),
    /// The brain gave none, so the Vif is cut.
    Failed(anyhow::Error),
    /// A fault of the host kept the brain from starting. The Vif waits until it is repaired.
    CannotStart(anyhow::Error),
    /// Its provider is down, or its account has no credit. The Vif waits while the bee rests or sleeps.
    Deferred(Trouble, String),
}

pub struct SwarmletEnd {
    pub run: RunId,
    pub outcome: Result<Value>,
    pub teinte: Teinte,
    pub caller: Option<oneshot::Sender<RunResult>>,
}

pub struct NewAlert {
    pub severity: Severity,
    pub subject: AlertSubject,
    pub message: String,
    pub next_step: String,
}

impl NewAlert {
    pub fn warning(subject: AlertSubject, message: String, next_step: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, subject, message, next_step: next_step.into() }
    }

    pub fn critical(subject: AlertSubject, message: String, next_step: impl Into<String>) -> Self {
        Self { severity: Severity::Critical, ..Self::warning(subject, message, next_step) }
    }

    pub fn raise(&self, ruche: &Ruche) -> Result<()> {
        debug_assert!(
            next_step::commands(&self.next_step).all(|command| command.verb.is_some()),
            "the console has no key for a command in: {}",
            self.next_step
        );
        ruche.alerts().raise(self.severity, &self.subject, &self.message, &self.next_step)
    }
}

/// One run of the command that pages people.
#[derive(Serialize)]
pub struct Page {
    #[serde(flatten)]
    pub alert: Alert,
    pub event: PageEvent,
}

#[derive(Clone, Copy, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum PageEvent {
    New,
    Acknowledged,
    Resolved,
}

/// What root's records and the host's accounts say now.
#[derive(Default)]
pub struct HostSurvey {
    pub cells: Vec<Cell>,
    /// A message for each record that cannot be read.
    pub problems: Vec<String>,
    /// When root last loaded the port rules.
    pub rules_loaded: Option<Timestamp>,
    /// Root's changes that are not in the journal yet, oldest first, each with its id.
    pub events: Vec<(String, history::Event)>,
    /// Roles whose account is gone, or now has another uid.
    pub lapsed_grants: Vec<Grant>,
}
