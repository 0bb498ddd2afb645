//! The answers that the employee is giving to their AI's questions.
//! They are kept until the Gateway has taken them.

use std::collections::BTreeSet;

use tui_textarea::TextArea;

use super::composer::content;
use crate::base::language::tr;
use crate::cell::gateway::{Question, Questions};
use crate::ui::kit::{Theme, widgets};

pub(super) struct Answers {
    /// Holds what was opened, so that an answer can never land on another question.
    pub asked: Questions,
    /// Which question is on screen.
    pub step: usize,
    drafts: Vec<Draft>,
}

pub(super) struct Draft {
    pub highlighted: usize,
    pub ticked: BTreeSet<usize>,
    pub editor: TextArea<'static>,
}

impl Answers {
    pub(super) fn new(asked: Questions, theme: &Theme) -> Self {
        let draft = |question: &Question| {
            let hint = if question.choices.is_empty() {
                tr("Type your answer", "Tapez votre réponse")
            } else {
                tr("Or type an answer of your own", "Ou tapez votre propre réponse")
            };
            let mut editor = widgets::editor(theme, hint);
            if question.is_secret {
                editor.set_mask_char('•');
            }
            Draft { highlighted: 0, ticked: BTreeSet::new(), editor }
        };
        Self { drafts: asked.list.iter().map(draft).collect(), asked, step: 0 }
    }

    pub(super) fn question(&self) -> &Question {
        &self.asked.list[self.step]
    }

    pub(super) fn draft(&self) -> &Draft {
        &self.drafts[self.step]
    }

    pub(super) fn editor(&mut self) -> Option<&mut TextArea<'static>> {
        self.question().takes_text.then_some(&mut self.drafts[self.step].editor)
    }

    pub(super) fn highlight(&mut self, by: isize) {
        let last = self.question().choices.len().saturating_sub(1);
        let draft = &mut self.drafts[self.step];
        draft.highlighted = draft.highlighted.saturating_add_signed(by).min(last);
    }

    pub(super) fn tick(&mut self) {
        let Draft { highlighted, ticked, .. } = &mut self.drafts[self.step];
        if !ticked.remove(highlighted) {
            ticked.insert(*highlighted);
        }
    }

    pub(super) fn has_answer(&self) -> bool {
        !self.draft().answer(self.question()).is_empty()
    }

    /// Goes on to the next question. After the last, gives every answer.
    pub(super) fn accept(&mut self) -> Option<Vec<Vec<String>>> {
        if self.step + 1 < self.drafts.len() {
            self.step += 1;
            return None;
        }
        Some(
            self.drafts
                .iter()
                .zip(&self.asked.list)
                .map(|(draft, question)| draft.answer(question))
                .collect(),
        )
    }
}

impl Draft {
    pub(super) fn typed(&self) -> Option<String> {
        Some(content(&self.editor).trim().to_owned()).filter(|typed| !typed.is_empty())
    }

    /// What is ticked and what is typed; with neither, the highlighted choice.
    fn answer(&self, question: &Question) -> Vec<String> {
        let label = |at: &usize| question.choices.get(*at).map(|choice| choice.label.clone());
        let given: Vec<_> = self.ticked.iter().filter_map(label).chain(self.typed()).collect();
        if given.is_empty() { Vec::from_iter(label(&self.highlighted)) } else { given }
    }
}
