//! The faults that users of other consoles report, each ruled out. Those that need a real terminal are in `tests/bees/terminal.rs`.

use crossterm::event::{KeyEvent, KeyModifiers};
use unicode_width::UnicodeWidthStr;

use super::*;
use crate::model::ids::{CycleId, HostRequestId, MissionId};
use crate::protocol::{
    CycleStop, Decision, EgressDecide, GatewayOrder, MissionAdopt, MissionApprove, Order, PhareAdd,
};

#[test]
fn any_size_and_any_text_are_safe() {
    for &(name, keys) in VIEWS {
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
fn wide_and_combining_text_breaks_no_border() {
    for &(name, keys) in VIEWS {
        let mut console = Console::open(Role::Operatrice, &"日本語👩\u{200d}💻e\u{301}".repeat(20));
        console.view(keys, &"語".repeat(99));
        for width in 78..82 {
            let cells = console.send(Event::Input(Input::Resize(width, 24))).cells();
            // The overview and a review start with lines that have no frame.
            let first = (2..=4).find(|row| cells[(0, *row)].symbol() == "╭").unwrap_or(2);
            for row in first..23 {
                // As a terminal prints it: a wide glyph covers the cell after it.
                let (mut shown, mut column) = (String::new(), 0);
                while column < width {
                    shown.push_str(cells[(column, row)].symbol());
                    column += cells[(column, row)].symbol().width().max(1) as u16;
                }
                let sides = shown.matches(['│', '╭', '╮', '╰', '╯']).count();
                let dialog = console.state.layers.has_dialog();
                assert!(
                    column == width && (dialog || sides >= 2 && shown.ends_with(['│', '╮', '╯'])),
                    "{name} at {width}: {shown}"
                );
                if let Some(edge) = (1..width).find(|x| dialog && cells[(*x, row)].symbol() == "│") {
                    assert!(cells[(edge - 1, row)].symbol().width() < 2, "{name} at {width}: {shown}");
                }
            }
        }
    }
}

#[test]
fn a_page_never_slides_onto_another_row() {
    let mut console = Console::open(Role::Operatrice, "Tidy");
    let other = json!({"id": 6, "state": "live", "bee": "scribe", "target": "other.example:443", "private": false, "count": 1, "asked": TIME});
    console
        .press("7\n")
        .sees("files.example")
        .change(json!({"host_requests": [other]}))
        .sees("no longer there");
    assert_eq!(console.press("ay").requests, []);
    assert_eq!(
        console.press("\x1bay").requests,
        [Request::from(EgressDecide { id: HostRequestId(6), decision: Decision::Always })]
    );
}

#[test]
fn an_approver_sees_hidden_characters_and_the_end_of_the_text() {
    let mut console = Console::open(Role::Operatrice, "Tidy");
    console.press("r").show_mission(&format!("safe\u{202e}{}the catch", "\n".repeat(60)), "d1");
    assert!(console.screen().contains("safe<U+202E>"));
    assert_eq!(console.press("ay").requests, []);
    assert!(console.press("G").screen().contains("the catch"));
    assert_eq!(
        console.press("ay").requests,
        [Request::from(MissionApprove { id: MissionId(8), digest: "d1".into() })]
    );
}

#[test]
fn an_adoption_is_a_separate_act_on_text_that_was_read() {
    let mut console = Console::open(Role::Operatrice, "Tidy");
    assert_eq!(
        console.press("r").show_mission(&"\n".repeat(60).replace('\n', "a\n"), "d1").press("Ay").requests,
        []
    );
    assert_eq!(
        console.press("GAy").requests,
        [Request::from(MissionAdopt { id: MissionId(8), digest: "d1".into() })]
    );
}

#[test]
fn a_confirmation_keeps_its_target_when_rows_move() {
    let mut console = Console::open(Role::Operatrice, "Tidy");
    console.press("6\n").show_mission("Sort them.", "d1").press("a");
    console
        .change(json!({"missions": [mission(9, "Another"), mission(8, "Changed")]}))
        .show_mission("Delete them.", "d2");
    assert_eq!(
        console.press("y").requests,
        [Request::from(MissionApprove { id: MissionId(8), digest: "d1".into() })]
    );
}

#[test]
fn a_mission_that_arrives_leaves_a_draft_alone() {
    let mut console = Console::open(Role::Operatrice, "Tidy");
    console.press("pNever ").change(json!({"missions": [mission(9, "New")]})).press("say ay\x1bp");
    let alt_gr = KeyEvent::new(KeyCode::Char('@'), KeyModifiers::CONTROL | KeyModifiers::ALT);
    console.send(Event::Input(Input::Key(alt_gr))).press("ê\n");
    assert_eq!(
        console.requests,
        [Request::from(PhareAdd {
            mission: None,
            bee: "scribe".parse().ok(),
            text: "Never say ay@ê".into()
        })]
    );

    let screen = console.answer(Err("no room")).screen();
    assert!(screen.contains("Never say ay@ê") && screen.contains("no room"), "{screen}");
}

#[test]
fn a_paste_fires_nothing() {
    for &(name, keys) in VIEWS {
        let mut console = Console::open(Role::Operatrice, "Tidy");
        let pane = console.view(keys, "Go.").state.keyboard().name();
        console.send(Event::Input(Input::Paste("a\ny\nq".into())));
        assert_eq!((console.state.keyboard().name(), console.requests), (pane, vec![]), "{name}");
    }
}

#[test]
fn on_call_is_offered_only_what_on_call_may_do() {
    let mut console = Console::open(Role::OnCall, "Tidy");
    assert!(console.screen().contains("x stop") && !console.screen().contains("p phare"));
    assert!(console.press("p").screen().contains("Only an operatrice"));
    console.press("r").show_mission("Go.", "d1").press("ay1xy3xyRy");
    let restart = Request::from(GatewayOrder { cell: "support".parse().unwrap(), order: Order::Restart });
    assert_eq!(console.requests, [Request::from(CycleStop { id: CycleId(214) }), restart]);
}

#[test]
fn a_lost_supervisor_shows_until_it_is_back() {
    let mut console = Console::open(Role::Operatrice, "Tidy");
    assert!(console.send(Event::Lost(None)).screen().contains("SUPERVISOR LOST"));
    assert!(!console.change(json!({})).screen().contains("SUPERVISOR LOST"));
}

#[test]
fn a_slow_answer_never_takes_the_keyboard_from_what_came_since() {
    let mut console = Console::open(Role::Operatrice, "Tidy");
    let journal = console.press("J").last_asked;
    console.press("p").send(Event::Answer(journal, Ok(json!([])))).sees("New Phare");

    // The answer to a form that was closed is not that of the next one.
    let first = console.press("One\n").last_asked;
    console.press("\x1bKsecret\n").send(Event::Answer(first, Err("no room".into())));
    assert!(console.state.layers.form().is_some_and(|form| form.sent.is_some() && form.error.is_none()));
    assert_eq!(console.answer(Ok(Value::Null)).state.keyboard().name(), "Overview");
}

#[test]
fn a_new_revision_must_be_read_again() {
    let mut console = Console::open(Role::Operatrice, "Tidy");
    let long = "line\n".repeat(60);
    console.press("r").show_mission(&long, "d1").press("G");
    console
        .change(json!({"missions": [mission(8, "Changed")]}))
        .show_mission(&long, "d2")
        .sees("new revision");
    assert_eq!(console.press("ay").requests, []);
}
