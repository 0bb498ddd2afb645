//! Every request, with the right that it needs. Each comment names the answer.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{
    AllowanceChange, Decision, GatewayReport, Item, KeeperWord, LogId, NewMission, Order, Position,
    ReleasePiece, Right, Role, Sought, SwarmletTerms, Wall, WallChange,
};
use crate::base::name::Name;
use crate::brain::BrainKind;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "op", rename_all = "snake_case", deny_unknown_fields)]
pub enum Request {
    /// `Status`
    Status,
    /// An `Update` with every section, then one for each change, until the client hangs up.
    Watch,
    /// Nothing; the connection closes once the supervisor has stopped.
    Stop,
    /// Reads `opencomb.toml` and the host's Cell records again.
    Reload,

    BeeAdd {
        name: Name,
        settings: BeeChange,
    },
    BeeSet {
        name: Name,
        settings: BeeChange,
    },
    /// `[Bee]`
    BeeList,
    /// `Bee`
    BeeShow {
        name: Name,
    },
    /// No name means every bee.
    BeePause {
        name: Option<Name>,
    },
    BeeResume {
        name: Option<Name>,
    },
    BeeRemove {
        name: Name,
    },
    BeeFeed {
        name: Name,
        text: String,
        #[serde(default)]
        public: bool,
    },
    /// `[OpenBee]`: the bees that the caller may propose a mission to.
    BeeOffered,

    /// Adds a piece, in Base64, to a file of this connection's next mission. No `path` means its repository's bundle.
    MissionAttach {
        path: Option<String>,
        /// 0 starts a file.
        #[serde(default)]
        offset: u64,
        data: String,
    },
    /// `Mission`
    MissionNew(NewMission),
    /// `Mission`, as a new revision that needs approval. No text keeps the old one.
    MissionRevise {
        id: i64,
        text: Option<String>,
        cycles: Option<u32>,
        schedule: Option<String>,
    },
    /// `[Mission]`, newest first, with ids under `before`.
    MissionList {
        before: Option<i64>,
    },
    /// `MissionDetail`
    MissionShow {
        id: i64,
    },
    /// A piece, in Base64, of a file that the mission carries or has made.
    MissionRead {
        id: i64,
        sha256: String,
        offset: u64,
    },
    /// `digest` is the one that `MissionShow` gave with the text.
    MissionApprove {
        id: i64,
        digest: String,
    },
    /// Makes a tinted mission fit to instruct a confidential bee. It still needs approval.
    MissionAdopt {
        id: i64,
        digest: String,
    },
    MissionReject {
        id: i64,
        reason: String,
        digest: Option<String>,
    },
    MissionStop {
        id: i64,
    },
    /// `Mission`, once it has ended or has a cycle with an id above `after_cycle`.
    MissionWait {
        id: i64,
        after_cycle: Option<i64>,
    },

    /// `[Cycle]`, newest first, with ids under `before`.
    CycleList {
        before: Option<i64>,
    },
    /// `CycleDetail`
    CycleShow {
        id: i64,
    },
    CycleStop {
        id: i64,
    },
    /// `LogPage`
    LogRead {
        log: LogId,
        at: Position,
    },
    /// The offset of the nearest line from `from` on, or before it when `backwards`; null if there is none.
    LogFind {
        log: LogId,
        sought: Sought,
        from: u64,
        #[serde(default)]
        backwards: bool,
    },

    /// `Phare`. No bee means every bee.
    PhareAdd {
        bee: Option<Name>,
        text: String,
    },
    /// `[Phare]`
    PhareList,
    PhareRemove {
        id: i64,
    },
    /// `Horizon`
    HorizonShow {
        bee: Name,
    },
    /// `[Found]`
    HorizonSearch {
        bee: Name,
        words: String,
    },
    /// For `horizon` or `carnet`, the number of the last revision whose seal holds, which becomes current again.
    HorizonRestore {
        bee: Name,
    },

