//! What a brain is told about one launch, and the command that it makes of that.
//! Paths and addresses come out as seen from inside the enclos, never as the host's.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Value, json};

use super::cli_home::CliHome;
use super::login::Login;
use super::mcp::{self, McpServer, Transport};
use super::reader::Reader;
use crate::model::records::{BeeSettings, DOOR_FILE};
use crate::propolis::door_access::DoorAccess;
use crate::propolis::enclos::{ContratDeLancement, Enveloppe};
use crate::propolis::proxy::MODEL_PREFIX;

/// The most characters of a cycle's report.
pub const LONGEST_REPORT: usize = 4000;
/// In a launch's folder, like `FILES`.
pub const INSTRUCTIONS: &str = "instructions.md";
pub const FILES: &str = "files";
/// What a command, or one of our tools and hooks, may take: more than any cycle, so that only the cycle's own limit ends a wait.
pub(super) const LONGEST_WAIT: Duration = Duration::from_secs(48 * 3600);
/// For an MCP server to come up. One that `npx` starts is downloaded first.
pub(super) const MCP_STARTUP: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Task {
    Cycle,
    /// Write a Récit of at most this many characters, with no tools.
    Summarise(usize),
}

pub struct LaunchContext<'a> {
    pub settings: &'a BeeSettings,
    pub task: Task,
    pub enveloppe: &'a dyn Enveloppe,
    /// Its `folder` holds the instructions, the door's file and the mission's files.
    pub contrat: &'a ContratDeLancement,
    /// The text of that file of instructions.
    pub instructions: &'a str,
    /// What it is about to read.
    pub input: &'a str,
    pub door: &'a DoorAccess,
    /// Where its model calls end up, beyond the door.
    pub provider_url: Option<&'a str>,
    /// With one, model calls are tunnels that the door does not read.
    pub login: Option<&'a Login>,
    pub session: Option<&'a str>,
    /// What the brain must hold itself to, while the door cannot tell what its calls cost.
    pub dollars: Option<f64>,
}

pub struct Invocation {
    pub args: Vec<String>,
    pub variables: Vec<(String, String)>,
    pub cli_home: Option<CliHome>,
    pub reader: Box<dyn Reader>,
}

impl LaunchContext<'_> {
    /// A file of the launch's folder.
    pub(super) fn path(&self, name: &str) -> String {
        self.enveloppe.folder_inside(&self.contrat.folder).join(name).display().to_string()
    }

    pub(super) fn opencomb(&self) -> String {
        self.enveloppe.opencomb_inside(&self.contrat.opencomb).display().to_string()
    }

    pub(super) fn workspace(&self) -> String {
        self.enveloppe.workspace_inside(&self.contrat.workspace).display().to_string()
    }

    /// Whether the operatrice has given the bee this variable.
    pub(super) fn bee_sets(&self, name: &str) -> bool {
        self.settings.walls.variables.contains_key(name)
    }

    /// Those of `variables` that she has not given it.
    pub(super) fn defaults(
        &self,
        variables: impl IntoIterator<Item = (&'static str, String)>,
    ) -> impl Iterator<Item = (String, String)> {
        let unset = variables.into_iter().filter(|(name, _)| !self.bee_sets(name));
        unset.map(|(name, value)| (name.to_owned(), value))
    }

    /// The door's base URL for model calls, and the placeholder key. Nothing, with a login.
    pub(super) fn model_door(&self) -> Option<(String, &str)> {
        self.login
            .is_none()
            .then(|| (format!("http://{}{MODEL_PREFIX}", self.door.address), &*self.door.token))
    }

    /// Where Anthropic's libraries look for the door.
    pub(super) fn anthropic_variables(&self) -> Vec<(String, String)> {
        let Some((base_url, placeholder)) = self.model_door() else { return Vec::new() };
        vec![
            ("ANTHROPIC_BASE_URL".to_owned(), base_url),
            ("ANTHROPIC_API_KEY".to_owned(), placeholder.to_owned()),
        ]
    }

    /// For a program that may use any provider's library. A bee with neither a key nor a base URL has no model.
    pub(super) fn model_variables(&self) -> Vec<(String, String)> {
        let has_model = self.settings.key.is_some() || self.settings.base_url.is_some();
        let Some((base_url, placeholder)) = self.model_door().filter(|_| has_model) else {
            return Vec::new();
        };
        let mut variables = self.anthropic_variables();
        // A bee that sets either one has its own way to that API.
        let openai =
            [("OPENAI_BASE_URL", format!("{base_url}/v1")), ("OPENAI_API_KEY", placeholder.to_owned())];
        if !openai.iter().any(|(name, _)| self.bee_sets(name)) {
            variables.extend(openai.map(|(name, value)| (name.to_owned(), value)));
        }
        let model = self.settings.model.clone().filter(|_| !self.bee_sets("OPENAI_MODEL"));
        variables.extend(model.map(|model| ("OPENAI_MODEL".to_owned(), model)));
        variables
    }

    /// What to reach without the proxy: the enclos's own loopback, and the door.
    pub(super) fn direct_hosts(&self) -> String {
        let own: String = self.door.own_hosts.iter().map(|host| format!("{host},")).collect();
        format!("{own}{}", self.door.address)
    }

    /// The program and arguments of an `opencomb tool` command.
    pub(super) fn tool(&self, command: &str) -> (String, [String; 4]) {
        let args = ["tool", "--door", &self.path(DOOR_FILE), command].map(str::to_owned);
        (self.opencomb(), args)
    }

    /// The same, for a shell.
    pub(super) fn tool_line(&self, command: &str) -> String {
        let (program, args) = self.tool(command);
        shlex::try_join([&program].into_iter().chain(&args).map(String::as_str)).unwrap_or_default()
    }

    /// With a login the door cannot add to a model call, so the CLI asks for news after each tool call.
    /// `timeout` is `LONGEST_WAIT`, in the CLI's own unit.
    pub(super) fn hook(&self, timeout: u64) -> Option<Value> {
        self.login.filter(|_| self.task == Task::Cycle)?;
        Some(json!([{"hooks": [{"type": "command", "command": self.tool_line("hook"), "timeout": timeout}]}]))
    }

    /// Ours, then the bee's. A summariser has none.
    pub(super) fn mcp_servers(&self) -> Vec<McpServer> {
        if self.task != Task::Cycle {
            return Vec::new();
        }
        let (command, args) = self.tool("mcp");
        let own =
            McpServer { name: mcp::OWN.into(), transport: Transport::Stdio { command, args: args.into() } };
        [own].into_iter().chain(mcp::servers(&self.settings.walls)).collect()
    }

    /// What every program of the enclos gets, such as the proxy and the placeholders of secrets. Only the
    /// launch knows those that point tools at certificates, and at the proxy on macOS.
    pub(super) fn enclos_variables(&self) -> BTreeMap<String, String> {
        let home = self.enveloppe.home_inside(&self.contrat.home);
        let placeholders =
            self.door.placeholders.iter().flat_map(|placeholders| placeholders.variables.clone());
        let mut variables = BTreeMap::from_iter(self.contrat.environment(&home, &home, Some(self.door)));
        variables.extend(placeholders);
        variables.remove("PWD");
        variables
    }

    pub(super) fn longest_report(&self) -> usize {
        match self.task {
            Task::Cycle => LONGEST_REPORT,
            Task::Summarise(characters) => characters,
        }
    }
}
