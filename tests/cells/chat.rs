//! One employee's day with a real Gateway, through the chat pane alone.
//! Each step goes on from the last, because they share the Gateway.

use std::fs;

use serde_json::{Value, json};

use crate::cell::{Cell, Running, say};
use crate::host::{Host, NODE, OPENCLAW};
use crate::provider::{Provider, Request};
use crate::support::{Outcome, Terminal, assert_has, eventually};

const FIRST_KEY: &str = "made-up-first-key";
const SECOND_KEY: &str = "made-up-second-key";
const OTHER_KEY: &str = "made-up-key-that-must-stay-unused";

#[test]
fn an_employee_signs_in_chats_and_comes_back() {
    let Some(host) = Host::enter() else { return };
    let provider = Provider::start();
    let cell = host.add("support", &provider.options());
    host.opencomb(&["stop"]).ok();
    let mut pane = cell.chat();
    pane.sees("Your Gateway is stopped").press("written early\r").sees("Not sent");
    drop(pane);

    let keeper = keep_among_other_credentials(&cell);
    let mut pane = cell.chat();
    pane.sees("written early");
    an_empty_credential_needs_a_login(&cell, &mut pane, &provider);
    replies_stream_and_stop(&mut pane, &provider);
    commands_wait_for_approval(&cell, &mut pane);
    let mut pane = a_turn_goes_on_without_the_employee(&cell, pane, &provider);

    host.set_up().ok();
    let report =
        host.report(&cell, "the counts", |report| report["turns"] == 9 && report["failed_turns"] == 1);
    assert_eq!((&report["state"], &report["version"]), (&json!("up"), &json!("2026.9.6")));
    assert!(report["memory_bytes"].as_u64() > Some(100 << 20) && report["up_since"].is_string(), "{report}");
    host.opencomb(&["stop"]).ok();
    host.set_up().ok();
    host.report(&cell, "the same Gateway", |again| again["pid"] == report["pid"]);

    a_restart_is_graceful_and_keeps_the_memory(&host, &cell, &mut pane, &provider);
    a_refused_key_fails_the_turn(&host, &cell, &mut pane, &provider);
    let mut keys: Vec<_> = provider.requests().into_iter().map(|request| request.key).collect();
    keys.dedup();
    assert_eq!(keys, [FIRST_KEY, SECOND_KEY]);

    assert_eq!(pane.press("\x11").exit_code(), Some(0));
    assert_eq!(keeper.stop(), Some(0));
    assert_eq!(cell.processes(), [""; 0]);
    let log = host.log_with(&cell, "gateway stopped");
    for private in ["SAY", "saffron", "made-up"] {
        assert!(!log.contains(private), "{private} in {log}");
    }
}

/// The keeper's own environment, OpenClaw's `.env`, a Codex login and a second profile each offer a key.
fn keep_among_other_credentials(cell: &Cell) -> Running {
    cell.write(".openclaw/.env", &format!("CELL_API_KEY={OTHER_KEY}\nOPENAI_API_KEY={OTHER_KEY}"));
    cell.write("other-codex/auth.json", &json!({"OPENAI_API_KEY": OTHER_KEY}).to_string());
    cell.write("other.json", &fs::read_to_string(cell.config_file()).unwrap());
    let auth = format!("{NODE} {OPENCLAW} models auth");
    let script = format!(
        "echo {OTHER_KEY} | {auth} paste-api-key --provider cell --profile-id cell:other
         {auth} order set --provider cell cell:other"
    );
    let mut by_hand = cell.command("sh", &["-ec", &script]);
    by_hand
        .env("OPENCLAW_CONFIG_PATH", cell.home.join("other.json"))
        .env("OPENCLAW_NO_AUTO_UPDATE", "1")
        .ok();
    let mut keeper = cell.keeper();
    keeper.envs(["CELL_API_KEY", "OPENAI_API_KEY", "CODEX_API_KEY"].map(|name| (name, OTHER_KEY)));
    Running(keeper.env("CODEX_HOME", cell.home.join("other-codex")).spawn().unwrap())
}

fn an_empty_credential_needs_a_login(cell: &Cell, pane: &mut Terminal, provider: &Provider) {
    assert_has(&String::from_utf8_lossy(&cell.log_in(" \n").stderr), "the key is empty");
    pane.sees("● needs login").press("\r").sees("✗");
    assert!(provider.requests().is_empty());
    pane.press("\x0c").sees("API key").paste(FIRST_KEY).sees("••••");
    assert!(!pane.screen().contains(FIRST_KEY));
    pane.press("\r").sees("● ready");
}

