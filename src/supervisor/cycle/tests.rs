use super::{finish, recover};
use crate::model::mission::{Draft, Overrides};
use crate::model::vitals::Vital;
use crate::protocol::{BeeSettings, BeeState, CycleState, MissionState};
use crate::ruche::CycleResults;
use crate::supervisor::fixture::Fixture;

#[test]
fn a_cut_cycle_fails_its_mission_and_is_not_run_again() {
    let fixture = Fixture::with_bees(&["a"]);
    let id = fixture.approve("a", "cycles = 3");
    let cycle = fixture.begin(id);
    recover(&fixture.ruche, &fixture.egress, cycle, &CycleResults::default()).unwrap();
    assert_eq!(fixture.ruche.cycles().get(cycle).unwrap().state, CycleState::Interrupted);
    assert_eq!((fixture.mission(id).state, fixture.bee("a").state), (MissionState::Failed, BeeState::Idle));
    assert!(!fixture.bee("a").teinte.is_public());
}

#[test]
fn a_crash_keeps_a_schedule_unless_it_was_being_stopped() {
    for (stopped, state) in [(false, MissionState::Scheduled), (true, MissionState::Stopped)] {
        let fixture = Fixture::with_bees(&["a"]);
        let id = fixture.approve("a", "schedule = '* * * * *'");
        let cycle = fixture.begin(id);
        if stopped {
            fixture.ruche.cycles().note_stop(cycle, "stopped by ops").unwrap();
        }
        recover(&fixture.ruche, &fixture.egress, cycle, &CycleResults::default()).unwrap();
        assert_eq!(fixture.mission(id).state, state);
    }
}

#[test]
fn a_crash_tints_a_bee_that_could_have_read_an_untrusted_host() {
    let fixture = Fixture::with_bees(&["a"]);
    let bee = fixture.bee("a");
    let settings = BeeSettings { allow: vec!["news.example:443".to_owned()], ..bee.settings };
    fixture.ruche.bees().save(&bee.name, &settings).unwrap();
    recover(
        &fixture.ruche,
        &fixture.egress,
        fixture.begin(fixture.approve("a", "")),
        &CycleResults::default(),
    )
    .unwrap();
    assert!(fixture.bee("a").teinte.trace().contains("a crash hid"));
}

#[test]
fn a_stop_that_comes_while_the_end_waits_to_be_committed_still_ends_the_schedule() {
    let fixture = Fixture::with_bees(&["a"]);
    let id = fixture.approve("a", "schedule = '* * * * *'");
    let end = Fixture::end(fixture.begin(id), CycleState::Done);
    fixture.ruche.cycles().note_stop(end.cycle, "stopped by ops").unwrap();
    finish(&fixture.ruche, &fixture.egress, &end).unwrap();
    assert_eq!(fixture.mission(id).state, MissionState::Stopped);
}

#[test]
fn a_last_cycle_that_missed_its_answer_gets_another_unless_it_finished() {
    for (finished, state) in [(false, MissionState::Running), (true, MissionState::Done)] {
        let fixture = Fixture::with_bees(&["a"]);
        let id = fixture.approve("a", "");
        let mut end = Fixture::end(fixture.begin(id), CycleState::Done);
        end.awaits_answer = true;
        end.ending.finished = finished;
        finish(&fixture.ruche, &fixture.egress, &end).unwrap();
        assert_eq!(fixture.mission(id).state, state);
    }
}

#[test]
fn failures_bring_rests_that_double_and_then_sleep() {
    let fixture = Fixture::with_bees(&["a"]);
    let id = fixture.approve("a", "cycles = 50");
    let mut rests = Vec::new();
    while fixture.bee("a").state != BeeState::Asleep {
        fixture.fly(id, CycleState::Failed);
        let seconds = fixture
            .bee("a")
            .rest
            .and_then(|rest| rest.until)
            .map(|end| end.as_second() - fixture.now().as_second());
        rests.push(seconds);
        fixture.pass_seconds(seconds.unwrap_or(0));
    }
    assert_eq!(rests, [None, None, Some(60), Some(120), Some(240), None]);
    assert!(fixture.alerts().contains("bee a: Asleep with Fièvre"), "{}", fixture.alerts());
}

#[test]
fn cycles_that_change_nothing_bring_vertige_unless_the_mission_may_idle() {
    for (terms, vital) in [("cycles = 50", Some(Vital::Vertige)), ("cycles = 50\nmay_idle = true", None)] {
        let fixture = Fixture::with_bees(&["a"]);
        let id = fixture.approve("a", terms);
        (0..4).for_each(|_| fixture.fly(id, CycleState::Done));
        assert_eq!(fixture.bee("a").rest.map(|rest| rest.vital), vital);
    }
}

#[test]
fn a_revision_that_never_ran_leaves_finished_work_as_it_was_and_its_number_is_not_used_again() {
    let fixture = Fixture::with_bees(&["a"]);
    let missions = fixture.ruche.missions();
    let id = fixture.approve("a", "");
    fixture.fly(id, CycleState::Done);
    let done = fixture.mission(id);
    let draft = Draft::parse("Other work.", Overrides::default()).unwrap();
    let revise = || missions.revise(&fixture.mission(id), &draft, &Fixture::operatrice()).unwrap();

    missions.approve(&revise(), &Fixture::operatrice()).unwrap();
    missions.stop(id, "stopped by ops").unwrap();
    assert_eq!(fixture.mission(id), done);

    let again = revise();
    assert_eq!(again.revision, 3);
    missions.approve(&again, &Fixture::operatrice()).unwrap();
    fixture.begin(id);
    assert!(!missions.withdraw_revision(id).unwrap());
}

#[test]
fn the_rounds_of_a_schedule_are_not_relabelled_by_an_edit_that_is_withdrawn() {
    let fixture = Fixture::with_bees(&["a"]);
    let missions = fixture.ruche.missions();
    let id = fixture.approve("a", "schedule = '* * * * *'");
    fixture.fly(id, CycleState::Done);
    let draft = Draft::parse("Other work.", Overrides::default()).unwrap();
    missions.revise(&fixture.mission(id), &draft, &Fixture::operatrice()).unwrap();
    assert!(missions.withdraw_revision(id).unwrap());
    let mission = fixture.mission(id);
    assert_eq!((mission.state, &*mission.title, mission.due), (MissionState::Stopped, "Work.", None));
}
