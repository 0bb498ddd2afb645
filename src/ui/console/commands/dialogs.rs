//! The commands of forms, prompts and confirmations.
//! In a dialog with a text field, none has a key that types a character.

use crossterm::event::KeyCode;

use super::terminal;
use crate::base::language::t;
use crate::protocol::Right;
use crate::ui::console::command::{Action, Command, PaneCommands, Scene, Step};
use crate::ui::console::event::Exit;
use crate::ui::console::form::{Field, Form};
use crate::ui::console::pane::PaneId;
use crate::ui::console::picker::Source;
use crate::ui::kit::Key;

pub const FORM: PaneId = PaneId::new("Form", "Formulaire");
pub const PROMPT: PaneId = PaneId::new("Prompt", "Saisie");
pub const CONFIRM: PaneId = PaneId::new("Confirm", "Confirmer");
pub const QUIT: PaneId = PaneId::new("Quit", "Quitter");

pub const ALL: &[PaneCommands] = &[
    PaneCommands(FORM, &[SEND, NEXT_FIELD, PREVIOUS_FIELD, PICK, EDIT_FIELD, MORE_FIELDS, CLOSE]),
    PaneCommands(PROMPT, &[ACCEPT, NEXT_CHOICE, PREVIOUS_CHOICE, CLOSE]),
    PaneCommands(CONFIRM, &[YES, CANCEL, terminal::SUSPEND]),
    PaneCommands(QUIT, &[LEAVE_RUNNING, STOP_SUPERVISOR, CANCEL, terminal::SUSPEND]),
];

const SEND: Command = Command::new("send", &[Key::Ctrl('s')], Right::Watch, Action::Step(Step::Submit))
    .rank(640)
    .hint("send", "envoyer")
    .help(
        "Send the form; Enter does too, in a last field of one line",
        "Envoyer le formulaire ; Entrée aussi, dans un dernier champ d'une ligne",
    );

const NEXT_FIELD: Command =
    Command::new("next-field", &[Key::Code(KeyCode::Tab)], Right::Watch, Action::Step(Step::NextField(1)))
        .rank(650)
        .hint("next field", "champ suivant")
        .help("Go to the next field", "Aller au champ suivant")
        .when(has_several_fields);

const PREVIOUS_FIELD: Command = Command::new(
    "previous-field",
    &[Key::Code(KeyCode::BackTab)],
    Right::Watch,
    Action::Step(Step::NextField(-1)),
)
.rank(660)
.help("Go to the previous field", "Aller au champ précédent")
.when(has_several_fields);

const PICK: Command = Command::new("pick", &[Key::Ctrl('o')], Right::Watch, Action::Step(Step::OpenPicker))
    .rank(662)
    .hint("pick", "choisir")
    .help(
        "Pick the field's bee, project, secret or file from a list",
        "Choisir dans une liste l'abeille, le projet, le secret ou le fichier",
    )
    .when(|scene| field(scene).is_some_and(|field| field.has_list() && !is_barred(scene, field)))
    .otherwise(|scene| {
        is_barred(scene, field(scene)?).then(|| {
            t!(
                "This account has no shell, and so cannot browse the host's files.",
                "Ce compte n'a pas de shell : il ne peut parcourir les fichiers de l'hôte."
            )
        })
    });

/// In a field, Ctrl-E goes to the end of the line.
const EDIT_FIELD: Command =
    Command::new("edit-field", &[Key::Ctrl('g')], Right::Watch, Action::Step(Step::EditField))
        .rank(664)
        .hint("editor", "éditeur")
        .help("Write a field of several lines in $EDITOR", "Écrire un champ de plusieurs lignes dans $EDITOR")
        .when(|scene| scene.cx.has_shell && field(scene).is_some_and(Field::is_long))
        .otherwise(terminal::no_editor);

pub const MORE_FIELDS: Command =
    Command::new("more-fields", &[Key::Ctrl('t')], Right::Watch, Action::Step(Step::MoreFields))
        .rank(666)
        .help("Show the form's other fields", "Montrer les autres champs du formulaire")
        .when(|scene| scene.form.is_some_and(|form| !form.folded().is_empty()));

const ACCEPT: Command =
    Command::new("accept", &[Key::Code(KeyCode::Enter)], Right::Watch, Action::Step(Step::Accept))
        .rank(670)
        .hint("go", "valider")
        .help(
            "Run the command, search, or keep the filter",
            "Lancer la commande, chercher, ou garder le filtre",
        );

const NEXT_CHOICE: Command = Command::new(
    "next-choice",
    &[Key::Code(KeyCode::Down), Key::Code(KeyCode::Tab), Key::Ctrl('n')],
    Right::Watch,
    Action::Step(Step::Choose(1)),
)
.rank(680)
.help("Choose the next command or row", "Choisir la commande ou la ligne suivante");

const PREVIOUS_CHOICE: Command = Command::new(
    "previous-choice",
    &[Key::Code(KeyCode::Up), Key::Code(KeyCode::BackTab), Key::Ctrl('p')],
    Right::Watch,
    Action::Step(Step::Choose(-1)),
)
.rank(690)
.help("Choose the previous one", "Choisir la précédente");

const CLOSE: Command =
    Command::new("close", &[Key::Code(KeyCode::Esc), Key::Ctrl('c')], Right::Watch, Action::Step(Step::Back))
        .rank(700)
        .hint("close", "fermer")
        .help(
            "Close it; a mission or Phare is kept as a draft",
            "Fermer ; une mission ou un Phare reste en brouillon",
        );

const YES: Command = Command::new("yes", &[Key::Char('y')], Right::Watch, Action::Step(Step::Yes))
    .rank(710)
    .hint("yes", "oui")
    .help("Confirm", "Confirmer");

const LEAVE_RUNNING: Command = Command::new(
    "leave-running",
    &[Key::Char('l'), Key::Code(KeyCode::Enter)],
    Right::Watch,
    Action::Step(Step::Exit(Exit::Leave)),
)
.rank(720)
.hint("leave it running", "le laisser tourner")
.help("Quit, and leave the supervisor running", "Quitter, et laisser tourner le superviseur");

const STOP_SUPERVISOR: Command = Command::new(
    "stop-supervisor",
    &[Key::Char('s')],
    Right::Watch,
    Action::Step(Step::Exit(Exit::StopSupervisor)),
)
.rank(730)
.hint("stop it", "l'arrêter")
.help("Quit, and stop the supervisor", "Quitter, et arrêter le superviseur");

const CANCEL: Command = Command::new(
    "cancel",
    &[Key::Code(KeyCode::Esc), Key::Char('n'), Key::Ctrl('c')],
    Right::Watch,
    Action::Step(Step::Back),
)
.rank(740)
.hint("cancel", "annuler")
.help("Cancel", "Annuler");

fn has_several_fields(scene: &Scene) -> bool {
    scene.form.is_some_and(|form| form.shown().len() > 1)
}

/// Nothing once the form is sent, since its answer may close it.
fn field<'a>(scene: &Scene<'a>) -> Option<&'a Field> {
    scene.form.filter(|form| form.sent.is_none()).map(Form::focused)
}

fn is_barred(scene: &Scene, field: &Field) -> bool {
    !scene.cx.has_shell && matches!(field.picker, Some((Source::Files, _)))
}