fn replies_stream_and_stop(pane: &mut Terminal, provider: &Provider) {
    say(pane.press("\x0e").sees("Hello, support"), "Two lines\nHOLD: some **bold** words")
        .sees("  some bold words");
    provider.release();
    pane.sees("words released").sees("── Two lines");
    say(pane, "HOLD: *never* finished").sees("  never finished").press("\x03").sees("Stopped.");
}

fn commands_wait_for_approval(cell: &Cell, pane: &mut Terminal) {
    let made = |name: &str| cell.home.join("workspace").join(name).exists();
    // A directive in a message must not lift the Cell's policy.
    say(pane.press("\x0e").sees("Hello"), "Commands /exec security=full ask=off\nRUN: touch denied");
    pane.sees("Ctrl-Y to review").press("\x19").sees("$ touch denied").press("n").sees("result: ");
    assert!(!made("denied"));

    cell.write("workspace/job.sh", "setsid -f sleep 86399 >&- 2>&-; env > seen; id -un | tr a-z A-Z");
    say(pane, "RUN: sh job.sh");
    pane.sees("Ctrl-Y to review").press("\x19").sees("allow once").press("y").sees("result: SUPPORT");
    let environment = fs::read_to_string(cell.home.join("workspace/seen")).unwrap();
    assert!(!environment.contains("CODEX_HOME") && !environment.contains(&cell.token()), "{environment}");

    say(pane, r#"CALL: write {"path": "MEMORY.md", "content": "The launch colour is saffron."}"#);
    eventually("the memory", || made("MEMORY.md").then_some(()));
}

fn a_turn_goes_on_without_the_employee(cell: &Cell, mut pane: Terminal, provider: &Provider) -> Terminal {
    say(&mut pane, "RUN: printf 'ran-%s' later | tee later").sees("Ctrl-Y to review");
    drop(pane);
    let mut pane = cell.chat();
    pane.sees("Ctrl-Y to review").press("\x19").sees("allow once").press("y").sees("result: ran-later");

    say(&mut pane, "HOLD: *working* alone").sees("  working alone");
    drop(pane);
    provider.release();
    let mut pane = cell.chat();
    pane.sees("working alone released");
    pane.press("\x0f").sees("Two lines").press("j\r").sees("some bold words released");
    say(&mut pane, "SAY: *back* again").sees("  back again");
    pane
}

fn a_restart_is_graceful_and_keeps_the_memory(
    host: &Host,
    cell: &Cell,
    pane: &mut Terminal,
    provider: &Provider,
) {
    let has_leftover = || cell.processes().contains(&"sleep 86399".to_owned());
    assert!(has_leftover());
    say(pane, "HOLD: *through* a restart").sees("  through a restart");
    host.order(cell, "restart");
    host.log_with(cell, "received SIGTERM");
    provider.release();
    pane.sees("○ offline").sees("● ready").sees("through a restart released");
    assert!(!has_leftover());

    // OpenClaw gives a search up after 30 s, which its first can take on a busy host, and then rests it for a minute.
    eventually("a search that finds the memory", || {
        let result = search_memory(pane, provider);
        println!("{result}");
        result.contains("is saffron").then_some(())
    });
    pane.sees("result: ");
}

fn search_memory(pane: &mut Terminal, provider: &Provider) -> String {
    let results = |request: &Request| -> Vec<String> {
        let messages = request.body["messages"].as_array().into_iter().flatten();
        messages.filter(|message| message["role"] == "tool").map(Value::to_string).collect()
    };
    let earlier = provider.requests().len();
    say(pane, r#"CALL: tool_call {"id": "memory_search", "args": {"query": "launch colour"}}"#);
    eventually("the search's result", || {
        let turn: Vec<_> = provider.requests()[earlier..].iter().map(results).collect();
        let known = turn.first()?.len();
        turn.iter().rev().find_map(|results| results.get(known..)?.last().cloned())
    })
}

fn a_refused_key_fails_the_turn(host: &Host, cell: &Cell, pane: &mut Terminal, provider: &Provider) {
    pane.until("an idle pane", |screen| !screen.contains("Ctrl-C stop"));
    provider.revoke(FIRST_KEY);
    say(pane.press("\x0e").sees("Hello"), "SAY: anything").sees("✗").sees("● needs login");
    host.report(cell, "needs login", |report| report["needs_login"] == true);
    host.alert_with("login");

    let login = cell.log_in(&format!("{SECOND_KEY}\n"));
    assert!(login.status.success(), "{login:?}");
    host.report(cell, "a login", |report| report["needs_login"] == false);
    host.alert_with("this is mended");
    say(pane, "SAY: *signed* in again").sees("  signed in again").sees("● ready");
}
