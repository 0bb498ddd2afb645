//! Each form of the console: its fields, and the requests that they become.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::event::{Effect, Errand, Purpose};
use super::form::{Field, Form};
use super::pane::Pane;
use super::state::State;
use crate::base::language::{Words, t, tr};
use crate::base::name::Name;
use crate::base::text;
use crate::brain::{self, BrainKind};
use crate::client::mission_transfer::Proposal;
use crate::model::ids::QuestionId;
use crate::model::sceau;
use crate::protocol::{
    Alert, AlertAck, Bee, BeeAdd, BeeChange, BeeSet, CoffreSet, Horizon, HorizonSearch, MissionDetail,
    MissionReject, NewMission, Phare, PhareAdd, PhareRemove, QuestionAnswer, Request, Swarmlet, SwarmletRun,
    TeinteAdopt,
};
use crate::ui::kit::Theme;

const EVERY_BEE: Words = Words("every bee", "toutes les abeilles");
const DEFAULT_KEY: &str = "anthropic";
const ALLOW_HINT: Words = Words(
    "none; or such as github.com:443 pypi.org:443",
    "aucun ; ou par exemple github.com:443 pypi.org:443",
);

fn submit(request: Request, notice: String) -> Result<Effect> {
    Ok(Effect::Call(vec![request], Purpose::Submit(notice)))
}

fn given(content: &str) -> Option<String> {
    (!content.is_empty()).then(|| content.to_owned())
}

fn words(content: &str) -> Vec<String> {
    content.split([' ', ',']).filter_map(given).collect()
}

/// No shell stands between a field and the file, so `~` is read here.
fn path(typed: &str) -> PathBuf {
    typed.strip_prefix("~/").zip(std::env::home_dir()).map_or(typed.into(), |(rest, home)| home.join(rest))
}

fn bee_choice(state: &State, also: Option<&str>) -> Field {
    let names = state.live.bees.iter().map(|bee| bee.name.to_string()).chain(also.map(str::to_owned));
    Field::choice(tr("For", "Pour"), names.collect(), state.bee().map(|bee| &*bee.name))
}

pub fn mission(state: &State) -> Form {
    let text = Field::text(
        &state.theme,
        "Mission",
        tr(
            "What should the bee do? Markdown; the first line is the title.",
            "Que doit faire l'abeille ? En Markdown ; la première ligne est le titre.",
        ),
    );
    let line = |label, hint| Field::line(&state.theme, label, hint);
    let fields = [
        bee_choice(state, None),
        text,
        line("Cycles", "1"),
        line(
            tr("Schedule", "Horaire"),
            tr(
                "none; or a cron line, such as 0 6 * * MON-FRI",
                "aucun ; ou une ligne cron, comme 0 6 * * MON-FRI",
            ),
        ),
        line(
            tr("Files", "Fichiers"),
            tr("none; or paths on this host", "aucun ; ou des chemins sur cet hôte"),
        ),
        line(
            tr("Repository", "Dépôt"),
            tr(
                "none; or the path of a Git repository, for the bee to clone",
                "aucun ; ou le chemin d'un dépôt Git, que l'abeille clone",
            ),
        ),
    ];
    let form = Form::new(
        tr("New mission", "Nouvelle mission"),
        fields,
        |[bee, text, cycles, schedule, files, repo]| {
            let cycles = given(cycles)
                .map(|cycles| {
                    cycles
                        .parse()
                        .ok()
                        .context(tr("Cycles takes a whole number", "Cycles attend un nombre entier"))
                })
                .transpose()?;
            let mission = NewMission {
                cycles,
                schedule: given(schedule),
                ..NewMission::new(bee.parse()?, text.clone())
            };
            let files = shlex::split(files)
                .context(tr("a quote in Files is not closed", "un guillemet de Fichiers n'est pas fermé"))?
                .iter()
                .map(|file| path(file))
                .collect();
            let proposal = Proposal { mission, files, repo: given(repo).map(|repo| path(&repo)) };
            Ok(Effect::Errand(Errand::Propose(proposal), Purpose::Propose))
        },
    );
    form.keeping_draft()
}

pub fn phare(state: &State) -> Form {
    let text = Field::sentence(
        &state.theme,
        "Phare",
        tr(
            "A standing instruction. It is never summarised or dropped.",
            "Une consigne permanente. Elle n'est jamais résumée ni oubliée.",
        ),
    );
    let form = Form::new(
        tr("New Phare", "Nouveau Phare"),
        [bee_choice(state, Some(EVERY_BEE.get())), text],
        |[to, text]| {
            let bee = (to != EVERY_BEE.get()).then(|| to.parse()).transpose()?;
            submit(
                Request::from(PhareAdd { bee, text: text.clone() }),
                t!(
                    "The Phare stands for {to}, from the next step on.",
                    "Le Phare vaut pour {to}, dès le prochain pas."
                ),
            )
        },
    );
    form.keeping_draft()
}

