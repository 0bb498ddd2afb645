//! Events and keys in; a screen and effects out.

mod alerts;
mod batches;
mod busy;
mod diffs;
mod faults;
pub mod forms;
mod habits;
mod history;
mod logs;
mod overview;
mod projects;
mod search;
mod views;

use crossterm::event::KeyCode;
use jiff::tz::TimeZone;
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::buffer::Buffer;
use serde_json::{Value, from_value, json};

use super::context::log_window::PageRequest;
use super::context::{Context, Hosting};
use super::event::{Effect, Event, Ticket};
use super::state;
use super::syntax::Excerpt;
use super::task::Task;
use crate::model::ids::{CycleId, MissionId};
use crate::protocol::{
    ActivityShow, HorizonShow, LogId, MissionShow, NectarShow, Position, RecapShow, Request, Role, Tail,
};
use crate::ui::kit::{Input, Preferences};

const TIME: &str = "2026-01-05T14:02:11Z";
const ODD_TEXT: &str = "日本語 e\u{301} 👩\u{200d}💻 \x1b[2J\r\u{202e}end";

struct Console {
    state: state::Console,
    /// Those that change something.
    requests: Vec<Request>,
    tasks: Vec<Task>,
    /// All but calls, tasks and reads of a log.
    effects: Vec<Effect>,
    /// The requests that only read.
    unanswered: Vec<(Ticket, Request)>,
    uncoloured: Vec<(Ticket, Vec<Excerpt>)>,
    last_asked: Ticket,
    last_task: Ticket,
    /// The logs that were last asked for together.
    tails: Vec<Tail>,
}

fn cycle() -> Value {
    json!({"id": 214, "state": "running", "bee": "scribe", "mission": 7, "title": "Fix the empty header",
           "started": "2026-01-05T14:00:01Z", "input_tokens": 12000, "output_tokens": 400, "teinte": "none"})
}

fn mission(id: i64, title: &str) -> Value {
    json!({"id": id, "state": "proposed", "bee": "scribe", "title": title, "author": "employee:support", "revision": 1,
           "sha256": "ab".repeat(32), "teinte": "public", "provenance": ["the Cell of support proposed it"], "cycles": 2, "minutes": 60, "runs": 0, "created": TIME})
}

fn detail(text: &str, digest: &str) -> Value {
    let mut detail = mission(8, "Tidy the notes");
    let more = json!({"path": "/r/m.md", "text": text, "digest": digest, "cycle_ids": []});
    detail.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    detail
}

fn changes(branch: &Value, diff: &str) -> Value {
    json!({"branch": branch, "diff": diff, "is_cut": false, "was_reviewed": branch["since_review"].is_object()})
}

impl Console {
    fn open(role: Role, title: &str) -> Self {
        Self::preferring(Preferences::default(), role, title)
    }

    fn preferring(preferences: Preferences, role: Role, title: &str) -> Self {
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
        let (welcome, live) = (from_value(welcome).unwrap(), from_value(live).unwrap());
        let mut cx =
            Context::new(welcome, Hosting::Hosted, live, preferences.styles().unwrap(), TimeZone::UTC);
        cx.has_shell = true;
        let mut console = Self {
            state: state::Console::new(cx, preferences),
            requests: Vec::new(),
            tasks: Vec::new(),
            effects: Vec::new(),
            unanswered: Vec::new(),
            uncoloured: Vec::new(),
            last_asked: Ticket(0),
            last_task: Ticket(0),
            tails: Vec::new(),
        };
        console.send(Event::Input(Input::Resize(80, 24)));
        let line = |offset: u64, kind: &str, text: &str| json!({"offset": offset, "time": TIME, "kind": kind, "text": text});
        let lines = [
            line(1, "tool", "Bash  cargo test"),
            line(2, "result", "running 48 tests"),
            line(3, "result", "48 passed"),
            line(4, "refused", "egress refused  files.example:443"),
            line(5, "output", title),
        ];
        let page =
            from_value(json!({"lines": lines, "start": 0, "end": 6, "size": 6, "live": true})).unwrap();
        console.send(Event::Page(
            PageRequest { log: LogId::Cycle(CycleId(214)), at: Position::Tail(0) },
            Ok(page),
        ));
        let zone = |used: u32, budget: u32| json!({"used": used, "budget": budget, "entries": [{"text": title, "teinte": "none", "source": "cycle 213"}]});
        let horizon = json!({"phares": zone(412, 4000), "recit": zone(3980, 8000), "vif": zone(19300, 24000), "carnet": zone(900, 8000),
            "waiting": 0, "dropped": 2, "next": {"instructions": title, "input": title, "resumes": true},
            "compactions": [{"time": TIME, "from": "cycle 190", "to": "cycle 201", "entries": 12, "characters": 12400, "removed": [title], "added": [title]}]});
        console.reply_if_asked(HorizonShow { bee: "scribe".parse().unwrap() }, horizon);
        let hours: Vec<u64> = (0..24).map(|hour| hour % 9).collect();
        let activity = json!({"cycles": hours, "tokens": hours.iter().map(|n| n * n * 900).collect::<Vec<_>>(), "bees": {"scribe": [0, 1, 4, 9, 7, 2, 0, 3]}});
        console.reply_if_asked(ActivityShow, activity);
        let spending = json!({"input_tokens": 90_000, "output_tokens": 4000, "cost_usd": 4.12});
        let recap = json!({"since": "2026-01-04T18:40:00Z", "done": 7, "merged": 5, "failed": 1, "spending": spending});
        console.reply_if_asked(RecapShow { since: console.state.cx.attention.since }, recap);
        console
    }

