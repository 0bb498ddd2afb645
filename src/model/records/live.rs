//! The live state that a watcher gets.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::alerts::Alert;
use super::bees::Bee;
use super::cells::Cell;
use super::cycles::Cycle;
use super::egress::{HostRequest, Passage};
use super::memory::{Phare, Question};
use super::missions::Mission;
use super::projects::Project;
use super::spending::Spending;
use super::swarmlets::Swarmlet;
use super::words::join;
use super::workflows::Workflows;
use crate::model::ids::MissionId;
use crate::model::vitals::Amount;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Status {
    pub state: String,
    pub pid: u32,
    pub version: String,
    pub ruche: PathBuf,
    pub socket: PathBuf,
    pub proxy: String,
    /// The proxies that it goes out through, in words, with no login.
    #[serde(default)]
    pub upstream_proxy: Option<String>,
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

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MissionChanges {
    /// New ones too.
    pub changed: Vec<Mission>,
    /// Those that have left the live state.
    pub removed: Vec<MissionId>,
}

impl MissionChanges {
    /// `missions` are newest first, and stay so.
    pub fn apply(mut self, missions: &mut Vec<Mission>) {
        self.removed.sort();
        missions.retain(|mission| self.removed.binary_search(&mission.id).is_err());
        join(&mut self.changed, std::mem::take(missions), |mission| mission.id);
        *missions = self.changed;
    }
}

/// Declares the live state, and the event that replaces some of its sections.
macro_rules! sections {
    ($($(#[$meta:meta])* $section:ident: $kind:ty),*) => {
        /// All that is open or running, what the inbox holds, and the latest page of history.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        pub struct Snapshot { $($(#[$meta])* pub $section: $kind),* }

        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        pub struct Update {
            $(#[serde(skip_serializing_if = "Option::is_none")] pub $section: Option<$kind>,)*
            /// In the place of `missions`, for a watcher that asked.
            #[serde(skip_serializing_if = "Option::is_none")]
            pub mission_changes: Option<MissionChanges>,
        }

        impl Snapshot {
            pub fn changes_since(&self, old: &Self) -> Update {
                Update { $($section: (self.$section != old.$section).then(|| self.$section.clone()),)* mission_changes: None }
            }

            pub fn apply(&mut self, update: Update) {
                $(if let Some(section) = update.$section { self.$section = section; })*
                if let Some(changes) = update.mission_changes {
                    changes.apply(&mut self.missions);
                }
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
    workflows: Workflows,
    #[serde(default)]
    projects: Vec<Project>
);
