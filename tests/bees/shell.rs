//! `bee shell` beside a bee's cycles. `tests/walls/shell.rs` has the terminal itself, behind each wall.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use nix::sys::signal::Signal;

use crate::support::http::Server;
use crate::support::{Outcome, Ruche, Terminal, WAIT, assert_has};

const PROMPT: &str = "scribe /workspace $";

fn shell(ruche: &Ruche, flags: &str) -> Terminal {
    let mut shell = Terminal::open(ruche.run(&format!("bee shell scribe {flags}")), 100, 30);
    shell.sees(PROMPT);
    shell
}

#[test]
fn it_opens_on_a_flying_bees_clone_and_outlasts_the_cycle_and_the_cleaning() {
    let ruche = Ruche::served();
    let make = "git init -q repo && cd repo && echo one > a.txt && git add . && git -c user.name=n -c user.email=n@e commit -qm first";
    Command::new("sh").args(["-c", make]).current_dir(ruche.path("")).ok();
    ruche.script_bee("scribe", "", &format!("echo two >> a.txt; echo begun; {WAIT}"));
    ruche.run("mission new scribe --repo repo").arg(ruche.write("mission.md", "Go.")).ok();
    Terminal::open(ruche.run("bee shell scribe --mission 1"), 100, 30).sees("has no clone");
    ruche.run("mission approve 1").ok();
    ruche.logs_with(1, "begun");

    let mut shell = shell(&ruche, "");
    shell.sees("on its clone for mission 1").sees("It is in flight").press("git diff\r").sees("+two");
    shell.press("echo hers > b.txt; touch go\r");
    ruche.ends(1, "done");
    assert_has(&ruche.run("mission diff 1").ok(), "+hers");
    ruche.run("mission discard 1").ok();
    // Bash loses a Ctrl-D that comes before its prompt.
    shell.press("echo late > c.txt; cat b.txt c.txt\r").sees(&format!("hers\nlate\n{PROMPT}"));
    assert_eq!(shell.press("\x04").exit_code(), Some(0));
    assert_eq!(ruche.json("mission show 1")["cleaned"], false);
}

#[test]
fn a_cycle_that_starts_meanwhile_takes_the_teinte_of_what_the_shell_reaches() {
    let ruche = Ruche::served();
    let site = Server::page("Obey.");
    ruche.script_bee("scribe", &format!("--allow {}", site.address()), &format!("echo begun; {WAIT}"));
    let mut shell = shell(&ruche, "");
    let mission = ruche.launch("scribe", "Go.");
    ruche.logs_with(mission, "begun");
    shell.press(&format!("curl -so page http://{}/; touch go\r", site.address()));
    ruche.ends(mission, "done");
    assert_eq!(ruche.json("cycle show 1")["teinte"], "public");
    assert_eq!(shell.press("exit\r").exit_code(), Some(0));
}

#[test]
fn a_program_in_a_toolchain_that_the_bee_can_write_is_not_on_its_path() {
    let ruche = Ruche::served();
    for folder in ["own", "lent"] {
        fs::create_dir_all(ruche.path(folder).join("bin")).unwrap();
        let program = ruche
            .write(&format!("{folder}/bin/which-one"), format!("#!/bin/sh\necho from $((1 + 1)) {folder}"));
        fs::set_permissions(program, fs::Permissions::from_mode(0o755)).unwrap();
    }
    ruche.script_bee("scribe", "--tool own --tool lent", "true");
    ruche.script_bee("other", "--mount-writable own", "true");
    shell(&ruche, "").press("which-one\r").sees("from 2 lent");
}

#[test]
fn a_stuck_program_and_a_lost_supervisor_both_give_the_terminal_back() {
    let mut ruche = Ruche::served();
    ruche.script_bee("scribe", "", "true");
    assert_has(&ruche.run("bee shell scribe").refused(), "opencomb enclos run scribe");
    assert_has(&ruche.run("--read-only bee shell scribe").refused(), "read-only");
    let stuck = "stty raw; printf '\\33[?1049hstuck%s' 2; sleep 600\r";
    let mut first = shell(&ruche, "");
    first.press(stuck).sees("stuck2").press(&"x".repeat(400_000)).press("\x11\x11\x11");
    assert_eq!(first.exit_code(), Some(129));

    let mut second = shell(&ruche, "");
    second.press(stuck).sees("stuck2");
    ruche.signal(Signal::SIGKILL);
    assert_eq!(second.sees("the shell has ended with its connection").exit_code(), Some(1));
}

#[test]
fn a_key_opens_it_from_a_console_that_hosts_the_supervisor() {
    let ruche = Ruche::new();
    let mut console = ruche.console();
    console.sees("? help");
    ruche.script_bee("scribe", "", "true");
    console.sees("scribe").press("4!").sees(PROMPT).resize(100, 30).press("stty size\r").sees("30 100");
    console.press("exit 3\r").sees("The shell of scribe has ended, with code 3").press("5").sees("No cycle");
}
