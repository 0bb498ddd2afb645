//! Sealed files. Each is synced with its seal before the commit that makes it current, and is never rewritten after it.
//! A file that no commit names is what a crash left behind: it is ignored, then replaced.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{Ruche, now};
use crate::disk;
use crate::mission::Sealed;
use crate::sceau::{self, Kind, PublicKey, Subject};
use crate::teinte::Teinte;

const LARGEST: usize = 64 << 20;
const READ_ONLY: u32 = 0o400;

pub(super) type KeyOf = fn(&Ruche, &str) -> Result<Option<PublicKey>>;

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
        let text = disk::read_text(path, LARGEST)?;
        let seal = disk::read_text(&seal_path(path), sceau::LARGEST)?;
        let statement = sceau::verify(&seal, &text, |principal| key_of(self, principal))?;
        Ok(Sealed { text, statement })
    }
}
