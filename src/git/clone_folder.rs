//! Makes the `.git` of a clone or of a submodule, with the settings that a bee starts from.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::command::{Git, lines};
use super::lent::{Lent, escaped};
use super::mirror::{self, Mirror};
use super::{bee_git, lfs};
use crate::base::disk;

/// Our own part of the settings, which names paths of this host.
const LFS_SETTINGS: &str = "lfs.config";

pub fn create(mirror: &Mirror, path: &Path, commit: &str, borrowed: &[PathBuf]) -> Result<()> {
    Git::on(path).init(commit)?;
    Git::on(path).text(&["config", "core.bare", "false"])?;
    // A bee's name is plain, so it needs no quoting.
    let (name, email) = (mirror::user_name(&mirror.bee), mirror::user_email(&mirror.bee));
    write!(
        File::options().append(true).open(path.join("config"))?,
        "[core]\n\tlogAllRefUpdates = true\n[user]\n\tname = {name}\n\temail = {email}\n[gc]\n\tauto = 0\n[submodule]\n\tactive = .\n[include]\n\tpath = {LFS_SETTINGS}\n"
    )?;
    borrow(mirror, path, borrowed)
}

/// Names what is lent, where it is now.
pub fn borrow(mirror: &Mirror, path: &Path, borrowed: &[PathBuf]) -> Result<()> {
    if let Some(lent) = &mirror.lent {
        let filter = escaped(&lfs::filter_command(None, lent)?);
        let (file, settings) = (
            path.join(LFS_SETTINGS),
            format!("[filter \"lfs\"]\n\tprocess = \"{filter}\"\n\trequired = true\n"),
        );
        if file.symlink_metadata().is_err() {
            fs::write(file, settings)?;
        } else if bee_git::text(&file) != settings {
            disk::write(&file, settings.as_bytes(), 0o644)?;
        }
    }
    Lent::lend(path, borrowed)
}

/// Gives a clone the tags that its project has now, and takes away any whose object is no longer lent.
/// The bee's own stay, as they are in files of their own or have their objects.
pub fn renew_tags(mirror: &Mirror, path: &Path) -> Result<()> {
    let (file, given) = (path.join("packed-refs"), bee_git::text(&mirror.path.join("packed-refs")));
    let packed = bee_git::text(&file);
    let old: BTreeMap<_, _> = packed_refs(&packed).collect();
    let bees = mirror.git.with("GIT_OBJECT_DIRECTORY", path.join("objects"));
    let found =
        String::from_utf8(bees.feed(&["cat-file", "--batch-check=%(objectname)"], &lines(old.values()))?)?;
    let is_kept =
        |((name, id), found): &((&&str, &&str), &str)| !name.starts_with("refs/tags/") || *id == found;
    let mut new: BTreeMap<_, _> =
        old.iter().zip(found.lines()).filter(is_kept).map(|((name, id), _)| (*name, *id)).collect();
    new.extend(packed_refs(&given));
    if new == old {
        return Ok(());
    }
    disk::write(&file, &lines(new.iter().map(|(name, id)| format!("{id} {name}"))), 0o644)
}

/// Keeps a `.git` that cannot be mended, or a submodule that is gone, which may still hold work. It goes beside
/// `neighbour`, in the mission's folder, which is then never cleaned.
pub fn set_aside(git_folder: &Path, neighbour: &Path) -> Result<()> {
    if git_folder.symlink_metadata().is_err() {
        return Ok(());
    }
    if bee_git::is_folder(git_folder) {
        fs::set_permissions(git_folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    }
    let mut places = (1..).map(|number| neighbour.with_file_name(format!("old-git-{number}")));
    let place = places.find(|place| !place.exists()).context("no name is free")?;
    fs::create_dir(&place)?;
    Ok(fs::rename(git_folder, place.join("git"))?)
}

/// Each name, with its object.
fn packed_refs(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.lines()
        .filter_map(|line| line.split_once(' '))
        .filter(|(id, _)| *id != "#")
        .map(|(id, name)| (name, id))
}
