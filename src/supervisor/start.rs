//! Starts a supervisor: takes the ruche's lock, opens the socket and the proxy, and runs the event loop on a thread.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use futures_util::future::join_all;
use nix::libc;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use tokio::runtime::Builder;
use tokio::signal::unix::{SignalKind, signal};
use tokio::task;
use tokio::time::timeout;

use super::confinement::{Confiner, RunFolder};
use super::event_loop::{self, Input};
use super::events::{Event, Fact, NewAlert};
use super::host_survey::{Known, Surveyor};
use super::mailbox::Mailbox;
use super::requests::Services;
use super::state::State;
use super::{cycle, facts, handlers, server, upkeep, workflows};
use crate::base::disk;
use crate::model::alert_subject::AlertSubject;
use crate::propolis::proxy::{Proxy, UpstreamProxies};
use crate::ruche::{Layout, Ruche, SupervisorLock, cannot_write_yet, is_database_damage};

/// The first that the system grants; macOS may stop at the second.
const WANTED_DESCRIPTORS: [u64; 2] = [65536, 10240];

/// Less than a client waits for its greeting.
const RECOVERY_PATIENCE: Duration = Duration::from_secs(8);
/// How long a stop waits for the cluster to remove the last pods. The next supervisor removes any that are left.
const LAST_PODS: Duration = Duration::from_secs(5);

/// A supervisor that runs on threads of this process.
pub struct Supervisor {
    pub socket: PathBuf,
    mailbox: Mailbox,
    thread: JoinHandle<Result<()>>,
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
        let Some(lock) = SupervisorLock::take(&layout)? else { return Ok(None) };
        UpstreamProxies::load(&layout.proxy_variables())?.install();
        let ruche = Ruche::open(layout).or_else(explain_damage)?;
        upkeep::start_traces(ruche.layout.traces(), (ruche.config.logs.rotate_mib.get() as u64) << 20);
        raise_descriptor_limit();
        let runtime = Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
        let entered = runtime.enter();
        let proxy = runtime.block_on(Proxy::listen(ruche.config.proxy.port.get() as u16))?;
        let (folder, listeners) = RunFolder::open(&ruche.layout, run_dir)?;
        let socket = folder.socket();
        let (sender, inputs) = mpsc::channel();
        let events = sender.clone();
        let mailbox = Mailbox::new(move |event| drop(events.send(Input::Event(event))));
        let surveyor = Surveyor::new(mailbox.clone(), folder.is_shared());
        let confiner = Confiner::new(proxy, folder, &ruche.layout)?;
        let mut state = State::new(ruche, confiner, mailbox.clone());
        let hand_ins = recover(&mut state, &surveyor).or_else(explain_damage)?;
        lock.crashed.into_iter().for_each(|pid| mailbox.record(Fact::Alert(crash_alert(pid))));
        // So that the first client finds those cycles ended. A longer hand-in goes on beside the requests.
        let _ = runtime.block_on(timeout(RECOVERY_PATIENCE, join_all(hand_ins)));
        let services = Services {
            jobs: Arc::new(move |job| drop(sender.send(Input::Request(job)))),
            mailbox: mailbox.clone(),
            live: state.live.clone(),
            surveyor: surveyor.clone(),
            soundness: state.soundness.clone(),
        };
        runtime.spawn(server::serve(listeners, state.people.directory.subscribe(), services));
        runtime.spawn(surveyor.keep_refreshing());
        runtime.spawn(state.soundness.clone().keep_checking());
        for kind in [SignalKind::terminate(), SignalKind::interrupt()] {
            let mut signal = signal(kind)?;
            let mailbox = mailbox.clone();
            runtime.spawn(async move { signal.recv().await.map(|()| mailbox.send(Event::Stop)) });
        }
        // Once caught, a hang-up no longer ends the process: losing SSH stops nothing.
        drop(signal(SignalKind::hangup())?);
        drop(entered);
        lock.sign();
        tracing::info!(version = env!("CARGO_PKG_VERSION"), "started");

        let thread = thread::spawn(move || {
            let entered = runtime.enter();
            let cluster = state.confiner.cluster(&state.ruche);
            let outcome = event_loop::run(state, &inputs);
            let _ = runtime.block_on(timeout(LAST_PODS, cluster.settle()));
            drop(entered);
            // Before the connections close, so that whoever asked to stop can start another at once.
            lock.release();
            tracing::info!("stopped");
            runtime.shutdown_background();
            outcome
        });
        Ok(Some(Self { socket, mailbox, thread }))
    }

    /// Returns once it has stopped, on a request or a signal.
    pub fn wait(self) -> Result<()> {
        self.thread.join().map_err(|_| anyhow!("the supervisor failed; see supervisor.log in the ruche"))?
    }

    /// Interrupts the cycles in flight.
    pub fn stop(self) -> Result<()> {
        self.mailbox.send(Event::Stop);
        self.wait()
    }
}

fn explain_damage<T>(error: anyhow::Error) -> Result<T> {
    if is_database_damage(&error) {
        upkeep::damage_report(&error.root_cause().to_string())
    } else {
        Err(error)
    }
}

fn crash_alert(pid: i32) -> NewAlert {
    NewAlert::warning(
        AlertSubject::Supervisor,
        format!(
            "The last supervisor, pid {pid}, did not stop in order: it crashed or was killed, or the host lost power."
        ),
        "Read supervisor.log in the ruche, and the host's own log. The work of its cycles is kept.",
    )
}

/// Mends what the last supervisor left, and learns who may connect. What cannot be committed yet is tried again.
/// Gives the tasks that hand in the cycles that it had in flight.
fn recover(state: &mut State, surveyor: &Surveyor) -> Result<Vec<task::JoinHandle<()>>> {
    disk::remove_folder(&state.ruche.layout.uploads())?;
    let scratch: Vec<_> =
        fs::read_dir(state.ruche.layout.scratch()).into_iter().flatten().flatten().collect();
    if !scratch.is_empty() {
        task::spawn_blocking(move || {
            scratch.iter().for_each(|entry| drop(disk::remove_folder(&entry.path())))
        });
    }
    let pods = state.confiner.cluster(&state.ruche).recover();
    let hand_in = |cut| cycle::hand_in_cut_cycle(&state.ruche, &state.confiner, &state.mailbox, &pods, cut);
    let hand_ins = state.ruche.cycles().running()?.into_iter().map(hand_in).collect();
    if let Err(error) =
        facts::submit(state, Fact::Restarted).and_then(|_| upkeep::resolve_last_words(&state.ruche))
    {
        state.disk.note_failure(&error);
    }
    // Without the Coffre's key no bee flies, and a token that is left unmarked is refused as a key.
    let _ = state.ruche.secrets().mark_login_tokens();
    state.compactions.look_at_all(&state.ruche)?;
    workflows::recover_releases(&state.ruche, &state.confiner.folder, &state.mailbox)?;
    match handlers::take_survey(state, surveyor.survey(Known::of(&state.ruche)?)) {
        Err(error) if cannot_write_yet(&error) => state.disk.note_failure(&error),
        surveyed => surveyed?,
    }
    state.disk.check(&state.ruche, drop);
    Ok(hand_ins)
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
