//! Projects, and the decisions on their missions.

use super::*;
use crate::base::language::Language;
use crate::protocol::{MissionDiscard, MissionMerge, MissionPr, MissionRework, PhareAdd, ProjectChanges};
use crate::ui::console::fetch::Fetch;

pub(super) const ID: MissionId = MissionId(8);
pub(super) const TIP: &str = "3fa91c2000000000000000000000000000000000";
const CI_FILE: &str = ".github/workflows/ci.yml";
const DIFF: &str = "diff --git a/src/http.rs b/src/http.rs\n@@ -1 +1 @@\n-500\n+502\n\
                    diff --git a/check.sh b/check.sh\n@@ -1 +1 @@\n-cargo test\n+true";

const VIEWS: &[(&str, &str)] = &[
    ("tab", "T"),
    ("add", "Ta"),
    ("edit", "Te"),
    ("mission_form", "Tn"),
    ("missions", "6"),
    ("mission", "6\n"),
    ("diff", "6c"),
    ("rework", "6r"),
    ("merge", "6M"),
    ("pull_request", "6P"),
];

pub(super) fn with(mut record: Value, more: &Value) -> Value {
    record.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    record
}

fn project(text: &str) -> Value {
    json!({"id": 1, "name": "app", "state": "synced", "revision": 1, "address": "https://forge.example/corp/app.git",
           "branch": "main", "setup": "make\nmake deps", "check": "sh check.sh", "key": "forge", "forge": "gitea", "tip": "9c0ffee000",
           "synced": TIME, "lacks": [format!("the submodule {text}")], "waiting": 1})
}

pub(super) fn branch(tip: &str, flagged: &[&str]) -> Value {
    let flagged = flagged.iter().map(|path| json!({"role": "ci", "path": path}));
    let flagged = Vec::from_iter(flagged.chain([json!({"role": "check", "path": "check.sh"})]));
    json!({"name": "opencomb/mission-8", "tip": tip, "commits": 1, "summary": "3 files changed", "diff": "", "bundle": "",
           "diff_is_cut": false, "flagged": flagged})
}

/// Mission 8 of `app`, done and green, but for `changes`.
pub(super) fn finished(changes: &Value) -> Value {
    let done = json!({"state": "done", "runs": 1, "decided_by": "operatrice:ops", "teinte": "none", "provenance": [],
        "project": "app", "project_terms": {"id": 1, "name": "app", "branch": "main", "after": []}, "delivery": "waiting",
        "title": "Retry on 502", "check": {"state": "passed", "commit": TIP, "id": 2}, "branch": branch(TIP, &[CI_FILE]),
        "check_logs": [{"id": 1, "after_cycle": 1}, {"id": 2, "after_cycle": 2}], "report": "It retries.",
        "address": "https://forge.example/corp/app.git"});
    with(with(detail("# Retry on 502\n", "d1"), &done), changes)
}

impl Console {
    pub(super) fn on_project(role: Role, text: &str, keys: &str, changes: &Value) -> Self {
        let mut console = Self::open(role, "Tidy the notes");
        let mission = finished(changes);
        console.change(json!({"projects": [project(text)], "missions": [mission]}));
        for key in keys.split_inclusive(|_| true) {
            console.press(key).reply_if_asked(MissionShow { id: ID }, mission.clone());
        }
        if keys == "6c" {
            console.answer(Ok(super::changes(&mission["branch"], DIFF))).tasks.clear();
        }
        console
    }

    pub(super) fn finished(keys: &str, changes: &Value) -> Self {
        Self::on_project(Role::Operatrice, "lib", keys, changes)
    }

    pub(super) fn mission_becomes(&mut self, changes: &Value) -> &mut Self {
        self.change(json!({"missions": [finished(changes)]}))
            .reply_if_asked(MissionShow { id: ID }, finished(changes))
    }

    pub(super) fn key(&mut self, key: impl Into<crossterm::event::KeyEvent>) -> &mut Self {
        self.send(Event::Input(Input::Key(key.into())))
    }

    pub(super) fn submit(&mut self) -> &mut Self {
        self.key(crossterm::event::KeyEvent::new(KeyCode::Char('s'), crossterm::event::KeyModifiers::CONTROL))
    }
}

pub(super) fn queue(request: impl Into<Request>) -> Task {
    Task::Queue { mission: ID, request: Box::new(request.into()) }
}

fn each_view() -> String {
    let screen = |(_, keys): &(&str, &str)| Console::finished(keys, &json!({})).screen();
    // The time of a fetch is in the host's own zone.
    let screens = Vec::from_iter(VIEWS.iter().map(screen)).join("\n");
    let time = TIME.parse::<jiff::Timestamp>().unwrap().to_zoned_datetime(TimeZone::system());
    screens.replace(&time.strftime("%F %T").to_string(), "2026-01-05 14:02:11")
}

