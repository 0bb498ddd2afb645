//! Reads a secret from standard input, without showing it on a terminal.

use std::io::{self, IsTerminal, Write};

use anyhow::{Context, Result};
use nix::sys::termios::{LocalFlags, SetArg, tcgetattr, tcsetattr};

use crate::base::{disk, text};

const LARGEST: usize = 64 * 1024;

pub fn read_secret(prompt: &str) -> Result<String> {
    let stdin = io::stdin();
    if !stdin.is_terminal() {
        return disk::read_stream(stdin, LARGEST).context("cannot read standard input");
    }
    let shown = tcgetattr(&stdin)?;
    let mut hidden = shown.clone();
    hidden.local_flags.remove(LocalFlags::ECHO);
    hidden.local_flags.insert(LocalFlags::ECHONL);
    tcsetattr(&stdin, SetArg::TCSANOW, &hidden)?;
    let mut line = String::new();
    let typed = write!(io::stderr(), "{} (hidden): ", text::one_line(prompt))
        .and_then(|()| stdin.read_line(&mut line));
    tcsetattr(&stdin, SetArg::TCSANOW, &shown)?;
    typed?;
    Ok(line)
}
