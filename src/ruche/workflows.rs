//! Workflow releases, and who has pinned which. Files come before the commit that admits them, and go after
//! the one that collects them, so a crash leaves at worst a folder that nothing names.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use rusqlite::params;

use super::database::json;
use super::documents::{KeyOf, seal_path};
use super::{Ruche, now};
use crate::base::name::Name;
use crate::base::text;
use crate::model::ids::MissionId;
use crate::model::records::{Mission, MissionState, Release, ReleaseState};
use crate::model::sceau::Kind;
use crate::model::teinte::Teinte;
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
        self.manifest.read(&self.folder).with_context(|| damaged(&self.manifest.version))
    }
}

impl Ruche {
    /// The same content again changes nothing, except that it mends a damaged or collected release.
    pub fn admit(&self, manifest: &Manifest, draft: Draft, by: &str) -> Result<Release> {
        let Manifest { version, sha256, .. } = manifest;
        let known = self.row("SELECT version, sha256 FROM releases WHERE version = ?", [version], |row| {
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
        if !self
            .unseal_release(version, sha256, Self::held_key)
            .is_ok_and(|sealed| sealed.manifest == *manifest)
        {
            self.seal(
                self.subject(Kind::Workflow, version, 1),
                &manifest.document()?,
                Teinte::default(),
                by,
            )?;
        }
        let skills: Vec<_> = manifest.skills.iter().map(|skill| &skill.name).collect();
        self.change(
            "INSERT INTO releases (version, sha256, skills, bytes, admitted, admitted_by) VALUES (?1, ?2, ?3, ?4, ?5, ?6)
             ON CONFLICT (version) DO UPDATE SET collected = 0, admitted = ?5, admitted_by = ?6 WHERE collected",
            params![version, sha256, serde_json::to_string(&skills)?, manifest.bytes(), now(), by],
        )?;
        self.release(version)
    }

    /// Newest first.
    pub fn releases(&self) -> Result<Vec<Release>> {
        let ranked: Vec<i64> = self.rows(
            "SELECT id FROM releases WHERE rank IS NOT NULL ORDER BY rank DESC LIMIT 2",
            [],
            |row| Ok(row.get(0)?),
        )?;
        let sql = format!(
            "SELECT release, 'mission ' || mission FROM mission_pins WHERE mission IN ({UNDER_WAY})
             UNION ALL SELECT release, 'cell ' || cell FROM cell_pins"
        );
        let pins: Vec<(i64, String)> = self.rows(&sql, [], |row| Ok((row.get(0)?, row.get(1)?)))?;
        self.rows("SELECT * FROM releases WHERE NOT collected ORDER BY id DESC", [], |row| {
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

    pub fn release(&self, version: &str) -> Result<Release> {
        let found =
            self.releases()?.into_iter().find(|release| release.version.eq_ignore_ascii_case(version));
        found.with_context(|| {
            format!(
                "no release `{}` is admitted; see `opencomb workflow list`",
                text::one_line(&text::shorten(version, 70))
            )
        })
    }

    pub fn release_in(&self, state: ReleaseState) -> Result<Option<Release>> {
        Ok(self.releases()?.into_iter().find(|release| release.state == state))
    }

    pub fn open_release(&self, release: &Release) -> Result<Admitted> {
        self.unseal_release(&release.version, &release.sha256, Self::held_key)
    }

    pub fn select(&self, release: &Release) -> Result<()> {
        self.change(
            "UPDATE releases SET rank = (SELECT IFNULL(MAX(rank), 0) + 1 FROM releases) WHERE id = ?",
            [release.id],
        )
        .map(drop)
    }

    pub fn undo_selection(&self) -> Result<()> {
        self.change("UPDATE releases SET rank = NULL WHERE rank = (SELECT MAX(rank) FROM releases)", [])
            .map(drop)
    }

    pub fn collect(&self, release: &Release) -> Result<()> {
        self.change("UPDATE releases SET collected = 1, rank = NULL WHERE id = ?", [release.id]).map(drop)
    }

    /// Removes the files that no release names. Drafts may belong to an admission under way.
    pub fn sweep_releases(&self, keep_drafts: bool) -> Result<()> {
        let mut named = HashSet::new();
        for release in self.releases()? {
            let document = self.layout.document(&self.subject(Kind::Workflow, &release.version, 1));
            named.extend([seal_path(&document), document, self.master(&release.version, &release.sha256)]);
        }
        let shelf = self.layout.workflows();
        Draft::sweep(&shelf, |name| {
            named.contains(&shelf.join(name)) || (keep_drafts && Draft::is_named(name))
        })
    }

    /// Before each cycle. A round's first takes the selected release, and the others keep it.
    pub fn pin_release(&self, mission: &Mission) -> Result<()> {
        if mission.state != MissionState::Running {
            let pin = "REPLACE INTO mission_pins SELECT ?, id FROM releases WHERE rank = (SELECT MAX(rank) FROM releases)";
            self.change(pin, [mission.id])?;
        }
        self.release_of(Some(mission.id)).map(drop)
    }

    /// The release that a mission's next cycle gets.
    pub fn release_of(&self, mission: Option<MissionId>) -> Result<Option<Admitted>> {
        let begun = mission
            .map(|id| self.mission(id))
            .transpose()?
            .filter(|mission| mission.state == MissionState::Running);
        let pin = begun.map(|mission| format!("mission {}", mission.id));
        let wanted =
            |release: &Release| pin.as_ref().map_or(release.selected, |pin| release.used_by.contains(pin));
        self.releases()?.into_iter().find(wanted).map(|release| self.open_release(&release)).transpose()
    }

    /// Each bee that has begun a mission, with that mission and the version that it keeps.
    pub fn bee_pins(&self) -> Result<Vec<(String, MissionId, Option<String>)>> {
        let sql = format!(
            "SELECT bee, missions.id, version FROM missions LEFT JOIN mission_pins ON mission = missions.id
             LEFT JOIN releases ON releases.id = release WHERE missions.id IN ({UNDER_WAY})"
        );
        self.rows(&sql, [], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))
    }

    /// Replaces the Cell's pins, and says whether that changed any.
    pub fn pin_for_cell(&self, cell: &Name, releases: &[i64]) -> Result<bool> {
        let values = params![&**cell, serde_json::to_string(releases)?];
        self.atomically(|| {
            let dropped = self.change(
                "DELETE FROM cell_pins WHERE cell = ? AND release NOT IN (SELECT value FROM json_each(?))",
                values,
            )?;
            Ok(dropped
                | self.change("INSERT OR IGNORE INTO cell_pins SELECT ?, value FROM json_each(?)", values)?)
        })
    }

    pub fn unpin_cells_other_than(&self, cells: &[Name]) -> Result<()> {
        self.change(
            "DELETE FROM cell_pins WHERE cell NOT IN (SELECT value FROM json_each(?))",
            [serde_json::to_string(cells)?],
        )
        .map(drop)
    }

    pub(super) fn verify_releases(&self) -> Result<Vec<Result<()>>> {
        let verify = |release: &Release| {
            self.unseal_release(&release.version, &release.sha256, Self::listed_key)?.files().map(drop)
        };
        Ok(self.releases()?.iter().map(verify).collect())
    }

    fn unseal_release(&self, version: &str, sha256: &str, key_of: KeyOf) -> Result<Admitted> {
        let unseal = || {
            let manifest =
                Manifest::parse(&self.unseal(&self.subject(Kind::Workflow, version, 1), key_of)?.text)?;
            ensure!(manifest.sha256 == sha256, "its manifest is not the one that was admitted");
            Ok(Admitted { manifest, folder: self.master(version, sha256) })
        };
        unseal().with_context(|| damaged(version))
    }

    fn master(&self, version: &str, sha256: &str) -> PathBuf {
        self.layout.workflows().join(workflow::label(version, sha256))
    }
}

fn damaged(version: &str) -> String {
    format!(
        "release {version} no longer matches its hash and seal (`opencomb workflow admit DIR --version {version}` mends it)"
    )
}