    /// `[Question]`, newest first, with ids under `before`.
    QuestionList {
        before: Option<i64>,
    },
    QuestionAnswer {
        id: i64,
        text: String,
    },
    /// `Ledger`
    NectarShow,
    /// `Activity`
    ActivityShow,

    /// `[Alert]`, newest first, with ids under `before`.
    AlertList {
        before: Option<i64>,
    },
    AlertAck {
        id: i64,
        #[serde(default)]
        note: String,
    },

    /// Runs `alerts.command` on an alert that is only a test.
    AlertTest,
    /// `[journal::Entry]`, newest first, with ids under `before`.
    JournalList {
        before: Option<i64>,
    },

    TeinteTrust {
        rule: String,
        trusted: bool,
    },
    /// `[TrustedHost]`
    TeinteList,
    /// `sha256` is that of the text that was read.
    TeinteAdopt {
        bee: Name,
        item: Item,
        sha256: String,
    },
    TeinteReset {
        bee: Name,
    },

    SwarmletAdd {
        name: Name,
        source: String,
        #[serde(default)]
        terms: SwarmletTerms,
    },
    /// `[Swarmlet]`
    SwarmletList,
    /// `RunResult`, once the run has ended.
    SwarmletRun {
        name: Name,
        #[serde(default)]
        input: serde_json::Value,
        #[serde(default)]
        public: bool,
    },
    SwarmletStop {
        name: Name,
    },
    SwarmletRemove {
        name: Name,
    },

    CoffreSet {
        name: String,
        value: String,
    },
    /// `[Secret]`
    CoffreList,
    CoffreRemove {
        name: String,
    },
    /// `Rekeyed`
    CoffreRotate,

    /// `[SigningKey]`
    KeyList,
    /// `[Signed]`: the documents in force that it sealed.
    KeyShow {
        fingerprint: String,
        #[serde(default)]
        past: bool,
        #[serde(default)]
        text: bool,
    },
    /// `SigningKey`: the new one.
    KeyRotate {
        author: String,
    },
    /// `[Signed]`: what this blocks.
    KeyRevoke {
        fingerprint: String,
        reason: String,
    },
    /// `ids` are those that `KeyShow` gave.
    KeyVouch {
        fingerprint: String,
        ids: Vec<String>,
    },

    /// A stream of `RunOutput`, while the client sends `RunInput` lines.
    EnclosRun {
        bee: Name,
        command: RunCommand,
    },

    /// `[Passage]`: the latest connections, newest first.
    EgressList,
    /// `[HostRequest]`
    EgressRequests,
    EgressDecide {
        id: i64,
        decision: Decision,
    },

    /// `[Cell]`
    CellList,
    GatewayOrder {
        cell: Name,
        order: Order,
    },
    /// From a keeper, about its own Gateway, with the operational log lines since its last report.
    /// The Gateway reads as unknown once this connection closes.
    KeeperReport {
        report: GatewayReport,
        #[serde(default)]
        log: Vec<String>,
    },
    /// `Order`, when there is one for this keeper.
    KeeperWait,
    /// `Offer`, if a release is selected. It stays until this keeper's next word.
    KeeperWorkflow(KeeperWord),

    /// Adds a piece to a file of this connection's next release.
    WorkflowAttach(ReleasePiece),
    /// `Release`
    WorkflowAdmit {
        version: String,
    },
    /// `Release`
    WorkflowSelect {
        version: String,
    },
    /// `Release`: the one selected before. With `to`, only if it is that version.
    WorkflowRollback {
        to: Option<String>,
    },
    /// `[Release]`: the unused ones, now removed. With `only`, no version but those.
    WorkflowGc {
        only: Option<Vec<String>>,
    },
    /// `Workflows`
    WorkflowList,

    RoleGrant {
        user: String,
        role: Role,
    },
    RoleRevoke {
        user: String,
    },
    /// `[Grant]`
    RoleList,
}

