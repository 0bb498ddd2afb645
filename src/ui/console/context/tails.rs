//! The ends of the logs that a pane shows beside its own. One request follows them all.
//! It sends nothing itself, and keeps only a page of each.

use super::log_window::LogWindow;
use crate::protocol::{LogId, LogPage, Tail};

#[derive(Default)]
pub struct Tails {
    windows: Vec<LogWindow>,
    asked: Vec<Tail>,
}

impl Tails {
    pub fn of(&self, log: &LogId) -> Option<&LogWindow> {
        self.windows.iter().find(|window| window.log == *log)
    }

    /// Takes the logs on screen, and gives what to ask for in the place of the last request, if that has changed.
    pub fn require(&mut self, logs: Vec<LogId>) -> Option<Vec<Tail>> {
        self.windows.retain(|window| logs.contains(&window.log));
        for log in logs {
            if self.of(&log).is_none() {
                self.windows.push(LogWindow::new(log));
            }
        }
        let wanted: Vec<_> = self.windows.iter().filter_map(LogWindow::tail).collect();
        (wanted != self.asked).then(|| {
            self.asked.clone_from(&wanted);
            wanted
        })
    }

    pub fn receive(&mut self, request: &[Tail], pages: Result<Vec<LogPage>, String>) {
        if request != self.asked {
            return;
        }
        self.asked.clear();
        let windows = self.windows.iter_mut().filter(|window| window.tail().is_some());
        match pages {
            Ok(pages) => windows.zip(pages).for_each(|(window, page)| window.receive_tail(page)),
            Err(problem) => windows.for_each(|window| window.problem = Some(problem.clone())),
        }
    }
}
