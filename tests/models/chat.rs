//! Chat Completions through the door, for a `command` bee: from a scripted provider, and from a real llama.cpp.

use std::fs::File;
use std::process::{Child, Command, Stdio};

use crate::host::{Host, Wall};
use crate::support::anthropic::{self, say};
use crate::support::http::Request;
use crate::support::{KEY, Outcome, assert_has, chat, eventually, tool, wait};

/// On the test's own loopback interface.
const PRIVATE: &str = "10.99.0.7";

fn run_client(host: &Host) -> String {
    let script = format!("python3 - <<'END'\n{}END", include_str!("chat_client.py"));
    host.ends(host.start("scribe", &script), "done")
}

/// The door must have counted three replies like the last.
#[track_caller]
fn assert_counted(host: &Host, cycle: u32) {
    let counts: [u64; 2] = serde_json::from_str(&host.read("scribe", "counts")).unwrap();
    let cycle = host.json(&format!("cycle show {cycle}"));
    assert_eq!(
        [&cycle["input_tokens"], &cycle["output_tokens"]].map(|count| count.as_u64().unwrap()),
        counts.map(|count| 3 * count)
    );
}

fn post(path: &str, body: &str) -> String {
    format!("curl -sS \"$OPENAI_BASE_URL{path}\" -H \"authorization: Bearer $OPENAI_API_KEY\" -d '{body}'\n")
}

const QUESTION: &str = r#"{"model": "m", "messages": [{"role": "user", "content": "Hi."}]}"#;

#[test]
fn replies_are_carried_and_counted_with_the_version_in_the_base_url_or_without() {
    let (host, provider) = (Host::new(Wall::Bac), chat::model(|_, _| say("Paris.")));
    host.set_secret("provider", KEY);
    for (cycle, version) in [(1, "/v1"), (2, "")] {
        host.set(&format!("--key provider --price 10/100/1 --base-url {}{version}", provider.url())).ok();
        let logs = run_client(&host);
        ["whole: Paris.", "streamed: Paris."].iter().for_each(|line| assert_has(&logs, line));
        assert_counted(&host, cycle);
        // Each reply: 800 fresh tokens, 200 from the cache, and 50 out.
        let cost = host.json(&format!("cycle show {cycle}"))["cost_usd"].as_f64().unwrap();
        assert!((cost - 3.0 * 0.0132).abs() < 1e-9, "{cost}");
    }
    let is_keyed = |call: &Request| call.header("authorization") == format!("Bearer {KEY}");
    assert!(provider.requests().iter().all(|call| is_keyed(call) && call.header("x-api-key").is_empty()));
}

#[test]
fn a_search_tints_and_a_spent_budget_is_refused_in_the_apis_own_form() {
    let (host, provider) = (Host::new(Wall::Bac), chat::model(|_, _| say("Paris.")));
    host.set(&format!("--base-url {} --daily-tokens 1500", provider.url())).ok();
    let search = QUESTION.replacen('{', r#"{"web_search_options": {}, "#, 1);
    let script = post("/files", "{}") + &post("/chat/completions", &search).repeat(3);
    let logs = host.ends(host.start("scribe", &script), "failed");
    assert_has(&logs, "it is not one of the model's paths");
    assert_has(&logs, r#"{"error":{"code":null,"message":"OpenComb refused this call: Nectar"#);
    assert_eq!(provider.requests().len(), 2);
    assert_ne!(host.json("bee show scribe")["teinte"], "none");
}

#[test]
fn messages_still_pass_and_a_bees_own_openai_variables_stand() {
    let (host, provider) = (Host::new(Wall::Bac), anthropic::model(false, |_, _| say("Paris.")));
    host.set_secret("provider", KEY);
    host.set(&format!("--key provider --base-url {}/v1 --env OPENAI_API_KEY=its-own", provider.url())).ok();
    let script = format!(
        "echo \"[$OPENAI_BASE_URL $OPENAI_API_KEY]\"
         curl -sS $ANTHROPIC_BASE_URL/v1/messages -H \"x-api-key: $ANTHROPIC_API_KEY\" -d '{QUESTION}'"
    );
    let logs = host.ends(host.start("scribe", &script), "done");
    ["[ its-own]", "Paris."].iter().for_each(|part| assert_has(&logs, part));
    let call = &provider.requests()[0];
    assert_eq!([&*call.line, call.header("x-api-key")], ["POST /v1/messages HTTP/1.1", KEY]);
}

#[test]
fn plain_http_needs_its_flag_and_never_reaches_a_public_address() {
    let (host, provider) = (Host::new(Wall::Bac), chat::model(|_, _| say("Paris.")));
    assert_has(&host.set(&format!("--base-url http://{PRIVATE}:8080")).refused(), "--plain-http");
    for public in [crate::names::PUBLIC, "files.example"] {
        assert_has(
            &host.set(&format!("--plain-http --base-url http://{public}:8080")).refused(),
            "public address",
        );
    }
    host.set(&format!("--plain-http --base-url http://inner.example:{}", provider.port)).ok();
    assert_has(&host.run("bee show scribe").ok(), "plain HTTP");
    assert_has(&host.set("--plain-http=false").refused(), "--plain-http");
    assert_has(&host.ends(host.start("scribe", &post("/chat/completions", QUESTION)), "done"), "Paris.");

    // This name is private when the bee is set, and public when it calls. The file is the made-up host's own.
    Command::new("sed").args(["-i", &format!("$a {PRIVATE} leaving.example"), "/etc/hosts"]).ok();
    host.set("--base-url http://leaving.example:8080").ok();
    Command::new("sed").args(["-i", "/leaving.example/d", "/etc/hosts"]).ok();
    host.logs_with(host.start("scribe", &post("/chat/completions", QUESTION)), "is a public address");
}

struct Llama(Child);

impl Drop for Llama {
    fn drop(&mut self) {
        wait::clean_up(|| wait::kill(&mut self.0));
    }
}

#[test]
fn a_real_llama_cpp_on_a_private_address_answers_and_is_counted() {
    let host = Host::new(Wall::Bac);
    Command::new("ip").args(["address", "add", PRIVATE, "dev", "lo"]).ok();
    let mut server = Command::new(tool("llama.cpp-9222/bin/llama-server"));
    server.args([
        "--host",
        PRIVATE,
        "--port",
        "8080",
        "--api-key",
        KEY,
        "--threads",
        "1",
        "--ctx-size",
        "512",
    ]);
    server.args(["--parallel", "1", "--no-warmup", "--model"]).arg(tool("smollm2-135m/model.gguf"));
    let log = File::create(host.path("llama.log")).unwrap();
    let mut llama = Llama(server.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log).spawn().unwrap());
    eventually("llama.cpp's start", || {
        assert!(
            llama.0.try_wait().unwrap().is_none(),
            "{:?}",
            std::fs::read_to_string(host.path("llama.log"))
        );
        let health = Command::new("curl").args(["-sf", &format!("http://{PRIVATE}:8080/health")]).ended();
        health.status.success().then_some(())
    });
    host.set_secret("llama", KEY);
    host.set(&format!("--base-url http://{PRIVATE}:8080/v1 --plain-http --key llama")).ok();
    let logs = run_client(&host);
    for way in ["whole: ", "streamed: "] {
        assert!(logs.lines().any(|line| line.contains(way) && line.contains("Paris")), "{logs}");
    }
    assert_counted(&host, 1);
}
