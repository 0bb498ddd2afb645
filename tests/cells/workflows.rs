//! A real Gateway follows the selected Workflow release, and never in the middle of a task.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::cell::{Cell, say};
use crate::host::Host;
use crate::provider::Provider;
use crate::support::{Outcome, assert_has, eventually};

const SPAWN: &str = r#"CALL: tool_call {"id": "sessions_spawn", "args": {"task": "HOLD: the errand"}}"#;

/// Every release has the same `triage`, and a skill of its own.
fn admit(host: &Host, version: &str) {
    for name in ["triage", &format!("only-in-{version}")] {
        let folder = Path::new("/mnt/skills").join(version).join(name);
        fs::create_dir_all(&folder).unwrap();
        fs::write(
            folder.join("SKILL.md"),
            format!("---\nname: {name}\ndescription: About {name}.\n---\nDo it.\n"),
        )
        .unwrap();
    }
    workflow(host, &format!("admit /mnt/skills/{version} --version {version}"));
}

fn workflow(host: &Host, line: &str) -> String {
    host.opencomb(&["workflow"]).args(line.split(' ')).ok()
}

#[track_caller]
fn standing(host: &Host, what: &str, holds: impl Fn(&Value) -> bool) -> Value {
    let mut last = Value::Null;
    eventually(what, || {
        std::thread::sleep(std::time::Duration::from_millis(100));
        let cell = host.ask(json!({"op": "workflow_list"}))["readers"][0].take();
        if last != cell {
            println!("{what}: {cell}");
        }
        last = cell.clone();
        Some(cell).filter(&holds)
    })
}

#[track_caller]
fn ready_on(host: &Host, version: &str) {
    standing(host, version, |cell| cell["state"] == "READY" && cell["version"] == version);
}

#[track_caller]
fn held_on(host: &Host, version: &str) {
    let held = standing(host, "busy", |cell| cell["detail"].to_string().contains("once its tasks"));
    assert_eq!([&held["state"], &held["version"]], ["NOT_READY", version]);
}

fn linked(cell: &Cell) -> PathBuf {
    fs::read_link(cell.home.join(".opencomb/workflow")).unwrap()
}

/// The instructions of the model's first request that holds `words`.
fn prompt(provider: &Provider, words: &str) -> String {
    let holds = |body: &Value| body["messages"].to_string().contains(words);
    eventually(words, || provider.requests().into_iter().map(|request| request.body).find(holds))["messages"]
        [0]
    .to_string()
}

#[test]
fn a_gateway_lists_a_new_release_at_its_next_turn_and_a_task_keeps_its_own() {
    let Some(host) = Host::enter() else { return };
    let provider = Provider::start();
    let cell = host.add("support", &provider.options());
    ["v1", "v2", "v3", "v4"].into_iter().for_each(|version| admit(&host, version));
    workflow(&host, "select v1");
    assert_has(&workflow(&host, "status"), "NOT_READY  none");
    cell.write("workspace/MEMORY.md", "Likes short answers.");
    let _keeper = cell.keep();
    assert!(cell.log_in("key-of-support").status.success());
    ready_on(&host, "v1");
    let (first, pid) = (linked(&cell), host.report(&cell, "up", |_| true)["pid"].take());
    assert!(!cell.command("touch", &[first.join("triage/x").to_str().unwrap()]).ended().status.success());

    // A turn in flight keeps v1, through two selections, a collection and the supervisor's death.
    let mut pane = cell.chat();
    say(&mut pane, "HOLD: first turn");
    assert_has(&prompt(&provider, "first turn"), "only-in-v1");
    workflow(&host, "select v2");
    workflow(&host, "select v3");
    held_on(&host, "v1");
    host.sh(&format!("kill -KILL {}", host.ask(json!({"op": "status"}))["pid"]));
    assert!(first.join("triage/SKILL.md").is_file());
    host.set_up().ok();
    assert_eq!(workflow(&host, "gc"), "Release v4 is removed.\n");
    held_on(&host, "v1");
    assert!(linked(&cell) == first && first.join("triage/SKILL.md").is_file());

    provider.release();
    pane.sees("first turn released");
    ready_on(&host, "v3");
    say(&mut pane, "SAY: second turn");
    let second = prompt(&provider, "second turn");
    assert!(
        second.contains("only-in-v3")
            && !second.contains("opencomb-release")
            && !second.contains("only-in-v1"),
        "{second}"
    );
    eventually("v1 is collected", || workflow(&host, "gc").contains("v1").then_some(()));
    assert!(!first.exists());

    // An idle Gateway needs no more time than its link takes to move, and loses no message meanwhile.
    let before = linked(&cell);
    workflow(&host, "rollback");
    eventually("the link moves", || (linked(&cell) != before).then_some(()));
    say(&mut pane, "SAY: last turn");
    assert_has(&prompt(&provider, "last turn"), "only-in-v2");

    for name in ["triage", "my-secret"] {
        cell.write(
            &format!("workspace/skills/{name}/SKILL.md"),
            &format!("---\nname: {name}\ndescription: Mine.\n---"),
        );
    }
    let shadowed = standing(&host, "a shadow", |cell| cell["shadowed"] == json!(["triage"]));
    assert!(!shadowed.to_string().contains("my-secret"));
    assert_has(&workflow(&host, "status"), "a personal skill shadows triage");

    host.sh("cd /mnt/skills/v4; mkdir weather; sed s/triage/weather/ triage/SKILL.md > weather/SKILL.md");
    workflow(&host, "admit /mnt/skills/v4 --version v5");
    workflow(&host, "select v5");
    let outranked = standing(&host, "v5", |cell| cell["version"] == "v5");
    assert_eq!(outranked["state"], "NOT_READY");
    assert_has(&outranked["detail"].to_string(), "OpenClaw's own skill replaces weather");
    workflow(&host, "rollback");
    ready_on(&host, "v2");

    // A sub-agent keeps v2, after the turn that started it has ended.
    say(&mut pane, SPAWN).sees("result: ").until("the turn's end", |screen| !screen.contains("Ctrl-C stop"));
    eventually("the sub-agent", || {
        let is_errand = |body: String| body.contains("the errand") && !body.contains("second turn");
        provider
            .requests()
            .iter()
            .any(|request| is_errand(request.body["messages"].to_string()))
            .then_some(())
    });
    let kept = linked(&cell);
    workflow(&host, "select v5");
    workflow(&host, "select v3");
    held_on(&host, "v2");
    assert_eq!((workflow(&host, "gc"), linked(&cell)), (String::new(), kept));
    // Later messages quote the sub-agent's task, so the turn that reads its report may be held too.
    standing(&host, "v3", |cell| {
        provider.release();
        cell["state"] == "READY" && cell["version"] == "v3"
    });

    assert_eq!(host.report(&cell, "up", |_| true)["pid"], pid);
    assert!(provider.requests().iter().all(|request| request.key == "key-of-support"));
    assert_eq!(fs::read_to_string(cell.home.join("workspace/MEMORY.md")).unwrap(), "Likes short answers.\n");
    host.order(&cell, "stop");
    let stopped = standing(&host, "not ready", |cell| cell["state"] == "NOT_READY");
    assert_has(&stopped["detail"].to_string(), "not up");
}
