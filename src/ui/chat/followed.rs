//! Which missions' ends the employee has yet to see, from one visit to the next.
//! It never stops the pane from opening.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::base::disk;
use crate::cell::gateway::Gateway;
use crate::model::ids::MissionId;
use crate::protocol::Mission;

const FILE: &str = "followed.json";
const FORMAT: u32 = 1;
const LARGEST_FILE: usize = 1 << 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Followed {
    /// A later one is new, even if it has ended: their AI may propose one while they are away. Absent on a first visit.
    newest: Option<MissionId>,
    unseen: BTreeSet<MissionId>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    format: u32,
    followed: Followed,
}

impl Followed {
    pub(super) fn take_in(&mut self, list: &[Mission]) {
        let is_followed = |mission: &&Mission| {
            !mission.state.has_ended()
                || self.unseen.contains(&mission.id)
                || self.newest.is_some_and(|newest| mission.id > newest)
        };
        self.unseen = list.iter().filter(is_followed).map(|mission| mission.id).collect();
        self.newest = list.iter().map(|mission| mission.id).chain(self.newest).max().or(Some(MissionId(0)));
    }

    pub(super) fn news<'a>(&self, list: &'a [Mission]) -> Vec<&'a Mission> {
        list.iter().filter(|mission| mission.state.has_ended() && self.unseen.contains(&mission.id)).collect()
    }

    /// The list is on screen, with each one's state.
    pub(super) fn saw(&mut self, list: &[Mission]) {
        for mission in self.news(list) {
            self.unseen.remove(&mission.id);
        }
    }
}

pub(super) fn load(gateway: &Gateway) -> Followed {
    let text = disk::read_text(&gateway.private(FILE), LARGEST_FILE).unwrap_or_default();
    let stored = serde_json::from_str::<Stored>(&text).ok();
    stored.filter(|stored| stored.format == FORMAT).map(|stored| stored.followed).unwrap_or_default()
}

pub(super) fn save(gateway: &Gateway, followed: &Followed) -> Result<()> {
    if load(gateway) == *followed {
        return Ok(());
    }
    disk::private_folder(&gateway.private(""))?;
    let stored = serde_json::to_vec(&Stored { format: FORMAT, followed: followed.clone() })?;
    disk::write(&gateway.private(FILE), &stored, 0o600).context("cannot note which missions you have seen")
}
