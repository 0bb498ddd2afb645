//! Takes two minutes of waiting. Tests start in the order of their names, so the others run meanwhile.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::json;

use crate::door::{Cycle, assert_closes, assert_echoes, echo, read_until};
use crate::host::{Host, Wall};
use crate::support::http::{Events, Server};
use crate::support::{Outcome, assert_has, eventually};

#[test]
fn a_stream_survives_a_pause_of_minutes_in_which_slow_clients_are_dropped() {
    let resume = Arc::new(AtomicBool::new(false));
    let resumed = resume.clone();
    let server = Server::start(false, move |_, out| {
        let mut events = Events::begin(out)?;
        events.send(json!("before"))?;
        eventually("the end of the pause", || resumed.load(Ordering::SeqCst).then_some(()));
        events.send(json!("after")).and_then(|()| events.finish())
    });
    let (host, target) = (Host::new(Wall::Bac), format!("files.example:{}", echo()));
    host.set(&format!("--allow {target} --allow {} --base-url {}", server.address(), server.url())).ok();
    let cycle = Cycle::start(&host, "scribe");
    let mut tunnel = cycle.tunnel(&target);
    let key = format!("x-api-key: {}\r\ncontent-length: 2\r\n\r\n{{}}", cycle.token);
    let mut streams = [
        cycle.request(&format!("GET {}/", server.url()), ""),
        cycle.request("POST /model/v1/messages", &key),
    ];
    streams.iter_mut().for_each(|(_, stream)| assert_has(&read_until(stream, "before"), "before"));

    // Each is dropped after half a minute.
    for start in ["", "CONNECT", "CONNECT files.example:1 HTTP/1.1\r\n", "GET / HTTP/1.1\r\nhost: x"] {
        let mut slow = cycle.dial();
        slow.write_all(start.as_bytes()).unwrap();
        assert_closes(slow);
    }
    resume.store(true, Ordering::SeqCst);
    assert_echoes(&mut tunnel);
    streams.iter_mut().for_each(|(_, stream)| assert_has(&read_until(stream, "\r\n0\r\n\r\n"), "after"));
}
