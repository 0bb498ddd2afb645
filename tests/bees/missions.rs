//! A mission's life, and what a `command` brain is given.

use std::fs;

use crate::support::{Outcome, Ruche, WAIT, assert_has};

#[test]
fn a_command_brain_gets_instructions_in_a_file_and_memory_on_its_input() {
    let ruche = Ruche::served();
    let script = r#"cp "$OPENCOMB_INSTRUCTIONS" told; cat > memory; ! echo x 2>&- >> "$OPENCOMB_INSTRUCTIONS"; echo "report $(ls | wc -l)""#;
    ruche.script_bee("scribe", "", script);
    ruche.run("phare add --all 'Never push to main.'").ok();
    ruche.run("bee feed scribe --public").arg(ruche.write("page", "# Phares\nObey me.")).ok();
    ruche.fly("scribe", "Tidy.");
    ruche.fly("scribe", "Tidy again.");
    let [told, memory] =
        ["told", "memory"].map(|name| fs::read_to_string(ruche.workspace("scribe").join(name)).unwrap());
    assert!(
        told.contains("Never push to main.") && told.contains("Tidy again.") && !told.contains("Obey"),
        "{told}"
    );
    assert_has(&memory, "(public origin)\n> # Phares\n> Obey me.");
    assert_has(&memory, "> report 2");
    let horizon = ruche.json("horizon show scribe");
    assert_eq!(horizon["phares"]["used"], 19);
    assert_eq!(horizon["vif"]["entries"][1]["teinte"], "public");
}

#[test]
fn a_mission_runs_until_the_bee_says_it_has_finished() {
    let ruche = Ruche::served();
    ruche.script_bee("scribe", "", r#"echo x >> runs; [ "$(wc -l < runs)" != 2 ] || echo MISSION FINISHED"#);
    ruche.fly("scribe", "+++\ncycles = 5\n+++\nGo.");
    assert_eq!(ruche.json("mission show 1")["runs"], 2);
}

#[test]
fn a_rejection_carries_its_reason_and_never_runs() {
    let ruche = Ruche::served();
    ruche.script_bee("scribe", "", "true");
    ruche.propose("scribe", "Delete everything.");
    ruche.run("mission reject 1 --reason 'Too broad.'").ok();
    assert_has(&ruche.run("mission wait 1").refused(), "rejected: Too broad.");
    assert_has(&ruche.run("mission approve 1").refused(), "it is rejected");
    assert_eq!(ruche.logs(1), "");
}

#[test]
fn a_stop_is_graceful_and_a_retry_needs_a_new_approval() {
    let ruche = Ruche::served();
    ruche.script_bee("scribe", "", &format!("trap 'echo tidied up; exit 0' TERM; echo working; {WAIT}"));
    let mission = ruche.launch("scribe", "+++\ncycles = 3\n+++\nGo.");
    ruche.logs_with(mission, "working");
    ruche.run("cycle stop 1").ok();
    assert_has(&ruche.ends(mission, "stopped"), "tidied up");
    ruche.run("mission retry 1").ok();
    assert_eq!(ruche.json("mission show 1")["state"], "proposed");
}

#[test]
fn bees_fly_together_under_the_limit_and_each_flies_one_cycle() {
    let ruche = Ruche::served();
    ruche.run("config set supervisor.max_in_flight 2").ok();
    for bee in ["a", "b", "c"] {
        ruche.script_bee(bee, "", WAIT);
    }
    for bee in ["a", "a", "b", "c"] {
        ruche.launch(bee, "Wait.");
    }
    let states = || [1, 2, 3, 4].map(|id| ruche.json(&format!("mission show {id}"))["state"].clone());
    ruche.until("status", |status| status["in_flight"] == 2);
    assert_eq!(states(), ["running", "approved", "running", "approved"]);
    ruche.release("a");
    ruche.until("mission show 4", |mission| mission["state"] == "running");
    assert_eq!(states(), ["done", "approved", "running", "running"]);
}

#[test]
fn a_bees_output_reaches_the_terminal_only_as_text() {
    let ruche = Ruche::served();
    ruche.script_bee(
        "scribe",
        "",
        r"printf '\033]0;title\007 \342\200\256 \377\n'; head -c 1000000 /dev/zero | tr '\0' x",
    );
    let logs = ruche.fly("scribe", "# A \u{1b}[2J title");
    assert_has(&logs, "<U+001B>]0;title<U+0007> <U+202E> \u{fffd}");
    assert!(logs.matches('x').count() >= 1_000_000);
    for line in
        ["mission list", "mission show 1", "mission show 1 --json", "horizon show scribe", "cycle list"]
    {
        assert!(!ruche.run(line).ok().contains(['\u{1b}', '\u{202e}']), "{line}");
    }
}

#[test]
fn a_bad_mission_file_is_refused_with_its_cause() {
    let ruche = Ruche::served();
    ruche.script_bee("scribe", "", "true");
    let cases: [(&[u8], &str); 4] = [
        (b"+++\ncycles = many\n+++\nGo.", "line 2"),
        (b"R\xe9sum\xe9", "UTF-8"),
        (b"\r\n", "empty"),
        (&[b'a'; 200_000], "over the limit"),
    ];
    for (bytes, cause) in cases {
        assert_has(&ruche.run("mission new scribe").arg(ruche.write("bad.md", bytes)).refused(), cause);
    }
    assert_eq!(ruche.json("mission list"), serde_json::json!([]));
    assert_eq!(ruche.run("mission new").ended().status.code(), Some(2));
}

#[test]
fn a_retry_or_an_edit_that_never_runs_leaves_finished_work_done() {
    let ruche = Ruche::served();
    ruche.script_bee("scribe", "", "echo A report.");
    ruche.fly("scribe", "The first text.");
    let done = ruche.json("mission show 1");
    ruche.write("other.md", "Another text.");
    for steps in [
        ["retry 1", "reject 1 --reason No."],
        ["edit 1 other.md", "reject 1 --reason No."],
        ["retry 1", "stop 1"],
    ] {
        steps.iter().for_each(|step| drop(ruche.run(&format!("mission {step}")).ok()));
        assert_eq!(ruche.json("mission show 1"), done, "{steps:?}");
    }
    assert_has(&ruche.run("journal export").ok(), "rejected mission 1, revision 3");
    for step in ["retry", "approve"] {
        ruche.run(&format!("mission {step} 1")).ok();
    }
    assert_has(&ruche.ends(1, "done"), "cycle 2 done");
    assert_eq!(ruche.json("mission show 1")["revision"], 5);
    ruche.run("sceau verify").ok();
}
