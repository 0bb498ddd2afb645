//! Builds the folders that are mounted as `/etc`, and keeps each until the host's files change.
//! A tree is never changed once it is built, and is removed when no launch uses it any more.

use std::collections::BTreeSet;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Context, Result};
use parking_lot::Mutex;
use tempfile::TempDir;

use super::copies::{self, Entries, Entry, Seen};
use super::own::{self, ESSENTIAL, GENERATED};
use crate::base::{disk, heap};

const MOST_KEPT: usize = 16;

/// One supervisor's trees. Most need one or two.
#[derive(Debug)]
pub struct EtcTrees {
    /// The host's `/etc`.
    host: PathBuf,
    folder: PathBuf,
    kept: Mutex<Vec<Arc<Tree>>>,
}

#[derive(Debug)]
pub struct Tree {
    folder: TempDir,
    shape: Shape,
    seen: Seen,
    /// Each of its folders, with the time of its last change. A cleaner of /tmp may take single files.
    folders: Vec<(PathBuf, Option<SystemTime>)>,
}

/// All that sets one launch's tree apart from another's.
#[derive(Debug, PartialEq)]
struct Shape {
    /// Where each of the launch's own files is inside, and its name.
    links: Vec<(PathBuf, PathBuf)>,
    /// Empty files and folders, since nothing can be made in the tree once it is mounted.
    mount_points: Entries,
}

impl Tree {
    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    fn is_whole(&self) -> bool {
        self.folders.iter().all(|(folder, built)| modified(folder) == *built)
    }
}

fn modified(folder: &Path) -> Option<SystemTime> {
    folder.metadata().ok()?.modified().ok()
}

impl EtcTrees {
    /// Its trees go in `folder`, which only the caller's account can enter.
    pub fn new(folder: PathBuf) -> Arc<Self> {
        Arc::new(Self { host: "/etc".into(), folder, kept: Mutex::default() })
    }

    /// The tree for the launch whose own folder is `launch`, which shows at `inside`. `mounted` are the host's paths
    /// that it will show.
    pub fn tree<'a>(
        &self,
        launch: &Path,
        inside: &Path,
        mounted: impl Iterator<Item = &'a PathBuf>,
    ) -> Result<Arc<Tree>> {
        let empty = |path: &Path| if path.is_dir() { Entry::Folder } else { Entry::File(Vec::new()) };
        let shape = Shape {
            links: own::own_files(launch)?
                .into_iter()
                .map(|name| (own::source(inside, &name), name))
                .collect(),
            mount_points: mounted
                .filter_map(|path| Some((path.strip_prefix(&self.host).ok()?.to_owned(), empty(path))))
                .collect(),
        };
        let mut kept = self.kept.lock();
        if let Some(index) = kept.iter().position(|tree| tree.shape == shape) {
            let tree = kept.remove(index);
            if tree.seen.is_current() && tree.is_whole() {
                kept.push(tree.clone());
                return Ok(tree);
            }
        }
        let tree = Arc::new(self.build(shape).with_context(|| {
            format!("cannot make the enclos's /etc in {}; check that disk's space", self.folder.display())
        })?);
        // A build holds megabytes of small files for a moment.
        heap::return_freed_memory();
        if kept.len() == MOST_KEPT {
            kept.remove(0);
        }
        kept.push(tree.clone());
        Ok(tree)
    }

    fn build(&self, shape: Shape) -> Result<Tree> {
        let (mut entries, seen) = copies::read(&self.host);
        let generated = ESSENTIAL.iter().chain(&GENERATED);
        let ours = generated
            .map(|(name, text)| (PathBuf::from(name), Entry::File(text.as_bytes().to_vec())))
            .chain([("mtab".into(), Entry::Link("/proc/self/mounts".into()))])
            .chain(shape.links.iter().map(|(target, name)| (self.real(name), Entry::Link(target.clone()))))
            .chain(shape.mount_points.clone());
        for (name, entry) in ours {
            // So that nothing is written through a link, or under a file.
            entries.retain(|other, _| !other.starts_with(&name) && !name.starts_with(other));
            entries.insert(name, entry);
        }
        disk::private_folder(&self.folder)?;
        let folder = tempfile::Builder::new().prefix("etc-").tempdir_in(&self.folder)?;
        write(folder.path(), &entries)?;
        let parents: BTreeSet<_> = entries.keys().filter_map(|name| name.parent()).collect();
        let folders = parents
            .into_iter()
            .map(|name| folder.path().join(name))
            .map(|path| (path.clone(), modified(&path)));
        Ok(Tree { folders: folders.collect(), folder, shape, seen })
    }

    /// Some systems make one folder of `/etc` a link to another.
    fn real(&self, name: &Path) -> PathBuf {
        let real = || {
            let parent = self.host.join(name.parent()?).canonicalize().ok()?;
            Some(parent.strip_prefix(&self.host).ok()?.join(name.file_name()?))
        };
        real().unwrap_or_else(|| name.to_owned())
    }
}

