//! The entries of a backup's tar archive: folders, plain files and links, with no owner's name.
//! It never chooses what goes in, or where an entry may be written.

use std::fs::{DirBuilder, File, Metadata};
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, symlink};
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use nix::libc::{EEXIST, EILSEQ, ENAMETOOLONG};
use tar::{Builder, Entry, EntryType, Header};

use super::walk::Found;

/// Anyone can make a file of any size that takes no room, and a backup would never end.
const LARGEST_HOLLOW: u64 = 1 << 30;

/// Gives the reason, if it was left out.
pub fn append(tar: &mut Builder<impl Write>, stored: &Path, found: Found) -> io::Result<Option<String>> {
    match found {
        Found::Folder(found) => {
            tar.append_data(&mut header(EntryType::Directory, Some(&found)), stored, io::empty())?
        }
        Found::File(_, found) if found.len() > LARGEST_HOLLOW && found.blocks() * 512 < found.len() / 100 => {
            return Ok(Some("it is over 1 GiB, and nearly all holes".to_owned()));
        }
        Found::File(file, found) => {
            let mut header = header(EntryType::Regular, Some(&found));
            header.set_size(found.len());
            // Its size is written first, and it may shrink or grow meanwhile.
            tar.append_data(&mut header, stored, file.chain(io::repeat(0)).take(found.len()))?;
        }
        Found::Link(target) => {
            let mut header = header(EntryType::Symlink, None);
            match header.set_link_name_literal(target.as_os_str().as_bytes()) {
                Ok(()) => tar.append_data(&mut header, stored, io::empty())?,
                Err(_) => tar.append_link(&mut header, stored, target)?,
            }
        }
        Found::Unreadable(why) => return Ok(Some(why)),
    }
    Ok(None)
}

pub fn header(kind: EntryType, found: Option<&Metadata>) -> Header {
    let mut header = Header::new_gnu();
    header.set_entry_type(kind);
    header.set_size(0);
    header.set_uid(0);
    header.set_gid(0);
    header.set_mode(found.map_or(0o600, |found| found.mode() & 0o777));
    header.set_mtime(found.map_or(0, |found| found.mtime().max(0).unsigned_abs()));
    header
}

/// It replaces nothing.
pub fn write(entry: &mut Entry<impl Read>, path: &Path) -> io::Result<()> {
    let (mode, written) = (entry.header().mode()? & 0o777, Duration::from_secs(entry.header().mtime()?));
    match entry.header().entry_type() {
        EntryType::Directory => DirBuilder::new().mode(mode | 0o700).create(path),
        EntryType::Symlink => symlink(entry.link_name()?.unwrap_or_default(), path),
        _ => {
            let mut file = File::options().write(true).create_new(true).mode(mode).open(path)?;
            io::copy(entry, &mut file)?;
            file.set_modified(UNIX_EPOCH.checked_add(written).unwrap_or(UNIX_EPOCH))
        }
    }
}

/// Whether `write` failed over a name that this file system refuses, such as one that differs from another only by case.
pub fn is_refused_name(error: &io::Error) -> bool {
    matches!(error.raw_os_error(), Some(EEXIST | EILSEQ | ENAMETOOLONG))
}
