//! Outages, rate limits and empty accounts, in each provider's own words.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use crate::login::log_in;
use crate::rig::{Cli, Rig, summarising};
use crate::support::anthropic::say;
use crate::support::http::{Events, Request, Server, respond};
use crate::support::{KEY, Outcome, assert_has, wait};

with_each!(claude: Claude, codex: Codex; [
    three_overloads_are_waited_out_within_the_cycle,
    an_empty_account_puts_the_bee_to_sleep_and_every_mission_waits,
]);
with_each!(claude_again: Claude, gemini: Gemini; [a_long_outage_defers_the_cycle_at_no_cost]);

/// No test listens there.
const CLOSED: &str = "http://127.0.0.1:9";

/// A status and a body. With `200 OK`, the body is an event of a stream.
type Fault = (&'static str, Value);

/// A provider that gives `fault` to as many calls as `faults` holds, and otherwise says that it is done.
struct Faulty {
    rig: Rig,
    faults: Arc<AtomicUsize>,
}

impl Faulty {
    fn new(cli: Cli, count: usize, fault: Fault) -> Self {
        Self::when(cli, count, fault, |request| !request.line.contains(":generateContent"))
    }

    fn when(cli: Cli, count: usize, (status, body): Fault, applies: fn(&Request) -> bool) -> Self {
        let mut rig = Rig::bare(cli, |_, _| say("Done."));
        let (sound, faults) = (rig.provider.address(), Arc::new(AtomicUsize::new(count)));
        let left = faults.clone();
        rig.provider = Server::start(false, move |request, out| {
            if !applies(request) || left.fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1)).is_err() {
                return pass_on(request, &sound, out);
            }
            if status != "200 OK" {
                return respond(out, status, "content-type: application/json\r\n", &body.to_string());
            }
            let mut events = Events::begin(out)?;
            events.send(body.clone()).and_then(|()| events.finish())
        });
        Self { rig, faults }
    }

    fn keyed(self) -> Self {
        self.rig.set_secret("provider", KEY);
        self.rig.adding("--key provider").ok();
        self
    }

    fn logged_in(self) -> Self {
        log_in(&self.rig, 60);
        self.rig.adding("--login home --deny api.anthropic.com:443").ok();
        self
    }

    /// Mission 1 has one cycle and no retry, so it ends well only if the deferred cycle cost it nothing.
    fn assert_deferred_then_done(&self, state: &str, reason: &str) {
        let rig = &self.rig;
        assert_has(rig.rests(state, "fievre")["reason"].as_str().unwrap(), reason);
        assert_eq!(rig.json("cycle show 1")["state"], "deferred");
        assert_eq!(rig.json("mission show 1")["runs"], 0);
        self.faults.store(0, SeqCst);
        rig.run("bee resume scribe").ok();
        rig.ends(1, "done");
    }
}

fn pass_on(request: &Request, to: &str, out: &mut dyn Write) -> io::Result<()> {
    let (mut stream, body) = (wait::dial(to), request.body.to_string());
    write!(stream, "{}\r\ncontent-length: {}\r\n\r\n{body}", request.line, body.len())?;
    io::copy(&mut stream, out).map(drop)
}

fn anthropic(kind: &str, message: &str) -> Value {
    json!({"type": "error", "error": {"type": kind, "message": message}})
}

fn overloaded(cli: Cli) -> Fault {
    let message = "The model is overloaded.";
    match cli {
        Cli::Claude => ("529 Overloaded", anthropic("overloaded_error", "Overloaded")),
        Cli::Codex => {
            ("503 Service Unavailable", json!({"error": {"type": "server_error", "message": message}}))
        }
        Cli::Gemini => (
            "503 Service Unavailable",
            json!({"error": {"code": 503, "status": "UNAVAILABLE", "message": message}}),
        ),
    }
}

fn no_credit(cli: Cli) -> Fault {
    match cli {
        Cli::Claude => (
            "400 Bad Request",
            anthropic("invalid_request_error", "Your credit balance is too low to access the Anthropic API."),
        ),
        _ => (
            "429 Too Many Requests",
            json!({"error": {
                "type": "insufficient_quota", "code": "insufficient_quota", "message": "You exceeded your current quota.",
            }}),
        ),
    }
}

fn three_overloads_are_waited_out_within_the_cycle(cli: Cli) {
    let Faulty { rig, .. } = Faulty::new(cli, 3, overloaded(cli)).keyed();
    rig.fly("scribe", "Go.");
    assert_eq!((rig.json("cycle list").as_array().unwrap().len(), rig.turns().len()), (1, 4));
    rig.assert_counted(1, 1);
}

fn a_long_outage_defers_the_cycle_at_no_cost(cli: Cli) {
    let faulty = Faulty::new(cli, 99, overloaded(cli)).keyed();
    let errors = if cli == Cli::Gemini { 1 } else { 2 };
    faulty.rig.configure(&format!("fievre.errors {errors}, rest.seconds 3600")).launch("scribe", "Go.");
    faulty.assert_deferred_then_done("resting", "the provider is down");
    assert_eq!(faulty.rig.json("alert list"), json!([]));
}

#[test]
fn an_overload_inside_a_stream_is_an_outage_too() {
    let faulty = Faulty::new(Cli::Claude, 99, ("200 OK", overloaded(Cli::Claude).1)).keyed();
    faulty.rig.configure("fievre.errors 2, rest.seconds 3600").launch("scribe", "Go.");
    faulty.assert_deferred_then_done("resting", "the provider is down");
}

