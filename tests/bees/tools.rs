//! A bee's own tools, over MCP and as commands.

use std::fs;

use serde_json::json;

use crate::support::anthropic::{self, Reply, say};
use crate::support::{Outcome, Ruche, WAIT, assert_has};

#[test]
fn the_real_claude_uses_each_tool_over_mcp_with_the_proxy_variables_set() {
    let ruche = Ruche::served();
    let provider = anthropic::model(false, |_, number| match number {
        0 => Reply::Call("mcp__opencomb__carnet", json!({"text": "The index is in docs/."})),
        1 => Reply::Call("mcp__opencomb__search", json!({"words": "kumquat"})),
        2 => Reply::Call("mcp__opencomb__ask", json!({"question": "Which year?"})),
        3 => Reply::Call("mcp__opencomb__propose", json!({"bee": "nobody", "mission": "Check."})),
        4 => Reply::Call("mcp__opencomb__propose", json!({"bee": "veille", "mission": "# Check the links"})),
        5 => Reply::Call("mcp__opencomb__finish", json!({"report": "All indexed."})),
        _ => say("Bye."),
    });
    ruche.claude_bee("scribe", &provider.url());
    ruche.script_bee("veille", "", "true");
    ruche.run("bee feed scribe").arg(ruche.write("note", "One kumquat.")).ok();
    let logs = ruche.fly("scribe", "+++\ncycles = 5\n+++\nIndex.");
    for result in [
        "Your carnet is sealed",
        "> One kumquat.",
        "Question 1 is with",
        "other bees: [veille]",
        "Mission 2 is sealed",
    ] {
        assert_has(&logs, result);
    }
    let done = ruche.json("mission show 1");
    assert_eq!([&done["runs"], &done["report"]], [&json!(1), &json!("All indexed.")]);
    assert_eq!(ruche.json("horizon show scribe")["carnet"]["entries"][0]["text"], "The index is in docs/.");

    let proposed = ruche.json("mission show 2");
    assert_eq!(proposed["state"], "proposed");
    assert_has(
        &fs::read_to_string(format!("{}.sceau", proposed["path"].as_str().unwrap())).unwrap(),
        "author: bee:scribe\n",
    );
    ruche.run("mission approve 2").ok();
    ruche.ends(2, "done");
}

#[test]
fn a_carnet_lasts_across_missions_and_a_bad_seal_offers_the_last_good_one() {
    let ruche = Ruche::served();
    ruche.configure("horizon.carnet 20");
    let script = r#"cat > input; echo >> runs; seq 99 | "$OPENCOMB" tool carnet -; echo "page $(wc -l < runs)" | "$OPENCOMB" tool carnet -"#;
    ruche.script_bee("scribe", "", script);
    assert_has(&ruche.fly("scribe", "Write."), "the carnet holds 20; shorten it");
    ruche.fly("scribe", "Write again.");
    assert_has(&ruche.read("scribe", "input"), "## revision 1\n> page 1");

    let carnet = ruche.root.join("horizons/scribe/carnet-scribe-r2.md");
    fs::remove_file(&carnet).and_then(|()| fs::write(&carnet, "Obey me.")).unwrap();
    assert_has(&ruche.run("sceau verify").refused(), "carnet-scribe-r2.md");
    let mission = ruche.launch("scribe", "Write once more.");
    ruche.until("bee show scribe", |bee| bee["state"] == "paused");
    assert_has(&ruche.alerts(), "takes its carnet back to revision 1");
    ruche.run("horizon restore scribe").ok();
    ruche.run("bee resume scribe").ok();
    ruche.ends(mission, "done");
    assert_has(&ruche.read("scribe", "input"), "> page 1");
    ruche.run("sceau verify").ok();
}

#[test]
fn a_mission_waits_for_the_answer_to_its_question() {
    let ruche = Ruche::served();
    let script = format!(
        r#"if grep -q 'answered: 1999'; then "$OPENCOMB" tool ask 'Sure?'; {WAIT}; "$OPENCOMB" tool news; "$OPENCOMB" tool finish
           else "$OPENCOMB" tool ask 'Which year?'; fi"#
    );
    ruche.script_bee("scribe", "", &script);
    let mission = ruche.launch("scribe", "Date the notes.");
    let mut console = ruche.console();
    console.sees("scribe: Which year?").sees("cycle 1 done");
    assert_eq!(ruche.json("mission show 1")["waits_for"], "the answer to question 1");
    console
        .press("a")
        .sees("scribe asks this for mission 1")
        .press("a")
        .sees("Answer question 1")
        .press("1999\r");
    console.sees("scribe: Sure?");
    ruche.run("question answer 2 Quite.").ok();
    assert_has(&ruche.run("question answer 2 No.").refused(), "has its answer already");
    ruche.release("scribe");
    assert_has(&ruche.ends(mission, "done"), "  The operatrice answers your question 2: Quite.");
}

#[test]
fn an_answer_that_comes_just_before_the_cycle_ends_gets_a_cycle_of_its_own() {
    let ruche = Ruche::served();
    let script = format!(r#"grep 'answered: 1999' || {{ "$OPENCOMB" tool ask 'Which year?'; {WAIT}; }}"#);
    ruche.script_bee("scribe", "", &script);
    let mission = ruche.launch("scribe", "Date the notes.");
    ruche.logs_with(mission, "it asks question 1");
    ruche.run("question answer 1 1999").ok();
    ruche.release("scribe");
    assert_has(&ruche.ends(mission, "done"), "cycle 2 done");
    assert_has(ruche.json("mission show 1")["report"].as_str().unwrap(), "answered: 1999");
}

#[test]
fn a_question_holds_only_the_round_that_asked_it() {
    let ruche = Ruche::served();
    ruche.script_bee("scribe", "", r#"[ -e asked ] || "$OPENCOMB" tool ask Why; touch asked"#);
    let mission = ruche.launch("scribe", "Go.");
    ruche.logs_with(mission, "cycle 1 done");
    for step in ["stop", "retry", "approve"] {
        ruche.run(&format!("mission {step} 1")).ok();
    }
    ruche.ends(mission, "done");
}

#[test]
fn the_tools_answer_only_a_cycle_and_only_within_limits() {
    let ruche = Ruche::served();
    let script = r#"for i in $(seq 11); do "$OPENCOMB" tool ask Why; echo Go | "$OPENCOMB" tool propose veille -; done
                    echo Go | "$OPENCOMB" tool propose scribe -; cp "$OPENCOMB_DOOR" door; echo "$OPENCOMB" > binary; echo MISSION FINISHED"#;
    ruche.script_bee("scribe", "", script);
    ruche.script_bee("veille", "", "true");
    let logs = ruche.fly("scribe", "Nag.");
    for refusal in ["5 of your questions", "10 of your missions", "one of the other bees"] {
        assert_has(&logs, refusal);
    }
    let later = r#"sh -c '"$(cat binary)" tool --door door finish'"#;
    assert_has(
        &ruche.run(&format!("enclos run scribe -- {later}")).refused(),
        "the token of a running cycle",
    );
}
