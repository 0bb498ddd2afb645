//! What differs between the three forges' APIs. Gitea's follows GitHub's in most things.

use anyhow::{Context, Result};
use hyper::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::proposal::Proposal;
use crate::model::records::ForgeKind::{self, Gitea, Github, Gitlab};
use crate::model::records::{PullRequest, PullState};

pub const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const LONGEST_URL: usize = 2048;

/// What a call is about.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Subject {
    Pulls,
    Issues,
}

/// The user name that goes with a token for Git over HTTPS.
pub fn git_user(kind: Option<ForgeKind>) -> &'static str {
    match kind {
        Some(Gitlab | Gitea) => "oauth2",
        Some(Github) | None => "x-access-token",
    }
}

/// What a token needs.
pub fn scopes(kind: ForgeKind, subject: Subject) -> &'static str {
    match (kind, subject) {
        (Github, Subject::Pulls) => {
            "write access to `Contents` and `Pull requests` (or, if classic, the scope `repo`)"
        }
        (Github, Subject::Issues) => "read access to `Issues` (or, if classic, the scope `repo`)",
        (Gitlab, _) => "the scope `api` and the role Developer",
        (Gitea, Subject::Pulls) => "the scope `write:repository`",
        (Gitea, Subject::Issues) => "the scope `read:issue`",
    }
}

pub fn headers(kind: ForgeKind) -> &'static [(&'static str, &'static str)] {
    match kind {
        Github => &[("accept", "application/vnd.github+json")],
        Gitlab | Gitea => &[("accept", "application/json")],
    }
}

/// From the API's root.
pub fn path(kind: ForgeKind, subject: Subject, repository: &str) -> String {
    let encoded = utf8_percent_encode(repository, RESERVED);
    match (kind, subject) {
        (Github | Gitea, Subject::Pulls) => format!("/repos/{repository}/pulls"),
        (Github | Gitea, Subject::Issues) => format!("/repos/{repository}/issues"),
        (Gitlab, Subject::Pulls) => format!("/projects/{encoded}/merge_requests"),
        (Gitlab, Subject::Issues) => format!("/projects/{encoded}/issues"),
    }
}

/// The query for the open ones, as near to those of `head` as the forge can filter.
pub fn open_from(kind: ForgeKind, repository: &str, head: &str) -> String {
    let head = utf8_percent_encode(head, RESERVED);
    let owner = repository.split('/').next().unwrap_or_default();
    match kind {
        Github => format!("state=open&head={owner}:{head}&per_page=50"),
        Gitlab => format!("state=opened&source_branch={head}&per_page=50"),
        Gitea => "state=open&limit=50".to_owned(),
    }
}

pub fn creation(kind: ForgeKind, proposal: &Proposal) -> Value {
    let (Proposal { head, base, .. }, title, body) =
        (proposal, proposal.inert_title(), proposal.inert_body());
    match kind {
        Github | Gitea => json!({"head": head, "base": base, "title": title, "body": body}),
        Gitlab => json!({"source_branch": head, "target_branch": base, "title": title, "description": body}),
    }
}

/// The method, and what it sends. The base stays as it is, since a person may have changed it.
pub fn update(kind: ForgeKind, proposal: &Proposal, reopen: bool) -> (&'static str, Value) {
    let (method, body, state, open) = match kind {
        Github | Gitea => ("PATCH", "body", "state", "open"),
        Gitlab => ("PUT", "description", "state_event", "reopen"),
    };
    let mut fields = json!({"title": proposal.inert_title(), body: proposal.inert_body()});
    if reopen {
        fields[state] = open.into();
    }
    (method, fields)
}

/// A stranger's fork may have a branch of the same name.
pub fn is_from(kind: ForgeKind, pull: &Value, head: &str) -> bool {
    let (branch, from, to) = match kind {
        Github | Gitea => (&pull["head"]["ref"], &pull["head"]["repo"]["id"], &pull["base"]["repo"]["id"]),
        Gitlab => (&pull["source_branch"], &pull["source_project_id"], &pull["target_project_id"]),
    };
    branch == head && from.is_number() && from == to
}

pub fn pull_request(kind: ForgeKind, pull: &Value) -> Result<PullRequest> {
    let (number, url) = match kind {
        Github | Gitea => (&pull["number"], &pull["html_url"]),
        Gitlab => (&pull["iid"], &pull["web_url"]),
    };
    let state = match pull["state"].as_str() {
        // GitLab locks one for the moment of its merge.
        Some("open" | "opened" | "locked") => Some(PullState::Open),
        Some("merged") => Some(PullState::Merged),
        Some("closed") if pull["merged"] == true || pull["merged_at"].is_string() => Some(PullState::Merged),
        Some("closed") => Some(PullState::Closed),
        _ => None,
    };
    let lacks =
        |what: &str| format!("the reply has no {what} of a pull request; check that the forge is a {kind}");
    Ok(PullRequest {
        number: number.as_u64().with_context(|| lacks("number"))?,
        state: state.with_context(|| lacks("state"))?,
        url: url.as_str().filter(|url| is_page(url)).with_context(|| lacks("web address"))?.to_owned(),
    })
}

pub fn is_page(url: &str) -> bool {
    url.len() <= LONGEST_URL
        && url.bytes().all(|byte| byte.is_ascii_graphic())
        && url.parse::<Uri>().is_ok_and(|uri| {
            matches!(uri.scheme_str(), Some("http" | "https"))
                && uri.authority().is_some_and(|authority| !authority.as_str().contains('@'))
        })
}
