//! What keeps a mission from its next cycle, in words.

use anyhow::Result;

use super::scheduler::Scheduler;
use crate::protocol::{BeeState, Mission, MissionState};
use crate::ruche::Ruche;
use crate::supervisor::guard;
use crate::supervisor::upkeep::DiskSpace;

pub fn waits_for(
    ruche: &Ruche,
    scheduler: &Scheduler,
    disk: &DiskSpace,
    mission: &Mission,
) -> Result<Option<String>> {
    if mission.state == MissionState::Proposed {
        let adoption = "your adoption: the Guard blocks its approval until then";
        return Ok(guard::objection(ruche, mission).map(|_| adoption.to_owned()));
    }
    if mission.state.has_ended() || !ruche.queue().is_due(mission) {
        return Ok(None);
    }
    let bee = ruche.bees().get(&mission.bee)?;
    if bee.running_cycle().is_some_and(|cycle| cycle.mission == mission.id) {
        return Ok(None);
    }
    let question = ruche.questions().open()?.into_iter().find(|question| question.holds(mission));
    Ok(Some(match (question, bee.rest, bee.state) {
        (Some(question), ..) => format!("the answer to question {}", question.id),
        (_, Some(rest), _) => format!("{}, which is {}", bee.name, rest.words(ruche.db.now())),
        (.., BeeState::Idle) if disk.is_full() => "room on the ruche's disk".to_owned(),
        (.., BeeState::Idle) if scheduler.is_checking(&bee.name) => {
            format!("the check of the program and mounts of {}", bee.name)
        }
        (.., BeeState::Idle) => "a free place, under supervisor.max_in_flight".to_owned(),
        (.., state) => format!("{}, which is {state}", bee.name),
    }))
}
