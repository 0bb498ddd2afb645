//! A bee's Horizon and carnet are each a chain of sealed revisions. Revision 0 is empty, and has no file.

use std::fs;

use anyhow::Result;
use rusqlite::params;

use super::Ruche;
use super::documents::{KeyOf, seal_path};
use crate::model::mission::Sealed;
use crate::model::records::Bee;
use crate::model::sceau::Kind;
use crate::model::teinte::Teinte;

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

impl Ruche {
    pub(super) fn head(&self, chain: Chain, bee: &Bee, key_of: KeyOf) -> Result<Option<Sealed>> {
        let revision = chain.current(bee);
        (revision > 0)
            .then(|| self.unseal(&self.subject(chain.kind(), &bee.name, revision), key_of))
            .transpose()
    }

    pub(super) fn extend(
        &self,
        chain: Chain,
        bee: &Bee,
        text: &str,
        teinte: Teinte,
        author: &str,
    ) -> Result<()> {
        let (kind, revision) = (chain.kind(), chain.current(bee) + 1);
        self.seal(self.subject(kind, &bee.name, revision), text, teinte, author)?;
        self.change(
            &format!("UPDATE bees SET {kind}_revision = ? WHERE name = ?"),
            params![revision, &*bee.name],
        )?;
        let old = self.layout.document(&self.subject(kind, &bee.name, revision.saturating_sub(KEPT)));
        let _ = (fs::remove_file(&old), fs::remove_file(seal_path(&old)));
        Ok(())
    }

    /// The newest revision whose seal holds, or 0.
    pub fn last_good(&self, chain: Chain, bee: &Bee) -> (u32, Option<Sealed>) {
        let current = chain.current(bee);
        let good = |revision| {
            let sealed = self.unseal(&self.subject(chain.kind(), &bee.name, revision), Self::held_key);
            Some((revision, Some(sealed.ok()?)))
        };
        (current.saturating_sub(KEPT) + 1..=current).rev().find_map(good).unwrap_or_default()
    }

    /// Seals the last good revision again, as the newest, and gives its number. Nothing, if the current one is good.
    pub fn restore(&self, chain: Chain, bee: &Bee) -> Result<Option<u32>> {
        self.check_coffre()?;
        let (good, sealed) = self.last_good(chain, bee);
        if good == chain.current(bee) {
            return Ok(None);
        }
        let (text, teinte) = sealed.map(|sealed| (sealed.text, sealed.statement.teinte)).unwrap_or_default();
        self.atomically(|| {
            self.forget_session(&bee.name)?;
            self.extend(chain, bee, &text, teinte, "ruche")
        })?;
        for revision in good + 1..=chain.current(bee) {
            let document = self.layout.document(&self.subject(chain.kind(), &bee.name, revision));
            for path in [seal_path(&document), document].iter().filter(|path| path.exists()) {
                fs::rename(path, path.with_added_extension("damaged"))?;
            }
        }
        Ok(Some(good))
    }
}
