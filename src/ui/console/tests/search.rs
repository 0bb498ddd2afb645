//! The filter of missions, which the supervisor applies to all of history.

use super::busy::with;
use super::*;
use crate::protocol::MissionSearch;

fn search(words: &str, before: Option<i64>) -> MissionSearch {
    MissionSearch { words: words.into(), before: before.map(MissionId), french: false }
}

fn found(ids: &[i64], next: Option<i64>) -> Value {
    let row = |id: &i64| with(mission(*id, "Old"), json!({"state": "done", "matched_file": "src/http.rs"}));
    json!({"missions": Vec::from_iter(ids.iter().map(row)), "next": next})
}

impl Console {
    fn searches(&self) -> usize {
        self.unanswered.iter().filter(|(_, request)| matches!(request, Request::MissionSearch(_))).count()
    }
}

#[test]
fn it_goes_on_to_the_end_of_history_and_its_rows_leave_with_the_filter() {
    let mut console = Console::busy(Role::OnCall);
    assert_eq!(console.resize(200, 50).press("6/http").searches(), 1);
    console.reply_if_asked(search("h", None), found(&[1], None)).lacks("Old");
    console.reply_if_asked(search("http", None), found(&[], Some(100))).sees("Searching…");
    console.reply_if_asked(search("http", Some(100)), found(&[40, 7], None));
    console.sees("Old · src/http.rs").sees("1 of 2, in all history");
    assert_eq!((console.searches(), console.press("\nj").state.focus().mission_id), (0, Some(MissionId(7))));
    console.press("\x1b").lacks("Old").sees("Retry on 502");
}

#[test]
fn it_stops_at_a_page_until_the_pick_reaches_its_end() {
    let mut console = Console::busy(Role::OnCall);
    console.press("6/o\n").reply_if_asked(search("o", None), found(&Vec::from_iter((5..205).rev()), Some(5)));
    assert_eq!(console.sees("G finds more").press("j").searches(), 0);
    console.press("G").reply_if_asked(search("o", Some(5)), found(&[4], None)).sees("200 of 201");
}

#[test]
fn a_change_searches_the_newest_missions_again_and_keeps_the_older_ones() {
    let mut console = Console::busy(Role::OnCall);
    console.press("6/o\n").reply_if_asked(search("o", None), found(&[214], Some(100)));
    console.reply_if_asked(search("o", Some(100)), found(&[7], None));
    console.change(json!({})).send(Event::Tick("2026-01-05T14:02:20Z".parse().unwrap()));
    console.reply_if_asked(search("o", None), found(&[217], Some(100)));
    assert_eq!((console.state.listing().ids, console.searches()), (vec!["217".into(), "7".into()], 0));
}

#[test]
fn a_supervisor_that_cannot_search_leaves_the_rows_own_words() {
    let mut console = Console::busy(Role::OnCall);
    let ticket = console
        .press("6/5")
        .unanswered
        .iter()
        .find(|(_, asked)| *asked == search("5", None).into())
        .unwrap()
        .0;
    console.unanswered.clear();
    console.send(Event::Answer(ticket, Err("unknown request".into()))).sees("unknown request");
    assert_eq!(
        (console.state.listing().ids, console.press("\nj").searches()),
        (vec!["215".into(), "214".into()], 0)
    );
}
