//! Every sealed document that the database names.

use anyhow::Result;

use crate::model::sceau::{Kind, Subject};
use crate::ruche::open::Ruche;

/// Every sealed document but the releases' manifests.
pub fn named(ruche: &Ruche) -> Result<Vec<Subject>> {
    let select = |kind, sql| {
        ruche
            .db
            .rows(sql, [], |row| Ok(ruche.documents().subject(kind, row.get::<_, String>(0)?, row.get(1)?)))
    };
    let with_earlier =
        |last: Subject| (1..=last.revision).map(move |revision| Subject { revision, ..last.clone() });
    let mut subjects = select(Kind::Approval, "SELECT CAST(mission AS TEXT), revision FROM approvals")?;
    subjects.extend(select(Kind::Phare, "SELECT CAST(id AS TEXT), 1 FROM phares")?);
    subjects.extend(select(
        Kind::Adoption,
        "SELECT CAST(id AS TEXT), revision FROM missions WHERE teinte ->> 'adopted_by' IS NOT NULL
            AND (round_of IS NULL OR revision > 1) AND goal IS NULL",
    )?);
    subjects.extend(select(Kind::Plan, "SELECT CAST(goal AS TEXT), revision FROM plans")?);
    subjects.extend(select(
        Kind::PlanApproval,
        "SELECT CAST(goal AS TEXT), revision FROM plans WHERE is_approved",
    )?);
    subjects.extend(select(Kind::Output, "SELECT CAST(id AS TEXT), 1 FROM runs WHERE state = 'done'")?);
    for kind in [Kind::Swarmlet, Kind::Terms] {
        subjects
            .extend(select(kind, "SELECT name, revision FROM swarmlets")?.into_iter().flat_map(with_earlier));
    }
    let projects = select(Kind::Project, "SELECT CAST(id AS TEXT), revision FROM projects")?;
    subjects.extend(projects.into_iter().flat_map(with_earlier));
    let missions =
        select(Kind::Mission, "SELECT CAST(id AS TEXT), MAX(revision, last_revision) FROM missions")?;
    subjects.extend(missions.into_iter().flat_map(with_earlier));
    let carnets = select(Kind::Carnet, "SELECT name, carnet_revision FROM bees")?;
    for current in
        select(Kind::Horizon, "SELECT name, horizon_revision FROM bees")?.into_iter().chain(carnets)
    {
        // Old revisions are removed, and damaged ones set aside.
        let kept = |subject: &Subject| *subject == current || ruche.layout.document(subject).exists();
        subjects.extend(with_earlier(current.clone()).filter(kept));
    }
    Ok(subjects)
}
