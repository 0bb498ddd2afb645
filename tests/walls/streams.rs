//! How long a connection lives, and how many a bee may have.

use std::io::{ErrorKind, Read, Write};
use std::net::{Shutdown, TcpListener};
use std::thread;

use serde_json::json;

use crate::door::{Cycle, assert_closes, assert_echoes, echo, read_until};
use crate::host::{Host, Wall};
use crate::support::http::{Events, Server};
use crate::support::{Outcome, assert_has, wait};

fn with_echo() -> (Host, Cycle, String) {
    let (host, target) = (Host::new(Wall::Bac), format!("files.example:{}", echo()));
    host.set(&format!("--allow {target}")).ok();
    let cycle = Cycle::start(&host, "scribe");
    (host, cycle, target)
}

#[test]
fn a_cycles_end_closes_its_tunnels() {
    let (host, cycle, target) = with_echo();
    let tunnel = cycle.tunnel(&target);
    host.release("scribe");
    assert_closes(tunnel);
    assert_has(&cycle.refused(&target), "407");
    host.until("egress list", |passages| passages[0]["state"] == "closed");
}

#[test]
fn a_cut_shows_as_an_error_to_the_bee_and_in_the_log() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let target = listener.local_addr().unwrap().to_string();
    let site = Server::start(false, |_, out| Events::begin(out)?.send(json!("half")));
    let host = Host::new(Wall::Bac);
    host.set(&format!("--allow {target} --allow {}", site.address())).ok();
    assert_has(&host.inside(&format!("curl -s {}; echo \" exit $?\"", site.url())).ok(), "exit 18");
    host.until("egress list", |passages| passages[0]["reason"] == "the reply was cut short");

    let cycle = Cycle::start(&host, "scribe");
    let mut tunnel = cycle.tunnel(&target);
    let (server, _) = wait::within("the proxy's connection", move || listener.accept()).unwrap();
    // Closing with bytes unread resets the connection.
    tunnel.write_all(b"unread").unwrap();
    wait::within("the tunnel's bytes", move || server.peek(&mut [0])).unwrap();
    assert_eq!(tunnel.read(&mut [0]).unwrap_err().kind(), ErrorKind::ConnectionReset);
    host.logs_with(cycle.mission, "the connection was cut");
}

#[test]
fn a_tunnel_carries_early_bytes_and_a_half_close() {
    let (_host, cycle, target) = with_echo();
    let (_, mut tunnel) = cycle.request(&format!("CONNECT {target}"), "\r\nearly");
    assert_eq!(read_until(&mut tunnel, "early\r\n"), "early\r\n");
    let bytes: Vec<u8> = (0..=250).cycle().take(32 << 20).collect();
    let mut echoed = Vec::new();
    thread::scope(|scope| {
        scope.spawn(|| (&tunnel).write_all(&bytes).and_then(|()| tunnel.shutdown(Shutdown::Write)).unwrap());
        (&tunnel).read_to_end(&mut echoed).unwrap();
    });
    assert!(echoed == bytes, "{} bytes came back", echoed.len());
}

#[test]
fn a_bee_at_its_limits_is_refused_at_once_and_starves_no_other() {
    let (host, greedy, target) = with_echo();
    host.add("veille", &format!("--allow {target}"));
    let modest = Cycle::start(&host, "veille");
    let large = format!("x-large: {}\r\n", "x".repeat(70_000));
    assert_has(&greedy.request(&format!("CONNECT {target}"), &large).0, "431");

    let mut tunnels: Vec<_> = (0..1024).map(|_| greedy.tunnel(&target)).collect();
    assert_has(&greedy.refused(&target), "already has 1024 open");
    let mut silent: Vec<_> = (0..1100).map(|_| greedy.dial()).collect();
    assert_echoes(&mut modest.tunnel(&target));
    assert_closes(silent.remove(0));
    assert_echoes(&mut tunnels[0]);

    tunnels.pop();
    let room = || greedy.request(&format!("CONNECT {target}"), "").0.contains(" 200 ").then_some(());
    crate::support::eventually("room again", room);
}
