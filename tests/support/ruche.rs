//! A throwaway ruche with its own HOME, and the real supervisor on it.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::wait::{self, Timed};
use super::{OPENCOMB, Outcome, Terminal, eventually, tool};

pub struct Ruche {
    /// The ruche's own folder.
    pub root: PathBuf,
    /// The operatrice's HOME.
    pub home: PathBuf,
    /// Given to every command, and so to the supervisor.
    pub variables: Vec<(&'static str, String)>,
    supervisor: Option<Child>,
    scratch: TempDir,
}

impl Ruche {
    /// With no supervisor yet.
    pub fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let (root, home) = (scratch.path().join("ruche"), scratch.path().join("home"));
        fs::create_dir(&home).unwrap();
        let ruche = Self { root, home, variables: Vec::new(), supervisor: None, scratch };
        ruche.run("init").ok();
        ruche.run("config set proxy.port 0").ok();
        ruche
    }

    pub fn served() -> Self {
        let mut ruche = Self::new();
        ruche.serve();
        ruche
    }

    pub fn serve(&mut self) {
        let mut supervisor = self.run("serve").stderr(Stdio::piped()).spawn().unwrap();
        await_start(&mut supervisor);
        self.supervisor = Some(supervisor);
    }

    /// Ends the supervisor that `serve` started.
    pub fn signal(&mut self, signal: Signal) {
        let mut supervisor = self.supervisor.take().unwrap();
        kill(Pid::from_raw(supervisor.id() as i32), signal).unwrap();
        wait::exit_of(&format!("the supervisor, after {signal}"), &mut supervisor);
    }

    /// `opencomb`, with a line that is split as a shell would.
    pub fn run(&self, line: &str) -> Command {
        let mut command = Command::new(OPENCOMB);
        command.args(shlex::split(line).unwrap()).env("HOME", &self.home).env("OPENCOMB_RUCHE", &self.root);
        command.envs(self.variables.iter().cloned()).current_dir(self.scratch.path()).stdin(Stdio::null());
        command
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.run(line).arg("--json").ok()).unwrap()
    }

    /// Waits until a `list` or `show` satisfies `holds`.
    #[track_caller]
    pub fn until(&self, line: &str, holds: impl Fn(&Value) -> bool) -> Value {
        eventually(line, || Some(self.json(line)).filter(&holds))
    }

    pub fn console(&self) -> Terminal {
        Terminal::open(self.run(""), 120, 36)
    }

    /// A path outside the ruche, in the folder where commands run.
    pub fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        fs::write(self.path(name), content).unwrap();
        self.path(name)
    }

    pub fn workspace(&self, bee: &str) -> PathBuf {
        self.root.join("workspaces").join(bee)
    }

    /// Changes settings, given as `KEY VALUE` pairs between commas.
    pub fn configure(&self, settings: &str) -> &Self {
        settings.split(',').for_each(|setting| drop(self.run(&format!("config set {setting}")).ok()));
        self
    }

    /// A file of a bee's workspace.
    #[track_caller]
    pub fn read(&self, bee: &str, file: &str) -> String {
        fs::read_to_string(self.workspace(bee).join(file)).unwrap()
    }

    pub fn set_secret(&self, name: &str, value: &str) {
        let file = self.write("secret", value);
        self.run("coffre set").arg(name).stdin(fs::File::open(&file).unwrap()).ok();
        fs::remove_file(file).unwrap();
    }

    /// A `command` bee whose brain is a shell script.
    #[track_caller]
    pub fn script_bee(&self, name: &str, flags: &str, script: &str) {
        let program = self.write(&format!("{name}.sh"), format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
        self.run(&format!("bee add {name} --brain command {flags} --")).arg(program).ok();
    }

    /// A bee whose brain is the real Claude Code.
    #[track_caller]
    pub fn claude_bee(&self, name: &str, base_url: &str) {
        self.set_secret("anthropic", KEY);
        let line = format!("bee add {name} --brain claude --base-url {base_url} --key anthropic --program");
        self.run(&line).arg(claude()).ok();
    }

    #[track_caller]
    pub fn propose(&self, bee: &str, text: &str) -> i64 {
        let file = self.write("mission.md", text);
        self.run(&format!("mission new {bee}")).arg(file).ok().trim().parse().unwrap()
    }

    /// Proposes and approves.
    #[track_caller]
    pub fn launch(&self, bee: &str, text: &str) -> i64 {
        let id = self.propose(bee, text);
        self.run(&format!("mission approve {id}")).ok();
        id
    }

    /// Waits for a mission's end, which must be `state`, and gives its logs.
    #[track_caller]
    pub fn ends(&self, id: i64, state: &str) -> String {
        self.run(&format!("mission wait {id}")).ended();
        let (mission, logs) = (self.json(&format!("mission show {id}")), self.logs(id));
        assert_eq!(mission["state"], state, "{}\n{logs}", mission["reason"]);
        logs
    }

    /// Runs a mission that must end well, and gives its logs.
    #[track_caller]
    pub fn fly(&self, bee: &str, text: &str) -> String {
        self.ends(self.launch(bee, text), "done")
    }

    pub fn logs(&self, mission: i64) -> String {
        self.run(&format!("mission logs {mission}")).ok()
    }

    #[track_caller]
    pub fn logs_with(&self, mission: i64, text: &str) -> String {
        eventually(text, || Some(self.logs(mission)).filter(|logs| logs.contains(text)))
    }

    /// Lets a script go on past `WAIT`.
    pub fn release(&self, bee: &str) {
        fs::write(self.workspace(bee).join("go"), "").unwrap();
    }

    /// Every alert's message and next step.
    pub fn alerts(&self) -> String {
        self.json("alert list").to_string()
    }

    pub fn socket(&self) -> PathBuf {
        fs::read_link(self.root.join("control.sock")).unwrap()
    }

    /// The answer to one request on the control socket.
    pub fn ask(&self, request: &Value) -> Value {
        let mut socket = wait::connect(self.socket());
        writeln!(socket, "{}\n{request}", json!({"protocol": 1})).unwrap();
        serde_json::from_str(&BufReader::new(socket).lines().nth(1).unwrap().unwrap()).unwrap()
    }
}

