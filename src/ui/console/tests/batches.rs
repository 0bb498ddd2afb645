//! Marks, and one decision on several missions.

use super::busy::{TIP, missions, with};
use super::*;
use crate::protocol::{MissionApprove, MissionDiscard, MissionMerge, MissionReject, PlanApprove};
use crate::ui::console::batch::Batch;
use crate::ui::kit::Key;

impl Console {
    /// Answers the request for the marked missions, each with these changes.
    fn shows(&mut self, changes: Value) -> &mut Self {
        let Some(Task::Batch(Batch::Show { missions: ids, .. })) = self.tasks.pop() else {
            panic!("{}", self.screen())
        };
        let detail = |id: &MissionId| missions().into_iter().find(|mission| mission["id"] == id.0).unwrap();
        let shown = ids
            .iter()
            .map(|id| json!({"detail": with(detail(id), changes.clone()), "plan": changes["its_plan"]}));
        self.answer(Ok(shown.collect()))
    }

    fn task_ends(&mut self, answer: Value) -> &mut Self {
        self.send(Event::Answer(self.last_task, Ok(answer)))
    }

    fn decided(&mut self) -> Vec<Request> {
        match self.tasks.pop() {
            Some(Task::Batch(Batch::Decide(requests))) => {
                requests.into_iter().map(|(_, request)| request).collect()
            }
            _ => Vec::new(),
        }
    }
}

fn approval(id: i64) -> Request {
    MissionApprove { id: MissionId(id), digest: format!("digest-{id}") }.into()
}

#[test]
fn an_approval_lists_each_mission_and_holds_the_digests_that_were_read() {
    let mut console = Console::busy(Role::Operatrice);
    console
        .press("6 j ")
        .sees("2 marked")
        .press("a")
        .shows(json!({"text": "line\n".repeat(30) + "the \u{202e}catch"}));
    console.sees("Approve 2 missions?").sees("digest digest-216").sees("digest digest-217");
    assert_eq!(console.press("y").sees("more to read").decided(), []);
    let revised = missions().into_iter().map(|mission| with(mission, json!({"revision": 2})));
    console.change(json!({"missions": Vec::from_iter(revised)})).press("G").sees("the <U+202E>catch");
    assert_eq!(console.press("y").decided(), [approval(216), approval(217)]);
    assert_eq!(console.state.keyboard().name(), "Missions");

    console.task_ends(json!([{"id": 216}, {"id": 217, "refusal": "it changed after it was shown"}]));
    console.sees("Approved (1): #216. Refused (1): #217.").sees("#217: it changed").sees("1 marked");
}

#[test]
fn with_no_mark_the_picked_proposal_is_still_read_first() {
    let mut console = Console::busy(Role::Operatrice);
    console.work("i/#217\na").shows(json!({})).sees("With care.");
    assert_eq!((console.press("y").decided(), console.requests), (vec![approval(217)], vec![]));
}

#[test]
fn a_plan_is_approved_by_its_own_digest_with_its_steps_on_screen() {
    let steps = [json!({"name": "api", "bee": "w2", "text": "Add the route.", "after": [], "cycles": 1})];
    let plan = json!({"goal": 217, "title": "Move", "revision": 1, "state": "proposed", "author": "bee:w1", "teinte": "none",
                      "created": TIME, "steps": steps, "digest": "of-the-plan", "path": "/p", "notices": []});
    let mut console = Console::busy(Role::Operatrice);
    console
        .press("6a")
        .shows(json!({"state": "running", "plan": "proposed", "its_plan": plan}))
        .sees("Add the route.");
    let approval = PlanApprove { goal: MissionId(217), digest: "of-the-plan".into(), adopt: false };
    assert_eq!(console.press("y").decided(), [approval.into()]);
}

#[test]
fn a_merge_takes_the_green_ones_oldest_first_and_names_the_others() {
    let mut console = Console::busy(Role::Operatrice);
    console.resize(100, 40).press("i*").sees("M merge marked").press("M").shows(json!({}));
    console
        .sees("Merge 2 missions?")
        .sees(&format!("commit {TIP}"))
        .sees("#215 Drop the old parser: its check failed");
    console.sees("#212 Sum up the week: it has no project").sees("#216 Add the index: it has not ended");
    let merge = |id| MissionMerge { id: MissionId(id), tip: Some(TIP.into()) }.into();
    assert_eq!(console.press("y").decided(), [merge(210), merge(214)]);
}

#[test]
fn marks_outlast_a_filter_and_a_no_and_a_discard_takes_hidden_ones_too() {
    let mut console = Console::busy(Role::Operatrice);
    console
        .press("i/#212\n \x1b/#213\n D")
        .shows(json!({}))
        .press("n")
        .sees("2 marked")
        .press("D")
        .shows(json!({}));
    let discard =
        |id, tip: Option<&str>| MissionDiscard { id: MissionId(id), tip: tip.map(Into::into) }.into();
    assert_eq!(console.sees("#212").press("y").decided(), [discard(212, None), discard(213, Some(TIP))]);
    console.press("\x1b").sees("2 marked").press("\x1b").lacks("marked");
}

#[test]
fn a_rejection_takes_one_reason() {
    let mut console = Console::busy(Role::Operatrice);
    console.press("6 j d").shows(json!({})).press("y\n").sees("needs a reason");
    let reject = |id| {
        MissionReject { id: MissionId(id), reason: "No.".into(), digest: Some(format!("digest-{id}")) }.into()
    };
    assert_eq!(console.press("No.\n").decided(), [reject(216), reject(217)]);
    assert_eq!(
        console.answer(Ok(json!([{"id": 216}, {"id": 217}]))).lacks("marked").state.keyboard().name(),
        "Missions"
    );
}

#[test]
fn a_mark_leaves_the_inbox_with_its_row() {
    let mut console = Console::busy(Role::Operatrice);
    console.press("i/#217\n \x1b").sees("1 marked");
    let finished = with(missions().remove(3), json!({"id": 217}));
    console.change(json!({"missions": [finished]})).sees("#217").lacks("marked");
}

#[test]
fn what_cannot_be_done_says_why_and_sends_nothing() {
    let mut console = Console::busy(Role::Operatrice);
    console.press("i/question\n ").sees("Only a mission").press("\x1b/#215\n M").sees("its check failed");
    console.press("6a").shows(json!({"seal_error": "changed"})).sees("its seal is broken");
    let many = Vec::from_iter((1..=1001).rev().map(|id| mission(id, "Go")));
    console.change(json!({"missions": many})).press("*a").sees("at most 1000 missions");
    assert_eq!(console.press("y").tasks, []);

    let mut on_call = Console::busy(Role::OnCall);
    assert_eq!(on_call.press("i *ayMyDydyty").lacks("marked").tasks, []);
}

#[test]
fn a_users_own_key_keeps_its_meaning_in_the_lists() {
    let mut preferences = Preferences::default();
    preferences.keys.insert("sort".into(), vec![Key::Char('*')]);
    Console::preferring(preferences, Role::Operatrice, "Tidy")
        .press("6*")
        .sees("by state")
        .press(":mark-all\n")
        .sees("1 marked");
}