pub fn remove_phare(phares: &[&Phare]) -> Form {
    let label = |phare: &&Phare| format!("{} {}", phare.id, text::shorten(&text::one_line(&phare.text), 50));
    Form::new(
        tr("Withdraw a Phare", "Retirer un Phare"),
        [Field::choice("Phare", phares.iter().map(label).collect(), None)],
        |[chosen]| {
            let id = chosen.split(' ').next().unwrap_or_default().parse()?;
            submit(
                Request::from(PhareRemove { id }),
                t!("Phare {id} is withdrawn.", "Le Phare {id} est retiré."),
            )
        },
    )
}

pub fn new_bee(theme: &Theme, bees: &[Bee]) -> Form {
    let in_use: Vec<String> =
        bees.iter().filter_map(|bee| brain::key_name(&bee.settings)).map(str::to_owned).collect();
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
    Form::new(
        tr("New bee", "Nouvelle abeille"),
        fields,
        move |[name, brain, command, allow, base_url, value]| {
            let (name, brain): (Name, BrainKind) = (name.parse()?, brain.parse()?);
            let mut command = shlex::split(command)
                .context(tr("a quote in Program is not closed", "un guillemet de Programme n'est pas fermé"))?
                .into_iter();
            let program = command.next().map(Into::into);
            ensure!(
                program.is_some() || brain.cli().is_some(),
                tr("a command brain needs a Program", "un cerveau command a besoin d'un Programme")
            );
            // A new bee's key must not replace the one that other bees share.
            let shared = brain
                .api()
                .default_key
                .filter(|shared| base_url.is_empty() && !in_use.iter().any(|key| key == shared));
            let key = given(value).map(|_| shared.map_or_else(|| format!("{name}-key"), str::to_owned));
            let store = key.clone().map(|name| Request::from(CoffreSet { name, value: value.clone() }));
            let (args, allow, base_url) = (Some(command.collect()), words(allow), given(base_url));
            let settings =
                BeeChange { brain: Some(brain), program, args, allow, base_url, key, ..BeeChange::default() };
            let notice = Purpose::Submit(t!("{name} is added.", "{name} est ajoutée."));
            Ok(Effect::Call(
                [Request::from(BeeAdd { name, settings })].into_iter().chain(store).collect(),
                notice,
            ))
        },
    )
}

pub fn edit_bee(theme: &Theme, bee: &Bee) -> Form {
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
    ];
    Form::new(t!("Change {name}", "Modifier {name}"), fields, move |[about, model, open_to, allow]| {
        let (allow, open_to) =
            (words(allow), words(open_to).iter().map(|cell| cell.parse()).collect::<Result<Vec<Name>>>()?);
        let settings = BeeChange {
            about: Some(about.clone()),
            model: Some(model.clone()),
            disallow: old.allow.iter().filter(|rule| !allow.contains(rule)).cloned().collect(),
            close_to: old.open_to.iter().filter(|cell| !open_to.contains(cell)).cloned().collect(),
            allow,
            open_to,
            ..BeeChange::default()
        };
        submit(
            Request::from(BeeSet { name: name.clone(), settings }),
            t!("{name} is changed.", "{name} est modifiée."),
        )
    })
}

pub fn set_key(theme: &Theme, bee: Option<&Bee>) -> Form {
    let name = bee.and_then(|bee| brain::key_name(&bee.settings)).unwrap_or(DEFAULT_KEY);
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
            submit(
                Request::from(CoffreSet { name: name.clone(), value: value.clone() }),
                t!("The Coffre holds {name}.", "Le Coffre contient {name}."),
            )
        });
    form.step(1);
    form
}

pub fn reject(theme: &Theme, detail: &MissionDetail) -> Form {
    let (id, digest) = (detail.mission.id, Some(detail.digest.clone()));
    Form::new(
        t!("Reject mission {id}", "Rejeter la mission {id}"),
        [Field::sentence(
            theme,
            tr("Reason", "Motif"),
            tr("Its author will read this.", "Son auteur lira ceci."),
        )],
        move |[reason]| {
            let request = Request::from(MissionReject { id, reason: reason.clone(), digest: digest.clone() });
            Ok(Effect::Call(
                vec![request],
                Purpose::Settle(
                    Pane::Review,
                    id.0,
                    t!("Mission {id} is rejected.", "La mission {id} est rejetée."),
                ),
            ))
        },
    )
}

