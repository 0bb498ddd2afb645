//! What an enclos uses, and what each system's gauge does to find that out.
//! It reads nothing itself.

use std::os::fd::OwnedFd;
use std::time::Duration;

use anyhow::Result;

use super::processes::Processes;
use crate::propolis::enclos::contrat::Limits;
use crate::propolis::enclos::exit::Exceeded;

/// The time between two looks at an enclos.
pub const INTERVAL: Duration = Duration::from_millis(100);

pub trait Gauge: Sized + Send + 'static {
    /// `leader` is the wall's process, and `handed` starts with what `handles` opened inside.
    fn new(leader: u32, handed: &mut impl Iterator<Item = OwnedFd>) -> Result<Self>;

    fn try_clone(&self) -> Result<Self>;

    fn processes(&self) -> Result<Processes>;

    /// Whether none of the program's processes is left.
    fn is_empty(&mut self) -> Result<bool>;

    /// A quick look that never waits. False means that nothing has changed since the last one.
    fn may_have_changed(&mut self) -> bool;

    /// It may block, and may stop counting once a limit is passed.
    fn measure(&self, limits: Limits) -> Result<Usage>;
}

#[derive(Clone, Copy, Debug)]
pub struct Usage {
    pub tasks: u64,
    pub bytes: u64,
}

impl Limits {
    pub(super) fn most_bytes(self) -> u64 {
        u64::from(self.memory_mib) << 20
    }
}

impl Usage {
    pub fn over(self, limits: Limits) -> Option<Exceeded> {
        if self.tasks > limits.processes.into() {
            return Some(Exceeded::Processes(limits.processes));
        }
        (self.bytes > limits.most_bytes()).then_some(Exceeded::Memory(limits.memory_mib))
    }
}
