//! Clears each model call, and keeps what has been seen of the launch.

use std::mem;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::time::{Instant, sleep};

use super::answers::Answers;
use super::loops::{Loops, Verdict};
use super::notices::{About, Notices};
use super::spending::Meter;
use super::turns::Turns;
use crate::model::ids::QuestionId;
use crate::model::teinte::Teinte;
use crate::model::vitals::{self, Amount, BudgetUse, Level, Trouble, Vital};
use crate::propolis::proxy::{Call, Clearance, Endpoint, Tokens};
use crate::protocol::{Bee, CycleState, LineKind};
use crate::ruche::logs::Log;
use crate::ruche::{Account, Config, Ruche};
use crate::supervisor::egress::{Egress, GuardSettings, OpenMark};
use crate::supervisor::events::{Event, Fact};
use crate::supervisor::guard;
use crate::supervisor::mailbox::Mailbox;
use crate::supervisor::stop_reason::StopReason;

pub struct CallGate {
    pub account: Account,
    pub log: Arc<Log>,
    pub stopped: watch::Sender<Option<StopReason>>,
    pub mailbox: Mailbox,
    pub config: Config,
    pub seen: Mutex<Seen>,
    pub meter: Mutex<Meter>,
    pub notices: Mutex<Notices>,
    pub loops: Loops,
    guard: Arc<Mutex<GuardSettings>>,
    turns: Turns,
}

pub struct Seen {
    pub active: Instant,
    /// Set by the `finish` tool, with any report.
    pub finished: Option<Option<String>>,
    /// The characters of the longest conversation that was sent to the model.
    pub conversation: usize,
    pub tool_calls: u32,
    pub questions: Vec<QuestionId>,
    /// Somebody has asked to see the plan that it handed in.
    pub is_plan_shown: bool,
    /// The mark of all that it has been given or has reached.
    teinte: Teinte,
    answers: Answers,
}

impl CallGate {
    pub fn new(
        ruche: &Ruche,
        mailbox: &Mailbox,
        bee: &Bee,
        account: Account,
        log: Log,
        opening: &OpenMark,
    ) -> Result<Arc<Self>> {
        let seen = Seen {
            active: Instant::now(),
            finished: None,
            conversation: 0,
            tool_calls: 0,
            questions: Vec::new(),
            is_plan_shown: false,
            teinte: Teinte::NONE,
            answers: Answers::new(ruche.config.fievre.errors.get()),
        };
        Ok(Arc::new(Self {
            account,
            log: Arc::new(log),
            stopped: watch::Sender::default(),
            mailbox: mailbox.clone(),
            config: ruche.config.clone(),
            seen: Mutex::new(seen),
            meter: Mutex::new(Meter::new(bee.settings.allowance.price, ruche.bees().rate(&bee.name)?)),
            notices: Mutex::default(),
            loops: Loops::new(&ruche.config, &bee.settings)?,
            guard: opening.guard.clone(),
            turns: Turns::default(),
        }))
    }

    /// The first reason given is the one that stands, unless a person then asks for a stop.
    pub fn stop(&self, reason: StopReason) {
        let overrules = reason.state == CycleState::Stopped;
        self.stopped.send_modify(|first| *first = first.take().filter(|_| !overrules).or(Some(reason)));
    }

    pub fn teinte(&self) -> Teinte {
        self.seen.lock().teinte.clone()
    }

    /// Says whether the launch's mark has changed.
    pub fn absorb(&self, teinte: &Teinte) -> bool {
        let mut seen = self.seen.lock();
        let mixed = seen.teinte.with(teinte);
        if mixed.is_public() && !seen.teinte.is_public() {
            self.log.line(LineKind::Note, &format!("{} {}", self.account.bee, mixed.trace_of_bee(false)));
        }
        mem::replace(&mut seen.teinte, mixed) != seen.teinte
    }

