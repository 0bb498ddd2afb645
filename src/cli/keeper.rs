//! `opencomb keeper`: what a Cell's service runs, as the employee.
//! It takes no setting from its caller: the Cell is the one recorded for this uid.

use anyhow::Result;

use super::target::Target;
use crate::cell::keeper;
use crate::host::Record;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_args: Args, _target: &Target) -> Result<()> {
    keeper::run(&Record::of_uid(nix::unistd::geteuid().as_raw())?)
}
