//! The operatrice's console: tabs, pages over them, and one keymap that is made from their commands.
//! It knows the supervisor only through the protocol, hosted or not, and no dialog ever opens by itself.

mod actions;
mod batch;
mod command;
mod commands;
mod comments;
mod context;
mod document;
mod event;
mod fetch;
mod field;
mod form;
mod handover;
mod history;
mod job;
mod keymap;
mod last_look;
mod layers;
mod link;
mod motion;
mod notifier;
mod pages;
mod pane;
mod paths;
mod pending;
mod picker;
mod prompt;
mod state;
mod syntax;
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
use jiff::Timestamp;
use jiff::tz::TimeZone;
use ratatui::Frame;
use signal_hook::consts::SIGINT;

pub use self::context::Hosting;
pub use self::event::Exit;
#[cfg(test)]
pub use self::tests::forms::compare_with_flags;

use self::context::Context;
use self::context::attention::Attention;
use self::event::{Effect, Event};
use self::last_look::LastLook;
use self::link::Link;
use self::state::Console;
use crate::client::Client;
use crate::ui::kit::{EventLoop, Foreground, Key, Preferences, Program};

/// Where a console runs, and for whom.
pub struct Seat<'a> {
    pub hosting: Hosting,
    /// False for an account whose login lands in the console.
    pub has_shell: bool,
    pub foreground: &'a dyn Foreground,
}

impl Program for Console {
    type Event = Event;
    type Effect = Effect;

    const SUSPEND_KEY: Option<Key> = None;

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
    Seat { hosting, has_shell, foreground }: Seat,
) -> Result<Exit> {
    preferences.language.speak();
    let events = EventLoop::new();
    let welcome = client.welcome.clone();
    // Finding the time zone reads many folders, and takes about as long as a large live state.
    let zone = thread::spawn(TimeZone::system);
    let (link, live) = Link::open(client, reconnect, events.sender())?;
    let zone = zone.join().unwrap_or(TimeZone::UTC);
    let home = std::env::home_dir().filter(|_| hosting != Hosting::Demo);
    let last_look = home.map(|home| LastLook::new(&home, &welcome.host, &live.status.ruche));
    let attention = Attention::new(last_look.as_ref().and_then(LastLook::read), Timestamp::now());
    let mut cx = Context { attention, ..Context::new(welcome, hosting, live, preferences.styles()?, zone) };
    cx.has_shell = has_shell;
    cx.can_suspend = has_shell && foreground.can_suspend();
    let mut console = Console::new(cx, preferences.clone());
    console.cx.comments = comments::load();
    // Ctrl-C can only be a signal while the terminal is lent, and is then meant for the borrower.
    signal_hook::flag::register(SIGINT, Arc::default())?;
    let tell = |event| drop(events.sender().send(event));
    let exit = events.run(&mut console, |effect, screen| {
        match effect {
            Effect::Call(ticket, requests) => link.call(ticket, requests),
            Effect::Start(ticket, task) => link.start(ticket, task),
            Effect::ReadLog(read) => link.read_log(read),
            Effect::ReadTails(tails) => link.read_tails(tails),
            Effect::AsRoot(args) => screen.lend(|| handover::as_root(&args, foreground)),
            Effect::Lend(ticket, handover) => {
                screen.lend(|| tell(Event::Answer(ticket, worded(handover.run(&link.client(), foreground)))))
            }
            Effect::EditField(text) => {
                screen.lend(|| tell(Event::FieldEdited(worded(handover::edit(&text, foreground)))))
            }
            Effect::Suspend => drop(screen.suspend(foreground)),
            Effect::Copy(text) => screen.copy(&text),
            Effect::Notify(message) => screen.notify(&message),
            Effect::Remember(choice) => {
                if let Err(error) = preferences.save(choice) {
                    tell(Event::NotSaved(format!("{error:#}")));
                }
            }
            Effect::Exit(exit) => return Ok(ControlFlow::Break(exit)),
        }
        Ok(ControlFlow::Continue(()))
    })?;
    let _ = last_look.map(|last_look| last_look.save(console.cx.attention.last_seen));
    Ok(exit.unwrap_or(Exit::Leave))
}

fn worded<T>(outcome: Result<T>) -> Result<T, String> {
    outcome.map_err(|error| format!("{error:#}"))
}
