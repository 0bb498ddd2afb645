//! A CLI's own folder in the bee's HOME.
//! The bee can write there, so each launch starts it anew, but for the sessions.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use anyhow::{Context, Result};
use cap_std::ambient_authority;
use cap_std::fs::Dir;
use serde_json::Value;

pub struct CliHome {
    pub(super) folder: &'static str,
    /// Paths in the folder that last. `*` is any one name.
    pub(super) keep: &'static [&'static str],
    /// Files in HOME that go too.
    pub(super) beside: &'static [&'static str],
    /// They are kept in the launch's folder and only linked to, so they are read-only and end with the launch.
    pub(super) files: Vec<(&'static str, Value)>,
}

impl CliHome {
    /// `launch` is the launch's folder, and `inside` the same as the enclos sees it.
    pub fn renew(&self, home: &Path, launch: &Path, inside: &Path) -> Result<()> {
        let renew = || {
            let home = Dir::open_ambient_dir(home, ambient_authority())?;
            self.beside.iter().try_for_each(|name| remove(&home, name.as_ref()))?;
            if !home.symlink_metadata(self.folder).is_ok_and(|found| found.is_dir()) {
                remove(&home, self.folder.as_ref())?;
                home.create_dir_all(self.folder)?;
            }
            let folder = home.open_dir(self.folder)?;
            sweep(&folder, self.keep)?;
            self.files.iter().try_for_each(|(name, content)| {
                fs::write(launch.join(name), content.to_string())?;
                folder.symlink_contents(inside.join(name), name)
            })
        };
        let folder = self.folder;
        renew().with_context(|| {
            format!("cannot clear ~/{folder} in the bee's HOME; with `opencomb enclos run`, make it writable or remove it")
        })
    }
}

/// No link is followed: the bee may have left one to anywhere.
fn sweep(folder: &Dir, keep: &[&str]) -> io::Result<()> {
    for entry in folder.entries()? {
        let (name, kind) = entry.and_then(|entry| Ok((entry.file_name(), entry.file_type()?)))?;
        let steps = keep.iter().map(|path| path.split_once('/').unwrap_or((path, "")));
        let below: Vec<_> =
            steps.filter(|(first, _)| *first == "*" || name == *first).map(|(_, rest)| rest).collect();
        if below.contains(&"") && !kind.is_symlink() {
            continue;
        } else if kind.is_dir() && !below.is_empty() {
            sweep(&folder.open_dir(&name)?, &below)?;
        } else {
            remove(folder, name.as_ref())?;
        }
    }
    Ok(())
}

fn remove(folder: &Dir, name: &Path) -> io::Result<()> {
    match folder.symlink_metadata(name) {
        Ok(found) if found.is_dir() => folder.remove_dir_all(name),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        _ => folder.remove_file(name),
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn only_sessions_last_and_no_link_is_followed() {
        let scratch = tempfile::tempdir().unwrap();
        let at = |path: &str| scratch.path().join(path);
        for folder in ["home/.cli/tmp/a/chats", "home/.cli/tmp/a/memory", "host/memory"] {
            fs::create_dir_all(at(folder)).unwrap();
        }
        symlink(at("host"), at("home/.cli/tmp/b")).unwrap();
        symlink(at("host/written"), at("home/.cli/own.json")).unwrap();
        let cli_home = CliHome {
            folder: ".cli",
            keep: &["tmp/*/chats"],
            beside: &[],
            files: vec![("own.json", 7.into())],
        };
        let renew = || cli_home.renew(&at("home"), &at(""), &at("")).unwrap();
        renew();
        assert_eq!(
            ["a/chats", "a/memory", "b"].map(|path| at("home/.cli/tmp").join(path).exists()),
            [true, false, false]
        );

        fs::remove_dir_all(at("home/.cli")).and_then(|()| symlink(at("host"), at("home/.cli"))).unwrap();
        renew();
        assert_eq!(fs::read_to_string(at("home/.cli/own.json")).unwrap(), "7");
        assert!(at("host/memory").exists() && fs::read_dir(at("host")).unwrap().count() == 1);
    }
}
