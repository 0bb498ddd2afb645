//! Workflow releases, and who has pinned which. Files come before the commit that admits them, and go after
//! the one that collects them, so a crash leaves at worst a folder that nothing names.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use rusqlite::params;

use crate::base::name::Name;
use crate::base::text;
use crate::model::author::Author;
use crate::model::ids::MissionId;
use crate::model::records::{Mission, MissionState, Release, ReleaseState};
use crate::model::sceau::Kind;
use crate::model::teinte::Teinte;
use crate::ruche::database::{Database, json};
use crate::ruche::failures::is_host_failure;
use crate::ruche::layout::Layout;
use crate::ruche::seals::{Documents, Trust, seal_path};
use crate::workflow::{self, Bundle, Draft, Manifest};

/// A mission that was stopped may still have a cycle that is winding down.
const UNDER_WAY: &str = "SELECT id FROM missions WHERE state = 'running' UNION SELECT mission FROM cycles WHERE state = 'running'";

/// A release whose seal holds.
#[derive(Clone)]
pub struct Admitted {
    pub manifest: Manifest,
    folder: PathBuf,
}

impl Admitted {
    /// Fails unless its hash still matches.
    pub fn files(&self) -> Result<Bundle> {
        self.manifest.read(&self.folder).map_err(|error| blame(error, &self.manifest.version))
    }
}

#[derive(Clone, Copy)]
pub struct Releases<'a> {
    pub(in crate::ruche) db: &'a Database,
    pub(in crate::ruche) layout: &'a Layout,
    pub(in crate::ruche) documents: Documents<'a>,
}

