//! One row of `opencomb doctor`.
//! It never probes.

use anyhow::Result;

use crate::protocol::Check;
pub use crate::protocol::Trial as Row;

pub fn needed(name: &str, outcome: Result<String>) -> Row {
    Row { check: Check::of(name.to_owned(), outcome), needed: true }
}