    /// For what a cycle is about to be given. A confidential bee's ways out close before this returns.
    pub fn mark(&self, ruche: &Ruche, egress: &Egress, teinte: &Teinte) -> Result<()> {
        self.absorb(teinte);
        guard::mark(ruche, egress, &self.account.bee, teinte)
    }

    pub fn reached(&self, host: &Endpoint) {
        self.loops.reached(host);
        let teinte = guard::reached(&self.account.bee, host, &self.guard.lock().trusted);
        self.expose(teinte);
    }

    /// A proposal or a Swarmlet's input would be a way out.
    pub fn require_may_speak(&self) -> Result<()> {
        let confidential = self.guard.lock().confidential;
        ensure!(
            !(confidential && self.teinte().is_public()),
            "you are confidential and have read outside text, so only the operatrice can hear you; put it in your report"
        );
        Ok(())
    }

    /// Adds to every model call from now on.
    pub fn tell(&self, about: About, text: &str) {
        if self.notices.lock().add(about, text) {
            self.log.line(LineKind::Note, &format!("for the bee: {text}"));
        }
    }

    /// The notices that the bee has not had, for a brain that asks instead of calling a model.
    pub fn news(&self) -> String {
        let news = self.notices.lock().send_new();
        self.confirm_notices();
        news.unwrap_or_default()
    }

    /// The same for a CLI's hook. A `fresh` conversation is a new subagent's, or one that has just been compacted.
    pub fn news_for_hook(&self, subagent: bool, fresh: bool) -> String {
        let news = match (subagent, fresh) {
            // News is given once, and would end with the subagent.
            (true, false) => None,
            (true, true) => self.notices.lock().for_subagent(),
            (false, false) => self.notices.lock().send_at_step(),
            (false, true) => self.notices.lock().send_again(),
        };
        self.confirm_notices();
        news.unwrap_or_default()
    }

    /// Whether it asked a question whose answer it has not had, even if that answer has come.
    pub fn awaits_answer(&self) -> bool {
        let questions = self.seen.lock().questions.clone();
        questions.into_iter().any(|id| !self.notices.lock().was_delivered(About::Answer(id)))
    }

    pub async fn clear(&self, call: Call) -> Result<Clearance> {
        if call.reaches_out {
            ensure!(!self.guard.lock().confidential, "a confidential bee has no provider-side tool");
            self.expose(Teinte::public(&format!("{} had its provider search or fetch", self.account.bee)));
        }
        self.follow(&call);
        self.check_vertige().await;
        let hold = self.seen.lock().answers.hold(Timestamp::now());
        if let Some(hold) = hold {
            sleep(hold).await;
        }
        let guess = self.meter.lock().guess(&call);
        let (turn, budget_uses) = self.turns.take(guess, || self.budget_uses()).await?;
        self.enforce(&budget_uses);
        if let Some(reason) = &*self.stopped.borrow() {
            bail!("{}", reason.words());
        }
        self.seen.lock().answers.call_leaves();
        Ok(Clearance {
            notices: self.place_notices(&call).await?,
            tools: self.account.cycle.is_some(),
            turn: Box::new(turn),
        })
    }

    /// For a model call that the door will not see, and so cannot refuse. The brain waits until its earlier calls
    /// are counted, however slow the disk, and one that is being stopped waits until it has been ended.
    pub async fn clear_unseen(&self) -> Result<()> {
        self.check_vertige().await;
        self.check_nectar().await?;
        if self.stopped.borrow().is_some() {
            self.log.progress().wait_for(|log| !log.live).await?;
            bail!("the cycle has ended");
        }
        Ok(())
    }

    /// Watches the conversation's length, and keeps its step for `check_vertige`.
    pub fn follow(&self, call: &Call) {
        let mut seen = self.seen.lock();
        seen.conversation = seen.conversation.max(call.conversation);
        self.loops.follow(call);
    }

