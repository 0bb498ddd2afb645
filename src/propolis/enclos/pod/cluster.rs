//! What the pods of one process share: the connection, the records, the pods in flight and their neighbour.
//! It costs nothing, and reaches nothing, until a pod is wanted.

use std::collections::HashMap;
use std::fmt;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use parking_lot::Mutex;
use tokio::task::spawn_blocking;
use tokio::time::{Instant, sleep, timeout};

use super::api::Api;
use super::collection::{self, BETWEEN_TRIES, Patience};
use super::lease::{Lease, Registry};
use super::manifest::Template;
use super::record::{Record, Records};
use super::session::Session;
use super::start;
use super::wire::Request;
use crate::base::{disk, random};
use crate::model::records::ClusterSettings;
use crate::propolis::enclos::contrat::Folder;

/// A neighbour serves the pods that start within this time of it, and outlives the slowest of them.
const NEIGHBOUR_SHARED_FOR: Duration = Duration::from_secs(60);
const SETTLING: Duration = Duration::from_secs(20);

#[derive(Clone, Default)]
pub struct Cluster {
    pub settings: ClusterSettings,
    registry: Registry,
    state: Arc<State>,
}

#[derive(Default)]
struct State {
    /// By each kubeconfig, with the time at which it was written.
    apis: tokio::sync::Mutex<HashMap<PathBuf, (SystemTime, Api)>>,
    /// By the host's path of each one's workspace.
    flying: Mutex<HashMap<PathBuf, Weak<Session>>>,
    /// By their template, so that one bee's image or selector holds up no other bee.
    neighbours: Mutex<HashMap<String, Arc<tokio::sync::Mutex<Weak<Neighbour>>>>>,
}

/// A pod that listens, so that a probe has something to fail on.
pub struct Neighbour {
    pub lease: Lease,
    pub address: SocketAddr,
    made: Instant,
}

/// The collection of a pod that the last supervisor left.
pub struct Recovery {
    pub home: PathBuf,
    pub outcome: Shared<BoxFuture<'static, Result<(), String>>>,
}

impl Cluster {
    /// For the supervisor of the ruche at `root`, which keeps its records in `folder`.
    pub fn of_ruche(root: &Path, folder: PathBuf) -> Result<Self> {
        let registry = Registry { records: Some(Records::new(root, folder)?.into()), ..Registry::default() };
        Ok(Self { registry, ..Self::default() })
    }

    pub fn with(&self, settings: &ClusterSettings) -> Self {
        Self { settings: settings.clone(), ..self.clone() }
    }

    /// Collects and removes each pod that the last supervisor left. Call it before any pod is made.
    pub fn recover(&self) -> Vec<Recovery> {
        let left = self.registry.records.iter().flat_map(|records| records.left());
        let recover = |mut record: Record| {
            record.returns.retain(|(_, path)| path.is_dir());
            let home = record
                .returns
                .iter()
                .find(|(folder, _)| *folder == Folder::Home)
                .map(|(_, path)| path.clone());
            let cluster = self.clone();
            let drafts = record.returns.iter().flat_map(|(_, path)| drafts_beside(path)).collect();
            let task = tokio::spawn(cluster.collect_left(record, drafts));
            let outcome =
                task.map(|ended| ended.map_err(Into::into).flatten().map_err(|error| format!("{error:#}")));
            Some(Recovery { home: home?, outcome: outcome.boxed().shared() })
        };
        left.filter_map(recover).collect()
    }

    async fn collect_left(self, mut record: Record, drafts: Vec<PathBuf>) -> Result<()> {
        spawn_blocking(move || drafts.iter().for_each(|draft| drop(disk::remove_folder(draft)))).await?;
        let patience = Patience::new(&self.settings);
        // After a restart of the host, the kubeconfig's program for a token may not have its network yet.
        let api = loop {
            match self.api(&record.kubeconfig).await {
                Ok(api) => break api.within(&record.namespace),
                Err(_) if !patience.is_over() && !record.returns.is_empty() => sleep(BETWEEN_TRIES).await,
                Err(error) => {
                    record.returns.clear();
                    self.registry.records.iter().try_for_each(|records| records.save(&record))?;
                    return Err(collection::lost(&error));
                }
            }
        };
        let mut lease = Lease::new(api, record, &self.registry);
        lease.is_inherited = true;
        collection::collect(&lease, None, &self.settings, Vec::new()).await
    }

