//! Vertige tells a loop from a wait, and a stall from quiet work.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use crate::login::logged_in;
use crate::rig::{Cli, Rig};
use crate::support::anthropic::{self, INPUT_TOKENS, Reply, say};
use crate::support::http::{Events, Request, Server};
use crate::support::{KEY, Outcome, assert_has, openai, prefix};

/// Works, and prints nothing, for as long as the file `busy` is there.
const BUILD: &str = "sh -c 'while [ -e busy ]; do :; done; touch built'";
const END_BUILD: &str = "rm busy; until [ -e built ]; do sleep 0.1; done";

with_each!(claude: Claude, codex: Codex, gemini: Gemini; [
    a_loop_of_labels_counters_and_times_is_stopped_beside_an_idle_job,
    polling_is_a_wait_until_its_job_has_ended,
]);

mod login {
    use super::*;

    with_each!(claude: Claude, gemini: Gemini; [polling_is_a_wait_until_its_job_has_ended, work_is_no_loop]);

    fn polling_is_a_wait_until_its_job_has_ended(cli: Cli) {
        let rig = logged_in(cli, move |_, number| poller(cli, number));
        stopped(&rig);
        assert!(rig.told("Vertige: ").starts_with(".........."), "{}", rig.told("Vertige: "));
    }

    /// The log shows one same line for each edit, and for the first twenty lines of each result.
    fn work_is_no_loop(cli: Cli) {
        let tool = if cli == Cli::Claude { "Write" } else { "write_file" };
        let rig = logged_in(cli, move |_, number| match number {
            0..5 => Reply::Call(
                tool,
                json!({"file_path": "/workspace/a.md", "content": format!("Draft {number}")}),
            ),
            5..10 => cli.shell("seq 30; echo >> tries; wc -l tries"),
            _ => say("Done."),
        });
        assert_never_told(&rig);
    }
}

/// With two repeats as the limit.
#[track_caller]
fn stopped(rig: &Rig) {
    rig.configure("vertige.repeats 2");
    assert_has(&rig.ends(rig.launch("scribe", "Go."), "failed"), "Vertige: it made the same calls 4 times");
    rig.rests("resting", "vertige");
}

#[track_caller]
fn assert_never_told(rig: &Rig) {
    rig.configure("vertige.repeats 2").fly("scribe", "Go.");
    assert!(!rig.told("Vertige: ").contains('t'), "{}", rig.told("Vertige: "));
}

fn in_background(command: &str) -> String {
    format!("touch busy log; setsid -f {command} > log 2>&1 < /dev/null")
}

fn a_loop_of_labels_counters_and_times_is_stopped_beside_an_idle_job(cli: Cli) {
    let rig = Rig::keyed(cli, move |_, number| {
        let command =
            format!("echo noop{number}; echo \"pid $$ at $(date +%T.%N)\" # {}", "again ".repeat(number));
        match (number, cli.shell(&command)) {
            (0, _) => cli.shell(&in_background("sleep 9999")),
            (_, Reply::Call(tool, mut input)) if cli != Cli::Codex => {
                input["description"] = "Once more. ".repeat(number).into();
                Reply::Call(tool, input)
            }
            (_, reply) => reply,
        }
    });
    stopped(&rig);
    assert_eq!(rig.told("Vertige: "), "...tt");
}

fn poller(cli: Cli, number: usize) -> Reply {
    match number {
        0 => cli.shell(&in_background(BUILD)),
        // Without a `sleep`, only the job's work excuses it.
        1..7 => cli.shell("cat log"),
        7 => cli.shell(END_BUILD),
        8..20 => cli.shell("sleep 0.1; cat log"),
        _ => say("Never stopped."),
    }
}

fn polling_is_a_wait_until_its_job_has_ended(cli: Cli) {
    let rig = Rig::keyed(cli, move |_, number| poller(cli, number));
    stopped(&rig);
    assert_eq!(rig.told("Vertige: "), "..........tt");
}

