//! The commands on a Cell, which run through sudo, and those on its Gateway, which go to its keeper.
//! The console itself never becomes root.

use clap::ValueEnum;

use super::rows::current;
use crate::base::language::{t, tr};
use crate::base::name::Name;
use crate::host::CommandPolicy;
use crate::protocol::{Cell, GatewayOrder, Order, Right};
use crate::ui::console::command::{Action, Command, Confirmation, Naming, Scene};
use crate::ui::console::form::{self, Field, Form, given};
use crate::ui::console::job::{Job, Work};
use crate::ui::console::paths;
use crate::ui::console::picker::{Fill, Source};
use crate::ui::kit::Key;

pub const ADD: Command = Command::new("add-employee", &[Key::Char('a')], Right::Operate, Action::Form(add))
    .rank(470)
    .hint("add", "ajouter")
    .help("Add an employee, through sudo", "Ajouter un employé, par sudo")
    .in_every_palette();

pub const VERIFY: Command = Command::new(
    "verify",
    &[Key::Char('v')],
    Right::Operate,
    Action::Start(|scene| Some(cell_command("verify", current(scene.cx)?))),
)
.rank(480)
.hint("verify", "vérifier")
.help("Run the Cell's checks, through sudo", "Lancer les contrôles de la Cell, par sudo");

pub const DISABLE: Command =
    Command::new("disable", &[Key::Char('D')], Right::Operate, Action::Confirm(disable_or_enable))
        .rank(490)
        .hint("disable/enable", "fermer/rouvrir")
        .help(
            "Shut a leaver out, or let them back, through sudo",
            "Fermer l'accès d'un partant, ou le rouvrir, par sudo",
        )
        .named(name_enable);

pub const RESTART_GATEWAY: Command = Command::new(
    "restart-gateway",
    &[Key::Char('R')],
    Right::Intervene,
    Action::Confirm(|scene| order_gateway(scene, Order::Restart)),
)
.rank(500)
.hint("restart", "redémarrer")
.help("Restart the Gateway", "Redémarrer la Gateway");

pub const START_GATEWAY: Command = Command::new(
    "start-gateway",
    &[Key::Char('s')],
    Right::Operate,
    Action::Confirm(|scene| order_gateway(scene, Order::Start)),
)
.rank(510)
.hint("start", "démarrer")
.help("Start the Gateway", "Démarrer la Gateway");

pub const STOP_GATEWAY: Command = Command::new(
    "stop-gateway",
    &[Key::Char('x')],
    Right::Operate,
    Action::Confirm(|scene| order_gateway(scene, Order::Stop)),
)
.rank(520)
.hint("stop", "arrêter")
.help("Stop the Gateway", "Arrêter la Gateway");

/// The flags of the fields between the policy and the switches.
const SETTINGS: [&str; 9] =
    ["path", "base-url", "model", "context", "memory", "cpus", "daily-tokens", "daily-dollars", "price"];

fn cell_command(verb: &str, cell: &Cell) -> Job {
    Job::new(Work::AsRoot(["cell", verb, &cell.name].map(str::to_owned).into()))
}

