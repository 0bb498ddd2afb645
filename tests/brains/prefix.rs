//! Phares and vitals never change a request's prefix, and a compaction loses none of them.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use crate::host::Host;
use crate::login::log_in;
use crate::rig::{Cli, PHARE, Rig};
use crate::support::anthropic::{self, INPUT_TOKENS, Reply, say};
use crate::support::http::{Request, Server};
use crate::support::prefix::{self, Cache};
use crate::support::{KEY, Outcome, WAIT, assert_has, gemini as google, openai};

const FIRST: &str = "Write in plain words.";
const NOTICE: &str = "Notice from OpenComb\\n";

with_each!(claude: Claude, codex: Codex, gemini: Gemini; [
    a_session_only_grows_through_phares_vitals_missions_and_a_crash,
    the_phares_and_the_mission_outlive_a_compaction,
]);

mod login {
    use super::*;

    fn a_session_only_grows(cli: Cli) {
        assert_only_grows(cli, true);
    }

    fn the_phares_and_the_mission_outlive_a_compaction(cli: Cli) {
        assert_outlives_compaction(cli, true);
    }

    with_each!(claude: Claude, gemini: Gemini; [a_session_only_grows, the_phares_and_the_mission_outlive_a_compaction]);
}

/// `script` also gives the input tokens that its reply reports.
fn rig(
    cli: Cli,
    login: bool,
    script: impl Fn(&Request, usize) -> (Reply, u64) + Send + Sync + 'static,
) -> Rig {
    let mut rig = Rig::bare(cli, |_, _| say("Never asked."));
    let count = AtomicUsize::new(0);
    rig.provider = Server::start(false, move |request, out| {
        if let Some(answered) = google::aside(request, out).or_else(|| prefix::refuse(request, out)) {
            return answered;
        }
        let number = count.fetch_add(1, Ordering::SeqCst);
        let (reply, input) = script(request, number);
        match cli {
            Cli::Claude => anthropic::answer(out, request, number, reply, json!({"input_tokens": input})),
            Cli::Codex => openai::answer_counting(out, number, reply, input),
            Cli::Gemini => google::answer_counting(out, request, reply, input),
        }
    });
    if login {
        log_in(&rig, 60);
        rig.adding("--login home --deny api.anthropic.com:443").ok();
    } else {
        rig.set_secret("provider", KEY);
        rig.adding("--key provider").ok();
    }
    rig.run("phare add scribe").arg(FIRST).ok();
    rig
}

fn calls(rig: &Rig) -> Vec<Request> {
    let mut calls = rig.provider.requests();
    calls.retain(|call| rig.cli != Cli::Gemini || call.line.contains(":streamGenerateContent"));
    calls
}

/// Adds a Phare while the mission's first command waits.
fn steer(host: &Host, mission: i64) {
    host.logs_with(mission, "until rm go");
    host.run("phare add scribe").arg(PHARE).ok();
    host.release("scribe");
}

fn a_session_only_grows_through_phares_vitals_missions_and_a_crash(cli: Cli) {
    assert_only_grows(cli, false);
}

fn assert_only_grows(cli: Cli, login: bool) {
    // Gemini CLI would list the changed workspace anew in its first message.
    let change = if cli == Cli::Gemini { "true" } else { "git init -q; echo a > a" };
    let mut rig = rig(cli, login, move |_, number| match number {
        0 => (cli.shell(&format!("{change}; {WAIT}")), INPUT_TOKENS),
        1 => (cli.shell("echo spent"), 80_000),
        2 => (cli.shell("echo more"), INPUT_TOKENS),
        _ => (say(format!("Report {number}.")), INPUT_TOKENS),
    });
    rig.configure("horizon.session 1000000");
    let mission = rig.launch("scribe", "+++\ncycles = 2\ntokens = 100_000\n+++\nSort the notes.");
    steer(&rig, mission);
    rig.ends(mission, "done");
    assert_eq!(rig.told(PHARE), ".tttt");
    // With a login, Gemini CLI's tokens are known only when its cycle ends.
    assert!(rig.told("is nearly spent").ends_with(if login && cli == Cli::Gemini { "t" } else { "tt" }));

    rig.host.kill_supervisor();
    rig.host.restart();
    rig.run("phare remove 2").ok();
    rig.run("phare add scribe 'Sign each note.'").ok();
    rig.run("bee pause scribe").ok();
    let mission = rig.launch("scribe", "Index the notes.");
    let next = rig.json("horizon show scribe")["next"].take();
    rig.run("bee resume scribe").ok();
    rig.ends(mission, "done");
    let input = next["input"].as_str().unwrap();
    assert_has(input, &format!("has been withdrawn.\n\n- {FIRST}\n- Sign each note.\n\n# Mission 2"));
    for part in ["input", "instructions"] {
        // A brain may add backslashes, to keep its input plain text.
        let [turn, text] =
            [rig.turns().pop().unwrap(), json!(next[part].as_str().unwrap().trim()).to_string()];
        assert_has(&turn.replace('\\', ""), text.replace('\\', "").trim_matches('"'));
    }
    prefix::assert_only_grows(&calls(&rig));
    assert!(!rig.told(FIRST).contains('.'));

    // This one is in the system prompt.
    rig.run("phare remove 1").ok();
    rig.fly("scribe", "Go on.");
    let fresh = rig.turns().pop().unwrap();
    assert!(!fresh.contains(FIRST) && !fresh.contains("until rm go") && fresh.contains("> Report 4."));
}

