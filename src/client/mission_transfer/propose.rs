//! Proposes a mission, after sending its files and its repository.
//! It writes nothing in the person's folders.

use std::fs::{self, File};
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};

use super::own_git::{git, output};
use crate::client::{Channel, Client};
use crate::git::in_short;
use crate::git::project::supplies_of_checkout;
use crate::protocol::{Mission, MissionAttach, MissionNew, NewMission, Origin, PIECE};

#[derive(Clone, Debug, PartialEq)]
pub struct Proposal {
    pub mission: NewMission,
    /// Files, or folders of them.
    pub files: Vec<PathBuf>,
    pub repo: Option<PathBuf>,
}

pub fn propose(client: &Client, Proposal { mut mission, files, repo }: Proposal) -> Result<Mission> {
    let channel = &client.channel()?;
    for path in files {
        let real = path.canonicalize().with_context(|| format!("cannot find {}", path.display()))?;
        attach(channel, &real, &name_of(if path.file_name().is_some() { &path } else { &real })?)?;
    }
    mission.repo = repo.map(|repo| send_repo(channel, &repo)).transpose()?;
    channel.call(MissionNew(mission))
}

fn name_of(path: &Path) -> Result<String> {
    let name = path.file_name().and_then(|name| name.to_str());
    Ok(name.with_context(|| format!("{} needs a name in UTF-8", path.display()))?.to_owned())
}

fn attach(channel: &Channel, path: &Path, name: &str) -> Result<()> {
    let unreadable = || format!("cannot read {}", path.display());
    match path.symlink_metadata().with_context(unreadable)?.file_type() {
        kind if kind.is_file() => {
            send(channel, Some(name), false, File::open(path).with_context(unreadable)?)
        }
        kind if kind.is_dir() => {
            let mut entries: Vec<_> = fs::read_dir(path)
                .with_context(unreadable)?
                .map(|entry| Ok(entry?.path()))
                .collect::<Result<_>>()?;
            entries.sort();
            entries.retain(|entry| !entry.ends_with(".git"));
            entries
                .iter()
                .try_for_each(|entry| attach(channel, entry, &format!("{name}/{}", name_of(entry)?)))
        }
        _ => bail!("{} is a link or a special file; name the files to send one by one", path.display()),
    }
}

fn send(channel: &Channel, path: Option<&str>, supplies: bool, mut source: impl Read) -> Result<()> {
    for offset in (0..).step_by(PIECE) {
        let mut piece = Vec::new();
        (&mut source).take(PIECE as u64).read_to_end(&mut piece)?;
        channel.call(MissionAttach {
            path: path.map(str::to_owned),
            offset,
            supplies,
            data: BASE64_STANDARD.encode(&piece),
        })?;
        if piece.len() < PIECE {
            break;
        }
    }
    Ok(())
}

/// Sends what is committed at HEAD, with its history, tags, submodules and LFS content: no setting, hook, remote or other branch.
fn send_repo(channel: &Channel, repo: &Path) -> Result<Origin> {
    let facts = output(git(repo).args([
        "rev-parse",
        "--is-shallow-repository",
        "--show-toplevel",
        "--show-prefix",
        "--path-format=absolute",
        "--git-common-dir",
        "HEAD^{commit}",
    ]))
    .with_context(|| format!("{} must be a Git working tree with a commit", repo.display()))?;
    let [shallow, path, subfolder, git_folder, base] = facts.lines().collect::<Vec<_>>()[..] else {
        bail!("Git's answer is not understood: {facts}")
    };
    ensure!(
        subfolder.is_empty(),
        "{} is a folder inside the repository {path}, and a bee gets a repository whole; pass `--repo {path}` and name the folder in the mission, or send only the folder with --file",
        repo.display()
    );
    ensure!(shallow == "false", "{path} is a shallow clone; first run `git fetch --unshallow` there");
    let mut revisions = tempfile::tempfile()?;
    write!(
        revisions,
        "HEAD\n{}",
        output(git(repo).args(["for-each-ref", "--merged=HEAD", "--format=%(refname)", "refs/tags"]))?
    )?;
    revisions.rewind()?;
    let mut bundler = git(repo)
        .args(["bundle", "create", "-q", "-", "--stdin"])
        .stdin(revisions)
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    let sent = bundler.stdout.take().map_or(Ok(()), |bundle| send(channel, None, false, bundle));
    let bundled = bundler.wait()?.success();
    sent?;
    ensure!(bundled, "Git cannot bundle {path}; run `git fsck` there");

    let scratch = tempfile::tempdir()?;
    let (supplies, mut lacks) =
        supplies_of_checkout(path.as_ref(), git_folder.as_ref(), base, scratch.path())?;
    if let Some(supplies) = supplies {
        let mut archive = tempfile::tempfile()?;
        supplies.pack(&mut archive)?;
        archive.rewind()?;
        send(channel, None, true, archive)?;
    }
    let changes = output(git(repo).args([
        "--no-optional-locks",
        "-c",
        "core.quotePath=false",
        "status",
        "--porcelain",
    ]));
    let changes = changes.map(|changes| in_short(changes.lines().filter_map(|line| line.get(3..))));
    lacks.extend(match changes {
        Ok(files) => (!files.is_empty())
            .then(|| format!("the uncommitted changes to {files}; commit them first if the bee needs them")),
        Err(error) => Some(format!("any uncommitted change, which Git could not list: {error:#}")),
    });
    Ok(Origin { path: path.to_owned(), base: base.to_owned(), lacks })
}
