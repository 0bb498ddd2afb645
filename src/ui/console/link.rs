//! Talks to the supervisor from other threads, so that the screen never waits for it.

use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use serde_json::Value;

use super::errands;
use super::event::{Errand, Event, LogAsk, Purpose};
use crate::client::{Channel, Client};
use crate::protocol::{LogRead, Position, Request, Snapshot, Watch, Welcome};

const RETRY: Duration = Duration::from_millis(500);
/// Keeps a flood to about thirty frames a second.
const PACE: Duration = Duration::from_millis(30);

pub type Connector = Arc<dyn Fn() -> Result<Client> + Send + Sync>;

type Worker = Box<dyn FnOnce(&Connector, &Sender<Event>) -> Option<()> + Send>;

pub struct Link {
    calls: Sender<(Vec<Request>, Purpose)>,
    reads: Sender<LogAsk>,
    connector: Connector,
    events: Sender<Event>,
    /// The connection of the read that waits, if one does.
    reading: Arc<Mutex<Option<Arc<Channel>>>>,
}

impl Link {
    pub fn open(connector: Connector, events: Sender<Event>) -> Result<(Self, Welcome, Snapshot)> {
        let client = connector()?;
        let watcher = client.channel()?;
        watcher.send(&Request::from(Watch))?;
        let (welcome, live) = (client.welcome, watcher.receive()?);
        let ((calls, called), (reads, asked)) = (mpsc::channel(), mpsc::channel());
        let link = Self {
            calls,
            reads,
            reading: Arc::default(),
            connector: connector.clone(),
            events: events.clone(),
        };
        let spawn = |work: Worker| {
            let (connector, events) = (connector.clone(), events.clone());
            thread::spawn(move || work(&connector, &events));
        };
        let reading = link.reading.clone();
        spawn(Box::new(move |connector, events| watch(watcher, connector, events)));
        spawn(Box::new(move |connector, events| serve_calls(&called, connector, events)));
        spawn(Box::new(move |connector, events| serve_reads(&asked, &reading, connector, events)));
        Ok((link, welcome, live))
    }

    pub fn call(&self, requests: Vec<Request>, purpose: Purpose) {
        let _ = self.calls.send((requests, purpose));
    }

    pub fn start(&self, errand: Errand, purpose: Purpose) {
        let (connector, events) = (self.connector.clone(), self.events.clone());
        thread::spawn(move || {
            let outcome = connector().and_then(|client| errands::run(errand, &client));
            let _ = events.send(Event::Answer(purpose, outcome.map_err(|error| format!("{error:#}"))));
        });
    }

    pub fn read_log(&self, ask: LogAsk) {
        let mut reading = self.reading.lock().unwrap_or_else(PoisonError::into_inner);
        let _ = reading.take().map(|waiting| waiting.close());
        let _ = self.reads.send(ask);
    }
}

fn watch(mut channel: Channel, connector: &Connector, events: &Sender<Event>) -> Option<()> {
    loop {
        while let Ok(update) = channel.receive() {
            let (receipt, taken) = mpsc::sync_channel(0);
            events.send(Event::Live(update, Some(receipt))).ok()?;
            let _ = taken.recv();
        }
        channel = loop {
            events.send(Event::Lost).ok()?;
            thread::sleep(RETRY);
            if let Ok(client) = connector()
                && let Ok(channel) = client.channel()
                && channel.send(&Request::from(Watch)).is_ok()
            {
                events.send(Event::Welcomed(client.welcome.clone())).ok()?;
                break channel;
            }
        };
    }
}

fn serve_calls(
    calls: &mpsc::Receiver<(Vec<Request>, Purpose)>,
    connector: &Connector,
    events: &Sender<Event>,
) -> Option<()> {
    loop {
        let (requests, purpose) = calls.recv().ok()?;
        let outcome = connector().and_then(|client| client.channel()).and_then(|channel| {
            requests
                .iter()
                .try_fold(Value::Null, |_, request| channel.send(request).and_then(|()| channel.receive()))
        });
        events.send(Event::Answer(purpose, outcome.map_err(|error| format!("{error:#}")))).ok()?;
    }
}

fn serve_reads(
    asks: &mpsc::Receiver<LogAsk>,
    reading: &Mutex<Option<Arc<Channel>>>,
    connector: &Connector,
    events: &Sender<Event>,
) -> Option<()> {
    let lock = || reading.lock().unwrap_or_else(PoisonError::into_inner);
    loop {
        let mut ask = asks.recv().ok()?;
        if matches!(ask.at, Position::Tail(1..)) {
            thread::sleep(PACE);
        }
        let channel = connector().and_then(|client| client.channel()).map(Arc::new);
        // Under the lock, a newer ask is either taken here or finds this connection to cut.
        let mut slot = lock();
        ask = asks.try_iter().last().unwrap_or(ask);
        *slot = channel.as_ref().ok().cloned();
        drop(slot);
        let page = channel.and_then(|channel| channel.call(LogRead { log: ask.log.clone(), at: ask.at }));
        let cut = lock().take().is_none();
        if !cut || page.is_ok() {
            events.send(Event::Page(ask, page.map_err(|error| format!("{error:#}")))).ok()?;
        }
    }
}
