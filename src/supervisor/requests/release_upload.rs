//! The files that a client sends ahead of `workflow_admit`.

use std::path::Path;

use anyhow::{Context, Result, bail};
use base64::prelude::{BASE64_STANDARD, Engine};

use crate::base::disk;
use crate::protocol::ReleasePiece;
use crate::workflow::{self, Bundle, Draft};

#[derive(Default)]
pub struct ReleaseUpload {
    bundle: Bundle,
    /// A client that overlooks a refusal must not admit what is left.
    refusal: Option<String>,
}

impl ReleaseUpload {
    pub fn add(&mut self, ReleasePiece { path, offset, executable, data }: ReleasePiece) -> Result<()> {
        let piece = BASE64_STANDARD.decode(data).context("a file's data must be Base64");
        let added = piece.and_then(|piece| self.bundle.add(&path, offset, executable, &piece));
        added.inspect_err(|error| self.refusal = Some(format!("{error:#}")))
    }

    /// Checks the files, and syncs them to a draft in `releases_folder`.
    pub fn into_draft(self, version: &str, releases_folder: &Path) -> Result<(workflow::Manifest, Draft)> {
        let Self { mut bundle, refusal } = self;
        if let Some(refusal) = refusal {
            bail!("a file was refused, so send them all again: {refusal}");
        }
        let manifest = bundle.finish(version)?;
        disk::private_folder(releases_folder)?;
        Ok((manifest, Draft::write(&bundle, releases_folder, true)?))
    }
}
