//! The commands that open a diff, move in it, and comment on its lines.
//! None of them changes anything in the ruche: a comment reaches the bee only with a rework.

use std::any::Any;

use anyhow::ensure;
use crossterm::event::KeyCode;

use crate::base::language::{t, tr};
use crate::base::text;
use crate::client::mission_transfer::Changes;
use crate::model::ids::MissionId;
use crate::protocol::{CycleState, DiffScope, Right};
use crate::ui::console::command::{Action, Command, Confirmation, Scene};
use crate::ui::console::comments::{Comment, Edit};
use crate::ui::console::context::Context;
use crate::ui::console::form::{Field, Form};
use crate::ui::console::job::{Job, Next};
use crate::ui::console::pages::diff::{Diff, is_flying};
use crate::ui::console::pages::review;
use crate::ui::console::task::Task;
use crate::ui::kit::Key;

pub const SO_FAR: Command = Command::new("so-far", &[Key::Char('c')], Right::Watch, Action::Start(so_far))
    .rank(345)
    .hint("diff so far", "diff en cours")
    .help("Read what the cycle in flight has changed so far", "Lire ce que le cycle en vol a déjà changé")
    .otherwise(|_| Some(t!("That takes a cycle in flight.", "Il faut pour cela un cycle en vol.")));

pub const COMMENT: Command = Command::new(
    "comment",
    &[Key::Char('a')],
    Right::Operate,
    Action::Form(comment),
)
.rank(71)
.hint("comment", "annoter")
.help(
    "Add or edit a comment on this line or file; all of them go with the next rework",
    "Ajouter ou modifier une remarque sur la ligne ou le fichier ; toutes partent avec la prochaine reprise",
)
.when(|scene| scene.pane_as::<Diff>().is_some_and(|diff| diff.sheet.place().is_some()) && !is_step(scene))
.otherwise(|scene| {
    Some(match is_step(scene) {
        true => t!(
            "A step takes no rework; comment on its goal.",
            "Une étape ne se reprend pas ; annotez son but."
        ),
        false => t!("Move to a line of a file first.", "Placez-vous d'abord sur une ligne d'un fichier."),
    })
});

pub const REMOVE_COMMENT: Command =
    Command::new("remove-comment", &[Key::Char('x')], Right::Operate, Action::Confirm(remove_comment))
        .rank(81)
        .hint("remove comment", "retirer la remarque")
        .help("Remove the comment on this line", "Retirer la remarque de cette ligne")
        .otherwise(|_| Some(t!("This line has no comment.", "Cette ligne n'a pas de remarque.")));

pub const NEXT_FILE: Command = Command::new(
    "next-file",
    &[Key::Char('J'), Key::Code(KeyCode::Tab), Key::Code(KeyCode::Right), Key::Char(']')],
    Right::Watch,
    Action::Change(|page, cx| move_by_file(page, cx, 1)),
)
.rank(76)
.hint("file", "fichier")
.help("Go to the next file", "Aller au fichier suivant");

pub const PREVIOUS_FILE: Command = Command::new(
    "previous-file",
    &[Key::Char('K'), Key::Code(KeyCode::BackTab), Key::Code(KeyCode::Left), Key::Char('[')],
    Right::Watch,
    Action::Change(|page, cx| move_by_file(page, cx, -1)),
)
.rank(76)
.help(
    "Go to the previous file, then to the check and the report",
    "Aller au fichier précédent, puis à la vérification et au rapport",
);

pub const NEXT_HUNK: Command = Command::new(
    "next-hunk",
    &[Key::Char('h'), Key::Char('}')],
    Right::Watch,
    Action::Change(|page, cx| move_by_hunk(page, cx, false)),
)
.rank(77)
.hint("hunk", "bloc")
.help("Go to the next hunk", "Aller au bloc de changements suivant");

