//! The client's side of a mission's files and repository: sending them, and taking back what was made.
//! It runs as the person, on their own files. It follows no name from a bee out of a folder, and runs nothing of a bee's.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt};
use sha2::{Digest, Sha256};

use crate::client::{Channel, Client};
use crate::model::ids::MissionId;
use crate::model::mission::{self, Parcel};
use crate::protocol::{
    Branch, Mission, MissionAttach, MissionDetail, MissionNew, MissionRead, MissionShow, NewMission, Origin,
    PIECE,
};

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

/// Writes the files that a mission made under `folder`. It replaces none.
pub fn export(client: &Client, id: MissionId, folder: &Path) -> Result<Vec<Parcel>> {
    let MissionDetail { made, mission, .. } = client.call(MissionShow { id })?;
    ensure!(
        !made.is_empty(),
        "no cycle of mission {id} has handed in a file; it is {}, and the rest is in its bee's workspace",
        mission.state
    );
    fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    let root = Dir::open_ambient_dir(folder, cap_std::ambient_authority())?;
    for Parcel { path, .. } in &made {
        mission::check_path(path)?;
        ensure!(
            root.symlink_metadata(path).is_err(),
            "{} is there already; export to an empty folder",
            folder.join(path).display()
        );
    }
    for Parcel { path, sha256, executable, .. } in &made {
        let write = || {
            root.create_dir_all(Path::new(path).parent().unwrap_or(Path::new("")))?;
            fetch(
                client,
                id,
                sha256,
                &mut root.open_with(
                    path,
                    OpenOptions::new().write(true).create_new(true).mode(if *executable {
                        0o777
                    } else {
                        0o666
                    }),
                )?,
            )
        };
        write().with_context(|| format!("cannot write {}", folder.join(path).display()))?;
    }
    Ok(made)
}

pub fn diff(client: &Client, id: MissionId) -> Result<(Branch, String)> {
    let (_, branch) = branch_of(client, id)?;
    let mut bytes = Vec::new();
    fetch(client, id, &branch.diff, &mut bytes)?;
    Ok((branch, String::from_utf8_lossy(&bytes).into_owned()))
}

/// Adds the mission's branch to its repository, or moves it forward. It checks nothing out. `tip` is the one that was read.
pub fn take(client: &Client, id: MissionId, tip: Option<&str>) -> Result<String> {
    let (repo, branch) = branch_of(client, id)?;
    ensure!(
        tip.is_none_or(|tip| tip == branch.tip),
        "the branch has moved since its diff was shown; read it again"
    );
    let mut bundle = tempfile::NamedTempFile::new()?;
    fetch(client, id, &branch.bundle, &mut bundle)?;
    let reference = format!("refs/heads/{}", mission::branch(id));
    let options =
        ["fetch", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--no-auto-maintenance"];
    output(git(&repo).args(options).arg(bundle.path()).arg(format!("{reference}:{reference}")))
        .with_context(|| format!("cannot put the branch in {}; if {} is checked out there, or has other commits, rename it and try again", repo.display(), branch.name))?;
    Ok(format!("{} is in {}: {}.", branch.name, repo.display(), branch.summary))
}

fn branch_of(client: &Client, id: MissionId) -> Result<(PathBuf, Branch)> {
    let MissionDetail { mission, branch, .. } = client.call(MissionShow { id })?;
    let repo = mission
        .cargo
        .repo
        .with_context(|| format!("mission {id} has no repository; see `opencomb mission export`"))?;
    Ok((
        repo.path.into(),
        branch
            .with_context(|| format!("no cycle of mission {id} has handed in a change; it is {}, and its clone is clones/{id}/work in the ruche", mission.state))?,
    ))
}

fn fetch(client: &Client, id: MissionId, sha256: &str, into: &mut impl Write) -> Result<()> {
    let (mut hash, mut offset) = (Sha256::new(), 0);
    loop {
        let piece: String = client.call(MissionRead { id, sha256: sha256.to_owned(), offset })?;
        let piece = BASE64_STANDARD.decode(piece)?;
        into.write_all(&piece)?;
        hash.update(&piece);
        offset += piece.len() as u64;
        if piece.len() < PIECE {
            ensure!(
                hex::encode(hash.finalize()) == sha256,
                "the file was changed in the ruche; do not use it"
            );
            return Ok(());
        }
    }
}

fn name_of(path: &Path) -> Result<String> {
    let name = path.file_name().and_then(|name| name.to_str());
    Ok(name.with_context(|| format!("{} needs a name in UTF-8", path.display()))?.to_owned())
}

fn attach(channel: &Channel, path: &Path, name: &str) -> Result<()> {
    let unreadable = || format!("cannot read {}", path.display());
    match path.symlink_metadata().with_context(unreadable)?.file_type() {
        kind if kind.is_file() => send(channel, Some(name), File::open(path).with_context(unreadable)?),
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

fn send(channel: &Channel, path: Option<&str>, mut source: impl Read) -> Result<()> {
    for offset in (0..).step_by(PIECE) {
        let mut piece = Vec::new();
        (&mut source).take(PIECE as u64).read_to_end(&mut piece)?;
        channel.call(MissionAttach {
            path: path.map(str::to_owned),
            offset,
            data: BASE64_STANDARD.encode(&piece),
        })?;
        if piece.len() < PIECE {
            break;
        }
    }
    Ok(())
}

/// Sends what is committed at HEAD, with its history: no setting, hook, remote or other branch.
fn send_repo(channel: &Channel, repo: &Path) -> Result<Origin> {
    let facts =
        output(git(repo).args(["rev-parse", "--is-shallow-repository", "--show-toplevel", "HEAD^{commit}"]))
            .with_context(|| format!("{} must be a Git working tree with a commit", repo.display()))?;
    let [shallow, path, base] = facts.lines().collect::<Vec<_>>()[..] else {
        bail!("Git's answer is not understood: {facts}")
    };
    ensure!(shallow == "false", "{path} is a shallow clone; first run `git fetch --unshallow` there");
    let mut bundler = git(repo)
        .args(["bundle", "create", "-q", "-", "HEAD"])
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    let sent = bundler.stdout.take().map_or(Ok(()), |bundle| send(channel, None, bundle));
    let bundled = bundler.wait()?.success();
    sent?;
    ensure!(bundled, "Git cannot bundle {path}; run `git fsck` there");
    Ok(Origin { path: path.to_owned(), base: base.to_owned() })
}

fn git(repo: &Path) -> Command {
    let mut command = Command::new("git");
    command.arg("-C").arg(repo).env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").stdin(Stdio::null());
    command
}

fn output(command: &mut Command) -> Result<String> {
    let output = command.output().context("cannot run git; install it")?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8(output.stdout)?)
}
