//! `opencomb workflow`

use std::path::PathBuf;

use anyhow::Result;

use super::output::{Format, advise, local_time, note, say};
use crate::base::text;
use crate::client::{Client, release_transfer};
use crate::protocol::{Release, WorkflowGc, WorkflowList, WorkflowRollback, WorkflowSelect, Workflows};

const NO_RELEASE: &str =
    "No release yet. `opencomb workflow admit DIR --version V` admits a folder of skills.";

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Check a folder of skills, each NAME/SKILL.md, and store it sealed and read-only
    Admit {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        /// Its version, which can never take other content
        #[arg(long, value_name = "V")]
        version: String,
    },
    /// Give a release to new missions, and to each Gateway once it is idle
    Select { version: String },
    /// Go back to the release that was selected before
    Rollback,
    /// Remove every release but the selected one, the one before it and those in use
    Gc,
    /// List the releases
    List(Format),
    /// Show which release each bee and Cell is on
    Status(Format),
}

pub fn run(command: Command, client: &Client) -> Result<()> {
    match command {
        Command::Admit { folder, version } => {
            let (release, notices) = release_transfer::admit(client, &folder, &version)?;
            notices.iter().for_each(|notice| note(format!("notice: {notice}")));
            let skills = text::count(release.skills.len() as u64, "skill");
            say(format!("Release {version} is admitted: {skills}, SHA-256 {}.", release.sha256))?;
            if !release.selected {
                note(format!("`opencomb workflow select {version}` puts it to use."));
            }
            Ok(())
        }
        Command::Select { version } => selected(&client.call(WorkflowSelect { version })?),
        Command::Rollback => selected(&client.call(WorkflowRollback { to: None })?),
        Command::Gc => {
            let removed: Vec<Release> = client.call(WorkflowGc { only: None })?;
            if removed.is_empty() {
                note("No release is unused.");
            }
            removed.iter().try_for_each(|release| say(format!("Release {} is removed.", release.version)))
        }
        Command::List(format) => {
            let Workflows { releases, .. } = client.call(WorkflowList)?;
            format.list(
                &releases,
                NO_RELEASE,
                ["VERSION", "STATE", "SHA-256", "SKILLS", "ADMITTED", "USED BY"],
                |release| {
                    [
                        release.version.clone(),
                        release.state.to_string(),
                        format!("{:.12}", release.sha256),
                        release.skills.len().to_string(),
                        local_time(release.admitted),
                        release.used_by.join(", "),
                    ]
                },
            )
        }
        Command::Status(format) => {
            let Workflows { readers, .. } = client.call(WorkflowList)?;
            let empty = "No bee or Cell is on a release; see `opencomb workflow list`.";
            format.list(&readers, empty, ["NAME", "KIND", "STATE", "RELEASE", "NOTE"], |reader| {
                let version = reader.version.clone().unwrap_or("none".to_owned());
                [
                    reader.name.to_string(),
                    reader.kind.to_string(),
                    reader.state.to_string(),
                    version,
                    reader.note(),
                ]
            })
        }
    }
}

fn selected(release: &Release) -> Result<()> {
    advise(format!(
        "Release {} is selected. Work under way keeps its own; see `opencomb workflow status`.",
        release.version
    ))
}
