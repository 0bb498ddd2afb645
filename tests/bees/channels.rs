//! Several conversations on one connection.

use std::io::{BufRead, BufReader, Write};

use serde_json::{Value, json};

use crate::support::{Outcome, Ruche, assert_has, wait};

/// Sends a frame, and reads the next frame of a channel; those of other channels are kept for later.
struct Connection {
    stream: BufReader<wait::Timed<std::os::unix::net::UnixStream>>,
    unread: Vec<Value>,
}

impl Connection {
    fn open(ruche: &Ruche) -> Self {
        let mut connection =
            Self { stream: BufReader::new(wait::connect(ruche.socket())), unread: Vec::new() };
        connection.send(json!({"protocol": 1, "multiplex": true}));
        assert_eq!(connection.next(Value::Null)["ok"]["multiplex"], true);
        connection
    }

    fn send(&mut self, frame: Value) {
        writeln!(self.stream.get_mut(), "{frame}").unwrap();
    }

    fn next(&mut self, channel: impl Into<Value>) -> Value {
        let channel = channel.into();
        loop {
            if let Some(at) =
                self.unread.iter().position(|frame| frame["channel"] == channel && frame["more"] != true)
            {
                return self.unread.remove(at);
            }
            let mut line = String::new();
            self.stream.read_line(&mut line).unwrap();
            self.unread.push(serde_json::from_str(&line).unwrap());
        }
    }

    fn call(&mut self, channel: u64, request: Value) -> Value {
        self.send(json!({"channel": channel, "line": request}));
        self.next(channel)["line"].clone()
    }
}

#[test]
fn a_request_that_waits_and_a_watch_that_nobody_reads_hold_up_no_other_channel() {
    let ruche = Ruche::served();
    ruche.script_bee("scribe", "", "true");
    let mission = ruche.propose("scribe", "Go.");
    let mut connection = Connection::open(&ruche);
    connection.send(json!({"channel": 1, "line": {"op": "mission_wait", "id": mission}}));
    connection.call(2, json!({"op": "watch"}));
    for number in 3..10 {
        let about = format!("change {number}");
        let set =
            connection.call(number, json!({"op": "bee_set", "name": "scribe", "settings": {"about": about}}));
        assert_eq!(set, json!({"ok": null}));
        if number < 6 {
            assert_eq!(connection.next(2)["line"]["ok"]["bees"][0]["about"], about);
        }
    }
    assert!(connection.unread.iter().all(|frame| frame["channel"] != 2), "it sent past the window");
    loop {
        connection.send(json!({"channel": 2, "more": true}));
        if connection.next(2)["line"]["ok"]["bees"][0]["about"] == "change 9" {
            break;
        }
    }

    ruche.run("mission approve 1").ok();
    assert_eq!(connection.next(1)["line"]["ok"]["state"], "done");
}

#[test]
fn each_channel_has_its_own_uploads_and_a_bad_line_costs_only_its_answer() {
    let ruche = Ruche::served();
    ruche.script_bee("scribe", "", "true");
    let mut connection = Connection::open(&ruche);
    let new = json!({"op": "mission_new", "bee": "scribe", "text": "Go."});
    connection.call(1, json!({"op": "mission_attach", "path": "a.md", "data": "aGk="}));
    assert_eq!(connection.call(2, json!({"op": "fly"}))["error"]["code"], "bad_request");
    assert!(!connection.call(2, new.clone()).to_string().contains("a.md"));
    assert_has(&connection.call(1, new).to_string(), "a.md");
}

#[test]
fn channels_count_as_connections_and_sending_past_the_window_ends_them_all() {
    let ruche = Ruche::served();
    ruche.script_bee("scribe", "", "true");
    let wait = json!({"op": "mission_wait", "id": ruche.propose("scribe", "Go.")});
    let mut connection = Connection::open(&ruche);
    (1..=256).for_each(|channel| connection.send(json!({"channel": channel, "line": wait})));
    assert_has(&connection.next(256).to_string(), "already has 256 connections");
    (0..6).for_each(|_| connection.send(json!({"channel": 1, "line": wait})));
    assert_has(&connection.next(Value::Null).to_string(), "send more only after `more`");
}

#[test]
fn a_client_that_asks_for_no_channel_is_greeted_as_before() {
    let ruche = Ruche::served();
    let mut socket = wait::connect(ruche.socket());
    writeln!(socket, "{}", json!({"protocol": 1})).unwrap();
    assert!(!BufReader::new(socket).lines().next().unwrap().unwrap().contains("multiplex"));
    assert_eq!(ruche.ask(&json!({"op": "bee_list", "unknown": 1})), json!({"ok": []}));
    assert_eq!(
        ruche.ask(&json!({"op": "bee_show", "name": "a", "unknown": 1}))["error"]["code"],
        "bad_request"
    );
}
