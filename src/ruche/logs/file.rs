//! Logs: append-only files of `MILLISECONDS KIND TEXT` lines, read by byte offset.
//! Text is made visible as it is written, and a writer never waits for a reader.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, Result};
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::sync::watch;

use super::merged::Echo;
use super::progress::{HEADER, Progress};
use crate::base::{disk, text};
use crate::model::records::{LineKind, LogLine, LogPage, Position};

/// In bytes. Longer text goes on in the next line, so that any page holds a whole line.
const LONGEST_LINE: usize = 8 * 1024;
const PAGE: u64 = 64 * 1024;

pub struct Log {
    file: Mutex<File>,
    limit: u64,
    /// A lower limit, while the disk is short of room.
    ration: AtomicU64,
    progress: watch::Sender<Progress>,
    echo: Option<Echo>,
}

/// Lines that go to the file in one write.
pub struct Batch {
    time: String,
    bytes: String,
}

impl Batch {
    pub fn now() -> Self {
        Self { time: Timestamp::now().as_millisecond().to_string(), bytes: String::new() }
    }

    pub fn push(&mut self, kind: LineKind, text: &str) {
        let kind: &str = kind.into();
        let cleaned;
        let text = if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
            text
        } else {
            cleaned = text::visible(&text.replace("\r\n", "\n"));
            cleaned.trim_end_matches('\n')
        };
        for mut rest in text.split('\n') {
            loop {
                let (piece, more) = rest.split_at(rest.floor_char_boundary(LONGEST_LINE));
                self.bytes.extend([&self.time, " ", kind, " ", piece, "\n"]);
                rest = more;
                if rest.is_empty() {
                    break;
                }
            }
        }
    }
}

impl Log {
    /// Opens a log to add to it, up to `limit` bytes.
    pub fn open(path: &Path, limit: u64) -> Result<Self> {
        let open = || -> Result<Self> {
            disk::private_folder(path.parent().context("it has no folder")?)?;
            let mut file = File::options().read(true).append(true).create(true).mode(0o600).open(path)?;
            let mut last = [0];
            match file.metadata()?.len().checked_sub(1) {
                None => file.write_all(HEADER.as_bytes())?,
                // A crash can cut the last line.
                Some(end) if file.read_at(&mut last, end)? == 1 && last != *b"\n" => file.write_all(b"\n")?,
                Some(_) => {}
            }
            let progress =
                watch::Sender::new(Progress { size: file.metadata()?.len(), live: true, full: false });
            Ok(Self { file: Mutex::new(file), limit, ration: u64::MAX.into(), progress, echo: None })
        };
        open().with_context(|| format!("cannot open {}", path.display()))
    }

    pub fn echoing(self, echo: Echo) -> Self {
        Self { echo: Some(echo), ..self }
    }

    pub fn line(&self, kind: LineKind, text: &str) {
        let mut batch = Batch::now();
        batch.push(kind, text);
        self.write(&batch);
    }

    pub fn write(&self, batch: &Batch) {
        self.append(batch, self.limit.min(self.ration.load(Ordering::Relaxed)));
    }

    /// Takes only `more` bytes from now on, within its limit.
    pub fn ration(&self, more: u64) {
        self.ration.store(self.progress.borrow().size.saturating_add(more), Ordering::Relaxed);
    }

    /// Adds a last line, even past the limit, and tells followers that no more will come.
    pub fn close(&self, kind: LineKind, text: &str) {
        let mut batch = Batch::now();
        batch.push(kind, text);
        self.progress.send_modify(|progress| progress.full = false);
        self.append(&batch, u64::MAX);
        self.progress.send_modify(|progress| (progress.live, progress.full) = (false, true));
    }

    pub fn progress(&self) -> watch::Receiver<Progress> {
        self.progress.subscribe()
    }

