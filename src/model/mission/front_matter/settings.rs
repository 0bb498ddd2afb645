//! The keys that are ours, and their values.

use std::str::FromStr;

use anyhow::{Context, Result};
use serde::Deserialize;

pub const NAMES: [&str; 9] =
    ["title", "cycles", "minutes", "retries", "mends", "schedule", "tokens", "dollars", "may_idle"];

#[derive(Default, Deserialize)]
pub struct Settings {
    pub title: Option<String>,
    pub cycles: Option<u32>,
    pub minutes: Option<u32>,
    pub retries: Option<u32>,
    pub mends: Option<u32>,
    pub schedule: Option<String>,
    pub tokens: Option<u64>,
    pub dollars: Option<f64>,
    pub may_idle: Option<bool>,
}

impl Settings {
    /// From YAML, where the key decides the type: `title: 2027` is text. A key that is not ours sets nothing.
    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let whole = || format!("`{key}` takes a whole number, such as 3");
        match key {
            "title" => self.title = Some(value.to_owned()),
            "cycles" => self.cycles = Some(number(value).with_context(whole)?),
            "minutes" => self.minutes = Some(number(value).with_context(whole)?),
            "retries" => self.retries = Some(number(value).with_context(whole)?),
            "mends" => self.mends = Some(number(value).with_context(whole)?),
            "schedule" => self.schedule = Some(value.trim().to_owned()),
            "tokens" => self.tokens = Some(number(value).with_context(whole)?),
            "dollars" => {
                self.dollars = Some(number(value).context("`dollars` takes a number, such as 2.50")?)
            }
            "may_idle" => self.may_idle = Some(truth(value).context("`may_idle` takes `true` or `false`")?),
            _ => {}
        }
        Ok(())
    }
}

fn number<T: FromStr>(value: &str) -> Option<T> {
    value.trim().replace('_', "").parse().ok()
}

pub fn truth(value: &str) -> Option<bool> {
    match &*value.trim().to_ascii_lowercase() {
        "true" | "yes" | "on" => Some(true),
        "false" | "no" | "off" => Some(false),
        _ => None,
    }
}
