//! A bee in words, so that the console and the command line say the same things.

use jiff::Timestamp;

use super::bees::Bee;
use super::pods::PodSettings;
use super::spending::Allowance;
use super::words::{Facts, listed};
use crate::base::language::{t, term, tr};
use crate::base::text;

impl Bee {
    pub fn facts(&self, now: Timestamp) -> Facts {
        let settings = &self.settings;
        let paused_by =
            self.paused_by.map(|role| t!(" by {}", " par {}", term(&role.to_string()))).unwrap_or_default();
        let Allowance { daily_tokens, daily_dollars, price } = settings.allowance;
        let daily = daily_tokens
            .map(|tokens| text::count(tokens, "token"))
            .into_iter()
            .chain(daily_dollars.map(|usd| text::dollars(Some(usd))));
        let token = || {
            t!("the subscription token that is stored as its key", "le jeton d'abonnement gardé comme sa clé")
        };
        let home = settings.login.as_ref().map(|home| home.display().to_string());
        let login = home.or_else(|| settings.key_is_login.then(token));
        let mut facts = vec![
            ("name", self.name.to_string()),
            ("about", settings.about.clone()),
            ("state", format!("{}{paused_by}", term(self.state.into()))),
            ("vitals", self.rest.as_ref().map(|rest| rest.words(now)).unwrap_or_default()),
            ("Teinte", self.teinte.trace_of_bee(settings.walls.confidential)),
            ("brain", settings.brain.to_string()),
            ("program", self.command_line()),
            ("model", settings.model.clone().unwrap_or_default()),
            ("base URL", settings.base_url.clone().unwrap_or_default()),
            ("key", settings.key.clone().unwrap_or_default()),
            ("login", login.unwrap_or_default()),
            ("each day", daily.collect::<Vec<_>>().join(", ")),
            ("price", price.map(|price| price.to_string()).unwrap_or_default()),
        ];
        facts.extend(self.wall_facts());
        facts.extend([
            ("open to", listed(&settings.open_to)),
            ("workspace", self.workspace.display().to_string()),
        ]);
        facts
    }

    pub fn command_line(&self) -> String {
        let words = self
            .settings
            .program
            .iter()
            .filter_map(|path| path.to_str())
            .chain(self.settings.args.iter().map(String::as_str));
        shlex::try_join(words).unwrap_or_default()
    }
}

impl Bee {
    /// All that the bee can reach or change outside its own folders, as an approver must know it.
    pub fn walls(&self) -> String {
        let (settings, walls) = (&self.settings, &self.settings.walls);
        let mut parts = vec![settings.enclos.to_string()];
        if walls.soft_wall {
            parts.push(t!(
                "SOFT WALL: a program that ignores the proxy reaches any host",
                "MUR SOUPLE : un programme qui ignore le proxy joint tout hôte"
            ));
        }
        if walls.confidential {
            parts.push(t!("confidential", "confidentielle"));
        }
        if walls.plain_http {
            parts.push(t!("may call its model in plain HTTP", "peut appeler son modèle en HTTP clair"));
        }
        let presets = walls.presets.iter().map(|preset| t!("the {preset} preset", "le préréglage {preset}"));
        let secrets = walls.secrets.iter().filter_map(|rule| rule.split_once('@'));
        let secrets = secrets
            .map(|(name, place)| t!("{place} with the secret {name}", "{place} avec le secret {name}"));
        let servers = walls
            .mcp
            .values()
            .filter(|value| value.to_ascii_lowercase().starts_with("http") && value.contains("://"));
        let servers = servers.map(|url| t!("the MCP server {url}", "le serveur MCP {url}"));
        parts.push(
            match joined(settings.allow.iter().cloned().chain(presets).chain(secrets).chain(servers)) {
                hosts if hosts.is_empty() => t!("no host allowed", "aucun hôte permis"),
                hosts => t!("may reach {hosts}", "peut joindre {hosts}"),
            },
        );
        if !walls.deny.is_empty() {
            parts.push(t!("never {}", "jamais {}", walls.deny.join(", ")));
        }
        for (verb, writable) in [(tr("reads", "lit"), false), (tr("writes", "écrit"), true)] {
            let mounts = walls.mounts.iter().filter(|mount| mount.writable == writable);
            let paths = joined(mounts.map(|mount| mount.path.display().to_string()));
            parts.extend((!paths.is_empty()).then(|| format!("{verb} {paths}")));
        }
        parts.join("; ")
    }

    fn wall_facts(&self) -> Facts {
        let walls = &self.settings.walls;
        let PodSettings { runtime_class, node_selector, requests, limits } =
            walls.pod.clone().unwrap_or_default();
        let own = [
            ("runtime-class", runtime_class),
            ("node-selector", node_selector),
            ("requests", requests),
            ("limits", limits),
        ];
        let own = own.iter().filter(|(_, value)| !value.is_empty());
        vec![
            ("walls", self.walls()),
            ("image", walls.image.clone().unwrap_or_default()),
            ("pod", Vec::from_iter(own.map(|(flag, value)| format!("--{flag} {value}"))).join(" ")),
            ("tools", joined(walls.tools.iter().map(|tool| tool.display().to_string()))),
            ("variables", joined(walls.variables.iter().map(|(name, value)| format!("{name}={value}")))),
            ("MCP", joined(walls.mcp.iter().map(|(name, value)| format!("{name}={value}")))),
            ("limits", t!("{} MiB, {} processes", "{} Mio, {} processus", walls.memory_mib, walls.processes)),
            ("disk", t!("{} MiB", "{} Mio", walls.disk_mib)),
        ]
    }
}

fn joined(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}
