//! A field for each setting of a bee, holding its value. `change` reads them back.
//! Each is known by the first of its flags.

use std::collections::BTreeMap;
use std::path::Path;

use crate::base::language::{Words, tr};
use crate::brain::{self, BrainKind};
use crate::protocol::{BeeSettings, Wall, WallSettings};
use crate::ui::console::commands::fields;
use crate::ui::console::context::Context;
use crate::ui::console::form::Field;
use crate::ui::console::picker::{Fill, Source};

const USUAL: Words = Words("the ruche's own limit", "la limite de la ruche");

/// Those whose flags are in `first` come first, in that order.
pub fn all(cx: &Context, now: &BeeSettings, first: &[&str]) -> Vec<Field> {
    let mut fields =
        Vec::from_iter([of_brain(cx, now, first), of_walls(cx, &now.walls, first)].into_iter().flatten());
    fields
        .sort_by_key(|field| first.iter().position(|flag| field.flags.contains(flag)).unwrap_or(first.len()));
    fields
}

fn of_brain(cx: &Context, now: &BeeSettings, first: &[&str]) -> Vec<Field> {
    let line = |flags, label: Words, hint: Words, content: &str| {
        Field::line(&cx.theme, label.get(), hint.get()).holding(content).flags(flags)
    };
    let or_empty = |setting: Option<String>| setting.unwrap_or_default();
    let brains = BrainKind::all().map(|brain| brain.to_string()).collect();
    let program = now.program.iter().map(|path| path.display().to_string()).chain(now.args.iter().cloned());
    let cells = Vec::from_iter(now.open_to.iter().map(|cell| &**cell)).join(" ");
    let allow = tr(
        "none; or such as github.com:443 pypi.org:443",
        "aucun ; ou par exemple github.com:443 pypi.org:443",
    );
    let allow_field = if first.contains(&"about") { Field::sentence } else { Field::line };
    let allowance = &now.allowance;
    vec![
        line(
            &["about"],
            Words("About", "Objet"),
            Words("one line on what it is for", "une ligne sur ce à quoi elle sert"),
            &now.about,
        ),
        Field::choice(tr("Brain", "Cerveau"), brains, Some(now.brain.as_str())).flags(&["brain"]),
        line(
            &["program"],
            Words("Program", "Programme"),
            Words(
                "claude: the one on PATH; command: PROGRAM ARG...",
                "claude : celui du PATH ; command : PROGRAMME ARG...",
            ),
            &quoted(program),
        )
        .picking(Source::Files, Fill::Add),
        line(
            &["model"],
            Words("Model", "Modèle"),
            Words("the brain's own default", "celui du cerveau par défaut"),
            &or_empty(now.model.clone()),
        ),
        line(
            &["base-url"],
            Words("Base URL", "URL"),
            Words("its brain's own provider", "le fournisseur de son cerveau"),
            &or_empty(now.base_url.clone()),
        ),
        line(
            &["key"],
            Words("Key name", "Nom de clé"),
            Words(
                "its brain's usual one; or a name in the Coffre",
                "celle de son cerveau ; ou un nom du Coffre",
            ),
            &or_empty(now.key.clone()),
        )
        .picking(Source::Secrets, Fill::Replace),
        line(
            &["login"],
            Words("Login", "Connexion"),
            Words(
                "none; or a HOME whose login it borrows, and can read",
                "aucune ; ou un HOME dont elle lit la connexion",
            ),
            &or_empty(now.login.as_ref().map(|home| home.display().to_string())),
        )
        .picking(Source::Files, Fill::Replace),
        line(
            &["daily-dollars"],
            Words("Dollars a day", "Dollars/jour"),
            USUAL,
            &or_empty(allowance.daily_dollars.map(|most| most.to_string())),
        ),
        line(
            &["daily-tokens"],
            Words("Tokens a day", "Jetons/jour"),
            USUAL,
            &or_empty(allowance.daily_tokens.map(|most| most.to_string())),
        ),
        line(
            &["price"],
            Words("Price", "Prix"),
            Words(
                "dollars a million tokens, as IN/OUT[/CACHED]",
                "dollars par million de jetons : ENTRÉE/SORTIE[/CACHE]",
            ),
            &or_empty(allowance.price.map(|price| price.to_string())),
        ),
        line(
            &["open-to", "close-to"],
            Words("Open to", "Ouverte à"),
            Words("the Cells that may propose missions", "les Cells qui peuvent proposer des missions"),
            &cells,
        )
        .picking(fields::cells(cx), Fill::Add),
        Field::choice(
            "Enclos",
            [Wall::Bac, Wall::Conteneur, Wall::Pod].map(|wall| wall.to_string()).into(),
            Some(now.enclos.into()),
        )
        .flags(&["enclos"]),
        allow_field(&cx.theme, tr("Allow", "Hôtes"), allow)
            .holding(&now.allow.join(" "))
            .flags(&["allow", "disallow"]),
    ]
}

