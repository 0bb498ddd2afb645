//! The files of `/etc` that OpenComb writes: those of every enclos, and those of one launch.
//! Nothing here comes from the host.

use std::path::{Path, PathBuf};
use std::{fs, io};

/// What even an image of the operatrice's gets from us.
pub const ESSENTIAL: [(&str, &str); 4] = [
    ("passwd", "bee:x:1000:1000:bee:/home/bee:/bin/sh\nnobody:x:65534:65534:nobody:/:/bin/false\n"),
    ("group", "bee:x:1000:\nnogroup:x:65534:\n"),
    ("hosts", "127.0.0.1 localhost enclos\n::1 localhost\n"),
    ("resolv.conf", "nameserver 127.0.0.1\n"),
];

/// The host's own versions of these name it, or may hold a password.
pub(super) const GENERATED: [(&str, &str); 6] = [
    ("hostname", "enclos\n"),
    // The same in every enclos, so that it tells no host from another.
    ("machine-id", "656e636c6f73656e636c6f73656e636c\n"),
    ("nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n"),
    ("shells", "/bin/sh\n/bin/bash\n"),
    ("mysql/my.cnf", "[mysqld]\ncharacter-set-server = utf8mb4\n[mysql]\ndefault-character-set = utf8mb4\n"),
    // Chromium's own sandbox needs a user namespace, which the walls refuse.
    ("chromium.d/enclos", "export CHROMIUM_FLAGS=\"$CHROMIUM_FLAGS --no-sandbox\"\n"),
];

pub const GIT_SETTINGS: &str = "gitconfig";

/// Where the launch with this `folder` keeps its own `/etc/NAME`. Given the folder as seen from inside, so is the result.
pub fn source(folder: &Path, name: impl AsRef<Path>) -> PathBuf {
    folder.join("etc").join(name)
}

/// Shows `content` as `/etc/NAME` in each later launch from `folder`, unless the operatrice mounts something there.
pub fn put(folder: &Path, name: &str, content: impl AsRef<[u8]>) -> io::Result<()> {
    let path = source(folder, name);
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, content)
}

/// Git reads it first, so a repository's own settings and the bee's `~/.gitconfig` both win.
pub fn set_git_identity(folder: &Path, name: &str, email: &str) -> io::Result<()> {
    put(folder, GIT_SETTINGS, format!("[user]\n\tname = {name}\n\temail = {email}\n"))
}

/// The names that were `put` in `folder`, in order.
pub fn own_files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let (mut names, mut folders) = (Vec::new(), vec![PathBuf::new()]);
    while let Some(parent) = folders.pop() {
        let entries = match fs::read_dir(source(folder, &parent)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            entries => entries?,
        };
        for entry in entries {
            let entry = entry?;
            let list = if entry.file_type()?.is_dir() { &mut folders } else { &mut names };
            list.push(parent.join(entry.file_name()));
        }
    }
    names.sort();
    Ok(names)
}
