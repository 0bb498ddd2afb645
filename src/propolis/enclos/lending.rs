//! Which of the host's files and folders may be lent to an enclos.
//! It only checks, and changes nothing on the host.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::contrat::{Mount, is_system_path};
use super::inside;

/// The kernel's own views, which would undo the walls.
const KERNEL: [&str; 3] = ["/proc", "/sys", "/dev"];
/// What an enclos has of its own. A mount may lie under these, but not cover them.
const COVERED: [&str; 5] = ["/tmp", "/private/tmp", "/etc", "/private/etc", "/usr"];

/// `private` are the paths that no enclos may see, and `all` the mounts of every bee.
pub fn check(mount: &Mount, private: &[PathBuf], opencomb: &Path, all: &[Mount]) -> Result<()> {
    let path = &mount.path;
    let shown = mount.path.display();
    let remedy = "take it away with `opencomb bee set BEE --unmount PATH`";
    let real =
        path.canonicalize().with_context(|| format!("cannot find {shown}; put it back, or {remedy}"))?;
    ensure!(real == *path, "{shown} has become a link to {}; {remedy}", real.display());
    // Podman's options and PATH have no way to quote these.
    let plain =
        path.to_str().is_some_and(|text| !text.contains([':', ',', '"']) && !text.contains(char::is_control));
    ensure!(plain, "{shown} holds `:`, `,`, `\"` or a control character; rename it");
    if let Some(secret) = private.iter().find(|secret| holds(path, secret) || holds(secret, path)) {
        anyhow::bail!(
            "{shown} overlaps {}: no bee may see the ruche, the socket's folder or the Coffre's key; lend a narrower path",
            secret.display()
        );
    }
    let taken = KERNEL
        .iter()
        .chain(&inside::ALL)
        .any(|own| path.starts_with(own) || Path::new(own).starts_with(path));
    ensure!(
        !taken && !COVERED.iter().any(|own| Path::new(own).starts_with(path)),
        "{shown} would cover a folder that the enclos has of its own; lend a narrower path, or another"
    );
    ensure!(real.is_dir() || real.is_file(), "{shown} is neither a file nor a folder; lend one of those");
    ensure!(
        !mount.writable
            || !(is_system_path(path)
                || path.starts_with("/etc")
                || path.starts_with("/private/etc")
                || holds(path, opencomb)),
        "{shown} holds programs or settings that run outside the walls; lend it read-only"
    );
    let is_packaged = |shared: &&str| holds(path, shared.as_ref()) || holds(shared.as_ref(), path);
    ensure!(
        !mount.writable || !inside::PACKAGED.iter().any(is_packaged),
        "{shown} holds packaged programs that every bee and check runs; lend it read-only"
    );
    // A bee could swap the inner one for a link between this check and the launch.
    let nests = |outer: &Mount, inner: &Mount| {
        outer.writable && outer.path != inner.path && holds(&outer.path, &inner.path)
    };
    match all.iter().find(|other| nests(other, mount) || nests(mount, other)) {
        Some(other) => anyhow::bail!(
            "of {shown} and {}, which is lent too, one lies in the other and a bee can write the outer one; lend separate folders",
            other.path.display()
        ),
        None => Ok(()),
    }
}

/// By inode too: a bind mount, a firmlink or another letter case is a second name for one folder.
pub fn holds(outer: &Path, inner: &Path) -> bool {
    let identity = |path: &Path| path.metadata().ok().map(|found| (found.dev(), found.ino()));
    inner.starts_with(outer)
        || identity(outer).is_some_and(|outer| inner.ancestors().any(|step| identity(step) == Some(outer)))
}
