//! Reads the listed files of the host's `/etc`, and later tells whether any has changed.
//! It takes only what every account may read, even as root, and copies a link as a link.

use std::collections::BTreeMap;
use std::fs::{self, File, Metadata};
use std::io::Read;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use nix::fcntl::OFlag;

use super::listed::{LISTED, PASSED_OVER};
use super::screen::Keep;

const LARGEST_FILE: u64 = 8 << 20;
/// SUSE keeps its authorities here, out of an enclos's view, so links to this one place are followed.
const AUTHORITIES: &str = "/var/lib/ca-certificates";

#[derive(Clone, Debug, PartialEq)]
pub enum Entry {
    Folder,
    File(Vec<u8>),
    Link(PathBuf),
}

/// By their names under `/etc`.
pub type Entries = BTreeMap<PathBuf, Entry>;

/// Each folder and file that was looked at, as it was then. A link cannot change unless its folder does.
#[derive(Debug, Default)]
pub struct Seen(BTreeMap<PathBuf, Stamp>);

type Stamp = Option<(u64, i64, i64, u64)>;

impl Seen {
    pub fn is_current(&self) -> bool {
        self.0.iter().all(|(path, then)| stamp(path) == *then)
    }

    fn note(&mut self, path: &Path) {
        self.0.entry(path.to_owned()).or_insert_with(|| stamp(path));
    }
}

fn stamp(path: &Path) -> Stamp {
    path.metadata().ok().map(|found| (found.ino(), found.ctime(), found.ctime_nsec(), found.len()))
}

/// What cannot be read is left out: the program that needs it says so better than a launch could.
pub fn read(etc: &Path) -> (Entries, Seen) {
    let has_authorities = Path::new(AUTHORITIES).exists();
    let mut reader = Reader { etc, has_authorities, entries: Entries::new(), seen: Seen::default() };
    for (folders, files, keep) in LISTED {
        for folder in folders.split(' ') {
            let steps: Vec<_> = folder.split('/').filter(|step| *step != ".").collect();
            reader.descend(Path::new(""), &steps, files, *keep);
        }
    }
    (reader.entries, reader.seen)
}

struct Reader<'a> {
    etc: &'a Path,
    has_authorities: bool,
    entries: Entries,
    seen: Seen,
}

impl Reader<'_> {
    fn descend(&mut self, folder: &Path, steps: &[&str], files: &str, keep: Keep) {
        let etc = self.etc;
        self.seen.note(&etc.join(folder));
        let patterns = steps.first().copied().unwrap_or(files);
        for name in patterns.split(' ').flat_map(|pattern| matching(etc, folder, pattern)) {
            let mut path = etc.join(&name);
            if let Ok(target) = fs::read_link(&path) {
                let real = self.has_authorities.then(|| path.canonicalize().ok()).flatten();
                match real.filter(|real| real.starts_with(AUTHORITIES)) {
                    Some(real) => path = real,
                    None => {
                        self.entries.insert(name, Entry::Link(target));
                        continue;
                    }
                }
            }
            let Ok(found) = path.symlink_metadata() else { continue };
            if found.is_dir() && !steps.is_empty() {
                self.seen.note(&path);
                if found.mode() & 0o001 != 0 {
                    self.descend(&name, &steps[1..], files, keep);
                }
            } else if found.is_file() && steps.is_empty() && keep != Keep::Links {
                self.seen.note(&path);
                self.entries.extend(content(&path).and_then(|all| Some((name, Entry::File(keep.of(all)?)))));
            }
        }
    }
}

fn matching(etc: &Path, folder: &Path, pattern: &str) -> Vec<PathBuf> {
    if !pattern.contains('*') {
        return vec![folder.join(pattern)];
    }
    let names = fs::read_dir(etc.join(folder)).into_iter().flatten().flatten();
    names
        .filter_map(|entry| entry.file_name().into_string().ok())
        .filter(|name| fits(pattern, name) && !PASSED_OVER.iter().any(|unwanted| fits(unwanted, name)))
        .map(|name| folder.join(name))
        .collect()
}

fn fits(pattern: &str, name: &str) -> bool {
    match pattern.split_once('*') {
        Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => pattern == name,
    }
}

fn content(path: &Path) -> Option<Vec<u8>> {
    let flags = OFlag::O_NOFOLLOW | OFlag::O_NONBLOCK;
    let file = File::options().read(true).custom_flags(flags.bits()).open(path).ok()?;
    let is_public = |found: &Metadata| found.is_file() && found.mode() & 0o004 != 0;
    file.metadata().ok().filter(|found| is_public(found) && found.len() <= LARGEST_FILE)?;
    let mut content = Vec::new();
    file.take(LARGEST_FILE).read_to_end(&mut content).ok().map(|_| content)
}
