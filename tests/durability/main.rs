//! Nothing lost: crashes, a full disk, backups, old logs and changes of key, with the real binary and Bubblewrap.

#![allow(clippy::unwrap_used, clippy::panic)]

mod backups;
mod crashes;
mod disk;
mod keys;
mod retention;
#[path = "../support/mod.rs"]
mod support;

use serde_json::Value;
use support::{Outcome, Ruche};

#[track_caller]
fn assert_whole(ruche: &Ruche) {
    ruche.run("sceau verify").ok();
    ruche.run("journal verify").ok();
}

#[track_caller]
fn rows(ruche: &Ruche, line: &str) -> Vec<Value> {
    serde_json::from_value(ruche.json(line)).unwrap()
}

fn database(ruche: &Ruche) -> rusqlite::Connection {
    rusqlite::Connection::open(ruche.root.join("ruche.db")).unwrap()
}

#[track_caller]
fn assert_sound(ruche: &Ruche) {
    let verdict: String = database(ruche).query_row("PRAGMA integrity_check", [], |row| row.get(0)).unwrap();
    assert_eq!(verdict, "ok");
}
