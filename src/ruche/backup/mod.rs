//! A backup: one file that holds a ruche as it was at one commit, made beside a running supervisor.
//! It never holds the Coffre's key, and never writes in the ruche.

mod envelope;
mod pack;
mod restore;
mod stage;
mod unpack;
mod walk;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

pub use restore::Restore;

use self::envelope::Label;
use self::pack::Pack;
use super::{Layout, Ruche, now};
use crate::base::name::Name;
use crate::model::records::LogId;

/// What the supervisor wrote, but for the database.
const RECORDS: [&str; 8] = [
    "horizons",
    "outputs",
    "opencomb.toml",
    "allowed_signers",
    "phares",
    "swarmlets",
    "workflows",
    "missions",
];
const DATABASE: &str = "ruche.db";
/// What bees wrote.
const BEES_FOLDERS: [&str; 3] = [".home", "workspaces", "clones"];
const LOGS: &str = "logs";

pub struct Report {
    pub label: Label,
    /// Seals, stored files and journal entries that fail their check.
    pub damage: Vec<String>,
    /// Bees' files, each with the reason.
    pub left_out: Vec<String>,
    /// Documents in force that wait for someone to vouch for them.
    pub blocked: usize,
    /// The bees that were paused when it was made.
    pub paused: Vec<Name>,
}

impl Ruche {
    /// `file` appears whole or not at all. With `records_only`, it has no log and nothing of the bees' folders.
    pub fn back_up(&self, file: &Path, records_only: bool) -> Result<Report> {
        ensure!(
            !file.is_dir() && !file.as_os_str().as_encoded_bytes().ends_with(b"/"),
            "{} is a folder; name a file, such as ruche.tar.gz",
            file.display()
        );
        let (file, root) = (path::absolute(file)?, &self.layout.root);
        let folder = file.parent().context("name a file")?;
        let folder = folder.canonicalize().with_context(|| format!("cannot open {}", folder.display()))?;
        ensure!(!folder.starts_with(root), "a backup cannot be inside the ruche; choose another folder");
        ensure!(file.symlink_metadata().is_err(), "{} exists; choose another name", file.display());
        let key = self.coffre().key()?;
        self.check_coffre_key(&key)?;
        let label = Label {
            format: envelope::FORMAT,
            ruche: self.id.clone(),
            made: now(),
            host: nix::unistd::gethostname()?.to_string_lossy().into_owned(),
            key: key.fingerprint(),
            key_file: self.config.coffre.key_file.clone(),
            records_only,
        };
        let holder = private_holder(&folder, ".opencomb-backup-")?;
        let mut pack = Pack::new(NamedTempFile::new_in(&holder)?, &label)?;

        // Before the database, whose Teinte of a bee must cover all that its folders hold.
        let identities = bees_folders(root);
        for name in BEES_FOLDERS.iter().filter(|_| !records_only) {
            pack.add(root, name, |_| true)?;
        }
        let (staged, damage) = self.stage(&holder.path().join("ruche"))?;
        let since = bees_folders(root);
        ensure!(
            records_only || identities.iter().all(|(path, inode)| since.get(path) == Some(inode)),
            "a bee was reset or removed during the backup; run it again"
        );
        staged.check_coffre_key(&key).context("the Coffre's key changed during the backup; run it again")?;
        for name in RECORDS.iter().chain([&DATABASE]) {
            pack.add(&staged.layout.root, name, |_| true)?;
        }
        // After it, so that an ended cycle has all its log. A later cycle's id will be given again.
        let is_known =
            |path: &Path| match Layout::log_named(&path.file_name().unwrap_or_default().to_string_lossy()) {
                Some(LogId::Cycle(id)) => staged.cycle(id).is_ok(),
                Some(LogId::Swarmlet(id)) => staged.run(id).is_ok(),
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
        staged.backup_report(label, damage, left_out)
    }

    fn backup_report(&self, label: Label, damage: Vec<String>, left_out: Vec<String>) -> Result<Report> {
        let paused = self.bees()?.into_iter().filter(|bee| bee.paused_by.is_some()).map(|bee| bee.name);
        Ok(Report { label, damage, left_out, blocked: self.blocked()?.len(), paused: paused.collect() })
    }

    /// All that fails its check. A seal whose key is revoked is whole, and stays as blocked as it was.
    fn damage(&self) -> Result<Vec<String>> {
        let mut damage = self.verify_all()?.broken;
        for mission in self.rows("SELECT id FROM missions", [], |row| Ok(row.get(0)?))? {
            let lacking = |sha256: &String| self.layout.store(mission).open(sha256).is_err();
            let lacking = self.stored_files(mission)?.into_iter().filter(lacking);
            damage.extend(
                lacking.map(|sha256| format!("missions/{mission}/files/{sha256} is missing or changed")),
            );
        }
        damage
            .extend(self.verify_journal(None).err().map(|error| format!("the journal is broken: {error:#}")));
        Ok(damage)
    }
}

/// Strictly inside a folder that an enclos is given.
fn is_a_bees(path: &Path) -> bool {
    let depth = if path.starts_with("clones") { 3 } else { 2 };
    BEES_FOLDERS.iter().any(|top| path.starts_with(top)) && path.iter().count() > depth
}

fn private_holder(folder: &Path, prefix: &str) -> Result<tempfile::TempDir> {
    let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
    let holder = tempfile::Builder::new().prefix(prefix).permissions(private).tempdir_in(folder);
    holder.with_context(|| format!("cannot write in {}", folder.display()))
}

/// The inode of each. A reset gives a bee new ones.
fn bees_folders(root: &Path) -> BTreeMap<PathBuf, u64> {
    let entries = BEES_FOLDERS.iter().flat_map(|name| fs::read_dir(root.join(name))).flatten().flatten();
    entries.filter_map(|entry| Some((entry.path(), entry.metadata().ok()?.ino()))).collect()
}
