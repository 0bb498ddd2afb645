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
use std::process::Command;
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

pub use event::Exit;
pub use link::Connector;
pub use state::Hosting;

use self::event::{Effect, Event};
use self::link::Link;
use self::state::State;
use crate::base::language::t;
use crate::ui::kit::{Input, Preferences, Screen};

const TICK: Duration = Duration::from_secs(1);
/// The most events between two frames.
const BURST: usize = 256;

pub fn run(connector: Connector, preferences: Preferences, hosting: Hosting) -> Result<Exit> {
    preferences.language.speak();
    let (sender, events) = mpsc::channel();
    let (link, welcome, live) = Link::open(connector, sender.clone())?;
    let mut state = State::new(welcome, live, preferences, hosting, TimeZone::system())?;
    close_on_signals(sender.clone())?;
    let mut screen = Screen::open(move |input| drop(sender.send(Event::Input(input))))?;
    loop {
        let first = events.recv_timeout(TICK).ok();
        let burst =
            [Event::Tick(Timestamp::now())].into_iter().chain(first).chain(events.try_iter().take(BURST));
        for effect in burst.flat_map(|event| update::update(&mut state, event)).collect::<Vec<_>>() {
            match effect {
                Effect::Call(requests, purpose) => link.call(requests, purpose),
                Effect::Errand(errand, purpose) => link.start(errand, purpose),
                Effect::Copy(text) => screen.copy(&text),
                Effect::Notify(message) => screen.notify(&message),
                Effect::Remember(choice) => {
                    if let Err(error) = state.preferences.save(choice) {
                        state.complain(t!(
                            "It holds until you quit: {error:#}",
                            "Cela vaut jusqu'à la sortie : {error:#}"
                        ));
                    }
                }
                Effect::ReadLog(ask) => link.read_log(ask),
                Effect::AsRoot(args) => screen.suspend(|| as_root(&args, hosting))?,
                Effect::Exit(exit) => return Ok(exit),
            }
        }
        screen.use_mouse(state.preferences.mouse);
        if screen.draw(|frame| view::view(&state, frame)).is_err() {
            return Ok(Exit::Leave);
        }
    }
}

fn close_on_signals(events: Sender<Event>) -> Result<()> {
    let mut signals = Signals::new([SIGHUP, SIGINT, SIGTERM])?;
    thread::spawn(move || {
        // Ctrl-C can only be a signal while the terminal is lent, and is then meant for the borrower.
        for _ in signals.forever().filter(|signal| *signal != SIGINT) {
            let _ = events.send(Event::Input(Input::Closed));
        }
    });
    Ok(())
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
