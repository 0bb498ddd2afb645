//! A console's one connection to its supervisor, which carries its watch, calls, log reads and transfers.
//! Only other threads use it, so the screen never waits for the supervisor.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use parking_lot::Mutex;
use serde_json::Value;

use super::context::hosts::Reach;
use super::context::log_window::PageRequest;
use super::event::{Event, HostEvent, Ticket};
use super::task::{self, Task};
use crate::client::{Channel, Client, Watcher};
use crate::protocol::{Call, LogPage, LogRead, LogTails, Position, Request, Role, StatusShow, Tail};

const RETRY: Duration = Duration::from_millis(500);
const LONGEST_RETRY: Duration = Duration::from_secs(15);
/// A host may ban whoever fails to log in several times.
const RETRY_A_LOGIN: Duration = Duration::from_secs(300);
/// How many reads may be on their way to another host at once.
const MOST_READS: usize = 16;
/// Another host is asked for its status this often. It is slow after the next time, and lost after the last.
const BETWEEN_BEATS: Duration = Duration::from_secs(2);
const SLOW: Duration = Duration::from_secs(2);
const LOST: Duration = Duration::from_secs(20);
/// Keeps a flood to about thirty frames a second.
const PACE: Duration = Duration::from_millis(30);
const PACE_OF_TAILS: Duration = Duration::from_millis(100);

pub struct Link {
    connection: Connection,
    calls: Sender<(Ticket, Vec<Request>)>,
    reads: Sender<PageRequest>,
    /// Its threads start with the first pane that shows several logs.
    tails: OnceLock<Sender<Vec<Tail>>>,
}

/// What each thread needs. The watcher replaces the client when it reconnects.
#[derive(Clone)]
struct Connection {
    client: Arc<Mutex<Client>>,
    events: Events,
}

pub type Connect = Box<dyn Fn() -> Result<Client> + Send>;

/// Marks each event with its host.
#[derive(Clone)]
pub struct Events {
    pub host: usize,
    pub is_remote: bool,
    pub sender: Sender<HostEvent>,
}

impl Events {
    /// Nothing, once the console has closed.
    pub fn send(&self, event: Event) -> Option<()> {
        self.sender.send(HostEvent::Of(self.host, event)).ok()
    }

    /// Tries until it succeeds, and says why it has not. Nothing, once the console has closed.
    pub fn keep_trying<T>(&self, attempt: impl Fn() -> Result<T>) -> Option<T> {
        let mut pause = RETRY;
        loop {
            let reason = match attempt() {
                Ok(outcome) => return Some(outcome),
                Err(error) => format!("{error:#}"),
            };
            let is_refused = self.is_remote && reason.contains("Permission denied");
            self.send(Event::Lost(Some(reason)))?;
            thread::sleep(if is_refused { RETRY_A_LOGIN } else { pause });
            pause = if self.is_remote { LONGEST_RETRY.min(pause * 2) } else { RETRY };
        }
    }
}

/// A read of a log, which waits for as long as the log is silent.
struct Read {
    channel: Channel,
    cancelled: AtomicBool,
}

/// What such a read asks for. Each replaces the last one of its kind.
trait Wanted: Send + 'static {
    type Call: Call + Into<Request>;

    fn call(&self) -> Option<Self::Call>;
    /// How long to let lines gather first.
    fn pause(&self) -> Duration;
    fn answered(self, reply: Result<<Self::Call as Call>::Reply, String>) -> Event;
}

impl Wanted for PageRequest {
    type Call = LogRead;

    fn call(&self) -> Option<LogRead> {
        Some(LogRead { log: self.log.clone(), at: self.at })
    }

    fn pause(&self) -> Duration {
        if matches!(self.at, Position::Tail(1..)) { PACE } else { Duration::ZERO }
    }

    fn answered(self, page: Result<LogPage, String>) -> Event {
        Event::Page(self, page)
    }
}

impl Wanted for Vec<Tail> {
    type Call = LogTails;

