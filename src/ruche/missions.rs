//! Missions: their sealed revisions, approvals and states.

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use rusqlite::{Row, params};
use serde_json::to_string;

use super::database::{json, word};
use super::{Ruche, now};
use crate::base::name::Name;
use crate::model::ids::MissionId;
use crate::model::mission::{Cargo, Draft, Terms, Verified};
use crate::model::records::{Mission, MissionDetail, MissionState, PAGE};
use crate::model::sceau::{self, Kind};
use crate::model::teinte::Teinte;

const OPEN: &str = "state IN ('proposed', 'approved', 'scheduled', 'running')";

impl Ruche {
    pub fn propose(
        &self,
        bee: &Name,
        draft: &Draft,
        cargo: &Cargo,
        teinte: Teinte,
        author: &str,
    ) -> Result<Mission> {
        self.atomically(|| {
            self.change(
                "INSERT INTO missions (bee, author, state, revision, title, sha256, teinte, limits, cargo, created)
                 VALUES (?, ?, 'proposed', 0, '', '', ?, ?, ?, ?)",
                params![&**bee, author, serde_json::to_string(&teinte)?, to_string(&draft.limits)?, to_string(cargo)?, now()],
            )?;
            self.revise(&self.mission(MissionId(self.db.last_insert_rowid()))?, draft, author)
        })
    }

    /// The new revision keeps the mission's Teinte and cargo, and none of its approval.
    pub fn revise(&self, mission: &Mission, draft: &Draft, author: &str) -> Result<Mission> {
        self.atomically(|| {
            let revision = mission.revision + 1;
            self.seal(self.subject(Kind::Mission, mission.id, revision), &draft.text, mission.teinte.unadopted(), author)?;
            self.set_mission_teinte(mission.id, &mission.teinte.unadopted())?;
            self.change(
                "UPDATE missions SET state = 'proposed', revision = ?, title = ?, sha256 = ?, limits = ?, round = round + 1,
                     runs = 0, failed_runs = 0, due = NULL, decided_by = NULL, reason = NULL WHERE id = ?",
                params![revision, draft.title, sceau::sha256(&draft.text), to_string(&draft.limits)?, mission.id],
            )?;
            self.mission(mission.id)
        })
    }

    pub fn approve(&self, mission: &Mission, approver: &str) -> Result<()> {
        self.atomically(|| {
            let subject = self.subject(Kind::Approval, mission.id, mission.revision);
            // First, so that an approval on record is never sealed over.
            self.change(
                "INSERT INTO approvals (mission, revision) VALUES (?, ?)",
                params![mission.id, mission.revision],
            )?;
            self.seal(subject, &terms(mission).document(), mission.teinte.clone(), approver)?;
            let due = mission.limits.next_round(now(), TimeZone::system())?;
            self.change("UPDATE missions SET due = ? WHERE id = ?", params![due, mission.id])?;
            self.decide(
                mission.id,
                if due.is_some() { MissionState::Scheduled } else { MissionState::Approved },
                approver,
                None,
            )
        })
    }

    pub fn adopt(&self, mission: &Mission, by: &str) -> Result<()> {
        let (subject, teinte) =
            (self.subject(Kind::Adoption, mission.id, mission.revision), mission.teinte.adopted(by));
        self.seal(subject, &terms(mission).document(), teinte.clone(), by)?;
        self.set_mission_teinte(mission.id, &teinte)
    }

    fn set_mission_teinte(&self, id: MissionId, teinte: &Teinte) -> Result<()> {
        self.change("UPDATE missions SET teinte = ? WHERE id = ?", params![to_string(teinte)?, id]).map(drop)
    }

    pub fn decide(&self, id: MissionId, state: MissionState, by: &str, reason: Option<&str>) -> Result<()> {
        let sql = "UPDATE missions SET state = ?, decided_by = ?, reason = ? WHERE id = ?";
        self.change(sql, params![state.to_string(), by, reason, id]).map(drop)
    }

    pub fn set_mission_state(&self, id: MissionId, state: MissionState, reason: Option<&str>) -> Result<()> {
        self.change(
            "UPDATE missions SET state = ?, reason = ?, due = NULL WHERE id = ?",
            params![state.to_string(), reason, id],
        )
        .map(drop)
    }

    /// So that a last cycle which ends on a question has another, to use the answer.
    pub fn give_back_run(&self, id: MissionId) -> Result<Mission> {
        self.change("UPDATE missions SET runs = runs - 1 WHERE id = ?", [id])?;
        self.mission(id)
    }

