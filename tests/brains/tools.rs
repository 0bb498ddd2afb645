//! The CLIs' own tools that fetch or ask, and ours while they wait.

use serde_json::json;

use crate::host::{Host, Wall};
use crate::rig::{Cli, Rig};
use crate::support::anthropic::{Reply, say};
use crate::support::http::{Events, Server, respond};
use crate::support::{KEY, Outcome, assert_has, openai};

#[test]
fn claude_fetches_a_page_of_an_allowed_host() {
    let site = Server::start(true, |_, out| {
        respond(out, "200 OK", "content-type: text/html\r\n", "<p>Chapter seven.</p>")
    });
    let url = format!("{}/guide", site.url());
    let rig = Rig::keyed(Cli::Claude, move |_, number| match number {
        0 => Reply::Call("WebFetch", json!({"url": url, "prompt": "Which chapter?"})),
        _ => say("Done."),
    });
    let authority = rig.write("site.pem", site.certificate.as_ref().unwrap());
    let (place, authority) = (site.address(), authority.display());
    rig.set(&format!("--allow {place} --mount {authority} --env NODE_EXTRA_CA_CERTS={authority}")).ok();
    let logs = rig.fly("scribe", "Go.");
    assert!(rig.told("Chapter seven.").contains('t') && !logs.contains("egress refused"), "{logs}");
    assert!(rig.reached_out());
    assert!(!rig.told("AskUserQuestion\"").contains('t'));
}

#[test]
fn each_cli_logs_the_head_and_the_tail_of_a_long_result() {
    for cli in [Cli::Claude, Cli::Codex, Cli::Gemini] {
        let rig = Rig::keyed(cli, move |_, number| match number {
            0 => cli.shell("seq 60; echo $((1 + 2)) failed; exit 1"),
            1 => cli.shell("seq 30000; echo $((2 + 2)) failed; exit 1"),
            2 => cli.shell("seq 30000; echo $((2 + 3)) passed"),
            _ => say("Done."),
        });
        let logs = rig.fly("scribe", "Go.");
        for line in ["│ 1\n", "│ … 41 lines left out\n", "│ 3 failed\n"] {
            assert_has(&logs, line);
        }
        // Claude Code itself passes on only the start of a result this long.
        if cli != Cli::Claude {
            assert!(logs.contains("│ 4 failed\n") && logs.contains("│ 5 passed\n"), "{logs}");
        }
    }
}

#[test]
fn a_question_of_codex_reaches_the_operatrice_and_her_answer_comes_back() {
    let rig = Rig::bare(Cli::Codex, |_, _| say("Never asked."));
    // Codex's model calls this tool directly, and not from a script.
    let provider = Server::start(false, |request, out| {
        if request.body.to_string().contains("Which database?") {
            return openai::answer(out, 1, say("Waiting."));
        }
        let arguments = json!({"message": "Which database?"}).to_string();
        let item = json!({"type": "function_call", "call_id": "call_0", "name": "send_message_to_user_async", "arguments": arguments});
        let mut events = Events::begin(out)?;
        events.send(json!({"type": "response.output_item.done", "item": item}))?;
        events.send(json!({"type": "response.completed", "response": {"id": "resp_0"}}))?;
        events.finish()
    });
    rig.set_secret("provider", KEY);
    rig.adding("--key provider").ok();
    rig.set(&format!("--base-url {}", provider.url())).ok();
    let mission = rig.launch("scribe", "Go.");
    rig.until("mission show 1", |mission| mission["waits_for"] == "the answer to question 1");
    assert_has(&rig.run("question list").ok(), "Which database?");
    rig.run("question answer 1 Postgres.").ok();
    assert!(!rig.ends(mission, "done").contains("hook-trust"));

    let calls: Vec<_> = provider.requests().iter().map(|request| request.body.to_string()).collect();
    assert!(!calls[0].contains("\"name\":\"request_user_input") && !calls[0].contains("message_user:"));
    assert_has(&calls[1], "Question 1 is with the operatrice");
    assert_has(&calls[2], "Postgres.");
}

/// Only Claude Code's own limits can be made short. The brains' conformance test covers what the others are told.
#[test]
fn our_tool_outlasts_the_clis_own_time_limits() {
    let rig = Rig::keyed(Cli::Claude, |_, number| match number {
        0 => Reply::Call("mcp__opencomb__swarmlet", json!({"name": "slow", "input": "null"})),
        _ => say("Done."),
    });
    let swarmlet = "import time\ndef run(input, ruche):\n    time.sleep(2)\n    return 'Worth the wait.'\n";
    rig.run("swarmlet add slow --grant scribe").arg(rig.write("slow.py", swarmlet)).ok();
    rig.set("--env MCP_TOOL_TIMEOUT=1000 --env CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT=1000").ok();
    let logs = rig.fly("scribe", "Go.");
    assert_eq!(rig.told("Worth the wait."), ".t", "{logs}");
}

#[test]
fn a_bee_that_waits_for_a_swarmlet_has_not_stalled() {
    let host = Host::new(Wall::Bac);
    host.configure("fatigue.silent_seconds 2");
    let swarmlet = "import time\ndef run(input, ruche):\n    time.sleep(4)\n    return 'Worth the wait.'\n";
    host.run("swarmlet add slow --grant scribe").arg(host.write("slow.py", swarmlet)).ok();
    assert_has(
        &host.ends(host.start("scribe", "\"$OPENCOMB\" tool swarmlet slow"), "done"),
        "Worth the wait.",
    );
}
