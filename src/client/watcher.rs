//! Follows the live state. The supervisor sends only what changes, and `Snapshot::apply` takes it in.

use anyhow::Result;

use super::channel::Channel;
use super::connection::Client;
use crate::protocol::{Request, Snapshot, Update, Watch};

pub struct Watcher(Channel);

impl Watcher {
    pub fn start(client: &Client) -> Result<Self> {
        let channel = client.channel()?;
        channel.send(&Request::from(Watch { mission_changes: true }))?;
        Ok(Self(channel))
    }

    /// The first answer, which has every section.
    pub fn first(&self) -> Result<Snapshot> {
        self.0.receive()
    }

    pub fn next_update(&self) -> Result<Update> {
        self.0.receive()
    }
}