fn the_phares_and_the_mission_outlive_a_compaction(cli: Cli) {
    assert_outlives_compaction(cli, false);
}

fn assert_outlives_compaction(cli: Cli, login: bool) {
    let steps = AtomicUsize::new(0);
    let rig = rig(cli, login, move |request, _| {
        let last =
            prefix::blocks(request).into_iter().rev().take(3).map(|block| block.text).collect::<String>();
        if ["CONTEXT CHECKPOINT COMPACTION", "create a detailed summary"]
            .iter()
            .any(|words| last.contains(words))
        {
            return (say("<summary>Some work was done.</summary>"), INPUT_TOKENS);
        }
        match steps.fetch_add(1, Ordering::SeqCst) {
            0 => (cli.shell(WAIT), INPUT_TOKENS),
            step @ 1..=3 => (cli.shell(&format!("seq {step}000 {step}900")), INPUT_TOKENS),
            // Gemini CLI compacts only earlier cycles.
            4 => (say("Halfway."), INPUT_TOKENS),
            5 => (cli.shell("echo full"), 990_000),
            6 => (cli.shell("echo after"), INPUT_TOKENS),
            _ => (say("Done."), INPUT_TOKENS),
        }
    });
    rig.configure("nectar.mission_dollars 25, horizon.session 1000000");
    let mission = rig.launch("scribe", "+++\ncycles = 2\n+++\nSort the kumquats.");
    steer(&rig, mission);
    rig.ends(mission, "done");
    assert!(rig.told("until rm go").ends_with(".."), "it did not compact: {}", rig.told("until rm go"));
    assert!(!rig.told(FIRST).contains('.') && !rig.told("Sort the kumquats.").contains('.'));
    assert!(!rig.told(PHARE)[1..].contains('.'), "{}", rig.told(PHARE));
    prefix::assert_only_grows(calls(&rig).last_chunk::<2>().unwrap());
}

fn subagents(count: usize) -> Reply {
    let task = |number| json!({"description": "Look", "prompt": format!("Look at shelf {number}.")});
    Reply::Call("Task", (0..count).map(task).collect())
}

fn is_subagents(request: &Request) -> bool {
    !request.system().contains("You are scribe")
}

#[test]
fn a_subagent_gets_the_phares_and_not_the_mission() {
    for login in [false, true] {
        let rig = rig(Cli::Claude, login, |_, number| match number {
            0 => (Cli::Claude.shell(WAIT), INPUT_TOKENS),
            1 => (subagents(1), INPUT_TOKENS),
            2 => (Cli::Claude.shell("true"), INPUT_TOKENS),
            _ => (say("Done."), INPUT_TOKENS),
        });
        let mission = rig.launch("scribe", "Sort the kumquats.");
        steer(&rig, mission);
        rig.ends(mission, "done");
        assert_eq!([FIRST, PHARE, "kumquats"].map(|text| rig.told(text)), ["ttttt", ".tttt", "tt..t"]);
        let (subagents, own): (Vec<_>, Vec<_>) = calls(&rig).into_iter().partition(is_subagents);
        [subagents, own].iter().for_each(|calls| prefix::assert_only_grows(calls));
        assert!(rig.turns().iter().all(|turn| turn.matches(NOTICE).count() <= 1));
    }
}

#[test]
fn a_warning_rewrites_no_cache_and_each_kind_of_token_has_its_price() {
    let mut rig = Rig::bare(Cli::Claude, |_, _| say("Never asked."));
    let (cache, count) = (Mutex::new(Cache::default()), AtomicUsize::new(0));
    rig.provider = Server::start(false, move |request, out| {
        let number = count.fetch_add(1, Ordering::SeqCst);
        let reply = if number < 5 { Cli::Claude.shell("echo same") } else { say("Done.") };
        anthropic::answer(out, request, number, reply, cache.lock().unwrap().usage(request))
    });
    rig.set_secret("provider", KEY);
    rig.adding("--key provider --price 4/20/0.2").ok();
    rig.fly("scribe", "+++\ncycles = 2\n+++\nGo.");
    assert_eq!(rig.told("Vertige: "), "....ttt");

    let (mut cache, mut cached, mut dollars) = (Cache::default(), 0.0, 0.0);
    for call in calls(&rig) {
        let usage = cache.usage(&call);
        let [read, written, fresh] =
            ["cache_read_input_tokens", "cache_creation_input_tokens", "input_tokens"]
                .map(|kind| usage[kind].as_f64().unwrap());
        assert!(read == cached && written > 0.0, "{usage} after {cached}");
        cached = read + written;
        dollars += (0.2 * read + 5.0 * written + 4.0 * fresh + 20.0 * anthropic::OUTPUT_TOKENS as f64) / 1e6;
    }
    let charged = rig.json("nectar show")["missions"][0]["cost_usd"].as_f64().unwrap();
    assert!((charged - dollars).abs() < 1e-9, "{charged} for {dollars}");
}

#[test]
fn subagents_are_with_the_model_together_under_the_default_budgets() {
    let arrived = AtomicUsize::new(0);
    let rig = rig(Cli::Claude, false, move |request, number| {
        if is_subagents(request) {
            arrived.fetch_add(1, Ordering::SeqCst);
            crate::support::eventually("all six calls", || {
                (arrived.load(Ordering::SeqCst) == 6).then_some(())
            });
        }
        (if number == 0 { subagents(6) } else { say("Done.") }, INPUT_TOKENS)
    });
    rig.set("--price 4/20/0.2").ok();
    rig.fly("scribe", "Go.");
    rig.assert_counted(1, 8);
}
