//! `opencomb journal`

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::input::{self, History};
use super::output::{self, Format, local_time, say};
use super::target::Target;
use crate::base::text;
use crate::model::journal::Entry;
use crate::protocol::{JournalList, OwnerCommand};
use crate::ruche::Ruche;

const LARGEST_EXPORT: usize = 1 << 30;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List who did what, newest first
    List {
        #[command(flatten)]
        history: History,
        #[command(flatten)]
        format: Format,
    },
    /// Print every entry as JSON Lines, oldest first
    Export,
    /// Look for an edit, a gap or a reordering; with an export, also check that the ruche still holds all of it
    Verify { export: Option<PathBuf> },
}

pub fn run(command: Command, target: &Target) -> Result<()> {
    let fetch = |history: History| {
        history.fetch(&target.connect()?, |before| JournalList { before }, |entry: &Entry| entry.id)
    };
    match command {
        Command::List { history, format } => format.list(
            &fetch(history)?,
            "The journal is empty.",
            ["ID", "TIME", "WHO", "KIND", "WHAT"],
            |entry| {
                [
                    entry.id.to_string(),
                    local_time(entry.time),
                    entry.who.clone(),
                    entry.kind.clone(),
                    entry.what.clone(),
                ]
            },
        ),
        Command::Export => fetch(History::default())?.iter().rev().try_for_each(output::json_line),
        Command::Verify { export } => {
            target.forward(|| OwnerCommand::JournalVerify { export: export.clone() })?;
            let export = export
                .map(|file| input::text(&file, LARGEST_EXPORT))
                .transpose()?
                .map(|lines| text::normalise(&lines));
            let head = Ruche::open_read_only(target.layout()?)?
                .journal()
                .verify(export.as_deref())
                .context("the journal is broken")?;
            say(format!("The journal holds, up to entry {} with hash {}", head.id, head.hash))
        }
    }
}
