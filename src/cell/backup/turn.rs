//! One backup, restore or removal runs at a time, and none leaves its files behind: they may be large, and hold keys.

use std::fs::{self, File};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use anyhow::{Result, ensure};
use signal_hook::consts::TERM_SIGNALS;
use signal_hook::flag;

use crate::base::disk;
use crate::cell::system;
use crate::host;

pub const SCRATCH: &str = "scratch-";

static IS_INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// The turn lasts as long as the file. Take it before the host's lock.
pub fn take(command: &str) -> Result<File> {
    let lock = system::lock(command, ".backup-lock")?;
    for entry in fs::read_dir(host::STATE).into_iter().flatten().flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(SCRATCH.as_bytes()) {
            disk::remove_folder(&entry.path())?;
        }
    }
    for signal in TERM_SIGNALS {
        // The second signal does not wait.
        flag::register_conditional_default(*signal, IS_INTERRUPTED.clone())?;
        flag::register(*signal, IS_INTERRUPTED.clone())?;
    }
    Ok(lock)
}

pub fn require_uninterrupted() -> Result<()> {
    ensure!(!IS_INTERRUPTED.load(Ordering::Relaxed), "it was interrupted");
    Ok(())
}
