//! The supervisor's side of one launch's door. Every model call is cleared here, so this is where a bee is told
//! its vitals and new Phares, and where its limits are enforced whatever it does.

use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Result, bail, ensure};
use jiff::{SignedDuration, Timestamp};
use tokio::sync::{Semaphore, watch};
use tokio::time::Instant;

use super::core::{Core, Handle};
use super::halt::Halt;
use super::{confinement, guard, tools};
use crate::propolis::proxy::{Call, Clearance, Errand, Event, Rule, Tokens};
use crate::protocol::{Bee, CycleState, LineKind};
use crate::ruche::log::Log;
use crate::ruche::{Account, Charge, Config};
use crate::teinte::Teinte;
use crate::vitals::{self, Amount, Level, Price, Steps, Trouble, Vital};
use crate::{disk, text};

/// How many calls may be with the model at once. Near the end of a budget, it is one.
const TURNS: u32 = 8;
/// A rate limit that ends sooner is waited for within the cycle.
const LONGEST_HOLD: SignedDuration = SignedDuration::from_secs(60);

/// What providers usually charge for each kind of token, relative to one another.
const WEIGHTS: Price = Price { input: 1.0, output: 5.0, cached: 0.1 };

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

#[derive(Clone, Copy)]
pub enum Pricing {
    Known(Price),
    /// Dollars for each unit of `WEIGHTS`, from the last cost that the brain reported; 0 before the first.
    Guessed(f64),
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
    /// The same tokens, by `WEIGHTS`.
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

struct Notice {
    text: String,
    about: About,
}

#[derive(Clone, Copy, PartialEq)]
pub enum About {
    Vital(Vital),
    Phare(i64),
    Other,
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
            self.core.tell(move |core| core.mark(&bee, &teinte));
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

    /// Keeps `path` holding the instructions, and every notice that follows them.
    pub fn post_instructions(&self, path: PathBuf, text: String) -> Result<()> {
        let mut state = self.state();
        fs::write(&path, text.clone() + &state.notices_from(0).unwrap_or_default())?;
        state.instructions = Some((path, text));
        Ok(())
    }

    /// Adds to the instructions of every model call from now on. Each vital is told once.
    pub fn tell(&self, about: About, text: String) {
        let mut state = self.state();
        if about != About::Other && state.notices.iter().any(|notice| notice.about == about) {
            return;
        }
        self.log.line(LineKind::Note, &format!("for the bee: {text}"));
        state.notices.push(Notice { text, about });
        if let (Some((path, text)), Some(notices)) = (&state.instructions, state.notices_from(0)) {
            let _ = disk::write(path, format!("{text}{notices}").as_bytes(), 0o644);
        }
    }

    /// The notices that the bee has not had, for a brain that asks instead of calling a model.
    pub fn news(&self) -> String {
        let mut state = self.state();
        let news = state.notices_from(state.delivered);
        state.sent = state.notices.len();
        self.deliver(&mut state);
        news.unwrap_or_default()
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
                Event::Desk(errand) => desk.clone().attend(errand),
                _ => {}
            }
        }
    }

    fn attend(self: Arc<Self>, errand: Errand) {
        self.state().active = Instant::now();
        match errand {
            Errand::Call(call, reply) => {
                drop(tokio::spawn(async move { reply.send(self.clear(call).await) }))
            }
            Errand::Tool(call, reply) => {
                drop(tokio::spawn(async move { reply.send(tools::call(self, &call).await) }))
            }
            Errand::Answered { status, reset } => self.answered(status, reset),
            Errand::Counted(tokens) if tokens == Tokens::default() => {}
            Errand::Counted(tokens) => self.count(tokens),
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

    async fn purses(&self) -> Result<Vec<vitals::Purse>> {
        let account = self.account.clone();
        self.core.read(move |core| core.purses(&account)).await
    }

    /// Tells the bee when its Nectar is low, and halts it when there is none.
    pub async fn check_nectar(&self) -> Result<()> {
        let last_reply = self.state().last_reply;
        match vitals::level(&self.purses().await?, last_reply) {
            Level::Plenty => {}
            Level::Low(words) => self.tell(About::Vital(Vital::Nectar), words),
            Level::Empty(scope, reason) => self.halt(Halt::no_nectar(scope, reason)),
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

    pub fn count(&self, tokens: Tokens) {
        let spent = Amount { tokens: tokens.input + tokens.output, usd: self.cost(tokens) };
        let mut charge = Charge { input: tokens.input, output: tokens.output, ..Charge::default() };
        let mut state = self.state();
        state.last_reply += spent;
        match self.pricing {
            Pricing::Known(_) => charge.cost = Some(spent.usd),
            Pricing::Guessed(_) => {
                state.unpriced += spent;
                state.weight += WEIGHTS.of(tokens.input, tokens.cached, tokens.output);
                (charge.unpriced, charge.estimate) = (spent.tokens as i64, spent.usd);
            }
        }
        let account = self.account.clone();
        self.core.tell(move |core| core.ruche.charge(&account, charge));
    }

    /// The brain's own figure takes the place of the guess. It may also cover `earlier`, the weight of cycles that gave none.
    /// The door's tokens beyond the `covered` ones are calls that the bee made by itself, and keep their guess.
    pub fn settle(&self, cost: f64, covered: Option<u64>, earlier: f64) {
        if self.has_price() {
            return;
        }
        let mut state = self.state();
        let (guess, weight) = (std::mem::take(&mut state.unpriced), std::mem::take(&mut state.weight));
        let tokens = covered.map_or(guess.tokens, |covered| covered.min(guess.tokens));
        let share = if tokens < guess.tokens { tokens as f64 / guess.tokens as f64 } else { 1.0 };
        let (guess, weight) = (Amount { tokens, usd: guess.usd * share }, weight * share);
        let rate = Some(cost / (weight + earlier)).filter(|rate| rate.is_normal());
        let (account, cost) = (self.account.clone(), rate.map_or(cost, |rate| rate * weight));
        self.core.tell(move |core| core.settle(&account, cost, guess, rate));
    }

    pub fn has_price(&self) -> bool {
        matches!(self.pricing, Pricing::Known(_))
    }

    fn cost(&self, Tokens { input, cached, output }: Tokens) -> f64 {
        match self.pricing {
            Pricing::Known(price) => price.of(input, cached, output),
            Pricing::Guessed(rate) => rate * WEIGHTS.of(input, cached, output),
        }
    }

    fn deliver(&self, state: &mut State) {
        for notice in &state.notices[state.delivered..state.sent] {
            if let About::Phare(id) = notice.about {
                self.log.line(LineKind::Note, &format!("Phare {id} is delivered"));
                let bee = self.account.bee.clone();
                self.core.tell(move |core| core.ruche.mark_delivered(id, &bee));
            }
        }
        state.delivered = state.sent;
    }
}

impl State {
    fn notices_from(&self, first: usize) -> Option<String> {
        let texts: String =
            self.notices[first..].iter().map(|notice| format!("\n{}\n", notice.text)).collect();
        (!texts.is_empty()).then(|| format!("\n# Since this cycle began\n{texts}"))
    }
}
