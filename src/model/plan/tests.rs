use proptest::prelude::*;
use serde_json::{Value, json};

use super::reading::from_document;
use super::*;
use crate::base::name::Name;
use crate::model::records::{PlanStep, StepChange};

fn name(text: &str) -> Name {
    text.parse().unwrap()
}

fn step(name: &str, bee: &str, after: &[&str]) -> Value {
    json!({"name": name, "bee": bee, "text": "Go.", "after": after})
}

fn arrange(steps: Vec<PlanStep>) -> anyhow::Result<Vec<PlanStep>> {
    arranged(steps, &["w1", "w2", "vault"].map(name), |bee| **bee == *"vault")
}

fn plan(steps: &[Value]) -> anyhow::Result<Vec<PlanStep>> {
    arrange(read(&json!({"steps": steps}).to_string())?)
}

fn outline(steps: &[PlanStep]) -> Vec<String> {
    let after = |step: &PlanStep| step.after.iter().map(|name| format!("<{name}")).collect::<String>();
    steps.iter().map(|step| format!("{}{}", step.name, after(step))).collect()
}

#[test]
fn steps_keep_their_written_order_where_after_allows() {
    let steps = plan(&[step("c", "w1", &["b", "b"]), step("a", "w1", &[]), step("b", "w2", &["a"])]).unwrap();
    assert_eq!(outline(&steps), ["a", "b<a", "c<b"]);
    assert_eq!(from_document(&document(&steps).unwrap()).unwrap(), steps);
}

#[test]
fn a_plan_saved_on_windows_or_in_capitals_is_the_same_plan() {
    let clean = read(r#"{"steps": [{"name": "api", "bee": "w1", "text": "Été\nGo."}]}"#).unwrap();
    let saved = "\u{feff}\r\n{\"steps\": [\r\n{\"name\": \" API\", \"bee\": \"W1\", \"after\": null,\r\n\
                 \"text\": \"Été\\r\\nGo.\\r\\n\"}]}\r\n\r\n";
    assert_eq!(read(saved).unwrap(), clean);
}

#[test]
fn each_mistake_is_named_with_its_fix() {
    let with = |key: &str, value: Value| {
        let mut step = step("a", "w1", &[]);
        step[key] = value;
        vec![step]
    };
    let many: Vec<_> = (0..=MOST_STEPS).map(|number| step(&format!("s{number}"), "w1", &[])).collect();
    assert!(plan(&many[1..]).is_ok());
    for (steps, reason) in [
        (vec![], "no step"),
        (many, "the most is 50"),
        (vec![step("a", "boss", &[])], "`boss`, who is not in the team; choose among w1, w2, vault"),
        (vec![step("a", "w1", &["b"])], "`b`, which is an unknown step"),
        (vec![step("a", "w1", &["a"])], "a circle: a after a;"),
        (
            vec![step("x", "w1", &["a"]), step("a", "w1", &["b"]), step("b", "w1", &["a"])],
            "a circle: a after b after a;",
        ),
        (vec![step("a", "w1", &[]), step("A", "w2", &[])], "two steps are called `a`"),
        (vec![step("../a", "w1", &[])], "step 1 is wrong: `../a` cannot be a name"),
        (vec![step("a", "vault", &[]), step("b", "w1", &["a"])], "whose work is confidential"),
        (with("dollars", json!(1000)), "it has a key `dollars`"),
        (with("after", json!("b")), "must be a list"),
        (with("text", json!(" \n")), "is empty"),
        (with("text", json!("é".repeat(20_000))), "over 32 KiB"),
        (with("bee", Value::Null), "needs a `bee`"),
        (with("cycles", json!(0)), "from 1 to 100"),
    ] {
        let refusal = format!("{:#}", plan(&steps).unwrap_err());
        assert!(refusal.contains(reason), "{refusal}");
    }
    let nested = "[".repeat(100_000);
    for (source, reason) in [
        ("steps:", "must be JSON"),
        ("[]", "needs a list of `steps`"),
        (r#"{"steps": [], "team": []}"#, "keep only `steps`"),
        (&nested, "must be JSON"),
        (&" ".repeat(LARGEST + 1), "over 256 KiB"),
    ] {
        let refusal = format!("{:#}", read(source).unwrap_err());
        assert!(refusal.contains(reason), "{refusal}");
    }
}

#[test]
fn confidential_steps_come_after_all_the_others() {
    let steps = plan(&[step("pay", "vault", &[]), step("a", "w1", &[]), step("b", "w2", &[])]).unwrap();
    assert_eq!(outline(&steps), ["a", "b", "pay<a<b"]);
    assert_eq!(arrange(steps.clone()).unwrap(), steps);
}

#[test]
fn a_plan_that_was_arranged_stays_as_it_is() {
    for steps in [
        [step("b", "w1", &["a"]), step("a", "w1", &[]), step("c", "w1", &["a", "b"])],
        [step("a", "w1", &[]), step("b", "vault", &[]), step("c", "vault", &["b"])],
    ] {
        let steps = plan(&steps).unwrap();
        assert_eq!(outline(&steps), ["a", "b<a", "c<a<b"]);
        assert_eq!(arrange(steps.clone()).unwrap(), steps);
    }
}

#[test]
fn removing_a_step_keeps_the_order_around_it() {
    let steps = plan(&[step("a", "w1", &[]), step("b", "w1", &["a"]), step("c", "w2", &["b"])]).unwrap();
    let remove = StepChange { remove: true, ..StepChange::default() };
    assert_eq!(outline(&edited(steps.clone(), &name("b"), &remove).unwrap()), ["a", "c<a"]);
    let circle = StepChange { after: Some(vec![name("c")]), ..StepChange::default() };
    assert!(arrange(edited(steps.clone(), &name("a"), &circle).unwrap()).is_err());
    assert!(edited(steps, &name("d"), &remove).unwrap_err().to_string().contains("its steps are a, b, c"));
}

proptest! {
    #![proptest_config(crate::seeded())]
    #[test]
    fn any_graph_is_refused_for_a_real_circle_or_put_in_order(
        edges in prop::collection::vec(prop::collection::vec(0..6usize, 0..3), 6),
        bees in prop::collection::vec(prop::sample::select(vec!["w1", "w1", "w1", "vault"]), 6),
    ) {
        let names = ["a", "b", "c", "d", "e", "f"];
        let after = |at: usize| edges[at].iter().map(|earlier| names[*earlier]).collect::<Vec<_>>();
        match plan(&Vec::from_iter((0..6).map(|at| step(names[at], bees[at], &after(at))))) {
            Ok(steps) => for (at, step) in steps.iter().enumerate() {
                prop_assert!(step.after.iter().all(|name| steps[..at].iter().any(|other| other.name == *name)));
                prop_assert_eq!(&arrange(steps.clone()).unwrap(), &steps);
            },
            Err(refusal) if refusal.to_string().contains("confidential") => prop_assert!(bees.contains(&"vault")),
            Err(refusal) => {
                let refusal = refusal.to_string();
                let path: Vec<_> = refusal.split([':', ';']).nth(1).unwrap().trim().split(" after ").collect();
                prop_assert_eq!(path.first(), path.last());
                for pair in path.windows(2) {
                    prop_assert!(after(names.iter().position(|name| *name == pair[0]).unwrap()).contains(&pair[1]));
                }
            }
        }
    }
}