#[test]
fn a_conversation_that_is_too_long_is_no_outage() {
    let error =
        json!({"code": "context_length_exceeded", "message": "Your input exceeds the context window."});
    let failed = json!({"type": "response.failed", "response": {"id": "resp_0", "error": error}});
    let Faulty { rig, .. } = Faulty::new(Cli::Codex, 99, ("200 OK", failed)).keyed();
    rig.ends(rig.launch("scribe", "Go."), "failed");
}

#[test]
fn a_brain_that_gives_up_on_a_refused_connection_is_tried_again_and_never_sleeps() {
    let rig = Rig::bare(Cli::Claude, |_, _| say("Done."));
    let call = r#"curl -fs -H "x-api-key: $ANTHROPIC_API_KEY" -d {} "$ANTHROPIC_BASE_URL/v1/messages""#;
    rig.script_bee("scribe", &format!("--base-url {CLOSED}"), &format!("cat > told; {call} > /dev/null"));
    let mission = rig.configure("rest.seconds 1, rest.times 0").launch("scribe", "Go.");
    rig.until("cycle list", |cycles| cycles.as_array().unwrap().len() > 2);
    rig.set(&format!("--base-url {}", rig.provider.url())).ok();
    rig.ends(mission, "done");
    let alerts = rig.json("alert list");
    assert_eq!((alerts.as_array().unwrap().len(), &alerts[0]["count"]), (1, &json!(1)), "{alerts}");
    assert_has(&rig.alerts(), "Waiting for its provider");
    assert!(!rig.read("scribe", "told").contains("deferred"));
}

#[test]
fn a_reset_that_openai_gives_only_in_its_message_is_waited_for() {
    let message = "Rate limit reached for gpt-5 on requests per day (RPD). Please try again in 59m59.5s. Visit the page.";
    let error = json!({"error": {"type": "requests", "code": "rate_limit_exceeded", "message": message}});
    crate::vitals::assert_deferred_for_an_hour(
        &Faulty::new(Cli::Codex, 99, ("429 Too Many Requests", error)).keyed().rig,
    );
}

#[test]
fn googles_daily_quota_defers_until_midnight_in_california() {
    let quota = "GenerateRequestsPerDayPerProjectPerModel-FreeTier";
    let error = json!({"error": {"code": 429, "status": "RESOURCE_EXHAUSTED", "message": "Quota exceeded.", "details": [
        {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": quota}]},
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "3600s"},
    ]}});
    let Faulty { rig, .. } = Faulty::new(Cli::Gemini, 99, ("429 Too Many Requests", error)).keyed();
    rig.launch("scribe", "Go.");
    let until: Timestamp = rig.rests("resting", "fievre")["until"].as_str().unwrap().parse().unwrap();
    let there = until.to_zoned_datetime(TimeZone::posix("PST8PDT,M3.2.0,M11.1.0").unwrap());
    assert_eq!(there.time(), jiff::civil::Time::midnight());
    assert_eq!(rig.json("cycle show 1")["state"], "deferred");
}

fn assert_all_wait_for_credit(faulty: &Faulty) {
    let rig = &faulty.rig;
    rig.run("bee pause scribe").ok();
    let [_, second] = [(); 2].map(|()| rig.launch("scribe", "Go."));
    rig.run("bee resume scribe").ok();
    rig.rests("asleep", "fievre");
    assert_eq!(rig.json("alert list").as_array().unwrap().len(), 1);
    assert_has(rig.json(&format!("mission show {second}"))["waits_for"].as_str().unwrap(), "no credit");
    faulty.assert_deferred_then_done("asleep", "no credit");
    rig.ends(second, "done");
}

fn an_empty_account_puts_the_bee_to_sleep_and_every_mission_waits(cli: Cli) {
    assert_all_wait_for_credit(&Faulty::new(cli, 99, no_credit(cli)).keyed());
}

#[test]
fn a_login_tells_of_an_empty_account_too() {
    assert_all_wait_for_credit(&Faulty::new(Cli::Claude, 99, no_credit(Cli::Claude)).logged_in());
}

#[test]
fn a_login_tells_of_an_outage_too() {
    let faulty = Faulty::new(Cli::Claude, 99, overloaded(Cli::Claude)).logged_in();
    faulty.rig.configure("fievre.errors 2, rest.seconds 3600").launch("scribe", "Go.");
    faulty.assert_deferred_then_done("resting", "(529)");
}

#[test]
fn a_gemini_login_that_cannot_even_begin_is_deferred() {
    let faulty = Faulty::new(Cli::Gemini, 0, overloaded(Cli::Gemini)).logged_in();
    let rig = &faulty.rig;
    rig.set(&format!("--base-url {CLOSED}")).ok();
    rig.configure("rest.seconds 3600").launch("scribe", "Go.");
    rig.rests("resting", "fievre");
    rig.set(&format!("--base-url {}", rig.provider.url())).ok();
    faulty.assert_deferred_then_done("resting", "(502)");
}

#[test]
fn a_compaction_waits_for_an_outage_instead_of_cutting_the_vif() {
    let Faulty { rig, faults } = Faulty::when(Cli::Claude, 1, overloaded(Cli::Claude), summarising).keyed();
    rig.configure("fievre.errors 1, rest.seconds 1, horizon.vif 60");
    for note in ["The first note is about kumquats.", "The second note is about medlars."] {
        rig.run("bee feed scribe").arg(rig.write("note", note)).ok();
    }
    let horizon = rig.until("horizon show scribe", |horizon| horizon["compactions"][0].is_object());
    assert_eq!(horizon["recit"]["entries"][0]["text"], "Done.");
    assert_eq!(faults.load(SeqCst), 0);
}
