//! Fills the folder that a clone borrows from. It gets what the project's branch, its tags and its own commits reach,
//! and nothing else that the mirror holds.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::mirror::{ProjectMirror, TIP};
use super::source::Source;
use super::supplies::{Supplies, write_pack};
use crate::base::disk;
use crate::git::command::{Git, lines};
use crate::git::lent::{self, Lent};
use crate::model::ids::MissionId;
use crate::model::project::Address;

/// Past this, they are packed as one again.
const MOST_SHARED_PACKS: usize = 16;

#[derive(Clone)]
pub struct Lending {
    pub mirror: PathBuf,
    /// The packs that all the project's clones have links to, so that a clone costs no copy of its history.
    pub shared: PathBuf,
    pub branch: String,
    pub base: String,
    pub upstream: String,
    /// For a step or a goal, the goal's branch and the newest commit of it that is lent.
    pub goal: Option<(String, String)>,
    /// Whose clone it is. A check's checkout is nobody's.
    pub mission: Option<MissionId>,
}

impl Lending {
    /// Takes nothing away, since the clone may rely on what it was lent before.
    pub fn fill(&self, lent: &Lent) -> Result<()> {
        let goal_tip = self.goal.as_ref().map(|(_, tip)| &**tip);
        let commits: Vec<_> = [&*self.base, &self.upstream].into_iter().chain(goal_tip).collect();
        let (filled, commits) = (lent.filled(), commits.join(" "));
        if fs::read_to_string(&filled).is_ok_and(|filled| filled == commits) {
            return Ok(());
        }
        let mirror = ProjectMirror::open(&self.mirror)?;
        let tags = mirror.git.text(&["for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"])?;
        let tip = mirror.git.text(&["rev-parse", "--verify", TIP])?;
        let public: BTreeSet<_> =
            tags.lines().filter_map(|line| line.split(' ').next()).chain([&*tip]).collect();
        let packs = lent.objects().join("pack");
        for entry in fs::read_dir(self.share(&mirror.git, &public)?)? {
            lent::link(&entry?.path(), &packs)?;
        }
        let upstreams = self.upstreams(&mirror.git)?;
        let own: BTreeSet<_> = upstreams.lines().chain([&*self.base]).chain(goal_tip).collect();
        if !own.is_subset(&public) {
            write_pack(&mirror.git, revisions(&own, &public), &packs)?;
        }
        mirror.supplies().lend(&mirror.git, &Vec::from_iter(own), lent)?;
        let branches = [(&self.branch, &self.upstream)]
            .into_iter()
            .chain(self.goal.iter().map(|(name, tip)| (name, tip)));
        let branches = branches.map(|(name, tip)| format!("{tip} refs/remotes/origin/{name}"));
        disk::write(&lent.refs(), &lines(branches.chain(tags.lines().map(str::to_owned))), 0o644)?;
        disk::write(&filled, commits.as_bytes(), 0o644)
    }

    /// Each that the mission has had, one a line. Its clone may have merged one that a forced push has since dropped,
    /// and must be lent it again in a ruche that was restored.
    fn upstreams(&self, git: &Git) -> Result<String> {
        let Some(mission) = self.mission else { return Ok(self.upstream.clone()) };
        let refs = format!("refs/lent/{mission}");
        if self.upstream != self.base {
            git.text(&["update-ref", &format!("{refs}/{}", self.upstream), &self.upstream])?;
        }
        git.text(&["for-each-ref", "--format=%(objectname)", &refs])
    }

    /// Gives a folder of packs that hold exactly what `public` reach. After a forced push, it starts afresh.
    fn share(&self, git: &Git, public: &BTreeSet<&str>) -> Result<PathBuf> {
        let (record, packs) = (self.shared.join("tips"), self.shared.join("packs"));
        let recorded = fs::read_to_string(&record).unwrap_or_default();
        let mut packed: BTreeSet<_> = recorded.lines().collect();
        if packed == *public {
            return Ok(packs);
        }
        let dropped = git.feed(&["rev-list", "--objects", "--stdin"], &lines(revisions(&packed, public)));
        let count = fs::read_dir(&packs)
            .into_iter()
            .flatten()
            .flatten()
            .filter(|entry| entry.path().extension() == Some("pack".as_ref()))
            .count();
        // Until the new record is written, what is here must not be trusted.
        let _ = fs::remove_file(&record);
        if packed.is_empty() || !dropped.is_ok_and(|dropped| dropped.is_empty()) || count >= MOST_SHARED_PACKS
        {
            disk::remove_folder(&self.shared)?;
            packed.clear();
        }
        write_pack(git, revisions(public, &packed), &packs)?;
        disk::write(&record, &lines(public), 0o600).map(|()| packs)
    }
}

fn revisions<'a>(wanted: &'a BTreeSet<&str>, held: &'a BTreeSet<&str>) -> impl Iterator<Item = String> {
    wanted.iter().map(|id| (*id).to_owned()).chain(held.iter().map(|id| format!("^{id}")))
}

/// For `--repo`: fills `scratch/lent` from a person's own checkout, and contacts no other repository.
/// Gives that folder, unless the commit needs none, and a sentence for each thing that the checkout lacks.
pub fn supplies_of_checkout(
    top: &Path,
    git_folder: &Path,
    commit: &str,
    scratch: &Path,
) -> Result<(Option<Lent>, Vec<String>)> {
    let advice = "it is not checked out at that commit; run `git submodule update --init --recursive`";
    let (git, supplies) = (Git::on(git_folder), Supplies { folder: scratch, if_unlisted: Some(advice) });
    let lacks = supplies.fetch(&git, commit, &Source::at(Address::Local(top.to_owned())))?;
    let lent = Lent(scratch.join("lent"));
    fs::create_dir(&lent.0)?;
    supplies.lend(&git, &[commit], &lent)?;
    Ok((fs::read_dir(&lent.0)?.next().map(|_| lent), lacks))
}
