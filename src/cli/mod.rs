//! The command line: parses arguments and wires the programs together.
//! It holds no rule of its own; one file for each noun.

mod cell;
mod chat;
mod keeper;
mod output;
mod setup;
mod target;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Parser, Subcommand};

use target::Target;

#[derive(Parser)]
#[command(version, about)]
pub struct Cli {
    /// The folder that holds the installation's state
    #[arg(long, global = true, env = "OPENCOMB_RUCHE", value_name = "DIR")]
    ruche: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Make this host ready for employees, or upgrade it (needs root)
    Setup(setup::Args),
    /// Employees' accounts and Gateways
    Cell(cell::Args),
    /// Talk to your own Gateway
    Chat(chat::Args),
    #[command(hide = true)]
    Keeper(keeper::Args),
}

impl Cli {
    pub fn run(self) -> Result<()> {
        let target = Target::find(self.ruche, false)?;
        match self.command {
            Command::Setup(args) => setup::run(args, &target),
            Command::Cell(args) => cell::run(args, &target),
            Command::Chat(args) => chat::run(args, &target),
            Command::Keeper(args) => keeper::run(args, &target),
        }
    }
}
