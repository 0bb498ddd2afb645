//! The file: a first line in the clear, then parts, each a run of encrypted chunks that ends with an empty one.
//! A chunk is bound to that line and to its own place, so none can be changed, moved or left out. A stored format.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use super::turn;
use crate::base::{disk, random};
use crate::host;
use crate::ruche::Key;

const MAGIC: &str = "opencomb-host-backup";
const FORMAT: &str = "1";
const CHUNK: usize = 1 << 20;
/// With its nonce and its tag.
const LARGEST_STORED: usize = CHUNK + 64;
const DAMAGED: &str = "it is cut short, or was damaged or changed after it was made; use another copy";

pub fn key_file() -> PathBuf {
    host::path("backup.key")
}

pub fn is_host_backup(file: &Path) -> bool {
    let mut start = [0; MAGIC.len()];
    file.is_file()
        && File::open(file).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == MAGIC.as_bytes()
}

struct Chain {
    key: Key,
    first_line: String,
    chunks: u64,
}

impl Chain {
    fn next_label(&mut self) -> String {
        self.chunks += 1;
        format!("{}{}", self.first_line, self.chunks)
    }
}

pub struct Writer {
    chain: Chain,
    draft: BufWriter<NamedTempFile>,
    file: PathBuf,
}

impl Writer {
    /// Makes the host's key at its first use. `file` appears only with `finish`.
    pub fn create(file: &Path) -> Result<Self> {
        ensure!(!file.is_dir(), "{} is a folder; name a file, such as host.backup", file.display());
        ensure!(file.symlink_metadata().is_err(), "{} exists; choose another name", file.display());
        let file = path::absolute(file)?;
        let folder = file.parent().context("name a file")?;
        let draft = tempfile::Builder::new().prefix(disk::DRAFT).tempfile_in(folder);
        let mut draft =
            BufWriter::new(draft.with_context(|| format!("cannot write in {}", folder.display()))?);
        let key = if key_file().exists() { read_key(&key_file())? } else { Key::make(&key_file())? };
        let first_line =
            format!("{MAGIC} {FORMAT} {} {}\n", key.fingerprint(), hex::encode(random::bytes::<16>()?));
        draft.write_all(first_line.as_bytes())?;
        Ok(Self { chain: Chain { key, first_line, chunks: 0 }, draft, file })
    }

    pub fn part(&mut self, source: &mut dyn Read) -> Result<()> {
        loop {
            turn::require_uninterrupted()?;
            let mut chunk = Vec::new();
            source.take(CHUNK as u64).read_to_end(&mut chunk)?;
            let label = self.chain.next_label();
            let locked = self.chain.key.lock(&label, &chunk)?;
            self.draft.write_all(&(locked.len() as u32).to_be_bytes())?;
            self.draft.write_all(&locked)?;
            if chunk.is_empty() {
                return Ok(());
            }
        }
    }

    pub fn finish(self) -> Result<()> {
        let draft = self.draft.into_inner().map_err(io::IntoInnerError::into_error)?;
        draft.as_file().sync_all()?;
        draft.persist_noclobber(&self.file).map_err(|failure| failure.error)?;
        Ok(File::open(self.file.with_file_name(""))?.sync_all()?)
    }
}

pub struct Reader {
    chain: Chain,
    file: BufReader<File>,
}

impl Reader {
    pub fn open(file: &Path, key_file: &Path) -> Result<Self> {
        let (mut file, mut first_line) = (BufReader::new(File::open(file)?), String::new());
        (&mut file).take(256).read_line(&mut first_line).context(DAMAGED)?;
        let mut words = first_line.split(' ').skip(1);
        let (format, needed) = words.next().zip(words.next()).context(DAMAGED)?;
        ensure!(format == FORMAT, "it has format {format}; upgrade OpenComb to read it");
        let needs = format!(
            "it needs the key with the fingerprint {needed}, which is {} on the host that made it",
            self::key_file().display()
        );
        ensure!(key_file.exists(), "{needs}; no backup holds it, so bring it and pass --key FILE");
        let key = read_key(key_file)?;
        ensure!(
            key.fingerprint() == needed,
            "{needs}, and {} is another; pass that one with --key FILE",
            key_file.display()
        );
        Ok(Self { chain: Chain { key, first_line, chunks: 0 }, file })
    }

    /// Tells one backup from any other.
    pub fn id(&self) -> &str {
        &self.chain.first_line
    }

    /// Makes its key this host's, unless the host has one.
    pub fn keep_key(&self) -> Result<()> {
        if key_file().exists() { Ok(()) } else { self.chain.key.write(&key_file()) }
    }

    pub fn part(&mut self, sink: &mut dyn Write) -> Result<()> {
        loop {
            turn::require_uninterrupted()?;
            let mut length = [0; 4];
            self.file.read_exact(&mut length).context(DAMAGED)?;
            let mut locked = vec![0; LARGEST_STORED.min(u32::from_be_bytes(length) as usize)];
            self.file.read_exact(&mut locked).context(DAMAGED)?;
            let label = self.chain.next_label();
            let chunk = self.chain.key.unlock(&label, &locked).ok().context(DAMAGED)?;
            if chunk.is_empty() {
                return Ok(());
            }
            sink.write_all(&chunk)?;
        }
    }

    pub fn require_end(&mut self) -> Result<()> {
        ensure!(self.file.fill_buf()?.is_empty(), DAMAGED);
        Ok(())
    }
}

fn read_key(file: &Path) -> Result<Key> {
    Key::read(file)
        .ok()
        .with_context(|| format!("{} is not a backup key; put back the host's own", file.display()))
}