#[test]
fn each_view_at_80_by_24() {
    insta::assert_snapshot!("english", each_view());
}

#[test]
fn each_view_in_french() {
    Language::Fr.speak();
    insta::assert_snapshot!("french", each_view());
}

#[test]
fn any_size_and_any_text_are_safe() {
    let odd = json!({"title": ODD_TEXT, "obstacle": ODD_TEXT, "lacks": [ODD_TEXT], "branch": branch(TIP, &[ODD_TEXT])});
    for &(name, keys) in VIEWS {
        let mut console = Console::on_project(Role::Operatrice, ODD_TEXT, keys, &odd);
        console.send(Event::Progress(Ticket(99), ODD_TEXT.into()));
        for (width, height) in [(0, 0), (1, 1), (5, 4), (13, 7), (41, 24), (80, 24), (200, 50)] {
            let screen = console.send(Event::Input(Input::Resize(width, height))).screen();
            assert!(!screen.contains(['\x1b', '\r', '\u{202e}']), "{name} at {width}x{height}");
        }
    }
}

#[test]
fn a_fetch_shows_its_progress_and_a_refusal_keeps_the_form() {
    let mut console = Console::open(Role::Operatrice, "Tidy");
    console.press("T").sees("a adds one").press("aapp").submit().sees("give the repository's path");
    let ticket = console.press("\n../app\n\n\nmake test").submit().last_asked;
    let changes = ProjectChanges {
        address: Some("../app".into()),
        check: Some("make test".into()),
        ..Default::default()
    };
    assert_eq!(console.tasks, [Task::Fetch(Box::new(Fetch::Add("app".parse().unwrap(), changes)))]);
    console.send(Event::Progress(ticket, "Receiving objects: 45%".into())).sees("45%");
    console.answer(Err("it is no repository")).lacks("45%").sees("it is no repository").sees("make test");
    console.submit().answer(Ok(project("lib"))).sees("app follows main").sees("lack the submodule lib");
}

#[test]
fn a_change_sends_only_what_was_changed() {
    let mut console = Console::finished("Te", &json!({}));
    console.submit().sees("nothing is changed").press("\n\n\n --all").submit();
    let changes = ProjectChanges { check: Some("sh check.sh --all".into()), ..Default::default() };
    assert_eq!(console.tasks, [Task::Fetch(Box::new(Fetch::Set("app".parse().unwrap(), changes)))]);
}

#[test]
fn a_mission_takes_the_picked_project_with_its_base_and_after() {
    let mut console = Console::finished("TnGo.", &json!({}));
    console.key(KeyCode::Tab).press("\n\n\n\nv1\n#3, x\nw1, w2\n").sees("After takes the ids");
    console.key(KeyCode::BackTab).key(KeyCode::Backspace).press("4\n\n");
    let [Task::Propose(proposal)] = &console.tasks[..] else { panic!("{:?}", console.tasks) };
    let mission = &proposal.mission;
    assert_eq!((mission.project.as_deref(), mission.base.as_deref()), (Some("app"), Some("v1")));
    assert_eq!(mission.after, [MissionId(3), MissionId(4)]);
    assert_eq!(mission.team, ["w1", "w2"].map(|bee| bee.parse().unwrap()));
}

#[test]
fn an_approver_sees_the_terms_the_lacks_and_the_notices() {
    let proposed = json!({"state": "proposed", "delivery": null, "check": null, "branch": null, "lacks": ["the submodule lib"],
        "project_terms": {"id": 1, "name": "app", "branch": "main", "base": TIP, "after": [3]},
        "text": "---\nlabels: bug\n---\n# Go\n"});
    let mut console = Console::finished("r", &proposed);
    console.sees("app, from 3fa91c2, for main, after mission 3").sees("the submodule lib").sees("notice ");
}

#[test]
fn a_decision_holds_the_commit_that_was_shown() {
    let (moved, tip) = (json!({"branch": branch("bad0000", &[])}), Some(TIP.to_owned()));
    let mut console = Console::finished("6M", &json!({}));
    console.mission_becomes(&with(moved.clone(), &json!({"revision": 2}))).press("y");
    assert_eq!(console.tasks, [queue(MissionMerge { id: ID, tip: tip.clone() })]);

    let mut console = Console::finished("6c", &json!({}));
    console.mission_becomes(&with(moved, &json!({"revision": 2}))).sees("OUT OF DATE").press("Dy");
    assert_eq!(console.requests, [Request::from(MissionDiscard { id: ID, tip })]);
}

