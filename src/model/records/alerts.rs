//! An alert.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::words::words;
use crate::model::alert_subject::AlertSubject;
use crate::model::author::Author;
use crate::model::ids::AlertId;

words!(
    #[derive(PartialOrd, Ord, Hash)]
    Severity { Notice, Warning, Critical }
);
words!(AlertState { Open, Acknowledged });

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Alert {
    pub id: AlertId,
    pub state: AlertState,
    pub severity: Severity,
    pub subject: AlertSubject,
    pub message: String,
    pub next_step: String,
    pub count: u32,
    pub raised: Timestamp,
    pub acknowledged_by: Option<Author>,
    pub note: Option<String>,
    /// The ruche has seen its cause go.
    #[serde(default)]
    pub resolved: bool,
}
