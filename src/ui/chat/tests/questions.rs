//! What the employee's AI asks them.

use super::*;

fn asking(list: Vec<Question>) -> (Pane, Questions) {
    let (mut pane, asked) = (Pane::new(), questions("1", list));
    pane.on(Event::Gateway(gateway::Event::QuestionsAsked(asked.clone())));
    (pane, asked)
}

fn answer(asked: &Questions, answers: &[&[&str]]) -> [Effect; 1] {
    let owned = |list: &&[&str]| list.iter().map(|answer| (*answer).to_owned()).collect();
    [Effect::Answer(asked.clone(), Some(answers.iter().map(owned).collect()))]
}

#[test]
fn a_question_never_takes_the_keyboard_and_can_be_skipped() {
    let (mut pane, asked) = asking(vec![question("Which one?", &["A", "B"])]);
    assert_eq!(pane.keys("a draft"), []);
    pane.shows("Your AI asks: “Which one?” Ctrl-Y to answer.");
    assert_eq!(pane.keys("^y^x"), [Effect::Answer(asked, None)]);
    assert_eq!(content(&pane.0.composer.editor), "a draft");
}

#[test]
fn several_questions_take_a_choice_ticks_and_text() {
    let several = Question { takes_several: true, ..question("Where?", &["X", "Y", "Z"]) };
    let secret = Question { is_secret: true, ..question("Code?", &[]) };
    let (mut pane, asked) = asking(vec![question("Which?", &["A", "B"]), several, secret]);
    assert_eq!(pane.keys("^y⏎⇤↓↓⏎⇥↓↓⇥Ailleurs, l'été⏎⏎hush"), []);
    pane.shows("3 of 3");
    assert!(!pane.screen().contains("hush"));
    assert_eq!(pane.keys("⏎"), answer(&asked, &[&["B"], &["X", "Z", "Ailleurs, l'été"], &["hush"]]));
}

#[test]
fn an_answer_outlasts_a_lost_connection_and_never_goes_to_another_question() {
    let (mut pane, asked) = asking(vec![question("Which?", &["A", "B"])]);
    pane.keys("^yNeither");
    pane.on(Event::Disconnected("Reconnecting…".into()));
    assert_eq!(pane.keys("⏎"), []);
    pane.connect_with(History::default(), vec![asked.clone()]);
    assert_eq!(pane.keys("⏎"), answer(&asked, &[&["Neither"]]));
    pane.on(Event::Answered { id: "1".into(), outcome: Err("busy".into()) });
    pane.keys("^y");
    pane.shows("Neither");

    let other = questions("2", vec![question("Delete it?", &["Yes", "No"])]);
    pane.connect_with(History::default(), vec![other.clone()]);
    assert_eq!(pane.keys("⏎^x"), []);
    pane.shows("no longer waits");
    assert_eq!(pane.keys("⎋^y↓⏎"), answer(&other, &[&["No"]]));
}

#[test]
fn the_highlighted_choice_of_a_long_question_comes_on_screen() {
    let (mut pane, _) = asking(vec![question(&"Long.\n".repeat(30), &["A", "B"])]);
    pane.keys("^y");
    pane.shows("more lines");
    pane.keys("↓");
    pane.shows("▶ B");
}
