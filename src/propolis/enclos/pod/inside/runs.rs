//! The agent's hold on the bee's container: it starts programs there, measures them from outside, and ends them.
//! Once that container has ended, nothing can run in the pod again.

use std::collections::HashMap;
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream as StdUnixStream;
use std::pin::pin;
use std::time::Duration;
use std::{env, fs, future, io};

use anyhow::{Context, Result, bail, ensure};
use futures_util::future::OptionFuture;
use parking_lot::Mutex;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::unix::pipe;
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::OnceCell;
use tokio::task::spawn_blocking;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::init;
use crate::base::{disk, text};
use crate::model::vitals::ProcessWork;
use crate::propolis::enclos::contrat::Folder;
use crate::propolis::enclos::exit::Exceeded;
use crate::propolis::enclos::gauge::{self, Gauge, HostGauge};
use crate::propolis::enclos::lifeline::{self, ProgramSpec};
use crate::propolis::enclos::pod::link::Stream;
use crate::propolis::enclos::pod::wire::{self, Ending, Run, SHARED};

const GRACE: Duration = Duration::from_secs(5);
const PATIENCE: Duration = Duration::from_secs(60);
const KILLED: i32 = 137;

pub struct Runs {
    listener: UnixListener,
    init: OnceCell<StdUnixStream>,
    gauge: Mutex<Option<HostGauge>>,
    /// Our ends of each run's standard streams, until the supervisor asks for them.
    pipes: Mutex<Vec<HashMap<usize, OwnedFd>>>,
    pub terminated: CancellationToken,
}

struct Started {
    number: usize,
    lifeline: UnixStream,
    ending: UnixStream,
    gauge: HostGauge,
}

impl Runs {
    pub fn new() -> Result<Self> {
        // Both containers have the same image.
        std::os::unix::fs::symlink(env::current_exe()?, wire::place(SHARED).join("opencomb"))?;
        Ok(Self {
            listener: UnixListener::bind(wire::place(SHARED).join(init::SOCKET))?,
            init: OnceCell::new(),
            gauge: Mutex::default(),
            pipes: Mutex::default(),
            terminated: CancellationToken::new(),
        })
    }

    pub fn has_started_any(&self) -> bool {
        !self.pipes.lock().is_empty()
    }

    pub async fn run(&self, Run { spec, limits, disk_mib }: Run, stream: &mut Stream) -> Result<Ending> {
        let Started { number, mut lifeline, mut ending, gauge } = self.start(spec).await?;
        if limits.is_some() {
            *self.gauge.lock() = Some(gauge.try_clone()?);
        }
        let follow = async {
            wire::answer(stream, Ok(number)).await?;
            let mut exit = pin!(async {
                let mut told = [0; 2];
                match (ending.read_exact(&mut told).await, limits.filter(|_| told[1] == 1)) {
                    (Err(_), _) => Ending::Vanished,
                    (Ok(_), Some(limits)) => Ending::Exceeded(Exceeded::Memory(limits.memory_mib)),
                    (Ok(_), None) => Ending::Code(told[0].into()),
                }
            });
            let asked_to_stop = async {
                match stream.read_u8().await {
                    // The pod's own run lasts until it is collected, or until the link ends.
                    Err(_) if limits.is_some() => future::pending().await,
                    asked => asked,
                }
            };
            let over_limit = OptionFuture::from(limits.map(|limits| gauge::watch(gauge, limits)));
            tokio::select! {
                ending = &mut exit => Ok(ending),
                Some(exceeded) = over_limit => exceeded.map(Ending::Exceeded),
                exceeded = over_disk_limit(disk_mib) => Ok(Ending::Exceeded(exceeded)),
                () = self.terminated.cancelled() => Ok(Ending::Terminated),
                asked = asked_to_stop => {
                    asked?;
                    let _ = lifeline.write_u8(b'T').await;
                    Ok(timeout(GRACE, exit).await.unwrap_or(Ending::Code(KILLED)))
                }
            }
        };
        let ending = follow.await;
        if limits.is_some() {
            self.end();
        }
        ending
    }

