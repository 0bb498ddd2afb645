//! A bee that prints too much, and viewers that take none of it.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Outcome, Ruche, WAIT, assert_has, eventually, wait};

/// It has had its greeting, and has read nothing since.
fn viewer(ruche: &Ruche, requests: &str) -> BufReader<wait::Timed<UnixStream>> {
    let mut socket = BufReader::new(wait::connect(ruche.socket()));
    writeln!(socket.get_ref(), "{}", json!({"protocol": 1})).unwrap();
    socket.read_line(&mut String::new()).unwrap();
    socket.get_ref().write_all(requests.as_bytes()).unwrap();
    socket
}

fn watcher(ruche: &Ruche) -> BufReader<wait::Timed<UnixStream>> {
    viewer(ruche, &format!("{}\n", json!({"op": "watch"})))
}

fn peak_mib(pid: impl Display) -> u64 {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    peak.trim().trim_end_matches(" kB").parse::<u64>().unwrap() / 1024
}

#[test]
fn a_flood_is_stored_whole_in_level_memory_while_its_viewers_read_nothing() {
    let ruche = Ruche::served();
    let print = |first, last| {
        format!(
            "head -c 1000000 /dev/zero | tr '\\0' x; echo; seq -f %099.0f {first} {last}; touch {last}; {WAIT}"
        )
    };
    ruche.script_bee("scribe", "", &format!("{}; {}", print(1, 50_000), print(50_001, 1_000_000)));
    let printed =
        |last| eventually("the lines", || ruche.workspace("scribe").join(last).exists().then_some(()));
    let mission = ruche.launch("scribe", "Go.");
    printed("50000");

    // One whose pipe is full, one that asks for pages and takes none, and a watcher.
    let mut follower = ruche.run("cycle logs 1 -f").stdout(Stdio::piped()).spawn().unwrap();
    let page = json!({"op": "log_read", "log": {"cycle": 1}, "at": {"from": 0}});
    assert!(ruche.ask(&page)["ok"]["lines"].is_array());
    let supervisor = &ruche.json("status")["pid"];
    let before = peak_mib(supervisor);
    let _viewers = [viewer(&ruche, &format!("{page}\n").repeat(1000)), watcher(&ruche)];
    ruche.release("scribe");
    printed("1000000");
    let after = peak_mib(supervisor);
    assert!(after < before + 16, "95 MB of lines took the supervisor from {before} MiB to {after}");
    ruche.release("scribe");
    ruche.run(&format!("mission wait {mission}")).ok();

    let (mut numbers, mut letters) = (0, 0);
    for record in BufReader::new(File::open(ruche.root.join("logs/cycle-1.log")).unwrap()).lines() {
        match record.unwrap().split_once(" output ") {
            Some((_, text)) if text.starts_with('x') => letters += text.len(),
            Some((_, text)) => {
                numbers += 1;
                assert_eq!(text.parse(), Ok(numbers));
            }
            None => {}
        }
    }
    assert_eq!((numbers, letters), (1_000_000, 2_000_000));
    assert!(follower.try_wait().unwrap().is_none());
    wait::kill(&mut follower);
}

#[test]
fn a_console_answers_keys_in_a_flood_and_one_whose_terminal_is_stuck_holds_nothing_up() {
    let ruche = Ruche::served();
    let huge = "head -c 1000000 /dev/zero | tr '\\0' x; echo";
    // The middle part goes on until the key has been answered.
    let script = format!(
        "{huge}; seq -f %099.0f 50000; echo begun; {WAIT}; until rm go 2>/dev/null; do seq -f flood%.0f 1000; done; \
         {huge}; seq -f %099.0f 1000000; echo ended"
    );
    ruche.script_bee("scribe", "", &script);
    let mission = ruche.launch("scribe", "Go.");
    let [mut console, mut stuck] = [ruche.console(), ruche.console()];
    let before = [&mut console, &mut stuck].map(|terminal| peak_mib(terminal.sees("begun").pid()));

    ruche.release("scribe");
    console.sees("flood").press("?").sees("Keys").press("\x1b");
    console.until("the log again", |screen| !screen.contains("Keys") && screen.contains("flood"));
    ruche.release("scribe");
    console.sees("ended");
    ruche.run(&format!("mission wait {mission}")).ok();
    for (terminal, before) in [&mut console, &mut stuck].into_iter().zip(before) {
        let after = peak_mib(terminal.sees("ended").pid());
        assert!(after < before + 16, "100 MB of lines took a console from {before} MiB to {after}");
    }
}

#[test]
fn a_watch_opens_with_every_change_that_was_answered_before_it() {
    let ruche = Ruche::served();
    for round in 1..=50 {
        // Greeted beforehand, so that it follows the answer as closely as it can.
        let mut watcher = viewer(&ruche, "");
        let text = format!("Order {round}.");
        assert!(ruche.ask(&json!({"op": "phare_add", "text": text}))["error"].is_null());
        writeln!(watcher.get_ref(), "{}", json!({"op": "watch"})).unwrap();
        let mut first = String::new();
        watcher.read_line(&mut first).unwrap();
        assert_has(&first, &text);
    }
}

#[test]
fn a_watcher_that_fell_behind_skips_ahead_and_misses_no_change() {
    const ROUNDS: usize = 100;
    let ruche = Ruche::served();
    // Each change to this bee sends more than a socket holds in a few rounds.
    ruche.run("bee add scribe --brain command -- echo").arg("x".repeat(100_000)).ok();
    let (stalled, keen) = (watcher(&ruche), watcher(&ruche));
    // The Phares when the bee's last change arrives, and how many messages that took.
    let follow = |watcher: BufReader<wait::Timed<UnixStream>>| {
        let mut state = serde_json::Map::new();
        let messages = watcher.lines().position(|line| {
            let message: Value = serde_json::from_str(&line.unwrap()).unwrap();
            state.extend(message["ok"].as_object().unwrap().clone());
            state["bees"][0]["about"].as_str().unwrap().parse() == Ok(ROUNDS)
        });
        (state["phares"][0]["text"].clone(), messages.unwrap())
    };
    let (sender, followed) = std::sync::mpsc::channel();
    std::thread::spawn(move || sender.send(follow(keen)));
    for round in 1..=ROUNDS {
        if round == ROUNDS / 2 {
            ruche.run("phare add --all Halfway.").ok();
        }
        ruche.run(&format!("bee set scribe --about {round}")).ok();
    }
    assert_eq!(eventually("the keen watcher", || followed.try_recv().ok()).0, "Halfway.");
    let (phare, messages) = follow(stalled);
    assert_eq!(phare, "Halfway.");
    assert!(messages < ROUNDS / 4, "{messages} states were queued for it");
}
