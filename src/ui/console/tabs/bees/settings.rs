//! The forms that add a bee, and change one.
//! A new bee's key never replaces the one that other bees share.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};

use crate::base::language::{Words, t, tr};
use crate::base::name::Name;
use crate::brain::{self, BrainKind};
use crate::protocol::{BeeAdd, BeeChange, BeeSet, CoffreSet, Right, WallChange};
use crate::ui::console::command::{Action, Command, Scene};
use crate::ui::console::form::{self, Field, Form, given};
use crate::ui::console::job::{Job, Work};
use crate::ui::kit::Key;

const ALLOW_HINT: Words = Words(
    "none; or such as github.com:443 pypi.org:443",
    "aucun ; ou par exemple github.com:443 pypi.org:443",
);

pub const ADD: Command = Command::new("add-bee", &[Key::Char('b')], Right::Operate, Action::Form(add))
    .rank(390)
    .hint("add bee", "ajouter")
    .help("Add a bee and its key", "Ajouter une abeille et sa clé")
    .in_every_palette();

pub const EDIT: Command = Command::new("edit-bee", &[Key::Char('e')], Right::Operate, Action::Form(edit))
    .rank(430)
    .hint("edit", "modifier")
    .help("Change the bee's hosts or model", "Changer les hôtes ou le modèle de l'abeille")
    .when(|scene| scene.bee.is_some());

fn words(content: &str) -> Vec<String> {
    form::words(content).map(str::to_owned).collect()
}

fn add(scene: &Scene) -> Option<Form> {
    let theme = &scene.cx.theme;
    let keys_in_use: Vec<String> = scene
        .cx
        .live
        .bees
        .iter()
        .filter_map(|bee| brain::key_name(&bee.settings))
        .map(str::to_owned)
        .collect();
    let fields = [
        Field::line(theme, tr("Name", "Nom"), tr("such as scribe", "par exemple scribe")),
        Field::choice(
            tr("Brain", "Cerveau"),
            BrainKind::all().map(|brain| brain.to_string()).collect(),
            None,
        ),
        Field::line(
            theme,
            tr("Program", "Programme"),
            tr(
                "claude: the one on PATH; command: PROGRAM ARG...",
                "claude : celui du PATH ; command : PROGRAMME ARG...",
            ),
        ),
        Field::line(theme, tr("Allow", "Hôtes"), ALLOW_HINT.get()),
        Field::line(theme, tr("Base URL", "URL"), "https://api.anthropic.com"),
        Field::secret(
            theme,
            tr("API key", "Clé d'API"),
            tr("goes in the Coffre; empty uses the one stored", "va au Coffre ; vide, celle qui y est sert"),
        ),
    ];
    Some(Form::new(tr("New bee", "Nouvelle abeille"), fields, move |contents| {
        new_bee(contents, &keys_in_use)
    }))
}

fn new_bee(
    [name, brain, command, allow, base_url, value]: &[String; 6],
    keys_in_use: &[String],
) -> Result<Job> {
    let (name, brain): (Name, BrainKind) = (name.parse()?, brain.parse()?);
    let mut command = shlex::split(command)
        .context(tr("a quote in Program is not closed", "un guillemet de Programme n'est pas fermé"))?
        .into_iter();
    let program = command.next().map(Into::into);
    ensure!(
        program.is_some() || brain.cli().is_some(),
        tr("a command brain needs a Program", "un cerveau command a besoin d'un Programme")
    );
    let shared = brain
        .api()
        .default_key
        .filter(|shared| base_url.is_empty() && !keys_in_use.iter().any(|key| key == shared));
    let key = given(value).map(|_| shared.map_or_else(|| format!("{name}-key"), str::to_owned));
    let store = key.clone().map(|name| CoffreSet { name, value: value.clone() }.into());
    let settings = BeeChange {
        brain: Some(brain),
        program,
        args: Some(command.collect()),
        allow: words(allow),
        base_url: given(base_url),
        key,
        ..BeeChange::default()
    };
    let notice = t!("{name} is added.", "{name} est ajoutée.");
    let requests = [BeeAdd { name, settings }.into()].into_iter().chain(store).collect();
    Ok(Job::new(Work::Requests(requests)).saying(notice))
}

