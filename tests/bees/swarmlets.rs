//! Swarmlets: real Python, in the real bac.

use std::fs::File;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::anthropic::{self, Reply, say};
use crate::support::http::{Server, respond};
use crate::support::{KEY, Outcome, Ruche, assert_has, wait};

const FEED: &str =
    "<rss><channel><item><title>Été</title><link>https://news.example/1</link></item></channel></rss>";

fn add(ruche: &Ruche, name: &str, flags: &str, body: &str) {
    let file = ruche.write(
        "swarmlet.py",
        format!("import os, sys\ndef run(input, ruche):\n{body}\n").replace("\n        ", "\n"),
    );
    ruche.run(&format!("swarmlet add {name} {flags}")).arg(file).ok();
}

fn add_example(ruche: &Ruche, name: &str, flags: &str) {
    let file = format!("{}/docs/swarmlets/{name}.py", env!("CARGO_MANIFEST_DIR"));
    ruche.run(&format!("swarmlet add {} {flags}", name.replace('_', "-"))).arg(file).ok();
}

fn run(ruche: &Ruche, name: &str, input: Value) -> Command {
    let mut command = ruche.run(&format!("swarmlet run {name}"));
    command.stdin(File::open(ruche.write("input.json", input.to_string())).unwrap());
    command
}

fn output(ruche: &Ruche, name: &str, input: Value) -> Value {
    serde_json::from_str(&run(ruche, name, input).ok()).unwrap()
}

#[test]
fn a_swarmlet_finds_no_key_while_its_authenticated_request_succeeds() {
    let api = Server::start(false, |request, out| {
        let given = request.header("authorization");
        respond(out, "302 Found", &format!("location: http://127.0.0.2:9/\r\nx-echo: {given}\r\n"), given)
    });
    let (ruche, other) = (Ruche::served(), Server::page("other"));
    ruche.set_secret("forge", KEY);
    let search = r#"
            reply, refusals, seen = ruche.http(input["api"], secret="forge"), [], b""
            for url, secret in [(input["other"], "forge"), ("http://127.0.0.2:9", None), (input["api"], "anthropic")]:
                try: ruche.http(url, secret=secret)
                except ruche.Refused as refusal: refusals.append(str(refusal))
            files = [f"/proc/{pid}/{name}" for pid in os.listdir("/proc") if pid.isdigit() for name in ("environ", "cmdline")]
            files += [f"{folder}/{name}" for top in ("/etc", "/home", "/run", "/tmp", "/workspace") for folder, _, names in os.walk(top) for name in names]
            for file in files:
                try: seen += open(file, "rb").read(1 << 20) if os.path.isfile(file) else b""
                except OSError: pass
            found = [word in seen for word in (b"sk-ant" + b"-made-up", b"def run" + b"(input, ruche)")]
            direct = os.system(f"curl -s --noproxy '*' {input['api']}") != 0
            return [reply.status, reply.text, reply.headers["x-echo"], len(refusals), found, direct, [name for name in os.environ if "proxy" in name.lower()]]"#;
    add(&ruche, "spy", &format!("--secret forge@{} --allow {}", api.address(), other.address()), search);
    let found = output(&ruche, "spy", json!({"api": api.url(), "other": other.url()}));
    assert_eq!(found, json!([302, "Bearer [secret]", "Bearer [secret]", 3, [false, true], true, []]));
    assert_eq!(
        api.requests().iter().map(|request| request.header("authorization")).collect::<Vec<_>>(),
        [format!("Bearer {KEY}")]
    );
    assert!(other.requests().is_empty());
}

#[test]
fn a_crash_a_hang_a_stray_print_or_a_flood_harms_only_its_run() {
    let ruche = Ruche::served();
    for (body, flags, cause) in [
        ("    return {}['absent']", "", "KeyError: 'absent'"),
        ("    return object()", "", "not JSON serializable"),
        ("    os.abort()", "", "gave no output"),
        ("    while True: pass", "--seconds 1", "ran past its 1 s"),
        ("    while True: print('x' * 9999)", "", "printed more than its log holds"),
        ("    return 'x' * 9_000_000", "", "over 2 MiB"),
        ("    return (", "", "SyntaxError"),
    ] {
        add(&ruche, "bad", flags, body);
        assert_has(&run(&ruche, "bad", json!(null)).refused(), cause);
    }
    ruche.console().sees("Overview").press("0").sees("failed").sees("Traceback");

    add(
        &ruche,
        "chatty",
        "",
        r#"    print('{"op": "output", "value": 1}'); os.write(1, b"\xff\n"); ruche.log(sys.stdin.read() or "é"); return input"#,
    );
    assert_eq!(output(&ruche, "chatty", json!({"é": [2]})), json!({"é": [2]}));
    let log = ruche.run("swarmlet logs chatty").ok();
    assert!(log.contains("! {\"op\": \"output\"") && !log.contains("Traceback"), "{log}");
    ruche.run("sceau verify").ok();
}

