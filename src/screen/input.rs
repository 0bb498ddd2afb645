//! Reads the keyboard, and notices when the terminal goes away.

use std::io::{self, IsTerminal};
use std::os::fd::{AsFd, OwnedFd};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::Result;
use crossterm::event::{self, Event, KeyEvent, KeyEventKind};
use nix::poll::{PollFd, PollFlags, poll};

const PATIENCE: Duration = Duration::from_millis(100);

#[derive(Clone, Debug)]
pub enum Input {
    Key(KeyEvent),
    /// Pasted text, with Unix line ends. It must never be read as keys.
    Paste(String),
    Resize(u16, u16),
    /// The terminal is gone: stop drawing and drop the `Screen`.
    Closed,
}

pub(super) type Sink = Arc<dyn Fn(Input) + Send + Sync>;

/// Sends input to a sink until it is dropped.
pub(super) struct Keyboard {
    stop: Arc<AtomicBool>,
    watcher: Option<JoinHandle<()>>,
}

impl Keyboard {
    pub(super) fn start(sink: Sink) -> Result<Self> {
        let stop = Arc::new(AtomicBool::new(false));
        let terminal = io::stdin().as_fd().try_clone_to_owned()?;
        let reader = thread::spawn({
            let (stop, sink) = (stop.clone(), sink.clone());
            move || read(&stop, &sink)
        });
        let watcher = thread::spawn({
            let stop = stop.clone();
            move || watch(&terminal, &reader, &stop, &sink)
        });
        Ok(Self { stop, watcher: Some(watcher) })
    }
}

impl Drop for Keyboard {
    /// Waits for the reader, or it would take keys meant for the next program.
    fn drop(&mut self) {
        self.stop.store(true, Ordering::Relaxed);
        let _ = self.watcher.take().map(JoinHandle::join);
    }
}

fn read(stop: &AtomicBool, sink: &Sink) {
    while !stop.load(Ordering::Relaxed) {
        match event::poll(PATIENCE).and_then(|ready| ready.then(event::read).transpose()) {
            Ok(Some(Event::Key(key))) if key.kind != KeyEventKind::Release => sink(Input::Key(key)),
            Ok(Some(Event::Paste(text))) => {
                sink(Input::Paste(text.replace("\r\n", "\n").replace('\r', "\n")))
            }
            Ok(Some(Event::Resize(width, height))) => sink(Input::Resize(width, height)),
            Ok(_) => {}
            Err(_) => return sink(Input::Closed),
        }
    }
}

/// crossterm retries for ever on a closed terminal, so the hang-up is seen here, outside its reader.
fn watch(terminal: &OwnedFd, reader: &JoinHandle<()>, stop: &AtomicBool, sink: &Sink) {
    while !stop.load(Ordering::Relaxed) {
        if hung_up(terminal) {
            park_reader();
            return sink(Input::Closed);
        }
    }
    // A reader that is stuck in half an escape sequence is not waited for.
    for _ in 0..40 {
        if reader.is_finished() {
            return;
        }
        thread::sleep(PATIENCE / 20);
    }
    park_reader();
}

fn hung_up(terminal: &OwnedFd) -> bool {
    let mut watched = [PollFd::new(terminal.as_fd(), PollFlags::empty())];
    let _ = poll(&mut watched, PATIENCE.as_millis() as u16);
    let events = watched[0].revents().unwrap_or(PollFlags::empty());
    if events.contains(PollFlags::POLLNVAL) {
        // macOS cannot poll every kind of terminal.
        thread::sleep(PATIENCE);
    }
    events.contains(PollFlags::POLLHUP) || !terminal.is_terminal()
}

/// Swaps standard input for a pipe that never speaks and never ends, where the reader blocks at no cost.
fn park_reader() {
    if let Ok((silent, never_closed)) = io::pipe() {
        let _ = nix::unistd::dup2_stdin(silent);
        std::mem::forget(never_closed);
    }
}
