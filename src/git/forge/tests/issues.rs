//! The issues of a GitHub and a GitLab, in the shapes that those forges document.

use serde_json::{Value, json};

use super::server::{answer, serve};
use crate::git::forge::Forge;
use crate::model::records::ForgeKind::{self, Github, Gitlab};
use crate::model::records::Issue;

fn issue(kind: ForgeKind, number: u64) -> Value {
    let (id, url) = (1000 + number, format!("https://forge.example/issues/{number}"));
    match kind {
        Gitlab => {
            json!({"id": id, "iid": number, "web_url": url, "state": "opened", "title": "Fix", "description": "It.", "labels": ["à faire&"]})
        }
        _ => {
            json!({"id": id, "number": number, "html_url": url, "state": "open", "title": "Fix", "body": "It.", "labels": [{"name": "À faire&"}]})
        }
    }
}

async fn forge(kind: ForgeKind) -> Forge {
    let (repository, path, state) = match kind {
        Gitlab => ("g/r", "/api/v4/projects/g%2Fr/issues", "state=opened&"),
        _ => ("o/r", "/api/v3/repos/o/r/issues", "state=open&"),
    };
    let origin = serve(move |request| {
        let query = request.uri().query().unwrap_or_default();
        let with = |key: &str, value: Value| {
            let mut changed = issue(kind, 2);
            changed[key] = value;
            changed
        };
        let more = if kind == Gitlab {
            ("x-next-page", "2")
        } else {
            ("link", "<https://elsewhere.example>; rel=\"next\"")
        };
        match (
            request.uri().path().strip_prefix(path),
            query.strip_prefix(state).and_then(|rest| rest.split_once("&labels=%C3%A0%20faire%26&page=")),
        ) {
            (Some(""), Some((_, "1"))) => answer(
                200,
                &[more],
                json!([
                    issue(kind, 1),
                    with("pull_request", json!({})),
                    with("labels", json!([])),
                    with("confidential", json!(true))
                ]),
            ),
            (Some(""), Some((_, "2"))) => answer(200, &[], json!([issue(kind, 3)])),
            (Some("/1"), _) => answer(200, &[], issue(kind, 1)),
            (Some("/2"), _) => answer(200, &[], with("state", json!("closed"))),
            (Some("/3"), _) => answer(410, &[], json!({"message": "This issue was deleted"})),
            _ => answer(500, &[], ""),
        }
    });
    Forge::new(kind, &format!("{}/{repository}.git", origin.await), None, "token".to_owned().into()).unwrap()
}

#[tokio::test]
async fn each_page_gives_only_the_open_issues_with_the_label() {
    for kind in [Github, Gitlab] {
        let forge = forge(kind).await;
        for (number, wanted, is_last) in [(1, 1, false), (2, 3, true)] {
            let page = forge.issues("à faire&", number).await.unwrap();
            let found: Vec<_> =
                page.issues.iter().map(|open| (open.issue.id, open.issue.number, &*open.body)).collect();
            assert_eq!((found, page.is_last), (vec![(1000 + wanted, wanted, "It.")], is_last));
        }
    }
}

#[tokio::test]
async fn only_the_forges_word_on_that_very_issue_closes_it() {
    for kind in [Github, Gitlab] {
        let (forge, known) = (forge(kind).await, |id, number| Issue { id, number, url: String::new() });
        for (id, number, is_closed) in [(1001, 1, false), (1002, 2, true), (7, 2, false), (1003, 3, true)] {
            assert_eq!(forge.is_closed(&known(id, number)).await.unwrap(), is_closed, "{id}");
        }
        assert!(forge.is_closed(&known(1004, 4)).await.is_err());
        assert!(forge.has_issue(&known(1001, 1)).await && !forge.has_issue(&known(7, 1)).await);
    }
}
