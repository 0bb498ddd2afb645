//! A provider's outage costs a project's mission none of its mends, reworks or rounds.

use serde_json::{Value, json};

use crate::rig::{CHECK, Rig};
use crate::support::{KEY, Outcome, assert_has};

/// The first time, it calls a provider that is down, and gives up.
const OUTAGE: &str = r#"[ -e ~/tried ] || { touch ~/tried; curl -fs -H "x-api-key: $ANTHROPIC_API_KEY" -d {} "$ANTHROPIC_BASE_URL/v1/messages"; exit; }"#;

fn rig() -> Rig {
    let rig = Rig::new(CHECK);
    rig.set_secret("anthropic", KEY);
    // No test listens there.
    rig.run("bee set w1 --key anthropic --base-url http://127.0.0.1:9").ok();
    rig.configure("rest.seconds 1");
    rig
}

#[track_caller]
fn assert_checked_after(rig: &Rig, id: i64, states: &[&str]) {
    let mission = rig.show(id);
    let state = |cycle: &Value| rig.json(&format!("cycle show {cycle}"))["state"].take();
    let cycles: Value = mission["cycle_ids"].as_array().unwrap().iter().map(state).collect();
    assert_eq!(cycles, json!(states));
    assert_eq!([&mission["check"]["state"], &mission["delivery"]], ["passed", "waiting"]);
}

#[test]
fn a_deferred_mend_runs_again_as_the_same_mend() {
    let rig = rig();
    let text =
        format!("+++\nmends = 1\n+++\n# Change\n$ echo bad > a.txt\nmend$ {OUTAGE}; echo good > a.txt");
    let id = rig.start("w1", &text);
    rig.ends(id, "done");
    assert_checked_after(&rig, id, &["done", "deferred", "done"]);
}

#[test]
fn a_deferred_rework_runs_again_with_its_text() {
    let rig = rig();
    let id = rig.done("echo two > a.txt");
    rig.rework(id, &format!("{OUTAGE}; echo reworked > a.txt"));
    assert_checked_after(&rig, id, &["done", "deferred", "done"]);
    assert_has(&rig.run(&format!("mission diff {id}")).ok(), "+reworked");
}

#[test]
fn a_deferred_round_runs_again_as_the_same_round() {
    let rig = rig();
    let text = format!("+++\nschedule = '* * * * * *'\n+++\n# Nightly\n$ {OUTAGE}; echo two > a.txt");
    let schedule = rig.start("w1", &text);
    let round = schedule + 1;
    rig.until("mission list", |missions| missions.as_array().unwrap().len() > 1);
    rig.ends(round, "done");
    assert_eq!(rig.show(round)["round_of"], schedule);
    assert_checked_after(&rig, round, &["deferred", "done"]);
}
