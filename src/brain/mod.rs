//! Brains: how each is started, and how its output is read.
//! It starts no process itself, and believes nothing that a brain prints beyond that brain's own log and report.

mod claude;
mod claude_stream;
mod codex;
mod codex_stream;
mod command;
mod events;
#[cfg(test)]
pub mod fuzz;
mod gemini;
mod gemini_stream;
pub mod login;
mod nest;
mod program;

use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::Timestamp;
use serde_json::{Value, json};

pub use program::locate;

use self::login::Login;
use self::nest::Nest;
use crate::model::mission::Cleared;
use crate::model::records::{BeeSettings, Brain, DOOR_FILE, LineKind};
use crate::propolis::enclos::Program;
use crate::propolis::proxy::{Dialect, Tokens};

/// The most characters of a cycle's report.
pub const LONGEST_REPORT: usize = 4000;
/// In a launch's folder, like `FILES`.
pub const INSTRUCTIONS: &str = "instructions.md";
pub const FILES: &str = "files";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Task {
    Cycle,
    /// Write a Récit of at most this many characters, with no tools.
    Summarise(usize),
}

/// What a brain is told about its launch. Paths and addresses are as seen from inside the enclos.
pub struct Briefing<'a> {
    pub task: Task,
    /// Holds the instructions, the door's file and the mission's files.
    pub folder: PathBuf,
    pub opencomb: PathBuf,
    /// The door's base URL for model calls, and the placeholder key.
    pub model: Option<(String, &'a str)>,
    /// What to reach without the proxy: the enclos's own loopback, and the door.
    pub direct: String,
    /// In the place of `model`.
    pub login: Option<&'a Login>,
    pub session: Option<&'a str>,
    /// What the brain must hold itself to, while the door cannot tell what its calls cost.
    pub dollars: Option<f64>,
}

pub struct Invocation {
    pub args: Vec<String>,
    pub variables: Vec<(String, String)>,
    pub nest: Option<Nest>,
    pub reader: Box<dyn Reader>,
}

/// What a line of a brain's output means.
#[derive(Debug, PartialEq)]
pub enum Heard<'a> {
    Line(LineKind, &'a str),
    Session(&'a str),
    /// The brain's own word on its model calls, like the next. It counts only where the door does not see them.
    Spent(Tokens),
    /// A status, and when the provider says to try again.
    Answered(u16, Option<Timestamp>),
    /// The brain has given its result, and should now exit.
    Result,
}

#[derive(Debug, Default, PartialEq)]
pub struct Conclusion {
    /// Why the cycle failed, if it did.
    pub failure: Option<String>,
    pub report: String,
    /// The report is only a part of what the brain said.
    pub shortened: bool,
    /// For the whole session so far, not for this cycle.
    pub session_cost: Option<f64>,
    /// The tokens that `session_cost` is for. Calls that the bee makes by itself are not among them.
    pub session_tokens: Option<u64>,
    /// The session to resume was not there, and nothing was done.
    pub session_lost: bool,
    /// Of the model call on which the brain gave up.
    pub status: Option<u16>,
}

pub trait Reader: Send {
    /// In bytes; a longer line arrives in pieces.
    fn longest_line(&self) -> usize;
    fn read(&mut self, line: &str, whole: bool, hear: &mut dyn FnMut(Heard));
    fn conclude(&mut self, exit_code: i32) -> Conclusion;
}

impl Briefing<'_> {
    fn path(&self, name: &str) -> String {
        self.folder.join(name).display().to_string()
    }

    /// The program and arguments of an `opencomb tool` command.
    fn tool(&self, command: &str) -> (String, [String; 4]) {
        let args = ["tool", "--door", &self.path(DOOR_FILE), command].map(str::to_owned);
        (self.opencomb.display().to_string(), args)
    }

    /// With a login the door cannot add to a model call, so the CLI asks for news after each tool call.
    fn hook(&self) -> Option<Value> {
        self.login.filter(|_| self.task == Task::Cycle)?;
        let (program, args) = self.tool("hook");
        let command = shlex::try_join([&program].into_iter().chain(&args).map(String::as_str)).ok()?;
        Some(json!([{"hooks": [{"type": "command", "command": command}]}]))
    }

    fn longest_report(&self) -> usize {
        match self.task {
            Task::Cycle => LONGEST_REPORT,
            Task::Summarise(characters) => characters,
        }
    }
}

