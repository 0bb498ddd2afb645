//! The supervisor's side of one launch's door. Every model call is cleared here, so this is where a bee is told
//! its vitals and new Phares, and where its limits are enforced whatever it does.

mod notices;
mod spending;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Result, bail, ensure};
use jiff::{SignedDuration, Timestamp};
use tokio::sync::{Semaphore, watch};
use tokio::time::Instant;

pub use notices::About;
pub use spending::Pricing;

use self::notices::Notice;
use super::core::{Core, Handle};
use super::halt::Halt;
use super::{confinement, guard, tools};
use crate::base::text;
use crate::model::teinte::Teinte;
use crate::model::vitals::{Amount, Steps, Trouble, Vital};
use crate::propolis::proxy::{Call, CallEvent, Clearance, Event, Rule, Tokens};
use crate::protocol::{Bee, CycleState, LineKind};
use crate::ruche::log::Log;
use crate::ruche::{Account, Config};

/// How many calls may be with the model at once. Near the end of a budget, it is one.
const TURNS: u32 = 8;
/// A rate limit that ends sooner is waited for within the cycle.
const LONGEST_HOLD: SignedDuration = SignedDuration::from_secs(60);

pub struct Desk {
    pub account: Account,
    pub log: Log,
    pub halted: watch::Sender<Option<Halt>>,
    pub core: Handle,
    pub config: Config,
    pricing: Pricing,
    turns: Arc<Semaphore>,
    state: Mutex<State>,
}

/// What has been seen of the launch so far.
pub struct State {
    /// The mark of all that it has been given or has reached.
    teinte: Teinte,
    /// These two follow the settings, even in mid-cycle.
    pub confidential: bool,
    pub trusted: Vec<Rule>,
    pub active: Instant,
    /// Set by the `finish` tool, with any report.
    pub finished: Option<Option<String>>,
    /// The characters of the longest conversation that was sent to the model.
    pub conversation: usize,
    /// The tokens whose cost is not known, and the guess at it.
    pub unpriced: Amount,
    /// The same tokens, weighted by what each kind usually costs.
    pub weight: f64,
    pub tool_calls: u32,
    pub calls_a_swarmlet: bool,
    /// The file of instructions, and its text before any notice.
    instructions: Option<(PathBuf, String)>,
    notices: Vec<Notice>,
    /// How many notices have gone to the model, and how many it is known to have had.
    sent: usize,
    delivered: usize,
    steps: Steps,
    last_step: String,
    last_reply: Amount,
    errors: usize,
    hold: Option<Timestamp>,
}

impl Desk {
    pub fn open(core: &Core, bee: &Bee, account: Account, log: Log) -> Result<Arc<Self>> {
        let state = State {
            teinte: Teinte::NONE,
            confidential: bee.settings.walls.confidential,
            trusted: core.trusted_hosts()?,
            active: Instant::now(),
            finished: None,
            conversation: 0,
            unpriced: Amount::default(),
            weight: 0.0,
            tool_calls: 0,
            calls_a_swarmlet: false,
            instructions: None,
            notices: Vec::new(),
            sent: 0,
            delivered: 0,
            steps: Steps::default(),
            last_step: String::new(),
            last_reply: Amount::default(),
            errors: 0,
            hold: None,
        };
        Ok(Arc::new(Self {
            account,
            log,
            halted: watch::Sender::default(),
            core: core.handle.clone(),
            config: core.ruche.config.clone(),
            pricing: core.pricing(bee)?,
            turns: Arc::new(Semaphore::new(TURNS as usize)),
            state: Mutex::new(state),
        }))
    }

    pub fn teinte(&self) -> Teinte {
        self.state().teinte.clone()
    }

    /// Says whether the launch's mark has changed.
    pub fn absorb(&self, teinte: &Teinte) -> bool {
        let mut state = self.state();
        let mixed = state.teinte.with(teinte);
        if mixed.is_public() && !state.teinte.is_public() {
            self.log.line(LineKind::Note, &format!("all that it writes is now {}", mixed.trace()));
        }
        std::mem::replace(&mut state.teinte, mixed) != state.teinte
    }

