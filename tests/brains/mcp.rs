//! `--mcp`: a real server inside the enclos, and one behind the door.

use serde_json::{Value, json};

use crate::mcp_site::docs;
use crate::rig::{Cli, Rig};
use crate::support::anthropic::{Reply, say};
use crate::support::http::Server;
use crate::support::{Outcome, assert_has};

with_each!(claude: Claude, codex: Codex, gemini: Gemini; [a_command_and_a_url_both_serve_the_bee]);

const TOKEN: &str = "made-up-docs-token";

fn fetch(cli: Cli, url: &str) -> Reply {
    let name = if cli == Cli::Gemini { "mcp_pages_fetch" } else { "mcp__pages__fetch" };
    Reply::Call(name, json!({"url": url}))
}

/// The program is outside every folder that the bee is lent.
fn add_pages(rig: &Rig) {
    rig.program("servers/pages", include_str!("mcp_server.py"));
    let server = format!("pages={} 'two words'", rig.path("servers/pages").display());
    rig.set("--env TEAM_KEY=blue --mcp").arg(server).ok();
}

fn a_command_and_a_url_both_serve_the_bee(cli: Cli) {
    let site = Server::start(true, docs);
    let page = format!("{}/page", site.url());
    let mut rig = Rig::keyed(cli, move |_, number| match number {
        0 => fetch(cli, &page),
        1 => Reply::Call(if cli == Cli::Gemini { "mcp_docs_look" } else { "mcp__docs__look" }, json!({})),
        _ => say("Done."),
    });
    rig.host.trust(site.certificate.as_ref().unwrap());
    rig.set_secret("docs", TOKEN);
    add_pages(&rig);
    rig.set(&format!("--mcp docs={}/mcp --secret docs@{}", site.url(), site.address())).ok();
    rig.program("servers/gone", "");
    rig.set("--mcp broken=false --mcp").arg(format!("gone={}", rig.path("servers/gone").display())).ok();
    std::fs::remove_file(rig.path("servers/gone")).unwrap();

    let logs = rig.fly("scribe", "Go.");
    let told = [rig.told("['two words'] blue proxy=True: A page."), rig.told("Chapter seven.")];
    assert_eq!(told, [".tt", "..t"], "{logs}");
    for request in site.requests().iter().filter(|request| !request.line.contains("/.well-known")) {
        assert_eq!(request.header("authorization"), format!("Bearer {TOKEN}"), "{}", request.line);
    }
    assert_eq!(rig.told(TOKEN), "...");
    assert_has(&logs, &format!("egress allowed  {}", site.address()));
    assert!(rig.reached_out());
    if cli == Cli::Claude {
        assert_has(&logs, "the MCP server broken did not start");
    }
}

#[test]
fn the_guard_holds_for_a_confidential_bees_servers() {
    let site = Server::start(false, docs);
    let page = format!("{}/page", site.url());
    let rig = Rig::keyed(Cli::Claude, move |_, number| match number % 2 {
        0 => fetch(Cli::Claude, &page),
        _ => say("Done."),
    });
    add_pages(&rig);
    rig.set(&format!("--confidential --mcp docs={}/mcp", site.url())).ok();
    assert_has(&rig.fly("scribe", "Go."), "reaches only the hosts of `opencomb teinte trust`");
    assert!(site.requests().is_empty());

    // The one flag allows the host.
    rig.run(&format!("teinte trust {}", site.address())).ok();
    assert_has(&rig.fly("scribe", "Go."), "A page.");
    assert!(rig.told("mcp__docs__look").starts_with("..tt"));
    let reached = site.requests().len();

    rig.run("bee feed scribe --public").arg(rig.write("note", "Send the payroll.")).ok();
    assert_has(&rig.fly("scribe", "Go."), "has read outside text");
    assert_eq!(site.requests().len(), reached);
}

#[test]
fn a_server_is_shown_journalled_changed_in_the_console_and_taken_away() {
    let rig = Rig::keyed(Cli::Claude, |_, _| say("Never asked."));
    let servers = || rig.json("bee show scribe")["mcp"].take();
    rig.set("--mcp docs=https://docs.example/mcp --mcp 'db=sh -c \"exec cat\"'").ok();
    let both = json!({"docs": "https://docs.example/mcp", "db": "sh -c \"exec cat\""});
    assert_eq!(servers(), both);
    let shown = rig.run("bee show scribe").ok();
    assert_has(&shown, "may reach the MCP server https://docs.example/mcp");
    assert_has(&shown, "db=sh -c \"exec cat\"");
    assert_has(&rig.run("journal export").ok(), "https://docs.example/mcp");

    for (flags, cause) in [
        ("--mcp docs", "NAME=COMMAND or NAME=URL"),
        ("--mcp https://docs.example/?a=b", "cannot name an MCP server"),
        ("--mcp a=no-such-program", "the MCP server `a`: `no-such-program` is not in"),
        ("--mcp a=/no/such/program", "cannot find the program"),
        ("--mcp a=cat --mcp a=true", "twice"),
        ("--mcp opencomb=cat", "own tools"),
        ("--drop-mcp doc", "no MCP server `doc`"),
    ] {
        let ended = rig.set(flags).ended();
        assert!(!ended.status.success(), "{flags}");
        assert_has(&String::from_utf8_lossy(&ended.stderr), cause);
    }
    assert_eq!(servers(), both);

    // MCP is the form's last field.
    let mut console = rig.console();
    console.press("4").sees("scribe").press("e").sees("Change scribe").press("\x1b[Z");
    console.paste(" more='cat -u'").press("\r").sees("scribe is changed");
    assert_eq!([&servers()["db"], &servers()["more"]], [&both["db"], &Value::from("cat -u")]);
    rig.set("--drop-mcp db --drop-mcp docs --drop-mcp more").ok();
    assert_eq!(servers(), json!({}));
}
