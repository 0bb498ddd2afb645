//! Sends each watcher the live state, then what changes in it.
//! Watchers that keep up all need the same message, so it is made only once.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;

use super::core::{Core, Handle};
use super::wire::{self, Outgoing};
use crate::protocol::Snapshot;

#[derive(Clone, Default)]
pub struct LastMessage(Arc<Mutex<Option<Arc<Message>>>>);

/// Holding its two states keeps their addresses from being used again.
struct Message {
    from: Option<Arc<Snapshot>>,
    to: Arc<Snapshot>,
    /// Empty if nothing differs.
    line: Vec<u8>,
}

pub async fn serve(core: &Handle, outgoing: &mut Outgoing) -> Result<()> {
    // Asked only when needed, so that a console opens at once while the core is busy starting.
    if core.live_is_behind.load(Ordering::SeqCst) {
        core.read(Core::publish).await?;
    }
    let mut live = core.live.subscribe();
    let mut sent = None;
    loop {
        let current = live.borrow_and_update().clone();
        if let Some(current) = current {
            let message = core.last_message.between(sent.replace(current.clone()), current)?;
            outgoing.send_encoded(&message.line).await?;
        }
        live.changed().await?;
    }
}

impl LastMessage {
    fn between(&self, from: Option<Arc<Snapshot>>, to: Arc<Snapshot>) -> Result<Arc<Message>> {
        let ends = |from: &Option<Arc<Snapshot>>, to: &Arc<Snapshot>| {
            (from.as_ref().map(Arc::as_ptr), Arc::as_ptr(to))
        };
        let mut last = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(message) = last.as_ref().filter(|last| ends(&last.from, &last.to) == ends(&from, &to)) {
            return Ok(message.clone());
        }
        let line = match &from {
            None => wire::encode(Ok(&*to))?,
            Some(from) if *from == to => Vec::new(),
            Some(from) => wire::encode(Ok(to.changes_since(from)))?,
        };
        Ok(last.insert(Arc::new(Message { from, to, line })).clone())
    }
}
