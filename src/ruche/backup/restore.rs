//! Makes a ruche from a backup. Nothing is written until the stamp holds, and nothing stays unless all of it does.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::contents::{DATABASE, private_holder};
use super::envelope::{Envelope, Label};
use super::report::{Report, backup_report, damage};
use super::unpack::unpack;
use crate::base::{disk, random};
use crate::model::author::Author;
use crate::model::records::Role;
use crate::ruche::coffre::Key;
use crate::ruche::config::Config;
use crate::ruche::layout::Layout;
use crate::ruche::open::Ruche;

const HOLDER: &str = ".restoring-";

pub struct Restore<'a> {
    pub file: &'a Path,
    pub root: &'a Path,
    /// Without it, the key is looked for in `key_folder`.
    pub key_file: Option<&'a Path>,
    /// Where the ruche gets its own copy of the key.
    pub key_folder: &'a Path,
    /// Take a backup of a ruche that was already damaged.
    pub damaged: bool,
    pub by: &'a Author,
}

impl Restore<'_> {
    pub fn run(&self) -> Result<Report> {
        self.require_no_ruche()?;
        let envelope = Envelope::open(File::open(self.file)?)?;
        let key = self.find_key(&envelope.label)?;
        envelope.read(&key, |_| Ok(()))?;

        let (existed, key_file) = (self.root.exists(), self.free_key_file(&envelope.label)?);
        self.build(&envelope, &key, &key_file).inspect_err(|_| {
            let _ = fs::remove_file(&key_file);
            let _ = (!existed).then(|| fs::remove_dir(self.root));
        })
    }

    fn build(&self, envelope: &Envelope, key: &Key, key_file: &Path) -> Result<Report> {
        disk::private_folder(self.root)?;
        // `init` takes the same lock.
        let folder = File::open(self.root)?;
        folder.lock()?;
        self.require_no_ruche()?.iter().try_for_each(|stale| disk::remove_folder(stale))?;
        ensure!(
            !key_file.starts_with(self.root.canonicalize()?),
            "the Coffre's key would be inside the ruche; choose another --ruche"
        );
        let holder = private_holder(self.root, HOLDER)?;
        let left_out = envelope.read(key, |body| unpack(body, holder.path()))?;
        key.write(key_file)?;
        let layout = Layout::at(holder.path())?;
        fs::set_permissions(layout.database(), Permissions::from_mode(0o600))
            .context("it holds no database")?;
        Config::set(
            &layout,
            "coffre.key_file",
            key_file.to_str().context("HOME is not UTF-8; set another")?,
        )?;
        let report = self.adopt(Ruche::open(layout.clone())?, &envelope.label, left_out)?;

        fs::set_permissions(self.root, Permissions::from_mode(0o700))?;
        disk::sync_everything(&folder)?;
        let mut paths =
            fs::read_dir(&layout.root)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        // The settings are what makes a folder a ruche.
        paths.sort_by_key(|path| (*path == layout.config(), path.ends_with(DATABASE)));
        for path in paths {
            fs::rename(&path, self.root.join(path.strip_prefix(&layout.root)?))?;
        }
        folder.sync_all()?;
        Ok(report)
    }

    /// Checks it, pauses its bees and empties its merge queue: their missions may have run since the backup was made.
    fn adopt(&self, ruche: Ruche, label: &Label, left_out: Vec<String>) -> Result<Report> {
        ruche.signers().check_coffre()?;
        let damage = damage(&ruche)?;
        ensure!(
            damage.is_empty() || self.damaged,
            "the ruche was already damaged when it was backed up: {}; use an earlier backup, or pass --damaged",
            damage[..damage.len().min(5)].join("; ")
        );
        let (report, Label { made, host, .. }) =
            (backup_report(&ruche, label.clone(), damage, left_out)?, label);
        // The backup has a part of any clone that was cleaned while it was made.
        ruche
            .clones()
            .all_absent()?
            .into_iter()
            .try_for_each(|id| disk::remove_folder(&ruche.layout.clones(id)))?;
        ruche.db.atomically(|| {
            ruche.deliveries().withdraw_all()?;
            ruche
                .bees()
                .list()?
                .iter()
                .try_for_each(|bee| ruche.bees().set_paused(&bee.name, Some(Role::Operatrice)))?;
            let state = if report.damage.is_empty() { "" } else { ", which was damaged" };
            ruche.journal().record(
                self.by,
                "restore",
                &format!("restored the backup of {made} from {host}{state}"),
            )
        })?;
        Ok(report)
    }

    /// Gives what a restore that was cut short has left.
    fn require_no_ruche(&self) -> Result<Vec<PathBuf>> {
        let entries = fs::read_dir(self.root).into_iter().flatten().flatten();
        let (stale, others): (Vec<_>, Vec<_>) = entries
            .filter(|entry| entry.file_name() != "lost+found")
            .partition(|entry| entry.file_name().to_string_lossy().starts_with(HOLDER));
        ensure!(
            others.is_empty(),
            "{} is not empty, and a restore overwrites nothing; move it aside, or choose another --ruche",
            self.root.display()
        );
        Ok(stale.iter().map(fs::DirEntry::path).collect())
    }

    fn find_key(&self, Label { key: needed, key_file, host, made, .. }: &Label) -> Result<Key> {
        let needs = format!(
            "it needs the Coffre's key with the fingerprint {needed}, which was {} on {host} at {made}",
            key_file.display()
        );
        let Some(given) = self.key_file else {
            let files =
                fs::read_dir(self.key_folder).into_iter().flatten().flatten().map(|entry| entry.path());
            let mut keys = files.filter(|file| file.is_file()).filter_map(|file| Key::read(&file).ok());
            let found = keys.find(|key| key.fingerprint() == *needed);
            return found
                .with_context(|| format!("{needs}; no backup holds it, so bring it and pass --key FILE"));
        };
        let key = Key::read(given)?;
        let found = key.fingerprint();
        ensure!(found == *needed, "{needs}, and {} is another ({found}); pass that one", given.display());
        Ok(key)
    }

    /// Never one that is there: a rotation in the ruche that it belongs to would lock this one out.
    fn free_key_file(&self, label: &Label) -> Result<PathBuf> {
        ensure!(label.ruche.bytes().all(|byte| byte.is_ascii_hexdigit()), "its label is damaged");
        disk::private_folder(self.key_folder)?;
        let (folder, own) = (self.key_folder.canonicalize()?, hex::encode(random::bytes::<4>()?));
        Ok(folder.join(format!("coffre-{}-{own}.key", label.ruche)))
    }
}
