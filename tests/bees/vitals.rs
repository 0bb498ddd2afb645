//! Limits: first told to the bee, then enforced whatever it does.

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::support::anthropic::{self, INPUT_TOKENS, OUTPUT_TOKENS, Reply, bash, say};
use crate::support::http::Server;
use crate::support::{Outcome, Ruche, assert_has};

const REPLY: u64 = INPUT_TOKENS + OUTPUT_TOKENS;
const CALL: &str = r#"curl -s -H "x-api-key: $ANTHROPIC_API_KEY" -d '{"max_tokens": 2000}' "$ANTHROPIC_BASE_URL/v1/messages""#;

fn with_claude(script: impl Fn(usize) -> Reply + Send + Sync + 'static) -> (Ruche, Server) {
    let (ruche, provider) = (Ruche::served(), anthropic::model(false, move |_, number| script(number)));
    ruche.claude_bee("scribe", &provider.url());
    (ruche, provider)
}

fn endless(number: usize) -> Reply {
    bash(&format!("touch file{number}"))
}

/// For each request, `t` if it told the model of this vital, else `.`.
fn told(provider: &Server, vital: &str) -> String {
    provider
        .requests()
        .iter()
        .map(|request| if request.messages().contains(&format!("{vital}: ")) { 't' } else { '.' })
        .collect()
}

#[track_caller]
fn until_bee(ruche: &Ruche, state: &str, vital: &str) -> Value {
    let bee = ruche.until("bee show scribe", |bee| bee["state"] == state);
    assert_eq!(bee["rest"]["vital"], vital);
    bee
}

#[test]
fn an_endless_loop_is_told_then_stopped_within_the_budget_and_one_reply() {
    let (ruche, provider) = with_claude(endless);
    let mission = ruche.launch("scribe", "+++\ncycles = 9\ntokens = 10_000\n+++\nGo.");
    assert_has(&ruche.ends(mission, "failed"), "the mission's budget of 10 000 tokens is spent");
    assert_eq!(told(&provider, "Nectar"), "........tt");
    let spent = &ruche.json("nectar show")["missions"][0];
    assert_eq!(spent["input_tokens"], 10 * INPUT_TOKENS);
    assert!(spent["cost_usd"].as_f64().unwrap() > 0.0 && spent["unpriced_tokens"] == 0, "{spent}");
    assert_eq!(ruche.json("mission show 1")["runs"], 1);
}

#[test]
fn money_is_enforced_at_the_door_once_a_brain_has_said_what_a_token_costs() {
    let (ruche, provider) = with_claude(|number| if number == 0 { say("Done.") } else { endless(number) });
    ruche.fly("scribe", "Go.");
    let cost = ruche.json("cycle show 1")["cost_usd"].as_f64().unwrap();
    ruche.configure(&format!("nectar.ruche_dollars {}", 5.5 * cost));
    ruche.ends(ruche.launch("scribe", "Go on."), "failed");
    until_bee(&ruche, "asleep", "nectar");
    assert_eq!(told(&provider, "Nectar"), "....tt");
    let today = ruche.json("status")["today"]["cost_usd"].as_f64().unwrap();
    assert!((today / cost - 6.0).abs() < 0.01, "{today} for six replies of {cost}");
}

#[test]
fn a_first_cycle_of_unknown_price_still_stops_at_its_dollars() {
    let (ruche, provider) = with_claude(endless);
    assert_has(
        &ruche.ends(ruche.launch("scribe", "+++\ndollars = 0.001\n+++\nGo."), "failed"),
        "Nectar: the mission's budget",
    );
    assert_eq!(provider.requests().len(), 1);
}

#[test]
fn a_stopped_cycles_cost_is_not_charged_to_the_next() {
    let (ruche, _provider) =
        with_claude(|number| if number == 1 { bash("sleep 9999") } else { say("Done.") });
    ruche.fly("scribe", "First.");
    ruche.logs_with(ruche.launch("scribe", "Second."), "sleep 9999");
    ruche.run("cycle stop 2").ok();
    ruche.fly("scribe", "Third.");
    let [first, third] =
        [1, 3].map(|id| ruche.json(&format!("cycle show {id}"))["cost_usd"].as_f64().unwrap());
    assert!((third / first - 1.0).abs() < 0.01, "{first} then {third}");
}

