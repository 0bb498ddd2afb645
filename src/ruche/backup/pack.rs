//! Writes a backup's archive: a gzipped tar of folders, plain files and links, with no owner's name in it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;
use tar::{Builder, EntryType};
use tempfile::NamedTempFile;

use super::contents::is_a_bees;
use super::envelope::{Hashed, LABEL, Label};
use crate::base::archive::{self, header};
use crate::base::walk::{Found, walk};
use crate::ruche::coffre::Key;

pub const TOP: &str = "ruche";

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
                let why_not = archive::append(&mut self.tar, &Path::new(TOP).join(path), found)
                    .with_context(|| format!("cannot back up {}", path.display()))?;
                self.left_out.extend(why_not.map(|why| format!("{}: {why}", path.display())));
            }
            Ok(true)
        })
    }

    /// Gives the file, and what was left out of it.
    pub fn finish(self, key: &Key) -> Result<(NamedTempFile, Vec<String>)> {
        Ok((self.tar.into_inner()?.finish()?.stamp(key)?, self.left_out))
    }
}
