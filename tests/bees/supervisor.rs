//! The supervisor's lock, settings, formats and protocol.

use std::fs;
use std::io::{BufRead, BufReader, Write};

use nix::sys::signal::Signal;

use crate::support::{Outcome, Ruche, WAIT, assert_has, wait};

#[test]
fn a_ruche_has_one_supervisor() {
    let mut ruche = Ruche::served();
    assert_has(&ruche.run("serve").refused(), "already runs");
    ruche.signal(Signal::SIGTERM);
    assert_has(&ruche.run("status").refused(), "no supervisor answers");
    ruche.run("serve --detach").ok();
    assert_eq!(ruche.json("status")["state"], "running");
}

#[test]
fn a_mistake_in_the_settings_is_named_with_its_line() {
    let ruche = Ruche::new();
    let path = ruche.root.join("opencomb.toml");
    let clean = fs::read_to_string(&path).unwrap();
    assert_has(&ruche.run("config set horizon.vif 0").refused(), "from 1 to");
    assert_eq!(fs::read_to_string(&path).unwrap(), clean);

    let shown = ruche.json("config show");
    fs::write(&path, format!("\u{feff}{}", clean.replace('\n', "\r\n"))).unwrap();
    assert_eq!(ruche.json("config show"), shown);
    fs::write(&path, clean.replacen("port = 0", "prot = 0", 1)).unwrap();
    let line = clean.lines().position(|line| line.starts_with("port")).unwrap() + 1;
    assert_has(&ruche.run("serve").refused(), &format!("line {line} (`prot = 0"));
}

#[test]
fn a_ruche_from_a_later_version_is_left_alone() {
    let ruche = Ruche::new();
    let database = rusqlite::Connection::open(ruche.root.join("ruche.db")).unwrap();
    database.pragma_update(None, "user_version", 999).unwrap();
    assert_has(&ruche.run("serve").refused(), "from a later OpenComb");
}

#[test]
fn the_protocol_refuses_what_it_does_not_understand() {
    let ruche = Ruche::served();
    let answers = |lines: String, count: usize| {
        let mut socket = wait::connect(ruche.socket());
        let _ = socket.write_all(lines.as_bytes());
        BufReader::new(socket).lines().take(count).map(Result::unwrap).collect::<Vec<_>>()
    };
    assert_has(&answers("{\"protocol\":2}\n".into(), 1)[0], "speaks protocol 1, not 2");
    let hello = "{\"protocol\":1}\n";
    let mixed = answers(format!("{hello}{}\n{{\"op\":\"status\"}}\n", "[".repeat(10_000)), 3);
    assert_has(&mixed[1], "bad_request");
    assert_has(&mixed[2], "running");
    assert_has(&answers(format!("{hello}{}\n", "x".repeat(2 << 20)), 2)[1], "over 1 MiB");
}

#[test]
fn a_client_that_stops_reading_slows_no_bee() {
    let ruche = Ruche::served();
    ruche.script_bee("flood", "", &format!("{WAIT}; seq 300000"));
    let mission = ruche.launch("flood", "Flood.");
    ruche.until("status", |status| status["in_flight"] == 1);
    let mut stalled = wait::connect(ruche.socket());
    let read = "{\"op\":\"log_read\",\"log\":{\"cycle\":1},\"at\":{\"follow\":200}}\n";
    write!(stalled, "{{\"protocol\":1}}\n{}", read.repeat(100)).unwrap();
    ruche.release("flood");
    assert_has(&ruche.ends(mission, "done"), "  300000\n");
}

#[test]
fn without_the_coffres_key_nothing_is_sealed_and_nothing_is_lost() {
    let ruche = Ruche::served();
    ruche.script_bee("scribe", "", "true");
    let mission = ruche.propose("scribe", "Go.");
    let (keys, aside) = (ruche.home.join(".config"), ruche.path("aside"));
    fs::rename(&keys, &aside).unwrap();
    assert_has(&ruche.run("mission approve 1").refused(), "Coffre");
    ruche.run("sceau verify").ok();
    fs::rename(&aside, &keys).unwrap();
    ruche.run("mission approve 1").ok();
    ruche.ends(mission, "done");
}
