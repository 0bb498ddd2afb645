//! The lock that makes one supervisor the ruche's only writer. Its file names that supervisor until it stops in order,
//! so a name that the next one finds there tells of a crash.

use std::fs::{File, TryLockError};
use std::io::Read;
use std::os::unix::fs::{FileExt, MetadataExt};

use anyhow::{Context, Result};
use nix::sys::signal::kill;
use nix::unistd::Pid;

use super::layout::Layout;

pub struct SupervisorLock {
    file: File,
    /// The pid of the last supervisor, if it never stopped in order.
    pub crashed: Option<i32>,
}

impl SupervisorLock {
    /// Nothing, if another supervisor holds it.
    pub fn take(layout: &Layout) -> Result<Option<Self>> {
        let file = File::options().read(true).write(true).create(true).truncate(false).open(layout.lock());
        let file = file.with_context(|| format!("cannot open {}", layout.lock().display()))?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => return Ok(None),
            outcome => outcome.context("cannot lock the ruche; keep it on a local disk")?,
        }
        Ok(Some(Self { crashed: holder(&file), file }))
    }

    /// Once the start has gone well. A full disk may refuse it, and must not prevent that start.
    pub fn sign(&self) {
        if let Ok(found) = self.file.metadata() {
            let _ = self
                .file
                .write_all_at(format!("{:<10} {:<20}\n", Pid::this().as_raw(), found.ino()).as_bytes(), 0);
        }
    }

    pub fn release(self) {
        let _ = self.file.set_len(0);
    }

    /// Whether the supervisor that it names is alive. It takes no lock, which could turn away one that is starting.
    pub fn seems_held(layout: &Layout) -> bool {
        let pid = File::open(layout.lock()).ok().and_then(|file| holder(&file));
        pid.is_some_and(|pid| pid > 0 && kill(Pid::from_raw(pid), None).is_ok())
    }
}

/// The name comes with the file's own inode, so it says nothing in a copy of the ruche.
fn holder(file: &File) -> Option<i32> {
    let mut text = String::new();
    file.take(64).read_to_string(&mut text).ok()?;
    let (pid, inode) = text.split_once(' ')?;
    (inode.trim().parse() == Ok(file.metadata().ok()?.ino())).then_some(pid.parse().ok()?)
}
