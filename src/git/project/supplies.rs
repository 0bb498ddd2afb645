//! The submodules and LFS content that a project's commits point at. They are fetched once, and lent from here.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};

use super::source::{Source, Unlisted};
use crate::base::text;
use crate::git::command::{Git, lines};
use crate::git::lent::{self, Lent};
use crate::git::lfs;
use crate::git::listing::Listing;
use crate::git::merge::in_short;
use crate::model::records::Submodule;

const MOST_SUBMODULES: usize = 200;

/// `modules/` is one repository for all the submodules, and `lfs/` is a store of `git-lfs`.
pub struct Supplies<'a> {
    pub folder: &'a Path,
    /// What to say of a submodule whose address is not listed, in the place of how to list it.
    pub if_unlisted: Option<&'a str>,
}

impl Supplies<'_> {
    /// Fetches what `commit` points at and is not here. Gives a sentence for each thing that stays away.
    pub fn fetch(&self, git: &Git, commit: &str, source: &Source) -> Result<Vec<String>> {
        let (mut lacks, mut seen) = (Vec::new(), HashSet::new());
        // A submodule can have two sources: her own copy of it, and its listed address.
        let mut pending = vec![(git.clone(), commit.to_owned(), vec![source.clone()], String::new())];
        while let Some((git, commit, sources, prefix)) = pending.pop() {
            let listing = Listing::of(&git, &commit)?;
            lacks.extend(self.fetch_lfs(&git, &commit, &listing, &sources, &prefix)?);
            let settings = listing.settings(&git, ".gitmodules");
            for Submodule { path, commit } in &listing.submodules {
                if !seen.insert(commit.clone()) {
                    continue;
                }
                ensure!(
                    seen.len() <= MOST_SUBMODULES,
                    "the repository has over {MOST_SUBMODULES} submodules"
                );
                let name = settings
                    .iter()
                    .find_map(|(key, value)| key.strip_suffix(".path").filter(|_| value == path));
                let url = name.and_then(|name| settings.get(&format!("{name}.url"))).map(String::as_str);
                let places = sources.iter().flat_map(|source| source.of_submodule(path, url)).collect();
                match self.fetch_submodule(commit, places) {
                    Ok(from) => {
                        pending.push((self.modules(), commit.clone(), from, format!("{prefix}{path}/")))
                    }
                    Err(error) => {
                        lacks.push(format!("the submodule {prefix}{path}: {}", self.explain(&error)))
                    }
                }
            }
        }
        ensure!(!source.cancel.is_cancelled(), "it was stopped");
        Ok(lacks.iter().map(|lack| text::one_line(&text::shorten(lack, 1000))).collect())
    }

    pub fn has_submodule(&self, commit: &str) -> bool {
        self.folder.join("modules").exists()
            && self.modules().text(&["rev-parse", "-q", "--verify", &pin(commit)]).is_ok()
    }

    /// Lends what `commits` point at, as far as it is here.
    pub fn lend(&self, git: &Git, commits: &[&str], lent: &Lent) -> Result<()> {
        let mut submodules = BTreeSet::new();
        let mut pending: Vec<_> = commits.iter().map(|commit| (git.clone(), (*commit).to_owned())).collect();
        while let Some((git, commit)) = pending.pop() {
            let listing = Listing::of(&git, &commit)?;
            if listing.uses_lfs(&git)? {
                fs::create_dir_all(lent.lfs())?;
                let files =
                    listing.lfs_files(&git)?.into_iter().map(|(_, sha256)| lfs::stored(self.folder, &sha256));
                files.filter(|file| file.exists()).try_for_each(|file| lent::link(&file, &lent.lfs()))?;
            }
            for Submodule { commit, .. } in listing.submodules.into_iter().take(MOST_SUBMODULES) {
                if !submodules.contains(&commit) && self.has_submodule(&commit) {
                    submodules.insert(commit.clone());
                    pending.push((self.modules(), commit));
                }
            }
        }
        if submodules.is_empty() {
            return Ok(());
        }
        let shallow = self.folder.join("modules/shallow");
        if shallow.exists() {
            fs::write(lent.shallow(), fs::read(shallow)?)?;
        }
        write_pack(&self.modules(), submodules, &lent.modules().join("pack"))
    }

    /// The server that `.lfsconfig` names, if it names one that is not the repository's own.
    pub fn lfs_server(git: &Git, listing: &Listing, source: &Source) -> Result<Option<Source>> {
        let settings = listing.settings(git, ".lfsconfig");
        let Some(url) = settings.get("lfs.url").or(settings.get("remote.origin.lfsurl")) else {
            return Ok(None);
        };
        let is_own = url.trim_end_matches('/').strip_suffix("/info/lfs").and_then(|own| own.parse().ok());
        if is_own.is_some_and(|own| source.address.is_same_repository(&own)) {
            return Ok(None);
        }
        let server = source.if_listed(&url.parse()?)?;
        ensure!(server.address.web_origin().is_some(), "an LFS server must have an https:// address");
        Ok(Some(server))
    }

    /// Gives those of `places` that may be contacted.
    fn fetch_submodule(&self, commit: &str, places: Vec<Result<Source>>) -> Result<Vec<Source>> {
        let mut sources: Vec<_> = places.iter().flatten().cloned().collect();
        sources.dedup_by(|one, other| one.address == other.address);
        if self.has_submodule(commit) {
            return Ok(sources);
        }
        let mut failure = anyhow!("the submodule that holds it has no address that is listed");
        for place in places {
            match place.and_then(|source| self.fetch_commit(&source, commit)) {
                Ok(()) => return Ok(sources),
                Err(error) => failure = error,
            }
        }
        Err(failure)
    }

    fn fetch_commit(&self, source: &Source, commit: &str) -> Result<()> {
        let git = self.modules();
        if !self.folder.join("modules/HEAD").exists() {
            git.init(commit)?;
        }
        let by_id = source.fetch(&git, &["--update-shallow"], &[&format!("+{commit}:{}", pin(commit))]);
        if by_id.is_err() {
            // Some servers give only what a branch or a tag names.
            source.fetch(
                &git,
                &["--update-shallow", "--prune"],
                &["+refs/heads/*:refs/source/heads/*", "+refs/tags/*:refs/source/tags/*"],
            )?;
            let holders = git
                .text(&["for-each-ref", "--count=1", "--contains", commit, "refs/source"])
                .unwrap_or_default();
            ensure!(
                !holders.is_empty(),
                "{} does not have its commit {}",
                source.address,
                text::commit(commit)
            );
            git.text(&["update-ref", &pin(commit), commit])?;
        }
        Ok(())
    }

    fn fetch_lfs(
        &self,
        git: &Git,
        commit: &str,
        listing: &Listing,
        sources: &[Source],
        prefix: &str,
    ) -> Result<Vec<String>> {
        let mut absent = listing.lfs_files(git)?;
        let is_absent = |(_, sha256): &(String, String)| !lfs::stored(self.folder, sha256).exists();
        absent.retain(is_absent);
        let (mut of_server, mut why) = (None, "its address is not listed".to_owned());
        for source in sources {
            let server = Self::lfs_server(git, listing, source);
            of_server =
                server.as_ref().err().map(|error| format!("the LFS server of {prefix}.lfsconfig: {error:#}"));
            if !absent.is_empty() {
                let wanted: Vec<_> = absent.iter().map(|(_, sha256)| &**sha256).collect();
                why =
                    match source.fetch_lfs(git, commit, &wanted, self.folder, server.ok().flatten().as_ref())
                    {
                        Ok(()) => format!("{} does not have it; run `git lfs fetch` there", source.address),
                        Err(error) => format!("{error:#}"),
                    };
                absent.retain(is_absent);
            }
        }
        let files = in_short(absent.iter().map(|(path, _)| format!("{prefix}{path}")));
        let of_content = (!absent.is_empty()).then(|| format!("the LFS content of {files}: {why}"));
        Ok(of_server.filter(|_| self.if_unlisted.is_none()).into_iter().chain(of_content).collect())
    }

    fn explain(&self, error: &anyhow::Error) -> String {
        self.if_unlisted
            .filter(|_| error.is::<Unlisted>())
            .map_or_else(|| format!("{error:#}"), str::to_owned)
    }

    fn modules(&self) -> Git {
        Git::on(&self.folder.join("modules"))
    }
}

/// Keeps a commit, and all that it reaches, whatever becomes of the branch that brought it.
pub fn pin(commit: &str) -> String {
    format!("refs/pins/{commit}")
}

/// Packs what these revisions reach, and nothing else that the repository holds.
pub fn write_pack(git: &Git, revisions: impl IntoIterator<Item = String>, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    let name: PathBuf = folder.join("pack");
    let name = name.to_str().context("the ruche's path is not UTF-8")?;
    git.feed(&["pack-objects", "-q", "--revs", "--non-empty", "--delta-base-offset", name], &lines(revisions))
        .map(drop)
}