    /// For what the launch gets through its door.
    fn expose(&self, teinte: Teinte) {
        if self.absorb(&teinte) && self.account.cycle.is_some() {
            let bee = self.account.bee.clone();
            self.core.insist(move |core| core.mark(&bee, &teinte));
        }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The first reason given is the one that stands, unless a person then asks for a stop.
    pub fn halt(&self, halt: Halt) {
        let overrules = halt.state == CycleState::Stopped;
        self.halted.send_modify(|first| *first = first.take().filter(|_| !overrules).or(Some(halt)));
    }

    pub fn listener(self: &Arc<Self>) -> impl Fn(Event) + Send + Sync + use<> {
        let desk = self.clone();
        move |event| {
            if let Some((kind, line)) = confinement::verdict(&event) {
                desk.log.line(kind, &line);
            }
            match event {
                Event::Allowed(host) => {
                    let teinte = guard::reached(&desk.account.bee, &host, &desk.state().trusted);
                    desk.expose(teinte);
                }
                Event::Call(errand) => desk.clone().attend(errand),
                _ => {}
            }
        }
    }

    fn attend(self: Arc<Self>, errand: CallEvent) {
        self.state().active = Instant::now();
        match errand {
            CallEvent::Model(call, reply) => {
                drop(tokio::spawn(async move { reply.send(self.clear(call).await) }))
            }
            CallEvent::Tool(call, reply) => {
                drop(tokio::spawn(async move { reply.send(tools::call(self, &call).await) }))
            }
            CallEvent::Answered { status, reset } => self.answered(status, reset),
            CallEvent::Counted(tokens) if tokens == Tokens::default() => {}
            CallEvent::Counted(tokens) => self.count(tokens),
        }
    }

    async fn clear(&self, call: Call) -> Result<Clearance> {
        if call.reaches_out {
            ensure!(!self.state().confidential, "a confidential bee has no provider-side tool");
            self.expose(Teinte::public(&format!("{} had its provider search or fetch", self.account.bee)));
        }
        self.follow(&call);
        let hold = self.state().hold.and_then(|until| Timestamp::now().duration_until(until).try_into().ok());
        tokio::time::sleep(hold.unwrap_or_default()).await;
        let tokens = call.most_tokens.saturating_mul(TURNS.into());
        let all_turns = Amount { tokens, usd: self.cost(Tokens { output: tokens, ..Tokens::default() }) };
        let mut turn = self.turns.clone().acquire_owned().await?;
        if !self.purses().await?.iter().all(|purse| purse.has_room_for(all_turns)) {
            drop(turn);
            turn = self.turns.clone().acquire_many_owned(TURNS).await?;
        }

        self.check_nectar().await?;
        if let Some(halt) = &*self.halted.borrow() {
            bail!("{}", halt.words());
        }
        let mut state = self.state();
        state.sent = state.notices.len();
        Ok(Clearance {
            notices: state.notices_from(0),
            tools: self.account.cycle.is_some(),
            turn: Box::new(turn),
        })
    }

    /// For a model call that the door will not see, and so cannot refuse. The brain waits until its earlier calls
    /// are charged, however slow the disk, and a halted one waits until it has been ended.
    pub async fn clear_unseen(&self) -> Result<()> {
        let _turn = self.turns.acquire().await?;
        self.check_nectar().await?;
        if self.halted.borrow().is_some() {
            self.log.progress().wait_for(|log| !log.live).await?;
            bail!("the cycle has ended");
        }
        Ok(())
    }

    pub fn follow(&self, call: &Call) {
        let mut state = self.state();
        state.conversation = state.conversation.max(call.conversation);
        let Some(step) = call.step.as_ref().filter(|step| step.id != state.last_step) else { return };
        state.last_step.clone_from(&step.id);
        let (repeats, limit) = (state.steps.take(step.digest.clone()), self.config.vertige.repeats.get());
        drop(state);
        if repeats >= 2 * limit {
            let reason = format!("it made the same calls {repeats} times, with the same results");
            self.halt(Halt::vital(Trouble::Passing(Vital::Vertige), reason).gently());
        } else if repeats >= limit {
            self.tell(About::Vital(Vital::Vertige), Steps::warning());
        }
    }

    pub fn answered(&self, status: u16, reset: Option<Timestamp>) {
        let mut state = self.state();
        if (200..300).contains(&status) {
            (state.errors, state.last_reply) = (0, Amount::default());
            return self.deliver(&mut state);
        }
        state.errors += 1;
        let (errors, now) = (state.errors, Timestamp::now());
        let halt = match (status, reset) {
            (401, _) => {
                Halt::vital(Trouble::Lasting(Vital::Fievre), "the provider refused its key (401)".to_owned())
            }
            (429, Some(reset)) if reset > now + LONGEST_HOLD => {
                Halt::rate_limited(Trouble::Until(Vital::Fievre, reset))
            }
            _ if errors < self.config.fievre.errors.get() => {
                state.hold = reset.filter(|_| status == 429).or(state.hold);
                return;
            }
            (429, _) => Halt::rate_limited(Trouble::Passing(Vital::Fievre)),
            _ => {
                let reason = format!(
                    "{} in a row failed, the last with {status}",
                    text::count(errors as u64, "model call")
                );
                Halt::vital(Trouble::Passing(Vital::Fievre), reason)
            }
        };
        self.halt(halt);
    }
}
