//! Requests about projects. One that says where code comes from is tried on the repository before it is sealed.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use tokio::task::spawn_blocking;

use super::conversation::{Conversation, Serve};
use super::entry::{Entry, Recorded};
use super::fetching::Fetcher;
use crate::base::disk;
use crate::git::forge::{self, Forge};
use crate::git::project::{ProjectMirror, Source};
use crate::model::project::{changed, check_ref};
use crate::protocol::{
    Fetching, OpenProject, Project, ProjectAdd, ProjectChanges, ProjectList, ProjectOffered, ProjectRemove,
    ProjectSet, ProjectSettings, ProjectShow, ProjectSync, Role, Stage,
};
use crate::ruche::{Fetched, Ruche, check_secret_name};
use crate::supervisor::egress::secrets;
use crate::supervisor::events::Fact;
use crate::supervisor::people::Person;
use crate::supervisor::projects::{self, SyncPlan};
use crate::supervisor::state::State;

/// A first fetch, which is removed unless the project is added.
struct NewMirror(PathBuf);

impl Drop for NewMirror {
    fn drop(&mut self) {
        let folder = self.0.clone();
        spawn_blocking(move || disk::remove_folder(&folder));
    }
}

impl Serve for ProjectAdd {
    async fn serve(self, conversation: &mut Conversation) -> Result<Fetching> {
        let Self { name, settings: changes, .. } = self.clone();
        let (settings, source, mirror) = conversation
            .read(move |State { ruche, disk, .. }| {
                disk.require_room(ruche)?;
                ruche.projects().require_unused(&name)?;
                secrets::check_project(ruche, &name, changes.key.as_deref().map(str::trim))?;
                let (settings, source) = checked(ruche, &ProjectSettings::default(), &changes)?;
                Ok((settings, source, NewMirror(ruche.layout.scratch_folder()?)))
            })
            .await?;
        let (settings, fetched) = try_out(conversation, self.progress, settings, source, &mirror.0).await?;
        conversation
            .change(self, move |request, State { ruche, .. }, entry| {
                secrets::check_project(ruche, &request.name, settings.key.as_deref())?;
                let project =
                    ruche.projects().add(&request.name, &settings, &fetched, &entry.person.author())?;
                let place = ruche.layout.mirror(project.id);
                // A crash may have left those of a project that was never committed.
                [&place, &ruche.layout.shared_packs(project.id)]
                    .into_iter()
                    .try_for_each(|folder| disk::remove_folder(folder))?;
                disk::private_folder(place.parent().context("a mirror has no folder")?)?;
                fs::rename(&mirror.0, place)?;
                entry.record(ruche, &serde_json::to_string(&settings)?, Fetching::Project(Box::new(project)))
            })
            .await
    }
}

impl Serve for ProjectSet {
    async fn serve(self, conversation: &mut Conversation) -> Result<Fetching> {
        let Self { name, settings: changes, .. } = self.clone();
        ensure!(changes != ProjectChanges::default(), "nothing to change; see `opencomb project set --help`");
        let (old, (mut settings, source), mirror) = conversation
            .read(move |State { ruche, .. }| {
                let old = ruche.projects().verified(ruche.projects().named(&name)?.id)?;
                let checked = checked(ruche, &old.settings, &changes)?;
                let mirror = ruche.layout.mirror(old.id);
                Ok((old, checked, mirror))
            })
            .await?;
        let origin = |of: &ProjectSettings| {
            (of.address.clone(), of.branch.clone(), of.key.clone(), of.fetch_from.clone())
        };
        let mut fetched = None;
        if origin(&settings) != origin(&old.settings) {
            let tried = try_out(conversation, self.progress, settings, source, &mirror).await?;
            (settings, fetched) = (tried.0, Some(tried.1));
        }
        conversation
            .change(self, move |request, State { ruche, .. }, entry| {
                let current = ruche.projects().named(&request.name)?;
                ensure!(
                    (current.id, current.revision) == (old.id, old.revision),
                    "the project has just changed; try again"
                );
                require_no_delivery(ruche, &current)?;
                secrets::check_project(ruche, &request.name, settings.key.as_deref())?;
                fetched.iter().try_for_each(|fetched| ruche.projects().record_fetch(old.id, fetched))?;
                ruche.queue().release_held(old.id)?;
                let project = ruche.projects().revise(&old, &settings, &entry.person.author())?;
                entry.record(ruche, &serde_json::to_string(&settings)?, Fetching::Project(Box::new(project)))
            })
            .await
    }
}

fn checked(
    ruche: &Ruche,
    old: &ProjectSettings,
    changes: &ProjectChanges,
) -> Result<(ProjectSettings, Source)> {
    let mut settings = changed(old, changes)?;
    settings.key.iter().try_for_each(|key| check_secret_name(key))?;
    settings.forge = settings.forge.or_else(|| forge::guess(&settings.address));
    let source = projects::source_of(ruche, &settings)?;
    if let Some((kind, login)) = settings.forge.zip(source.login.as_ref()) {
        Forge::new(kind, &settings.address, settings.forge_api.as_deref(), login.token.clone())?;
    }
    if changes.issues.is_some() {
        projects::require_bees(ruche, &settings.issues)?;
    }
    ensure!(
        settings.issues.is_empty() || settings.forge.is_some() && settings.key.is_some(),
        "--issues needs a forge and its token; name them with --forge and --key"
    );
    Ok((settings, source))
}

