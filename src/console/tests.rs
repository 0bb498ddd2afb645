//! Events and keys in; a screen and effects out.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use jiff::tz::TimeZone;
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use serde_json::{Value, from_value, json};

use super::event::{Effect, Event, LogAsk, Purpose};
use super::state::{Hosting, State};
use super::update::update;
use super::view::view;
use crate::protocol::{LogId, Order, Position, Request, Role};
use crate::screen::{Input, Theme, ThemeName};

const TIME: &str = "2026-01-05T14:02:11Z";
const ODD_TEXT: &str = "日本語 e\u{301} 👩\u{200d}💻 \x1b[2J\r\u{202e}end";

struct Console {
    state: State,
    /// Those that change something.
    requests: Vec<Request>,
}

fn cycle() -> Value {
    json!({"id": 214, "state": "running", "bee": "scribe", "mission": 7, "title": "Fix the empty header",
           "started": "2026-01-05T14:00:01Z", "input_tokens": 12000, "output_tokens": 400, "teinte": "none"})
}

fn mission(id: i64, title: &str) -> Value {
    json!({"id": id, "state": "proposed", "bee": "scribe", "title": title, "author": "employee:support", "revision": 1,
           "sha256": "ab".repeat(32), "teinte": "public", "provenance": ["the Cell of support proposed it"], "cycles": 2, "minutes": 60, "runs": 0, "created": TIME})
}

impl Console {
    fn open(role: Role, title: &str) -> Self {
        let welcome = json!({"protocol": 1, "version": "0", "host": "mini-01", "user": "ops", "role": role, "read_only": false});
        let live = json!({
            "status": {"state": "running", "pid": 1, "version": "0", "ruche": "/r", "socket": "/s", "proxy": "", "started": TIME,
                       "in_flight": 1, "to_approve": 1, "alerts": 1, "today": {"input_tokens": 12000, "output_tokens": 400}},
            "bees": [{"name": "scribe", "state": "flying", "brain": "claude", "enclos": "bac", "about": title, "args": [],
                      "allow": ["github.com:443"], "open_to": [], "workspace": "/r/workspaces/scribe", "last_cycle": cycle(),
                      "horizon_revision": 1, "teinte": "public", "provenance": [title]}],
            "missions": [mission(8, title)],
            "cycles": [cycle()],
            "host_requests": [{"id": 5, "state": "live", "bee": "scribe", "target": "files.example:443", "private": false, "cycle": 214, "count": 1, "asked": TIME}],
            "passages": [{"id": 1, "state": "open", "bee": "scribe", "target": "github.com:443", "verdict": "allowed", "sent": 900, "received": 1_250_000, "started": TIME}],
            "swarmlets": [{"name": "feeds", "state": "idle", "revision": 1, "sha256": "", "about": title, "allow": ["news.example:443"],
                           "last_run": {"id": 4, "state": "done", "swarmlet": "feeds", "by": "schedule", "started": TIME, "teinte": "public", "provenance": [title]}}],
            "workflows": {
                "releases": [{"id": 1, "version": "1.4", "state": "selected", "selected": true, "sha256": "cd".repeat(32), "bytes": 900,
                              "skills": ["review", "triage"], "admitted": TIME, "admitted_by": "operatrice:ops", "used_by": ["cell support"]}],
                "readers": [{"name": "support", "kind": "cell", "state": "READY", "version": "1.4", "detail": title, "shadowed": ["triage"]}]},
            "questions": [{"id": 3, "state": "open", "bee": "scribe", "mission": 7, "text": title, "teinte": "public", "asked": TIME}],
            "phares": [{"id": 1, "state": "queued", "queued_for": ["scribe"], "text": title, "author": "operatrice:ops", "created": TIME}],
            "alerts": [{"id": 1, "state": "open", "severity": "warning", "subject": "cell support", "message": title, "next_step": "Sign in.", "count": 1, "raised": TIME}],
            "cells": [{"name": "support", "state": "NOT_READY", "full_name": title, "email": "support@corp.example", "uid": 1001,
                       "port": 20000, "gui": false, "enabled": true,
                       "checks": [{"name": "isolation", "state": "NOT_READY", "evidence": "there is one Cell", "next_step": "add another"}],
                       "gateway": {"state": "up", "needs_login": false, "version": "2026.9.6", "pid": 9, "up_since": "2026-01-02T14:00:00Z",
                                   "memory_bytes": 1_100_000_000, "restarts": 0, "turns": 12, "failed_turns": 1}}],
        });
        let theme = Theme::load(ThemeName::Honey).unwrap();
        let state = State::new(
            from_value(welcome).unwrap(),
            from_value(live).unwrap(),
            theme,
            Hosting::Hosted,
            TimeZone::UTC,
        );
        let mut console = Self { state, requests: Vec::new() };
        console.send(Event::Input(Input::Resize(80, 24)));
        let line = |offset: u64, kind: &str, text: &str| json!({"offset": offset, "time": TIME, "kind": kind, "text": text});
        let lines = [
            line(1, "tool", "Bash  cargo test"),
            line(2, "refused", "egress refused  files.example:443"),
            line(3, "output", title),
        ];
        let page =
            from_value(json!({"lines": lines, "start": 0, "end": 4, "size": 4, "live": true})).unwrap();
        console.send(Event::Page(LogAsk { log: LogId::Cycle(214), at: Position::Tail(0) }, Ok(page)));
        let zone = |used: u32, budget: u32| json!({"used": used, "budget": budget, "entries": [{"text": title, "teinte": "none", "source": "cycle 213"}]});
        let horizon = json!({"phares": zone(412, 4000), "recit": zone(3980, 8000), "vif": zone(19300, 24000), "carnet": zone(900, 8000),
            "waiting": 0, "dropped": 2, "next": {"instructions": title, "input": title, "resumes": true},
            "compactions": [{"time": TIME, "from": "cycle 190", "to": "cycle 201", "entries": 12, "characters": 12400, "removed": [title], "added": [title]}]});
        console.send(Event::Answer(Purpose::Horizon("scribe".parse().unwrap()), Ok(horizon)));
        console
    }

