//! Writes a backup.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{self, Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use super::contents::{BEES_FOLDERS, DATABASE, LOGS, MIRRORS, RECORDS, private_holder};
use super::envelope::{self, Label};
use super::pack::Pack;
use super::report::{Report, backup_report};
use super::stage::stage;
use crate::base::process::host_name;
use crate::model::records::LogId;
use crate::ruche::layout::Layout;
use crate::ruche::open::Ruche;

/// `file` appears whole or not at all. With `records_only`, it has no log and nothing of the bees' folders.
pub fn back_up(ruche: &Ruche, file: &Path, records_only: bool) -> Result<Report> {
    ensure!(
        !file.is_dir() && !file.as_os_str().as_encoded_bytes().ends_with(b"/"),
        "{} is a folder; name a file, such as ruche.tar.gz",
        file.display()
    );
    let (file, root) = (path::absolute(file)?, &ruche.layout.root);
    let folder = file.parent().context("name a file")?;
    let folder = folder.canonicalize().with_context(|| format!("cannot open {}", folder.display()))?;
    ensure!(!folder.starts_with(root), "a backup cannot be inside the ruche; choose another folder");
    ensure!(file.symlink_metadata().is_err(), "{} exists; choose another name", file.display());
    let key = ruche.coffre().key()?;
    ruche.signers().check_coffre_key(&key)?;
    let label = Label {
        format: envelope::FORMAT,
        ruche: ruche.id.clone(),
        made: ruche.db.now(),
        host: host_name()?,
        key: key.fingerprint(),
        key_file: ruche.config.coffre.key_file.clone(),
        records_only,
    };
    let holder = private_holder(&folder, ".opencomb-backup-")?;
    let mut pack = Pack::new(NamedTempFile::new_in(&holder)?, &label)?;

    // Before the database, whose Teinte of a bee must cover all that its folders hold.
    let identities = bees_folders(root);
    for name in BEES_FOLDERS.iter().filter(|_| !records_only) {
        pack.add(root, name, |_| true)?;
    }
    let (staged, damage) = stage(ruche, &holder.path().join("ruche"))?;
    let since = bees_folders(root);
    let cleaned: HashSet<_> =
        staged.clones().all_absent()?.into_iter().map(|id| ruche.layout.clones(id)).collect();
    let is_whole = |(path, inode)| since.get(path) == Some(inode) || cleaned.contains(path);
    ensure!(
        records_only || identities.iter().all(is_whole),
        "a bee was reset or removed during the backup, or a clone was half cleaned; run it again"
    );
    staged
        .signers()
        .check_coffre_key(&key)
        .context("the Coffre's key changed during the backup; run it again")?;
    for name in RECORDS.iter().chain([&DATABASE]) {
        pack.add(&staged.layout.root, name, |_| true)?;
    }
    // After the database, so that they hold every base that it names, and locked, so that no fetch changes them.
    let mirrors = fs::read_dir(root.join(MIRRORS)).into_iter().flatten().flatten().map(|entry| entry.path());
    let lock = |folder| File::open(folder).and_then(|file| file.lock_shared().map(|()| file));
    let locks: Vec<_> = mirrors.map(lock).collect::<Result<_, _>>()?;
    pack.add(root, MIRRORS, |_| true)?;
    drop(locks);
    // After it, so that an ended cycle has all its log. A later cycle's id will be given again.
    let is_known =
        |path: &Path| match Layout::log_named(&path.file_name().unwrap_or_default().to_string_lossy()) {
            Some(LogId::Cycle(id)) => staged.cycles().get(id).is_ok(),
            Some(LogId::Check(id)) => staged.deliveries().has_check(id).unwrap_or(false),
            Some(LogId::Swarmlet(id)) => staged.swarmlets().run(id).is_ok(),
            Some(_) => true,
            None => path == Path::new(LOGS),
        };
    if !records_only {
        pack.add(root, LOGS, is_known)?;
    }

    let (archive, left_out) = pack.finish(&key)?;
    archive.as_file().sync_all()?;
    archive.persist_noclobber(&file).map_err(|failure| failure.error)?;
    File::open(folder)?.sync_all()?;
    backup_report(&staged, label, damage, left_out)
}

/// The inode of each, and its birth, since an inode's number is soon given again. A reset gives a bee new ones.
fn bees_folders(root: &Path) -> BTreeMap<PathBuf, (u64, Option<SystemTime>)> {
    let identity = |found: fs::Metadata| (found.ino(), found.created().ok());
    let entries = BEES_FOLDERS.iter().flat_map(|name| fs::read_dir(root.join(name))).flatten().flatten();
    entries.filter_map(|entry| Some((entry.path(), identity(entry.metadata().ok()?)))).collect()
}
