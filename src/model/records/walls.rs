//! A bee's walls: what it is lent, what it may use up, and which hosts it is denied.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::views::words;
use super::{Bee, Facts};
use crate::base::language::{t, tr};

words!(
    #[derive(clap::ValueEnum)]
    Wall { Bac, Conteneur }
);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct WallSettings {
    /// The bac shares the host's network, and only the proxy variables lead to the door.
    pub soft_wall: bool,
    pub confidential: bool,
    /// The conteneur's, pinned by digest. Absent for the one that shows the host's own programs.
    pub image: Option<String>,
    /// Folders lent read-only and put on PATH, in this order.
    pub tools: Vec<PathBuf>,
    pub mounts: Vec<Mount>,
    pub variables: BTreeMap<String, String>,
    pub memory_mib: u32,
    /// Threads count too.
    pub processes: u32,
    /// Rules that win over `allow` and `presets`.
    pub deny: Vec<String>,
    pub presets: Vec<String>,
}

impl Default for WallSettings {
    fn default() -> Self {
        Self {
            soft_wall: false,
            confidential: false,
            image: None,
            tools: Vec::new(),
            mounts: Vec::new(),
            variables: BTreeMap::new(),
            memory_mib: 4096,
            processes: 1024,
            deny: Vec::new(),
            presets: Vec::new(),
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
    pub deny: Vec<String>,
    pub undeny: Vec<String>,
    pub presets: Vec<String>,
    pub drop_presets: Vec<String>,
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
        let presets = walls.presets.iter().map(|preset| t!("the {preset} preset", "le préréglage {preset}"));
        parts.push(match joined(settings.allow.iter().cloned().chain(presets)) {
            hosts if hosts.is_empty() => t!("no host allowed", "aucun hôte permis"),
            hosts => t!("may reach {hosts}", "peut joindre {hosts}"),
        });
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

    pub(super) fn wall_facts(&self) -> Facts {
        let walls = &self.settings.walls;
        vec![
            ("walls", self.walls()),
            ("image", walls.image.clone().unwrap_or_default()),
            ("tools", joined(walls.tools.iter().map(|tool| tool.display().to_string()))),
            ("variables", joined(walls.variables.iter().map(|(name, value)| format!("{name}={value}")))),
            ("limits", t!("{} MiB, {} processes", "{} Mio, {} processus", walls.memory_mib, walls.processes)),
        ]
    }
}

fn joined(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}
