//! The commands on a bee's memory: its Horizon, its Phares and its archive.
//! An adoption holds the hash of the text that was shown, so it never covers another.

use anyhow::Context;

use super::fields;
use super::missions::{add_a_bee_first, bee_choice, has_a_bee};
use crate::base::language::{Words, t, tr};
use crate::base::text;
use crate::model::ids::MissionId;
use crate::model::sceau;
use crate::protocol::{
    CycleState, Found, Horizon, HorizonSearch, HorizonShow, Phare, PhareAdd, PhareRemove, Right, TeinteAdopt,
};
use crate::ui::console::command::{Action, Command, Scene};
use crate::ui::console::form::{self, Field, Form};
use crate::ui::console::job::{Job, Next};
use crate::ui::console::pages::horizon::{self, HorizonPage};
use crate::ui::console::pages::text_page::TextPage;
use crate::ui::console::pane::Page;
use crate::ui::console::picker::Fill;
use crate::ui::kit::Key;

const EVERY_BEE: Words = Words("every bee", "toutes les abeilles");

pub const SHOW_HORIZON: Command =
    Command::new("horizon", &[Key::Char('h')], Right::Watch, Action::Open(show_horizon))
        .rank(400)
        .hint("horizon", "horizon")
        .help("Read the bee's Horizon: its memory", "Lire l'Horizon de l'abeille : sa mémoire");

pub const NEW_PHARE: Command =
    Command::new("phare", &[Key::Char('p')], Right::Operate, Action::Form(new_phare))
        .rank(320)
        .hint("phare", "phare")
        .help("Send a Phare: a standing instruction", "Envoyer un Phare : une consigne permanente")
        .when(has_a_bee)
        .otherwise(add_a_bee_first)
        .in_every_palette();

pub const STEER: Command = Command::new("steer", &[Key::Char('s')], Right::Operate, Action::Form(steer))
    .rank(325)
    .hint("steer", "guider")
    .help(
        "Send a Phare to this mission alone, until it ends",
        "Envoyer un Phare à cette seule mission, jusqu'à sa fin",
    )
    .when(|scene| open_mission(scene).is_some());

pub const WITHDRAW_PHARE: Command =
    Command::new("withdraw-phare", &[Key::Char('d')], Right::Operate, Action::Form(withdraw_phare))
        .rank(330)
        .hint("withdraw a Phare", "retirer un Phare")
        .help("Withdraw a Phare", "Retirer un Phare")
        .when(|scene| horizon::phares(scene.cx, scene.bee).next().is_some());

pub const ADOPT_ITEM: Command =
    Command::new("adopt-item", &[Key::Char('A')], Right::Operate, Action::Form(adopt_item))
        .rank(190)
        .hint("adopt", "adopter")
        .help("Sign a tinted item as your own", "Signer comme vôtre un élément teinté")
        .when(has_tinted_item);

pub const SEARCH_ARCHIVE: Command =
    Command::new("archive", &[Key::Char('/')], Right::Watch, Action::Form(search_archive))
        .rank(90)
        .hint("search", "chercher")
        .help("Search the bee's archive", "Chercher dans l'archive de l'abeille");

fn show_horizon(scene: &Scene) -> Option<Box<dyn Page>> {
    Some(Box::new(HorizonPage(scene.bee?.name.clone())))
}

fn new_phare(scene: &Scene) -> Option<Form> {
    let hint = tr(
        "A standing instruction. It is never summarised or dropped.",
        "Une consigne permanente. Elle n'est jamais résumée ni oubliée.",
    );
    let theme = &scene.cx.theme;
    let only = tr(
        "none; or the id of the one mission that it is for",
        "aucune ; ou le numéro de la seule mission visée",
    );
    let fields = [
        bee_choice(scene, Some(EVERY_BEE.get())).flags(&["all"]),
        Field::sentence(theme, "Phare", hint),
        Field::line(theme, "Mission", only)
            .picking(fields::missions(scene.cx, |mission| !mission.state.has_ended()), Fill::Replace),
    ];
    let form = Form::new(tr("New Phare", "Nouveau Phare"), fields, |[to, text, mission]| {
        let mission = form::number::<MissionId>(mission.trim_start_matches('#'))
            .context(tr("Mission takes the id of a mission", "Mission attend le numéro d'une mission"))?;
        let bee = (to != EVERY_BEE.get() && mission.is_none()).then(|| to.parse()).transpose()?;
        let to = mission.map_or(to.clone(), |id| t!("mission {id}", "la mission {id}"));
        let notice = t!(
            "The Phare stands for {to}, from the next step on.",
            "Le Phare vaut pour {to}, dès le prochain pas."
        );
        Ok(Job::call(PhareAdd { bee, text: text.clone(), mission }).saying(notice))
    });
    Some(form.showing(2).keeping_draft())
}

