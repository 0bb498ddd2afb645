//! What an employee, or their AI, can do in a Cell that `cell add` has made.

use std::fs;
use std::path::PathBuf;
use std::process::{Child, Command, Output};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::host::{INSTALLED, as_user, fed};
use crate::support::{Outcome, Terminal, wait};

pub struct Cell {
    pub name: &'static str,
    pub uid: u32,
    pub port: u16,
    pub home: PathBuf,
}

impl Cell {
    pub fn named(name: &'static str) -> Self {
        let record = fs::read_to_string(format!("/etc/opencomb/cells/{name}.toml")).unwrap();
        let record: toml::Table = record.parse().unwrap();
        let [uid, port] = ["uid", "port"].map(|field| record[field].as_integer().unwrap());
        Self { name, uid: uid as u32, port: port as u16, home: record["home"].as_str().unwrap().into() }
    }

    pub fn token(&self) -> String {
        fs::read_to_string(self.config_file().with_extension("token")).unwrap()
    }

    pub fn config_file(&self) -> PathBuf {
        format!("/etc/opencomb/gateways/{}.json", self.name).into()
    }

    /// Any program, as the employee.
    pub fn command(&self, program: &str, arguments: &[&str]) -> Command {
        as_user(self.name, program, arguments)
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
        self.command(INSTALLED, &["keeper"])
    }

    pub fn keep(&self) -> Running {
        Running(self.keeper().spawn().unwrap())
    }

    pub fn chat(&self) -> Terminal {
        Terminal::open(self.command("opencomb", &["chat"]), 80, 24)
    }

    pub fn log_in(&self, key: &str) -> Output {
        fed(self.command("opencomb", &["chat", "--login"]), key)
    }

    /// The command line of each living process of the employee, but for our own program.
    pub fn processes(&self) -> Vec<String> {
        let listing =
            Command::new("ps").args(["-ww", "-o", "stat=,args=", "-u", &self.uid.to_string()]).ended();
        let listing = String::from_utf8(listing.stdout).unwrap();
        let living = listing.lines().filter(|line| !line.starts_with('Z') && !line.contains("opencomb "));
        living.map(|line| line.split_once(' ').unwrap().1.trim().to_owned()).collect()
    }
}

/// A service that is told to stop when it is dropped.
pub struct Running(pub Child);

impl Running {
    pub fn stop(mut self) -> Option<i32> {
        self.terminate();
        wait::exit_of("a service that was told to stop", &mut self.0).code()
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
