//! The console's one connection to the supervisor, which carries its watch, calls, log reads and transfers.
//! Only other threads use it, so the screen never waits for the supervisor.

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
use crate::protocol::{LogPage, LogRead, Position, Request, Snapshot};

const RETRY: Duration = Duration::from_millis(500);
/// Keeps a flood to about thirty frames a second.
const PACE: Duration = Duration::from_millis(30);

pub struct Link {
    connection: Connection,
    calls: Sender<(Ticket, Vec<Request>)>,
    reads: Sender<PageRequest>,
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
        let (reads, queued_reads) = mpsc::channel();
        connection.spawn(move |connection| connection.watch(updates, reconnect));
        connection.spawn(move |connection| connection.serve_calls(&queued_calls));
        connection.spawn(move |connection| connection.serve_reads(&queued_reads));
        Ok((Self { connection, calls, reads }, live))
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

    pub fn read_log(&self, wanted: PageRequest) {
        let _ = self.reads.send(wanted);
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

    fn page(&self, wanted: PageRequest, page: Result<LogPage>) -> Option<()> {
        self.events.send(Event::Page(wanted, page.map_err(|error| format!("{error:#}")))).ok()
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

    fn serve_reads(&self, reads: &Receiver<PageRequest>) -> Option<()> {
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
            if matches!(wanted.at, Position::Tail(1..)) {
                thread::sleep(PACE);
            }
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

    fn wait_for_pages(&self, reads: &Receiver<(Arc<Read>, PageRequest)>) -> Option<()> {
        loop {
            let (read, wanted) = reads.recv().ok()?;
            match read.channel.call(LogRead { log: wanted.log.clone(), at: wanted.at }) {
                Err(_) if read.cancelled.load(Ordering::SeqCst) => {}
                page => self.page(wanted, page)?,
            }
        }
    }
}
