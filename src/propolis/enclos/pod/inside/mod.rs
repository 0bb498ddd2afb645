//! Our own programs in a pod: the agent and its stream in one container, and the init in the bee's.
//! They talk only to each other and to the supervisor.

mod agent;
mod door;
mod init;
mod neighbour;
mod probe;
mod runs;
mod stream;

use std::time::Duration;

use anyhow::Result;

pub use super::wire::COMMAND;
use crate::base::process::runtime_here;

#[derive(clap::Subcommand)]
pub enum Command {
    Agent { wait_seconds: u64, silence_seconds: u64 },
    Stream,
    Init,
    Neighbour { seconds: u64 },
}

pub fn run(command: Command) -> Result<()> {
    match command {
        Command::Stream => stream::run(),
        Command::Init => init::run(),
        Command::Agent { wait_seconds, silence_seconds } => {
            let runtime = runtime_here()?;
            let [wait, silence] = [wait_seconds, silence_seconds].map(Duration::from_secs);
            let outcome = runtime.block_on(agent::run(wait, silence));
            runtime.shutdown_background();
            outcome
        }
        Command::Neighbour { seconds } => {
            runtime_here()?.block_on(neighbour::run(Duration::from_secs(seconds)))
        }
    }
}
