//! Missions: their sealed revisions, approvals and states.

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use rusqlite::params;
use serde::Deserialize;
use serde_json::to_string;

use super::clones::Clones;
use super::cycles::{CYCLE_IDS, Cycles};
use super::deliveries::Deliveries;
use super::projects::Projects;
use super::results::Results;
use super::spending::Spendings;
use crate::base::name::Name;
use crate::git;
use crate::model::author::Author;
use crate::model::ids::{MissionId, ProjectId};
use crate::model::mission::{Attachments, Draft, Terms};
use crate::model::records::{
    Mission, MissionDetail, MissionState, PAGE, Spending, StepPlace, Totals, WorkSize,
};
use crate::model::sceau::{self, Kind};
use crate::model::teinte::Teinte;
use crate::ruche::database::{ChangedRows, Database, json, optional_json, optional_word, word};
use crate::ruche::failures::is_host_failure;
use crate::ruche::layout::Layout;
use crate::ruche::row::Row;
use crate::ruche::seals::{Documents, Trust};

/// The columns that a new revision changes.
const ENDING: &str =
    "state, revision, title, sha256, teinte, limits, cargo, round, runs, failed_runs, decided_by, reason";
pub(super) const OPEN: &str = "state IN ('proposed', 'approved', 'scheduled', 'running')";

#[derive(Clone, Copy)]
pub struct Missions<'a> {
    pub(in crate::ruche) db: &'a Database,
    pub(in crate::ruche) layout: &'a Layout,
    pub(in crate::ruche) documents: Documents<'a>,
}

