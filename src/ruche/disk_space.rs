//! Room on the ruche's disk, and the reserve: a file that is given up when room runs out, so that a few commits still fit.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;

use anyhow::Result;
use nix::sys::statvfs::statvfs;

use super::layout::Layout;
use crate::base::random;

/// Twice what SQLite lets its write-ahead log grow to.
pub const RESERVE: u64 = 8 << 20;
/// Larger than what a file system compresses at once, so that the reserve takes the room that it says.
const BLOCK: usize = 256 << 10;
const FEWEST_FILES: u64 = 200;

impl Layout {
    /// In bytes. A disk that can take no more files has none.
    #[allow(clippy::useless_conversion, reason = "these counts are narrower on macOS")]
    pub fn free(&self) -> Result<u64> {
        let disk = statvfs(&self.root)?;
        let out_of_files = disk.files() > 0 && u64::from(disk.files_available()) < FEWEST_FILES;
        let bytes = u64::from(disk.blocks_available()).saturating_mul(disk.fragment_size());
        Ok(if out_of_files { 0 } else { bytes })
    }

    pub fn keep_reserve(&self) -> Result<()> {
        if self.reserve().metadata().is_ok_and(|kept| kept.len() == RESERVE) {
            return Ok(());
        }
        let fill = || -> Result<()> {
            let mut file =
                File::options().write(true).create(true).truncate(true).mode(0o600).open(self.reserve())?;
            // On the stack, its pages would stay resident for the life of the supervisor.
            let mut block = vec![0; BLOCK];
            random::fill(&mut block)?;
            Ok((0..RESERVE / BLOCK as u64).try_for_each(|_| file.write_all(&block))?)
        };
        fill().inspect_err(|_| self.give_up_reserve())
    }

    pub fn give_up_reserve(&self) {
        let _ = fs::remove_file(self.reserve());
    }
}
