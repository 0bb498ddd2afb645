//! Ties a fetch to the client that asked for it: it hears Git's progress, and the fetch ends if it leaves.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use tokio::sync::watch;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::conversation::Conversation;
use crate::git::project::Source;
use crate::protocol::Fetching;

const BETWEEN_LINES: Duration = Duration::from_millis(100);

pub struct Fetcher {
    wants_progress: bool,
    latest: watch::Sender<String>,
    cancel: CancellationToken,
}

impl Fetcher {
    pub fn new(wants_progress: bool) -> Self {
        Self { wants_progress, latest: watch::Sender::default(), cancel: CancellationToken::new() }
    }

    pub fn equip(&self, source: Source) -> Source {
        let latest = self.latest.clone();
        Source {
            cancel: self.cancel.clone(),
            progress: Arc::new(move |line| drop(latest.send_replace(line.to_owned()))),
            ..source
        }
    }

    pub async fn run<T>(
        self,
        conversation: &mut Conversation,
        fetch: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let (_cancel_on_drop, mut latest) = (self.cancel.drop_guard(), self.latest.subscribe());
        let Conversation { incoming, outgoing, .. } = conversation;
        let mut fetch = std::pin::pin!(incoming.while_open(fetch));
        loop {
            let next_line = async {
                sleep(BETWEEN_LINES).await;
                latest.changed().await
            };
            tokio::select! {
                outcome = &mut fetch => return outcome,
                Ok(()) = next_line, if self.wants_progress => {}
            }
            let line = latest.borrow_and_update().clone();
            outgoing.send(Ok(Fetching::Progress(line))).await?;
        }
    }
}
