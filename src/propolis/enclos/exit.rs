//! How a run in an enclos ended.
//! No ending is an error that would skip collection: each is a value.

use std::fmt;

use anyhow::Result;
use serde::{Deserialize, Serialize};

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

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Exceeded {
    Memory(u32),
    Processes(u32),
    /// For a wall whose folders are not the ruche's own.
    Disk(u32),
}

impl fmt::Display for Exceeded {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (what, option) = match self {
            Self::Memory(mib) => (format!("{mib} MiB of memory"), "--memory MIB"),
            Self::Processes(count) => (format!("{count} processes and threads"), "--processes N"),
            Self::Disk(mib) => (format!("{mib} MiB of disk"), "--disk MIB"),
        };
        write!(
            out,
            "it went over its {what}, and was killed; raise that with `opencomb bee set BEE {option}`"
        )
    }
}

impl std::error::Error for Exceeded {}

/// A failure of a wall on another machine, which is none of the program's doing.
#[derive(Debug)]
pub struct WallFault {
    pub kind: FaultKind,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FaultKind {
    /// The program never started, and waiting may be enough.
    Busy,
    /// It never started, and will not until a person has mended something.
    Broken,
    /// It was ended, and its work came back.
    Cut,
    /// Its work did not come back.
    Lost,
}

impl WallFault {
    pub(super) fn busy(reason: String) -> Self {
        Self { kind: FaultKind::Busy, reason }
    }

    pub(super) fn broken(reason: String) -> Self {
        Self { kind: FaultKind::Broken, reason }
    }
}

impl FaultKind {
    pub fn of(error: &anyhow::Error) -> Option<Self> {
        error.downcast_ref::<WallFault>().map(|fault| fault.kind)
    }
}

impl fmt::Display for WallFault {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.reason)
    }
}

impl std::error::Error for WallFault {}