#[test]
fn a_job_is_seen_in_the_conteneur_too() {
    let rig = Rig::keyed(Cli::Claude, |_, number| poller(Cli::Claude, number));
    rig.set("--enclos conteneur").ok();
    stopped(&rig);
    assert_eq!(rig.told("Vertige: "), "..........tt");
}

/// `scribe` runs `start`, then for ever tells its model that `sleep 5; cat log` gave nothing.
fn scripted_poller(start: &str) -> Rig {
    let rig = Rig::bare(Cli::Claude, |_, _| say("Again."));
    let script = format!(
        r#"{start}
        while step=$((step + 1)); echo "poll $step"; do
            curl -s -o /dev/null -H "x-api-key: $ANTHROPIC_API_KEY" "$ANTHROPIC_BASE_URL/v1/messages" -d '{{"messages": [
                {{"role": "user", "content": "Go."}},
                {{"role": "assistant", "content": [{{"type": "tool_use", "id": "'$step'", "input": {{"command": "sleep 5; cat log"}}}}]}},
                {{"role": "user", "content": [{{"type": "tool_result", "tool_use_id": "'$step'", "content": ""}}]}}]}}' || break
            [ $step -lt 60 ] || break
        done"#
    );
    rig.script_bee("scribe", &format!("--base-url {}", rig.provider.url()), &script);
    rig
}

#[test]
fn a_job_that_never_works_is_waited_for_only_as_long_as_a_silence_may_last() {
    let rig = scripted_poller("sleep 9999 &");
    rig.configure("fatigue.silent_seconds 5");
    stopped(&rig);
    assert!(rig.told("Vertige: ").starts_with("..."), "{}", rig.told("Vertige: "));
}

#[test]
fn a_build_that_prints_nothing_is_not_stalled_in_either_enclos() {
    let rig = Rig::bare(Cli::Claude, |_, _| say("Never asked."));
    rig.configure("fatigue.silent_seconds 1");
    rig.script_bee("scribe", "", "timeout 3 sh -c 'while :; do :; done'; echo Built.");
    for wall in ["bac", "conteneur"] {
        rig.set(&format!("--enclos {wall}")).ok();
        assert_has(&rig.fly("scribe", "Build."), "Built.");
    }
}

#[test]
fn fewer_failures_pages_and_numbered_files_are_progress() {
    let rig = Rig::keyed(Cli::Claude, |_, number| match number {
        0 => Cli::Claude.shell("seq 9 > bugs; seq 100 > long"),
        1..7 if number % 2 == 1 => Cli::Claude.shell("sed -i 1d bugs"),
        1..7 => Cli::Claude.shell("echo $(wc -l < bugs) failed"),
        7..10 => {
            Reply::Call("Read", json!({"file_path": "/workspace/long", "offset": 5 * number, "limit": 5}))
        }
        10..13 => Cli::Claude.shell(&format!("echo part {number} > file{number}")),
        13..16 => Cli::Claude.shell(&format!("cat file{}", number - 3)),
        _ => say("Done."),
    });
    assert_never_told(&rig);
}

fn is_compacting(request: &Request) -> bool {
    let last: String = prefix::blocks(request).into_iter().rev().take(3).map(|block| block.text).collect();
    ["CONTEXT CHECKPOINT COMPACTION", "create a detailed summary"].iter().any(|words| last.contains(words))
}

