//! A throwaway host for one test: Cells as root would record them, their keepers, and a supervisor.
//! It never touches the real host: the test's thread takes mount and network namespaces of its own.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};

use nix::libc;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::{Value, json};

use crate::support::{OPENCOMB, Outcome, Terminal, eventually, tool};

#[path = "../../src/gateway/config.rs"]
mod config;
pub use config::CommandPolicy;

pub const NODE: &str = "/mnt/tools/node-24/bin/node";
pub const OPENCLAW: &str = "/mnt/tools/openclaw-2026.9.6/lib/node_modules/openclaw/openclaw.mjs";

const SET_UP: &str = r#"
    ip link set lo up
    mount --make-rprivate /
    exec 3< "$1" 4< "$2"
    mount -t tmpfs -o mode=755 tmpfs /mnt
    mkdir /mnt/etc /mnt/work /mnt/tools /mnt/home /mnt/run
    touch /mnt/opencomb
    mount --no-canonicalize --bind /proc/self/fd/3 /mnt/opencomb
    mount --no-canonicalize --bind /proc/self/fd/4 /mnt/tools
    mount -t tmpfs tmpfs /tmp
    mount -t overlay -o lowerdir=/etc,upperdir=/mnt/etc,workdir=/mnt/work overlay /etc
    rm -rf /etc/opencomb
    mkdir -p /etc/opencomb/cells /etc/opencomb/gateways
    printf '#!/bin/sh\n[ ! -e ~/before-node ] || . ~/before-node\nexec %s "$@"\n' "$3" > /mnt/node
    chmod 755 /mnt/node
    printf 'format = 1\n[openclaw]\nnode = "/mnt/node"\nentry = "%s"\n' "$4" > /etc/opencomb/settings.toml
    printf '%s\n' 'format = 1' 'owner_uid = 0' 'ruche = "/mnt/ruche"' 'run_dir = "/mnt/run"' \
        'services = "none"' 'evidence_key = ""' > /etc/opencomb/host.toml
"#;

/// Tests share a pid namespace, and a keeper knows its leftovers by uid.
static NEXT_UID: AtomicU32 = AtomicU32::new(3001);

/// What the product's own configuration builder reads.
struct Gateway {
    home: PathBuf,
    workspace: PathBuf,
    port: u16,
    token: String,
    commands: CommandPolicy,
    provider: Option<config::Provider>,
}

impl Gateway {
    fn private(&self, name: &str) -> PathBuf {
        self.home.join(".opencomb").join(name)
    }
}

pub struct Host(());

impl Host {
    pub fn new() -> Self {
        assert_eq!(fs::read_to_string("/proc/1/comm").unwrap(), "tini\n", "run the tests with scripts/test");
        // SAFETY: unshare takes no pointer, and moves only this thread and what it starts.
        assert_eq!(unsafe { libc::unshare(libc::CLONE_NEWNS | libc::CLONE_NEWNET) }, 0);
        Command::new("sh").args(["-euc", SET_UP, "sh", OPENCOMB]).arg(tool("")).args([NODE, OPENCLAW]).ok();
        Self(())
    }

    /// With no base URL, a Cell that signs in to ChatGPT.
    pub fn add(&self, name: &'static str, commands: CommandPolicy, base_url: Option<String>) -> Cell {
        let uid = NEXT_UID.fetch_add(1, Ordering::Relaxed);
        let (home, port) = (PathBuf::from("/mnt/home").join(name), 20_000 + (uid as u16 - 3001) * 120);
        let provider = base_url.map(|base_url| config::Provider { base_url, model: "m1".into() });
        let (workspace, token) = (home.join("workspace"), format!("made-up-gateway-token-of-{name}"));
        let mut record = json!({
            "format": 1, "name": name, "uid": uid, "gid": uid, "home": home, "workspace": workspace, "port": port,
            "full_name": name, "email": format!("{name}@example.com"), "gui": false, "enabled": true,
            "sftp": false, "commands": commands, "path": "/usr/bin:/bin", "adopted": false, "complete": true,
        });
        if let Some(provider) = &provider {
            record["provider"] = json!(provider);
        }
        fs::write(format!("/etc/opencomb/cells/{name}.toml"), toml::to_string(&record).unwrap()).unwrap();
        let mut passwd = fs::File::options().append(true).open("/etc/passwd").unwrap();
        writeln!(passwd, "{name}:x:{uid}:{uid}::{}:/bin/sh", home.display()).unwrap();
        fs::create_dir(&home).unwrap();
        fs::set_permissions(&home, fs::Permissions::from_mode(0o700)).unwrap();
        chown(&home, Some(uid), Some(uid)).unwrap();

        let cell = Cell { name, uid, port, home: home.clone(), token: token.clone() };
        fs::write(cell.config_file().with_extension("token"), &token).unwrap();
        let gateway = Gateway { home, workspace, port, token, commands, provider };
        fs::write(cell.config_file(), gateway.config().to_string()).unwrap();
        cell
    }