    fn call(&self) -> Option<LogTails> {
        (!self.is_empty()).then(|| LogTails { tails: self.clone() })
    }

    fn pause(&self) -> Duration {
        if self.iter().all(|tail| tail.from > 0) { PACE_OF_TAILS } else { Duration::ZERO }
    }

    fn answered(self, pages: Result<Vec<LogPage>, String>) -> Event {
        Event::Tails(self, pages)
    }
}

impl Link {
    pub fn new(client: Client, events: Events) -> Self {
        let connection = Connection { client: Arc::new(Mutex::new(client)), events };
        let (calls, queued_calls) = mpsc::channel();
        connection.spawn(move |connection| connection.serve_calls(&queued_calls));
        let reads = connection.reader();
        Self { connection, calls, reads, tails: OnceLock::new() }
    }

    /// `reconnect` is called only once the supervisor is lost.
    pub fn follow(&self, updates: Watcher, reconnect: Connect) {
        self.connection.spawn(move |connection| connection.watch(updates, &reconnect));
        if self.connection.events.is_remote {
            self.connection.spawn(Connection::check_pace);
        }
    }

    pub fn call(&self, ticket: Ticket, requests: Vec<Request>) {
        let _ = self.calls.send((ticket, requests));
    }

    pub fn start(&self, ticket: Ticket, task: Task) {
        self.connection.spawn(move |connection| {
            let report = |line| connection.events.send(Event::Progress(ticket, line)).unwrap_or_default();
            connection.answer(ticket, task.run(&connection.client(), report))
        });
    }

    /// For work on the screen's thread, while the terminal is lent.
    pub fn client(&self) -> Client {
        self.connection.client()
    }

    pub fn read_log(&self, wanted: PageRequest) {
        let _ = self.reads.send(wanted);
    }

    pub fn read_tails(&self, wanted: Vec<Tail>) {
        let _ = self.tails.get_or_init(|| self.connection.reader()).send(wanted);
    }
}

/// A console that hosts the supervisor leaves a process behind, which must not keep her logins to other hosts.
impl Drop for Link {
    fn drop(&mut self) {
        self.client().hang_up();
    }
}

/// Each of these gives nothing, and so ends its thread, once the console has closed.
impl Connection {
    fn spawn(&self, work: impl FnOnce(&Self) -> Option<()> + Send + 'static) {
        let connection = self.clone();
        thread::spawn(move || work(&connection));
    }

    fn client(&self) -> Client {
        self.client.lock().clone()
    }

    fn answer(&self, ticket: Ticket, outcome: Result<Value>) -> Option<()> {
        self.events.send(Event::Answer(ticket, outcome.map_err(|error| format!("{error:#}"))))
    }

    fn page<W: Wanted>(&self, wanted: W, page: Result<<W::Call as Call>::Reply>) -> Option<()> {
        self.events.send(wanted.answered(page.map_err(|error| format!("{error:#}"))))
    }

    fn reader<W: Wanted>(&self) -> Sender<W> {
        let (reads, queued_reads) = mpsc::channel();
        self.spawn(move |connection| connection.serve_reads(&queued_reads));
        reads
    }

    fn watch(&self, mut updates: Watcher, reconnect: &Connect) -> Option<()> {
        loop {
            let error = loop {
                let update = match updates.next_update() {
                    Ok(update) => update,
                    Err(error) => break error,
                };
                let (receipt, taken) = mpsc::sync_channel(0);
                self.events.send(Event::Live(Box::new(update), Some(receipt)))?;
                let _ = taken.recv();
            };
            self.events.send(Event::Lost(self.client().is_open().then(|| format!("{error:#}"))))?;
            thread::sleep(RETRY);
            // Only an update that is understood shows that it is back.
            let back = || {
                let client = reconnect()?;
                let updates = Watcher::start(&client)?;
                Ok((updates.next_update()?, updates, client))
            };
            let (first, client);
            (first, updates, client) = self.events.keep_trying(back)?;
            let welcome = client.welcome.clone();
            *self.client.lock() = client;
            self.events.send(Event::Welcomed(welcome))?;
            self.events.send(Event::Live(Box::new(first), None))?;
        }
    }

