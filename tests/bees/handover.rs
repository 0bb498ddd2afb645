//! The console lends its terminal: to an editor, and back to the user's shell at Ctrl-Z.

use std::fs;
use std::process::Command;

use crate::support::{OPENCOMB, Outcome, Ruche, Terminal, WAIT};

const CTRL_E: &str = "\x05";
const CTRL_G: &str = "\x07";
const CTRL_S: &str = "\x13";
const CTRL_Z: &str = "\x1a";

/// Its editor is this script, which gets the file as `$1`.
fn console_with_editor(ruche: &Ruche, script: &str) -> Terminal {
    let mut command = ruche.run("");
    command.env("EDITOR", format!("sh {}", ruche.write("editor.sh", script).display()));
    let mut console = Terminal::open(command, 120, 36);
    console.sees("? help");
    console
}

/// `opencomb ARGUMENTS`, as a job of an interactive shell.
fn job(ruche: &Ruche, arguments: &str) -> Terminal {
    let mut bash = Command::new("bash");
    bash.args(["--norc", "-i"])
        .env("HOME", &ruche.home)
        .env("OPENCOMB_RUCHE", &ruche.root)
        .env("PS1", "own$ ");
    let mut terminal = Terminal::open(bash, 120, 36);
    terminal.sees("own$").press(&format!("set -b; {OPENCOMB} {arguments}\r")).sees("? help");
    terminal
}

fn copies(ruche: &Ruche) -> usize {
    let entries = fs::read_dir(ruche.home.join(".config/opencomb")).unwrap();
    entries
        .filter(|entry| entry.as_ref().unwrap().file_name().to_string_lossy().starts_with("editing-"))
        .count()
}

#[test]
fn a_tinted_mission_is_rewritten_in_a_private_copy_and_stays_tinted() {
    let ruche = Ruche::new();
    let script =
        r#"echo "$1 $(stat -c %a . "$1" | xargs)"; read words < /dev/tty; printf '%s\r\n' "$words" >> "$1""#;
    let mut console = console_with_editor(&ruche, script);
    ruche.script_bee("scribe", "", "true");
    ruche.run("mission new scribe --public").arg(ruche.write("mission.md", "From outside.\n")).ok();
    console
        .sees("1 to approve")
        .press("r")
        .sees("Sealed text")
        .press("e")
        .sees("Rewrite mission 1")
        .press(CTRL_G);
    console.sees("/opencomb.md 700 600").sees(&format!("{}/.config/opencomb/editing-", ruche.home.display()));
    console
        .press("Et l'été.\r")
        .sees("Rewrite mission 1")
        .sees("Et l'été.")
        .press(CTRL_S)
        .sees("new approval");
    let mission = ruche.json("mission show 1");
    assert_eq!([&mission["text"], &mission["teinte"]], ["From outside.\nEt l'été.\n", "public"]);
    assert_eq!(copies(&ruche), 0);
}

#[test]
fn an_editor_that_fails_loses_neither_the_field_nor_what_it_saved() {
    let ruche = Ruche::new();
    let mut console = console_with_editor(&ruche, "echo wait$((1 + 1))ing; exec sleep 600");
    ruche.script_bee("scribe", "", "true");
    console.sees("scribe").press("nA draft").sees("A draft").press(CTRL_G).sees("wait2ing").press("\x03");
    console.sees("ended with code 130").sees("A draft");
    assert_eq!(copies(&ruche), 0);
    ruche.write("editor.sh", r#"printf '\351t\351' > "$1""#);
    console.press(CTRL_G).sees("your text is kept in").sees("A draft");
    assert_eq!(copies(&ruche), 1);
    // That Ctrl-C has not stopped the supervisor which the console hosts.
    ruche.ends(ruche.launch("scribe", "Go."), "done");
}

#[test]
fn the_editor_gets_the_whole_log_as_text() {
    let ruche = Ruche::served();
    ruche.script_bee("scribe", "", r"printf 'first\33]0;x\7\n'; seq 3000");
    let mission = ruche.launch("scribe", "Go.");
    let log = ruche.ends(mission, "done");
    let script = format!("cp \"$1\" {}; rm -f \"$1\"; echo mine > \"$1\"", ruche.path("seen").display());
    console_with_editor(&ruche, &script).sees("3000").press(CTRL_E).sees("a copy to read");
    assert_eq!(fs::read_to_string(ruche.path("seen")).unwrap(), log);
    assert!(!log.contains('\x1b'));
}

#[test]
fn ctrl_z_gives_the_shell_back_while_the_bees_work_on_and_fg_the_screen() {
    for ruche in [Ruche::new(), Ruche::served()] {
        let mut terminal = job(&ruche, "");
        ruche.script_bee("scribe", "", &format!("{WAIT}; echo flown meanwhile"));
        let mission = ruche.launch("scribe", "Go.");
        terminal.sees("1 in flight").press(CTRL_Z).sees("Stopped").press("echo $((6 * 7))nd\r").sees("42nd");
        ruche.release("scribe");
        ruche.ends(mission, "done");
        terminal.press("bg\r").until("it to stop again", |screen| screen.matches("Stopped").count() == 2);
        terminal.press("fg\r").sees("flown meanwhile").press("5").sees("Cycles").press(CTRL_Z).sees("42nd");

        // The screen is not taken again, and a supervisor that it hosts goes on.
        terminal
            .until("the stop", |screen| screen.matches("Stopped").count() == 3)
            .press("kill %1\r")
            .sees("Done");
        ruche.script_bee("other", "", "true");
        ruche.ends(ruche.launch("other", "Go."), "done");
        assert_eq!(terminal.press("exit\r").exit_code(), Some(0));
    }
}

#[test]
fn ctrl_z_does_nothing_where_no_shell_waits() {
    for ruche in [Ruche::new(), Ruche::served()] {
        ruche.console().sees("? help").press(CTRL_Z).sees("No shell waits").press("5").sees("No cycle");
    }
}
