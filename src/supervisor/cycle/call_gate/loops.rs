//! Judges the steps of one launch: whether they go round in circles, or wait for something that is seen to go on.
//! It neither tells nor stops the bee: the gate does.

use std::collections::VecDeque;
use std::mem;
use std::time::Duration;

use anyhow::Result;
use parking_lot::Mutex;
use tokio::time::Instant;

use super::jobs::{Activity, Jobs};
use crate::brain;
use crate::model::vitals::{Census, Conversation, Repeats, Steps, Trouble, Vital};
use crate::propolis::proxy::{Call, Endpoint, Step};
use crate::protocol::BeeSettings;
use crate::ruche::Config;
use crate::supervisor::stop_reason::StopReason;

/// Of conversations, of steps that may be sent again, and of steps that wait to be judged.
const REMEMBERED: usize = 256;

pub enum Verdict {
    Warn(String),
    Stop(StopReason),
}

pub struct Loops {
    pub jobs: Jobs,
    /// The addresses that a brain with a login calls by itself.
    provider: Vec<String>,
    limit: usize,
    /// How long a bee may wait for what shows no work.
    patience: Duration,
    heard: Mutex<Heard>,
    /// Held while jobs are watched, so that the brain's next call waits for the verdict.
    judged: tokio::sync::Mutex<Judged>,
}

/// Each list has its newest first.
#[derive(Default)]
struct Heard {
    steps: Steps,
    /// Each conversation, by the digest of its last request.
    conversations: VecDeque<(u64, Conversation)>,
    recent: VecDeque<Step>,
    unjudged: VecDeque<(Step, Conversation)>,
    /// It has connected to a host since the last step was judged.
    has_reached_out: bool,
}

struct Judged {
    /// The last new step, or sign of work.
    progress: Instant,
    /// Taken at an earlier step, when a verdict was near.
    census: Option<Census>,
    was_working: bool,
    signs: Signs,
}

/// What the steps that are being counted show of a wait. One step may sleep, and the next look.
#[derive(Default)]
struct Signs {
    still_running: bool,
    sleeps: bool,
    has_reached_out: bool,
}

impl Judged {
    fn new() -> Self {
        Self { progress: Instant::now(), census: None, was_working: false, signs: Signs::default() }
    }
}

impl Loops {
    pub fn new(config: &Config, settings: &BeeSettings) -> Result<Self> {
        let hosts = brain::of(settings)?.api().hosts.iter().map(|host| (*host).to_owned());
        Ok(Self {
            provider: hosts.chain(settings.base_url.clone()).filter(|_| settings.has_login()).collect(),
            jobs: Jobs::default(),
            limit: config.vertige.repeats.get(),
            patience: Duration::from_secs(config.fatigue.silent_seconds.get() as u64),
            heard: Mutex::default(),
            judged: Judged::new().into(),
        })
    }

    /// A request goes on with the conversation whose last request it starts with. Any other begins one.
    pub fn follow(&self, call: &Call) {
        let Some((last, before)) = call.outline.digests.split_last() else { return };
        let mut heard = self.heard.lock();
        let known = heard.conversations.iter().rposition(|(digest, _)| before.contains(digest));
        let conversation = match known.and_then(|place| heard.conversations.remove(place)) {
            Some((_, conversation)) => conversation,
            None => heard.steps.begin_conversation(),
        };
        remember(&mut heard.conversations, (*last, conversation));
        drop(heard);
        call.step.iter().for_each(|step| self.add(step.clone(), conversation));
    }

    pub fn begin_conversation(&self) -> Conversation {
        self.heard.lock().steps.begin_conversation()
    }

    pub fn add(&self, step: Step, conversation: Conversation) {
        let mut heard = self.heard.lock();
        if !heard.recent.contains(&step) {
            remember(&mut heard.recent, step.clone());
            remember(&mut heard.unjudged, (step, conversation));
        }
    }

    pub fn reached(&self, host: &Endpoint) {
        let host = host.to_string();
        let is_provider = self.provider.iter().any(|address| address.contains(host.trim_end_matches(":443")));
        self.heard.lock().has_reached_out |= !is_provider;
    }

    /// Goes through the steps that have been added since the last time.
    pub async fn judge(&self) -> Option<Verdict> {
        let (mut judged, mut verdict) = (self.judged.lock().await, None);
        while let Some((step, repeats)) = self.count_next() {
            if repeats.is_new {
                *judged = Judged::new();
            }
            judged.signs.still_running |= step.still_running;
            judged.signs.sleeps |= step.likeness.sleeps;
            judged.signs.has_reached_out |= mem::take(&mut self.heard.lock().has_reached_out);
            if !repeats.is_within(1, self.limit) {
                continue;
            }
            let now = self.jobs.census().await;
            let earlier = judged.census.replace(now.clone()).unwrap_or_default();
            if !repeats.is_within(0, self.limit) {
                continue;
            }
            let activity = self.jobs.activity(&earlier, &now).await;
            if activity == Activity::Working {
                judged.progress = Instant::now();
            }
            // A job that has only just ended was still worth the last polls.
            let has_worked =
                mem::replace(&mut judged.was_working, activity == Activity::Working) || judged.was_working;
            // A job may itself be waiting, and one on another host shows no work here.
            let Signs { still_running, sleeps, has_reached_out } = judged.signs;
            let may_be_waiting = still_running || (sleeps && (activity == Activity::Idle || has_reached_out));
            if has_worked || (may_be_waiting && judged.progress.elapsed() < self.patience) {
                self.heard.lock().steps.excuse();
                judged.signs = Signs::default();
            } else if let Some(reason) = repeats.reason(2 * self.limit) {
                return Some(Verdict::Stop(
                    StopReason::vital(Trouble::Passing(Vital::Vertige), reason).gently(),
                ));
            } else {
                verdict = Some(Verdict::Warn(Steps::warning()));
            }
        }
        verdict
    }

    fn count_next(&self) -> Option<(Step, Repeats)> {
        let mut heard = self.heard.lock();
        let (step, conversation) = heard.unjudged.pop_back()?;
        let repeats = heard.steps.take(step.likeness, conversation);
        Some((step, repeats))
    }
}

fn remember<T>(list: &mut VecDeque<T>, item: T) {
    list.push_front(item);
    list.truncate(REMEMBERED);
}
