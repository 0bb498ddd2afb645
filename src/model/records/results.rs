//! A mission's branch, and the list of what its bee made that was left out, with each reason.
//! Both are also stored formats. The list is bounded, but nothing drops out of it: neighbours merge into their folder.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::delivery::{Flagged, Submodule};
use super::review::SinceReview;
use super::words::words;
use crate::base::language::{t, tr, translate};
use crate::base::text;

/// The most entries of a list that are files or folders.
const MOST_NAMED: usize = 100;
const MOST_IN_SHORT: usize = 5;
const LONGEST_PATH: usize = 300;

/// What a bee has committed for a mission with a repository.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Branch {
    pub name: String,
    pub tip: String,
    pub commits: u64,
    /// Such as `2 files changed, 9 insertions(+)`.
    pub summary: String,
    /// The SHA-256 of its diff, and of its bundle, by which each is read.
    pub diff: String,
    pub bundle: String,
    pub diff_is_cut: bool,
    /// Absent until a rework has been handed in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub since_review: Option<Box<SinceReview>>,
    #[serde(flatten)]
    pub notable: NotableChanges,
}

/// What a branch changes that its review or its delivery must attend to.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct NotableChanges {
    /// CI files come first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub flagged: Vec<Flagged>,
    /// `flagged` lacks some.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub flagged_is_cut: bool,
    /// The SHA-256 of each LFS file that its commits add, by which its content is read.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lfs: Vec<String>,
    /// The LFS files that it points at, and whose content was not handed in.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lfs_missing: Vec<String>,
    /// Those that it points at a commit which the bee was not given.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub moved_submodules: Vec<Submodule>,
    /// The changed files that the repository called generated before the bee worked on it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub generated: Vec<String>,
}

words!(
    /// In the order in which they are listed: first what is most likely to be missed.
    #[derive(PartialOrd, Ord)]
    Omission {
        SideBranch, Unreadable, Submodule, Worktree, TooLarge, TooMany, BadName, Ignored, Link, SpecialFile,
        GitFolder, Environment, Cache
    }
);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LeftOut {
    /// From the bee's working folder; a folder's ends in `/`. For a side branch, the bee's name for it.
    pub path: String,
    pub reason: Omission,
    /// Above 1, it stands for that many files or folders under `path`.
    pub count: u64,
    /// A side branch that can be read and taken.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch: Option<Branch>,
}

impl Omission {
    pub fn words(self) -> &'static str {
        match self {
            Self::SideBranch => tr("a side branch", "une branche annexe"),
            Self::Unreadable => tr("it cannot be read", "illisible"),
            Self::Submodule => tr("it is in a submodule", "dans un sous-module"),
            Self::Worktree => tr(
                "a worktree outside the clone, of which only commits are handed in",
                "un worktree hors du clone, dont seuls les commits sont remis",
            ),
            Self::TooLarge => tr("too large to export", "trop gros pour l'export"),
            Self::TooMany => tr("too many files to export", "trop de fichiers pour l'export"),
            Self::BadName => tr("its name is not safe to write", "nom dangereux à écrire"),
            Self::Ignored => tr("a .gitignore hides it", "masqué par un .gitignore"),
            Self::Link => tr("a link", "un lien"),
            Self::SpecialFile => tr("a pipe or a socket", "un tube ou un socket"),
            Self::GitFolder => tr("another repository's history", "l'historique d'un autre dépôt"),
            Self::Environment => tr("an environment", "un environnement"),
            Self::Cache => tr("a cache", "un cache"),
        }
    }
}