#[test]
fn calls_that_queued_while_there_was_room_still_take_turns_at_the_end() {
    let (ruche, provider) = (Ruche::served(), anthropic::model(false, |_, _| say("Again.")));
    let script = format!("for i in $(seq 60); do {CALL} > /dev/null & done; wait");
    ruche.script_bee("scribe", &format!("--base-url {}", provider.url()), &script);
    ruche.ends(ruche.launch("scribe", &format!("+++\ntokens = {}\n+++\nGo.", 20 * REPLY - 1)), "failed");
    assert_eq!(provider.requests().len(), 20);
}

#[test]
fn parallel_calls_cannot_outrun_a_daily_budget_and_the_sleep_survives_a_restart() {
    let (mut ruche, provider) = (Ruche::served(), anthropic::model(false, |_, _| say("Again.")));
    let flags = format!("--base-url {} --daily-tokens {}", provider.url(), 5 * REPLY - 1);
    ruche.script_bee("scribe", &flags, &format!("for i in $(seq 20); do {CALL} > /dev/null & done; wait"));
    let mission = ruche.launch("scribe", "+++\ncycles = 2\n+++\nGo.");
    until_bee(&ruche, "asleep", "nectar");
    assert_has(&ruche.alerts(), "Asleep with Nectar");
    assert_has(&ruche.run("nectar show").ok(), "unknown");

    ruche.signal(Signal::SIGKILL);
    ruche.serve();
    until_bee(&ruche, "asleep", "nectar");
    ruche.run("bee resume scribe").ok();
    until_bee(&ruche, "asleep", "nectar");
    assert_eq!(provider.requests().len(), 5);
    ruche.run("bee set scribe --daily-tokens '' --price 1000/2000").ok();
    ruche.configure("nectar.bee_dollars 3").run("bee resume scribe").ok();
    assert_has(&ruche.ends(mission, "failed"), "daily budget of $3.00 is spent");
    assert_eq!(provider.requests().len(), 8);
    assert_has(&ruche.run("status").ok(), "$3.30+?");
}

#[test]
fn the_same_call_or_two_that_alternate_are_vertige() {
    for (round, expected) in [(1, "....tttt"), (2, "........tttttttt")] {
        let (ruche, provider) = with_claude(move |number| bash(["pwd", "uname"][number % round]));
        let mission = ruche.launch("scribe", "Go.");
        assert_has(&ruche.ends(mission, "failed"), "Vertige: it made the same calls 8 times");
        until_bee(&ruche, "resting", "vertige");
        assert_eq!(told(&provider, "Vertige"), expected);
    }
}

#[test]
fn the_same_command_with_a_new_result_each_time_is_not() {
    let (ruche, provider) =
        with_claude(|number| if number < 10 { bash("echo >> tries; wc -l tries") } else { say("Fixed.") });
    ruche.fly("scribe", "Go.");
    assert_eq!(told(&provider, "Vertige"), ".".repeat(11));
}

#[test]
fn cycles_that_change_nothing_are_told_then_rest_then_sleep() {
    let ruche = Ruche::served();
    ruche.configure("rest.seconds 1, rest.times 2");
    ruche.script_bee(
        "scribe",
        "",
        "echo same > redone; grep ^Vertige \"$OPENCOMB_INSTRUCTIONS\" >&2; echo Nothing to do.",
    );
    let mission = ruche.launch("scribe", "+++\ncycles = 1000\n+++\nGo.");
    until_bee(&ruche, "asleep", "vertige");
    let logs = ruche.logs(mission);
    let order = ["! Vertige: your last cycles", "resting for 1s", "resting for 2s", "scribe is asleep"]
        .map(|text| logs.find(text));
    assert!(order[0].is_some() && order.is_sorted(), "{logs}");
    assert_eq!(ruche.json("mission show 1")["runs"], 6);
    assert_has(&ruche.alerts(), "its cycles change nothing");

    ruche.run("mission stop 1").ok();
    ruche.run("bee resume scribe").ok();
    ruche.fly("scribe", "+++\ncycles = 8\nmay_idle = true\n+++\nWatch.");
}

#[test]
fn a_silent_bee_is_recorded_as_stalled_and_goes_on_after_a_rest() {
    let ruche = Ruche::served();
    ruche.configure("fatigue.silent_seconds 1, rest.seconds 3600");
    ruche.script_bee("scribe", "", "[ -e woken ] || sleep 9999; cat \"$OPENCOMB_INSTRUCTIONS\"");
    let mission = ruche.launch("scribe", "+++\ncycles = 2\n+++\nGo.");
    until_bee(&ruche, "resting", "fatigue");
    assert_has(&ruche.logs(mission), "it stalled");
    std::fs::write(ruche.workspace("scribe").join("woken"), "").unwrap();
    ruche.configure("fatigue.silent_seconds 600").run("bee resume scribe").ok();
    assert_has(&ruche.ends(mission, "done"), "no sign of life for 10m");
}