fn of_walls(cx: &Context, now: &WallSettings, first: &[&str]) -> Vec<Field> {
    let line = |flags, label: Words, hint: Words, content: &str| {
        Field::line(&cx.theme, label.get(), hint.get()).holding(content).flags(flags)
    };
    let switch = |flags, label: Words, meaning: Words, is_on| {
        Field::switch(label.get(), meaning.get(), is_on).flags(flags)
    };
    let paths = |flags, label, hint, paths: Vec<&Path>| {
        line(flags, label, hint, &quoted(paths.iter().map(|path| path.display().to_string())))
            .picking(Source::Files, Fill::Add)
    };
    let mounts = |writable| {
        now.mounts.iter().filter(|mount| mount.writable == writable).map(|mount| &*mount.path).collect()
    };
    let pod = now.pod.clone().unwrap_or_default();
    let presets = brain::presets().map(|(name, hosts)| (name.to_owned(), hosts.join(" "))).collect();
    let secrets =
        tr("none; or such as token@api.example.com:443", "aucun ; ou par exemple token@api.example.com:443");
    let secrets_field = if first.contains(&"secret") { Field::sentence } else { Field::line };
    vec![
        line(
            &["preset", "drop-preset"],
            Words("Presets", "Préréglages"),
            Words(
                "none; or the hosts of a package manager, by its name",
                "aucun ; ou les hôtes d'un gestionnaire de paquets",
            ),
            &now.presets.join(" "),
        )
        .picking(Source::Names(presets), Fill::Add),
        line(
            &["deny", "undeny"],
            Words("Deny", "Refusés"),
            Words("none; or hosts that no rule can allow", "aucun ; ou des hôtes qu'aucune règle ne permet"),
            &now.deny.join(" "),
        ),
        secrets_field(&cx.theme, "Secrets", secrets)
            .holding(&now.secrets.join(" "))
            .flags(&["secret", "drop-secret"])
            .picking(Source::Secrets, Fill::Begin("@")),
        line(
            &["mcp", "drop-mcp"],
            Words("MCP", "MCP"),
            Words(
                "none; or such as db='COMMAND ARG' docs=https://HOST/mcp",
                "aucun ; ou par exemple db='COMMANDE ARG' docs=https://HÔTE/mcp",
            ),
            &assignments(&now.mcp),
        ),
        paths(
            &["tool"],
            Words("Tools", "Outils"),
            Words("none; or toolchains, such as ~/.cargo", "aucun ; ou des chaînes d'outils, comme ~/.cargo"),
            now.tools.iter().map(|tool| &**tool).collect(),
        ),
        paths(
            &["mount", "unmount"],
            Words("Read-only", "En lecture"),
            Words(
                "none; or files and folders to lend it",
                "aucun ; ou des fichiers et dossiers à lui prêter",
            ),
            mounts(false),
        ),
        paths(
            &["mount-writable"],
            Words("Writable", "En écriture"),
            Words("none; or those that it may change", "aucun ; ou ceux qu'elle peut modifier"),
            mounts(true),
        ),
        line(
            &["env", "unset"],
            Words("Variables", "Variables"),
            Words("none; or NAME=VALUE, never a key", "aucune ; ou NOM=VALEUR, jamais une clé"),
            &assignments(&now.variables),
        ),
        line(&["memory"], Words("Memory, MiB", "Mémoire, Mio"), Words("", ""), &now.memory_mib.to_string()),
        line(&["processes"], Words("Processes", "Processus"), Words("", ""), &now.processes.to_string()),
        line(&["disk"], Words("Disk, MiB", "Disque, Mio"), Words("", ""), &now.disk_mib.to_string()),
        line(
            &["image"],
            Words("Image", "Image"),
            Words(
                "NAME@sha256:DIGEST; or for a pod, NAME:TAG",
                "NOM@sha256:EMPREINTE ; pour un pod, NOM:TAG",
            ),
            now.image.as_deref().unwrap_or_default(),
        ),
        line(
            &["runtime-class"],
            Words("Pod runtime", "Runtime du pod"),
            Words("the cluster's; or such as gvisor", "celui du cluster ; ou par exemple gvisor"),
            &pod.runtime_class,
        ),
        line(
            &["node-selector"],
            Words("Pod nodes", "Nœuds du pod"),
            Words("the cluster's; or such as pool=bees", "ceux du cluster ; ou par exemple pool=bees"),
            &pod.node_selector,
        ),
        line(
            &["requests"],
            Words("Pod requests", "Réserve du pod"),
            Words("the cluster's; or such as cpu=2,memory=4Gi", "celle du cluster ; ou cpu=2,memory=4Gi"),
            &pod.requests,
        ),
        line(
            &["limits"],
            Words("Pod limits", "Limites du pod"),
            Words("the cluster's; or such as cpu=4", "celles du cluster ; ou par exemple cpu=4"),
            &pod.limits,
        ),
        switch(
            &["confidential"],
            Words("Confidential", "Confidentielle"),
            Words("its data must not leak", "ses données ne doivent pas fuir"),
            now.confidential,
        ),
        switch(
            &["soft-wall"],
            Words("Soft wall", "Mur souple"),
            Words("a program can reach any host", "un programme peut joindre tout hôte"),
            now.soft_wall,
        ),
        switch(
            &["plain-http"],
            Words("Plain HTTP", "HTTP en clair"),
            Words("others may read its prompts and key", "d'autres peuvent lire sa clé"),
            now.plain_http,
        ),
    ]
}

fn quoted(words: impl Iterator<Item = String>) -> String {
    Vec::from_iter(words.map(|word| shlex::try_quote(&word).unwrap_or_default().into_owned())).join(" ")
}

fn assignments(values: &BTreeMap<String, String>) -> String {
    let word =
        |(name, value): (&String, &String)| format!("{name}={}", shlex::try_quote(value).unwrap_or_default());
    values.iter().map(word).collect::<Vec<_>>().join(" ")
}
