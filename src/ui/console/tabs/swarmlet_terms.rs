//! The form that seals a Swarmlet, with all that it may use.
//! Each term is in view, so none is sealed again unread.

use anyhow::{Context as _, ensure};

use crate::base::language::{t, tr};
use crate::base::name::Name;
use crate::protocol::{Right, Swarmlet, SwarmletTerms, Wall, listed};
use crate::ui::console::command::{Action, Command};
use crate::ui::console::commands::fields;
use crate::ui::console::context::Context;
use crate::ui::console::form::{self, Field, Form, given};
use crate::ui::console::job::Job;
use crate::ui::console::paths;
use crate::ui::console::picker::{Fill, Source};
use crate::ui::console::task::Task;
use crate::ui::kit::Key;

const USUAL_SECONDS: u32 = 60;

pub const ADD: Command = Command::new(
    "add-swarmlet",
    &[Key::Char('a')],
    Right::Operate,
    Action::Form(|scene| Some(form(scene.cx, None))),
)
.rank(182)
.hint("add", "ajouter")
.help("Seal a Python file as a Swarmlet", "Sceller un fichier Python comme Swarmlet")
.in_every_palette();

/// It starts from the terms of `old`, which it replaces.
pub fn form(cx: &Context, old: Option<&Swarmlet>) -> Form {
    let line = |label, hint, content: fn(&Swarmlet) -> String| {
        Field::line(&cx.theme, label, hint).holding(&old.map(content).unwrap_or_default())
    };
    let walls = [Wall::Bac, Wall::Conteneur].map(|wall| wall.to_string()).into();
    let fields = [
        line(tr("Name", "Nom"), tr("such as feeds", "par exemple feeds"), |old| old.name.to_string()),
        line(
            tr("File", "Fichier"),
            tr("the path of its Python source", "le chemin de sa source Python"),
            |_| String::new(),
        )
        .picking(Source::Files, Fill::Replace),
        line(
            tr("About", "Objet"),
            tr("what it does, and what input it takes", "ce qu'il fait, et quelle entrée il prend"),
            |old| old.terms.about.clone(),
        ),
        Field::choice("Enclos", walls, old.map(|old| old.terms.enclos.into())),
        line(tr("Allow", "Hôtes"), tr("none; or HOST:PORT", "aucun ; ou HÔTE:PORT"), |old| {
            old.terms.allow.join(" ")
        }),
        line(
            "Secrets",
            tr("none; or NAME@HOST:PORT[/HEADER]", "aucun ; ou NOM@HÔTE:PORT[/EN-TÊTE]"),
            |old| old.terms.secrets.join(" "),
        )
        .flags(&["secret"])
        .picking(Source::Secrets, Fill::Begin("@")),
        line(
            tr("Grant", "Accordé à"),
            tr("none; or the bees that may call it", "aucune ; ou les abeilles qui peuvent l'appeler"),
            |old| listed(&old.terms.grant),
        )
        .picking(fields::bees(cx), Fill::Add),
        line(tr("Schedule", "Horaire"), tr("none; or a cron line", "aucun ; ou une ligne cron"), |old| {
            old.terms.schedule.clone().unwrap_or_default()
        }),
        line(
            tr("Input", "Entrée"),
            tr("JSON, for its scheduled runs", "du JSON, pour ses exécutions planifiées"),
            |old| {
                if old.terms.input.is_null() { String::new() } else { old.terms.input.to_string() }
            },
        ),
        line(tr("Seconds", "Secondes"), "60", |old| old.terms.seconds.to_string()),
    ];
    let title = old
        .map_or(t!("New Swarmlet", "Nouveau Swarmlet"), |old| t!("Seal {} again", "Resceller {}", old.name));
    let form = Form::new(
        title,
        fields,
        |[name, file, about, enclos, allow, secrets, grant, schedule, input, seconds]| {
            let name: Name = name.parse()?;
            ensure!(!file.is_empty(), tr("give the path of its File", "donnez le chemin de son Fichier"));
            let input = given(input).map(|input| serde_json::from_str(&input)).transpose();
            let seconds = form::number(seconds)
                .context(tr("Seconds takes a whole number", "Secondes attend un nombre entier"))?;
            let terms = SwarmletTerms {
                about: about.clone(),
                enclos: enclos.parse()?,
                allow: form::words(allow).map(str::to_owned).collect(),
                secrets: form::words(secrets).map(str::to_owned).collect(),
                grant: form::words(grant).map(str::parse).collect::<anyhow::Result<_>>()?,
                schedule: given(schedule),
                input: input
                    .context(tr("Input must be JSON", "l'Entrée doit être du JSON"))?
                    .unwrap_or_default(),
                seconds: seconds.unwrap_or(USUAL_SECONDS),
            };
            let notice = t!("{name} is sealed.", "{name} est scellé.");
            Ok(Job::task(Task::AddSwarmlet(name, paths::typed(file), terms.into())).saying(notice))
        },
    );
    form.keeping_draft()
}
