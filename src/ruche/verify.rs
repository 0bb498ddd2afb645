//! Checks seals on demand, with public keys alone.

use std::path::Path;

use anyhow::{Result, ensure};

use super::Ruche;
use crate::sceau::{Kind, Statement, Subject};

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

    /// The outcome for every document that the database names.
    pub fn verify_all(&self) -> Result<Vec<Result<()>>> {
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
        let outcomes = subjects.iter().map(|subject| self.unseal(subject, Self::listed_key).map(drop));
        Ok(outcomes.chain(self.verify_releases()?).collect())
    }
}
