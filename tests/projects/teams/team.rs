//! A rig with the coordinator `lead` and the workers `a`, `b` and `c`.

use std::ops::{Deref, DerefMut};

use serde_json::{Value, json};

use crate::rig::Rig;
use crate::support::Outcome;

/// Runs the lines of its mission that start with the word for this kind of cycle, and a `$`. After a rework, it runs
/// only that rework's. `$input` is its data, and `hold NAME` waits for `Team::open`.
const BEE: &str = r#"input=$(cat)
    told() { grep -q "$1" "$OPENCOMB_INSTRUCTIONS"; }
    hold() { echo "hold""ing $1"; until [ -e "$SHARED/$1" ]; do sleep 0.02; done; }
    plan() { "$OPENCOMB" tool plan "$SHARED/${1:-plan}.json"; }
    orders=$(awk '/^# Rework/ { text = "" } { text = text "\n" $0 } END { print text }' "$OPENCOMB_INSTRUCTIONS")
    kind=
    if told 'That check has failed'; then kind=mend
    elif told 'could not be merged'; then kind=back
    elif told 'has rejected your plan'; then kind=again
    elif told 'The steps of your plan have ended'; then kind=review
    fi
    eval "$(printf '%s\n' "$orders" | sed -n "s/^$kind[$] //p")""#;

/// The coordinator hands in `plan.json`, and at its review lists what it was given.
pub const GOAL: &str = "# The goal\n$ plan\nreview$ echo \"$input\"; echo files: $(ls)";

pub struct Team(Rig);

/// `after` is a list with spaces.
pub fn step(name: &str, bee: &str, after: &str, script: &str) -> Value {
    let after: Vec<_> = after.split_whitespace().collect();
    json!({"name": name, "bee": bee, "after": after, "text": format!("Do {name}\n$ {script}")})
}

impl Team {
    pub fn new(flags: &str) -> Self {
        Self::on(Rig::new(flags))
    }

    pub fn on(rig: Rig) -> Self {
        rig.shell("mkdir shared");
        let team = Self(rig);
        for name in ["lead", "a", "b", "c"] {
            team.member(name, &format!("--about 'Knows all about {name}.'"));
        }
        team
    }

    pub fn member(&self, name: &str, flags: &str) {
        let shared = self.path("shared");
        self.script_bee(name, &format!("--mount {0} --env SHARED={0} {flags}", shared.display()), BEE);
    }

    pub fn write_plan(&self, name: &str, steps: &[Value]) {
        self.write(&format!("shared/{name}.json"), json!({"steps": steps}).to_string());
    }

    pub fn open(&self, gate: &str) {
        self.write(&format!("shared/{gate}"), "");
    }

    /// For two steps that hold at `first` and `second`: the second has its clone before the first is merged.
    #[track_caller]
    pub fn release_in_order(&self, first: i64, second: i64) {
        self.logs_with(second, "holding");
        self.open("first");
        self.ends(first, "done");
        self.open("second");
    }

    /// A goal of `lead` for all three workers, once its plan waits and its first cycle has ended.
    #[track_caller]
    pub fn planned(&self, text: &str, steps: &[Value]) -> i64 {
        self.planned_by("lead --team a,b,c", text, steps)
    }

    #[track_caller]
    pub fn planned_by(&self, words: &str, text: &str, steps: &[Value]) -> i64 {
        self.write_plan("plan", steps);
        let goal = self.start(words, text);
        self.awaits_approval(goal);
        goal
    }

    #[track_caller]
    pub fn awaits_approval(&self, goal: i64) {
        let shown = self.until(&format!("mission show {goal}"), |goal| {
            goal["plan"] == "proposed" || !goal["reason"].is_null()
        });
        assert_eq!(shown["plan"], "proposed", "{}", self.logs(goal));
        let last = shown["cycle_ids"].as_array().unwrap().last().unwrap();
        self.until(&format!("cycle show {last}"), |cycle| cycle["state"] != "running");
    }

    #[track_caller]
    pub fn approved(&self, text: &str, steps: &[Value]) -> i64 {
        let goal = self.planned(text, steps);
        self.run(&format!("plan approve {goal}")).ok();
        goal
    }

    /// The latest of that name.
    #[track_caller]
    pub fn step(&self, goal: i64, name: &str) -> Value {
        self.show(goal)["steps"]
            .as_array()
            .unwrap()
            .iter()
            .rfind(|step| step["name"] == name)
            .unwrap()
            .clone()
    }

    #[track_caller]
    pub fn id(&self, goal: i64, name: &str) -> i64 {
        self.step(goal, name)["id"].as_i64().unwrap()
    }

    /// Such as `api done, docs stopped`.
    pub fn states(&self, goal: i64) -> String {
        let steps = self.show(goal)["steps"].take();
        let words = |step: &Value| format!("{} {}", step["name"], step["state"]).replace('"', "");
        steps.as_array().unwrap().iter().map(words).collect::<Vec<_>>().join(", ")
    }

    pub fn cycles(&self, id: i64) -> usize {
        self.show(id)["cycle_ids"].as_array().unwrap().len()
    }

    #[track_caller]
    pub fn reason(&self, id: i64) -> String {
        self.show(id)["reason"].as_str().unwrap().to_owned()
    }
}

impl Deref for Team {
    type Target = Rig;

    fn deref(&self) -> &Rig {
        &self.0
    }
}

impl DerefMut for Team {
    fn deref_mut(&mut self) -> &mut Rig {
        &mut self.0
    }
}
