//! The made-up host's name server. A name under `shifting` is public when first asked for, and loopback after that.
//! One under `outside.example` is unknown, as on a host behind a proxy.

use std::net::UdpSocket;
use std::sync::Mutex;
use std::thread;

/// As `host.sh` sets it up: this host's own address, which counts as public.
pub const PUBLIC: &str = "203.0.113.7";

static ASKED: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// How many times a name's IPv4 address has been asked for.
pub fn lookups(name: &str) -> usize {
    ASKED.lock().unwrap().iter().filter(|asked| *asked == name).count()
}

pub fn serve() {
    let socket = UdpSocket::bind((PUBLIC, 53)).unwrap();
    thread::spawn(move || {
        let mut query = [0; 512];
        while let Ok((length, asker)) = socket.recv_from(&mut query) {
            let _ = socket.send_to(&answer(&query[..length]), asker);
        }
    });
}

fn answer(query: &[u8]) -> Vec<u8> {
    let (mut labels, mut at) = (Vec::new(), 12);
    while let length @ 1.. = usize::from(query[at]) {
        labels.push(String::from_utf8_lossy(&query[at + 1..=at + length]));
        at += length + 1;
    }
    let (name, wants_ipv4) = (labels.join("."), query[at + 1..at + 3] == [0, 1]);
    if name.ends_with(".outside.example") {
        return [&query[..2], &[0x81, 0x83, 0, 1, 0, 0, 0, 0, 0, 0], &query[12..at + 5]].concat();
    }
    let mut reply =
        [&query[..2], &[0x81, 0x80, 0, 1, 0, wants_ipv4.into(), 0, 0, 0, 0], &query[12..at + 5]].concat();
    if wants_ipv4 {
        let shifted = name.contains("shifting") && lookups(&name) > 0;
        reply.extend([0xc0, 12, 0, 1, 0, 1, 0, 0, 0, 0, 0, 4]);
        reply.extend(if shifted { [127, 0, 0, 1] } else { [203, 0, 113, 7] });
        ASKED.lock().unwrap().push(name);
    }
    reply
}
