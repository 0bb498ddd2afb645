//! The work that an operatrice last sent back, from which a later diff shows only what has changed since.
//! It decides nothing: without it, there is only the whole diff.

use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::base::disk;
use crate::model::mission::MissionFile;

const FORMAT: u32 = 1;
const LARGEST: usize = 32 << 20;

#[derive(Debug, Serialize, Deserialize)]
pub struct LastReview {
    format: u32,
    /// The last commit of its branch.
    pub tip: Option<String>,
    /// For a mission with no repository, what it had made. These stay in its store.
    pub files: Vec<MissionFile>,
}

impl LastReview {
    pub fn new(tip: Option<String>, files: Vec<MissionFile>) -> Self {
        Self { format: FORMAT, tip, files }
    }

    pub(super) fn load(file: &Path) -> Option<Self> {
        let review: Self = serde_json::from_str(&disk::read_text(file, LARGEST).ok()?).ok()?;
        (review.format == FORMAT).then_some(review)
    }

    pub(super) fn save(&self, file: &Path) -> Result<()> {
        disk::write(file, &serde_json::to_vec(self)?, 0o600)
    }
}
