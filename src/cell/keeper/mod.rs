//! The keeper: runs one employee's Gateway as that employee, and tells the supervisor how it is.
//! It never needs the supervisor, and never passes on chat text or a token.

mod backoff;
mod caps;
mod command;
mod log;
mod monitor;
mod outbox;
mod process;
mod process_tree;
mod uplink;
mod workflow;

use std::fs::File;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use nix::sys::stat::{Mode, umask};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep};

pub use outbox::last_status;
pub use uplink::supervisor;

use super::lifecycle::require_startable;
use super::system::ports;
use crate::base::process::runtime_here;
use crate::base::text;
use crate::cell::gateway::{Gateway, port};
use crate::host::{Host, Record, ServiceManager};
use crate::protocol::{GatewayState, Order};
use backoff::Backoff;
use caps::Caps;
use command::{Command, End};
use outbox::Outbox;
use process::Process;
use process_tree::ProcessTree;

struct Keeper {
    uid: u32,
    outbox: Arc<Outbox>,
    commands: mpsc::UnboundedReceiver<Command>,
    process_tree: ProcessTree,
    backoff: Backoff,
    has_started: bool,
}

/// Runs until SIGTERM, SIGINT or SIGHUP.
pub fn run(record: &Record) -> Result<()> {
    // Whatever the Gateway and its commands write is private, wherever they put it.
    umask(Mode::from_bits_truncate(0o077));
    let gateway = Gateway::of(record)?;
    gateway.prepare()?;
    let lock = File::create(gateway.private("keeper.lock"))?;
    ensure!(
        lock.try_lock().is_ok(),
        "{0} already has a keeper; use `sudo opencomb cell restart {0}`",
        record.name
    );
    runtime_here()?.block_on(async {
        let (sender, commands) = mpsc::unbounded_channel();
        for kind in [SignalKind::terminate(), SignalKind::interrupt(), SignalKind::hangup()] {
            let mut signals = signal(kind)?;
            let sender = sender.clone();
            tokio::spawn(async move { signals.recv().await.map(|()| sender.send(Command::Quit)) });
        }
        let outbox = Arc::new(Outbox::new(&gateway));
        uplink::start(outbox.clone(), move |order| sender.send(Command::Order(order)).unwrap_or_default());
        let mut keeper = Keeper {
            uid: record.uid,
            outbox,
            commands,
            process_tree: ProcessTree::default(),
            backoff: Backoff::default(),
            has_started: false,
        };
        keeper.keep().await;
        keeper.outbox.flush();
        Ok(())
    })
}

impl Keeper {
    async fn keep(&mut self) {
        let mut command = Command::Order(Order::Start);
        loop {
            // Orders that came during a long stop: the last one stands, unless the keeper must end.
            while !matches!(command, Command::Quit)
                && let Ok(later) = self.commands.try_recv()
            {
                command = later;
            }
            command = match command {
                Command::Quit => return self.outbox.enter(GatewayState::Stopped, None),
                Command::Order(Order::Stop) => self.stay_stopped(GatewayState::Stopped, None).await,
                Command::Order(Order::Start | Order::Restart) => self.keep_running().await,
            };
        }
    }

    /// Starts the Gateway again after each fault, until a command comes or there is no hope.
    async fn keep_running(&mut self) -> Command {
        self.backoff = Backoff::default();
        loop {
            let began = Instant::now();
            let cause = match self.run_once().await {
                End::Asked(command) => return command,
                End::Misconfigured(cause) => return self.stay_stopped(GatewayState::Down, Some(cause)).await,
                End::Fault(cause) => cause,
            };
            let Some(pause) = self.backoff.after_fault(began.elapsed()) else {
                let detail =
                    format!("{cause}; gave up after {} tries, restart it once that is fixed", backoff::TRIES);
                return self.stay_stopped(GatewayState::Down, Some(detail)).await;
            };
            let detail = format!("{cause}; next try in {}", text::duration(pause.as_secs() as i64));
            self.outbox.enter(GatewayState::BackOff, Some(detail));
            tokio::select! {
                () = sleep(pause) => {}
                Some(command) = self.commands.recv() => return command,
            }
        }
    }

    async fn run_once(&mut self) -> End {
        // A keeper that was killed may have left its Gateway behind.
        self.sweep().await;
        let (gateway, services) = match self.gateway() {
            Ok(found) => found,
            Err(error) => return End::Misconfigured(format!("{error:#}")),
        };
        // At boot, launchd starts every job at once.
        if services == ServiceManager::Launchd && !ports::are_loaded() {
            self.outbox.enter(GatewayState::Starting, Some("it waits for the port rules".to_owned()));
            tokio::select! {
                () = async { while !ports::are_loaded() { sleep(Duration::from_secs(1)).await } } => {}
                command = interruption(&mut self.commands) => return End::Asked(command),
            }
        }
        // systemd has the kernel enforce them.
        let caps = Caps::of(&gateway.terms).filter(|_| services != ServiceManager::Systemd);
        if let Some(holder) = port::holder(gateway.port) {
            return End::Fault(format!("port {} is held by {holder}", gateway.port));
        }
        let turn = tokio::select! {
            turn = gateway.turn_to_start() => match turn {
                Ok(turn) => turn,
                Err(error) => return End::Fault(format!("{error:#}")),
            },
            command = interruption(&mut self.commands) => return End::Asked(command),
        };
        workflow::link_the_first(&gateway).await;
        let mut process = match Process::start(&gateway, &self.outbox) {
            Ok(process) => process,
            Err(error) => return End::Misconfigured(format!("{error:#}")),
        };
        let is_restart = std::mem::replace(&mut self.has_started, true);
        self.outbox.change(|report| {
            report.pid = Some(process.pid);
            report.restarts += u32::from(is_restart);
        });
        self.outbox.enter(GatewayState::Starting, None);

        let pid = process.pid;
        let end = tokio::select! {
            end = process.exit() => end,
            cause = monitor::watch(&gateway, &self.outbox, turn) => End::Fault(cause),
            command = interruption(&mut self.commands) => End::Asked(command),
            never = self.process_tree.follow(pid, caps, &self.outbox) => match never {},
        };
        if process.is_running() {
            self.process_tree.scan(pid);
            self.outbox.enter(GatewayState::Stopping, None);
            process.stop(&self.outbox).await;
        }
        self.sweep().await;
        self.outbox.change(|report| (report.pid, report.up_since, report.memory_bytes) = (None, None, 0));
        end
    }

    /// Read at each start, so that a restart takes up what root has changed.
    fn gateway(&self) -> Result<(Gateway, ServiceManager)> {
        let record = Record::of_uid(self.uid)?;
        // A service manager knows nothing of a failed check, and a Mac starts an agent at each login.
        let host = Host::require()?;
        require_startable(&host, &record)?;
        let gateway = Gateway::of(&record)?;
        gateway.prepare().context("the home is not usable")?;
        Ok((gateway, host.services))
    }

    async fn sweep(&mut self) {
        let ended = self.process_tree.sweep().await;
        if ended > 0 {
            self.outbox.log(format!("leftover processes ended: {ended}"));
        }
    }

    async fn stay_stopped(&mut self, state: GatewayState, detail: Option<String>) -> Command {
        self.outbox.enter(state, detail);
        self.commands.recv().await.unwrap_or(Command::Quit)
    }
}

/// The next command that a running Gateway does not already satisfy.
async fn interruption(commands: &mut mpsc::UnboundedReceiver<Command>) -> Command {
    loop {
        match commands.recv().await.unwrap_or(Command::Quit) {
            Command::Order(Order::Start) => {}
            command => return command,
        }
    }
}
