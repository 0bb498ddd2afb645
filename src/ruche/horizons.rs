//! A bee's Récit and Vif, as a chain of sealed revisions. Revision 0 is the empty memory, and has no file.

use std::fs;

use anyhow::{Result, ensure};
use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::Ruche;
use super::documents::{KeyOf, seal_path};
use crate::horizon::{Entry, Memory};
use crate::protocol::Bee;
use crate::sceau::Kind;
use crate::teinte::Teinte;

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Stored {
    format: u32,
    last_number: u64,
    dropped: u64,
    recit: Vec<StoredEntry>,
    vif: Vec<StoredEntry>,
}

#[derive(Serialize, Deserialize)]
struct StoredEntry {
    number: u64,
    source: String,
    teinte: Teinte,
    text: String,
}

impl Ruche {
    /// For showing: within today's budgets, and checked with public keys alone.
    pub fn memory(&self, bee: &Bee) -> Result<Memory> {
        self.revision(bee, bee.horizon_revision, Self::listed_key)
    }

    /// For a cycle, or a new revision.
    pub fn verified_memory(&self, bee: &Bee) -> Result<Memory> {
        self.revision(bee, bee.horizon_revision, Self::held_key)
    }

    /// Seals the next revision, cut to the budgets.
    pub fn save_memory(&self, bee: &Bee, mut memory: Memory, author: &str) -> Result<()> {
        memory.cut(self.config.budgets());
        let store = |Entry { number, source, text, teinte }| StoredEntry { number, source, teinte, text };
        let stored = Stored {
            format: FORMAT,
            last_number: memory.last_number,
            dropped: memory.dropped,
            recit: memory.recit.into_iter().map(store).collect(),
            vif: memory.vif.into_iter().map(store).collect(),
        };
        let (text, revision) = (serde_json::to_string_pretty(&stored)? + "\n", bee.horizon_revision + 1);
        self.atomically(|| {
            self.seal(self.subject(Kind::Horizon, &bee.name, revision), &text, memory.teinte, author)?;
            self.change("UPDATE bees SET horizon_revision = ? WHERE name = ?", params![revision, &*bee.name])
                .map(drop)
        })
    }

    /// Makes the last revision whose seal holds current again, and gives its number.
    pub fn restore_memory(&self, bee: &Bee) -> Result<u32> {
        self.check_coffre()?;
        let readable = |revision| Some((revision, self.revision(bee, revision, Self::held_key).ok()?));
        let (good, mut memory) = (1..=bee.horizon_revision).rev().find_map(readable).unwrap_or_default();
        ensure!(
            good < bee.horizon_revision,
            "the Horizon of {} passes its seal; there is nothing to restore",
            bee.name
        );
        // Nobody can say what the lost revisions held.
        memory.teinte = Teinte::Public;
        self.atomically(|| {
            self.change("UPDATE bees SET session = NULL WHERE name = ?", [&*bee.name])?;
            self.save_memory(bee, memory, "ruche")
        })?;
        for revision in good + 1..=bee.horizon_revision {
            let document = self.layout.document(&self.subject(Kind::Horizon, &bee.name, revision));
            for path in [seal_path(&document), document].iter().filter(|path| path.exists()) {
                fs::rename(path, path.with_added_extension("damaged"))?;
            }
        }
        Ok(good)
    }

    fn revision(&self, bee: &Bee, revision: u32, key_of: KeyOf) -> Result<Memory> {
        if revision == 0 {
            return Ok(Memory::default());
        }
        let sealed = self.unseal(&self.subject(Kind::Horizon, &bee.name, revision), key_of)?;
        let Stored { format, last_number, dropped, recit, vif } = serde_json::from_str(&sealed.text)?;
        ensure!(format == FORMAT, "the Horizon has format {format}; upgrade OpenComb to read it");
        let load = |StoredEntry { number, source, teinte, text }| Entry { number, source, text, teinte };
        let (recit, vif) = (recit.into_iter().map(load).collect(), vif.into_iter().map(load).collect());
        let mut memory = Memory { recit, vif, last_number, dropped, teinte: sealed.statement.teinte };
        memory.cut(self.config.budgets());
        Ok(memory)
    }
}
