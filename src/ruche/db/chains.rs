//! A bee's Horizon and carnet are each a chain of sealed revisions. Revision 0 is empty, and has no file.

use std::fs;

use anyhow::Result;
use rusqlite::params;

use super::bees::Bees;
use crate::model::author::Author;
use crate::model::mission::Sealed;
use crate::model::records::Bee;
use crate::model::sceau::Kind;
use crate::model::teinte::Teinte;
use crate::ruche::database::Database;
use crate::ruche::failures::is_host_failure;
use crate::ruche::layout::Layout;
use crate::ruche::seals::{Documents, Trust, seal_path};

/// How many revisions stay on disk, to go back to.
const KEPT: u32 = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Chain {
    Horizon,
    #[strum(to_string = "carnet")]
    Carnet,
}

impl Chain {
    fn kind(self) -> Kind {
        match self {
            Self::Horizon => Kind::Horizon,
            Self::Carnet => Kind::Carnet,
        }
    }

    fn current(self, bee: &Bee) -> u32 {
        match self {
            Self::Horizon => bee.horizon_revision,
            Self::Carnet => bee.carnet_revision,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Chains<'a> {
    pub(in crate::ruche) db: &'a Database,
    pub(in crate::ruche) layout: &'a Layout,
    pub(in crate::ruche) documents: Documents<'a>,
}

impl Chains<'_> {
    pub fn head(&self, chain: Chain, bee: &Bee, trust: Trust) -> Result<Option<Sealed>> {
        let revision = chain.current(bee);
        (revision > 0)
            .then(|| self.documents.unseal(&self.documents.subject(chain.kind(), &bee.name, revision), trust))
            .transpose()
    }

    pub fn extend(&self, chain: Chain, bee: &Bee, text: &str, teinte: Teinte, author: &Author) -> Result<()> {
        let (kind, revision) = (chain.kind(), chain.current(bee) + 1);
        self.documents.seal(self.documents.subject(kind, &bee.name, revision), text, teinte, author)?;
        self.db.change(
            &format!("UPDATE bees SET {kind}_revision = ? WHERE name = ?"),
            params![revision, &*bee.name],
        )?;
        let old =
            self.layout.document(&self.documents.subject(kind, &bee.name, revision.saturating_sub(KEPT)));
        let _ = (fs::remove_file(&old), fs::remove_file(seal_path(&old)));
        Ok(())
    }

    /// The newest revision whose seal holds, or 0.
    pub fn last_good(&self, chain: Chain, bee: &Bee) -> Result<(u32, Option<Sealed>)> {
        let current = chain.current(bee);
        for revision in (current.saturating_sub(KEPT) + 1..=current).rev() {
            match self
                .documents
                .unseal(&self.documents.subject(chain.kind(), &bee.name, revision), Trust::Held)
            {
                Ok(sealed) => return Ok((revision, Some(sealed))),
                // It may well be good, so it must not be set aside.
                Err(error) if is_host_failure(&error) => return Err(error),
                Err(_) => {}
            }
        }
        Ok((0, None))
    }

    /// Seals the last good revision again, as the newest, and gives its number. Nothing, if the current one is good.
    pub fn restore(&self, chain: Chain, bee: &Bee) -> Result<Option<u32>> {
        self.documents.signers.check_coffre()?;
        let (good, sealed) = self.last_good(chain, bee)?;
        if good == chain.current(bee) {
            return Ok(None);
        }
        let (text, teinte) = sealed.map(|sealed| (sealed.text, sealed.statement.teinte)).unwrap_or_default();
        self.db.atomically(|| {
            Bees { db: self.db, layout: self.layout }.forget_session(&bee.name)?;
            self.extend(chain, bee, &text, teinte, &Author::RUCHE)
        })?;
        Ok(Some(good))
    }

    /// Renames the revisions that `restore` went back over, once that is committed. `bee` is as it was before.
    pub fn set_aside(&self, chain: Chain, bee: &Bee, good: u32) -> Result<()> {
        for revision in good + 1..=chain.current(bee) {
            let document = self.layout.document(&self.documents.subject(chain.kind(), &bee.name, revision));
            for path in [seal_path(&document), document].iter().filter(|path| path.exists()) {
                fs::rename(path, path.with_added_extension("damaged"))?;
            }
        }
        Ok(())
    }
}
