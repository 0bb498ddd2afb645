//! What a bee is told in the middle of a cycle, and how much of it the bee is known to have had.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use super::{Desk, State};
use crate::base::disk;
use crate::model::ids::PhareId;
use crate::model::vitals::Vital;
use crate::protocol::LineKind;

pub(super) struct Notice {
    text: String,
    about: About,
}

#[derive(Clone, Copy, PartialEq)]
pub enum About {
    Vital(Vital),
    Phare(PhareId),
    Other,
}

impl Desk {
    /// Keeps `path` holding the instructions, and every notice that follows them.
    pub fn post_instructions(&self, path: PathBuf, text: String) -> Result<()> {
        let mut state = self.state();
        fs::write(&path, text.clone() + &state.notices_from(0).unwrap_or_default())?;
        state.instructions = Some((path, text));
        Ok(())
    }

    /// Adds to the instructions of every model call from now on. Each vital is told once.
    pub fn tell(&self, about: About, text: String) {
        let mut state = self.state();
        if about != About::Other && state.notices.iter().any(|notice| notice.about == about) {
            return;
        }
        self.log.line(LineKind::Note, &format!("for the bee: {text}"));
        state.notices.push(Notice { text, about });
        if let (Some((path, text)), Some(notices)) = (&state.instructions, state.notices_from(0)) {
            let _ = disk::write(path, format!("{text}{notices}").as_bytes(), 0o644);
        }
    }

    /// The notices that the bee has not had, for a brain that asks instead of calling a model.
    pub fn news(&self) -> String {
        let mut state = self.state();
        let news = state.notices_from(state.delivered);
        state.sent = state.notices.len();
        self.deliver(&mut state);
        news.unwrap_or_default()
    }

    pub(super) fn deliver(&self, state: &mut State) {
        for notice in &state.notices[state.delivered..state.sent] {
            if let About::Phare(id) = notice.about {
                self.log.line(LineKind::Note, &format!("Phare {id} is delivered"));
                let bee = self.account.bee.clone();
                self.core.tell(move |core| core.ruche.mark_delivered(id, &bee));
            }
        }
        state.delivered = state.sent;
    }
}

impl State {
    pub(super) fn notices_from(&self, first: usize) -> Option<String> {
        let texts: String =
            self.notices[first..].iter().map(|notice| format!("\n{}\n", notice.text)).collect();
        (!texts.is_empty()).then(|| format!("\n# Since this cycle began\n{texts}"))
    }
}
