//! `opencomb stdio`: this host's end of `--host`. It joins standard input and output to the supervisor's socket.
//! It has the rights of the account that runs it, and no more.

use std::fs::{File, Permissions};
use std::io::{self, BufRead, Read, Write};
use std::net::Shutdown;
use std::os::fd::AsFd;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{self, Command, Stdio};

use anyhow::{Context, Result, ensure};
use nix::poll::{PollFd, PollFlags, poll};
use serde::Serialize;
use serde_json::Value;

use super::target::Target;
use crate::base::process::exit_code;
use crate::base::{pipe, text};
use crate::client::owner_command::{receive_file, send_file};
use crate::host::ConsoleAccount;
use crate::protocol::{Answer, Code, LARGEST_REQUEST, OwnerCommand, Ran, Refusal};

const GREETING_MILLISECONDS: u16 = 10_000;

pub fn run(target: Result<Target>) -> Result<()> {
    match target.and_then(|target| start(&target)) {
        Ok(Some(socket)) => Ok(pipe::join_standard_streams(socket.try_clone()?, socket, |socket| {
            socket.shutdown(Shutdown::Write)
        })?),
        Ok(None) => Ok(()),
        Err(error) => {
            answer(&Answer::<()>::Error(Refusal { code: Code::Refused, message: format!("{error:#}") }))?;
            process::exit(1)
        }
    }
}

/// The socket, which has been given the greeting; or nothing, for a command that has been run.
fn start(target: &Target) -> Result<Option<UnixStream>> {
    let mut line = String::new();
    io::stdin().lock().take(LARGEST_REQUEST as u64).read_line(&mut line)?;
    let first = serde_json::from_str::<Value>(&line).ok().filter(Value::is_object);
    let mut first = first.context("this is for `opencomb --host`, whose first line is a greeting in JSON")?;
    if first.get("command").is_some() {
        let unknown =
            || format!("version {} does not know this command; upgrade it", env!("CARGO_PKG_VERSION"));
        return run_command(&serde_json::from_value(first).with_context(unknown)?, target).map(|()| None);
    }
    if target.read_only {
        first["read_only"] = true.into();
    }
    let mut socket = target.socket()?;
    // A refusal can come, and close the socket, before the greeting is written.
    let _ = socket.write_all(format!("{first}\n").as_bytes());
    let has_answered =
        poll(&mut [PollFd::new(socket.as_fd(), PollFlags::POLLIN)], GREETING_MILLISECONDS)? > 0;
    ensure!(has_answered, "the supervisor did not answer");
    Ok(Some(socket))
}

fn run_command(command: &OwnerCommand, target: &Target) -> Result<()> {
    ensure!(
        ConsoleAccount::has_shell(),
        "this command works on the ruche's own files, which an account with no shell cannot; run it as the ruche's owner"
    );
    // Not /tmp, which may be in memory: a backup is large. It may hold a key.
    let scratch = tempfile::Builder::new()
        .prefix("opencomb-")
        .permissions(Permissions::from_mode(0o700))
        .tempdir_in("/var/tmp")?;
    answer(&Answer::Ok(()))?;
    let named = Vec::from_iter(command.inputs().into_iter().chain(command.output()));
    let own = Vec::from_iter((0..named.len()).map(|number| scratch.path().join(format!("file-{number}"))));
    for file in &own[..command.inputs().len()] {
        receive_file(&mut io::stdin().lock(), File::create_new(file)?)?;
    }
    let mut program = Command::new(std::env::current_exe()?);
    program.args(target.read_only.then_some("--read-only")).arg("--ruche").arg(&target.ruche);
    let ended = program.args(words(command, &own)).stdin(Stdio::null()).output()?;
    let renamed = |bytes| {
        let rename = |text: String, (own, named): (&PathBuf, &&PathBuf)| {
            text.replace(&*own.to_string_lossy(), &named.to_string_lossy())
        };
        own.iter().zip(&named).fold(text::from_bytes(bytes), rename)
    };
    let made = command.output().and(own.last()).and_then(|file| File::open(file).ok());
    let (code, has_file) = (exit_code(ended.status), made.is_some());
    answer(&Answer::Ok(Ran {
        code,
        stdout: renamed(ended.stdout),
        stderr: renamed(ended.stderr),
        has_file,
    }))?;
    made.map_or(Ok(()), |file| send_file(file, io::stdout().lock()))
}

/// `files` stand for the client's own, in order. Its other words come after `--`, so that none is taken for a flag.
fn words(command: &OwnerCommand, files: &[PathBuf]) -> Vec<String> {
    let flag = |name: &str, is_set: &bool| is_set.then(|| format!("--{name}"));
    let path = |file: &Path| Some(file.display().to_string());
    let file = |number: usize| files.get(number).and_then(|file| path(file));
    let (verb, flags, values) = match command {
        OwnerCommand::Init => ("init", vec![], vec![]),
        OwnerCommand::Serve => ("serve --detach", vec![], vec![]),
        OwnerCommand::Doctor { enclos, probes, json } => (
            "doctor",
            vec![enclos.map(|wall| format!("--enclos={wall}")), flag("probes", probes), flag("json", json)],
            vec![],
        ),
        OwnerCommand::ConfigSet { key, value } => {
            ("config set", vec![], vec![Some(key.clone()), Some(value.clone())])
        }
        OwnerCommand::ConfigShow { json } => ("config show", vec![flag("json", json)], vec![]),
        OwnerCommand::JournalVerify { .. } => ("journal verify", vec![], vec![file(0)]),
        OwnerCommand::SceauVerify { file } => ("sceau verify", vec![], vec![file.as_deref().and_then(path)]),
        OwnerCommand::Backup { records_only, .. } => {
            ("backup", vec![flag("records-only", records_only)], vec![file(0)])
        }
        OwnerCommand::Restore { damaged, .. } => (
            "restore",
            vec![file(1).map(|key| format!("--key={key}")), flag("damaged", damaged)],
            vec![file(0)],
        ),
    };
    let rest = flags.into_iter().chain([Some("--".to_owned())]).chain(values).flatten();
    verb.split(' ').map(str::to_owned).chain(rest).collect()
}

fn answer(answer: &Answer<impl Serialize>) -> Result<()> {
    Ok(writeln!(io::stdout(), "{}", serde_json::to_string(answer)?)?)
}
