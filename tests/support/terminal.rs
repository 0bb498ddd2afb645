//! Runs a program in a pseudo-terminal, and reads its screen as a person would.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::time::Instant;

use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::libc;
use nix::poll::{PollFd, PollFlags, poll};
use nix::pty::{Winsize, openpty};

use super::{PATIENCE, wait};

/// Dropping it closes the terminal, as a lost SSH connection does.
pub struct Terminal {
    master: Option<File>,
    parser: vt100::Parser,
    child: Child,
    written: Vec<u8>,
}

impl Terminal {
    pub fn open(mut command: Command, columns: u16, rows: u16) -> Self {
        let pty =
            openpty(&Winsize { ws_row: rows, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 }, None).unwrap();
        for end in [&pty.master, &pty.slave] {
            fcntl(end, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC)).unwrap();
        }
        let slave = || pty.slave.try_clone().unwrap();
        command.env("TERM", "xterm-256color").stdin(slave()).stdout(slave()).stderr(slave());
        // SAFETY: signal, setsid and ioctl are async-signal-safe, and the closure allocates nothing.
        unsafe {
            command.pre_exec(|| {
                // Under nohup the hang-up would be ignored, and ssh would outlive its terminal.
                libc::signal(libc::SIGHUP, libc::SIG_DFL);
                libc::setsid();
                libc::ioctl(0, libc::TIOCSCTTY as _, 0);
                Ok(())
            });
        }
        let child = command.spawn().unwrap();
        Self {
            master: Some(pty.master.into()),
            parser: vt100::Parser::new(rows.try_into().unwrap(), columns.try_into().unwrap(), 0),
            child,
            written: Vec::new(),
        }
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn resize(&mut self, columns: u16, rows: u16) -> &mut Self {
        let size = Winsize { ws_row: rows, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 };
        let master = self.master.as_ref().unwrap().as_raw_fd();
        // SAFETY: the request reads one `Winsize`, which outlives the call.
        assert_eq!(unsafe { libc::ioctl(master, libc::TIOCSWINSZ as _, &size) }, 0);
        self.parser.screen_mut().set_size(rows.try_into().unwrap(), columns.try_into().unwrap());
        self
    }

    #[track_caller]
    pub fn press(&mut self, keys: &str) -> &mut Self {
        let mut master = self.master.as_ref().unwrap().try_clone().unwrap();
        let keys = keys.to_owned();
        wait::within("the program to read its keys", move || master.write_all(keys.as_bytes())).unwrap();
        self
    }

    pub fn paste(&mut self, text: &str) -> &mut Self {
        assert!(self.parser.screen().bracketed_paste(), "the program did not ask for bracketed paste");
        self.press(&format!("\x1b[200~{text}\x1b[201~"))
    }

    /// Waits until the screen shows `text`.
    #[track_caller]
    pub fn sees(&mut self, text: &str) -> &mut Self {
        self.until(text, |screen| screen.contains(text))
    }

    #[track_caller]
    pub fn until(&mut self, what: &str, holds: impl Fn(&str) -> bool) -> &mut Self {
        let deadline = Instant::now() + PATIENCE;
        while self.is_in_a_frame() || !holds(&self.screen()) {
            assert!(self.read(what, deadline), "the program ended before {what:?}:\n{}", self.screen());
        }
        self
    }

    /// Half a frame mixes two screens, and nobody sees it.
    fn is_in_a_frame(&self) -> bool {
        let last = |mark: &[u8]| memchr::memmem::rfind(&self.written, mark);
        last(b"\x1b[?2026h") > last(b"\x1b[?2026l")
    }

    pub fn screen(&self) -> String {
        self.parser.screen().contents()
    }

    /// All that has been read so far, with its escape sequences.
    pub fn written(&self) -> String {
        String::from_utf8_lossy(&self.written).into_owned()
    }

    /// Waits until every process has let go of the terminal, and gives the exit code.
    #[track_caller]
    pub fn exit_code(&mut self) -> Option<i32> {
        let deadline = Instant::now() + PATIENCE;
        while self.read("the program's end", deadline) {}
        assert!(!self.parser.screen().alternate_screen(), "the terminal was not restored");
        wait::exit_of("the program in the terminal", &mut self.child).code()
    }

    #[track_caller]
    fn read(&mut self, what: &str, deadline: Instant) -> bool {
        let mut master = self.master.as_ref().unwrap();
        while poll(&mut [PollFd::new(master.as_fd(), PollFlags::POLLIN)], 1000u16).unwrap_or(0) == 0 {
            assert!(Instant::now() < deadline, "timed out waiting for {what:?} on:\n{}", self.screen());
        }
        assert!(Instant::now() < deadline, "timed out waiting for {what:?} on:\n{}", self.screen());
        let mut bytes = [0; 1 << 16];
        let length = master.read(&mut bytes).unwrap_or(0);
        self.parser.process(&bytes[..length]);
        self.written.extend(&bytes[..length]);
        length > 0
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.master = None;
        if std::thread::panicking() {
            let _ = self.child.kill();
        }
        wait::clean_up(|| {
            wait::exit_of("the program whose terminal was closed", &mut self.child);
        });
    }
}
