//! `opencomb teinte`

use anyhow::{Context, Result};

use super::input;
use super::output::{Format, say};
use crate::base::name::Name;
use crate::client::Client;
use crate::model::sceau;
use crate::protocol::{
    Horizon, HorizonShow, Item, TeinteAdopt, TeinteList, TeinteReset, TeinteTrust, TrustedHost,
};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Say that what comes from a host is your own and not outside text, so that reaching it tints nothing
    Trust {
        #[arg(value_name = "HOST:PORT")]
        rule: String,
    },
    /// Take that back
    Distrust {
        #[arg(value_name = "HOST:PORT")]
        rule: String,
    },
    /// List the trusted hosts
    List(Format),
    /// Sign a tinted item of a bee's memory as your own; on a terminal, shows it and asks first
    Adopt {
        bee: Name,
        /// `recit`, `carnet`, or the number of an entry of the Vif
        item: Item,
        /// Do not ask
        #[arg(long, short)]
        yes: bool,
    },
    /// Give a bee an empty session, HOME and workspace, and drop what is tinted from its Horizon
    Reset { bee: Name },
}

pub fn run(command: Command, client: &Client) -> Result<()> {
    match command {
        Command::Trust { rule } => client.call(TeinteTrust { rule, trusted: true }),
        Command::Distrust { rule } => client.call(TeinteTrust { rule, trusted: false }),
        Command::List(format) => {
            let hosts: Vec<TrustedHost> = client.call(TeinteList)?;
            format.list(&hosts, "No host is trusted.", ["HOST"], |host| [host.name.clone()])
        }
        Command::Adopt { bee, item, yes } => {
            let horizon: Horizon = client.call(HorizonShow { bee: bee.clone() })?;
            let entry = horizon.items().find(|(found, _)| *found == item).map(|(_, entry)| entry);
            let entry =
                entry.with_context(|| format!("{bee} has no {item}; see `opencomb horizon show {bee}`"))?;
            if !yes && input::is_interactive() {
                say(format!("{}\n\n  {}", entry.teinte.trace(), entry.text.replace('\n', "\n  ")))?;
                input::confirm(client, "Adopt it as your own words?")?;
            }
            client.call(TeinteAdopt { bee: bee.clone(), item, sha256: sceau::sha256(&entry.text) })?;
            say(format!("The {item} of {bee} is adopted."))
        }
        Command::Reset { bee } => {
            client.call(TeinteReset { bee: bee.clone() })?;
            say(format!(
                "{bee} is clean. Its old folders are in removed/ in the ruche, and its old memory in its archive."
            ))
        }
    }
}
