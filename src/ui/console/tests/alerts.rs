//! An alert's next step is a key.

use strum::IntoEnumIterator;

use super::*;
use crate::model::next_step::Verb;
use crate::protocol::{BeeResume, KeyVouch, LogPrune, MissionRevise};
use crate::ui::console::handover::Handover;

impl Console {
    fn alerted(role: Role, subject: &str, next_step: &str) -> Self {
        let mut console = Self::open(role, "Tidy");
        let alert = json!({"id": 1, "state": "open", "severity": "warning", "subject": subject, "next_step": next_step,
                           "message": "/etc/opencomb/cells/it.toml: it is not TOML", "count": 1, "raised": TIME});
        let mut failed = detail("Go.", "d1");
        (failed["state"], failed["cycle_ids"]) = (json!("failed"), json!([214]));
        console.change(json!({"alerts": [alert], "missions": [failed]})).press("8");
        console.reply_if_asked(MissionShow { id: MissionId(8) }, failed).effects.clear();
        console
    }
}

#[test]
fn every_command_that_an_alert_can_name_becomes_a_key() {
    for verb in Verb::iter() {
        let sentence = format!("Then `opencomb {} 8`.", verb.to_string().replace('-', " "));
        let mut console = Console::alerted(Role::Operatrice, "mission 8", &sentence);
        console.sees("Then [").lacks("opencomb ").press("\n").sees("Then [");
        console.press("i").sees("Then [").sees("Enter opens it");
    }
}

#[test]
fn a_failed_mission_is_read_and_retried_from_its_alert() {
    let next_step = "Read `opencomb mission logs 8`. `opencomb mission retry 8` proposes it again.";
    let mut console = Console::alerted(Role::Operatrice, "mission 8", next_step);
    console.sees("Read [l]. [R] proposes it again.").press("l").sees("cargo test").press("\x1b\nR");
    let retry = MissionRevise { id: MissionId(8), text: None, cycles: None, schedule: None };
    assert_eq!(console.press("x").sees("no step of this alert").requests, [retry.into()]);

    let mut on_call = Console::alerted(Role::OnCall, "mission 8", next_step);
    assert_eq!(on_call.sees("[l]").lacks("[R]").press("R").requests, []);
}

#[test]
fn a_sleeping_bee_is_mended_and_woken_from_its_alert() {
    let next_step = "Raise the budget (see `opencomb nectar show`). Then `opencomb bee resume scribe`.";
    let mut console = Console::alerted(Role::Operatrice, "bee scribe", next_step);
    console.press("o").sees("Nectar").press("\x1be").sees("Change scribe").press("\x1bR");
    assert_eq!(console.requests, [BeeResume { name: "scribe".parse().ok() }.into()]);
}

#[test]
fn an_alert_that_names_no_command_has_keys_too() {
    let alerted = |subject| Console::alerted(Role::Operatrice, subject, "Repair that.");
    let prune = Task::Request(Box::new(LogPrune { days: 7 }.into()));
    assert_eq!(alerted("disk").sees("[x] Remove the logs").press("x\n").tasks, [prune]);
    alerted("release 1.4").press("e").sees("Admit a release").press("\x1bo").sees("Releases");
    alerted("cell support").sees("[l] Read its Gateway's log");
    for (subject, expected) in [
        ("pager", Handover::Settings("/r/opencomb.toml".into())),
        ("host", Handover::RootsFile("/etc/opencomb/cells/it.toml".into())),
    ] {
        assert!(
            matches!(&alerted(subject).press("e").effects[..], [Effect::Lend(_, lent)] if *lent == expected)
        );
        let mut confined = alerted(subject);
        confined.state.cx.has_shell = false;
        assert_eq!(confined.lacks("[e]").press("e").effects, []);
    }
}

#[test]
fn a_vouch_covers_only_a_document_that_was_read() {
    let mut console = Console::alerted(Role::Operatrice, "key of ruche", "`opencomb key vouch` for it.");
    let signed = json!({"id": "s1", "state": "blocked", "path": "phares/1.md", "sealed": TIME, "bees": [], "text": "line\n".repeat(90)});
    console.press("o").answer(Ok(json!([["SHA256:k", signed]]))).press("V").sees("more to read");
    let vouch = KeyVouch { fingerprint: "SHA256:k".into(), ids: vec!["s1".into()] };
    assert_eq!(console.press("GV\n").requests, [vouch.into()]);
}
