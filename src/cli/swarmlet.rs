//! `opencomb swarmlet`

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::cycle::print_log;
use super::input;
use super::output::{self, Format, note};
use crate::base::name::Name;
use crate::base::text;
use crate::client::Client;
use crate::protocol::{
    CycleState, LogId, RunResult, Swarmlet, SwarmletAdd, SwarmletList, SwarmletRemove, SwarmletRun,
    SwarmletStop, SwarmletTerms,
};
use crate::supervisor::{LARGEST_SOURCE, LARGEST_VALUE};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Seal a Python file with all that it may use; adding it again replaces both
    Add {
        name: Name,
        file: PathBuf,
        #[command(flatten)]
        terms: SwarmletTerms,
    },
    /// List the Swarmlets
    List(Format),
    /// Run one, with JSON on standard input and output
    Run {
        name: Name,
        /// Mark the input as outside text, which cannot instruct a confidential bee
        #[arg(long)]
        public: bool,
        /// Print the run's record, with its output and its Teinte
        #[arg(long)]
        json: bool,
    },
    /// Print the log of its last run
    Logs { name: Name },
    /// Stop its runs
    Stop { name: Name },
    /// Remove one
    Remove { name: Name },
}

pub fn run(command: Command, client: &Client) -> Result<()> {
    match command {
        Command::Add { name, file, terms } => {
            client.call(SwarmletAdd { name, source: input::text(&file, LARGEST_SOURCE)?, terms })
        }
        Command::List(format) => {
            let swarmlets: Vec<Swarmlet> = client.call(SwarmletList)?;
            format.list(
                &swarmlets,
                "No Swarmlets yet; see `opencomb swarmlet add --help`.",
                ["NAME", "STATE", "LAST RUN", "SCHEDULE", "ABOUT"],
                |swarmlet| {
                    let last = swarmlet
                        .last_run
                        .as_ref()
                        .map(|run| format!("{} {}", run.id, run.state))
                        .unwrap_or_default();
                    let SwarmletTerms { schedule, about, .. } = swarmlet.terms.clone();
                    [
                        swarmlet.name.to_string(),
                        swarmlet.state.to_string(),
                        last,
                        schedule.unwrap_or_default(),
                        about,
                    ]
                },
            )
        }
        Command::Run { name, public, json } => {
            let given = if io::stdin().is_terminal() {
                String::new()
            } else {
                text::normalise(&input::text(Path::new("-"), LARGEST_VALUE)?)
            };
            let input = serde_json::from_str(if given.trim().is_empty() { "null" } else { &given })
                .context("standard input must be JSON")?;
            let result: RunResult = client.call(SwarmletRun { name: name.clone(), input, public })?;
            if json {
                output::json(&result)?;
            }
            let RunResult { run, output } = result;
            ensure!(
                run.state == CycleState::Done,
                "{}; see `opencomb swarmlet logs {name}`",
                run.reason.unwrap_or_default()
            );
            if json {
                return Ok(());
            }
            if run.teinte.is_public() {
                note(format!("This output is {}. Pass it on with --public.", run.teinte.trace()));
            }
            output::json(&output)
        }
        Command::Logs { name } => {
            let swarmlets: Vec<Swarmlet> = client.call(SwarmletList)?;
            let run = swarmlets
                .into_iter()
                .find(|swarmlet| swarmlet.name == name)
                .and_then(|swarmlet| swarmlet.last_run);
            let run =
                run.with_context(|| format!("no Swarmlet `{name}` has run; see `opencomb swarmlet list`"))?;
            print_log(LogId::Swarmlet(run.id), false, client)
        }
        Command::Stop { name } => client.call(SwarmletStop { name }),
        Command::Remove { name } => client.call(SwarmletRemove { name }),
    }
}
