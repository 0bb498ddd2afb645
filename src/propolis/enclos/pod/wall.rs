//! The pod as an `Enveloppe`: each launch gets a pod of its own, which is probed from inside before anything runs.
//! A person's launch joins the pod that is in flight on the same folder, so that it sees the same files.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;
use std::{fs, mem};

use anyhow::{Context, Result, anyhow, ensure};
use futures_util::future::{BoxFuture, OptionFuture, try_join_all};
use tokio::runtime::Handle;
use tokio::sync::oneshot;
use tokio::task::spawn_blocking;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::changes::{self, Listing};
use super::cluster::{self, Cluster, Neighbour};
use super::collection::{self, Patience};
use super::link::Incoming;
use super::manifest::{self, Template};
use super::session::Session;
use super::wire::{self, LAUNCH, Request, Run};
use super::{door, start};
use crate::model::records::{PodWall, WallSettings};
use crate::propolis::door_access::DoorAccess;
use crate::propolis::enclos::claim::Claim;
use crate::propolis::enclos::contrat::{ContratDeLancement, Folder, Program};
use crate::propolis::enclos::enveloppe::{Enveloppe, Listener, Outputs, Pipes, Staged};
use crate::propolis::enclos::exit::{Exit, FaultKind, WallFault};
use crate::propolis::enclos::inside;
use crate::propolis::enclos::lifeline::ProgramSpec;
use crate::propolis::tool_proxies;

/// How often the launch's folder is looked at, since notices are added to its instructions in mid-cycle.
const BETWEEN_LOOKS: Duration = Duration::from_millis(200);
/// The disk limit is no quota, so a little more than it may come back.
const LEAST_OVERSHOOT: u64 = 256 << 20;

#[derive(Clone, Debug)]
pub struct Pod {
    cluster: Cluster,
    template: Template,
    disk_mib: u32,
    is_confidential: bool,
}

impl Pod {
    pub fn new(cluster: &Cluster, walls: &WallSettings) -> Self {
        let settings = cluster.settings.clone();
        let template = Template {
            image: walls.image.clone().unwrap_or_else(|| settings.image.clone()),
            placement: settings.for_bee(&walls.pod.clone().unwrap_or_default()),
            cluster: settings,
        };
        Self {
            cluster: cluster.clone(),
            template,
            disk_mib: walls.disk_mib,
            is_confidential: walls.confidential,
        }
    }

    fn wall(&self) -> PodWall {
        self.cluster.settings.wall
    }

    async fn raise(&self, contrat: &ContratDeLancement) -> Result<InPod> {
        self.require()?;
        ensure!(
            matches!(contrat.program, Program::Inside(_)) && contrat.mounts.iter().all(|lent| !lent.writable),
            "a pod cannot be lent a file of this host; put it in the image"
        );
        let returns =
            contrat.returns.iter().map(|folder| (*folder, contrat.path(*folder).to_owned())).collect();
        let limit = u64::from(self.disk_mib) << 20;
        let lease = self.cluster.lease(returns, limit + limit.max(LEAST_OVERSHOOT)).await?;
        let has_policy = self.wall() == PodWall::NetworkPolicy;
        if has_policy {
            lease.api.apply_policy().await?;
        }
        let manifest = self.template.bee(&lease.record.name, contrat, lease.record.most_bytes)?;
        let neighbour = OptionFuture::from(has_policy.then(|| self.cluster.neighbour(&self.template)));
        let ((link, incoming, node), neighbour) =
            tokio::try_join!(start::bee(&lease, &self.template, &manifest), async {
                neighbour.await.transpose()
            })?;
        let session = Arc::new(Session { lease, link, node, environment: OnceLock::new() });
        let staged = tokio::try_join!(self.probe(&session, neighbour), copy_in(&session, contrat));
        let (is_transparent, mut give_way) = match staged {
            Ok(staged) => staged,
            Err(error) => return Err(self.never_started(&session, error).await),
        };
        // A cycle may fly on the same folders meanwhile, and its version of a file stands.
        give_way.retain(|_| contrat.is_by_a_person);
        let (wall, contrat) = (self.clone(), contrat.clone());
        Ok(InPod {
            wall,
            contrat,
            session,
            incoming: Some(incoming),
            is_transparent,
            give_way,
            has_work: false,
        })
    }

