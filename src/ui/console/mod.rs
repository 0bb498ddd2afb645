//! The operatrice's console: tabs, pages over them, and one keymap that is made from their commands.
//! It knows the supervisor only through the protocol, hosted or not, and no dialog ever opens by itself.

mod actions;
mod command;
mod commands;
mod context;
mod document;
mod event;
mod fetch;
mod form;
mod history;
mod job;
mod keymap;
mod layers;
mod link;
mod notifier;
mod pages;
mod pane;
mod paths;
mod pending;
mod prompt;
mod state;
mod sudo;
mod tabs;
mod task;
#[cfg(test)]
mod tests;
mod update;
mod view;
mod widgets;

use std::ops::ControlFlow;
use std::sync::Arc;
use std::thread;

use anyhow::Result;
use jiff::tz::TimeZone;
use ratatui::Frame;
use signal_hook::consts::SIGINT;

pub use self::context::Hosting;
pub use self::event::Exit;

use self::context::Context;
use self::event::{Effect, Event};
use self::link::Link;
use self::state::Console;
use crate::client::Client;
use crate::ui::kit::{EventLoop, Preferences, Program};

impl Program for Console {
    type Event = Event;
    type Effect = Effect;

    fn update(&mut self, event: Event) -> Vec<Effect> {
        update::update(self, event)
    }

    fn view(&self, frame: &mut Frame) {
        view::view(self, frame);
    }

    fn wants_mouse(&self) -> bool {
        self.preferences.mouse
    }
}

/// `reconnect` is called only once `client` has lost its supervisor.
pub fn run(
    client: Client,
    reconnect: impl Fn() -> Result<Client> + Send + 'static,
    preferences: Preferences,
    hosting: Hosting,
) -> Result<Exit> {
    preferences.language.speak();
    let events = EventLoop::new();
    let welcome = client.welcome.clone();
    // Finding the time zone reads many folders, and takes about as long as a large live state.
    let zone = thread::spawn(TimeZone::system);
    let (link, live) = Link::open(client, reconnect, events.sender())?;
    let zone = zone.join().unwrap_or(TimeZone::UTC);
    let cx = Context::new(welcome, hosting, live, preferences.styles()?, zone);
    let mut console = Console::new(cx, preferences.clone());
    // Ctrl-C can only be a signal while the terminal is lent, and is then meant for the borrower.
    signal_hook::flag::register(SIGINT, Arc::default())?;
    let exit = events.run(&mut console, |effect, screen| {
        match effect {
            Effect::Call(ticket, requests) => link.call(ticket, requests),
            Effect::Start(ticket, task) => link.start(ticket, task),
            Effect::ReadLog(read) => link.read_log(read),
            Effect::AsRoot(args) => screen.suspend(|| sudo::run(&args, hosting))?,
            Effect::Copy(text) => screen.copy(&text),
            Effect::Notify(message) => screen.notify(&message),
            Effect::Remember(choice) => {
                if let Err(error) = preferences.save(choice) {
                    let _ = events.sender().send(Event::NotSaved(format!("{error:#}")));
                }
            }
            Effect::Exit(exit) => return Ok(ControlFlow::Break(exit)),
        }
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(exit.unwrap_or(Exit::Leave))
}
