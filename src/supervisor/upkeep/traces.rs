//! Traces and panics go to `supervisor.log`: the terminal may be a console's, or gone. A full file becomes `.old`.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::sync::Mutex;
use std::thread;

struct Traces {
    path: PathBuf,
    largest: u64,
    file: Option<File>,
}

impl Traces {
    fn append(&mut self, bytes: &[u8]) -> io::Result<()> {
        let open = || File::options().append(true).create(true).mode(0o600).open(&self.path);
        let mut file = self.file.take().map_or_else(open, Ok)?;
        if file.metadata()?.len() + bytes.len() as u64 > self.largest {
            fs::rename(&self.path, self.path.with_added_extension("old"))?;
            file = open()?;
        }
        self.file.insert(file).write_all(bytes)
    }
}

impl Write for Traces {
    /// A failure would be reported on the terminal, so a trace that finds no room is dropped.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let _ = self.append(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub fn start_traces(path: PathBuf, largest: u64) {
    let traces = Mutex::new(Traces { path, largest, file: None });
    let _ = tracing_subscriber::fmt().with_target(false).with_writer(traces).try_init();
    let (main, report) = (thread::current().id(), std::panic::take_hook());
    std::panic::set_hook(Box::new(move |panic| {
        tracing::error!("{panic}");
        if thread::current().id() == main {
            report(panic);
        }
    }));
}
