//! The commands that put a key in the Coffre, and that vouch for what a revoked key sealed.
//! They never show a key, and keep no draft of one.

use crate::base::language::{t, tr};
use crate::brain;
use crate::protocol::{CoffreSet, KeyVouch, Right};
use crate::ui::console::command::{Action, Command, Scene};
use crate::ui::console::form::{Field, Form};
use crate::ui::console::job::{Job, Work};
use crate::ui::console::pages::blocked::Blocked;
use crate::ui::console::picker::{Fill, Source};
use crate::ui::kit::Key;

const DEFAULT_KEY: &str = "anthropic";

pub const SET: Command = Command::new("key", &[Key::Char('K')], Right::Operate, Action::Form(form))
    .rank(460)
    .help("Put a key in the Coffre", "Mettre une clé au Coffre")
    .in_every_palette();

pub const VOUCH: Command = Command::new("vouch", &[Key::Char('V')], Right::Operate, Action::Form(vouch))
    .rank(22)
    .hint("vouch", "garantir")
    .help(
        "Countersign blocked documents, once their end has been on screen",
        "Contresigner des documents bloqués, une fois leur fin affichée",
    )
    .when(|scene| scene.pane_as::<Blocked>().is_some_and(|page| !page.documents.is_empty()))
    .once_read();

fn vouch(scene: &Scene) -> Option<Form> {
    let documents = scene.pane_as::<Blocked>()?.documents.iter();
    let documents: Vec<_> = documents
        .map(|(key, signed)| (signed.path.display().to_string(), key.clone(), signed.id.clone()))
        .collect();
    let all = (documents.len() > 1).then(|| t!("all of them", "tous"));
    let options = documents.iter().map(|(path, ..)| path.clone()).chain(all.clone()).collect();
    let choice = Field::choice("Document", options, None);
    Some(Form::new(tr("Vouch for a document", "Garantir un document"), [choice], move |[chosen]| {
        let chosen = documents.iter().filter(|(path, ..)| path == chosen || all.as_ref() == Some(chosen));
        let requests =
            chosen.map(|(_, key, id)| KeyVouch { fingerprint: key.clone(), ids: vec![id.clone()] }.into());
        Ok(Job::new(Work::Requests(requests.collect()))
            .settling(t!("It holds again.", "Son sceau tient à nouveau.")))
    }))
}

fn form(scene: &Scene) -> Option<Form> {
    let theme = &scene.cx.theme;
    let name = scene.bee.and_then(|bee| brain::key_name(&bee.settings)).unwrap_or(DEFAULT_KEY);
    let fields = [
        Field::line(theme, tr("Name", "Nom"), "").holding(name).picking(Source::Secrets, Fill::Replace),
        Field::secret(
            theme,
            tr("Value", "Valeur"),
            tr("the key; no bee ever sees it", "la clé ; aucune abeille ne la voit"),
        ),
    ];
    let mut form =
        Form::new(tr("Put a key in the Coffre", "Mettre une clé au Coffre"), fields, |[name, value]| {
            let job = Job::call(CoffreSet { name: name.clone(), value: value.clone() });
            Ok(job.saying(t!("The Coffre holds {name}.", "Le Coffre contient {name}.")))
        });
    form.step(1);
    Some(form)
}
