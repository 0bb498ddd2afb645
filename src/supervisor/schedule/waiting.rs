//! What keeps a mission from its next cycle, in words.

use anyhow::Result;

use super::scheduler::Scheduler;
use crate::protocol::{BeeState, CheckState, Delivery, Mission, MissionState, PlanState, Stage, listed};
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
    if let Some(words) = waits_on_project(ruche, mission)? {
        return Ok(Some(words));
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
        (.., BeeState::Idle) if scheduler.drains > 0 => {
            "the next supervisor, since this one is draining".to_owned()
        }
        (.., BeeState::Idle) if disk.is_full() => "room on the ruche's disk".to_owned(),
        (.., BeeState::Idle)
            if scheduler.is_checking(&bee.name) && mission.project.is_some() && mission.step.is_none() =>
        {
            "the fetch of its project".to_owned()
        }
        (.., BeeState::Idle) if scheduler.is_checking(&bee.name) => {
            format!("the check of the program and mounts of {}", bee.name)
        }
        (.., BeeState::Idle) => "a free place, under supervisor.max_in_flight".to_owned(),
        (.., state) => format!("{}, which is {state}", bee.name),
    }))
}

fn waits_on_project(ruche: &Ruche, mission: &Mission) -> Result<Option<String>> {
    let Some(terms) = mission.cargo.project.as_ref().filter(|_| !mission.state.has_ended()) else {
        return Ok(None);
    };
    if mission.stage == Some(Stage::Checking) {
        return Ok(Some("its check".to_owned()));
    }
    if let Some(words) = waits_in_team(ruche, mission)? {
        return Ok(Some(words));
    }
    if mission.state == MissionState::Scheduled {
        let last = ruche.missions().last_round(mission.id)?;
        return Ok(last
            .filter(|round| !round.state.has_ended())
            .map(|round| format!("its round, mission {}", round.id)));
    }
    if mission.due.is_some() {
        let problem =
            ruche.projects().get(terms.id)?.problem.map(|problem| format!(": {problem}")).unwrap_or_default();
        return Ok(Some(format!("the project {}, which could not be fetched{problem}", terms.name)));
    }
    for id in terms.after.iter().filter(|_| mission.base.is_none()) {
        let earlier = ruche.missions().get(*id)?;
        match (earlier.state, earlier.check.map(|check| check.state)) {
            _ if earlier.delivery == Some(Delivery::Merged) => {}
            (MissionState::Done, Some(CheckState::Error)) => {
                return Ok(Some(format!("mission {id}, whose check could not run")));
            }
            (MissionState::Done, _) => {}
            (state, _) => return Ok(Some(format!("mission {id} to end well; it is {state}"))),
        }
    }
    Ok(None)
}

fn waits_in_team(ruche: &Ruche, mission: &Mission) -> Result<Option<String>> {
    Ok(match (mission.plan, mission.goal()) {
        (Some(PlanState::Proposed), _) => Some("the approval of its plan".to_owned()),
        (Some(PlanState::Approved), _) => Some("its steps".to_owned()),
        (_, Some(_)) if mission.stage == Some(Stage::Merging) => {
            Some("its merge into the goal's branch".to_owned())
        }
        (_, Some(goal)) if ruche.cycles().running_of(goal)?.is_some() => {
            Some("the end of its coordinator's cycle".to_owned())
        }
        (_, Some(_)) => {
            let mut open = Vec::new();
            for id in mission.after() {
                let earlier = ruche.missions().get(*id)?;
                open.extend(
                    earlier.step.filter(|_| earlier.state != MissionState::Done).map(|place| place.name),
                );
            }
            (!open.is_empty()).then(|| listed(&open))
        }
        _ => None,
    })
}
