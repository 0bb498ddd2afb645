//! Who may do what.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Role {
    Operatrice,
    OnCall,
    Employee,
}

/// What a request or a key needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Right {
    /// List missions and bees. An employee sees only their own missions, and the bees opened to them.
    Follow,
    /// See everything.
    Watch,
    /// Stop, pause, restart, acknowledge.
    Intervene,
    Propose,
    /// Report on one's own Gateway.
    Keep,
    Operate,
}

impl Role {
    pub fn may(self, right: Right, read_only: bool) -> bool {
        use Right::{Follow, Intervene, Keep, Propose, Watch};
        let granted = match self {
            Self::Operatrice => true,
            Self::OnCall => matches!(right, Follow | Watch | Intervene),
            Self::Employee => matches!(right, Follow | Propose | Keep),
        };
        granted && (!read_only || matches!(right, Follow | Watch))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Grant {
    pub name: String,
    pub state: String,
    pub role: Role,
    pub uid: u32,
}
