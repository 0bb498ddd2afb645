//! Runs the probes once, behind a wall or with none, and collects what they got through to.

use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};
use tokio::process::{Child, Command};
use tokio::time::timeout;

use super::Claim;
use super::fixture::{self, Fixture};
use super::probe::{Breaches, Task};
use crate::base::text;
use crate::propolis::enclos::gauge::Exceeded;
use crate::propolis::enclos::{Enclos, Enveloppe, Pipes};

/// A wall that holds answers at once, so only a missing one is waited for.
const PATIENCE: Duration = Duration::from_secs(15);
const BARE_PATIENCE: Duration = Duration::from_millis(30);
const REPORT_PATIENCE: Duration = Duration::from_secs(60);

enum Running {
    Walled(Box<Enclos>),
    Bare(Box<Child>),
}

pub async fn run(fixture: &Fixture, wall: Option<&Enveloppe>) -> Result<Breaches> {
    let (mut breaches, memory, processes) = tokio::try_join!(
        reach(fixture, wall),
        is_limited(fixture, wall, Task::HogMemory),
        is_limited(fixture, wall, Task::HogProcesses),
    )?;
    for (claim, limited) in [(Claim::MemoryLimit, memory), (Claim::ProcessLimit, processes)] {
        breaches.extend((!limited).then(|| (claim, "it went over its limit and ran on".to_owned())));
    }
    Ok(breaches)
}

async fn reach(fixture: &Fixture, wall: Option<&Enveloppe>) -> Result<Breaches> {
    // The probe's processes end with their input, if nothing ends them sooner.
    let (mut running, Pipes { stdin: _input, stdout, mut stderr }) =
        start(fixture, wall, &fixture.reach(wall)).await?;
    let mut stdout = BufReader::new(stdout);
    let mut breaches: Breaches = serde_json::from_str(&report(&mut stdout, &mut stderr).await?)?;
    match &mut running {
        Running::Walled(enclos) => enclos.abandon().await,
        Running::Bare(child) => child.start_kill()?,
    }
    let patience = if wall.is_some() { PATIENCE } else { BARE_PATIENCE };
    let daemons_matter = wall.is_none_or(|wall| wall.claims().contains(&Claim::Daemons));
    if !ends(&mut stdout, patience).await {
        breaches.insert(Claim::SupervisorDeath, "its child outlived the supervisor".to_owned());
    }
    if daemons_matter && !ends(&mut stderr, patience).await {
        breaches.insert(Claim::Daemons, "its daemon outlived the supervisor".to_owned());
    }
    Ok(breaches)
}

async fn is_limited(fixture: &Fixture, wall: Option<&Enveloppe>, hog: Task) -> Result<bool> {
    let (running, Pipes { stdin: _input, stdout, mut stderr }) = start(fixture, wall, &hog).await?;
    let Running::Walled(mut enclos) = running else {
        return report(&mut BufReader::new(stdout), &mut stderr).await.map(|_| false);
    };
    let ending = timeout(PATIENCE, enclos.wait()).await.ok().and_then(Result::err);
    Ok(matches!(
        (hog, ending.as_ref().and_then(anyhow::Error::downcast_ref)),
        (Task::HogMemory, Some(Exceeded::Memory(_))) | (Task::HogProcesses, Some(Exceeded::Processes(_)))
    ))
}

async fn start(fixture: &Fixture, wall: Option<&Enveloppe>, task: &Task) -> Result<(Running, Pipes)> {
    if let Some(wall) = wall {
        let (enclos, pipes) = wall.launch(&fixture.contrat(wall, task)?).await?;
        return Ok((Running::Walled(enclos.into()), pipes));
    }
    let mut command = Command::new(fixture.opencomb());
    command.args(fixture::arguments(task)?).current_dir(fixture.workspace());
    command
        .env_clear()
        .env("HOME", fixture.home())
        .env("OPENCOMB_OUTSIDE", "1")
        .process_group(0)
        .kill_on_drop(true);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let (Some(stdin), Some(stdout), Some(stderr)) =
        (child.stdin.take(), child.stdout.take(), child.stderr.take())
    else {
        bail!("the probe has no pipes");
    };
    Ok((Running::Bare(child.into()), Pipes { stdin, stdout, stderr }))
}

async fn report(
    stdout: &mut BufReader<impl AsyncRead + Unpin>,
    stderr: &mut (impl AsyncRead + Unpin),
) -> Result<String> {
    let mut line = String::new();
    timeout(REPORT_PATIENCE, stdout.read_line(&mut line))
        .await
        .context("the probe did not answer; try again")??;
    if line.is_empty() {
        let _ = timeout(PATIENCE, stderr.take(2000).read_to_string(&mut line)).await;
        bail!("the probe could not work ({}); reinstall the wall's program", text::one_line(line.trim()));
    }
    Ok(line)
}

async fn ends(stream: &mut (impl AsyncRead + Unpin), patience: Duration) -> bool {
    timeout(patience, tokio::io::copy(stream, &mut tokio::io::sink())).await.is_ok()
}
