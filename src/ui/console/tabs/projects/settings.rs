//! The commands that add, change, sync and remove a project.
//! A form sends only the fields that were changed in it, so it never undoes another person's change.

use anyhow::{Context as _, Result, ensure};

use crate::base::language::{Words, t, tr, translate};
use crate::base::name::Name;
use crate::base::text;
use crate::protocol::{ForgeKind, Project, ProjectChanges, ProjectRemove, ProjectSettings, Right};
use crate::ui::console::command::{Action, Command, Confirmation, Scene};
use crate::ui::console::commands::fields;
use crate::ui::console::context::Context;
use crate::ui::console::context::lists::Listed;
use crate::ui::console::fetch::Fetch;
use crate::ui::console::form::{self, Field, Form};
use crate::ui::console::job::{Job, Next};
use crate::ui::console::picker::{Fill, Source};
use crate::ui::console::task::Task;
use crate::ui::kit::Key;

const FORGES: [ForgeKind; 3] = [ForgeKind::Github, ForgeKind::Gitlab, ForgeKind::Gitea];
const PRIVATE: Words = Words("no", "non");
const PUBLIC: Words =
    Words("yes: strangers write in it, so it tints bees", "oui : des inconnus y écrivent, il teinte");

/// The content of each field but the name.
type Contents = [String; 12];

pub const ADD: Command = Command::new("add-project", &[Key::Char('a')], Right::Operate, Action::Form(add))
    .rank(312)
    .hint("add", "ajouter")
    .help("Add a Git repository as a project", "Ajouter un dépôt Git comme projet")
    .in_every_palette();

pub const EDIT: Command = Command::new("edit-project", &[Key::Char('e')], Right::Operate, Action::Form(edit))
    .rank(313)
    .hint("edit", "modifier")
    .help("Change the project's settings", "Changer les réglages du projet")
    .when(|scene| scene.focus.project.is_some());

pub const SYNC: Command = Command::new("sync", &[Key::Char('s')], Right::Operate, Action::Start(sync))
    .rank(314)
    .hint("sync", "récupérer")
    .help(
        "Fetch the project's branch, pull requests and issues",
        "Récupérer la branche, les pull requests et les tickets du projet",
    );

pub const REMOVE: Command =
    Command::new("remove-project", &[Key::Char('D')], Right::Operate, Action::Confirm(remove))
        .rank(315)
        .hint("remove", "supprimer")
        .help("Remove the project", "Supprimer le projet");

fn add(scene: &Scene) -> Option<Form> {
    let theme = &scene.cx.theme;
    let name = Field::line(theme, tr("Name", "Nom"), tr("such as app", "par exemple app"));
    let settings = fields(scene.cx, &ProjectSettings::default());
    let before = settings.each_ref().map(Field::content);
    let fields: [Field; 13] = Vec::from_iter([name].into_iter().chain(settings)).try_into().ok()?;
    let form = Form::new(tr("New project", "Nouveau projet"), fields, move |[name, after @ ..]| {
        let (name, changes) = (name.parse()?, changes(&before, after)?);
        let missing = tr("give the repository's path or address", "donnez le chemin ou l'adresse du dépôt");
        ensure!(changes.address.is_some(), missing);
        Ok(fetching(Fetch::Add(name, changes)))
    });
    Some(form.keeping_draft())
}

fn edit(scene: &Scene) -> Option<Form> {
    let Project { name, settings, .. } = scene.focus.project?;
    let (name, fields) = (name.clone(), fields(scene.cx, settings));
    let before = fields.each_ref().map(Field::content);
    Some(Form::new(t!("Change {name}", "Modifier {name}"), fields, move |after| {
        ensure!(*after != before, tr("nothing is changed", "rien n'est changé"));
        Ok(fetching(Fetch::Set(name.clone(), changes(&before, after)?)))
    }))
}

