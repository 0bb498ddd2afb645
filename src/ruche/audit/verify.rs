//! Checks seals on demand, with public keys alone.

use std::path::Path;

use anyhow::{Result, ensure};

use super::named::named;
use super::vouches::in_force;
use crate::model::sceau::{Statement, Subject};
use crate::ruche::failures::is_host_failure;
use crate::ruche::open::Ruche;
use crate::ruche::seals::{Revoked, Trust};

#[derive(Default)]
pub struct SealReport {
    pub seals: u64,
    pub broken: Vec<String>,
    /// In force, and sealed with a revoked key.
    pub blocked: Vec<String>,
    /// How many others were sealed with a revoked key.
    pub past: u64,
}

/// `path` is a document or its `.sceau`, in the ruche or copied out of it.
pub fn verify_file(ruche: &Ruche, path: &Path) -> Result<Statement> {
    let is_seal = path.extension().is_some_and(|extension| extension == "sceau");
    let document = if is_seal { path.with_extension("") } else { path.to_owned() };
    let statement = ruche.documents().unseal_file(&document, Trust::Listed)?.statement;
    statement.expect(&Subject { ruche: ruche.id.clone(), ..statement.subject.clone() })?;
    ensure!(
        ruche.layout.document(&statement.subject).file_name() == document.file_name(),
        "it was renamed or swapped: its seal is for {}",
        statement.subject
    );
    Ok(statement)
}

/// Checks every document that the database names.
pub fn verify_all(ruche: &Ruche) -> Result<SealReport> {
    let (subjects, in_force) = (named(ruche)?, in_force(ruche)?);
    let outcomes = subjects.iter().map(|subject| ruche.documents().unseal(subject, Trust::Listed).map(drop));
    let mut report = SealReport::default();
    for outcome in outcomes.chain(ruche.releases().verify()?) {
        report.seals += 1;
        let Err(error) = outcome else { continue };
        if is_host_failure(&error) {
            return Err(error);
        }
        match error.downcast_ref::<Revoked>().map(|revoked| in_force.contains_key(&revoked.subject)) {
            None => report.broken.push(format!("{error:#}")),
            Some(true) => report.blocked.push(format!("{error:#}")),
            Some(false) => report.past += 1,
        }
    }
    Ok(report)
}
