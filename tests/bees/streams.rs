//! Brains that misbehave as agent CLIs have been seen to. A script stands in for Claude Code, which cannot be made to.

use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::Value;

use crate::support::anthropic::{self, say};
use crate::support::{Outcome, Ruche, assert_has, eventually, processes};

const RESULT: &str = r#"echo '{"type":"result","is_error":false,"result":"Done.","total_cost_usd":0.25}'"#;

fn impostor(script: &str) -> Ruche {
    let ruche = Ruche::served();
    ruche.set_secret("anthropic", "made-up");
    ruche.script_bee("scribe", "", script);
    ruche.run("bee set scribe --brain claude").ok();
    ruche
}

#[track_caller]
fn assert_kept(ruche: &Ruche) {
    let cycle = ruche.json("cycle show 1");
    assert_eq!((cycle["report"].as_str(), cycle["cost_usd"].as_f64()), (Some("Done."), Some(0.25)));
}

#[test]
fn a_brain_that_outstays_its_result_is_ended_and_the_result_stands() {
    for stay in ["sleep 70002", "setsid sleep 70002 &"] {
        let ruche = impostor(&format!("{RESULT}; {stay}"));
        ruche.fly("scribe", "Go.");
        assert_kept(&ruche);
        eventually("no sleeper", || (!processes().contains("sleep 70002")).then_some(()));
    }
}

#[test]
fn a_line_of_twenty_megabytes_does_not_hide_the_result() {
    let ruche = impostor(&format!("head -c 20000000 /dev/zero | tr '\\0' x; echo; {RESULT}"));
    assert_has(&ruche.fly("scribe", "Go."), "over 4 MiB is not shown");
    assert_kept(&ruche);
}

#[test]
fn input_larger_than_a_pipe_suits_a_brain_that_reads_it_all_and_one_that_reads_none() {
    for read in ["wc -c", "true"] {
        let ruche = impostor(&format!("{read}; {RESULT}"));
        ruche.fly("scribe", &"A long order. ".repeat(9000));
        assert_kept(&ruche);
    }
}

#[test]
fn parallel_claudes_leave_the_hosts_settings_alone_and_an_empty_file_of_their_own_is_repaired() {
    // Neither is answered until both are running.
    let calls = AtomicUsize::new(0);
    let provider = anthropic::model(false, move |_, _| {
        calls.fetch_add(1, Ordering::SeqCst);
        eventually("the other bee's call", || (calls.load(Ordering::SeqCst) >= 2).then_some(()));
        say("Done.")
    });
    let ruche = Ruche::served();
    let hosts = ruche.home.join(".claude.json");
    fs::write(&hosts, "{}").unwrap();
    // The second is what a read-only bind of that file leaves behind.
    for (bee, mode) in [("a", 600), ("b", 444)] {
        ruche.claude_bee(bee, &provider.url());
        ruche
            .run(&format!("enclos run {bee} -- sh -c ': > ~/.claude.json; chmod {mode} ~/.claude.json'"))
            .ok();
    }
    for (bee, mission) in ["a", "b"].map(|bee| (bee, ruche.launch(bee, "Go."))) {
        assert!(!ruche.ends(mission, "done").contains("corrupt"));
        let own = fs::read(ruche.root.join(".home").join(bee).join(".claude.json")).unwrap();
        assert!(serde_json::from_slice::<Value>(&own).unwrap().is_object());
    }
    assert_eq!(fs::read_to_string(hosts).unwrap(), "{}");
}
