//! Releases and Cells. A release is pinned before a keeper hears of it, and a Cell is `READY` only for as long
//! as the very Gateway that listed its skills is up.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use tokio::time::timeout;

use super::selection::label;
use crate::base::name::Name;
use crate::base::text;
use crate::protocol::{
    Cell, GatewayState, KeeperWord, Offer, Reader, ReaderKind, Release, Role, SkillState, Snapshot, Standing,
};
use crate::supervisor::access::Person;
use crate::supervisor::core::{Core, Handle};

const LONGEST_WAIT: u64 = 60;

/// Each keeper's last word.
#[derive(Default)]
pub struct Sightings(HashMap<Name, KeeperWord>);

pub async fn hear(word: KeeperWord, core: &Handle, person: &Person) -> Result<Option<Offer>> {
    ensure!(person.role == Role::Employee, "only a Cell's own account has a keeper");
    let cell: Name = person.user.parse()?;
    let (known, patience) = (word.offered.clone(), Duration::from_secs(word.wait_seconds.min(LONGEST_WAIT)));
    let offer = core.read(move |core| core.offer(cell, word)).await?;
    let moved = |live: &Option<Arc<Snapshot>>| {
        live.as_ref().is_some_and(|live| {
            live.workflows.releases.iter().find(|release| release.selected).map(label) != known
        })
    };
    // The word is stale after the wait, so it pins nothing more: the keeper asks again.
    if offer.as_ref().map(|offer| &offer.label) == known.as_ref() {
        let _ = timeout(patience, core.live.subscribe().wait_for(moved)).await;
    }
    Ok(offer)
}

impl Core {
    fn offer(&mut self, cell: Name, word: KeeperWord) -> Result<Option<Offer>> {
        let mut releases = self.ruche.releases()?;
        releases.retain(|release| release.selected || word.linked == Some(label(release)));
        let repinned =
            self.ruche.pin_for_cell(&cell, &releases.iter().map(|release| release.id).collect::<Vec<_>>())?;
        // Something cleans the run folder on some hosts.
        for release in releases.iter().filter(|release| !self.published().join(label(release)).is_dir()) {
            self.check_and_publish(release)?;
        }

        let linked = releases.iter().find(|release| Some(label(release)) == word.linked);
        let mut word = KeeperWord { wait_seconds: 0, offered: None, ..word };
        word.skills.retain(|name, _| linked.is_some_and(|release| release.skills.contains(name)));
        word.hindrance = word.hindrance.map(|words| text::shorten(&text::one_line(&words), 300));
        if repinned | (self.sightings.0.insert(cell, word.clone()) != Some(word)) {
            // Only news is worth a word to the watchers.
            self.handle.tell(|_| Ok(()));
        }
        let selected = releases.iter().find(|release| release.selected).map(label);
        Ok(selected.map(|label| Offer { folder: self.published().join(&label), label }))
    }
}

impl Sightings {
    pub(super) fn reader(&self, cell: Cell, releases: &[Release]) -> Reader {
        let up = cell.gateway.filter(|report| report.state == GatewayState::Up);
        let current = |word: &&KeeperWord| up.as_ref().is_some_and(|report| report.pid == word.pid);
        let word = self.0.get(&cell.name).filter(current).cloned().unwrap_or_default();
        let loaded = releases.iter().find(|release| Some(label(release)) == word.loaded);
        let linked = loaded.filter(|_| word.loaded == word.linked);
        let those = |state| -> Vec<String> {
            let is = |name: &&String| *word.skills.get(*name).unwrap_or(&SkillState::Absent) == state;
            linked.iter().flat_map(|release| &release.skills).filter(is).cloned().collect()
        };
        let faults = [
            (
                SkillState::Absent,
                "its Gateway does not list",
                format!("`opencomb cell restart {}` reads them again", cell.name),
            ),
            (
                SkillState::Outranked,
                "OpenClaw's own skill replaces",
                "rename yours in a new release".to_owned(),
            ),
            (
                SkillState::Ineligible,
                "this Cell lacks what is required by",
                "see the front matter".to_owned(),
            ),
        ];
        let fault = faults.iter().find_map(|(state, what, fix)| {
            Some(those(*state))
                .filter(|names| !names.is_empty())
                .map(|names| format!("{what} {}; {fix}", names.join(", ")))
        });
        let problem = if up.is_none() {
            Some("its Gateway is not up; see `opencomb cell list`".to_owned())
        } else if !linked.is_some_and(|release| release.selected) {
            Some(
                word.hindrance
                    .clone()
                    .unwrap_or("its Gateway has not been seen to load the selected release".to_owned()),
            )
        } else {
            fault
        };
        let count = text::count(those(SkillState::Loaded).len() as u64, "skill");
        Reader {
            kind: ReaderKind::Cell,
            state: if problem.is_some() { Standing::NotReady } else { Standing::Ready },
            version: loaded.map(|release| release.version.clone()),
            detail: problem.unwrap_or(format!("its Gateway lists {count} of it")),
            shadowed: those(SkillState::Shadowed),
            name: cell.name,
        }
    }
}
