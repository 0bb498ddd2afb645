//! Requests that admit, select and remove Workflow releases.

use std::mem;

use anyhow::{Context, Result, ensure};
use tokio::task::spawn_blocking;

use super::conversation::{Conversation, Serve};
use super::entry::{Entry, Recorded};
use crate::host;
use crate::protocol::{
    Release, ReleaseState, WorkflowAdmit, WorkflowAttach, WorkflowGc, WorkflowList, WorkflowRollback,
    WorkflowSelect, Workflows,
};
use crate::supervisor::state::State;
use crate::supervisor::workflows::{check_and_publish, publish_releases, sweep_releases};

impl Serve for WorkflowAttach {
    async fn serve(self, conversation: &mut Conversation) -> Result<()> {
        conversation.release_upload.add(self.0)
    }
}

impl Serve for WorkflowAdmit {
    async fn serve(self, conversation: &mut Conversation) -> Result<Release> {
        let upload = mem::take(&mut conversation.release_upload);
        let releases_folder = conversation
            .read(|state| state.disk.require_room(&state.ruche).map(|()| state.ruche.layout.workflows()))
            .await?;
        let version = self.version.clone();
        let (manifest, draft) =
            spawn_blocking(move || upload.into_draft(&version, &releases_folder)).await??;
        conversation
            .change(self, move |_, state, entry| {
                let release = state.ruche.releases().admit(&manifest, draft, &entry.person.author())?;
                Ok(entry.record(&state.ruche, &manifest.sha256, release)?.then(|state, release| {
                    publish_releases(&state.ruche, &state.confiner.folder, &state.mailbox).map(|()| release)
                }))
            })
            .await
    }
}

impl Serve for WorkflowSelect {
    async fn serve(self, conversation: &mut Conversation) -> Result<Release> {
        conversation.change(self, select).await
    }
}

fn select(
    request: &WorkflowSelect,
    state: &mut State,
    entry: &mut Entry<WorkflowSelect>,
) -> Result<Recorded<Release>> {
    let releases = state.ruche.releases();
    let release = releases.get(&request.version)?;
    check_and_publish(&state.ruche, &state.confiner.folder, &release)?;
    releases.select(&release)?;
    entry.record(&state.ruche, "", releases.get(&release.version)?)
}

impl Serve for WorkflowRollback {
    async fn serve(self, conversation: &mut Conversation) -> Result<Release> {
        conversation.change(self, roll_back).await
    }
}

fn roll_back(
    request: &WorkflowRollback,
    state: &mut State,
    entry: &mut Entry<WorkflowRollback>,
) -> Result<Recorded<Release>> {
    let releases = state.ruche.releases();
    let previous = releases.in_state(ReleaseState::Previous)?;
    let previous = previous
        .context("there is no earlier selection to go back to; use `opencomb workflow select VERSION`")?;
    let version = &previous.version;
    ensure!(
        request.to.as_ref().is_none_or(|to| to == version),
        "a rollback now leads to {version}; look again"
    );
    check_and_publish(&state.ruche, &state.confiner.folder, &previous)?;
    releases.undo_selection()?;
    entry.record(&state.ruche, version, releases.get(version)?)
}

impl Serve for WorkflowGc {
    async fn serve(self, conversation: &mut Conversation) -> Result<Vec<Release>> {
        conversation.change(self, collect).await
    }
}

fn collect(
    request: &WorkflowGc,
    state: &mut State,
    entry: &mut Entry<WorkflowGc>,
) -> Result<Recorded<Vec<Release>>> {
    let releases = state.ruche.releases();
    // A Cell whose record cannot be read may well be running.
    if state.confiner.folder.is_shared()
        && let (cells, problems) = host::cells()
        && problems.is_empty()
    {
        releases.unpin_cells_other_than(&cells.into_iter().map(|cell| cell.name).collect::<Vec<_>>())?;
    }
    let mut unused = releases.list()?;
    unused.retain(|release| {
        release.state == ReleaseState::Unused
            && request.only.as_ref().is_none_or(|only| only.contains(&release.version))
    });
    unused.iter().try_for_each(|release| releases.collect(release))?;
    let versions: Vec<_> = unused.iter().map(|release| release.version.clone()).collect();
    Ok(entry
        .record_each(&state.ruche, &versions, unused)?
        .then(|state, unused| sweep_releases(&state.ruche, &state.confiner.folder, true).map(|()| unused)))
}

impl Serve for WorkflowList {
    async fn serve(self, conversation: &mut Conversation) -> Result<Workflows> {
        conversation.read(|state| state.cell_releases.overview(&state.ruche, state.cells.list())).await
    }
}
