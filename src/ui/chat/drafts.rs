//! Keeps what the employee was typing from one visit to the next, so that a lost connection loses no text.
//! It never keeps a key, and never stops the pane from opening.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::base::disk;
use crate::cell::gateway::Gateway;

const FILE: &str = "drafts.json";
const FORMAT: u32 = 1;
const LARGEST_FILE: usize = 64 << 20;

/// By conversation key, or one of the keys below.
pub(super) type Drafts = BTreeMap<String, String>;
pub(super) const MISSION: &str = "mission";
/// The paths that are attached to it, one a line.
pub(super) const MISSION_FILES: &str = "mission-files";

#[derive(Serialize, Deserialize)]
struct Stored {
    format: u32,
    drafts: Drafts,
}

pub(super) fn load(gateway: &Gateway) -> Drafts {
    let text = disk::read_text(&gateway.private(FILE), LARGEST_FILE).unwrap_or_default();
    let stored = serde_json::from_str::<Stored>(&text).ok();
    stored.filter(|stored| stored.format == FORMAT).map(|stored| stored.drafts).unwrap_or_default()
}

/// Writes only what changed since `loaded`, because another pane may have saved meanwhile.
pub(super) fn save(gateway: &Gateway, loaded: &Drafts, now: Drafts) -> Result<()> {
    if *loaded == now {
        return Ok(());
    }
    let mut drafts = load(gateway);
    drafts.retain(|key, text| now.contains_key(key) || loaded.get(key) != Some(text));
    drafts.extend(now.into_iter().filter(|(key, text)| loaded.get(key) != Some(text)));
    disk::private_folder(&gateway.private(""))?;
    let stored = serde_json::to_vec(&Stored { format: FORMAT, drafts })?;
    disk::write(&gateway.private(FILE), &stored, 0o600).context("your draft could not be kept")
}
