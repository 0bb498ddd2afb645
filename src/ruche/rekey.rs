//! Changes the Coffre's own key. The new one is on disk before the commit that needs it, so a crash leaves one that opens all.

use std::fs::{self, File};

use anyhow::{Context, Result};

use super::Ruche;
use crate::model::records::Rekeyed;
use crate::ruche::coffre::{Coffre, Key};

impl Ruche {
    pub fn rotate_coffre(&self, by: &str) -> Result<Rekeyed> {
        self.settle_coffre()?;
        self.check_coffre()?;
        let (coffre, old) = (self.coffre(), self.coffre().key()?);
        let old_key_file = coffre.beside(&format!("{}.old", old.fingerprint()));
        old.write(&old_key_file)?;
        let new = Key::make(&coffre.next())?;
        let relocked = self.atomically(|| {
            // First, while the old key still opens the one that signs it.
            let what = format!("changed its key from {} to {}", old.fingerprint(), new.fingerprint());
            self.record(by, "coffre", &what)?;
            self.relock_signers(&new)?;
            self.relock_secrets(&new)
        });
        self.settle_coffre().and(relocked)?;
        Ok(Rekeyed { key_file: self.config.coffre.key_file.clone(), old_key_file })
    }

    /// Finishes a rotation that was committed, or forgets one that was not.
    pub(super) fn settle_coffre(&self) -> Result<()> {
        let (coffre, next) = (self.coffre(), self.coffre().next());
        // If neither key opens the ruche, neither is thrown away.
        if next.exists() && self.check_coffre().is_ok() {
            fs::remove_file(&next)?;
        } else if self.rotation_is_committed() {
            fs::rename(&next, coffre.file()).with_context(|| format!("cannot rename {}", next.display()))?;
            File::open(next.parent().context("the Coffre's key needs a folder")?)?.sync_all()?;
        }
        Ok(())
    }

    pub(super) fn rotation_is_committed(&self) -> bool {
        let next = Coffre::at(&self.coffre().next()).key();
        next.is_ok_and(|next| self.check_coffre_key(&next).is_ok()) && self.check_coffre().is_err()
    }
}
