//! Stores the files that a cycle made or changed, for `mission export`, and names each one that it does not store.
//! It reads only plain files, and changes nothing in the bee's working folder.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Read};
use std::path::Path;

use anyhow::Result;
use cap_std::fs::{Dir, File, MetadataExt, OpenOptions, OpenOptionsExt};
use nix::libc;

use super::selection::select;
use super::survey::{self, Found, Survey};
use crate::model::mission::MissionFile;
use crate::model::records::{LeftOut, Omission};
use crate::model::sceau;
use crate::ruche::{Export, Store};

/// A clone's source files are all in its branch, so its export takes fewer.
pub const MOST_SOURCE_FILES: usize = 10_000;
const MOST_SOURCE_FILES_OF_A_CLONE: usize = 1000;

pub struct Gathered {
    /// All that the mission has now, its earlier cycles included.
    pub export: Export,
    /// Stands for what this cycle changed, if it changed anything.
    pub digest: Option<String>,
}

/// How a working folder differs from its survey.
#[derive(Default)]
pub struct Changes {
    /// Each with its size.
    pub files: BTreeMap<String, u64>,
    pub gone: Vec<String>,
    pub left_out: Vec<LeftOut>,
    /// The entries of earlier cycles that still hold.
    still_left_out: Vec<LeftOut>,
}

pub fn gather(
    root: &Dir,
    before: &Survey,
    earlier: &Export,
    is_clone: bool,
    store: &Store,
) -> Result<Gathered> {
    let Changes { files, gone, mut left_out, still_left_out } = changes(root, before, earlier, is_clone)?;
    let stale: HashSet<&str> = gone.iter().chain(files.keys()).map(String::as_str).collect();
    let unchanged: Vec<_> =
        earlier.made.iter().filter(|mission_file| !stale.contains(&*mission_file.path)).collect();
    let candidates: Vec<_> =
        (unchanged.iter().map(|mission_file| (mission_file.path.as_str(), mission_file.bytes)))
            .chain(files.iter().map(|(path, bytes)| (path.as_str(), *bytes)))
            .collect();
    let verdicts =
        select(&candidates, if is_clone { MOST_SOURCE_FILES_OF_A_CLONE } else { MOST_SOURCE_FILES });

    let mut made = Vec::new();
    let mut account = gone.clone();
    for (index, ((path, bytes), verdict)) in candidates.into_iter().zip(verdicts).enumerate() {
        let kept = match (verdict, unchanged.get(index)) {
            (Some(reason), _) => Err(reason),
            (None, Some(mission_file)) => Ok((*mission_file).clone()),
            (None, None) => match open(root, path) {
                Ok(file) => Ok(keep(file, path, bytes, store)?),
                Err(_) => Err(Omission::Unreadable),
            },
        };
        if index >= unchanged.len() {
            let content = kept.as_ref().map_or(bytes.to_string(), |mission_file| mission_file.sha256.clone());
            account.push(format!("{path} {content}"));
        }
        match kept {
            Ok(mission_file) => made.push(mission_file),
            Err(reason) => left_out.push(LeftOut::new(path.as_bytes(), reason)),
        }
    }
    if !files.is_empty() {
        store.sync()?;
    }
    let settled: HashSet<String> = left_out.iter().map(|entry| entry.path.clone()).collect();
    left_out.extend(
        still_left_out
            .into_iter()
            .filter(|entry| !settled.contains(&entry.path) && !stale.contains(&*entry.path)),
    );
    Ok(Gathered {
        export: Export { made, left_out: LeftOut::bounded(left_out) },
        digest: (!account.is_empty()).then(|| sceau::sha256(account.join("\n"))),
    })
}

