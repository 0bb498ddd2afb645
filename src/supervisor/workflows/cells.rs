//! Releases and Cells. A release is pinned before a keeper hears of it, and a Cell is `READY` only for as long
//! as the very Gateway that listed its skills is up.

use std::collections::HashMap;

use anyhow::Result;

use super::copies::{check_and_publish, label, published};
use crate::base::name::Name;
use crate::base::text;
use crate::protocol::{
    Bee, Cell, GatewayState, Offer, Reader, ReaderKind, Release, ReleaseStatus, SkillState, Standing,
    Workflows,
};
use crate::ruche::Ruche;
use crate::supervisor::confinement::RunFolder;

/// Each keeper's last word.
#[derive(Default)]
pub struct CellReleases(HashMap<Name, ReleaseStatus>);

impl CellReleases {
    /// Also says whether watchers have something new to see.
    pub fn offer(
        &mut self,
        ruche: &Ruche,
        folder: &RunFolder,
        cell: Name,
        word: ReleaseStatus,
    ) -> Result<(Option<Offer>, bool)> {
        let mut releases = ruche.releases().list()?;
        releases.retain(|release| release.selected || word.linked == Some(label(release)));
        let repinned = ruche
            .releases()
            .pin_for_cell(&cell, &releases.iter().map(|release| release.id).collect::<Vec<_>>())?;
        // Something cleans the run folder on some hosts.
        for release in releases.iter().filter(|release| !published(folder).join(label(release)).is_dir()) {
            check_and_publish(ruche, folder, release)?;
        }

        let linked = releases.iter().find(|release| Some(label(release)) == word.linked);
        let mut word = ReleaseStatus { wait_seconds: 0, offered: None, ..word };
        word.skills.retain(|name, _| linked.is_some_and(|release| release.skills.contains(name)));
        word.hindrance = word.hindrance.map(|words| text::shorten(&text::one_line(&words), 300));
        let is_news = repinned | (self.0.insert(cell, word.clone()) != Some(word));
        let selected = releases.iter().find(|release| release.selected).map(label);
        Ok((selected.map(|label| Offer { folder: published(folder).join(&label), label }), is_news))
    }

    pub fn overview(&self, ruche: &Ruche, cells: Vec<Cell>) -> Result<Workflows> {
        let releases = ruche.releases().list()?;
        let Some(selected) = releases.iter().find(|release| release.selected) else {
            return Ok(Workflows { releases, readers: Vec::new() });
        };
        let pins = ruche.releases().bee_pins()?;
        let of_bee = |Bee { name, .. }| {
            let (state, version, detail) = match pins.iter().find(|(bee, ..)| *bee == *name) {
                Some((_, mission, version)) => {
                    (Standing::Pinned, version.clone(), format!("until mission {mission} ends"))
                }
                None => (Standing::Free, Some(selected.version.clone()), "for its next mission".to_owned()),
            };
            Reader { name, kind: ReaderKind::Bee, state, version, detail, shadowed: Vec::new() }
        };
        let cells = cells.into_iter().filter(|cell| cell.enabled);
        let cells = cells.map(|cell| self.reader(cell, &releases));
        let readers = cells.chain(ruche.bees().list()?.into_iter().map(of_bee)).collect();
        Ok(Workflows { releases, readers })
    }

    fn reader(&self, cell: Cell, releases: &[Release]) -> Reader {
        let up = cell.gateway.filter(|report| report.state == GatewayState::Up);
        let current = |word: &&ReleaseStatus| up.as_ref().is_some_and(|report| report.pid == word.pid);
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
