//! A mounted login: the part of a CLI's login on this host that a bee may have. The host's files are only read.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::base::disk;
use crate::model::records::{BeeSettings, Brain};

const LARGEST_FILE: usize = 1 << 20;
/// With less left, a CLI tries to refresh it.
const SHORTEST_LIFE: SignedDuration = SignedDuration::from_mins(10);

/// It has no refresh token, which works once and would log the host out, and names nobody.
pub struct Login {
    pub token: String,
    /// In the CLI's own form.
    pub(super) copy: Value,
}

/// How one CLI keeps its login.
struct Store {
    cli: &'static str,
    file: &'static str,
    /// The object that holds the fields, if it is not the file's top.
    under: Option<&'static str>,
    token: &'static str,
    /// In Unix milliseconds.
    expiry: &'static str,
    harmless: &'static [&'static str],
    /// The only one that the copy owns up to, so that the CLI does not ask for its owner's profile.
    scope: Option<&'static str>,
}

const CLAUDE: Store = Store {
    cli: "claude",
    file: ".claude/.credentials.json",
    under: Some("claudeAiOauth"),
    token: "accessToken",
    expiry: "expiresAt",
    harmless: &["subscriptionType", "rateLimitTier"],
    scope: Some("user:inference"),
};
const GEMINI: Store = Store {
    cli: "gemini",
    file: ".gemini/oauth_creds.json",
    under: None,
    token: "access_token",
    expiry: "expiry_date",
    harmless: &[],
    scope: None,
};
const USE_A_KEY: &str = "give the bee an API key instead, with `--login '' --key NAME`";

/// Refuses the settings that cannot go with a login, whatever is on the disk.
pub fn check(settings: &BeeSettings) -> Result<()> {
    let Some(home) = &settings.login else { return Ok(()) };
    ensure!(
        !settings.walls.confidential,
        "a confidential bee cannot have a mounted login, whose model calls the door does not see; {USE_A_KEY}"
    );
    store(settings.brain)?;
    ensure!(settings.key.is_none(), "a bee has a key or a login, not both; pass --key '' or --login ''");
    ensure!(home.is_absolute(), "{} is not a full path; start it with /", home.display());
    Ok(())
}

/// `forbidden` are the paths that a bee could have written, or must never read.
pub fn take(settings: &BeeSettings, forbidden: &[PathBuf], now: Timestamp) -> Result<Option<Login>> {
    let Some(home) = &settings.login else { return Ok(None) };
    check(settings)?;
    let store = store(settings.brain)?;
    let path = home.join(store.file);
    ensure!(
        !super::program::passes_through(&path, forbidden),
        "{} is inside the ruche or the Coffre; name the HOME in which you logged in",
        path.display()
    );
    store.read(&path, now).map(Some)
}

fn store(brain: Brain) -> Result<Store> {
    match brain {
        Brain::Claude => Ok(CLAUDE),
        Brain::Gemini => Ok(GEMINI),
        Brain::Codex => {
            bail!("a Codex login cannot be mounted, since its very token names its owner; {USE_A_KEY}")
        }
        Brain::Command => bail!("a command brain has no login to mount; {USE_A_KEY}"),
    }
}

impl Store {
    fn read(&self, path: &Path, now: Timestamp) -> Result<Login> {
        let (cli, shown) = (self.cli, path.display());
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
            copy: self.under.map_or(kept.clone(), |under| json!({under: kept})),
        })
    }
}
