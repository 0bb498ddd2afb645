//! Hands the door each stream that a pod opens.
//! It decides nothing: the door does.

use std::sync::Arc;

use anyhow::Result;

use super::link::{Incoming, Stream};
use super::wire::{self, Call};
use crate::propolis::door_access::DoorServer;

/// Until the link closes. With no door, each stream is closed unread.
pub async fn serve(mut incoming: Incoming, door: Option<Arc<dyn DoorServer>>) {
    while let Some(stream) = incoming.recv().await {
        door.clone().map(|door| tokio::spawn(answer(stream, door)));
    }
}

async fn answer(mut stream: Stream, door: Arc<dyn DoorServer>) -> Result<()> {
    match wire::receive(&mut stream).await? {
        Call::Door => door.serve_stream(Box::new(stream)),
        Call::Dialled(address) => door.serve_dialled(address, Box::new(stream)),
        Call::LookUp(query) => wire::answer(&mut stream, Ok(door.look_up(&query))).await?,
    }
    Ok(())
}
