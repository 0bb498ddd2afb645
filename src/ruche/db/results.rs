//! What a mission has made: files, a branch, and the lists of what was left out of each.

use anyhow::Result;
use rusqlite::params;

use crate::model::ids::MissionId;
use crate::model::mission::{Attachments, MissionFile};
use crate::model::records::{Branch, LeftOut, Mission};
use crate::ruche::database::{Database, json};
use crate::ruche::last_review::LastReview;
use crate::ruche::layout::Layout;

/// What one cycle's hand-in gives. A part that is absent was not gathered, and stays as it was.
#[derive(Debug, Default)]
pub struct CycleResults {
    pub export: Option<Export>,
    pub branches: Option<Branches>,
    /// Stands for all that changed in the working folder, if anything did.
    pub digest: Option<String>,
    /// Why some or all of the work could not be handed in.
    pub failure: Option<String>,
}

#[derive(Debug, Default)]
pub struct Export {
    pub made: Vec<MissionFile>,
    pub left_out: Vec<LeftOut>,
}

#[derive(Debug)]
pub struct Branches {
    /// The mission's own, unless it is where it began.
    pub branch: Option<Branch>,
    /// With the side branches.
    pub left_out: Vec<LeftOut>,
}

/// What a list of `left_out` is about.
const BRANCH: &str = "branch";
const EXPORT: &str = "export";

#[derive(Clone, Copy)]
pub struct Results<'a> {
    pub(in crate::ruche) db: &'a Database,
    pub(in crate::ruche) layout: &'a Layout,
}

impl Export {
    /// Whether it has, or names, anything that this entry stands for.
    pub fn has_any_of(&self, entry: &LeftOut) -> bool {
        let mut paths =
            self.made.iter().map(|file| &file.path).chain(self.left_out.iter().map(|other| &other.path));
        paths.any(|path| entry.overlaps(path))
    }
}

impl Branches {
    pub fn all(&self) -> impl Iterator<Item = &Branch> {
        self.branch.iter().chain(self.left_out.iter().filter_map(|entry| entry.branch.as_ref()))
    }
}

