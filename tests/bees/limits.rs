//! The limits of `docs/limits.md`: what is at one is taken, and one more is refused in words that name it.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;

use serde_json::{Value, json};

use crate::support::{Outcome, Ruche, assert_has, wait};

fn with_bee(script: &str) -> Ruche {
    let ruche = Ruche::served();
    ruche.script_bee("scribe", "", script);
    ruche
}

/// `answer` gives the supervisor's answer to a request of that size.
#[track_caller]
fn holds(limit: usize, refusal: &str, answer: impl Fn(usize) -> Value) {
    assert_has(answer(limit + 1)["error"]["message"].as_str().unwrap_or("no refusal"), refusal);
    assert_eq!(answer(limit)["error"], Value::Null);
}

fn answer_to_line(ruche: &Ruche, line: &str) -> Value {
    let mut socket = wait::connect(ruche.socket());
    // The refusal may come, and close the socket, before the line is all written.
    let _ = write!(socket, "{{\"protocol\": 1}}\n{line}");
    serde_json::from_str(&BufReader::new(socket).lines().nth(1).unwrap().unwrap()).unwrap()
}

#[test]
fn a_missions_text_and_front_matter() {
    let ruche = with_bee("true");
    let propose = |text: String| ruche.ask(&json!({"op": "mission_new", "bee": "scribe", "text": text}));
    // In JSON each of these takes six bytes, and the request must still fit its line.
    holds(128 << 10, "over 128 KiB", |size| propose("\u{1}".repeat(size)));
    for (key, limit) in [
        ("cycles", 10_000),
        ("minutes", 1440),
        ("retries", 100),
        ("mends", 20),
        ("tokens", 1_000_000_000_000),
        ("dollars", 1_000_000_000),
    ] {
        holds(limit, &limit.to_string(), |size| propose(format!("+++\n{key} = {size}\n+++\nGo.")));
    }
    holds(200, "over 200 bytes", |size| {
        propose(format!("+++\nschedule = '{:size$}'\n+++\nGo.", "0 6 * * *"))
    });
    let nested = propose(format!("+++\ntitle = {}\n+++\nGo.", "[".repeat(100_000)));
    assert_has(&nested.to_string(), "the front matter must be TOML");

    ruche.run("mission new scribe").arg(ruche.write("at", "é".repeat(64 << 10))).ok();
    assert_has(&ruche.run("mission new scribe /dev/zero").refused(), "limit of 131 072 bytes");
}

#[test]
fn another_tools_front_matter_is_accepted_with_a_notice() {
    let ruche = with_bee("true");
    let file = ruche.write("command.md", "---\nargument-hint: [tag] [kind]\ndollars: 1\n---\nShip it.");
    for command in ["mission new scribe", "mission edit 1"] {
        let ended = ruche.run(command).arg(&file).ended();
        assert!(ended.status.success());
        assert_has(&String::from_utf8_lossy(&ended.stderr), "not OpenComb's: `argument-hint`");
    }
    assert_has(&ruche.run("mission show 1").ok(), "$1.00");
}

#[test]
fn a_missions_files() {
    let ruche = with_bee("true");
    holds(1024, "over 1024 bytes", |size| {
        ruche.ask(&json!({"op": "mission_attach", "path": "a".repeat(size), "data": ""}))
    });
    ruche.write("m.md", "Go.");
    fs::create_dir(ruche.path("many")).unwrap();
    (0..200).for_each(|number| drop(ruche.write(&format!("many/{number}"), "")));
    ruche.write("large", vec![0; 64 << 20]);
    ruche.write("one", "1");
    for (at, refusal) in [("many", "200 files"), ("large", "64 MiB")] {
        let line = format!("mission new scribe m.md --file {at}");
        assert_has(&ruche.run(&line).args(["--file", "one"]).refused(), refusal);
        ruche.run(&line).ok();
    }
    assert_eq!(ruche.json("status")["to_approve"], 2);
}

#[test]
fn phares_feeds_and_notes() {
    let ruche = with_bee("true");
    let phare =
        |bee: Value, size| ruche.ask(&json!({"op": "phare_add", "bee": bee, "text": "é".repeat(size)}));
    holds(4000, "only 4000 of 4000 are free", |size| phare(json!("scribe"), size));
    assert_has(&phare(Value::Null, 1).to_string(), "only 0 of 4000 are free");
    holds(24_000, "the Vif holds 24000", |size| {
        ruche.ask(&json!({"op": "bee_feed", "name": "scribe", "text": "é".repeat(size)}))
    });
    let id = ruche.propose("scribe", "Go.");
    holds(2000, "over 2000 characters", |size| {
        ruche.ask(&json!({"op": "mission_reject", "id": id, "reason": "é".repeat(size)}))
    });
}

#[test]
fn a_long_log_line_goes_on_in_the_next_and_loses_nothing() {
    let ruche =
        with_bee("for size in 8192 8193 1000000; do head -c $size /dev/zero | tr '\\0' x; echo; done");
    let logs = ruche.fly("scribe", "Go.");
    let lengths: Vec<_> = logs.lines().map(|line| line.matches('x').count()).filter(|it| *it > 0).collect();
    assert_eq!(lengths[..3], [8192, 8192, 1]);
    assert_eq!((lengths[3..].iter().sum::<usize>(), lengths.iter().max()), (1_000_000, Some(&8192)));
}

#[test]
fn a_log_under_its_limit_is_kept_and_one_past_it_ends_the_cycle() {
    let ruche = with_bee("yes \"$(printf %01000d 0)\" | head -n \"$(cat lines)\"");
    ruche.configure("logs.max_mib 1");
    for (lines, state) in [("1020", "done"), ("1030", "failed")] {
        fs::write(ruche.workspace("scribe").join("lines"), lines).unwrap();
        ruche.ends(ruche.launch("scribe", "Go."), state);
    }
    assert_has(&ruche.alerts(), "logs.max_mib");
}

#[test]
fn a_frames_size_and_nesting() {
    let ruche = Ruche::served();
    let padded = |size: usize| format!("{{\"op\":\"status\"}}{}\n", " ".repeat(size - 16));
    holds(1 << 20, "over 1 MiB", |size| answer_to_line(&ruche, &padded(size)));
    assert_has(&answer_to_line(&ruche, &"x".repeat(2 << 20)).to_string(), "over 1 MiB");

    ruche.run("swarmlet add one").arg(ruche.write("one.py", "def run(input, ruche): return 1")).ok();
    holds(127, "nested over 127 levels", |depth| {
        let input = "[".repeat(depth - 1) + &"]".repeat(depth - 1);
        answer_to_line(
            &ruche,
            &format!("{{\"op\": \"swarmlet_run\", \"name\": \"one\", \"input\": {input}}}\n"),
        )
    });
}

#[test]
fn connections_and_the_time_to_greet() {
    let ruche = Ruche::served();
    let first_line =
        |socket: &wait::Timed<UnixStream>| BufReader::new(socket).lines().next().unwrap().unwrap();
    let connect = || wait::connect(ruche.socket());
    let greeted = |_| {
        let socket = connect();
        writeln!(&socket, "{}", json!({"protocol": 1})).unwrap();
        assert_has(&first_line(&socket), "operatrice");
        socket
    };
    let (_held, silent): (Vec<_>, _) = ((0..255).map(greeted).collect(), connect());
    assert_has(&first_line(&connect()), "already has 256 connections");
    assert_has(&first_line(&silent), "no greeting came in 10s");
}
