//! `opencomb sceau`

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::output::{note, say};
use super::target::Target;
use crate::base::text;
use crate::protocol::OwnerCommand;
use crate::ruche::Ruche;
use crate::ruche::audit::{self, SealReport};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Check one file's seal, or every seal in the ruche
    Verify { file: Option<PathBuf> },
}

pub fn run(Command::Verify { file }: Command, target: &Target) -> Result<()> {
    target.forward(|| OwnerCommand::SceauVerify { file: file.clone() })?;
    let ruche = Ruche::open_read_only(target.layout()?)?;
    let Some(file) = file else { return say(verify_all(&ruche)?) };
    let statement =
        audit::verify_file(&ruche, &file).with_context(|| format!("{} fails its seal", file.display()))?;
    say(format!(
        "The seal holds: {}, signed by {} ({}), Teinte {}",
        statement.subject,
        statement.author,
        statement.key,
        if statement.teinte.provenance().is_empty() { "none".to_owned() } else { statement.teinte.trace() }
    ))
}

pub fn verify_all(ruche: &Ruche) -> Result<String> {
    let SealReport { seals, broken, blocked, past } = audit::verify_all(ruche)?;
    broken.iter().chain(&blocked).for_each(note);
    let seals = text::count(seals, "seal");
    ensure!(broken.is_empty(), "{} of {seals} broken; put those files back from a backup", broken.len());
    ensure!(
        blocked.is_empty(),
        "{} of {seals} in force with a revoked key; replace each, or `opencomb key vouch` for it",
        blocked.len()
    );
    let doubtful = Some(past)
        .filter(|past| *past > 0)
        .map(|past| format!("; {past} of the past rest on a revoked key, and prove nothing"));
    Ok(format!("{seals} checked, none broken{}", doubtful.unwrap_or_default()))
}
