//! Git LFS inside an enclos: its pointers and its store. It needs no `git-lfs` and no network.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use super::lent::Lent;

/// The hidden command that Git runs as its filter.
pub const COMMAND: &str = "enclos-lfs";
pub const LARGEST_POINTER: usize = 1023;
const VERSION: &str = "version https://git-lfs.github.com/spec/v1";

pub fn pointer(sha256: &str, size: u64) -> String {
    format!("{VERSION}\noid sha256:{sha256}\nsize {size}\n")
}

/// The SHA-256 of the content that these bytes point at, if they are a pointer.
pub fn pointed_at(bytes: &[u8]) -> Option<String> {
    let mut lines = str::from_utf8(bytes).ok().filter(|text| text.len() <= LARGEST_POINTER)?.lines();
    lines.next().filter(|first| *first == VERSION)?;
    let sha256 = lines.find_map(|line| line.strip_prefix("oid sha256:"))?;
    let is_whole = sha256.len() == 64 && sha256.bytes().all(|byte| byte.is_ascii_hexdigit());
    (is_whole && lines.next()?.starts_with("size ")).then(|| sha256.to_owned())
}

/// Where `git-lfs` keeps that content.
pub fn stored(git_folder: &Path, sha256: &str) -> PathBuf {
    git_folder.join("lfs/objects").join(&sha256[..2]).join(&sha256[2..4]).join(sha256)
}

/// Stores content as `git-lfs` would, and gives its SHA-256 and size.
pub fn store(git_folder: &Path, mut content: impl Read) -> Result<(String, u64)> {
    let drafts = git_folder.join("lfs/tmp");
    fs::create_dir_all(&drafts)?;
    let (mut draft, mut hash, mut buffer) = (NamedTempFile::new_in(drafts)?, Sha256::new(), vec![0; 1 << 16]);
    while let length @ 1.. = content.read(&mut buffer)? {
        hash.update(&buffer[..length]);
        draft.write_all(&buffer[..length])?;
    }
    let (sha256, size) = (hex::encode(hash.finalize()), draft.as_file().metadata()?.len());
    let path = stored(git_folder, &sha256);
    if !path.exists() {
        fs::create_dir_all(path.parent().context("a file has no folder")?)?;
        draft.as_file().set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o644))?;
        draft.as_file().sync_all()?;
        draft.persist(path)?;
    }
    Ok((sha256, size))
}

/// Says whether the content was there, in a plain file with that hash.
pub fn copy(from: &Path, sha256: &str, git_folder: &Path) -> Result<bool> {
    if stored(git_folder, sha256).exists() {
        return Ok(true);
    }
    let is_plain = from.symlink_metadata().is_ok_and(|found| found.is_file());
    match is_plain.then(|| File::open(from)) {
        Some(Ok(file)) => Ok(store(git_folder, file)?.0 == sha256),
        _ => Ok(false),
    }
}

/// The value of `filter.lfs.process`. With no `git_folder`, it is that of the repository in which Git runs.
pub fn filter_command(git_folder: Option<&Path>, lent: &Lent) -> Result<String> {
    let word = |path: &Path| anyhow::Ok(shlex::try_quote(&path.to_string_lossy())?.into_owned());
    let own = git_folder.map_or(Ok("\"$(git rev-parse --git-common-dir)\"".to_owned()), word)?;
    let mut program = word(&std::env::current_exe()?)?;
    // A Mac's path means nothing in a pod, where this variable is always set.
    if cfg!(target_os = "macos") {
        program = format!("own={program}; \"${{OPENCOMB:-$own}}\"");
    }
    Ok(format!("{program} {COMMAND} {own} {}", word(&lent.lfs())?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_pointer_names_content() {
        let pointer = |oid: &str| pointer(oid, 5);
        let sha256 = "a".repeat(64);
        assert_eq!(pointed_at(pointer(&sha256).as_bytes()), Some(sha256.clone()));
        let path = format!("../../{}", &sha256[6..]);
        for other in
            [pointer("aa"), pointer(&path), pointer(&sha256).replace("size", "x"), "plain".to_owned()]
        {
            assert_eq!(pointed_at(other.as_bytes()), None, "{other}");
        }
    }
}
