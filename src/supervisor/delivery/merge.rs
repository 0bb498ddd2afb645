//! One turn of the merge queue: merge onto the tip, check that result, and push it without force.
//! Its first step looks whether the branch is there already, so a turn that a crash cut merges once or not at all.

use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use tokio::task::spawn_blocking;

use super::check::Checker;
use crate::base::text;
use crate::git::project::Joined;
use crate::model::project::{Borrowed, Feedback, Work};
use crate::model::teinte::Teinte;
use crate::protocol::{Branch, CheckState, LineKind, Mission};
use crate::ruche::Store;
use crate::ruche::logs::Log;
use crate::supervisor::events::StageOutcome;
use crate::supervisor::projects::Access;

const MOST_TRIES: usize = 8;

pub struct Merge {
    pub access: Access,
    pub mission: Mission,
    pub branch: Branch,
    pub store: Store,
    /// Its `borrowed` has only the missions that are not known to be merged.
    pub work: Work,
    pub teinte: Teinte,
}

enum Candidate {
    AlreadyIn { tip: String },
    Conflicts(String),
    Ready { tip: String, commit: String },
}

impl Merge {
    pub async fn run(self, mut checker: Option<Checker>, log: &Log) -> Result<StageOutcome> {
        let (merge, id) = (Arc::new(self), |commit: &str| text::commit(commit).to_owned());
        let (mission, target) = (merge.mission.id, merge.access.branch());
        let send_back = format!(
            "`opencomb mission rework {mission} TEXT` gives it back to {}, with {target} merged in",
            merge.mission.bee
        );
        for _ in 0..MOST_TRIES {
            let joining = merge.clone();
            let (tip, commit) = match spawn_blocking(move || joining.candidate()).await?? {
                Candidate::AlreadyIn { tip } => return Ok(StageOutcome::Merged(tip, None)),
                Candidate::Ready { tip, commit } => (tip, commit),
                Candidate::Conflicts(files) => {
                    let source = format!("Files that conflict with {target}");
                    let feedback = Feedback { source, text: files.clone(), teinte: merge.teinte.clone() };
                    return Ok(StageOutcome::Refused(
                        format!("it conflicts with {target} in {files}; {send_back}"),
                        Some(feedback),
                    ));
                }
            };
            log.line(LineKind::Note, &format!("merged onto {target} at {}, it is {}", id(&tip), id(&commit)));
            let mut passed = None;
            if let Some(checker) = &mut checker {
                let (check, feedback) = checker.check(&commit, &tip).await;
                let reason = check.reason.clone().unwrap_or_default();
                match check.state {
                    CheckState::Passed => passed = Some(check),
                    CheckState::Error => bail!("the check could not run: {reason}"),
                    CheckState::Failed => {
                        let obstacle = format!(
                            "together with {target} at {}, it fails the check ({reason}); {send_back}",
                            id(&tip)
                        );
                        return Ok(StageOutcome::Refused(obstacle, feedback));
                    }
                }
            }
            let (pushing, pushed) = (merge.clone(), commit.clone());
            if spawn_blocking(move || pushing.push(&tip, &pushed)).await?? {
                return Ok(StageOutcome::Merged(commit, passed));
            }
            log.line(LineKind::Note, &format!("{target} has moved meanwhile, so the merge starts again"));
        }
        bail!("{target} moved during each of {MOST_TRIES} tries; merge again when it is quieter")
    }

    fn candidate(&self) -> Result<Candidate> {
        let (mirror, source, target) = (self.access.mirror()?, self.access.source()?, self.access.branch());
        if let Err(error) = mirror.tidy() {
            tracing::warn!("{error:#}");
        }
        let tip = mirror.fetch(source, target)?;
        mirror.import(&self.branch, |sha256| self.store.open(sha256))?;
        if mirror.is_ancestor(&self.branch.tip, &tip)? {
            return Ok(Candidate::AlreadyIn { tip });
        }
        // Her review showed only what follows its base, so nothing else may come along.
        for given in [&self.work.started_from, &self.work.upstream] {
            let comes_along =
                mirror.is_ancestor(given, &self.branch.tip)? && !mirror.is_ancestor(given, &tip)?;
            ensure!(
                !comes_along,
                "it follows {}, which {target} does not have, so a merge would bring in commits that its diff does not \
                 show; take its branch, or open a pull request",
                text::commit(given)
            );
        }
        for Borrowed { mission, commit } in &self.work.borrowed {
            ensure!(
                mirror.is_ancestor(commit, &tip)?,
                "it holds the work of mission {mission}, which is not merged; merge that first"
            );
        }
        mirror.require_whole(Some(source), &self.branch, &self.work.conflicts)?;
        source.require_movable(target)?;
        let Mission { id, bee, title, .. } = &self.mission;
        Ok(match mirror.join(&tip, &self.branch.tip, bee, *id, &format!("Merge mission {id}: {title}"))? {
            Joined::Conflicts(files) => Candidate::Conflicts(files),
            Joined::Commit(commit) => {
                mirror.fetch_supplies(source, &tip)?;
                Candidate::Ready { tip, commit }
            }
        })
    }

    /// Says no if the branch is no longer at `tip`, before the push or after one that failed.
    fn push(&self, tip: &str, commit: &str) -> Result<bool> {
        let (mirror, source, target) = (self.access.mirror()?, self.access.source()?, self.access.branch());
        if mirror.fetch(source, target)? != tip {
            return Ok(false);
        }
        source.require_movable(target)?;
        let pushed = mirror.push(source, &self.branch, commit, target);
        match (pushed, mirror.fetch(source, target)) {
            (Ok(()), _) => Ok(true),
            (Err(_), Ok(now)) if now != tip => Ok(false),
            (Err(error), _) => Err(error.context(format!(
                "{target} did not take the push; if it is protected, use `opencomb mission pr`"
            ))),
        }
    }
}
