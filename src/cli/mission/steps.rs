//! What `opencomb mission` prints of a goal's steps.

use anyhow::Result;

use crate::cli::output::{Format, note, say};
use crate::client::Client;
use crate::model::ids::MissionId;
use crate::protocol::{CheckState, MissionShow, StepProgress, listed};

pub fn print(steps: &[StepProgress]) -> Result<()> {
    if steps.is_empty() {
        return Ok(());
    }
    say("")?;
    let header = ["STEP", "ID", "BEE", "STATE", "CHECK", "TIME", "COST", "AFTER", ""];
    Format { json: false }.list(steps, "", header, |step| {
        let [id, check, time, cost, after] = [
            step.id.map(|id| id.to_string()).unwrap_or_default(),
            step.check.map_or("", CheckState::words).to_owned(),
            step.time_in_words(),
            step.cost_in_words(),
            listed(&step.after),
        ]
        .map(|cell| if cell.is_empty() { "-".to_owned() } else { cell });
        let state = step.state_in_words().to_owned();
        [step.label(steps), id, step.bee.to_string(), state, check, time, cost, after, step.remark()]
    })
}

/// Whoever waits for the goal would otherwise wait for themselves.
pub fn note_if_plan_waits(id: MissionId, client: &Client) -> Result<()> {
    if client.call(MissionShow { id })?.mission.has_plan_to_approve() {
        note(format!("Its plan waits for `opencomb plan approve {id}`."));
    }
    Ok(())
}