impl Releases<'_> {
    /// The same content again changes nothing, except that it mends a damaged or collected release.
    pub fn admit(&self, manifest: &Manifest, draft: Draft, by: &Author) -> Result<Release> {
        let Manifest { version, sha256, .. } = manifest;
        let known =
            self.db.row("SELECT version, sha256 FROM releases WHERE version = ?", [version], |row| {
                Ok((row.get::<_, String>(0)?, row.get::<_, String>(1)?))
            })?;
        if let Some((spelled, held)) = known {
            ensure!(
                spelled == *version,
                "version {spelled} differs from {version} only by case; choose another"
            );
            ensure!(
                held == *sha256,
                "version {version} was admitted with other content ({held:.12}, not {sha256:.12}); choose a new version"
            );
        }
        let folder = self.layout.workflows().join(manifest.label());
        if manifest.read(&folder).is_err() {
            draft.put(&folder)?;
        }
        if !self.unseal(version, sha256, Trust::Held).is_ok_and(|sealed| sealed.manifest == *manifest) {
            self.documents.seal(
                self.documents.subject(Kind::Workflow, version, 1),
                &manifest.document()?,
                Teinte::default(),
                by,
            )?;
        }
        let skills: Vec<_> = manifest.skills.iter().map(|skill| &skill.name).collect();
        self.db.change(
            "INSERT INTO releases (version, sha256, skills, bytes, admitted, admitted_by) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
             ON CONFLICT (version) DO UPDATE SET collected = 0, admitted = ?5, admitted_by = ?6 WHERE collected",
            params![version, sha256, serde_json::to_string(&skills)?, manifest.bytes(), self.db.now(), by],
        )?;
        self.get(version)
    }

    /// Newest first.
    pub fn list(&self) -> Result<Vec<Release>> {
        let ranked: Vec<i64> = self.db.rows(
            "SELECT id FROM releases WHERE rank IS NOT NULL ORDER BY rank DESC LIMIT 2",
            [],
            |row| Ok(row.get(0)?),
        )?;
        let sql = format!(
            "SELECT release, 'mission ' || mission FROM mission_pins WHERE mission IN ({UNDER_WAY})
             UNION ALL SELECT release, 'cell ' || cell FROM cell_pins"
        );
        let pins: Vec<(i64, String)> = self.db.rows(&sql, [], |row| Ok((row.get(0)?, row.get(1)?)))?;
        self.db.rows("SELECT * FROM releases WHERE NOT collected ORDER BY id DESC", [], |row| {
            let id = row.get("id")?;
            let used_by: Vec<_> = pins.iter().filter(|pin| pin.0 == id).map(|pin| pin.1.clone()).collect();
            let state = match ranked.iter().position(|ranked| *ranked == id) {
                Some(0) => ReleaseState::Selected,
                Some(_) => ReleaseState::Previous,
                None if used_by.is_empty() => ReleaseState::Unused,
                None => ReleaseState::InUse,
            };
            Ok(Release {
                id,
                version: row.get("version")?,
                state,
                selected: state == ReleaseState::Selected,
                sha256: row.get("sha256")?,
                skills: json(row, "skills")?,
                bytes: row.get("bytes")?,
                admitted: row.get("admitted")?,
                admitted_by: row.get("admitted_by")?,
                used_by,
            })
        })
    }

    pub fn get(&self, version: &str) -> Result<Release> {
        let found = self.list()?.into_iter().find(|release| release.version.eq_ignore_ascii_case(version));
        found.with_context(|| {
            format!(
                "no release `{}` is admitted; see `opencomb workflow list`",
                text::one_line(&text::shorten(version, 70))
            )
        })
    }

    pub fn in_state(&self, state: ReleaseState) -> Result<Option<Release>> {
        Ok(self.list()?.into_iter().find(|release| release.state == state))
    }

    pub fn open(&self, release: &Release) -> Result<Admitted> {
        self.unseal(&release.version, &release.sha256, Trust::Held)
    }

    pub fn select(&self, release: &Release) -> Result<()> {
        self.db
            .change(
                "UPDATE releases SET rank = (SELECT IFNULL(MAX(rank), 0) + 1 FROM releases) WHERE id = ?",
                [release.id],
            )
            .map(drop)
    }

    pub fn undo_selection(&self) -> Result<()> {
        self.db
            .change("UPDATE releases SET rank = NULL WHERE rank = (SELECT MAX(rank) FROM releases)", [])
            .map(drop)
    }

    pub fn collect(&self, release: &Release) -> Result<()> {
        self.db.change("UPDATE releases SET collected = 1, rank = NULL WHERE id = ?", [release.id]).map(drop)
    }

    /// Removes the files that no release names. Drafts may belong to an admission under way.
    pub fn sweep(&self, keep_drafts: bool) -> Result<()> {
        let mut named = HashSet::new();
        for release in self.list()? {
            let document = self.layout.document(&self.documents.subject(Kind::Workflow, &release.version, 1));
            named.extend([seal_path(&document), document, self.master(&release.version, &release.sha256)]);
        }
        let releases_folder = self.layout.workflows();
        Draft::sweep(&releases_folder, |name| {
            named.contains(&releases_folder.join(name)) || (keep_drafts && Draft::is_named(name))
        })
    }

    /// Before each cycle. A round's first takes the selected release, and the others keep it.
    pub fn pin(&self, mission: &Mission) -> Result<()> {
        if mission.state != MissionState::Running {
            let pin = "REPLACE INTO mission_pins SELECT ?, id FROM releases WHERE rank = (SELECT MAX(rank) FROM releases)";
            self.db.change(pin, [mission.id])?;
        }
        self.of_mission(Some(mission)).map(drop)
    }

    /// The release that a mission's next cycle gets.
    pub fn of_mission(&self, mission: Option<&Mission>) -> Result<Option<Admitted>> {
        let begun = mission.filter(|mission| mission.state == MissionState::Running);
        let pin = begun.map(|mission| format!("mission {}", mission.id));
        let wanted =
            |release: &Release| pin.as_ref().map_or(release.selected, |pin| release.used_by.contains(pin));
        self.list()?.into_iter().find(wanted).map(|release| self.open(&release)).transpose()
    }

    /// Each bee that has begun a mission, with that mission and the version that it keeps.
    pub fn bee_pins(&self) -> Result<Vec<(String, MissionId, Option<String>)>> {
        let sql = format!(
            "SELECT bee, missions.id, version FROM missions LEFT JOIN mission_pins ON mission = missions.id
             LEFT JOIN releases ON releases.id = release WHERE missions.id IN ({UNDER_WAY})"
        );
        self.db.rows(&sql, [], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))
    }

    /// Replaces the Cell's pins, and says whether that changed any.
    pub fn pin_for_cell(&self, cell: &Name, releases: &[i64]) -> Result<bool> {
        let values = params![&**cell, serde_json::to_string(releases)?];
        self.db.atomically(|| {
            let dropped = self.db.change(
                "DELETE FROM cell_pins WHERE cell = ? AND release NOT IN (SELECT value FROM json_each(?))",
                values,
            )?;
            Ok(dropped
                | self
                    .db
                    .change("INSERT OR IGNORE INTO cell_pins SELECT ?, value FROM json_each(?)", values)?)
        })
    }

    pub fn unpin_cells_other_than(&self, cells: &[Name]) -> Result<()> {
        self.db
            .change(
                "DELETE FROM cell_pins WHERE cell NOT IN (SELECT value FROM json_each(?))",
                [serde_json::to_string(cells)?],
            )
            .map(drop)
    }

    pub fn verify(&self) -> Result<Vec<Result<()>>> {
        let verify = |release: &Release| {
            self.unseal(&release.version, &release.sha256, Trust::Listed)?.files().map(drop)
        };
        Ok(self.list()?.iter().map(verify).collect())
    }

    fn unseal(&self, version: &str, sha256: &str, trust: Trust) -> Result<Admitted> {
        let unseal = || {
            let manifest = Manifest::parse(
                &self.documents.unseal(&self.documents.subject(Kind::Workflow, version, 1), trust)?.text,
            )?;
            ensure!(manifest.sha256 == sha256, "its manifest is not the one that was admitted");
            Ok(Admitted { manifest, folder: self.master(version, sha256) })
        };
        unseal().map_err(|error| blame(error, version))
    }

    fn master(&self, version: &str, sha256: &str) -> PathBuf {
        self.layout.workflows().join(workflow::label(version, sha256))
    }
}

fn blame(error: anyhow::Error, version: &str) -> anyhow::Error {
    if is_host_failure(&error) {
        return error.context(format!("release {version} cannot be read now"));
    }
    error.context(format!(
        "release {version} no longer matches its hash and seal (`opencomb workflow admit DIR --version {version}` mends it)"
    ))
}
