//! A fault of the host that passes costs no mission, and is never taken for tampering.

use std::fs;
use std::os::unix::fs::symlink;

use nix::sys::signal::SIGTERM;
use serde_json::json;

use crate::support::{Outcome, Ruche, WAIT, assert_has, eventually};

/// Approves two missions, breaks something, and expects both to wait until it is mended.
fn both_wait(ruche: &Ruche, cause: &str, break_it: impl FnOnce(), mend_it: impl FnOnce()) {
    ruche.run("bee pause scribe").ok();
    let missions = ["One.", "Two."].map(|text| ruche.launch("scribe", text));
    break_it();
    ruche.run("bee resume scribe").ok();
    ruche.until("bee show scribe", |bee| bee["state"] == "asleep");
    let alerts = ruche.alerts();
    assert_has(&alerts, cause);
    assert!(!alerts.contains("critical") && !alerts.contains("fails its seal"), "{alerts}");
    let listed = ruche.json("mission list");
    assert_eq!([&listed[0]["state"], &listed[1]["state"]], ["approved", "approved"]);

    mend_it();
    ruche.run("bee resume scribe").ok();
    missions.into_iter().for_each(|mission| drop(ruche.ends(mission, "done")));
}

#[test]
fn a_missing_mount_program_or_key_puts_the_bee_to_sleep() {
    for missing in ["data", "scribe.sh"] {
        let ruche = Ruche::served();
        fs::create_dir(ruche.path("data")).unwrap();
        ruche.script_bee("scribe", "--mount data", "true");
        let rename = |from, to| fs::rename(ruche.path(from), ruche.path(to)).unwrap();
        both_wait(&ruche, missing, || rename(missing, "aside"), || rename("aside", missing));
    }
    let ruche = Ruche::served();
    ruche.set_secret("model", "made-up");
    ruche.script_bee("scribe", "--key model", "true");
    both_wait(
        &ruche,
        "no secret `model`",
        || drop(ruche.run("coffre remove model").ok()),
        || ruche.set_secret("model", "made-up"),
    );
}

#[test]
fn a_sealed_file_that_cannot_be_read_is_not_called_tampered() {
    for file in [
        "missions/1/approval-1-r1.toml",
        "horizons/scribe/horizon-scribe-r1.json",
        "phares/phare-1-r1.md.sceau",
    ] {
        let ruche = Ruche::served();
        ruche.script_bee("scribe", "", "true");
        ruche.run("bee feed scribe").arg(ruche.write("note", "A note.")).ok();
        ruche.run("phare add scribe Hush.").ok();
        let (path, aside) = (ruche.root.join(file), ruche.path("aside"));
        // Reading the start of this file is an I/O error, even for root.
        let break_it = || fs::rename(&path, &aside).and_then(|()| symlink("/proc/self/mem", &path)).unwrap();
        let mend_it = || {
            assert_has(&ruche.run("sceau verify").refused(), "cannot be checked now");
            ruche.run("horizon restore scribe").refused();
            fs::rename(&aside, &path).unwrap();
        };
        both_wait(&ruche, "Input/output error", break_it, mend_it);
        assert_has(&ruche.json("horizon show scribe").to_string(), "A note.");
    }
}

#[test]
fn a_cycles_end_is_committed_once_the_database_is_free() {
    let ruche = Ruche::served();
    ruche.script_bee("scribe", "", &format!("echo begun; {WAIT}; echo made > result.txt; echo A report."));
    let mission = ruche.launch("scribe", "Go.");
    ruche.logs_with(mission, "begun");
    let database = rusqlite::Connection::open(ruche.root.join("ruche.db")).unwrap();
    database.execute_batch("BEGIN IMMEDIATE").unwrap();
    ruche.release("scribe");
    let traces = || fs::read_to_string(ruche.root.join("supervisor.log")).unwrap();
    eventually("a commit that gave up", || traces().contains("database is locked").then_some(()));
    ruche.logs_with(mission, "cycle 1 done");
    let status = ruche.json("status");
    assert_eq!(
        [&ruche.json("mission show 1")["state"], &status["disk_full"]],
        [&json!("running"), &json!(false)]
    );

    drop(database);
    ruche.ends(mission, "done");
    assert_has(&ruche.json("horizon show scribe")["vif"].to_string(), "A report.");
    assert_has(&ruche.run("mission export 1 out").ok(), "result.txt");
}

#[test]
fn a_supervisor_that_stops_waits_for_the_database_to_take_a_cycles_end() {
    let mut ruche = Ruche::served();
    ruche.script_bee("scribe", "", &format!("echo begun; {WAIT}"));
    let mission = ruche.launch("scribe", "Go.");
    ruche.logs_with(mission, "begun");
    let database = rusqlite::Connection::open(ruche.root.join("ruche.db")).unwrap();
    database.execute_batch("BEGIN IMMEDIATE").unwrap();
    ruche.release("scribe");
    ruche.logs_with(mission, "cycle 1 done");
    assert_eq!(ruche.ask(&json!({"op": "stop"})), json!({"ok": null}));
    ruche.until("status", |status| status["state"] == "stopping");

    drop(database);
    ruche.signal(SIGTERM);
    ruche.serve();
    ruche.ends(mission, "done");
    assert_has(&ruche.run("journal export").ok(), "stopped the supervisor");
}

#[test]
fn a_summariser_that_cannot_start_cuts_nothing_and_holds_up_no_other_bee() {
    for missing_key in [true, false] {
        let ruche = Ruche::served();
        ruche.configure("horizon.vif 20");
        ruche.set_secret("model", "made-up");
        ruche.script_bee("scribe", "--key model", "echo A summary.");
        ruche.script_bee("other", "", "true");
        match missing_key {
            true => drop(ruche.run("coffre remove model").ok()),
            false => fs::rename(ruche.path("scribe.sh"), ruche.path("aside")).unwrap(),
        }
        for note in ["The first note.", "The second note."] {
            ruche.run("bee feed scribe").arg(ruche.write("note", note)).ok();
        }
        ruche.until("bee show scribe", |bee| bee["state"] == "asleep");
        ruche.fly("other", "Go.");

        ruche.set_secret("model", "made-up");
        let _ = fs::rename(ruche.path("aside"), ruche.path("scribe.sh"));
        ruche.run("bee resume scribe").ok();
        let horizon = ruche.until("horizon show scribe", |horizon| horizon["recit"]["used"] != 0);
        assert_eq!(horizon["dropped"], 0);
    }
}
