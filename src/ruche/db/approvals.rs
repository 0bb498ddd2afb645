//! What an approval covers beyond one run: the rounds of a schedule on a project, and a rework.
//! Each check here reads the seals again.

use anyhow::{Context, Result};
use jiff::tz::TimeZone;
use rusqlite::params;

use super::missions::{Missions, terms};
use super::plans::Plans;
use crate::model::author::Author;
use crate::model::ids::MissionId;
use crate::model::mission::{Draft, Limits, Tally, Terms, Verified};
use crate::model::records::Mission;
use crate::model::sceau::Kind;
use crate::ruche::seals::Trust;

#[derive(Clone, Copy)]
pub struct Approvals<'a> {
    pub(in crate::ruche) missions: Missions<'a>,
}

impl Approvals<'_> {
    /// Checks both seals again, and that the approval covers one more run.
    pub fn verify_launch(&self, mission: &Mission) -> Result<Verified> {
        if let Some(place) = &mission.step {
            return Plans { missions: self.missions }.verify_launch(mission, place);
        }
        let closing = "SELECT COUNT(*) FROM approvals WHERE mission = ? AND revision = ? AND rounds > 0";
        self.verify(
            mission,
            mission.tally(),
            self.missions.db.count(closing, params![mission.id, mission.revision])? > 0,
        )
    }

    /// The terms that were signed for it: its own or, for a round, its schedule's.
    pub fn signed_terms(&self, mission: &Mission) -> Result<Terms> {
        let (own, sql) = (terms(mission), "SELECT round_revision, round_schedule FROM missions WHERE id = ?");
        let Some(schedule) = mission.round_of.filter(|_| mission.revision == 1) else { return Ok(own) };
        let approved = self.missions.db.row(sql, [mission.id], |row| Ok((row.get(0)?, row.get(1)?)))?;
        let (revision, line) = approved.context("the round is gone")?;
        Ok(Terms { mission: schedule, revision, limits: Limits { schedule: line, ..own.limits }, ..own })
    }

    /// Makes the next round of a schedule a mission of its own, and gives the schedule its next time.
    pub fn open_round(&self, schedule: &Mission) -> Result<()> {
        let Missions { db, documents, .. } = self.missions;
        self.verify_launch(schedule)?;
        let (text, due) =
            (self.missions.text(schedule)?, schedule.limits.next_round(db.now(), TimeZone::system())?);
        let limits = serde_json::to_string(&Limits { schedule: None, ..schedule.limits.clone() })?;
        db.atomically(|| {
            db.change(
                "INSERT INTO missions (bee, author, state, revision, title, sha256, teinte, limits, cargo, round, decided_by,
                     created, project, clone, round_of, round_revision, round_schedule)
                 SELECT bee, author, 'approved', 1, title, sha256, teinte, ?, cargo, 1, decided_by,
                     ?, project, 'absent', id, revision, ? FROM missions WHERE id = ?",
                params![limits, db.now(), schedule.limits.schedule, schedule.id],
            )?;
            let round = MissionId(db.last_id());
            documents.seal(documents.subject(Kind::Mission, round, 1), &text, schedule.teinte.unadopted(), &Author::RUCHE)?;
            let (from, to) = (self.missions.layout.store(schedule.id), self.missions.layout.store(round));
            schedule.cargo.files.iter().try_for_each(|file| from.share(&file.sha256, &to))?;
            to.sync()?;
            db.change("DELETE FROM earlier_endings WHERE mission = ?", [schedule.id])?;
            db.change("UPDATE missions SET due = ?, round = round + 1 WHERE id = ?", params![due, schedule.id]).map(drop)
        })
    }

    /// A new revision with the operatrice's words after the old text, which she approves by writing them.
    /// It stays in the same round, so what the mission has spent still counts.
    pub fn rework(&self, mission: &Mission, draft: &Draft, by: &Author) -> Result<Mission> {
        let (missions, id) = (self.missions, mission.id);
        self.verify(mission, Tally::default(), false)
            .with_context(|| format!("mission {id} cannot be reworked"))?;
        missions.db.atomically(|| {
            let revised = missions.revise(mission, draft, by)?;
            missions.db.change("UPDATE missions SET round = ? WHERE id = ?", params![mission.round, id])?;
            // Her words take the place of any answer.
            missions
                .db
                .change("UPDATE questions SET round = 0 WHERE mission = ? AND answer IS NULL", [id])?;
            if mission.teinte.adopted_by().is_some() {
                missions.adopt(&revised, by)?;
            }
            missions.approve(&missions.get(id)?, by)?;
            missions.get(id)
        })
    }

    /// Lets a mission that has ended go on under its approval, for another check.
    pub fn reopen(&self, mission: &Mission) -> Result<()> {
        let db = self.missions.db;
        db.change(
            "UPDATE approvals SET rounds = 0 WHERE mission = ? AND revision = ?",
            params![mission.id, mission.revision],
        )?;
        db.change("UPDATE missions SET state = 'running', reason = NULL WHERE id = ?", [mission.id]).map(drop)
    }

    fn verify(&self, mission: &Mission, tally: Tally, closed: bool) -> Result<Verified> {
        let (documents, signed) = (self.missions.documents, self.signed_terms(mission)?);
        let (id, revision) = (signed.mission, signed.revision);
        let unseal = |kind| documents.unseal(&documents.subject(kind, id, revision), Trust::Held);
        let mut verified =
            Verified::check(unseal(Kind::Mission)?, unseal(Kind::Approval)?, signed, tally, closed)?;
        if mission.teinte.adopted_by().is_some() {
            verified = verified.adopted(&unseal(Kind::Adoption)?)?;
        }
        Ok(if id == mission.id { verified } else { verified.into_round(mission.id, mission.revision) })
    }
}
