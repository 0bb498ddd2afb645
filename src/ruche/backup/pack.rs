//! Writes a backup's archive: a gzipped tar of folders, plain files and links, with no owner's name in it.

use std::fs::Metadata;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;
use tar::{Builder, EntryType, Header};
use tempfile::NamedTempFile;

use super::contents::is_a_bees;
use super::envelope::{Hashed, LABEL, Label};
use super::walk::{Found, walk};
use crate::ruche::coffre::Key;

pub const TOP: &str = "ruche";
/// A bee can make a file of any size that takes no room, and a backup would never end.
const LARGEST_HOLLOW: u64 = 1 << 30;

pub struct Pack {
    tar: Builder<GzEncoder<Hashed<NamedTempFile>>>,
    left_out: Vec<String>,
}

impl Pack {
    pub fn new(file: NamedTempFile, label: &Label) -> Result<Self> {
        let mut tar = Builder::new(GzEncoder::new(Hashed::new(file), Compression::fast()));
        let (text, mut header) = (serde_json::to_vec_pretty(label)?, header(EntryType::Regular, None));
        header.set_size(text.len() as u64);
        tar.append_data(&mut header, LABEL, &*text)?;
        Ok(Self { tar, left_out: Vec::new() })
    }

    /// Adds `name`, if `root` has it, and all in it that is `wanted`.
    pub fn add(&mut self, root: &Path, name: &str, wanted: impl Fn(&Path) -> bool) -> Result<()> {
        // No bee can write at the top, so a link there is the owner's, to another disk.
        let real = root.join(name).canonicalize().unwrap_or_else(|_| root.join(name));
        let (parent, top) = real.parent().zip(real.file_name()).context("it is a link to /")?;
        walk(parent, top, &mut |path, found| {
            let path: &Path = &Path::new(name).iter().chain(path.iter().skip(1)).collect::<PathBuf>();
            if wanted(path) {
                ensure!(
                    is_a_bees(path) || !matches!(found, Found::Link(_)),
                    "{} is a link; put what it leads to in its place",
                    root.join(path).display()
                );
                self.append(path, found).with_context(|| format!("cannot back up {}", path.display()))?;
            }
            Ok(true)
        })
    }

    /// Gives the file, and what was left out of it.
    pub fn finish(self, key: &Key) -> Result<(NamedTempFile, Vec<String>)> {
        Ok((self.tar.into_inner()?.finish()?.stamp(key)?, self.left_out))
    }

    fn append(&mut self, path: &Path, found: Found) -> io::Result<()> {
        let stored = Path::new(TOP).join(path);
        match found {
            Found::Folder(found) => {
                self.tar.append_data(&mut header(EntryType::Directory, Some(&found)), stored, io::empty())
            }
            Found::File(_, found)
                if found.len() > LARGEST_HOLLOW && found.blocks() * 512 < found.len() / 100 =>
            {
                self.append(path, Found::Unreadable("it is over 1 GiB, and nearly all holes".to_owned()))
            }
            Found::File(file, found) => {
                let mut header = header(EntryType::Regular, Some(&found));
                header.set_size(found.len());
                // Its size is written first, and it may shrink or grow meanwhile.
                self.tar.append_data(&mut header, stored, file.chain(io::repeat(0)).take(found.len()))
            }
            Found::Link(target) => {
                let mut header = header(EntryType::Symlink, None);
                match header.set_link_name_literal(target.as_os_str().as_bytes()) {
                    Ok(()) => self.tar.append_data(&mut header, stored, io::empty()),
                    Err(_) => self.tar.append_link(&mut header, stored, target),
                }
            }
            Found::Unreadable(why) => {
                self.left_out.push(format!("{}: {why}", path.display()));
                Ok(())
            }
        }
    }
}

fn header(kind: EntryType, found: Option<&Metadata>) -> Header {
    let mut header = Header::new_gnu();
    header.set_entry_type(kind);
    header.set_size(0);
    header.set_uid(0);
    header.set_gid(0);
    header.set_mode(found.map_or(0o600, |found| found.mode() & 0o777));
    header.set_mtime(found.map_or(0, |found| found.mtime().max(0).unsigned_abs()));
    header
}