    fn send(&mut self, event: Event) -> &mut Self {
        for effect in super::update::update(&mut self.state, event) {
            match effect {
                Effect::Call(ticket, requests) => {
                    self.last_asked = ticket;
                    for request in requests {
                        match Role::OnCall.may(request.right(), true) {
                            true => self.unanswered.push((ticket, request)),
                            false => self.requests.push(request),
                        }
                    }
                }
                Effect::Start(ticket, Task::Colour(excerpts)) => self.uncoloured.push((ticket, excerpts)),
                Effect::Start(ticket, Task::Request(request))
                    if matches!(*request, Request::MissionTrialMerge(_)) =>
                {
                    self.unanswered.push((ticket, *request))
                }
                Effect::Start(ticket, task) => {
                    (self.last_asked, self.last_task) = (ticket, ticket);
                    self.tasks.push(task);
                }
                Effect::ReadLog(_) => {}
                Effect::ReadTails(tails) => self.tails = tails,
                other => self.effects.push(other),
            }
        }
        self
    }

    /// Answers the latest call or task.
    fn answer(&mut self, outcome: Result<Value, &str>) -> &mut Self {
        self.send(Event::Answer(self.last_asked, outcome.map_err(str::to_owned)))
    }

    fn reply_if_asked(&mut self, request: impl Into<Request>, reply: Value) -> &mut Self {
        let request = request.into();
        let asked: Vec<_> = self.unanswered.extract_if(.., |(_, asked)| *asked == request).collect();
        for (ticket, _) in asked {
            self.send(Event::Answer(ticket, Ok(reply.clone())));
        }
        self
    }

    fn show_mission(&mut self, text: &str, digest: &str) -> &mut Self {
        self.reply_if_asked(MissionShow { id: MissionId(8) }, detail(text, digest))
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

    /// Opens a view, with the answers that it waits for.
    fn view(&mut self, keys: &str, text: &str) -> &mut Self {
        let row = |name: &str, cost: Value, unpriced: u32| {
            json!({"name": name, "about": text, "input_tokens": 12000, "output_tokens": 400, "cost_usd": cost,
                   "unpriced_tokens": unpriced, "budget": {"tokens": 1_000_000, "usd": 10.0}})
        };
        let ledger = json!({"bees": [row("scribe", json!(4.12), 0)], "missions": [row("7", json!(null), 12400)], "days": [row("2026-01-05", json!(4.12), 9)]});
        let branch = json!({"name": "opencomb/mission-8", "tip": "", "commits": 1, "summary": "1 file changed", "diff": "", "bundle": "", "diff_is_cut": false});
        self.press(keys).show_mission(text, "d1").reply_if_asked(NectarShow, ledger);
        if keys == "J" {
            let entry = json!({"format": 1, "id": 1, "time": TIME, "who": "operatrice:ops", "kind": "approval", "what": text, "state": "signed", "previous": "", "hash": ""});
            self.answer(Ok(json!([entry])));
        }
        if keys.starts_with("h/") {
            self.answer(Ok(json!([{"text": text, "teinte": "none", "source": "cycle 12", "created": TIME}])));
        }
        if keys == "6c" {
            // The key applies only once the mission is known to have a branch.
            let mut detail = detail(text, "d1");
            detail["branch"] = branch.clone();
            detail["repo"] = json!({"path": "/src", "base": "", "sha256": ""});
            self.change(json!({"missions": [mission(8, "Done")]}))
                .reply_if_asked(MissionShow { id: MissionId(8) }, detail);
            self.press("c").answer(Ok(changes(
                &branch,
                &format!("diff --git a/n b/n\n@@ -1 +1 @@\n-old\n+{}", text.trim_end().replace('\n', "\n+")),
            )));
        }
        self
    }

    fn change(&mut self, update: Value) -> &mut Self {
        self.send(Event::Live(from_value(update).unwrap(), None))
    }

    fn draw(&self) -> TestBackend {
        let mut terminal =
            Terminal::new(TestBackend::new(self.state.cx.size.width, self.state.cx.size.height)).unwrap();
        terminal.draw(|frame| super::view::view(&self.state, frame)).unwrap();
        terminal.backend().clone()
    }

    fn cells(&self) -> Buffer {
        self.draw().buffer().clone()
    }

    fn screen(&self) -> String {
        // The test backend cannot print a screen with no columns.
        if self.state.cx.size.width == 0 { String::new() } else { self.draw().to_string() }
    }

    #[track_caller]
    fn sees(&mut self, text: &str) -> &mut Self {
        assert!(self.screen().contains(text), "no {text:?} in\n{}", self.screen());
        self
    }

    #[track_caller]
    fn lacks(&mut self, text: &str) -> &mut Self {
        assert!(!self.screen().contains(text), "{text:?} in\n{}", self.screen());
        self
    }
}

const VIEWS: &[(&str, &str)] = &[
    ("inbox", "i"),
    ("alert", "8\n"),
    ("request", "7\n"),
    ("checks", "2\n"),
    ("release", "9\n"),
    ("details", "4d"),
    ("journal", "J"),
    ("archive", "h/notes\n"),
    ("palette", ":pa"),
    ("filter", "5/nothing"),
    ("zoom", "zz"),
    ("search", "\n/cargo"),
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
    ("projects", "T"),
    ("log", "\n"),
    ("horizon", "h"),
    ("review", "r"),
    ("help", "?"),
    ("mission_form", "n"),
    ("bee_form", "b"),
    ("stop", "x"),
    ("quit", "q"),
];
