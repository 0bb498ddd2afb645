//! Logs go by age and by size. What a cycle did stays on record.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use nix::sys::signal::SIGTERM;
use serde_json::json;

use crate::assert_whole;
use crate::support::{Outcome, Ruche, WAIT, assert_has, eventually};

fn log(ruche: &Ruche, cycle: i64) -> PathBuf {
    ruche.root.join(format!("logs/cycle-{cycle}.log"))
}

fn age(ruche: &Ruche, cycle: i64, days: u64) {
    let then = SystemTime::now() - Duration::from_secs(days * 86_400);
    File::open(log(ruche, cycle)).unwrap().set_modified(then).unwrap();
}

fn goes(ruche: &Ruche, cycle: i64) {
    eventually("the log goes", || (!log(ruche, cycle).exists()).then_some(()));
}

#[test]
fn a_log_goes_when_it_is_too_old_unless_it_is_being_written() {
    let ruche = Ruche::served();
    ruche.script_bee("scribe", "", "echo A report on the kumquats.");
    ruche.script_bee("slow", "", &format!("echo begun; {WAIT}"));
    let (old, recent) = (ruche.launch("scribe", "Old."), ruche.launch("scribe", "Recent."));
    ruche.ends(recent, "done");
    let flying = ruche.launch("slow", "Stay.");
    ruche.logs_with(flying, "begun");
    [(3, 400), (1, 31), (2, 29)].into_iter().for_each(|(cycle, days)| age(&ruche, cycle, days));

    ruche.configure("logs.keep_days 30");
    goes(&ruche, 1);
    assert_has(&ruche.logs(old), "this log was removed: it was older than logs.keep_days (30)");
    assert_has(&ruche.run("cycle logs 1 -f").ok(), "this log was removed");
    let find =
        json!({"op": "log_find", "log": {"cycle": 1}, "sought": "trouble", "from": 0, "backwards": false});
    assert_has(&ruche.ask(&find)["error"].to_string(), "this log was removed");
    assert_has(&ruche.run("cycle show 1").ok(), "kumquats");
    assert_has(&ruche.logs(recent), "kumquats");
    assert_has(&ruche.logs(flying), "begun");
    assert_whole(&ruche);
}

#[test]
fn the_oldest_logs_go_once_all_of_them_are_too_large() {
    let ruche = Ruche::served();
    ruche.configure("logs.total_mib 1");
    ruche.script_bee("scribe", "", "yes $(printf %01000d 0) | head -n 400 >&2; echo Done.");
    for _ in 0..3 {
        ruche.fly("scribe", "Write 400 kB.");
    }
    goes(&ruche, 1);
    assert_has(&ruche.logs(1), "the logs took more than logs.total_mib (1)");
    [2, 3].into_iter().for_each(|mission| assert_has(&ruche.logs(mission), "Done."));
}

#[test]
fn the_supervisors_own_log_keeps_one_old_file() {
    let mut ruche = Ruche::new();
    ruche.configure("logs.rotate_mib 1");
    let (traces, old) = (ruche.root.join("supervisor.log"), ruche.root.join("supervisor.log.old"));
    for filler in ["a", "b"] {
        fs::write(&traces, filler.repeat(1 << 20)).unwrap();
        ruche.serve();
        ruche.signal(SIGTERM);
        assert!(fs::read_to_string(&old).unwrap() == filler.repeat(1 << 20));
        assert!(traces.metadata().unwrap().len() < 1000);
    }
}

#[test]
fn old_logs_are_removed_but_never_that_of_a_cycle_in_flight() {
    let ruche = Ruche::served();
    ruche.script_bee("scribe", "", &format!("echo begun; {WAIT}"));
    let missions = [ruche.launch("scribe", "One."), ruche.launch("scribe", "Two.")];
    ruche.logs_with(missions[0], "begun");
    ruche.release("scribe");
    ruche.logs_with(missions[1], "begun");
    assert_has(&ruche.run("cycle prune").ok(), "Removed 0 logs");
    assert_has(&ruche.run("cycle prune --days 0").ok(), "Removed 1 log:");
    ruche.logs_with(missions[0], "to make room");
    assert_has(&ruche.logs(missions[1]), "begun");
    ruche.until("journal list", |entries| entries.to_string().contains("removed 1 log of cycles"));
}
