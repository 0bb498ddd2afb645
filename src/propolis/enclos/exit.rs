//! How a run in an enclos ended.
//! No ending is an error that would skip collection: each is a value.

use std::fmt;

use anyhow::Result;

#[derive(Debug)]
pub enum Exit {
    /// The program's exit code, or 128 plus the signal that killed it.
    Code(i32),
    /// It was cancelled, and then ended with this code.
    Cancelled(i32),
    /// It went over a limit, and was killed.
    Exceeded(Exceeded),
    /// The wall could not be raised, or lost track of the program.
    Failed(anyhow::Error),
}

impl Exit {
    /// As if SIGTERM had reached the program at once.
    pub(super) const CANCELLED_BEFORE_START: Self = Self::Cancelled(143);

    /// For a caller that treats a limit or a broken wall as an error.
    pub fn code(self) -> Result<i32> {
        match self {
            Self::Code(code) | Self::Cancelled(code) => Ok(code),
            Self::Exceeded(exceeded) => Err(exceeded.into()),
            Self::Failed(error) => Err(error),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exceeded {
    Memory(u32),
    Processes(u32),
}

impl fmt::Display for Exceeded {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (what, option) = match self {
            Self::Memory(mib) => (format!("{mib} MiB of memory"), "--memory MIB"),
            Self::Processes(count) => (format!("{count} processes and threads"), "--processes N"),
        };
        write!(
            out,
            "it went over its {what}, and was killed; raise that with `opencomb bee set BEE {option}`"
        )
    }
}

impl std::error::Error for Exceeded {}
