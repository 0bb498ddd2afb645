//! Lends the keyboard and the screen to a program that runs elsewhere, on a terminal of its own.
//! That program never holds this terminal: its keys are copied to it, and what it prints is filtered.

use std::io::{self, Write};
use std::os::fd::AsFd;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};

use anyhow::{Context, Result};
use crossterm::terminal;
use nix::errno::Errno;
use nix::sys::select::{FdSet, select};
use nix::sys::termios::{FlushArg, tcflush};
use nix::sys::time::{TimeVal, TimeValLike};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use super::escapes::EscapeFilter;
use super::foreground::Caught;

/// How soon it notices a new size, a signal, or that it is no longer wanted.
const PATIENCE_MS: i64 = 50;
/// Ctrl-Q, three times in a row: a way out of a program that takes every key and never ends.
const HANG_UP: [u8; 3] = [0x11; 3];

pub enum RawInput {
    Keys(Vec<u8>),
    /// Columns, then rows.
    Resize(u16, u16),
    /// The user has hung up, or the terminal is gone.
    Closed,
}

/// Dropping it gives the terminal back as it was.
pub struct Passthrough {
    filter: EscapeFilter,
    stop: Arc<AtomicBool>,
    reader: Option<JoinHandle<()>>,
}

impl Passthrough {
    /// `sink` is called from another thread, and must not wait.
    pub fn open(sink: impl Fn(RawInput) + Send + 'static) -> Result<Self> {
        let signals = Caught::new(&[SIGHUP, SIGINT, SIGTERM])?;
        terminal::enable_raw_mode().context("cannot take the terminal")?;
        let stop = Arc::new(AtomicBool::new(false));
        let reader = thread::spawn({
            let stop = stop.clone();
            move || {
                read(|| stop.load(Ordering::Relaxed) || signals.has_come(), &sink);
                sink(RawInput::Closed);
            }
        });
        Ok(Self { filter: EscapeFilter::default(), stop, reader: Some(reader) })
    }

    /// Columns, then rows. A terminal that does not know its size gets the usual one.
    pub fn size() -> (u16, u16) {
        let size = terminal::window_size().ok().map(|size| (size.columns, size.rows));
        size.filter(|(columns, rows)| *columns > 0 && *rows > 0).unwrap_or((80, 24))
    }

    pub fn print(&mut self, bytes: &[u8]) -> io::Result<()> {
        write(&self.filter.filter(bytes))
    }
}

impl Drop for Passthrough {
    fn drop(&mut self) {
        let _ = write(&std::mem::take(&mut self.filter).finish());
        self.stop.store(true, Ordering::Relaxed);
        let _ = self.reader.take().map(JoinHandle::join);
        // What was typed for that program must not run on the host.
        let _ = tcflush(io::stdin(), FlushArg::TCIFLUSH);
        let _ = terminal::disable_raw_mode();
    }
}

fn write(text: &str) -> io::Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(text.as_bytes()).and_then(|()| out.flush())
}

fn read(is_over: impl Fn() -> bool, sink: &impl Fn(RawInput)) {
    let (stdin, mut size, mut latest) = (io::stdin(), None, [0; HANG_UP.len()]);
    let mut buffer = [0; 4096];
    while !is_over() {
        // macOS cannot `poll` every kind of terminal.
        let mut readable = FdSet::new();
        readable.insert(stdin.as_fd());
        let ready = select(None, &mut readable, None, None, &mut TimeVal::milliseconds(PATIENCE_MS));
        // Before the keys, so that the command that they end sees the new size.
        let now @ (columns, rows) = Passthrough::size();
        if size.replace(now) != Some(now) {
            sink(RawInput::Resize(columns, rows));
        }
        let keys = match ready.and_then(|ready| match ready {
            0 => Err(Errno::EAGAIN),
            _ => nix::unistd::read(&stdin, &mut buffer),
        }) {
            Ok(length @ 1..) => &buffer[..length],
            Err(Errno::EAGAIN | Errno::EINTR) => continue,
            _ => return,
        };
        for key in keys {
            latest = [latest[1], latest[2], *key];
            if latest == HANG_UP {
                return;
            }
        }
        sink(RawInput::Keys(keys.to_vec()));
    }
}
