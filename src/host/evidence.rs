//! Stores what the probes observed about a Cell, sealed by root, and says whether it still holds.
//! It never reads `READY` from evidence of another host, uid, boot or configuration.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Host, OpenClaw, PROGRAM, Record, SSHD_DROP_IN, path, public_folder};
use crate::base::disk;
use crate::model::records::{Check, Readiness};
use crate::model::sceau::{self, Kind, Signatory, Subject};
use crate::model::teinte::Teinte;

pub const FORMAT: u32 = 1;
/// The five questions, in order.
pub const QUESTIONS: [&str; 5] = ["identity", "ownership", "authentication", "isolation", "recovery"];
pub const PORT_RULES: &str = "ports.rules";
const LARGEST: usize = 1 << 20;

/// What must not change for evidence to hold. Any user can work it out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Circumstances {
    pub host: String,
    pub uid: u32,
    pub boot: String,
    /// For each file that the Cell depends on, a value that any change to it alters.
    pub files: BTreeMap<PathBuf, String>,
}

/// The proof that a probe ran.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    pub probe: String,
    pub uid: u32,
    pub pid: u32,
    pub at: Timestamp,
    pub observed: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Evidence {
    pub format: u32,
    pub circumstances: Circumstances,
    /// The SHA-256 of what was checked. A hash shows nothing about behaviour: `runs` does.
    pub inputs: BTreeMap<PathBuf, String>,
    pub runs: Vec<Run>,
    pub checks: Vec<Check>,
}

impl Circumstances {
    pub fn now(record: &Record) -> Result<Self> {
        let OpenClaw { node, entry } = OpenClaw::load()?;
        let public = [record.file(), path("ssh").join(&*record.name), path(PORT_RULES), SSHD_DROP_IN.into()];
        let hashed = public.map(|file| (fs::read(&file).map(sceau::sha256), file));
        // Secrets cannot be read by the supervisor, and programs are large; no user can set a ctime.
        let others = [record.config_file(), record.token_file(), PROGRAM.into(), node, entry];
        let stamp = |found: fs::Metadata| format!("{}:{}.{}", found.ino(), found.ctime(), found.ctime_nsec());
        let stamped = others.map(|file| (fs::metadata(&file).map(stamp), file));
        let files = hashed.into_iter().chain(stamped);
        Ok(Self {
            host: host_id()?,
            uid: record.uid,
            boot: boot_id()?,
            files: files.map(|(mark, file)| (file, mark.unwrap_or_else(|_| "absent".into()))).collect(),
        })
    }

    fn still_hold(&self, now: &Self) -> Result<()> {
        ensure!(self.host == now.host, "it is from the host {}", self.host);
        ensure!(self.uid == now.uid, "it is about uid {}", self.uid);
        ensure!(self.boot == now.boot, "the host has restarted since");
        match now.files.iter().find(|(file, mark)| self.files.get(*file) != Some(mark)) {
            Some((file, _)) => bail!("{} has changed since", file.display()),
            None => Ok(()),
        }
    }
}

impl Evidence {
    pub fn has_failed(&self) -> bool {
        self.checks.iter().any(|check| check.state == Readiness::Failed)
    }

    pub fn save(&self, record: &Record, author: &Signatory) -> Result<()> {
        store(record, "json", &serde_json::to_string_pretty(self)?, author)
    }
}

/// The checks of the last verification while they hold, and otherwise `NOT_READY` with the reason.
pub fn current_checks(host: &Host, record: &Record) -> Vec<Check> {
    let name = &record.name;
    let (reason, next_step) = if !record.complete {
        ("the Cell is half made".to_owned(), format!("run `sudo opencomb cell add {name}` again"))
    } else if !record.enabled {
        ("the Cell is disabled".to_owned(), format!("run `sudo opencomb cell enable {name}`"))
    } else {
        match load_if_current(host, record) {
            Ok(evidence) => return evidence.checks,
            Err(error) => (format!("{error:#}"), format!("run `sudo opencomb cell verify {name}`")),
        }
    };
    let unproven = |question: &str| Check {
        name: question.to_owned(),
        state: Readiness::NotReady,
        evidence: reason.clone(),
        next_step: Some(next_step.clone()),
    };
    QUESTIONS.map(unproven).into()
}