#[test]
fn a_brain_that_spins_in_silence_beside_an_idle_job_is_stalled() {
    let ruche = Ruche::served();
    ruche.configure("fatigue.silent_seconds 1");
    ruche.script_bee("scribe", "", "sleep 9999 & while :; do :; done");
    assert_has(&ruche.ends(ruche.launch("scribe", "Go."), "failed"), "it stalled");
}

#[test]
fn a_cycle_is_told_that_its_time_is_ending_and_then_stopped_and_handed_in() {
    let ruche = Ruche::served();
    ruche.script_bee("scribe", "", "echo x > made; while sleep 1; do \"$OPENCOMB\" tool news; done");
    let logs = ruche.ends(ruche.launch("scribe", "+++\nminutes = 1\n+++\nGo."), "failed");
    assert_has(&logs, "  Fatigue: you have flown for most");
    assert_has(&logs, "it ran past its 1m00s");
    assert_eq!(ruche.run("mission export 1 result").ok(), "result/made\n");
}

#[test]
fn too_many_cycles_in_an_hour_wait_for_the_hour() {
    let ruche = Ruche::served();
    ruche.configure("fatigue.cycles_per_hour 5");
    ruche.script_bee("scribe", "", "echo >> runs; cp \"$OPENCOMB_INSTRUCTIONS\" told");
    ruche.launch("scribe", "+++\ncycles = 9\n+++\nGo.");
    until_bee(&ruche, "resting", "fatigue");
    assert_eq!(ruche.read("scribe", "runs").len(), 5);
    assert_has(&ruche.read("scribe", "told"), "close to 5 cycles in an hour");
    ruche.configure("fatigue.cycles_per_hour 9").ends(1, "done");
}

#[test]
fn a_401_stops_the_bee_at_once() {
    let (ruche, provider) = with_claude(|_| Reply::Error("401 Unauthorized", String::new()));
    ruche.launch("scribe", "+++\ncycles = 9\n+++\nGo.");
    until_bee(&ruche, "asleep", "fievre");
    assert_has(&ruche.alerts(), "refused its key (401)");
    assert_eq!(provider.requests().len(), 1);
}

#[test]
fn a_429_waits_until_the_providers_reset_and_costs_the_mission_no_cycle() {
    let limited = |seconds| Reply::Error("429 Too Many Requests", format!("retry-after: {seconds}\r\n"));
    let (ruche, provider) = with_claude(move |number| match number {
        0 => limited(7200),
        1 => limited(1),
        _ => say("Done."),
    });
    let mission = ruche.launch("scribe", "Go.");
    let bee = until_bee(&ruche, "resting", "fievre");
    let [until, started] = [&bee["rest"]["until"], &bee["last_cycle"]["started"]]
        .map(|time| time.as_str().unwrap().parse::<jiff::Timestamp>().unwrap());
    assert!((7200..7500).contains(&(until.as_second() - started.as_second())));
    assert_eq!((&bee["last_cycle"]["state"], provider.requests().len()), (&json!("deferred"), 1));
    ruche.run("bee resume scribe").ok();
    ruche.ends(mission, "done");
}

#[test]
fn repeated_errors_stop_a_cycle_and_repeated_failures_rest_the_bee() {
    let (ruche, provider) =
        (Ruche::served(), anthropic::model(false, |_, _| Reply::Error("400 Bad Request", String::new())));
    ruche.script_bee(
        "caller",
        &format!("--base-url {}", provider.url()),
        &format!("while {CALL}; do :; done"),
    );
    assert_has(&ruche.ends(ruche.launch("caller", "Go."), "failed"), "Fièvre: 8 model calls in a row failed");
    assert_eq!(provider.requests().len(), 8);

    ruche.script_bee("scribe", "", "grep ^Fièvre \"$OPENCOMB_INSTRUCTIONS\"; false");
    let mission = ruche.launch("scribe", "+++\ncycles = 9\n+++\nGo.");
    until_bee(&ruche, "resting", "fievre");
    assert_eq!(ruche.logs(mission).matches("  Fièvre: your last cycle failed").count(), 2);
}
