//! A brain of the list, as a command line, a request or a form names it.
//! A name that is not on the list never becomes one.

use std::fmt;
use std::ops::Deref;
use std::str::FromStr;
use std::sync::LazyLock;

use anyhow::{Context, Error, Result};
use clap::builder::PossibleValue;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::interface::Brain;
use super::list::{BRAINS, COMMAND};
use crate::model::records::{BeeSettings, BrainName};

#[derive(Clone, Copy)]
pub struct BrainKind(&'static dyn Brain);

static KINDS: LazyLock<Vec<BrainKind>> =
    LazyLock::new(|| BRAINS.iter().map(|brain| BrainKind(*brain)).collect());
static NAMES: LazyLock<Vec<&str>> = LazyLock::new(|| BRAINS.iter().map(|brain| brain.name()).collect());

/// A bee's brain. Fails for a record that another version of OpenComb wrote.
pub fn of(settings: &BeeSettings) -> Result<BrainKind> {
    settings.brain.as_str().parse()
}

/// The secret that a bee names, or else the one that its brain uses by default.
pub fn key_name(settings: &BeeSettings) -> Option<&str> {
    settings.key.as_deref().or_else(|| of(settings).ok()?.api().default_key)
}

impl BrainKind {
    /// Any program.
    pub const COMMAND: Self = Self(COMMAND);

    pub fn all() -> impl Iterator<Item = Self> {
        KINDS.iter().copied()
    }
}

impl Deref for BrainKind {
    type Target = dyn Brain;

    fn deref(&self) -> &Self::Target {
        self.0
    }
}

impl From<BrainKind> for BrainName {
    fn from(kind: BrainKind) -> Self {
        Self::known(kind.name())
    }
}

impl FromStr for BrainKind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::all().find(|kind| kind.name() == name).with_context(|| {
            format!(
                "this OpenComb has no brain `{name}`; upgrade it, or pass --brain with one of {}",
                NAMES.join(", ")
            )
        })
    }
}

impl PartialEq for BrainKind {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl fmt::Display for BrainKind {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(self.name())
    }
}

impl fmt::Debug for BrainKind {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(self.name())
    }
}

impl Serialize for BrainKind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for BrainKind {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        name.parse().map_err(|_| de::Error::unknown_variant(&name, &NAMES))
    }
}

impl clap::ValueEnum for BrainKind {
    fn value_variants<'a>() -> &'a [Self] {
        &KINDS
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.name()))
    }
}