fn add(scene: &Scene) -> Option<Form> {
    let theme = &scene.cx.theme;
    let policies = CommandPolicy::value_variants().iter().filter_map(ValueEnum::to_possible_value);
    let fields = [
        Field::line(theme, tr("Account", "Compte"), tr("such as ios-dev", "par exemple ios-dev")),
        Field::line(
            theme,
            tr("Full name", "Nom"),
            tr("as their commits should show it", "tel que ses commits le montreront"),
        ),
        Field::line(
            theme,
            tr("Email", "Courriel"),
            tr("as their commits should show it", "tel que ses commits le montreront"),
        ),
        Field::line(
            theme,
            tr("SSH key", "Clé SSH"),
            tr("the path of their public key on this host", "le chemin de sa clé publique sur cet hôte"),
        )
        .picking(Source::Files, Fill::Replace),
        Field::choice(
            tr("Commands", "Commandes"),
            policies.map(|value| value.get_name().to_owned()).collect(),
            None,
        ),
        Field::line(
            theme,
            "PATH",
            tr("the usual one, for their AI's commands", "l'habituel, pour les commandes de son IA"),
        ),
        Field::line(
            theme,
            tr("Base URL", "URL"),
            tr("ChatGPT; or an OpenAI-compatible endpoint", "ChatGPT ; ou un service compatible OpenAI"),
        ),
        Field::line(
            theme,
            tr("Model", "Modèle"),
            tr(
                "ChatGPT's usual one; or the model at that endpoint",
                "l'habituel de ChatGPT ; ou le modèle de ce service",
            ),
        ),
        Field::line(
            theme,
            tr("Context", "Contexte"),
            tr("the model's own; or a number of tokens", "celui du modèle ; ou un nombre de jetons"),
        ),
        Field::line(theme, tr("Memory", "Mémoire"), tr("no cap; or MiB", "sans limite ; ou des Mio")),
        Field::line(
            theme,
            "CPUs",
            tr("no cap; or cores, such as 1.5", "sans limite ; ou des cœurs, comme 1.5"),
        ),
        Field::line(theme, tr("Daily tokens", "Jetons/jour"), tr("no budget", "sans budget")),
        Field::line(
            theme,
            tr("Daily dollars", "Dollars/jour"),
            tr("no budget; one needs a Price", "sans budget ; il y faut un Prix"),
        ),
        Field::line(
            theme,
            tr("Price", "Prix"),
            tr(
                "dollars a million tokens, as IN/OUT[/CACHED]",
                "dollars par million de jetons : ENTRÉE/SORTIE[/CACHE]",
            ),
        ),
        Field::switch("sftp", tr("they may move files", "il peut transférer des fichiers"), false),
        Field::switch("GUI", tr("run in their session, on a Mac", "dans sa session, sur un Mac"), false),
        Field::switch(
            tr("Adopt", "Adopter"),
            tr("the account exists, and loses its shell", "le compte existe, et perd son shell"),
            false,
        ),
        Field::switch(
            tr("No start", "À l'arrêt"),
            tr("leave the Gateway stopped", "laisser la Gateway arrêtée"),
            false,
        ),
        Field::switch(
            tr("Dry run", "À blanc"),
            tr("only print the steps", "seulement afficher les étapes"),
            false,
        ),
        Field::switch(
            tr("Undo", "Défaire"),
            tr("remove this half-made Cell", "supprimer cette Cell à moitié faite"),
            false,
        ),
    ];
    let usual_policy = fields[4].content();
    let form = Form::new(tr("New employee", "Nouvel employé"), fields, move |contents| {
        let [name, full_name, email, key, commands, rest @ ..] = contents;
        let (settings, switches) = rest.split_at(SETTINGS.len());
        let key = given(key).map(|key| paths::full(&key).display().to_string()).unwrap_or_default();
        let commands = if *commands == usual_policy { "" } else { commands };
        let values =
            ["full-name", "email", "ssh-key", "commands"].into_iter().zip([full_name, email, &key, commands]);
        let values = values.chain(SETTINGS.into_iter().zip(settings.iter().map(String::as_str)));
        let values =
            values.filter(|(_, value)| !value.is_empty()).map(|(flag, value)| format!("--{flag}={value}"));
        let switches = ["--sftp=true", "--gui", "--adopt", "--no-start", "--dry-run", "--undo"]
            .into_iter()
            .zip(switches);
        let switches = switches.filter(|(_, content)| form::is_yes(content)).map(|(flag, _)| flag.to_owned());
        let flags: Vec<_> = values.chain(switches).collect();
        // The draft of the attempt that it undoes is still in the other fields.
        let undo = flags.last().filter(|flag| *flag == "--undo").map(std::slice::from_ref);
        let words = ["cell".to_owned(), "add".to_owned(), name.parse::<Name>()?.to_string()];
        Ok(Job::new(Work::AsRoot([&words, undo.unwrap_or(&flags)].concat())))
    });
    Some(form.showing(4).keeping_draft().closing_at_once())
}

fn disable_or_enable(scene: &Scene) -> Option<Confirmation> {
    let cell = current(scene.cx)?;
    let name = &cell.name;
    Some(match cell.enabled {
        true => (
            t!(
                "Shut {name} out? Their waiting missions end; their data is kept.",
                "Fermer l'accès de {name} ? Ses missions en attente s'arrêtent ; ses données restent."
            ),
            cell_command("disable", cell),
        ),
        false => (t!("Let {name} back in?", "Rouvrir l'accès de {name} ?"), cell_command("enable", cell)),
    })
}

fn name_enable(scene: &Scene) -> Option<Naming> {
    let about = tr("Let the employee back, through sudo", "Laisser revenir l'employé, par sudo");
    (!current(scene.cx)?.enabled).then_some(("enable", about))
}

fn order_gateway(scene: &Scene, order: Order) -> Option<Confirmation> {
    let cell = current(scene.cx)?.name.clone();
    let question = match order {
        Order::Start => t!("Start the Gateway of {cell}?", "Démarrer la Gateway de {cell} ?"),
        Order::Stop => t!(
            "Stop the Gateway of {cell}? Its chats are cut off meanwhile.",
            "Arrêter la Gateway de {cell} ? Ses conversations sont coupées entre-temps."
        ),
        Order::Restart => t!(
            "Restart the Gateway of {cell}? Its chats are cut off meanwhile.",
            "Redémarrer la Gateway de {cell} ? Ses conversations sont coupées entre-temps."
        ),
    };
    let notice = t!("The keeper of {cell} is told to {order}.", "Le gardien de {cell} a reçu l'ordre.");
    Some((question, Job::call(GatewayOrder { cell, order }).saying(notice)))
}