    /// `opencomb`, as the operatrice.
    pub fn opencomb(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("/mnt/opencomb");
        command.args(arguments).env("HOME", "/mnt/home").env("TMPDIR", "/tmp").current_dir("/");
        command
    }

    pub fn serve(&self) -> Running {
        if !fs::exists("/mnt/ruche").unwrap() {
            self.opencomb(&["init"]).ok();
        }
        let supervisor = Running(self.opencomb(&["serve"]).spawn().unwrap());
        eventually("a supervisor", || {
            self.opencomb(&["status"]).output().unwrap().status.success().then_some(())
        });
        supervisor
    }

    /// One request on the control socket.
    pub fn ask(&self, request: Value) -> Value {
        let mut socket = UnixStream::connect("/mnt/run/control.sock").unwrap();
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
            std::thread::sleep(std::time::Duration::from_millis(100));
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

pub struct Cell {
    pub name: &'static str,
    pub uid: u32,
    pub port: u16,
    pub home: PathBuf,
    pub token: String,
}

impl Cell {
    pub fn config_file(&self) -> PathBuf {
        format!("/etc/opencomb/gateways/{}.json", self.name).into()
    }

    /// Any program, as the employee.
    pub fn command(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).uid(self.uid).gid(self.uid).current_dir("/");
        command.env("HOME", &self.home).env_remove("TMPDIR");
        command
    }

    /// Writes a file of the home, as the employee.
    pub fn write(&self, path: &str, content: &str) {
        let script = r#"cd; umask 077; mkdir -p "$(dirname "$1")"; printf '%s\n' "$2" > "$1""#;
        self.command("sh", &["-euc", script, "sh", path, content]).ok();
    }

    /// Shell lines that run in place of Node, which follows them unless they `exec` something else.
    pub fn before_node(&self, script: &str) {
        self.write("before-node", script);
    }

    pub fn keeper(&self) -> Command {
        self.command("/mnt/opencomb", &["keeper"])
    }

    pub fn keep(&self) -> Running {
        Running(self.keeper().spawn().unwrap())
    }

    pub fn chat(&self) -> Terminal {
        Terminal::open(self.command("/mnt/opencomb", &["chat"]), 80, 24)
    }

    pub fn log_in(&self, key: &str) -> Output {
        let mut login = self.command("/mnt/opencomb", &["chat", "--login"]);
        let mut login =
            login.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        login.stdin.take().unwrap().write_all(key.as_bytes()).unwrap();
        login.wait_with_output().unwrap()
    }

    /// The command line of each living process of the employee, but for our own program.
    pub fn processes(&self) -> Vec<String> {
        let listing =
            Command::new("ps").args(["-ww", "-o", "stat=,args=", "-u", &self.uid.to_string()]).output();
        let listing = String::from_utf8(listing.unwrap().stdout).unwrap();
        let living =
            listing.lines().filter(|line| !line.starts_with('Z') && !line.contains("/mnt/opencomb "));
        living.map(|line| line.split_once(' ').unwrap().1.trim().to_owned()).collect()
    }
}

/// A service that is told to stop when it is dropped.
pub struct Running(pub Child);

impl Running {
    pub fn stop(mut self) -> Option<i32> {
        self.terminate();
        self.0.wait().unwrap().code()
    }

    fn terminate(&mut self) {
        if self.0.try_wait().unwrap().is_none() {
            kill(Pid::from_raw(self.0.id() as i32), Signal::SIGTERM).unwrap();
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.terminate();
    }
}

/// Sends a message once no turn is running, and waits until the pane has taken it.
pub fn say<'a>(pane: &'a mut Terminal, message: &str) -> &'a mut Terminal {
    pane.until("an idle pane", |screen| screen.contains('●') && !screen.contains("Ctrl-C stop"));
    pane.paste(message).sees("Enter send").press("\r").sees("Ask something")
}
