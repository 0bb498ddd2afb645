//! The palette, filters, sorting, zoom, the mouse, remapped keys and the inbox.

use super::*;
use crate::base::theme_name::ThemeName;
use crate::model::ids::{AlertId, CycleId, MissionId, RunId};
use crate::protocol::{AlertAck, BeeResume, BeeState, CycleStop, MissionStop};
use crate::ui::kit::{Choice, Key, Mouse};

fn with_missions() -> Console {
    let mut console = Console::open(Role::Operatrice, "Tidy");
    let missions =
        [mission(10, "Écrire le rapport"), mission(9, "Zip the logs"), mission(8, "Archive the logs")];
    console.change(json!({"missions": missions})).press("6");
    console
}

fn ids(console: &Console) -> Vec<String> {
    console.state.listing().ids
}

#[test]
fn the_palette_finds_a_command_by_its_letters_and_offers_only_what_the_role_may_do() {
    let mut console = Console::open(Role::Operatrice, "Tidy");
    assert_eq!(console.press(":cy\n").state.keyboard().name(), "Cycles");
    assert_eq!(console.press(":mis\n").state.keyboard().name(), "Missions");
    assert_eq!(console.press(":scrb\n").state.keyboard().name(), "Bees");
    console.press("8:standing\n").sees("New Phare").press("\x1b:xyzzy\n").sees("No command here matches");
    assert_eq!(console.press(":q\n").state.keyboard().name(), "Quit");

    let mut on_call = Console::open(Role::OnCall, "Tidy");
    on_call.press(":phare").sees("Nothing matches").press("\x1b:stop-c\ny");
    assert_eq!(on_call.requests, [Request::from(CycleStop { id: CycleId(214) })]);
}

#[test]
fn a_setting_from_the_palette_applies_at_once_and_is_remembered() {
    let mut console = Console::open(Role::OnCall, "Tidy");
    let before = console.cells();
    assert_ne!(console.press(":theme high\n1").cells(), before);
    assert_eq!(console.effects, [Effect::Remember(Choice::Theme(ThemeName::HighContrast))]);
    console.press(":language fr\n").sees("astreinte @ mini-01").sees("1 à approuver");
}

#[test]
fn a_filter_ignores_case_and_accents_and_keys_act_on_what_it_leaves() {
    let mut console = with_missions();
    assert_eq!(ids(console.press("/ECRIRE")), ["10"]);
    assert_eq!(ids(console.press("\x1b/logs !zip\n")), ["8"]);
    assert_eq!(
        console.sees("Missions · /logs !zip").press("xy").requests,
        [Request::from(MissionStop { id: MissionId(8) })]
    );
    assert_eq!(ids(console.press("\x1b")), ["10", "9", "8"]);
    assert_eq!(console.press("/nothing\nxy").requests.len(), 1);
}

#[test]
fn sorting_goes_through_the_columns_and_back() {
    let mut console = with_missions();
    assert_eq!(ids(console.press("SSS").sees("by title")), ["8", "10", "9"]);
    assert_eq!(ids(console.press("I")), ["9", "10", "8"]);
    assert_eq!(ids(console.press("S")), ["10", "9", "8"]);
}

#[test]
fn zoom_gives_the_screen_to_each_part_in_turn() {
    let mut console = Console::open(Role::Operatrice, "Tidy");
    console.press("5z").sees("TOKENS").lacks("cargo test").press("z").lacks("TOKENS").sees("cargo test");
    console.press("\x1b").sees("TOKENS").sees("cargo test");
}

#[test]
fn a_click_hits_the_row_that_was_drawn() {
    let mut console = with_missions();
    let click = |x, y| Event::Input(Input::Mouse(Mouse::Click(x, y)));
    console
        .sees("Zip")
        .change(json!({"missions": [mission(11, "New"), mission(10, "Old"), mission(9, "Zip")]}));
    assert_eq!(console.send(click(20, 5)).state.focus().mission_id, Some(MissionId(9)));
    assert_eq!(
        console.send(Event::Input(Input::Mouse(Mouse::Wheel(-1)))).state.focus().mission_id,
        Some(MissionId(10))
    );
    assert_eq!(console.sees("Zip").send(click(20, 5)).state.keyboard().name(), "Review");
    assert_eq!(console.sees("Mission 10").send(click(3, 1)).state.keyboard().name(), "Inbox");
}

