//! A bee's question, with where its text comes from.
//! It never offers to answer one that has been settled since it opened.

use crate::base::language::t;
use crate::model::ids::QuestionId;
use crate::protocol::Question;
use crate::ui::console::context::Context;
use crate::ui::console::document::{Document, Tone};
use crate::ui::console::pane::{Body, Page, Pane, PaneId};

pub const ID: PaneId = PaneId::new("Question", "Question");

pub struct QuestionPage {
    pub question: QuestionId,
    document: Document,
}

impl QuestionPage {
    pub fn new(question: &Question) -> Self {
        let Question { id, bee, mission, text, teinte, .. } = question;
        let mut document = Document::default();
        let origin =
            if teinte.is_public() { t!(". It is {}", ". Elle {}", teinte.trace()) } else { String::new() };
        document.add(
            Tone::Quiet,
            &t!(
                "{bee} asks this for mission {mission}{origin}.\n",
                "{bee} pose cette question pour la mission {mission}{origin}.\n"
            ),
        );
        document.add(Tone::Plain, text);
        Self { question: *id, document }
    }

    pub fn is_open(&self, cx: &Context) -> bool {
        cx.live.questions.iter().any(|open| open.id == self.question)
    }
}

impl Pane for QuestionPage {
    fn id(&self) -> PaneId {
        ID
    }
}

impl Page for QuestionPage {
    fn title(&self, cx: &Context) -> String {
        let id = self.question;
        match self.is_open(cx) {
            true => format!("Question {id}"),
            false => t!(
                "Question {id} · no longer waits for an answer",
                "Question {id} · n'attend plus de réponse"
            ),
        }
    }

    fn body(&self, _: &Context, _: u16) -> Body<'_> {
        Body::Document(&self.document)
    }
}