    /// Tells the bee when it goes round in circles, and stops it if it goes on.
    pub async fn check_vertige(&self) {
        match self.loops.judge().await {
            Some(Verdict::Warn(warning)) => self.tell(About::Vital(Vital::Vertige), &warning),
            Some(Verdict::Stop(reason)) => self.stop(reason),
            None => {}
        }
    }

    pub fn answered(&self, status: u16, reset: Option<Timestamp>) {
        if (200..300).contains(&status) {
            self.seen.lock().answers.succeeded();
            self.meter.lock().last_reply = Amount::default();
            return self.confirm_notices();
        }
        let stop = self.seen.lock().answers.failed(status, reset, Timestamp::now());
        stop.into_iter().for_each(|reason| self.stop(reason));
    }

    /// A brain that gave up, or ran out of time, while it waited for its provider is deferred instead.
    pub fn brain_ended(&self, failed: bool) {
        let Some(deferral) = self.seen.lock().answers.deferral() else { return };
        let out_of_time = |reason: &StopReason| reason.trouble == Some(Trouble::Passing(Vital::Fatigue));
        self.stopped.send_modify(|stopped| {
            if stopped.as_ref().map_or(failed, out_of_time) {
                *stopped = Some(deferral);
            }
        });
    }

    pub fn count(&self, tokens: Tokens) {
        let charge = self.meter.lock().count(tokens);
        self.mailbox.record(Fact::Charged { account: self.account.clone(), charge });
    }

    /// Takes the cost that the brain reported, unless the bee has a price.
    pub fn settle(&self, cost: f64, covered: Option<u64>, earlier: f64) {
        let mut meter = self.meter.lock();
        if meter.price.is_none() {
            let (charge, rate) = meter.settle(cost, covered, earlier);
            self.mailbox.record(Fact::Charged { account: self.account.clone(), charge });
            if let Some(rate) = rate {
                self.mailbox.record(Fact::RateLearned { bee: self.account.bee.clone(), rate });
            }
        }
    }

    pub async fn check_nectar(&self) -> Result<()> {
        self.budget_uses().await.map(|budget_uses| self.enforce(&budget_uses))
    }

    /// The answer comes after every charge that was sent before.
    async fn budget_uses(&self) -> Result<Vec<BudgetUse>> {
        self.mailbox.ask(|reply| Event::BudgetsAsked { account: self.account.clone(), reply }).await
    }

    /// Tells the bee when its Nectar is low, and stops it when there is none.
    fn enforce(&self, budget_uses: &[BudgetUse]) {
        let last_reply = self.meter.lock().last_reply;
        match vitals::level(budget_uses, last_reply) {
            Level::Plenty => {}
            Level::Low(words) => self.tell(About::Vital(Vital::Nectar), &words),
            Level::Empty(scope, reason) => self.stop(StopReason::no_nectar(scope, reason)),
        }
    }

    /// For what the launch gets through its door.
    pub fn expose(&self, teinte: Teinte) {
        if self.absorb(&teinte) && self.account.cycle.is_some() {
            self.mailbox.record(Fact::Tinted { bee: self.account.bee.clone(), teinte });
        }
    }

    /// A new place is committed before the call leaves, since even the cycle after a crash must put it back.
    async fn place_notices(&self, call: &Call) -> Result<Vec<(usize, String)>> {
        let placed = {
            let mut notices = self.notices.lock();
            let placed = notices.place(&call.outline);
            let Some(placements) = notices.unsaved().filter(|_| self.account.cycle.is_some()) else {
                return Ok(placed);
            };
            self.mailbox.record(Fact::NoticesPlaced { bee: self.account.bee.clone(), placements });
            placed
        };
        self.mailbox.read(|_| Ok(placed)).await
    }

    fn confirm_notices(&self) {
        for about in self.notices.lock().confirm() {
            if let About::Phare(phare) = about {
                self.log.line(LineKind::Note, &format!("Phare {phare} is delivered"));
                self.mailbox.record(Fact::PhareDelivered { phare, bee: self.account.bee.clone() });
            }
        }
    }
}
