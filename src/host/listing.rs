//! Each Cell as a list shows it, from its record and its evidence.
//! Its one probe is of the port rules, which other programs can remove while the evidence still holds.

use std::fs;
use std::net::{Ipv4Addr, TcpStream};
use std::time::Duration;

use jiff::Timestamp;

use super::{Host, PORT_RULES_LOADED, Record, evidence};
use crate::model::records::{Cell, Readiness};

pub const PORTS_OPEN: &str = "its port is open to other users, since the port rules have gone";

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
    let mut checks = evidence::current_checks(host, record);
    let isolation =
        checks.iter_mut().find(|check| check.name == "isolation" && check.state != Readiness::Failed);
    if let Some(check) = isolation.filter(|_| record.enabled && lets_us_in(record)) {
        (check.state, check.evidence) = (Readiness::NotReady, PORTS_OPEN.to_owned());
        check.next_step =
            Some(format!("run `sudo opencomb cell start {}`, which loads them again", record.name));
    }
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
        terms: record.terms.clone(),
        gateway: None,
    }
}

/// When root last loaded them.
pub fn port_rules_loaded() -> Option<Timestamp> {
    fs::metadata(PORT_RULES_LOADED).ok()?.modified().ok()?.try_into().ok()
}

/// The rules let in only root and the employee, so nothing shows to them.
fn lets_us_in(record: &Record) -> bool {
    let dial =
        || TcpStream::connect_timeout(&(Ipv4Addr::LOCALHOST, record.port).into(), Duration::from_secs(1));
    ![0, record.uid].contains(&nix::unistd::geteuid().as_raw()) && dial().is_ok()
}
