//! The proxy, and the key that it adds.

use std::fs;
use std::process::Command;
use std::sync::{Mutex, mpsc};

use serde_json::json;

use crate::support::http::{Events, Server, respond};
use crate::support::{KEY, Outcome, PATIENCE, Ruche, WAIT, assert_has};

const CALL: &str = r#"curl -sSN -H "x-api-key: $ANTHROPIC_API_KEY" -d '{}' "$ANTHROPIC_BASE_URL"#;

fn caller(ruche: &Ruche, provider: &Server, script: &str) {
    ruche.set_secret("provider", KEY);
    ruche.script_bee("caller", &format!("--base-url {}/api --key provider", provider.url()), script);
}

#[test]
fn only_the_allowed_host_and_port_pass_and_each_verdict_is_logged() {
    let (ruche, allowed, other) = (Ruche::served(), Server::page("hello\n"), Server::page("no\n"));
    let (yes, no) = (allowed.url(), other.url());
    let script = format!("curl -s {yes}; curl -sp {yes}; curl -s {no}; curl -sp {no} || echo tunnel refused");
    ruche.script_bee("scribe", &format!("--allow {}", allowed.address()), &script);
    let logs = ruche.fly("scribe", "Fetch.");
    assert_eq!(logs.matches("  hello").count(), 2, "{logs}");
    assert_eq!(logs.matches(&format!("egress allowed  {}", allowed.address())).count(), 2, "{logs}");
    assert_has(&logs, &format!("egress refused  {}", other.address()));
    assert_has(&logs, "tunnel refused");
    assert!(other.requests().is_empty());
    assert!(allowed.requests().iter().all(|request| request.header("proxy-authorization").is_empty()));
}

#[test]
fn a_token_works_on_the_tcp_port_until_its_cycle_ends() {
    let (ruche, site) = (Ruche::served(), Server::page("hello"));
    let script = format!("echo \"$http_proxy\" > proxy; echo ready; {WAIT}");
    ruche.script_bee("scribe", &format!("--allow {}", site.address()), &script);
    let mission = ruche.launch("scribe", "Wait.");
    ruche.logs_with(mission, "ready");
    let inside = fs::read_to_string(ruche.workspace("scribe").join("proxy")).unwrap();
    let credentials = inside.trim_start_matches("http://").split('@').next().unwrap().to_owned();
    let proxy = ruche.json("status")["proxy"].as_str().unwrap().to_owned();
    // This client sends its credentials only after a 407, as git does.
    let status = |credentials: &str| {
        let options = ["-so/dev/null", "-w%{http_code}", "--proxy-anyauth", "-x", &proxy, "-U", credentials];
        Command::new("curl").args(options).arg(site.url()).ok()
    };
    assert_eq!([status(&credentials), status("bee:guess")], ["200", "407"]);
    ruche.release("scribe");
    ruche.ends(mission, "done");
    assert_eq!(status(&credentials), "407");
}

#[test]
fn the_key_goes_only_on_model_paths_and_is_never_stored_or_shown() {
    let provider = Server::start(false, |request, out| {
        respond(out, "400 Bad Request", "", &format!("bad request from {}\n", request.header("x-api-key")))
    });
    let ruche = Ruche::served();
    caller(&ruche, &provider, &format!("{CALL}/v1/files\"; {CALL}/v1/messages\""));
    let logs = ruche.fly("caller", "Call.");
    assert_has(&logs, "it is not one of the model's paths");
    assert_has(&logs, "bad request from [key]");
    let [request] = &provider.requests()[..] else { panic!("{:?}", provider.requests()) };
    assert_eq!((&*request.line, request.header("x-api-key")), ("POST /api/v1/messages HTTP/1.1", KEY));
    let search = Command::new("grep")
        .arg("-rlf")
        .arg(ruche.write("pattern", KEY))
        .args([&ruche.root, &ruche.home])
        .ended();
    assert_eq!(search.status.code(), Some(1), "{search:?}");
}

#[test]
fn a_provider_with_an_untrusted_certificate_gets_no_key() {
    let (ruche, provider) = (Ruche::served(), Server::start(true, |_, out| respond(out, "200 OK", "", "")));
    caller(&ruche, &provider, &format!("{CALL}/v1/messages\""));
    assert_has(&ruche.fly("caller", "Call."), "TLS failed");
    assert!(provider.requests().is_empty());
}

#[test]
fn a_reply_streams_is_counted_and_shows_when_it_is_cut() {
    let (go, held) = mpsc::channel::<()>();
    let held = Mutex::new(held);
    let provider = Server::start(false, move |_, out| {
        let mut events = Events::begin(out)?;
        events.send(json!({"type": "message_start", "message": {"usage": {"input_tokens": 70}}}))?;
        let _ = held.lock().unwrap().recv_timeout(PATIENCE);
        events.send(json!({"type": "message_delta", "usage": {"output_tokens": 9}}))
    });
    let ruche = Ruche::served();
    caller(&ruche, &provider, &format!("{CALL}/v1/messages\""));
    let mission = ruche.launch("caller", "Call.");
    ruche.logs_with(mission, "event: message_start");
    drop(go);
    assert_has(&ruche.ends(mission, "failed"), "the reply was cut short");
    let cycle = ruche.json("cycle show 1");
    assert_eq!(
        [&cycle["input_tokens"], &cycle["output_tokens"], &cycle["cost_usd"]],
        [&json!(70), &json!(9), &json!(null)]
    );
}
