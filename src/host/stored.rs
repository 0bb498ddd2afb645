//! Reads and writes the versioned TOML files of `/etc/opencomb`.
//! It never believes a file that someone other than root could have written.

use std::fs::{self, Permissions};
use std::io::ErrorKind;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use nix::unistd::geteuid;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::base::name::Name;
use crate::base::{disk, text, toml_text};

const FORMAT: i64 = 1;
const LARGEST: usize = 1 << 20;

/// `command` is what follows `opencomb`.
pub fn require_root(command: &str) -> Result<()> {
    ensure!(geteuid().is_root(), "this needs root; run `sudo opencomb {command}`");
    Ok(())
}

/// Fails unless only root can change `path`, or what its name leads to.
pub fn root_controls(path: &Path) -> Result<()> {
    let resolved = path.canonicalize().with_context(|| format!("cannot find {}", path.display()))?;
    for step in path.ancestors().chain(resolved.ancestors()) {
        let found = fs::symlink_metadata(step)?;
        // In a sticky folder, others can add names but cannot replace root's.
        let sticky = found.is_dir() && found.mode() & 0o1000 != 0 && step != resolved;
        let shared = found.mode() & 0o002 != 0 || (found.mode() & 0o020 != 0 && found.gid() != 0);
        ensure!(
            found.uid() == 0 && (found.is_symlink() || sticky || !shared),
            "a user other than root can change {0}; run `sudo chown root {0} && sudo chmod go-w {0}`",
            step.display()
        );
    }
    Ok(())
}

/// Makes a folder, and its missing parents, that all can read whatever the umask.
pub fn public_folder(path: &Path) -> Result<()> {
    let missing: Vec<_> = path.ancestors().take_while(|folder| !folder.exists()).collect();
    for folder in missing.into_iter().rev() {
        fs::create_dir(folder)
            .and_then(|()| fs::set_permissions(folder, Permissions::from_mode(0o755)))
            .with_context(|| format!("cannot make the folder {}", folder.display()))?;
    }
    Ok(())
}

/// The name of each `NAME.toml` in a folder of `/etc/opencomb`, in order.
pub fn names(folder: &str) -> Vec<Result<Name>> {
    let folder = super::path(folder);
    let mut files: Vec<_> = match fs::read_dir(&folder) {
        Ok(entries) => entries.flatten().map(|entry| entry.path()).collect(),
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        Err(error) => return vec![Err(error).context(folder.display().to_string())],
    };
    files.retain(|file| file.extension().is_some_and(|extension| extension == "toml"));
    files.sort_by(|one, other| one.file_stem().cmp(&other.file_stem()));
    let name = |file: &Path| file.file_stem().unwrap_or_default().to_string_lossy().parse::<Name>();
    files.iter().map(|file| name(file).with_context(|| file.display().to_string())).collect()
}

/// Nothing, if there is no such file.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    if fs::symlink_metadata(path).is_err_and(|error| error.kind() == ErrorKind::NotFound) {
        return Ok(None);
    }
    root_controls(path)?;
    Ok(Some(text::normalise(&disk::read_text(path, LARGEST)?)))
}

pub fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    read_text(path)?.map(|source| parse(&source).with_context(|| path.display().to_string())).transpose()
}

pub fn write(path: &Path, value: &impl Serialize) -> Result<()> {
    write_public(path, &format!("format = {FORMAT}\n{}", toml::to_string(value)?))
}

pub fn write_public(path: &Path, source: &str) -> Result<()> {
    public_folder(path.parent().unwrap_or(path))?;
    disk::write(path, source.as_bytes(), 0o644)
}

fn parse<T: DeserializeOwned>(source: &str) -> Result<T> {
    #[derive(serde::Deserialize)]
    struct Header {
        format: toml::Spanned<i64>,
    }
    let Header { format } = toml_text::parse(source)?;
    ensure!(
        *format.get_ref() == FORMAT,
        "it has format {format}; upgrade OpenComb to read it",
        format = format.get_ref()
    );
    // The version line becomes a comment, so that a mistake keeps its line number.
    let line_start = source[..format.span().start].rfind('\n').map_or(0, |at| at + 1);
    toml_text::parse(&format!("{}#{}", &source[..line_start], &source[line_start..]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::Settings;

    #[test]
    fn a_mistake_or_a_newer_format_is_named() {
        let error = |source| parse::<Settings>(source).unwrap_err().to_string();
        assert!(error("format = 2\nlater = true").contains("upgrade OpenComb"));
        assert!(error("# mine\nformat = 1\n\n[openclaw]\nnod = '/x'").contains("line 5"));
        assert!(error("[openclaw]").contains("format"));
        assert!(parse::<Settings>("format = 1").is_ok());
    }
}
