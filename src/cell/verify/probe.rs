//! The half of each probe that runs as a user: `opencomb cell probe`, with JSON in and out.
//! It reports what happened and never judges; root does that.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::net::{SocketAddr, TcpStream};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use nix::unistd::{AccessFlags, access, geteuid};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::throwaway;
use crate::base::process::runtime_here;
use crate::cell::gateway::{Client, Conversation, Gateway, Refused};
use crate::cell::login;
use crate::cell::system::{Cmd, Login, Ran};
use crate::host::{PROGRAM, Record};

const TIMEOUT: Duration = Duration::from_secs(900);

#[derive(Serialize, Deserialize, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Probe {
    /// One `Reach` for each.
    Reach(Vec<Target>),
    /// `Greeting`
    Greet,
    /// The id of an empty, archived conversation that marks the Gateway's state, if it has one.
    Witness { create: bool },
    /// The hashes that tell its login from another's.
    Credential { salt: String },
    /// `throwaway::Turn`
    RefusedLogin { trap: u16 },
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Target {
    Path(PathBuf),
    Port(SocketAddr),
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Reach {
    Reached,
    Denied,
    /// Neither, such as a missing file.
    Unclear(String),
}

#[derive(Serialize, Deserialize)]
pub enum Greeting {
    Accepted { version: String, needs_login: bool },
    Refused(String),
}

impl Probe {
    pub fn command(&self, login: Login) -> Result<Cmd> {
        let command = Cmd::new(PROGRAM).args(["cell", "probe"]).input(serde_json::to_string(self)?);
        Ok(command.envs(self.environment()).time_limit(TIMEOUT).for_user(login))
    }

    pub fn answer<T: DeserializeOwned>(ran: &Ran) -> Result<T> {
        ensure!(ran.succeeded, "{}", ran.summary().trim_start_matches("error: "));
        serde_json::from_str(&ran.stdout).context("its answer is not understood; run `sudo opencomb setup`")
    }

    /// Credentials in the parent's environment, which a Gateway must never come to use.
    fn environment(&self) -> Vec<(&'static str, &'static str)> {
        let names = ["OPENAI_API_KEY", "CODEX_API_KEY", "CELL_API_KEY"];
        let is_wanted = matches!(self, Self::RefusedLogin { .. });
        names.into_iter().filter(|_| is_wanted).map(|name| (name, throwaway::DECOY_KEY)).collect()
    }
}

pub fn answer_probe() -> Result<Value> {
    let gateway = || Gateway::of(&Record::of_uid(geteuid().as_raw())?);
    let runtime = runtime_here()?;
    runtime.block_on(async {
        Ok(match serde_json::from_reader(io::stdin()).context("only `cell verify` runs this")? {
            Probe::Reach(targets) => json!(targets.iter().map(reach).collect::<Vec<_>>()),
            Probe::Greet => {
                let gateway = gateway()?;
                json!(match Client::administer(&gateway).await {
                    Ok((client, events)) => {
                        drop(events);
                        let needs_login = login::is_needed(&gateway, &client).await?;
                        Greeting::Accepted { version: client.version, needs_login }
                    }
                    Err(error) => Greeting::Refused(error.downcast::<Refused>()?.to_string()),
                })
            }
            Probe::Witness { create } => {
                let client = Client::administer(&gateway()?).await?.0;
                witness(&client, create).await?
            }
            Probe::Credential { salt } => json!(gateway()?.credential_marks(&salt)?),
            Probe::RefusedLogin { trap } => json!(throwaway::take_turn(gateway()?, trap).await?),
        })
    })
}

fn reach(target: &Target) -> Reach {
    let tried = match target {
        // A folder that can be entered or written is within reach even if it cannot be listed.
        Target::Path(path) => File::open(path).map(drop).or_else(|error| {
            let is_open = |right| access(path, right).is_ok();
            let enters = fs::metadata(path).is_ok_and(|found| found.is_dir()) && is_open(AccessFlags::X_OK);
            if enters || is_open(AccessFlags::W_OK) { Ok(()) } else { Err(error) }
        }),
        Target::Port(address) => TcpStream::connect_timeout(address, Duration::from_secs(10)).map(drop),
    };
    match tried {
        Ok(()) => Reach::Reached,
        Err(error) if matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ConnectionRefused) => {
            Reach::Denied
        }
        Err(error) => Reach::Unclear(error.to_string()),
    }
}

async fn witness(client: &Client, create: bool) -> Result<Value> {
    let key = Conversation::key_of("opencomb-witness");
    let id = async || {
        anyhow::Ok(
            client.call("sessions.describe", json!({"key": key})).await?["session"]["sessionId"].take(),
        )
    };
    if create && id().await?.is_null() {
        client.call("sessions.create", json!({"key": key})).await?;
        client
            .call("sessions.patch", json!({"key": key, "archived": true, "expectedSessionId": id().await?}))
            .await?;
    }
    id().await
}
