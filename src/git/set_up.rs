//! Keeps what a project's set-up made or changed out of the bee's branch, for as long as the bee leaves it alone.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::bee_git::{self, BeeGit};
use super::job::SETTING_UP;
use super::mirror::Mirror;
use super::snapshot::{self, Snapshot, WorkTree};
use super::walk::Paths;
use crate::base::disk;
use crate::model::records::{LeftOut, Omission};

const FORMAT: u32 = 1;
const LARGEST_RECORD: usize = 16 << 20;

#[derive(Serialize, Deserialize)]
struct Record {
    format: u32,
    /// The trees before and after it ran.
    before: String,
    after: String,
    /// Its environments and caches.
    generated: Vec<LeftOut>,
}

/// Does nothing unless a set-up has started since the last call, however that set-up ended.
pub fn note(mirror: &Mirror, work: &Path) -> Result<()> {
    let mark = work.with_file_name(SETTING_UP);
    if !mark.exists() {
        return Ok(());
    }
    let head = mirror.git.known(BeeGit::read(work).head.commit.as_deref())?.into_iter().next();
    let start = head.as_ref().unwrap_or(&mirror.base);
    let tree = WorkTree {
        root: work,
        start,
        index: &mirror.index(),
        bees_index: None,
        other_worktrees: &Paths::new(),
    };
    let Snapshot { tree: after, left_out: mut generated } = snapshot::take(mirror, &tree)?;
    generated.retain(|entry| matches!(entry.reason, Omission::Environment | Omission::Cache));
    let record = Record { format: FORMAT, before: mirror.tree(start)?, after, generated };
    hide_from_bee(mirror, work, &record)?;
    disk::write(&record_file(mirror), &serde_json::to_vec(&record)?, 0o600)?;
    Ok(fs::remove_file(mark)?)
}

/// `starts` are the commits that the working tree came from. The mirror's index is left holding the result.
pub fn leave_out(mirror: &Mirror, work: &Path, snapshot: Snapshot, starts: &[&str]) -> Result<Snapshot> {
    if !record_file(mirror).exists() {
        return Ok(snapshot);
    }
    let Record { format, before, after, generated } =
        serde_json::from_str(&disk::read_text(&record_file(mirror), LARGEST_RECORD)?)?;
    ensure!(format == FORMAT, "the record of its set-up is from a later OpenComb; upgrade this one");
    let Snapshot { mut tree, mut left_out } = snapshot;
    let generated: HashSet<_> = generated.into_iter().map(|entry| entry.path).collect();
    left_out.retain(|entry| !generated.contains(&entry.path));
    if before != after {
        let mut touched = mirror.changed_paths(&after, &tree)?;
        for start in starts {
            touched.extend(mirror.changed_paths(&before, start)?);
        }
        tree = mirror.overlay_some(&tree, &after, &before, |path| !touched.contains(path))?;
        mirror.git.with_index(&mirror.index()).in_work_tree(work).text(&["read-tree", "--reset", &tree])?;
    }
    Ok(Snapshot { tree, left_out })
}

/// So that the bee's `git add -A` does not commit them. Hand-in never reads these rules.
fn hide_from_bee(
    mirror: &Mirror,
    work: &Path,
    Record { before, after, generated, .. }: &Record,
) -> Result<()> {
    let added = mirror.git.text(&["diff-tree", "-r", "--name-only", "--diff-filter=A", before, after])?;
    let paths = added.lines().chain(generated.iter().map(|entry| &*entry.path));
    let escaped = |letter: char| "\\*?[ ".contains(letter).then_some('\\').into_iter().chain([letter]);
    let rules: String =
        paths.map(|path| format!("/{}\n", path.chars().flat_map(escaped).collect::<String>())).collect();
    let (folder, file) = (work.join(".git/info"), work.join(".git/info/exclude"));
    let _ = fs::create_dir(&folder);
    if bee_git::is_folder(&folder) && (bee_git::is_file(&file) || file.symlink_metadata().is_err()) {
        File::options().append(true).create(true).open(file)?.write_all(rules.as_bytes())?;
    }
    Ok(())
}

fn record_file(mirror: &Mirror) -> PathBuf {
    mirror.path.join("set-up.json")
}
