//! The command line: parses arguments and wires the programs together.
//! It holds no rule of its own; one file for each noun.

mod alert;
mod background;
mod backup;
mod bee;
mod cell;
mod cell_usage;
mod chat;
mod coffre;
mod config;
mod console;
mod cycle;
mod delegate;
mod demo;
mod doctor;
mod egress;
mod enclos;
pub mod help;
mod horizon;
mod input;
mod journal;
mod keeper;
mod key;
mod manual;
mod mcp;
mod mission;
mod nectar;
mod output;
mod phare;
mod plan;
mod project;
mod question;
mod recap;
mod role;
mod sceau;
mod serve;
mod setup;
mod stdio;
mod swarmlet;
mod target;
mod teinte;
mod tool;
mod walls;
mod workflow;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{CommandFactory, Parser, Subcommand};

pub use output::{OutputClosed, note};

use self::output::Format;
use self::target::Target;
use crate::base::ssh_host::SshHost;
use crate::client::Remote;

#[derive(Parser)]
#[command(
    version,
    about,
    after_help = "With no command, it opens the console. New here? Try `opencomb demo`."
)]
pub struct Cli {
    /// The folder that holds the installation's state [default: $OPENCOMB_RUCHE, or ~/.local/share/opencomb]
    #[arg(long, global = true, value_name = "DIR")]
    ruche: Option<PathBuf>,
    /// Act on another host, through your own `ssh HOST`; your files stay here
    #[arg(long = "host", global = true, value_name = "HOST")]
    remote: Option<SshHost>,
    /// Watch, and change nothing
    #[arg(long)]
    read_only: bool,
    #[command(subcommand)]
    command: Option<Command>,
}

// Each noun defers its verbs, so that only the arguments of the verb that is asked for are built. Deferring the nouns
// too would drop the verbs of `cell` from the completions of `help`.
#[derive(Subcommand)]
enum Command {
    /// Open the console on a throwaway ruche with scripted bees; needs no key
    Demo,
    /// Make a ruche (the folder that holds an installation's state)
    Init,
    /// Make this host ready for employees, or upgrade it (needs root)
    Setup(setup::Args),
    /// Run the supervisor without a screen
    Serve(serve::Args),
    /// Stop the supervisor; cycles in flight are interrupted, unless you pass --drain
    Stop(serve::StopArgs),
    /// Say whether a supervisor answers, and what it is doing
    Status(Format),
    /// Print figures for a monitor, in Prometheus's text format
    Metrics,
    /// Say how many missions were done, merged and failed lately, and what was spent
    Recap(recap::Args),
    /// Probe this host, and say what is not ready
    Doctor(doctor::Args),
    /// Write the ruche, or the whole host, to one file, even while it runs
    Backup(backup::BackupArgs),
    /// Bring back a ruche, a whole host or a removed Cell, from its backup and its key
    Restore(backup::RestoreArgs),
    /// Talk to your own Gateway
    Chat(chat::Args),
    /// The settings of the ruche
    #[command(subcommand)]
    Config(config::Command),
    /// Unattended agents
    #[command(subcommand)]
    Bee(Box<bee::Command>),
    /// Git repositories that bees work on
    #[command(subcommand)]
    Project(Box<project::Command>),
    /// Sealed orders for a bee
    #[command(subcommand)]
    Mission(mission::Command),
    /// How a goal's coordinator splits it among its team
    #[command(subcommand)]
    Plan(plan::Command),
    /// Runs of a bee's brain
    #[command(subcommand)]
    Cycle(cycle::Command),
    /// Standing instructions
    #[command(subcommand)]
    Phare(phare::Command),
    /// A bee's memory
    #[command(subcommand)]
    Horizon(horizon::Command),
    /// What bees have asked
    #[command(subcommand)]
    Question(question::Command),
    /// Tokens and money
    #[command(subcommand)]
    Nectar(nectar::Command),
    /// A bee's own tools, from inside its enclos
    Tool(tool::Args),
    /// The mark on outside text, which cannot instruct a confidential bee
    #[command(subcommand)]
    Teinte(teinte::Command),
    /// Python extensions, each run in its own sandbox
    #[command(subcommand)]
    Swarmlet(swarmlet::Command),
    /// The signed record of who did what
    #[command(subcommand)]
    Journal(journal::Command),
    /// What needs a person
    #[command(subcommand)]
    Alert(alert::Command),
    /// The seals on missions, approvals, Phares and Horizons
    #[command(subcommand)]
    Sceau(sceau::Command),
    /// The keys that seals are signed with
    #[command(subcommand)]
    Key(key::Command),
    /// The encrypted store of keys
    #[command(subcommand)]
    Coffre(coffre::Command),
    /// A bee's sandbox
    #[command(subcommand)]
    Enclos(enclos::Command),
    /// Bees' connections, and the hosts that they ask for
    #[command(subcommand)]
    Egress(egress::Command),
    /// Releases of the company's shared skills
    #[command(subcommand)]
    Workflow(workflow::Command),
    /// Employees' accounts and Gateways
    Cell(cell::Args),
    /// Who else may use the console
    #[command(subcommand)]
    Role(role::Command),
    /// Speak the protocol on standard input and output; `--host` runs this over SSH
    Stdio,
    /// Print the script that completes these commands in a shell
    Completions { shell: clap_complete::Shell },
    /// Print the manual page, for man
    Manual,
    #[command(hide = true)]
    Keeper(keeper::Args),
    /// Serve an employee's tools for missions over MCP, for their Gateway
    #[command(hide = true)]
    Delegate,
    #[command(flatten)]
    Helper(enclos::Helper),
}

