//! A bee's walls: what it is lent, what it may use up, and which hosts it is denied.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::cells::Check;
use super::pods::PodSettings;
use super::words::words;

words!(
    #[derive(clap::ValueEnum)]
    Wall { Bac, Conteneur, Pod }
);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct WallSettings {
    /// The bac shares the host's network, and only the proxy variables lead to the door.
    pub soft_wall: bool,
    pub confidential: bool,
    /// Its base URL may be plain HTTP, to a private address.
    pub plain_http: bool,
    /// A conteneur's is pinned by digest, and without one it shows the host's own programs. A pod's takes the place of
    /// the cluster's.
    pub image: Option<String>,
    /// Present if and only if its enclos is a pod.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pod: Option<PodSettings>,
    /// Folders lent read-only and put on PATH, in this order.
    pub tools: Vec<PathBuf>,
    pub mounts: Vec<Mount>,
    pub variables: BTreeMap<String, String>,
    pub memory_mib: u32,
    /// Threads count too.
    pub processes: u32,
    /// For its HOME, its workspace and the clone that it works in, together.
    pub disk_mib: u32,
    /// Rules that win over `allow` and `presets`.
    pub deny: Vec<String>,
    pub presets: Vec<String>,
    /// Where the door may send which Coffre secret, as `NAME@HOST:PORT[/PATH][=METHODS]`. Never a value.
    pub secrets: Vec<String>,
    /// Its MCP servers by name, each a shell command or a URL.
    pub mcp: BTreeMap<String, String>,
}

impl Default for WallSettings {
    fn default() -> Self {
        Self {
            soft_wall: false,
            confidential: false,
            plain_http: false,
            image: None,
            pod: None,
            tools: Vec::new(),
            mounts: Vec::new(),
            variables: BTreeMap::new(),
            memory_mib: 4096,
            processes: 1024,
            disk_mib: 51_200,
            deny: Vec::new(),
            presets: Vec::new(),
            secrets: Vec::new(),
            mcp: BTreeMap::new(),
        }
    }
}

/// A file or a folder of the host, which the bee sees at the same path.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mount {
    pub path: PathBuf,
    pub writable: bool,
}

/// What is absent stays as it is. Lists hold entries to add, or to take away.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WallChange {
    pub soft_wall: Option<bool>,
    pub confidential: Option<bool>,
    /// Left out when absent, since an earlier supervisor refuses a field that it does not know.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plain_http: Option<bool>,
    /// An empty text goes back to the host's own programs.
    pub image: Option<String>,
    pub tools: Vec<PathBuf>,
    pub mounts: Vec<Mount>,
    /// Tools or mounts.
    pub unmount: Vec<PathBuf>,
    pub variables: BTreeMap<String, String>,
    pub unset: Vec<String>,
    pub memory_mib: Option<u32>,
    pub processes: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub disk_mib: Option<u32>,
    pub deny: Vec<String>,
    pub undeny: Vec<String>,
    pub presets: Vec<String>,
    pub drop_presets: Vec<String>,
    /// They replace the bee's rules for the same secret and host. Left out when empty, for older supervisors.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub secrets: Vec<String>,
    /// Each is a secret's name, a `NAME@HOST:PORT`, or one whole rule.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub drop_secrets: Vec<String>,
    /// Each replaces the server of its name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub mcp: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub drop_mcp: Vec<String>,
    /// For each of these four, an empty text goes back to the cluster's setting.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runtime_class: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node_selector: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requests: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub limits: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TerminalSize {
    pub columns: u16,
    pub rows: u16,
}

/// What a person's terminal sends to one in an enclos.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TerminalInput {
    /// Base64.
    Keys(String),
    Resize(TerminalSize),
}

/// What `doctor` found of one thing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    #[serde(flatten)]
    pub check: Check,
    /// The host is not ready without it.
    pub needed: bool,
}
