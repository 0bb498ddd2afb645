//! Ordinary cycles, with a key that the door adds.

use crate::rig::{Cli, PHARE, Rig, summarising};
use crate::support::anthropic::say;
use crate::support::http::Server;
use crate::support::{KEY, Outcome, WAIT, assert_has};

with_each!(claude: Claude, codex: Codex, gemini: Gemini; [
    two_cycles_share_a_session_and_a_phare_joins_the_first,
    a_cycle_flies_in_the_conteneur,
    nothing_that_the_bee_writes_configures_its_cli_and_a_lost_session_starts_afresh,
    the_brain_summarises_with_no_tools,
    its_shell_has_a_secret_s_placeholder_and_trusts_the_door,
]);

fn two_cycles_share_a_session_and_a_phare_joins_the_first(cli: Cli) {
    let rig = Rig::keyed(cli, move |_, number| match number {
        0 => cli.shell(&format!("env > seen; echo $((6 * 7)) notes; {WAIT}")),
        1 => cli.carnet("The index is in docs/."),
        _ => say(format!("Report {number}.")),
    });
    // With this rule, loopback addresses such as the door's go through the proxy.
    rig.set(&format!("--allow {}", rig.provider.address())).ok();
    let mission = rig.launch("scribe", "+++\ncycles = 2\n+++\nSort the notes.");
    rig.logs_with(mission, "until rm go");
    rig.run("phare add scribe").arg(PHARE).ok();
    rig.release("scribe");
    let logs = rig.ends(mission, "done");
    for line in ["42 notes", "Phare 1 is delivered", "Your carnet is sealed", "Report 2.", "Report 3."] {
        assert_has(&logs, line);
    }
    assert!(!logs.contains("\"type\"") && !logs.contains("egress"), "{logs}");
    assert_eq!(
        [rig.told("Sort the notes."), rig.told(PHARE), rig.told("until rm go")],
        ["tttt", ".ttt", ".ttt"]
    );
    assert_eq!(rig.turns()[3].matches("Report 2.").count(), 1, "a resumed session gets only what is new");
    assert_eq!(rig.json("cycle show 2")["report"], "Report 3.");
    rig.assert_counted(1, 3);
    rig.assert_counted(2, 1);

    let (header, key) = match cli {
        Cli::Claude => ("x-api-key", KEY.to_owned()),
        Cli::Codex => ("authorization", format!("Bearer {KEY}")),
        Cli::Gemini => ("x-goog-api-key", KEY.to_owned()),
    };
    assert!(rig.provider.requests().iter().all(|request| request.header(header) == key));
    assert!(!rig.read("scribe", "seen").contains(KEY) && !rig.reached_out());
    assert_eq!(rig.told("\"google_web_search\""), "....");
}

fn a_cycle_flies_in_the_conteneur(cli: Cli) {
    let rig = Rig::keyed(cli, move |_, number| match number {
        0 => cli.shell("cat /proc/1/comm > seen"),
        1 => cli.carnet("Written in Podman."),
        _ => say("Done."),
    });
    rig.set("--enclos conteneur").ok();
    assert_has(&rig.fly("scribe", "Go."), "Your carnet is sealed");
    assert_has(&rig.read("scribe", "seen"), "podman-init");
    rig.assert_counted(1, 3);
}

fn nothing_that_the_bee_writes_configures_its_cli_and_a_lost_session_starts_afresh(cli: Cli) {
    let rig = Rig::keyed(
        cli,
        move |_, number| if number == 1 { cli.shell("true") } else { say(format!("Report {number}.")) },
    );
    rig.fly("scribe", "First.");
    rig.inside(include_str!("plant.sh")).ok();
    rig.inside("rm -rf ~/.claude/projects ~/.codex/sessions ~/.gemini/tmp/*/chats").ok();
    rig.run("bee feed scribe").arg(rig.write("note", "See @mentioned.md now.")).ok();
    let logs = rig.fly("scribe", "Second.");
    assert_has(&logs, "the session is gone");
    assert_eq!([rig.told("> Report 0."), rig.told("mentioned.md now")], [".tt", ".tt"]);
    for turn in rig.turns() {
        assert_eq!(turn.find("PLANTED").map(|at| &turn[at..at + 40]), None);
    }
    assert!(!rig.workspace("scribe").join("ran").exists(), "{}", rig.read("scribe", "ran"));
}

fn the_brain_summarises_with_no_tools(cli: Cli) {
    let rig =
        Rig::keyed(cli, |request, _| say(if summarising(request) { "I sorted notes." } else { "Done." }));
    assert_summarises(&rig);
    assert_eq!(rig.told("\"tools\":"), ".");
}

pub fn assert_summarises(rig: &Rig) {
    rig.configure("horizon.vif 60");
    for note in ["The first note is about kumquats.", "The second note is about medlars."] {
        rig.run("bee feed scribe").arg(rig.write("note", note)).ok();
    }
    let horizon = rig.until("horizon show scribe", |horizon| horizon["compactions"][0].is_object());
    assert_eq!(
        horizon["recit"]["entries"][0]["text"],
        "I sorted notes.",
        "{}",
        rig.run("horizon logs scribe").ok()
    );
    assert_eq!(rig.told("kumquats"), "t");
}

#[test]
fn a_call_that_asks_for_the_providers_search_is_noticed() {
    let rig = Rig::keyed(Cli::Codex, |_, _| say("Done."));
    rig.set("--model gpt-5.5").ok();
    rig.fly("scribe", "Go.");
    assert!(!rig.reached_out());
    rig.set(&format!("--program {} -- -c web_search=live", Cli::Codex.program().display())).ok();
    rig.fly("scribe", "Search.");
    assert!(rig.reached_out());
}

#[test]
fn a_missing_cli_or_key_is_named_with_its_fix() {
    let rig = Rig::bare(Cli::Codex, |_, _| say("Never asked."));
    for (cli, package, key) in
        [(Cli::Codex, "@openai/codex", "openai"), (Cli::Gemini, "@google/gemini-cli", "gemini")]
    {
        let add = format!("bee add {cli} --brain {cli}");
        assert_has(
            &rig.run(&format!("{add} --program absent")).refused(),
            &format!("npm install -g {package}"),
        );
        rig.run(&format!("{add} --program")).arg(cli.program()).ok();
        let mission = rig.propose(&cli.to_string(), "Go.");
        assert_has(&rig.run(&format!("mission approve {mission}")).refused(), &format!("coffre set {key}"));
    }
}

/// Some CLIs hide from their shell any variable whose name sounds like a credential.
fn its_shell_has_a_secret_s_placeholder_and_trusts_the_door(cli: Cli) {
    let site = Server::start(true, |_, _| Ok(()));
    let fetch = format!("echo $API_TOKEN > seen; curl -sS {} >> seen", site.url());
    let rig = Rig::keyed(cli, move |_, number| if number == 0 { cli.shell(&fetch) } else { say("Done.") });
    rig.set_secret("api-token", "made-up-value");
    rig.set(&format!("--secret api-token@{}", site.address())).ok();
    rig.fly("scribe", "Go.");
    let seen = rig.read("scribe", "seen");
    // The door says this inside TLS, of a site whose authority the supervisor does not know.
    assert!(seen.starts_with("opencomb_secret_") && seen.contains("so nothing was sent"), "{seen}");
    assert_eq!(rig.told("API_TOKEN, for"), "tt");
}
