//! Reading a log or a long page.

use super::*;
use crate::model::ids::CycleId;
use crate::protocol::{LogFind, Sought};

#[test]
fn a_log_wraps_and_shows_times_as_asked() {
    let mut console = Console::open(Role::OnCall, &format!("{}the end", "word ".repeat(20)));
    console.press("\n").sees("14:02:11 ▸").press("t").lacks("14:02:11");
    console.sees("the end").press("w").lacks("the end");
    for _ in 0..3 {
        console.send(Event::Input(Input::Key(KeyCode::Right.into())));
    }
    console.sees("the end");
}

#[test]
fn a_fold_shows_its_count_after_wide_characters() {
    let mut console = Console::open(Role::OnCall, "first");
    let line = |offset, text| json!({"offset": offset, "time": TIME, "kind": "result", "text": text});
    let lines = [line(6, "結果".repeat(16)), line(7, "two".into()), line(8, "three".into())];
    let page = from_value(json!({"lines": lines, "start": 6, "end": 9, "size": 9, "live": true})).unwrap();
    console.press("\n");
    console
        .send(Event::Page(PageRequest { log: LogId::Cycle(CycleId(214)), at: Position::Tail(6) }, Ok(page)));
    console.sees("…  +1 line");
}

#[test]
fn a_folded_result_keeps_its_verdict_and_only_the_error_is_red() {
    let mut console = Console::open(Role::OnCall, "first");
    let said = [
        ("result", "head"),
        ("result", "middle"),
        ("result", "3 failed"),
        ("error", "exit code 1"),
        ("stderr", "Compiling"),
    ];
    let line = |(offset, (kind, text))| json!({"offset": offset, "time": TIME, "kind": kind, "text": text});
    let lines: Vec<_> = (6..).zip(said).map(line).collect();
    let page = from_value(json!({"lines": lines, "start": 6, "end": 11, "size": 11, "live": true})).unwrap();
    console.press("\n");
    console
        .send(Event::Page(PageRequest { log: LogId::Cycle(CycleId(214)), at: Position::Tail(6) }, Ok(page)));
    console.sees("│ head  +1 line").lacks("middle").sees("│ 3 failed").press("f").sees("middle");
    let (cells, theme) = (console.cells(), console.state.cx.theme);
    let coloured = |style: ratatui::style::Style| -> String {
        cells
            .content
            .iter()
            .skip(2 * 80)
            .take(21 * 80)
            .filter(|cell| Some(cell.fg) == style.fg)
            .map(|cell| cell.symbol())
            .collect()
    };
    assert_eq!(coloured(theme.bad), "⊘ egress refused  files.example:443✗ exit code 1");
    assert!(!coloured(theme.warn).contains("Compiling"));
}

#[test]
fn a_paused_log_holds_still_until_it_is_followed() {
    let mut console = Console::open(Role::OnCall, "first");
    console.press("\n ").sees("paused, G follows");
    let lines: Vec<_> = (6..60).map(|offset| json!({"offset": offset, "time": TIME, "kind": "output", "text": format!("line {offset}")})).collect();
    let page = from_value(json!({"lines": lines, "start": 6, "end": 60, "size": 60, "live": true})).unwrap();
    console.send(Event::Page(
        PageRequest { log: LogId::Cycle(CycleId(214)), at: Position::Follow(6) },
        Ok(page),
    ));
    console.sees("first").lacks("line 59").press(" ").sees("line 59").sees("following");
}

#[test]
fn a_search_goes_to_the_disk_and_unfolds_what_it_finds() {
    let mut console = Console::open(Role::OnCall, "Tidy");
    let (log, sought) = (LogId::Cycle(CycleId(214)), Sought::Text("passed".into()));
    let find =
        |from, backwards| Task::Find(LogFind { log: log.clone(), sought: sought.clone(), from, backwards });
    console.press("\n/passed\nnn").sees("searching…").answer(Ok(json!([3, false])));
    console.sees("▶14:02:11 │ 48 passed").press("n");
    assert_eq!(console.tasks, [find(u64::MAX, true), find(4, false)]);
    console.answer(Ok(json!([null, true]))).sees("“passed” is nowhere here");
}

#[test]
fn a_copy_holds_whole_lines_and_nothing_that_a_terminal_obeys() {
    let mut console = Console::open(Role::OnCall, "a\x1b[2Jb");
    let lines =
        "Bash  cargo test\nrunning 48 tests\n48 passed\negress refused  files.example:443\na<U+001B>[2Jb";
    assert_eq!(console.press("\nc").effects, [Effect::Copy(lines.into())]);
}

#[test]
fn a_page_is_searched_in_place() {
    let mut console = Console::open(Role::Operatrice, "Tidy");
    console
        .press("?")
        .lacks("encrypted store")
        .press("/ENCRYPTED\n")
        .sees("encrypted store")
        .press("n")
        .sees("went round");
}
