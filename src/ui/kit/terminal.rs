//! Takes the terminal, and gives it back as it was, even after a panic.

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Stdout};
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{panic, thread};

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use crossterm::event::{DisableBracketedPaste, EnableBracketedPaste};
use crossterm::style::Print;
use crossterm::terminal::{
    self, BeginSynchronizedUpdate, Clear, ClearType, EndSynchronizedUpdate, EnterAlternateScreen,
    LeaveAlternateScreen,
};
use crossterm::{cursor, execute, queue};
use ratatui::backend::CrosstermBackend;
use ratatui::buffer::Buffer;
use ratatui::{Frame, Terminal};

use super::foreground::Foreground;
use super::input::{Input, Keyboard, Sink};
use crate::base::text;

/// Clicks and the wheel. crossterm's own command also asks for every movement, which is a flood over SSH.
const MOUSE_ON: &str = "\x1b[?1000h\x1b[?1006h";
const MOUSE_OFF: &str = "\x1b[?1006l\x1b[?1000l";

static TAKEN: AtomicBool = AtomicBool::new(false);

pub struct Screen {
    /// Never dropped: its destructor prints to standard error, which panics on a closed terminal.
    terminal: ManuallyDrop<Terminal<CrosstermBackend<BufWriter<Stdout>>>>,
    /// What the terminal shows.
    shown: Buffer,
    mouse: bool,
    /// Nothing, while the terminal is another program's.
    keyboard: Option<Keyboard>,
    sink: Sink,
    was_lent: bool,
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
        let mut screen = Self {
            terminal,
            shown: Buffer::default(),
            mouse: false,
            keyboard: None,
            sink: Arc::new(sink),
            was_lent: false,
        };
        screen.take()?;
        Ok(screen)
    }

    /// Writes nothing at all when nothing has changed. An error means that the terminal is gone.
    pub fn draw(&mut self, view: impl FnOnce(&mut Frame)) -> io::Result<()> {
        if self.keyboard.is_none() {
            return Err(io::ErrorKind::BrokenPipe.into());
        }
        self.terminal.autoresize()?;
        view(&mut self.terminal.get_frame());
        let frame = self.terminal.current_buffer_mut();
        if *frame == self.shown {
            frame.reset();
            return Ok(());
        }
        self.shown.clone_from(frame);
        // A frame crosses a slow link in pieces, and a terminal that knows these marks shows it only whole.
        queue!(self.terminal.backend_mut(), BeginSynchronizedUpdate)?;
        self.terminal.flush()?;
        self.terminal.swap_buffers();
        execute!(self.terminal.backend_mut(), EndSynchronizedUpdate)
    }

    pub fn use_mouse(&mut self, wanted: bool) {
        if std::mem::replace(&mut self.mouse, wanted) != wanted {
            send(if wanted { MOUSE_ON } else { MOUSE_OFF });
        }
    }

    /// Asks the terminal to put `text` on its own clipboard (OSC 52), which works over SSH.
    pub fn copy(&self, text: &str) {
        send(&format!("\x1b]52;c;{}\x07", BASE64_STANDARD.encode(text)));
    }

    /// A desktop notification (OSC 9) where the terminal has them, and its bell.
    pub fn notify(&self, message: &str) {
        send(&format!("\x1b]9;OpenComb: {}\x07\x07", text::one_line(message)));
    }

    /// Lends the terminal to another program, such as `sudo` or an editor. If it is gone by the time that the program
    /// ends, the next frame says so.
    pub fn lend<T>(&mut self, borrower: impl FnOnce() -> T) -> T {
        self.release();
        let outcome = borrower();
        let _ = self.take();
        outcome
    }

    /// Gives the terminal to the user's shell until `fg`. False if there is no shell to come back from.
    pub fn suspend(&mut self, foreground: &dyn Foreground) -> bool {
        if !foreground.can_suspend() {
            return false;
        }
        self.release();
        if foreground.suspend() {
            let _ = self.take();
        }
        true
    }

    /// Whether it has been lent or suspended since this was last asked. It sends a `Resize` as it comes back.
    pub(super) fn take_was_lent(&mut self) -> bool {
        std::mem::take(&mut self.was_lent)
    }

    fn release(&mut self) {
        self.keyboard.take().into_iter().for_each(Keyboard::hand_over);
        self.was_lent = true;
        give_back();
    }

    fn take(&mut self) -> Result<()> {
        TAKEN.store(true, Ordering::Relaxed);
        terminal::enable_raw_mode().context("cannot take the terminal")?;
        execute!(
            io::stdout(),
            EnterAlternateScreen,
            EnableBracketedPaste,
            cursor::Hide,
            Clear(ClearType::All)
        )?;
        send(if self.mouse { MOUSE_ON } else { "" });
        // Forget the last frame, so that the next one is drawn whole.
        self.terminal.swap_buffers();
        self.shown = Buffer::default();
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

/// A closed terminal shows at the next frame.
fn send(sequence: &str) {
    let _ = execute!(io::stdout(), Print(sequence));
}

fn give_back() {
    if TAKEN.swap(false, Ordering::Relaxed) {
        let _ = execute!(
            io::stdout(),
            Print(MOUSE_OFF),
            DisableBracketedPaste,
            LeaveAlternateScreen,
            cursor::Show
        );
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

#[cfg(test)]
mod tests {
    use std::io::Read;
    use std::os::fd::AsFd;
    use std::os::unix::process::CommandExt;
    use std::process::Command;

    use nix::poll::{PollFd, PollFlags, poll};
    use nix::pty::openpty;
    use nix::sys::termios::tcgetattr;

    use super::*;

    /// Runs itself again, on a terminal, to panic there.
    #[test]
    fn a_panic_restores_the_terminal() {
        if std::env::var_os("ON_A_TERMINAL").is_some() {
            let mut screen = ManuallyDrop::new(Screen::open(drop).unwrap());
            screen.use_mouse(true);
            return screen.draw(|_| unreachable!("a view went wrong")).unwrap();
        }
        let pty = openpty(None, None).unwrap();
        let (before, end) = (tcgetattr(&pty.slave).unwrap(), || pty.slave.try_clone().unwrap());
        let mut again = Command::new(std::env::current_exe().unwrap());
        again.args(["a_panic_restores_the_terminal", "--nocapture"]).env("ON_A_TERMINAL", "1");
        again.env("RUST_BACKTRACE", "0").stdin(end()).stdout(end()).stderr(end());
        // SAFETY: setsid and ioctl are async-signal-safe, and the closure allocates nothing.
        unsafe {
            again.pre_exec(|| {
                nix::unistd::setsid()?;
                nix::libc::ioctl(0, nix::libc::TIOCSCTTY as _, 0);
                Ok(())
            });
        }
        let mut child = again.spawn().unwrap();

        // Read before the wait: on macOS a process does not end until its terminal is drained.
        let mut master = File::from(pty.master);
        let mut terminal = vt100::Parser::default();
        while !terminal.screen().contents().contains("test result: FAILED") {
            let ready = poll(&mut [PollFd::new(master.as_fd(), PollFlags::POLLIN)], 60_000u16).unwrap();
            assert!(ready > 0, "timed out waiting for the test's result:\n{}", terminal.screen().contents());
            let mut bytes = [0; 4096];
            let length = master.read(&mut bytes).unwrap();
            terminal.process(&bytes[..length]);
        }
        assert_eq!(tcgetattr(&master).unwrap().local_flags, before.local_flags);
        drop(master);
        child.wait().unwrap();
        let screen = terminal.screen();
        assert!(screen.contents().contains("a view went wrong"), "{}", screen.contents());
        assert!(!screen.alternate_screen() && !screen.hide_cursor() && !screen.bracketed_paste());
        assert_eq!(screen.mouse_protocol_mode(), vt100::MouseProtocolMode::None);
    }
}