fn open_mission(Scene { focus, .. }: &Scene) -> Option<MissionId> {
    let of_cycle = focus.cycle.filter(|cycle| cycle.state == CycleState::Running).map(|cycle| cycle.mission);
    focus.mission.filter(|mission| !mission.state.has_ended()).map(|mission| mission.id).or(of_cycle)
}

fn steer(scene: &Scene) -> Option<Form> {
    let id = open_mission(scene)?;
    let hint = tr(
        "An instruction for this mission alone. It ends with it.",
        "Une consigne pour cette seule mission. Elle finit avec elle.",
    );
    let field = Field::sentence(&scene.cx.theme, "Phare", hint);
    let form =
        Form::new(t!("Phare for mission {id}", "Phare pour la mission {id}"), [field], move |[text]| {
            let notice = t!(
                "The Phare stands for mission {id}, from the next step on.",
                "Le Phare vaut pour la mission {id}, dès le prochain pas."
            );
            Ok(Job::call(PhareAdd { bee: None, text: text.clone(), mission: Some(id) }).saying(notice))
        });
    Some(form.keeping_draft())
}

fn withdraw_phare(scene: &Scene) -> Option<Form> {
    let label = |phare: &Phare| {
        format!("{} {}", phare.id, text::shorten(&text::one_line(&horizon::phare_words(phare)), 50))
    };
    let choice = Field::choice("Phare", horizon::phares(scene.cx, scene.bee).map(label).collect(), None);
    Some(Form::new(tr("Withdraw a Phare", "Retirer un Phare"), [choice], |[chosen]| {
        let id = chosen.split(' ').next().unwrap_or_default().parse()?;
        Ok(Job::call(PhareRemove { id }).saying(t!("Phare {id} is withdrawn.", "Le Phare {id} est retiré.")))
    }))
}

fn shown_horizon<'a>(scene: &Scene<'a>) -> Option<&'a Horizon> {
    scene.cx.fetched.get(HorizonShow { bee: scene.bee?.name.clone() })
}

fn has_tinted_item(scene: &Scene) -> bool {
    shown_horizon(scene).is_some_and(|horizon| horizon.items().any(|(_, entry)| entry.teinte.is_public()))
}

fn adopt_item(scene: &Scene) -> Option<Form> {
    let bee = scene.bee?.name.clone();
    let tinted = shown_horizon(scene)?.items().filter(|(_, entry)| entry.teinte.is_public());
    let tinted: Vec<_> = tinted.map(|(item, entry)| (item, sceau::sha256(&entry.text))).collect();
    let choice =
        Field::choice(tr("Item", "Élément"), tinted.iter().map(|(item, _)| item.to_string()).collect(), None);
    Some(Form::new(
        tr("Adopt as your own words", "Adopter comme vos propres mots"),
        [choice],
        move |[chosen]| {
            let found = tinted.iter().find(|(item, _)| item.to_string() == *chosen);
            let (item, sha256) = found.context(tr("choose an item", "choisissez un élément"))?.clone();
            let job = Job::call(TeinteAdopt { bee: bee.clone(), item, sha256 });
            Ok(job.saying(t!("The {item} of {bee} is adopted.", "Adopté : {item} de {bee}.")))
        },
    ))
}

fn search_archive(scene: &Scene) -> Option<Form> {
    let bee = scene.bee?.name.clone();
    let field = Field::line(&scene.cx.theme, tr("Words", "Mots"), "");
    Some(Form::new(
        t!("Search the archive of {bee}", "Chercher dans l'archive de {bee}"),
        [field],
        move |[words]| {
            let job = Job::call(HorizonSearch { bee: bee.clone(), words: words.clone() });
            Ok(job.then(|_, found: Vec<Found>| Next::Open(Box::new(TextPage::archive(&found)))))
        },
    ))
}
