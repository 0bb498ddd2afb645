//! Reads a backup's archive into an empty folder. It writes only in folders that it has made itself, so never through a link.

use std::collections::HashSet;
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use flate2::read::GzDecoder;
use tar::EntryType;

use super::contents::{BEES_FOLDERS, DATABASE, LOGS, MIRRORS, RECORDS, is_a_bees};
use super::pack::TOP;
use crate::base::archive::{is_refused_name, write};

/// Gives the bees' files whose names this file system refuses, such as two that differ only by case.
pub fn unpack(body: &mut dyn Read, folder: &Path) -> Result<Vec<String>> {
    let mut archive = tar::Archive::new(GzDecoder::new(body));
    let (mut made, mut refused) = (HashSet::from([PathBuf::new()]), Vec::<PathBuf>::new());
    // The first is the label.
    for entry in archive.entries()?.skip(1) {
        let mut entry = entry?;
        let (stored, kind) = (entry.path()?.into_owned(), entry.header().entry_type());
        let foreign = || format!("it holds {}, which no backup does", stored.display());
        let path = stored.strip_prefix(TOP).ok().filter(|path| belongs(path, kind)).with_context(foreign)?;
        if refused.last().is_some_and(|refused| path.starts_with(refused)) {
            continue;
        }
        ensure!(path.parent().is_some_and(|parent| made.contains(parent)), foreign());
        match write(&mut entry, &folder.join(path)) {
            Err(error) if is_a_bees(path) && is_refused_name(&error) => {
                refused.push(path.to_owned());
            }
            written => {
                written.with_context(|| format!("cannot write {}", path.display()))?;
                made.extend(kind.is_dir().then(|| path.to_owned()));
            }
        }
    }
    Ok(refused.iter().map(|path| format!("{}: this file system refuses its name", path.display())).collect())
}

fn belongs(path: &Path, kind: EntryType) -> bool {
    let mut tops = RECORDS.iter().chain(&BEES_FOLDERS).chain(&[DATABASE, LOGS, MIRRORS]);
    path.components().all(|part| matches!(part, Component::Normal(_)))
        && tops.any(|top| path.starts_with(top))
        && (matches!(kind, EntryType::Regular | EntryType::Directory) || kind.is_symlink() && is_a_bees(path))
}
