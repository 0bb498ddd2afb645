//! Requests that make what a review shows. The work is done off the event loop, and writes only in a scratch folder.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use tempfile::TempDir;
use tokio::sync::Semaphore;
use tokio::task::spawn_blocking;

use super::conversation::{Conversation, Serve};
use super::missions::visible_to;
use crate::base::disk;
use crate::model::ids::MissionId;
use crate::model::mission::MissionFile;
use crate::propolis::enclos::Cluster;
use crate::protocol::{DiffPiece, DiffScope, MissionDiff, MissionTrialMerge, PIECE, Role, TrialMerge};
use crate::ruche::{Export, Layout, Ruche, Store};
use crate::supervisor::clones::MissionClone;
use crate::supervisor::cycle::files_diff::{self, MadeDiff};
use crate::supervisor::people::Person;
use crate::supervisor::projects::Access;
use crate::supervisor::state::State;

/// It is given a scratch folder.
type DiffMaker = Box<dyn FnOnce(&Path) -> Result<MadeDiff> + Send>;

/// However many people watch, their diffs and trial merges take little from the bees. The others wait.
static AT_ONCE: Semaphore = Semaphore::const_new(2);

enum Source {
    Export { export: Export, reviewed: Vec<MissionFile>, store: Store },
    Workspace { folder: PathBuf, survey: PathBuf, earlier: Export },
    Clone(Box<MissionClone>),
}

impl Serve for MissionDiff {
    async fn serve(self, conversation: &mut Conversation) -> Result<DiffPiece> {
        let (Self { id, scope, offset }, person) = (self, conversation.person.clone());
        if offset == 0 {
            let find = move |state: &State| {
                let was_reviewed = state.ruche.results().last_review(id).is_some();
                let (layout, cluster) = (state.ruche.layout.clone(), state.confiner.cluster(&state.ruche));
                Ok((Source::of(state, id, scope, &person)?, was_reviewed, layout, cluster))
            };
            let (source, was_reviewed, layout, cluster) = conversation.read(find).await?;
            let made = conversation.incoming.while_open(source.make(&layout, &cluster)).await?;
            conversation.diff = Some((made, was_reviewed));
        }
        let (MadeDiff { file, is_cut }, was_reviewed) =
            conversation.diff.as_ref().context("start at offset 0")?;
        Ok(DiffPiece {
            data: BASE64_STANDARD.encode(disk::read_piece(file, offset, PIECE)?),
            diff_is_cut: *is_cut,
            was_reviewed: *was_reviewed,
        })
    }
}

impl Source {
    fn of(
        State { ruche, confiner, disk, .. }: &State,
        id: MissionId,
        scope: DiffScope,
        person: &Person,
    ) -> Result<Self> {
        let (mission, results) = (visible_to(ruche, id, person)?, ruche.results());
        disk.require_room(ruche)?;
        if scope != DiffScope::SoFar {
            ensure!(!mission.cargo.has_clone(), "mission {id} has a repository; read its branch's diff");
            let reviewed = match scope {
                DiffScope::SinceReview => {
                    let never =
                        || format!("mission {id} has never been sent back, so all of its diff is new");
                    results.last_review(id).with_context(never)?.files
                }
                _ => Vec::new(),
            };
            return Ok(Self::Export { export: results.export(id)?, reviewed, store: ruche.layout.store(id) });
        }
        require_may_read(ruche, id, person.role)?;
        ensure!(
            ruche.cycles().running_of(id)?.is_some(),
            "mission {id} has no cycle in flight; `opencomb mission diff {id}` shows what it has handed in"
        );
        // It is taken once the clone and the set-up are done, just before the bee starts.
        let survey = ruche.layout.survey(id);
        ensure!(survey.exists(), "the cycle of mission {id} is still being set up; ask again in a moment");
        let bee = ruche.bees().get(&mission.bee)?;
        Ok(match MissionClone::of(ruche, confiner, &bee.settings, &mission)? {
            Some(clone) => Self::Clone(Box::new(clone)),
            None => Self::Workspace { folder: bee.workspace, survey, earlier: results.export(id)? },
        })
    }

    async fn make(self, layout: &Layout, cluster: &Cluster) -> Result<MadeDiff> {
        let (turn, scratch, copies) =
            (AT_ONCE.acquire().await?, scratch_folder(layout)?, scratch_folder(layout)?);
        let copy = copies.path().join("copy");
        let live = async |folder: PathBuf| {
            anyhow::Ok(if cluster.copy_in_flight(&folder, &copy).await? { copy.clone() } else { folder })
        };
        let make: DiffMaker = match self {
            Self::Export { export, reviewed, store } => {
                Box::new(move |scratch| files_diff::of_export(&export, &reviewed, &store, scratch))
            }
            Self::Workspace { folder, survey, earlier } => {
                let folder = live(folder).await?;
                Box::new(move |scratch| files_diff::so_far(&folder, &survey, &earlier, scratch))
            }
            Self::Clone(clone) => {
                let (file, is_cut) = clone.diff_so_far(live(clone.work()).await?, scratch.path()).await?;
                Box::new(move |_| Ok(MadeDiff { file, is_cut }))
            }
        };
        // The turn and the folders last until the work is over, even if the client has left.
        spawn_blocking(move || (make(scratch.path()), turn, copies).0).await?
    }
}

impl Serve for MissionTrialMerge {
    async fn serve(self, conversation: &mut Conversation) -> Result<TrialMerge> {
        let (Self { id, tip }, role) = (self, conversation.person.role);
        let find = move |State { ruche, disk, .. }: &State| {
            disk.require_room(ruche)?;
            let terms = ruche.missions().get(id)?.cargo.project;
            let project = terms.with_context(|| format!("mission {id} has no project"))?.id;
            require_may_read(ruche, id, role)?;
            let branch = ruche.results().branches(id)?.branch.filter(|branch| branch.tip == tip);
            let branch = branch.context("the branch is not at that commit; read it again")?;
            let base = ruche.clones().started_work(id)?.base;
            Ok((Access::of(ruche, project)?, branch, base, ruche.layout.clone()))
        };
        let (access, branch, base, layout) = conversation.read(find).await?;
        let trial = move || {
            let bundle = || layout.store(id).open(&branch.bundle);
            let (mirror, scratch) = (access.mirror()?, scratch_folder(&layout)?);
            let onto = mirror.tip()?;
            // A branch always follows its base.
            let conflicts = if onto == base {
                None
            } else {
                mirror.conflicts(&onto, &branch.tip, bundle()?, scratch.path())?
            };
            Ok(TrialMerge { onto, conflicts })
        };
        conversation
            .incoming
            .while_open(async {
                let turn = AT_ONCE.acquire().await?;
                spawn_blocking(move || (trial(), turn).0).await?
            })
            .await
    }
}

fn require_may_read(ruche: &Ruche, id: MissionId, role: Role) -> Result<()> {
    ensure!(
        role == Role::Operatrice || !ruche.clones().marks(id)?.confidential,
        "the work of mission {id} is confidential, so only an operatrice can read it"
    );
    Ok(())
}

fn scratch_folder(layout: &Layout) -> Result<TempDir> {
    disk::private_folder(&layout.scratch())?;
    Ok(tempfile::tempdir_in(layout.scratch())?)
}
