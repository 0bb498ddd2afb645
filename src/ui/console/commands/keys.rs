//! The command that puts a key in the Coffre.
//! It never shows the key, and keeps no draft of it.

use crate::base::language::{t, tr};
use crate::brain;
use crate::protocol::{CoffreSet, Right};
use crate::ui::console::command::{Action, Command, Scene};
use crate::ui::console::form::{Field, Form};
use crate::ui::console::job::Job;
use crate::ui::kit::Key;

const DEFAULT_KEY: &str = "anthropic";

pub const SET: Command = Command::new("key", &[Key::Char('K')], Right::Operate, Action::Form(form))
    .rank(460)
    .help("Put a key in the Coffre", "Mettre une clé au Coffre")
    .in_every_palette();

fn form(scene: &Scene) -> Option<Form> {
    let theme = &scene.cx.theme;
    let name = scene.bee.and_then(|bee| brain::key_name(&bee.settings)).unwrap_or(DEFAULT_KEY);
    let fields = [
        Field::line(theme, tr("Name", "Nom"), "").holding(name),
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
