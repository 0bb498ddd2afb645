//! Keys as people paste them, and a subscription token in the place of one.

use std::fs::File;
use std::process::Command;

use crate::rig::{Cli, Rig, summarising};
use crate::support::anthropic::say;
use crate::support::{KEY, Outcome, assert_has};

const TOKEN: &str = "sk-ant-oat01-made-up-token";

fn storing(rig: &Rig, name: &str, value: &str) -> Command {
    let mut command = rig.run(&format!("coffre set {name}"));
    command.stdin(File::open(rig.write("value", value)).unwrap());
    command
}

#[test]
fn a_pasted_key_is_refused_with_the_cause_and_the_stored_one_stays() {
    let rig = Rig::keyed(Cli::Claude, |_, _| say("Done."));
    for (name, value, cause) in [
        ("other", "\"sk-test\"\n", "is in quotes"),
        ("other", "ANTHROPIC_API_KEY=sk-test\r\n", "NAME="),
        ("other", "sk-\u{200b}test", "invisible"),
        ("anthropic", "Bearer test", "Bearer"),
        ("provider", "'test'", "is in quotes"),
    ] {
        let refusal = storing(&rig, name, value).refused();
        assert_has(&refusal, cause);
        assert!(!refusal.contains("test"), "{refusal}");
    }
    assert_eq!(rig.json("coffre list").as_array().unwrap().len(), 1);

    storing(&rig, "password", "\"a b\"").ok();
    assert_has(&rig.set("--key password").refused(), "in `password`, the key is in quotes");
    rig.fly("scribe", "Go.");
    assert_eq!(rig.provider.requests()[0].header("x-api-key"), KEY);
}

#[test]
fn a_subscription_token_is_a_login_and_never_goes_through_the_door() {
    let rig = Rig::keyed(Cli::Claude, |request, number| match number {
        _ if summarising(request) => say("I sorted notes."),
        0 => Cli::Claude.shell(&format!("echo {TOKEN}")),
        _ => say(format!("Done with {TOKEN}.")),
    });
    // Claude Code asks for that host even with a base URL.
    rig.set("--deny api.anthropic.com:443").ok();
    rig.set_secret("provider", TOKEN);
    assert_has(&rig.run("bee show scribe").ok(), "subscription token");
    let mission = rig.launch("scribe", "Go.");
    let logs = rig.ends(mission, "done");
    assert!(logs.contains("Done with [token]") && !logs.contains(TOKEN), "{logs}");
    rig.assert_counted(1, 2);
    assert!(rig.reached_out());
    rig.configure("horizon.vif 60").run("bee feed scribe").arg(rig.write("note", "A note. ".repeat(7))).ok();
    let horizon = rig.until("horizon show scribe", |horizon| horizon["compactions"][0].is_object());
    assert_eq!(horizon["recit"]["entries"][0]["text"], "I sorted notes.");
    for request in rig.provider.requests() {
        assert_eq!(
            [request.header("authorization"), request.header("x-api-key")],
            [&format!("Bearer {TOKEN}"), ""]
        );
    }
    let passages = rig.json("egress list");
    assert!(passages.as_array().unwrap().iter().all(|passage| passage["verdict"] != "model"), "{passages}");

    rig.set_secret("provider", KEY);
    assert_eq!(rig.json("bee show scribe")["key_is_login"], false);
}

/// Through the door, a session holds notices that the CLI does not know of, and so could not send again.
#[test]
fn a_session_starts_afresh_when_a_key_becomes_a_token() {
    let rig = Rig::keyed(Cli::Claude, |_, number| match number {
        0 => Cli::Claude.shell("echo kumquats"),
        _ => say("Done."),
    });
    rig.set("--deny api.anthropic.com:443").ok();
    rig.fly("scribe", "Go.");
    rig.fly("scribe", "Go on.");
    rig.set_secret("provider", TOKEN);
    rig.fly("scribe", "Once more.");
    assert_eq!(rig.told("echo kumquats"), ".tt.");
}

#[test]
fn a_subscription_token_is_refused_to_a_bee_that_cannot_have_a_login() {
    let rig = Rig::keyed(Cli::Claude, |_, _| say("Never asked."));
    rig.set_secret("plan", TOKEN);
    assert_has(&rig.set("--key plan --confidential").refused(), "a confidential bee cannot have");
    let adding = "bee add other --brain command --key plan -- true";
    assert_has(&rig.run(adding).refused(), "a command brain cannot use");
    assert_has(&rig.set("--secret plan@files.example:443").refused(), "the door never relays");
    rig.set("--confidential").ok();
    assert_has(&storing(&rig, "provider", TOKEN).refused(), "the bee scribe uses `provider`");
    assert_eq!(rig.json("bee show scribe")["key_is_login"], false);
}

#[test]
fn a_token_that_an_earlier_release_stored_is_recognised_at_the_next_start() {
    let mut host = crate::host::Host::new(crate::host::Wall::Bac);
    host.set_secret("anthropic", TOKEN);
    host.run("bee add veille --brain claude --program").arg(Cli::Claude.program()).ok();
    host.kill_supervisor();
    let database = rusqlite::Connection::open(host.root.join("ruche.db")).unwrap();
    database.execute_batch("UPDATE secrets SET is_login = NULL").unwrap();
    drop(database);
    host.restart();
    assert_eq!(host.json("bee show veille")["key_is_login"], true);
}
