//! A CLI's own folder in the bee's HOME.
//! The bee can write there, so each launch starts it anew, but for the sessions.

use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::fs::symlink;
use std::path::Path;

use anyhow::{Context, Result};
use cap_std::ambient_authority;
use cap_std::fs::Dir;

use crate::base::disk;

pub struct CliHome {
    pub(super) folder: &'static str,
    /// Paths in the folder that last. `*` is any one name.
    pub(super) keep: &'static [&'static str],
    /// Files in HOME that go too.
    pub(super) beside: &'static [&'static str],
    /// They are kept in the launch's folder and only linked to, so they are read-only and end with the launch.
    pub(super) files: Vec<(&'static str, String)>,
    /// If there are any, the CLI is pointed at a read-only `folder` in the launch's folder instead, which has `files`,
    /// and links to these in HOME. So the bee cannot add a file there, even in mid-cycle. A folder ends in `/`.
    pub(super) writable: &'static [&'static str],
}

impl CliHome {
    /// Takes HOME and the launch's folder, each as the host and as the enclos sees it.
    pub fn renew(&self, [home, home_inside]: [&Path; 2], [launch, inside]: [&Path; 2]) -> Result<()> {
        let renew = || -> Result<()> {
            let home = Dir::open_ambient_dir(home, ambient_authority())?;
            self.beside.iter().try_for_each(|name| remove(&home, name.as_ref()))?;
            if !home.symlink_metadata(self.folder).is_ok_and(|found| found.is_dir()) {
                remove(&home, self.folder.as_ref())?;
                home.create_dir_all(self.folder)?;
            }
            let folder = home.open_dir(self.folder)?;
            sweep(&folder, self.keep)?;
            if !self.writable.is_empty() {
                return self.make_read_only(
                    &launch.join(self.folder),
                    &folder,
                    &home_inside.join(self.folder),
                );
            }
            for (name, content) in &self.files {
                fs::write(launch.join(name), content)?;
                folder.symlink_contents(inside.join(name), name)?;
            }
            Ok(())
        };
        let folder = self.folder;
        renew().with_context(|| {
            format!("cannot clear ~/{folder} in the bee's HOME; with `opencomb enclos run`, make it writable or remove it")
        })
    }

    fn make_read_only(&self, path: &Path, in_home: &Dir, in_home_inside: &Path) -> Result<()> {
        disk::remove_folder(path)?;
        fs::create_dir(path)?;
        for entry in self.writable {
            let name = entry.trim_end_matches('/');
            if entry.ends_with('/') && !in_home.is_dir(name) {
                remove(in_home, name.as_ref())?;
                in_home.create_dir(name)?;
            }
            symlink(in_home_inside.join(name), path.join(name))?;
        }
        Ok(self.files.iter().try_for_each(|(name, content)| fs::write(path.join(name), content))?)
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
            files: vec![("own.json", "7".into())],
            writable: &[],
        };
        let renew = || cli_home.renew([&*at("home"); 2], [&*at(""); 2]).unwrap();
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
