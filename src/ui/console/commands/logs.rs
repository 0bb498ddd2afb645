//! The commands of a full-screen log: finding, pausing, layout and saving.
//! A search is never limited to the lines in memory.

use std::any::Any;

use crossterm::event::KeyCode;
use serde_json::Value;

use crate::base::language::{t, tr};
use crate::protocol::{LogFind, Right, Sought};
use crate::ui::console::command::{Action, Command, Scene};
use crate::ui::console::context::{Context, fetched};
use crate::ui::console::job::{Job, Next, Work};
use crate::ui::console::task::Task;
use crate::ui::console::widgets::log;
use crate::ui::kit::Key;

const SHIFT: isize = 16;
const FURTHEST_SHIFT: usize = 8 * 1024;

pub const NEXT_ERROR: Command = Command::new(
    "next-error",
    &[Key::Char('e')],
    Right::Watch,
    Action::Change(|_, cx| next_error(cx, false)),
)
.rank(230)
.hint("error", "erreur")
.help("Go to the next error, refusal or line of standard error", "Aller à l'erreur ou au refus suivant");

pub const PREVIOUS_ERROR: Command = Command::new(
    "previous-error",
    &[Key::Char('E')],
    Right::Watch,
    Action::Change(|_, cx| next_error(cx, true)),
)
.rank(240)
.help("Go to the previous one", "Aller à l'erreur ou au refus précédent");

pub const PAUSE: Command = Command::new("pause-log", &[Key::Char(' ')], Right::Watch, Action::Change(pause))
    .rank(250)
    .hint("pause", "pause")
    .help("Hold the log still, or follow it again", "Figer le log, ou le suivre à nouveau")
    .when(|scene| scene.cx.log.as_ref().is_some_and(|window| window.live));

pub const WRAP: Command = Command::new("wrap", &[Key::Char('w')], Right::Watch, Action::Change(wrap))
    .rank(260)
    .hint("wrap", "replier")
    .help("Wrap long lines, or cut them", "Replier les longues lignes, ou les couper");

pub const FOLD: Command = Command::new("fold", &[Key::Char('f')], Right::Watch, Action::Change(fold))
    .rank(270)
    .hint("tools", "outils")
    .help("Show or fold the output of tools", "Montrer ou réduire la sortie des outils");

pub const TIMES: Command = Command::new("times", &[Key::Char('t')], Right::Watch, Action::Change(times))
    .rank(280)
    .hint("times", "heures")
    .help("Show or hide the time stamps", "Montrer ou cacher les heures");

pub const RIGHT: Command = Command::new(
    "right",
    &[Key::Code(KeyCode::Right)],
    Right::Watch,
    Action::Change(|_, cx| shift(cx, SHIFT)),
)
.rank(290)
.help("Scroll cut lines to the right", "Faire défiler les lignes coupées vers la droite")
.in_no_palette();

pub const LEFT: Command = Command::new(
    "left",
    &[Key::Code(KeyCode::Left)],
    Right::Watch,
    Action::Change(|_, cx| shift(cx, -SHIFT)),
)
.rank(300)
.help("Scroll them back", "Les faire défiler vers la gauche")
.in_no_palette();

pub const SAVE: Command =
    Command::new("save", &[Key::Char('s'), Key::Ctrl('s')], Right::Watch, Action::Start(save))
        .rank(380)
        .hint("save", "enregistrer")
        .help("Save the whole log in ~/opencomb-logs", "Enregistrer tout le log dans ~/opencomb-logs");

/// Nothing, while another search of this log is under way.
pub fn find(cx: &mut Context, sought: Sought, backwards: bool) -> Option<Job> {
    let shape = log::page_shape(cx);
    let window = cx.log.as_mut().filter(|window| !window.searching)?;
    window.searching = true;
    let log = window.log.clone();
    let find = LogFind {
        log: log.clone(),
        sought: sought.clone(),
        from: window.search_from(backwards, shape),
        backwards,
    };
    let then = move |cx: &mut Context, outcome: Result<Value, String>| {
        let Some(window) = cx.log.as_mut().filter(|window| window.log == log && window.searching) else {
            return Ok(Next::Stay);
        };
        window.searching = false;
        let (offset, went_round) = fetched::decode(outcome?)?;
        match (offset, sought) {
            (Some(offset), _) => {
                window.go_to(offset);
                if went_round {
                    say_went_round(cx);
                }
            }
            (None, Sought::Text(words)) => say_not_found(cx, &words),
            (None, Sought::Trouble) => cx.say(tr("This log holds no error.", "Ce log n'a aucune erreur.")),
        }
        Ok(Next::Stay)
    };
    Some(Job { work: Work::Task(Task::Find(find)), then: Box::new(then) })
}

pub fn say_not_found(cx: &mut Context, words: &str) {
    cx.complain(t!("“{words}” is nowhere here.", "« {words} » n'est nulle part ici."));
}

pub fn say_went_round(cx: &mut Context) {
    cx.say(tr("The search went round to the other end.", "La recherche a repris à l'autre bout."));
}

/// From a log's end, the next error is the latest one.
fn next_error(cx: &mut Context, backwards: bool) -> Option<Job> {
    let at_end = cx.log.as_ref()?.is_following();
    find(cx, Sought::Trouble, backwards || at_end)
}

fn pause(_: &mut dyn Any, cx: &mut Context) -> Option<Job> {
    let shape = log::page_shape(cx);
    match cx.log.as_mut()? {
        window if window.is_following() => window.pause(shape),
        window => window.follow(),
    }
    None
}

fn wrap(_: &mut dyn Any, cx: &mut Context) -> Option<Job> {
    cx.log_style.wrap = !cx.log_style.wrap;
    cx.log_style.shift = 0;
    None
}

fn fold(_: &mut dyn Any, cx: &mut Context) -> Option<Job> {
    cx.log_style.fold = !cx.log_style.fold;
    None
}

fn times(_: &mut dyn Any, cx: &mut Context) -> Option<Job> {
    cx.log_style.times = !cx.log_style.times;
    None
}

fn shift(cx: &mut Context, columns: isize) -> Option<Job> {
    cx.log_style.shift = cx.log_style.shift.saturating_add_signed(columns).min(FURTHEST_SHIFT);
    None
}

fn save(scene: &Scene) -> Option<Job> {
    Some(Job::task(Task::SaveLog(scene.focus.log.clone()?)).then(|cx, path: String| {
        let host = &cx.welcome.host;
        cx.say(t!(
            "The log is saved as {path}, on {host}.",
            "Le log est enregistré dans {path}, sur {host}."
        ));
        Next::Stay
    }))
}
