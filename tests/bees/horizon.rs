//! Memory over many cycles: Phares, compaction, the cut and the archive.

use serde_json::Value;

use crate::support::anthropic::{self, bash, say};
use crate::support::{Outcome, Ruche, WAIT, assert_has};

const PHARE: &str = "Ne pousse jamais sur « main » : 日本語.";

/// A bee whose reports have 40 characters, and whose Vif holds two of them.
fn reporter(summariser: &str) -> Ruche {
    let ruche = Ruche::served();
    ruche.configure("horizon.vif 100, horizon.recit 60");
    let script = format!(
        "if [ \"$OPENCOMB_TASK\" = summarise ]; then {summariser}; exit; fi
         cat > input; cp \"$OPENCOMB_INSTRUCTIONS\" told; echo >> runs
         echo \"Été numéro $(wc -l < runs): éééééééééééééééééééééééééé\""
    );
    ruche.script_bee("scribe", "", &script);
    ruche.run("phare add scribe").arg(PHARE).ok();
    ruche
}

fn sources(zone: &Value) -> Vec<&str> {
    zone["entries"].as_array().unwrap().iter().map(|entry| entry["source"].as_str().unwrap()).collect()
}

#[test]
fn a_phare_sent_during_a_tool_call_is_in_the_next_request_and_outlives_a_compaction() {
    let ruche = Ruche::served();
    ruche.configure("horizon.vif 60");
    let provider = anthropic::model(false, |request, number| match number {
        _ if request.system().contains("You keep the memory") => say("I sorted the notes, twice."),
        0 => bash(WAIT),
        _ => say(format!("Report {number}: the notes are in good order.")),
    });
    ruche.claude_bee("scribe", &provider.url());
    let mission = ruche.launch("scribe", "+++\ncycles = 3\n+++\nSort the notes.");
    ruche.logs_with(mission, "Bash  until");
    ruche.run("phare add --all").arg(PHARE).ok();
    assert_eq!(ruche.json("phare list")[0]["state"], "queued");
    ruche.release("scribe");
    assert_has(&ruche.ends(mission, "done"), "Phare 1 is delivered");
    assert_eq!(ruche.json("phare list")[0]["state"], "delivered");

    let requests = provider.requests();
    let [first, next, resumed, summary, fresh, ..] = &requests[..] else { panic!("{requests:?}") };
    assert!(!first.body.to_string().contains(PHARE));
    [next, resumed].iter().for_each(|request| assert_has(&request.messages(), PHARE));
    assert_has(&fresh.system(), PHARE);
    assert_eq!(resumed.messages().matches("Report 1").count(), 1, "a resumed session gets only what is new");
    assert!(summary.body["tools"].is_null() && summary.messages().contains("> Report 1"));
    assert_has(&fresh.messages(), "> I sorted the notes, twice.");
    assert_has(&fresh.messages(), "> Report 2");
    assert!(!fresh.messages().contains("Report 1") && !fresh.messages().contains("until rm go"));
}

#[test]
fn a_session_that_is_too_long_or_lost_gives_way_to_the_horizon() {
    let ruche = Ruche::served();
    let provider = anthropic::model(false, |_, number| say(format!("Report {number}.")));
    ruche.claude_bee("scribe", &provider.url());
    ruche.fly("scribe", "First.");
    ruche.run("enclos run scribe -- sh -c 'rm -r ~/.claude/projects'").ok();
    assert_has(&ruche.fly("scribe", "Second."), "the session is gone");
    assert_eq!(ruche.json("horizon show scribe")["next"]["resumes"], true);
    ruche.configure("horizon.session 100").fly("scribe", "Third.");
    for (number, request) in provider.requests().iter().enumerate().skip(1) {
        assert_has(&request.messages(), &format!("> Report {}.", number - 1));
        assert!(!request.messages().contains("\"assistant\""));
    }
}