    async fn start(&self, mut spec: ProgramSpec) -> Result<Started> {
        // The kernel would count the processes of every pod on the node, since all have one uid.
        spec.processes = u32::MAX;
        spec.environment.extend(env::var("PATH").map(|path| ("PATH".to_owned(), path)));
        let ((far_in, stdin), (stdout, far_out), (stderr, far_err)) = (io::pipe()?, io::pipe()?, io::pipe()?);
        let ((mut lifeline, far_lifeline), (ending, far_ending)) = (socket_pair()?, socket_pair()?);
        lifeline::hand(
            self.init().await?,
            0,
            &[far_in.into(), far_out.into(), far_err.into(), far_lifeline, far_ending],
        )?;
        let entered = async {
            spec.send(&mut lifeline).await?;
            lifeline::take(&lifeline).await
        };
        let Ok((_, handed)) = entered.await else {
            let mut said = Vec::new();
            let _ = timeout(
                GRACE,
                pipe::Receiver::from_owned_fd(stderr.into())?.take(2000).read_to_end(&mut said),
            )
            .await;
            bail!("the program did not start in its pod ({})", text::one_line(text::from_bytes(said).trim()));
        };
        let mut pipes = self.pipes.lock();
        pipes.push([stdin.into(), stdout.into(), stderr.into()].into_iter().enumerate().collect());
        Ok(Started {
            number: pipes.len() - 1,
            lifeline,
            ending,
            gauge: HostGauge::new(0, &mut handed.into_iter())?,
        })
    }

    /// It connects before anything of the bee's runs, and nothing can connect after it.
    async fn init(&self) -> Result<&StdUnixStream> {
        let accept = async || {
            let accepted = timeout(PATIENCE, self.listener.accept()).await;
            let (init, _) = accepted.context("the bee's container did not start in its pod")??;
            fs::remove_file(wire::place(SHARED).join(init::SOCKET))?;
            anyhow::Ok(init.into_std()?)
        };
        self.init.get_or_try_init(accept).await
    }

    pub async fn join_pipe(&self, run: u32, descriptor: usize, mut stream: Stream) -> Result<()> {
        let end = self.pipes.lock().get_mut(run as usize).and_then(|pipes| pipes.remove(&descriptor));
        let end = end.context("it handed nothing over")?;
        match descriptor {
            0 => tokio::io::copy(&mut stream, &mut pipe::Sender::from_owned_fd(end)?).await?,
            _ => tokio::io::copy(&mut pipe::Receiver::from_owned_fd(end)?, &mut stream).await?,
        };
        Ok(stream.shutdown().await?)
    }

    pub async fn census(&self) -> Result<Vec<ProcessWork>> {
        let processes = self.gauge.lock().as_ref().map(Gauge::processes).transpose()?.unwrap_or_default();
        Ok(spawn_blocking(move || processes.census().0).await?)
    }

    /// Ends the bee's container.
    pub fn end(&self) {
        self.init.get().map(|init| init.shutdown(Shutdown::Both));
    }

    /// Fails if a process of the bee's stays.
    pub async fn wait_until_empty(&self, patience: Duration) -> Result<()> {
        let deadline = Instant::now() + patience;
        while !self.gauge.lock().as_mut().map_or(Ok(true), Gauge::is_empty)? {
            ensure!(Instant::now() < deadline, "the bee's processes were killed, and still run in its pod");
            sleep(Duration::from_millis(2)).await;
        }
        Ok(())
    }
}

/// Our end, and the one to hand over.
fn socket_pair() -> Result<(UnixStream, OwnedFd)> {
    let (near, far) = StdUnixStream::pair()?;
    near.set_nonblocking(true)?;
    Ok((UnixStream::from_std(near)?, far.into()))
}

async fn over_disk_limit(mib: Option<u32>) -> Exceeded {
    let Some(mib) = mib else { return future::pending().await };
    let folders = [Folder::Home, Folder::Workspace].map(|folder| wire::place(wire::volume(folder)));
    let mut took = Duration::ZERO;
    loop {
        sleep(disk::pause_after_usage(took)).await;
        let (began, folders) = (Instant::now(), folders.clone());
        if spawn_blocking(move || disk::usage(&folders, None))
            .await
            .is_ok_and(|used| used > u64::from(mib) << 20)
        {
            return Exceeded::Disk(mib);
        }
        took = began.elapsed();
    }
}
