//! Reads the keyboard, and notices when the terminal goes away.

use std::io::{self, IsTerminal};
use std::os::fd::{AsFd, OwnedFd};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::Result;
use crossterm::event::{
    self, Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEventKind,
};
use nix::poll::{PollFd, PollFlags, poll};

const PATIENCE: Duration = Duration::from_millis(100);
const HAND_OVER_PATIENCE: Duration = Duration::from_secs(10);
/// The longest silence within one paste that comes as keys.
const PASTE_GAP: Duration = Duration::from_millis(50);
/// The keys that are held back to tell a paste from typing. Past this many, it is a paste.
const LONGEST_BURST: usize = 4096;

#[derive(Clone, Debug)]
pub enum Input {
    Key(KeyEvent),
    /// Pasted text, with Unix line ends. It must never be read as keys.
    Paste(String),
    Mouse(Mouse),
    Resize(u16, u16),
    /// The terminal is gone. The event loop ends on it.
    Closed,
}

#[derive(Clone, Copy, Debug)]
pub enum Mouse {
    Click(u16, u16),
    /// Down is positive.
    Wheel(isize),
}

pub(super) type Sink = Arc<dyn Fn(Input) + Send + Sync>;

/// Sends input to a sink until it is dropped.
pub(super) struct Keyboard {
    stop: Arc<AtomicBool>,
    /// Another program is about to read the terminal.
    handing_over: Arc<AtomicBool>,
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
        let handing_over = Arc::new(AtomicBool::new(false));
        let watcher = thread::spawn({
            let (stop, handing_over) = (stop.clone(), handing_over.clone());
            move || {
                if watch(&terminal, &stop, &sink) {
                    let is_needed = handing_over.load(Ordering::SeqCst);
                    wait_for(&reader, if is_needed { HAND_OVER_PATIENCE } else { 2 * PATIENCE });
                }
            }
        });
        Ok(Self { stop, handing_over, watcher: Some(watcher) })
    }

    /// As dropping it, but with patience for a busy host: parking the reader takes standard input away.
    pub(super) fn hand_over(self) {
        self.handing_over.store(true, Ordering::SeqCst);
    }
}

impl Drop for Keyboard {
    /// Waits for the reader, or it would take keys meant for the next program.
    fn drop(&mut self) {
        self.stop.store(true, Ordering::SeqCst);
        let _ = self.watcher.take().map(JoinHandle::join);
    }
}

fn read(stop: &AtomicBool, sink: &Sink) {
    while !stop.load(Ordering::Relaxed) {
        match burst() {
            Ok(inputs) => inputs.into_iter().for_each(|input| sink(input)),
            Err(_) => return sink(Input::Closed),
        }
    }
}

/// What comes at one moment. A terminal with no bracketed paste sends a paste as keys, which must not fire either.
fn burst() -> io::Result<Vec<Input>> {
    let mut inputs = Vec::new();
    while inputs.len() < LONGEST_BURST
        && event::poll(if inputs.is_empty() { PATIENCE } else { Duration::ZERO })?
    {
        inputs.extend(translate(event::read()?));
    }
    let text = inputs.iter().map(typed).collect::<Option<String>>();
    let is_paste = |text: &String| inputs.len() == LONGEST_BURST || text.trim_end().contains(['\r', '\n']);
    let Some(mut text) = text.filter(is_paste) else { return Ok(inputs) };
    let mut after = None;
    while after.is_none() && event::poll(PASTE_GAP)? {
        let Some(input) = translate(event::read()?) else { continue };
        match typed(&input) {
            Some(character) => text.push(character),
            None => after = Some(input),
        }
    }
    Ok(translate(Event::Paste(text)).into_iter().chain(after).collect())
}

fn translate(event: Event) -> Option<Input> {
    Some(match event {
        Event::Key(key) if key.kind != KeyEventKind::Release => Input::Key(key),
        Event::Paste(text) => Input::Paste(text.replace("\r\n", "\n").replace('\r', "\n")),
        Event::Resize(width, height) => Input::Resize(width, height),
        Event::Mouse(mouse) => Input::Mouse(match mouse.kind {
            MouseEventKind::Down(MouseButton::Left) => Mouse::Click(mouse.column, mouse.row),
            MouseEventKind::ScrollDown => Mouse::Wheel(1),
            MouseEventKind::ScrollUp => Mouse::Wheel(-1),
            _ => return None,
        }),
        _ => return None,
    })
}

/// The character of plain text that a key stands for.
fn typed(input: &Input) -> Option<char> {
    let Input::Key(key) = input else { return None };
    match (key.code, key.modifiers - KeyModifiers::SHIFT) {
        (KeyCode::Char(character), KeyModifiers::NONE) => Some(character),
        (KeyCode::Enter, KeyModifiers::NONE) => Some('\r'),
        (KeyCode::Tab, KeyModifiers::NONE) => Some('\t'),
        (KeyCode::Char('j'), KeyModifiers::CONTROL) => Some('\n'),
        _ => None,
    }
}

/// crossterm retries for ever on a closed terminal, so the hang-up is seen here, outside its reader.
/// Says whether the terminal is still there.
fn watch(terminal: &OwnedFd, stop: &AtomicBool, sink: &Sink) -> bool {
    while !stop.load(Ordering::SeqCst) {
        if hung_up(terminal) {
            park_reader();
            sink(Input::Closed);
            return false;
        }
    }
    true
}

/// A reader that is stuck in half an escape sequence is not waited for.
fn wait_for(reader: &JoinHandle<()>, limit: Duration) {
    let start = Instant::now();
    while !reader.is_finished() {
        if start.elapsed() > limit {
            return park_reader();
        }
        thread::sleep(PATIENCE / 20);
    }
}

fn hung_up(terminal: &OwnedFd) -> bool {
    // macOS reports a hang-up only if it is asked for.
    let mut watched = [PollFd::new(terminal.as_fd(), PollFlags::POLLHUP)];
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
