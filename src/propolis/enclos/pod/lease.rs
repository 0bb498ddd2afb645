//! One pod that this process answers for. Dropping it removes the pod, however long the cluster takes to allow that.
//! A process that ends first leaves the pod's record to the next.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Result, ensure};
use tokio::runtime::Handle;
use tokio::sync::watch;
use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout};
use yamux::Mode;

use super::api::Api;
use super::link::{self, Incoming, Link};
use super::record::{Record, Records};
use super::wire::{self, PROTOCOL, Request, Welcome};
use crate::propolis::enclos::exit::WallFault;

const GREETING_PATIENCE: Duration = Duration::from_secs(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// What all the pods of a process share. One that is no supervisor keeps no records.
#[derive(Clone, Default)]
pub struct Registry {
    pub records: Option<Arc<Records>>,
    /// Each lease holds a receiver until its pod is removed.
    pub leases: watch::Sender<()>,
}

pub struct Lease {
    pub api: Api,
    pub record: Record,
    registry: Registry,
    counted: watch::Receiver<()>,
    /// An earlier supervisor made the pod.
    pub is_inherited: bool,
    /// Another supervisor holds its stream: this one runs on a copy of a whole disk.
    is_anothers: AtomicBool,
    /// Its last stream ended in silence, and was not closed.
    pub fell_silent: Arc<AtomicBool>,
}

impl Lease {
    pub fn new(api: Api, record: Record, registry: &Registry) -> Self {
        let (registry, counted) = (registry.clone(), registry.leases.subscribe());
        Self {
            api,
            record,
            registry,
            counted,
            is_inherited: false,
            is_anothers: false.into(),
            fell_silent: Arc::default(),
        }
    }

    /// Says on disk whether there is anything to collect.
    pub async fn save(&self, has_work: bool) -> Result<()> {
        let Some(records) = self.registry.records.clone() else { return Ok(()) };
        let mut record = self.record.clone();
        record.returns.retain(|_| has_work);
        spawn_blocking(move || records.save(&record)).await?
    }

    pub async fn connect(&self, silence: Duration) -> Result<(Link, Incoming)> {
        let (link, incoming) = Link::over(self.api.stream(&self.record.name).await?, Mode::Client);
        let mut heartbeats = link.open(&Request::Hello).await?;
        let Welcome { protocol, is_taken } =
            timeout(GREETING_PATIENCE, wire::receive(&mut heartbeats)).await??;
        ensure!(
            protocol == PROTOCOL,
            WallFault::broken(format!(
                "its pod speaks protocol {protocol}, and this supervisor {PROTOCOL}; build the image again with this version"
            ))
        );
        // A pod that this lease has made is its own, and may only be slow to notice that its last stream is dead.
        self.is_anothers.store(is_taken && self.is_inherited, Ordering::Relaxed);
        ensure!(!is_taken, "another supervisor holds its pod");
        let (closed, fell_silent) = (link.closed.clone(), self.fell_silent.clone());
        tokio::spawn(async move {
            fell_silent.store(link::exchange_heartbeats(heartbeats, silence).await, Ordering::Relaxed);
            closed.cancel();
        });
        Ok((link, incoming))
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let (api, name, records) =
            (self.api.clone(), self.record.name.clone(), self.registry.records.clone());
        let (is_anothers, counted) = (*self.is_anothers.get_mut(), self.counted.clone());
        let remove = async move {
            let mut pause = Duration::from_secs(1);
            while !is_anothers && let Err(error) = api.delete(&name).await {
                tracing::warn!(pod = name, "not removed yet: {error:#}");
                sleep(pause).await;
                pause = LONGEST_PAUSE.min(pause * 2);
            }
            records.inspect(|records| records.remove(&name));
            drop(counted);
        };
        let _ = Handle::try_current().map(|runtime| runtime.spawn(remove));
    }
}
