//! The forms that add a bee, and change one.
//! A new bee's key never replaces the one that other bees share.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};

use super::change::{self, Typed};
use super::fields;
use crate::base::language::{t, tr};
use crate::base::name::Name;
use crate::brain::{self, BrainKind};
use crate::protocol::{BeeAdd, BeeSet, BeeSettings, CoffreSet, Right};
use crate::ui::console::command::{Action, Command, Scene};
use crate::ui::console::form::{Field, Form, given};
use crate::ui::console::job::{Job, Work};
use crate::ui::kit::Key;

/// The fields that each form shows at first, by their flags.
const FIRST_TO_ADD: [&str; 4] = ["brain", "program", "allow", "base-url"];
const FIRST_TO_EDIT: [&str; 6] = ["about", "model", "open-to", "allow", "secret", "mcp"];

pub const ADD: Command = Command::new("add-bee", &[Key::Char('b')], Right::Operate, Action::Form(add))
    .rank(390)
    .hint("add bee", "ajouter")
    .help("Add a bee and its key", "Ajouter une abeille et sa clé")
    .in_every_palette();

pub const EDIT: Command = Command::new("edit-bee", &[Key::Char('e')], Right::Operate, Action::Form(edit))
    .rank(430)
    .hint("edit", "modifier")
    .help("Change the bee's settings", "Changer les réglages de l'abeille")
    .when(|scene| scene.bee.is_some());

fn add(scene: &Scene) -> Option<Form> {
    let (cx, theme) = (scene.cx, &scene.cx.theme);
    let keys_in_use = cx.live.bees.iter().filter_map(|bee| brain::key_name(&bee.settings)).map(str::to_owned);
    let keys_in_use: Vec<String> = keys_in_use.collect();
    let blank = BeeSettings::new(BrainKind::all().next()?.into());
    let mut fields = fields::all(cx, &blank, &FIRST_TO_ADD);
    let value =
        tr("goes in the Coffre; empty uses the one stored", "va au Coffre ; vide, celle qui y est sert");
    fields.insert(FIRST_TO_ADD.len(), Field::secret(theme, tr("API key", "Clé d'API"), value));
    fields.insert(0, Field::line(theme, tr("Name", "Nom"), tr("such as scribe", "par exemple scribe")));
    let (shown, before) = (FIRST_TO_ADD.len() + 2, contents(&fields));
    let remote = scene.cx.hosts.remote().map(str::to_owned);
    let form = Form::of(tr("New bee", "Nouvelle abeille"), fields, move |after| {
        change::require_full_paths(remote.as_deref(), &changed(&before, after))?;
        new_bee(&after[0], &after[shown - 1], &blank, &changed(&before, after), &keys_in_use)
    });
    Some(form.showing(shown))
}

fn new_bee(
    name: &str,
    value: &str,
    blank: &BeeSettings,
    typed: &Typed,
    keys_in_use: &[String],
) -> Result<Job> {
    let (name, mut settings): (Name, _) = (name.parse()?, change::of(blank, typed)?);
    let brain = *settings.brain.get_or_insert(brain::of(blank)?);
    ensure!(
        settings.program.is_some() || brain.cli().is_some(),
        tr("a command brain needs a Program", "un cerveau command a besoin d'un Programme")
    );
    ensure!(
        value.is_empty() || settings.key.is_none(),
        tr("give an API key or a Key name, not both", "donnez une Clé d'API ou un Nom de clé, pas les deux")
    );
    let shared = brain
        .api()
        .default_key
        .filter(|shared| settings.base_url.is_none() && !keys_in_use.iter().any(|key| key == shared));
    let key = given(value).map(|_| shared.map_or_else(|| format!("{name}-key"), str::to_owned));
    let store = key.clone().map(|name| CoffreSet { name, value: value.to_owned() }.into());
    settings.key = settings.key.or(key);
    let notice = t!("{name} is added.", "{name} est ajoutée.");
    let requests = [BeeAdd { name, settings }.into()].into_iter().chain(store).collect();
    Ok(Job::new(Work::Requests(requests)).saying(notice))
}

fn edit(scene: &Scene) -> Option<Form> {
    let (name, old) = (scene.bee?.name.clone(), scene.bee?.settings.clone());
    let fields = fields::all(scene.cx, &old, &FIRST_TO_EDIT);
    let before = contents(&fields);
    let remote = scene.cx.hosts.remote().map(str::to_owned);
    let form = Form::of(t!("Change {name}", "Modifier {name}"), fields, move |after| {
        change::require_full_paths(remote.as_deref(), &changed(&before, after))?;
        let settings = change::of(&old, &changed(&before, after))?;
        Ok(Job::call(BeeSet { name: name.clone(), settings })
            .saying(t!("{name} is changed.", "{name} est modifiée.")))
    });
    Some(form.showing(FIRST_TO_EDIT.len()))
}

fn contents(fields: &[Field]) -> Vec<(&'static str, String)> {
    fields.iter().map(|field| (field.flags.first().copied().unwrap_or_default(), field.content())).collect()
}

/// Only these are sent, so that a form never undoes another person's change.
fn changed<'a>(before: &[(&'static str, String)], after: &'a [String]) -> Typed<'a> {
    let differing = before.iter().zip(after).filter(|((_, old), new)| old != *new);
    BTreeMap::from_iter(differing.map(|((flag, _), new)| (*flag, new.as_str())))
}