pub const PREVIOUS_HUNK: Command = Command::new(
    "previous-hunk",
    &[Key::Char('H'), Key::Char('{')],
    Right::Watch,
    Action::Change(|page, cx| move_by_hunk(page, cx, true)),
)
.rank(77)
.help("Go to the previous hunk", "Aller au bloc de changements précédent");

pub const FOLD: Command = Command::new(
    "fold-file",
    &[Key::Code(KeyCode::Enter), Key::Char('f')],
    Right::Watch,
    Action::Change(fold),
)
.rank(82)
.hint("fold", "replier")
.help("Open or fold this file", "Ouvrir ou replier ce fichier")
.when(|scene| {
    let has_lines = |diff: &Diff| Some(!diff.work().patch.files[diff.sheet.file()?].lines.is_empty());
    scene.pane_as().and_then(has_lines) == Some(true)
});

pub const SCOPE: Command =
    Command::new("diff-scope", &[Key::Char('v')], Right::Watch, Action::Start(change_scope))
        .rank(78)
        .hint("view", "vue")
        .help(
            "Switch between the whole diff and what changed since the last review, or the work in flight",
            "Passer du diff entier à ce qui a changé depuis la dernière relecture, ou au travail en vol",
        )
        .otherwise(|_| {
            Some(t!(
                "There is no other view until a rework has been handed in.",
                "Il n'y a pas d'autre vue tant qu'une reprise n'a pas été remise."
            ))
        });

pub const REREAD: Command = Command::new("reread", &[Key::Char('u')], Right::Watch, Action::Start(reread))
    .rank(372)
    .hint("update", "actualiser")
    .help("Read the diff again, as the work is now", "Relire le diff, tel que le travail est maintenant");

pub const SIDES: Command =
    Command::new("side-by-side", &[Key::Char('w')], Right::Watch, Action::Change(sides))
        .rank(373)
        .hint("two sides", "deux côtés")
        .help(
            "Show the old and the new side by side, or in one column",
            "Montrer l'ancien et le nouveau côte à côte, ou en une colonne",
        );

pub const LIST: Command = Command::new("file-list", &[Key::Char('z')], Right::Watch, Action::Change(list))
    .rank(374)
    .hint("zoom", "zoom")
    .help("Hide or show the list of files", "Cacher ou montrer la liste des fichiers");

pub fn open(id: MissionId, scope: DiffScope) -> Job {
    Job::task(Task::Diff(id, scope))
        .then(move |cx, changes: Changes| Next::Open(Box::new(Diff::new(cx, id, scope, changes))))
}

/// Whether a mission has handed in anything to read.
pub fn has_handed_in(cx: &Context, id: MissionId) -> bool {
    review::detail(cx, id).is_some_and(|detail| match detail.mission.cargo.has_clone() {
        true => detail.branch.is_some(),
        false => !detail.made.is_empty() || detail.mission.delivery.is_some(),
    })
}

fn so_far(scene: &Scene) -> Option<Job> {
    Some(open(
        scene.focus.cycle.filter(|cycle| cycle.state == CycleState::Running)?.mission,
        DiffScope::SoFar,
    ))
}

fn change_scope(scene: &Scene) -> Option<Job> {
    let work = scene.pane_as::<Diff>()?.work();
    let scope = match work.scope {
        DiffScope::Whole if is_flying(scene.cx, work.mission) => DiffScope::SoFar,
        DiffScope::Whole => work.was_reviewed.then_some(DiffScope::SinceReview)?,
        DiffScope::SinceReview | DiffScope::SoFar => {
            has_handed_in(scene.cx, work.mission).then_some(DiffScope::Whole)?
        }
    };
    Some(replace(work.mission, scope))
}

fn reread(scene: &Scene) -> Option<Job> {
    let work = scene.pane_as::<Diff>()?.work();
    let goes_on = work.scope == DiffScope::SoFar && is_flying(scene.cx, work.mission);
    Some(replace(work.mission, if goes_on { DiffScope::SoFar } else { DiffScope::Whole }))
}

