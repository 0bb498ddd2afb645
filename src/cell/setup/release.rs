//! A release is this binary with links to the programs that go with it; one link says which is in use.
//! It never changes a release in place, so the one before is always there to go back to.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::base::disk;
use crate::cell::{Progress, system};
use crate::host::{self, INSTALLED, PROGRAM};
use crate::model::sceau;

pub const ROOT: &str = "/opt/opencomb";
const ON_PATH: &str = "/usr/local/bin/opencomb";
const SHARE: &str = "/usr/local/share";

/// From a name inside the release to the program.
pub type Links = BTreeMap<String, PathBuf>;

/// Gives its folder. Nothing uses it yet.
pub fn prepare(links: &Links) -> Result<PathBuf> {
    let binary = fs::read(std::env::current_exe()?).context("cannot read this program")?;
    let digest = sceau::sha256(format!("{}{links:?}", sceau::sha256(&binary)));
    let name = format!("{}-{}", env!("CARGO_PKG_VERSION"), &digest[..12]);
    let release = Path::new(ROOT).join("releases").join(&name);
    fill_once(&release, |draft| {
        host::public_folder(&draft.join("bin"))?;
        disk::write(&draft.join("bin/opencomb"), &binary, 0o755)?;
        links.iter().try_for_each(|(name, target)| Ok(symlink(target, draft.join(name))?))
    })?;
    Ok(release)
}

pub fn is_in_use(release: &Path) -> bool {
    fs::read_link(INSTALLED).is_ok_and(|in_use| in_use == release)
}

/// True if the release in use has changed.
pub fn install(release: &Path, progress: Progress) -> Result<bool> {
    let changed = !is_in_use(release);
    if changed {
        progress(&format!("Installing OpenComb {}.", release.file_name().unwrap_or_default().display()));
        fs::read_link(INSTALLED).iter().try_for_each(|before| point(&previous(), before))?;
        point(INSTALLED.as_ref(), release)?;
    }
    host::public_folder("/usr/local/bin".as_ref())?;
    point(ON_PATH.as_ref(), PROGRAM.as_ref())?;
    Ok(changed)
}

/// Puts a file where man and the shells look for it.
pub fn share(path: &str, content: &[u8]) -> Result<()> {
    let file = Path::new(SHARE).join(path);
    let folder = file.parent().context("it has no folder")?;
    // Root's own shell would run a completion script that another user had replaced.
    folder.ancestors().find(|folder| folder.exists()).map(host::root_controls).transpose()?;
    host::public_folder(folder)?;
    disk::write(&file, content, 0o644)
}

pub fn earlier() -> Result<PathBuf> {
    fs::read_link(previous())
        .ok()
        .filter(|older| older.exists())
        .context("there is no earlier release on this host")
}

/// Swaps the release in use with the one before, and names the one now in use.
pub fn go_back() -> Result<String> {
    let (older, newer) = (earlier()?, fs::read_link(INSTALLED)?);
    point(INSTALLED.as_ref(), &older)?;
    point(&previous(), &newer)?;
    Ok(older.file_name().unwrap_or_default().display().to_string())
}

/// Makes `folder` if it is missing. It gets its name only once `fill` has finished.
pub fn fill_once(folder: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    if !folder.exists() {
        let draft = folder.with_added_extension("draft");
        disk::remove_folder(&draft)?;
        host::public_folder(&draft)?;
        host::root_controls(&draft)?;
        fill(&draft)?;
        fs::rename(&draft, folder)?;
    }
    host::root_controls(folder)
}

fn previous() -> PathBuf {
    Path::new(ROOT).join("previous")
}

fn point(link: &Path, target: &Path) -> Result<()> {
    let draft = link.with_added_extension("draft");
    system::remove(&draft)?;
    symlink(target, &draft)
        .and_then(|()| fs::rename(&draft, link))
        .with_context(|| format!("cannot make {}", link.display()))
}
