//! The door's connections to a provider: kept, never shared between cycles, and never used to send a call twice.

use std::io::{self, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use crate::door::{Cycle, read_until};
use crate::host::{Host, Wall};
use crate::support::http::Request;
use crate::support::{Outcome, assert_has, eventually};

/// Keeps its connections, and hangs up on a call whose `say` is "hang up", once it has read it.
#[derive(Clone, Default)]
struct Provider(Arc<Mutex<Vec<Connection>>>);

struct Connection {
    stream: TcpStream,
    calls: Vec<Request>,
    is_open: bool,
}

impl Provider {
    /// Also gives its base URL.
    fn start() -> (Self, String) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let provider = Self::default();
        let shared = provider.clone();
        thread::spawn(move || {
            for (number, stream) in listener.incoming().flatten().enumerate() {
                let connection =
                    Connection { stream: stream.try_clone().unwrap(), calls: Vec::new(), is_open: true };
                shared.0.lock().unwrap().push(connection);
                let provider = shared.clone();
                thread::spawn(move || {
                    let _ = provider.serve(number, &stream);
                    provider.0.lock().unwrap()[number].is_open = false;
                });
            }
        });
        (provider, url)
    }

    fn serve(&self, number: usize, mut stream: &TcpStream) -> io::Result<()> {
        loop {
            let call = Request::read(stream)?;
            self.0.lock().unwrap()[number].calls.push(call.clone());
            if call.body["say"] == "hang up" {
                return stream.shutdown(Shutdown::Both);
            }
            let kind = if call.body["say"] == "stream" { "text/event-stream" } else { "application/json" };
            let body = "data: {\"type\": \"message_delta\"}\n\n";
            let head = format!("HTTP/1.1 200 OK\r\ncontent-type: {kind}\r\ntransfer-encoding: chunked");
            stream.write_all(format!("{head}\r\n\r\n{:x}\r\n{body}\r\n0\r\n\r\n", body.len()).as_bytes())?;
        }
    }

    /// The calls of each connection.
    fn calls(&self) -> Vec<Vec<Request>> {
        self.0.lock().unwrap().iter().map(|connection| connection.calls.clone()).collect()
    }

    fn wait_until_all_are_closed(&self) {
        let all_closed = || self.0.lock().unwrap().iter().all(|connection| !connection.is_open);
        eventually("the door closes its connections", || all_closed().then_some(()));
    }
}

/// The whole answer, to a call on a connection of its own.
fn call(cycle: &Cycle, say: &str) -> String {
    let body = format!(r#"{{"say": "{say}"}}"#);
    let head = format!("x-api-key: {}\r\nconnection: close\r\ncontent-length: {}", cycle.token, body.len());
    let mut stream = cycle.dial();
    stream
        .write_all(format!("POST /model/v1/messages HTTP/1.1\r\nhost: x\r\n{head}\r\n\r\n{body}").as_bytes())
        .unwrap();
    read_until(&mut stream, "until it closes")
}

fn flying() -> (Host, Provider, Cycle) {
    let (provider, url) = Provider::start();
    let host = Host::new(Wall::Bac);
    host.set_secret("scribe", "made-up-scribe");
    host.set(&format!("--key scribe --base-url {url}")).ok();
    let cycle = Cycle::start(&host, "scribe");
    (host, provider, cycle)
}

#[test]
fn a_cycles_calls_share_a_connection_that_ends_with_it() {
    let (host, provider, cycle) = flying();
    for say in ["stream", "whole"].repeat(150) {
        assert_has(&call(&cycle, say), "message_delta");
    }
    // A call can come before the last one's connection is back in the pool.
    let calls = provider.calls();
    assert!(calls.len() <= 5, "{} connections", calls.len());
    assert_eq!(calls.concat().len(), 300);
    host.release("scribe");
    provider.wait_until_all_are_closed();
}

#[test]
fn two_cycles_never_share_a_connection() {
    let (host, provider, first) = flying();
    host.set_secret("veille", "made-up-veille");
    let url = host.json("bee show scribe")["base_url"].as_str().unwrap().to_owned();
    host.add("veille", &format!("--key veille --base-url {url}"));
    let second = Cycle::start(&host, "veille");
    for cycle in [&first, &second].repeat(10) {
        assert_has(&call(cycle, "whole"), "200 OK");
    }
    for calls in provider.calls() {
        assert!(calls.iter().all(|call| call.header("x-api-key") == calls[0].header("x-api-key")));
    }
    let with_key =
        |key| provider.calls().concat().iter().filter(|call| call.header("x-api-key") == key).count();
    assert_eq!([with_key("made-up-scribe"), with_key("made-up-veille")], [10, 10]);
}

#[test]
fn a_provider_may_close_an_idle_connection() {
    let (_host, provider, cycle) = flying();
    for _ in 0..5 {
        assert_has(&call(&cycle, "stream"), "200 OK");
        for connection in provider.0.lock().unwrap().iter().filter(|connection| connection.is_open) {
            connection.stream.shutdown(Shutdown::Write).unwrap();
        }
        provider.wait_until_all_are_closed();
    }
    assert_eq!(provider.calls().iter().map(Vec::len).collect::<Vec<_>>(), [1; 5]);
}

#[test]
fn a_call_that_reached_the_provider_is_never_sent_again() {
    let (host, provider, cycle) = flying();
    assert_has(&call(&cycle, "whole"), "200 OK");
    assert_has(&call(&cycle, "hang up"), "502 Bad Gateway");
    assert_has(&call(&cycle, "stream"), "200 OK");
    assert_eq!(provider.calls().concat().iter().filter(|call| call.body["say"] == "hang up").count(), 1);

    let rows = host.until("egress list", |rows| rows[0]["state"] == "closed" && rows[2].is_object());
    assert_eq!([0, 1, 2].map(|row| &rows[row]["verdict"]), ["model", "failed", "model"]);
    assert_eq!([&rows[0]["sent"], &rows[0]["received"]], [17, 33]);
}
