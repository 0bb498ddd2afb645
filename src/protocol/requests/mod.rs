//! Every request. Each is declared in the file of its noun, and listed here.

mod alerts;
mod bees;
mod cells;
mod cycles;
mod delivery;
mod egress;
mod enclos;
mod keys;
mod memory;
mod missions;
mod overview;
mod plans;
mod projects;
mod review;
mod supervisor;
mod swarmlets;
mod teinte;
mod workflows;

use serde::{Deserialize, Serialize};

pub use alerts::*;
pub use bees::*;
pub use cells::*;
pub use cycles::*;
pub use delivery::*;
pub use egress::*;
pub use enclos::*;
pub use keys::*;
pub use memory::*;
pub use missions::*;
pub use overview::*;
pub use plans::*;
pub use projects::*;
pub use review::*;
pub use supervisor::*;
pub use swarmlets::*;
pub use teinte::*;
pub use workflows::*;

use super::call::Call;
use crate::model::records::Right;

/// Gives the list of requests to another macro. The supervisor's dispatch is made from it too.
macro_rules! with_every_request {
    ($then:ident) => {
        $then! {
            #[serde(rename = "status")] StatusShow, Watch, Stop, Drain, Reload, MetricsShow, ProgramsTry,
            RoleGrant, RoleRevoke, RoleList,
            BeeAdd, BeeSet, BeeList, BeeShow, BeePause, BeeResume, BeeRemove, BeeFeed, BeeOffered,
            NectarShow, ActivityShow,
            RecapShow, MissionSearch, LogTails,
            MissionAttach, MissionNew, MissionRevise, MissionList, MissionShow, MissionCycles, MissionRead,
            MissionApprove, MissionAdopt, MissionReject, MissionStop, MissionWait,
            MissionRework, MissionCheck, MissionMerge, MissionPr, MissionDiscard, MissionTaken, MissionHistory,
            MissionDiff, MissionTrialMerge,
            PlanShow, PlanApprove, PlanReject, PlanEdit,
            ProjectAdd, ProjectSet, ProjectSync, ProjectList, ProjectShow, ProjectRemove, ProjectOffered,
            CycleList, CycleShow, CycleStop, LogRead, LogFind,
            PhareAdd, PhareList, PhareRemove, HorizonShow, HorizonSearch, HorizonRestore,
            QuestionList, QuestionAnswer,
            AlertList, AlertAck, AlertTest, JournalList,
            TeinteTrust, TeinteList, TeinteAdopt, TeinteReset,
            SwarmletAdd, SwarmletList, SwarmletRun, SwarmletStop, SwarmletRemove,
            CoffreSet, CoffreList, CoffreRemove, CoffreRotate, KeyList, KeyShow, KeyRotate, KeyRevoke, KeyVouch,
            EnclosRun, BeeShell, LogPrune, EgressList, EgressRequests, EgressDecide,
            CellList, CellUsage, GatewayOrder, KeeperReport, KeeperWait, KeeperWorkflow,
            WorkflowAttach, WorkflowAdmit, WorkflowSelect, WorkflowRollback, WorkflowGc, WorkflowList,
        }
    };
}

macro_rules! declare_the_enum {
    ($($(#[$meta:meta])* $name:ident,)*) => {
        /// Any request, as it goes over the socket.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(tag = "op", rename_all = "snake_case")]
        pub enum Request { $($(#[$meta])* $name($name)),* }

        impl Request {
            pub fn right(&self) -> Right {
                match self { $(Self::$name(call) => call.right()),* }
            }
        }

        $(impl From<$name> for Request {
            fn from(call: $name) -> Self {
                Self::$name(call)
            }
        })*
    };
}
with_every_request!(declare_the_enum);
pub(crate) use with_every_request;
