//! `opencomb chat`

use anyhow::{Result, bail};

use super::target::Target;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _target: &Target) -> Result<()> {
    bail!("this build has no Cells")
}
