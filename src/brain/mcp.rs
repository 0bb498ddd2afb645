//! The MCP servers that a bee is given with `--mcp`: what each value means, and what it needs of the walls.
//! It starts none: the brain does, inside its enclos.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use hyper::Uri;
use serde_json::{Value, json};

use crate::base::text;
use crate::model::records::WallSettings;
use crate::propolis::proxy::{Endpoint, Rule, SecretRule};

/// The server of the bee's own tools.
pub(super) const OWN: &str = "opencomb";
const MOST_SERVERS: usize = 16;
/// A tool's name starts with it, and providers limit that to 64 characters.
const LONGEST_NAME: usize = 24;
const LONGEST_VALUE: usize = 4096;
/// They are the shell's own, so no program of that name need exist.
const SHELL_WORDS: [&str; 9] = ["cd", "exec", "export", "set", ".", "if", "for", "while", "umask"];

#[derive(Clone, Debug, PartialEq)]
pub(super) struct McpServer {
    pub name: String,
    pub transport: Transport,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Transport {
    /// It must get all of `LaunchContext::enclos_variables`.
    Stdio { command: String, args: Vec<String> },
    /// Streamable HTTP. `bearer` names the variable whose value goes in `Authorization`.
    Http { url: String, bearer: Option<String> },
}

impl McpServer {
    /// Only ours may wait for as long as a cycle lasts.
    pub fn is_own(&self) -> bool {
        self.name == OWN
    }

    /// For a CLI whose settings have `mcpServers`.
    pub fn entry(&self, longest_wait: Duration) -> Value {
        let mut entry = match &self.transport {
            Transport::Stdio { command, args } => json!({"command": command, "args": args}),
            Transport::Http { url, bearer: None } => json!({"type": "http", "url": url}),
            Transport::Http { url, bearer: Some(variable) } => {
                json!({"type": "http", "url": url, "headers": {"Authorization": format!("Bearer ${{{variable}}}")}})
            }
        };
        if self.is_own() {
            entry["timeout"] = (longest_wait.as_secs() * 1000).into();
        }
        entry
    }
}

pub(super) fn servers(walls: &WallSettings) -> impl Iterator<Item = McpServer> {
    walls.mcp.iter().map(|(name, value)| {
        let transport = match endpoint(value) {
            Some(endpoint) => Transport::Http { url: value.clone(), bearer: bearer(walls, name, &endpoint) },
            None => Transport::Stdio { command: "/bin/sh".into(), args: vec!["-c".into(), value.clone()] },
        };
        McpServer { name: name.clone(), transport }
    })
}

/// The placeholder of a secret that the bee has for that host: the one named like the server, or else the first.
fn bearer(walls: &WallSettings, name: &str, endpoint: &Endpoint) -> Option<String> {
    let rules = walls.secrets.iter().filter_map(|rule| rule.parse::<SecretRule>().ok());
    let chosen = rules.filter(|rule| rule.endpoint == *endpoint).min_by_key(|rule| rule.name != name);
    chosen.map(|rule| rule.variable())
}

/// Naming a server's address allows its host and port.
pub fn mcp_rules(walls: &WallSettings) -> Vec<Rule> {
    let endpoints = walls.mcp.values().filter_map(|value| endpoint(value));
    let with_address = |endpoint: Endpoint| {
        let loopback = Endpoint { host: "127.0.0.1".into(), port: endpoint.port };
        (endpoint.host == "localhost").then_some(loopback).into_iter().chain([endpoint])
    };
    endpoints.flat_map(with_address).map(Rule::from).collect()
}

/// Each server's name and program, where its command plainly starts with one.
pub(super) fn programs(walls: &WallSettings) -> impl Iterator<Item = (&str, PathBuf)> {
    walls.mcp.iter().filter(|(_, value)| !is_address(value)).filter_map(|(name, command)| {
        let first = shlex::split(command)?.into_iter().next()?;
        let is_plain = !first.contains(|c| "=$~*?(){};&|<>`".contains(c)) && !SHELL_WORDS.contains(&&*first);
        is_plain.then(|| (name.as_str(), first.into()))
    })
}

pub fn check_mcp(walls: &WallSettings) -> Result<()> {
    ensure!(walls.mcp.len() <= MOST_SERVERS, "a bee is limited to {MOST_SERVERS} MCP servers; drop some");
    for (name, value) in &walls.mcp {
        check_name(name)?;
        let twin = walls.mcp.keys().find(|other| *other > name && folded(other) == folded(name));
        if let Some(twin) = twin {
            anyhow::bail!(
                "the MCP servers `{name}` and `{twin}` would give their tools the same names; rename one"
            );
        }
        check_value(value).with_context(|| format!("the MCP server `{name}`"))?;
    }
    Ok(())
}

fn folded(name: &str) -> String {
    name.to_ascii_lowercase().replace('-', "_")
}

fn check_name(name: &str) -> Result<()> {
    ensure!(
        name.len() <= LONGEST_NAME
            && name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte)),
        "`{}` cannot name an MCP server; write NAME=COMMAND or NAME=URL, where NAME is a letter and then up to {} of \
         A-Z, a-z, 0-9, `-` and `_`",
        text::one_line(&text::shorten(name, 40)),
        LONGEST_NAME - 1
    );
    ensure!(folded(name) != OWN, "`{OWN}` is the MCP server of the bee's own tools; choose another name");
    Ok(())
}

