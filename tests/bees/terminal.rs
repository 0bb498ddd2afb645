//! The console on a real terminal: what it writes there, and what it makes of what comes from it.

use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::mpsc::{self, Receiver};
use std::{fs, io, thread};

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::support::{Outcome, PATIENCE, Ruche, Terminal, WAIT, assert_has, eventually};

fn console_with(ruche: &Ruche, variable: &str, value: &str) -> Terminal {
    let mut command = ruche.run("");
    command.env(variable, value);
    Terminal::open(command, 80, 24)
}

#[test]
fn a_terminal_that_closes_without_a_hang_up_signal_ends_the_console_and_no_cycle() {
    let ruche = Ruche::served();
    ruche.script_bee("scribe", "", &format!("echo begun; {WAIT}; echo ended"));
    let mission = ruche.launch("scribe", "Go.");
    // In a session of its own, the console has no controlling terminal, and so gets no signal.
    let (plain, mut detached) = (ruche.run("--read-only"), std::process::Command::new("setsid"));
    detached.args(["--fork", "--wait"]).arg(plain.get_program()).args(plain.get_args());
    detached.envs(plain.get_envs().filter_map(|(name, value)| Some((name, value?)))).env("LANG", "C");
    let mut console = Terminal::open(detached, 80, 24);
    console.sees("begun");
    let pid = processes_with_pid()
        .lines()
        .find(|line| line.ends_with("--read-only") && !line.contains("setsid"))
        .unwrap()
        .split_whitespace()
        .next()
        .unwrap()
        .to_owned();
    drop(console);
    eventually("the console's end", || (!fs::exists(format!("/proc/{pid}")).unwrap()).then_some(()));
    ruche.release("scribe");
    assert_has(&ruche.ends(mission, "done"), "ended");
}

fn processes_with_pid() -> String {
    std::process::Command::new("ps").args(["-e", "-ww", "-o", "pid=,args="]).ok()
}

#[test]
fn a_paste_fires_nothing_with_or_without_brackets() {
    let ruche = Ruche::served();
    ruche.script_bee("scribe", "", "true");
    ruche.propose("scribe", "Go.");
    let mut console = ruche.console();
    console.sees("1 to approve").press("r").sees("Sealed text");
    for pasted in ["\x1b[200~a\ry\rq\x1b[201~", "a\ry\rq", "a\ny\nq"] {
        console.press(pasted).sees("A paste goes only into a text field").press("\x1b[B");
        console.until("the notice to go", |screen| {
            !screen.contains("A paste") && screen.contains("Sealed text")
        });
    }
    assert_eq!(ruche.json("mission show 1")["state"], "proposed");
}

#[test]
fn a_huge_line_and_a_long_log_are_searched_copied_and_saved() {
    let ruche = Ruche::served();
    let script = "echo 'the Néedle'; echo broken >&2; head -c 1000000 /dev/zero | tr '\\0' x; echo; seq 200000; echo needle again";
    ruche.script_bee("flood", "", &format!("{script}; {WAIT}"));
    let mission = ruche.launch("flood", "Flood.");
    let mut console = ruche.console();
    console.sees("needle again").press("\r").sees("c copy").press("/NEEDLE\r");
    let hit = |text: &'static str| {
        move |screen: &str| screen.lines().any(|row| row.starts_with("│▶") && row.contains(text))
    };
    console.until("the last match", hit("needle again")).press("N").until("the first", hit("the Néedle"));
    console
        .press("N")
        .until("the last again", hit("needle again"))
        .press("e")
        .until("the error", hit("! broken"));

    console.press("G").sees("following").sees("needle again").press("c").sees("clipboard");
    let copied =
        console.written().split("\x1b]52;c;").nth(1).unwrap().split('\x07').next().unwrap().to_owned();
    assert!(
        String::from_utf8(BASE64_STANDARD.decode(copied).unwrap()).unwrap().ends_with("200000\nneedle again")
    );

    console.press("s").sees("The log is saved");
    let saved = fs::read_dir(ruche.home.join("opencomb-logs")).unwrap().next().unwrap().unwrap().path();
    assert!(fs::read_to_string(saved).unwrap() == ruche.logs(mission));
    ruche.release("flood");
    ruche.ends(mission, "done");
}

#[test]
fn every_bee_is_in_the_merged_log_and_in_the_sparklines() {
    let ruche = Ruche::served();
    let mut console = ruche.console();
    console.sees("Bees").press("m").sees("All bees");
    for bee in ["first", "second"] {
        ruche.script_bee(bee, "", &format!("echo I am {bee}"));
        ruche.fly(bee, "Speak.");
    }
    console.sees("first      I am first").sees("second     I am second").press("1").sees("█     2");
    assert_has(&ruche.run("cycle logs --all").ok(), "second     I am second");
    assert_eq!(ruche.ask(&serde_json::json!({"op": "activity_show"}))["ok"]["cycles"][23], 2);
}

