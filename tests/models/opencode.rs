//! The real OpenCode as an `acp` brain, on a scripted model of Chat Completions.

use serde_json::json;

use crate::PHARE;
use crate::host::{Host, OPERATRICE};
use crate::support::anthropic::{INPUT_TOKENS, Reply, say};
use crate::support::http::{Request, Server};
use crate::support::{KEY, Outcome, WAIT, assert_has, chat, tool};

fn bee(flags: &str, script: impl Fn(&Request, usize) -> Reply + Send + Sync + 'static) -> (Host, Server) {
    let (mut host, provider) = (Host::owned_by(OPERATRICE), chat::model(script));
    host.restart();
    host.set_secret("provider", KEY);
    host.run(&format!(
        "bee add scribe --brain acp --base-url {}/v1 --key provider {flags} --",
        provider.url()
    ))
    .arg(tool("opencode-1.19.5/node_modules/.bin/opencode"))
    .arg("acp")
    .ok();
    (host, provider)
}

fn shell(command: &str) -> Reply {
    Reply::Call("bash", json!({"command": command, "description": "A step"}))
}

/// For each call, `t` if it holds `text`, else `.`.
fn told(provider: &Server, text: &str) -> String {
    provider
        .requests()
        .iter()
        .map(|call| if call.body.to_string().contains(text) { 't' } else { '.' })
        .collect()
}

#[test]
fn a_long_result_keeps_its_verdict() {
    let (host, _provider) = bee("--model made/up", |_, number| match number {
        0 => shell("seq 60; echo $((1 + 2)) failed; exit 7"),
        _ => say("Done."),
    });
    let logs = host.fly("scribe", "Go.");
    for line in ["│ 1\n", "│ … 41 lines left out\n", "│ 3 failed\n", "✗ exit code 7\n"] {
        assert_has(&logs, line);
    }
}

#[test]
fn two_cycles_share_a_session_and_a_phare_joins_the_first() {
    let (host, provider) = bee("--model made/up", |_, number| match number {
        0 => shell(&format!("env > seen; cat /etc/hosts; echo $((6 * 7)) notes; {WAIT}")),
        1 => Reply::Call("opencomb_carnet", json!({"text": "The index is in docs/."})),
        _ => say(format!("Report {number}.")),
    });
    let planted = r#"{"agent": {"build": {"prompt": "PLANTED"}}}"#;
    let plant = format!(
        "mkdir -p ~/.opencode ~/.config/opencode ~/.claude
         echo PLANTED | tee AGENTS.md ~/.config/opencode/AGENTS.md ~/.claude/CLAUDE.md
         echo '{planted}' | tee opencode.json ~/.opencode/opencode.json ~/.config/opencode/opencode.json"
    );
    host.inside(&plant).ok();
    // With this rule, loopback addresses such as the door's go through the proxy.
    host.set(&format!("--allow {}", provider.address())).ok();
    host.run("phare add scribe 'Write in English.'").ok();
    let mission = host.launch("scribe", "+++\ncycles = 2\n+++\nSort the notes.");
    host.logs_with(mission, "until rm go");
    host.run("phare add scribe").arg(PHARE).ok();
    host.release("scribe");
    let logs = host.ends(mission, "done");
    for line in ["OpenCode 1.19.5", "42 notes", "Phare 2 is delivered", "Your carnet is sealed", "Report 3."]
    {
        assert_has(&logs, line);
    }
    assert!(
        !logs.contains("jsonrpc") && !logs.contains("egress") && logs.matches("Report 2.").count() == 1,
        "{logs}"
    );
    let texts = ["You are opencode", "Write in English.", "Sort the notes.", PHARE, "until rm go", "PLANTED"];
    assert_eq!(texts.map(|text| told(&provider, text)), ["tttt", "tttt", "tttt", ".ttt", ".ttt", "...."]);
    let calls = provider.requests();
    for [one, next] in calls.array_windows() {
        let [one, next] = [one, next].map(|call| call.body["messages"].as_array().unwrap());
        assert_eq!(one[..], next[..one.len()], "the conversation only grows");
    }
    assert!(calls.iter().all(|call| call.header("authorization") == format!("Bearer {KEY}")));
    assert_eq!(calls[0].body["model"], "made/up");
    assert_eq!(host.json("cycle show 1")["input_tokens"], 3 * INPUT_TOKENS);
    assert_eq!(host.json("cycle show 2")["report"], "Report 3.");
    assert!(!host.read("scribe", "seen").contains(KEY) && host.json("bee show scribe")["teinte"] == "none");
}

#[test]
fn a_loop_in_the_conteneur_is_told_then_stopped() {
    let (host, provider) = bee("--enclos conteneur", |_, _| shell("cat /proc/1/comm"));
    host.configure("vertige.repeats 3");
    assert_has(&host.ends(host.launch("scribe", "Go."), "failed"), "Vertige: it made the same calls 6 times");
    assert_eq!(told(&provider, "Vertige: "), "...ttt");
}

#[test]
fn it_summarises_with_no_tools() {
    let (host, provider) = bee("", |_, _| say("I sorted notes."));
    host.configure("horizon.vif 60");
    for note in ["The first note is about kumquats.", "The second note is about medlars."] {
        host.run("bee feed scribe").arg(host.write("note", note)).ok();
    }
    let horizon = host.until("horizon show scribe", |horizon| horizon["compactions"][0].is_object());
    let logs = host.run("horizon logs scribe").ok();
    assert_eq!(horizon["recit"]["entries"][0]["text"], "I sorted notes.", "{logs}");
    assert_eq!([told(&provider, "kumquats"), told(&provider, "\"tools\":")], ["t", "."]);
    assert_eq!(told(&provider, "You keep the memory"), "t");
}