fn fields(cx: &Context, now: &ProjectSettings) -> [Field; 12] {
    let theme = &cx.theme;
    let line = |label, hint: Words, content: Option<&str>| {
        Field::line(theme, label, hint.get()).holding(content.unwrap_or_default())
    };
    let default_minutes = ProjectSettings::default().minutes;
    let minutes = (now.minutes != default_minutes).then(|| now.minutes.to_string());
    let forge = now.forge.map(|forge| forge.to_string());
    // The supervisor cannot be asked to forget a forge.
    let unnamed = forge.is_none().then(|| t!("as the address suggests", "d'après l'adresse"));
    let forges = unnamed.into_iter().chain(FORGES.map(|forge| forge.to_string())).collect();
    let sources = shlex::try_join(now.fetch_from.iter().map(String::as_str)).ok();
    let routes: Vec<_> = now.issues.iter().map(ToString::to_string).collect();
    let cells = Vec::from_iter(now.open_to.iter().map(|cell| &**cell)).join(" ");
    [
        line(
            tr("Address", "Adresse"),
            Words(
                "a path on this host, or an HTTPS or SSH address",
                "un chemin sur cet hôte, ou une adresse HTTPS ou SSH",
            ),
            Some(&now.address),
        )
        .picking(Source::Files, Fill::Replace),
        line(tr("Branch", "Branche"), Words("the repository's own", "celle du dépôt"), Some(&now.branch)),
        line(
            tr("Set-up", "Préparer"),
            Words("none; or a command, such as npm ci", "rien ; ou une commande, comme npm ci"),
            now.setup.as_deref(),
        )
        .flags(&["setup"]),
        line(
            tr("Check", "Vérifier"),
            Words("none; or a command, such as npm test", "rien ; ou une commande, comme npm test"),
            now.check.as_deref(),
        ),
        Field::line(
            theme,
            "Minutes",
            &t!("{default_minutes}, for each of those two", "{default_minutes}, pour chacune des deux"),
        )
        .holding(&minutes.unwrap_or_default()),
        line(
            tr("Key name", "Nom de clé"),
            Words(
                "none; or the Coffre's name for the forge's token",
                "aucun ; ou le nom du jeton de la forge au Coffre",
            ),
            now.key.as_deref(),
        )
        .flags(&["key"])
        .picking(Source::Secrets, Fill::Replace),
        Field::choice("Forge", forges, forge.as_deref()),
        line(
            tr("Forge API", "API"),
            Words("only if the address does not lead to it", "seulement si l'adresse n'y mène pas"),
            now.forge_api.as_deref(),
        ),
        line(
            tr("Fetch from", "Sources"),
            Words(
                "other addresses, for submodules and LFS",
                "d'autres adresses, pour les sous-modules et LFS",
            ),
            sources.as_deref(),
        )
        .picking(Source::Files, Fill::Add),
        line(
            tr("Issues", "Tickets"),
            Words(
                "none; or LABEL=BEE, with commas between",
                "aucun ; ou LABEL=ABEILLE, séparés par des virgules",
            ),
            Some(&routes.join(", ")),
        )
        .picking(fields::bees(cx), Fill::AtCursor),
        line(
            tr("Open to", "Ouvert à"),
            Words("the Cells that may propose missions", "les Cells qui peuvent proposer des missions"),
            Some(&cells),
        )
        .picking(fields::cells(cx), Fill::Add),
        Field::choice(
            "Public",
            [PRIVATE, PUBLIC].map(|words| words.get().to_owned()).into(),
            now.public.then(|| PUBLIC.get()),
        )
        .flags(&["public", "private"]),
    ]
}

fn changes(before: &Contents, after: &Contents) -> Result<ProjectChanges> {
    let [address, branch, setup, check, minutes, key, forge, forge_api, fetch_from, issues, open_to, public] =
        std::array::from_fn(|at| (before[at] != after[at]).then(|| after[at].clone()));
    let minutes = minutes.map(|typed| {
        let minutes =
            form::number(&typed).map(|minutes| minutes.unwrap_or(ProjectSettings::default().minutes));
        minutes.context(tr("Minutes takes a whole number", "Minutes attend un nombre entier"))
    });
    let fetch_from = fetch_from.map(|typed| {
        shlex::split(&typed)
            .context(tr("a quote in Fetch from is not closed", "un guillemet de Sources n'est pas fermé"))
    });
    let open_to = open_to.map(|typed| form::words(&typed).map(str::parse).collect::<Result<Vec<Name>>>());
    Ok(ProjectChanges {
        address,
        branch,
        setup,
        check,
        minutes: minutes.transpose()?,
        key,
        forge: forge.and_then(|forge| forge.parse().ok()),
        forge_api,
        fetch_from: fetch_from.transpose()?,
        issues: issues.map(|typed| typed.split(',').map(str::to_owned).collect()),
        open_to: open_to.transpose()?,
        public: public.map(|chosen| chosen == PUBLIC.get()),
    })
}

fn fetching(fetch: Fetch) -> Job {
    let is_new = matches!(fetch, Fetch::Add(..));
    Job::task(Task::Fetch(Box::new(fetch))).then(move |cx, project: Project| {
        let Project { name, settings, tip, lacks, .. } = &project;
        let (branch, tip) = (&settings.branch, text::commit(tip));
        let mut notice = t!("{name} follows {branch}, at {tip}.", "{name} suit {branch}, à {tip}.");
        notice.extend(
            lacks.first().map(|lack| {
                t!(" Its clones will lack {}.", " Il manquera à ses clones : {}.", translate(lack))
            }),
        );
        if is_new {
            cx.lists.change(Project::LIST).picked = Some(project.id());
        }
        cx.say(notice);
        Next::Stay
    })
}

fn sync(scene: &Scene) -> Option<Job> {
    Some(fetching(Fetch::Sync(scene.focus.project?.name.clone())))
}

fn remove(scene: &Scene) -> Option<Confirmation> {
    let Project { name, waiting, .. } = scene.focus.project?;
    let mut question = t!(
        "Remove the project {name}? Its missions that have not started stop. The work of the others can still be read, reworked and taken, but not merged.",
        "Supprimer le projet {name} ? Ses missions non commencées s'arrêtent. Le travail des autres peut encore être lu, repris et pris, mais plus fusionné."
    );
    if *waiting > 0 {
        question += &t!(
            "\n\n! Still to decide: {}.",
            "\n\n! Encore à décider : {}.",
            text::count(*waiting, "mission")
        );
    }
    let notice = t!("The project {name} is removed.", "Le projet {name} est supprimé.");
    Some((question, Job::call(ProjectRemove { name: name.clone() }).settling(notice)))
}