fn edit(scene: &Scene) -> Option<Form> {
    let (theme, bee) = (&scene.cx.theme, scene.bee?);
    let (name, old) = (bee.name.clone(), bee.settings.clone());
    let fields = [
        Field::line(
            theme,
            tr("About", "Objet"),
            tr("one line on what it is for", "une ligne sur ce à quoi elle sert"),
        )
        .holding(&old.about),
        Field::line(
            theme,
            tr("Model", "Modèle"),
            tr("the brain's own default", "celui du cerveau par défaut"),
        )
        .holding(old.model.as_deref().unwrap_or_default()),
        Field::line(
            theme,
            tr("Open to", "Ouverte à"),
            tr("the Cells that may propose missions", "les Cells qui peuvent proposer des missions"),
        )
        .holding(&old.open_to.iter().map(|cell| &**cell).collect::<Vec<_>>().join(" ")),
        Field::sentence(theme, tr("Allow", "Hôtes"), ALLOW_HINT.get()).holding(&old.allow.join(" ")),
        Field::sentence(
            theme,
            "Secrets",
            tr(
                "none; or such as token@api.example.com:443",
                "aucun ; ou par exemple token@api.example.com:443",
            ),
        )
        .holding(&old.walls.secrets.join(" ")),
        Field::line(
            theme,
            "MCP",
            tr(
                "none; or such as db='COMMAND ARG' docs=https://HOST/mcp",
                "aucun ; ou par exemple db='COMMANDE ARG' docs=https://HÔTE/mcp",
            ),
        )
        .holding(&mcp_line(&old.walls.mcp)),
    ];
    Some(Form::new(
        t!("Change {name}", "Modifier {name}"),
        fields,
        move |[about, model, open_to, allow, secrets, mcp]| {
            // A comma belongs to a rule's list of methods.
            let secrets: Vec<String> =
                secrets.split_whitespace().map(|rule| rule.trim_end_matches(',').to_owned()).collect();
            let drop_secrets =
                old.walls.secrets.iter().filter(|rule| !secrets.contains(rule)).cloned().collect();
            let mut mcp = mcp_servers(mcp)?;
            let drop_mcp = old.walls.mcp.keys().filter(|name| !mcp.contains_key(*name)).cloned().collect();
            mcp.retain(|name, value| old.walls.mcp.get(name) != Some(value));
            let allow = words(allow);
            let open_to = words(open_to).iter().map(|cell| cell.parse()).collect::<Result<Vec<Name>>>()?;
            let settings = BeeChange {
                about: Some(about.clone()),
                model: Some(model.clone()),
                disallow: old.allow.iter().filter(|rule| !allow.contains(rule)).cloned().collect(),
                close_to: old.open_to.iter().filter(|cell| !open_to.contains(cell)).cloned().collect(),
                allow,
                open_to,
                walls: WallChange { secrets, drop_secrets, mcp, drop_mcp, ..WallChange::default() },
                ..BeeChange::default()
            };
            Ok(Job::call(BeeSet { name: name.clone(), settings })
                .saying(t!("{name} is changed.", "{name} est modifiée.")))
        },
    ))
}

fn mcp_line(servers: &BTreeMap<String, String>) -> String {
    let word =
        |(name, value): (&String, &String)| format!("{name}={}", shlex::try_quote(value).unwrap_or_default());
    servers.iter().map(word).collect::<Vec<_>>().join(" ")
}

fn mcp_servers(line: &str) -> Result<BTreeMap<String, String>> {
    let server = |word: String| word.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned()));
    shlex::split(line).and_then(|words| words.into_iter().map(server).collect()).context(tr(
        "write each MCP server as NAME=URL, or as NAME='COMMAND ARG' in quotes",
        "écrivez chaque serveur MCP ainsi : NOM=URL, ou NOM='COMMANDE ARG' entre guillemets",
    ))
}
