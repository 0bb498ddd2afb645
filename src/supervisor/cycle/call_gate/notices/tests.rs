use serde_json::{Value, json};

use super::*;

const IDENTITY: &str = "You are scribe.";
const PHARE: About = About::Phare(PhareId(7));

/// Each word is a message, the user's and the model's in turn. The last has the cache marker.
fn outline(system: &str, words: &str) -> Outline {
    let count = words.split(' ').count();
    let message = |(index, word): (usize, &str)| {
        let marked = json!([{"type": "text", "text": word, "cache_control": {"type": "ephemeral"}}]);
        let role = if index % 2 == 0 { "user" } else { "assistant" };
        json!({"role": role, "content": if index + 1 == count { marked } else { word.into() }})
    };
    Outline::of(&system.into(), &Value::Null, &words.split(' ').enumerate().map(message).collect::<Value>())
}

/// Where each notice goes, with its last word.
fn place(notices: &mut Notices, system: &str, words: &str) -> Vec<String> {
    let placed = notices.place(&outline(system, words));
    placed
        .iter()
        .map(|(after, text)| format!("{after} {}", text.split_whitespace().last().unwrap()))
        .collect()
}

fn begun(cycle: i64, phares: &[&str], placed: Option<&str>) -> Notices {
    let briefing = Briefing {
        identity: IDENTITY.into(),
        instructions: "Behave.".into(),
        mission: "Sort.".into(),
        roll_call: "Roll.".into(),
        phares: phares.iter().map(|text| (PhareId(1), (*text).to_owned())).collect(),
        ..Briefing::default()
    };
    let mut notices = Notices::default();
    notices.begin(Some(CycleId(cycle)), briefing, placed);
    notices
}

#[test]
fn an_answer_is_delivered_only_by_a_call_that_left_after_it() {
    let (mut notices, answer) = (Notices::default(), About::Answer(QuestionId(1)));
    assert_eq!(place(&mut notices, "", "a"), [""; 0]);
    notices.add(answer, "Postgres.");
    assert!(notices.confirm().is_empty() && !notices.was_delivered(answer));
    assert_eq!(place(&mut notices, "", "a"), ["1 Postgres."]);
    assert!(notices.confirm() == [answer] && notices.was_delivered(answer));
    assert_eq!(notices.send_new(), None);
}

#[test]
fn a_notice_keeps_its_place_in_each_conversation_and_in_later_cycles() {
    let mut notices = begun(1, &[], None);
    assert_eq!(place(&mut notices, IDENTITY, "Sort."), [""; 0]);
    notices.add(PHARE, "Quince.");
    for _retried in 0..2 {
        assert_eq!(place(&mut notices, IDENTITY, "Sort. a b"), ["3 Quince."]);
    }
    assert_eq!(place(&mut notices, "A subagent.", "Look."), ["1 Quince."]);
    notices.add(About::Vital(Vital::Nectar), "Low.");
    assert_eq!(place(&mut notices, IDENTITY, "Sort. a b c d"), ["3 Quince.", "5 Low."]);
    assert_eq!(place(&mut notices, "A subagent.", "Look. e f"), ["1 Quince.", "3 Low."]);

    let mut later = begun(2, &[], notices.unsaved().as_deref());
    assert_eq!(place(&mut later, IDENTITY, "Sort. a b c d e Roll."), ["3 Quince.", "5 Low."]);
    assert_eq!(place(&mut later, IDENTITY, "Sort. a b c d e f"), ["3 Quince.", "5 Low.", "7 Roll."]);
    assert_eq!(place(&mut later, "A subagent.", "Look."), [""; 0]);
    assert_eq!(place(&mut later, "A subagent.", "Look. e f"), [""; 0]);
}

#[test]
fn a_conversation_that_only_began_like_another_takes_none_of_its_notices() {
    let mut notices = begun(1, &[], None);
    for words in ["Look.", "Look. a b"] {
        assert_eq!(place(&mut notices, "", words), [""; 0]);
    }
    notices.add(PHARE, "Quince.");
    assert_eq!(place(&mut notices, "", "Look."), ["1 Quince."]);
    assert_eq!(place(&mut notices, "", "Look. a b c d"), ["5 Quince."]);
    assert_eq!(place(&mut notices, "", "Look. x y"), ["1 Quince."]);
}

#[test]
fn after_a_compaction_all_that_stands_comes_again_and_nothing_else() {
    let mut notices = begun(1, &["Medlar."], None);
    notices.add(PHARE, "Quince.");
    notices.add(About::Withdrawal(PhareId(7)), "Withdrawn.");
    let [(1, text)] = &notices.place(&outline(IDENTITY, "Summary."))[..] else { panic!() };
    let told = ["Sort.", "- Medlar.", "Quince.", "Withdrawn."].map(|words| text.contains(words));
    assert_eq!(told, [true, true, false, true]);
    let [(1, text)] = &notices.place(&outline("- Medlar.", "Summary."))[..] else { panic!() };
    assert!(!text.contains("Sort.") && !text.contains("Medlar."), "{text}");
}

#[test]
fn instructions_that_came_in_a_message_come_again_too() {
    let mut notices = begun(1, &[], None);
    let call = |system: &str, text: &str| {
        let messages = json!([{"role": "system", "content": system}, {"role": "user", "content": text}]);
        Outline::of(&Value::Null, &Value::Null, &messages)
    };
    assert_eq!(notices.place(&call("Code.", &format!("{IDENTITY}\nSort."))), []);
    assert_eq!(notices.place(&call("Explore.", "Look.")), []);
    assert!(notices.place(&call("Code.", "Summary."))[0].1.ends_with("Behave.\n\nSort.\n"));
}

#[test]
fn what_the_provider_has_compacted_comes_again() {
    let mut notices = begun(1, &[], None);
    notices.add(PHARE, "Quince.");
    let user = json!({"role": "user", "content": "Go."});
    let compaction = json!({"role": "assistant", "content": [{"type": "compaction", "content": "Summary."}]});
    notices.place(&Outline::of(&Value::Null, &Value::Null, &json!([user])));
    let placed = notices.place(&Outline::of(&Value::Null, &Value::Null, &json!([user, compaction, user])));
    assert!(matches!(placed[..], [(1, _), (3, _)]));
}
