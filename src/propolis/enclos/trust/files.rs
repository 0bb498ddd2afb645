//! Reads the certificates that a launch's variables name, as the enclos would see them.
//! No link is followed out of a folder that the bee can write.

use std::fs::File;
use std::io::Read;
use std::os::unix::fs::OpenOptionsExt as _;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt};
use nix::fcntl::OFlag;
use tokio_rustls::rustls::pki_types::CertificateDer;
use tokio_rustls::rustls::pki_types::pem::PemObject;

use crate::propolis::enclos::contrat::{ContratDeLancement, is_system_path};
use crate::propolis::enclos::inside;

const LARGEST: u64 = 8 << 20;
const MOST_FILES: usize = 2000;
/// Where systems keep certificates, outside their programs' folders.
const SYSTEM_FOLDERS: [&str; 4] = ["/etc/ssl", "/etc/pki", "/etc/ca-certificates", "/private/etc/ssl"];

/// The host's folder that the bee can write, if `path` lies in one, and the rest of the path.
pub(super) fn in_writable_folder<'a>(
    contrat: &'a ContratDeLancement,
    path: &Path,
) -> Option<(&'a Path, PathBuf)> {
    let own = [(inside::HOME.as_ref(), &*contrat.home), (inside::WORKSPACE.as_ref(), &*contrat.workspace)];
    let lent = contrat.mounts.iter().filter(|mount| mount.writable && mount.path.is_dir());
    let on_host = [&*contrat.home, &*contrat.workspace].into_iter().chain(lent.map(|mount| &*mount.path));
    let path = Path::new(inside::WORKSPACE).join(path);
    let mut all = own.into_iter().chain(on_host.map(|folder| (folder, folder)));
    all.find_map(|(shown, folder): (&Path, _)| Some((folder, path.strip_prefix(shown).ok()?.to_owned())))
}

/// The bytes of that file, or of each file in that folder.
pub(super) fn read(contrat: &ContratDeLancement, path: &Path) -> Result<Vec<Vec<u8>>> {
    if let Some((folder, rest)) = in_writable_folder(contrat, path) {
        // The bee may have yet to write it, and must not be able to stop its own next launch.
        return Ok(read_beneath(folder, &rest).unwrap_or_default());
    }
    let is_lent = contrat.mounts.iter().map(|mount| &mount.path).any(|mount| {
        path.starts_with(mount) || path.canonicalize().is_ok_and(|real| real.starts_with(mount))
    });
    if !(is_lent || is_system_path(path) || SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder))) {
        bail!("it is not lent to this bee");
    }
    let open = |path: &Path| File::options().read(true).custom_flags(OFlag::O_NONBLOCK.bits()).open(path);
    if !path.is_dir() {
        return Ok(vec![contents(open(path)?)?]);
    }
    let paths = path.read_dir()?.flatten().take(MOST_FILES).map(|entry| entry.path());
    Ok(each(paths, |path| contents(open(path)?)))
}

fn read_beneath(folder: &Path, path: &Path) -> Result<Vec<Vec<u8>>> {
    let (folder, path) =
        (Dir::open_ambient_dir(folder, cap_std::ambient_authority())?, Path::new(".").join(path));
    let mut options = OpenOptions::new();
    options.read(true).custom_flags(OFlag::O_NONBLOCK.bits());
    let read = |path: &Path| contents(folder.open_with(path, &options)?.into_std());
    if !folder.is_dir(&path) {
        return Ok(vec![read(&path)?]);
    }
    Ok(each(
        folder.read_dir(&path)?.flatten().take(MOST_FILES).map(|entry| path.join(entry.file_name())),
        read,
    ))
}

/// Tools skip what they cannot read in a folder, and so does this.
fn each(paths: impl Iterator<Item = PathBuf>, read: impl Fn(&Path) -> Result<Vec<u8>>) -> Vec<Vec<u8>> {
    let mut total = 0;
    let fits = |bytes: &Vec<u8>| {
        total += bytes.len() as u64;
        total <= LARGEST
    };
    paths.filter_map(|path| read(&path).ok()).take_while(fits).collect()
}

fn contents(file: File) -> Result<Vec<u8>> {
    ensure!(file.metadata()?.is_file(), "it is not a file");
    let mut bytes = Vec::new();
    file.take(LARGEST + 1).read_to_end(&mut bytes).context("it cannot be read")?;
    ensure!(bytes.len() as u64 <= LARGEST, "it is over {} MiB", LARGEST >> 20);
    Ok(bytes)
}

/// Each in DER. Whatever else the file holds, such as a key, is left behind.
pub(super) fn from_pem(bytes: &[u8]) -> Vec<Vec<u8>> {
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    CertificateDer::pem_slice_iter(text).flatten().map(|certificate| certificate.to_vec()).collect()
}

pub(super) fn to_pem<'a>(certificates: impl IntoIterator<Item = &'a Vec<u8>>) -> String {
    let block = |certificate: &Vec<u8>| {
        let lines: String = certificate.chunks(48).map(|line| BASE64_STANDARD.encode(line) + "\n").collect();
        format!("-----BEGIN CERTIFICATE-----\n{lines}-----END CERTIFICATE-----\n")
    };
    certificates.into_iter().map(block).collect()
}
