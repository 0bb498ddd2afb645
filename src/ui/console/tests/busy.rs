//! A ruche in the middle of a day's work, and how its lists look.

use super::*;
use crate::base::language::Language;

pub const TIP: &str = "3fa91c2000000000000000000000000000000000";

pub fn with(mut record: Value, more: Value) -> Value {
    record.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    record
}

/// Each serves as a row and as a detail. Newest first.
pub fn missions() -> Vec<Value> {
    let row = |id: i64, title: &str, more: Value| {
        let own = json!({"id": id, "title": title, "teinte": "none", "provenance": [], "bee": "w1"});
        with(with(detail(&format!("# {title}\n\nWith care.\n"), &format!("digest-{id}")), own), more)
    };
    let ended = |size: Value, more: Value| {
        let totals = json!({"seconds": 671, "input_tokens": 41_000, "output_tokens": 900, "cost_usd": 0.41, "size": size});
        with(
            json!({"state": "done", "runs": 1, "delivery": "waiting", "ended": TIME, "totals": totals, "report": "It is done."}),
            more,
        )
    };
    let lines = json!({"files": 3, "insertions": 84, "deletions": 12});
    let branch = json!({"name": "b", "tip": TIP, "commits": 1, "summary": "3 files changed", "diff": "", "bundle": "", "diff_is_cut": false});
    let on_project = |state: &str, check: &str| {
        let terms = json!({"id": 1, "name": "app", "branch": "main", "after": []});
        let check = json!({"state": check, "commit": TIP, "id": 1});
        ended(
            lines.clone(),
            json!({"state": state, "project": "app", "project_terms": terms, "check": check, "branch": branch}),
        )
    };
    let repo = json!({"repo": {"path": "/srv/site", "base": TIP, "sha256": ""}, "branch": branch});
    let files = json!({"made": [{"path": "a.md", "bytes": 12_400, "sha256": "", "executable": false}]});
    let plain = || ended(json!({"files": 1, "bytes": 12_400}), files.clone());
    vec![
        row(217, "Move to Postgres", json!({})),
        row(216, "Add the index", json!({})),
        row(215, "Drop the old parser", on_project("failed", "failed")),
        row(214, "Retry on 502", on_project("done", "passed")),
        row(213, "Mend the links", ended(lines.clone(), repo)),
        row(212, "Sum up the week", plain()),
        row(211, "From an older release", with(plain(), json!({"ended": null}))),
        row(210, "Cap the wait", on_project("done", "passed")),
    ]
}

/// That many bees, all in flight.
pub fn bees(console: &Console, count: i64) -> Value {
    let bee = serde_json::to_value(&console.state.cx.live.bees[0]).unwrap();
    let flying = |number| {
        let name = format!("w{number}");
        let cycle = with(cycle(), json!({"id": 300 + number, "bee": name, "cost_usd": 0.12}));
        with(bee.clone(), json!({"name": name, "last_cycle": cycle}))
    };
    json!({"bees": Vec::from_iter((1..=count).map(flying))})
}

impl Console {
    pub fn busy(role: Role) -> Self {
        let mut console = Self::open(role, "Which database do I migrate?");
        console.change(json!({"missions": missions(), "alerts": [], "host_requests": []}));
        console
    }

    /// Presses each key, and answers what the screen then asks of a mission.
    pub fn work(&mut self, keys: &str) -> &mut Self {
        for key in keys.split_inclusive(|_| true) {
            self.press(key);
            for mission in missions() {
                self.reply_if_asked(MissionShow { id: from_value(mission["id"].clone()).unwrap() }, mission);
            }
        }
        self
    }

    pub fn resize(&mut self, width: u16, height: u16) -> &mut Self {
        self.send(Event::Input(Input::Resize(width, height)))
    }

    /// The line of the screen that holds `text`.
    #[track_caller]
    pub fn line_with(&mut self, text: &str) -> String {
        self.sees(text).screen().lines().find(|line| line.contains(text)).unwrap().to_owned()
    }
}

fn lists(width: u16, height: u16) -> String {
    let screen = |keys| Console::busy(Role::Operatrice).resize(width, height).work(keys).screen();
    ["1", "ij j ", "6jjj", "6jjj\n"].map(screen).join("\n")
}

