//! The client's side of a multiplexed connection: one thread reads it, and sorts its lines by channel.

use std::collections::HashMap;
use std::io::BufReader;
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, OnceLock, Weak};
use std::thread;

use anyhow::{Context, Result};
use parking_lot::Mutex;

use super::transport::{self, CLOSED, Transport};
use crate::protocol::{Frame, WINDOW, WINDOW_STEP};

pub struct Multiplexer {
    writer: Mutex<Writer>,
    /// Until the first channel opens. A console connects and then forks, which no thread survives.
    reader: Mutex<Option<BufReader<UnixStream>>>,
    /// Nothing, once the connection is lost.
    routes: Mutex<Option<HashMap<u64, Route>>>,
}

struct Writer {
    stream: UnixStream,
    last_channel: u64,
}

/// Dropping it ends whatever waits on its channel.
struct Route {
    lines: Sender<String>,
    credits: Sender<()>,
}

pub struct SharedChannel {
    multiplexer: Arc<Multiplexer>,
    /// Given with its first line, since the supervisor must see the numbers rise.
    number: OnceLock<u64>,
    unsent_route: Mutex<Option<Route>>,
    lines: Mutex<Receiver<String>>,
    /// One for each line that may be sent.
    credits: Mutex<Receiver<()>>,
    taken: AtomicUsize,
}

impl Multiplexer {
    pub fn over(stream: BufReader<UnixStream>) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            writer: Mutex::new(Writer { stream: stream.get_ref().try_clone()?, last_channel: 0 }),
            reader: Mutex::new(Some(stream)),
            routes: Mutex::new(Some(HashMap::new())),
        }))
    }

    pub fn open(self: &Arc<Self>) -> SharedChannel {
        if let Some(stream) = self.reader.lock().take() {
            let multiplexer = Arc::downgrade(self);
            thread::spawn(move || read_frames(stream, &multiplexer));
        }
        let (line_sender, lines) = mpsc::channel();
        let (credit_sender, credits) = mpsc::channel();
        let route = Route { lines: line_sender, credits: credit_sender };
        route.allow(WINDOW);
        SharedChannel {
            multiplexer: self.clone(),
            number: OnceLock::new(),
            unsent_route: Mutex::new(Some(route)),
            lines: Mutex::new(lines),
            credits: Mutex::new(credits),
            taken: AtomicUsize::new(0),
        }
    }

    pub fn is_open(&self) -> bool {
        self.routes.lock().is_some()
    }

    /// Fails for what is not a frame.
    fn take(&self, mut frame: String) -> Result<()> {
        let Some((channel, line)) = Frame::find_line(&frame) else {
            self.deliver(&serde_json::from_str(&frame)?);
            return Ok(());
        };
        frame.truncate(line.end);
        frame.drain(..line.start);
        if let Some(route) = self.routes.lock().as_ref().and_then(|routes| routes.get(&channel)) {
            let _ = route.lines.send(frame);
        }
        Ok(())
    }

    fn deliver(&self, frame: &Frame) {
        if let Some(route) = self.routes.lock().as_ref().and_then(|routes| routes.get(&frame.channel)) {
            if let Some(line) = frame.line {
                let _ = route.lines.send(line.get().to_owned());
            }
            if frame.more {
                route.allow(WINDOW_STEP);
            }
        }
        if frame.close {
            self.forget(frame.channel);
        }
    }

    /// Says whether the channel was open.
    fn forget(&self, channel: u64) -> bool {
        self.routes.lock().as_mut().is_some_and(|routes| routes.remove(&channel).is_some())
    }

    fn write(&self, frame: &[u8]) -> Result<()> {
        transport::write(&self.writer.lock().stream, frame)
    }
}

impl Drop for Multiplexer {
    fn drop(&mut self) {
        let _ = self.writer.lock().stream.shutdown(Shutdown::Both);
    }
}

fn read_frames(mut stream: BufReader<UnixStream>, multiplexer: &Weak<Multiplexer>) {
    while let Ok(frame) = transport::read_line(&mut stream)
        && let Some(multiplexer) = multiplexer.upgrade()
        && multiplexer.take(frame).is_ok()
    {}
    if let Some(multiplexer) = multiplexer.upgrade() {
        multiplexer.routes.lock().take();
    }
}

impl Route {
    fn allow(&self, lines: usize) {
        for _ in 0..lines {
            let _ = self.credits.send(());
        }
    }
}

impl Transport for SharedChannel {
    fn send(&self, line: &[u8]) -> Result<()> {
        self.credits.lock().recv().ok().context(CLOSED)?;
        let mut writer = self.multiplexer.writer.lock();
        let mut unsent_route = self.unsent_route.lock();
        if let Some(route) = unsent_route.take() {
            writer.last_channel += 1;
            let number = *self.number.get_or_init(|| writer.last_channel);
            self.multiplexer.routes.lock().as_mut().context(CLOSED)?.insert(number, route);
        }
        drop(unsent_route);
        transport::write(&writer.stream, &Frame::line(*self.number.get().context(CLOSED)?, line))
    }

    fn receive(&self) -> Result<String> {
        let line = self.lines.lock().recv().ok().context(CLOSED)?;
        let taken = self.taken.fetch_add(1, Ordering::Relaxed) + 1;
        if let Some(number) = self.number.get().filter(|_| taken.is_multiple_of(WINDOW_STEP)) {
            // The line is good even if the connection has closed behind it.
            let _ = self.multiplexer.write(&Frame::more(*number));
        }
        Ok(line)
    }

    fn close(&self) {
        self.unsent_route.lock().take();
        if let Some(number) = self.number.get().filter(|number| self.multiplexer.forget(**number)) {
            let _ = self.multiplexer.write(&Frame::close(*number));
        }
    }
}
