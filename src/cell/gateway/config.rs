//! A Gateway's `openclaw.json`, as plain data.
//! It never holds a model credential, and never names more than one.

use serde_json::{Value, json};

use super::{Gateway, plugin};
use crate::host::{CommandPolicy, PROGRAM};

const CHATGPT_MODEL: &str = "gpt-6-astra";

impl Gateway {
    /// It holds the token, so only root and the employee may read the file.
    pub fn config(&self) -> Value {
        let (provider, profile) = (self.provider_id(), self.profile_id());
        let model = self
            .provider
            .as_ref()
            .and_then(|endpoint| endpoint.models().next())
            .unwrap_or(self.chatgpt_model());
        json!({
            "gateway": {
                "mode": "local",
                "bind": "loopback",
                "port": self.port,
                "auth": {"mode": "token", "token": self.token},
                "controlUi": {"enabled": false},
                "terminal": {"enabled": false},
                // A change takes effect at a restart, which the keeper sees.
                "reload": {"mode": "off"},
            },
            "update": {"checkOnStart": false},
            "telemetry": {"enabled": false},
            "discovery": {"mdns": {"mode": "off"}},
            "commands": {"restart": false},
            // The default is a folder of /tmp whose name depends on who starts first.
            "logging": {"file": self.private("gateway.log"), "consoleStyle": "json"},
            // Without an order, a refused credential is silently followed by the next one.
            // `auth.profiles` would undo that: while a listed profile is missing, any stored one is used.
            "auth": {"order": {provider: [profile]}},
            "models": self.models(),
            "agents": {"defaults": {
                "model": {"primary": format!("{provider}/{model}"), "fallbacks": []},
                // Otherwise each turn is followed by a recap that only the web interface shows.
                "utilityModel": "",
                "workspace": self.workspace,
                "skipBootstrap": true,
                "heartbeat": {"every": "0m"},
            }},
            "plugins": self.plugins(),
            // Keyword search: embeddings would need a second credential.
            "memory": {"search": {"enabled": true, "provider": "none"}},
            "tools": self.tools(),
            // Codex need not ask before these: all that they propose waits for the operatrice.
            "mcp": {"servers": {"opencomb": {
                "command": PROGRAM,
                "args": ["delegate"],
                // A mission's results may be thousands of files.
                "requestTimeoutMs": 600_000,
                "codex": {"defaultToolsApprovalMode": "approve"},
            }}},
            "skills": {
                "load": {"extraDirs": [self.own_skills(), self.skills_link()]},
                "workshop": {"autonomous": {"mode": "off"}},
            },
        })
    }

    /// OpenClaw's name for the model provider.
    pub fn provider_id(&self) -> &'static str {
        if self.provider.is_some() { "cell" } else { "openai" }
    }

    /// The one stored credential that the Gateway may use.
    pub fn profile_id(&self) -> String {
        format!("{}:employee", self.provider_id())
    }

    fn chatgpt_model(&self) -> &str {
        self.terms.chatgpt_model.as_deref().unwrap_or(CHATGPT_MODEL)
    }

    fn models(&self) -> Value {
        let model = |id: &str| match self.terms.context_tokens {
            Some(tokens) => json!({"id": id, "name": id, "contextWindow": tokens, "contextTokens": tokens}),
            None => json!({"id": id, "name": id}),
        };
        let (mode, mut provider) = match &self.provider {
            Some(endpoint) => (
                "replace",
                json!({
                    "baseUrl": endpoint.base_url,
                    "api": "openai-completions",
                    "models": Vec::from_iter(endpoint.models().map(model)),
                }),
            ),
            // Naming the runtime makes a turn fail, not switch runtime, when Codex cannot start.
            None => ("merge", json!({"agentRuntime": {"id": "codex"}})),
        };
        if self.provider.is_none() && self.terms.context_tokens.is_some() {
            provider["models"] = json!([model(self.chatgpt_model())]);
        }
        json!({"mode": mode, "catalogRefresh": {"enabled": false}, "providers": {self.provider_id(): provider}})
    }

    fn plugins(&self) -> Value {
        let mut allowed = vec!["memory-core", plugin::ID];
        let mut entries =
            json!({"memory-core": {"enabled": true, "config": {"dreaming": {"enabled": false}}}});
        entries[plugin::ID] = json!({"enabled": true, "hooks": {"allowConversationAccess": true}, "config": self.plugin_settings()});
        if self.provider.is_none() {
            allowed.extend(["openai", "codex"]);
            entries["openai"] = json!({"enabled": true});
            let arguments = ["-c", "analytics.enabled=false", "app-server", "--listen", "stdio://"];
            let server = json!({"homeScope": "agent", "clearEnv": ["CODEX_API_KEY", "OPENAI_API_KEY"], "args": arguments});
            entries["codex"] = json!({"enabled": true, "config": {"appServer": server}});
        }
        json!({"allow": allowed, "load": {"paths": [plugin::folder()]}, "slots": {"memory": "memory-core"}, "entries": entries})
    }

    fn tools(&self) -> Value {
        match self.commands {
            // Codex's own shell runs some commands unasked and cuts others short in its questions. Denying
            // `nodes`, which a Cell never uses, makes OpenClaw give Codex its `exec` tool instead.
            CommandPolicy::Ask => json!({"exec": {"mode": "ask"}, "deny": ["nodes"]}),
            CommandPolicy::Allow => json!({"exec": {"mode": "full"}}),
            // Mode `deny` would also keep the Codex runtime from starting, so the tools are taken away.
            CommandPolicy::Deny => json!({"exec": {"mode": "ask"}, "deny": ["group:runtime"]}),
        }
    }
}
