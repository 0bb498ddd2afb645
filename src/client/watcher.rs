//! Follows the live state. The supervisor sends only the missions that change, and the whole list is kept here.

use anyhow::Result;

use super::channel::Channel;
use super::connection::Client;
use crate::protocol::{Mission, Request, Snapshot, Update, Watch};

pub struct Watcher {
    channel: Channel,
    missions: Vec<Mission>,
}

impl Watcher {
    pub fn start(client: &Client) -> Result<Self> {
        let channel = client.channel()?;
        channel.send(&Request::from(Watch { mission_changes: true }))?;
        Ok(Self { channel, missions: Vec::new() })
    }

    /// The first answer, which has every section.
    pub fn first(&mut self) -> Result<Snapshot> {
        let snapshot: Snapshot = self.channel.receive()?;
        self.missions.clone_from(&snapshot.missions);
        Ok(snapshot)
    }

    /// Each section that has changed, whole.
    pub fn next_update(&mut self) -> Result<Update> {
        let mut update: Update = self.channel.receive()?;
        if let Some(changes) = update.mission_changes.take() {
            changes.apply(&mut self.missions);
            update.missions = Some(self.missions.clone());
        } else if let Some(missions) = &update.missions {
            self.missions.clone_from(missions);
        }
        Ok(update)
    }
}
