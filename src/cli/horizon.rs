//! `opencomb horizon`

use anyhow::Result;

use super::output::{self, Format, say};
use crate::name::Name;
use crate::protocol::{Client, Horizon, Request};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Print a bee's Phares, Récit de Soi and Vif
    Show {
        bee: Name,
        #[command(flatten)]
        format: Format,
    },
    /// After a broken seal, go back to the last revision whose seal holds
    Restore { bee: Name },
}

pub fn run(command: Command, client: &mut Client) -> Result<()> {
    match command {
        Command::Show { bee, format } => {
            let horizon: Horizon = client.call(&Request::HorizonShow { bee })?;
            if format.json {
                return output::json(&horizon);
            }
            for (name, zone) in horizon.zones() {
                say(format!("{name}  {}", zone.fill()))?;
                for entry in &zone.entries {
                    say(format!("  {}\n    {}", entry.origin(), entry.text.replace('\n', "\n    ")))?;
                }
            }
            Ok(())
        }
        Command::Restore { bee } => {
            let revision: u32 = client.call(&Request::HorizonRestore { bee: bee.clone() })?;
            say(format!(
                "The Horizon of {bee} is back at revision {revision}. `opencomb bee resume {bee}` lets it fly."
            ))
        }
    }
}
