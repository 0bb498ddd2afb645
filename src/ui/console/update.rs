//! Turns each event into a new state and some effects.
//! It does no I/O, and time comes in as an event.

use crossterm::event::KeyEvent;
use ratatui::layout::Size;
use serde_json::Value;

use super::actions::{self, navigation, picking};
use super::context::log_window::LogWindow;
use super::context::tails::Tails;
use super::event::{Effect, Event, Ticket};
use super::job::{Job, Next, Work};
use super::layers::Layer;
use super::pane::{PageTask, TabEvent};
use super::pending::{Asker, Location};
use super::prompt::{Prompt, PromptKind};
use super::state::Console;
use crate::base::language::{t, tr, translate};
use crate::protocol::Update;
use crate::ui::kit::Input;

const NOTICE_SECONDS: i64 = 6;

pub fn update(console: &mut Console, event: Event) -> Vec<Effect> {
    // Every frame starts with a tick, and nothing here counts in less than seconds.
    if let Event::Tick(now) = event
        && std::mem::replace(&mut console.cx.now, now).as_second() == now.as_second()
    {
        return Vec::new();
    }
    let is_users = matches!(event, Event::Input(Input::Key(_) | Input::Mouse(_) | Input::Paste(_)));
    let mut effects = apply(console, event);
    follow_filter(console);
    if is_users {
        console.cx.attention.last_seen = console.cx.now;
        effects.extend(console.tell_tab(TabEvent::UserActed));
    }
    if console.cx.connected && !console.cx.is_hidden {
        effects.extend(fetch(console));
    }
    let covered = console.layers.has_dialog();
    if let Some(open) = console.layers.page_mut() {
        open.page.update(&mut console.cx, &mut open.scroll, covered);
    }
    effects.extend(start_page_tasks(console));
    let message = console.notifier.message(&console.cx);
    effects.extend(message.filter(|_| !console.preferences.quiet).map(Effect::Notify));
    effects
}

fn apply(console: &mut Console, event: Event) -> Vec<Effect> {
    let cx = &mut console.cx;
    match event {
        Event::Tick(now) => {
            cx.attention.tick(now);
            cx.notice
                .take_if(|notice| !notice.bad && now.as_second() - notice.since.as_second() > NOTICE_SECONDS);
            if cx.connected && !cx.is_hidden {
                return console.tell_tab(TabEvent::Tick);
            }
        }
        Event::Input(Input::Key(key)) => return press(console, key),
        Event::Input(Input::Mouse(mouse)) => return actions::point(console, mouse),
        Event::Input(Input::Resize(width, height)) => cx.size = Size { width, height },
        Event::Input(Input::Paste(text)) => match console.layers.top_mut() {
            Some(Layer::Form(form)) => form.paste(&text),
            Some(Layer::Prompt(prompt)) => {
                prompt.paste(&text);
                return Vec::from_iter(picking::follow_typed_path(console));
            }
            _ => cx.complain(tr(
                "A paste goes only into a text field, so nothing was done.",
                "Un collage ne va que dans un champ de texte : rien n'a été fait.",
            )),
        },
        Event::Input(Input::Closed) | Event::Reach(_) => {}
        Event::Live(changes, _receipt) => return change_live(console, *changes),
        Event::Lost(_) => cx.connected = false,
        Event::Welcomed(welcome) => cx.welcome = welcome,
        Event::Answer(ticket, outcome) => {
            return receive(console, ticket, outcome.map_err(|error| translate(&error)));
        }
        Event::Progress(ticket, line) => drop(cx.progress.insert(ticket.0, translate(&line))),
        Event::Page(request, page) => {
            if let Some(window) = &mut cx.log {
                window.receive(&request, page);
            }
        }
        Event::Tails(request, pages) => cx.tails.receive(&request, pages),
        Event::FieldEdited(outcome) => {
            console.layers.form_mut().into_iter().for_each(|form| form.take_edit(&outcome))
        }
        Event::Refused(reason) => cx.complain(reason),
        Event::NotSaved(reason) => cx.complain(t!(
            "It holds until you quit: {}",
            "Cela vaut jusqu'à la sortie : {}",
            translate(&reason)
        )),
    }
    Vec::new()
}

