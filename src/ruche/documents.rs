//! Sealed files. Each is synced with its seal before the commit that makes it current, and is never rewritten after it.
//! A file that no commit names is what a crash left behind: it is ignored, then replaced.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::signers::Signer;
use super::{Revoked, Ruche, now};
use crate::base::disk;
use crate::model::ids::MissionId;
use crate::model::mission::Sealed;
use crate::model::records::KeyState;
use crate::model::sceau::{self, Kind, Subject};
use crate::model::teinte::Teinte;

const LARGEST: usize = 64 << 20;
const READ_ONLY: u32 = 0o400;

pub(super) type KeyOf = fn(&Ruche, &str) -> Result<Vec<Signer>>;

pub(super) fn seal_path(document: &Path) -> PathBuf {
    document.with_added_extension("sceau")
}

impl Ruche {
    pub(super) fn subject(&self, kind: Kind, id: impl ToString, revision: u32) -> Subject {
        Subject { ruche: self.id.clone(), kind, id: id.to_string(), revision }
    }

    pub(super) fn seal(&self, subject: Subject, text: &str, teinte: Teinte, principal: &str) -> Result<()> {
        let path = self.layout.document(&subject);
        let seal = sceau::seal(subject, text, teinte, &self.author(principal)?, now())?;
        disk::private_folder(path.parent().context("a document has no folder")?)?;
        disk::write(&path, text.as_bytes(), READ_ONLY)?;
        disk::write(&seal_path(&path), seal.as_bytes(), READ_ONLY)
    }

    /// Removes the half-written files of a crash. Of the missions' folders, only those that were in use can have any.
    pub fn sweep_drafts(&self) -> Result<()> {
        let root = &self.layout.root;
        let inside = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten();
        let mut folders = vec![root.join("phares"), root.join("outputs")];
        // `config set` holds this lock while it writes.
        let top = fs::File::open(root)?;
        folders.extend(top.try_lock().is_ok().then(|| root.clone()));
        for shelf in ["horizons", "swarmlets"] {
            folders.extend(inside(&root.join(shelf)).map(|entry| entry.path()));
        }
        // The next id may have been given and not committed.
        let next = MissionId(self.count("SELECT IFNULL(MAX(id), 0) + 1 FROM missions", [])?.into());
        for id in self.open_missions()?.iter().map(|mission| mission.id).chain([next]) {
            folders.extend([root.join(format!("missions/{id}")), self.layout.store(id).0]);
        }
        for entry in folders.iter().flat_map(|folder| inside(folder)) {
            // At the top, a hidden file may be its owner's.
            let prefix = if entry.path().parent() == Some(root) { disk::DRAFT } else { "." };
            if entry.file_name().as_encoded_bytes().starts_with(prefix.as_bytes()) {
                let _ = fs::remove_file(entry.path());
            }
        }
        Ok(())
    }

    /// Reads a document once, and gives those same bytes only if their seal holds.
    pub(super) fn unseal(&self, subject: &Subject, key_of: KeyOf) -> Result<Sealed> {
        let path = self.layout.document(subject);
        let sealed = self
            .unseal_file(&path, key_of)
            .and_then(|sealed| sealed.statement.expect(subject).map(|()| sealed));
        sealed.with_context(|| {
            format!("{} fails its seal", path.strip_prefix(&self.layout.root).unwrap_or(&path).display())
        })
    }

    pub(super) fn unseal_file(&self, path: &Path, key_of: KeyOf) -> Result<Sealed> {
        let (sealed, seal, revoked) = self.read_sealed(path, key_of)?;
        if revoked && !self.is_vouched(&seal, key_of)? {
            bail!(Revoked { key: sealed.statement.key, subject: sealed.statement.subject });
        }
        Ok(sealed)
    }

    /// A document whose seal is whole, that seal, and whether its key is revoked.
    pub(super) fn read_sealed(&self, path: &Path, key_of: KeyOf) -> Result<(Sealed, String, bool)> {
        let text = disk::read_text(path, LARGEST)?;
        let seal = disk::read_text(&seal_path(path), sceau::LARGEST)?;
        let mut signers = Vec::new();
        let statement = sceau::verify(&seal, &text, |principal| {
            signers = key_of(self, principal)?;
            Ok(signers.iter().map(|signer| signer.key.clone()).collect::<Vec<_>>())
        })?;
        let revoked =
            |signer: &Signer| signer.state == KeyState::Revoked && signer.key.fingerprint() == statement.key;
        let revoked = signers.iter().any(revoked);
        Ok((Sealed { text, statement }, seal, revoked))
    }
}
