//! Checks seals on demand, with public keys alone.

use std::path::Path;

use anyhow::{Result, ensure};

use super::{Revoked, Ruche};
use crate::model::sceau::{Kind, Statement, Subject};

#[derive(Default)]
pub struct Audit {
    pub seals: u64,
    pub broken: Vec<String>,
    /// In force, and sealed with a revoked key.
    pub blocked: Vec<String>,
    /// How many others were sealed with a revoked key.
    pub past: u64,
}

impl Ruche {
    /// `path` is a document or its `.sceau`, in the ruche or copied out of it.
    pub fn verify_file(&self, path: &Path) -> Result<Statement> {
        let is_seal = path.extension().is_some_and(|extension| extension == "sceau");
        let document = if is_seal { path.with_extension("") } else { path.to_owned() };
        let statement = self.unseal_file(&document, Self::listed_key)?.statement;
        statement.expect(&Subject { ruche: self.id.clone(), ..statement.subject.clone() })?;
        ensure!(
            self.layout.document(&statement.subject).file_name() == document.file_name(),
            "it was renamed or swapped: its seal is for {}",
            statement.subject
        );
        Ok(statement)
    }

    /// Checks every document that the database names.
    pub fn verify_all(&self) -> Result<Audit> {
        let (subjects, in_force) = (self.named()?, self.in_force()?);
        let outcomes = subjects.iter().map(|subject| self.unseal(subject, Self::listed_key).map(drop));
        let mut audit = Audit::default();
        for outcome in outcomes.chain(self.verify_releases()?) {
            audit.seals += 1;
            let Err(error) = outcome else { continue };
            match error.downcast_ref::<Revoked>().map(|revoked| in_force.contains_key(&revoked.subject)) {
                None => audit.broken.push(format!("{error:#}")),
                Some(true) => audit.blocked.push(format!("{error:#}")),
                Some(false) => audit.past += 1,
            }
        }
        Ok(audit)
    }

    /// Every sealed document but the releases' manifests.
    pub(super) fn named(&self) -> Result<Vec<Subject>> {
        let named = |kind, sql| {
            self.rows(sql, [], |row| Ok(self.subject(kind, row.get::<_, String>(0)?, row.get(1)?)))
        };
        let with_earlier =
            |last: Subject| (1..=last.revision).map(move |revision| Subject { revision, ..last.clone() });
        let mut subjects = named(Kind::Approval, "SELECT CAST(mission AS TEXT), revision FROM approvals")?;
        subjects.extend(named(Kind::Phare, "SELECT CAST(id AS TEXT), 1 FROM phares")?);
        subjects.extend(named(
            Kind::Adoption,
            "SELECT CAST(id AS TEXT), revision FROM missions WHERE teinte ->> 'adopted_by' IS NOT NULL",
        )?);
        subjects.extend(named(Kind::Output, "SELECT CAST(id AS TEXT), 1 FROM runs WHERE state = 'done'")?);
        for kind in [Kind::Swarmlet, Kind::Terms] {
            subjects.extend(
                named(kind, "SELECT name, revision FROM swarmlets")?.into_iter().flat_map(with_earlier),
            );
        }
        let missions = named(Kind::Mission, "SELECT CAST(id AS TEXT), revision FROM missions")?;
        subjects.extend(missions.into_iter().flat_map(with_earlier));
        let carnets = named(Kind::Carnet, "SELECT name, carnet_revision FROM bees")?;
        for current in
            named(Kind::Horizon, "SELECT name, horizon_revision FROM bees")?.into_iter().chain(carnets)
        {
            // Old revisions are removed, and damaged ones set aside.
            let kept = |subject: &Subject| *subject == current || self.layout.document(subject).exists();
            subjects.extend(with_earlier(current.clone()).filter(kept));
        }
        Ok(subjects)
    }
}