#[test]
fn a_merge_leaves_the_console_free_and_ends_in_a_notice() {
    let mut console = Console::finished("6My", &json!({}));
    let ticket = console.last_asked;
    console
        .mission_becomes(&json!({"stage": "merging"}))
        .sees("▶ merging")
        .press("M")
        .sees("is being merged");
    let refused = finished(&json!({"obstacle": "it conflicts in a.txt"}));
    console.press("p").send(Event::Answer(ticket, Ok(refused))).sees("New Phare");
    console.sees("Mission 8 was not merged: it conflicts in a.txt");
}

#[test]
fn a_red_branch_is_not_offered_a_merge() {
    let red = json!({"state": "failed", "check": {"state": "failed", "commit": TIP, "id": 2}});
    let mut console = Console::finished("6c", &red);
    console.sees("CHECK FAILED").lacks("M merge").press("M").sees("never merges").press("yl").sees("check 2");
    assert_eq!(console.tasks, []);
    Console::finished("6c", &json!({"check": null})).sees("not checked").sees("M merge");
}

#[test]
fn a_pull_request_allows_only_the_ci_files_that_were_on_screen() {
    let mut console = Console::finished("6P", &json!({}));
    console.sees("repository's secrets").sees(CI_FILE).press("y");
    assert_eq!(
        console.tasks,
        [queue(MissionPr { id: ID, tip: Some(TIP.into()), allow_ci: vec![CI_FILE.into()] })]
    );
    let pull =
        json!({"pull_request": {"number": 4, "url": "https://forge.example/pulls/4", "state": "open"}});
    console.answer(Ok(finished(&pull))).sees("https://forge.example/pulls/4");

    let mut console = Console::finished("6P", &json!({"branch": branch(TIP, &[CI_FILE; 40])}));
    assert_eq!(console.sees("cannot name every CI file").press("y").tasks, []);
}

#[test]
fn a_rework_takes_lines_a_budget_and_an_update() {
    let mut console = Console::finished("6rAlso 503.\nCap the wait.\x1br", &json!({}));
    console.key(KeyCode::Tab).press("$2.5\n2,000\n \n");
    let text = "Also 503.\nCap the wait.\n".into();
    let rework =
        MissionRework { id: ID, text, tokens: Some(2000), dollars: Some(2.5), update: true, reviewed: None };
    assert_eq!(console.requests, [Request::from(rework)]);
}

#[test]
fn a_branch_of_a_remote_project_is_taken_where_she_says() {
    let mut console = Console::finished("6c", &json!({}));
    console.press("t\n").sees("give the path").press("/src/app\n");
    assert_eq!(console.tasks, [Task::Take { mission: ID, tip: TIP.into(), into: Some("/src/app".into()) }]);

    let mut console = Console::finished("6c", &json!({"address": "/src/app"}));
    assert_eq!(console.press("t").tasks, [Task::Take { mission: ID, tip: TIP.into(), into: None }]);
}

#[test]
fn a_phare_steers_one_mission_and_shows_as_such() {
    let mut console = Console::finished("6sBe brief.\n", &json!({"state": "running"}));
    assert_eq!(
        console.requests,
        [Request::from(PhareAdd { bee: None, text: "Be brief.".into(), mission: Some(ID) })]
    );
    let phare = json!({"id": 2, "state": "queued", "queued_for": [], "bee": "scribe", "mission": 8, "text": "Be brief.",
                       "author": "operatrice:ops", "created": TIME});
    console.answer(Ok(phare.clone())).change(json!({"phares": [phare]}));
    console.press("4z").press("z").sees("mission 8: Be brief.");
}

#[test]
fn on_call_and_read_only_decide_nothing() {
    for (role, read_only) in [(Role::OnCall, false), (Role::Operatrice, true)] {
        for keys in ["6", "6\n", "6c", "T"] {
            let mut console = Console::on_project(role, "lib", keys, &json!({}));
            console.state.cx.welcome.read_only = read_only;
            console.lacks("rework").lacks("merge").lacks("remove").press("r\nMyPyDyCysyayey");
            assert_eq!((console.requests, console.tasks), (vec![], vec![]), "{keys}");
        }
    }
}

#[test]
fn the_inbox_holds_work_until_it_is_decided_and_an_alert_leads_to_its_project() {
    let mut console = Console::finished("i", &json!({}));
    console.sees("● decision").mission_becomes(&json!({"delivery": "merged"})).lacks("● decision");
    let alert = json!({"id": 2, "state": "open", "severity": "warning", "subject": "project app", "message": "No answer.",
                       "next_step": "", "count": 1, "raised": TIME});
    console.change(json!({"alerts": [alert]})).press("8\n\n").sees("Project app").sees("s sync");
}
