//! The `acp` brain, with a scripted agent that does what no real one does on demand.

use std::fs;

use serde_json::{Value, json};

use crate::PHARE;
use crate::host::{Host, OPERATRICE};
use crate::support::{Outcome, assert_has};

fn served() -> Host {
    let mut host = Host::owned_by(OPERATRICE);
    host.restart();
    host.program("bin/agent", include_str!("acp_agent.py"));
    host
}

/// `agent` is found on the supervisor's PATH.
fn with_agent(habit: &str) -> Host {
    let host = served();
    host.run(&format!("bee add scribe --brain acp -- agent {habit}")).ok();
    host
}

/// What the agent has been sent since this was last asked.
fn heard(host: &Host) -> Vec<Value> {
    let lines = host.read("scribe", "heard");
    fs::remove_file(host.workspace("scribe").join("heard")).unwrap();
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn methods(heard: &[Value]) -> String {
    heard.iter().filter_map(|message| message["method"].as_str()).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_session_is_loaded_without_its_history_and_a_lost_one_starts_afresh() {
    let host = with_agent("plain");
    host.run("phare add scribe").arg(PHARE).ok();
    host.set("--mcp 'docs=cat -u' --mcp web=http://files.example/mcp").ok();
    assert_has(&host.fly("scribe", "Sort the notes."), "this agent takes none by URL");
    let first = heard(&host);
    assert_eq!(methods(&first), "initialize session/new session/prompt");
    assert_eq!(first[1]["params"]["cwd"], "/workspace");
    let servers = &first[1]["params"]["mcpServers"];
    assert_eq!([&servers[0]["name"], &servers[1]["args"][1]], ["opencomb", "cat -u"]);
    [PHARE, "Sort the notes."].iter().for_each(|part| assert_has(&first[2].to_string(), part));

    assert!(!host.fly("scribe", "Again.").contains("Replayed"));
    let second = heard(&host);
    assert_eq!(methods(&second), "initialize session/load session/prompt");
    assert!(second[2].to_string().contains(PHARE) && !second[2].to_string().contains("> Done."));
    assert_eq!(host.json("cycle show 2")["report"], "Done.");

    host.inside("rm ~/saved").ok();
    assert_has(&host.fly("scribe", "Once more."), "the session is gone");
    let third = heard(&host);
    assert_eq!(methods(&third), "initialize session/load initialize session/new session/prompt");
    assert_has(&third[4].to_string(), "> Done.");
}

#[test]
fn files_and_terminals_are_not_offered_and_are_refused() {
    let host = served();
    host.write("private", "a made-up secret");
    host.run("bee add scribe --brain acp -- agent asks").arg(host.path("")).ok();
    assert_has(&host.fly("scribe", "Go."), "asked the supervisor for `terminal/create`, and is refused");
    let heard = heard(&host);
    assert_eq!(
        heard[0]["params"]["clientCapabilities"],
        json!({"fs": {"readTextFile": false, "writeTextFile": false}, "terminal": false})
    );
    let codes: Vec<_> = heard[3..].iter().map(|answer| answer["error"]["code"].as_i64()).collect();
    assert_eq!(codes, [Some(-32601); 3]);
    assert!(!json!(heard).to_string().contains("made-up secret"));
    assert!(!host.path("written").exists() && !host.path("ran").exists());
}

#[test]
fn a_stop_is_a_cancellation_that_the_agent_answers() {
    let host = with_agent("waits");
    let mission = host.launch("scribe", "Go.");
    host.logs_with(mission, "Waiting.");
    host.run("cycle stop 1").ok();
    let cycle = host.until("cycle show 1", |cycle| cycle["state"] == "stopped");
    assert_has(cycle["report"].as_str().unwrap(), "Saved after session/cancel.");
}

#[test]
fn stray_lines_and_a_huge_update_do_not_end_a_turn() {
    let logs = with_agent("noisy").fly("scribe", "Go.");
    for part in ["A banner.", "an update of over 16 MiB is not shown", "Half a pair: ", "Done."] {
        assert_has(&logs, part);
    }
    assert!(!logs.contains("jsonrpc"), "{logs}");
}

#[test]
fn a_model_is_chosen_among_those_offered() {
    let host = with_agent("plain");
    host.set("--model large").ok();
    host.fly("scribe", "Go.");
    assert_eq!(
        heard(&host)[2]["params"],
        json!({"sessionId": "session #1", "configId": "model", "value": "large"})
    );
    host.set("--model huge").ok();
    assert_has(&host.ends(host.launch("scribe", "Go."), "failed"), "set --model to one of small, large");
}

#[test]
fn each_way_of_failing_is_named() {
    let host = served();
    for (number, (command, cause)) in [
        ("agent locked", "the agent needs a login; give the bee --key or --base-url"),
        ("agent later", "speaks version 2"),
        ("agent dies", "Last words"),
        ("agent dies", "the agent exited with code 7 and gave no result"),
        ("agent endless", "a line of over 16 MiB"),
        ("false", "exited with code 1 before it answered; check the arguments"),
        ("cat", "refused the protocol's greeting"),
        ("seq 1000", "does not speak the Agent Client Protocol"),
    ]
    .into_iter()
    .enumerate()
    {
        host.run(&format!("bee add b{number} --brain acp -- {command}")).ok();
        assert_has(&host.ends(host.launch(&format!("b{number}"), "Go."), "failed"), cause);
    }
    for (flags, cause) in [
        ("", "-- PROGRAM ARG"),
        ("--key other -- agent", "add --base-url"),
        ("--confidential -- agent", "cannot be an ACP agent"),
    ] {
        assert_has(&host.run(&format!("bee add refused --brain acp {flags}")).refused(), cause);
    }
}
