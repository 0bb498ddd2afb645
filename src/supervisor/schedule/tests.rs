use std::fs;

use super::admission::admit;
use super::scheduler::{Scheduler, next_due};
use crate::model::ids::MissionId;
use crate::model::teinte::Teinte;
use crate::protocol::{BeeSettings, BeeState, CycleState, MissionState, Role};
use crate::supervisor::fixture::Fixture;

const EVERY_MINUTE: &str = "schedule = '* * * * *'";

fn next(fixture: &Fixture) -> Option<MissionId> {
    Scheduler::default().next(&fixture.ruche).unwrap().map(|(_, mission)| mission.id)
}

fn is_admitted(fixture: &Fixture, id: MissionId) -> bool {
    let mission = fixture.mission(id);
    admit(&fixture.ruche, &fixture.bee(&mission.bee), &mission).unwrap().is_some()
}

#[test]
fn the_bee_that_has_waited_longest_goes_first_and_finishes_what_it_began() {
    let fixture = Fixture::with_bees(&["a", "b"]);
    let [long, later, other] =
        [("a", "cycles = 2"), ("a", ""), ("b", "")].map(|(bee, terms)| fixture.approve(bee, terms));
    let order = std::iter::from_fn(|| next(&fixture).inspect(|id| fixture.fly(*id, CycleState::Done)));
    assert_eq!(order.collect::<Vec<_>>(), [long, other, long, later]);
}

#[test]
fn a_bee_that_flies_or_is_paused_gets_nothing() {
    let fixture = Fixture::with_bees(&["a", "b"]);
    let [first, _, other] = ["a", "a", "b"].map(|bee| fixture.approve(bee, ""));
    fixture.begin(first);
    assert_eq!(next(&fixture), Some(other));
    fixture.ruche.bees().set_paused(&fixture.bee("b").name, Some(Role::OnCall)).unwrap();
    assert_eq!(next(&fixture), None);
}

#[test]
fn a_round_starts_at_its_time_and_one_makes_up_for_all_that_were_missed() {
    let fixture = Fixture::with_bees(&["a"]);
    let id = fixture.approve("a", EVERY_MINUTE);
    assert_eq!(next_due(&fixture.ruche).unwrap().unwrap().as_second(), fixture.now().as_second() + 60);
    fixture.pass_seconds(59);
    assert_eq!(next(&fixture), None);
    fixture.pass_seconds(3601);
    assert_eq!(next(&fixture), Some(id));
    fixture.fly(id, CycleState::Done);
    assert_eq!((fixture.mission(id).state, next(&fixture)), (MissionState::Scheduled, None));
}

#[test]
fn a_mission_that_asked_lets_the_next_one_pass_until_it_is_answered() {
    let fixture = Fixture::with_bees(&["a"]);
    let [asking, other] = ["cycles = 2", ""].map(|terms| fixture.approve("a", terms));
    fixture.fly(asking, CycleState::Done);
    let questions = fixture.ruche.questions();
    let round = fixture.mission(asking).round;
    let question = questions.ask(&fixture.bee("a").name, asking, round, "Which?", &Teinte::NONE).unwrap();
    assert_eq!(next(&fixture), Some(other));
    questions.answer(question, "That one.", &Fixture::operatrice()).unwrap();
    assert_eq!(next(&fixture), Some(asking));
}

#[test]
fn a_bee_that_has_flown_its_hour_rests_until_that_hour_is_over() {
    let mut fixture = Fixture::with_bees(&["a"]);
    fixture.ruche.config.fatigue.cycles_per_hour = 1.try_into().unwrap();
    let id = fixture.approve("a", "cycles = 2");
    fixture.fly(id, CycleState::Done);
    assert!(!is_admitted(&fixture, id));
    assert_eq!(next_due(&fixture.ruche).unwrap().unwrap().as_second(), fixture.now().as_second() + 3600);
    fixture.pass_seconds(3600);
    assert!(next(&fixture) == Some(id) && is_admitted(&fixture, id));
}

#[test]
fn a_missing_key_puts_the_bee_to_sleep_and_fails_no_mission() {
    let fixture = Fixture::with_bees(&["a"]);
    let bee = fixture.bee("a");
    fixture
        .ruche
        .bees()
        .save(&bee.name, &BeeSettings { key: Some("gone".to_owned()), ..bee.settings })
        .unwrap();
    let id = fixture.approve("a", "");
    assert!(!is_admitted(&fixture, id));
    assert_eq!(
        (fixture.bee("a").state, fixture.mission(id).state),
        (BeeState::Asleep, MissionState::Approved)
    );
    assert!(fixture.alerts().contains("no secret `gone`"), "{}", fixture.alerts());
}

#[test]
fn an_edited_mission_fails_and_its_bee_goes_on() {
    let fixture = Fixture::with_bees(&["a"]);
    let [edited, other] = ["", ""].map(|terms| fixture.approve("a", terms));
    let path = fixture.ruche.missions().detail(fixture.mission(edited)).unwrap().path;
    fs::remove_file(&path).and_then(|()| fs::write(&path, "Something else.")).unwrap();
    assert!(!is_admitted(&fixture, edited));
    assert_eq!((fixture.mission(edited).state, next(&fixture)), (MissionState::Failed, Some(other)));
    assert!(fixture.alerts().contains("fails its seal"), "{}", fixture.alerts());
}
