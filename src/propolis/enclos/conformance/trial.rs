//! Runs the probes once, behind a wall or with none, and collects what they got through to.
//! It does not judge the results.

use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use futures_util::future::OptionFuture;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};
use tokio::process::{Child, Command};
use tokio::sync::oneshot;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::fixture::{self, Fixture};
use super::probe::{Breaches, Task};
use crate::base::text;
use crate::propolis::enclos::claim::Claim;
use crate::propolis::enclos::contrat::Folder;
use crate::propolis::enclos::enveloppe::{Enveloppe, Pipes, Staged};
use crate::propolis::enclos::exit::{Exceeded, Exit};
use crate::propolis::enclos::launch::launch;

/// A wall that holds answers at once, so only a missing one is waited for.
const TIMEOUT: Duration = Duration::from_secs(15);
const BARE_TIMEOUT: Duration = Duration::from_millis(30);
const REPORT_TIMEOUT: Duration = Duration::from_secs(60);

enum Running {
    Walled(Box<dyn Staged>),
    Bare(Box<Child>),
}

pub async fn run(fixture: &Fixture, wall: Option<&dyn Enveloppe>) -> Result<Breaches> {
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

async fn reach(fixture: &Fixture, wall: Option<&dyn Enveloppe>) -> Result<Breaches> {
    let listener = OptionFuture::from(wall.map(Enveloppe::listener)).await.transpose()?.flatten();
    // The probe's processes end with their input, if nothing ends them sooner.
    let (mut running, Pipes { stdin: _input, stdout, mut stderr, .. }) = match wall {
        Some(wall) => start_walled(fixture, wall, &fixture.reach(Some(wall), listener.as_ref())).await?,
        None => start_bare(fixture, &fixture.reach(None, None))?,
    };
    let mut stdout = BufReader::new(stdout);
    let mut breaches: Breaches = serde_json::from_str(&report(&mut stdout, &mut stderr).await?)?;
    let lived_on = match &mut running {
        Running::Walled(staged) => staged.abandon().await?,
        Running::Bare(child) => child.start_kill().map(|()| false)?,
    };
    let limit = if wall.is_some() { TIMEOUT } else { BARE_TIMEOUT };
    let daemons_matter = wall.is_none_or(|wall| wall.declares(Claim::Daemons));
    if lived_on || !ends(&mut stdout, limit).await {
        breaches.insert(Claim::SupervisorDeath, "its child outlived the supervisor".to_owned());
    }
    if daemons_matter && (lived_on || !ends(&mut stderr, limit).await) {
        breaches.insert(Claim::Daemons, "its daemon outlived the supervisor".to_owned());
    }
    Ok(breaches)
}

/// A hog runs with no door, and its workspace must come back although it is killed.
async fn is_limited(fixture: &Fixture, wall: Option<&dyn Enveloppe>, hog: Task) -> Result<bool> {
    let Some(wall) = wall else {
        let (_running, Pipes { stdin: _input, stdout, mut stderr, .. }) = start_bare(fixture, &hog)?;
        return report(&mut BufReader::new(stdout), &mut stderr).await.map(|_| false);
    };
    let (running, _pipes) =
        launch(wall, &fixture.contrat(wall, &hog)?, None, &CancellationToken::new()).await?;
    let Ok(ended) = timeout(TIMEOUT, running).await else { return Ok(false) };
    ensure!(
        ended.outputs?.folder(Folder::Workspace).is_some_and(|workspace| workspace.is_dir()),
        "the probe's workspace did not come back; reinstall the wall's program"
    );
    Ok(matches!(
        (hog, ended.exit),
        (Task::HogMemory, Exit::Exceeded(Exceeded::Memory(_)))
            | (Task::HogProcesses, Exit::Exceeded(Exceeded::Processes(_)))
    ))
}

/// Leaves the program running with nothing that watches it, as a supervisor that is about to die would.
async fn start_walled(fixture: &Fixture, wall: &dyn Enveloppe, task: &Task) -> Result<(Running, Pipes)> {
    let cancel = CancellationToken::new();
    let door = fixture.door(wall);
    let mut staged = wall.stage(&fixture.contrat(wall, task)?, &cancel).await?;
    let (started, pipes) = oneshot::channel();
    let pipes = tokio::select! {
        biased;
        Ok(pipes) = pipes => pipes,
        exit = staged.run(Some(&door), &cancel, started) => {
            bail!("the probe ended at once, with code {}; reinstall the wall's program", exit.code()?)
        }
    };
    Ok((Running::Walled(staged), pipes))
}

fn start_bare(fixture: &Fixture, task: &Task) -> Result<(Running, Pipes)> {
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
    let pipes = Pipes {
        stdin: Box::new(stdin),
        stdout: Box::new(stdout),
        stderr: Box::new(stderr),
        ..Pipes::closed()
    };
    Ok((Running::Bare(child.into()), pipes))
}

async fn report(
    stdout: &mut BufReader<impl AsyncRead + Unpin>,
    stderr: &mut (impl AsyncRead + Unpin),
) -> Result<String> {
    let mut line = String::new();
    timeout(REPORT_TIMEOUT, stdout.read_line(&mut line))
        .await
        .context("the probe did not answer; try again")??;
    if line.is_empty() {
        let _ = timeout(TIMEOUT, stderr.take(2000).read_to_string(&mut line)).await;
        bail!("the probe could not work ({}); reinstall the wall's program", text::one_line(line.trim()));
    }
    Ok(line)
}

async fn ends(stream: &mut (impl AsyncRead + Unpin), limit: Duration) -> bool {
    timeout(limit, tokio::io::copy(stream, &mut tokio::io::sink())).await.is_ok()
}
