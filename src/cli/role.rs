//! `opencomb role`

use anyhow::Result;

use super::output::Format;
use crate::protocol::{Client, Grant, Request, Role};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Let an account of this host use the console
    Grant { user: String, role: Granted },
    /// Take an account's role away; its open consoles are cut off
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

pub fn run(command: Command, client: &mut Client) -> Result<()> {
    match command {
        Command::Grant { user, role } => {
            let role = match role {
                Granted::Operatrice => Role::Operatrice,
                Granted::OnCall => Role::OnCall,
            };
            client.call(&Request::RoleGrant { user, role })
        }
        Command::Revoke { user } => client.call(&Request::RoleRevoke { user }),
        Command::List(format) => {
            let grants: Vec<Grant> = client.call(&Request::RoleList)?;
            format.list(&grants, "", ["USER", "ROLE", "STATE", "UID"], |grant| {
                [grant.name.clone(), grant.role.to_string(), grant.state.clone(), grant.uid.to_string()]
            })
        }
    }
}
