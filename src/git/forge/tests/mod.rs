mod issues;
mod scripted;
mod server;

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use scripted::{Pull, Scripted, TOKEN};
use serde_json::json;
use server::{answer, serve};

use super::{Forge, Proposal};
use crate::model::records::ForgeKind::{self, Github, Gitlab};
use crate::model::records::PullState::{Closed, Merged, Open};

const HEAD: &str = "opencomb/7-é&x";

fn forge_at(origin: &str, kind: ForgeKind, token: &str) -> Forge {
    let path = if kind == Gitlab { "g/sub/r" } else { "o/r" };
    Forge::new(kind, &format!("{origin}/{path}.git"), None, format!("{token}\n").into()).unwrap()
}

async fn start(kind: ForgeKind, pulls: Vec<Pull>) -> (Forge, Arc<Mutex<Scripted>>) {
    let state = Arc::new(Mutex::new(Scripted { kind, pulls, rival: None }));
    let served = state.clone();
    (forge_at(&serve(move |request| served.lock().answer(&request)).await, kind, TOKEN), state)
}

fn proposal(title: &str) -> Proposal {
    let report = format!("{title}\n/merge\n{}", "word ".repeat(20_000));
    Proposal {
        head: HEAD.into(),
        base: "main".into(),
        title: title.into(),
        report,
        facts: vec![],
        issue: None,
    }
}

async fn number(forge: &Forge, title: &str, known: Option<u64>) -> u64 {
    let pull = forge.open_or_update(&proposal(title), known).await.unwrap();
    assert_eq!((pull.state, pull.url), (Open, format!("https://forge.example/{}", pull.number)));
    pull.number
}

