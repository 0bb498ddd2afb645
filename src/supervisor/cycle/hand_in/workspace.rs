//! What a cycle changed in its workspace. A bee wrote these files, so only plain ones are read, and no link is followed.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Result, ensure};
use cap_std::fs::{Dir, MetadataExt, OpenOptions, OpenOptionsExt};
use jiff::Timestamp;
use nix::libc;

use crate::base::text;
use crate::model::mission::{self, Parcel};
use crate::model::sceau;
use crate::protocol::LineKind;
use crate::ruche::logs::Log;
use crate::ruche::{Harvest, Store};

const MOST_SURVEYED: usize = 200_000;
/// For each mission.
const MOST_KEPT: usize = 1000;
const MOST_KEPT_BYTES: u64 = 256 << 20;
/// Other programs' own folders, which are nobody's result.
const SKIPPED: [&str; 4] = ["node_modules", "__pycache__", ".venv", ".cache"];

/// A file's size, and the time of its last change, which a bee cannot set.
type Stamp = (u64, i64, i64);

pub struct Survey {
    root: Dir,
    files: BTreeMap<String, Stamp>,
}

impl Survey {
    /// Files that changed after `ignoring` are left out, and so will count as changed.
    pub fn of(workspace: &Path, ignoring: Option<Timestamp>) -> Result<Self> {
        let root = Dir::open_ambient_dir(workspace, cap_std::ambient_authority())?;
        let mut files = list(&root);
        files.retain(|_, (_, changed, _)| ignoring.is_none_or(|since| *changed < since.as_second()));
        Ok(Self { files, root })
    }

    /// Stores the files that have changed since, nearest the top first. `made` is what the mission has already.
    pub fn harvest(self, store: &Store, made: &[Parcel], log: &Log) -> Result<Harvest> {
        let now = list(&self.root);
        let mut changed: Vec<_> =
            now.iter().filter(|(path, stamp)| self.files.get(*path) != Some(stamp)).collect();
        changed.sort_by_key(|(path, _)| path.matches('/').count());
        let gone: Vec<_> = self.files.into_keys().filter(|path| !now.contains_key(path)).collect();

        let mut kept: HashMap<&str, u64> = made.iter().map(|parcel| (&*parcel.path, parcel.bytes)).collect();
        for path in gone.iter().chain(changed.iter().map(|(path, _)| *path)) {
            kept.remove(path.as_str());
        }
        let (mut room, mut left_out) = (MOST_KEPT_BYTES.saturating_sub(kept.values().sum()), 0u64);
        let mut account = gone.join("\n");
        let mut harvest = Harvest { gone, ..Harvest::default() };
        for (path, (bytes, ..)) in changed {
            let fits = kept.len() + harvest.made.len() < MOST_KEPT && *bytes <= room;
            match fits.then(|| keep(&self.root, path, *bytes, store).ok()).flatten() {
                Some(parcel) => {
                    (room, account) = (room - bytes, account + &format!("\n{path} {}", parcel.sha256));
                    harvest.made.push(parcel);
                }
                None => {
                    (left_out, account) = (left_out + 1, account + &format!("\n{path} {bytes}"));
                    harvest.gone.push(path.clone());
                }
            }
        }
        if left_out > 0 {
            let (files, limit) = (text::count(left_out, "changed file"), MOST_KEPT_BYTES >> 20);
            log.line(
                LineKind::Note,
                &format!(
                    "not kept for export, which takes {MOST_KEPT} readable files and {limit} MiB: {files}"
                ),
            );
        }
        Ok(Harvest { digest: (!account.is_empty()).then(|| sceau::sha256(account)), ..harvest })
    }
}

/// Copies the files of a workspace that a command line names, so that a brain that lives there can run elsewhere.
pub fn copy_named<'a>(
    workspace: &Path,
    words: impl Iterator<Item = &'a Path>,
    elsewhere: &Path,
) -> Result<()> {
    let [from, to] =
        [workspace, elsewhere].map(|folder| Dir::open_ambient_dir(folder, cap_std::ambient_authority()));
    let (from, to) = (from?, to?);
    for file in words.filter(|word| {
        from.symlink_metadata(word).is_ok_and(|found| found.is_file() && found.len() <= MOST_KEPT_BYTES)
    }) {
        to.create_dir_all(file.parent().unwrap_or(Path::new("")))?;
        from.copy(file, &to, file)?;
    }
    Ok(())
}

/// Breadth first, so that a huge folder hides only what lies deeper than it.
fn list(root: &Dir) -> BTreeMap<String, Stamp> {
    let (mut files, mut folders, mut seen) = (BTreeMap::new(), VecDeque::from([String::new()]), 0);
    while let Some(folder) = folders.pop_front() {
        for entry in
            root.read_dir(format!("./{folder}")).into_iter().flatten().flatten().take(MOST_SURVEYED - seen)
        {
            seen += 1;
            let (Ok(name), Ok(found)) = (entry.file_name().into_string(), entry.metadata()) else { continue };
            let path = format!("{folder}{name}");
            if mission::check_path(&path).is_err() || SKIPPED.contains(&&*name) {
                continue;
            }
            if found.is_dir() {
                folders.push_back(path + "/");
            } else if found.is_file() {
                files.insert(path, (found.len(), found.ctime(), found.ctime_nsec()));
            }
        }
    }
    files
}

fn keep(root: &Dir, path: &str, bytes: u64, store: &Store) -> Result<Parcel> {
    // `enclos run` may have put a pipe or a link in its place since.
    let file = root
        .open_with(path, OpenOptions::new().read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOFOLLOW))?;
    let found = file.metadata()?;
    ensure!(found.is_file(), "it is not a plain file");
    let executable = found.mode() & 0o100 != 0;
    let mut arrival = store.arrival()?;
    io::copy(&mut file.take(bytes), &mut arrival)?;
    Ok(Parcel { path: path.to_owned(), bytes: arrival.bytes, executable, sha256: store.keep(arrival)? })
}
