//! The completions in the real shells, and the manual page in the real man, on a host with no ruche.

#![allow(clippy::unwrap_used, clippy::panic)]

mod support;

use std::fs;
use std::path::Path;
use std::process::Command;

use support::{OPENCOMB, Outcome, Terminal, assert_has};

/// With `opencomb` on its PATH.
fn shell(name: &str, script: &str) -> Command {
    let mut command = Command::new(name);
    let path = format!("{}:/usr/bin:/bin", Path::new(OPENCOMB).parent().unwrap().display());
    command.args(["-c", script]).env("PATH", path);
    command
}

#[test]
fn bash_and_zsh_complete_commands_flags_and_values_at_a_tab() {
    for (start, load) in [
        ("exec bash --norc", "source <(opencomb completions bash)"),
        ("exec zsh -f", "autoload compinit; compinit -uD; source <(opencomb completions zsh)"),
    ] {
        let mut terminal = Terminal::open(shell("sh", start), 120, 24);
        terminal.press(&format!("{load}; echo $((6 * 7))nd\r")).sees("42nd");
        terminal.press("opencomb be\tad\tscribe --bra\tgem\t").until("the whole line", |screen| {
            screen.replace('=', " ").contains("opencomb bee add scribe --brain gemini")
        });
    }
}

#[test]
fn fish_completes_too_and_offers_no_hidden_command() {
    let offered =
        |line| shell("fish", &format!("opencomb completions fish | source; complete -C '{line}'")).ok();
    assert_has(&offered("opencomb mission app"), "approve");
    assert!(offered("opencomb ").contains("doctor") && !offered("opencomb ").contains("keeper"));
}

#[test]
fn man_shows_every_command_with_its_flags_and_groff_has_no_warning() {
    assert_eq!(shell("sh", "opencomb manual | groff -man -Tutf8 -ww -z 2>&1").ok(), "");
    let page = shell("sh", "opencomb manual | MANWIDTH=200 man -l -").ok();
    for part in
        ["opencomb cell add", "--ssh-key", "opencomb egress allow", "--always", "Récit", "EXIT STATUS"]
    {
        assert_has(&page, part);
    }
    assert!(!page.contains("opencomb keeper"));
}

#[test]
fn both_need_no_ruche_and_end_quietly_on_a_closed_pipe() {
    let home = tempfile::tempdir().unwrap();
    for line in ["manual", "completions bash", "completions zsh"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output =
            Command::new(OPENCOMB).args(line.split(' ')).env("HOME", home.path()).stdout(writer).ended();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    }
    assert_eq!(fs::read_dir(&home).unwrap().count(), 0);
}
