//! One clone: it brings bundles and what is lent to Git's enclos, and stores what comes back.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use cap_std::fs::Dir;
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use super::{git_enclos, instruction_files};
use crate::base::disk;
use crate::git::instructions::{Conventions, RepositoryInstructions};
use crate::git::project::Lending;
use crate::git::{
    BASE_BUNDLE, Job, Lent, MIRROR, Packed, ProjectJob, Report, SO_FAR_DIFF, Step, TRANSIT, WORK,
};
use crate::model::mission::{self, Repo};
use crate::model::records::{BeeSettings, Branch, LeftOut, Mission, Omission, SinceReview};
use crate::propolis::enclos::Mount;
use crate::ruche::{Branches, Ruche, Store};
use crate::supervisor::confinement::{Confiner, DoorlessPlan};

const LARGEST_BUNDLE: u64 = 1 << 30;
/// Somebody is waiting for it.
const PATIENCE_SO_FAR: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub enum CloneSource {
    Repo(Repo),
    Project(Box<Lending>, ProjectJob),
}

#[derive(Clone)]
pub struct MissionClone {
    pub source: CloneSource,
    pub branch: String,
    pub bee: String,
    /// Holds the bee's clone and the mirror.
    pub folder: PathBuf,
    pub lent: Lent,
    pub store: Store,
    /// From which a clone that was lost or cleaned gets its earlier work back.
    pub earlier: Vec<Branch>,
    /// The commit that was last sent back.
    pub reviewed: Option<String>,
    pub plan: DoorlessPlan,
}

pub struct Gathered {
    pub branches: Branches,
    /// Why the bee's own commits were refused.
    pub refusal: Option<String>,
}

impl MissionClone {
    /// Nothing, for a mission that has no repository, or has not started on its project.
    pub fn of(
        ruche: &Ruche,
        confiner: &Confiner,
        settings: &BeeSettings,
        mission: &Mission,
    ) -> Result<Option<Self>> {
        let (id, layout) = (mission.id, &ruche.layout);
        let source = match (&mission.cargo.repo, &mission.cargo.project) {
            (Some(repo), _) => CloneSource::Repo(repo.clone()),
            (_, Some(terms)) => {
                let Some(work) = ruche.clones().work(id)? else { return Ok(None) };
                let (settings, branch) = (ruche.projects().get(terms.id)?.settings, terms.branch.clone());
                let (mirror, shared) = (layout.mirror(terms.id), layout.shared_packs(terms.id));
                let goal = work.goal_tip.map(|tip| (mission::branch(mission.goal().unwrap_or(id)), tip));
                let target = goal.clone().filter(|_| mission.step.is_some());
                let (target, target_tip) = target.unwrap_or_else(|| (branch.clone(), work.upstream.clone()));
                let (base, upstream) = (work.base, work.upstream.clone());
                CloneSource::Project(
                    Box::new(Lending { mirror, shared, branch, base, upstream, goal, mission: Some(id) }),
                    ProjectJob {
                        mission: id,
                        branch: target,
                        upstream: target_tip,
                        project_tip: work.upstream,
                        check: settings.check,
                        setup: settings.setup,
                    },
                )
            }
            (None, None) => return Ok(None),
        };
        Ok(Some(Self {
            source,
            branch: mission::branch(id),
            bee: mission.bee.to_string(),
            folder: layout.clones(id),
            lent: Lent(layout.lent(id)),
            store: layout.store(id),
            earlier: ruche.results().restorable(id)?,
            reviewed: ruche.results().last_review(id).and_then(|review| review.tip),
            plan: confiner.plan_without_door(ruche, settings)?.on_this_host(),
        }))
    }

    /// A clean checkout of one commit of the same project, in `folder`.
    pub fn checkout_of(&self, commit: &str, upstream: &str, folder: &Path) -> Self {
        let mut source = self.source.clone();
        if let CloneSource::Project(lending, job) = &mut source {
            (lending.mission, lending.goal) = (None, None);
            (job.branch, job.project_tip) = (lending.branch.clone(), upstream.into());
            (lending.base, lending.upstream, job.upstream) =
                (commit.into(), upstream.into(), upstream.into());
        }
        Self {
            source,
            folder: folder.join("clone"),
            lent: Lent(folder.join("lent")),
            earlier: Vec::new(),
            ..self.clone()
        }
    }

    pub fn work(&self) -> PathBuf {
        self.folder.join(WORK)
    }