    /// A link that is cut closes nothing, so only a question shows it.
    fn check_pace(&self) -> Option<()> {
        let ((ask, asked), (answer, answered)) = (mpsc::channel::<Client>(), mpsc::channel());
        thread::spawn(move || {
            asked.iter().try_for_each(|client| answer.send(client.call(StatusShow).map(drop)))
        });
        loop {
            let (client, began) = (self.client(), Instant::now());
            ask.send(client.clone()).ok()?;
            if answered.recv_timeout(SLOW).is_err() {
                self.events.send(Event::Reach(Reach::Slow))?;
                if answered.recv_timeout(LOST - SLOW).is_err() {
                    client.hang_up();
                    let _ = answered.recv();
                }
            }
            if client.is_open() {
                let trip = began.elapsed();
                self.events.send(Event::Reach(if trip < SLOW {
                    Reach::Up(Some(trip))
                } else {
                    Reach::Slow
                }))?;
            }
            thread::sleep(BETWEEN_BEATS);
        }
    }

    /// A read of another host is sent without waiting for the one before, or moving down a list would queue a round
    /// trip for each row.
    fn serve_calls(&self, calls: &Receiver<(Ticket, Vec<Request>)>) -> Option<()> {
        type Answer = Box<dyn FnOnce() -> Result<Value> + Send>;
        let (in_order, answers) = mpsc::sync_channel::<(Ticket, Answer)>(MOST_READS);
        if self.events.is_remote {
            self.spawn(move |connection| {
                answers.iter().try_for_each(|(ticket, answer)| connection.answer(ticket, answer()))
            });
        }
        loop {
            let (ticket, requests) = calls.recv().ok()?;
            let client = self.client();
            let call = || requests.iter().try_fold(Value::Null, |_, request| task::send(&client, request));
            match &requests[..] {
                _ if !self.events.is_remote => self.answer(ticket, call())?,
                [read] if Role::OnCall.may(read.right(), true) => {
                    let sent = client.channel().and_then(|channel| channel.send(read).map(|()| channel));
                    in_order.send((ticket, Box::new(|| sent?.receive()))).ok()?;
                }
                _ => {
                    let outcome = call();
                    in_order.send((ticket, Box::new(|| outcome))).ok()?;
                }
            }
        }
    }

    fn serve_reads<W: Wanted>(&self, reads: &Receiver<W>) -> Option<()> {
        // One lasting thread waits for every page: a new thread for each would leave memory in ever more arenas.
        let (started, waiting) = mpsc::channel();
        self.spawn(move |connection| connection.wait_for_pages(&waiting));
        let mut current: Option<Arc<Read>> = None;
        loop {
            let next = reads.recv();
            if let Some(read) = current.take() {
                read.cancelled.store(true, Ordering::SeqCst);
                read.channel.close();
            }
            let wanted = next.ok()?;
            thread::sleep(wanted.pause());
            let wanted = reads.try_iter().last().unwrap_or(wanted);
            match self.client().channel() {
                Ok(channel) => {
                    let read = current.insert(Arc::new(Read { channel, cancelled: AtomicBool::new(false) }));
                    started.send((read.clone(), wanted)).ok()?;
                }
                Err(error) => self.page(wanted, Err(error))?,
            }
        }
    }

    fn wait_for_pages<W: Wanted>(&self, reads: &Receiver<(Arc<Read>, W)>) -> Option<()> {
        loop {
            let (read, wanted) = reads.recv().ok()?;
            let Some(call) = wanted.call() else { continue };
            match read.channel.call(call) {
                Err(_) if read.cancelled.load(Ordering::SeqCst) => {}
                page => self.page(wanted, page)?,
            }
        }
    }
}