impl Missions<'_> {
    pub fn propose(
        &self,
        bee: &Name,
        draft: &Draft,
        cargo: &Attachments,
        teinte: Teinte,
        author: &Author,
    ) -> Result<Mission> {
        self.db.atomically(|| {
            self.db.change(
                "INSERT INTO missions (bee, author, state, revision, title, sha256, teinte, limits, cargo, created, project, clone)
                 VALUES (?1, ?2, 'proposed', 0, '', '', ?3, ?4, ?5, ?6, ?7, IIF(?7 IS NULL, NULL, 'absent'))",
                params![&**bee, author, serde_json::to_string(&teinte)?, to_string(&draft.limits)?, to_string(cargo)?, self.db.now(), cargo.project.as_ref().map(|project| project.id)],
            )?;
            self.revise(&self.get(MissionId(self.db.last_id()))?, draft, author)
        })
    }

    /// The new revision keeps the mission's Teinte and cargo, and none of its approval.
    pub fn revise(&self, mission: &Mission, draft: &Draft, author: &Author) -> Result<Mission> {
        self.db.atomically(|| {
            let keep_ending = format!(
                "REPLACE INTO earlier_endings (mission, {ENDING}) SELECT id, {ENDING} FROM missions
                 WHERE id = ? AND state IN ('done', 'failed', 'stopped')"
            );
            // The revision ends a schedule's approval, and the rounds that it has run stand.
            let end_schedule = "UPDATE missions SET state = 'stopped', reason = 'its schedule ended when it was edited'
                                WHERE id = ?1 AND state = 'scheduled'
                                    AND revision IN ((SELECT revision FROM cycles WHERE mission = ?1 ORDER BY id DESC LIMIT 1),
                                        (SELECT round_revision FROM missions WHERE round_of = ?1 ORDER BY id DESC LIMIT 1))";
            self.db.change(end_schedule, [mission.id])?;
            self.db.change(&keep_ending, [mission.id])?;
            let sql = "SELECT MAX(revision, last_revision) FROM missions WHERE id = ?";
            let revision = self.db.count(sql, [mission.id])? + 1;
            self.documents.seal(self.documents.subject(Kind::Mission, mission.id, revision), &draft.text, mission.teinte.unadopted(), author)?;
            self.set_teinte(mission.id, &mission.teinte.unadopted())?;
            self.db.change(
                "UPDATE missions SET state = 'proposed', revision = ?, title = ?, sha256 = ?, limits = ?, round = round + 1,
                     runs = 0, failed_runs = 0, due = NULL, decided_by = NULL, reason = NULL, plan = NULL WHERE id = ?",
                params![revision, draft.title, sceau::sha256(&draft.text), to_string(&draft.limits)?, mission.id],
            )?;
            self.get(mission.id)
        })
    }

    pub fn approve(&self, mission: &Mission, approver: &Author) -> Result<()> {
        self.db.atomically(|| {
            let subject = self.documents.subject(Kind::Approval, mission.id, mission.revision);
            // First, so that an approval on record is never sealed over.
            self.db.change(
                "INSERT INTO approvals (mission, revision) VALUES (?, ?)",
                params![mission.id, mission.revision],
            )?;
            self.documents.seal(subject, &terms(mission).document(), mission.teinte.clone(), approver)?;
            let due = mission.limits.next_round(self.db.now(), TimeZone::system())?;
            self.db.change("UPDATE missions SET due = ? WHERE id = ?", params![due, mission.id])?;
            self.decide(
                mission.id,
                if due.is_some() { MissionState::Scheduled } else { MissionState::Approved },
                approver,
                None,
            )
        })
    }

    pub fn adopt(&self, mission: &Mission, by: &Author) -> Result<()> {
        let (subject, teinte) = (
            self.documents.subject(Kind::Adoption, mission.id, mission.revision),
            mission.teinte.adopted(by.as_str()),
        );
        self.documents.seal(subject, &terms(mission).document(), teinte.clone(), by)?;
        self.set_teinte(mission.id, &teinte)
    }

    fn set_teinte(&self, id: MissionId, teinte: &Teinte) -> Result<()> {
        self.db
            .change("UPDATE missions SET teinte = ? WHERE id = ?", params![to_string(teinte)?, id])
            .map(drop)
    }

    pub fn decide(
        &self,
        id: MissionId,
        state: MissionState,
        by: &Author,
        reason: Option<&str>,
    ) -> Result<()> {
        let sql = "UPDATE missions SET state = ?, decided_by = ?, reason = ? WHERE id = ?";
        self.db.change(sql, params![state.to_string(), by, reason, id])?;
        self.close_if_ended(id)
    }

    /// Drops a revision that has run no cycle, if the mission had ended before it was proposed: finished work stays
    /// as it was. Says whether it did.
    pub fn withdraw_revision(&self, id: MissionId) -> Result<bool> {
        let restore = format!(
            "UPDATE missions SET last_revision = revision, due = NULL,
                 ({ENDING}) = (SELECT {ENDING} FROM earlier_endings WHERE mission = ?1)
             WHERE id = ?1 AND EXISTS (SELECT 1 FROM earlier_endings WHERE mission = ?1)"
        );
        self.db.atomically(|| {
            if self.db.change(&restore, [id])? {
                self.end_phares(id)?;
            }
            self.db.change("DELETE FROM earlier_endings WHERE mission = ?", [id])
        })
    }

    /// For a mission with no cycle in flight.
    pub fn stop(&self, id: MissionId, reason: &str) -> Result<()> {
        if self.withdraw_revision(id)? {
            Ok(())
        } else {
            self.set_state(id, MissionState::Stopped, Some(reason))
        }
    }

    pub fn set_state(&self, id: MissionId, state: MissionState, reason: Option<&str>) -> Result<()> {
        let sql = "UPDATE missions SET state = ?, reason = ?, due = NULL WHERE id = ?";
        self.db.change(sql, params![state.to_string(), reason, id])?;
        self.close_if_ended(id)
    }

    /// Its Phares and any check end with it, and what its cycles made now waits for a decision.
    fn close_if_ended(&self, id: MissionId) -> Result<()> {
        let has_work = "IIF(project IS NULL AND cargo ->> 'repo' IS NULL,
            EXISTS (SELECT 1 FROM made WHERE mission = ?1),
            branch IS NOT NULL OR round_of IS NULL AND left_out_count > 0 OR EXISTS (SELECT 1 FROM left_out, json_each(entries)
                WHERE mission = ?1 AND part = 'branch' AND value ->> 'branch' IS NOT NULL))";
        let decision_stands = "CASE decision
            WHEN 'merged' THEN decided_tip = branch ->> 'tip' OR branch ->> 'commits' = 0
            WHEN 'pull_request' THEN decided_tip = branch ->> 'tip' AND pull_request ->> 'state' = 'open' END";
        let close = format!(
            "UPDATE missions SET stage = NULLIF(stage, 'checking'), ended = ?2,
                 delivery = COALESCE(delivery, IIF({decision_stands}, decision, NULL), IIF({has_work}, 'waiting', NULL))
             WHERE id = ?1 AND NOT {OPEN}"
        );
        if self.db.change(&close, params![id, self.db.millisecond()])? { self.end_phares(id) } else { Ok(()) }
    }

    fn end_phares(&self, id: MissionId) -> Result<()> {
        let sql = "UPDATE phares SET removed = ? WHERE removed IS NULL AND mission = ?";
        self.db.change(sql, params![self.db.now(), id]).map(drop)
    }

    /// For a new revision, whose approval is to cover the branch that its project has now.
    pub fn set_project_branch(&self, id: MissionId, branch: &str) -> Result<()> {
        let sql = "UPDATE missions SET cargo = json_set(cargo, '$.project_terms.branch', ?) WHERE id = ?";
        self.db.change(sql, params![branch, id]).map(drop)
    }

    /// So that a last cycle has another: to use the answer to its question, or to mend a red check.
    pub fn give_back_run(&self, id: MissionId) -> Result<Mission> {
        self.db.change("UPDATE missions SET runs = MAX(runs - 1, failed_runs) WHERE id = ?", [id])?;
        self.get(id)
    }

    /// As `give_back_run`, however that cycle ended.
    pub fn cancel_last_run(&self, id: MissionId) -> Result<()> {
        let sql = "UPDATE missions SET runs = runs - 1, failed_runs = MIN(failed_runs, runs - 1) WHERE id = ? AND runs > 0";
        self.db.change(sql, [id]).map(drop)
    }

    /// With a time that it is `due` again, its next round starts afresh.
    pub fn close_round(
        &self,
        id: MissionId,
        state: MissionState,
        reason: Option<&str>,
        due: Option<Timestamp>,
    ) -> Result<()> {
        self.db.change("UPDATE approvals SET rounds = rounds + 1 WHERE mission = ?1 AND revision = (SELECT revision FROM missions WHERE id = ?1)", [id])?;
        self.set_state(id, state, reason)?;
        let again = "UPDATE missions SET due = ?1, round = round + 1, runs = 0, failed_runs = 0 WHERE id = ?2 AND ?1 IS NOT NULL";
        self.db.change(again, params![due, id]).map(drop)
    }

    pub fn get(&self, id: MissionId) -> Result<Mission> {
        self.db.row("SELECT * FROM missions WHERE id = ?", [id], read)?.with_context(|| no_mission(id))
    }

    pub fn page(&self, before: Option<MissionId>, author: Option<&Author>) -> Result<Vec<Mission>> {
        // One condition for both cases could not use the index of authors.
        let whose = if author.is_some() { "author = ?2" } else { "?2 IS NULL" };
        let sql = format!("SELECT * FROM missions WHERE id < ?1 AND {whose} ORDER BY id DESC LIMIT {PAGE}");
        self.db.rows(&sql, params![before.map_or(i64::MAX, |id| id.0), author], read)
    }

    /// Those that have not ended, oldest first.
    pub fn open(&self) -> Result<Vec<Mission>> {
        self.db.rows(&format!("SELECT * FROM missions WHERE {OPEN} ORDER BY id"), [], read)
    }

    /// Those of projects that are `Mission::is_undecided`.
    pub fn undecided_on_projects(&self) -> Result<Vec<Mission>> {
        let sql = "SELECT * FROM missions
            WHERE project IN (SELECT id FROM projects) AND delivery = 'waiting' AND +goal IS NULL";
        self.db.rows(sql, [], read)
    }

    /// The latest page of the others. A script can make them for years, with nobody deciding on any.
    pub fn undecided_without_project(&self) -> Result<Vec<Mission>> {
        let sql = "SELECT * FROM missions INDEXED BY undecided_without_project
            WHERE delivery = 'waiting' AND project IS NULL AND ended IS NOT NULL ORDER BY id DESC LIMIT ?";
        self.db.rows(sql, [PAGE], read)
    }

    /// Those that may have changed since the last call; nothing, if any may have.
    pub fn take_changed(&self) -> Result<Option<Vec<Mission>>> {
        let ChangedRows::These(ids) = self.db.take_changed_missions() else { return Ok(None) };
        // A row that was added and rolled back is not there.
        let find = |id| self.db.row("SELECT * FROM missions WHERE id = ?", [id], read).transpose();
        ids.into_iter().filter_map(find).collect::<Result<_>>().map(Some)
    }

    pub fn open_of(&self, bee: &Name) -> Result<Vec<Mission>> {
        self.db.rows(&format!("SELECT * FROM missions WHERE {OPEN} AND bee = ? ORDER BY id"), [&**bee], read)
    }

    pub fn open_on(&self, project: ProjectId) -> Result<Vec<Mission>> {
        self.db.rows(
            &format!("SELECT * FROM missions WHERE {OPEN} AND +project = ? ORDER BY id"),
            [project],
            read,
        )
    }

    /// The latest rounds of a schedule on a project, oldest first.
    pub fn rounds(&self, schedule: MissionId, count: usize) -> Result<Vec<MissionId>> {
        let sql = "SELECT id FROM missions WHERE round_of = ? ORDER BY id DESC LIMIT ?";
        let mut ids = self.db.rows(sql, params![schedule, count], |row| Ok(row.get(0)?))?;
        ids.reverse();
        Ok(ids)
    }

    pub fn last_round(&self, schedule: MissionId) -> Result<Option<Mission>> {
        self.rounds(schedule, 1)?.pop().map(|id| self.get(id)).transpose()
    }

    pub fn count_proposed(&self) -> Result<u32> {
        self.db.count("SELECT COUNT(*) FROM missions WHERE state = 'proposed'", [])
    }

    pub fn count_proposed_by(&self, author: &Author) -> Result<u32> {
        let sql = "SELECT COUNT(*) FROM missions INDEXED BY proposals_by_author WHERE state = 'proposed' AND author = ?";
        self.db.count(sql, [author])
    }

    /// The current text, if its seal holds.
    pub fn text(&self, mission: &Mission) -> Result<String> {
        let sealed = self
            .documents
            .unseal(&self.documents.subject(Kind::Mission, mission.id, mission.revision), Trust::Listed)?;
        ensure!(sealed.statement.sha256 == mission.sha256, "its text is not the text that was proposed");
        Ok(sealed.text)
    }

    pub fn detail(&self, mission: Mission) -> Result<MissionDetail> {
        let text = match self.text(&mission) {
            Err(error) if is_host_failure(&error) => return Err(error),
            text => text,
        };
        let cycles = Cycles { db: self.db };
        let results = Results { db: self.db, layout: self.layout };
        let mut cycle_ids = cycles.latest_of(mission.id, CYCLE_IDS + 1)?;
        let earlier_cycles = cycle_ids.len() > CYCLE_IDS;
        cycle_ids.drain(..usize::from(earlier_cycles));
        let export = results.export(mission.id)?;
        let branches = results.branches(mission.id)?;
        let (left_out, not_exported, kept_in) = match mission.cargo.has_clone() {
            true => (branches.left_out, export.left_out, self.layout.clones(mission.id).join(git::WORK)),
            false => (export.left_out, Vec::new(), self.layout.workspace(&mission.bee)),
        };
        let projects = Projects { db: self.db, documents: self.documents };
        let project = mission.cargo.project.as_ref().map(|terms| projects.get(terms.id)).transpose()?;
        Ok(MissionDetail {
            path: self.layout.document(&self.documents.subject(Kind::Mission, mission.id, mission.revision)),
            seal_error: text.as_ref().err().map(|error| format!("{error:#}")),
            text: text.ok(),
            digest: terms(&mission).digest(),
            report: cycle_ids.last().map(|id| cycles.report(*id)).transpose()?.flatten(),
            report_teinte: cycle_ids
                .last()
                .map(|id| cycles.get(*id))
                .transpose()?
                .map(|cycle| cycle.teinte)
                .unwrap_or_default(),
            cleaned: !cycle_ids.is_empty() && Clones { db: self.db }.is_absent(mission.id)?,
            cycle_ids,
            earlier_cycles,
            waits_for: None,
            budget: None,
            made: export.made,
            branch: branches.branch,
            left_out,
            not_exported,
            kept_in,
            lacks: Clones { db: self.db }.lacks(mission.id)?,
            check_logs: Deliveries { db: self.db }.check_logs(mission.id)?,
            rounds: self.rounds(mission.id, PAGE)?,
            steps: Vec::new(),
            spending: Spendings { db: self.db }.of_mission(mission.id)?,
            address: project.map(|project| project.settings.address),
            mission,
        })
    }
}