    /// With a time that it is `due` again, its next round starts afresh.
    pub fn close_round(
        &self,
        id: MissionId,
        state: MissionState,
        reason: Option<&str>,
        due: Option<Timestamp>,
    ) -> Result<()> {
        self.change("UPDATE approvals SET rounds = rounds + 1 WHERE mission = ?1 AND revision = (SELECT revision FROM missions WHERE id = ?1)", [id])?;
        self.set_mission_state(id, state, reason)?;
        let again = "UPDATE missions SET due = ?1, round = round + 1, runs = 0, failed_runs = 0 WHERE id = ?2 AND ?1 IS NOT NULL";
        self.change(again, params![due, id]).map(drop)
    }

    pub fn mission(&self, id: MissionId) -> Result<Mission> {
        self.row("SELECT * FROM missions WHERE id = ?", [id], read)?.with_context(|| Self::no_mission(id))
    }

    pub fn no_mission(id: MissionId) -> String {
        format!("there is no mission {id}; see `opencomb mission list`")
    }

    pub fn missions(&self, before: Option<MissionId>, author: Option<&str>) -> Result<Vec<Mission>> {
        // One condition for both cases could not use the index of authors.
        let whose = if author.is_some() { "author = ?2" } else { "?2 IS NULL" };
        let sql = format!("SELECT * FROM missions WHERE id < ?1 AND {whose} ORDER BY id DESC LIMIT {PAGE}");
        self.rows(&sql, params![before.map_or(i64::MAX, |id| id.0), author], read)
    }

    /// Those that have not ended, oldest first.
    pub fn open_missions(&self) -> Result<Vec<Mission>> {
        self.rows(&format!("SELECT * FROM missions WHERE {OPEN} ORDER BY id"), [], read)
    }

    /// The current text, if its seal holds.
    pub fn mission_text(&self, mission: &Mission) -> Result<String> {
        let sealed =
            self.unseal(&self.subject(Kind::Mission, mission.id, mission.revision), Self::listed_key)?;
        ensure!(sealed.statement.sha256 == mission.sha256, "its text is not the text that was proposed");
        Ok(sealed.text)
    }

    pub fn mission_detail(&self, mission: Mission) -> Result<MissionDetail> {
        let text = self.mission_text(&mission);
        let cycle_ids =
            self.rows("SELECT id FROM cycles WHERE mission = ? ORDER BY id", [mission.id], |row| {
                Ok(row.get(0)?)
            })?;
        Ok(MissionDetail {
            path: self.layout.document(&self.subject(Kind::Mission, mission.id, mission.revision)),
            seal_error: text.as_ref().err().map(|error| format!("{error:#}")),
            text: text.ok(),
            digest: terms(&mission).digest(),
            report: cycle_ids.last().map(|id| self.report(*id)).transpose()?.flatten(),
            report_teinte: cycle_ids
                .last()
                .map(|id| self.cycle(*id))
                .transpose()?
                .map(|cycle| cycle.teinte)
                .unwrap_or_default(),
            cycle_ids,
            waits_for: None,
            budget: None,
            made: self.made(mission.id)?,
            branch: self.branch(mission.id)?,
            mission,
        })
    }

    /// Checks both seals again, and that the approval covers one more run.
    pub fn verify_launch(&self, mission: &Mission) -> Result<Verified> {
        let unseal = |kind| self.unseal(&self.subject(kind, mission.id, mission.revision), Self::held_key);
        let closing = "SELECT COUNT(*) FROM approvals WHERE mission = ? AND revision = ? AND rounds > 0";
        let closed = self.count(closing, params![mission.id, mission.revision])? > 0;
        let verified = Verified::check(
            unseal(Kind::Mission)?,
            unseal(Kind::Approval)?,
            terms(mission),
            mission.tally(),
            closed,
        )?;
        if mission.teinte.adopted_by().is_some() {
            verified.adopted(&unseal(Kind::Adoption)?)
        } else {
            Ok(verified)
        }
    }
}

fn terms(mission: &Mission) -> Terms {
    Terms {
        mission: mission.id,
        revision: mission.revision,
        sha256: mission.sha256.clone(),
        teinte: mission.teinte.unadopted(),
        bee: mission.bee.clone(),
        limits: mission.limits.clone(),
        cargo: mission.cargo.clone(),
    }
}

fn read(row: &Row) -> Result<Mission> {
    Ok(Mission {
        id: row.get("id")?,
        state: word(row, "state")?,
        bee: word(row, "bee")?,
        title: row.get("title")?,
        author: row.get("author")?,
        revision: row.get("revision")?,
        sha256: row.get("sha256")?,
        teinte: json(row, "teinte")?,
        limits: json(row, "limits")?,
        cargo: json(row, "cargo")?,
        round: row.get("round")?,
        failed_runs: row.get("failed_runs")?,
        due: row.get("due")?,
        runs: row.get("runs")?,
        decided_by: row.get("decided_by")?,
        reason: row.get("reason")?,
        created: row.get("created")?,
    })
}
