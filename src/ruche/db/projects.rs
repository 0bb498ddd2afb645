//! Projects. Their settings decide what runs and where code goes, so each revision is sealed by an operatrice.

use anyhow::{Context, Result, ensure};
use rusqlite::params;
use serde::{Deserialize, Serialize};
use serde_json::to_string;

use crate::base::name::Name;
use crate::model::author::Author;
use crate::model::ids::ProjectId;
use crate::model::records::{Mission, Project, ProjectSettings, ProjectState};
use crate::model::sceau::Kind;
use crate::model::teinte::Teinte;
use crate::ruche::database::{Database, json, word};
use crate::ruche::row::Row;
use crate::ruche::seals::{Documents, Trust};

const FORMAT: u32 = 1;
const SELECT: &str =
    "SELECT *, (SELECT COUNT(*) FROM missions WHERE project = p.id AND delivery = 'waiting' AND goal IS NULL) AS waiting,
    (SELECT COUNT(*) FROM missions INDEXED BY proposals_by_author WHERE state = 'proposed' AND author = 'issues:' || p.name)
        AS from_issues
    FROM projects p";

/// What is sealed. A stored format.
#[derive(PartialEq, Serialize, Deserialize)]
struct Document {
    format: u32,
    name: Name,
    settings: ProjectSettings,
}

/// What a fetch of a project has found.
#[derive(Clone, Debug)]
pub struct Fetched {
    pub tip: String,
    pub lacks: Vec<String>,
}

#[derive(Clone, Copy)]
pub struct Projects<'a> {
    pub(in crate::ruche) db: &'a Database,
    pub(in crate::ruche) documents: Documents<'a>,
}

impl Projects<'_> {
    pub fn add(
        &self,
        name: &Name,
        settings: &ProjectSettings,
        fetched: &Fetched,
        by: &Author,
    ) -> Result<Project> {
        self.require_unused(name)?;
        self.db.atomically(|| {
            self.db.change(
                "INSERT INTO projects (name, revision, settings, tip, synced, lacks) VALUES (?, 0, '{}', ?, ?, ?)",
                params![&**name, fetched.tip, self.db.now(), to_string(&fetched.lacks)?],
            )?;
            self.revise(&self.get(ProjectId(self.db.last_id()))?, settings, by)
        })
    }

    pub fn require_unused(&self, name: &Name) -> Result<()> {
        let count =
            self.db.count("SELECT COUNT(*) FROM projects WHERE name = ? AND NOT removed", [&**name])?;
        ensure!(
            count == 0,
            "there is a project `{name}` already; change it with `opencomb project set {name}`"
        );
        Ok(())
    }

    pub fn revise(&self, project: &Project, settings: &ProjectSettings, by: &Author) -> Result<Project> {
        let document = Document { format: FORMAT, name: project.name.clone(), settings: settings.clone() };
        let subject = self.documents.subject(Kind::Project, project.id, project.revision + 1);
        self.documents.seal(subject, &(serde_json::to_string_pretty(&document)? + "\n"), Teinte::NONE, by)?;
        let sql = "UPDATE projects SET revision = revision + 1, settings = ? WHERE id = ?";
        self.db.change(sql, params![to_string(settings)?, project.id])?;
        self.get(project.id)
    }

    pub fn record_fetch(&self, id: ProjectId, Fetched { tip, lacks }: &Fetched) -> Result<()> {
        let sql = "UPDATE projects SET tip = ?, lacks = ?, synced = ?, problem = NULL WHERE id = ?";
        self.db.change(sql, params![tip, to_string(lacks)?, self.db.now(), id]).map(drop)
    }

    pub fn record_problem(&self, id: ProjectId, problem: &str) -> Result<()> {
        self.db.change("UPDATE projects SET problem = ? WHERE id = ?", params![problem, id]).map(drop)
    }

    pub fn remove(&self, id: ProjectId) -> Result<()> {
        self.db.change("UPDATE projects SET removed = 1 WHERE id = ?", [id]).map(drop)
    }

    pub fn is_removed(&self, id: ProjectId) -> Result<bool> {
        Ok(self.db.count("SELECT removed FROM projects WHERE id = ?", [id])? > 0)
    }

    /// Whether any mission has started from its mirror.
    pub fn is_needed(&self, id: ProjectId) -> Result<bool> {
        Ok(self.db.count("SELECT 1 FROM missions WHERE project = ? AND base IS NOT NULL LIMIT 1", [id])? > 0)
    }

    /// Even one that was removed.
    pub fn get(&self, id: ProjectId) -> Result<Project> {
        self.db
            .row(&format!("{SELECT} WHERE id = ?"), [id], read)?
            .with_context(|| format!("there is no project {id}"))
    }

    pub fn of_mission(&self, mission: &Mission) -> Result<Option<Project>> {
        mission.cargo.project.as_ref().map(|terms| self.get(terms.id)).transpose()
    }

    pub fn named(&self, name: &Name) -> Result<Project> {
        self.db
            .row(&format!("{SELECT} WHERE name = ? AND NOT removed"), [&**name], read)?
            .with_context(|| no_project(name))
    }

    pub fn list(&self) -> Result<Vec<Project>> {
        self.db.rows(&format!("{SELECT} WHERE NOT removed ORDER BY name"), [], read)
    }

    /// Fails unless its settings are those that an operatrice sealed.
    pub fn verified(&self, id: ProjectId) -> Result<Project> {
        let project = self.get(id)?;
        let sealed = self
            .documents
            .unseal(&self.documents.subject(Kind::Project, id, project.revision), Trust::Held)?;
        let recorded =
            Document { format: FORMAT, name: project.name.clone(), settings: project.settings.clone() };
        ensure!(
            sealed.statement.author.starts_with("operatrice:")
                && serde_json::from_str(&sealed.text).ok() == Some(recorded),
            "the record of the project {} is not the one that an operatrice sealed; remove it, and add it again",
            project.name
        );
        Ok(project)
    }
}

pub fn no_project(name: &Name) -> String {
    format!("there is no project `{name}`; see `opencomb project list`")
}

fn read(row: &Row) -> Result<Project> {
    let problem: Option<String> = row.get("problem")?;
    Ok(Project {
        id: row.get("id")?,
        name: word(row, "name")?,
        state: if problem.is_some() { ProjectState::Unreachable } else { ProjectState::Synced },
        revision: row.get("revision")?,
        settings: json(row, "settings")?,
        tip: row.get("tip")?,
        synced: row.get("synced")?,
        problem,
        lacks: json(row, "lacks")?,
        waiting: row.get("waiting")?,
        from_issues: row.get("from_issues")?,
    })
}
