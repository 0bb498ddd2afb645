//! Reads a list of changes into a fresh folder, where each file has a number for its name, and checks all of it.
//! It touches nothing else.

use std::fs::{File, Permissions};
use std::io::{self, BufReader, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use anyhow::{Result, ensure};
use tempfile::TempDir;

use super::apply::{self, Change};
use super::format::{Hashed, Head};
use super::send::{Listing, list};
use crate::base::{disk, text};

/// What the names may take in memory. Each entry counts for a little more than its own.
const MOST_NAME_BYTES: usize = 256 << 20;
const BYTES_AN_ENTRY: usize = 64;
const BESIDE: &str = ".from-shell";

pub struct Received {
    files: TempDir,
    changes: Vec<(PathBuf, Change)>,
    /// The first path that the sender could not read, with the reason.
    skipped: Option<String>,
    pub bytes: u64,
}

impl Received {
    /// `folder` must be on the same file system as the `scratch` that was given. Gives the first path that is missing,
    /// with the reason.
    pub fn apply(self, folder: &Path) -> Result<Option<String>> {
        Ok(apply::apply(&self.changes, self.files.path(), folder)?.or(self.skipped))
    }

    /// Leaves alone what has changed in `folder` since it was `sent`. The sender's version of such a file goes beside it.
    pub fn give_way(&mut self, folder: &Path, sent: &Listing) -> Result<()> {
        let now = list(folder)?;
        self.changes.retain_mut(|(path, change)| {
            let is_contested = !now.agrees_with(sent, path);
            if is_contested && matches!(change, Change::File { .. } | Change::Link(_)) {
                path.as_mut_os_string().push(BESIDE);
                return true;
            }
            !is_contested
        });
        Ok(())
    }
}

/// Fails if the files take over `most_bytes`.
pub fn receive(stream: impl Read, scratch: &Path, most_bytes: u64) -> Result<Received> {
    let mut input = Hashed::new(BufReader::with_capacity(1 << 16, stream));
    let files = tempfile::Builder::new().prefix(disk::DRAFT).tempdir_in(scratch)?;
    let mut received = Received { files, changes: Vec::new(), skipped: None, bytes: 0 };
    // The last path that was put, and whether more may be put under it.
    let (mut last, mut name_bytes) = (None::<(PathBuf, bool)>, 0);
    for number in 0.. {
        let head = input.read_head()?;
        if let Head::End { count } = head {
            let (ours, mut theirs) = (input.digest(), [0; 32]);
            input.read_exact(&mut theirs)?;
            ensure!(count == number && ours == theirs, "its closing count or hash does not match");
            break;
        }
        let path = input.read_path()?;
        let shown = || text::shorten(&path.to_string_lossy(), 100);
        let is_plain = path.components().all(|part| matches!(part, Component::Normal(_)));
        ensure!(is_plain && path.file_name().is_some(), "the path `{}` leaves its folder", shown());
        if !matches!(head, Head::Gone | Head::Skipped(_)) {
            // In order, whatever lies under a link comes right after it.
            let follows =
                |(last, is_folder): &(PathBuf, bool)| *last < path && (*is_folder || !path.starts_with(last));
            ensure!(
                last.as_ref().is_none_or(follows),
                "`{}` is out of order, or under a link or a file",
                shown()
            );
            last = Some((path.clone(), matches!(head, Head::Folder { .. })));
        }
        name_bytes += path.as_os_str().len() + BYTES_AN_ENTRY;
        ensure!(name_bytes <= MOST_NAME_BYTES, "it holds too many files");
        let change = match head {
            Head::Folder { mode } => Change::Folder { mode },
            Head::File { mode, bytes, written } => {
                received.bytes = received.bytes.saturating_add(bytes);
                ensure!(
                    received.bytes <= most_bytes,
                    "its files take over {} MiB",
                    text::grouped(most_bytes >> 20)
                );
                store(&mut input, &received.files.path().join(number.to_string()), mode, bytes, written)?;
                Change::File { number }
            }
            Head::Link => {
                Change::Link(input.read_path().inspect(|target| name_bytes += target.as_os_str().len())?)
            }
            Head::Gone => Change::Gone,
            Head::Skipped(why) => {
                received.skipped.get_or_insert_with(|| format!("{}: {}", shown(), text::shorten(&why, 100)));
                continue;
            }
            Head::End { .. } => break,
        };
        received.changes.push((path, change));
    }
    Ok(received)
}

fn store(
    input: &mut impl Read,
    path: &Path,
    mode: u32,
    bytes: u64,
    (seconds, nanos): (i64, u32),
) -> Result<()> {
    let mut file = File::create_new(path)?;
    ensure!(io::copy(&mut input.take(bytes), &mut file)? == bytes, "it ends in the middle of a file");
    let written = Duration::new(seconds.max(0).unsigned_abs(), nanos.min(999_999_999));
    file.set_modified(UNIX_EPOCH.checked_add(written).unwrap_or(UNIX_EPOCH))?;
    Ok(file.set_permissions(Permissions::from_mode(mode & 0o777 | 0o400))?)
}
