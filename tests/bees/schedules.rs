//! One approval for a schedule and its retries.

use nix::sys::signal::Signal;

use crate::support::{Outcome, Ruche, assert_has};

#[test]
fn a_schedule_runs_on_one_approval_through_failures_until_it_is_edited() {
    let ruche = Ruche::served();
    ruche.script_bee("scribe", "", "echo >> runs; [ \"$(wc -l < runs)\" != 2 ]");
    let mission = ruche.launch("scribe", "+++\nschedule = '* * * * * *'\n+++\nLook.");
    ruche.logs_with(mission, "cycle 3 done");
    assert_has(&ruche.alerts(), "Its schedule goes on");
    ruche.run("bee pause scribe").ok();
    ruche.until("mission show 1", |mission| mission["state"] == "scheduled");
    ruche.run("mission edit 1 --schedule '* * * * * *'").arg(ruche.write("new.md", "Look harder.")).ok();
    let runs = ruche.read("scribe", "runs").len();
    ruche.run("bee resume scribe").ok();
    ruche.fly("scribe", "Something else.");
    assert_eq!(ruche.read("scribe", "runs").len(), runs + 1);

    ruche.run("mission approve 1").ok();
    ruche.logs_with(mission, &format!("cycle {} done", runs + 2));
    ruche.run("mission stop 1").ok();
    ruche.ends(mission, "stopped");
}

#[test]
fn rounds_that_were_missed_during_downtime_collapse_into_one() {
    let mut ruche = Ruche::served();
    ruche.script_bee("scribe", "", "echo >> runs");
    let file = ruche.write("yearly.md", "Take stock.");
    assert_has(
        &ruche.run("mission new scribe --schedule yearly").arg(&file).refused(),
        "must be a cron line",
    );
    ruche.run("mission new scribe --schedule '7 4 29 2 *'").arg(&file).ok();
    ruche.run("mission approve 1").ok();
    let due = ruche.json("mission show 1")["due"].clone();

    ruche.signal(Signal::SIGKILL);
    let database = rusqlite::Connection::open(ruche.root.join("ruche.db")).unwrap();
    database.execute("UPDATE missions SET due = '2000-02-29T04:07:00Z'", []).unwrap();
    ruche.serve();
    ruche.until("mission show 1", |mission| mission["due"] == due);
    assert_eq!(ruche.read("scribe", "runs"), "\n");
}

#[test]
fn a_failed_cycle_is_tried_again_only_as_often_as_was_approved() {
    let ruche = Ruche::served();
    ruche.configure("fievre.failed_cycles 99");
    ruche.script_bee("scribe", "", "echo >> runs; [ \"$(wc -l < runs)\" = 5 ]");
    let text = "+++\nretries = 2\n+++\nTry.";
    ruche.ends(ruche.launch("scribe", text), "failed");
    assert_eq!(ruche.read("scribe", "runs").len(), 3);
    ruche.fly("scribe", text);
    assert_eq!(ruche.read("scribe", "runs").len(), 5);
}
