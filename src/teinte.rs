//! The Teinte: the mark on data of public origin.
//! Mixing two marks never gives the cleaner one.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

/// Ordered so that `max` is the mark of a mixture.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Display, EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Teinte {
    #[default]
    None,
    Public,
}

impl Teinte {
    pub fn is_public(self) -> bool {
        self == Self::Public
    }

    pub fn public_if(public: bool) -> Self {
        if public { Self::Public } else { Self::None }
    }
}
