//! The chat pane: an employee's conversations with their own Gateway, and their missions.
//! It never opens a shell, and chat text never goes to the supervisor.

mod actions;
mod drafts;
mod event;
mod keys;
mod markdown;
mod pages;
mod services;
mod state;
#[cfg(test)]
mod tests;
mod thread;
mod transcript;
mod update;
mod view;

use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until, timeout};

use crate::cell::gateway::Gateway;
use crate::ui::kit::{Input, Preferences, Screen};
use event::Event;
use services::Services;
use state::State;
use update::update;

const TICK: Duration = Duration::from_secs(1);
const TICK_WHILE_BUSY: Duration = Duration::from_millis(200);
/// How long a pane that is closing waits to learn whether its last message arrived.
const LAST_ANSWER: Duration = Duration::from_secs(10);
const EVENTS_A_FRAME: usize = 256;

pub fn run(gateway: Gateway, preferences: Preferences) -> Result<()> {
    let language = preferences.language;
    language.speak();
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    let runtime = runtime.worker_threads(1).on_thread_start(move || language.speak()).enable_all().build()?;
    let outcome = runtime.block_on(converse(gateway, preferences));
    // A call to a stuck supervisor must not keep the SSH connection open.
    runtime.shutdown_timeout(TICK);
    outcome
}

async fn converse(gateway: Gateway, preferences: Preferences) -> Result<()> {
    let (post, mut events) = mpsc::unbounded_channel();
    for kind in [SignalKind::hangup(), SignalKind::terminate()] {
        let (mut signals, post) = (signal(kind)?, post.clone());
        tokio::spawn(
            async move { signals.recv().await.map(|()| post.send(Event::Input(Input::Closed)).is_ok()) },
        );
    }
    let mut screen = Screen::open({
        let post = post.clone();
        move |input| drop(post.send(Event::Input(input)))
    })?;
    let mut state = State::new(&gateway, preferences.styles()?, Timestamp::now(), getrandom::u64()?);
    preferences.problem.into_iter().for_each(|problem| state.complain(problem));
    let kept = drafts::load(&gateway);
    state.restore(kept.clone());
    let mut services = Services::start(gateway.clone(), post);

    let (mut batch, mut ticked) = (Vec::new(), Instant::now());
    while !state.leaving {
        let tick = ticked + if state.thread.is_busy() { TICK_WHILE_BUSY } else { TICK };
        tokio::select! {
            biased;
            () = sleep_until(tick) => {
                ticked = Instant::now();
                batch.push(Event::Tick(Timestamp::now()));
            }
            _ = events.recv_many(&mut batch, EVENTS_A_FRAME) => {}
        }
        for event in batch.drain(..) {
            update(&mut state, event).into_iter().for_each(|effect| services.perform(effect));
        }
        state.leaving = state.leaving || screen.draw(|frame| view::view(&state, frame)).is_err();
    }
    drop(screen);

    while !state.outbox.is_empty()
        && let Ok(Some(event)) = timeout(LAST_ANSWER, events.recv()).await
    {
        if matches!(event, Event::Sent { .. }) {
            update(&mut state, event);
        }
    }
    drafts::save(&gateway, &kept, state.into_drafts())
}
