//! The settings that only root may choose, because they name programs that employees run.
//! It never accepts a program that another user could replace.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use toml_edit::DocumentMut;

use super::{path, require_root, root_controls, stored};

const FILE: &str = "settings.toml";
/// Where `setup` links the programs in use.
pub const INSTALLED: &str = "/opt/opencomb/current";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub openclaw: Chosen,
}

/// What is absent is the copy that `setup` installs.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Chosen {
    pub node: Option<PathBuf>,
    pub entry: Option<PathBuf>,
}

impl Settings {
    pub fn load() -> Result<Self> {
        Ok(stored::read(&path(FILE))?.unwrap_or_default())
    }
}

/// A Gateway is `node entry gateway run`.
#[derive(Clone, Debug)]
pub struct OpenClaw {
    pub node: PathBuf,
    pub entry: PathBuf,
}

impl OpenClaw {
    pub fn load() -> Result<Self> {
        let Chosen { node, entry } = Settings::load()?.openclaw;
        let installed = Path::new(INSTALLED);
        Ok(Self {
            node: node.unwrap_or_else(|| installed.join("bin/node")),
            entry: entry.unwrap_or_else(|| installed.join("openclaw/openclaw.mjs")),
        })
    }
}

/// An empty value goes back to the copy that `setup` installs.
pub fn set_setting(key: &str, value: &str) -> Result<()> {
    let Some(field @ ("node" | "entry")) = key.strip_prefix("openclaw.") else {
        bail!("there is no setting `{key}`; use openclaw.node or openclaw.entry");
    };
    require_root(&format!("config set {key} PATH"))?;
    let file = path(FILE);
    let mut document: DocumentMut = stored::read_text(&file)?
        .unwrap_or_else(|| "format = 1\n".to_owned())
        .parse()
        .with_context(|| file.display().to_string())?;
    let section = document.entry("openclaw").or_insert_with(toml_edit::table).as_table_like_mut();
    let section = section.with_context(|| format!("`openclaw` must be a table in {}", file.display()))?;
    if value.is_empty() {
        section.remove(field);
    } else {
        let program = Path::new(value);
        ensure!(program.is_absolute() && program.is_file(), "{key} must be the full path of a file");
        root_controls(program)?;
        section.insert(field, toml_edit::value(value));
    }
    stored::write_public(&file, &document.to_string())
}
