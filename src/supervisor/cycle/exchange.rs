//! A brain's standard input: one text, or our side of a dialogue.
//! It never makes the reading of a brain's output wait for a brain that does not read.

use std::fs;
use std::future::pending;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;
use tokio::io::AsyncWriteExt;
use tokio::sync::mpsc;
use tokio::time::sleep;

use crate::brain::{Conclusion, Reader, StreamEvent};
use crate::propolis::enclos::Writer;

/// The input of a brain that leaves more unread is closed.
const MOST_UNREAD: usize = 256;
/// Long enough for a launcher that first downloads the agent.
const LONGEST_START: Duration = Duration::from_secs(120);

/// A launch's reader, with the way back to its brain.
pub struct Exchange {
    reader: Mutex<Box<dyn Reader>>,
    /// Dropping it closes the brain's input.
    outgoing: Mutex<Option<mpsc::Sender<String>>>,
}

/// What waits to be written.
pub struct Unwritten(mpsc::Receiver<String>);

impl Exchange {
    pub fn begin(
        mut reader: Box<dyn Reader>,
        instructions: &Path,
        input: String,
    ) -> Result<(Self, Unwritten)> {
        let (outgoing, unwritten) = mpsc::channel(MOST_UNREAD);
        let (first, goes_on) = match reader.dialogue() {
            Some(dialogue) => (dialogue.begin(&fs::read_to_string(instructions)?, &input), true),
            None => (input, false),
        };
        outgoing.try_send(first)?;
        let outgoing = Mutex::new(goes_on.then_some(outgoing));
        Ok((Self { reader: Mutex::new(reader), outgoing }, Unwritten(unwritten)))
    }

    pub fn read(&self, line: &str, whole: bool, mut each: impl FnMut(StreamEvent)) {
        self.reader.lock().read(line, whole, &mut |event| {
            match event {
                StreamEvent::Send(message) => self.send(message.to_owned()),
                StreamEvent::Result => self.close(),
                _ => {}
            }
            each(event);
        });
    }

    pub fn read_error(&self, line: &str) {
        self.reader.lock().read_error(line);
    }

    /// Asks the brain to end its work, and says whether it could be asked.
    pub fn interrupt(&self) -> bool {
        let message = self.reader.lock().dialogue().and_then(|dialogue| dialogue.interrupt());
        message.map(|message| self.send(message)).is_some()
    }

    /// Returns only if the brain should have answered our first message, and has not.
    pub async fn unanswered(&self) {
        sleep(LONGEST_START).await;
        let given_up = self.reader.lock().dialogue().is_some_and(|dialogue| dialogue.give_up_if_silent());
        if !given_up {
            pending().await
        }
    }

    /// Call it when the brain's output ends, with `each` for what was still to be logged.
    pub fn finish(&self, mut each: impl FnMut(StreamEvent)) {
        self.close();
        if let Some(dialogue) = self.reader.lock().dialogue() {
            dialogue.finish(&mut each);
        }
    }

    pub fn conclude(&self, exit_code: i32) -> Conclusion {
        self.reader.lock().conclude(exit_code)
    }

    fn send(&self, message: String) {
        self.outgoing.lock().take_if(|outgoing| outgoing.try_send(message).is_err());
    }

    fn close(&self) {
        self.outgoing.lock().take();
    }
}

impl Unwritten {
    /// Some brains never read their input, and others wait until it closes.
    pub async fn write_to(mut self, mut stdin: Writer) {
        while let Some(text) = self.0.recv().await {
            if stdin.write_all(text.as_bytes()).await.is_err() || stdin.flush().await.is_err() {
                return;
            }
        }
    }
}
