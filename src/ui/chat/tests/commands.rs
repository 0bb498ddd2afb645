//! The `/` commands, and the pages that they open.

use super::*;
use crate::cell::entry::FileAccess;
use crate::cell::gateway::{SkillCommand, Usage};

fn draft(pane: &Pane) -> String {
    content(&pane.0.composer.editor)
}

#[test]
fn a_command_is_completed_and_sent_only_once_it_is_whole() {
    let mut pane = Pane::new();
    assert_eq!(pane.keys("/"), [Effect::ListSkills]);
    let skill = SkillCommand { name: "triage".into(), description: "Sort the tickets".into() };
    pane.on(Event::Skills(Ok(vec![skill])));
    pane.keys("↑");
    pane.shows("/triage         Sort the tickets");
    assert_eq!(pane.keys("⏎"), []);
    assert_eq!(pane.send("today").text, "/triage today");
    pane.keys("/COMP⇥");
    assert_eq!(draft(&pane), "/compact ");
    assert_eq!(pane.send("").text, "/compact");
    assert_eq!(pane.send("/stat").text, "/status");
    assert_eq!(pane.send("/goal").text, "/goal");
}

#[test]
fn what_is_no_command_of_the_pane_is_sent_as_it_was_typed() {
    let mut pane = Pane::new();
    for typed in ["/etc/hosts", "/model m2", "/usage cost", "see /files"] {
        assert_eq!(pane.send(typed).text, typed);
    }
    assert_eq!(pane.send("/t⎋").text, "/t");
}

#[test]
fn a_model_is_picked_for_the_open_conversation() {
    let mut pane = Pane::new();
    let usage =
        Usage { model: "m2".into(), context: Some(12_000), window: Some(200_000), ..Usage::default() };
    pane.connect(History { usage, entries: vec![Entry::Employee("Hello".into())], ..History::default() });
    pane.shows("m2 · context 6% of 200k");
    assert_eq!(pane.keys("/mo⏎⏎"), [Effect::ListSkills, Effect::ListModels]);
    pane.on(Event::Models(Ok(["m1", "m2", "m3"].map(model).into())));
    pane.shows("● m2");
    assert_eq!(pane.keys("↓⏎"), [Effect::PickModel { conversation: OPEN.into(), model: model("m3") }]);
    pane.on(Event::ModelPicked(Err("not allowed".into())));
    pane.shows("The model was not changed: not allowed");
    pane.shows("m2 · context");
}

#[test]
fn a_model_that_is_picked_before_the_first_message_goes_with_it() {
    let mut pane = Pane::new();
    let late = pane.keys("^n");
    pane.keys("/model⏎");
    pane.on(Event::Models(Ok(["m1", "m2"].map(model).into())));
    assert_eq!(pane.keys("↓⏎"), []);
    pane.answer(
        &late,
        History { usage: Usage { model: "m1".into(), ..Usage::default() }, ..History::default() },
    );
    pane.shows("─ m2 ╯");
    let sent = pane.keys("one⏎two⏎");
    let [Effect::Send { model: first, .. }, Effect::Send { model: None, .. }] = &sent[..] else {
        panic!("{sent:?}")
    };
    assert_eq!(first.as_deref(), Some("m2"));
}

#[test]
fn an_unknown_usage_is_not_shown_as_zero() {
    let mut pane = Pane::new();
    pane.keys("/usage⏎");
    pane.shows("No token has been counted");
    assert!(!pane.screen().contains('%'));
}

#[test]
fn the_files_page_names_only_what_works_even_offline() {
    let mut pane = Pane::new();
    pane.on(Event::Disconnected("Reconnecting…".into()));
    assert_eq!(pane.keys("/files⏎"), [Effect::FindFileAccess]);
    let access = |sftp| Event::FileAccess(Ok(FileAccess { sftp, host: "mini".into(), port: Some(2222) }));
    pane.on(access(false));
    pane.shows("sudo opencomb cell set support --sftp true");
    pane.shows("operatrice: operator");
    assert!(!pane.screen().contains("support@"));
    pane.on(access(true));
    pane.shows("scp -P 2222 notes.pdf support@mini:");
}
