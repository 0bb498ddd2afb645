//! Speaks to the proxy as a cycle would, from the test's own process.

use std::fs;
use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::host::Host;
use crate::support::wait::{self, Timed};
use crate::support::{WAIT, eventually};

/// A cycle that only waits, and lends the test its token.
pub struct Cycle {
    pub mission: i64,
    pub token: String,
    proxy: String,
}

impl Cycle {
    pub fn start(host: &Host, bee: &str) -> Self {
        let file = host.workspace(bee).join("proxy");
        let _ = fs::remove_file(&file);
        let mission = host.start(bee, &format!("echo $https_proxy > draft; mv draft proxy; {WAIT}"));
        let variable = eventually("the cycle's start", || fs::read_to_string(&file).ok());
        let token = variable.split([':', '@']).nth(2).unwrap().to_owned();
        Self { mission, token, proxy: host.json("status")["proxy"].as_str().unwrap().to_owned() }
    }

    /// A connection that has said nothing yet.
    pub fn dial(&self) -> Timed<TcpStream> {
        wait::dial(&self.proxy)
    }

    /// Sends a request, and gives the head of its answer. `headers` is empty, or whole lines.
    pub fn request(&self, line: &str, headers: &str) -> (String, Timed<TcpStream>) {
        let (mut stream, credentials) = (self.dial(), BASE64_STANDARD.encode(format!("bee:{}", self.token)));
        let request = format!(
            "{line} HTTP/1.1\r\nhost: x\r\nproxy-authorization: Basic {credentials}\r\n{headers}\r\n"
        );
        // A refusal may come before all of it is sent.
        let _ = stream.write_all(request.as_bytes());
        (read_until(&mut stream, "\r\n\r\n"), stream)
    }

    #[track_caller]
    pub fn tunnel(&self, target: &str) -> Timed<TcpStream> {
        let (head, stream) = self.request(&format!("CONNECT {target}"), "");
        assert!(head.starts_with("HTTP/1.1 200"), "{target}: {head}");
        stream
    }

    /// The head and the body of a refusal.
    #[track_caller]
    pub fn refused(&self, target: &str) -> String {
        let (head, mut stream) = self.request(&format!("CONNECT {target}"), "");
        assert!(head.starts_with("HTTP/1.1 4"), "{target}: {head}");
        head + &read_until(&mut stream, "\n")
    }
}

pub fn read_until(stream: &mut impl Read, end: &str) -> String {
    let (mut bytes, mut byte) = (Vec::new(), [0]);
    while !bytes.ends_with(end.as_bytes()) && stream.read_exact(&mut byte).is_ok() {
        bytes.extend(byte);
    }
    String::from_utf8(bytes).unwrap()
}

#[track_caller]
pub fn assert_echoes(tunnel: &mut Timed<TcpStream>) {
    tunnel.write_all(b"ping\n").unwrap();
    assert_eq!(read_until(tunnel, "\n"), "ping\n");
}

#[track_caller]
pub fn assert_closes(mut stream: Timed<TcpStream>) {
    let ending = stream.read_to_end(&mut Vec::new()).map_err(|error| error.kind());
    assert!(matches!(ending, Ok(_) | Err(io::ErrorKind::ConnectionReset)), "{ending:?}");
}

/// The port of an echo server on all of the made-up host's addresses.
pub fn echo() -> u16 {
    let listener = TcpListener::bind("0.0.0.0:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            thread::spawn(move || io::copy(&mut &stream, &mut &stream));
        }
    });
    port
}