#[test]
fn an_arrival_rings_the_terminal_with_none_of_its_own_text() {
    let ruche = Ruche::served();
    ruche.script_bee("scribe", "", "true");
    let mut console = ruche.console();
    console.sees("scribe").press("pNever ").sees("New Phare");
    ruche.propose("scribe", "Secret title");
    console.sees("Inbox (1)").press("push").sees("Never push");
    assert_has(&console.written(), "\x1b]9;OpenComb: 1 in the inbox\x07\x07");
}

#[test]
fn colours_fit_the_terminal() {
    let ruche = Ruche::served();
    fs::write(ruche.home.join(".config/opencomb/theme.toml"), "\u{feff}accent = '#ff8700'\r\n").unwrap();
    let written = |variable, value| console_with(&ruche, variable, value).sees("? help").written();
    assert_has(&written("COLORTERM", "truecolor"), "38;2;255;135;0");
    let indexed = written("COLORTERM", "");
    assert!(indexed.contains("38;5;208") && !indexed.contains("38;2;"));
    assert!(!written("NO_COLOR", "1").contains("38;"));
}

#[test]
fn the_language_comes_from_the_locale_then_the_ruche_then_the_user() {
    let ruche = Ruche::served();
    console_with(&ruche, "LANG", "fr_FR.UTF-8").sees("Aucune abeille.");
    ruche.run("config set console.language fr").ok();
    let mut console = console_with(&ruche, "LANG", "C");
    console.sees("Aucune abeille.").press(":language en\r").sees("No bees yet");
    console_with(&ruche, "LANG", "fr_FR.UTF-8").sees("No bees yet");
}

#[test]
fn the_mouse_is_off_until_it_is_asked_for_and_is_given_back() {
    let ruche = Ruche::served();
    let mut console = ruche.console();
    assert!(!console.sees("? help").written().contains("\x1b[?1000h"));
    console.press(":mouse\r").sees("✓ mouse on").press("\x1b[<0;4;2M").sees("Nothing waits").press("q");
    assert_eq!(console.exit_code(), Some(0));
    assert!(console.written().rfind("\x1b[?1000l") > console.written().rfind("\x1b[?1000h"));
}

#[test]
fn a_key_that_changes_nothing_writes_nothing() {
    let ruche = Ruche::served();
    let mut console = ruche.console();
    console.sees("? help").press("8").sees("No alerts.").press("?").sees("Keys · Alerts").press("q");
    for _ in 0..200 {
        console.press("k");
    }
    console.press("5").sees("No cycle has run yet.");
    assert!(console.written().matches("\x1b[0m").count() < 20);
}

/// Takes the place of the control socket, and passes on all that is said. Gives each client's end as it connects.
#[expect(clippy::disallowed_methods, reason = "the test waits on the console, never on the relay")]
fn relay(ruche: &Ruche) -> Receiver<UnixStream> {
    let (public, real) = (ruche.socket(), ruche.socket().with_extension("real"));
    fs::rename(&public, &real).unwrap();
    let listener = UnixListener::bind(public).unwrap();
    let (connected, connections) = mpsc::channel();
    thread::spawn(move || {
        for client in listener.incoming().map(Result::unwrap) {
            let _ = connected.send(client.try_clone().unwrap());
            let supervisor = UnixStream::connect(&real).unwrap();
            for (from, to) in [(&client, &supervisor), (&supervisor, &client)] {
                let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
                thread::spawn(move || {
                    let _ = io::copy(&mut from, &mut to);
                    to.shutdown(Shutdown::Both)
                });
            }
        }
    });
    connections
}

#[test]
fn one_connection_carries_all_that_the_console_does_and_one_more_replaces_it() {
    let ruche = Ruche::served();
    ruche.script_bee("scribe", "", &format!("cat $OPENCOMB_FILES/notes.txt; {WAIT}; echo ended"));
    let notes = ruche.write("notes.txt", "the needle\n");
    let connections = relay(&ruche);
    let mut console = ruche.console();
    console.sees("Horizon of scribe").press("n").sees("New mission");
    console.paste("Read the notes.").sees("Read the notes.").press("\t\t\t");
    console.paste(notes.to_str().unwrap()).sees("notes.txt").press("\x13").sees("Sealed text");
    console.press("a").sees("Approve mission 1").press("y").sees("the needle");
    // Each of these cancels a read of a log that is silent.
    console.press("m").sees("All bees").press("1").sees("b add bee").press("\r").sees("c copy");
    console
        .press("/nowhere")
        .sees("/ nowhere")
        .press("\r")
        .sees("is nowhere here")
        .press("s")
        .sees("The log is saved");
    console.press("1J").sees("Journal · the latest").press("1$").sees("Nectar").press("1").sees("the needle");
    let [only] = <[_; 1]>::try_from(Vec::from_iter(connections.try_iter())).unwrap();

    only.shutdown(Shutdown::Both).unwrap();
    connections.recv_timeout(PATIENCE).expect("the console never reconnected");
    ruche.release("scribe");
    console.sees("ended").press("J").sees("Journal · the latest");
    assert_eq!(connections.try_iter().count(), 0);
}
