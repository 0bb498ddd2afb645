//! Requests about bees.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::base::name::Name;
use crate::brain::BrainKind;
use crate::model::records::{Activity, AllowanceChange, Bee, Ledger, OpenBee, Wall, WallChange};
use crate::model::sceau;
use crate::protocol::call::{Audit, Change, request};

request! { BeeAdd { name: Name, settings: BeeChange } -> (), needs Operate }

impl Change for BeeAdd {
    fn audit(&self, values: &str) -> Audit {
        Audit::new(self.settings.audit_kind(), format!("added {}: {values}", self.name))
    }
}

request! { BeeSet { name: Name, settings: BeeChange } -> (), needs Operate }

impl Change for BeeSet {
    fn audit(&self, values: &str) -> Audit {
        Audit::new(self.settings.audit_kind(), format!("for {}: {values}", self.name))
    }
}

request! { BeeList -> Vec<Bee>, needs Watch }

request! { BeeShow { name: Name } -> Bee, needs Watch }

request! {
    /// No name means every bee.
    BeePause { name: Option<Name> } -> (), needs Intervene
}

impl Change for BeePause {
    fn audit(&self, _: &str) -> Audit {
        Audit::new("bee", format!("paused {}", self.name.as_deref().unwrap_or("every bee")))
    }
}

request! { BeeResume { name: Option<Name> } -> (), needs Intervene }

impl Change for BeeResume {
    fn audit(&self, _: &str) -> Audit {
        Audit::new("bee", format!("resumed {}", self.name.as_deref().unwrap_or("every bee")))
    }
}

request! { BeeRemove { name: Name } -> (), needs Operate }

impl Change for BeeRemove {
    fn audit(&self, _: &str) -> Audit {
        Audit::new("bee", format!("removed {}", self.name))
    }
}

request! { BeeFeed { name: Name, text: String, #[serde(default)] public: bool } -> (), needs Operate }

impl Change for BeeFeed {
    fn audit(&self, _: &str) -> Audit {
        let text = if self.public { "public text" } else { "text" };
        Audit::new("memory", format!("fed {} {text} (sha256 {})", self.name, sceau::sha256(&self.text)))
    }
}

request! {
    /// The bees that the caller may propose a mission to.
    BeeOffered -> Vec<OpenBee>, needs Follow
}

request! { NectarShow -> Ledger, needs Watch }

request! { ActivityShow -> Activity, needs Watch }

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

impl BeeChange {
    /// Readers of the journal find every change to what a bee can reach under `host`.
    fn audit_kind(&self) -> &'static str {
        let walls = &self.walls;
        let rules =
            [&self.allow, &self.disallow, &walls.deny, &walls.undeny, &walls.presets, &walls.drop_presets];
        let switches = [walls.soft_wall, walls.confidential, walls.plain_http];
        let secrets = [&walls.secrets, &walls.drop_secrets];
        let has_servers = !(walls.mcp.is_empty() && walls.drop_mcp.is_empty());
        if has_servers
            || rules.iter().chain(&secrets).any(|list| !list.is_empty())
            || switches.iter().any(Option::is_some)
        {
            "host"
        } else {
            "bee"
        }
    }
}
