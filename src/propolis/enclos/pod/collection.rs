//! Copies folders to a pod and back. It connects again if the stream is cut, for as long as the pod may still be there.
//! No folder of the ruche changes until every folder has arrived whole.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use tokio::task::spawn_blocking;
use tokio::time::{Instant, sleep};
use tokio_util::io::SyncIoBridge;

use super::changes::{self, Listing, Received};
use super::lease::Lease;
use super::link::Link;
use super::status;
use super::wire::{self, Request};
use crate::model::records::ClusterSettings;
use crate::propolis::enclos::exit::{FaultKind, WallFault};

pub const BETWEEN_TRIES: Duration = Duration::from_secs(1);
const WAIT_FOR_ROOM: Duration = Duration::from_secs(30);

/// Gives the listing from which to send later changes.
pub async fn put(link: &Link, folder: &Path, volume: &str, since: Listing) -> Result<Listing> {
    let mut stream = SyncIoBridge::new(link.open(&Request::Put { volume: volume.to_owned() }).await?);
    let source = folder.to_owned();
    let (sent, stream) =
        spawn_blocking(move || (changes::send(&source, &since, &mut stream), stream)).await?;
    let mut stream = stream.into_inner();
    // The agent's own words say more than a closed stream.
    let outcome = match sent {
        Err(error) if !stream.get_ref().is_write_closed() => Err(error),
        sent => wire::answered::<()>(&mut stream).await.and(sent),
    };
    outcome.with_context(|| format!("cannot copy {} to its pod", folder.display()))
}

/// Into a fresh folder beside `destination`.
pub async fn fetch(link: &Link, request: &Request, destination: &Path, most_bytes: u64) -> Result<Received> {
    let mut stream = link.open(request).await?;
    wire::answered::<()>(&mut stream).await?;
    let (stream, scratch) =
        (SyncIoBridge::new(stream), destination.parent().unwrap_or(destination).to_owned());
    spawn_blocking(move || changes::receive(stream, &scratch, most_bytes)).await?
}

/// Brings back what the lease's record names. `link` is its stream, if it has ever had one. A folder that is among
/// `give_way` keeps whatever has changed in it since that listing.
pub async fn collect(
    lease: &Lease,
    link: Option<Link>,
    settings: &ClusterSettings,
    give_way: Vec<(PathBuf, Listing)>,
) -> Result<()> {
    if lease.record.returns.is_empty() {
        return Ok(());
    }
    let collected = match fetch_all(lease, link, settings).await {
        Ok((link, folders)) => {
            let applied = spawn_blocking(move || apply(folders, &give_way)).await?;
            let _ = link.ask::<()>(&Request::Release).await;
            applied
        }
        Err(cause) => Err(lost(&cause)),
    };
    // Or a later supervisor could lay it over newer work.
    let _ = lease.save(false).await;
    collected
}

pub fn lost(cause: &anyhow::Error) -> anyhow::Error {
    let reason =
        format!("its pod is lost, with what was done in it, and its folders are as they were: {cause:#}");
    WallFault { kind: FaultKind::Lost, reason }.into()
}

fn apply(folders: Vec<(Received, PathBuf)>, give_way: &[(PathBuf, Listing)]) -> Result<()> {
    let mut missing = None;
    for (mut received, path) in folders {
        give_way
            .iter()
            .filter(|(folder, _)| *folder == path)
            .try_for_each(|(_, sent)| received.give_way(&path, sent))?;
        missing = missing.or(received.apply(&path)?);
    }
    missing.map_or(Ok(()), |missing| Err(anyhow!("not all came back from its pod: {missing}")))
}

async fn fetch_all(
    lease: &Lease,
    mut link: Option<Link>,
    settings: &ClusterSettings,
) -> Result<(Link, Vec<(Received, PathBuf)>)> {
    let mut patience = Patience::new(settings);
    loop {
        let current = match link.take().filter(|link| !link.is_closed()) {
            Some(link) => link,
            None => reconnect(lease, &mut patience).await?,
        };
        let fetch_each = async {
            let (mut folders, mut room) = (Vec::new(), lease.record.most_bytes);
            for (folder, path) in &lease.record.returns {
                let received = fetch(&current, &Request::Collect(*folder), path, room).await?;
                room -= received.bytes;
                folders.push((received, path.clone()));
            }
            anyhow::Ok(folders)
        };
        match fetch_each.await {
            Ok(folders) => return Ok((current, folders)),
            // The pod has the only copy, so a full disk here is waited out too.
            Err(error) if (current.is_closed() || is_disk_full(&error)) && !patience.is_over() => {
                link = Some(current);
                sleep(if is_disk_full(&error) { WAIT_FOR_ROOM } else { BETWEEN_TRIES }).await;
            }
            Err(error) => return Err(error.context("what it sent back was refused")),
        }
    }
}

fn is_disk_full(error: &anyhow::Error) -> bool {
    let kind = error.downcast_ref::<io::Error>().map(io::Error::kind);
    matches!(kind, Some(ErrorKind::StorageFull | ErrorKind::QuotaExceeded))
}

/// How long a pod is tried for.
pub struct Patience {
    began: Instant,
    /// As long as the pod waits.
    in_all: Duration,
    silence: Duration,
}

impl Patience {
    pub fn new(settings: &ClusterSettings) -> Self {
        let [in_all, silence] =
            [settings.wait_seconds, settings.silence_seconds].map(u64::from).map(Duration::from_secs);
        Self { began: Instant::now(), in_all, silence }
    }

    pub fn is_over(&self) -> bool {
        self.began.elapsed() > self.in_all
    }
}

/// While the API server is away, that says nothing of the pod. Once it answers, the pod has twice the time that it
/// needs to notice that its last stream is dead.
pub async fn reconnect(lease: &Lease, patience: &mut Patience) -> Result<Link> {
    let mut answers_since = None;
    loop {
        let failure = match lease.api.status(&lease.record.name).await {
            Ok(None) => bail!(status::deleted()),
            Ok(Some(status)) if status.has_ended() => {
                bail!(
                    status.disruption().unwrap_or_else(|| "its pod ended before it was collected".to_owned())
                )
            }
            Ok(Some(status)) => {
                let since = *answers_since.get_or_insert_with(Instant::now);
                let error = match lease.connect(patience.silence).await {
                    Ok((link, _)) => return Ok(link),
                    Err(error) => error
                        .context(format!("it cannot be reached on {}", status.node().unwrap_or_default())),
                };
                if since.elapsed() > 2 * patience.silence {
                    return Err(error);
                }
                error
            }
            Err(error) => {
                answers_since = None;
                error
            }
        };
        if patience.is_over() {
            return Err(failure);
        }
        sleep(BETWEEN_TRIES).await;
    }
}