    fn send(&mut self, event: Event) -> &mut Self {
        for effect in update(&mut self.state, event) {
            if let Effect::Call(requests, _) = effect {
                self.requests
                    .extend(requests.into_iter().filter(|request| !Role::OnCall.may(request.right(), true)));
            }
        }
        self
    }

    fn press(&mut self, keys: &str) -> &mut Self {
        for key in keys.chars() {
            let code = match key {
                '\n' => KeyCode::Enter,
                '\x1b' => KeyCode::Esc,
                key => KeyCode::Char(key),
            };
            self.send(Event::Input(Input::Key(code.into())));
        }
        self
    }

    fn show_mission(&mut self, text: &str, digest: &str) -> &mut Self {
        let mut detail = mission(8, "Tidy the notes");
        let more = json!({"path": "/r/m.md", "text": text, "digest": digest, "cycle_ids": []});
        detail.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        self.send(Event::Answer(Purpose::Mission(8), Ok(detail)))
    }

    /// Opens a view, with the answers that it waits for.
    fn view(&mut self, keys: &str, text: &str) -> &mut Self {
        let row = |name: &str, cost: Value, unpriced: u32| {
            json!({"name": name, "about": text, "input_tokens": 12000, "output_tokens": 400, "cost_usd": cost,
                   "unpriced_tokens": unpriced, "budget": {"tokens": 1_000_000, "usd": 10.0}})
        };
        let ledger = json!({"bees": [row("scribe", json!(4.12), 0)], "missions": [row("7", json!(null), 12400)], "days": [row("2026-01-05", json!(4.12), 9)]});
        let branch = json!({"name": "opencomb/mission-8", "tip": "", "commits": 1, "summary": "1 file changed", "diff": "", "bundle": "", "diff_is_cut": false});
        self.press(keys).show_mission(text, "d1").send(Event::Answer(Purpose::Ledger, Ok(ledger)));
        if keys.ends_with('c') {
            self.press("j").send(Event::Answer(
                Purpose::Diff(8),
                Ok(json!([branch, format!("diff --git a/n b/n\n@@ -1 +1 @@\n-old\n+{text}")])),
            ));
        }
        self
    }

    fn change(&mut self, update: Value) -> &mut Self {
        self.send(Event::Live(from_value(update).unwrap(), None))
    }

    fn screen(&self) -> String {
        let mut terminal =
            Terminal::new(TestBackend::new(self.state.size.width, self.state.size.height)).unwrap();
        terminal.draw(|frame| view(&self.state, frame)).unwrap();
        // The test backend cannot print a screen with no columns.
        if self.state.size.width == 0 { String::new() } else { terminal.backend().to_string() }
    }
}

const VIEWS: [(&str, &str); 21] = [
    ("question", "a"),
    ("nectar", "$"),
    ("diff", "6c"),
    ("overview", ""),
    ("employees", "2"),
    ("gateways", "3"),
    ("bees", "4"),
    ("cycles", "5"),
    ("missions", "6"),
    ("egress", "7"),
    ("alerts", "8"),
    ("swarmlets", "0"),
    ("workflows", "9"),
    ("log", "\n"),
    ("horizon", "h"),
    ("review", "r"),
    ("help", "?"),
    ("mission_form", "n"),
    ("bee_form", "b"),
    ("stop", "x"),
    ("quit", "q"),
];

