//! The `Brain` trait: all that is particular to one agent's program.
//! It names no brain, and starts no process.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::context::{Invocation, LaunchContext};
use super::login::LoginFile;
use super::program;
use super::reader::Reader;
use crate::model::mission::Cleared;
use crate::model::records::BeeSettings;
use crate::propolis::proxy::{Dialect, ToolNoise};

pub trait Brain: Sync {
    /// The value of `--brain`, which is also what a bee's record stores.
    fn name(&self) -> &'static str;

    /// Its published program, whose command is `name`. Without one, each bee names its own.
    fn cli(&self) -> Option<Cli>;

    fn api(&self) -> Api;

    /// How it keeps the login that a bee may be lent, or else why none can be.
    fn login(&self) -> Result<LoginFile, &'static str>;

    /// The arguments, variables and files of one launch, before those that every brain gets.
    fn invocation(&self, context: &LaunchContext) -> Invocation;

    /// Reads one launch's output. A report is cut to `longest_report` characters.
    fn reader(&self, longest_report: usize) -> Box<dyn Reader>;

    /// The program that the bee names, or else its CLI on the supervisor's PATH.
    fn program(&self, settings: &BeeSettings) -> Result<PathBuf> {
        let Some(cli) = self.cli() else {
            return settings.program.clone().with_context(|| {
                format!("a {} brain needs a program; end the command with `-- PROGRAM ARG...`", self.name())
            });
        };
        let found = program::find(settings.program.as_deref(), self.name(), cli.npm_package)?;
        Ok(self.behind_launcher(&found).unwrap_or(found))
    }

    /// The real program, if `found` only stands in for it.
    fn behind_launcher(&self, _found: &Path) -> Option<PathBuf> {
        None
    }

    /// The folder without which its program, with its links resolved, does not run.
    fn package<'a>(&self, _program: &'a Path) -> Option<&'a Path> {
        None
    }

    /// Whether its program may be a file of the workspace, and so one that the bee has written.
    fn lives_in_workspace(&self) -> bool {
        self.cli().is_none()
    }

    /// Why a confidential bee cannot have it, as the end of "a confidential bee cannot be …".
    fn unfit_for_confidential(&self) -> Option<&'static str> {
        None
    }

    fn repository_files(&self) -> RepositoryFiles {
        RepositoryFiles::SHARED
    }

    /// Whether it resumes a conversation. Its instructions then stay the same, and what varies is in its input.
    fn keeps_sessions(&self) -> bool {
        true
    }

    /// Whether to stop it with SIGINT, because only then does it say what it has spent.
    fn stops_on_interrupt(&self) -> bool {
        false
    }

    /// Arguments with which it shows that it works, with no key and no network. Nothing is known of a bee's own program.
    fn trial(&self) -> Option<&'static [&'static str]> {
        self.cli().map(|_| &["--version"][..])
    }

    /// The macOS preferences without which it does not start.
    fn mac_preferences(&self) -> Option<&'static str> {
        None
    }

    /// Whether, with a mounted login, it calls the hook once it has compacted its conversation.
    fn reports_compaction(&self) -> bool {
        false
    }

    /// The last words on its standard input.
    fn opening(&self, mission: &Cleared) -> String {
        let id = mission.terms().mission;
        match mission.run() {
            1 => format!("Carry out mission {id} now, keeping to your Phares.\n"),
            run => format!("Go on with mission {id}, keeping to your Phares. This is its cycle {run}.\n"),
        }
    }

    /// Input in the form in which it takes all of it as plain text.
    fn literal(&self, input: String) -> String {
        input
    }
}

#[derive(Clone, Copy)]
pub struct Cli {
    /// What its makers call it.
    pub title: &'static str,
    pub npm_package: &'static str,
    /// The one that `opencomb setup` installs.
    pub version: &'static str,
    /// The oldest Node that runs it, if it needs one.
    pub node: Option<u32>,
}

/// What it would load from a repository by itself. It is given them from a commit instead.
#[derive(Clone, Copy)]
pub struct RepositoryFiles {
    /// Each folder gives the files of the first group of which it has any.
    pub instructions: &'static [&'static [&'static str]],
    /// A folder in which each Markdown file is an instruction file too.
    pub rules: Option<&'static str>,
    pub skills: &'static [&'static str],
}

impl RepositoryFiles {
    /// Those that belong to no one agent.
    pub(super) const SHARED: Self =
        Self { instructions: &[&["AGENTS.md"]], rules: None, skills: &[".agents/skills"] };
}

/// The model API that a brain calls.
#[derive(Clone, Copy)]
pub struct Api {
    pub dialect: Dialect,
    /// For a bee that names no base URL.
    pub base_url: &'static str,
    /// The secret of a bee that names no key and no base URL. It is also the name of the preset of `hosts`.
    pub default_key: Option<&'static str>,
    pub hosts: &'static [&'static str],
    pub noise: ToolNoise,
}

impl Api {
    pub(super) const ANTHROPIC: Self = Self {
        dialect: Dialect::Anthropic,
        base_url: "https://api.anthropic.com",
        default_key: Some("anthropic"),
        hosts: &["api.anthropic.com:443"],
        noise: ToolNoise {
            varying: &["Output too large"],
            notes_from: Some("<system-reminder>"),
            ..ToolNoise::NONE
        },
    };
}
