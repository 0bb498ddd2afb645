//! The operatrice's day, in a terminal.

use std::fs;

use nix::sys::signal::Signal;

use crate::results::shell;
use crate::support::anthropic::{self, INPUT_TOKENS, OUTPUT_TOKENS, bash, say};
use crate::support::{KEY, Outcome, Ruche, Terminal, WAIT, assert_has, claude, processes};

const PHARE: &str = "Always write in French.";
const CTRL_S: &str = "\x13";

fn approve(console: &mut Terminal, text: &str) {
    console.press("n").sees("New mission").paste(text).press(CTRL_S);
    console.sees("holds, revision 1").press("a").sees("Approve mission").press("y").sees("is approved");
}

#[test]
fn the_real_claude_flies_a_mission_that_was_approved_in_the_console() {
    let mut ruche = Ruche::new();
    let diary = ruche.home.join("diary.txt");
    fs::write(&diary, "the operatrice's own words").unwrap();
    // The pattern is split so that this very command, in the session's file and in `ps`, does not match it.
    let (head, tail) = KEY.split_at(10);
    let search = format!(
        "echo keys=$( (env; cat /proc/*/environ; grep -rs '' /home /tmp /run /etc/passwd /workspace) | grep -ac '{head}.\\?{tail}'); \
         cat {0} 2>&1; ls {1} 2>&1; {WAIT}",
        diary.display(),
        ruche.root.display(),
    );
    let provider = anthropic::model(true, move |_, number| match number {
        0 => bash("echo bonjour > greeting.txt"),
        1 => bash(&search),
        2 => say("I wrote greeting.txt."),
        _ => say("Rien à ajouter."),
    });
    let roots = ruche.write("roots.pem", provider.certificate.as_ref().unwrap());
    ruche.variables.push(("SSL_CERT_FILE", roots.display().to_string()));

    let mut console = ruche.console();
    console.sees("Add a bee").press("b").sees("New bee").press("scribe\t\t");
    console.paste(claude().to_str().unwrap()).press("\t\t").paste(&provider.url()).press("\t").paste(KEY);
    assert!(!console.sees("•••").screen().contains(KEY));
    console.press("\r").sees("scribe is added").sees("○ idle");
    approve(&mut console, "# Greet\n\nWrite a greeting.");
    console.sees("Bash  echo bonjour > greeting.txt").sees("Bash  echo keys=");
    console.press("p").sees("New Phare").press(PHARE).press("\r").sees(&format!("☆ queued {PHARE}"));
    assert!(!processes().contains(KEY));

    // SSH drops in the middle of the cycle.
    drop(console);
    let mut console = ruche.console();
    console.sees("Bash  echo bonjour > greeting.txt").sees("1 in flight");
    ruche.release("scribe");
    console
        .sees("I wrote greeting.txt.")
        .sees(&format!("★ {PHARE}"))
        .sees("cycle 1 done")
        .sees("cycle 1: I wrote greeting.txt.");
    assert_eq!(fs::read_to_string(ruche.workspace("scribe").join("greeting.txt")).unwrap(), "bonjour\n");
    let found = provider.requests()[2].messages();
    assert_has(&found, "keys=0");
    assert_eq!(found.matches("No such file or directory").count(), 2, "{found}");

    approve(&mut console, "Add what is missing.");
    console.sees("Rien à ajouter.").sees("cycle 2 done");
    console.press("6").sees("Report").sees("Rien à ajouter.");
    let requests = provider.requests();
    assert_eq!(requests.len(), 4);
    assert!(requests.iter().all(|request| request.header("x-api-key") == KEY));
    assert_has(&requests[3].body.to_string(), PHARE);
    assert_has(&requests[3].messages(), "Add what is missing.");
    assert_has(&requests[3].messages(), "echo bonjour > greeting.txt");

    let cycles = ruche.json("cycle list");
    assert_eq!(cycles[1]["input_tokens"], 3 * INPUT_TOKENS);
    assert_eq!(cycles[0]["output_tokens"], OUTPUT_TOKENS);
    let [second, first] = [0, 1].map(|at| cycles[at]["cost_usd"].as_f64().unwrap());
    assert!(
        (first / second - 3.0).abs() < 0.01,
        "a session's running total counts once: {first} then {second}"
    );
    assert_eq!(console.press("q").exit_code(), Some(0));
    ruche.run("status").ok();
}

