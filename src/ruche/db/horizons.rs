//! A bee's Récit, Vif and carnet, as they are stored.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use super::archive::Archive;
use super::chains::{Chain, Chains};
use crate::model::author::Author;
use crate::model::horizon::{Entry, Memory};
use crate::model::records::Bee;
use crate::model::teinte::Teinte;
use crate::ruche::config::Config;
use crate::ruche::database::Database;
use crate::ruche::seals::Trust;

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Stored {
    format: u32,
    last_number: u64,
    dropped: u64,
    recit: Option<StoredEntry>,
    waiting: Vec<StoredEntry>,
    vif: Vec<StoredEntry>,
}

#[derive(Serialize, Deserialize)]
struct StoredEntry {
    number: u64,
    source: String,
    #[serde(flatten)]
    teinte: Teinte,
    text: String,
}

#[derive(Clone, Copy)]
pub struct Horizons<'a> {
    pub(in crate::ruche) db: &'a Database,
    pub(in crate::ruche) config: &'a Config,
    pub(in crate::ruche) chains: Chains<'a>,
}

impl Horizons<'_> {
    /// Within today's budgets.
    pub fn memory(&self, bee: &Bee, trust: Trust) -> Result<Memory> {
        let Some(sealed) = self.chains.head(Chain::Horizon, bee, trust)? else {
            return Ok(Memory::default());
        };
        if sealed.text.is_empty() {
            return Ok(Memory::default());
        }
        let Stored { format, last_number, dropped, recit, waiting, vif } =
            serde_json::from_str(&sealed.text)?;
        ensure!(format == FORMAT, "the Horizon has format {format}; upgrade OpenComb to read it");
        let load = |StoredEntry { number, source, teinte, text }| Entry { number, source, text, teinte };
        let [waiting, vif] = [waiting, vif].map(|entries| entries.into_iter().map(load).collect());
        let mut memory = Memory { recit: recit.map(load), waiting, vif, last_number, dropped };
        memory.settle(self.config.budgets());
        Ok(memory)
    }

    pub fn save(&self, bee: &Bee, mut memory: Memory, author: &Author) -> Result<()> {
        memory.settle(self.config.budgets());
        let teinte = memory.teinte().with(&Teinte::mix(memory.waiting.iter().map(|entry| &entry.teinte)));
        let Memory { recit, waiting, vif, last_number, dropped } = memory;
        let store = |Entry { number, source, text, teinte }| StoredEntry { number, source, teinte, text };
        let [waiting, vif] = [waiting, vif].map(|entries| entries.into_iter().map(store).collect());
        let stored = Stored { format: FORMAT, last_number, dropped, recit: recit.map(store), waiting, vif };
        self.chains.extend(
            Chain::Horizon,
            bee,
            &(serde_json::to_string_pretty(&stored)? + "\n"),
            teinte,
            author,
        )
    }

    /// Adds to the Vif, and to the archive, where it stays when it leaves the Vif. Gives the entry's number.
    pub fn remember(
        &self,
        bee: &Bee,
        source: String,
        text: String,
        teinte: Teinte,
        author: &Author,
    ) -> Result<u64> {
        let mut memory = self.memory(bee, Trust::Held)?;
        self.db.atomically(|| {
            Archive { db: self.db }.add(&bee.name, &source, &text, &teinte)?;
            memory.remember(source, text, teinte);
            let number = memory.last_number;
            self.save(bee, memory, author).map(|()| number)
        })
    }

    /// Nothing, while it is empty.
    pub fn carnet(&self, bee: &Bee, trust: Trust) -> Result<Option<Entry>> {
        let sealed = self.chains.head(Chain::Carnet, bee, trust)?.filter(|sealed| !sealed.text.is_empty());
        Ok(sealed.map(|sealed| Entry {
            number: bee.carnet_revision.into(),
            source: format!("revision {}", bee.carnet_revision),
            text: sealed.text,
            teinte: sealed.statement.teinte,
        }))
    }

    pub fn write_carnet(&self, bee: &Bee, text: &str, teinte: Teinte, author: &Author) -> Result<()> {
        let old = self.carnet(bee, Trust::Held)?;
        self.db.atomically(|| {
            // Only what is crossed out leaves the bee's sight.
            if let Some(old) = old.filter(|old| !text.contains(old.text.trim())) {
                Archive { db: self.db }.add(
                    &bee.name,
                    &format!("carnet {}", old.source),
                    &old.text,
                    &old.teinte,
                )?;
            }
            self.chains.extend(Chain::Carnet, bee, text, teinte, author)
        })
    }
}
