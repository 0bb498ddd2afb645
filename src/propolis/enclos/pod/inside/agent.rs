//! PID 1 of the agent's container. It serves one supervisor at a time, and holds the pod's files for it.
//! When that supervisor goes, the bee's processes end at once, and the agent waits a stated time for the next.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use parking_lot::Mutex;
use tokio::io::AsyncReadExt;
use tokio::net::{UnixListener, UnixStream};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;
use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout};
use tokio_util::io::SyncIoBridge;
use yamux::Mode;

use super::door::Door;
use super::runs::Runs;
use super::{probe, stream};
use crate::propolis::enclos::contrat::Folder;
use crate::propolis::enclos::pod::changes::{self, Listing};
use crate::propolis::enclos::pod::link::{self, Link, Stream};
use crate::propolis::enclos::pod::wire::{self, PROTOCOL, Request, Welcome};

const END_PATIENCE: Duration = Duration::from_secs(60);
/// For the supervisor that has made the pod, however short the wait for the next one is.
const FIRST_WAIT: Duration = Duration::from_secs(60);
const SURVIVAL: Duration = Duration::from_secs(10);

struct Agent {
    runs: Runs,
    door: Arc<Door>,
    /// Each volume, as it was put.
    listings: Mutex<HashMap<String, Arc<Listing>>>,
    is_held: watch::Sender<bool>,
    is_released: AtomicBool,
    silence: Duration,
}

pub async fn run(wait: Duration, silence: Duration) -> Result<()> {
    let mut termination = signal(SignalKind::terminate())?;
    let agent = Arc::new(Agent {
        runs: Runs::new()?,
        door: Door::listen().await?.into(),
        listings: Mutex::default(),
        is_held: watch::Sender::new(false),
        is_released: false.into(),
        silence,
    });
    let (listener, terminated) = (UnixListener::bind(stream::socket())?, &agent.runs.terminated);
    let mut is_held = agent.is_held.subscribe();
    loop {
        let is_alone = !*is_held.borrow_and_update();
        let wait = if agent.runs.has_started_any() { wait } else { wait.max(FIRST_WAIT) };
        tokio::select! {
            accepted = listener.accept() => drop(tokio::spawn(agent.clone().attend(accepted?.0))),
            _ = is_held.changed() => {}
            _ = termination.recv() => terminated.cancel(),
            () = terminated.cancelled(), if is_alone => return Ok(()),
            () = sleep(wait), if is_alone => return Ok(()),
        }
    }
}

impl Agent {
    async fn attend(self: Arc<Self>, socket: UnixStream) -> Result<()> {
        let (link, mut incoming) = Link::over(socket, Mode::Server);
        let mut first = timeout(self.silence, incoming.recv()).await?.context("no greeting")?;
        let Request::Hello = wire::receive(&mut first).await? else { bail!("no greeting") };
        if self.is_held.send_replace(true) {
            wire::send(&mut first, &Welcome { protocol: PROTOCOL, is_taken: true }).await?;
            return Ok(timeout(self.silence, first.read_u8()).await.map(drop)?);
        }
        let serve = async {
            wire::send(&mut first, &Welcome { protocol: PROTOCOL, is_taken: false }).await?;
            let requests = async {
                while let Some(stream) = incoming.recv().await {
                    tokio::spawn(self.clone().answer(stream, link.clone()));
                }
            };
            tokio::select! {
                _ = link::exchange_heartbeats(first, self.silence) => anyhow::Ok(()),
                () = requests => Ok(()),
            }
        };
        let served = serve.await;
        link.closed.cancel();
        self.runs.end();
        if self.is_released.load(Ordering::Relaxed) {
            self.runs.terminated.cancel();
        }
        self.is_held.send_replace(false);
        served
    }

    async fn answer(self: Arc<Self>, mut stream: Stream, link: Link) -> Result<()> {
        match wire::receive(&mut stream).await? {
            Request::Hello => Ok(()),
            Request::Probe { wall, neighbour } => {
                wire::answer(&mut stream, probe::run(wall, neighbour, &self.door.catcher).await).await
            }
            Request::Put { volume } => self.put(volume, stream).await,
            Request::Run(run) => {
                if !self.runs.has_started_any() {
                    tokio::spawn(
                        link.closed.clone().run_until_cancelled_owned(self.door.clone().serve(link)),
                    );
                }
                let ending = self.runs.run(*run, &mut stream).await;
                wire::answer(&mut stream, ending).await
            }
            Request::Pipe { run, descriptor } => self.runs.join_pipe(run, descriptor, stream).await,
            Request::Census => wire::answer(&mut stream, self.runs.census().await).await,
            Request::Collect(folder) => {
                self.runs.end();
                let staged = self.listings.lock().get(wire::volume(folder)).cloned();
                let staged = self
                    .runs
                    .wait_until_empty(END_PATIENCE)
                    .await
                    .and(staged.context("it handed nothing over"));
                spawn_blocking(move || changes::make_readable(&wire::place(wire::volume(folder)))).await?;
                send(folder, staged, stream).await
            }
            Request::Copy(folder) => send(folder, Ok(Arc::default()), stream).await,
            Request::Survivors => {
                wire::answer(&mut stream, Ok(self.runs.wait_until_empty(SURVIVAL).await.is_err())).await
            }
            Request::Release => {
                self.is_released.store(true, Ordering::Relaxed);
                wire::answer(&mut stream, Ok(())).await
            }
        }
    }

    async fn put(&self, volume: String, stream: Stream) -> Result<()> {
        let (mut stream, place) = (SyncIoBridge::new(stream), wire::place(&volume));
        let (listing, stream) = spawn_blocking(move || {
            let put =
                changes::receive(&mut stream, &place, u64::MAX).and_then(|received| received.apply(&place));
            let whole = |missing: Option<String>| {
                missing.map_or_else(|| changes::list(&place), |missing| bail!("{missing}"))
            };
            (put.and_then(whole), stream)
        })
        .await?;
        let outcome = listing.map(|listing| drop(self.listings.lock().insert(volume, listing.into())));
        wire::answer(&mut stream.into_inner(), outcome).await
    }
}

async fn send(folder: Folder, since: Result<Arc<Listing>>, mut stream: Stream) -> Result<()> {
    let since = match since {
        Ok(since) => wire::answer(&mut stream, Ok(())).await.map(|()| since)?,
        Err(error) => return wire::answer(&mut stream, Err::<(), _>(error)).await,
    };
    let stream = SyncIoBridge::new(stream);
    spawn_blocking(move || changes::send(&wire::place(wire::volume(folder)), &since, stream)).await?.map(drop)
}