    /// The same error as a `WallFault`, in the cluster's own words if it has any.
    async fn never_started(&self, session: &Session, error: anyhow::Error) -> anyhow::Error {
        let status = session.lease.api.status(&session.lease.record.name).await.ok().flatten();
        match status.and_then(|status| status.obstacle(&self.template.image)) {
            Some(obstacle) => obstacle.into(),
            None if session.link.is_closed() => WallFault::busy(format!(
                "the cluster cut the stream to its pod on {} as it started",
                session.node
            ))
            .into(),
            None => as_fault(error),
        }
    }

    async fn probe(&self, session: &Session, neighbour: Option<Arc<Neighbour>>) -> Result<bool> {
        let probe =
            Request::Probe { wall: self.wall(), neighbour: neighbour.as_ref().map(|found| found.address) };
        let is_transparent = session.link.ask(&probe).await.map_err(|breach| match self.wall() {
            PodWall::NetworkPolicy => anyhow!(
                "the wall of its pod does not hold: {breach}. This cluster does not enforce the NetworkPolicy; \
                 mend that, or run `opencomb config set kubernetes.wall nftables`"
            ),
            PodWall::Nftables => {
                anyhow!("the wall of its pod does not hold: {breach}. Check its runtime class, and the node's nftables")
            }
        })?;
        if let Some(Neighbour { lease, .. }) = neighbour.as_deref() {
            let listens =
                lease.api.status(&lease.record.name).await?.is_some_and(|status| status.is_running());
            ensure!(listens, WallFault::busy("the cluster ended the pod that its probe aims at".to_owned()));
        }
        Ok(is_transparent)
    }
}

impl Enveloppe for Pod {
    fn name(&self) -> String {
        match self.template.image == self.cluster.settings.image {
            true => "pod".to_owned(),
            false => format!("pod {}", self.template.image),
        }
    }

    fn require(&self) -> Result<PathBuf> {
        cluster::written(&self.cluster.settings.kubeconfig)?;
        ensure!(
            !self.template.image.is_empty(),
            "no image is set; run `opencomb config set kubernetes.image NAME:TAG`"
        );
        ensure!(
            !self.is_confidential || self.wall() == PodWall::Nftables,
            "a confidential bee cannot have the network-policy wall, which could be widened unseen; \
             run `opencomb config set kubernetes.wall nftables`, or give it --enclos bac"
        );
        Ok(self.cluster.settings.kubeconfig.clone())
    }

    fn declares(&self, claim: Claim) -> bool {
        // What a clone borrows is at its path on the host.
        claim != Claim::HostPaths
    }

    fn repair(&self) -> Result<String> {
        Ok("check the image, the runtime class and what the cluster adds to pods".to_owned())
    }

    fn probes_each_launch(&self) -> bool {
        true
    }

    fn network(&self) -> Option<&'static str> {
        Some(match self.wall() {
            PodWall::NetworkPolicy => "a NetworkPolicy, behind which programs need the proxy variables",
            PodWall::Nftables => "nftables in the pod",
        })
    }

    fn door_address(&self, _: SocketAddr) -> SocketAddr {
        inside::RELAY
    }

    fn listener(&self) -> BoxFuture<'_, Result<Option<Listener>>> {
        Box::pin(async {
            let neighbour = self.cluster.neighbour(&self.template).await?;
            Ok(Some(Listener { address: neighbour.address, _held: neighbour }))
        })
    }

    fn stage<'a>(
        &'a self,
        contrat: &'a ContratDeLancement,
        cancel: &'a CancellationToken,
    ) -> BoxFuture<'a, Result<Box<dyn Staged>>> {
        Box::pin(async {
            if let Some(session) =
                self.cluster.in_flight(&contrat.workspace).filter(|_| contrat.is_by_a_person)
            {
                return Ok(Box::new(Joined { contrat: contrat.clone(), session }) as _);
            }
            let raised = cancel.run_until_cancelled(self.raise(contrat)).await;
            let raised = raised.context("it was stopped before it started")?;
            raised.map(|pod| Box::new(pod) as _).map_err(as_fault)
        })
    }
}

