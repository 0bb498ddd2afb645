//! A file for each pod that a supervisor has made and not yet removed, so that the next one can collect and remove it.
//! A supervisor touches no pod that it has no record of, and takes no record that was copied from another ruche.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::base::disk;
use crate::propolis::enclos::contrat::Folder;

const FORMAT: u32 = 1;
const LARGEST: usize = 64 << 10;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub name: String,
    pub kubeconfig: PathBuf,
    pub namespace: String,
    /// What has yet to come back, and where it goes.
    pub returns: Vec<(Folder, PathBuf)>,
    pub most_bytes: u64,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    format: u32,
    owner: String,
    /// With paths from the ruche, which may be moved.
    pod: Record,
}

pub struct Records {
    root: PathBuf,
    folder: PathBuf,
    owner: String,
}

impl Records {
    /// `folder` is under `root`, as is every folder that a later supervisor collects.
    pub fn new(root: &Path, folder: PathBuf) -> Result<Self> {
        // No copy of a folder has both, whatever it holds.
        let found = root.metadata()?;
        let born =
            found.created().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()).unwrap_or_default();
        Ok(Self { root: root.to_owned(), folder, owner: format!("{}-{}", found.ino(), born.as_nanos()) })
    }

    pub fn save(&self, record: &Record) -> Result<()> {
        let within =
            |(folder, path): &(Folder, PathBuf)| Some((*folder, path.strip_prefix(&self.root).ok()?.into()));
        let pod = Record { returns: record.returns.iter().filter_map(within).collect(), ..record.clone() };
        disk::private_folder(&self.folder)?;
        let stored = serde_json::to_vec(&Stored { format: FORMAT, owner: self.owner.clone(), pod })?;
        disk::write(&self.file(&record.name), &stored, 0o600)
    }

    pub fn remove(&self, name: &str) {
        let _ = fs::remove_file(self.file(name));
    }

    /// Those that an earlier supervisor left. Any other file there is removed.
    pub fn left(&self) -> Vec<Record> {
        let read = |entry: fs::DirEntry| {
            let text = disk::read_text(&entry.path(), LARGEST).ok()?;
            let stored = serde_json::from_str::<Stored>(&text).ok();
            let Some(Stored { mut pod, .. }) =
                stored.filter(|stored| stored.format == FORMAT && stored.owner == self.owner)
            else {
                return fs::remove_file(entry.path()).ok().and(None);
            };
            pod.returns.iter_mut().for_each(|(_, path)| *path = self.root.join(&path));
            Some(pod)
        };
        fs::read_dir(&self.folder).into_iter().flatten().flatten().filter_map(read).collect()
    }

    fn file(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{name}.json"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_follows_a_ruche_that_is_moved_and_not_one_that_is_copied() {
        let scratch = tempfile::tempdir().unwrap();
        let [first, moved, copy] = ["first", "moved", "copy"].map(|name| scratch.path().join(name));
        let records = |root: &Path| Records::new(root, root.join("pods")).unwrap();
        let record = |root: &Path| Record {
            name: "one".into(),
            kubeconfig: "/etc/kubeconfig".into(),
            namespace: "bees".into(),
            returns: vec![(Folder::Home, root.join("home"))],
            most_bytes: 7,
        };
        fs::create_dir(&first).unwrap();
        records(&first).save(&record(&first)).unwrap();
        fs::rename(&first, &moved).unwrap();
        assert!(
            std::process::Command::new("cp").arg("-pR").args([&moved, &copy]).status().unwrap().success()
        );
        assert_eq!((records(&moved).left(), records(&copy).left()), (vec![record(&moved)], vec![]));

        let released = r#""pod":{"name":"one","kubeconfig":"/etc/kubeconfig","namespace":"bees","returns":[["home","home"]],"most_bytes":7}"#;
        let file = format!(r#"{{"format":1,"owner":"{}",{released}}}"#, records(&moved).owner);
        assert_eq!(fs::read_to_string(moved.join("pods/one.json")).unwrap(), file);
    }
}
