//! Makes the `.git` of a clone or of a submodule, with the settings that a bee starts from.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::command::Git;
use super::lent::Lent;
use super::lfs;
use super::mirror::{self, Mirror};

pub fn create(mirror: &Mirror, path: &Path, commit: &str, borrowed: &[PathBuf]) -> Result<()> {
    Git::on(path).init(commit)?;
    Git::on(path).text(&["config", "core.bare", "false"])?;
    // A bee's name is plain, so it needs no quoting.
    let (name, email) = (mirror::user_name(&mirror.bee), mirror::user_email(&mirror.bee));
    write!(
        File::options().append(true).open(path.join("config"))?,
        "[core]\n\tlogAllRefUpdates = true\n[user]\n\tname = {name}\n\temail = {email}\n[gc]\n\tauto = 0\n[submodule]\n\tactive = .\n"
    )?;
    borrow(mirror, path, borrowed)
}

/// Names what is lent, where it is now.
pub fn borrow(mirror: &Mirror, path: &Path, borrowed: &[PathBuf]) -> Result<()> {
    if let Some(lent) = mirror.lent.as_ref().filter(|lent| lent.lfs().exists()) {
        let settings = mirror.git.with("GIT_CONFIG", path.join("config"));
        for (key, value) in lfs::settings(None, lent)? {
            settings.text(&["config", "--replace-all", key, &value])?;
        }
    }
    Lent::lend(path, borrowed)
}
