//! A backup's first part: root's records. The ruche's own backup and its Coffre's key follow, if it has them, then
//! each Cell's home. A stored format.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::sealed_file::Reader;
use crate::base::process::host_name;
use crate::cell::system::ssh_keys;
use crate::host::{ConsoleAccount, Record};
use crate::protocol::CellTerms;

#[derive(Serialize, Deserialize)]
pub struct Contents {
    pub made: Timestamp,
    pub host: String,
    pub has_ruche: bool,
    pub cells: Vec<StoredCell>,
    /// Those that are open, each with its SSH keys.
    pub consoles: Vec<(ConsoleAccount, Vec<String>)>,
    /// The rest of `/etc/opencomb` that means anything on another machine, by its path there.
    pub files: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
pub struct StoredCell {
    record: Record,
    terms: CellTerms,
    pub ssh_keys: Vec<String>,
}

impl StoredCell {
    pub fn record(&self) -> Record {
        Record { terms: self.terms.clone(), ..self.record.clone() }
    }
}

impl Contents {
    /// With nothing but these Cells.
    pub fn of(records: &[Record]) -> Result<Self> {
        let stored = |record: &Record| StoredCell {
            record: record.clone(),
            terms: record.terms.clone(),
            ssh_keys: ssh_keys::installed(&record.name),
        };
        Ok(Self {
            made: Timestamp::from_second(Timestamp::now().as_second())?,
            host: host_name()?,
            has_ruche: false,
            cells: records.iter().map(stored).collect(),
            consoles: Vec::new(),
            files: BTreeMap::new(),
        })
    }

    pub fn read(reader: &mut Reader) -> Result<Self> {
        let mut json = Vec::new();
        reader.part(&mut json)?;
        serde_json::from_slice(&json).context("its records are not understood; upgrade OpenComb")
    }

    /// Reads all of the file, and fails unless it is whole.
    pub fn check(file: &Path, key_file: &Path) -> Result<()> {
        let mut reader = Reader::open(file, key_file)?;
        let contents = Self::read(&mut reader)?;
        let parts = 2 * usize::from(contents.has_ruche) + contents.cells.len();
        (0..parts).try_for_each(|_| reader.part(&mut io::sink()))?;
        reader.require_end()
    }
}
