//! `opencomb horizon`

use std::collections::BTreeMap;

use anyhow::Result;

use super::cycle::print_log;
use super::output::{self, Format, advise, local_time, note, say};
use crate::base::name::Name;
use crate::client::Client;
use crate::protocol::{Entry, Found, Horizon, HorizonRestore, HorizonSearch, HorizonShow, LogId};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Print a bee's Phares, Récit de Soi, Vif and carnet, and its last compactions
    Show {
        bee: Name,
        /// Print instead the exact text that its next cycle will get
        #[arg(long, conflicts_with = "json")]
        next: bool,
        #[command(flatten)]
        format: Format,
    },
    /// Search all that a bee has ever remembered
    Search {
        bee: Name,
        #[arg(required = true)]
        words: Vec<String>,
        #[command(flatten)]
        format: Format,
    },
    /// Print the log of its last summariser
    Logs { bee: Name },
    /// After a broken seal, take the Horizon or the carnet back to the last revision whose seal holds
    Restore { bee: Name },
}

pub fn run(command: Command, client: &Client) -> Result<()> {
    match command {
        Command::Show { bee, next, format } => {
            let horizon: Horizon = client.call(HorizonShow { bee })?;
            if format.json {
                return output::json(&horizon);
            }
            if next {
                return horizon
                    .next
                    .parts()
                    .iter()
                    .try_for_each(|(title, text)| say(format!("── {title}\n{text}")));
            }
            for (name, zone) in horizon.zones() {
                say(format!("{name}  {}", zone.fill()))?;
                zone.entries.iter().try_for_each(|entry| print(entry, ""))?;
            }
            horizon
                .compactions
                .iter()
                .take(5)
                .try_for_each(|done| say(format!("{}  {}", local_time(done.time), done.summary())))
        }
        Command::Search { bee, words, format } => {
            let found: Vec<Found> = client.call(HorizonSearch { bee, words: words.join(" ") })?;
            if format.json {
                return output::json(&found);
            }
            if found.is_empty() {
                note("Nothing in its archive has all those words.");
            }
            found
                .iter()
                .try_for_each(|found| print(&found.entry, &format!(" · {}", local_time(found.created))))
        }
        Command::Logs { bee } => print_log(LogId::Summariser(bee), false, client),
        Command::Restore { bee } => {
            let restored: BTreeMap<String, u32> = client.call(HorizonRestore { bee: bee.clone() })?;
            for (what, revision) in restored {
                let loss = if revision == 0 { ", which is empty" } else { "" };
                say(format!(
                    "The {what} of {bee} is back at revision {revision}{loss}. Later ones are kept as *.damaged."
                ))?;
            }
            advise(format!("`opencomb bee resume {bee}` lets it fly."))
        }
    }
}

fn print(entry: &Entry, when: &str) -> Result<()> {
    say(format!("  {}{when}\n    {}", entry.origin(), entry.text.replace('\n', "\n    ")))
}
