//! The name of a bee's brain, as its record stores it.
//! Which brains exist is for `brain` to say: a record that names another can still be read and listed.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use anyhow::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::base::name::Name;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Name")]
pub struct BrainName(Cow<'static, str>);

impl BrainName {
    pub const fn known(name: &'static str) -> Self {
        Self(Cow::Borrowed(name))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl From<Name> for BrainName {
    fn from(name: Name) -> Self {
        Self(name.to_string().into())
    }
}

impl FromStr for BrainName {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        name.parse::<Name>().map(Self::from)
    }
}

impl fmt::Display for BrainName {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(&self.0)
    }
}
