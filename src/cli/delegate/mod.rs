//! `opencomb delegate`: the tools with which an employee's AI hands work to bees.
//! Their Gateway starts it under their uid, so the supervisor gives it their rights and no others.

mod answers;
mod results;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use rmcp::model::{JsonObject, Tool};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use tokio::task::spawn_blocking;

use super::mcp::{self, Toolbox, tool};
use crate::base::name::Name;
use crate::base::process::runtime_here;
use crate::cell::keeper;
use crate::client::mission_transfer::{self, Proposal};
use crate::host::Record;
use crate::model::ids::MissionId;
use crate::protocol::{BeeOffered, MissionList, MissionShow, NewMission, ProjectOffered};

struct EmployeeTools {
    workspace: PathBuf,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Proposed {
    bee: Name,
    text: String,
    project: Option<Name>,
    team: Option<Vec<Name>>,
    after: Option<Vec<MissionId>>,
    files: Option<Vec<PathBuf>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Named {
    mission: Option<MissionId>,
}

pub fn run() -> Result<()> {
    let record = Record::of_uid(nix::unistd::geteuid().as_raw())?;
    ensure!(record.enabled, "the Cell of {} is disabled; ask the operatrice", record.name);
    let runtime = runtime_here()?;
    runtime.block_on(mcp::serve(EmployeeTools { workspace: record.workspace }))
}

impl Toolbox for EmployeeTools {
    fn tools(&self) -> Vec<Tool> {
        let of = |kind: &str, description: &str| json!({"type": kind, "description": description});
        let list = |kind: &str, description: &str| json!({"type": "array", "items": {"type": kind}, "description": description});
        let mission = json!({"mission": of("integer", "The mission's id.")});
        vec![
            tool(
                "list_bees",
                "List the bees and the projects that are open to this employee. A bee is an agent that works alone in a \
                 sandbox, for hours if need be. A project is a Git repository that bees work on.",
                json!({}),
                &[],
            ),
            tool(
                "propose_mission",
                "Hand a task to a bee. It runs once a person, the operatrice, has approved it. The bee sees nothing of \
                 this conversation, so say all that it needs.",
                json!({
                    "bee": of("string", "The bee that does it or, with a team, coordinates it."),
                    "text": of("string", "The task, in Markdown. Its first line is the title."),
                    "files": list("string", "Files or folders for the bee to read, from the workspace or by full path."),
                    "project": of("string", "A project whose code the bee changes."),
                    "team": list("string", "With a project: makes it a goal, which the bee splits among these bees."),
                    "after": list("integer", "With a project: earlier missions whose work it starts from."),
                }),
                &["bee", "text"],
            ),
            tool(
                "follow_mission",
                "Give a mission's state, its steps and its report; with no id, list this employee's missions. It answers \
                 at once. Do not wait by calling it again and again: the employee is told when a mission ends.",
                mission.clone(),
                &[],
            ),
            tool(
                "fetch_results",
                "Put the report, the files and the diff of a mission that has ended in a new folder of the workspace.",
                mission,
                &["mission"],
            ),
        ]
    }

    async fn call(&self, name: &str, arguments: JsonObject) -> Result<String> {
        let (name, workspace) = (name.to_owned(), self.workspace.clone());
        spawn_blocking(move || call(&name, arguments, &workspace)).await?
    }
}

fn call(name: &str, arguments: JsonObject, workspace: &Path) -> Result<String> {
    let client = &keeper::supervisor().context("the supervisor does not answer; tell the operatrice")?;
    match name {
        "list_bees" => Ok(answers::offered(&client.call(BeeOffered)?, &client.call(ProjectOffered)?)),
        "propose_mission" => {
            let Proposed { bee, text, project, team, after, files } = read(arguments)?;
            let (team, after) = (team.unwrap_or_default(), after.unwrap_or_default());
            let mission = NewMission { project, team, after, ..NewMission::new(bee, text) };
            let files = files.into_iter().flatten().map(|file| workspace.join(file)).collect();
            Ok(answers::proposed(&mission_transfer::propose(
                client,
                Proposal { mission, files, repo: None },
            )?))
        }
        "follow_mission" => Ok(match read::<Named>(arguments)?.mission {
            Some(id) => answers::one(&client.call(MissionShow { id })?),
            None => answers::list(&client.call(MissionList { before: None })?),
        }),
        "fetch_results" => {
            let id =
                read::<Named>(arguments)?.mission.context("give the `mission` whose results to fetch")?;
            results::fetch(client, client.call(MissionShow { id })?, workspace)
        }
        _ => bail!("there is no such tool"),
    }
}

fn read<T: DeserializeOwned>(arguments: JsonObject) -> Result<T> {
    serde_json::from_value(arguments.into()).context("the tool's arguments are wrong")
}
