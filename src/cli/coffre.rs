//! `opencomb coffre`

use anyhow::Result;

use super::output::{Format, local_time, note, say};
use crate::base::secret_input;
use crate::client::Client;
use crate::protocol::{CoffreList, CoffreRemove, CoffreRotate, CoffreSet, Rekeyed, Secret};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Store a secret; its value comes on standard input
    Set { name: String },
    /// List the secrets' names, and what uses each
    List(Format),
    /// Delete a secret
    Remove { name: String },
    /// Lock everything under a new key of the Coffre's own
    Rotate,
}

pub fn run(command: Command, client: &Client) -> Result<()> {
    match command {
        Command::Set { name } => {
            let value = secret_input::read_secret(&format!("Value of {name}"))?;
            client.call(CoffreSet { name, value })
        }
        Command::List(format) => {
            let secrets: Vec<Secret> = client.call(CoffreList)?;
            format.list(&secrets, "The Coffre is empty.", ["NAME", "STATE", "UPDATED", "USED BY"], |secret| {
                [
                    secret.name.clone(),
                    secret.state.clone(),
                    local_time(secret.updated),
                    secret.used_by.join(", "),
                ]
            })
        }
        Command::Remove { name } => {
            let secrets: Vec<Secret> = client.call(CoffreList)?;
            client.call(CoffreRemove { name: name.clone() })?;
            for secret in secrets.iter().filter(|secret| secret.name == name && !secret.used_by.is_empty()) {
                note(format!(
                    "warning: {name} is still named by {}, which cannot work without it; set it again, or change those settings.",
                    secret.used_by.join(", ")
                ));
            }
            Ok(())
        }
        Command::Rotate => {
            let Rekeyed { key_file, old_key_file } = client.call(CoffreRotate)?;
            say(format!(
                "The Coffre has a new key in {}; back that up apart from the ruche.",
                key_file.display()
            ))?;
            say(format!(
                "Earlier backups need the old one, {}; move it off this host.",
                old_key_file.display()
            ))
        }
    }
}
