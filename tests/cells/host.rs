//! A throwaway host for one test, with its own accounts, files, packet filter and processes.
//! It never touches the real host: the test runs again in namespaces that end with it.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, Output, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use nix::unistd::User;
use serde_json::{Value, json};

use crate::cell::Cell;
use crate::sshd;
use crate::support::{OPENCOMB, Outcome, eventually, tool, wait};
use crate::verdicts::Verdicts;

pub const NODE: &str = "/mnt/tools/node-24/bin/node";
pub const OPENCLAW: &str = "/mnt/tools/openclaw-2026.9.6/lib/node_modules/openclaw/openclaw.mjs";
/// The build under test, before `setup` installs it.
pub const BUILT: &str = "/mnt/opencomb";
pub const INSTALLED: &str = "/opt/opencomb/current/bin/opencomb";
pub const OWNER: &str = "operatrice";
const PATH: &str = "/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
const LONGEST_TEST: Duration = Duration::from_secs(40 * 60);
const INSIDE: &str = "OPENCOMB_TEST_INSIDE";

/// sshd is the real host's, or else the one that `scripts/test` has unpacked. `/mnt/node` is Node,
/// after whatever the user has put in `~/before-node`.
const FURNISH: &str = r#"
    ip link set lo up
    hostname comb
    exec 3< "$1" 4< "$2"
    mount -t tmpfs -o mode=755 tmpfs /mnt
    mkdir /mnt/etc /mnt/work /mnt/tools /mnt/keys
    touch /mnt/opencomb
    mount --no-canonicalize --bind -o ro /proc/self/fd/3 /mnt/opencomb
    mount --no-canonicalize --bind -o ro /proc/self/fd/4 /mnt/tools
    mount -t tmpfs tmpfs /tmp
    for folder in /home /opt /root /run /usr/local/bin /usr/local/share /var/lib /var/log; do
        mount -t tmpfs -o mode=755 tmpfs $folder
    done
    mount -t overlay -o lowerdir=/etc,upperdir=/mnt/etc,workdir=/mnt/work overlay /etc
    if [ ! -e /usr/sbin/sshd ]; then
        unpacked=/mnt/tools/openssh-server
        for folder in /usr/sbin /usr/lib/openssh; do
            [ ! -d $unpacked$folder ] || mount -t overlay -o lowerdir=$unpacked$folder:$folder overlay $folder
        done
        cp $unpacked/etc/pam.d/sshd /etc/pam.d
        id sshd || useradd --system --home-dir /run/sshd --shell /usr/sbin/nologin sshd
    fi
    rm -rf /etc/opencomb /etc/ssh /etc/sudoers.d/*
    echo '127.0.0.1 localhost comb' > /etc/hosts
    printf '#!/bin/sh\n[ ! -e ~/before-node ] || . ~/before-node\nexec %s "$@"\n' "$3" > /mnt/node
    chmod 755 /mnt/node
    useradd --create-home --password '*' "$4"
    echo "$4 ALL=(ALL) NOPASSWD: ALL" > /etc/sudoers.d/owner
"#;

pub struct Host(());

impl Host {
    /// A host that is set up. Nothing in the test's first process, once its second has passed.
    pub fn enter() -> Option<Self> {
        let host = Self::enter_fresh()?;
        host.choose_openclaw();
        host.set_up().ok();
        Some(host)
    }

    /// As `enter`, with only an operatrice's account and sshd's files.
    pub fn enter_fresh() -> Option<Self> {
        assert_eq!(fs::read_to_string("/proc/1/comm").unwrap(), "tini\n", "run the tests with scripts/test");
        if env::var_os(INSIDE).is_none() {
            run_again_inside();
            return None;
        }
        Command::new("sh").args(["-euc", FURNISH, "sh", OPENCOMB]).arg(tool("")).args([NODE, OWNER]).ok();
        sshd::configure();
        Some(Self(()))
    }

    pub fn choose_openclaw(&self) {
        for [key, path] in [["openclaw.node", "/mnt/node"], ["openclaw.entry", OPENCLAW]] {
            as_user("root", BUILT, &["config", "set", key, path]).ok();
        }
    }

    pub fn set_up(&self) -> Command {
        as_user(OWNER, "sudo", &[BUILT, "setup", "--no-agent-clis"])
    }

    /// `opencomb`, as the operatrice through sudo would run it.
    pub fn opencomb(&self, arguments: &[&str]) -> Command {
        as_user("root", "opencomb", arguments)
    }

    /// `cell add`, with a new SSH key.
    pub fn adding(&self, name: &str, options: &[&str]) -> Command {
        let mut add = self.opencomb(&["cell", "add", name, "--ssh-key", &sshd::public_key(name)]);
        add.arg(format!("--full-name=Employee {name}")).arg(format!("--email={name}@example.com"));
        add.args(options);
        add
    }

    /// A Cell whose keeper is left for the test to start.
    pub fn add(&self, name: &'static str, options: &[&str]) -> Cell {
        self.adding(name, options).arg("--no-start").ok();
        Cell::named(name)
    }

    pub fn verify(&self, arguments: &[&str]) -> Verdicts {
        Verdicts::of(self.opencomb(&["cell", "verify", "--json"]).args(arguments))
    }

    pub fn listed(&self) -> Verdicts {
        Verdicts::of(&mut as_user(OWNER, "opencomb", &["cell", "list", "--json"]))
    }

    /// A shell script, as root.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        as_user("root", "sh", &["-euc", script]).ok()
    }

    /// One request on the control socket.
    pub fn ask(&self, request: Value) -> Value {
        let mut socket = wait::connect("/var/lib/opencomb/run/control.sock");
        writeln!(socket, "{}\n{request}", json!({"protocol": 1})).unwrap();
        let answer = BufReader::new(socket).lines().nth(1).unwrap().unwrap();
        let mut answer: Value = serde_json::from_str(&answer).unwrap();
        assert!(answer["error"].is_null(), "{request}: {answer}");
        answer["ok"].take()
    }

    pub fn order(&self, cell: &Cell, order: &str) {
        self.ask(json!({"op": "gateway_order", "cell": cell.name, "order": order}));
    }

    /// Waits until the supervisor holds a report from the Cell's keeper that satisfies `holds`.
    #[track_caller]
    pub fn report(&self, cell: &Cell, what: &str, holds: impl Fn(&Value) -> bool) -> Value {
        eventually(what, || {
            let cells = self.ask(json!({"op": "cell_list"}));
            let listed = cells.as_array()?.iter().find(|listed| listed["name"] == cell.name)?;
            thread::sleep(Duration::from_millis(100));
            Some(listed["gateway"].clone()).filter(|report| !report.is_null() && holds(report))
        })
    }

    /// Waits until the supervisor's copy of the Gateway's log holds `text`, and gives that page.
    #[track_caller]
    pub fn log_with(&self, cell: &Cell, text: &str) -> String {
        let read = json!({"op": "log_read", "log": {"gateway": cell.name}, "at": {"from": 0}});
        eventually(text, || Some(self.ask(read.clone()).to_string()).filter(|page| page.contains(text)))
    }

    #[track_caller]
    pub fn alert_with(&self, text: &str) {
        eventually(text, || self.ask(json!({"op": "alert_list"})).to_string().contains(text).then_some(()));
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        if thread::panicking() {
            wait::clean_up(|| {
                let logs =
                    Command::new("sh").args(["-c", "tail -n 25 /var/log/opencomb/* /var/log/sshd"]).ended();
                println!("{}", String::from_utf8_lossy(&logs.stdout));
            });
        }
    }
}

/// Tests use the same uids, and `cell disable` ends every process of one, so they cannot share a pid namespace.
fn run_again_inside() {
    let mut again = Command::new("unshare");
    again.args([
        "--mount",
        "--net",
        "--uts",
        "--pid",
        "--fork",
        "--kill-child",
        "--mount-proc",
        "tini",
        "--",
    ]);
    again.arg(env::current_exe().unwrap()).args(["--exact", thread::current().name().unwrap()]);
    again.env(INSIDE, "1").env("TMPDIR", "/tmp");
    #[expect(clippy::disallowed_methods, reason = "a whole test may outlast the limit of one command")]
    let output = wait::at_most(LONGEST_TEST, "the test in its own host", move || again.output()).unwrap();
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && printed.contains(" 1 passed"), "{printed}");
}

pub fn as_user(name: &str, program: &str, arguments: &[&str]) -> Command {
    let user = User::from_name(name).unwrap().unwrap();
    let mut command = Command::new(program);
    command.args(arguments).uid(user.uid.as_raw()).gid(user.gid.as_raw()).current_dir("/");
    command.env_clear().env("HOME", user.dir).env("PATH", PATH).env("LANG", "C.UTF-8");
    command
}

/// Runs a command with this standard input.
pub fn fed(mut command: Command, input: &str) -> Output {
    let what = format!("{:?}", command.get_args().collect::<Vec<_>>());
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    wait::output_after_input(&what, command.spawn().unwrap(), input)
}
