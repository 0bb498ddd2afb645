//! Runs a Git command that contacts another repository. It has no terminal, so nothing can prompt, and it can be cancelled.

use std::io::{BufReader, Read, Seek};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::{Pid, setsid};
use tokio_util::sync::CancellationToken;

use crate::base::text;
use crate::git::command::NO_GIT;

/// With progress on, a transfer that goes on is never this quiet.
const LONGEST_SILENCE: Duration = Duration::from_secs(300);
const LOOK_EVERY: Duration = Duration::from_millis(100);
/// A master connection of ssh's may keep the pipe open long after Git has ended.
const WAIT_FOR_LAST_LINES: Duration = Duration::from_secs(2);
const LONGEST_LINE: usize = 64 * 1024;
const MOST_LINES: usize = 12;

pub struct Ran {
    pub succeeded: bool,
    pub output: String,
    /// Its last lines of errors, without those of progress.
    pub complaint: Vec<String>,
}

enum Heard {
    Line(String),
    Ended(std::io::Result<std::process::ExitStatus>),
}

pub fn run(mut command: Command, cancel: &CancellationToken, progress: &dyn Fn(&str)) -> Result<Ran> {
    let mut output = tempfile::tempfile()?;
    // SAFETY: `setsid` is one system call, which allocates nothing and is safe between fork and exec.
    unsafe { command.pre_exec(|| Ok(setsid().map(drop)?)) };
    let mut child = command.stdout(output.try_clone()?).spawn().context(NO_GIT)?;
    let (group, stderr) = (Pid::from_raw(child.id() as i32), child.stderr.take().context("Git has no pipe")?);
    let (sender, heard) = mpsc::channel();
    let ended = sender.clone();
    thread::spawn(move || {
        let mut line = Vec::new();
        for byte in BufReader::new(stderr).bytes().map_while(Result::ok).chain([b'\n']) {
            if matches!(byte, b'\r' | b'\n') {
                let _ = sender.send(Heard::Line(String::from_utf8_lossy(&line).into_owned()));
                line.clear();
            } else if line.len() < LONGEST_LINE {
                line.push(byte);
            }
        }
    });
    thread::spawn(move || ended.send(Heard::Ended(child.wait())));

    let (mut complaint, mut status, mut last_heard) = (Vec::new(), None, Instant::now());
    loop {
        match heard.recv_timeout(LOOK_EVERY) {
            Ok(Heard::Line(line)) => {
                last_heard = Instant::now();
                match text::one_line(&text::shorten(line.trim(), 300)) {
                    line if line.trim_start_matches("remote:").is_empty() => {}
                    line if is_progress(&line) => progress(&line),
                    line => complaint.push(line),
                }
                complaint.drain(..complaint.len().saturating_sub(MOST_LINES));
            }
            Ok(Heard::Ended(ended)) => (status, last_heard) = (Some(ended?), Instant::now()),
            Err(RecvTimeoutError::Timeout)
                if status.is_none() || last_heard.elapsed() < WAIT_FOR_LAST_LINES => {}
            Err(_) => break,
        }
        if status.is_none() && (cancel.is_cancelled() || last_heard.elapsed() > LONGEST_SILENCE) {
            let _ = killpg(group, Signal::SIGTERM);
            bail!(if cancel.is_cancelled() {
                "it was stopped"
            } else {
                "it gave no answer for five minutes"
            });
        }
    }
    let mut bytes = Vec::new();
    output.rewind()?;
    output.read_to_end(&mut bytes)?;
    let succeeded = status.is_some_and(|status| status.success());
    Ok(Ran { succeeded, output: String::from_utf8_lossy(&bytes).into_owned(), complaint })
}

fn is_progress(line: &str) -> bool {
    let line = line.trim_start_matches("remote: ");
    line.contains("% (")
        || line.contains(" objects: ")
        || ["Total ", "Delta compression"].iter().any(|start| line.starts_with(start))
}
