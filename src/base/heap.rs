//! The process's own memory.

/// glibc keeps for good what a burst of work has freed, unless it is asked.
pub fn return_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it only releases pages that no allocation uses, under the allocator's own locks.
    unsafe {
        nix::libc::malloc_trim(0);
    }
}
