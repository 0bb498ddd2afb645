//! The requests that make the supervisor fetch a project, with Git's progress as it comes.
//! It never runs on the screen's thread.

use anyhow::Result;

use super::paths;
use crate::base::name::Name;
use crate::client::{Client, resolve_paths};
use crate::protocol::{Fetching, Project, ProjectAdd, ProjectChanges, ProjectSet, ProjectSync, Request};

#[derive(Debug, PartialEq)]
pub enum Fetch {
    Add(Name, ProjectChanges),
    Set(Name, ProjectChanges),
    Sync(Name),
}

impl Fetch {
    pub fn run(self, client: &Client, report: impl Fn(String)) -> Result<Project> {
        let (Self::Add(name, _) | Self::Set(name, _) | Self::Sync(name)) = &self;
        let (name, progress) = (name.clone(), true);
        let report = |line: &str| report(format!("{name}: {line}"));
        let request: Request = match self {
            Self::Add(name, changes) => {
                ProjectAdd { name, settings: resolve_paths(client, changes, paths::typed)?, progress }.into()
            }
            Self::Set(name, changes) => {
                ProjectSet { name, settings: resolve_paths(client, changes, paths::typed)?, progress }.into()
            }
            Self::Sync(name) => ProjectSync { name, progress }.into(),
        };
        // A host that does not answer gives no line of Git's.
        report("git fetch");
        let channel = client.channel()?;
        channel.send(&request)?;
        loop {
            match channel.receive()? {
                Fetching::Progress(line) => report(&line),
                Fetching::Project(project) => return Ok(*project),
            }
        }
    }
}
