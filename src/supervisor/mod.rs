//! The supervisor: the ruche's only writer, which launches cycles and answers on the control socket.
//! It commits before it acknowledges, and never waits for a client.

mod access;
mod bees;
mod brain_run;
mod briefing;
mod cells;
mod chronicle;
mod confinement;
mod connection;
mod core;
mod desk;
mod dispatch;
mod egress;
mod enclos_run;
mod flight;
mod folding;
mod guard;
mod halt;
mod hearsay;
mod keys;
mod landing;
mod launch;
mod limits;
mod memory;
mod missions;
mod outfit;
mod pager;
mod recovery;
mod repo;
mod retention;
mod room;
mod run_folder;
mod server;
mod snapshot;
mod swarmlet_run;
pub mod swarmlet_runner;
mod swarmlets;
mod tools;
mod traces;
mod traffic;
mod uploads;
mod walls;
mod watchers;
mod wire;
mod workflows;
mod workspace;

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};

use anyhow::{Context, Result, anyhow, ensure};
use nix::libc;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use tokio::runtime::Builder;
use tokio::signal::unix::{SignalKind, signal};

use self::core::{Core, Handle};
use self::run_folder::RunFolder;
use crate::propolis::proxy::Proxy;
use crate::ruche::{Layout, Ruche};

/// The first that the system grants; macOS may stop at the second.
const WANTED_DESCRIPTORS: [u64; 2] = [65536, 10240];

/// A supervisor that runs on threads of this process.
pub struct Supervisor {
    pub socket: PathBuf,
    core: Handle,
    thread: JoinHandle<()>,
}

impl Supervisor {
    /// Nothing, if another supervisor holds the ruche. `run_dir` is a shared host's fixed run folder.
    pub fn start(layout: Layout, run_dir: Option<&Path>) -> Result<Option<Self>> {
        ensure!(
            layout.owner()? == nix::unistd::geteuid().as_raw(),
            "{} belongs to another user; only its owner runs the supervisor",
            layout.root.display()
        );
        keep_descriptors_from_children();
        let lock = File::create(layout.lock())
            .with_context(|| format!("cannot open {}", layout.lock().display()))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => return Ok(None),
            outcome => outcome.context("cannot lock the ruche; keep it on a local disk")?,
        }
        let ruche = Ruche::open(layout)?;
        traces::start(ruche.layout.traces(), (ruche.config.logs.rotate_mib.get() as u64) << 20);
        raise_descriptor_limit();
        let runtime = Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
        let entered = runtime.enter();
        let proxy = runtime.block_on(Proxy::listen(ruche.config.proxy.port.get() as u16))?;
        let (folder, listener) = RunFolder::open(&ruche.layout, run_dir)?;
        let socket = folder.socket();
        let (core, handle) = Core::new(ruche, proxy, folder)?;
        runtime.spawn(server::serve(listener, handle.clone()));
        runtime.spawn(room::watch(handle.clone()));
        for kind in [SignalKind::terminate(), SignalKind::interrupt()] {
            let (mut signal, handle) = (signal(kind)?, handle.clone());
            runtime.spawn(async move { signal.recv().await.map(|()| handle.tell(Core::stop)) });
        }
        // Once caught, a hang-up no longer ends the process: losing SSH stops nothing.
        drop(signal(SignalKind::hangup())?);
        drop(entered);
        tracing::info!(version = env!("CARGO_PKG_VERSION"), "started");

        let thread = thread::spawn(move || {
            let entered = runtime.enter();
            core.run();
            drop(entered);
            // Before the connections close, so that whoever asked to stop can start another at once.
            drop(lock);
            tracing::info!("stopped");
            runtime.shutdown_background();
        });
        Ok(Some(Self { socket, core: handle, thread }))
    }

    /// Returns once it has stopped, on a request or a signal.
    pub fn wait(self) -> Result<()> {
        self.thread.join().map_err(|_| anyhow!("the supervisor failed; see supervisor.log in the ruche"))
    }

    /// Interrupts the cycles in flight.
    pub fn stop(self) -> Result<()> {
        self.core.tell(Core::stop);
        self.wait()
    }
}

/// Whatever started us may have left files open, and no enclos may inherit them.
fn keep_descriptors_from_children() {
    let open = fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    for number in
        open.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).filter(|number| *number > 2)
    {
        // SAFETY: this only sets a flag, and fails harmlessly on a number that has been closed since.
        unsafe { libc::fcntl(number, libc::F_SETFD, libc::FD_CLOEXEC) };
    }
}

/// Each tunnel takes two descriptors, and macOS starts with 256.
fn raise_descriptor_limit() {
    if let Ok((soft, hard)) = getrlimit(Resource::RLIMIT_NOFILE) {
        let granted =
            |wanted: &u64| setrlimit(Resource::RLIMIT_NOFILE, soft.max(hard.min(*wanted)), hard).is_ok();
        let _ = WANTED_DESCRIPTORS.into_iter().find(granted);
    }
}
