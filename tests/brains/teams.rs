//! A whole goal, with the real Claude Code as its coordinator and the real Codex as a worker.

use serde_json::{Value, json};

use crate::rig::{Cli, Rig};
use crate::support::anthropic::{INPUT_TOKENS, OUTPUT_TOKENS, Reply, say};
use crate::support::http::Server;
use crate::support::{Outcome, assert_has};

const PRICE: &str = "--price 1000/1000/1000";
const TOKENS: u64 = INPUT_TOKENS + OUTPUT_TOKENS;

fn plan(bee: &str) -> Reply {
    let steps = json!([
        {"name": "api", "bee": bee, "text": "Write api.txt."},
        {"name": "docs", "bee": bee, "text": "Copy api.txt to docs.txt.", "after": ["api"]},
    ]);
    Reply::Call("mcp__opencomb__plan", json!({"steps": steps}))
}

/// The coordinator is `scribe`, and its team is `coder`. Gives the goal's id once its plan is approved.
fn start(rig: &Rig, worker: &Server, front_matter: &str) -> i64 {
    let repository = "git init -q -b main app; cd app; echo one > a.txt; git add -A; git commit -qm First";
    rig.bare("/bin/sh").args(["-ec", repository]).current_dir(rig.path("")).ok();
    rig.run("project add app app --check 'test -s api.txt'").ok();
    rig.set(PRICE).ok();
    let add = format!(
        "bee add coder --brain codex --about 'Writes files.' --key provider {PRICE} --base-url {}",
        worker.url()
    );
    rig.run(&add).arg("--program").arg(Cli::Codex.program()).ok();
    let goal = rig.write("goal.md", format!("+++\n{front_matter}\n+++\nShip the API, with its docs."));
    rig.run("mission new scribe --project app --team coder").arg(goal).ok();
    rig.run("mission approve 1").ok();
    rig.until("mission show 1", |goal| goal["plan"] == "proposed" || !goal["reason"].is_null());
    rig.run("plan approve 1").ok();
    1
}

#[test]
fn claude_plans_codex_works_and_claude_reviews() {
    let rig = Rig::keyed(Cli::Claude, |_, number| match number {
        0 => plan("nobody"),
        1 => plan("coder"),
        2 => say("Planned."),
        3 => Cli::Claude.shell("cat docs.txt | tr a-z A-Z"),
        _ => say("Both are there."),
    });
    let worker = Cli::Codex.provider(|_, number| match number {
        0 => Cli::Codex.shell("echo port 8080 > api.txt; git add -A; git commit -qm 'Add the API'"),
        1 => say("It listens on a kumquat."),
        2 => Cli::Codex.shell("cp api.txt docs.txt"),
        _ => say("The docs are written."),
    });
    let goal = start(&rig, &worker, "");
    rig.ends(goal, "done");

    assert_eq!(rig.told("- coder: Writes files."), "ttttt");
    assert_eq!(rig.told("`nobody`, who is not in the team; choose among coder"), ".tttt");
    assert_eq!([rig.told("> The docs are written."), rig.told("PORT 8080")], ["...tt", "....t"]);
    assert_has(&worker.requests()[2].body.to_string(), "Step api of plan 1, by coder: done, and merged");
    let shown = rig.json("mission show 1");
    assert_eq!([&shown["report"], &shown["check"]["state"]], ["Both are there.", "passed"]);

    let tokens = |of: &Value| of["input_tokens"].as_u64().unwrap() + of["output_tokens"].as_u64().unwrap();
    assert_eq!(
        [&shown["spending"], &shown["steps"][0], &shown["steps"][1]].map(tokens),
        [9, 2, 2].map(|calls| calls * TOKENS)
    );
    let ledger = rig.json("nectar show")["missions"].take();
    assert_eq!(
        (ledger.as_array().unwrap().len(), &ledger[0]["cost_usd"]),
        (1, &shown["spending"]["cost_usd"])
    );
    assert!((shown["spending"]["cost_usd"].as_f64().unwrap() - 9.0 * 1.05).abs() < 1e-6, "{shown}");
    rig.run("mission merge 1").ok();
    assert_eq!(std::fs::read_to_string(rig.path("app/docs.txt")).unwrap(), "port 8080\n");
}

#[test]
fn the_goals_budget_covers_its_coordinator_and_all_its_steps() {
    let rig = Rig::keyed(Cli::Claude, |_, number| if number == 0 { plan("coder") } else { say("Planned.") });
    let worker = Cli::Codex.provider(|_, number| match number {
        1 => say("Written."),
        _ => Cli::Codex.shell(&format!("echo {number} >> api.txt")),
    });
    let goal = start(&rig, &worker, &format!("tokens = {}", 6 * TOKENS));
    rig.ends(goal, "failed");
    let shown = rig.json("mission show 1");
    assert_eq!([&shown["steps"][0]["state"], &shown["steps"][1]["state"]], ["done", "failed"]);
    assert_has(shown["steps"][1]["reason"].as_str().unwrap(), "Nectar");
    assert_eq!((rig.turns().len(), worker.requests().len()), (2, 4));
}