    /// Makes `copy` hold what `workspace` holds in the pod that is in flight on it. False if there is no such pod.
    pub async fn copy_in_flight(&self, workspace: &Path, copy: &Path) -> Result<bool> {
        let Some(session) = self.in_flight(workspace) else { return Ok(false) };
        disk::private_folder(copy)?;
        let (request, most_bytes) = (Request::Copy(Folder::Workspace), session.lease.record.most_bytes);
        let received = collection::fetch(&session.link, &request, copy, most_bytes).await;
        let (received, copy) = (received.context("cannot read its pod's files; ask again")?, copy.to_owned());
        spawn_blocking(move || received.apply(&copy)).await?.map(|_| true)
    }

    /// For a runtime that is about to end, with its connections: gives the cluster a moment to remove its pods.
    pub async fn settle(&self) {
        let _ = timeout(SETTLING, self.registry.leases.closed()).await;
        self.state.apis.lock().await.clear();
    }

    pub(super) fn in_flight(&self, workspace: &Path) -> Option<Arc<Session>> {
        self.state.flying.lock().get(workspace)?.upgrade()
    }

    pub(super) fn set_in_flight(&self, workspace: &Path, session: Weak<Session>) {
        let mut flying = self.state.flying.lock();
        flying.insert(workspace.to_owned(), session);
        flying.retain(|_, session| session.strong_count() > 0);
    }

    /// On a pod that is yet to be made.
    pub(super) async fn lease(&self, returns: Vec<(Folder, PathBuf)>, most_bytes: u64) -> Result<Lease> {
        let kubeconfig = self.settings.kubeconfig.clone();
        let api = self.api(&kubeconfig).await?.within(&self.settings.namespace);
        let (name, namespace) =
            (format!("opencomb-{}", hex::encode(random::bytes::<6>()?)), api.namespace.clone());
        Ok(Lease::new(api, Record { name, kubeconfig, namespace, returns, most_bytes }, &self.registry))
    }

    pub(super) async fn neighbour(&self, template: &Template) -> Result<Arc<Neighbour>> {
        let shared = self.state.neighbours.lock().entry(format!("{template:?}")).or_default().clone();
        let mut shared = shared.lock().await;
        if let Some(neighbour) = shared.upgrade().filter(|known| known.made.elapsed() < NEIGHBOUR_SHARED_FOR)
        {
            return Ok(neighbour);
        }
        let lease = self.lease(Vec::new(), 0).await?;
        let seconds = self.settings.room_seconds
            + self.settings.start_seconds
            + 2 * NEIGHBOUR_SHARED_FOR.as_secs() as u32;
        let address =
            start::neighbour(&lease, template, &template.neighbour(&lease.record.name, seconds)?).await?;
        let neighbour = Arc::new(Neighbour { lease, address, made: Instant::now() });
        *shared = Arc::downgrade(&neighbour);
        Ok(neighbour)
    }

    async fn api(&self, kubeconfig: &Path) -> Result<Api> {
        let written = written(kubeconfig)?;
        let mut apis = self.state.apis.lock().await;
        if let Some((_, api)) = apis.get(kubeconfig).filter(|(then, _)| *then == written) {
            return Ok(api.clone());
        }
        let api = Api::open(kubeconfig).await?;
        apis.insert(kubeconfig.to_owned(), (written, api.clone()));
        Ok(api)
    }
}

/// What a collection that a crash cut has left.
fn drafts_beside(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.parent().into_iter().flat_map(Path::read_dir).flatten().flatten();
    entries
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(disk::DRAFT))
        .map(|entry| entry.path())
        .collect()
}

pub(super) fn written(kubeconfig: &Path) -> Result<SystemTime> {
    ensure!(
        !kubeconfig.as_os_str().is_empty(),
        "no cluster is set; run `opencomb config set kubernetes.kubeconfig FILE`"
    );
    kubeconfig
        .metadata()
        .and_then(|found| found.modified())
        .with_context(|| format!("cannot open {}", kubeconfig.display()))
}

impl fmt::Debug for Cluster {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.settings.fmt(out)
    }
}
