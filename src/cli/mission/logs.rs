//! `opencomb mission logs`: its cycles and its checks in the order in which they ran, and those of its rounds.

use anyhow::Result;

use crate::cli::cycle::print_log;
use crate::cli::output::note;
use crate::client::Client;
use crate::model::ids::{CheckId, CycleId, MissionId};
use crate::protocol::{LogId, MissionCycles, MissionDetail, MissionShow, MissionWait, Stage};

pub fn print(id: MissionId, follow: bool, client: &Client) -> Result<()> {
    let (mut cycle, mut check, mut round) = (CycleId(0), CheckId(0), MissionId(0));
    loop {
        let MissionDetail { mission, mut cycle_ids, earlier_cycles, check_logs, rounds, steps, .. } =
            client.call(MissionShow { id })?;
        let lacks_some = earlier_cycles && cycle_ids.first().is_some_and(|first| *first > cycle);
        if lacks_some {
            cycle_ids = client.call(MissionCycles { id, after: Some(cycle) })?;
        }
        let last_cycle = cycle_ids.last().copied().unwrap_or(cycle);
        let cycles = cycle_ids.into_iter().filter(|next| *next > cycle).map(|next| (next, None));
        let checks = check_logs.iter().filter(|log| log.id > check && log.after_cycle <= last_cycle);
        let mut logs: Vec<_> = cycles.chain(checks.map(|log| (log.after_cycle, Some(log.id)))).collect();
        logs.sort();
        for (next_cycle, next_check) in logs {
            print_log(next_check.map_or(LogId::Cycle(next_cycle), LogId::Check), follow, client)?;
            (cycle, check) = (cycle.max(next_cycle), next_check.unwrap_or(check));
        }
        for next in rounds {
            if next > round {
                print(next, follow, client)?;
                round = next;
            }
        }
        if lacks_some {
            continue;
        }
        if !follow || mission.state.has_ended() && mission.stage != Some(Stage::Merging) {
            if cycle == CycleId(0) && round == MissionId(0) {
                note(format!(
                    "Mission {id} has run no cycle: it is {}. {}",
                    mission.state,
                    mission.reason.unwrap_or_default()
                ));
            }
            for (id, name) in steps.iter().filter_map(|step| Some((step.id?, &step.name))) {
                note(format!("The step {name} has its own: `opencomb mission logs {id}`."));
            }
            return Ok(());
        }
        let on_project = mission.project.is_some();
        client.call(MissionWait {
            id,
            after_cycle: Some(cycle),
            after_check: on_project.then_some(check),
            after_round: on_project.then_some(round),
        })?;
    }
}