/// Gemini CLI compacts only earlier cycles.
#[test]
fn a_loop_through_compactions_is_stopped() {
    for cli in [Cli::Claude, Cli::Codex] {
        let mut rig = Rig::bare(cli, |_, _| say("Never asked."));
        let (count, steps) = (AtomicUsize::new(0), AtomicUsize::new(0));
        rig.provider = Server::start(false, move |request, out| {
            let number = count.fetch_add(1, Ordering::SeqCst);
            let (reply, input) = if is_compacting(request) {
                (say(format!("<summary>Summary {number}: read the files.</summary>")), INPUT_TOKENS)
            } else {
                // The last of five files fills the context.
                let file = steps.fetch_add(1, Ordering::SeqCst) % 5;
                (cli.shell(&format!("touch part{file}; cat part{file}")), [INPUT_TOKENS, 990_000][file / 4])
            };
            match cli {
                Cli::Claude => anthropic::answer(out, request, number, reply, json!({"input_tokens": input})),
                _ => openai::answer_counting(out, number, reply, input),
            }
        });
        rig.set_secret("provider", KEY);
        rig.adding("--key provider --price 0.01/0.01").ok();
        rig.configure(
            "nectar.mission_tokens 100000000, nectar.bee_tokens 100000000, nectar.ruche_tokens 100000000",
        );
        stopped(&rig);
        assert!(rig.provider.requests().into_iter().filter(is_compacting).count() >= 3, "{cli}");
    }
}

#[test]
fn subagents_that_each_take_the_same_steps_are_no_loop() {
    let script = |request: &Request, number| {
        let task = |shelf| json!({"description": "Look", "prompt": format!("Look at shelf {shelf}.")});
        let steps = request.messages().matches("tool_use_id").count();
        match (number, steps) {
            (0, _) => Reply::Call("Task", (0..5).map(task).collect()),
            // None has a result before all have begun.
            (_, 0) => Cli::Claude
                .shell("mktemp -p . > /dev/null; until [ $(ls | wc -l) -ge 5 ]; do sleep 0.1; done"),
            (_, 1) => Cli::Claude.shell("pwd"),
            _ => say("Nothing there."),
        }
    };
    for rig in [Rig::keyed(Cli::Claude, script), logged_in(Cli::Claude, script)] {
        assert_never_told(&rig);
        assert_eq!(rig.turns().len(), 2 + 5 * 3);
    }
}

#[test]
fn a_poll_of_another_host_is_a_wait_even_if_its_sleep_is_a_step_apart() {
    let server = Server::page("in progress");
    let poll = format!("curl -s --noproxy '' {}", server.url());
    let rig = Rig::keyed(Cli::Claude, move |_, number| match number {
        0..10 => Cli::Claude.shell([&poll, "sleep 0.1"][number % 2]),
        _ => say("It passed."),
    });
    rig.set(&format!("--allow {}", server.address())).ok();
    assert_never_told(&rig);
    assert_eq!(server.requests().len(), 5);
}

/// Each of its waits takes ten seconds, which is the least that Codex allows.
#[test]
fn codex_may_wait_for_its_subagent() {
    let mut rig = Rig::bare(Cli::Codex, |_, _| say("Never asked."));
    let count = AtomicUsize::new(0);
    rig.provider = Server::start(false, move |request, out| {
        let (number, input) = (count.fetch_add(1, Ordering::SeqCst), request.body["input"].to_string());
        let (name, arguments) = match (number, input.matches("function_call_output").count()) {
            (0, _) => {
                ("spawn_agent", json!({"task_name": "thinker", "message": "Think.", "fork_turns": "none"}))
            }
            // The subagent's model thinks for ever, with no process to show for it.
            (_, 0) => loop {
                std::thread::park();
            },
            (_, 1 | 2) => ("wait_agent", json!({"timeout_ms": 10_000})),
            _ => return openai::answer(out, number, say("It still thinks.")),
        };
        let item = json!({
            "type": "function_call", "call_id": format!("call_{number}"), "namespace": "collaboration",
            "name": name, "arguments": arguments.to_string(),
        });
        let mut events = Events::begin(out)?;
        events.send(json!({"type": "response.output_item.done", "item": item}))?;
        events.send(json!({"type": "response.completed", "response": {"id": format!("resp_{number}")}}))?;
        events.finish()
    });
    rig.set_secret("provider", KEY);
    rig.adding("--key provider").ok();
    assert_never_told(&rig);
    assert_eq!(rig.turns().last().unwrap().matches("Wait timed out").count(), 2, "{}", rig.logs(1));
}
