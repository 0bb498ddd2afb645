//! Opens a field's picker, walks through folders in it, and fills the field with what is picked.
//! It never reads the disk: a task lists each folder.

use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use crate::base::language::{t, tr};
use crate::base::text;
use crate::protocol::{CoffreList, Secret};
use crate::ui::console::context::fetched;
use crate::ui::console::event::{Effect, Ticket};
use crate::ui::console::form::Value;
use crate::ui::console::layers::Layer;
use crate::ui::console::paths;
use crate::ui::console::picker::{Fill, Folder, MOST_FILES, Source};
use crate::ui::console::prompt::{PaletteEntry, Picker, Prompt, PromptKind, Selection};
use crate::ui::console::state::Console;
use crate::ui::console::task::Task;

/// The caller has checked that this account may have the field's list.
pub fn open(console: &mut Console) -> Option<Effect> {
    let field = console.layers.form()?.focused();
    let (source, fill) = match (&field.picker, &field.value) {
        (Some(picker), _) => picker.clone(),
        (None, Value::Choice { options, .. }) => {
            (Source::Names(options.iter().map(|name| (name.clone(), String::new())).collect()), Fill::Replace)
        }
        (None, _) => return None,
    };
    let (mut picker, content) =
        (Picker { title: field.label.to_owned(), ..Picker::default() }, field.content());
    let effect = match source {
        Source::Names(names) => {
            picker.entries = names.into_iter().map(|(name, about)| value(name, about)).collect();
            None
        }
        Source::Secrets => {
            let ticket = picker.awaited.insert(console.pending.for_picker());
            Some(Effect::Call(*ticket, vec![CoffreList.into()]))
        }
        Source::Files => {
            let last = if fill == Fill::Add {
                shlex::split(&content).and_then(|mut words| words.pop())
            } else {
                Some(content)
            };
            let start = picker.folder.insert(paths::typed(&last.unwrap_or_default())).clone();
            Some(Effect::Start(*picker.awaited.insert(console.pending.for_picker()), Task::ListFolder(start)))
        }
    };
    console.layers.open_dialog(Layer::Prompt(Prompt::new(&console.cx.theme, PromptKind::Picker(picker), "")));
    effect
}

pub fn receive(console: &mut Console, ticket: Ticket, outcome: Result<Json, String>) {
    let Some(picker) = picker(console).filter(|picker| picker.awaited == Some(ticket)) else { return };
    picker.awaited = None;
    let filled = outcome.and_then(|answer| match picker.folder {
        Some(_) => fetched::decode(answer).map(|folder| show_folder(picker, folder)),
        None => fetched::decode(answer).map(|secrets: Vec<Secret>| {
            picker.entries =
                secrets.into_iter().map(|secret| value(secret.name, secret.used_by.join(", "))).collect()
        }),
    });
    if let Err(problem) = filled {
        console.cx.complain(problem);
    }
}

pub fn accept(console: &mut Console) -> Option<Effect> {
    let Some(Layer::Prompt(prompt)) = console.layers.top() else { return None };
    // Or a quick Enter would pick from the folder that is being left.
    if matches!(prompt.kind, PromptKind::Picker(Picker { awaited: Some(_), .. })) {
        return None;
    }
    match prompt.matches().get(prompt.chosen)?.selection.clone() {
        Selection::Folder(path) => return list(console, path, ""),
        Selection::Value(picked) => {
            console.layers.pop();
            let form = console.layers.form_mut()?;
            form.fields[form.focus].fill(&picked);
        }
        _ => {}
    }
    None
}

/// As in a shell, a `/` goes into the folder that was typed.
pub fn follow_typed_path(console: &mut Console) -> Option<Effect> {
    let Some(Layer::Prompt(prompt)) = console.layers.top() else { return None };
    let PromptKind::Picker(Picker { folder: Some(folder), .. }) = &prompt.kind else { return None };
    let typed = prompt.text();
    let (path, rest) = typed.split_at(typed.rfind('/')? + 1);
    list(console, folder.join(paths::typed(path)), rest)
}

/// `typed` is what stays on the picker's line.
fn list(console: &mut Console, path: PathBuf, typed: &str) -> Option<Effect> {
    let Some(Layer::Prompt(Prompt { kind: PromptKind::Picker(picker), .. })) = console.layers.pop() else {
        return None;
    };
    let ticket = console.pending.for_picker();
    let picker = PromptKind::Picker(Picker { folder: Some(path.clone()), awaited: Some(ticket), ..picker });
    console.layers.open_dialog(Layer::Prompt(Prompt::new(&console.cx.theme, picker, typed)));
    Some(Effect::Start(ticket, Task::ListFolder(path)))
}

fn picker(console: &mut Console) -> Option<&mut Picker> {
    match console.layers.top_mut()? {
        Layer::Prompt(Prompt { kind: PromptKind::Picker(picker), .. }) => Some(picker),
        _ => None,
    }
}

fn show_folder(picker: &mut Picker, Folder { path, names, is_cut }: Folder) {
    let whole = |path: &Path| Selection::Value(path.display().to_string());
    let child = |name: &String| match name.strip_suffix('/') {
        Some(folder) => entry(name, "", Selection::Folder(path.join(folder))),
        None => entry(name, "", whole(&path.join(name))),
    };
    let this = entry("./", tr("pick this folder", "choisir ce dossier"), whole(&path));
    let above =
        path.parent().map(|above| entry("../", tr("go up", "remonter"), Selection::Folder(above.into())));
    picker.entries = [this].into_iter().chain(above).chain(names.iter().map(child)).collect();
    picker.title = path.display().to_string();
    if is_cut {
        picker.title += &t!(
            " · only {} of its files",
            " · seulement {} de ses fichiers",
            text::grouped(MOST_FILES as u64)
        );
    }
    picker.folder = Some(path);
}

fn value(name: String, about: String) -> PaletteEntry {
    entry(&name, &about, Selection::Value(name.clone()))
}

fn entry(name: &str, about: &str, selection: Selection) -> PaletteEntry {
    PaletteEntry { name: name.to_owned(), about: about.to_owned(), key: String::new(), selection }
}
