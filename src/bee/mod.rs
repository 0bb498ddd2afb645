//! Brains: how each is started, and how its output is read.
//! It starts no process itself, and believes nothing that a brain prints beyond that brain's own log and report.

mod claude;
mod claude_stream;
mod command;
mod program;

use std::path::PathBuf;

use anyhow::Result;

pub use program::locate;

use crate::mission::Cleared;
use crate::propolis::enclos::Program;
use crate::protocol::{BeeSettings, Brain, DOOR_FILE, LineKind};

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
    pub session: Option<&'a str>,
    /// What the brain must hold itself to, while the door cannot tell what its calls cost.
    pub dollars: Option<f64>,
}

pub struct Invocation {
    pub args: Vec<String>,
    pub variables: Vec<(String, String)>,
    pub reader: Box<dyn Reader>,
}

/// What a line of a brain's output means.
#[derive(Debug, PartialEq)]
pub enum Heard<'a> {
    Line(LineKind, &'a str),
    Session(&'a str),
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
    /// The session to resume was not there, and nothing was done.
    pub session_lost: bool,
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

    /// The program and arguments of the MCP server that offers the bee its tools.
    fn tool_server(&self) -> (String, [String; 4]) {
        let args = ["tool".to_owned(), "--door".to_owned(), self.path(DOOR_FILE), "mcp".to_owned()];
        (self.opencomb.display().to_string(), args)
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

pub fn invocation(settings: &BeeSettings, briefing: &Briefing) -> Invocation {
    let mut invocation = match settings.brain {
        Brain::Claude => claude::invocation(settings, briefing),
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
    if let Some((base_url, placeholder)) = &briefing.model {
        invocation.variables.push(("ANTHROPIC_BASE_URL".to_owned(), base_url.clone()));
        invocation.variables.push(("ANTHROPIC_API_KEY".to_owned(), (*placeholder).to_owned()));
    }
    invocation
}

/// The brain's program. `forbidden` are the paths that no enclos may be lent a file from.
pub fn program(settings: &BeeSettings, forbidden: &[PathBuf]) -> Result<Program> {
    match settings.brain {
        Brain::Claude => locate(&claude::find(settings.program.as_deref())?, forbidden),
        Brain::Command => locate(command::program(settings)?, forbidden),
    }
}

/// Where the bee's model calls go, and the name of the secret to add to them.
pub fn provider(settings: &BeeSettings) -> Option<(&str, Option<&str>)> {
    let key = settings.key.as_deref();
    match (settings.base_url.as_deref(), settings.brain) {
        // The default key is never sent to a provider that it was not meant for.
        (Some(base_url), _) => Some((base_url, key)),
        (None, Brain::Claude) => Some((claude::BASE_URL, key.or(settings.brain.default_key()))),
        (None, Brain::Command) => key.map(|key| (claude::BASE_URL, Some(key))),
    }
}
