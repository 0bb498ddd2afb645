//! The chat pane: an employee's conversations with their own Gateway, and their missions.
//! It never opens a shell, and chat text never goes to the supervisor.

mod actions;
mod answers;
mod commands;
mod composer;
mod dispatch;
mod drafts;
mod event;
mod followed;
mod keys;
mod layout;
mod markdown;
mod missions;
mod pages;
mod services;
mod state;
mod supervisor;
#[cfg(test)]
mod tests;
mod thread;
mod transcript;
mod update;
mod view;

use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use ratatui::Frame;

use crate::base::language::translate;
use crate::cell::gateway::Gateway;
use crate::ui::kit::{EventLoop, Preferences, Program};
use event::{Effect, Event};
use services::Services;
use state::State;
use update::update;

const TICK: Duration = Duration::from_secs(1);
const TICK_WHILE_BUSY: Duration = Duration::from_millis(200);
/// How long a pane that is closing waits to learn whether its last message arrived.
const LAST_ANSWER: Duration = Duration::from_secs(10);

impl Program for State {
    type Event = Event;
    type Effect = Effect;

    fn update(&mut self, event: Event) -> Vec<Effect> {
        update(self, event)
    }

    fn view(&self, frame: &mut Frame) {
        view::view(self, frame);
    }

    fn tick_interval(&self) -> Duration {
        if self.thread.is_busy() { TICK_WHILE_BUSY } else { TICK }
    }
}

pub fn run(gateway: Gateway, preferences: Preferences) -> Result<()> {
    let language = preferences.language;
    language.speak();
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    let runtime = runtime.worker_threads(1).on_thread_start(move || language.speak()).enable_all().build()?;
    let entered = runtime.enter();
    let outcome = converse(gateway, preferences);
    drop(entered);
    // A call to a stuck supervisor must not keep the SSH connection open.
    runtime.shutdown_timeout(TICK);
    outcome
}

fn converse(gateway: Gateway, preferences: Preferences) -> Result<()> {
    let mut state = State::new(&gateway, preferences.styles()?, Timestamp::now(), getrandom::u64()?);
    preferences.problem.into_iter().for_each(|problem| state.complain(translate(&problem)));
    let kept = drafts::load(&gateway);
    state.restore(kept.clone());
    state.missions.followed = followed::load(&gateway);
    let events = EventLoop::new();
    let mut services = Services::start(gateway.clone(), events.sender());
    events.run(&mut state, |effect, _| Ok(services.perform(effect)))?;

    while !state.composer.outbox.is_empty()
        && let Some(event) = events.next(LAST_ANSWER)
    {
        if matches!(event, Event::Sent { .. }) {
            update(&mut state, event);
        }
    }
    let saved = followed::save(&gateway, &state.missions.followed);
    drafts::save(&gateway, &kept, state.into_drafts()).and(saved)
}
