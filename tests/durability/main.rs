//! Nothing lost: crashes, a full disk, backups, old logs, changes of key and the faults of a long life, with the real binary and Bubblewrap.

#![allow(clippy::unwrap_used, clippy::panic)]

mod backups;
mod crashes;
mod disk;
mod keys;
mod long_life;
mod on_call;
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

/// From now on, each page is a line of the file `pages`: its event, its subject and its message.
fn record_pages(ruche: &Ruche) {
    let line = r#"echo "$OPENCOMB_ALERT_EVENT $OPENCOMB_ALERT_SUBJECT: $OPENCOMB_ALERT_MESSAGE" >>"#;
    ruche.run("config set alerts.command").arg(format!("{line} {}", ruche.path("pages").display())).ok();
}

/// Waits for a page with `text`, and gives all of them.
#[track_caller]
fn page_with(ruche: &Ruche, text: &str) -> String {
    support::eventually(text, || {
        std::fs::read_to_string(ruche.path("pages")).ok().filter(|pages| pages.contains(text))
    })
}

fn database(ruche: &Ruche) -> rusqlite::Connection {
    rusqlite::Connection::open(ruche.root.join("ruche.db")).unwrap()
}

#[track_caller]
fn assert_sound(ruche: &Ruche) {
    let verdict: String = database(ruche).query_row("PRAGMA integrity_check", [], |row| row.get(0)).unwrap();
    assert_eq!(verdict, "ok");
}
