//! The lists from which a field can be filled, and how what is picked goes into it.
//! A file whose name cannot be shown as it is, is never offered.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::base::language::t;
use crate::base::text;

/// Of one folder. A longer list is cut, and says so.
pub const MOST_FILES: usize = 5000;

#[derive(Clone)]
pub enum Source {
    /// Each with a few words about it.
    Names(Vec<(String, String)>),
    /// The Coffre's names, which the supervisor is asked for.
    Secrets,
    Files,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fill {
    Replace,
    /// One more word of a list, quoted if it must be.
    Add,
    /// The start of one more word, which the user goes on to type.
    Begin(&'static str),
    AtCursor,
}

#[derive(Serialize, Deserialize)]
pub struct Folder {
    pub path: PathBuf,
    /// Folders come first, and end with `/`.
    pub names: Vec<String>,
    pub is_cut: bool,
}

impl Fill {
    pub fn applied(self, content: &str, picked: &str) -> String {
        let after = |word: &str| format!("{content} {word}").trim_start().to_owned();
        match self {
            Self::Replace | Self::AtCursor => picked.to_owned(),
            Self::Add
                if shlex::split(content).is_some_and(|words| words.iter().any(|word| word == picked)) =>
            {
                content.to_owned()
            }
            Self::Add => after(&shlex::try_quote(picked).unwrap_or_default()),
            Self::Begin(separator) => after(&format!("{picked}{separator}")),
        }
    }
}

impl Folder {
    /// The nearest folder at or above `start`. It may wait for a mount.
    pub fn read(start: &Path) -> Result<Self> {
        let start = std::path::absolute(Path::new(".").join(start))?;
        let path = start.ancestors().find(|path| path.is_dir()).unwrap_or(&start).canonicalize()?;
        let entries =
            fs::read_dir(&path).context(t!("cannot read {}", "impossible de lire {}", path.display()))?;
        let name = |entry: fs::DirEntry| {
            let name = entry.file_name().into_string().ok().filter(|name| text::one_line(name) == *name)?;
            Some(if entry.path().is_dir() { name + "/" } else { name })
        };
        let mut names: Vec<String> = entries.flatten().filter_map(name).take(MOST_FILES + 1).collect();
        let is_cut = names.len() > MOST_FILES;
        names.truncate(MOST_FILES);
        names.sort_by_cached_key(|name| (name.starts_with('.'), !name.ends_with('/'), text::fold(name)));
        Ok(Self { path, names, is_cut })
    }
}
