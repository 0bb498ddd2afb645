//! Sealed files. Each is synced with its seal before the commit that makes it current, and is never rewritten after it.
//! A file that no commit names is what a crash left behind: it is ignored, then replaced.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use rusqlite::params;

use super::signers::{Signer, Signers, Trust};
use crate::base::disk;
use crate::model::author::Author;
use crate::model::mission::Sealed;
use crate::model::records::KeyState;
use crate::model::sceau::{self, Kind, Subject};
use crate::model::teinte::Teinte;
use crate::ruche::database::Database;
use crate::ruche::failures::is_host_failure;
use crate::ruche::layout::Layout;

const LARGEST: usize = 64 << 20;
const READ_ONLY: u32 = 0o400;
/// A countersignature can never pass for a seal's.
const VOUCH_NAMESPACE: &str = "opencomb-vouch";

/// A seal that is whole, but made with a key that is revoked.
#[derive(Debug)]
pub struct Revoked {
    pub key: String,
    pub subject: Subject,
}

impl fmt::Display for Revoked {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "the key that sealed it is revoked; see `opencomb key show {} --past`", self.key)
    }
}

impl std::error::Error for Revoked {}

pub fn seal_path(document: &Path) -> PathBuf {
    document.with_added_extension("sceau")
}

#[derive(Clone, Copy)]
pub struct Documents<'a> {
    pub(in crate::ruche) db: &'a Database,
    pub(in crate::ruche) layout: &'a Layout,
    pub(in crate::ruche) signers: Signers<'a>,
    pub(in crate::ruche) ruche_id: &'a str,
}

impl Documents<'_> {
    pub fn subject(&self, kind: Kind, id: impl ToString, revision: u32) -> Subject {
        Subject { ruche: self.ruche_id.to_owned(), kind, id: id.to_string(), revision }
    }

    pub fn seal(&self, subject: Subject, text: &str, teinte: Teinte, principal: &Author) -> Result<()> {
        let path = self.layout.document(&subject);
        let seal = sceau::seal(subject, text, teinte, &self.signers.signatory(principal)?, self.db.now())?;
        disk::private_folder(path.parent().context("a document has no folder")?)?;
        disk::write(&path, text.as_bytes(), READ_ONLY)?;
        disk::write(&seal_path(&path), seal.as_bytes(), READ_ONLY)
    }

    /// Reads a document once, and gives those same bytes only if their seal holds.
    pub fn unseal(&self, subject: &Subject, trust: Trust) -> Result<Sealed> {
        let path = self.layout.document(subject);
        let sealed = self
            .unseal_file(&path, trust)
            .and_then(|sealed| sealed.statement.expect(subject).map(|()| sealed));
        sealed.map_err(|error| {
            let name = path.strip_prefix(&self.layout.root).unwrap_or(&path).display();
            let what = if is_host_failure(&error) { "cannot be checked now" } else { "fails its seal" };
            error.context(format!("{name} {what}"))
        })
    }

    pub fn unseal_file(&self, path: &Path, trust: Trust) -> Result<Sealed> {
        let (sealed, seal, revoked) = self.read_sealed(path, trust)?;
        if revoked && !self.is_vouched(&seal, trust)? {
            bail!(Revoked { key: sealed.statement.key, subject: sealed.statement.subject });
        }
        Ok(sealed)
    }

    /// A document whose seal is whole, that seal, and whether its key is revoked.
    pub fn read_sealed(&self, path: &Path, trust: Trust) -> Result<(Sealed, String, bool)> {
        let text = disk::read_text(path, LARGEST)?;
        let seal = disk::read_text(&seal_path(path), sceau::LARGEST)?;
        let mut signers = Vec::new();
        let statement = sceau::verify(&seal, &text, |principal| {
            signers = self.signers.keys_of(&principal.to_owned().into(), trust)?;
            Ok(signers.iter().map(|signer| signer.key.clone()).collect::<Vec<_>>())
        })?;
        let revoked =
            |signer: &Signer| signer.state == KeyState::Revoked && signer.key.fingerprint() == statement.key;
        let revoked = signers.iter().any(revoked);
        Ok((Sealed { text, statement }, seal, revoked))
    }

    /// Signs a seal whose own key is revoked.
    pub fn countersign(&self, seal: &str, by: &Author) -> Result<()> {
        let signature = self.signers.signatory(by)?.key.sign(VOUCH_NAMESPACE, seal.as_bytes())?;
        self.db
            .change("REPLACE INTO vouches VALUES (?, ?, ?)", params![sceau::sha256(seal), by, signature])
            .map(drop)
    }

    /// A countersignature falls with its own key.
    pub fn is_vouched(&self, seal: &str, trust: Trust) -> Result<bool> {
        let sql = "SELECT principal, signature FROM vouches WHERE seal = ?";
        let genuine = self.db.row(sql, [sceau::sha256(seal)], |row| {
            let (by, signature): (Author, String) = row.tuple()?;
            let signed = |signer: &Signer| {
                signer.state != KeyState::Revoked
                    && signer.key.verify(VOUCH_NAMESPACE, seal.as_bytes(), &signature).is_ok()
            };
            Ok(by.is_operatrice() && self.signers.keys_of(&by, trust)?.iter().any(signed))
        })?;
        Ok(genuine == Some(true))
    }
}
