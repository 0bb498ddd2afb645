//! Each form of the console: its fields, and the requests that they become.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;

use super::event::{Effect, Handover, Purpose};
use super::form::{Field, Form};
use super::state::State;
use crate::handover::Proposal;
use crate::name::Name;
use crate::protocol::{
    Alert, Bee, BeeChange, Brain, Horizon, MissionDetail, NewMission, Phare, Request, Swarmlet,
};
use crate::screen::Theme;
use crate::{sceau, text};

const EVERY_BEE: &str = "every bee";
const DEFAULT_KEY: &str = "anthropic";
const ALLOW_HINT: &str = "none; or such as github.com:443 pypi.org:443";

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
    Field::choice("For", names.collect(), state.bee().map(|bee| &*bee.name))
}

pub fn mission(state: &State) -> Form {
    let text = Field::text(
        &state.theme,
        "Mission",
        "What should the bee do? Markdown; the first line is the title.",
    );
    let line = |label, hint| Field::line(&state.theme, label, hint);
    let fields = [
        bee_choice(state, None),
        text,
        line("Cycles", "1"),
        line("Schedule", "none; or a cron line, such as 0 6 * * MON-FRI"),
        line("Files", "none; or paths on this host"),
        line("Repository", "none; or the path of a Git repository, for the bee to clone"),
    ];
    let form = Form::new("New mission", fields, |[bee, text, cycles, schedule, files, repo]| {
        let cycles = given(cycles)
            .map(|cycles| cycles.parse().ok().context("Cycles takes a whole number"))
            .transpose()?;
        let mission =
            NewMission { cycles, schedule: given(schedule), ..NewMission::new(bee.parse()?, text.clone()) };
        let files = shlex::split(files)
            .context("a quote in Files is not closed")?
            .iter()
            .map(|file| path(file))
            .collect();
        let proposal = Proposal { mission, files, repo: given(repo).map(|repo| path(&repo)) };
        Ok(Effect::Handover(Handover::Propose(proposal), Purpose::Propose))
    });
    form.keeping_draft()
}

pub fn phare(state: &State) -> Form {
    let text =
        Field::sentence(&state.theme, "Phare", "A standing instruction. It is never summarised or dropped.");
    let form = Form::new("New Phare", [bee_choice(state, Some(EVERY_BEE)), text], |[to, text]| {
        let bee = (to != EVERY_BEE).then(|| to.parse()).transpose()?;
        submit(
            Request::PhareAdd { bee, text: text.clone() },
            format!("The Phare stands for {to}, from the next step on."),
        )
    });
    form.keeping_draft()
}

pub fn remove_phare(phares: &[&Phare]) -> Form {
    let label = |phare: &&Phare| format!("{} {}", phare.id, text::shorten(&text::one_line(&phare.text), 50));
    Form::new(
        "Withdraw a Phare",
        [Field::choice("Phare", phares.iter().map(label).collect(), None)],
        |[chosen]| {
            let id = chosen.split(' ').next().unwrap_or_default().parse()?;
            submit(Request::PhareRemove { id }, format!("Phare {id} is withdrawn."))
        },
    )
}

pub fn new_bee(theme: &Theme, bees: &[Bee]) -> Form {
    let in_use: Vec<String> = bees
        .iter()
        .filter_map(|bee| bee.settings.key.as_deref().or(bee.settings.brain.default_key()))
        .map(str::to_owned)
        .collect();
    let fields = [
        Field::line(theme, "Name", "such as scribe"),
        Field::choice("Brain", Brain::value_variants().iter().map(Brain::to_string).collect(), None),
        Field::line(theme, "Program", "claude: the one on PATH; command: PROGRAM ARG..."),
        Field::line(theme, "Allow", ALLOW_HINT),
        Field::line(theme, "Base URL", "https://api.anthropic.com"),
        Field::secret(theme, "API key", "goes in the Coffre; empty uses the one stored"),
    ];
    Form::new("New bee", fields, move |[name, brain, command, allow, base_url, value]| {
        let (name, brain): (Name, Brain) = (name.parse()?, brain.parse()?);
        let mut command = shlex::split(command).context("a quote in Program is not closed")?.into_iter();
        let program = command.next().map(Into::into);
        ensure!(program.is_some() || brain != Brain::Command, "a command brain needs a Program");
        // A new bee's key must not replace the one that other bees share.
        let shared = brain
            .default_key()
            .filter(|shared| base_url.is_empty() && !in_use.iter().any(|key| key == shared));
        let key = given(value).map(|_| shared.map_or_else(|| format!("{name}-key"), str::to_owned));
        let store = key.clone().map(|name| Request::CoffreSet { name, value: value.clone() });
        let (args, allow, base_url) = (Some(command.collect()), words(allow), given(base_url));
        let settings =
            BeeChange { brain: Some(brain), program, args, allow, base_url, key, ..BeeChange::default() };
        let notice = Purpose::Submit(format!("{name} is added."));
        Ok(Effect::Call([Request::BeeAdd { name, settings }].into_iter().chain(store).collect(), notice))
    })
}

