//! The options of `opencomb bee add` and `bee set` that shape a bee's walls.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::output::note;
use crate::client::Client;
use crate::propolis::enclos;
use crate::protocol::{Mount, WallChange};

#[derive(clap::Args)]
#[command(next_help_heading = "Walls")]
pub struct Options {
    /// Refuse a host, whatever allows it; `*` stands for a port, or for the names under a domain
    #[arg(long, value_name = "HOST:PORT")]
    deny: Vec<String>,
    /// Allow the hosts of a provider or a package manager; see `opencomb egress presets`
    #[arg(long, value_name = "NAME")]
    preset: Vec<String>,
    /// Let it use a Coffre secret on that host, which this also allows; it holds only a placeholder, in $NAME
    ///
    /// The variable is the name in capitals, with `_` for `-`. To narrow the secret, add a path, methods or both:
    /// `token@api.example.com:443/repos/acme=GET,POST`. This replaces its earlier rules for that secret and host.
    #[arg(long, value_name = "NAME@HOST:PORT")]
    secret: Vec<String>,
    /// Give it an MCP server: a shell command that runs in its sandbox, or a URL, whose host this also allows
    ///
    /// A URL gets the placeholder of a --secret for its host and port as a bearer token.
    #[arg(long, value_name = "NAME=COMMAND|URL", value_parser = mcp_server)]
    mcp: Vec<(String, String)>,
    /// Lend a toolchain read-only, without its logins, and put its programs on PATH: ~/.cargo, ~/.nvm, or any folder
    #[arg(long, value_name = "DIR")]
    tool: Vec<PathBuf>,
    /// Lend a file or a folder read-only, at the same path
    #[arg(long, value_name = "PATH")]
    mount: Vec<PathBuf>,
    /// Lend a file or a folder that it may change
    #[arg(long, value_name = "PATH")]
    mount_writable: Vec<PathBuf>,
    /// Set a variable; it is stored and shown in the clear, so keep keys in the Coffre
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    env: Vec<(String, String)>,
    /// End a cycle that uses more memory [default: 4096]
    #[arg(long, value_name = "MIB")]
    memory: Option<u32>,
    /// The most processes and threads that it may have [default: 1024]
    #[arg(long, value_name = "N")]
    processes: Option<u32>,
    /// End a cycle once its HOME, its workspace and its mission's clone take more room [default: 51200]
    #[arg(long, value_name = "MIB")]
    disk: Option<u32>,
    /// A conteneur's image, by digest and already on this host [default: one that shows the host's /usr]; or a pod's
    #[arg(long, value_name = "NAME@sha256:DIGEST")]
    image: Option<String>,
    /// Its pods' runtime class, such as gvisor [default: kubernetes.runtime_class]
    #[arg(long, value_name = "NAME")]
    runtime_class: Option<String>,
    /// The labels of the nodes that may run its pods [default: kubernetes.node_selector]
    #[arg(long, value_name = "LABEL=VALUE,...")]
    node_selector: Option<String>,
    /// What its pods reserve, such as cpu=2,memory=4Gi [default: kubernetes.requests]
    #[arg(long, value_name = "NAME=AMOUNT,...")]
    requests: Option<String>,
    /// The most that its pods may use, but for memory, such as cpu=4 [default: kubernetes.limits]
    #[arg(long, value_name = "NAME=AMOUNT,...")]
    limits: Option<String>,
    /// Share the host's network: a program that ignores the proxy variables reaches any host
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    soft_wall: Option<bool>,
    /// It works on data that must not leak, so it cannot have the soft wall
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    confidential: Option<bool>,
    /// Let its --base-url be http:// on a private network, where others may read its prompts and key
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    plain_http: Option<bool>,
}

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Walls")]
pub struct Removals {
    /// Take away a deny rule
    #[arg(long, value_name = "HOST:PORT")]
    undeny: Vec<String>,
    /// Take away a preset
    #[arg(long, value_name = "NAME")]
    drop_preset: Vec<String>,
    /// Take away a secret, on every host or on one
    #[arg(long, value_name = "NAME[@HOST:PORT]")]
    drop_secret: Vec<String>,
    /// Take away an MCP server
    #[arg(long, value_name = "NAME")]
    drop_mcp: Vec<String>,
    /// Take away a tool or a mount
    #[arg(long, value_name = "PATH")]
    unmount: Vec<PathBuf>,
    /// Take away a variable
    #[arg(long, value_name = "NAME")]
    unset: Vec<String>,
}

impl Options {
    pub fn change(self, client: &Client, removals: Removals) -> Result<WallChange> {
        self.check_mcp()?;
        let full =
            |paths: Vec<PathBuf>| paths.iter().map(|path| client.host_path(path)).collect::<Result<Vec<_>>>();
        let mounts = [(full(self.mount)?, false), (full(self.mount_writable)?, true)]
            .into_iter()
            .flat_map(|(paths, writable)| paths.into_iter().map(move |path| Mount { path, writable }));
        Ok(WallChange {
            soft_wall: self.soft_wall,
            confidential: self.confidential,
            plain_http: self.plain_http,
            image: self.image,
            tools: full(self.tool)?,
            mounts: mounts.collect(),
            unmount: full(removals.unmount)?,
            variables: self.env.into_iter().collect(),
            unset: removals.unset,
            memory_mib: self.memory,
            processes: self.processes,
            disk_mib: self.disk,
            deny: self.deny,
            undeny: removals.undeny,
            presets: self.preset,
            drop_presets: removals.drop_preset,
            secrets: self.secret,
            drop_secrets: removals.drop_secret,
            mcp: self.mcp.into_iter().collect(),
            drop_mcp: removals.drop_mcp,
            runtime_class: self.runtime_class,
            node_selector: self.node_selector,
            requests: self.requests,
            limits: self.limits,
        })
    }

    fn check_mcp(&self) -> Result<()> {
        let lent = || self.tool.iter().chain(&self.mount).chain(&self.mount_writable);
        let is_hidden = |path: &Path| {
            path.is_absolute()
                && path.is_file()
                && !enclos::is_system_path(path)
                && !lent().any(|lent| path.starts_with(lent))
        };
        for (index, (name, command)) in self.mcp.iter().enumerate() {
            let is_repeated = self.mcp[..index].iter().any(|(earlier, _)| earlier == name);
            ensure!(!is_repeated, "--mcp names `{name}` twice; give each server its own name");
            let words = shlex::split(command).unwrap_or_default();
            for file in words.iter().skip(1).filter(|word| is_hidden(word.as_ref())) {
                note(format!(
                    "warning: the MCP server {name} will see {file} only if you lend it, with --mount."
                ));
            }
        }
        Ok(())
    }
}

fn mcp_server(text: &str) -> Result<(String, String), &'static str> {
    assignment(text).map_err(|_| "write it as NAME=COMMAND or NAME=URL")
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .ok_or("write it as NAME=VALUE")
}
