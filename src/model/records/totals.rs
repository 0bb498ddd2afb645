//! What a mission, or the whole ruche, comes to in figures.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::spending::Spending;
use crate::base::language::t;
use crate::base::text;

/// Over a mission's whole life and, for a goal, with its steps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Totals {
    /// How long its cycles ran. One in flight is not counted yet.
    pub seconds: u64,
    #[serde(flatten)]
    pub spending: Spending,
    /// Absent until it has handed something in.
    pub size: Option<WorkSize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum WorkSize {
    Branch { files: u64, insertions: u64, deletions: u64 },
    Files { files: u64, bytes: u64 },
}

/// What has happened since some time. A goal counts as one mission, with its steps.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Recap {
    /// Later than the time that was asked for, if the ruche's figures do not go back so far.
    pub since: Timestamp,
    pub done: u32,
    pub merged: u32,
    pub failed: u32,
    pub spending: Spending,
}

impl WorkSize {
    /// From Git's summary, such as `2 files changed, 9 insertions(+)`.
    pub fn of_branch(summary: &str) -> Self {
        let count = |noun: &str| {
            let mut parts = summary.split(", ").filter_map(|part| part.split_once(' '));
            parts
                .find(|(_, words)| words.starts_with(noun))
                .and_then(|(count, _)| count.parse().ok())
                .unwrap_or(0)
        };
        Self::Branch { files: count("file"), insertions: count("insertion"), deletions: count("deletion") }
    }

    /// Such as `+84 −12`, or `3 files` where no line is counted.
    pub fn in_short(self) -> String {
        match self {
            Self::Branch { files, insertions: 0, deletions: 0 } | Self::Files { files, .. } => {
                text::count(files, "file")
            }
            Self::Branch { insertions, deletions, .. } => format!("+{insertions} −{deletions}"),
        }
    }

    /// Such as `+84 −12 in 3 files`, or `3 files, 12 kB`.
    pub fn words(self) -> String {
        let short = self.in_short();
        match self {
            Self::Branch { insertions: 0, deletions: 0, .. } => short,
            Self::Branch { files, .. } => t!("{short} in {}", "{short} dans {}", text::count(files, "file")),
            Self::Files { bytes: bytes @ ..1000, .. } => t!("{short}, {bytes} B", "{short}, {bytes} o"),
            Self::Files { bytes: bytes @ ..1_000_000, .. } => {
                t!("{short}, {} kB", "{short}, {} ko", bytes / 1000)
            }
            Self::Files { bytes, .. } => t!("{short}, {} MB", "{short}, {} Mo", bytes / 1_000_000),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_of_gits_summary_gives_a_size() {
        for (summary, words) in [
            ("3 files changed, 84 insertions(+), 12 deletions(-)", "+84 −12 in 3 files"),
            ("1 file changed, 1 deletion(-)", "+0 −1 in 1 file"),
            ("2 files changed, 0 insertions(+), 0 deletions(-)", "2 files"),
            ("no file changed", "0 files"),
        ] {
            assert_eq!(WorkSize::of_branch(summary).words(), words);
        }
        assert_eq!(WorkSize::Files { files: 3, bytes: 12_400 }.words(), "3 files, 12 kB");
    }
}
