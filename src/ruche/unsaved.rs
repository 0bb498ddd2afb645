//! What becomes of alerts while the database cannot be written: it is shown from memory, and saved once there is room.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};

use super::{Ruche, lacks_room, now};
use crate::model::ids::AlertId;
use crate::model::records::{Alert, AlertState, Severity};

/// The id of the one alert that can be without a row.
const UNSAVED: AlertId = AlertId(0);

#[derive(Clone, Default)]
pub(super) struct Unsaved {
    alert: Option<Alert>,
    pub paged: BTreeSet<AlertId>,
    /// By whom, and their note.
    acknowledged: BTreeMap<AlertId, (String, String)>,
}

impl Unsaved {
    /// Lays itself over rows of the database. Its own alert goes `with` them, first.
    pub fn over(&self, rows: Vec<Alert>, with: bool) -> impl Iterator<Item = Alert> {
        self.alert.clone().filter(|_| with).into_iter().chain(rows).map(|alert| {
            let Some((by, note)) = self.acknowledged.get(&alert.id).cloned() else { return alert };
            let note = Some(note).filter(|note| !note.is_empty());
            Alert { state: AlertState::Acknowledged, acknowledged_by: Some(by.into()), note, ..alert }
        })
    }
}

impl Ruche {
    /// A critical alert that is shown and paged whether or not it can be written.
    pub fn raise_anyhow(&self, subject: &str, message: &str, next_step: &str) {
        let repeat = self
            .open_alerts()
            .is_ok_and(|open| open.iter().any(|alert| alert.subject.to_string() == subject));
        if self.raise_as(Severity::Critical, subject, message, next_step).is_ok() || repeat {
            return;
        }
        let mut unsaved = self.unsaved.borrow_mut();
        unsaved.paged.remove(&UNSAVED);
        unsaved.acknowledged.remove(&UNSAVED);
        unsaved.alert = Some(Alert {
            id: UNSAVED,
            state: AlertState::Open,
            severity: Severity::Critical,
            subject: subject.to_owned().into(),
            message: message.to_owned(),
            next_step: next_step.to_owned(),
            count: 1,
            raised: now(),
            acknowledged_by: None,
            note: None,
        });
    }

    pub fn mark_paged(&self, id: AlertId) -> Result<()> {
        match self.change("UPDATE alerts SET paged = 1 WHERE id = ?", [id]) {
            Ok(true) => {}
            Err(error) if !lacks_room(&error) => return Err(error),
            Ok(false) if self.unsaved.borrow().alert.is_none() => {}
            _ => drop(self.unsaved.borrow_mut().paged.insert(id)),
        }
        Ok(())
    }

    /// Journals it too.
    pub fn acknowledge(&self, id: AlertId, by: &str, note: &str) -> Result<()> {
        let open = self.open_alerts()?.iter().any(|alert| alert.id == id);
        ensure!(open, "there is no open alert {id}; see `opencomb alert list`");
        if id != UNSAVED {
            match self.save_acknowledgement(id, by, note) {
                Err(error) if lacks_room(&error) => {}
                outcome => return outcome,
            }
        }
        self.unsaved.borrow_mut().acknowledged.insert(id, (by.to_owned(), note.to_owned()));
        Ok(())
    }

    pub fn has_unsaved(&self) -> bool {
        let Unsaved { alert, paged, acknowledged } = &*self.unsaved.borrow();
        alert.is_some() || !paged.is_empty() || !acknowledged.is_empty()
    }

    /// All of it, or none.
    pub fn save_unsaved(&self) -> Result<()> {
        let Unsaved { alert, paged, acknowledged } = self.unsaved.borrow().clone();
        self.atomically(|| {
            let mut given = UNSAVED;
            if let Some(Alert { severity, subject, message, next_step, raised, .. }) = &alert {
                self.write_alert(*severity, &subject.to_string(), message, next_step, *raised)?;
                let sql = "SELECT MAX(id) FROM alerts WHERE state = 'open' AND subject = ?";
                given = AlertId(self.count(sql, [subject])?.into());
            }
            let real = |id: &AlertId| if *id == UNSAVED { given } else { *id };
            for id in &paged {
                self.change("UPDATE alerts SET paged = 1 WHERE id = ?", [real(id)])?;
            }
            acknowledged.iter().try_for_each(|(id, (by, note))| self.save_acknowledgement(real(id), by, note))
        })?;
        self.unsaved.take();
        Ok(())
    }
}