fn press(console: &mut Console, key: KeyEvent) -> Vec<Effect> {
    console.cx.notice = None;
    let Some(command) = console.keymap.find(console.keyboard(), key) else {
        return actions::type_in_dialog(console, key);
    };
    if !console.cx.may(command.right) {
        console.cx.complain(if console.cx.welcome.read_only {
            tr("This console is read-only.", "Cette console est en lecture seule.")
        } else {
            tr("Only an operatrice can do that.", "Seule une opératrice peut faire cela.")
        });
        return Vec::new();
    }
    actions::run(console, command)
}

fn change_live(console: &mut Console, changes: Update) -> Vec<Effect> {
    let cx = &mut console.cx;
    let reconnected = !std::mem::replace(&mut cx.connected, true);
    if reconnected {
        cx.fetched.ask_again();
        cx.tails = Tails::default();
    }
    if let Some(window) = &mut cx.log
        && (reconnected || changes.cells.is_some() && !window.live)
    {
        window.refresh();
    }
    cx.live.apply(changes);
    let before = cx.gather_waiting(None);
    // What she has just written herself is no news.
    if console.layers.form().is_none_or(|form| form.sent.is_none()) {
        console.notifier.compare(cx, &before);
    }
    console.tell_tab(TabEvent::LiveChanged)
}

fn receive(console: &mut Console, ticket: Ticket, outcome: Result<Value, String>) -> Vec<Effect> {
    console.cx.progress.remove(&ticket.0);
    match console.pending.take(ticket) {
        Some(Asker::Query(request)) => console.cx.fetched.receive(&request, outcome),
        Some(Asker::Tab(tab, request)) if tab == console.tabs.current().id() => {
            return console.tell_tab(TabEvent::Answer(&request, outcome));
        }
        Some(Asker::Job(from, then)) => {
            let next = then(&mut console.cx, outcome);
            finish_job(console, ticket, from, next);
        }
        Some(Asker::Picker) => picking::receive(console, ticket, outcome),
        Some(Asker::Tab(..)) | None => {}
    }
    Vec::new()
}

/// A slow answer never takes the keyboard from what the user has turned to since.
fn finish_job(console: &mut Console, ticket: Ticket, from: Location, next: Result<Next, String>) {
    let form = console.layers.form_mut().filter(|form| form.sent == Some(ticket));
    let from_open_form = form.is_some();
    let next = match (next, form) {
        (Ok(next), _) => next,
        (Err(error), Some(form)) => return form.refuse(error),
        (Err(error), None) => return console.cx.complain(error),
    };
    if from_open_form {
        console.layers.pop();
    }
    let still_there = from_open_form || !console.layers.has_dialog() && console.location() == from;
    match next {
        Next::Open(page) if still_there => console.open_page(page),
        Next::ClosePage if still_there => drop(console.layers.pop()),
        Next::Change(change) => {
            if let Some(open) = from.page.and_then(|serial| console.layers.page_numbered(serial)) {
                change(&mut *open.page, &mut console.cx);
            }
        }
        _ => {}
    }
}

fn start_page_tasks(console: &mut Console) -> Vec<Effect> {
    let viewer = console.layers.page_mut().and_then(|open| open.page.viewer());
    let tasks = viewer.map(|viewer| viewer.tasks(&console.cx)).unwrap_or_default();
    let job = |PageTask { task, receive }| Job {
        work: Work::Task(task),
        then: Box::new(|_, outcome| Ok(Next::Change(Box::new(|page, _| receive(page, outcome))))),
    };
    tasks.into_iter().map(|task| console.start(job(task))).collect()
}

/// A filter applies as it is typed.
fn follow_filter(console: &mut Console) {
    if let Some(Layer::Prompt(prompt @ Prompt { kind: PromptKind::Filter, .. })) = console.layers.top() {
        let filter = prompt.text().trim().to_owned();
        navigation::list(console).filter = filter;
    }
}

/// Asks for what the pane shows and the live state does not hold.
fn fetch(console: &mut Console) -> Vec<Effect> {
    let log = console.focus().log;
    let queries = console.pane().queries(&console.cx);
    let other_logs = console.pane().other_logs(&console.cx);
    let cx = &mut console.cx;
    let tails = cx.tails.require(other_logs).map(Effect::ReadTails);
    let read = log.and_then(|log| {
        cx.log.take_if(|window| window.log != log);
        cx.log.get_or_insert_with(|| LogWindow::new(log)).next_request()
    });
    let calls = cx.fetched.require(queries, cx.now).into_iter().map(|request| console.pending.query(request));
    read.map(Effect::ReadLog).into_iter().chain(tails).chain(calls).collect()
}
