//! The message that is being written, the drafts of the other conversations, and what is on its way.
//! No text is dropped until the Gateway has acknowledged it. `open` is the key of the open conversation.

use tui_textarea::TextArea;

use super::drafts::Drafts;
use super::event::Message;
use crate::base::language::tr;
use crate::base::text;
use crate::ui::kit::{Theme, widgets};

/// In bytes, for a message as for a mission.
pub(super) const LARGEST_DRAFT: usize = 128 * 1024;

pub(super) struct Composer {
    pub editor: TextArea<'static>,
    /// Those of the other conversations.
    pub drafts: Drafts,
    /// Messages that the Gateway has not acknowledged.
    pub outbox: Vec<Message>,
    /// A message whose fate is unknown. Sent again under the same run, it cannot arrive twice.
    pub doubtful: Option<Message>,
}

impl Composer {
    pub(super) fn new(theme: &Theme) -> Self {
        let hint =
            tr("Ask something, or type / for commands", "Posez une question, ou tapez / pour les commandes");
        Self {
            editor: widgets::editor(theme, hint),
            drafts: Drafts::new(),
            outbox: Vec::new(),
            doubtful: None,
        }
    }

    pub(super) fn restore(&mut self, mut kept: Drafts, open: &str) {
        replace(&mut self.editor, &kept.remove(open).unwrap_or_default());
        self.drafts = kept;
    }

    pub(super) fn into_drafts(mut self, open: &str) -> Drafts {
        for message in std::mem::take(&mut self.outbox).iter().rev() {
            self.give_back(message, open);
        }
        self.drafts.insert(open.to_owned(), content(&self.editor));
        self.drafts
    }

    /// Puts a message that was not sent before whatever has been typed since.
    pub(super) fn give_back(&mut self, message: &Message, open: &str) {
        let before = |draft: &str| format!("{}\n{draft}", message.text).trim_end().to_owned();
        if message.conversation == open {
            let draft = before(&content(&self.editor));
            replace(&mut self.editor, &draft);
        } else {
            let draft = self.drafts.entry(message.conversation.clone()).or_default();
            *draft = before(draft);
        }
    }

    /// Puts the open conversation's draft aside, and takes out that of `next`.
    pub(super) fn switch(&mut self, open: &str, next: &str) {
        if !self.editor.is_empty() {
            self.drafts.insert(open.to_owned(), content(&self.editor));
        }
        replace(&mut self.editor, &self.drafts.remove(next).unwrap_or_default());
    }
}

pub(super) fn content(editor: &TextArea) -> String {
    editor.lines().join("\n")
}

pub(super) fn replace(editor: &mut TextArea, content: &str) {
    editor.clear();
    editor.insert_str(text::visible(content));
}