fn as_fault(error: anyhow::Error) -> anyhow::Error {
    if FaultKind::of(&error).is_some() { error } else { WallFault::broken(format!("{error:#}")).into() }
}

/// Gives each folder, with its listing as it was sent.
async fn copy_in(session: &Session, contrat: &ContratDeLancement) -> Result<Vec<(PathBuf, Listing)>> {
    let own = [Folder::Home, Folder::Workspace]
        .map(|folder| (contrat.path(folder).to_owned(), wire::volume(folder).to_owned()));
    let folders = own.clone();
    spawn_blocking(move || folders.iter().for_each(|(path, _)| changes::make_readable(path))).await?;
    let lent =
        manifest::lent(contrat).enumerate().map(|(number, (path, _))| (path, wire::lent_volume(number)));
    let put = |(path, volume): (PathBuf, String)| async move {
        collection::put(&session.link, &path, &volume, Listing::default()).await.map(|sent| (path, sent))
    };
    let folders = Vec::from_iter(own.into_iter().chain(lent));
    try_join_all(folders.into_iter().map(put)).await
}

struct InPod {
    wall: Pod,
    contrat: ContratDeLancement,
    session: Arc<Session>,
    incoming: Option<Incoming>,
    is_transparent: bool,
    give_way: Vec<(PathBuf, Listing)>,
    /// A program may have run, and nothing has been collected.
    has_work: bool,
}

impl InPod {
    /// It writes what the program needs in the launch's folder.
    fn program_spec(&self, door: Option<&DoorAccess>) -> Result<ProgramSpec> {
        let mut contrat = ContratDeLancement { variables: Vec::new(), ..self.contrat.clone() };
        // The supervisor's own may be a Mac's.
        let own = [("LANG", "C.UTF-8"), ("OPENCOMB", inside::OPENCOMB)];
        contrat.settings.splice(..0, own.map(|(name, value)| (name.to_owned(), value.to_owned())));
        let mut spec = ProgramSpec { filter: true, ..inside::program_spec(&contrat, door) };
        inside::fit_to_image(&contrat, &mut spec)?;
        if let Some(door) = door.filter(|_| !self.is_transparent) {
            let [opencomb, folder, home] =
                [inside::OPENCOMB, inside::FOLDER, inside::HOME].map(AsRef::as_ref);
            tool_proxies::add(&mut spec.environment, door, opencomb, folder, home);
            fs::write(contrat.folder.join(tool_proxies::MAVEN_SETTINGS), tool_proxies::maven_settings(door))?;
        }
        let _ = self.session.environment.set(spec.environment.clone());
        spec.environment.extend(self.contrat.variables.iter().cloned());
        Ok(spec)
    }

    async fn run_to_end(
        &mut self,
        door: Option<&DoorAccess>,
        cancel: &CancellationToken,
        started: oneshot::Sender<Pipes>,
    ) -> Result<Exit> {
        let server = door.map(|door| door.server.clone());
        self.incoming.take().map(|incoming| tokio::spawn(door::serve(incoming, server)));
        let (session, contrat) = (&self.session, &self.contrat);
        let spec = self.program_spec(door)?;
        let changed = || contrat.folder.metadata().and_then(|found| found.modified()).ok();
        let mut seen = changed();
        let put = |since| collection::put(&session.link, &contrat.folder, LAUNCH, since);
        let (mut listing, ()) = tokio::try_join!(put(Listing::default()), session.lease.save(true))?;
        if cancel.is_cancelled() {
            return Ok(Exit::CANCELLED_BEFORE_START);
        }
        self.has_work = true;
        if !contrat.is_by_a_person {
            self.wall.cluster.set_in_flight(&contrat.workspace, Arc::downgrade(session));
        }
        // A person's launch is how files are removed, so it may be over the limit.
        let disk_mib = (!contrat.is_by_a_person).then_some(self.wall.disk_mib);
        let follow = async {
            loop {
                sleep(BETWEEN_LOOKS).await;
                let now = changed();
                if now != seen
                    && let Ok(sent) = put(listing.clone()).await
                {
                    (listing, seen) = (sent, now);
                }
            }
        };
        tokio::select! {
            exit = session.run(Run { spec, limits: Some(contrat.limits), disk_mib }, cancel, started) => exit,
            never = follow => never,
        }
    }

