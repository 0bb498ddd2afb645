//! `opencomb enclos`

use std::io::{self, IsTerminal, Read, Write};
use std::sync::Arc;
use std::{process, thread};

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};

use super::input;
use super::output::{self, note};
use crate::base::lines::Lines;
use crate::base::name::Name;
use crate::base::text;
use crate::client::{Channel, Client};
use crate::git;
use crate::propolis::connect;
use crate::propolis::enclos::conformance::probe;
use crate::propolis::enclos::{entry, pod, terminal, warden};
use crate::protocol::{EnclosRun, Request, RunCommand, RunInput, RunOutput};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Run a program inside a bee's walls, and exit as it does
    Run {
        bee: Name,
        /// Give it an empty HOME and workspace, removed afterwards, and no mount or egress
        #[arg(long)]
        throwaway: bool,
        #[arg(last = true, required = true, value_name = "PROGRAM ARG")]
        command: Vec<String>,
    },
}

/// The parts of an enclos that are OpenComb's own binary.
#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Helper {
    #[command(hide = true, name = entry::COMMAND)]
    Entry(entry::Args),
    #[command(hide = true, name = probe::COMMAND)]
    Probe(probe::Args),
    #[command(hide = true, name = warden::COMMAND)]
    Warden(warden::Args),
    #[command(hide = true, subcommand, name = pod::inside::COMMAND)]
    Pod(pod::inside::Command),
    #[command(hide = true, name = terminal::COMMAND)]
    Terminal(terminal::Args),
    #[command(hide = true, name = connect::COMMAND)]
    Connect(connect::Args),
    #[command(hide = true, name = git::COMMAND)]
    Git { job: String },
    #[command(hide = true, name = git::lfs::COMMAND)]
    Lfs(git::lfs_filter::Args),
}

pub fn help(helper: Helper) -> Result<()> {
    match helper {
        Helper::Entry(args) => match entry::run(args)? {},
        Helper::Warden(args) => match warden::run(args)? {},
        Helper::Terminal(args) => match terminal::run(args)? {},
        Helper::Pod(command) => pod::inside::run(command),
        Helper::Probe(args) => probe::run(&args),
        Helper::Connect(args) => connect::run(args),
        Helper::Lfs(args) => git::lfs_filter::run(&args),
        Helper::Git { job } => {
            let report = git::run(&serde_json::from_str(&job)?, &std::env::current_dir()?)?;
            super::output::json(&report)
        }
    }
}

pub fn run(Command::Run { bee, throwaway, mut command }: Command, client: &Client) -> Result<()> {
    command[0] = input::program(client, command[0].clone().into())?.display().to_string();
    let channel = Arc::new(client.channel()?);
    channel.send(&Request::from(EnclosRun { bee, command: RunCommand { words: command, throwaway } }))?;
    let input = channel.clone();
    thread::spawn(move || send_input(&input));
    let mut stdout = Stream::new(io::stdout().is_terminal(), output::write);
    let mut stderr = Stream::new(io::stderr().is_terminal(), |bytes| Ok(io::stderr().write_all(bytes)?));
    loop {
        match channel.receive()? {
            RunOutput::Stdout(data) => stdout.write(&BASE64_STANDARD.decode(data)?)?,
            RunOutput::Stderr(data) => stderr.write(&BASE64_STANDARD.decode(data)?)?,
            RunOutput::Notice(line) => note(format!("opencomb: {line}")),
            RunOutput::Exit(code) => {
                stdout.write(&[])?;
                stderr.write(&[])?;
                process::exit(code);
            }
        }
    }
}

fn send_input(channel: &Channel) -> Result<()> {
    let mut buffer = vec![0; 1 << 16];
    while let Ok(length @ 1..) = io::stdin().read(&mut buffer) {
        channel.send(&RunInput::Stdin(BASE64_STANDARD.encode(&buffer[..length])))?;
    }
    channel.send(&RunInput::Close)
}

/// A pipe or a file gets the program's bytes; a terminal gets only text.
struct Stream {
    lines: Option<Lines>,
    sink: fn(&[u8]) -> Result<()>,
}

impl Stream {
    fn new(terminal: bool, sink: fn(&[u8]) -> Result<()>) -> Self {
        Self { lines: terminal.then(|| Lines::new(1 << 16)), sink }
    }

    /// No bytes means the end.
    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let Some(lines) = &mut self.lines else { return (self.sink)(bytes) };
        let mut shown = String::new();
        let show = |line: &str, _| shown.extend([&text::visible(line), "\n"]);
        if bytes.is_empty() {
            lines.finish(show)
        } else {
            lines.push(bytes, show)
        }
        (self.sink)(shown.as_bytes())
    }
}
