//! `opencomb phare`

use anyhow::Result;
use clap::error::ErrorKind;

use super::output::{Format, say};
use crate::client::Client;
use crate::model::ids::{MissionId, PhareId};
use crate::protocol::{Phare, PhareAdd, PhareList, PhareRemove};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Give a standing instruction to one bee, one mission or all; prints its id
    #[command(
        override_usage = "opencomb phare add BEE TEXT\n       opencomb phare add --all TEXT\n       opencomb phare add --mission ID TEXT"
    )]
    Add {
        /// Send it to every bee, present and future
        #[arg(long)]
        all: bool,
        /// Steer only this mission; the Phare ends with it
        #[arg(long, value_name = "ID", conflicts_with = "all")]
        mission: Option<MissionId>,
        #[arg(required = true, num_args = 1..=2, value_names = ["BEE", "TEXT"])]
        words: Vec<String>,
    },
    /// List the Phares that stand
    List(Format),
    /// Withdraw a Phare
    Remove { id: PhareId },
}

pub fn run(command: Command, client: &Client) -> Result<()> {
    match command {
        Command::Add { all, mission, words } => {
            let (bee, text) = match (all || mission.is_some(), &words[..]) {
                (true, [text]) => (None, text),
                (false, [bee, text]) => (Some(bee.parse()?), text),
                _ => clap::Error::raw(
                    ErrorKind::WrongNumberOfValues,
                    "give a bee, --all or --mission ID, then the text in quotes\n",
                )
                .exit(),
            };
            say(client.call(PhareAdd { bee, text: text.clone(), mission })?.id.to_string())
        }
        Command::List(format) => {
            let phares: Vec<Phare> = client.call(PhareList)?;
            format.list(&phares, "No Phare stands.", ["ID", "STATE", "BEE", "TEXT"], |phare| {
                [
                    phare.id.to_string(),
                    phare.state.to_string(),
                    phare.addressee().unwrap_or("(all)".to_owned()),
                    phare.text.clone(),
                ]
            })
        }
        Command::Remove { id } => client.call(PhareRemove { id }),
    }
}
