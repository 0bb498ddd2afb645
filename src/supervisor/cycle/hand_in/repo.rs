//! A mission's clone of a repository. Git runs on what a bee wrote only inside an enclos.
//!
//! The bee's own clone gives up its commits as a bundle. A mirror that the bee never sees checks them, and makes
//! the diff that the operatrice reads and the bundle that she takes, so that the two cannot differ.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use tokio::io::AsyncReadExt;
use tokio::task::spawn_blocking;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::base::disk;
use crate::model::mission::{self, Repo, Terms};
use crate::propolis::enclos::{self, ContratDeLancement, Pipes, Program};
use crate::protocol::Branch;
use crate::ruche::{Arrival, Layout, Store};
use crate::supervisor::confinement::Confinement;

const PATIENCE: Duration = Duration::from_secs(600);
const LARGEST_BUNDLE: u64 = 1 << 30;
const LARGEST_DIFF: u64 = 8 << 20;

/// Each script gets the base commit, the branch and the bee's name, and reads a bundle on its input.
const CLONE: &str = r#"
    git init -q --template= --object-format="$([ ${#1} = 40 ] && echo sha1 || echo sha256)" $BARE .
    cat > in.bundle; git fetch -q in.bundle HEAD:refs/base; rm in.bundle
    git config user.name "$3 (bee)"; git config user.email "$3@bee.invalid"; git config gc.auto 0
    [ -n "$BARE" ] || git checkout -q -b "$2" "$1"
"#;
const GIVE_UP: &str = r#"
    # A bee may have gone back to the base, only to compare.
    if [ "$(git rev-parse HEAD)" = "$1" ] && [ -z "$(git status --porcelain)" ]; then git checkout -q "$2" || true; fi
    git add -A --ignore-errors || true
    git diff --cached --quiet || git commit -q --no-verify -m "Keep what $3 left uncommitted"
    [ "$(git rev-parse HEAD)" = "$1" ] || git bundle create -q - "$1..HEAD"
"#;
const CHECK: &str = r#"
    cat > in.bundle
    git bundle verify -q in.bundle 2> /dev/null
    head=$(git bundle list-heads in.bundle HEAD | cut -d' ' -f1)
    { read -r _; while read -r line && [ -n "$line" ]; do :; done; git index-pack --strict --fix-thin --stdin > /dev/null; } < in.bundle
    git merge-base --is-ancestor "$1" "$head" || { echo "its commits do not follow from $1" >&2; exit 1; }
    git update-ref "refs/heads/$2" "$head"
    echo "$head"; git rev-list --count "$1..$head"; git diff --shortstat "$1" "$head"
"#;
const DIFF: &str = r#"
    git log --reverse --format='%h %s' "$1..refs/heads/$2"; echo
    git -c core.quotePath=false diff --stat=100 --summary --patch "$1" "refs/heads/$2" | head -c "$((LIMIT + 1))"
"#;
const BUNDLE: &str = r#"git bundle create -q - "$1..refs/heads/$2""#;

pub struct Checkout {
    repo: Repo,
    arguments: [String; 3],
    folder: PathBuf,
    store: Store,
}

impl Checkout {
    pub fn of(terms: &Terms, layout: &Layout) -> Option<Self> {
        let repo = terms.cargo.repo.clone()?;
        let arguments = [repo.base.clone(), mission::branch(terms.mission), terms.bee.to_string()];
        Some(Self {
            repo,
            arguments,
            folder: layout.clones(terms.mission),
            store: layout.store(terms.mission),
        })
    }

    /// Makes the clone and the mirror the first time, and makes the clone the cycle's workspace.
    pub async fn prepare(&self, confinement: &mut Confinement) -> Result<()> {
        for (name, bare) in [("mirror", "--bare"), ("work", "")] {
            let (folder, draft) = (self.folder.join(name), self.folder.join("draft"));
            if !folder.exists() {
                disk::remove_folder(&draft)?;
                disk::private_folder(&draft)?;
                let (store, sha256) = (self.store.clone(), self.repo.sha256.clone());
                let base = spawn_blocking(move || store.open(&sha256)).await??;
                let script = format!("BARE={bare}{CLONE}");
                self.git(confinement, &draft, &script, Some(base), &mut Vec::new())
                    .await
                    .context("cannot clone the repository")?;
                fs::rename(draft, folder)?;
            }
        }
        confinement.contrat.workspace = self.folder.join("work");
        Ok(())
    }

