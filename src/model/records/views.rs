//! What the supervisor shows of the ruche. `--json` prints these as they are.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    Allowance, BrainName, Cell, HostRequest, Mission, Passage, Phare, Question, Role, Spending, Swarmlet,
    Wall, WallSettings, Workflows,
};
use crate::base::name::Name;
use crate::model::alert_subject::AlertSubject;
use crate::model::author::Author;
use crate::model::ids::{AlertId, CycleId, MissionId};
use crate::model::teinte::Teinte;
use crate::model::vitals::{Amount, Rest};

/// The most rows that one page of history holds.
pub const PAGE: usize = 200;

/// An enum that is spelled the same in JSON, on screen and in the database.
macro_rules! words {
    ($(#[$meta:meta])* $name:ident { $($variants:tt)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString, strum::IntoStaticStr)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case")]
        pub enum $name { $($variants)* }
    };
}
pub(super) use words;

words!(BeeState { Idle, Flying, Folding, Resting, Asleep, Paused });
words!(CycleState { Running, Done, Failed, Stopped, Interrupted, Deferred });
words!(
    #[derive(PartialOrd, Ord, Hash)]
    Severity { Notice, Warning, Critical }
);
words!(AlertState { Open, Acknowledged });

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Status {
    pub state: String,
    pub pid: u32,
    pub version: String,
    pub ruche: PathBuf,
    pub socket: PathBuf,
    pub proxy: String,
    pub started: Timestamp,
    pub in_flight: u32,
    pub to_approve: u32,
    pub alerts: u32,
    /// Since local midnight.
    pub today: Spending,
    #[serde(default)]
    pub daily_budget: Amount,
    /// No new work starts until there is room.
    #[serde(default)]
    pub disk_full: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BeeSettings {
    pub brain: BrainName,
    pub enclos: Wall,
    pub about: String,
    pub program: Option<PathBuf>,
    pub args: Vec<String>,
    pub base_url: Option<String>,
    /// The name of a Coffre secret, never its value.
    pub key: Option<String>,
    pub model: Option<String>,
    /// The HOME whose login of that brain it uses, in place of a key.
    pub login: Option<PathBuf>,
    pub allow: Vec<String>,
    pub open_to: Vec<Name>,
    #[serde(flatten)]
    pub walls: WallSettings,
    #[serde(flatten)]
    pub allowance: Allowance,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bee {
    pub name: Name,
    pub state: BeeState,
    /// The role that paused it. A paused bee may still be finishing a cycle.
    pub paused_by: Option<Role>,
    #[serde(flatten)]
    pub settings: BeeSettings,
    pub workspace: PathBuf,
    pub last_cycle: Option<Cycle>,
    pub horizon_revision: u32,
    #[serde(default)]
    pub carnet_revision: u32,
    /// Why it is resting or asleep.
    pub rest: Option<Rest>,
    /// The mark of its session, HOME and workspace.
    #[serde(flatten)]
    pub teinte: Teinte,
}

/// All that an employee sees of a bee.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OpenBee {
    pub name: Name,
    pub about: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cycle {
    pub id: CycleId,
    pub state: CycleState,
    pub bee: Name,
    pub mission: MissionId,
    pub title: String,
    pub started: Timestamp,
    pub ended: Option<Timestamp>,
    #[serde(flatten)]
    pub spending: Spending,
    pub reason: Option<String>,
    /// The mark of its report and of all else that it made, once it has ended.
    #[serde(flatten)]
    pub teinte: Teinte,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CycleDetail {
    #[serde(flatten)]
    pub cycle: Cycle,
    pub report: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Alert {
    pub id: AlertId,
    pub state: AlertState,
    pub severity: Severity,
    pub subject: AlertSubject,
    pub message: String,
    pub next_step: String,
    pub count: u32,
    pub raised: Timestamp,
    pub acknowledged_by: Option<Author>,
    pub note: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Secret {
    pub name: String,
    /// `used` if a bee names it, else `unused`.
    pub state: String,
    pub updated: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grant {
    pub name: String,
    pub state: String,
    pub role: Role,
    pub uid: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrustedHost {
    pub name: String,
    pub state: String,
}

impl BeeSettings {
    pub fn new(brain: BrainName) -> Self {
        let (about, program, args, base_url, key, model, login, allow, open_to, walls, allowance) =
            Default::default();
        Self {
            brain,
            enclos: Wall::Bac,
            about,
            program,
            args,
            base_url,
            key,
            model,
            login,
            allow,
            open_to,
            walls,
            allowance,
        }
    }
}

/// Adds rows to a history, newest first. Where both have a row, the one already in `rows` wins.
pub fn join<T, Id: Ord>(rows: &mut Vec<T>, more: Vec<T>, id: fn(&T) -> Id) {
    rows.extend(more);
    rows.sort_by_key(|row| std::cmp::Reverse(id(row)));
    rows.dedup_by_key(|row| id(row));
}

/// Declares the live state, and the event that replaces some of its sections.
macro_rules! sections {
    ($($(#[$meta:meta])* $section:ident: $kind:ty),*) => {
        /// All that is open or running, and the latest page of history.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        pub struct Snapshot { $($(#[$meta])* pub $section: $kind),* }

        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        pub struct Update { $(#[serde(skip_serializing_if = "Option::is_none")] pub $section: Option<$kind>),* }

        impl Snapshot {
            pub fn changes_since(&self, old: &Self) -> Update {
                Update { $($section: (self.$section != old.$section).then(|| self.$section.clone())),* }
            }

            pub fn apply(&mut self, update: Update) {
                $(if let Some(section) = update.$section { self.$section = section; })*
            }
        }
    };
}

sections!(
    status: Status,
    bees: Vec<Bee>,
    missions: Vec<Mission>,
    cycles: Vec<Cycle>,
    phares: Vec<Phare>,
    alerts: Vec<Alert>,
    #[serde(default)]
    questions: Vec<Question>,
    #[serde(default)]
    swarmlets: Vec<Swarmlet>,
    cells: Vec<Cell>,
    #[serde(default)]
    host_requests: Vec<HostRequest>,
    #[serde(default)]
    passages: Vec<Passage>,
    #[serde(default)]
    workflows: Workflows
);
