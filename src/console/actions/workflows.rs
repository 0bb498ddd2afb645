//! The keys of the Workflows tab. Each request names the versions that its question showed.

use super::call;
use crate::console::event::Effect;
use crate::console::keys::ReleaseAction;
use crate::console::state::State;
use crate::protocol::{ReleaseState, Request};

const THEN: &str = "Missions and tasks under way keep their own release.";

/// Nothing, when there is nothing to act on.
pub fn confirmation(state: &State, action: ReleaseAction) -> Option<(String, Effect)> {
    let versions = |wanted| {
        let releases = state.live.workflows.releases.iter();
        releases.filter(move |release| release.state == wanted).map(|release| release.version.clone())
    };
    Some(match action {
        ReleaseAction::Select => {
            let version = &state.release().filter(|release| !release.selected)?.version;
            let request = Request::WorkflowSelect { version: version.clone() };
            (
                format!("Select release {version}? {THEN}"),
                call(request, format!("Release {version} is selected.")),
            )
        }
        ReleaseAction::RollBack => {
            let version = versions(ReleaseState::Previous).next()?;
            let request = Request::WorkflowRollback { to: Some(version.clone()) };
            (
                format!("Go back to release {version}? {THEN}"),
                call(request, format!("Release {version} is selected.")),
            )
        }
        ReleaseAction::Collect => {
            let unused =
                Some(versions(ReleaseState::Unused).collect::<Vec<_>>()).filter(|all| !all.is_empty())?;
            let question = format!("Remove {}, which nobody uses?", unused.join(", "));
            (
                question,
                call(
                    Request::WorkflowGc { only: Some(unused) },
                    "The unused releases are removed.".to_owned(),
                ),
            )
        }
    })
}
