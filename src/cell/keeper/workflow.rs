//! Keeps a Gateway on the selected Workflow release, and tells the supervisor what it has really loaded.
//! The link moves only while the Gateway is idle. The links are the whole state, so a crash loses no pin.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::sync::{Notify, oneshot};
use tokio::time::{sleep, timeout};

use super::board::Board;
use super::uplink::supervisor;
use crate::gateway::{Client, Gateway, ListedSkill, SkillSource};
use crate::protocol::{KeeperWord, Offer, Refusal, Request, SkillState};

/// How often the skills are read when nothing happens: an employee may add one at any time.
const LOOK_SECONDS: u64 = 10;
/// OpenClaw takes 30 requests to hold it in a minute.
const RETRY: Duration = Duration::from_secs(3);
/// OpenClaw's watcher reads a change after 250 ms, and a turn is tidied away in less.
const SETTLE: Duration = Duration::from_millis(600);
const BUSY: &str = "it moves on once its tasks, sub-agents and background commands have ended";

/// So that a new Cell's very first turn has the skills. An absent supervisor delays no start.
pub(super) async fn link_the_first(gateway: &Gateway) {
    let links = Links::of(gateway);
    if links.folder().is_none()
        && let Ok(Ok(Some(offer))) = timeout(RETRY, ask(KeeperWord::default())).await
    {
        // `follow` tries again, and reports the cause.
        let _ = links.move_to(&offer.folder);
    }
}

pub(super) async fn follow(
    gateway: &Gateway,
    board: &Board,
    client: &Client,
    turn_ended: &Notify,
) -> Infallible {
    let links = Links::of(gateway);
    let mut word = KeeperWord { pid: board.pid(), ..KeeperWord::default() };
    loop {
        word.held = links.labels();
        word.skills = match links.folder() {
            Some(folder) => states(&folder, &client.skills().await.unwrap_or_default()),
            None => BTreeMap::new(),
        };
        let asked = ask(word.clone()).await;
        word.wait_seconds = 0;
        let outcome = match asked {
            Ok(offer) => {
                word.offered = offer.as_ref().map(|offer| offer.label.clone());
                step(&links, offer, &word, client, board).await
            }
            Err(error) if error.is::<Refusal>() => Err(error),
            Err(_) => {
                sleep(RETRY).await;
                continue;
            }
        };
        let hindrance = match outcome {
            Ok(Step::Settled) => {
                word.wait_seconds = LOOK_SECONDS;
                None
            }
            Ok(Step::Moved) => None,
            Ok(Step::Busy) => Some(BUSY.to_owned()),
            Err(error) => Some(format!("{error:#}")),
        };
        // News goes out at once.
        let was_hindered = std::mem::replace(&mut word.hindrance, hindrance).is_some();
        if was_hindered && word.hindrance.is_some() && timeout(RETRY, turn_ended.notified()).await.is_ok() {
            sleep(SETTLE).await;
        }
    }
}

enum Step {
    Settled,
    Moved,
    Busy,
}

async fn step(
    links: &Links,
    offer: Option<Offer>,
    word: &KeeperWord,
    client: &Client,
    board: &Board,
) -> Result<Step> {
    let done = match offer.filter(|offer| links.folder().as_ref() != Some(&offer.folder)) {
        Some(Offer { label, folder }) => {
            let change = async {
                links.move_to(&folder)?;
                board.log(format!("skills now come from release {label}"));
                sleep(SETTLE).await;
                Ok(())
            };
            client.while_idle(change).await?
        }
        // Until the Gateway has noticed the move, a new turn may still take the old release.
        None if word.held.len() > 1 && word.skills.values().any(|state| *state == SkillState::Loaded) => {
            client.while_idle(async { links.drop_previous() }).await?
        }
        None => return Ok(Step::Settled),
    };
    Ok(done.transpose()?.map_or(Step::Busy, |()| Step::Moved))
}

/// On a thread of its own, since the answer may be long in coming.
async fn ask(word: KeeperWord) -> Result<Option<Offer>> {
    let (answer, answered) = oneshot::channel();
    thread::spawn(move || {
        answer.send(supervisor().and_then(|mut client| client.call(&Request::KeeperWorkflow(word))))
    });
    answered.await?
}

/// Only for the names in the release: an employee's other skills are their own business.
fn states(folder: &Path, listed: &[ListedSkill]) -> BTreeMap<String, SkillState> {
    let state = |skill: &ListedSkill| match skill.source {
        SkillSource::Personal => SkillState::Shadowed,
        SkillSource::Bundled => SkillState::Outranked,
        SkillSource::Extra if !skill.file.starts_with(folder) => SkillState::Absent,
        SkillSource::Extra if !skill.eligible => SkillState::Ineligible,
        SkillSource::Extra => SkillState::Loaded,
    };
    let ours = listed.iter().filter(|skill| folder.join(&skill.name).is_dir());
    ours.map(|skill| (skill.name.clone(), state(skill))).collect()
}

struct Links {
    current: PathBuf,
    /// The release before, for as long as a turn might be reading it.
    previous: PathBuf,
}

impl Links {
    fn of(gateway: &Gateway) -> Self {
        let current = gateway.skills_link();
        Self { previous: current.with_extension("previous"), current }
    }

    fn folder(&self) -> Option<PathBuf> {
        fs::read_link(&self.current).ok()
    }

    fn labels(&self) -> Vec<String> {
        let label = |link: &PathBuf| Some(fs::read_link(link).ok()?.file_name()?.to_str()?.to_owned());
        [&self.current, &self.previous].into_iter().map_while(label).collect()
    }

    fn move_to(&self, folder: &Path) -> Result<()> {
        self.folder().map_or(Ok(()), |old| point(&self.previous, &old))?;
        point(&self.current, folder)
    }

    fn drop_previous(&self) -> Result<()> {
        fs::remove_file(&self.previous).with_context(|| format!("cannot remove {}", self.previous.display()))
    }
}

fn point(link: &Path, folder: &Path) -> Result<()> {
    let (draft, home) = (link.with_extension("draft"), link.parent().context("a link has no folder")?);
    let _ = fs::remove_file(&draft);
    symlink(folder, &draft)
        .and_then(|()| fs::rename(&draft, link))
        .and_then(|()| File::open(home)?.sync_all())
        .with_context(|| format!("cannot write the link {}; move away whatever is there", link.display()))
}
