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
mod fleet;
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
use std::sync::{Arc, OnceLock};
use std::thread;

use anyhow::Result;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use signal_hook::consts::SIGINT;

pub use self::context::Hosting;
pub use self::event::Exit;
#[cfg(test)]
pub use self::tests::forms::compare_with_flags;

use self::event::{Effect, Event, HostEvent, Opening};
use self::fleet::{Fleet, Shared};
use self::last_look::LastLook;
use self::link::{Connect, Events, Link};
use crate::base::ssh_host::SshHost;
use crate::client::{Client, Watcher};
use crate::ui::kit::{EventLoop, Foreground, Preferences, Screen};

/// Where a console runs, and for whom.
pub struct Seat<'a> {
    pub hosting: Hosting,
    /// False for an account whose login lands in the console.
    pub has_shell: bool,
    pub foreground: &'a dyn Foreground,
}

/// A supervisor to show.
pub struct HostSource {
    pub remote: Option<SshHost>,
    /// Without one, it is connected to once the screen is up.
    pub client: Option<Client>,
    pub connect: Connect,
}

/// A host that has answered.
struct Joined {
    link: Link,
    last_look: Option<LastLook>,
}

/// Opens on the first of `hosts`.
pub fn run(hosts: Vec<HostSource>, preferences: Preferences, seat: Seat) -> Result<Exit> {
    let Seat { hosting, has_shell, foreground } = seat;
    preferences.language.speak();
    let events = EventLoop::new();
    // Finding the time zone reads many folders, and takes about as long as a large live state.
    let zone = thread::spawn(TimeZone::system);
    let names = hosts.iter().map(|host| host.remote.as_ref().map(SshHost::to_string)).collect();
    let joined: Vec<Arc<OnceLock<Joined>>> = hosts.iter().map(|_| Arc::default()).collect();
    for (host, (HostSource { remote, client, connect }, joined)) in hosts.into_iter().zip(&joined).enumerate()
    {
        let (events, joined) =
            (Events { host, is_remote: remote.is_some(), sender: events.sender() }, joined.clone());
        match client {
            Some(client) => join(greet(client, hosting)?, connect, &events, &joined),
            None => drop(thread::spawn(move || {
                let greeted = events.keep_trying(|| greet(connect()?, hosting))?;
                join(greeted, connect, &events, &joined);
                Some(())
            })),
        }
    }
    let shared = Shared {
        theme: preferences.styles()?,
        preferences: preferences.clone(),
        zone: zone.join().unwrap_or(TimeZone::UTC),
        hosting,
        has_shell,
        can_suspend: has_shell && foreground.can_suspend(),
    };
    let mut fleet = Fleet::new(names, shared, Timestamp::now());
    // Ctrl-C can only be a signal while the terminal is lent, and is then meant for the borrower.
    signal_hook::flag::register(SIGINT, Arc::default())?;
    let exit = events.run(&mut fleet, |(host, effect), screen| {
        let tell = |event| drop(events.sender().send(HostEvent::Of(host, event)));
        Ok(match (effect, joined[host].get()) {
            (Effect::Exit(exit), _) => ControlFlow::Break(exit),
            (effect, joined) => {
                joined
                    .inspect(|joined| perform(effect, &joined.link, screen, foreground, &preferences, tell));
                ControlFlow::Continue(())
            }
        })
    })?;
    for (joined, console) in joined.iter().zip(&fleet.consoles) {
        if let (Some(Joined { last_look: Some(last_look), .. }), Some(console)) = (joined.get(), console) {
            let _ = last_look.save(console.cx.attention.last_seen);
        }
    }
    Ok(exit.unwrap_or(Exit::Leave))
}

struct Greeted {
    client: Client,
    updates: Watcher,
    opening: Opening,
    last_look: Option<LastLook>,
}

fn greet(client: Client, hosting: Hosting) -> Result<Greeted> {
    let (updates, welcome) = (Watcher::start(&client)?, client.welcome.clone());
    let live = updates.first()?;
    let home = std::env::home_dir().filter(|_| hosting != Hosting::Demo);
    let last_look = home.map(|home| LastLook::new(&home, &welcome.host, &live.status.ruche));
    let opening = Opening {
        welcome,
        live,
        last_look: last_look.as_ref().and_then(LastLook::read),
        comments: comments::load(),
    };
    Ok(Greeted { client, updates, opening, last_look })
}

/// In this order, so that a console has its link before its first effect, and exists before its first update.
fn join(
    Greeted { client, updates, opening, last_look }: Greeted,
    connect: Connect,
    events: &Events,
    joined: &OnceLock<Joined>,
) {
    let joined = joined.get_or_init(|| Joined { link: Link::new(client, events.clone()), last_look });
    let _ = events.sender.send(HostEvent::Opened(events.host, Box::new(opening)));
    joined.link.follow(updates, connect);
}

fn perform(
    effect: Effect,
    link: &Link,
    screen: &mut Screen,
    foreground: &dyn Foreground,
    preferences: &Preferences,
    tell: impl Fn(Event),
) {
    match effect {
        Effect::Call(ticket, requests) => link.call(ticket, requests),
        Effect::Start(ticket, task) => link.start(ticket, task),
        Effect::ReadLog(read) => link.read_log(read),
        Effect::ReadTails(tails) => link.read_tails(tails),
        Effect::AsRoot(args) => match link.client().remote() {
            Some(host) => tell(Event::Refused(handover::needs_root_there(host, &args))),
            None => screen.lend(|| handover::as_root(&args, foreground)),
        },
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
        Effect::ShowHost(_) | Effect::Exit(_) => {}
    }
}

fn worded<T>(outcome: Result<T>) -> Result<T, String> {
    outcome.map_err(|error| format!("{error:#}"))
}
