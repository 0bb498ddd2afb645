//! The console's one connection to the supervisor, which carries its watch, calls, log reads and transfers.
//! Only other threads use it, so the screen never waits for the supervisor.

use std::cell::OnceCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;
use serde_json::Value;

use super::context::log_window::PageRequest;
use super::event::{Event, Ticket};
use super::task::{self, Task};
use crate::client::{Channel, Client, Watcher};
use crate::protocol::{Call, LogPage, LogRead, LogTails, Position, Request, Snapshot, Tail};

const RETRY: Duration = Duration::from_millis(500);
/// Keeps a flood to about thirty frames a second.
const PACE: Duration = Duration::from_millis(30);
const PACE_OF_TAILS: Duration = Duration::from_millis(100);

pub struct Link {
    connection: Connection,
    calls: Sender<(Ticket, Vec<Request>)>,
    reads: Sender<PageRequest>,
    /// Its threads start with the first pane that shows several logs.
    tails: OnceCell<Sender<Vec<Tail>>>,
}

/// What each thread needs. The watcher replaces the client when it reconnects.
#[derive(Clone)]
struct Connection {
    client: Arc<Mutex<Client>>,
    events: Sender<Event>,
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
    pub fn open(
        client: Client,
        reconnect: impl Fn() -> Result<Client> + Send + 'static,
        events: Sender<Event>,
    ) -> Result<(Self, Snapshot)> {
        let updates = Watcher::start(&client)?;
        let live = updates.first()?;
        let connection = Connection { client: Arc::new(Mutex::new(client)), events };
        let (calls, queued_calls) = mpsc::channel();
        connection.spawn(move |connection| connection.watch(updates, reconnect));
        connection.spawn(move |connection| connection.serve_calls(&queued_calls));
        let reads = connection.reader();
        Ok((Self { connection, calls, reads, tails: OnceCell::new() }, live))
    }

    pub fn call(&self, ticket: Ticket, requests: Vec<Request>) {
        let _ = self.calls.send((ticket, requests));
    }

    pub fn start(&self, ticket: Ticket, task: Task) {
        self.connection.spawn(move |connection| {
            let report = |line| drop(connection.events.send(Event::Progress(ticket, line)));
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
        self.events.send(Event::Answer(ticket, outcome.map_err(|error| format!("{error:#}")))).ok()
    }

    fn page<W: Wanted>(&self, wanted: W, page: Result<<W::Call as Call>::Reply>) -> Option<()> {
        self.events.send(wanted.answered(page.map_err(|error| format!("{error:#}")))).ok()
    }

    fn reader<W: Wanted>(&self) -> Sender<W> {
        let (reads, queued_reads) = mpsc::channel();
        self.spawn(move |connection| connection.serve_reads(&queued_reads));
        reads
    }

    fn watch(&self, mut updates: Watcher, reconnect: impl Fn() -> Result<Client>) -> Option<()> {
        loop {
            while let Ok(update) = updates.next_update() {
                let (receipt, taken) = mpsc::sync_channel(0);
                self.events.send(Event::Live(Box::new(update), Some(receipt))).ok()?;
                let _ = taken.recv();
            }
            updates = loop {
                self.events.send(Event::Lost).ok()?;
                thread::sleep(RETRY);
                if let Ok(client) = reconnect()
                    && let Ok(updates) = Watcher::start(&client)
                {
                    let welcome = client.welcome.clone();
                    *self.client.lock() = client;
                    self.events.send(Event::Welcomed(welcome)).ok()?;
                    break updates;
                }
            };
        }
    }

    fn serve_calls(&self, calls: &Receiver<(Ticket, Vec<Request>)>) -> Option<()> {
        loop {
            let (ticket, requests) = calls.recv().ok()?;
            let client = self.client();
            self.answer(
                ticket,
                requests.iter().try_fold(Value::Null, |_, request| task::send(&client, request)),
            )?;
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
