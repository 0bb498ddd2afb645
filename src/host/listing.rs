//! Each Cell as a list shows it, from its record and its evidence.
//! It never runs a probe.

use super::{Host, Record, evidence};
use crate::model::records::{Cell, Readiness};

/// Every Cell with its checks as they stand now, and a message for each record that cannot be read.
pub fn cells() -> (Vec<Cell>, Vec<String>) {
    let host = match Host::load() {
        Ok(Some(host)) => host,
        Ok(None) => return (Vec::new(), Vec::new()),
        Err(error) => return (Vec::new(), vec![format!("{error:#}")]),
    };
    let (records, problems) = Record::all();
    (records.iter().map(|record| cell(&host, record)).collect(), problems)
}

pub fn cell(host: &Host, record: &Record) -> Cell {
    let checks = evidence::current_checks(host, record);
    Cell {
        name: record.name.clone(),
        state: checks.iter().map(|check| check.state).max().unwrap_or(Readiness::NotReady),
        full_name: record.full_name.clone(),
        email: record.email.clone(),
        uid: record.uid,
        port: record.port,
        gui: record.gui,
        enabled: record.enabled,
        checks,
        gateway: None,
    }
}
