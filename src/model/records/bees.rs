//! A bee, and its settings.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::brains::BrainName;
use super::cycles::{Cycle, CycleState};
use super::role::Role;
use super::spending::Allowance;
use super::walls::{Wall, WallSettings};
use super::words::words;
use crate::base::name::Name;
use crate::model::teinte::Teinte;
use crate::model::vitals::Rest;

words!(BeeState { Idle, Flying, Folding, Resting, Asleep, Paused });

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
    /// Its key's secret, or its brain's default one, holds a subscription token. Read from the Coffre, and never set.
    #[serde(default)]
    pub key_is_login: bool,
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
            key_is_login: false,
            model,
            login,
            allow,
            open_to,
            walls,
            allowance,
        }
    }

    /// With one, the CLI holds the credential, and the door only tunnels its model calls.
    pub fn has_login(&self) -> bool {
        self.login.is_some() || self.key_is_login
    }
}

impl Bee {
    pub fn running_cycle(&self) -> Option<&Cycle> {
        self.last_cycle.as_ref().filter(|cycle| cycle.state == CycleState::Running)
    }
}
