//! The supervisor's side of a mission's clone: it brings bundles to Git's enclos, and stores what comes back.
//! It runs no Git itself, and reads nothing that the bee wrote.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use cap_std::fs::Dir;
use tokio::task::spawn_blocking;

use super::git_enclos;
use crate::base::disk;
use crate::git::{BASE_BUNDLE, Job, MIRROR, Packed, Report, Step, TRANSIT, WORK};
use crate::model::mission::{self, Repo};
use crate::model::records::{Branch, LeftOut, Omission};
use crate::ruche::{Branches, Store};
use crate::supervisor::confinement::DoorlessPlan;

const LARGEST_BUNDLE: u64 = 1 << 30;

pub struct MissionClone {
    pub repo: Repo,
    pub branch: String,
    pub bee: String,
    /// Holds the bee's clone and the mirror.
    pub folder: PathBuf,
    pub store: Store,
    /// The stored bundles from which a clone that was lost gets its earlier work back.
    pub earlier_bundles: Vec<String>,
    pub plan: DoorlessPlan,
}

pub struct Gathered {
    pub branches: Branches,
    /// Why the bee's own commits were refused.
    pub refusal: Option<String>,
}

impl MissionClone {
    pub fn work(&self) -> PathBuf {
        self.folder.join(WORK)
    }

    pub async fn prepare(&self) -> Result<()> {
        let prepared = self.run(Step::Prepare).await;
        prepared.and(self.empty_transit().await)
    }

    pub async fn gather(&self) -> Result<Gathered> {
        let gathered = async {
            let report = self.run(Step::HandIn).await?;
            let (transit, store) = (self.folder.join(TRANSIT), self.store.clone());
            spawn_blocking(move || store_report(report, &transit, &store)).await?
        };
        let gathered = gathered.await;
        self.empty_transit().await.and(gathered)
    }

    async fn run(&self, step: Step) -> Result<Report> {
        self.empty_transit().await?;
        let transit = self.folder.join(TRANSIT);
        disk::private_folder(&transit)?;
        if !self.folder.join(MIRROR).exists() {
            let earlier =
                self.earlier_bundles.iter().map(|sha256| (sha256.clone(), format!("{sha256}.bundle")));
            let bundles: Vec<_> =
                earlier.chain([(self.repo.sha256.clone(), BASE_BUNDLE.to_owned())]).collect();
            let store = self.store.clone();
            let bring = move |(sha256, name): &(String, String)| -> Result<()> {
                io::copy(&mut store.open(sha256)?, &mut File::create(transit.join(name))?)?;
                Ok(())
            };
            spawn_blocking(move || bundles.iter().try_for_each(bring)).await??;
        }
        let job =
            Job { step, base: self.repo.base.clone(), branch: self.branch.clone(), bee: self.bee.clone() };
        git_enclos::run(&self.plan, &job, &self.folder).await
    }

    async fn empty_transit(&self) -> Result<()> {
        let transit = self.folder.join(TRANSIT);
        spawn_blocking(move || disk::remove_folder(&transit)).await?
    }
}

fn store_report(report: Report, transit: &Path, store: &Store) -> Result<Gathered> {
    ensure!(fs::symlink_metadata(transit)?.is_dir(), "{} is not a folder", transit.display());
    let transit = Dir::open_ambient_dir(transit, cap_std::ambient_authority())?;
    let branch = report.branch.map(|packed| store_branch(packed, &transit, store)).transpose()?;
    let mut left_out = report.left_out;
    for (label, packed) in report.sides {
        let fits = transit.metadata(packed.bundle_file())?.len() <= LARGEST_BUNDLE;
        let branch = fits.then(|| store_branch(packed, &transit, store)).transpose()?;
        left_out.push(LeftOut { branch, ..LeftOut::new(label.as_bytes(), Omission::SideBranch) });
    }
    store.sync()?;
    Ok(Gathered {
        branches: Branches { branch, left_out: LeftOut::bounded(left_out) },
        refusal: report.refusal,
    })
}

fn store_branch(packed: Packed, transit: &Dir, store: &Store) -> Result<Branch> {
    ensure!(mission::is_commit(&packed.tip), "Git named no commit");
    let keep = |name: String| -> Result<String> {
        let found = transit.symlink_metadata(&name)?;
        ensure!(found.is_file(), "Git left no {name}");
        ensure!(found.len() <= LARGEST_BUNDLE, "its commits are over {} MiB", LARGEST_BUNDLE >> 20);
        let mut incoming = store.incoming()?;
        io::copy(&mut transit.open(&name)?, &mut incoming)?;
        store.add(incoming)
    };
    Ok(Branch {
        diff: keep(packed.diff_file())?,
        bundle: keep(packed.bundle_file())?,
        name: packed.name,
        tip: packed.tip,
        commits: packed.commits,
        summary: packed.summary,
        diff_is_cut: packed.diff_is_cut,
    })
}
