//! Alerts. A repeat of one that is still open raises its count instead of adding a row.

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::{Row, params};

use super::database::word;
use super::{Ruche, now};
use crate::model::ids::AlertId;
use crate::model::journal;
use crate::model::records::{Alert, AlertState, PAGE, Severity};

impl Ruche {
    pub fn raise(&self, subject: &str, message: &str, next_step: &str) -> Result<()> {
        self.raise_as(Severity::Warning, subject, message, next_step)
    }

    pub fn raise_as(&self, severity: Severity, subject: &str, message: &str, next_step: &str) -> Result<()> {
        tracing::warn!(subject, alert = message);
        self.write_alert(severity, subject, message, next_step, now())
    }

    pub(super) fn write_alert(
        &self,
        severity: Severity,
        subject: &str,
        message: &str,
        next_step: &str,
        raised: Timestamp,
    ) -> Result<()> {
        let repeat = "UPDATE alerts SET count = count + 1, raised = ?, message = ? WHERE state = 'open' AND subject = ? AND next_step = ?";
        let first = "INSERT INTO alerts (state, severity, subject, message, next_step, raised) VALUES ('open', ?, ?, ?, ?, ?)";
        self.atomically(|| {
            if !self.change(repeat, params![raised, message, subject, next_step])? {
                self.change(first, params![severity.to_string(), subject, message, next_step, raised])?;
            }
            self.record("ruche", journal::ALERT, &format!("{severity}, {subject}: {message}"))
        })
    }

    pub fn unpaged_alerts(&self) -> Result<Vec<Alert>> {
        let (rows, unsaved) =
            (self.rows("SELECT * FROM alerts WHERE NOT paged ORDER BY id", [], read)?, self.unsaved.borrow());
        Ok(unsaved.over(rows, true).filter(|alert| !unsaved.paged.contains(&alert.id)).collect())
    }

    pub(super) fn save_acknowledgement(&self, id: AlertId, by: &str, note: &str) -> Result<()> {
        let sql = "UPDATE alerts SET state = 'acknowledged', acknowledged_by = ?, note = NULLIF(?, '') WHERE id = ?";
        self.atomically(|| {
            self.change(sql, params![by, note, id])?;
            self.record(by, "acknowledgement", format!("acknowledged alert {id}. {note}").trim_end())
        })
    }

    pub fn alerts(&self, before: Option<AlertId>) -> Result<Vec<Alert>> {
        let sql = format!("SELECT * FROM alerts WHERE id < ? ORDER BY id DESC LIMIT {PAGE}");
        let rows = self.rows(&sql, [before.map_or(i64::MAX, |id| id.0)], read)?;
        Ok(self.unsaved.borrow().over(rows, before.is_none()).take(PAGE).collect())
    }

    pub fn open_alerts(&self) -> Result<Vec<Alert>> {
        let rows = self.rows("SELECT * FROM alerts WHERE state = 'open' ORDER BY id", [], read)?;
        Ok(self.unsaved.borrow().over(rows, true).filter(|alert| alert.state == AlertState::Open).collect())
    }
}

fn read(row: &Row) -> Result<Alert> {
    Ok(Alert {
        id: row.get("id")?,
        state: word(row, "state")?,
        severity: word(row, "severity")?,
        subject: row.get("subject")?,
        message: row.get("message")?,
        next_step: row.get("next_step")?,
        count: row.get("count")?,
        raised: row.get("raised")?,
        acknowledged_by: row.get("acknowledged_by")?,
        note: row.get("note")?,
    })
}