#[test]
fn the_bees_own_brain_folds_the_overflow_with_no_tool_and_no_egress() {
    let summariser = r#"
        token=${http_proxy#*bee:}; door=${token#*@}
        curl -s --noproxy '*' -H "x-api-key: ${token%@*}" -d '{"tool":"finish"}' "$door/tool" >&2; echo >&2
        curl -s http://127.0.0.2:9 >&2
        echo "I flew $(grep -o 'numéro .' | tr '\n' ' ')""#;
    let ruche = reporter(summariser);
    ruche.run("bee set scribe --allow 127.0.0.2:9").ok();
    ruche.fly("scribe", "+++\ncycles = 4\n+++\nGo.");
    let horizon = ruche.json("horizon show scribe");
    assert_eq!(horizon["recit"]["entries"][0]["text"], "I flew numéro 1 numéro 2");
    assert_eq!((sources(&horizon["vif"]), &horizon["vif"]["used"]), (vec!["cycle 3", "cycle 4"], &80.into()));
    assert_eq!(horizon["compactions"][0]["added"][0], "I flew numéro 1 numéro 2");
    assert_has(&ruche.read("scribe", "input"), "> I flew numéro 1");
    let log = ruche.run("horizon logs scribe").ok();
    assert_has(&log, "a summariser has no tools");
    assert_has(&log, "egress refused  127.0.0.2:9");
    assert_eq!(ruche.alerts(), "[]");
}

#[test]
fn a_summariser_that_fails_hangs_or_says_nothing_or_too_much_gives_way_to_the_cut() {
    for (summariser, cause) in [
        ("false", "exited with code 1"),
        ("sleep 9999", "ran past"),
        ("echo", "answered nothing"),
        ("seq 99", "answered more"),
    ] {
        let ruche = reporter(summariser);
        if cause == "ran past" {
            ruche.configure("horizon.summary_seconds 1");
        }
        ruche.fly("scribe", "+++\ncycles = 4\n+++\nGo.");
        let horizon = ruche.json("horizon show scribe");
        assert_eq!((sources(&horizon["vif"]), &horizon["dropped"]), (vec!["cycle 3", "cycle 4"], &2.into()));
        assert_eq!(horizon["recit"]["used"], 0);
        assert_has(&ruche.alerts(), cause);
        assert_has(&ruche.read("scribe", "told"), PHARE);
        assert_eq!(ruche.json("horizon search scribe 'ETE num' 1")[0]["source"], "cycle 1");
    }
}

#[test]
fn the_preview_is_the_very_text_that_the_next_cycle_gets() {
    let ruche = reporter("echo Earlier.");
    ruche.fly("scribe", "+++\ncycles = 3\n+++\nGo.");
    ruche.run("bee pause scribe").ok();
    let mission = ruche.launch("scribe", "Go again.");
    let next = &ruche.json("horizon show scribe")["next"];
    ruche.run("bee resume scribe").ok();
    ruche.ends(mission, "done");
    assert_eq!(
        [&next["instructions"], &next["input"]],
        [&ruche.read("scribe", "told"), &ruche.read("scribe", "input")]
    );
}

#[test]
fn a_phare_that_does_not_fit_is_refused_and_one_can_be_withdrawn_mid_cycle() {
    let ruche = Ruche::served();
    ruche.configure("horizon.phares 10");
    let look = format!("echo waiting; {WAIT}; \"$OPENCOMB\" tool news; cp \"$OPENCOMB_INSTRUCTIONS\" told");
    ruche.script_bee("scribe", "", &look);
    ruche.run("phare add --all éééééé").ok();
    assert_has(&ruche.run("phare add scribe 12345").refused(), "only 4 of 10 are free");
    assert_has(&ruche.run("config set horizon.phares 5").refused(), "take 6 characters");
    let mission = ruche.launch("scribe", "Go.");
    ruche.logs_with(mission, "waiting");
    ruche.run("phare remove 1").ok();
    ruche.run("phare add scribe 12345").ok();
    ruche.release("scribe");
    assert_has(&ruche.ends(mission, "done"), "Phare 2 is delivered");
    let told = ruche.read("scribe", "told");
    assert_has(&told, "no longer binds you:\n- éééééé");
    assert_has(&told, "from now on:\n- 12345");
}

#[test]
fn an_archive_is_its_bees_alone_and_a_query_is_only_words() {
    let ruche = Ruche::served();
    ruche.script_bee("scribe", "", "\"$OPENCOMB\" tool search kumquat");
    ruche.script_bee("veille", "", "\"$OPENCOMB\" tool search kumquat");
    ruche.run("bee feed scribe --public").arg(ruche.write("page", "A \"kumquat\" OR NEAR(x)")).ok();
    assert_has(&ruche.fly("scribe", "Look."), "(public origin)");
    assert_has(&ruche.fly("veille", "Look."), "Nothing in your archive");
    for words in ["\"kumquat", "NEAR(x) OR", "kumq*"] {
        assert_has(&ruche.run("horizon search scribe").arg(words).ok(), "fed by");
    }
    assert_eq!(ruche.run("horizon search scribe 'bee:veille ^ {'").ok(), "");
    ruche.run("bee remove scribe").ok();
    ruche.script_bee("scribe", "", "true");
    assert_eq!(ruche.run("horizon search scribe kumquat").ok(), "");
}

#[test]
fn a_brain_that_lives_in_its_workspace_summarises_from_a_copy_and_a_backlog_refuses_more() {
    let ruche = Ruche::served();
    ruche.configure("horizon.vif 10").run("bee add scribe --brain command -- sh ./brain").ok();
    std::fs::write(ruche.workspace("scribe").join("brain"), "touch ran; grep -c '^## '").unwrap();
    ruche.run("bee pause scribe").ok();
    let mut feed = ruche.run("bee feed scribe");
    feed.arg(ruche.write("note", "0123456789"));
    (0..6).for_each(|_| drop(feed.ok()));
    assert_has(&feed.refused(), "has yet to fold");
    ruche.run("bee resume scribe").ok();
    let horizon = ruche.until("horizon show scribe", |horizon| horizon["waiting"] == 0);
    assert_eq!(horizon["recit"]["entries"][0]["text"], "5");
    assert!(!ruche.workspace("scribe").join("ran").exists());
}
