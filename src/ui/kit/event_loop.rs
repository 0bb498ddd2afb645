//! The one event loop: events go to `update`, its effects are performed, and `view` draws a frame.
//! It never draws more often than events come, and it alone reads the clock for a program.

use std::ops::ControlFlow;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;
use ratatui::Frame;
use signal_hook::consts::{SIGHUP, SIGTERM};
use signal_hook::iterator::Signals;

use super::foreground::ThisProcess;
use super::input::Input;
use super::key::Key;
use super::terminal::Screen;

/// A flood of events still gets a frame after this many.
const EVENTS_A_FRAME: usize = 256;

/// What every program's events include.
pub trait Event: Send + Sized + 'static {
    fn input(input: Input) -> Self;
    /// Comes before the other events of each frame.
    fn tick(now: Timestamp) -> Self;
    fn as_input(&self) -> Option<&Input>;
}

/// A full-screen program's state. It does no I/O and reads no clock, so a test can drive it.
pub trait Program {
    type Event: Event;
    type Effect;

    /// The loop suspends the process at this key. A program that keeps its own map of keys has none.
    const SUSPEND_KEY: Option<Key> = Some(Key::Ctrl('z'));

    fn update(&mut self, event: Self::Event) -> Vec<Self::Effect>;
    fn view(&self, frame: &mut Frame);

    /// The longest wait for a frame, when no event comes.
    fn tick_interval(&self) -> Duration {
        Duration::from_secs(1)
    }

    fn wants_mouse(&self) -> bool {
        false
    }
}

pub struct EventLoop<E> {
    sender: Sender<E>,
    events: Receiver<E>,
}

impl<E: Event> EventLoop<E> {
    pub fn new() -> Self {
        let (sender, events) = mpsc::channel();
        Self { sender, events }
    }

    /// For the threads and tasks that carry out effects.
    pub fn sender(&self) -> Sender<E> {
        self.sender.clone()
    }

    /// Holds the terminal until `perform` breaks, and gives its value. Nothing means that the terminal is gone.
    pub fn run<P: Program<Event = E>, T>(
        &self,
        program: &mut P,
        mut perform: impl FnMut(P::Effect, &mut Screen) -> Result<ControlFlow<T>>,
    ) -> Result<Option<T>> {
        self.close_on_signals()?;
        let sender = self.sender();
        let mut screen = Screen::open(move |input| drop(sender.send(E::input(input))))?;
        // Keys that were read as the terminal was being lent were meant for its borrower.
        let mut are_keys_stale = false;
        loop {
            let first = self.next(program.tick_interval());
            let waiting = first.into_iter().chain(self.events.try_iter().take(EVENTS_A_FRAME));
            for event in [E::tick(Timestamp::now())].into_iter().chain(waiting) {
                are_keys_stale |= screen.take_was_lent();
                match event.as_input() {
                    Some(Input::Closed) => return Ok(None),
                    Some(Input::Resize(..)) => are_keys_stale = false,
                    Some(_) if are_keys_stale => continue,
                    Some(Input::Key(key)) if P::SUSPEND_KEY.is_some_and(|suspend| suspend.matches(*key)) => {
                        screen.suspend(&ThisProcess);
                        continue;
                    }
                    _ => {}
                }
                for effect in program.update(event) {
                    if let ControlFlow::Break(value) = perform(effect, &mut screen)? {
                        return Ok(Some(value));
                    }
                }
            }
            screen.use_mouse(program.wants_mouse());
            if screen.draw(|frame| program.view(frame)).is_err() {
                return Ok(None);
            }
        }
    }

    /// Also serves once the screen is closed: `run` drops no event.
    pub fn next(&self, limit: Duration) -> Option<E> {
        self.events.recv_timeout(limit).ok()
    }

    fn close_on_signals(&self) -> Result<()> {
        let mut signals = Signals::new([SIGHUP, SIGTERM])?;
        let sender = self.sender();
        thread::spawn(move || signals.forever().for_each(|_| drop(sender.send(E::input(Input::Closed)))));
        Ok(())
    }
}
