//! What every program of ours needs of the system that it runs on.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use tokio::runtime::{Builder, Runtime};

/// On this thread alone.
pub fn runtime_here() -> io::Result<Runtime> {
    Builder::new_current_thread().enable_all().build()
}

pub fn host_name() -> nix::Result<String> {
    Ok(nix::unistd::gethostname()?.to_string_lossy().into_owned())
}

/// As a shell gives it: 128 and the signal's number, for a process that was killed.
pub fn exit_code(status: ExitStatus) -> i32 {
    status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0))
}
