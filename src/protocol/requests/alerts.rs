//! Requests about alerts and the journal.

use crate::model::ids::AlertId;
use crate::model::journal;
use crate::model::records::Alert;
use crate::protocol::call::{Audit, Change, request};

request! {
    /// Newest first, with ids under `before`.
    AlertList { before: Option<AlertId> } -> Vec<Alert>, needs Watch
}

request! { AlertAck { id: AlertId, #[serde(default)] note: String } -> (), needs Intervene }

impl Change for AlertAck {
    fn audit(&self, _: &str) -> Audit {
        Audit::new(journal::ACKNOWLEDGEMENT, journal::acknowledgement(self.id, &self.note))
    }
}

request! {
    /// Runs `alerts.command` on an alert that is only a test.
    AlertTest -> (), needs Operate
}

request! {
    /// Newest first, with ids under `before`.
    JournalList { before: Option<i64> } -> Vec<journal::Entry>, needs Watch
}
