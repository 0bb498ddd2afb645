//! Carries out a command, and the steps that are the same for every pane.
//! Only a key, a click or the palette gets here: a paste or a message from the supervisor never does.

pub mod navigation;
mod palette;
pub mod picking;
mod reading;

use std::any::Any;

use crossterm::event::KeyEvent;

use super::command::{Action, Command, Motion, Step};
use super::commands::{batch, general};
use super::context::{ClickTarget, Hosting};
use super::event::{Effect, Exit};
use super::layers::Layer;
use super::pages::help::{self, Help};
use super::prompt::{PaletteEntry, Prompt, PromptKind, Selection};
use super::state::Console;
use super::tabs;
use crate::base::language::{t, tr};
use crate::ui::kit::Mouse;

const ROWS_A_NOTCH: isize = 3;

/// The caller has checked the command's right.
pub fn run(console: &mut Console, command: Command) -> Vec<Effect> {
    let scene = console.scene();
    let command = batch::for_marks(command, &scene);
    if !command.applies(&scene) {
        let refusal = command.refusal(&scene);
        console.cx.complain(refusal);
        return Vec::new();
    }
    if command.needs_reading && !scene.pane.has_been_read(scene.cx) {
        console.cx.complain(tr("There is more to read first.", "Il reste du texte à lire d'abord."));
        return step(console, Step::Move(Motion::Pages(1)));
    }
    if command.closes_pages {
        console.layers.close_all();
    }
    let action =
        if let Action::Pick(pick) = command.action { pick(&console.scene()) } else { command.action };
    match action {
        Action::Step(which) => step(console, which),
        action => {
            let started = perform(console, action);
            if command.leaves_page && started.is_some() {
                navigation::back(console);
            }
            Vec::from_iter(started)
        }
    }
}

/// A key that no command has is for the text field that has the keyboard, if one does.
pub fn type_in_dialog(console: &mut Console, key: KeyEvent) -> Vec<Effect> {
    if let Some(Layer::Prompt(prompt)) = console.layers.top_mut() {
        prompt.press(key);
        return Vec::from_iter(picking::follow_typed_path(console));
    }
    let sends = console.layers.form_mut().is_some_and(|form| form.press(key));
    if sends { step(console, Step::Submit) } else { Vec::new() }
}

/// A click picks a row or a tab, and a second one opens the row. No click confirms or approves anything.
pub fn point(console: &mut Console, mouse: Mouse) -> Vec<Effect> {
    if console.layers.has_dialog() {
        return Vec::new();
    }
    console.cx.notice = None;
    let on_tab = console.layers.is_empty();
    let at = match mouse {
        Mouse::Wheel(notches) => {
            let rows = if on_tab { notches } else { notches * ROWS_A_NOTCH };
            return step(console, Step::Move(Motion::Rows(rows)));
        }
        Mouse::Click(x, y) => ratatui::layout::Position { x, y },
    };
    let target =
        console.cx.targets.borrow().iter().find(|(area, _)| area.contains(at)).map(|hit| hit.1.clone());
    match target {
        Some(ClickTarget::Tab(place)) => return navigation::go_to(console, tabs::ALL[place].id),
        Some(ClickTarget::Row(id)) if on_tab => {
            if console.listing().picked_id().as_ref() == Some(&id) {
                return run(console, general::OPEN);
            }
            navigation::list(console).picked = Some(id);
        }
        Some(ClickTarget::Entry(entry)) => {
            let viewer = console.layers.page_mut().and_then(|open| open.page.viewer());
            viewer.into_iter().for_each(|viewer| viewer.pick(&console.cx, entry));
        }
        Some(ClickTarget::Row(_)) | None => {}
    }
    Vec::new()
}

fn perform(console: &mut Console, action: Action) -> Option<Effect> {
    match action {
        Action::Step(_) => {}
        Action::Open(page) => {
            let page = page(&console.scene())?;
            console.open_page(page);
        }
        Action::Form(form) => {
            let form = form(&console.scene())?;
            console.layers.open_form(form);
        }
        Action::Confirm(confirmation) => {
            let (question, job) = confirmation(&console.scene())?;
            console.layers.open_dialog(Layer::Confirm { question, job });
        }
        Action::Start(job) => {
            let job = job(&console.scene())?;
            return Some(console.start(job));
        }
        Action::Pick(pick) => {
            let action = pick(&console.scene());
            return perform(console, action);
        }
        Action::Change(change) => {
            let pane: &mut dyn Any = match console.layers.page_mut() {
                Some(open) => &mut *open.page,
                None => console.tabs.current_mut(),
            };
            let job = change(pane, &mut console.cx)?;
            return Some(console.start(job));
        }
    }
    None
}