    /// Keeps it from being cleaned away, until the file is closed. Nothing, if it is gone or on its way.
    pub fn hold(&self) -> Option<File> {
        self.cleaning_lock().filter(|lock| lock.try_lock_shared().is_ok())
    }

    /// Not the clone's own folder, which each of Git's jobs locks, nor the working one, which the bee could.
    pub fn cleaning_lock(&self) -> Option<File> {
        File::open(self.folder.join(MIRROR)).ok()
    }

    /// What an enclos must be lent, for Git to work in this clone.
    pub fn mount(&self) -> Option<Mount> {
        let borrows = !matches!(self.source, CloneSource::Repo(Repo { supplies: None, .. }));
        borrows.then(|| Mount { path: self.lent.0.clone(), writable: false })
    }

    /// Keeps nothing of what the step made for the supervisor.
    pub async fn step(&self, step: Step) -> Result<Report> {
        let report = self.run(step).await;
        self.empty_transit().await.and(report)
    }

    /// The newest commit of the project's own branch that it has been given, or else the one that was proposed.
    pub fn instructions_commit(&self) -> &str {
        match &self.source {
            CloneSource::Repo(repo) => &repo.base,
            CloneSource::Project(lending, _) => &lending.upstream,
        }
    }

    /// The repository's own, as that commit has them. Their files are copied `into` a folder.
    pub async fn instructions(
        &self,
        conventions: Conventions,
        into: Option<PathBuf>,
    ) -> Result<RepositoryInstructions> {
        let found = async {
            let commit = self.instructions_commit().to_owned();
            let found = self.run(Step::ReadInstructions { commit, conventions }).await?.instructions;
            let (Some(into), transit) = (into, self.folder.join(TRANSIT)) else { return Ok(found) };
            spawn_blocking(move || instruction_files::copy(&found.files, &transit, &into).map(|()| found))
                .await?
        };
        let found = found.await;
        self.empty_transit().await.and(found)
    }

    pub async fn gather(&self) -> Result<Gathered> {
        self.run_and_store(Step::HandIn).await
    }

    /// The diff that a hand-in of `work` would give now, and whether it is cut. Git's enclos can write only in `scratch`.
    pub async fn diff_so_far(&self, work: PathBuf, scratch: &Path) -> Result<(File, bool)> {
        let job = self.job(Step::SoFar { clones: self.folder.clone(), work });
        let report = timeout(PATIENCE_SO_FAR, git_enclos::run(&self.plan, &job, scratch)).await;
        let written = report.context("Git took over a minute to read the bee's clone; try again")??.so_far;
        let (scratch, name) = (
            Dir::open_ambient_dir(scratch, cap_std::ambient_authority())?,
            Path::new(TRANSIT).join(SO_FAR_DIFF),
        );
        ensure!(scratch.symlink_metadata(&name)?.is_file(), "Git left no diff");
        Ok((scratch.open(name)?.into_std(), written.context("Git wrote no diff")?.is_cut))
    }

    /// Stores a commit of the project's mirror as this mission's branch, working in `folder`. The content of the LFS
    /// files that it adds must be in the mission's store.
    pub async fn pack(&self, tip: &str, lfs: Vec<String>, folder: &Path) -> Result<Branch> {
        let mut packer = Self {
            folder: folder.join("pack"),
            lent: Lent(folder.join("lent")),
            earlier: Vec::new(),
            ..self.clone()
        };
        if let CloneSource::Project(lending, _) = &mut packer.source {
            (lending.mission, lending.goal) = (None, Some((self.branch.clone(), tip.to_owned())));
        }
        let (store, lent) = (self.store.clone(), packer.lent.clone());
        spawn_blocking(move || lfs.iter().try_for_each(|sha256| store.link(sha256, &lent.lfs()))).await??;
        let packed = packer.run_and_store(Step::Pack { tip: tip.to_owned() }).await?.branches.branch;
        packed.filter(|branch| branch.tip == tip).context("Git packed another commit")
    }

    async fn run_and_store(&self, step: Step) -> Result<Gathered> {
        let gathered = async {
            let report = self.run(step).await?;
            let (transit, store, reviewed) =
                (self.folder.join(TRANSIT), self.store.clone(), self.reviewed.clone());
            spawn_blocking(move || store_report(report, &transit, &store, reviewed.as_deref())).await?
        };
        let gathered = gathered.await;
        self.empty_transit().await.and(gathered)
    }

    async fn run(&self, step: Step) -> Result<Report> {
        let clone = self.clone();
        spawn_blocking(move || clone.bring()).await??;
        git_enclos::run(&self.plan, &self.job(step), &self.folder).await
    }