    fn bring_back(&mut self) -> impl Future<Output = Result<()>> + use<> {
        let (session, settings) = (self.session.clone(), self.wall.cluster.settings.clone());
        if !self.contrat.is_by_a_person {
            self.wall.cluster.set_in_flight(&self.contrat.workspace, Weak::new());
        }
        let (has_work, give_way) = (mem::take(&mut self.has_work), mem::take(&mut self.give_way));
        async move {
            match has_work {
                true => {
                    collection::collect(&session.lease, Some(session.link.clone()), &settings, give_way).await
                }
                false => Ok(()),
            }
        }
    }
}

impl Staged for InPod {
    fn run<'a>(
        &'a mut self,
        door: Option<&'a DoorAccess>,
        cancel: &'a CancellationToken,
        started: oneshot::Sender<Pipes>,
    ) -> BoxFuture<'a, Exit> {
        Box::pin(async move {
            match self.run_to_end(door, cancel, started).await {
                Ok(exit) => exit,
                Err(error) => {
                    self.has_work = false;
                    Exit::Failed(self.wall.never_started(&self.session, error).await)
                }
            }
        })
    }

    fn collect(mut self: Box<Self>) -> BoxFuture<'static, Result<Outputs>> {
        // On a task of its own, so that a caller who leaves cannot cut it half way.
        let (collected, returns) =
            (tokio::spawn(self.bring_back()), self.session.lease.record.returns.clone());
        Box::pin(async { collected.await?.map(|()| Outputs(returns)) })
    }

    fn abandon(&mut self) -> BoxFuture<'_, Result<bool>> {
        Box::pin(async {
            self.session.link.closed.cancel();
            let mut patience = Patience::new(&self.wall.cluster.settings);
            collection::reconnect(&self.session.lease, &mut patience).await?.ask(&Request::Survivors).await
        })
    }
}

impl Drop for InPod {
    fn drop(&mut self) {
        match (self.has_work, self.contrat.is_by_a_person) {
            (false, _) => {}
            (true, false) => self.session.link.closed.cancel(),
            (true, true) => drop(Handle::try_current().map(|runtime| runtime.spawn(self.bring_back()))),
        }
    }
}

/// A person's launch in the pod of a cycle. It uses that cycle's door, and that cycle brings its changes back.
struct Joined {
    contrat: ContratDeLancement,
    session: Arc<Session>,
}

impl Staged for Joined {
    fn run<'a>(
        &'a mut self,
        _: Option<&'a DoorAccess>,
        cancel: &'a CancellationToken,
        started: oneshot::Sender<Pipes>,
    ) -> BoxFuture<'a, Exit> {
        let mut spec = ProgramSpec { filter: true, ..inside::program_spec(&self.contrat, None) };
        spec.environment = self
            .session
            .environment
            .get()
            .into_iter()
            .flatten()
            .chain(&self.contrat.variables)
            .cloned()
            .collect();
        let run = self.session.run(Run { spec, limits: None, disk_mib: None }, cancel, started);
        Box::pin(async { run.await.unwrap_or_else(Exit::Failed) })
    }

    fn collect(self: Box<Self>) -> BoxFuture<'static, Result<Outputs>> {
        Box::pin(async { Ok(Outputs(Vec::new())) })
    }

    fn abandon(&mut self) -> BoxFuture<'_, Result<bool>> {
        Box::pin(async { Ok(false) })
    }
}
