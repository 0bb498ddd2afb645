//! The short folder that holds the control socket and each launch's door. A socket's path is limited to 103 bytes.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;
use tokio::net::UnixListener;

use crate::base::disk;
use crate::ruche::Layout;

const PREFIX: &str = "opencomb-run-";
const SOCKET: &str = "control.sock";
const LAUNCHES: &str = "launches";

/// Dropping it removes what it made.
pub struct RunFolder {
    pub path: PathBuf,
    link: PathBuf,
    temporary: Option<TempDir>,
    /// systemd-tmpfiles leaves a locked folder alone.
    _lock: File,
}

impl RunFolder {
    /// The caller holds the ruche's lock, so whatever an earlier supervisor left is stale.
    pub fn open(layout: &Layout, fixed: Option<&Path>) -> Result<(Self, UnixListener)> {
        let link = layout.socket_link();
        if let Some(old) =
            fs::read_link(&link).ok().as_deref().and_then(Path::parent).filter(|old| is_abandoned(old))
        {
            disk::remove_folder(old)?;
        }
        let (path, temporary) = match fixed {
            Some(path) => (path.to_owned(), None),
            None => {
                let base = Some(std::env::temp_dir())
                    .filter(|base| base.as_os_str().len() <= 32)
                    .unwrap_or("/tmp".into());
                let folder = tempfile::Builder::new().prefix(PREFIX).tempdir_in(base)?;
                (folder.path().to_owned(), Some(folder))
            }
        };
        ensure!(
            is_ours(&path),
            "the run folder {} is missing or not this user's; run `sudo opencomb setup`",
            path.display()
        );
        let lock = File::open(&path)?;
        let _ = lock.try_lock();
        let folder = Self { path: path.canonicalize()?, link, temporary, _lock: lock };
        folder.clear();

        // Anyone may knock: the peer's uid decides what they get.
        fs::set_permissions(&folder.path, Permissions::from_mode(0o755))?;
        let socket = folder.socket();
        let listener =
            UnixListener::bind(&socket).with_context(|| format!("cannot listen on {}", socket.display()))?;
        fs::set_permissions(&socket, Permissions::from_mode(0o666))?;
        symlink(&socket, &folder.link)?;
        Ok((folder, listener))
    }

    /// True for the folder that a shared host names.
    pub fn is_shared(&self) -> bool {
        self.temporary.is_none()
    }

    pub fn socket(&self) -> PathBuf {
        self.path.join(SOCKET)
    }

    /// Holds each launch's folder, and what launches share.
    pub fn launches(&self) -> PathBuf {
        self.path.join(LAUNCHES)
    }

    /// A private folder for one launch.
    pub fn launch_folder(&self) -> Result<TempDir> {
        let launches = self.launches();
        disk::private_folder(&launches)?;
        Ok(tempfile::Builder::new().prefix("").tempdir_in(launches)?)
    }

    fn clear(&self) {
        let _ = (
            fs::remove_file(&self.link),
            fs::remove_file(self.socket()),
            disk::remove_folder(&self.launches()),
        );
    }
}

impl Drop for RunFolder {
    fn drop(&mut self) {
        self.clear();
    }
}

fn is_ours(folder: &Path) -> bool {
    folder
        .symlink_metadata()
        .is_ok_and(|found| found.is_dir() && found.uid() == nix::unistd::geteuid().as_raw())
}

/// The link in a copied ruche leads to the original's folder, whose supervisor still holds its lock.
fn is_abandoned(folder: &Path) -> bool {
    let temporary = folder.file_name().is_some_and(|name| name.to_string_lossy().starts_with(PREFIX));
    temporary && is_ours(folder) && File::open(folder).is_ok_and(|file| file.try_lock().is_ok())
}
