//! Merges two commits without a working tree, so no attribute, driver or hook has a part in it.

use anyhow::{Context, Result};

use super::command::{Git, records};
use crate::base::text;

const MOST_NAMED: usize = 20;

pub struct Merged {
    /// With markers in the files that conflict.
    pub tree: String,
    /// Each side of each conflict, as `update-index --index-info` takes it.
    pub stages: Vec<Vec<u8>>,
}

impl Merged {
    pub fn of(git: &Git, ours: &str, theirs: &str) -> Result<Self> {
        let merged = git.ask(&["merge-tree", "--write-tree", "-z", "--no-messages", ours, theirs], b"");
        let (_, merged) =
            merged.context("cannot merge; that takes Git 2.38 or later, and a common history")?;
        let mut records = records(&merged).map(<[u8]>::to_vec);
        Ok(Self {
            tree: String::from_utf8(records.next().context("Git named no tree")?)?,
            stages: records.collect(),
        })
    }

    pub fn conflicts(&self) -> Vec<&[u8]> {
        let mut paths: Vec<_> = self
            .stages
            .iter()
            .filter_map(|stage| Some(&stage[memchr::memchr(b'\t', stage)? + 1..]))
            .collect();
        paths.dedup();
        paths
    }

    pub fn conflicts_in_words(&self) -> String {
        in_short(self.conflicts().into_iter().map(String::from_utf8_lossy))
    }
}

/// The first few paths, on one line.
pub fn in_short(paths: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut paths = paths.into_iter().map(|path| text::one_line(&text::shorten(path.as_ref(), 200)));
    let mut named: Vec<_> = paths.by_ref().take(MOST_NAMED).collect();
    named.extend(Some(paths.count()).filter(|more| *more > 0).map(|more| format!("and {more} more")));
    named.join(", ")
}
