//! Signing keys, and the documents that rest on one.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::words::words;
use crate::base::name::Name;
use crate::model::author::Author;

words!(KeyState { Current, Retired, Revoked });
words!(
    /// `Blocked` and `Past` are those of a revoked key that nobody has vouched for: in force, and no longer so.
    SignedState { Trusted, Blocked, Past, Vouched }
);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SigningKey {
    /// Its fingerprint, as `ssh-keygen -l` prints it.
    pub id: String,
    pub state: KeyState,
    pub author: Author,
    pub public_key: String,
    pub made: Timestamp,
    /// When it was retired or revoked.
    pub ended: Option<Timestamp>,
    pub reason: Option<String>,
}

/// A document that one key sealed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Signed {
    /// Stands for this very seal, and so for this very text.
    pub id: String,
    pub state: SignedState,
    /// In the ruche.
    pub path: PathBuf,
    pub sealed: Timestamp,
    /// Those whose next cycle needs it.
    pub bees: Vec<Name>,
    pub text: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rekeyed {
    pub key_file: PathBuf,
    /// Where the key before it is kept, for the backups that were made under it.
    pub old_key_file: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Secret {
    pub name: String,
    /// `used` if anything names it, else `unused`.
    pub state: String,
    pub updated: Timestamp,
    /// Such as `bee scribe`, `project app` or `swarmlet news`.
    #[serde(default)]
    pub used_by: Vec<String>,
}
