//! The real OpenCode gets a bee's MCP servers, and its repository's instructions.

use std::process::Command;

use serde_json::json;

use crate::host::{Host, OPERATRICE};
use crate::mcp_site::docs;
use crate::support::anthropic::{Reply, say};
use crate::support::http::Server;
use crate::support::{KEY, Outcome, assert_has, chat, tool};

#[test]
fn an_acp_agent_gets_both_kinds_of_mcp_server_and_the_repositorys_instructions() {
    let site = Server::start(true, docs);
    let page = format!("{}/page", site.url());
    let provider = chat::model(move |_, number| match number {
        0 => Reply::Call("pages_fetch", json!({"url": page})),
        1 => Reply::Call("docs_look", json!({})),
        _ => say("Done."),
    });
    let mut host = Host::owned_by(OPERATRICE);
    host.restart();
    host.trust(site.certificate.as_ref().unwrap());
    host.set_secret("provider", KEY);
    host.set_secret("docs", "made-up-docs-token");
    host.program("servers/pages", include_str!("../brains/mcp_server.py"));
    let (pages, url, place) = (host.path("servers/pages"), site.url(), site.address());
    let servers = format!("--mcp pages={} --mcp docs={url}/mcp --secret docs@{place}", pages.display());
    host.run(&format!(
        "bee add scribe --brain acp --base-url {}/v1 --key provider {servers} --",
        provider.url()
    ))
    .arg(tool("opencode-1.19.5/node_modules/.bin/opencode"))
    .arg("acp")
    .ok();
    let commit = "git init -q app; cd app; echo 'Use tabs.' > AGENTS.md; git add -A; git commit -qm First";
    Command::new("sh").args(["-ec", commit]).current_dir(host.path("")).ok();
    host.run("mission new scribe --repo app").arg(host.write("mission.md", "Go.")).ok();
    host.run("mission approve 1").ok();
    host.ends(1, "done");

    let last = provider.requests().last().unwrap().body.to_string();
    for text in ["Use tabs.", "proxy=True: A page.", "Chapter seven."] {
        assert_has(&last, text);
    }
    assert!(
        site.requests().iter().all(|request| request.header("authorization") == "Bearer made-up-docs-token")
    );
}
