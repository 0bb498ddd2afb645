//! `opencomb sceau`

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::output::{note, say};
use super::target::Target;
use crate::ruche::Ruche;
use crate::text;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Check one file's seal, or every seal in the ruche
    Verify { file: Option<PathBuf> },
}

pub fn run(Command::Verify { file }: Command, target: &Target) -> Result<()> {
    let ruche = Ruche::open_read_only(target.layout()?)?;
    let Some(file) = file else { return say(verify_all(&ruche)?) };
    let statement = ruche.verify_file(&file).with_context(|| format!("{} fails its seal", file.display()))?;
    say(format!(
        "The seal holds: {}, signed by {} ({}), Teinte {}",
        statement.subject,
        statement.author,
        statement.key,
        if statement.teinte.provenance().is_empty() { "none".to_owned() } else { statement.teinte.trace() }
    ))
}

pub fn verify_all(ruche: &Ruche) -> Result<String> {
    let outcomes = ruche.verify_all()?;
    let broken = outcomes
        .iter()
        .filter_map(|outcome| outcome.as_ref().err())
        .map(|error| note(format!("{error:#}")))
        .count();
    let seals = text::count(outcomes.len() as u64, "seal");
    ensure!(broken == 0, "{broken} of {seals} broken; put those files back from a backup");
    Ok(format!("{seals} checked, none broken"))
}
