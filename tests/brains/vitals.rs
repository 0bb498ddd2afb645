//! The vitals in the other two dialects. The bees' suite has them with Claude Code.

mod loops;

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::rig::{Cli, Rig};
use crate::support::anthropic::{INPUT_TOKENS, OUTPUT_TOKENS, Reply, say};
use crate::support::http::{Events, Server};
use crate::support::{Outcome, assert_has};

const CALL: &str = r#"curl -sN -H "x-api-key: $ANTHROPIC_API_KEY" -d {} "$ANTHROPIC_BASE_URL/v1/messages""#;

with_each!(codex: Codex, gemini: Gemini; [
    an_endless_loop_is_told_then_refused_in_words_that_the_cli_reads,
    repeated_calls_are_told_then_stopped,
    a_refused_key_stops_the_bee_at_once,
    a_rate_limit_defers_the_cycle_until_its_reset,
]);

fn an_endless_loop_is_told_then_refused_in_words_that_the_cli_reads(cli: Cli) {
    let rig = Rig::keyed(cli, move |_, number| cli.shell(&format!("touch file{number}")));
    let logs = rig.ends(rig.launch("scribe", "+++\ntokens = 5000\n+++\nGo."), "failed");
    assert_has(&logs, "OpenComb refused this call: Nectar: the mission's budget of 5 000 tokens is spent");
    assert_eq!(rig.told("Nectar: "), "...tt");
    rig.assert_counted(1, 5);
}

pub fn assert_vertige(rig: &Rig) {
    rig.configure("vertige.repeats 3");
    assert_has(&rig.ends(rig.launch("scribe", "Go."), "failed"), "it made the same calls 6 times");
    rig.rests("resting", "vertige");
}

fn repeated_calls_are_told_then_stopped(cli: Cli) {
    let rig = Rig::keyed(cli, move |_, _| cli.shell("echo same"));
    assert_vertige(&rig);
    assert_eq!(rig.told("Vertige: "), "...ttt");
}

#[test]
fn codex_asking_after_a_slow_command_is_no_vertige() {
    let rig = Rig::keyed(Cli::Codex, |request, number| {
        let input = request.body["input"].to_string();
        let after = input.split(r#"\"session_id\":"#).nth(1).unwrap_or_default();
        match (number, after.split(',').next().unwrap().parse::<u64>()) {
            (0, _) => {
                Reply::Call("exec_command", json!({"cmd": "sleep 9999", "tty": true, "yield_time_ms": 250}))
            }
            (1..=5, Ok(id)) => {
                Reply::Call("write_stdin", json!({"session_id": id, "chars": "\u{11}", "yield_time_ms": 250}))
            }
            _ => say("Still building."),
        }
    });
    rig.configure("vertige.repeats 2").fly("scribe", "Build.");
    assert_eq!(rig.told("Vertige: "), ".......");
}

#[test]
fn codex_reading_a_file_that_names_a_session_is_still_a_loop() {
    assert_vertige(&Rig::keyed(Cli::Codex, |_, _| {
        Cli::Codex.shell(r#"echo '{"session_id":7}'; echo Process running with session ID 7"#)
    }));
}

#[test]
fn claude_may_give_a_command_as_long_as_a_cycle_unless_the_bee_sets_a_limit() {
    let rig = Rig::keyed(Cli::Claude, |_, _| say("Done."));
    rig.fly("scribe", "Go.");
    rig.set("--env BASH_MAX_TIMEOUT_MS=987000").ok();
    rig.fly("scribe", "Go.");
    assert_eq!([rig.told("172800000"), rig.told("987000")], ["t.", ".t"]);
}

pub fn unauthorised() -> Reply {
    Reply::Error("401 Unauthorized", String::new())
}

pub fn assert_asleep_on_401(rig: &Rig) {
    assert_has(&rig.ends(rig.launch("scribe", "Go."), "failed"), "(401)");
    rig.rests("asleep", "fievre");
}

fn a_refused_key_stops_the_bee_at_once(cli: Cli) {
    let rig = Rig::keyed(cli, |_, _| unauthorised());
    assert_asleep_on_401(&rig);
    assert_eq!(rig.turns().len(), 1);
}

pub fn assert_deferred_for_an_hour(rig: &Rig) {
    rig.launch("scribe", "Go.");
    let until: Timestamp = rig.rests("resting", "fievre")["until"].as_str().unwrap().parse().unwrap();
    let left = Timestamp::now().duration_until(until);
    assert!((SignedDuration::from_mins(55)..SignedDuration::from_mins(61)).contains(&left), "{left}");
    assert_eq!(rig.json("cycle show 1")["state"], "deferred");
}

fn a_rate_limit_defers_the_cycle_until_its_reset(cli: Cli) {
    let headers = match cli {
        Cli::Codex => "x-ratelimit-remaining-requests: 0\r\nx-ratelimit-reset-requests: 59m59.5s\r\n",
        _ => "retry-after: 3600\r\n",
    };
    assert_deferred_for_an_hour(&Rig::keyed(cli, |_, _| {
        Reply::Error("429 Too Many Requests", headers.into())
    }));
}

/// `scribe` calls, with curl, a provider that streams `events` and then holds the stream open.
fn streaming(events: Vec<serde_json::Value>, script: &str) -> Rig {
    let rig = Rig::bare(Cli::Claude, |_, _| unauthorised());
    let provider = Server::start(false, move |_, out| {
        let mut stream = Events::begin(out)?;
        events.iter().try_for_each(|event| stream.send(event.clone()))?;
        loop {
            std::thread::park();
        }
    });
    rig.script_bee("scribe", &format!("--base-url {}", provider.url()), &script.replace("CALL", CALL));
    rig
}

#[test]
fn errors_inside_streams_are_a_fever_and_deliver_no_phare() {
    let events = vec![
        json!({"type": "message_start"}),
        json!({"type": "error", "error": {"type": "overloaded_error"}}),
    ];
    // One after the other, since the errors of calls that overlap count as one.
    let calls = "mkfifo reply; CALL > reply & grep -q -m1 overloaded reply; CALL";
    let rig = streaming(events, &format!("echo ready; {}; {calls}", crate::support::WAIT));
    rig.configure("fievre.errors 2");
    let mission = rig.launch("scribe", "Go.");
    rig.logs_with(mission, "ready");
    rig.run("phare add scribe Stop.").ok();
    rig.release("scribe");
    assert_has(rig.rests("resting", "fievre")["reason"].as_str().unwrap(), "the provider is down");
    assert_eq!(rig.json("phare list")[0]["state"], "queued");
}

#[test]
fn a_reply_that_its_bee_walks_away_from_is_still_counted() {
    let events = vec![json!({"type": "content_block_delta", "delta": {"text": "x".repeat(4000)}})];
    let rig = streaming(events, "mkfifo reply; CALL > reply & grep -q -m1 data: reply");
    rig.fly("scribe", "Go.");
    rig.until("cycle show 1", |cycle| cycle["output_tokens"] == 1000);
}

#[test]
fn calls_that_claude_does_not_know_of_stay_unpriced() {
    let rig =
        Rig::keyed(Cli::Claude, |_, number| if number == 1 { Cli::Claude.shell(CALL) } else { say("Done.") });
    rig.fly("scribe", "+++\ncycles = 2\n+++\nGo.");
    rig.assert_counted(2, 3);
    assert_eq!(rig.json("nectar show")["missions"][0]["unpriced_tokens"], INPUT_TOKENS + OUTPUT_TOKENS);
}