    fn append(&self, batch: &Batch, limit: u64) {
        let mut file = self.file.lock();
        let Progress { size, full, .. } = *self.progress.borrow();
        if full || batch.bytes.is_empty() {
            return;
        }
        let size = size + batch.bytes.len() as u64;
        let stored = size <= limit && file.write_all(batch.bytes.as_bytes()).is_ok();
        if stored {
            self.echo.iter().for_each(|echo| echo.repeat(&batch.bytes));
        } else {
            // A full disk takes a part of a line, which the next would run into.
            let _ = file.set_len(size - batch.bytes.len() as u64);
        }
        self.progress
            .send_modify(|progress| if stored { progress.size = size } else { progress.full = true });
    }
}

/// One page of whole lines. A log that was never written is empty.
pub fn read(path: &Path, at: Position, live: bool) -> Result<LogPage> {
    let file = match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            return Ok(LogPage { live, ..LogPage::default() });
        }
        file => file?,
    };
    let size = file.metadata()?.len();
    let (from, to) = match at {
        Position::Tail(from) if from > size || size - from > PAGE => (size.saturating_sub(PAGE), size),
        Position::From(from) | Position::Follow(from) | Position::Tail(from) => {
            (from.min(size), size.min(from.saturating_add(PAGE)))
        }
        Position::Before(to) => (to.min(size).saturating_sub(PAGE), to.min(size)),
    };
    // One byte more, to see whether `from` starts a line.
    let first = from.saturating_sub(1);
    let mut bytes = vec![0; (to - first) as usize];
    file.read_exact_at(&mut bytes, first)?;
    let mut records = bytes.split_inclusive(|byte| *byte == b'\n');
    let start = if from == 0 { 0 } else { first + records.next().map_or(0, |partial| partial.len() as u64) };
    let mut page = LogPage { lines: Vec::new(), start, end: start, size, live, removed: None };
    for record in records.filter(|record| record.ends_with(b"\n")) {
        page.lines.extend(parse(page.end, &String::from_utf8_lossy(record)));
        page.end += record.len() as u64;
    }
    Ok(page)
}

fn parse(offset: u64, record: &str) -> Option<LogLine> {
    let mut fields = record.trim_end_matches('\n').splitn(3, ' ');
    let time = Timestamp::from_millisecond(fields.next()?.parse().ok()?).ok()?;
    Some(LogLine { offset, time, kind: fields.next()?.parse().ok()?, text: fields.next()?.to_owned() })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(page: &LogPage) -> Vec<&str> {
        page.lines.iter().map(|line| line.text.as_str()).collect()
    }

    #[test]
    fn pages_join_up_forwards_and_backwards() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let expected: Vec<String> = (0..9000).map(|number| format!("é line {number}")).collect();
        Log::open(file.path(), u64::MAX).unwrap().line(LineKind::Output, &expected.join("\n"));
        let page = |at| read(file.path(), at, false).unwrap();

        let forwards = std::iter::successors(Some(page(Position::From(0))), |last| {
            (last.end < last.size).then(|| page(Position::From(last.end)))
        });
        assert_eq!(forwards.collect::<Vec<_>>().iter().flat_map(texts).collect::<Vec<_>>(), expected);
        let backwards = std::iter::successors(Some(page(Position::Tail(0))), |last| {
            (last.start > 0).then(|| page(Position::Before(last.start)))
        });
        assert_eq!(backwards.collect::<Vec<_>>().iter().rev().flat_map(texts).collect::<Vec<_>>(), expected);
        assert!(page(Position::From(u64::MAX)).lines.is_empty());
    }

    #[test]
    fn text_cannot_forge_a_record_and_a_full_log_still_closes() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let log = Log::open(file.path(), 200).unwrap();
        log.line(LineKind::Output, "a\n1 note forged\x1b");
        log.line(LineKind::Output, &"x".repeat(200));
        assert!(log.progress().borrow().full);
        log.close(LineKind::Note, "end");
        let page = read(file.path(), Position::From(0), false).unwrap();
        assert_eq!(texts(&page), ["a", "1 note forged<U+001B>", "end"]);
        assert_eq!(page.lines[1].kind, LineKind::Output);
    }
}
