//! A GitHub and a GitLab with one repository, which keep to the rules that those forges document.

use hyper::Request;
use serde_json::{Value, json};

use super::server::{Answer, answer};
use crate::model::records::{ForgeKind, PullState};

pub const TOKEN: &str = "made-up-token";
/// A forge may give fewer than were asked for.
const PAGE: usize = 2;

#[derive(Clone)]
pub struct Pull {
    pub head: String,
    pub is_from_fork: bool,
    pub state: PullState,
    pub title: String,
    pub body: String,
    pub can_reopen: bool,
}

impl Pull {
    pub fn from(head: &str) -> Self {
        let (title, body) = Default::default();
        Self { head: head.into(), is_from_fork: false, state: PullState::Open, title, body, can_reopen: true }
    }
}

pub struct Scripted {
    pub kind: ForgeKind,
    /// A pull request's number is its place here, from 1.
    pub pulls: Vec<Pull>,
    /// Opened by somebody else, just before the next creation.
    pub rival: Option<Pull>,
}

impl Scripted {
    fn by_kind<T>(&self, github: T, gitlab: T) -> T {
        if self.kind == ForgeKind::Github { github } else { gitlab }
    }

    pub fn answer(&mut self, request: &Request<Value>) -> Answer {
        let header = |name: &str| request.headers().get(name).map_or("", |value| value.to_str().unwrap());
        assert!(!header("user-agent").is_empty() && header("content-type") == "application/json");
        if header("authorization") != format!("Bearer {TOKEN}") {
            return answer(401, &[], json!({"message": self.by_kind("Bad credentials", "401 Unauthorized")}));
        }
        let pulls = self.by_kind("/api/v3/repos/o/r/pulls", "/api/v4/projects/g%2Fsub%2Fr/merge_requests");
        let rest = request.uri().path().strip_prefix(pulls);
        let number = rest.and_then(|rest| rest.strip_prefix('/')?.parse().ok());
        match (request.method().as_str(), rest, number.filter(|number| *number <= self.pulls.len())) {
            ("GET", Some(""), _) => self.list(request.uri().query().unwrap()),
            ("POST", Some(""), _) => self.create(request.body()),
            ("GET", _, Some(number)) => answer(200, &[], self.json(number)),
            (method, _, Some(number)) if method == self.by_kind("PATCH", "PUT") => {
                self.update(number, request.body())
            }
            _ => answer(404, &[], json!({"message": "Not Found"})),
        }
    }

    fn list(&self, query: &str) -> Answer {
        let field = |name: &str| query.split('&').find_map(|pair| pair.strip_prefix(name)).unwrap();
        assert_eq!(field("state="), self.by_kind("open", "opened"));
        let head = percent_encoding::percent_decode_str(field(self.by_kind("head=o:", "source_branch=")));
        let head = String::from_utf8(head.collect()).unwrap();
        let matches = |pull: &Pull| pull.head == head && pull.state == PullState::Open;
        let all = (1..=self.pulls.len()).filter(|number| matches(&self.pulls[number - 1]));
        let mut rest = all.skip((field("page=").parse::<usize>().unwrap() - 1) * PAGE);
        let page: Value = rest.by_ref().take(PAGE).map(|number| self.json(number)).collect();
        // The link leads nowhere, so a client that followed it would fail.
        let next =
            rest.next().map(|_| self.by_kind(("link", "</elsewhere>; rel=\"next\""), ("x-next-page", "2")));
        answer(200, next.as_slice(), page)
    }

    fn create(&mut self, fields: &Value) -> Answer {
        self.pulls.extend(self.rival.take());
        let head = fields[self.by_kind("head", "source_branch")].as_str().unwrap();
        if fields[self.by_kind("base", "target_branch")] != "main" {
            let github =
                json!({"message": "Validation Failed", "errors": [{"field": "base", "code": "invalid"}]});
            return answer(422, &[], self.by_kind(github, json!({"message": {"base": ["is invalid"]}})));
        }
        if self
            .pulls
            .iter()
            .any(|pull| pull.head == head && !pull.is_from_fork && pull.state == PullState::Open)
        {
            let github = json!({"errors": [{"message": "A pull request already exists for o:x."}]});
            let gitlab =
                json!({"message": ["Another open merge request already exists for this source branch: !1"]});
            return answer(self.by_kind(422, 409), &[], self.by_kind(github, gitlab));
        }
        self.pulls.push(Pull::from(head));
        self.write(self.pulls.len(), fields);
        answer(201, &[], self.json(self.pulls.len()))
    }

    fn update(&mut self, number: usize, fields: &Value) -> Answer {
        if self.by_kind(fields["state"] == "open", fields["state_event"] == "reopen") {
            let pull = &mut self.pulls[number - 1];
            if pull.can_reopen && pull.state == PullState::Closed {
                pull.state = PullState::Open;
            } else if self.kind == ForgeKind::Github {
                return answer(422, &[], json!({"errors": [{"message": "state cannot be changed."}]}));
            }
        }
        self.write(number, fields);
        answer(200, &[], self.json(number))
    }

    fn write(&mut self, number: usize, fields: &Value) {
        let [title, body] =
            ["title", self.by_kind("body", "description")].map(|key| fields[key].as_str().unwrap());
        assert!((1..=255).contains(&title.chars().count()) && body.chars().count() <= 65_536);
        assert!(!body.lines().any(|line| line.starts_with('/')), "a quick action would run");
        let pull = &mut self.pulls[number - 1];
        (pull.title, pull.body) = (title.into(), body.into());
    }

    fn json(&self, number: usize) -> Value {
        let Pull { head, is_from_fork, state, .. } = &self.pulls[number - 1];
        let (url, source) = (format!("https://forge.example/{number}"), 1 + u8::from(*is_from_fork));
        let is_open = *state == PullState::Open;
        self.by_kind(
            json!({
                "id": 900 + number, "number": number, "html_url": url, "state": if is_open { "open" } else { "closed" },
                "merged_at": (*state == PullState::Merged).then_some("2026-01-01T00:00:00Z"),
                "head": {"ref": head, "repo": {"id": source}}, "base": {"repo": {"id": 1}},
            }),
            json!({
                "id": 900 + number, "iid": number, "web_url": url,
                "state": if is_open { "opened".into() } else { state.to_string() },
                "source_branch": head, "source_project_id": source, "target_project_id": 1,
            }),
        )
    }
}
