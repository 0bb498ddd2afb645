//! What a commit points at beyond its own objects: submodules, and LFS content. It reads only Git's objects.

use std::collections::HashMap;

use anyhow::Result;

use super::command::{Git, records};
use super::lfs;
use crate::model::records::Submodule;

const LARGEST_SETTINGS: usize = 1 << 20;

pub struct Listing {
    /// Each path, with its object.
    files: Vec<(String, String)>,
    pub submodules: Vec<Submodule>,
}

impl Listing {
    pub fn of(git: &Git, commit: &str) -> Result<Self> {
        let mut listing = Self { files: Vec::new(), submodules: Vec::new() };
        for record in records(&git.feed(&["ls-tree", "-r", "-z", commit], b"")?) {
            let record = String::from_utf8_lossy(record);
            let Some((entry, path)) = record.split_once('\t') else { continue };
            let (path, id) = (path.to_owned(), entry.rsplit(' ').next().unwrap_or_default().to_owned());
            match &entry[..3] {
                "160" => listing.submodules.push(Submodule { path, commit: id }),
                "100" => listing.files.push((path, id)),
                _ => {}
            }
        }
        Ok(listing)
    }

    pub fn uses_lfs(&self, git: &Git) -> Result<bool> {
        let attributes =
            self.files.iter().filter(|(path, _)| path.rsplit('/').next() == Some(".gitattributes"));
        let attributes = git.objects("blob", attributes.map(|(_, id)| &**id), LARGEST_SETTINGS)?;
        Ok(attributes.values().any(|rules| memchr::memmem::find(rules, b"filter=lfs").is_some()))
    }

    /// Each path, with the SHA-256 of its content.
    pub fn lfs_files(&self, git: &Git) -> Result<Vec<(String, String)>> {
        if !self.uses_lfs(git)? {
            return Ok(Vec::new());
        }
        let small = git.objects("blob", self.files.iter().map(|(_, id)| &**id), lfs::LARGEST_POINTER)?;
        Ok(self
            .files
            .iter()
            .filter_map(|(path, id)| Some((path.clone(), lfs::pointed_at(small.get(id)?)?)))
            .collect())
    }

    /// The keys and values of a file at the top, such as `.gitmodules`. One that Git cannot read has none.
    pub fn settings(&self, git: &Git, name: &str) -> HashMap<String, String> {
        let id = self.files.iter().find(|(path, _)| path == name).map(|(_, id)| id);
        let listed =
            id.and_then(|id| git.feed(&["config", "-z", "--no-includes", "--list", "--blob", id], b"").ok());
        let pair = |record: &[u8]| {
            let (key, value) = str::from_utf8(record).ok()?.split_once('\n')?;
            Some((key.to_owned(), value.to_owned()))
        };
        records(&listed.unwrap_or_default()).filter_map(pair).collect()
    }
}