/// Modes are set whatever the umask, because a container's runtime looks in the tree under another account.
fn write(root: &Path, entries: &Entries) -> Result<()> {
    let parents: BTreeSet<_> = entries.keys().flat_map(|name| name.ancestors().skip(1)).collect();
    for parent in parents {
        let path = root.join(parent);
        if !parent.as_os_str().is_empty() {
            fs::create_dir(&path)?;
        }
        fs::set_permissions(path, Permissions::from_mode(0o755))?;
    }
    for (name, entry) in entries {
        let path = root.join(name);
        match entry {
            Entry::Folder => fs::create_dir(path)?,
            Entry::Link(target) => symlink(target, path)?,
            Entry::File(content) => {
                fs::write(&path, content)?;
                fs::set_permissions(path, Permissions::from_mode(0o644))?;
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A made-up `/etc`, and one launch.
    struct Host(TempDir, EtcTrees);

    impl Host {
        fn new() -> Self {
            let scratch = tempfile::tempdir().unwrap();
            let root = scratch.path().canonicalize().unwrap();
            let trees =
                EtcTrees { host: root.join("etc"), folder: root.join("trees"), kept: Mutex::default() };
            Self(scratch, trees)
        }

        fn write(&self, name: &str, text: &str) -> PathBuf {
            let path = self.1.host.join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(&path, text).unwrap();
            for step in path.ancestors().take_while(|step| step.starts_with(&self.1.host)) {
                fs::set_permissions(step, Permissions::from_mode(0o755)).unwrap();
            }
            path
        }

        fn launch(&self) -> PathBuf {
            self.0.path().join("launch")
        }

        fn tree(&self, mounted: &[PathBuf]) -> Arc<Tree> {
            self.1.tree(&self.launch(), "/inside".as_ref(), mounted.iter()).unwrap()
        }
    }

    #[test]
    fn a_tree_is_shared_until_the_host_changes_and_lasts_while_it_is_used() {
        let host = Host::new();
        host.write("services", "http 80/tcp\n");
        let first = host.tree(&[]);
        assert!(Arc::ptr_eq(&first, &host.tree(&[])));
        host.write("services", "https 443/tcp\n");
        let second = host.tree(&[]);
        let services = |tree: &Tree| fs::read_to_string(tree.path().join("services")).unwrap();
        assert_eq!([services(&first), services(&second)], ["http 80/tcp\n", "https 443/tcp\n"]);
        let old = first.path().to_owned();
        drop(first);
        assert!(!old.exists());

        fs::remove_dir_all(second.path()).unwrap();
        assert_eq!(services(&host.tree(&[])), "https 443/tcp\n");
    }

    #[test]
    fn a_launchs_file_replaces_the_hosts_and_a_mount_replaces_both() {
        let host = Host::new();
        host.write("pki/tls/certs/all.crt", "-----BEGIN CERTIFICATE-----\n-----END CERTIFICATE-----\n");
        host.write("ssl/openssl.cnf", "");
        symlink("../pki/tls/certs", host.1.host.join("ssl/certs")).unwrap();
        for name in ["ssl/certs/all.crt", "resolv.conf", "hosts"] {
            own::put(&host.launch(), name, "ours").unwrap();
        }
        let tree = host.tree(&[host.write("hosts", "hers"), "/srv/elsewhere".into()]);
        for name in ["ssl/certs/all.crt", "resolv.conf"] {
            assert_eq!(fs::read_link(tree.path().join(name)).unwrap(), Path::new("/inside/etc").join(name));
        }
        assert_eq!(fs::read(tree.path().join("hosts")).unwrap(), b"");
    }

    #[test]
    fn nothing_is_written_through_a_link_of_the_hosts() {
        let host = Host::new();
        let outside = host.0.path().join("outside");
        fs::create_dir(&outside).unwrap();
        host.write("services", "");
        symlink(&outside, host.1.host.join("maven")).unwrap();
        own::put(&host.launch(), "maven/settings.xml", "ours").unwrap();
        assert!(host.tree(&[]).path().join("maven/settings.xml").is_symlink());
        assert_eq!(fs::read_dir(outside).unwrap().count(), 0);
    }
}
