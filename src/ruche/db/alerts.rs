//! Alerts. A repeat of one that is still open raises its count instead of adding a row.

use std::cell::RefCell;

use anyhow::{Result, ensure};
use jiff::Timestamp;
use rusqlite::params;

use super::unsaved::{UNSAVED, Unsaved};
use crate::model::alert_subject::AlertSubject;
use crate::model::author::Author;
use crate::model::ids::AlertId;
use crate::model::journal;
use crate::model::records::{Alert, AlertState, PAGE, Severity};
use crate::ruche::database::{Database, NotWritten, word};
use crate::ruche::failures::{cannot_write_yet, is_database_damage};
use crate::ruche::row::Row;
use crate::ruche::seals::Journal;

#[derive(Clone, Copy)]
pub struct Alerts<'a> {
    pub(in crate::ruche) db: &'a Database,
    pub(in crate::ruche) journal: Journal<'a>,
    pub(in crate::ruche) unsaved: &'a RefCell<Unsaved>,
}

impl Alerts<'_> {
    pub fn raise(
        &self,
        severity: Severity,
        subject: &AlertSubject,
        message: &str,
        next_step: &str,
    ) -> Result<()> {
        tracing::warn!(%subject, alert = message);
        self.write(severity, subject, message, next_step, self.db.now())
    }

    /// A critical alert that is shown and paged whether or not it can be written.
    pub fn raise_even_unsaved(&self, subject: &AlertSubject, message: &str, next_step: &str) {
        let repeat = self.open().is_ok_and(|open| open.iter().any(|alert| alert.subject == *subject));
        if self.raise(Severity::Critical, subject, message, next_step).is_ok() || repeat {
            return;
        }
        let mut unsaved = self.unsaved.borrow_mut();
        unsaved.paged.remove(&UNSAVED);
        unsaved.acknowledged.remove(&UNSAVED);
        unsaved.alert = Some(Alert {
            id: UNSAVED,
            state: AlertState::Open,
            severity: Severity::Critical,
            subject: subject.clone(),
            message: message.to_owned(),
            next_step: next_step.to_owned(),
            count: 1,
            raised: self.db.now(),
            acknowledged_by: None,
            note: None,
            resolved: false,
        });
    }

    pub fn page(&self, before: Option<AlertId>) -> Result<Vec<Alert>> {
        let sql = format!("SELECT * FROM alerts WHERE id < ? ORDER BY id DESC LIMIT {PAGE}");
        let rows = self.db.rows(&sql, [before.map_or(i64::MAX, |id| id.0)], read)?;
        Ok(self.unsaved.borrow().over(rows, before.is_none()).take(PAGE).collect())
    }

    pub fn open(&self) -> Result<Vec<Alert>> {
        let rows = self.db.rows("SELECT * FROM alerts WHERE state = 'open' ORDER BY id", [], read)?;
        Ok(self.unsaved.borrow().over(rows, true).filter(|alert| alert.state == AlertState::Open).collect())
    }

    pub fn unpaged(&self) -> Result<Vec<Alert>> {
        let rows = self.pages("SELECT * FROM alerts WHERE NOT paged ORDER BY id")?;
        let unsaved = self.unsaved.borrow();
        Ok(unsaved.over(rows, true).filter(|alert| !unsaved.paged.contains(&alert.id)).collect())
    }

    pub fn mark_paged(&self, id: AlertId) -> Result<()> {
        match self.save_paged(id) {
            Ok(true) => {}
            Err(error) if !cannot_write_yet(&error) && !is_database_damage(&error) => return Err(error),
            Ok(false) if self.unsaved.borrow().alert.is_none() => {}
            _ => drop(self.unsaved.borrow_mut().paged.insert(id)),
        }
        Ok(())
    }

    /// Those that have been paged, and whose acknowledgement or resolution has not.
    pub fn with_unpaged_ending(&self) -> Result<Vec<Alert>> {
        self.pages("SELECT * FROM alerts WHERE ending_due AND paged ORDER BY id")
    }

    /// One that was resolved while its acknowledgement was being paged is due again.
    pub fn mark_ending_paged(&self, alert: &Alert) -> Result<()> {
        let sql = "UPDATE alerts SET ending_due = 0 WHERE id = ? AND resolved = ?";
        self.db.change(sql, params![alert.id, alert.resolved]).map(drop)
    }

    /// Outside a transaction, one that cannot be written is kept in memory, which no rollback could undo.
    pub fn acknowledge(&self, id: AlertId, by: &Author, note: &str) -> Result<()> {
        let open = self.open()?.iter().any(|alert| alert.id == id);
        ensure!(open, "there is no open alert {id}; see `opencomb alert list`");
        let saved =
            if id == UNSAVED { Err(NotWritten.into()) } else { self.save_acknowledgement(id, by, note) };
        match saved {
            Err(error) if cannot_write_yet(&error) && !self.db.is_in_transaction() => {
                self.unsaved.borrow_mut().acknowledged.insert(id, (by.clone(), note.to_owned()));
                Ok(())
            }
            saved => saved,
        }
    }

    /// For the alerts whose cause has gone, even those that somebody has acknowledged. The ruche acknowledges the
    /// others, so that the next one is new, and pages again. Says whether there was any.
    pub fn resolve(
        &self,
        subject: &AlertSubject,
        is_mended: impl Fn(&Alert) -> bool,
        note: &str,
    ) -> Result<bool> {
        let sql = "SELECT * FROM alerts WHERE subject = ?1 AND (state = 'open' OR state = 'acknowledged' AND id IN (
            SELECT MAX(id) FROM alerts WHERE state IN ('open', 'acknowledged') AND subject = ?1 GROUP BY next_step))";
        let mut alerts = self.db.rows(sql, [subject], read)?;
        alerts.retain(|alert| !alert.resolved && is_mended(alert));
        for Alert { id, state, .. } in &alerts {
            self.db.atomically(|| {
                self.db.change("UPDATE alerts SET resolved = 1, ending_due = 1 WHERE id = ?", [id])?;
                if *state != AlertState::Open || self.unsaved.borrow().acknowledged.contains_key(id) {
                    return Ok(());
                }
                self.acknowledge(*id, &Author::RUCHE, note)?;
                self.journal.record(
                    &Author::RUCHE,
                    journal::ACKNOWLEDGEMENT,
                    &journal::acknowledgement(*id, note),
                )
            })?;
        }
        Ok(!alerts.is_empty())
    }

    /// `resolve`, when there is no more to say.
    pub fn mend(&self, subject: &AlertSubject, is_mended: impl Fn(&Alert) -> bool) -> Result<()> {
        self.resolve(subject, is_mended, "This is mended.").map(drop)
    }

    pub fn has_unsaved(&self) -> bool {
        let Unsaved { alert, paged, acknowledged } = &*self.unsaved.borrow();
        alert.is_some() || !paged.is_empty() || !acknowledged.is_empty()
    }

    /// All of it, or none.
    pub fn save_unsaved(&self) -> Result<()> {
        let Unsaved { alert, paged, acknowledged } = self.unsaved.borrow().clone();
        self.db.atomically(|| {
            let mut given = None;
            if let Some(Alert { severity, subject, message, next_step, raised, .. }) = &alert {
                self.write(*severity, subject, message, next_step, *raised)?;
                given = self
                    .db
                    .value("SELECT MAX(id) FROM alerts WHERE state = 'open' AND subject = ?", [subject])?;
            }
            let real = |id: &AlertId| given.filter(|_| *id == UNSAVED).unwrap_or(*id);
            paged.iter().try_for_each(|id| self.save_paged(real(id)).map(drop))?;
            acknowledged.iter().try_for_each(|(id, (by, note))| self.save_acknowledgement(real(id), by, note))
        })?;
        self.unsaved.take();
        Ok(())
    }

    fn write(
        &self,
        severity: Severity,
        subject: &AlertSubject,
        message: &str,
        next_step: &str,
        raised: Timestamp,
    ) -> Result<()> {
        let repeat = "UPDATE alerts SET count = count + 1, raised = ?, message = ?
                      WHERE state = 'open' AND subject = ? AND next_step = ? AND severity = ?";
        let first = "INSERT INTO alerts (state, severity, subject, message, next_step, raised)
                     VALUES ('open', ?, ?, ?, ?, ?)";
        self.db.atomically(|| {
            if !self.db.change(repeat, params![raised, message, subject, next_step, severity.to_string()])? {
                self.db.change(first, params![severity.to_string(), subject, message, next_step, raised])?;
            }
            self.journal.record(&Author::RUCHE, journal::ALERT, &format!("{severity}, {subject}: {message}"))
        })
    }

    /// The alert that says that the database is damaged must still go out.
    fn pages(&self, sql: &str) -> Result<Vec<Alert>> {
        self.db
            .rows(sql, [], read)
            .or_else(|error| if is_database_damage(&error) { Ok(Vec::new()) } else { Err(error) })
    }

    fn save_paged(&self, id: AlertId) -> Result<bool> {
        self.db.change("UPDATE alerts SET paged = 1 WHERE id = ?", [id])
    }

    fn save_acknowledgement(&self, id: AlertId, by: &Author, note: &str) -> Result<()> {
        let sql = "UPDATE alerts SET state = 'acknowledged', acknowledged_by = ?, note = NULLIF(?, ''), ending_due = 1
            WHERE id = ?";
        self.db.change(sql, params![by, note, id]).map(drop)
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
        resolved: row.get("resolved")?,
    })
}
