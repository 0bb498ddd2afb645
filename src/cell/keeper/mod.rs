//! The keeper: runs one employee's Gateway as that employee, and tells the supervisor how it is.
//! It never needs the supervisor, and never passes on chat text or a token.

mod backoff;
mod board;
mod family;
mod log;
mod monitor;
mod process;
mod uplink;
mod workflow;

use std::fs::File;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use nix::sys::stat::{Mode, umask};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep};

pub use board::last_word;
pub use uplink::supervisor;

use super::lifecycle::require_startable;
use crate::base::text;
use crate::cell::gateway::{Gateway, port};
use crate::host::{Host, Record};
use crate::protocol::{GatewayState, Order};
use backoff::Backoff;
use board::Board;
use family::Family;
use process::Process;

#[derive(Clone, Copy)]
enum Wish {
    Order(Order),
    /// The keeper itself must end.
    Quit,
}

/// Why a Gateway is no longer running.
enum End {
    Asked(Wish),
    /// Another start may do better.
    Fault(String),
    /// Another start would end the same way.
    Misconfigured(String),
}

struct Keeper {
    uid: u32,
    board: Arc<Board>,
    wishes: mpsc::UnboundedReceiver<Wish>,
    family: Family,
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
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let (wish, wishes) = mpsc::unbounded_channel();
        for kind in [SignalKind::terminate(), SignalKind::interrupt(), SignalKind::hangup()] {
            let (mut signals, wish) = (signal(kind)?, wish.clone());
            tokio::spawn(async move { signals.recv().await.map(|()| wish.send(Wish::Quit)) });
        }
        let board = Arc::new(Board::new(&gateway));
        uplink::start(board.clone(), move |order| wish.send(Wish::Order(order)).unwrap_or_default());
        let (family, backoff) = (Family::default(), Backoff::default());
        let mut keeper = Keeper { uid: record.uid, board, wishes, family, backoff, has_started: false };
        keeper.keep().await;
        keeper.board.flush();
        Ok(())
    })
}

impl Keeper {
    async fn keep(&mut self) {
        let mut wish = Wish::Order(Order::Start);
        loop {
            // Orders that came during a long stop: the last one stands, unless the keeper must end.
            while !matches!(wish, Wish::Quit)
                && let Ok(later) = self.wishes.try_recv()
            {
                wish = later;
            }
            wish = match wish {
                Wish::Quit => return self.board.enter(GatewayState::Stopped, None),
                Wish::Order(Order::Stop) => self.rest(GatewayState::Stopped, None).await,
                Wish::Order(Order::Start | Order::Restart) => self.keep_running().await,
            };
        }
    }

    /// Starts the Gateway again after each fault, until a wish comes or there is no hope.
    async fn keep_running(&mut self) -> Wish {
        self.backoff = Backoff::default();
        loop {
            let began = Instant::now();
            let cause = match self.run_once().await {
                End::Asked(wish) => return wish,
                End::Misconfigured(cause) => return self.rest(GatewayState::Down, Some(cause)).await,
                End::Fault(cause) => cause,
            };
            let Some(pause) = self.backoff.after_fault(began.elapsed()) else {
                let detail =
                    format!("{cause}; gave up after {} tries, restart it once that is fixed", backoff::TRIES);
                return self.rest(GatewayState::Down, Some(detail)).await;
            };
            let detail = format!("{cause}; next try in {}", text::duration(pause.as_secs() as i64));
            self.board.enter(GatewayState::BackOff, Some(detail));
            tokio::select! {
                () = sleep(pause) => {}
                Some(wish) = self.wishes.recv() => return wish,
            }
        }
    }

    async fn run_once(&mut self) -> End {
        // A keeper that was killed may have left its Gateway behind.
        self.sweep().await;
        let gateway = match self.gateway() {
            Ok(gateway) => gateway,
            Err(error) => return End::Misconfigured(format!("{error:#}")),
        };
        if let Some(holder) = port::holder(gateway.port) {
            return End::Fault(format!("port {} is held by {holder}", gateway.port));
        }
        let turn = tokio::select! {
            turn = gateway.turn_to_start() => match turn {
                Ok(turn) => turn,
                Err(error) => return End::Fault(format!("{error:#}")),
            },
            wish = interruption(&mut self.wishes) => return End::Asked(wish),
        };
        workflow::link_the_first(&gateway).await;
        let mut process = match Process::start(&gateway, &self.board) {
            Ok(process) => process,
            Err(error) => return End::Misconfigured(format!("{error:#}")),
        };
        let is_restart = std::mem::replace(&mut self.has_started, true);
        self.board.change(|report| {
            report.pid = Some(process.pid);
            report.restarts += u32::from(is_restart);
        });
        self.board.enter(GatewayState::Starting, None);

        let pid = process.pid;
        let end = tokio::select! {
            end = process.exit() => end,
            cause = monitor::watch(&gateway, &self.board, turn) => End::Fault(cause),
            wish = interruption(&mut self.wishes) => End::Asked(wish),
            never = self.family.follow(pid, &self.board) => match never {},
        };
        if process.is_running() {
            self.family.survey(pid);
            self.board.enter(GatewayState::Stopping, None);
            process.stop(&self.board).await;
        }
        self.sweep().await;
        self.board.change(|report| (report.pid, report.up_since, report.memory_bytes) = (None, None, 0));
        end
    }

    /// Read at each start, so that a restart takes up what root has changed.
    fn gateway(&self) -> Result<Gateway> {
        let record = Record::of_uid(self.uid)?;
        // A service manager knows nothing of a failed check, and a Mac starts an agent at each login.
        require_startable(&Host::require()?, &record)?;
        let gateway = Gateway::of(&record)?;
        gateway.prepare().context("the home is not usable")?;
        Ok(gateway)
    }

    async fn sweep(&mut self) {
        let ended = self.family.sweep().await;
        if ended > 0 {
            self.board.log(format!("leftover processes ended: {ended}"));
        }
    }

    async fn rest(&mut self, state: GatewayState, detail: Option<String>) -> Wish {
        self.board.enter(state, detail);
        self.wishes.recv().await.unwrap_or(Wish::Quit)
    }
}

/// The next wish that a running Gateway does not already grant.
async fn interruption(wishes: &mut mpsc::UnboundedReceiver<Wish>) -> Wish {
    loop {
        match wishes.recv().await.unwrap_or(Wish::Quit) {
            Wish::Order(Order::Start) => {}
            wish => return wish,
        }
    }
}
