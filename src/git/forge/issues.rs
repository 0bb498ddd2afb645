//! Reads a repository's issues. It never writes to one.

use anyhow::{Context, Result};
use percent_encoding::utf8_percent_encode;
use serde_json::Value;

use super::dialect::{self, RESERVED, Subject};
use super::pulls::Forge;
use super::refusal::Refusal;
use crate::model::records::ForgeKind::{Gitea, Github, Gitlab};
use crate::model::records::Issue;

/// Its title and body are a stranger's words.
#[derive(Clone, Debug, PartialEq)]
pub struct OpenIssue {
    pub issue: Issue,
    pub title: String,
    pub body: String,
}

pub struct IssuePage {
    pub issues: Vec<OpenIssue>,
    pub is_last: bool,
}

impl Forge {
    /// The open issues that have this label, whatever its letter case. Pages count from 1.
    pub async fn issues(&self, label: &str, page: u32) -> Result<IssuePage> {
        let (api, encoded) = (self.api.about(Subject::Issues), utf8_percent_encode(label, RESERVED));
        // Oldest first where the forge can, so that a new issue moves no other to a page that was read.
        let query = match api.kind {
            Github => "state=open&sort=created&direction=asc&per_page=50",
            Gitlab => "state=opened&order_by=created_at&sort=asc&per_page=50",
            Gitea => "state=open&type=issues&limit=50",
        };
        let reply = api.call("GET", &format!("?{query}&labels={encoded}&page={page}"), None).await?;
        let (kind, root) = (api.kind, &api.repository.root);
        let listed = reply.json.as_array();
        let listed = listed.with_context(|| {
            format!("{root} gave no list of issues; check that it is the root of a {kind} API")
        })?;
        // GitHub lists pull requests too, and Gitea lists every issue when it has no such label.
        let wanted = listed.iter().filter(|issue| {
            issue["pull_request"].is_null() && is_open_to_all(issue) && has_label(issue, label)
        });
        let read = |issue| {
            open_issue(issue).with_context(|| format!("{root} lists an issue with no id, number or address"))
        };
        Ok(IssuePage {
            issues: wanted.map(read).collect::<Result<_>>()?,
            is_last: listed.is_empty() || !reply.has_next_page,
        })
    }

    pub fn lists_oldest_first(&self) -> bool {
        self.api.kind != Gitea
    }

    /// Whether its number here is known to name it: by its address or, after a renaming, by its id.
    pub async fn has_issue(&self, issue: &Issue) -> bool {
        let (url, path) = (issue.url.to_lowercase(), self.api.repository.path.to_lowercase());
        if ["issues/", "-/"].iter().any(|rest| url.contains(&format!("/{path}/{rest}"))) {
            return true;
        }
        let reply = self.api.about(Subject::Issues).call("GET", &format!("/{}", issue.number), None).await;
        reply.is_ok_and(|reply| reply.json["id"] == issue.id)
    }

    /// One that was deleted, or moved to another repository, counts as closed.
    pub async fn is_closed(&self, issue: &Issue) -> Result<bool> {
        let is_gone = |refusal: &Refusal| matches!(refusal.status, 301 | 404 | 410);
        match self.api.about(Subject::Issues).call("GET", &format!("/{}", issue.number), None).await {
            Err(error) if error.downcast_ref().is_some_and(is_gone) => Ok(true),
            // The project may have another repository by now, with an issue of the same number.
            reply => reply.map(|reply| reply.json["id"] == issue.id && reply.json["state"] == "closed"),
        }
    }
}

fn is_open_to_all(issue: &Value) -> bool {
    // The title of a GitLab's confidential one would be published in a merge request.
    matches!(issue["state"].as_str(), Some("open" | "opened")) && issue["confidential"] != true
}

fn has_label(issue: &Value, wanted: &str) -> bool {
    let labels = issue["labels"].as_array().into_iter().flatten();
    let mut names = labels.filter_map(|label| label.as_str().or(label["name"].as_str()));
    names.any(|name| name.to_lowercase() == wanted.to_lowercase())
}

/// GitLab's names come first.
fn open_issue(issue: &Value) -> Option<OpenIssue> {
    let words = |gitlab: &str, others: &str| issue[gitlab].as_str().or(issue[others].as_str());
    Some(OpenIssue {
        issue: Issue {
            id: issue["id"].as_u64()?,
            number: issue["iid"].as_u64().or(issue["number"].as_u64())?,
            url: words("web_url", "html_url").filter(|url| dialect::is_page(url))?.to_owned(),
        },
        title: issue["title"].as_str().unwrap_or_default().to_owned(),
        body: words("description", "body").unwrap_or_default().to_owned(),
    })
}