pub fn step(console: &mut Console, step: Step) -> Vec<Effect> {
    match step {
        Step::Move(motion) if console.layers.is_empty() => return navigation::move_pick(console, motion),
        Step::Move(motion) => reading::scroll(console, motion),
        Step::GoTo(tab) => return navigation::go_to(console, tab),
        Step::NextTab(by) => return navigation::go_to(console, console.tabs.neighbour(by)),
        Step::NextHost => return vec![Effect::ShowHost(None)],
        Step::OpenRow if let Some(row) = console.pane().elsewhere(&console.cx) => {
            return vec![Effect::ShowHost(Some(row))];
        }
        Step::OpenRow => {
            navigation::pin(console);
            console.pane().open(&console.cx).into_iter().for_each(|page| console.open_page(page));
        }
        Step::Describe => {
            console.tabs.current().details(&console.cx).into_iter().for_each(|page| console.open_page(page))
        }
        Step::Back => navigation::back(console),
        Step::Help if console.keyboard() == help::ID => navigation::back(console),
        Step::Help => show_help(console),
        Step::Palette => {
            navigation::pin(console);
            prompt(console, PromptKind::Palette(palette::entries(console)), "");
        }
        Step::Filter => {
            let filter = navigation::list(console).filter.clone();
            prompt(console, PromptKind::Filter, &filter);
        }
        Step::Sort => navigation::sort_by_next(console),
        Step::ReverseSort => navigation::reverse(console),
        Step::Mark => navigation::mark(console),
        Step::MarkAll => navigation::mark_all(console),
        Step::Search => prompt(console, PromptKind::Search, ""),
        Step::NextMatch { backwards } => return Vec::from_iter(reading::next_match(console, backwards)),
        Step::Copy => return Vec::from_iter(reading::copy(console)),
        Step::NextField(by) => console.layers.form_mut().into_iter().for_each(|form| form.step(by)),
        Step::EditField => {
            return Vec::from_iter(
                console.layers.form().map(|form| Effect::EditField(form.focused().content())),
            );
        }
        Step::OpenPicker => return Vec::from_iter(picking::open(console)),
        Step::MoreFields => console.layers.form_mut().into_iter().for_each(|form| form.unfold()),
        Step::OpenInEditor => return Vec::from_iter(reading::open_in_editor(console)),
        Step::Suspend => return vec![Effect::Suspend],
        Step::Submit => return Vec::from_iter(submit(console)),
        Step::Choose(by) => return choose(console, by),
        Step::Accept => return accept(console),
        Step::Yes => {
            if let Some(Layer::Confirm { job, .. }) = console.layers.pop() {
                return vec![console.start(job)];
            }
        }
        Step::Quit if console.cx.hosting == Hosting::Hosted && console.cx.connected => {
            console.layers.open_dialog(Layer::Quit)
        }
        Step::Quit => return vec![Effect::Exit(Exit::Leave)],
        Step::Exit(exit) => return vec![Effect::Exit(exit)],
    }
    Vec::new()
}

fn prompt(console: &mut Console, kind: PromptKind, content: &str) {
    console.layers.open_dialog(Layer::Prompt(Prompt::new(&console.cx.theme, kind, content)));
}

fn show_help(console: &mut Console) {
    let about = console.keyboard();
    let entries = console.keymap.of(about).map(|binding| help::Entry {
        command: binding.command,
        keys: binding.keys.clone(),
        works_anywhere: binding.works_anywhere(),
    });
    console.open_page(Box::new(Help { about, entries: entries.collect() }));
}

fn submit(console: &mut Console) -> Option<Effect> {
    let job = console.layers.form_mut()?.submit()?;
    let effect = console.start(job);
    let form = console.layers.form_mut()?;
    match effect {
        Effect::Call(ticket, _) | Effect::Start(ticket, _) if !form.closes_at_once => {
            form.sent = Some(ticket)
        }
        _ => navigation::back(console),
    }
    Some(effect)
}

fn choose(console: &mut Console, by: isize) -> Vec<Effect> {
    match console.layers.top_mut() {
        Some(Layer::Prompt(Prompt { kind: PromptKind::Filter, .. })) => {
            return navigation::move_pick(console, Motion::Rows(by));
        }
        Some(Layer::Prompt(prompt)) => {
            let count = prompt.matches().len().max(1) as isize;
            prompt.chosen = (prompt.chosen as isize + by).rem_euclid(count) as usize;
        }
        _ => {}
    }
    Vec::new()
}

fn accept(console: &mut Console) -> Vec<Effect> {
    if let Some(Layer::Prompt(Prompt { kind: PromptKind::Picker(_), .. })) = console.layers.top() {
        return Vec::from_iter(picking::accept(console));
    }
    let Some(Layer::Prompt(prompt)) = console.layers.pop() else { return Vec::new() };
    match (&prompt.kind, prompt.matches().get(prompt.chosen)) {
        (PromptKind::Filter | PromptKind::Picker(_), _) => Vec::new(),
        (PromptKind::Search, _) => Vec::from_iter(reading::search(console, prompt.text())),
        (PromptKind::Palette(_), Some(entry)) => select(console, entry),
        (PromptKind::Palette(_), None) => {
            let typed = prompt.text();
            console.cx.complain(t!(
                "No command here matches “{typed}”.",
                "Aucune commande d'ici ne répond à « {typed} »."
            ));
            Vec::new()
        }
    }
}

fn select(console: &mut Console, entry: &PaletteEntry) -> Vec<Effect> {
    match entry.selection.clone() {
        Selection::Run(command) => run(console, command),
        Selection::Pick(tab, id) => {
            let effects = navigation::go_to(console, tab);
            let list = navigation::list(console);
            list.picked = Some(id);
            list.filter.clear();
            effects
        }
        Selection::Value(_) | Selection::Folder(_) => Vec::new(),
        Selection::Prefer(choice) => {
            console.prefer(choice);
            console.cx.say(&entry.name);
            vec![Effect::Remember(choice)]
        }
    }
}
