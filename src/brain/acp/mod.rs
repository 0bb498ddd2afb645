//! The `acp` brain: any agent of the Agent Client Protocol, version 1.
//! The agent works with its own tools, inside the enclos: the supervisor lends it no file and no terminal.

mod client;
mod model_choice;
mod opencode;
mod requests;
#[cfg(test)]
mod tests;
mod updates;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use self::client::{Client, Setup};
use crate::brain::context::{INSTRUCTIONS, Invocation, LaunchContext, Task};
use crate::brain::interface::{Api, Brain, Cli};
use crate::brain::login::LoginFile;
use crate::brain::mcp::{McpServer, Transport};
use crate::brain::reader::Reader;
use crate::model::records::BeeSettings;

pub struct Acp;

impl Brain for Acp {
    fn name(&self) -> &'static str {
        "acp"
    }

    fn cli(&self) -> Option<Cli> {
        None
    }

    fn api(&self) -> Api {
        Api { default_key: None, ..Api::ANTHROPIC }
    }

    fn login(&self) -> Result<LoginFile, &'static str> {
        Err("an acp brain has no login to mount")
    }

    fn reader(&self, longest_report: usize) -> Box<dyn Reader> {
        Box::new(Client::new(Setup { longest_report, ..Setup::default() }))
    }

    /// Agents are installed by npm or by a script, so a bare name is also looked for on the supervisor's PATH.
    fn program(&self, settings: &BeeSettings) -> Result<PathBuf> {
        let named = settings
            .program
            .clone()
            .context("an acp brain needs a program; end the command with `-- PROGRAM ARG...`")?;
        let is_bare = named.parent() == Some(Path::new(""));
        let found = is_bare.then(|| which::which(&named).ok()).flatten().unwrap_or(named);
        Ok(opencode::behind_placeholder(&found).unwrap_or(found))
    }

    fn unfit_for_confidential(&self) -> Option<&'static str> {
        Some("an ACP agent, which may take instructions from files that the bee could write")
    }

    fn invocation(&self, context: &LaunchContext) -> Invocation {
        let mut variables = context.model_variables();
        variables.push(("OPENCOMB_INSTRUCTIONS".to_owned(), context.path(INSTRUCTIONS)));
        let mut setup = Setup {
            folder: context.workspace(),
            servers: servers(context),
            session: context.session.map(str::to_owned),
            model: context.settings.model.clone(),
            has_instructions: false,
            has_tools: context.task == Task::Cycle,
            longest_report: context.longest_report(),
        };
        let cli_home = opencode::is_run_by(context.settings)
            .then(|| opencode::configure(context, &mut variables, &mut setup));
        Invocation { args: Vec::new(), variables, cli_home, reader: Box::new(Client::new(setup)) }
    }
}

/// The MCP servers of a session, in the protocol's form.
fn servers(context: &LaunchContext) -> Vec<Value> {
    let variables = context.enclos_variables();
    let entry = |server: McpServer| match &server.transport {
        Transport::Stdio { command, args } => {
            let needed = variables.iter().filter(|_| !server.is_own());
            let env: Vec<_> = needed.map(|(name, value)| json!({"name": name, "value": value})).collect();
            json!({"name": server.name, "command": command, "args": args, "env": env})
        }
        Transport::Http { url, bearer } => {
            let placeholder = bearer.as_ref().and_then(|name| variables.get(name));
            let header = |value| json!({"name": "Authorization", "value": format!("Bearer {value}")});
            json!({"type": "http", "name": server.name, "url": url, "headers": Vec::from_iter(placeholder.map(header))})
        }
    };
    context.mcp_servers().into_iter().map(entry).collect()
}
