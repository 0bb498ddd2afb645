//! Every way for a test to wait. Each has a time limit, and fails with the name of what it waited for.
//! It never waits for ever; `.clippy.toml` refuses the standard calls that would.

#![allow(clippy::disallowed_methods, reason = "this is where they get their limit")]

use std::io::{self, ErrorKind, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::ops::Deref;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Output};
use std::sync::Mutex;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{mem, panic, thread};

use nix::poll::{PollFd, PollFlags, poll};

/// Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(240);
/// A command may wait for several things in turn, as `cell verify` and `mission wait` do.
const COMMAND_PATIENCE: Duration = Duration::from_secs(900);

/// Waits for a state that nothing announces, such as the end of a process.
#[track_caller]
pub fn eventually<T>(what: &str, mut observe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(value) = observe() {
            return value;
        }
        assert!(Instant::now() < deadline, "timed out waiting for {what}");
        thread::sleep(Duration::from_millis(20));
    }
}

/// Makes any blocking call, on a thread that is left behind if it does not return.
#[track_caller]
pub fn within<T: Send + 'static>(what: &str, call: impl FnOnce() -> T + Send + 'static) -> T {
    at_most(PATIENCE, what, call)
}

#[track_caller]
pub fn at_most<T: Send + 'static>(
    limit: Duration,
    what: &str,
    call: impl FnOnce() -> T + Send + 'static,
) -> T {
    let (sender, receiver) = mpsc::channel();
    let worker = thread::spawn(move || drop(sender.send(call())));
    match receiver.recv_timeout(limit) {
        Ok(value) => value,
        Err(RecvTimeoutError::Timeout) => panic!("timed out waiting for {what}"),
        Err(RecvTimeoutError::Disconnected) => panic::resume_unwind(worker.join().unwrap_err()),
    }
}

/// `Command::output`, with a limit.
#[track_caller]
pub fn output(command: &mut Command) -> Output {
    let what = format!("the end of {:?} {:?}", command.get_program(), command.get_args().collect::<Vec<_>>());
    let mut lent = mem::replace(command, Command::new(""));
    let (output, returned) = at_most(COMMAND_PATIENCE, &what, move || (lent.output(), lent));
    *command = returned;
    output.unwrap()
}

/// Gives a child this standard input, and waits for its end.
#[track_caller]
pub fn output_after_input(what: &str, mut child: Child, input: &str) -> Output {
    let input = input.to_owned();
    at_most(COMMAND_PATIENCE, &format!("the end of {what}"), move || {
        // A command that refuses may end before it reads.
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        child.wait_with_output().unwrap()
    })
}

/// `Child::wait`, with a limit.
#[track_caller]
pub fn exit_of(what: &str, child: &mut Child) -> ExitStatus {
    drop(child.stdin.take());
    eventually(&format!("the end of {what}"), || child.try_wait().unwrap())
}

/// Sends SIGKILL, and waits until the child is gone.
#[track_caller]
pub fn kill(child: &mut Child) {
    child.kill().unwrap();
    exit_of("a killed process", child);
}

/// Cleans up in a `Drop`, where a second panic would abort the whole suite.
pub fn clean_up(work: impl FnOnce()) {
    if thread::panicking() {
        drop(panic::catch_unwind(panic::AssertUnwindSafe(work)));
    } else {
        work();
    }
}

#[track_caller]
pub fn connect(socket: impl AsRef<Path>) -> Timed<UnixStream> {
    let socket = socket.as_ref().to_owned();
    let what = format!("the socket {}", socket.display());
    let stream = within(&what, || UnixStream::connect(socket)).unwrap();
    stream.set_write_timeout(Some(PATIENCE)).unwrap();
    Timed::new(&what, stream)
}

/// Connects to `HOST:PORT`.
#[track_caller]
pub fn dial(address: &str) -> Timed<TcpStream> {
    let resolved = address.to_socket_addrs().unwrap().next().unwrap();
    let stream = TcpStream::connect_timeout(&resolved, PATIENCE).unwrap();
    stream.set_write_timeout(Some(PATIENCE)).unwrap();
    Timed::new(&format!("the server at {address}"), stream)
}

/// A socket or pipe whose reads must be over within `PATIENCE` of its last write, or of its opening.
/// A late read panics, because an error could be taken for the end of the stream.
#[derive(Debug)]
pub struct Timed<S> {
    stream: S,
    peer: String,
    deadline: Mutex<Instant>,
}

impl<S> Timed<S> {
    pub fn new(peer: &str, stream: S) -> Self {
        Self::with_limit(PATIENCE, peer, stream)
    }

    pub fn with_limit(limit: Duration, peer: &str, stream: S) -> Self {
        Self { stream, peer: peer.to_owned(), deadline: Mutex::new(Instant::now() + limit) }
    }
}

impl<S> Deref for Timed<S> {
    type Target = S;

    fn deref(&self) -> &S {
        &self.stream
    }
}

impl<S: AsFd> Read for &Timed<S> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let deadline = *self.deadline.lock().unwrap();
            assert!(Instant::now() < deadline, "timed out waiting for bytes from {}", self.peer);
            if poll(&mut [PollFd::new(self.stream.as_fd(), PollFlags::POLLIN)], 100u16)? > 0 {
                return Ok(nix::unistd::read(&self.stream, buffer)?);
            }
        }
    }
}

impl<S: AsFd> Write for &Timed<S> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        *self.deadline.lock().unwrap() = Instant::now() + PATIENCE;
        let written = nix::unistd::write(&self.stream, bytes).map_err(io::Error::from);
        let is_late = written.as_ref().is_err_and(|error| error.kind() == ErrorKind::WouldBlock);
        assert!(!is_late, "timed out waiting for {} to read", self.peer);
        written
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl<S: AsFd> Read for Timed<S> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (&*self).read(buffer)
    }
}

impl<S: AsFd> Write for Timed<S> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        (&*self).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