/// Fetches with these settings, and gives them back with the branch that was found.
async fn try_out(
    conversation: &mut Conversation,
    wants_progress: bool,
    settings: ProjectSettings,
    source: Source,
    mirror: &Path,
) -> Result<(ProjectSettings, Fetched)> {
    let fetcher = Fetcher::new(wants_progress);
    let (source, mirror) = (fetcher.equip(source), mirror.to_owned());
    let fetch = spawn_blocking(move || {
        let mirror = ProjectMirror::open(&mirror)?;
        let branch = mirror.find_branch(&source, &settings.branch)?;
        check_ref(&branch)?;
        let fetched = projects::fetch(&mirror, &source, &branch)?;
        Ok((ProjectSettings { branch, ..settings }, fetched))
    });
    fetcher.run(conversation, async { fetch.await? }).await
}

/// A merge that she asked for runs with the settings that she saw.
fn require_no_delivery(ruche: &Ruche, project: &Project) -> Result<()> {
    let staged = ruche.deliveries().staged()?.into_iter();
    let mut staged = staged.filter(|staged| staged.project == Some(project.id) && staged.goal.is_none());
    match staged.find(|staged| matches!(staged.stage, Stage::Merging | Stage::OpeningPullRequest)) {
        Some(staged) => bail!(
            "mission {0} is being merged or pushed; `opencomb mission wait {0}`, or stop it",
            staged.mission
        ),
        None => Ok(()),
    }
}

impl Serve for ProjectSync {
    async fn serve(self, conversation: &mut Conversation) -> Result<Fetching> {
        let Self { name, progress } = self;
        let mut plan = conversation
            .read(move |state| SyncPlan::of(&state.ruche, state.ruche.projects().named(&name)?.id))
            .await?;
        let (id, fetcher) = (plan.access.project.id, Fetcher::new(progress));
        plan.access = plan.access.with_source(|source| fetcher.equip(source));
        let mailbox = conversation.services.mailbox.clone();
        let synced = fetcher.run(conversation, async { Ok(plan.run(&mailbox).await) }).await?;
        let problem = synced.problem.clone();
        mailbox.record(Fact::ProjectSynced(Box::new(synced)));
        let project = conversation.read(move |state| state.ruche.projects().get(id)).await?;
        match problem {
            Some(problem) => bail!(problem),
            None => Ok(Fetching::Project(Box::new(project))),
        }
    }
}

impl Serve for ProjectList {
    async fn serve(self, conversation: &mut Conversation) -> Result<Vec<Project>> {
        conversation.read(|state| state.ruche.projects().list()).await
    }
}

impl Serve for ProjectOffered {
    async fn serve(self, conversation: &mut Conversation) -> Result<Vec<OpenProject>> {
        let projects = conversation.read(|state| state.ruche.projects().list()).await?;
        let offered = projects.into_iter().filter(|project| is_offered(project, &conversation.person));
        Ok(offered
            .map(|project| OpenProject { name: project.name, branch: project.settings.branch })
            .collect())
    }
}

pub(super) fn is_offered(project: &Project, person: &Person) -> bool {
    person.role != Role::Employee || project.settings.open_to.iter().any(|cell| **cell == person.user)
}

impl Serve for ProjectShow {
    async fn serve(self, conversation: &mut Conversation) -> Result<Project> {
        conversation.read(move |state| state.ruche.projects().named(&self.name)).await
    }
}

impl Serve for ProjectRemove {
    async fn serve(self, conversation: &mut Conversation) -> Result<()> {
        conversation.change(self, remove).await
    }
}

/// Its missions that have started go on, and keep the mirror that holds their bases.
fn remove(
    request: &ProjectRemove,
    state: &mut State,
    entry: &mut Entry<ProjectRemove>,
) -> Result<Recorded<()>> {
    let ruche = &state.ruche;
    let project = ruche.projects().named(&request.name)?;
    require_no_delivery(ruche, &project)?;
    for mission in ruche.missions().open_on(project.id)?.iter().filter(|mission| mission.base.is_none()) {
        ruche.issues().unlink_if_waiting(mission.id)?;
        ruche.missions().stop(mission.id, "its project was removed")?;
    }
    ruche.projects().remove(project.id)?;
    let (is_needed, layout) = (ruche.projects().is_needed(project.id)?, ruche.layout.clone());
    let mut spare: Vec<_> =
        ruche.bees().names()?.iter().map(|bee| layout.check_cache(bee, project.id)).collect();
    spare.push(layout.shared_packs(project.id));
    Ok(entry.record(ruche, &project.settings.address, ())?.then(move |_, ()| {
        spawn_blocking(move || {
            let mirror = ProjectMirror::open(&layout.mirror(project.id))?;
            spare.iter().try_for_each(|folder| disk::remove_folder(folder))?;
            if is_needed { Ok(()) } else { mirror.remove() }
        });
        Ok(())
    }))
}
