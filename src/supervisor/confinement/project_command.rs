//! Runs a project's set-up or check in an enclos, within its time limit, and logs what it prints.

use std::pin::pin;
use std::time::Duration;

use anyhow::{Result, bail};
use parking_lot::Mutex;
use tokio::io::AsyncReadExt;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::plan::Confinement;
use crate::base::lines::Lines;
use crate::propolis::enclos::{self, ContratDeLancement, Exit, Pipes, Program, Reader};
use crate::protocol::LineKind;
use crate::ruche::logs::{Batch, Log};

pub const SHELL: &str = "/bin/sh";
const LONGEST_LINE: usize = 2000;
/// In bytes.
const LONGEST_TAIL: usize = 8000;
/// How long its pipes may stay open after it has ended.
const LINGER: Duration = Duration::from_secs(5);

pub struct ProjectCommand<'a> {
    /// `set-up` or `check`.
    pub name: &'a str,
    pub command: &'a str,
    pub minutes: u32,
    pub log: &'a Log,
    pub cancel: &'a CancellationToken,
}

pub struct Ran {
    /// Why it did not pass.
    pub failure: Option<String>,
    /// The shell could not find or start a program.
    pub did_not_start: bool,
    /// The end of its output.
    pub tail: String,
}

impl ProjectCommand<'_> {
    /// Fails only if the command had no fair run: the wall did not stand, or it was cancelled.
    pub async fn run(&self, confinement: &Confinement, contrat: &ContratDeLancement) -> Result<Ran> {
        let Self { name, command, minutes, log, .. } = self;
        log.line(LineKind::Tool, &format!("{name}  {command}"));
        let args = vec!["-c".to_owned(), format!("exec 2>&1\n{command}")];
        let contrat = ContratDeLancement { program: Program::Inside(SHELL.into()), args, ..contrat.clone() };
        let (door, cancel) = (&confinement.door.access, self.cancel.child_token());
        let (mut running, Pipes { stdin, stdout, stderr, .. }) =
            enclos::launch(&*confinement.enveloppe, &contrat, Some(door), &cancel).await?;
        drop(stdin);
        let tail = Mutex::new(String::new());
        let mut streams = pin!(async {
            tokio::join!(self.pump(stdout, &door.token, &tail), self.pump(stderr, &door.token, &tail))
        });
        let mut ending = pin!(async {
            let Ok(ended) = timeout(Duration::from_secs(60 * u64::from(*minutes)), &mut running).await else {
                cancel.cancel();
                return (running.await, true);
            };
            (ended, false)
        });
        let (ended, is_late) = tokio::select! {
            ended = &mut ending => { let _ = timeout(LINGER, streams).await; ended }
            _ = &mut streams => ending.await,
        };
        ended.outputs?;
        let did_not_start = matches!(ended.exit, Exit::Code(126 | 127));
        let failure = match ended.exit {
            Exit::Code(0) => None,
            Exit::Code(code) => Some(format!("the {name} ended with code {code}")),
            Exit::Exceeded(exceeded) => Some(format!("in the {name}, {exceeded}")),
            Exit::Cancelled(_) if is_late => Some(format!("the {name} ran past its {minutes} min")),
            Exit::Cancelled(_) => bail!("it was stopped"),
            Exit::Failed(error) => return Err(error),
        };
        let tail = tail.lock().trim_end().to_owned();
        Ok(Ran { failure, did_not_start, tail })
    }

    /// Goes on reading once the log is full, so that the command still ends and its tail is still known.
    async fn pump(&self, mut stream: Reader, token: &str, tail: &Mutex<String>) {
        let (mut lines, mut buffer) = (Lines::new(LONGEST_LINE), vec![0; 1 << 16]);
        loop {
            let (length, mut batch) = (stream.read(&mut buffer).await.unwrap_or(0), Batch::now());
            {
                let mut tail = tail.lock();
                let each = |line: &str, _| {
                    let line = line.replace(token, "[token]");
                    batch.push(LineKind::Output, &line);
                    tail.extend([&*line, "\n"]);
                };
                if length == 0 {
                    lines.finish(each)
                } else {
                    lines.push(&buffer[..length], each)
                }
                let excess = tail.ceil_char_boundary(tail.len().saturating_sub(LONGEST_TAIL));
                tail.drain(..excess);
            }
            self.log.write(&batch);
            if length == 0 {
                return;
            }
            tokio::task::yield_now().await;
        }
    }
}
