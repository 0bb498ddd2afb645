//! Changes the Coffre's own key. The new one is on disk before the commit that needs it, so a crash leaves one that opens all.

use std::fs::{self, File};
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::coffre::{Coffre, Key};
use super::db::Secrets;
use super::seals::Signers;

/// A new key that waits beside the current one. Call `relock`, commit, then `settle`.
pub struct Rotation {
    new: Key,
    pub old_fingerprint: String,
    /// Where the old key is kept, for the backups that were made under it.
    pub old_key_file: PathBuf,
}

impl Rotation {
    pub fn begin(signers: Signers) -> Result<Self> {
        settle(signers)?;
        signers.check_coffre()?;
        let coffre = signers.coffre();
        let old = coffre.key()?;
        let old_key_file = coffre.beside(&format!("{}.old", old.fingerprint()));
        old.write(&old_key_file)?;
        Ok(Self { new: Key::make(&coffre.next())?, old_fingerprint: old.fingerprint(), old_key_file })
    }

    pub fn new_fingerprint(&self) -> String {
        self.new.fingerprint()
    }

    /// Nothing can be signed between this and `settle`.
    pub fn relock(&self, signers: Signers, secrets: Secrets) -> Result<()> {
        signers.relock(&self.new)?;
        secrets.relock(&self.new)
    }
}

/// Finishes a rotation that was committed, or forgets one that was not.
pub fn settle(signers: Signers) -> Result<()> {
    let coffre = signers.coffre();
    let next = coffre.next();
    // If neither key opens the ruche, neither is thrown away.
    if next.exists() && signers.check_coffre().is_ok() {
        fs::remove_file(&next)?;
    } else if is_committed(signers) {
        fs::rename(&next, coffre.file()).with_context(|| format!("cannot rename {}", next.display()))?;
        File::open(next.parent().context("the Coffre's key needs a folder")?)?.sync_all()?;
    }
    Ok(())
}

pub(super) fn is_committed(signers: Signers) -> bool {
    let next = Coffre::at(&signers.coffre().next()).key();
    next.is_ok_and(|next| signers.check_coffre_key(&next).is_ok()) && signers.check_coffre().is_err()
}
