//! Runs a job of `crate::git` in an enclos on this host, with the mission's clones as all that it can write.
//! It has no door, and none of the bee's variables, mounts, HOME or limits. No stop reaches it.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tokio::io::AsyncReadExt;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::base::text;
use crate::git::{self, Job, Report, Step};
use crate::propolis::enclos::{self, Exit, Limits, Mount, Pipes, Reader};
use crate::supervisor::confinement::DoorlessPlan;

const PATIENCE: Duration = Duration::from_secs(600);
const LIMITS: Limits = Limits { memory_mib: 4096, processes: 256 };
const LONGEST_OUTPUT: u64 = 4 << 20;

pub async fn run(plan: &DoorlessPlan, job: &Job, clones: &Path) -> Result<Report> {
    let args = vec![git::COMMAND.to_owned(), serde_json::to_string(job)?];
    let (enveloppe, mut contrat) = plan.prove(args, clones, LIMITS).await?;
    contrat.mounts.extend(job.lent.iter().map(|lent| Mount { path: lent.0.clone(), writable: false }));
    if let Step::SoFar { clones, work } = &job.step {
        let folders = [clones].into_iter().chain(Some(work).filter(|work| !work.starts_with(clones)));
        contrat.mounts.extend(folders.map(|path| Mount { path: path.clone(), writable: false }));
    }
    let (running, Pipes { stdout, stderr, .. }) =
        enclos::launch(&*enveloppe, &contrat, None, &CancellationToken::new()).await?;
    let ended = timeout(PATIENCE, async { tokio::join!(running, read(stdout), read(stderr)) });
    let (ended, report, complaint) = ended.await.context("Git took over ten minutes")?;
    // The wall's own words would advise raising the bee's limits, which do not apply here.
    ensure!(
        !matches!(ended.exit, Exit::Exceeded(_)),
        "Git went over {} MiB of memory or {} processes; remove the largest files",
        LIMITS.memory_mib,
        LIMITS.processes
    );
    let code = ended.code()?;
    let complaint = text::shorten(complaint?.trim().trim_start_matches("error: "), 1000);
    ensure!(code == 0 || complaint.is_empty(), "{complaint}");
    ensure!(code == 0, "Git's job ended with code {code}");
    serde_json::from_str(&report?).context("Git's report is not understood; restart the supervisor")
}

async fn read(stream: Reader) -> Result<String> {
    let mut bytes = Vec::new();
    stream.take(LONGEST_OUTPUT).read_to_end(&mut bytes).await?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
