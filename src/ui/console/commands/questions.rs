//! The commands that read and answer a bee's question.
//! An answer goes only to the question that is on screen.

use crossterm::event::KeyCode;

use super::proposals;
use crate::base::language::{t, tr};
use crate::model::ids::QuestionId;
use crate::protocol::{QuestionAnswer, Right};
use crate::ui::console::command::{Action, Command, Scene};
use crate::ui::console::form::{Field, Form};
use crate::ui::console::job::Job;
use crate::ui::console::pages::question::QuestionPage;
use crate::ui::console::pane::Page;
use crate::ui::kit::Key;

pub const READ_NEXT: Command =
    Command::new("question", &[Key::Char('a')], Right::Watch, Action::Open(oldest))
        .rank(50)
        .hint("question", "question")
        .help(
            "Read the oldest question that waits for an answer",
            "Lire la plus ancienne question sans réponse",
        )
        .when(|scene| !scene.cx.live.questions.is_empty())
        .otherwise(review_instead)
        .in_every_palette();

pub const ANSWER: Command = Command::new(
    "answer",
    &[Key::Char('a'), Key::Code(KeyCode::Enter)],
    Right::Operate,
    Action::Form(answer),
)
.rank(60)
.hint("answer", "répondre")
.help("Answer the question", "Répondre à la question")
.when(|scene| open_question(scene).is_some());

fn oldest(scene: &Scene) -> Option<Box<dyn Page>> {
    Some(Box::new(QuestionPage::new(scene.cx.live.questions.first()?)))
}

/// Its key approves on another page, and is often pressed for that.
fn review_instead(scene: &Scene) -> Option<String> {
    let review = proposals::REVIEW_NEXT;
    review.applies(scene).then(|| {
        t!(
            "No question waits. To approve a mission, first read it: {}.",
            "Aucune question n'attend. Pour approuver une mission, lisez-la d'abord : {}.",
            scene.cx.keys.of(review.name)
        )
    })
}

fn open_question(scene: &Scene) -> Option<QuestionId> {
    scene.pane_as::<QuestionPage>().filter(|page| page.is_open(scene.cx)).map(|page| page.question)
}

fn answer(scene: &Scene) -> Option<Form> {
    let id = open_question(scene)?;
    let hint = tr("The bee gets it at its next step.", "L'abeille la reçoit à son prochain pas.");
    let field = Field::sentence(&scene.cx.theme, tr("Answer", "Réponse"), hint);
    let form =
        Form::new(t!("Answer question {id}", "Répondre à la question {id}"), [field], move |[text]| {
            let job = Job::call(QuestionAnswer { id, text: text.clone() });
            Ok(job.settling(t!("Question {id} is answered.", "La question {id} a sa réponse.")))
        });
    Some(form.keeping_draft())
}
