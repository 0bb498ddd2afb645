//! Keeps one pull request for a branch. Any call can be cut and made again.

use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::Value;
use zeroize::Zeroizing;

use super::address::Repository;
use super::api::Api;
use super::dialect;
use super::proposal::Proposal;
use super::refusal::Refusal;
use crate::model::records::{ForgeKind, PullRequest, PullState};

const MOST_PAGES: u32 = 100;
const LONGEST_SEARCH: Duration = Duration::from_secs(300);

#[derive(Clone)]
pub struct Forge {
    pub(super) api: Api,
}

impl Forge {
    /// `address` is the project's Git address. `api` is the API's root, where that address does not lead to it.
    pub fn new(kind: ForgeKind, address: &str, api: Option<&str>, token: Zeroizing<String>) -> Result<Self> {
        Ok(Self { api: Api::new(kind, Repository::locate(kind, address, api)?, &token)? })
    }

    /// Updates the branch's open pull request, whether or not it is the `known` one. Failing that, it reopens the
    /// known one if that was closed unmerged and the forge allows it, or else opens a new one.
    pub async fn open_or_update(&self, proposal: &Proposal, known: Option<u64>) -> Result<PullRequest> {
        let known = match known {
            Some(number) => self.read_if_from(number, &proposal.head).await?,
            None => None,
        };
        let existing = match known {
            Some(open @ PullRequest { state: PullState::Open, .. }) => Some(open),
            _ => {
                self.find_open(&proposal.head).await?.or(known.filter(|pull| pull.state == PullState::Closed))
            }
        };
        if let Some(existing) = existing {
            match self.update(&existing, proposal).await {
                // GitLab answers with success even where it did not reopen.
                Ok(pull) if pull.state != PullState::Open => {}
                // GitHub never reopens one whose branch was deleted and pushed again.
                Err(error) if existing.state == PullState::Closed && is_conflict(&error) => {}
                outcome => return outcome,
            }
        }
        match self.call("POST", "", Some(&dialect::creation(self.api.kind, proposal))).await {
            // Another call may have opened it since the search.
            Err(error) if is_conflict(&error) => {
                self.update(&self.find_open(&proposal.head).await?.ok_or(error)?, proposal).await
            }
            outcome => outcome,
        }
    }

    pub async fn read(&self, number: u64) -> Result<PullRequest> {
        self.call("GET", &format!("/{number}"), None).await
    }

    /// A recorded number may be of another branch, or of the project's former address.
    async fn read_if_from(&self, number: u64, head: &str) -> Result<Option<PullRequest>> {
        match self.api.call("GET", &format!("/{number}"), None).await {
            Err(error) if error.downcast_ref().is_some_and(|refusal: &Refusal| refusal.status == 404) => {
                Ok(None)
            }
            reply => self.first_from(&[reply?.json], head),
        }
    }

    /// Past the last page that is read, the forge's own refusal of a second pull request is the safeguard.
    async fn find_open(&self, head: &str) -> Result<Option<PullRequest>> {
        let Api { kind, repository: Repository { root, path }, .. } = &self.api;
        let query = dialect::open_from(*kind, path, head);
        let search = async {
            for page in 1..=MOST_PAGES {
                let reply = self.api.call("GET", &format!("?{query}&page={page}"), None).await?;
                let pulls = reply.json.as_array().with_context(|| {
                    format!("{root} gave no list of pull requests; check that it is the root of a {kind} API")
                })?;
                let found = self.first_from(pulls, head)?;
                if found.is_some() || pulls.is_empty() || !reply.has_next_page {
                    return Ok(found);
                }
            }
            Ok(None)
        };
        let found = tokio::time::timeout(LONGEST_SEARCH, search).await.ok();
        found.with_context(|| format!("{root} lists its pull requests too slowly; try again later"))?
    }

    fn first_from(&self, pulls: &[Value], head: &str) -> Result<Option<PullRequest>> {
        let pull = pulls.iter().find(|pull| dialect::is_from(self.api.kind, pull, head));
        pull.map(|pull| dialect::pull_request(self.api.kind, pull)).transpose()
    }

    async fn update(&self, pull: &PullRequest, proposal: &Proposal) -> Result<PullRequest> {
        let (method, fields) = dialect::update(self.api.kind, proposal, pull.state == PullState::Closed);
        self.call(method, &format!("/{}", pull.number), Some(&fields)).await
    }

    async fn call(&self, method: &str, rest: &str, body: Option<&Value>) -> Result<PullRequest> {
        dialect::pull_request(self.api.kind, &self.api.call(method, rest, body).await?.json)
    }
}

fn is_conflict(error: &anyhow::Error) -> bool {
    error.downcast_ref().is_some_and(Refusal::is_conflict)
}
