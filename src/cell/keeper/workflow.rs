//! Keeps a Gateway on the selected Workflow release, and tells the supervisor what it has really loaded.
//! The link moves only while the Gateway is idle. It is the whole state, so a crash loses no pin.

use std::convert::Infallible;
use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::Path;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::sync::{Notify, oneshot};
use tokio::time::{sleep, timeout};

use super::outbox::Outbox;
use super::uplink;
use crate::cell::gateway::{Client, Gateway, ListedSkill, SkillSource};
use crate::protocol::{KeeperWorkflow, Offer, ReleaseStatus, SkillState};
use crate::workflow::MARKER;

/// How often the skills are read when nothing happens: an employee may add one at any time.
const LOOK_SECONDS: u64 = 10;
/// OpenClaw takes 30 requests to hold it in a minute.
const RETRY: Duration = Duration::from_secs(3);
/// OpenClaw's watcher reads a change after 250 ms, and cannot be asked while the Gateway is held.
const WATCHER_DELAY: Duration = Duration::from_secs(1);
/// A turn that has ended still has its record to write.
const RECORD_DELAY: Duration = Duration::from_millis(300);
const BUSY: &str = "it moves on once its tasks, sub-agents and background commands have ended";

/// So that a new Cell's very first turn has the skills. An absent supervisor delays no start.
pub(super) async fn link_the_first(gateway: &Gateway) {
    let link = gateway.skills_link();
    if !link.is_symlink()
        && let Ok(Ok(Some(offer))) = timeout(RETRY, ask(ReleaseStatus::default())).await
    {
        // `follow` tries again, and reports the cause.
        let _ = point(&link, &offer.folder);
    }
}

pub(super) async fn follow(
    gateway: &Gateway,
    outbox: &Outbox,
    client: &Client,
    turn_ended: &Notify,
) -> Infallible {
    let (link, mut word) =
        (gateway.skills_link(), ReleaseStatus { pid: outbox.pid(), ..ReleaseStatus::default() });
    loop {
        let folder = fs::read_link(&link).ok();
        read_skills(&mut word, folder.as_deref(), client).await;
        let hindrance = match ask(word.clone()).await {
            Ok(Some(offer)) if Some(&offer.folder) != folder.as_ref() => {
                // So that the next answer is not held back.
                word.offered = None;
                take(&offer, &link, client, outbox).await.err()
            }
            Ok(offer) => {
                word.offered = offer.map(|offer| offer.label);
                None
            }
            Err(error) => Some(error),
        };
        let was_hindered =
            std::mem::replace(&mut word.hindrance, hindrance.map(|error| format!("{error:#}"))).is_some();
        // A new hindrance is reported at once, and only a lasting one is waited out.
        if was_hindered && word.hindrance.is_some() && timeout(RETRY, turn_ended.notified()).await.is_ok() {
            sleep(RECORD_DELAY).await;
        }
    }
}

async fn take(offer: &Offer, link: &Path, client: &Client, outbox: &Outbox) -> Result<()> {
    let change = async {
        point(link, &offer.folder)?;
        outbox.log(format!("skills now come from release {}", offer.label));
        sleep(WATCHER_DELAY).await;
        Ok(())
    };
    client.while_idle(change).await?.context(BUSY)?
}

/// Only for the names in the release: an employee's other skills are their own business.
async fn read_skills(word: &mut ReleaseStatus, folder: Option<&Path>, client: &Client) {
    let listed = if folder.is_some() { client.skills().await.unwrap_or_default() } else { Vec::new() };
    let state = |skill: &ListedSkill| match skill.source {
        SkillSource::Personal => SkillState::Shadowed,
        SkillSource::Bundled => SkillState::Outranked,
        SkillSource::Extra if skill.eligible => SkillState::Loaded,
        SkillSource::Extra => SkillState::Ineligible,
    };
    let ours = listed.iter().filter(|skill| folder.is_some_and(|folder| folder.join(&skill.name).is_dir()));
    let marker = listed.iter().find(|skill| skill.name == MARKER && state(skill) == SkillState::Loaded);
    word.linked = folder.and_then(|folder| Some(folder.file_name()?.to_str()?.to_owned()));
    word.loaded = marker.map(|marker| marker.description.clone());
    word.skills = ours.map(|skill| (skill.name.clone(), state(skill))).collect();
    word.wait_seconds = if word.loaded == word.linked { LOOK_SECONDS } else { 1 };
}

/// On a thread of its own, since the answer may be long in coming.
async fn ask(word: ReleaseStatus) -> Result<Option<Offer>> {
    let (answer, answered) = oneshot::channel();
    thread::spawn(move || {
        answer.send(uplink::channel().and_then(|channel| channel.call(KeeperWorkflow(word))))
    });
    answered.await?
}

fn point(link: &Path, folder: &Path) -> Result<()> {
    let (draft, home) = (link.with_extension("draft"), link.parent().context("a link has no folder")?);
    let _ = fs::remove_file(&draft);
    symlink(folder, &draft)
        .and_then(|()| fs::rename(&draft, link))
        .and_then(|()| File::open(home)?.sync_all())
        .with_context(|| format!("cannot write the link {}; move away whatever is there", link.display()))
}
