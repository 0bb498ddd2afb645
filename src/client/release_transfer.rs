//! The client's side of an admission. It runs as the person, so the supervisor never opens a path that it was given.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};

use crate::client::Client;
use crate::protocol::{PIECE, Release, ReleasePiece, WorkflowAdmit, WorkflowAttach};
use crate::workflow::{Bundle, DEEPEST, MOST_BYTES, MOST_FILES, read_file};

/// What Git, Python and file managers leave in a folder.
const LITTER: [&str; 6] = [".git", ".DS_Store", "__MACOSX", "__pycache__", "Thumbs.db", "desktop.ini"];
/// Empty folders count too, so that no walk is long.
const MOST_ENTRIES: usize = 4 * MOST_FILES;

/// Also gives a notice for each flaw that was let pass.
pub fn admit(client: &Client, folder: &Path, version: &str) -> Result<(Release, Vec<String>)> {
    let read = || -> Result<Bundle> {
        let mut walk = Walk { root: folder.canonicalize()?, bundle: Bundle::default(), entries: 0 };
        ensure!(walk.root.is_dir(), "it is not a folder; give the one that holds NAME/SKILL.md");
        walk.folder(&walk.root.clone(), "")?;
        walk.bundle.finish(version)?;
        Ok(walk.bundle)
    };
    let (channel, bundle) =
        (client.channel()?, read().with_context(|| format!("cannot admit {}", folder.display()))?);
    for (path, file) in bundle.files {
        for offset in (0..file.content.len().max(1)).step_by(PIECE) {
            let data = BASE64_STANDARD.encode(&file.content[offset..file.content.len().min(offset + PIECE)]);
            let piece =
                ReleasePiece { path: path.clone(), offset: offset as u64, executable: file.executable, data };
            channel.call(WorkflowAttach(piece))?;
        }
    }
    Ok((channel.call(WorkflowAdmit { version: version.to_owned() })?, bundle.notices))
}

struct Walk {
    root: PathBuf,
    bundle: Bundle,
    entries: usize,
}

impl Walk {
    fn folder(&mut self, folder: &Path, prefix: &str) -> Result<()> {
        ensure!(
            prefix.matches('/').count() < DEEPEST,
            "`{prefix}` is more than {DEEPEST} folders deep; flatten it"
        );
        for entry in fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))? {
            self.entries += 1;
            ensure!(
                self.entries <= MOST_ENTRIES,
                "it has over {MOST_ENTRIES} files and folders; take some out"
            );
            let name = entry?.file_name();
            let name =
                name.to_str().with_context(|| format!("{prefix}{} needs a name in UTF-8", name.display()))?;
            if LITTER.contains(&name)
                || name.starts_with("._")
                || (prefix.is_empty() && name.starts_with('.'))
            {
                continue;
            }
            let path = format!("{prefix}{name}");
            // A link that stays inside is stored as a copy of what it names.
            let real = folder
                .join(name)
                .canonicalize()
                .with_context(|| format!("{path} is a link that leads nowhere; remove it"))?;
            ensure!(
                real.starts_with(&self.root),
                "{path} is a link that leaves the folder; put a copy in its place"
            );
            ensure!(!folder.starts_with(&real), "{path} is a link to a folder that holds it; remove it");
            if real.is_dir() {
                self.folder(&real, &format!("{path}/"))?;
            } else {
                ensure!(real.is_file(), "{path} is a special file, such as a pipe or a socket; remove it");
                let (content, executable) =
                    read_file(&real, MOST_BYTES as u64).with_context(|| format!("cannot read {path}"))?;
                self.bundle.add(&path, 0, executable, &content)?;
            }
        }
        Ok(())
    }
}