/// Whether the last verification failed, even if its evidence has since gone stale.
pub fn last_failed(host: &Host, record: &Record) -> bool {
    last(host, record).is_ok_and(|evidence| evidence.has_failed())
}

fn load_if_current(host: &Host, record: &Record) -> Result<Evidence> {
    let evidence = last(host, record)?;
    evidence.circumstances.still_hold(&Circumstances::now(record)?).context("the evidence is stale")?;
    Ok(evidence)
}

fn last(host: &Host, record: &Record) -> Result<Evidence> {
    let document = load(host, record, "json")?.context("not verified yet")?;
    let evidence: Evidence = serde_json::from_str(&document).context("the evidence is not understood")?;
    ensure!(evidence.format == FORMAT, "the evidence has format {}", evidence.format);
    Ok(evidence)
}

/// Writes `evidence/NAME.EXTENSION` and its seal.
pub fn store(record: &Record, extension: &str, document: &str, author: &Signatory) -> Result<()> {
    let subject = subject(record, extension, &author.key.public().fingerprint());
    let seal = sceau::seal(subject, document, Teinte::NONE, author, Timestamp::now())?;
    let [file, seal_file] = files(record, extension);
    public_folder(&path("evidence"))?;
    disk::write(&file, document.as_bytes(), 0o644)?;
    disk::write(&seal_file, seal.as_bytes(), 0o644)
}

/// What `store` wrote, if its seal holds.
pub fn load(host: &Host, record: &Record, extension: &str) -> Result<Option<String>> {
    let [file, seal_file] = files(record, extension);
    if !file.exists() {
        return Ok(None);
    }
    let open = || -> Result<String> {
        let document = disk::read_text(&file, LARGEST)?;
        let seal = disk::read_text(&seal_file, sceau::LARGEST)?;
        let statement = sceau::verify(&seal, &document, |_| host.evidence_key.parse().map(Some))?;
        statement.expect(&subject(record, extension, &statement.key))?;
        Ok(document)
    };
    open().map(Some).context("the evidence is refused")
}

pub fn files(record: &Record, extension: &str) -> [PathBuf; 2] {
    ["", ".sceau"].map(|suffix| path(format!("evidence/{}.{extension}{suffix}", record.name)))
}

/// Evidence belongs to the host and not to a ruche, so the host's key stands in that place.
fn subject(record: &Record, extension: &str, key: &str) -> Subject {
    let id = format!("{}.{extension}", record.name);
    Subject { ruche: key.to_owned(), kind: Kind::Evidence, id, revision: 1 }
}

#[cfg(target_os = "linux")]
pub fn boot_id() -> Result<String> {
    Ok(disk::read_text("/proc/sys/kernel/random/boot_id".as_ref(), 64)?.trim().to_owned())
}

/// The boot time would not do: it moves when the clock is set.
#[cfg(target_os = "macos")]
pub fn boot_id() -> Result<String> {
    let mut id = [0u8; 64];
    let mut length = id.len();
    // SAFETY: the name ends in NUL, and the kernel writes at most `length` bytes into `id`.
    let status = unsafe {
        let name = c"kern.bootsessionuuid".as_ptr();
        nix::libc::sysctlbyname(name, id.as_mut_ptr().cast(), &mut length, std::ptr::null_mut(), 0)
    };
    nix::errno::Errno::result(status).context("cannot read kern.bootsessionuuid")?;
    Ok(std::ffi::CStr::from_bytes_until_nul(&id)?.to_str()?.to_owned())
}

#[cfg(target_os = "linux")]
fn host_id() -> Result<String> {
    Ok(crate::base::process::host_name()?)
}

/// The name would not do: unless it is set, it follows DHCP.
#[cfg(target_os = "macos")]
fn host_id() -> Result<String> {
    let (mut id, patience) = ([0u8; 16], nix::libc::timespec { tv_sec: 5, tv_nsec: 0 });
    // SAFETY: the kernel writes 16 bytes into `id`.
    let status = unsafe { nix::libc::gethostuuid(id.as_mut_ptr(), &patience) };
    Ok(nix::errno::Errno::result(status).map(|_| hex::encode(id))?)
}