#[test]
fn each_view_at_80_by_24() {
    for (name, keys) in VIEWS {
        let mut console = Console::open(Role::Operatrice, "Tidy the notes");
        insta::assert_snapshot!(name, console.view(keys, "# Tidy the notes\n\nSort them.\n").screen());
    }
}

#[test]
fn any_size_and_any_text_are_safe() {
    for (name, keys) in VIEWS {
        let mut console = Console::open(Role::Operatrice, &ODD_TEXT.repeat(4));
        console.view(keys, ODD_TEXT);
        for (width, height) in [0, 1, 2, 5, 13, 41, 80]
            .into_iter()
            .flat_map(|width| [0, 1, 4, 7, 24].map(|height| (width, height)))
        {
            let screen = console.send(Event::Input(Input::Resize(width, height))).screen();
            assert!(!screen.contains(['\x1b', '\r', '\u{202e}']), "{name} at {width}x{height}");
        }
    }
}

#[test]
fn an_approver_sees_hidden_characters_and_the_end_of_the_text() {
    let mut console = Console::open(Role::Operatrice, "Tidy");
    console.press("r").show_mission(&format!("safe\u{202e}{}the catch", "\n".repeat(60)), "d1");
    assert!(console.screen().contains("safe<U+202E>"));
    assert_eq!(console.press("ay").requests, []);
    assert!(console.press("G").screen().contains("the catch"));
    assert_eq!(console.press("ay").requests, [Request::MissionApprove { id: 8, digest: "d1".into() }]);
}

#[test]
fn an_adoption_is_a_separate_act_on_text_that_was_read() {
    let mut console = Console::open(Role::Operatrice, "Tidy");
    assert_eq!(
        console.press("r").show_mission(&"\n".repeat(60).replace('\n', "a\n"), "d1").press("Ay").requests,
        []
    );
    assert_eq!(console.press("GAy").requests, [Request::MissionAdopt { id: 8, digest: "d1".into() }]);
}

#[test]
fn a_confirmation_keeps_its_target_when_rows_move() {
    let mut console = Console::open(Role::Operatrice, "Tidy");
    console.press("6\n").show_mission("Sort them.", "d1").press("a");
    console
        .change(json!({"missions": [mission(9, "Another"), mission(8, "Changed")]}))
        .show_mission("Delete them.", "d2");
    assert_eq!(console.press("y").requests, [Request::MissionApprove { id: 8, digest: "d1".into() }]);
}

#[test]
fn a_mission_that_arrives_leaves_a_draft_alone() {
    let mut console = Console::open(Role::Operatrice, "Tidy");
    console.press("pNever ").change(json!({"missions": [mission(9, "New")]})).press("say ay\x1bp");
    let alt_gr = KeyEvent::new(KeyCode::Char('@'), KeyModifiers::CONTROL | KeyModifiers::ALT);
    console.send(Event::Input(Input::Key(alt_gr))).press("ê\n");
    assert_eq!(
        console.requests,
        [Request::PhareAdd { bee: "scribe".parse().ok(), text: "Never say ay@ê".into() }]
    );

    let screen = console.send(Event::Answer(Purpose::Submit(String::new()), Err("no room".into()))).screen();
    assert!(screen.contains("Never say ay@ê") && screen.contains("no room"), "{screen}");
}

#[test]
fn a_paste_fires_nothing() {
    for (name, keys) in VIEWS {
        let mut console = Console::open(Role::Operatrice, "Tidy");
        let pane = console.view(keys, "Go.").state.pane();
        console.send(Event::Input(Input::Paste("a\ny\nq".into())));
        assert_eq!((console.state.pane(), console.requests), (pane, vec![]), "{name}");
    }
}

#[test]
fn on_call_is_offered_only_what_on_call_may_do() {
    let mut console = Console::open(Role::OnCall, "Tidy");
    assert!(console.screen().contains("x stop") && !console.screen().contains("p phare"));
    assert!(console.press("p").screen().contains("Only an operatrice"));
    console.press("r").show_mission("Go.", "d1").press("ay1xy3xyRy");
    let restart = Request::GatewayOrder { cell: "support".parse().unwrap(), order: Order::Restart };
    assert_eq!(console.requests, [Request::CycleStop { id: 214 }, restart]);
}

#[test]
fn a_lost_supervisor_shows_until_it_is_back() {
    let mut console = Console::open(Role::Operatrice, "Tidy");
    assert!(console.send(Event::Lost).screen().contains("SUPERVISOR LOST"));
    assert!(!console.change(json!({})).screen().contains("SUPERVISOR LOST"));
}