    /// Nothing, while the bee has changed nothing.
    pub async fn gather(&self, confinement: &Confinement) -> Result<Option<Branch>> {
        let mirror = self.folder.join("mirror");
        let mut given = tempfile::NamedTempFile::new_in(&self.folder)?;
        self.git(confinement, &self.folder.join("work"), GIVE_UP, None, &mut given).await?;
        if given.as_file().metadata()?.len() == 0 {
            return Ok(None);
        }
        let mut facts = Vec::new();
        self.git(confinement, &mirror, CHECK, Some(given.reopen()?), &mut facts).await?;
        let facts = String::from_utf8(facts)?;
        let mut facts = facts.lines().map(str::trim);
        let tip =
            facts.next().filter(|tip| mission::is_commit(tip)).context("Git named no commit")?.to_owned();
        let commits = facts.next().unwrap_or_default().parse()?;

        let made = async |script: &str| -> Result<Arrival> {
            let mut arrival = self.store.arrival()?;
            self.git(confinement, &mirror, script, None, &mut arrival).await.map(|()| arrival)
        };
        let (diff, bundle) = (made(&format!("LIMIT={LARGEST_DIFF}{DIFF}")).await?, made(BUNDLE).await?);
        Ok(Some(Branch {
            name: self.arguments[1].clone(),
            tip,
            commits,
            summary: facts.next().unwrap_or("no file changed").to_owned(),
            diff_is_cut: diff.bytes > LARGEST_DIFF,
            diff: self.store.keep(diff)?,
            bundle: self.store.keep(bundle)?,
        }))
    }

    /// Runs a script in the bee's walls, with `folder` as all that it can write: no Git setting of the bee's HOME applies.
    async fn git(
        &self,
        confinement: &Confinement,
        folder: &Path,
        script: &str,
        input: Option<File>,
        output: &mut (impl Write + Send),
    ) -> Result<()> {
        let home = tempfile::tempdir_in(&self.folder)?;
        let contrat = ContratDeLancement {
            program: Program::Inside("sh".into()),
            args: ["-euc", script, "sh"]
                .map(str::to_owned)
                .into_iter()
                .chain(self.arguments.clone())
                .collect(),
            variables: vec![("GIT_CONFIG_NOSYSTEM".to_owned(), "1".to_owned())],
            home: home.path().to_owned(),
            workspace: folder.to_owned(),
            ..confinement.contrat.clone()
        };
        let (running, Pipes { mut stdin, stdout, stderr }) = enclos::launch(
            &*confinement.enveloppe,
            &contrat,
            Some(&confinement.door.access),
            &CancellationToken::new(),
        )
        .await?;
        let feed = async move {
            if let Some(input) = input {
                let _ = tokio::io::copy(&mut tokio::fs::File::from_std(input), &mut stdin).await;
            }
            Ok(())
        };
        let collect = async {
            let (mut stdout, mut buffer) = (stdout.take(LARGEST_BUNDLE), vec![0; 1 << 16]);
            while let length @ 1.. = stdout.read(&mut buffer).await? {
                output.write_all(&buffer[..length])?;
            }
            ensure!(stdout.limit() > 0, "its commits are over {} MiB", LARGEST_BUNDLE >> 20);
            Ok(())
        };
        let complain = async {
            let (mut complaint, mut stderr) = (Vec::new(), stderr.take(1000));
            stderr.read_to_end(&mut complaint).await?;
            tokio::io::copy(&mut stderr.into_inner(), &mut tokio::io::sink()).await?;
            Ok(String::from_utf8_lossy(&complaint).trim().to_owned())
        };
        let ended = timeout(PATIENCE, async {
            tokio::try_join!(async { running.await.code() }, feed, collect, complain)
        });
        let (code, (), (), complaint) = ended.await.context("Git took too long")??;
        ensure!(code == 0, "Git failed in the enclos: {complaint}");
        Ok(())
    }
}
