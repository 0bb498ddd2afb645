//! The missions of the live state. Only the rows that change are read again, however many wait.

use std::sync::Arc;

use anyhow::Result;

use crate::protocol::{Mission, MissionChanges, PAGE, join};
use crate::ruche::Ruche;

/// All that are open, those that wait for a decision, and the latest page, newest first.
#[derive(Clone, Default)]
pub struct LiveMissions(Option<Arc<Vec<Arc<Mission>>>>);

impl LiveMissions {
    /// After a failure, the next call reads them all.
    pub fn refresh(&mut self, ruche: &Ruche) -> Result<()> {
        let missions = ruche.missions();
        self.0 = Some(match (self.0.take(), missions.take_changed()?) {
            (Some(known), Some(changed)) if changed.is_empty() => known,
            (Some(known), Some(mut changed)) => {
                // An older one may take the place of one that was just decided.
                if known.iter().filter(|mission| waits_without_project(mission)).count() >= PAGE {
                    changed.extend(missions.undecided_without_project()?);
                }
                Arc::new(with_changes(known.to_vec(), changed))
            }
            _ => {
                let mut all = missions.page(None, None)?;
                join(&mut all, missions.open()?, |mission| mission.id);
                join(&mut all, missions.undecided_on_projects()?, |mission| mission.id);
                join(&mut all, missions.undecided_without_project()?, |mission| mission.id);
                Arc::new(all.into_iter().map(Arc::new).collect())
            }
        });
        Ok(())
    }

    pub fn all(&self) -> Vec<Mission> {
        self.rows().iter().map(|mission| Mission::clone(mission)).collect()
    }

    /// Nothing, if they are the same.
    pub fn changes_since(&self, old: &Self) -> Option<MissionChanges> {
        let mut changes = MissionChanges::default();
        let mut old = old.rows().iter().peekable();
        for mission in self.rows() {
            changes
                .removed
                .extend(std::iter::from_fn(|| old.next_if(|old| old.id > mission.id)).map(|old| old.id));
            if old.next_if(|old| old.id == mission.id).is_none_or(|old| !Arc::ptr_eq(old, mission)) {
                changes.changed.push(Mission::clone(mission));
            }
        }
        changes.removed.extend(old.map(|old| old.id));
        Some(changes).filter(|changes| *changes != MissionChanges::default())
    }

    fn rows(&self) -> &[Arc<Mission>] {
        self.0.as_deref().map_or(&[], Vec::as_slice)
    }
}

fn with_changes(mut rows: Vec<Arc<Mission>>, changed: Vec<Mission>) -> Vec<Arc<Mission>> {
    for mission in changed {
        match rows.binary_search_by(|row| mission.id.cmp(&row.id)) {
            Ok(at) if *rows[at] == mission => {}
            Ok(at) => rows[at] = Arc::new(mission),
            Err(at) => rows.insert(at, Arc::new(mission)),
        }
    }
    let (mut place, mut without_project) = (0, 0);
    rows.retain(|mission| {
        place += 1;
        without_project += usize::from(waits_without_project(mission));
        let is_listed = mission.is_undecided() && (mission.project.is_some() || without_project <= PAGE);
        place <= PAGE || !mission.state.has_ended() || is_listed
    });
    rows
}

fn waits_without_project(mission: &Mission) -> bool {
    mission.is_undecided() && mission.project.is_none()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::{CycleState, MissionState};
    use crate::supervisor::fixture::Fixture;

    #[test]
    fn a_watcher_that_applies_the_changes_has_the_latest_page_and_all_that_is_open() {
        let fixture = Fixture::with_bees(&["a"]);
        let missions = fixture.ruche.missions();
        let mut live = LiveMissions::default();
        let mut watcher = Vec::new();
        let mut check = || {
            let before = live.clone();
            live.refresh(&fixture.ruche).unwrap();
            live.changes_since(&before).unwrap().apply(&mut watcher);
            let mut expected = missions.page(None, None).unwrap();
            join(&mut expected, missions.open().unwrap(), |mission| mission.id);
            assert!(watcher == expected && live.all() == expected);
            watcher.len()
        };
        let [ended, old] = ["", ""].map(|terms| fixture.approve("a", terms));
        fixture.fly(ended, CycleState::Done);
        assert_eq!(check(), 2);
        (0..PAGE).for_each(|_| _ = fixture.approve("a", ""));
        assert_eq!(check(), PAGE + 1);
        fixture.fly(old, CycleState::Done);
        assert_eq!(check(), PAGE);
        missions.set_state(ended, MissionState::Proposed, None).unwrap();
        assert_eq!(check(), PAGE + 1);
    }
}
