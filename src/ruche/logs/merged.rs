//! Every bee's lines in one log, in the order that they came. It is a copy, and a bounded one:
//! it starts afresh with the supervisor and when it is full, and a flood is thinned so that it hides no other bee.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::watch;

use super::progress::{HEADER, Progress};
use crate::base::disk;
use crate::base::name::Name;

const LARGEST: u64 = 16 << 20;
const LINES_A_SECOND: usize = 200;
const THINNED: &str = "too fast to merge: some lines are only in its own log";

pub struct MergedLog {
    path: PathBuf,
    file: Mutex<Option<File>>,
    progress: watch::Sender<Progress>,
}

/// One cycle's voice in the merged log.
pub struct Echo {
    merged: Arc<MergedLog>,
    label: String,
    /// The current second, and the lines that came in it.
    pace: Mutex<(String, usize)>,
}

impl MergedLog {
    pub fn new(path: PathBuf) -> Self {
        let _ = path.parent().map(disk::private_folder);
        let progress = watch::Sender::new(Progress { size: 0, live: false, full: false });
        let merged = Self { path, file: Mutex::default(), progress };
        let _ = merged.append("");
        merged
    }

    pub fn echo(self: &Arc<Self>, bee: &Name) -> Echo {
        Echo { merged: self.clone(), label: format!("{:10} ", &**bee), pace: Mutex::default() }
    }

    pub fn progress(&self) -> watch::Receiver<Progress> {
        self.progress.subscribe()
    }

    /// After a failed write, the next one starts afresh.
    fn append(&self, records: &str) -> io::Result<()> {
        let mut slot = self.file.lock();
        let size = self.progress.borrow().size;
        let (mut file, size) = match slot.take().filter(|_| size < LARGEST) {
            Some(file) => (file, size),
            None => {
                let mut file =
                    File::options().write(true).create(true).truncate(true).mode(0o600).open(&self.path)?;
                file.write_all(HEADER.as_bytes())?;
                (file, HEADER.len() as u64)
            }
        };
        file.write_all(records.as_bytes())?;
        self.progress
            .send_modify(|progress| (progress.size, progress.live) = (size + records.len() as u64, true));
        *slot = Some(file);
        Ok(())
    }
}

impl Echo {
    /// `records` were written together to the cycle's own log.
    pub(super) fn repeat(&self, records: &str) {
        let mut pace = self.pace.lock();
        let mut merged = String::new();
        for record in records.lines() {
            let Some((time, (kind, text))) =
                record.split_once(' ').and_then(|(time, rest)| Some((time, rest.split_once(' ')?)))
            else {
                continue;
            };
            let second = &time[..time.len().saturating_sub(3)];
            if pace.0 != second {
                *pace = (second.to_owned(), 0);
            }
            pace.1 += 1;
            // The supervisor's own notes, such as the cycle's end, always pass.
            let (kind, text) = match pace.1.saturating_sub(LINES_A_SECOND) {
                0 => (kind, text),
                _ if kind == "note" => (kind, text),
                1 => ("note", THINNED),
                _ => break,
            };
            merged.extend([time, " ", kind, " ", &self.label, text, "\n"]);
        }
        if !merged.is_empty() {
            let _ = self.merged.append(&merged);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::records::Position;
    use crate::ruche::logs::file;

    #[test]
    fn a_flood_is_thinned_and_says_so_and_hides_no_other_bee() {
        let folder = tempfile::tempdir().unwrap();
        let merged = Arc::new(MergedLog::new(folder.path().join("merged.log")));
        let [loud, quiet] = ["loud", "quiet"].map(|bee| merged.echo(&bee.parse().unwrap()));
        loud.repeat(&"1000 output again\n".repeat(100_000));
        quiet.repeat("1001 output hello\n");
        loud.repeat("1002 note the end\n");
        loud.repeat("2000 output calm\n");
        let page = file::read(&merged.path, Position::From(0), true).unwrap();
        let texts: Vec<_> = page.lines[LINES_A_SECOND..].iter().map(|line| line.text.as_str()).collect();
        let thinned = format!("loud       {THINNED}");
        assert_eq!(texts, [&thinned, "quiet      hello", "loud       the end", "loud       calm"]);
        assert_eq!(merged.progress().borrow().size, page.size);
    }
}
