//! The command palette: what this role can do here, where it can go, and its own settings.

use clap::ValueEnum;

use super::{act, all_paused, applies, is_held, travel};
use crate::base::language::{Language, t, tr};
use crate::base::theme_name::ThemeName;
use crate::ui::console::event::Effect;
use crate::ui::console::keys::{Action, Binding, TABLE};
use crate::ui::console::layer::Layer;
use crate::ui::console::pane::Pane;
use crate::ui::console::prompt::{Asks, Command, Deed, Prompt};
use crate::ui::console::state::State;
use crate::ui::kit::Choice;

/// These need no row, so the palette offers them in every pane.
const ANYWHERE: [Action; 12] = {
    use Action::*;
    [
        ReviewNext,
        NextQuestion,
        NewMission,
        NewPhare,
        NewBee,
        NewCell,
        SetKey,
        PauseAll,
        ShowMergedLog,
        ShowNectar,
        ShowJournal,
        Quit,
    ]
};

pub fn open(state: &mut State) {
    travel::pin(state);
    let offered = |binding: &&Binding| {
        let reachable = binding.panes.contains(&state.pane()) || ANYWHERE.contains(&binding.action);
        let worth_a_name = !matches!(
            binding.action,
            Action::Move(_) | Action::NextTab(_) | Action::Shift(_) | Action::Back | Action::Palette
        );
        reachable
            && worth_a_name
            && binding.name != "interrupt"
            && state.may(binding.right)
            && applies(state, binding.action)
    };
    let actions = TABLE.iter().filter(offered).map(|binding| {
        let (name, about) = naming(state, binding);
        let key = state.keys.keys(binding).first().filter(|_| binding.panes.contains(&state.pane()));
        Command {
            name: name.to_owned(),
            about: about.to_owned(),
            key: key.map(ToString::to_string).unwrap_or_default(),
            deed: Deed::Act(binding.action),
        }
    });
    let commands = actions.chain(rows(state)).chain(settings(state)).collect();
    state.open(Layer::Prompt(Prompt::new(&state.theme, Asks::Command(commands), "")));
}

/// A key may switch both ways, but a word that is typed must never find its opposite.
fn naming(state: &State, binding: &Binding) -> (&'static str, &'static str) {
    match binding.action {
        Action::Pause if state.bee().is_some_and(is_held) => {
            ("resume", tr("Let the bee fly again", "Laisser l'abeille voler à nouveau"))
        }
        Action::Pause => {
            ("pause", tr("Let the bee start no new cycle", "Ne laisser l'abeille commencer aucun cycle"))
        }
        Action::PauseAll if all_paused(state) => {
            ("resume-all", tr("Let every bee fly again", "Laisser toutes les abeilles voler à nouveau"))
        }
        Action::PauseAll => {
            ("pause-all", tr("Let no bee start a new cycle", "Ne laisser aucune abeille commencer un cycle"))
        }
        Action::ToggleCell if state.cell().is_some_and(|cell| !cell.enabled) => {
            ("enable", tr("Let the employee back, through sudo", "Laisser revenir l'employé, par sudo"))
        }
        _ => (binding.name, binding.help.get()),
    }
}

pub fn run(state: &mut State, prompt: &Prompt) -> Option<Effect> {
    let Some(command) = prompt.matches().get(prompt.chosen).copied() else {
        state.complain(t!(
            "No command here matches “{}”.",
            "Aucune commande d'ici ne répond à « {} ».",
            prompt.text()
        ));
        return None;
    };
    match command.deed.clone() {
        Deed::Act(action) => {
            // The journal opens only over a tab.
            state.layers.retain(|_| action != Action::ShowJournal);
            act(state, action)
        }
        Deed::Pick(tab, id) => {
            state.go_to(tab);
            let list = state.lists.change(tab);
            (list.picked, list.filter) = (Some(id), String::new());
            None
        }
        Deed::Prefer(choice) => {
            state.preferences.choose(choice);
            state.preferences.language.speak();
            state.theme = state.preferences.styles().unwrap_or(state.theme);
            state.say(command.name.clone());
            Some(Effect::Remember(choice))
        }
    }
}

fn rows(state: &State) -> impl Iterator<Item = Command> {
    let go = |noun: &str, tab, name: &str, about: &str| Command {
        name: format!("{noun} {name}"),
        about: about.to_owned(),
        key: String::new(),
        deed: Deed::Pick(tab, name.to_owned()),
    };
    let live = &state.live;
    let bees = live.bees.iter().map(move |bee| go("bee", Pane::Bees, &bee.name, &bee.settings.about));
    let cells =
        live.cells.iter().map(move |cell| go("employee", Pane::Employees, &cell.name, &cell.full_name));
    bees.chain(cells).chain(
        live.swarmlets.iter().map(move |one| go("swarmlet", Pane::Swarmlets, &one.name, &one.terms.about)),
    )
}

fn settings(state: &State) -> impl Iterator<Item = Command> {
    let themes = ThemeName::value_variants().iter().map(|theme| {
        (format!("theme {theme}"), tr("Change the colours", "Changer les couleurs"), Choice::Theme(*theme))
    });
    let languages = [
        (Language::En, "English"),
        (Language::Fr, "Français"),
        (Language::Auto, tr("The locale's language", "La langue du système")),
    ]
    .map(|(language, about)| (format!("language {language}"), about, Choice::Language(language)));
    let mouse = match state.preferences.mouse {
        false => {
            ("mouse on", tr("Click and scroll", "Cliquer et faire défiler à la souris"), Choice::Mouse(true))
        }
        true => (
            "mouse off",
            tr("Leave the mouse to the terminal", "Laisser la souris au terminal"),
            Choice::Mouse(false),
        ),
    };
    let bell = match state.preferences.quiet {
        false => (
            "quiet on",
            tr("No bell and no notification", "Ni sonnerie ni notification"),
            Choice::Quiet(true),
        ),
        true => (
            "quiet off",
            tr("Ring when something arrives", "Sonner quand quelque chose arrive"),
            Choice::Quiet(false),
        ),
    };
    let switches = [mouse, bell].map(|(name, about, choice)| (name.to_owned(), about, choice));
    let command = |(name, about, choice): (String, &str, Choice)| Command {
        name,
        about: about.to_owned(),
        key: String::new(),
        deed: Deed::Prefer(choice),
    };
    themes.chain(languages).chain(switches).map(command)
}