    fn job(&self, step: Step) -> Job {
        let (base, project) = match &self.source {
            CloneSource::Repo(repo) => (repo.base.clone(), None),
            CloneSource::Project(lending, job) => (lending.base.clone(), Some(job.clone())),
        };
        let lent = self.mount().map(|_| self.lent.clone());
        let (branch, bee, reviewed) = (self.branch.clone(), self.bee.clone(), self.reviewed.clone());
        Job { step, base, branch, bee, lent, project, reviewed }
    }

    /// Puts in place all that a job reads.
    fn bring(&self) -> Result<()> {
        let transit = self.folder.join(TRANSIT);
        disk::remove_folder(&transit)?;
        disk::private_folder(&transit)?;
        let mut bundles: Vec<_> =
            self.earlier.iter().map(|branch| (&branch.bundle, format!("{}.bundle", branch.bundle))).collect();
        match &self.source {
            CloneSource::Project(lending, _) => lending.fill(&self.lent)?,
            CloneSource::Repo(repo) => {
                bundles.push((&repo.sha256, BASE_BUNDLE.to_owned()));
                repo.supplies
                    .iter()
                    .try_for_each(|sha256| self.lent.unpack_once(|| self.store.open(sha256)))?;
            }
        }
        let mut lfs_files =
            self.earlier.iter().flat_map(|branch| &branch.notable.lfs).filter(|_| self.mount().is_some());
        lfs_files.try_for_each(|sha256| self.store.link(sha256, &self.lent.lfs()))?;
        for (sha256, name) in bundles.into_iter().filter(|_| !self.folder.join(MIRROR).exists()) {
            io::copy(&mut self.store.open(sha256)?, &mut File::create(transit.join(name))?)?;
        }
        Ok(())
    }

    async fn empty_transit(&self) -> Result<()> {
        let transit = self.folder.join(TRANSIT);
        spawn_blocking(move || disk::remove_folder(&transit)).await?
    }
}

fn store_report(report: Report, transit: &Path, store: &Store, reviewed: Option<&str>) -> Result<Gathered> {
    ensure!(fs::symlink_metadata(transit)?.is_dir(), "{} is not a folder", transit.display());
    let transit = Dir::open_ambient_dir(transit, cap_std::ambient_authority())?;
    let branch = report.branch.map(|packed| store_branch(packed, &transit, store, reviewed)).transpose()?;
    let mut left_out = report.left_out;
    for (label, packed) in report.sides {
        let fits = transit.metadata(packed.bundle_file())?.len() <= LARGEST_BUNDLE;
        let branch = fits.then(|| store_branch(packed, &transit, store, None)).transpose()?;
        left_out.push(LeftOut { branch, ..LeftOut::new(label.as_bytes(), Omission::SideBranch) });
    }
    store.sync()?;
    Ok(Gathered {
        branches: Branches { branch, left_out: LeftOut::bounded(left_out) },
        refusal: report.refusal,
    })
}

fn store_branch(packed: Packed, transit: &Dir, store: &Store, reviewed: Option<&str>) -> Result<Branch> {
    ensure!(mission::is_commit(&packed.tip), "Git named no commit");
    let keep = |name: String| -> Result<String> {
        let found = transit.symlink_metadata(&name)?;
        ensure!(found.is_file(), "Git left no {name}");
        ensure!(
            found.len() <= LARGEST_BUNDLE,
            "its commits, or one of its LFS files, are over {} MiB",
            LARGEST_BUNDLE >> 20
        );
        let mut incoming = store.incoming()?;
        io::copy(&mut transit.open(&name)?, &mut incoming)?;
        store.add(incoming)
    };
    for sha256 in &packed.notable.lfs {
        ensure!(keep(sha256.clone())? == *sha256, "an LFS file is not the one that its pointer names");
    }
    let since_review = match (&packed.since_review, reviewed) {
        (Some(written), Some(reviewed)) => Some(Box::new(SinceReview {
            reviewed: reviewed.to_owned(),
            summary: written.summary.clone(),
            diff: keep(packed.since_review_file())?,
            diff_is_cut: written.is_cut,
        })),
        _ => None,
    };
    Ok(Branch {
        since_review,
        diff: keep(packed.diff_file())?,
        bundle: keep(packed.bundle_file())?,
        name: packed.name,
        tip: packed.tip,
        commits: packed.commits,
        summary: packed.summary,
        diff_is_cut: packed.diff_is_cut,
        notable: packed.notable,
    })
}