impl LeftOut {
    /// Bytes that are not UTF-8 and hidden characters are spelled out.
    pub fn new(path: &[u8], reason: Omission) -> Self {
        let chunks =
            path.utf8_chunks().map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii()));
        let path = text::shorten_middle(&text::one_line(&chunks.collect::<String>()), LONGEST_PATH);
        Self { path: text::one_line(&path), reason, count: 1, branch: None }
    }

    pub fn folder(path: &[u8], reason: Omission) -> Self {
        Self::new(&[path, b"/"].concat(), reason)
    }

    /// Whether it is that path, lies under it, or may hold it. A name that was shortened may hold any.
    pub fn overlaps(&self, path: &str) -> bool {
        let holds = |outer: &str, inner: &str| {
            outer == inner
                || outer == "./"
                || outer.contains('…')
                || outer.ends_with('/') && inner.starts_with(outer)
        };
        holds(&self.path, path) || holds(path, &self.path)
    }

    pub fn words(&self) -> String {
        let (path, reason) = (&self.path, self.reason.words());
        match &self.branch {
            Some(Branch { name, summary, .. }) => {
                let summary = translate(summary);
                t!(
                    "{path} ({reason}, taken as {name}: {summary})",
                    "{path} ({reason}, prise comme {name} : {summary})"
                )
            }
            None if self.count > 1 => {
                let count = text::grouped(self.count);
                t!("{count} under {path} ({reason})", "{count} sous {path} ({reason})")
            }
            None => format!("{path} ({reason})"),
        }
    }

    /// The first few of a list, on one line.
    pub fn in_short(list: &[Self]) -> String {
        let more = list
            .len()
            .checked_sub(MOST_IN_SHORT + 1)
            .map(|more| t!("and {} more", "et {} de plus", more + 1));
        list.iter().take(MOST_IN_SHORT).map(Self::words).chain(more).collect::<Vec<_>>().join(", ")
    }

    /// Sorts a list and bounds it. The most crowded folders merge first, so a lone file keeps its own name.
    pub fn bounded(list: Vec<Self>) -> Vec<Self> {
        let (mut named, mut files): (Vec<_>, Vec<_>) =
            list.into_iter().partition(|entry| entry.branch.is_some());
        let deepest = files.iter().map(|entry| entry.path.matches('/').count()).max().unwrap_or(0);
        // A first pass takes only the folders that could not be listed whole even alone.
        for crowd in [MOST_NAMED / 2, 1] {
            for depth in (0..=deepest).rev() {
                if files.len() > MOST_NAMED {
                    files = merge_at(files, depth, crowd);
                }
            }
        }
        named.extend(files);
        named.sort_by(|one, other| (one.reason, &one.path).cmp(&(other.reason, &other.path)));
        named
    }
}

/// Merges the entries of one reason under one folder of this depth, where they are more than `crowd`.
fn merge_at(list: Vec<LeftOut>, depth: usize, crowd: usize) -> Vec<LeftOut> {
    let mut excess = list.len() - MOST_NAMED;
    let mut folders: BTreeMap<(Omission, String), Vec<LeftOut>> = BTreeMap::new();
    for entry in list {
        let folder: String = entry.path.split_inclusive('/').take(depth).collect();
        folders.entry((entry.reason, folder)).or_default().push(entry);
    }
    let mut folders: Vec<_> = folders.into_iter().collect();
    folders.sort_by_key(|(_, entries)| std::cmp::Reverse(entries.len()));
    let mut merged = Vec::new();
    for ((reason, folder), entries) in folders {
        if excess == 0 || entries.len() <= crowd {
            merged.extend(entries);
            continue;
        }
        excess = excess.saturating_sub(entries.len() - 1);
        let path = if folder.is_empty() { "./".to_owned() } else { folder };
        merged.push(LeftOut {
            path,
            reason,
            count: entries.iter().map(|entry| entry.count).sum(),
            branch: None,
        });
    }
    merged
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ignored(paths: impl Iterator<Item = String>) -> Vec<LeftOut> {
        LeftOut::bounded(paths.map(|path| LeftOut::new(path.as_bytes(), Omission::Ignored)).collect())
    }

    #[test]
    fn a_crowded_folder_merges_and_a_lone_file_keeps_its_name() {
        let lone = ["a/b/c/one.log", "a/b/c/two.log"].map(str::to_owned);
        let list = ignored((0..5000).map(|n| format!("out/{}/{n}.o", n % 1000)).chain(lone));
        let list: Vec<_> = list.iter().map(|entry| (entry.path.as_str(), entry.count)).collect();
        assert_eq!(list, [("a/b/c/one.log", 1), ("a/b/c/two.log", 1), ("out/", 5000)]);
    }

    #[test]
    fn any_list_is_bounded_and_still_counts_everything() {
        for spread in [1, 7, 40, 99, 101, 3000] {
            let list = ignored((0..3000).map(|n| format!("{}/{}/{n}", n % spread, n % 3)));
            assert!(list.len() <= MOST_NAMED, "{spread}: {}", list.len());
            assert_eq!(list.iter().map(|entry| entry.count).sum::<u64>(), 3000);
        }
    }

    #[test]
    fn a_name_is_shown_as_plain_text() {
        assert_eq!(LeftOut::new(b"caf\xe9\x1b\n.txt", Omission::BadName).path, "caf\\xe9<U+001B> .txt");
    }
}
