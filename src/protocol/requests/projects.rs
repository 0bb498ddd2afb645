//! Requests about projects.

use crate::base::name::Name;
use crate::model::records::{Fetching, OpenProject, Project, ProjectChanges};
use crate::protocol::call::{Audit, Change, request};

request! {
    /// Fetches it first. With `progress`, Git's lines come before the last answer.
    ProjectAdd { name: Name, settings: ProjectChanges, #[serde(default)] progress: bool } -> Fetching, needs Operate
}

impl Change for ProjectAdd {
    fn audit(&self, settings: &str) -> Audit {
        Audit::new("project", format!("added {}: {settings}", self.name))
    }
}

request! {
    /// Fetches it first, if the change bears on that.
    ProjectSet { name: Name, settings: ProjectChanges, #[serde(default)] progress: bool } -> Fetching, needs Operate
}

impl Change for ProjectSet {
    fn audit(&self, settings: &str) -> Audit {
        Audit::new("project", format!("changed {}: {settings}", self.name))
    }
}

request! {
    /// Fetches its branch, reads the state of its pull requests, and proposes a mission for each new issue.
    ProjectSync { name: Name, #[serde(default)] progress: bool } -> Fetching, needs Operate
}

request! { ProjectList -> Vec<Project>, needs Watch }

request! {
    /// The projects on which the caller may propose a mission.
    ProjectOffered -> Vec<OpenProject>, needs Follow
}

request! { ProjectShow { name: Name } -> Project, needs Watch }

request! { ProjectRemove { name: Name } -> (), needs Operate }

impl Change for ProjectRemove {
    fn audit(&self, address: &str) -> Audit {
        Audit::new("project", format!("removed {} ({address})", self.name))
    }
}
