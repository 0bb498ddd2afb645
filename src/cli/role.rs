//! `opencomb role`

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::output::{Format, note, say};
use super::target::require_here;
use crate::cell::{add_console_account, close_console_account, has_console_account};
use crate::client::Client;
use crate::protocol::{Grant, Right, Role, RoleGrant, RoleList, RoleRevoke};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Let an account of this host use the console
    Grant {
        user: String,
        role: Granted,
        /// Also make the account, whose SSH login with these public keys lands in the console (needs root)
        #[arg(long, value_name = "FILE")]
        ssh_key: Option<PathBuf>,
    },
    /// Take an account's role away and cut off its consoles; an account made by --ssh-key is closed (needs root)
    Revoke { user: String },
    /// List who has which role
    List(Format),
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Granted {
    /// Everything
    Operatrice,
    /// Watch; stop a cycle, pause bees, restart a Gateway, acknowledge an alert
    OnCall,
}

pub fn run(command: Command, client: &Client) -> Result<()> {
    match command {
        Command::Grant { user, role, ssh_key } => {
            let role = match role {
                Granted::Operatrice => Role::Operatrice,
                Granted::OnCall => Role::OnCall,
            };
            let Some(ssh_key) = ssh_key else { return client.call(RoleGrant { user, role }) };
            require_here(client.remote())?;
            require_operatrice(client)?;
            let ssh = add_console_account(&user, &ssh_key)?;
            client.call(RoleGrant { user: user.clone(), role })?;
            say(format!("{user} has the role {role}. The console is at:\n\n    {ssh}\n"))
        }
        Command::Revoke { user } if client.remote().is_none() && has_console_account(&user)? => {
            require_operatrice(client)?;
            // The role goes first, because that needs no root.
            if client.call(RoleList)?.iter().any(|grant| grant.name == user) {
                client.call(RoleRevoke { user: user.clone() })?;
            }
            close_console_account(&user)
                .with_context(|| format!("{user} has no role now, but the account is still open"))?;
            say(format!("{user} has no role now, and the account is closed."))
        }
        Command::Revoke { user } => {
            client.call(RoleRevoke { user: user.clone() })?;
            if let Some(host) = client.remote() {
                note(format!(
                    "If --ssh-key made the account, close it on {host}: sudo opencomb role revoke {user}"
                ));
            }
            Ok(())
        }
        Command::List(format) => {
            let grants: Vec<Grant> = client.call(RoleList)?;
            format.list(&grants, "", ["USER", "ROLE", "STATE", "UID"], |grant| {
                [grant.name.clone(), grant.role.to_string(), grant.state.clone(), grant.uid.to_string()]
            })
        }
    }
}

/// The supervisor would refuse too, but only after the host had changed.
fn require_operatrice(client: &Client) -> Result<()> {
    let welcome = &client.welcome;
    ensure!(
        welcome.role.may(Right::Operate, welcome.read_only),
        "only an operatrice changes roles, and not with --read-only"
    );
    Ok(())
}