pub fn changes(root: &Dir, before: &Survey, earlier: &Export, is_clone: bool) -> Result<Changes> {
    let mut changes = Changes::default();
    let restored = !before.is_of(root);
    let named: HashSet<&str> = earlier.left_out.iter().map(|entry| entry.path.as_str()).collect();
    let mut present = HashSet::new();
    let mut unchanged_names = HashSet::new();
    survey::walk(root, |path, found| {
        match found {
            Found::Folder(_) if is_clone && path == b".git" => {}
            Found::Folder(reason) => {
                let entry = LeftOut::folder(&path, reason);
                if named.contains(&*entry.path) || before.has_changed_under(root, &path) {
                    changes.left_out.push(entry);
                }
            }
            Found::File(stamp) if before.is_unchanged(&path, stamp, restored) => {}
            Found::File(stamp) => {
                changes.files.insert(String::from_utf8_lossy(&path).into_owned(), stamp.bytes);
            }
            Found::Other(stamp, reason) if before.is_unchanged(&path, stamp, restored) => {
                unchanged_names.insert(LeftOut::new(&path, reason).path);
            }
            Found::Other(_, reason) => {
                changes.left_out.push(LeftOut::new(&path, reason));
                changes.gone.extend(String::from_utf8(path.clone()).ok().filter(|_| before.had(&path)));
            }
        }
        present.insert(path);
    })?;
    let gone = before.paths().filter(|path| !present.contains(*path));
    changes.gone.extend(gone.map(|path| String::from_utf8_lossy(path).into_owned()));
    changes.gone.sort();
    // A name that had to be spelled out or shortened is no longer a path.
    let still_holds = |entry: &&LeftOut| {
        unchanged_names.contains(&entry.path)
            || entry.path.contains('…')
            || root.symlink_metadata(&entry.path).is_ok()
    };
    changes.still_left_out = earlier.left_out.iter().filter(still_holds).cloned().collect();
    Ok(changes)
}

pub fn open(root: &Dir, path: &str) -> io::Result<File> {
    // `enclos run` may have put a pipe or a link in its place since.
    let flags = libc::O_NONBLOCK | libc::O_NOFOLLOW;
    let file = root.open_with(Path::new(path), OpenOptions::new().read(true).custom_flags(flags))?;
    if file.metadata()?.is_file() { Ok(file) } else { Err(io::ErrorKind::InvalidInput.into()) }
}

fn keep(file: File, path: &str, bytes: u64, store: &Store) -> Result<MissionFile> {
    let executable = file.metadata()?.mode() & 0o100 != 0;
    let mut incoming = store.incoming()?;
    io::copy(&mut file.take(bytes), &mut incoming)?;
    Ok(MissionFile { path: path.to_owned(), bytes: incoming.bytes, executable, sha256: store.add(incoming)? })
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;
    use crate::model::ids::MissionId;
    use crate::ruche::Layout;

    /// Runs each script as a cycle of one mission, after `old`, and gives what is exported and what is named.
    fn after(old: &str, cycles: &[&str]) -> (String, String) {
        let scratch = tempfile::tempdir().unwrap();
        let work = scratch.path().join("work");
        std::fs::create_dir(&work).unwrap();
        let root = Dir::open_ambient_dir(&work, cap_std::ambient_authority()).unwrap();
        let store = Layout::at(scratch.path()).unwrap().store(MissionId(1));
        let shell = |script: &str| {
            assert!(Command::new("sh").args(["-ec", script]).current_dir(&work).status().unwrap().success());
        };
        shell(old);
        let mut export = Export::default();
        for script in cycles {
            // As after a crash.
            Survey::take(&root, None).unwrap().save(&scratch.path().join("survey")).unwrap();
            let before = Survey::load(&scratch.path().join("survey")).unwrap().unwrap();
            shell(script);
            export = gather(&root, &before, &export, false, &store).unwrap().export;
        }
        let mut made: Vec<_> = export.made.iter().map(|mission_file| mission_file.path.as_str()).collect();
        made.sort();
        let named: Vec<_> =
            export.left_out.iter().map(|entry| format!("{} {}", entry.path, entry.reason)).collect();
        (made.join(", "), named.join(", "))
    }

    #[test]
    fn only_what_the_mission_changed_is_exported() {
        let (made, named) = after(
            "mkdir a; touch same edited a/moved; ln -s same link",
            &["echo x > edited; mv a b; touch new scrap swapped", "rm scrap swapped; ln -s new swapped"],
        );
        assert_eq!((&*made, &*named), ("b/moved, edited, new", "swapped link"));
    }

    #[test]
    fn what_cannot_be_exported_is_named_for_as_long_as_it_is_there() {
        let make = r#"touch "$(printf 'caf\351')" ok; truncate -s 300M big; mkfifo pipe; mkdir -p .git node_modules/a"#;
        let all = "big too_large, caf\\xe9 bad_name, pipe special_file, .git/ git_folder, node_modules/ environment";
        assert_eq!(after("", &[make]), ("ok".into(), all.into()));
        assert_eq!(after("", &[make, "true"]), ("ok".into(), all.into()));
        assert_eq!(
            after("", &[make, "rm -r caf* pipe .git node_modules; echo x > big"]),
            ("big, ok".into(), "".into())
        );
    }
}
