//! Reads TOML that a person wrote.
//! It never reports a mistake without its line.

use anyhow::{Result, anyhow};
use serde::de::DeserializeOwned;

use crate::base::text;

pub fn parse<T: DeserializeOwned>(source: &str) -> Result<T> {
    toml::from_str(source).map_err(|error| {
        let start = error.span().map_or(0, |span| span.start);
        let index = source.bytes().take(start).filter(|byte| *byte == b'\n').count();
        let line = text::shorten(source.lines().nth(index).unwrap_or_default().trim(), 60);
        anyhow!("line {} (`{line}`): {}", index + 1, error.message())
    })
}
