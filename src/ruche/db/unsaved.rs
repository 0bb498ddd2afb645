//! What becomes of alerts while the database cannot be written: it is shown from memory, and saved once there is room.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::author::Author;
use crate::model::ids::AlertId;
use crate::model::records::{Alert, AlertState};

/// The id of the one alert that can be without a row.
pub const UNSAVED: AlertId = AlertId(0);

#[derive(Clone, Default)]
pub struct Unsaved {
    pub alert: Option<Alert>,
    pub paged: BTreeSet<AlertId>,
    /// By whom, and their note.
    pub acknowledged: BTreeMap<AlertId, (Author, String)>,
}

impl Unsaved {
    /// Lays itself over rows of the database. Its own alert goes `with` them, first.
    pub fn over(&self, rows: Vec<Alert>, with: bool) -> impl Iterator<Item = Alert> {
        self.alert.clone().filter(|_| with).into_iter().chain(rows).map(|alert| {
            let Some((by, note)) = self.acknowledged.get(&alert.id).cloned() else { return alert };
            let note = Some(note).filter(|note| !note.is_empty());
            Alert { state: AlertState::Acknowledged, acknowledged_by: Some(by), note, ..alert }
        })
    }
}