/// All that a cycle's brain reads on its standard input.
pub fn input(brain: Brain, memory: String, mission: Option<&Cleared>) -> String {
    let Some(mission) = mission.filter(|_| brain != Brain::Command) else { return memory };
    // A session's history keeps this message, and so shows what each earlier turn was for.
    let id = mission.terms().mission;
    match mission.run() {
        1 => format!("{memory}Carry out mission {id} now, keeping to your Phares.\n\n{}\n", mission.orders()),
        run => format!("{memory}Go on with mission {id}, keeping to your Phares. This is its cycle {run}.\n"),
    }
}

/// Input in the form in which the brain takes all of it as plain text.
pub fn literal(brain: Brain, input: String) -> String {
    if brain == Brain::Gemini { gemini::literal(input) } else { input }
}

pub fn invocation(settings: &BeeSettings, briefing: &Briefing) -> Invocation {
    let mut invocation = match settings.brain {
        Brain::Claude => claude::invocation(settings, briefing),
        Brain::Codex => codex::invocation(settings, briefing),
        Brain::Gemini => gemini::invocation(settings, briefing),
        Brain::Command => command::invocation(briefing),
    };
    invocation.args.extend(settings.args.iter().cloned());
    if briefing.task == Task::Cycle {
        let paths = [
            ("OPENCOMB", briefing.opencomb.display().to_string()),
            ("OPENCOMB_DOOR", briefing.path(DOOR_FILE)),
            ("OPENCOMB_FILES", briefing.path(FILES)),
        ];
        invocation.variables.extend(paths.map(|(name, path)| (name.to_owned(), path)));
    }
    invocation
}

/// The brain's program. `forbidden` are the paths that no enclos may be lent a file from.
pub fn program(settings: &BeeSettings, forbidden: &[PathBuf]) -> Result<Program> {
    let find = |package| program::find(settings.program.as_deref(), settings.brain.into(), package);
    let found = match settings.brain {
        Brain::Claude => {
            find("@anthropic-ai/claude-code").map(|path| claude::behind_npm_stub(&path).unwrap_or(path))?
        }
        Brain::Codex => {
            find("@openai/codex").map(|path| codex::behind_npm_launcher(&path).unwrap_or(path))?
        }
        Brain::Gemini => find("@google/gemini-cli")?,
        Brain::Command => command::program(settings)?.to_owned(),
    };
    locate(&found, forbidden)
}

/// The folder without which a brain's program, with its links resolved, does not run.
pub fn package(brain: Brain, program: &Path) -> Option<&Path> {
    match brain {
        Brain::Codex => codex::package(program),
        Brain::Gemini => gemini::package(program),
        Brain::Claude | Brain::Command => None,
    }
}

pub fn dialect(brain: Brain) -> Dialect {
    match brain {
        Brain::Claude | Brain::Command => Dialect::Anthropic,
        Brain::Codex => Dialect::OpenAi,
        Brain::Gemini => Dialect::Gemini,
    }
}

/// Where the bee's model calls go, and the name of the secret to add to them.
pub fn provider(settings: &BeeSettings) -> Option<(&str, Option<&str>)> {
    let (key, login) = (settings.key.as_deref(), settings.login.is_some());
    // The default key is never sent to a provider that it was not meant for.
    if let Some(base_url) = &settings.base_url {
        return Some((base_url, key));
    }
    let base_url = match dialect(settings.brain) {
        Dialect::Anthropic => "https://api.anthropic.com",
        Dialect::OpenAi => "https://api.openai.com",
        Dialect::Gemini if login => "https://cloudcode-pa.googleapis.com",
        Dialect::Gemini => "https://generativelanguage.googleapis.com",
    };
    let key = key.or(settings.brain.default_key())?;
    Some((base_url, (!login).then_some(key)))
}
