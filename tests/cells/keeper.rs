//! What goes wrong with Gateways: slow starts, bad configuration, a taken port, leftovers, shared files.
//! Only the twenty restarts use a stand-in for OpenClaw; `chat` restarts the real one.

use std::fs;
use std::net::TcpListener;
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};
use tokio_tungstenite::tungstenite::{Message, accept};

use crate::cell::say;
use crate::host::{Host, NODE};
use crate::provider::Provider;
use crate::support::{Outcome, assert_has, eventually, wait};

fn is(state: &str) -> impl Fn(&Value) -> bool {
    move |report| report["state"] == state
}

#[test]
fn a_slow_gateway_is_waited_for_and_two_cells_keep_their_files_and_policies() {
    let Some(host) = Host::enter() else { return };
    let provider = Provider::start();
    let slow = host.add("ios-dev", &[&provider.options()[..], &["--commands", "allow"]].concat());
    let quick = host.add("support", &[&provider.options()[..], &["--commands", "deny"]].concat());
    slow.before_node(r#"[ "$2" != gateway ] || sleep 60"#);
    let _keepers = [slow.keep(), quick.keep()];
    let first = host.report(&slow, "a pid", |report| report["pid"].is_number());
    for cell in [&quick, &slow] {
        assert!(cell.log_in(cell.name).status.success());
    }
    let up = host.report(&slow, "up", is("up"));
    assert_eq!((&up["pid"], &up["restarts"]), (&first["pid"], &json!(0)));

    let command = "RUN: touch /tmp/by-$USER; mktemp";
    say(&mut slow.chat(), command).sees("result: /home/ios-dev/.opencomb/tmp/");
    say(&mut quick.chat(), command).sees("result: ");
    assert!(fs::exists("/tmp/by-ios-dev").unwrap() && !fs::exists("/tmp/by-support").unwrap());

    for cell in [&slow, &quick] {
        assert!(cell.home.join(".opencomb/gateway.log").is_file());
        let find = |tests: &[&str]| {
            Command::new("find")
                .args(["/tmp", "-maxdepth", "1", "-uid", &cell.uid.to_string()])
                .args(tests)
                .ok()
        };
        assert_eq!(find(&["-perm", "/077"]), "", "others can reach these");
        // A name without the uid goes to whoever starts first, so nothing may be kept under one.
        assert_eq!(find(&["-not", "-name", &format!("*{}", cell.uid), "-not", "-empty"]), "");
        assert!(!cell.processes().concat().contains(&cell.token()));
    }
}

#[test]
fn a_configuration_error_is_named_and_never_retried() {
    let Some(host) = Host::enter() else { return };
    let cell = host.add("support", &Provider::start().options());
    let config = fs::read_to_string(cell.config_file()).unwrap();
    fs::write(cell.config_file(), config.replacen('{', r#"{"misspelt": 1,"#, 1)).unwrap();
    let _keeper = cell.keep();

    let down = host.report(&cell, "down", is("down"));
    assert_has(down["detail"].as_str().unwrap(), "misspelt");
    assert_eq!(down["restarts"], 0);
    host.alert_with("refuses its configuration");
    cell.chat().sees("Your Gateway is down");
    assert_has(&cell.keeper().refused(), "already has a keeper");
    assert_has(&host.opencomb(&["keeper"]).refused(), "uid 0 has no Cell");
}

#[test]
fn a_taken_port_gets_no_token_and_its_holder_is_named() {
    let Some(host) = Host::enter() else { return };
    let cell = host.add("support", &Provider::start().options());
    let (impostor, heard) =
        (TcpListener::bind(("127.0.0.1", cell.port)).unwrap(), Arc::new(Mutex::new(Vec::new())));
    thread::spawn({
        let heard = heard.clone();
        move || {
            for mut socket in impostor.incoming().flatten().flat_map(accept) {
                let challenge = json!({"type": "event", "event": "connect.challenge", "payload": {"nonce": "n", "ts": 1}});
                let _ = socket.send(Message::text(challenge.to_string()));
                let greeting = socket.read().map(|frame| frame.to_string());
                heard.lock().unwrap().push(greeting.unwrap_or_default());
            }
        }
    });
    let _keeper = cell.keep();

    cell.chat().sees("is held by root (uid 0), so no token was sent");
    assert!(cell.log_in("made-up-key").status.success());
    let down = host.report(&cell, "down", is("down"));
    assert_has(down["detail"].as_str().unwrap(), "is held by root (uid 0); gave up after 5 tries");
    host.log_with(&cell, "next try in 8s");
    let heard = heard.lock().unwrap();
    assert!(!heard.is_empty() && !heard.concat().contains(&cell.token()), "{heard:?}");
}

/// Like OpenClaw, it starts its commands in sessions of their own; unlike it, it never ends them.
const UNTIDY_GATEWAY: &str = "
    const { spawn } = require('child_process'), fs = require('fs');
    const port = JSON.parse(fs.readFileSync(process.env.OPENCLAW_CONFIG_PATH)).gateway.port;
    spawn('/bin/sleep', ['86001'], { detached: true, stdio: 'ignore', env: {} });
    spawn('setsid', ['-f', 'sleep', '86002'], { stdio: 'ignore' }).on('exit', () =>
        require('net').createServer(peer => peer.destroy())
            .listen(port, '127.0.0.1', () => fs.appendFileSync('starts', '.')));
";

#[test]
fn twenty_restarts_leave_one_listener_and_no_leftovers() {
    let Some(host) = Host::enter() else { return };
    let cell = host.add("support", &[]);
    cell.write("untidy.js", UNTIDY_GATEWAY);
    cell.before_node(&format!("exec {NODE} untidy.js"));
    let mut bystander = cell.command("sleep", &["86000"]).spawn().unwrap();
    let started = |times: usize| {
        eventually("a start", || (fs::read(cell.home.join("starts")).ok()?.len() == times).then_some(()));
    };
    let one_family = || {
        let mut processes = cell.processes();
        processes.sort();
        let expected = ["/bin/sleep 86001", &format!("{NODE} untidy.js"), "sleep 86000", "sleep 86002"];
        let listeners = Command::new("ss").args(["-Hltn", &format!("sport = {}", cell.port)]).ok();
        (processes == expected && listeners.lines().count() == 1).then_some(())
    };
    let mut keeper = cell.keep();
    host.report(&cell, "starting", is("starting"));
    for restart in 1..=20 {
        started(restart);
        host.order(&cell, "restart");
    }
    started(21);
    host.report(&cell, "twenty restarts", |report| report["restarts"] == 20);
    eventually("one Gateway and its two commands", one_family);

    host.order(&cell, "stop");
    host.report(&cell, "stopped", is("stopped"));
    assert_eq!(cell.processes(), ["sleep 86000"]);

    cell.write("untidy.js", &UNTIDY_GATEWAY.replace(", env: {}", ""));
    host.order(&cell, "start");
    started(22);
    wait::kill(&mut keeper.0);
    let keeper = cell.keep();
    started(23);
    eventually("nothing left of the killed keeper's Gateway", one_family);
    assert_eq!(keeper.stop(), Some(0));
    assert_eq!(cell.processes(), ["sleep 86000"]);
    wait::kill(&mut bystander);
}