impl Results<'_> {
    fn made(&self, mission: MissionId) -> Result<Vec<MissionFile>> {
        self.db.rows(
            "SELECT path, bytes, sha256, executable FROM made WHERE mission = ? ORDER BY path",
            [mission],
            |row| {
                Ok(MissionFile {
                    path: row.get(0)?,
                    bytes: row.get(1)?,
                    sha256: row.get(2)?,
                    executable: row.get(3)?,
                })
            },
        )
    }

    fn branch(&self, mission: MissionId) -> Result<Option<Branch>> {
        self.db.row("SELECT branch FROM missions WHERE id = ? AND branch IS NOT NULL", [mission], |row| {
            Ok(serde_json::from_str(&row.get::<_, String>(0)?)?)
        })
    }

    pub fn export(&self, mission: MissionId) -> Result<Export> {
        Ok(Export { made: self.made(mission)?, left_out: self.left_out(mission, EXPORT)? })
    }

    pub fn branches(&self, mission: MissionId) -> Result<Branches> {
        Ok(Branches { branch: self.branch(mission)?, left_out: self.left_out(mission, BRANCH)? })
    }

    pub fn last_review(&self, mission: MissionId) -> Option<LastReview> {
        LastReview::load(&self.layout.last_review(mission))
    }

    /// Its work as it stands has been read, or its branch up to `tip`.
    pub fn note_review(&self, mission: &Mission, tip: Option<String>) -> Result<()> {
        let tip = tip.or(self.branch(mission.id)?.map(|branch| branch.tip));
        let files = if mission.cargo.has_clone() { Vec::new() } else { self.made(mission.id)? };
        LastReview::new(tip, files).save(&self.layout.last_review(mission.id))
    }

    /// The branches from which a new clone may go on. A Teinte reset takes a bee's clones away, and what they held
    /// does not come back, unless the mission's work is on a project or its clone was cleaned once.
    pub fn restorable(&self, mission: MissionId) -> Result<Vec<Branch>> {
        let branches: Vec<_> = self.branches(mission)?.all().cloned().collect();
        if branches.is_empty() || self.is_remade(mission)? {
            return Ok(branches);
        }
        let sql = "SELECT 1 FROM cycles WHERE mission = ? AND teinte ->> 'teinte' != 'none' LIMIT 1";
        Ok(if self.db.row(sql, [mission], |_| Ok(()))?.is_some() { Vec::new() } else { branches })
    }

    /// Whether its clone is one that gets its earlier work back, with that work's mark.
    pub fn is_remade(&self, mission: MissionId) -> Result<bool> {
        Ok(self.db.count("SELECT clone IS 'made' FROM missions WHERE id = ?", [mission])? > 0)
    }

    pub fn record(&self, mission: MissionId, cycle_results: &CycleResults) -> Result<()> {
        if let Some(export) = &cycle_results.export {
            if cycle_results.digest.is_some() {
                self.replace_made(mission, &export.made)?;
            }
            self.set_left_out(mission, EXPORT, &export.left_out)?;
        }
        if let Some(Branches { branch, left_out }) = &cycle_results.branches {
            let branch = branch.as_ref().map(serde_json::to_string).transpose()?;
            self.db.change("UPDATE missions SET branch = ? WHERE id = ?", params![branch, mission])?;
            // A check belongs to one commit.
            let sql = "UPDATE missions SET last_check = NULL WHERE id = ? AND last_check ->> 'commit' != IFNULL(branch ->> 'tip', base)";
            self.db.change(sql, [mission])?;
            self.set_left_out(mission, BRANCH, left_out)?;
        }
        let count =
            "UPDATE missions SET left_out_count = IFNULL((SELECT json_array_length(entries) FROM left_out
            WHERE mission = ?1 AND part = IIF(project IS NULL AND cargo ->> 'repo' IS NULL, ?2, ?3)), 0) WHERE id = ?1";
        self.db.change(count, params![mission, EXPORT, BRANCH]).map(drop)
    }

    /// Removes what recorded results have made useless: the survey, and the stored files that nothing names.
    /// Call it only after the commit.
    pub fn tidy(&self, mission: MissionId, cycle_results: &CycleResults) {
        if cycle_results.export.is_some() {
            let _ = std::fs::remove_file(self.layout.survey(mission));
        }
        if cycle_results.digest.is_some() || cycle_results.branches.is_some() {
            match self.stored_files(mission) {
                Ok(wanted) => self.layout.store(mission).retain(&wanted.iter().map(String::as_str).collect()),
                Err(error) => tracing::error!("{error:#}"),
            }
        }
    }

    fn replace_made(&self, mission: MissionId, made: &[MissionFile]) -> Result<()> {
        self.db.change("DELETE FROM made WHERE mission = ?", [mission])?;
        for MissionFile { path, bytes, sha256, executable } in made {
            self.db.change(
                "INSERT INTO made VALUES (?, ?, ?, ?, ?)",
                params![mission, path, bytes, sha256, executable],
            )?;
        }
        let bytes: u64 = made.iter().map(|file| file.bytes).sum();
        let sql = "UPDATE missions SET made_files = ?, made_bytes = ? WHERE id = ?";
        self.db.change(sql, params![made.len(), bytes, mission]).map(drop)
    }

    fn left_out(&self, mission: MissionId, part: &str) -> Result<Vec<LeftOut>> {
        let sql = "SELECT entries FROM left_out WHERE mission = ? AND part = ?";
        Ok(self.db.row(sql, params![mission, part], |row| json(row, "entries"))?.unwrap_or_default())
    }

    fn set_left_out(&self, mission: MissionId, part: &str, entries: &[LeftOut]) -> Result<()> {
        match entries {
            [] => {
                self.db.change("DELETE FROM left_out WHERE mission = ? AND part = ?", params![mission, part])
            }
            _ => self.db.change(
                "REPLACE INTO left_out VALUES (?, ?, ?)",
                params![mission, part, serde_json::to_string(entries)?],
            ),
        }
        .map(drop)
    }

    /// The SHA-256 of each file that a mission names.
    pub fn stored_files(&self, mission: MissionId) -> Result<Vec<String>> {
        let sql = "SELECT cargo FROM missions WHERE id = ?";
        let cargo: Attachments = self.db.row(sql, [mission], |row| json(row, "cargo"))?.unwrap_or_default();
        let made = self.made(mission)?;
        let branches = self.branches(mission)?;
        let reviewed = self.last_review(mission).map(|review| review.files).unwrap_or_default();
        let mission_files =
            cargo.files.iter().chain(&made).chain(&reviewed).map(|mission_file| &mission_file.sha256);
        let since_review =
            branches.branch.iter().flat_map(|branch| &branch.since_review).map(|since| &since.diff);
        let others =
            cargo.repo.iter().flat_map(|repo| [&repo.sha256].into_iter().chain(&repo.supplies)).chain(
                branches
                    .all()
                    .flat_map(|branch| [&branch.bundle, &branch.diff].into_iter().chain(&branch.notable.lfs)),
            );
        Ok(mission_files.chain(others).chain(since_review).cloned().collect())
    }
}