pub fn no_mission(id: MissionId) -> String {
    format!("there is no mission {id}; see `opencomb mission list`")
}

pub(super) fn terms(mission: &Mission) -> Terms {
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

pub(in crate::ruche) fn read(row: &Row) -> Result<Mission> {
    let cargo: Attachments = json(row, "cargo")?;
    let step = |goal| anyhow::Ok(StepPlace { goal, plan: row.get("step_plan")?, name: word(row, "step")? });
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
        project: cargo.project.as_ref().map(|project| project.name.clone()),
        cargo,
        round: row.get("round")?,
        failed_runs: row.get("failed_runs")?,
        due: row.get("due")?,
        runs: row.get("runs")?,
        decided_by: row.get("decided_by")?,
        reason: row.get("reason")?,
        created: row.get("created")?,
        left_out_count: row.get("left_out_count")?,
        base: row.get("base")?,
        round_of: row.get("round_of")?,
        check: optional_json(row, "last_check")?,
        delivery: optional_word(row, "delivery")?,
        stage: optional_word(row, "stage")?,
        obstacle: row.get("obstacle")?,
        pull_request: optional_json(row, "pull_request")?,
        plan: optional_word(row, "plan")?,
        planned: row.get("planned")?,
        step: row.get::<_, Option<MissionId>>("goal")?.map(step).transpose()?,
        issue: optional_json(row, "issue")?,
        ended: row.get::<_, Option<i64>>("ended")?.map(Timestamp::from_millisecond).transpose()?,
        totals: totals(row)?,
    })
}

fn totals(row: &Row) -> Result<Totals> {
    #[derive(Deserialize)]
    struct Branch {
        summary: String,
    }
    let size = match (optional_json(row, "branch")?, row.get("made_files")?) {
        (Some(Branch { summary }), _) => Some(WorkSize::of_branch(&summary)),
        (None, 0) => None,
        (None, files) => Some(WorkSize::Files { files, bytes: row.get("made_bytes")? }),
    };
    let spending = Spending {
        input_tokens: row.get("input_tokens")?,
        output_tokens: row.get("output_tokens")?,
        cost_usd: row.get("cost_usd")?,
        unpriced_tokens: row.get::<_, i64>("unpriced_tokens")?.try_into().unwrap_or(0),
    };
    Ok(Totals { seconds: row.get("seconds")?, spending, size })
}