impl Request {
    pub fn right(&self) -> Right {
        use Request::*;
        match self {
            BeeOffered
            | MissionList { .. }
            | MissionShow { .. }
            | MissionRead { .. }
            | MissionWait { .. } => Right::Follow,
            Status
            | Watch
            | BeeList
            | BeeShow { .. }
            | CycleList { .. }
            | CycleShow { .. }
            | LogRead { .. }
            | LogFind { .. }
            | PhareList
            | HorizonShow { .. }
            | HorizonSearch { .. }
            | QuestionList { .. }
            | NectarShow
            | ActivityShow
            | JournalList { .. }
            | TeinteList
            | KeyList
            | SwarmletList
            | AlertList { .. }
            | EgressList
            | EgressRequests
            | CellList
            | WorkflowList
            | RoleList => Right::Watch,
            BeePause { .. }
            | BeeResume { .. }
            | CycleStop { .. }
            | SwarmletStop { .. }
            | AlertAck { .. }
            | GatewayOrder { order: Order::Restart, .. } => Right::Intervene,
            MissionNew(NewMission { repo: None, .. }) => Right::Propose,
            KeeperReport { .. } | KeeperWait | KeeperWorkflow(_) => Right::Keep,
            Stop
            | Reload
            | BeeAdd { .. }
            | BeeSet { .. }
            | BeeRemove { .. }
            | BeeFeed { .. }
            | MissionAttach { .. }
            | MissionNew(_)
            | QuestionAnswer { .. }
            | MissionRevise { .. }
            | MissionApprove { .. }
            | MissionReject { .. }
            | MissionAdopt { .. }
            | AlertTest
            | TeinteTrust { .. }
            | TeinteAdopt { .. }
            | TeinteReset { .. }
            | SwarmletAdd { .. }
            | SwarmletRun { .. }
            | SwarmletRemove { .. }
            | MissionStop { .. }
            | PhareAdd { .. }
            | PhareRemove { .. }
            | HorizonRestore { .. }
            | CoffreSet { .. }
            | CoffreList
            | CoffreRemove { .. }
            | CoffreRotate
            | KeyShow { .. }
            | KeyRotate { .. }
            | KeyRevoke { .. }
            | KeyVouch { .. }
            | EnclosRun { .. }
            | EgressDecide { .. }
            | GatewayOrder { .. }
            | WorkflowAttach(_)
            | WorkflowAdmit { .. }
            | WorkflowSelect { .. }
            | WorkflowRollback { .. }
            | WorkflowGc { .. }
            | RoleGrant { .. }
            | RoleRevoke { .. } => Right::Operate,
        }
    }
}

/// Settings to give a bee. What is absent stays as it is; an empty text clears a setting.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BeeChange {
    pub brain: Option<BrainKind>,
    pub enclos: Option<Wall>,
    pub about: Option<String>,
    pub program: Option<PathBuf>,
    pub args: Option<Vec<String>>,
    pub base_url: Option<String>,
    pub key: Option<String>,
    pub model: Option<String>,
    pub login: Option<PathBuf>,
    /// Rules to add.
    pub allow: Vec<String>,
    /// Rules to take away.
    pub disallow: Vec<String>,
    /// Cells that may now propose missions.
    pub open_to: Vec<Name>,
    pub close_to: Vec<Name>,
    pub walls: WallChange,
    pub allowance: AllowanceChange,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RunCommand {
    /// The program and its arguments.
    pub words: Vec<String>,
    /// An empty HOME and workspace that are removed afterwards, and no egress.
    pub throwaway: bool,
}

/// What a client sends during `EnclosRun`.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunInput {
    /// Base64.
    Stdin(String),
    Close,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RunOutput {
    /// Base64.
    Stdout(String),
    /// Base64.
    Stderr(String),
    /// A verdict of the proxy.
    Notice(String),
    Exit(i32),
}
