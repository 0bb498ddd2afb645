//! What a model call costs, and what it may hold.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, mpsc};

use serde_json::{Value, json};

use crate::support::anthropic::{self, Reply, bash, say};
use crate::support::http::{Events, Server, respond};
use crate::support::{Outcome, PATIENCE, Ruche, WAIT, assert_has};

const CALL: &str = r#"curl -sN -H "x-api-key: $ANTHROPIC_API_KEY" "$ANTHROPIC_BASE_URL/v1/messages""#;
const JSON: &str = "content-type: application/json\r\n";

/// It answers each call with the `usage` that the call holds.
fn echoing() -> Server {
    Server::start(false, |request, out| respond(out, "200 OK", JSON, &request.text))
}

#[test]
fn writes_reads_and_compactions_are_charged_at_their_own_prices() {
    let (ruche, provider) = (Ruche::served(), echoing());
    ruche.script_bee("scribe", &format!("--base-url {}", provider.url()), &format!("{CALL} -d @usage"));
    let million = 1_000_000;
    let for_an_hour = json!({"ephemeral_1h_input_tokens": million});
    let compacted = json!([{"type": "compaction", "input_tokens": million}, {"output_tokens": 50_000}]);
    for (price, usage, dollars) in [
        ("4/20/0.2", json!({"cache_creation_input_tokens": million}), 5.0),
        ("4/20/0.2", json!({"cache_creation_input_tokens": million, "cache_creation": for_an_hour}), 8.0),
        ("4/20", json!({"cache_read_input_tokens": million}), 0.4),
        ("4/20", json!({"output_tokens": 50_000, "iterations": compacted}), 5.0),
    ] {
        ruche.run(&format!("bee set scribe --price {price}")).ok();
        std::fs::write(ruche.workspace("scribe").join("usage"), json!({"usage": usage}).to_string()).unwrap();
        ruche.fly("scribe", "Go.");
        assert_eq!(ruche.json("cycle list")[0]["cost_usd"], dollars, "{usage}");
    }
}

#[test]
fn any_legal_json_passes_as_it_was_spelled_and_is_counted() {
    let (ruche, provider) = (Ruche::served(), echoing());
    let script = format!("{CALL} -d @call -o reply; echo called; {WAIT}; {CALL} -d @call -o /dev/null");
    ruche.script_bee("scribe", &format!("--base-url {}", provider.url()), &script);
    let deep = format!("{}{}", "[".repeat(10_000), "]".repeat(10_000));
    let message =
        format!(r#"{{"role":"user","content":"\ud83d","input":[1.50,1e999,{}0,{deep}]}}"#, "9".repeat(400));
    let call = format!(r#"{{"usage":{{"input_tokens":7.0}},"messages":[{message}]}}"#);
    std::fs::write(ruche.workspace("scribe").join("call"), &call).unwrap();
    let mission = ruche.launch("scribe", "Go.");
    ruche.logs_with(mission, "called");
    ruche.run("phare add scribe Stop.").ok();
    ruche.release("scribe");
    ruche.ends(mission, "done");
    let [plain, steered] = &provider.requests()[..] else { panic!("two calls") };
    assert!(plain.text == call && ruche.read("scribe", "reply") == call);
    assert!(steered.text.starts_with(&call[..call.len() - 2]) && steered.text.contains("Stop."));
    assert_eq!(ruche.json("cycle show 1")["input_tokens"], 14);
    assert_eq!(ruche.json("bee show scribe")["teinte"], "none");
}

#[test]
fn half_an_emoji_passes_through_claudes_stream_and_its_tools() {
    let count = AtomicUsize::new(0);
    let provider = Server::start(false, move |request, out| {
        let number = count.fetch_add(1, Ordering::SeqCst);
        let carnet = Reply::Call("mcp__opencomb__carnet", json!({"text": "Cut: QUOTED_"}));
        let mut reply = Vec::new();
        let script = if number == 0 { carnet } else { say("Reported: HALVED") };
        anthropic::answer(&mut reply, request, number, script, json!({"input_tokens": 1}))?;
        // Each keeps its length, which the stream's chunks have stated.
        let reply =
            String::from_utf8(reply).unwrap().replace("QUOTED_", r"\\ud83d").replace("HALVED", r"\ud83d");
        out.write_all(reply.as_bytes())
    });
    let ruche = Ruche::served();
    ruche.claude_bee("scribe", &provider.url());
    ruche.fly("scribe", "Go.");
    assert_eq!(ruche.json("cycle show 1")["report"], "Reported: \u{fffd}");
    assert_has(&ruche.json("horizon show scribe")["carnet"].to_string(), "Cut: \u{fffd}");
}

#[test]
fn a_held_call_whose_client_has_gone_is_not_sent() {
    let (release, released) = mpsc::channel::<()>();
    let released = Mutex::new(released);
    let provider = Server::start(false, move |_, out| {
        let mut events = Events::begin(out)?;
        events.send(json!({"type": "message_start"}))?;
        let _ = released.lock().unwrap().recv_timeout(PATIENCE);
        events.send(json!({"type": "message_delta", "usage": {"output_tokens": 1}}))?;
        events.finish()
    });
    let call = |name: &str| format!(r#"{CALL} -d '{{"max_tokens": 5000, "name": "{name}"}}'"#);
    let (first, held, again) = (call("first"), call("held"), call("again"));
    let script = format!(
        "mkfifo reply; {first} > reply & {{ read line; {held} -m 1; echo gave up; cat; }} < reply; {again}"
    );
    let ruche = Ruche::served();
    ruche.script_bee("scribe", &format!("--base-url {}", provider.url()), &script);
    let mission = ruche.launch("scribe", "+++\ntokens = 3000\n+++\nGo.");
    ruche.logs_with(mission, "gave up");
    drop(release);
    ruche.ends(mission, "done");
    let sent: Vec<Value> = provider.requests().iter().map(|request| request.body["name"].clone()).collect();
    assert_eq!(sent, ["first", "again"]);
}

#[test]
fn a_stopped_cycle_has_a_cost_with_no_price_and_no_earlier_cycle() {
    let ruche = Ruche::served();
    let provider =
        anthropic::model(false, |_, number| if number == 0 { bash("sleep 9999") } else { say("Done.") });
    ruche.claude_bee("scribe", &provider.url());
    ruche.logs_with(ruche.launch("scribe", "First."), "sleep 9999");
    ruche.run("cycle stop 1").ok();
    ruche.fly("scribe", "Second.");
    let [stopped, done] = [1, 2].map(|id| ruche.json(&format!("cycle show {id}")));
    assert_eq!(stopped["state"], "stopped");
    let [stopped, done] = [stopped, done].map(|cycle| cycle["cost_usd"].as_f64().unwrap());
    assert!((stopped / done - 1.0).abs() < 0.01, "{stopped} and {done}, for one reply each");
    assert_eq!(ruche.json("status")["today"]["unpriced_tokens"], 0);
}
