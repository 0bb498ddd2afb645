//! A mounted login: the part of a CLI's login on this host that a bee may have.
//! The host's files are only read.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::base::disk;

const LARGEST_FILE: usize = 1 << 20;
/// With less left, a CLI tries to refresh it.
const SHORTEST_LIFE: SignedDuration = SignedDuration::from_mins(10);

/// It has no refresh token, which works once and would log the host out, and names nobody.
pub struct Login {
    pub token: String,
    /// Its file, in the CLI's own form. A subscription token from the Coffre has none.
    pub(super) copy: Option<Value>,
}

/// How one CLI keeps its login.
pub struct LoginFile {
    /// In HOME.
    pub path: &'static str,
    /// The object that holds the fields, if it is not the file's top.
    pub under: Option<&'static str>,
    pub token: &'static str,
    /// In Unix milliseconds.
    pub expiry: &'static str,
    pub harmless: &'static [&'static str],
    /// The only one that the copy owns up to, so that the CLI does not ask for its owner's profile.
    pub scope: Option<&'static str>,
    /// Where calls with this login go, for a bee that names no base URL.
    pub base_url: &'static str,
    /// Hosts at which the token would tell who its owner is.
    pub denied: &'static [&'static str],
    /// How a subscription token begins, if the CLI makes one that needs no file.
    pub token_prefix: Option<&'static str>,
}

pub(super) const USE_A_KEY: &str = "give the bee an API key instead, with `--login '' --key NAME`";

impl LoginFile {
    /// `cli` is the command that renews it.
    pub(super) fn read(&self, cli: &str, path: &Path, now: Timestamp) -> Result<Login> {
        let shown = path.display();
        let absent = || {
            format!(
                "there is no login in {shown}, and one that is only in the Keychain cannot be mounted; \
                 log in with `{cli}` on a host that keeps it in that file, or {USE_A_KEY}"
            )
        };
        ensure!(path.is_file(), absent());
        let file: Value = serde_json::from_str(&disk::read_text(path, LARGEST_FILE)?)
            .with_context(|| format!("{shown} is damaged; log in again with `{cli}`"))?;
        let fields = self.under.map_or(&file, |under| &file[under]);
        let printable = |token: &&str| !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic());
        let token = fields[self.token].as_str().filter(printable).with_context(absent)?;
        let expiry = fields[self.expiry].as_i64().and_then(|time| Timestamp::from_millisecond(time).ok());
        ensure!(
            expiry.is_some_and(|expiry| expiry > now + SHORTEST_LIFE),
            "the login in {shown} has expired, or is about to, and a bee never refreshes one; \
             run `{cli}` once in that HOME, or {USE_A_KEY}"
        );
        let names = [self.token, self.expiry].into_iter().chain(self.harmless.iter().copied());
        let scopes = self.scope.map(|scope| ("scopes", json!([scope])));
        let kept: Value =
            names.filter_map(|name| Some((name, fields.get(name)?.clone()))).chain(scopes).collect();
        Ok(Login {
            token: token.to_owned(),
            copy: Some(self.under.map_or(kept.clone(), |under| json!({under: kept}))),
        })
    }
}
