//! The commands that work on the ruche's own files, and so have no request. `opencomb stdio` runs them itself, as the
//! account that logged in. The first line holds one, in the place of a greeting.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::model::records::Wall;

/// Each file of the client's is named only so that messages can name it: its content travels.
#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "command", rename_all = "snake_case")]
pub enum OwnerCommand {
    Init,
    Serve,
    Doctor {
        enclos: Option<Wall>,
        probes: bool,
        json: bool,
    },
    ConfigSet {
        key: String,
        value: String,
    },
    ConfigShow {
        json: bool,
    },
    JournalVerify {
        export: Option<PathBuf>,
    },
    /// The file is one of the ruche's.
    SceauVerify {
        file: Option<PathBuf>,
    },
    Backup {
        file: PathBuf,
        records_only: bool,
    },
    Restore {
        file: PathBuf,
        key: Option<PathBuf>,
        damaged: bool,
    },
}

impl OwnerCommand {
    /// Once the command is accepted, the client sends each of these in pieces of Base64, and an empty piece after each.
    pub fn inputs(&self) -> Vec<&PathBuf> {
        match self {
            Self::JournalVerify { export } => export.iter().collect(),
            Self::Restore { file, key, .. } => [file].into_iter().chain(key).collect(),
            _ => Vec::new(),
        }
    }

    /// It follows the `Ran`, in the same form.
    pub fn output(&self) -> Option<&PathBuf> {
        if let Self::Backup { file, .. } = self { Some(file) } else { None }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
    pub has_file: bool,
}
