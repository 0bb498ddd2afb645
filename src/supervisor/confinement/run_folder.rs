//! The short folder that holds the control socket and each launch's door. A socket's path is limited to 103 bytes.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;
use tokio::net::UnixListener;
use tokio::sync::mpsc;

use crate::base::disk;
use crate::ruche::Layout;

const PREFIX: &str = "opencomb-run-";
const SOCKET: &str = "control.sock";
const LAUNCHES: &str = "launches";

/// Dropping it removes what it made.
pub struct RunFolder {
    pub path: PathBuf,
    /// It has been removed, and could not be made again.
    pub is_lost: bool,
    link: PathBuf,
    temporary: Option<TempDir>,
    /// systemd-tmpfiles leaves a locked folder alone.
    lock: Option<File>,
    listeners: mpsc::UnboundedSender<UnixListener>,
}

impl RunFolder {
    /// The caller holds the ruche's lock, so whatever an earlier supervisor left is stale.
    /// The receiver gets the socket's listener, and another each time that the folder is mended.
    pub fn open(
        layout: &Layout,
        fixed: Option<&Path>,
    ) -> Result<(Self, mpsc::UnboundedReceiver<UnixListener>)> {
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
        require_ours(&path)?;
        let (listeners, receiver) = mpsc::unbounded_channel();
        let mut folder =
            Self { path: path.canonicalize()?, is_lost: false, link, temporary, lock: None, listeners };
        folder.clear();
        folder.listen(layout)?;
        Ok((folder, receiver))
    }

    /// Puts back what a cleaner of /tmp has taken, and says whether it had to.
    pub fn mend(&mut self, layout: &Layout) -> Result<bool> {
        let is_whole =
            [&self.socket(), &self.path.join(Layout::LINK_BACK), &self.link].iter().all(|path| path.exists());
        if is_whole && !self.is_lost {
            return Ok(false);
        }
        self.is_lost = true;
        let _ = fs::create_dir(&self.path);
        require_ours(&self.path)?;
        self.listen(layout)?;
        self.is_lost = false;
        Ok(true)
    }

    fn listen(&mut self, layout: &Layout) -> Result<()> {
        self.unlink();
        drop(self.lock.take());
        let _ = self.lock.insert(File::open(&self.path)?).try_lock();
        // Anyone may knock: the peer's uid decides what they get.
        fs::set_permissions(&self.path, Permissions::from_mode(0o755))?;
        symlink(&layout.root, self.path.join(Layout::LINK_BACK))?;
        let socket = self.socket();
        let listener =
            UnixListener::bind(&socket).with_context(|| format!("cannot listen on {}", socket.display()))?;
        fs::set_permissions(&socket, Permissions::from_mode(0o666))?;
        let _ = self.listeners.send(listener);
        Ok(symlink(&socket, &self.link)?)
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
        self.unlink();
        let _ = disk::remove_folder(&self.launches());
    }

    fn unlink(&self) {
        let _ = [&self.link, &self.socket(), &self.path.join(Layout::LINK_BACK)].map(fs::remove_file);
    }
}

impl Drop for RunFolder {
    fn drop(&mut self) {
        // Somebody else may have made a folder of that name since, or another supervisor a link.
        if fs::read_link(&self.link).is_ok_and(|socket| socket != self.socket()) {
            self.link = PathBuf::new();
        }
        if is_ours(&self.path) {
            self.clear();
        } else if let Some(temporary) = self.temporary.take() {
            drop(temporary.keep());
        }
    }
}

fn require_ours(folder: &Path) -> Result<()> {
    ensure!(
        is_ours(folder),
        "the run folder {} is missing or not this user's; run `sudo opencomb setup`",
        folder.display()
    );
    Ok(())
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
