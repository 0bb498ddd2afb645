//! Swarmlets, and their runs.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::cycles::CycleState;
use super::walls::Wall;
use super::words::{Facts, listed, words};
use crate::base::language::{masculine_term, t};
use crate::base::name::Name;
use crate::model::author::Author;
use crate::model::ids::RunId;
use crate::model::teinte::Teinte;

words!(SwarmletState { Idle, Running });

// All that a Swarmlet may use, sealed with it. Also a stored format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default)]
pub struct SwarmletTerms {
    /// What it does and what input it takes; the bees it is granted to read this
    #[arg(long, value_name = "TEXT", default_value = "")]
    pub about: String,
    /// Its sandbox
    #[arg(long, default_value = "bac")]
    pub enclos: Wall,
    /// A host that it may ask for through `ruche.http`
    #[arg(long, value_name = "HOST:PORT")]
    pub allow: Vec<String>,
    /// A Coffre secret that it may have added for that host, in that header [default header: Authorization: Bearer]
    #[arg(long = "secret", value_name = "NAME@HOST:PORT[/HEADER]")]
    pub secrets: Vec<String>,
    /// A bee that may call it as a tool
    #[arg(long, value_name = "BEE")]
    pub grant: Vec<Name>,
    /// Run it at these times, such as "0 * * * *"
    #[arg(long, value_name = "CRON")]
    pub schedule: Option<String>,
    /// The input of its scheduled runs
    #[arg(long, value_name = "JSON", default_value = "null", value_parser = json)]
    pub input: Value,
    /// A run that lasts longer is stopped
    #[arg(long, default_value = "60")]
    pub seconds: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Swarmlet {
    pub name: Name,
    pub state: SwarmletState,
    pub revision: u32,
    pub sha256: String,
    #[serde(flatten)]
    pub terms: SwarmletTerms,
    pub due: Option<Timestamp>,
    pub last_run: Option<Run>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub id: RunId,
    pub state: CycleState,
    pub swarmlet: Name,
    /// A person, a bee, or `schedule`.
    pub by: Author,
    pub started: Timestamp,
    pub reason: Option<String>,
    #[serde(flatten)]
    pub teinte: Teinte,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunResult {
    #[serde(flatten)]
    pub run: Run,
    /// Null unless the run is done.
    pub output: Value,
}

impl Default for SwarmletTerms {
    fn default() -> Self {
        let (about, allow, secrets, grant) = Default::default();
        Self {
            about,
            enclos: Wall::Bac,
            allow,
            secrets,
            grant,
            schedule: None,
            input: Value::Null,
            seconds: 60,
        }
    }
}

impl Swarmlet {
    pub fn facts(&self) -> Facts {
        let (terms, run) = (&self.terms, self.last_run.as_ref());
        vec![
            ("about", terms.about.clone()),
            ("walls", t!("{}, for {} s", "{}, pendant {} s", terms.enclos, terms.seconds)),
            ("hosts", terms.allow.join(", ")),
            ("secrets", terms.secrets.join(", ")),
            ("bees", listed(&terms.grant)),
            ("schedule", terms.schedule.clone().unwrap_or_default()),
            (
                "last run",
                run.map(|run| {
                    t!("{} {}, for {}", "{} {}, pour {}", run.id, masculine_term(run.state.into()), run.by)
                })
                .unwrap_or_default(),
            ),
            ("reason", run.and_then(|run| run.reason.clone()).unwrap_or_default()),
            ("Teinte", run.map(|run| run.teinte.trace()).unwrap_or_default()),
        ]
    }
}

fn json(text: &str) -> serde_json::Result<Value> {
    serde_json::from_str(text)
}