pub fn acknowledge(theme: &Theme, alert: &Alert) -> Form {
    let id = alert.id;
    Form::new(
        t!("Acknowledge alert {id}", "Acquitter l'alerte {id}"),
        [Field::sentence(
            theme,
            "Note",
            tr("What was done, if anything.", "Ce qui a été fait, le cas échéant."),
        )],
        move |[note]| {
            Ok(Effect::Call(
                vec![Request::from(AlertAck { id, note: note.clone() })],
                Purpose::Settle(
                    Pane::Alert,
                    id.0,
                    t!("Alert {id} is acknowledged.", "L'alerte {id} est acquittée."),
                ),
            ))
        },
    )
}

pub fn answer(theme: &Theme, id: QuestionId) -> Form {
    let field = Field::sentence(
        theme,
        tr("Answer", "Réponse"),
        tr("The bee gets it at its next step.", "L'abeille la reçoit à son prochain pas."),
    );
    let form =
        Form::new(t!("Answer question {id}", "Répondre à la question {id}"), [field], move |[text]| {
            Ok(Effect::Call(
                vec![Request::from(QuestionAnswer { id, text: text.clone() })],
                Purpose::Settle(
                    Pane::Question,
                    id.0,
                    t!("Question {id} is answered.", "La question {id} a sa réponse."),
                ),
            ))
        });
    form.keeping_draft()
}

pub fn adopt(bee: &Bee, horizon: &Horizon) -> Form {
    let tinted = horizon.items().filter(|(_, entry)| entry.teinte.is_public());
    let (bee, tinted): (_, Vec<_>) =
        (bee.name.clone(), tinted.map(|(item, entry)| (item, sceau::sha256(&entry.text))).collect());
    let choice =
        Field::choice(tr("Item", "Élément"), tinted.iter().map(|(item, _)| item.to_string()).collect(), None);
    Form::new(tr("Adopt as your own words", "Adopter comme vos propres mots"), [choice], move |[chosen]| {
        let (item, sha256) = tinted
            .iter()
            .find(|(item, _)| item.to_string() == *chosen)
            .context(tr("choose an item", "choisissez un élément"))?
            .clone();
        submit(
            Request::from(TeinteAdopt { bee: bee.clone(), item, sha256 }),
            t!("The {item} of {bee} is adopted.", "Adopté : {item} de {bee}."),
        )
    })
}

pub fn run_swarmlet(theme: &Theme, swarmlet: &Swarmlet) -> Form {
    let (name, usual) = (swarmlet.name.clone(), &swarmlet.terms.input);
    let field = Field::sentence(theme, tr("Input", "Entrée"), tr("JSON, or nothing", "du JSON, ou rien"))
        .holding(&if usual.is_null() { String::new() } else { usual.to_string() });
    Form::new(t!("Run {name}", "Lancer {name}"), [field], move |[input]| {
        let input = given(input)
            .map(|input| serde_json::from_str(&input))
            .transpose()
            .context(tr("Input must be JSON", "l'Entrée doit être du JSON"))?;
        Ok(Effect::Errand(
            Errand::Request(Box::new(Request::from(SwarmletRun {
                name: name.clone(),
                input: input.unwrap_or_default(),
                public: false,
            }))),
            Purpose::Quiet,
        ))
    })
}

pub fn search(theme: &Theme, bee: &Bee) -> Form {
    let bee = bee.name.clone();
    Form::new(
        t!("Search the archive of {bee}", "Chercher dans l'archive de {bee}"),
        [Field::line(theme, tr("Words", "Mots"), "")],
        move |[words]| {
            Ok(Effect::Call(
                vec![Request::from(HorizonSearch { bee: bee.clone(), words: words.clone() })],
                Purpose::Search,
            ))
        },
    )
}

pub fn new_cell(theme: &Theme) -> Form {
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
        ),
    ];
    let form = Form::new(tr("New employee", "Nouvel employé"), fields, |[name, full_name, email, key]| {
        let words = [
            "cell".to_owned(),
            "add".to_owned(),
            name.parse::<Name>()?.to_string(),
            format!("--full-name={full_name}"),
            format!("--email={email}"),
        ];
        Ok(Effect::AsRoot(
            words.into_iter().chain(given(key).map(|key| format!("--ssh-key={key}"))).collect(),
        ))
    });
    form.keeping_draft()
}
