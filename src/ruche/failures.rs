//! Tells the host's failures, which pass, from damage to the ruche, which does not.

use std::io;

use nix::libc;
use rusqlite::ErrorCode;

use super::coffre::KeyUnavailable;
use super::database::NotWritten;

/// Whether it came of a full disk or quota, so that the same work may do later.
pub fn lacks_room(error: &anyhow::Error) -> bool {
    let is_full =
        |cause: &io::Error| matches!(cause.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded);
    // SQLite says "full" only of a plain write. A quota, or a full disk under its index, is an I/O failure.
    matches!(sqlite_code(error), Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure))
        || error.chain().filter_map(|cause| cause.downcast_ref()).any(is_full)
        || error.is::<NotWritten>()
}

/// Whether the database takes no write now, and should later: its disk is full, or another program holds it.
pub fn cannot_write_yet(error: &anyhow::Error) -> bool {
    lacks_room(error)
        || matches!(sqlite_code(error), Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked))
}

/// Whether SQLite found that its file is not as it left it.
pub fn is_database_damage(error: &anyhow::Error) -> bool {
    matches!(sqlite_code(error), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
}

/// Whether the host kept something from being read or written, which says nothing against a seal.
/// A file that is gone, or is no longer a plain file, is damage.
pub fn is_host_failure(error: &anyhow::Error) -> bool {
    let is_damage = |code| matches!(code, libc::ENOENT | libc::EISDIR | libc::ENOTDIR | libc::ELOOP);
    let mut codes = error.chain().filter_map(|cause| cause.downcast_ref::<io::Error>()?.raw_os_error());
    cannot_write_yet(error)
        || error.is::<KeyUnavailable>()
        || matches!(sqlite_code(error), Some(ErrorCode::CannotOpen | ErrorCode::OutOfMemory))
        || codes.any(|code| !is_damage(code))
}

fn sqlite_code(error: &anyhow::Error) -> Option<ErrorCode> {
    error.chain().find_map(|cause| cause.downcast_ref::<rusqlite::Error>()?.sqlite_error_code())
}