fn check_value(value: &str) -> Result<()> {
    ensure!(
        !value.is_empty(),
        "it has no command or URL after the `=`; to take one away, use --drop-mcp NAME"
    );
    ensure!(
        value.len() <= LONGEST_VALUE && !value.contains(text::is_hidden) && !value.contains('\n'),
        "it must be one line of at most {LONGEST_VALUE} bytes, with no hidden character"
    );
    if is_address(value) {
        ensure!(
            endpoint(value).is_some(),
            "write its URL as https://HOST/PATH or http://HOST:PORT/PATH, with no space or login in it; \
             for a token, add --secret NAME@HOST:PORT"
        );
    } else {
        ensure!(shlex::split(value).is_some(), "a quote in its command is not closed");
    }
    Ok(())
}

fn is_address(value: &str) -> bool {
    value.split_once("://").is_some_and(|(scheme, _)| scheme.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}

fn endpoint(value: &str) -> Option<Endpoint> {
    let uri: Uri = value.parse().ok()?;
    let usual_port = match uri.scheme_str()? {
        "https" => 443,
        "http" => 80,
        _ => return None,
    };
    let authority = uri.authority().filter(|authority| !authority.as_str().contains('@'))?;
    let has_port = authority.as_str() != authority.host();
    if has_port { authority.to_string() } else { format!("{authority}:{usual_port}") }.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn walls(servers: &[(&str, &str)]) -> WallSettings {
        let mcp = servers.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
        WallSettings { mcp, ..WallSettings::default() }
    }

    #[test]
    fn an_address_allows_its_host_and_port_and_a_command_allows_nothing() {
        let walls = walls(&[
            ("a", "https://Docs.example/mcp?x=1"),
            ("b", "http://localhost:3000"),
            ("c", "npx remote https://other.example/"),
            ("d", "http://[::1]:81/"),
        ]);
        check_mcp(&walls).unwrap();
        let rules: Vec<_> = mcp_rules(&walls).iter().map(Rule::to_string).collect();
        assert_eq!(rules, ["docs.example:443", "127.0.0.1:3000", "localhost:3000", "[::1]:81"]);
        assert_eq!(programs(&walls).collect::<Vec<_>>(), [("c", "npx".into())]);
    }

    #[test]
    fn a_bad_server_is_refused_with_its_cause() {
        for (name, value, cause) in [
            ("", "x", "cannot name"),
            ("a.b", "x", "cannot name"),
            ("OpenComb", "x", "own tools"),
            ("a", "", "--drop-mcp"),
            ("a", "x\ny", "one line"),
            ("a", "x 'y", "quote"),
            ("a", "wss://docs.example/", "https://HOST/PATH"),
            ("a", "https://me:made-up@docs.example/", "--secret"),
            ("a", "https://docs.example:99999/", "https://HOST/PATH"),
            ("a", "https://*.example/", "https://HOST/PATH"),
        ] {
            let error = format!("{:#}", check_mcp(&walls(&[(name, value)])).unwrap_err());
            assert!(error.contains(cause) && !error.contains("made-up"), "{name}={value}: {error}");
        }
        assert!(check_mcp(&walls(&[("a-b", "x"), ("a_b", "x")])).is_err());
    }

    #[test]
    fn the_bearer_is_a_secret_for_that_very_host_and_port() {
        let bearer = |secrets: &[&str]| {
            let secrets = secrets.iter().map(|rule| rule.to_string()).collect();
            bearer(&WallSettings { secrets, ..walls(&[]) }, "docs", &"docs.example:443".parse().unwrap())
        };
        assert_eq!(bearer(&["docs@docs.example:8443", "docs@other.example:443"]), None);
        assert_eq!(bearer(&["a-key@docs.example:443"]).unwrap(), "A_KEY");
        assert_eq!(bearer(&["a-key@docs.example:443", "docs@docs.example:443"]).unwrap(), "DOCS");
    }
}
