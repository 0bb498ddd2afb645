//! Sends a watcher the live state, then what changes in it.

use std::convert::Infallible;

use anyhow::Result;

use super::latest::Live;
use crate::protocol::Watch;
use crate::supervisor::events::Event;
use crate::supervisor::mailbox::Mailbox;
use crate::supervisor::wire::Outgoing;

pub async fn serve_watcher(
    request: &Watch,
    live: &Live,
    mailbox: &Mailbox,
    outgoing: &mut Outgoing,
) -> Result<Infallible> {
    let mut snapshots = live.snapshots();
    // Asked only when needed, so that a console opens at once while the event loop is busy starting.
    if live.is_behind() {
        mailbox.ask(Event::SnapshotAsked).await?;
    }
    let mut sent = None;
    loop {
        let current = snapshots.borrow_and_update().clone();
        if let Some(current) = current {
            let difference =
                live.difference(sent.replace(current.clone()), current, request.mission_changes)?;
            outgoing.send_encoded(&difference.line).await?;
        }
        snapshots.changed().await?;
    }
}
