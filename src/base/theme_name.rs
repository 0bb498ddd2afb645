//! The names of the built-in themes, which the ruche's settings and both screens use.

use serde::{Deserialize, Serialize};

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum, strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum ThemeName {
    /// Readable on a dark or a light background
    #[default]
    Honey,
    Dark,
    Light,
    HighContrast,
    #[serde(rename = "16-colour")]
    #[strum(to_string = "16-colour")]
    #[value(name = "16-colour")]
    Sixteen,
}
