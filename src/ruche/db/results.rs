//! What a mission has made: files, and a branch.

use anyhow::Result;
use rusqlite::params;

use crate::model::ids::MissionId;
use crate::model::mission::{Cargo, Parcel};
use crate::model::records::Branch;
use crate::ruche::database::{Database, json};
use crate::ruche::layout::Layout;

/// What one cycle adds to them.
#[derive(Debug, Default)]
pub struct Harvest {
    pub made: Vec<Parcel>,
    /// Paths that are deleted, or that changed and could not be kept.
    pub gone: Vec<String>,
    /// Absent if it was not read; else the branch, unless it is back where it began.
    pub branch: Option<Option<Branch>>,
    /// Stands for all that changed in the workspace, if anything did.
    pub digest: Option<String>,
}

#[derive(Clone, Copy)]
pub struct Results<'a> {
    pub(in crate::ruche) db: &'a Database,
    pub(in crate::ruche) layout: &'a Layout,
}

impl Results<'_> {
    pub fn made(&self, mission: MissionId) -> Result<Vec<Parcel>> {
        self.db.rows(
            "SELECT path, bytes, sha256, executable FROM made WHERE mission = ? ORDER BY path",
            [mission],
            |row| {
                Ok(Parcel {
                    path: row.get(0)?,
                    bytes: row.get(1)?,
                    sha256: row.get(2)?,
                    executable: row.get(3)?,
                })
            },
        )
    }

    pub fn branch(&self, mission: MissionId) -> Result<Option<Branch>> {
        self.db.row("SELECT branch FROM missions WHERE id = ? AND branch IS NOT NULL", [mission], |row| {
            Ok(serde_json::from_str(&row.get::<_, String>(0)?)?)
        })
    }

    pub fn record(&self, mission: MissionId, harvest: &Harvest) -> Result<()> {
        for path in &harvest.gone {
            self.db.change("DELETE FROM made WHERE mission = ? AND path = ?", params![mission, path])?;
        }
        for Parcel { path, bytes, sha256, executable } in &harvest.made {
            self.db.change(
                "REPLACE INTO made VALUES (?, ?, ?, ?, ?)",
                params![mission, path, bytes, sha256, executable],
            )?;
        }
        if let Some(branch) = &harvest.branch {
            self.db.change(
                "UPDATE missions SET branch = ? WHERE id = ?",
                params![branch.as_ref().map(serde_json::to_string).transpose()?, mission],
            )?;
        }
        Ok(())
    }

    /// Removes the stored files that nothing names. Call it only after a commit.
    pub fn tidy_store(&self, mission: MissionId) -> Result<()> {
        self.layout.store(mission).retain(&self.stored_files(mission)?.iter().map(String::as_str).collect());
        Ok(())
    }

    /// The SHA-256 of each file that a mission names.
    pub fn stored_files(&self, mission: MissionId) -> Result<Vec<String>> {
        let sql = "SELECT cargo FROM missions WHERE id = ?";
        let cargo: Cargo = self.db.row(sql, [mission], |row| json(row, "cargo"))?.unwrap_or_default();
        let (made, branch) = (self.made(mission)?, self.branch(mission)?);
        let parcels = cargo.files.iter().chain(&made).map(|parcel| &parcel.sha256);
        let others = cargo
            .repo
            .iter()
            .map(|repo| &repo.sha256)
            .chain(branch.iter().flat_map(|branch| [&branch.bundle, &branch.diff]));
        Ok(parcels.chain(others).cloned().collect())
    }
}