pub fn edit_bee(theme: &Theme, bee: &Bee) -> Form {
    let (name, old) = (bee.name.clone(), bee.settings.clone());
    let fields = [
        Field::line(theme, "About", "one line on what it is for").holding(&old.about),
        Field::line(theme, "Model", "the brain's own default")
            .holding(old.model.as_deref().unwrap_or_default()),
        Field::line(theme, "Open to", "the Cells that may propose missions")
            .holding(&old.open_to.iter().map(|cell| &**cell).collect::<Vec<_>>().join(" ")),
        Field::sentence(theme, "Allow", ALLOW_HINT).holding(&old.allow.join(" ")),
    ];
    Form::new(format!("Change {name}"), fields, move |[about, model, open_to, allow]| {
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
        submit(Request::BeeSet { name: name.clone(), settings }, format!("{name} is changed."))
    })
}

pub fn set_key(theme: &Theme, bee: Option<&Bee>) -> Form {
    let name = bee
        .and_then(|bee| bee.settings.key.as_deref().or(bee.settings.brain.default_key()))
        .unwrap_or(DEFAULT_KEY);
    let fields = [
        Field::line(theme, "Name", "").holding(name),
        Field::secret(theme, "Value", "the key; no bee ever sees it"),
    ];
    let mut form = Form::new("Put a key in the Coffre", fields, |[name, value]| {
        submit(
            Request::CoffreSet { name: name.clone(), value: value.clone() },
            format!("The Coffre holds {name}."),
        )
    });
    form.step(1);
    form
}

pub fn reject(theme: &Theme, detail: &MissionDetail) -> Form {
    let (id, digest) = (detail.mission.id, Some(detail.digest.clone()));
    Form::new(
        format!("Reject mission {id}"),
        [Field::sentence(theme, "Reason", "Its author will read this.")],
        move |[reason]| {
            submit(
                Request::MissionReject { id, reason: reason.clone(), digest: digest.clone() },
                format!("Mission {id} is rejected."),
            )
        },
    )
}

pub fn acknowledge(theme: &Theme, alert: &Alert) -> Form {
    let id = alert.id;
    Form::new(
        format!("Acknowledge alert {id}"),
        [Field::sentence(theme, "Note", "What was done, if anything.")],
        move |[note]| {
            submit(Request::AlertAck { id, note: note.clone() }, format!("Alert {id} is acknowledged."))
        },
    )
}

pub fn answer(theme: &Theme, id: i64) -> Form {
    let field = Field::sentence(theme, "Answer", "The bee gets it at its next step.");
    let form = Form::new(format!("Answer question {id}"), [field], move |[text]| {
        Ok(Effect::Call(vec![Request::QuestionAnswer { id, text: text.clone() }], Purpose::Answer(id)))
    });
    form.keeping_draft()
}

pub fn adopt(bee: &Bee, horizon: &Horizon) -> Form {
    let tinted = horizon.items().filter(|(_, entry)| entry.teinte.is_public());
    let (bee, tinted): (_, Vec<_>) =
        (bee.name.clone(), tinted.map(|(item, entry)| (item, sceau::sha256(&entry.text))).collect());
    let choice = Field::choice("Item", tinted.iter().map(|(item, _)| item.to_string()).collect(), None);
    Form::new("Adopt as your own words", [choice], move |[chosen]| {
        let (item, sha256) =
            tinted.iter().find(|(item, _)| item.to_string() == *chosen).context("choose an item")?.clone();
        submit(
            Request::TeinteAdopt { bee: bee.clone(), item, sha256 },
            format!("The {item} of {bee} is adopted."),
        )
    })
}

pub fn run_swarmlet(theme: &Theme, swarmlet: &Swarmlet) -> Form {
    let (name, usual) = (swarmlet.name.clone(), &swarmlet.terms.input);
    let field = Field::sentence(theme, "Input", "JSON, or nothing").holding(&if usual.is_null() {
        String::new()
    } else {
        usual.to_string()
    });
    Form::new(format!("Run {name}"), [field], move |[input]| {
        let input = given(input)
            .map(|input| serde_json::from_str(&input))
            .transpose()
            .context("Input must be JSON")?;
        Ok(Effect::Start(Box::new(Request::SwarmletRun {
            name: name.clone(),
            input: input.unwrap_or_default(),
            public: false,
        })))
    })
}

pub fn search(theme: &Theme, bee: &Bee) -> Form {
    let bee = bee.name.clone();
    Form::new(format!("Search the archive of {bee}"), [Field::line(theme, "Words", "")], move |[words]| {
        Ok(Effect::Call(
            vec![Request::HorizonSearch { bee: bee.clone(), words: words.clone() }],
            Purpose::Search,
        ))
    })
}

pub fn new_cell(theme: &Theme) -> Form {
    let fields = [
        Field::line(theme, "Account", "such as ios-dev"),
        Field::line(theme, "Full name", "as their commits should show it"),
        Field::line(theme, "Email", "as their commits should show it"),
        Field::line(theme, "SSH key", "the path of their public key on this host"),
    ];
    let form = Form::new("New employee", fields, |[name, full_name, email, key]| {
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
