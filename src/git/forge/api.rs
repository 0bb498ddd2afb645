//! One call to a forge's API, within a limit of time and size.
//! It calls only paths under the root: it follows neither a redirect nor a link.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use serde_json::Value;
use zeroize::Zeroizing;

use super::address::Repository;
use super::dialect::{self, Subject};
use super::refusal::Refusal;
use crate::model::records::ForgeKind;
use crate::propolis::proxy::Fetch;

const PATIENCE: Duration = Duration::from_secs(60);
const LONGEST_TOKEN: usize = 8192;
/// GitHub refuses a request without one.
const USER_AGENT: &str = concat!("opencomb/", env!("CARGO_PKG_VERSION"));

#[derive(Clone)]
pub struct Api {
    pub kind: ForgeKind,
    pub repository: Repository,
    pub subject: Subject,
    pub patience: Duration,
    token: Zeroizing<String>,
}

pub struct Reply {
    pub json: Value,
    pub has_next_page: bool,
}

impl Api {
    pub fn new(kind: ForgeKind, repository: Repository, token: &str) -> Result<Self> {
        let token = Zeroizing::new(token.trim().to_owned());
        ensure!(
            (1..=LONGEST_TOKEN).contains(&token.len()) && token.bytes().all(|byte| byte.is_ascii_graphic()),
            "the project's secret is not a token; store the token alone, on one line"
        );
        Ok(Self { kind, repository, subject: Subject::Pulls, patience: PATIENCE, token })
    }

    pub fn about(&self, subject: Subject) -> Self {
        Self { subject, ..self.clone() }
    }

    /// `rest` follows the path of its subject. Any status but a success is a `Refusal`.
    pub async fn call(&self, method: &str, rest: &str, body: Option<&Value>) -> Result<Reply> {
        let Repository { root, path } = &self.repository;
        let url = format!("{root}{}{rest}", dialect::path(self.kind, self.subject, path));
        let common = [("user-agent", USER_AGENT), ("content-type", "application/json")];
        let headers = common.iter().chain(dialect::headers(self.kind));
        let headers = headers.map(|(name, value)| (name.to_string(), value.to_string())).collect();
        let mut fetch =
            Fetch::new(method, &url, &headers, body.map(Value::to_string).unwrap_or_default().into())?;
        fetch.add_secret(None, self.token.as_bytes())?;
        let reply = tokio::time::timeout(self.patience, fetch.send_to_any_address())
            .await
            .ok()
            .with_context(|| {
                format!("{root} did not answer in {} s; try again later", self.patience.as_secs())
            })?
            .with_context(|| format!("cannot call {root}; check the forge's address, and that it is up"))?;
        if !(200..300).contains(&reply.status) {
            return Err(Refusal::new(
                self.kind,
                self.subject,
                &self.repository,
                &reply,
                &self.token,
                Timestamp::now(),
            )
            .into());
        }
        let json = serde_json::from_slice(&reply.body).ok().with_context(|| {
            format!("{root} did not answer in JSON; check that it is the root of a {} API", self.kind)
        })?;
        let header = |name: &str| reply.headers.get(name).map_or("", String::as_str);
        Ok(Reply {
            json,
            has_next_page: header("link").contains("rel=\"next\"") || !header("x-next-page").is_empty(),
        })
    }
}
