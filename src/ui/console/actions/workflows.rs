//! The keys of the Workflows tab. Each request names the versions that its question showed.

use super::call;
use crate::base::language::{t, tr};
use crate::protocol::{ReleaseState, Request, WorkflowGc, WorkflowRollback, WorkflowSelect};
use crate::ui::console::event::Effect;
use crate::ui::console::keys::ReleaseAction;
use crate::ui::console::state::State;

/// Nothing, when there is nothing to act on.
pub fn confirmation(state: &State, action: ReleaseAction) -> Option<(String, Effect)> {
    let then = tr(
        "Missions and tasks under way keep their own release.",
        "Les missions et les tâches en cours gardent leur version.",
    );
    let versions = |wanted| {
        let releases = state.live.workflows.releases.iter();
        releases.filter(move |release| release.state == wanted).map(|release| release.version.clone())
    };
    Some(match action {
        ReleaseAction::Select => {
            let version = &state.release().filter(|release| !release.selected)?.version;
            let request = Request::from(WorkflowSelect { version: version.clone() });
            (
                t!("Select release {version}? {then}", "Choisir la version {version} ? {then}"),
                call(request, t!("Release {version} is selected.", "La version {version} est choisie.")),
            )
        }
        ReleaseAction::RollBack => {
            let version = versions(ReleaseState::Previous).next()?;
            let request = Request::from(WorkflowRollback { to: Some(version.clone()) });
            (
                t!("Go back to release {version}? {then}", "Revenir à la version {version} ? {then}"),
                call(request, t!("Release {version} is selected.", "La version {version} est choisie.")),
            )
        }
        ReleaseAction::Collect => {
            let unused =
                Some(versions(ReleaseState::Unused).collect::<Vec<_>>()).filter(|all| !all.is_empty())?;
            let question = t!(
                "Remove {}, which nobody uses?",
                "Supprimer {}, que personne n'utilise ?",
                unused.join(", ")
            );
            (
                question,
                call(
                    Request::from(WorkflowGc { only: Some(unused) }),
                    t!("The unused releases are removed.", "Les versions inutilisées sont supprimées."),
                ),
            )
        }
    })
}
