//! A machine that `machine` has booted, with an operatrice's account. It is turned off when it is dropped.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use crate::support::{OPENCOMB, Outcome, eventually, tool, wait};

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/service/machine");
/// In the place of Node. It runs the employee's `~/work`, and says to all who ask that it has started.
const GATEWAY: &str = r#"#!/usr/bin/python3
import http.server, json, os, subprocess, sys
if sys.argv[1] == "--version":
    sys.exit(print("v24.16.0"))
if sys.argv[2] != "gateway":
    sys.exit("this stand-in is only a Gateway")
class Started(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
    def log_message(self, *_):
        pass
subprocess.Popen(["sh", "-c", "[ ! -e work ] || . ./work"])
port = json.load(open(os.environ["OPENCLAW_CONFIG_PATH"]))["gateway"]["port"]
http.server.ThreadingHTTPServer(("127.0.0.1", port), Started).serve_forever()
"#;
const FURNISH: &str = r#"
    useradd --create-home --password '*' ops
    echo 'ops ALL=(ALL) NOPASSWD: ALL' > /etc/sudoers.d/ops
    echo "comb $(cat /etc/ssh/ssh_host_ed25519_key.pub)" > /etc/ssh/ssh_known_hosts
    install -d /srv/keys /srv/openclaw
    printf %s "$0" | install /dev/stdin /srv/node
    touch /srv/openclaw/openclaw.mjs
"#;
pub const USE_STAND_IN: &str = r#"
    /mnt/opencomb config set openclaw.node /srv/node
    /mnt/opencomb config set openclaw.entry /srv/openclaw/openclaw.mjs
"#;

pub struct Machine {
    folder: TempDir,
    running: Child,
}

impl Machine {
    /// Booted, and set up.
    pub fn new() -> Self {
        let machine = Self::bare();
        machine.root(USE_STAND_IN).ok();
        machine.ops("sudo /mnt/opencomb setup --no-agent-clis").ok();
        machine
    }

    pub fn bare() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let log = File::create(folder.path().join("log")).unwrap();
        let mut run = Command::new(SCRIPT);
        run.arg(folder.path()).args(["run", OPENCOMB]).arg(tool("")).stdin(Stdio::null());
        let mut machine =
            Self { running: run.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap(), folder };
        machine.await_boot("");
        machine.root(FURNISH).arg(GATEWAY).ok();
        machine
    }

    pub fn reboot(&mut self) {
        let before = self.root("cat /proc/sys/kernel/random/boot_id").ok();
        self.root("systemctl reboot").ended();
        self.await_boot(&before);
    }

    /// A shell script.
    pub fn root(&self, script: &str) -> Command {
        self.inside(&["sh", "-euc", script])
    }

    pub fn ops(&self, script: &str) -> Command {
        self.user("ops", script)
    }

    pub fn user(&self, name: &str, script: &str) -> Command {
        let ids = ["setpriv", "--reuid", name, "--regid", name, "--init-groups"];
        self.inside(
            &[&ids[..], &["env", &format!("HOME=/home/{name}"), "sh", "-euc", &format!("cd; {script}")]]
                .concat(),
        )
    }

    /// Waits until the operatrice's command prints `text`, and gives all that it printed.
    #[track_caller]
    pub fn until(&self, script: &str, text: &str) -> String {
        let printed = || String::from_utf8(self.ops(script).ended().stdout).unwrap();
        eventually(&format!("{text:?} from `{script}`"), || {
            Some(printed()).filter(|printed| printed.contains(text))
        })
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.ops(&format!("opencomb {line} --json")).ok()).unwrap()
    }

    /// Makes the key pair `/srv/keys/NAME`, and gives the flag that names it.
    pub fn key(&self, name: &str) -> String {
        self.root(&format!("ssh-keygen -q -t ed25519 -N '' -f /srv/keys/{name}")).ok();
        format!("--ssh-key /srv/keys/{name}.pub")
    }

    pub fn add_cell(&self, name: &str, flags: &str) {
        let about = format!("--full-name {name} --email {name}@example.com {}", self.key(name));
        self.ops(&format!("sudo opencomb cell add {name} {about} {flags}")).ok();
    }

    /// With that account's own key. It knocks again while sshd reloads.
    pub fn ssh(&self, name: &str, line: &str) -> Command {
        let key = format!("/srv/keys/{name}");
        self.inside(&[
            "ssh",
            "-oBatchMode=yes",
            "-oConnectionAttempts=60",
            "-i",
            &key,
            &format!("{name}@comb"),
            "--",
            line,
        ])
    }

    /// Where this host sees a file that the machine has written.
    pub fn disk(&self, path: &str) -> PathBuf {
        self.folder.path().join("upper").join(path.trim_start_matches('/'))
    }

    fn inside(&self, words: &[&str]) -> Command {
        let mut command = Command::new(SCRIPT);
        command.arg(self.folder.path()).arg("in").args(words).stdin(Stdio::null());
        command
    }

    fn await_boot(&mut self, other_than: &str) {
        eventually("systemd", || {
            let log = || fs::read_to_string(self.folder.path().join("log")).unwrap();
            assert!(
                self.running.try_wait().unwrap().is_none(),
                "no machine boots here; it takes real root:\n{}",
                log()
            );
            let output = self
                .root(
                    "systemctl is-active multi-user.target > /dev/null; cat /proc/sys/kernel/random/boot_id",
                )
                .ended();
            (output.status.success() && output.stdout != other_than.as_bytes()).then_some(())
        });
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        wait::clean_up(|| {
            if std::thread::panicking() {
                println!(
                    "{}",
                    String::from_utf8_lossy(&self.root("journalctl -n 60 -u 'opencomb*'").ended().stdout)
                );
            }
            Command::new(SCRIPT).arg(self.folder.path()).arg("off").ok();
            wait::exit_of("the machine", &mut self.running);
        });
    }
}
