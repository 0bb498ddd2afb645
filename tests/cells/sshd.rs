//! The throwaway host's real sshd, and the clients that log in to it.

use std::fs;
use std::net::TcpStream;
use std::process::Command;

use crate::host::as_user;
use crate::support::{Outcome, PATIENCE, Terminal, eventually};

/// What Debian ships, with the host's one key.
const CONFIG: &str = "Include /etc/ssh/sshd_config.d/*.conf
HostKey /mnt/keys/host
KbdInteractiveAuthentication no
UsePAM yes
X11Forwarding yes
AcceptEnv LANG LC_*
Subsystem sftp /usr/lib/openssh/sftp-server
";

pub fn configure() {
    fs::create_dir_all("/etc/ssh/sshd_config.d").unwrap();
    fs::write("/etc/ssh/sshd_config", CONFIG).unwrap();
    let host_key = fs::read_to_string(public_key("host")).unwrap();
    fs::write("/etc/ssh/ssh_known_hosts", format!("comb {host_key}")).unwrap();
}

pub fn start() {
    fs::create_dir_all("/run/sshd").unwrap();
    as_user("root", "/usr/sbin/sshd", &["-E", "/var/log/sshd"]).ok();
    eventually("sshd", || TcpStream::connect_timeout(&([127, 0, 0, 1], 22).into(), PATIENCE).ok());
}

/// The `.pub` file of a key pair that is made at first use.
pub fn public_key(name: &str) -> String {
    let private = format!("/mnt/keys/{name}");
    if !fs::exists(&private).unwrap() {
        as_user("root", "ssh-keygen", &["-q", "-t", "ed25519", "-N", "", "-f", &private]).ok();
    }
    private + ".pub"
}

/// `ssh`, `sftp` or `scp` with the key of that name. It knocks again while sshd reloads.
pub fn client(program: &str, key: &str, arguments: &[&str]) -> Command {
    let options = ["-oBatchMode=yes", "-oConnectionAttempts=60", "-i", &format!("/mnt/keys/{key}")];
    as_user("root", program, &[&options, arguments].concat())
}

pub fn log_in(name: &str) -> Terminal {
    Terminal::open(client("ssh", name, &[&format!("{name}@comb")]), 100, 30)
}

/// What a client that must be turned away says.
#[track_caller]
pub fn turned_away(mut client: Command) -> String {
    let output = client.ended();
    assert!(!output.status.success() && output.stdout.is_empty(), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}
