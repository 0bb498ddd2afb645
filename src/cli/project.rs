//! `opencomb project`

use std::io::{self, IsTerminal, Write};

use anyhow::Result;

use super::output::{Format, note, say};
use crate::base::name::Name;
use crate::base::text;
use crate::client::{Client, resolve_paths};
use crate::protocol::{
    Fetching, ForgeKind, MOST_FROM_ISSUES, Project, ProjectAdd, ProjectChanges, ProjectList, ProjectRemove,
    ProjectSet, ProjectShow, ProjectSync, Request,
};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Fetch a Git repository, and make it a project
    Add {
        name: Name,
        /// A path on this host, or an HTTPS or SSH address
        #[arg(value_name = "PATH|URL")]
        address: String,
        #[command(flatten)]
        settings: Settings,
    },
    /// List the projects
    List(Format),
    /// Show a project's settings, and what its last fetch found
    Show {
        name: Name,
        #[command(flatten)]
        format: Format,
    },
    /// Change a project; an empty value clears a setting
    Set {
        name: Name,
        /// Where the repository has moved to
        #[arg(long, value_name = "PATH|URL")]
        address: Option<String>,
        #[command(flatten)]
        settings: Settings,
        /// It no longer counts as outside text
        #[arg(long, conflicts_with = "public")]
        private: bool,
    },
    /// Remove a project; the work of its missions can still be read, reworked and taken
    Remove { name: Name },
    /// Fetch its branch, read the state of its pull requests, and propose its new issues
    Sync { name: Name },
}

#[derive(clap::Args)]
pub struct Settings {
    /// The branch that missions start from and merge into [default: the repository's own]
    #[arg(long, value_name = "B")]
    branch: Option<String>,
    /// A shell command that prepares a checkout, such as "npm ci"
    #[arg(long, value_name = "CMD")]
    setup: Option<String>,
    /// A shell command that exits 0 if a commit is good, such as "npm test"
    #[arg(long, value_name = "CMD")]
    check: Option<String>,
    /// The time limit of the set-up, and of the check [default: 30]
    #[arg(long, value_name = "N")]
    minutes: Option<u32>,
    /// The Coffre's secret that holds the token, for HTTPS and for pull requests
    #[arg(long, value_name = "SECRET")]
    key: Option<String>,
    /// The kind of server that takes its pull requests
    #[arg(long, value_name = "github|gitlab|gitea")]
    forge: Option<ForgeKind>,
    /// The root of the forge's API, if the address does not lead to it
    #[arg(long, value_name = "URL")]
    forge_api: Option<String>,
    /// Another address that submodules or LFS content may come from; give all of them each time
    #[arg(long, value_name = "PATH|URL")]
    fetch_from: Option<Vec<String>>,
    /// A Cell that may propose missions on it; give all of them each time
    #[arg(long, value_name = "CELL")]
    open_to: Option<Vec<String>>,
    /// Propose each open issue with this label as a mission for this bee; give all of them each time
    #[arg(long, value_name = "LABEL=BEE")]
    issues: Option<Vec<String>>,
    /// Strangers can write in it, so a bee that works on it has read outside text
    #[arg(long)]
    public: bool,
}

pub fn run(command: Command, client: &Client) -> Result<()> {
    match command {
        Command::Add { name, address, settings } => {
            let settings = settings.changes(client, Some(address), false)?;
            let project = fetch(client, ProjectAdd { name, settings, progress: true }.into())?;
            if project.settings.check.is_none() {
                note(format!(
                    "It has no check; `opencomb project set {} --check CMD` gives it one.",
                    project.name
                ));
            }
            Ok(())
        }
        Command::Set { name, address, settings, private } => fetch(
            client,
            ProjectSet { name, settings: settings.changes(client, address, private)?, progress: true }.into(),
        )
        .map(drop),
        Command::Sync { name } => {
            let Project { name, settings, from_issues, .. } =
                fetch(client, ProjectSync { name, progress: true }.into())?;
            if !settings.issues.is_empty() {
                let full = if from_issues >= MOST_FROM_ISSUES {
                    ", which is the most: other issues wait for room"
                } else {
                    ""
                };
                say(format!(
                    "From the issues of {name}: {} to approve{full}.",
                    text::count(from_issues, "mission")
                ))?;
            }
            Ok(())
        }
        Command::Remove { name } => client.call(ProjectRemove { name }),
        Command::List(format) => format.list(
            &client.call(ProjectList)?,
            "No project yet; see `opencomb project add --help`.",
            ["NAME", "STATE", "BRANCH", "WAITING", "CHECK", "ADDRESS"],
            |Project { name, state, waiting, settings, .. }| {
                let check =
                    settings.check.as_deref().map_or("(none)".to_owned(), |check| text::shorten(check, 30));
                [
                    name.to_string(),
                    state.to_string(),
                    settings.branch.clone(),
                    waiting.to_string(),
                    check,
                    settings.address.clone(),
                ]
            },
        ),
        Command::Show { name, format } => {
            let project = client.call(ProjectShow { name })?;
            let lacks = project.lacks.iter().map(|lack| ("lacks", lack.clone()));
            let facts: Vec<_> = [("project", project.name.to_string())]
                .into_iter()
                .chain(project.facts())
                .chain(lacks)
                .collect();
            format.record(&project, &facts)
        }
    }
}

impl Settings {
    fn changes(self, client: &Client, address: Option<String>, private: bool) -> Result<ProjectChanges> {
        let Self {
            branch,
            setup,
            check,
            minutes,
            key,
            forge,
            forge_api,
            fetch_from,
            open_to,
            issues,
            public,
        } = self;
        let cells = |cells: Vec<String>| {
            cells.iter().filter(|cell| !cell.is_empty()).map(|cell| cell.parse()).collect()
        };
        let changes = ProjectChanges {
            address,
            fetch_from,
            open_to: open_to.map(cells).transpose()?,
            public: (public || private).then_some(public),
            branch,
            setup,
            check,
            minutes,
            key,
            forge,
            forge_api,
            issues,
        };
        resolve_paths(client, changes, |path| path.into())
    }
}

/// Shows Git's progress, then says where the project stands.
fn fetch(client: &Client, request: Request) -> Result<Project> {
    let (channel, is_terminal) = (client.channel()?, io::stderr().is_terminal());
    channel.send(&request)?;
    let mut last_step = String::new();
    let project = loop {
        let answer = channel.receive();
        let _ = write!(io::stderr(), "{}", if is_terminal { "\r\x1b[K" } else { "" });
        match answer? {
            Fetching::Project(project) => break *project,
            Fetching::Progress(line) if is_terminal => {
                drop(write!(io::stderr(), "{}", text::shorten(&text::one_line(&line), 78)))
            }
            Fetching::Progress(line) => {
                let step =
                    line.trim_start_matches("remote: ").split(':').next().unwrap_or_default().to_owned();
                if std::mem::replace(&mut last_step, step) != last_step {
                    note(line);
                }
            }
        }
    };
    project.lacks.iter().for_each(|lack| note(format!("Its clones will lack {lack}.")));
    say(format!("{} follows {}, at {}.", project.name, project.settings.branch, text::commit(&project.tip)))
        .map(|()| project)
}
