//! The keys of an alert's next steps, and the lines that offer them.
//! A key is shown only to a user who may press it.

use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::alert_steps::{self, Slot};
use crate::base::language::t;
use crate::model::next_step;
use crate::protocol::{Alert, Right};
use crate::ui::console::command::{Action, Command, Scene};
use crate::ui::console::context::Context;
use crate::ui::console::widgets::parts;
use crate::ui::kit::Key;

/// Its right is the least that any of its steps needs.
macro_rules! key {
    ($slot:ident, $name:literal, $key:literal, $right:ident, $english:literal, $french:literal) => {
        Command::new(
            $name,
            &[Key::Char($key)],
            Right::$right,
            Action::Pick(|scene| action(scene, Slot::$slot)),
        )
        .rank(121 + Slot::$slot as u16)
        .help($english, $french)
        .when(|scene| step(scene, Slot::$slot).is_some_and(|step| step.applies(scene)))
        .otherwise(|scene| refusal(scene, Slot::$slot))
        .named(|scene| Some(($name, step(scene, Slot::$slot)?.help.get())))
    };
}

/// In the order of the slots.
#[rustfmt::skip]
pub const ALL: [Command; 9] = [
    key!(Log, "alert-log", 'l', Watch, "Read the log that the alert is about", "Lire le log dont parle l'alerte"),
    key!(Open, "alert-open", 'o', Watch, "Open what the alert says to read", "Ouvrir ce que l'alerte dit de lire"),
    key!(Horizon, "alert-horizon", 'h', Watch, "Read the Horizon of its bee", "Lire l'Horizon de son abeille"),
    key!(Edit, "alert-edit", 'e', Operate, "Change what the alert is about", "Modifier ce dont parle l'alerte"),
    key!(Key, "alert-key", 'K', Operate, "Replace the key that was refused", "Remplacer la clé refusée"),
    key!(Phare, "alert-phare", 'p', Operate, "Send its bee a Phare", "Envoyer un Phare à son abeille"),
    key!(Undo, "alert-undo", 'u', Operate, "Take back a damaged memory or Phare", "Retirer une mémoire ou un Phare abîmés"),
    key!(Stop, "alert-stop", 'x', Operate, "Stop its schedule, or remove old logs", "Arrêter son horaire, ou supprimer de vieux logs"),
    key!(Retry, "alert-retry", 'R', Intervene, "Resume, retry, restart or check again", "Relancer, redémarrer ou revérifier"),
];

fn step(scene: &Scene, slot: Slot) -> Option<Command> {
    let steps = alert_steps::of(scene.cx, scene.focus.alert?);
    steps.into_iter().find(|(its_slot, _)| *its_slot == slot).map(|(_, step)| step)
}

fn action(scene: &Scene, slot: Slot) -> Action {
    step(scene, slot).map_or(Action::Start(|_| None), |step| step.action)
}

fn refusal(scene: &Scene, slot: Slot) -> Option<String> {
    Some(match step(scene, slot) {
        Some(step) => step.refusal(scene),
        None => t!("That key is no step of this alert.", "Cette touche n'est pas une étape de cette alerte."),
    })
}

fn key_of(cx: &Context, slot: Slot) -> String {
    cx.keys.of(ALL[slot as usize].name)
}

/// `sentence`, with a key in the place of each command that this user has one for.
pub fn in_sentence(cx: &Context, sentence: &str) -> String {
    next_step::commands(sentence).fold(sentence.to_owned(), |sentence, named| {
        match named.verb.map(alert_steps::of_verb).filter(|(_, step)| cx.may(step.right)) {
            Some((slot, _)) => {
                sentence.replace(&format!("`{}`", named.line), &format!("[{}]", key_of(cx, slot)))
            }
            None => sentence,
        }
    })
}

/// Each step, after its key. `also` is one more.
pub fn lines(cx: &Context, alert: &Alert, also: Option<Command>, width: u16) -> Vec<Line<'static>> {
    let steps = alert_steps::of(cx, alert).into_iter().map(|(slot, step)| (key_of(cx, slot), step));
    let also = also.filter(|also| cx.may(also.right)).map(|also| (cx.keys.of(also.name), also));
    let rows = |(key, step): (String, Command)| {
        let key = Span::styled(format!("{:>10} ", format!("[{key}]")), cx.theme.accent);
        parts::hanging(key, step.help.get(), width, Style::new())
    };
    steps.chain(also).flat_map(rows).collect()
}