#[test]
fn the_real_claude_changes_these_sources_and_its_work_comes_home_after_a_crash() {
    let provider = anthropic::model(false, |_, number| match number {
        0 => bash("echo '// Committed.' >> src/main.rs && git commit -qam 'Add a comment'"),
        1 => bash("echo 'Not committed.' > docs/new.md; mkdir target; touch target/CACHEDIR.TAG; echo saved"),
        _ => bash("sleep 9999"),
    });
    let mut ruche = Ruche::served();
    let sources = env!("CARGO_MANIFEST_DIR");
    shell(
        &ruche,
        &format!(
            "git init -q -b main comb; cd comb; cp -r '{sources}/src' '{sources}/docs' '{sources}/Cargo.toml' .
             git add .; git -c user.name=Ops -c user.email=ops@corp.example commit -qm Start"
        ),
    );
    ruche.claude_bee("scribe", &provider.url());

    let mut console = ruche.console();
    console.sees("scribe").press("n").sees("New mission").paste("Add a comment and a page.");
    console.press("\t\t\t\t").paste(ruche.path("comb").to_str().unwrap()).press(CTRL_S);
    console.sees("holds, revision 1").press("a").sees("Approve mission").press("y").sees("Bash  sleep 9999");
    ruche.signal(Signal::SIGKILL);
    console.sees("SUPERVISOR LOST");
    ruche.serve();
    assert_has(&ruche.ends(1, "failed"), "target/ (a cache)");

    ruche.run("mission take 1").ok();
    let changes =
        shell(&ruche, "cd comb; git status --short; git diff --name-status main opencomb/mission-1");
    assert_eq!(changes, "A\tdocs/new.md\nM\tsrc/main.rs\n");
    assert_has(&shell(&ruche, "git -C comb log --format=%s opencomb/mission-1"), "Add a comment\nStart\n");
}

#[test]
fn two_consoles_show_the_same_live_lines_and_closing_one_loses_none() {
    let ruche = Ruche::new();
    let mut hosting = ruche.console();
    hosting.sees("Add a bee");
    ruche.script_bee("counter", "", &format!("echo first; {WAIT}; echo second; {WAIT}; seq 5000"));
    let mission = ruche.launch("counter", "Count.");
    let mut watching = Terminal::open(ruche.run("--read-only"), 80, 24);
    hosting.sees("  first");
    watching.sees("  first").press("p").sees("read-only.");
    ruche.release("counter");
    hosting.sees("  second");
    watching.sees("  second");

    drop(hosting);
    ruche.release("counter");
    watching.sees("  5000").sees("cycle 1 done");
    let logs = ruche.ends(mission, "done");
    let numbers: Vec<u32> = logs.lines().filter_map(|line| line[8..].trim().parse().ok()).collect();
    assert_eq!(numbers, (1..=5000).collect::<Vec<_>>());
}

#[test]
fn quitting_a_hosting_console_offers_to_leave_the_supervisor_running() {
    let ruche = Ruche::new();
    let mut console = ruche.console();
    assert_eq!(
        console.sees("Add a bee").press("q").sees("hosts the supervisor").press("l").exit_code(),
        Some(0)
    );
    ruche.run("stop").ok();

    let mut console = ruche.console();
    assert_eq!(
        console.sees("Add a bee").press("q").sees("hosts the supervisor").press("s").exit_code(),
        Some(0)
    );
    assert_has(&ruche.run("status").refused(), "no supervisor answers");
}

#[test]
fn a_console_finds_a_restarted_supervisor_by_itself() {
    let mut ruche = Ruche::served();
    let mut console = ruche.console();
    console.sees("Add a bee");
    ruche.signal(Signal::SIGKILL);
    console.sees("SUPERVISOR LOST");
    ruche.serve();
    ruche.script_bee("latecomer", "", "true");
    console.sees("latecomer");
}
