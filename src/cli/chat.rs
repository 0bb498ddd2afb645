//! `opencomb chat`: where an employee's SSH login lands.
//! It only ever reaches the Gateway of the Cell that is recorded for this uid.

use std::os::unix::process::CommandExt;

use anyhow::{Context, Result, ensure};

use super::output::note;
use super::target::Target;
use crate::base::language::Language;
use crate::base::theme_name::ThemeName;
use crate::cell::gateway::Gateway;
use crate::cell::{keeper, login};
use crate::host::Record;
use crate::protocol::GatewayState;
use crate::ui::chat;
use crate::ui::kit::Preferences;

#[derive(clap::Args)]
pub struct Args {
    /// Only sign in: with a one-time code, or with a key on standard input for a Cell with a base URL
    #[arg(long)]
    login: bool,
    /// The colours of the pane
    #[arg(long, value_enum)]
    theme: Option<ThemeName>,
}

pub fn run(args: Args, target: &Target) -> Result<()> {
    if let Some(remote) = &target.remote {
        ensure!(
            !args.login && args.theme.is_none(),
            "with --host, the chat takes no flag; sign in from its pane"
        );
        return Err(remote.ssh("-t", "chat")?.exec()).context("cannot run ssh; install OpenSSH's client");
    }
    let record = Record::of_uid(nix::unistd::geteuid().as_raw())?;
    ensure!(record.enabled, "the Cell of {} is disabled; ask the operatrice", record.name);
    let gateway = Gateway::of(&record)?;
    if !args.login {
        let mut preferences = Preferences::load(ThemeName::default(), Language::Auto);
        preferences.theme = args.theme.unwrap_or(preferences.theme);
        return chat::run(gateway, preferences);
    }
    if matches!(keeper::last_status(&gateway), Some((GatewayState::Starting, _))) {
        note("The Gateway is starting; the login follows once it is up.");
    }
    login::run(&gateway)
}
