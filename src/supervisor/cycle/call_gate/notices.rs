//! What a bee is told in the middle of a cycle, and how much of it the bee is known to have had.

use std::path::PathBuf;
use std::{fs, mem};

use anyhow::Result;

use crate::base::disk;
use crate::model::ids::{PhareId, QuestionId};
use crate::model::vitals::Vital;

#[derive(Clone, Copy, PartialEq)]
pub enum About {
    Vital(Vital),
    Phare(PhareId),
    Answer(QuestionId),
    Other,
}

#[derive(Default)]
pub struct Notices {
    notices: Vec<(About, String)>,
    /// How many have gone to the model, and how many it is known to have had.
    sent: usize,
    delivered: usize,
    /// The file of instructions, and its text before any notice.
    instructions: Option<(PathBuf, String)>,
}

impl Notices {
    /// Keeps `path` holding the instructions, and every notice that follows them.
    pub fn post_instructions(&mut self, path: PathBuf, text: String) -> Result<()> {
        fs::write(&path, text.clone() + &self.text_from(0).unwrap_or_default())?;
        self.instructions = Some((path, text));
        Ok(())
    }

    /// Says whether it is new: each vital is told once.
    pub fn add(&mut self, about: About, text: &str) -> bool {
        if about != About::Other && self.notices.iter().any(|(told, _)| *told == about) {
            return false;
        }
        self.notices.push((about, text.to_owned()));
        if let (Some((path, instructions)), Some(notices)) = (&self.instructions, self.text_from(0)) {
            let _ = disk::write(path, format!("{instructions}{notices}").as_bytes(), 0o644);
        }
        true
    }

    /// All of them, for a model call.
    pub fn send_all(&mut self) -> Option<String> {
        self.sent = self.notices.len();
        self.text_from(0)
    }

    /// Those that the bee has not had, for a brain that asks.
    pub fn send_new(&mut self) -> Option<String> {
        self.sent = self.notices.len();
        self.text_from(self.delivered)
    }

    /// What was sent has arrived. Gives what each of the new ones was about.
    pub fn confirm(&mut self) -> Vec<About> {
        let first = mem::replace(&mut self.delivered, self.sent);
        self.notices[first..self.sent].iter().map(|(about, _)| *about).collect()
    }

    pub fn was_delivered(&self, about: About) -> bool {
        self.notices[..self.delivered].iter().any(|(told, _)| *told == about)
    }

    fn text_from(&self, first: usize) -> Option<String> {
        let texts: String = self.notices[first..].iter().map(|(_, text)| format!("\n{text}\n")).collect();
        (!texts.is_empty()).then(|| format!("\n# Since this cycle began\n{texts}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_is_delivered_only_by_a_call_that_left_after_it() {
        let (mut notices, answer) = (Notices::default(), About::Answer(QuestionId(1)));
        assert_eq!(notices.send_all(), None);
        notices.add(answer, "Postgres.");
        assert!(notices.confirm().is_empty() && !notices.was_delivered(answer));
        assert!(notices.send_all().unwrap().contains("Postgres."));
        assert!(notices.confirm() == [answer] && notices.was_delivered(answer));
        assert_eq!(notices.send_new(), None);
    }
}
