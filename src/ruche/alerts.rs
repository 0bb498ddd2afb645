//! Alerts. A repeat of one that is still open raises its count instead of adding a row.

use anyhow::{Result, ensure};
use rusqlite::{Row, params};

use super::database::word;
use super::{Ruche, now};
use crate::journal;
use crate::protocol::{Alert, PAGE, Severity};

impl Ruche {
    pub fn raise(&self, subject: &str, message: &str, next_step: &str) -> Result<()> {
        self.raise_as(Severity::Warning, subject, message, next_step)
    }

    pub fn raise_as(&self, severity: Severity, subject: &str, message: &str, next_step: &str) -> Result<()> {
        tracing::warn!(subject, alert = message);
        let repeat = "UPDATE alerts SET count = count + 1, raised = ?, message = ? WHERE state = 'open' AND subject = ? AND next_step = ?";
        let first = "INSERT INTO alerts (state, severity, subject, message, next_step, raised) VALUES ('open', ?, ?, ?, ?, ?)";
        self.atomically(|| {
            if !self.change(repeat, params![now(), message, subject, next_step])? {
                self.change(first, params![severity.to_string(), subject, message, next_step, now()])?;
            }
            self.record("ruche", journal::ALERT, &format!("{severity}, {subject}: {message}"))
        })
    }

    pub fn unpaged_alerts(&self) -> Result<Vec<Alert>> {
        self.rows("SELECT * FROM alerts WHERE NOT paged ORDER BY id", [], read)
    }

    pub fn mark_paged(&self, id: i64) -> Result<()> {
        self.change("UPDATE alerts SET paged = 1 WHERE id = ?", [id]).map(drop)
    }

    pub fn acknowledge(&self, id: i64, by: &str, note: &str) -> Result<()> {
        let sql = "UPDATE alerts SET state = 'acknowledged', acknowledged_by = ?, note = NULLIF(?, '') WHERE id = ? AND state = 'open'";
        ensure!(
            self.change(sql, params![by, note, id])?,
            "there is no open alert {id}; see `opencomb alert list`"
        );
        Ok(())
    }

    pub fn alerts(&self, before: Option<i64>) -> Result<Vec<Alert>> {
        self.rows(
            &format!("SELECT * FROM alerts WHERE id < ? ORDER BY id DESC LIMIT {PAGE}"),
            [before.unwrap_or(i64::MAX)],
            read,
        )
    }

    pub fn open_alerts(&self) -> Result<Vec<Alert>> {
        self.rows("SELECT * FROM alerts WHERE state = 'open' ORDER BY id", [], read)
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