impl Drop for Ruche {
    fn drop(&mut self) {
        // A console may host it instead.
        shut_down(self.run("stop"), self.supervisor.take());
    }
}

/// Reads the first line of a supervisor whose standard error is piped.
#[track_caller]
pub fn await_start(supervisor: &mut Child) {
    let mut first = String::new();
    let stderr = Timed::new("the starting supervisor", supervisor.stderr.as_ref().unwrap());
    BufReader::new(stderr).read_line(&mut first).unwrap();
    assert!(first.contains("answers on"), "{first}");
}

/// For a `Drop`: runs `opencomb stop`, then kills the supervisor that the test started.
pub fn shut_down(mut stop: Command, mut supervisor: Option<Child>) {
    wait::clean_up(|| {
        // It cannot start if the test has removed its folder.
        if let Ok(mut stopping) = stop.stdout(Stdio::null()).stderr(Stdio::null()).spawn() {
            wait::exit_of("`opencomb stop`", &mut stopping);
        }
        supervisor.iter_mut().for_each(wait::kill);
    });
}

/// A made-up provider key.
pub const KEY: &str = "sk-ant-made-up-0123456789";
/// A script's line that waits for `Ruche::release`.
pub const WAIT: &str = "until rm go 2>/dev/null; do sleep 0.02; done";

/// Claude Code, as npm links it.
pub fn claude() -> PathBuf {
    tool("claude-2.1.358/node_modules/.bin/claude")
}

/// The command line of every process in the test's pid namespace.
pub fn processes() -> String {
    Command::new("ps").args(["-e", "-ww", "-o", "args="]).ok()
}
