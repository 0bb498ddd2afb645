//! The requests that read several missions, and those that decide on them. One refusal keeps no other back.
//! It never runs on the screen's thread.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, to_value};

use crate::client::Client;
use crate::model::ids::MissionId;
use crate::protocol::{Delivery, MissionDetail, MissionShow, MissionWait, Plan, PlanShow, Request};

#[derive(Debug, PartialEq)]
pub enum Batch {
    /// The answer has a `Shown` for each. A plan that is shown can no longer be replaced, so only some batches ask.
    Show { missions: Vec<MissionId>, with_plans: bool },
    /// The answer has a `Decided` for each, once the merges among them are over.
    Decide(Vec<(MissionId, Request)>),
}

#[derive(Serialize, Deserialize)]
pub struct Shown {
    pub detail: MissionDetail,
    /// One that waits for approval.
    pub plan: Option<Plan>,
}

#[derive(Serialize, Deserialize)]
pub struct Decided {
    pub id: MissionId,
    pub refusal: Option<String>,
}

impl Batch {
    pub fn run(self, client: &Client, report: impl Fn(String)) -> Result<Value> {
        Ok(match self {
            Self::Show { missions, with_plans } => to_value(
                missions.into_iter().map(|id| show(client, id, with_plans)).collect::<Result<Vec<_>>>()?,
            )?,
            Self::Decide(requests) => to_value(decide(client, &requests, report))?,
        })
    }
}

fn show(client: &Client, id: MissionId, with_plan: bool) -> Result<Shown> {
    let detail = client.call(MissionShow { id })?;
    let plan =
        (with_plan && detail.mission.has_plan_to_approve()).then(|| client.call(PlanShow { goal: id }));
    Ok(Shown { detail, plan: plan.transpose()? })
}

/// Every merge is queued before any is awaited, so that they go on if the console closes.
fn decide(client: &Client, requests: &[(MissionId, Request)], report: impl Fn(String)) -> Vec<Decided> {
    let send = |request: &Request| {
        let channel = client.channel()?;
        channel.send(request)?;
        channel.receive::<Value>().map(drop)
    };
    let sent: Vec<_> = requests.iter().map(|(_, request)| send(request)).collect();
    let outcome = |(at, ((id, request), sent)): (usize, (&(MissionId, Request), Result<()>))| {
        let outcome = match request {
            Request::MissionMerge(_) => sent.and_then(|()| {
                report(format!("git merge · mission {id} ({}/{})", at + 1, requests.len()));
                await_merge(client, *id)
            }),
            _ => sent,
        };
        Decided { id: *id, refusal: outcome.err().map(|error| format!("{error:#}")) }
    };
    requests.iter().zip(sent).enumerate().map(outcome).collect()
}

fn await_merge(client: &Client, id: MissionId) -> Result<()> {
    let mission = client.call(MissionWait::until_settled(id))?;
    ensure!(
        mission.delivery == Some(Delivery::Merged),
        mission.obstacle.unwrap_or("it was stopped".to_owned())
    );
    Ok(())
}
