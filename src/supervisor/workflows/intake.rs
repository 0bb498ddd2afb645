//! The files that a client sends ahead of `workflow_admit`. They are checked and synced off the core.

use std::mem::take;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use tokio::task::spawn_blocking;

use crate::base::disk;
use crate::protocol::{Release, ReleasePiece};
use crate::supervisor::access::Person;
use crate::supervisor::core::{Core, Handle};
use crate::workflow::{Bundle, Draft};

#[derive(Default)]
pub struct Intake {
    bundle: Bundle,
    /// A client that overlooks a refusal must not admit what is left.
    refusal: Option<String>,
}

impl Intake {
    pub fn add(&mut self, ReleasePiece { path, offset, executable, data }: ReleasePiece) -> Result<()> {
        let piece = BASE64_STANDARD.decode(data).context("a file's data must be Base64");
        let added = piece.and_then(|piece| self.bundle.add(&path, offset, executable, &piece));
        added.inspect_err(|error| self.refusal = Some(format!("{error:#}")))
    }

    pub async fn admit(&mut self, version: String, core: &Handle, person: Person) -> Result<Release> {
        let Self { mut bundle, refusal } = take(self);
        if let Some(refusal) = refusal {
            anyhow::bail!("a file was refused, so send them all again: {refusal}");
        }
        let shelf = core.read(|core| core.require_room().map(|()| core.ruche.layout.workflows())).await?;
        let write = move || -> Result<_> {
            let manifest = bundle.finish(&version)?;
            disk::private_folder(&shelf)?;
            Ok((manifest, Draft::write(&bundle, &shelf, true)?))
        };
        let (manifest, draft) = spawn_blocking(write).await??;
        let admit = move |core: &mut Core| {
            let (ruche, by) = (&core.ruche, person.principal());
            let release = ruche.atomically(|| {
                let release = ruche.admit(&manifest, draft, &by)?;
                ruche.record(
                    &by,
                    "workflow",
                    &format!("admitted {} (sha256 {})", release.version, release.sha256),
                )?;
                Ok(release)
            })?;
            core.publish_releases()?;
            Ok(release)
        };
        core.ask(true, admit).await
    }
}