fn replace(id: MissionId, scope: DiffScope) -> Job {
    Job::task(Task::Diff(id, scope)).then(move |cx, changes: Changes| {
        let new = Diff::new(cx, id, scope, changes);
        Next::Change(Box::new(move |page, cx| {
            let Some(page) = page.downcast_mut::<Diff>() else { return };
            // A part of a later diff would hide what came between the two.
            if scope == DiffScope::SinceReview && !page.work().is_of_the_same_hand_in(new.work()) {
                let key = cx.keys.of(REREAD.name);
                return cx.complain(t!(
                    "The work has changed; {key} reads it again.",
                    "Le travail a changé ; {key} le relit."
                ));
            }
            page.replace(cx, new);
        }))
    })
}

fn move_by_file(page: &mut dyn Any, cx: &mut Context, by: isize) -> Option<Job> {
    let sheet = &mut page.downcast_mut::<Diff>()?.sheet;
    sheet.go_to_entry(cx, sheet.entry().saturating_add_signed(by));
    None
}

fn move_by_hunk(page: &mut dyn Any, cx: &mut Context, backwards: bool) -> Option<Job> {
    if !page.downcast_mut::<Diff>()?.sheet.go_to_hunk(cx, backwards) {
        cx.say(tr("There is no other hunk that way.", "Il n'y a pas d'autre bloc dans ce sens."));
    }
    None
}

fn fold(page: &mut dyn Any, cx: &mut Context) -> Option<Job> {
    page.downcast_mut::<Diff>()?.sheet.toggle_fold(cx);
    None
}

fn sides(page: &mut dyn Any, cx: &mut Context) -> Option<Job> {
    page.downcast_mut::<Diff>()?.toggle_sides(cx);
    None
}

fn list(page: &mut dyn Any, _: &mut Context) -> Option<Job> {
    page.downcast_mut::<Diff>()?.toggle_list();
    None
}

fn is_step(scene: &Scene) -> bool {
    scene.focus.mission.is_some_and(|mission| mission.step.is_some())
}

fn at_cursor<'a>(scene: &Scene<'a>) -> Option<&'a Comment> {
    let sheet = &scene.pane_as::<Diff>()?.sheet;
    let place = sheet.place()?;
    sheet.comments.iter().find(|comment| comment.place == place)
}

fn comment(scene: &Scene) -> Option<Form> {
    let (mission, place) = (scene.focus.mission?, scene.pane_as::<Diff>()?.sheet.place()?);
    let title = format!("#{} · {}", mission.id, text::shorten_middle(&place.words(), 56));
    let hint = place.line.as_ref().map(|line| text::one_line(&line.code)).unwrap_or_default();
    let field = Field::sentence(&scene.cx.theme, tr("Comment", "Remarque"), &hint);
    let field = field.holding(at_cursor(scene).map_or("", |comment| &comment.text));
    let (mission, proposed) = (mission.id, mission.created);
    let form = Form::new(title, [field], move |[text]| {
        ensure!(
            !text.is_empty(),
            tr("write what the bee should change here", "écrivez ce que l'abeille doit changer ici")
        );
        Ok(store(Edit::Put(Comment { mission, proposed, place: place.clone(), text: text.clone() })))
    });
    Some(form.keeping_draft())
}

fn remove_comment(scene: &Scene) -> Option<Confirmation> {
    let comment = at_cursor(scene)?;
    let (place, text) = (comment.place.words(), text::shorten(&comment.text, 300));
    let question =
        t!("Remove your comment on {place}?\n\n{text}", "Retirer votre remarque sur {place} ?\n\n{text}");
    Some((question, store(Edit::Remove(vec![comment.clone()]))))
}

fn store(edit: Edit) -> Job {
    Job::task(Task::Comment(edit)).then(|cx, comments| {
        cx.comments = comments;
        Next::Stay
    })
}