#[test]
fn its_lists_at_80_by_24_and_in_french() {
    insta::assert_snapshot!("english", lists(80, 24));
    Language::Fr.speak();
    insta::assert_snapshot!("french", lists(80, 24));
}

#[test]
fn finished_work_of_each_kind_is_in_the_inbox_with_its_figures_and_older_history_is_not() {
    for (keys, width) in [("i", 80), ("i", 200), ("1", 200)] {
        let mut console = Console::busy(Role::OnCall);
        console.resize(width, 50).press(keys).lacks("#211");
        for (id, check, size) in [
            ("#215", "✗", "+84 −12"),
            ("#214", "✓", "+84 −12"),
            ("#213", "–", "+84 −12"),
            ("#212", "–", "1 file"),
        ] {
            let line = console.line_with(id);
            assert!([check, size, "11m11s", "$0.41"].iter().all(|part| line.contains(part)), "{line}");
        }
    }
}

#[test]
fn the_list_of_missions_keeps_its_five_columns_in_both_languages() {
    for (language, headings) in [
        (Language::En, "PROJECT CHECK DELIVERY TIME COST"),
        (Language::Fr, "PROJET VÉRIF. LIVRAISON DURÉE COÛT"),
    ] {
        language.speak();
        for width in [80, 100, 200] {
            let line = Console::busy(Role::OnCall).resize(width, 24).press("6").line_with("ID ");
            assert!(headings.split(' ').all(|heading| line.contains(heading)), "{line}");
        }
    }
}

#[test]
fn a_missions_page_starts_with_its_result_and_ends_with_its_seal() {
    let screen = Console::busy(Role::OnCall).resize(100, 50).work("6jjj\n").screen();
    let order = [
        "passed on 3fa91c2",
        "11m11s",
        "$0.41",
        "It is done.",
        "Terms",
        "With care.",
        "holds, revision",
        "digest-214",
    ];
    assert!(order.map(|text| screen.find(text).unwrap()).is_sorted(), "{screen}");

    let broken = with(missions().remove(0), json!({"text": null, "seal_error": "its text was changed"}));
    let mut console = Console::busy(Role::OnCall);
    console.press("6\n").reply_if_asked(MissionShow { id: MissionId(217) }, broken);
    assert!(console.screen().lines().nth(3).unwrap().contains("BROKEN"), "{}", console.screen());
}

#[test]
fn each_kind_of_work_is_taken_from_the_inbox() {
    let mut console = Console::busy(Role::Operatrice);
    console.work("i/#212\nt").sees("~/opencomb-results").press("y");
    console.work("\x1b/#213\nt").sees("/srv/site").sees("3fa91c2").press("y");
    let branch = Task::Take { mission: MissionId(213), tip: TIP.into(), into: None };
    assert_eq!(console.tasks, [Task::Export(MissionId(212)), branch]);
    console.work("\x1b/#216\nt").sees("has not ended");
}

#[test]
fn no_name_in_the_tab_bar_is_ever_cut() {
    for language in [Language::En, Language::Fr] {
        language.speak();
        let names = Vec::from_iter(crate::ui::console::tabs::ALL.iter().map(|tab| tab.id.name()));
        for (width, (key, open)) in [40, 80, 100, 200]
            .into_iter()
            .flat_map(|width| "i1234567890T".chars().zip(&names).map(move |tab| (width, tab)))
        {
            let screen = Console::busy(Role::OnCall).resize(width, 24).press(&key.to_string()).screen();
            let bar = screen.lines().nth(1).unwrap();
            let rest = names.iter().fold(bar.to_owned(), |rest, name| rest.replace(name, ""));
            let counted: usize = rest
                .split('+')
                .skip(1)
                .map(|more| more.split([' ', '"']).next().unwrap().parse::<usize>().unwrap())
                .sum();
            let shown = names.iter().filter(|name| bar.contains(**name)).count();
            assert!(
                bar.contains(open) && !rest.replace(['i', 'T'], "").contains(char::is_alphabetic),
                "{bar}"
            );
            assert!(width < 80 || shown + counted == names.len(), "{bar}");
        }
    }
}
