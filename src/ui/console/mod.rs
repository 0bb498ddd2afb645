//! The operatrice's console: `update(state, event) -> effects` and `view(state, frame)`, with one key table.
//! It knows the supervisor only through the protocol, hosted or not, and no dialog ever opens by itself.

mod actions;
mod answers;
mod document;
mod errands;
mod event;
mod fetch;
mod focus;
mod form;
mod forms;
mod inbox;
mod keys;
mod layer;
mod link;
mod lists;
mod log_window;
mod pane;
mod prompt;
mod rows;
mod state;
#[cfg(test)]
mod tests;
mod update;
mod view;

use std::io;
use std::ops::ControlFlow;
use std::process::Command;
use std::sync::Arc;

use anyhow::Result;
use jiff::tz::TimeZone;
use ratatui::Frame;
use signal_hook::consts::SIGINT;

pub use event::Exit;
pub use link::Connector;
pub use state::Hosting;

use self::event::{Effect, Event};
use self::link::Link;
use self::state::State;
use crate::base::language::t;
use crate::ui::kit::{EventLoop, Preferences, Program};

impl Program for State {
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

pub fn run(connector: Connector, preferences: Preferences, hosting: Hosting) -> Result<Exit> {
    preferences.language.speak();
    let events = EventLoop::new();
    let (link, welcome, live) = Link::open(connector, events.sender())?;
    let mut state = State::new(welcome, live, preferences.clone(), hosting, TimeZone::system())?;
    // Ctrl-C can only be a signal while the terminal is lent, and is then meant for the borrower.
    signal_hook::flag::register(SIGINT, Arc::default())?;
    let exit = events.run(&mut state, |effect, screen| {
        match effect {
            Effect::Call(requests, purpose) => link.call(requests, purpose),
            Effect::Errand(errand, purpose) => link.start(errand, purpose),
            Effect::Copy(text) => screen.copy(&text),
            Effect::Notify(message) => screen.notify(&message),
            Effect::Remember(choice) => {
                if let Err(error) = preferences.save(choice) {
                    let _ = events.sender().send(Event::NotSaved(format!("{error:#}")));
                }
            }
            Effect::ReadLog(ask) => link.read_log(ask),
            Effect::AsRoot(args) => screen.suspend(|| as_root(&args, hosting))?,
            Effect::Exit(exit) => return Ok(ControlFlow::Break(exit)),
        }
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(exit.unwrap_or(Exit::Leave))
}

/// Runs `opencomb ARGS` through sudo, on the terminal, and leaves its output there to be read.
fn as_root(args: &[String], hosting: Hosting) {
    let run = || -> io::Result<()> {
        let mut command = Command::new(if nix::unistd::geteuid().is_root() { "env" } else { "sudo" });
        // A hosting console has left the terminal's session, so sudo has no /dev/tty to ask on.
        if hosting == Hosting::Hosted && command.get_program() == "sudo" {
            command.arg("--stdin");
        }
        command.arg("--").arg(std::env::current_exe()?).args(args).status().map(drop)
    };
    let problem = run().err().map(|error| format!("cannot run sudo: {error}\n")).unwrap_or_default();
    let _ = io::Write::write_all(
        &mut io::stderr(),
        t!(
            "{problem}\nPress Enter to go back to the console. ",
            "{problem}\nEntrée pour revenir à la console. "
        )
        .as_bytes(),
    );
    let _ = io::stdin().read_line(&mut String::new());
}
