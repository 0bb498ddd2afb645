//! Asks the kernel who holds a loopback port, or the far end of one connection.
//! It never believes what the other end says, and an owner that it cannot find is a stranger.

use std::fmt;
use std::io::ErrorKind;
use std::net::{Ipv4Addr, TcpListener};

use anyhow::{Result, bail};
use nix::unistd::{Uid, User, geteuid};

/// Another user answers on a Gateway's port.
#[derive(Debug)]
pub struct Stranger {
    port: u16,
    holder: String,
}

impl fmt::Display for Stranger {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { port, holder } = self;
        write!(out, "port {port} is held by {holder}, so no token was sent; tell the operatrice")
    }
}

impl std::error::Error for Stranger {}

/// Fails unless this user's own process accepted the connection from `our_port` to `port`.
/// The listener would not do: it can change hands between the check and the connection.
pub(super) fn require_ours(port: u16, our_port: u16) -> Result<()> {
    // The kernel's table can skip a row when it changes during a read.
    match (0..3).find_map(|_| owner(port, our_port)) {
        Some(uid) if uid == geteuid().as_raw() => Ok(()),
        other => bail!(Stranger { port, holder: describe(other) }),
    }
}

/// Who keeps a Gateway from listening on `port`, if anyone does.
pub fn holder(port: u16) -> Option<String> {
    let taken =
        TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_err_and(|e| e.kind() == ErrorKind::AddrInUse);
    taken.then(|| describe(listener(port)))
}

/// The uid that listens on `port`. On macOS, only root sees another user's listener.
pub fn listener(port: u16) -> Option<u32> {
    owner(port, 0)
}

fn describe(uid: Option<u32>) -> String {
    let Some(uid) = uid else { return "another user".to_owned() };
    match User::from_uid(Uid::from_raw(uid)) {
        Ok(Some(user)) => format!("{} (uid {uid})", user.name),
        _ => format!("uid {uid}"),
    }
}

/// The owner of the socket on `port` whose peer is `peer_port`; a listener's peer is 0.
#[cfg(target_os = "linux")]
fn owner(port: u16, peer_port: u16) -> Option<u32> {
    [procfs::net::tcp, procfs::net::tcp6]
        .into_iter()
        .find_map(|table| owner_in_proc(&table().ok()?, port, peer_port))
}

/// Without root, lsof lists only this user's sockets; anyone else's stay unknown.
#[cfg(target_os = "macos")]
fn owner(port: u16, peer_port: u16) -> Option<u32> {
    let mut lsof = std::process::Command::new("/usr/sbin/lsof");
    let listing = lsof.env_clear().args(["-nPw", "-Fun", &format!("-iTCP:{port}")]).output().ok()?;
    owner_in_lsof(&String::from_utf8_lossy(&listing.stdout), port, peer_port)
}

#[cfg(target_os = "linux")]
fn owner_in_proc(table: &[procfs::net::TcpNetEntry], port: u16, peer_port: u16) -> Option<u32> {
    use procfs::net::TcpState;

    let is = |end: std::net::SocketAddr, port: u16| {
        let address = end.ip();
        let is_any_address = peer_port == 0 && address.is_unspecified();
        end.port() == port && (is_any_address || address.to_canonical() == Ipv4Addr::LOCALHOST)
    };
    let state = if peer_port == 0 { TcpState::Listen } else { TcpState::Established };
    let mut rows = table.iter().filter(|row| row.state == state);
    rows.find(|row| is(row.local_address, port) && is(row.remote_address, peer_port)).map(|row| row.uid)
}

#[cfg(any(target_os = "macos", test))]
fn owner_in_lsof(listing: &str, port: u16, peer_port: u16) -> Option<u32> {
    let names = match peer_port {
        0 => vec![format!("n127.0.0.1:{port}"), format!("n*:{port}")],
        _ => vec![format!("n127.0.0.1:{port}->127.0.0.1:{peer_port}")],
    };
    let mut uid = None;
    for line in listing.lines() {
        if let Some(number) = line.strip_prefix('u') {
            uid = number.parse().ok();
        } else if names.iter().any(|name| name == line) {
            return uid;
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg(target_os = "linux")]
    fn linux_names_the_far_end_and_neither_our_end_nor_the_listener() {
        use procfs::FromBufReadSI;

        let table = "heading\n\
            0: 0100007F:4E20 00000000:0000 0A 0:0 00:0 0 1001 0 11\n\
            1: 0100007F:9C40 0100007F:4E20 01 0:0 00:0 0 1002 0 12\n\
            2: 0200007F:4E20 0100007F:9C40 01 0:0 00:0 0 1002 0 13\n\
            3: 0100007F:4E20 0100007F:9C40 01 0:0 00:0 0 1003 0 14\n";
        let system = procfs::current_system_info();
        let table = &procfs::net::TcpNetEntries::from_buf_read(table.as_bytes(), system).unwrap().0;
        assert_eq!(owner_in_proc(table, 20_000, 40_000), Some(1003));
        assert_eq!(owner_in_proc(table, 20_000, 0), Some(1001));
        assert_eq!(owner_in_proc(table, 20_000, 40_001), None);
    }

    #[test]
    fn macos_finds_no_owner_when_only_our_end_is_listed() {
        let ours = "p70\nu502\nf9\nn127.0.0.1:40000->127.0.0.1:20000\n";
        assert_eq!(owner_in_lsof(ours, 20_000, 40_000), None);
        let both = format!("{ours}p71\nu503\nf3\nn127.0.0.1:20000\nf4\nn127.0.0.1:20000->127.0.0.1:40000\n");
        assert_eq!(owner_in_lsof(&both, 20_000, 40_000), Some(503));
        assert_eq!(owner_in_lsof(&both, 20_000, 0), Some(503));
    }
}
