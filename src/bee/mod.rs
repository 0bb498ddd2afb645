//! Brains: how each is started, and how its output is read.
//! It starts no process itself, and believes nothing that a brain prints beyond that brain's own log and report.

mod claude;
mod claude_stream;
mod command;
mod program;

use std::path::PathBuf;

use anyhow::Result;

pub use program::locate;

use crate::mission::Verified;
use crate::propolis::enclos::Program;
use crate::protocol::{BeeSettings, Brain, LineKind};

/// The most characters of a cycle's report.
const LONGEST_REPORT: usize = 4000;

/// What a brain is told about its cycle. Paths and addresses are as seen from inside the enclos.
pub struct Briefing<'a> {
    pub mission: &'a Verified,
    pub instructions: PathBuf,
    /// What the bee has not yet been given of its Horizon.
    pub memory: &'a str,
    /// The door's base URL for model calls, and the placeholder key.
    pub model: Option<(String, &'a str)>,
    pub session: Option<&'a str>,
}

pub struct Invocation {
    pub args: Vec<String>,
    pub variables: Vec<(String, String)>,
    pub stdin: String,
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

pub fn invocation(settings: &BeeSettings, briefing: &Briefing) -> Invocation {
    let mut invocation = match settings.brain {
        Brain::Claude => claude::invocation(settings, briefing),
        Brain::Command => command::invocation(briefing),
    };
    invocation.args.extend(settings.args.iter().cloned());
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
        (None, Brain::Claude) => Some((claude::BASE_URL, key.or(Some(claude::DEFAULT_KEY)))),
        (None, Brain::Command) => key.map(|key| (claude::BASE_URL, Some(key))),
    }
}