/// The error of a forge that always answers so.
async fn error_from(status: u16, headers: &[(&'static str, &str)], body: impl ToString) -> String {
    let headers: Vec<_> = headers.iter().map(|(name, value)| (*name, value.to_string())).collect();
    let body = body.to_string();
    let origin = serve(move |_| {
        answer(status, &headers.iter().map(|(name, value)| (*name, &**value)).collect::<Vec<_>>(), &body)
    });
    let error = format!("{:#}", forge_at(&origin.await, Github, TOKEN).read(1).await.unwrap_err());
    assert!(!error.contains(TOKEN) && !error.contains(char::is_control) && error.len() < 900, "{error}");
    error
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in {text}");
}

#[tokio::test]
async fn one_pull_request_follows_a_branch_until_it_is_merged() {
    for kind in [Github, Gitlab] {
        let (forge, state) = start(kind, vec![]).await;
        let set = |to| state.lock().pulls[0].state = to;
        assert_eq!(number(&forge, "First", None).await, 1);
        for (title, known) in [("Recorded", Some(1)), ("Unrecorded", None), ("Gone", Some(9))] {
            assert_eq!(number(&forge, title, known).await, 1);
            let pull = state.lock().pulls[0].clone();
            assert!(pull.title == title && pull.body.contains(title));
        }
        set(Closed);
        assert_eq!(forge.read(1).await.unwrap().state, Closed);
        assert_eq!(number(&forge, "Reopened", Some(1)).await, 1);
        set(Merged);
        assert_eq!(forge.read(1).await.unwrap().state, Merged);
        for _ in 0..2 {
            assert_eq!(number(&forge, "Next", Some(1)).await, 2);
        }
        assert_eq!(state.lock().pulls[0].title, "Reopened");
    }
}

#[tokio::test]
async fn one_that_cannot_be_reopened_is_replaced() {
    for kind in [Github, Gitlab] {
        let (forge, _) =
            start(kind, vec![Pull { state: Closed, can_reopen: false, ..Pull::from(HEAD) }]).await;
        assert_eq!(number(&forge, "Again", Some(1)).await, 2);
    }
}

#[tokio::test]
async fn others_pull_requests_are_passed_over_page_after_page() {
    for kind in [Github, Gitlab] {
        let mut pulls = vec![Pull { is_from_fork: true, ..Pull::from(HEAD) }; 5];
        pulls.extend([Pull::from("other"), Pull::from(HEAD)]);
        let (forge, state) = start(kind, pulls).await;
        for known in [None, Some(1), Some(6)] {
            assert_eq!(number(&forge, "Ours", known).await, 7);
        }
        assert!(state.lock().pulls[..6].iter().all(|pull| pull.title.is_empty()));
    }
}

#[tokio::test]
async fn a_lost_race_updates_the_winner_and_another_refusal_is_told() {
    for kind in [Github, Gitlab] {
        let (forge, state) = start(kind, vec![]).await;
        let astray = Proposal { base: "gone".into(), ..proposal("x") };
        let error = forge.open_or_update(&astray, None).await.unwrap_err().to_string();
        assert!(error.contains("both branches") && error.contains("invalid"), "{error}");
        state.lock().rival = Some(Pull::from(HEAD));
        assert_eq!(number(&forge, "Ours", None).await, 1);
        assert_eq!(state.lock().pulls[0].title, "Ours");
    }
}

#[tokio::test]
async fn each_refusal_names_its_cause_and_never_the_token() {
    for (status, body, words) in [
        (401, json!({"message": format!("Bad \u{1b}[2J{TOKEN}")}).to_string(), "store a new one"),
        (401, r#"{"message": "\u006dade-up-token"}"#.into(), "[secret]"),
        (403, json!({"error": "insufficient_scope"}).to_string(), "`Pull requests`"),
        (403, json!({"message": "Protected branch update failed"}).to_string(), "a branch rule"),
        (403, json!({"message": "Repository was archived"}).to_string(), "unarchive"),
        (404, json!({"message": "x".repeat(9000)}).to_string(), "does not find o/r"),
        (
            422,
            json!({"errors": [{"message": "No commits between a and b"}]}).to_string(),
            "nothing to propose",
        ),
        (502, "<html>".into(), "try again later (HTTP 502)"),
        (200, "<html>".into(), "did not answer in JSON"),
        (200, "{}".into(), "no number"),
        (200, " ".repeat(9 << 20), "up to 8 MiB"),
    ] {
        assert_has(&error_from(status, &[], body).await, words);
    }
    assert!(Forge::new(Github, "https://a.example/o/r", None, String::from(" \n").into()).is_err());
}

#[tokio::test]
async fn a_rate_limit_says_when_to_try_again() {
    let later = jiff::Timestamp::now() + Duration::from_secs(2 * 3600 + 1800);
    let reset = later.as_second().to_string();
    let date = later.strftime("%a, %d %b %Y %H:%M:%S GMT").to_string();
    for (status, headers, words) in [
        (403, &[("x-ratelimit-remaining", "0"), ("x-ratelimit-reset", &*reset)][..], "again in 2h"),
        (429, &[("ratelimit-remaining", "0"), ("ratelimit-reset", &*reset)], "again in 2h"),
        (429, &[("retry-after", &*date)], "again in 2h"),
        (403, &[("retry-after", "90"), ("x-ratelimit-reset", &*reset)], "again in 1m30s"),
        (429, &[], "again in 1m00s"),
        (403, &[("x-ratelimit-remaining", "7"), ("x-ratelimit-reset", &*reset)], "may not do this"),
    ] {
        assert_has(&error_from(status, headers, "Retry later").await, words);
    }
}

#[tokio::test]
async fn a_redirect_is_named_and_not_followed() {
    let elsewhere =
        serve(|_| answer(200, &[], json!({"number": 1, "state": "open", "html_url": "http://a"}))).await;
    for status in [301, 307] {
        assert_has(
            &error_from(status, &[("location", &elsewhere)], "").await,
            &format!("redirects to {elsewhere}"),
        );
    }
}

#[tokio::test]
async fn only_a_clean_web_address_is_passed_on() {
    for url in
        ["javascript:x", "file:///x", "https://a/\nb", "https://a/\u{202e}", "https://a@b/", "/o/r", ""]
    {
        let reply = json!({"number": 1, "state": "open", "html_url": url});
        assert_has(&error_from(200, &[], reply).await, "no web address");
    }
}

#[tokio::test]
async fn a_silent_forge_and_an_endless_list_both_end() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let mut forge = forge_at(&format!("http://{}", silent.local_addr().unwrap()), Github, TOKEN);
    forge.api.patience = Duration::from_millis(50);
    assert_has(&forge.read(1).await.unwrap_err().to_string(), "did not answer in");

    let endless = serve(|request| match request.method().as_str() {
        "GET" => answer(200, &[("x-next-page", "2")], "[{}]"),
        _ => answer(409, &[], json!({"message": "It already exists"})),
    });
    let forge = forge_at(&endless.await, Gitlab, TOKEN);
    // Spawned, as the supervisor does.
    let outcome = tokio::spawn(async move { forge.open_or_update(&proposal("x"), None).await });
    assert_has(&outcome.await.unwrap().unwrap_err().to_string(), "does not list");
}
