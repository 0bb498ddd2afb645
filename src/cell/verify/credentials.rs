//! Which Cells hold one credential. Root compares hashes under a salt that it then forgets.
//! No hash goes into the evidence, which everyone can read.

use std::collections::HashMap;

use anyhow::{Result, anyhow};

use super::probe::Probe;
use crate::base::name::Name;
use crate::cell::system::random_secret;
use crate::host::Record;

/// Each Cell's marks, or why its probe could not run.
pub struct Credentials(HashMap<Name, Result<Vec<String>, String>>);

impl Credentials {
    pub fn gather<'a>(records: impl Iterator<Item = &'a Record>) -> Result<Self> {
        let probe = Probe::Credential { salt: random_secret()? };
        let marks = |record: &Record| -> Result<Vec<String>> {
            Probe::answer(&probe.command(record.into())?.attempt()?)
        };
        let marks =
            records.map(|record| (record.name.clone(), marks(record).map_err(|error| format!("{error:#}"))));
        Ok(Self(marks.collect()))
    }

    pub fn shared_with(&self, cell: &Name) -> Result<Option<&Name>> {
        let Some(own) = self.0.get(cell) else { return Ok(None) };
        let own = own
            .as_ref()
            .map_err(|cause| anyhow!("its login cannot be compared with the others': {cause}"))?;
        let shares = |marks: &Vec<String>| marks.iter().any(|mark| own.contains(mark));
        let others =
            self.0.iter().filter(|(other, marks)| *other != cell && marks.as_ref().is_ok_and(shares));
        Ok(others.map(|(other, _)| other).min())
    }
}
