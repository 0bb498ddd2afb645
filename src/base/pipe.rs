//! Joins this process's standard input and output to a connection.
//! It holds no byte back.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::thread;

/// Returns once `from` has ended. `hang_up` is called when standard input has.
pub fn join_standard_streams<W: Write + Send + 'static>(
    from: impl Read,
    mut to: W,
    hang_up: fn(&W) -> io::Result<()>,
) -> io::Result<()> {
    thread::spawn(move || {
        let _ = pass_on(io::stdin(), &mut to);
        hang_up(&to)
    });
    // Standard output itself would hold bytes back until the end of a line.
    pass_on(from, File::from(io::stdout().as_fd().try_clone_to_owned()?))
}

/// Not `io::copy`, whose `splice` keeps a pipe locked while it waits.
fn pass_on(mut from: impl Read, mut to: impl Write) -> io::Result<()> {
    let mut buffer = vec![0; 1 << 16];
    while let length @ 1.. = from.read(&mut buffer)? {
        to.write_all(&buffer[..length])?;
    }
    Ok(())
}