#[test]
fn a_remapped_key_acts_and_is_the_one_that_hints_name() {
    let remapped = |name: &str, key| {
        let mut preferences = Preferences::default();
        preferences.keys.insert(name.to_owned(), vec![Key::Char(key)]);
        Console::preferring(preferences, Role::Operatrice, "Tidy")
    };
    remapped("review", 'é').sees("é review").press("r").lacks("Mission 8").press("é").sees("Mission 8");
    remapped("review", 'q').sees("q would be both `review`").press("r").sees("Mission 8");
}

#[test]
fn the_inbox_opens_each_kind_and_returns_once_it_is_settled() {
    let mut console = Console::open(Role::Operatrice, "Tidy");
    let mut opened = Vec::new();
    console.press("i").sees("Inbox (4)");
    for _ in 0..4 {
        opened.push(console.press("\n").state.keyboard().name());
        console.press("\x1bj");
    }
    assert_eq!(opened, ["Alert", "Question", "Request", "Review"]);
    assert_eq!(
        console.press("g\naok\n").requests,
        [Request::from(AlertAck { id: AlertId(1), note: "ok".into() })]
    );
    console.answer(Ok(Value::Null));
    assert_eq!(console.change(json!({"alerts": []})).sees("Inbox (3)").state.keyboard().name(), "Inbox");
}

#[test]
fn an_arrival_notifies_those_it_concerns_and_a_burst_notifies_once() {
    let arrive = |console: &mut Console| {
        for id in 9..20 {
            console.change(json!({"missions": [mission(id, "New")]}));
        }
    };
    let mut console = Console::open(Role::Operatrice, "Tidy");
    assert_eq!(console.change(json!({})).effects, []);
    arrive(&mut console);
    assert_eq!(console.effects, [Effect::Notify("4 in the inbox".into())]);
    for minute in ["03", "04"] {
        console.send(Event::Tick(format!("2026-01-05T14:{minute}:00Z").parse().unwrap()));
    }
    assert_eq!((console.effects.len(), console.state.keyboard().name()), (2, "Overview"));

    let mut on_call = Console::open(Role::OnCall, "Tidy");
    arrive(&mut on_call);
    assert_eq!(on_call.effects, []);
}

#[test]
fn once_an_item_is_settled_the_pick_goes_to_the_next() {
    let mut console = Console::open(Role::Operatrice, "Tidy");
    assert_eq!(
        console.press("ij").change(json!({"questions": []})).press("\n").state.keyboard().name(),
        "Request"
    );
}

#[test]
fn an_alert_leads_to_what_it_is_about() {
    let opened = |subject: &str| {
        let mut console = Console::open(Role::OnCall, "Tidy");
        let alert = json!({"id": 1, "state": "open", "severity": "warning", "subject": subject, "message": "",
                           "next_step": "", "count": 1, "raised": TIME});
        console.change(json!({"alerts": [alert]})).press("8\n\n");
        (console.state.focus().log, console.state.focus().mission_id)
    };
    assert_eq!(opened("mission 8"), (None, Some(MissionId(8))));
    assert_eq!(opened("bee scribe"), (Some(LogId::Cycle(CycleId(214))), None));
    assert_eq!(opened("cell support"), (Some(LogId::Gateway("support".parse().unwrap())), None));
    assert_eq!(opened("swarmlet feeds"), (Some(LogId::Swarmlet(RunId(4))), None));
    assert_eq!(opened("disk"), (None, None));
}

#[test]
fn a_typed_pause_never_resumes_and_a_typed_resume_never_pauses() {
    let mut console = Console::open(Role::Operatrice, "Tidy");
    console.press(":resume\n").sees("No command here matches");
    let scribe = &mut console.state.cx.live.bees[0];
    (scribe.state, scribe.paused_by) = (BeeState::Paused, Some(Role::Operatrice));
    assert_eq!(console.press(":pause\n").requests, []);
    let name = Some("scribe".parse().unwrap());
    assert_eq!(console.press("1:resume\n").requests, [Request::from(BeeResume { name })]);
}

#[test]
fn a_bee_s_form_takes_secrets_with_commas_in_their_methods() {
    let mut console = Console::open(Role::Operatrice, "Tidy");
    console.press(":scrb\ne").sees("Secrets").press("\n\n\n\na@a.example:443/x=GET,PUT, b@b.example:443\n\n");
    let [Request::BeeSet(set)] = &console.requests[..] else { unreachable!("{:?}", console.requests) };
    assert_eq!(set.settings.walls.secrets, ["a@a.example:443/x=GET,PUT", "b@b.example:443"]);
}
