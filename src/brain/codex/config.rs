//! Codex's `config.toml` for one cycle: our instructions, the MCP servers, and the hook for its questions.
//! They are in a file because a command line is short, and other users of the host can read it.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::mentions;
use crate::brain::context::{LONGEST_WAIT, LaunchContext, MCP_STARTUP};
use crate::brain::mcp::{McpServer, Transport};
use crate::propolis::enclos::trust_variables;
use crate::propolis::tool_proxies;

/// Some models come with these, and no setting takes them all away. Under `codex exec` nobody would hear them.
const ASKING_TOOLS: &str = "send_message_to_user_async|send_user_message_async|request_user_input_async";

pub(super) fn for_cycle(context: &LaunchContext) -> String {
    let later = trust_variables().chain(tool_proxies::NAMES).map(str::to_owned);
    let variables: BTreeSet<_> = context.enclos_variables().into_keys().chain(later).collect();
    let servers: Map<_, _> =
        context.mcp_servers().iter().map(|server| (server.name.clone(), entry(server, &variables))).collect();
    let ask = json!({
        "type": "command", "command": context.tool_line("ask-hook"), "timeout": LONGEST_WAIT.as_secs(),
    });
    let disabled: Vec<_> =
        mentions::names(context.input).iter().map(|name| json!({"name": name, "enabled": false})).collect();
    let config = json!({
        // A resumed session keeps its first ones, and no session is resumed once they have changed.
        "developer_instructions": context.instructions,
        // It would start without the tools of a server that is slow to come up.
        "mcp_optional_startup_grace_ms": MCP_STARTUP.as_secs() * 1000,
        "mcp_servers": servers,
        "skills": {"config": disabled},
        "hooks": {"PostToolUse": [{"matcher": ASKING_TOOLS, "hooks": [ask]}]},
    });
    toml::to_string(&config).unwrap_or_default()
}

fn entry(server: &McpServer, variables: &BTreeSet<String>) -> Value {
    let mut entry = match &server.transport {
        // It passes on only the variables that are named.
        Transport::Stdio { command, args } => {
            json!({"command": command, "args": args, "env_vars": variables})
        }
        Transport::Http { url, bearer: None } => json!({"url": url}),
        Transport::Http { url, bearer: Some(variable) } => {
            json!({"url": url, "bearer_token_env_var": variable})
        }
    };
    entry["startup_timeout_sec"] = MCP_STARTUP.as_secs().into();
    if server.is_own() {
        entry["required"] = true.into();
        entry["tool_timeout_sec"] = LONGEST_WAIT.as_secs().into();
    }
    entry
}
