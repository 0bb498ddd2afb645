//! Who wrote, signed or started something.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::name::Name;

/// Such as `operatrice:ops`, `bee:scribe` or `ruche`. Seals and the journal store this spelling, and a client
/// shows one that it does not know as it is.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Author(Cow<'static, str>);

impl Author {
    /// The supervisor, acting by itself.
    pub const RUCHE: Self = Self(Cow::Borrowed("ruche"));
    /// What starts a Swarmlet's run when nobody asks. It signs nothing.
    pub const SCHEDULE: Self = Self(Cow::Borrowed("schedule"));

    pub fn person(role: impl fmt::Display, user: &str) -> Self {
        Self(format!("{role}:{user}").into())
    }

    pub fn bee(name: &Name) -> Self {
        Self(format!("bee:{name}").into())
    }

    pub fn swarmlet(name: &Name) -> Self {
        Self(format!("swarmlet:{name}").into())
    }

    /// What a project's issues propose.
    pub fn issues(project: &Name) -> Self {
        Self(format!("issues:{project}").into())
    }

    pub fn is_operatrice(&self) -> bool {
        self.0.starts_with("operatrice:")
    }

    pub fn as_bee(&self) -> Option<Name> {
        self.0.strip_prefix("bee:")?.parse().ok()
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<String> for Author {
    fn from(text: String) -> Self {
        Self(text.into())
    }
}

impl fmt::Display for Author {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(&self.0)
    }
}
