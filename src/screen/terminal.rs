//! Takes the terminal, and gives it back as it was, even after a panic.

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Stdout};
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{panic, thread};

use anyhow::{Context, Result, ensure};
use crossterm::event::{DisableBracketedPaste, EnableBracketedPaste};
use crossterm::terminal::{self, Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute};
use ratatui::backend::CrosstermBackend;
use ratatui::{Frame, Terminal};

use super::input::{Input, Keyboard, Sink};

static TAKEN: AtomicBool = AtomicBool::new(false);

pub struct Screen {
    /// Never dropped: its destructor prints to standard error, which panics on a closed terminal.
    terminal: ManuallyDrop<Terminal<CrosstermBackend<BufWriter<Stdout>>>>,
    keyboard: Option<Keyboard>,
    sink: Sink,
}

pub fn require_terminal() -> Result<()> {
    ensure!(
        io::stdin().is_terminal() && io::stdout().is_terminal(),
        "this needs a terminal; over SSH, use `ssh -t`. `opencomb --help` lists the commands for scripts"
    );
    Ok(())
}

impl Screen {
    /// `sink` is called from other threads, for as long as the screen lives.
    pub fn open(sink: impl Fn(Input) + Send + Sync + 'static) -> Result<Self> {
        require_terminal()?;
        let (drawing_thread, report) = (thread::current().id(), panic::take_hook());
        panic::set_hook(Box::new(move |info| {
            if thread::current().id() == drawing_thread {
                give_back();
            }
            report(info);
        }));
        let backend = CrosstermBackend::new(BufWriter::with_capacity(1 << 16, io::stdout()));
        let terminal = ManuallyDrop::new(Terminal::new(backend)?);
        let mut screen = Self { terminal, keyboard: None, sink: Arc::new(sink) };
        screen.take()?;
        Ok(screen)
    }

    /// An error means that the terminal is gone.
    pub fn draw(&mut self, view: impl FnOnce(&mut Frame)) -> io::Result<()> {
        self.terminal.draw(view).map(drop)
    }

    /// Lends the terminal to another program, such as `sudo`.
    pub fn suspend<T>(&mut self, borrower: impl FnOnce() -> T) -> Result<T> {
        self.keyboard = None;
        give_back();
        let outcome = borrower();
        self.take()?;
        Ok(outcome)
    }

    fn take(&mut self) -> Result<()> {
        TAKEN.store(true, Ordering::Relaxed);
        terminal::enable_raw_mode().context("cannot take the terminal")?;
        execute!(io::stdout(), EnterAlternateScreen, EnableBracketedPaste, Clear(ClearType::All))?;
        // Forget the last frame, so that the next one is drawn whole.
        self.terminal.swap_buffers();
        let size = self.terminal.size()?;
        (self.sink)(Input::Resize(size.width, size.height));
        self.keyboard = Some(Keyboard::start(self.sink.clone())?);
        Ok(())
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        give_back();
        self.keyboard = None;
    }
}

fn give_back() {
    if TAKEN.swap(false, Ordering::Relaxed) {
        let _ = execute!(io::stdout(), DisableBracketedPaste, LeaveAlternateScreen, cursor::Show);
        let _ = terminal::disable_raw_mode();
    }
}

/// Closes this process's hold on its terminal, so that SSH can end while the process goes on.
pub fn let_go() -> Result<()> {
    let null = File::options().read(true).write(true).open("/dev/null")?;
    // A parked reader would spin on the end of /dev/null, so its pipe stays.
    if io::stdin().is_terminal() {
        nix::unistd::dup2_stdin(&null)?;
    }
    nix::unistd::dup2_stdout(&null)?;
    Ok(nix::unistd::dup2_stderr(&null)?)
}
