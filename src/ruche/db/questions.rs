//! The questions that bees ask the operatrice.

use anyhow::{Context, Result, ensure};
use rusqlite::params;

use crate::base::name::Name;
use crate::model::author::Author;
use crate::model::ids::{MissionId, QuestionId};
use crate::model::records::{PAGE, Question, QuestionState};
use crate::model::teinte::Teinte;
use crate::ruche::database::{Database, json, word};
use crate::ruche::row::Row;

#[derive(Clone, Copy)]
pub struct Questions<'a> {
    pub(in crate::ruche) db: &'a Database,
}

impl Questions<'_> {
    pub fn ask(
        &self,
        bee: &Name,
        mission: MissionId,
        round: u32,
        text: &str,
        teinte: &Teinte,
    ) -> Result<QuestionId> {
        let sql =
            "INSERT INTO questions (bee, mission, round, text, teinte, asked) VALUES (?, ?, ?, ?, ?, ?)";
        self.db.change(
            sql,
            params![&**bee, mission, round, text, serde_json::to_string(&teinte)?, self.db.now()],
        )?;
        Ok(QuestionId(self.db.last_id()))
    }

    pub fn answer(&self, id: QuestionId, answer: &str, by: &Author) -> Result<Question> {
        let question = self.db.row("SELECT * FROM questions WHERE id = ?", [id], read)?;
        let question =
            question.with_context(|| format!("there is no question {id}; see `opencomb question list`"))?;
        ensure!(question.state == QuestionState::Open, "question {id} has its answer already");
        self.db.change(
            "UPDATE questions SET answer = ?, answered_by = ? WHERE id = ?",
            params![answer, by, id],
        )?;
        Ok(question)
    }

    pub fn page(&self, before: Option<QuestionId>) -> Result<Vec<Question>> {
        let sql = format!("SELECT * FROM questions WHERE id < ? ORDER BY id DESC LIMIT {PAGE}");
        self.db.rows(&sql, [before.map_or(i64::MAX, |id| id.0)], read)
    }

    /// Oldest first.
    pub fn open(&self) -> Result<Vec<Question>> {
        self.db.rows("SELECT * FROM questions WHERE answer IS NULL ORDER BY id", [], read)
    }
}

fn read(row: &Row) -> Result<Question> {
    let answer: Option<String> = row.get("answer")?;
    Ok(Question {
        id: row.get("id")?,
        state: if answer.is_some() { QuestionState::Answered } else { QuestionState::Open },
        bee: word(row, "bee")?,
        mission: row.get("mission")?,
        round: row.get("round")?,
        text: row.get("text")?,
        teinte: json(row, "teinte")?,
        asked: row.get("asked")?,
        answer,
        answered_by: row.get("answered_by")?,
    })
}