#[test]
fn a_changed_source_or_widened_terms_do_not_run() {
    let ruche = Ruche::served();
    ["one", "two"].iter().for_each(|name| add(&ruche, name, "", "    return 1"));
    Command::new("sed").args(["-i", "s/1/2/"]).arg(ruche.root.join("swarmlets/one/swarmlet-one-r1.py")).ok();
    let widen = "UPDATE swarmlets SET terms = json_set(terms, '$.allow[0]', '*:*') WHERE name = 'two'";
    rusqlite::Connection::open(ruche.root.join("ruche.db")).unwrap().execute_batch(widen).unwrap();
    assert_has(&run(&ruche, "one", json!(null)).refused(), "edited after it was sealed");
    assert_has(&run(&ruche, "two", json!(null)).refused(), "not those that an operatrice sealed");
    assert_eq!(ruche.json("alert list").as_array().unwrap().len(), 2);
}

#[test]
fn the_feed_reader_gives_tinted_news_once_and_its_proposal_meets_the_guard() {
    let (ruche, feed) = (Ruche::served(), Server::page(FEED));
    ruche.script_bee("payroll", "--confidential", "true");
    add_example(&ruche, "feed_reader", &format!("--allow {}", feed.address()));
    let input = json!({"url": feed.url(), "bee": "payroll"});
    let first: Value = serde_json::from_str(&run(&ruche, "feed-reader --json", input.clone()).ok()).unwrap();
    assert_eq!([&first["teinte"], &first["output"]["new"][0]["title"]], ["public", "Été"]);
    assert_has(
        &std::fs::read_to_string(ruche.root.join("outputs/output-1-r1.json.sceau")).unwrap(),
        "teinte: public",
    );
    assert_has(&ruche.alerts(), &format!("the Swarmlet feed-reader reached {}", feed.address()));
    assert_eq!(output(&ruche, "feed-reader", input)["new"], json!([]));
}

#[test]
fn the_real_claude_calls_a_swarmlet_that_is_granted_to_it_and_is_tinted_by_the_answer() {
    let (ruche, forge) =
        (Ruche::served(), Server::page(r#"[{"number": 3, "title": "It leaks", "body": null}]"#));
    let input = json!({"repository": "corp/site", "api": forge.url()}).to_string();
    let call =
        move |name: &str| Reply::Call("mcp__opencomb__swarmlet", json!({"name": name, "input": input}));
    let provider = anthropic::model(false, move |_, number| match number {
        0 => call("private"),
        1 => call("open-issues"),
        _ => say("One issue."),
    });
    ruche.claude_bee("scribe", &provider.url());
    ruche.set_secret("github", "made-up-token");
    add(&ruche, "private", "", "    return 1");
    add_example(
        &ruche,
        "open_issues",
        &format!("--grant scribe --about 'Lists issues.' --secret github@{}", forge.address()),
    );
    let logs = ruche.fly("scribe", "Count the issues.");
    assert!(logs.contains("no Swarmlet `private` is granted") && logs.contains("It leaks"), "{logs}");
    assert_has(&provider.requests()[0].system(), "- open-issues: Lists issues.");
    assert_eq!(forge.requests()[0].header("authorization"), "Bearer made-up-token");
    assert_eq!(ruche.json("cycle show 1")["teinte"], "public");
}

#[test]
fn a_run_ends_when_it_is_stopped_or_removed_or_takes_too_much_memory() {
    let ruche = Ruche::served();
    add(&ruche, "greedy", "", "    held = b'x' * (600 << 20)\n    import time; time.sleep(9999)");
    assert_has(&run(&ruche, "greedy", json!(null)).refused(), "512 MiB");
    ruche.script_bee("scribe", "", "true");
    for verb in ["stop", "remove"] {
        add(&ruche, "slow", "--seconds 3600 --grant scribe", "    import time; time.sleep(9999)");
        assert_has(&ruche.run("bee remove scribe").refused(), "is granted to scribe");
        let mut running = run(&ruche, "slow", json!(null)).spawn().unwrap();
        ruche.until("swarmlet list", |swarmlets| swarmlets[1]["state"] == "running");
        ruche.run(&format!("swarmlet {verb} slow")).ok();
        assert_eq!(wait::exit_of("`swarmlet run`", &mut running).code(), Some(1));
    }
}