impl Cli {
    pub fn run(self) -> Result<()> {
        let target = || match self.remote.clone() {
            // That variable names a ruche of this host.
            None => Target::find(
                self.ruche.clone().or(std::env::var_os("OPENCOMB_RUCHE").map(PathBuf::from)),
                self.read_only,
            ),
            Some(host) => {
                let remote =
                    Remote { host, ruche: self.ruche.clone(), read_only: self.read_only, may_prompt: true };
                output::advise_for(&remote)?;
                Ok(Target::on(remote))
            }
        };
        let Some(command) = self.command else { return console::run(&target()?, self.ruche.is_some()) };
        let is_only_here = matches!(
            command,
            Command::Demo
                | Command::Tool(_)
                | Command::Stdio
                | Command::Keeper(_)
                | Command::Delegate
                | Command::Helper(_)
        );
        ensure!(!is_only_here || self.remote.is_none(), "this runs only where it is typed; leave out --host");
        match command {
            Command::Demo => demo::run(),
            Command::Init => serve::init(&target()?),
            Command::Setup(args) => setup::run(args, &target()?, &Self::command()),
            Command::Serve(args) => serve::serve(&args, &target()?),
            Command::Stop(args) => serve::stop(&args, &target()?),
            Command::Metrics => serve::metrics(&target()?),
            Command::Status(format) => serve::status(format, &target()?),
            Command::Recap(args) => recap::run(args, &target()?.connect()?),
            Command::Doctor(args) => doctor::run(&args, &target()?),
            Command::Backup(args) => backup::backup(&args, &target()?),
            Command::Restore(args) => backup::restore(&args, &target()?),
            Command::Chat(args) => chat::run(args, &target()?),
            Command::Config(command) => config::run(command, &target()?),
            Command::Bee(command) => bee::run(*command, &target()?.connect()?),
            Command::Project(command) => project::run(*command, &target()?.connect()?),
            Command::Mission(command) => mission::run(command, &target()?.connect()?),
            Command::Plan(command) => plan::run(command, &target()?.connect()?),
            Command::Cycle(command) => cycle::run(command, &target()?.connect()?),
            Command::Phare(command) => phare::run(command, &target()?.connect()?),
            Command::Horizon(command) => horizon::run(command, &target()?.connect()?),
            Command::Question(command) => question::run(command, &target()?.connect()?),
            Command::Nectar(command) => nectar::run(command, &target()?.connect()?),
            Command::Tool(args) => tool::run(args),
            Command::Teinte(command) => teinte::run(command, &target()?.connect()?),
            Command::Swarmlet(command) => swarmlet::run(command, &target()?.connect()?),
            Command::Journal(command) => journal::run(command, &target()?),
            Command::Alert(command) => alert::run(command, &target()?.connect()?),
            Command::Sceau(command) => sceau::run(command, &target()?),
            Command::Key(command) => key::run(command, &target()?.connect()?),
            Command::Coffre(command) => coffre::run(command, &target()?.connect()?),
            Command::Enclos(command) => enclos::run(command, &target()?.connect()?),
            Command::Egress(command) => egress::run(command, &target()?),
            Command::Workflow(command) => workflow::run(command, &target()?.connect()?),
            Command::Cell(args) => cell::run(args, &target()?),
            Command::Role(command) => role::run(command, &target()?.connect()?),
            Command::Stdio => stdio::run(target()),
            Command::Completions { shell } => output::write(&manual::completions(&Self::command(), shell)),
            Command::Manual => output::write(&manual::page(&Self::command())?),
            Command::Keeper(args) => keeper::run(args, &target()?),
            Command::Delegate => delegate::run(),
            Command::Helper(helper) => enclos::help(helper),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_of_the_console_offers_every_flag_of_its_command() {
        let mut cli = Cli::command();
        cli.build();
        crate::ui::console::compare_with_flags(&cli);
    }
}
