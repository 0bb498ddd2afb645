//! A plan from its hand-in to its approval, and a goal from its plan to its merge.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::team::{GOAL, Team, step};
use crate::rig::CHECK;
use crate::support::{Outcome, assert_has};

#[test]
fn a_goal_comes_back_as_one_checked_change() {
    let team = Team::new(CHECK);
    team.write("brief.txt", "The brief.");
    let steps = [
        step("api", "a", "", "hold both; echo api > api.txt; echo Port 8080."),
        step("ui", "b", "", "hold both; cp $OPENCOMB_FILES/brief.txt ui.txt; echo Two buttons."),
        step("docs", "c", "api", "cp api.txt docs.txt; echo \"given: $input\""),
    ];
    let text = GOAL.replace("$ plan", "$ grep Knows $OPENCOMB_INSTRUCTIONS; plan");
    let goal = team.planned_by("lead --team a,b,c --file brief.txt", &text, &steps);
    assert_has(&team.logs(goal), "- b: Knows all about b.");
    assert_eq!(team.json("mission list").as_array().unwrap().len(), 1);
    assert_eq!(team.json("status")["to_approve"], 1);
    assert_has(&team.run("mission approve 1").refused(), "opencomb plan show 1");
    let plan = team.json("plan show 1");
    assert_eq!(
        [&plan["author"], &plan["state"], &plan["steps"][2]["after"]],
        [&json!("bee:lead"), &json!("proposed"), &json!(["api"])]
    );
    assert_has(&team.run("plan show 1").ok(), "Step docs, for c, after api:\n  Do docs\n");
    assert_has(&team.run("sceau verify").arg(plan["path"].as_str().unwrap()).ok(), "bee:lead");

    let before = team.origin("rev-parse main");
    team.run("plan approve 1").ok();
    for name in ["api", "ui"] {
        team.logs_with(team.id(goal, name), "holding both");
    }
    assert_eq!(team.step(goal, "docs")["waits_for"], "api");
    team.open("both");
    team.run("mission wait 1").ok();

    let shown = team.show(goal);
    assert_eq!(team.states(goal), "api done, ui done, docs done");
    assert_eq!(
        [&shown["check"]["state"], &shown["delivery"], &shown["runs"]],
        [&json!("passed"), &json!("waiting"), &json!(1)]
    );
    assert_eq!(shown["check"]["commit"], shown["branch"]["tip"]);
    let (docs, review) = (team.logs(team.id(goal, "docs")), team.logs(goal));
    assert!(docs.contains("> Port 8080.") && !docs.contains("Two buttons"), "{docs}");
    for given in
        ["Step ui of plan 1, by b: done, and merged", "> Two buttons.", "api.txt check.sh docs.txt ui.txt"]
    {
        assert_has(&review, given);
    }
    let diff = team.run("mission diff 1").ok();
    assert!(diff.contains("+The brief.") && diff.contains("3 files changed"), "{diff}");
    assert_eq!(team.origin("for-each-ref --format='%(objectname)'"), before);
    assert_eq!(team.json("project show app")["waiting"], 1);

    for verb in ["merge 2", "pr 2", "rework 2 More", "retry 2", "check 2"] {
        assert_has(
            &team.run(&format!("mission {verb}")).refused(),
            "is a step; decide on its goal, mission 1",
        );
    }
    assert_has(&team.run("mission new a mission.md --project app --after 2").refused(), "is a step");
    team.run("mission merge 1").ok();
    assert_eq!(team.origin("show main:docs.txt"), "api");
    assert_eq!(team.origin("log -1 --format='%(trailers:key=OpenComb-Bee,valueonly)' main -- ui.txt"), "b");
    assert!((1..=4).all(|id| !team.has_clone(id)));
    team.run("sceau verify").ok();
    team.run("journal verify").ok();
}

#[test]
fn a_plan_that_may_not_be_made_is_refused_at_once_with_its_reason() {
    let team = Team::new("");
    let many: Vec<_> = (0..51).map(|number| step(&format!("s{number}"), "a", "", "true")).collect();
    team.write_plan("stranger", &[step("x", "w1", "", "true")]);
    team.write_plan("unknown", &[step("x", "a", "y", "true")]);
    team.write_plan("circle", &[step("x", "a", "y", "true"), step("y", "b", "x", "true")]);
    team.write_plan("many", &many);
    team.write("shared/large.json", " ".repeat(300_000));
    team.write("shared/prose.json", "First, the API.");
    let text =
        "# Try\n$ for name in stranger unknown circle many large prose; do plan $name; echo $name=$?; done";
    let goal = team.start("lead --team a,b", text);
    let logs = team.ends(goal, "failed");
    for reason in [
        "not in the team; choose among a, b",
        "unknown step",
        "x after y after x",
        "the most is 50",
        "must be JSON",
    ] {
        assert_has(&logs, reason);
    }
    assert_eq!(logs.matches("=1\n").count(), 6, "{logs}");
    assert_has(&team.reason(goal), "no approved plan");
    assert_has(&team.run("plan show 1").refused(), "lead has handed in no plan");

    team.write_plan("plan", &[step("x", "a", "", "true")]);
    assert_has(&team.ends(team.start("a", "# Alone\n$ plan; true"), "done"), "has no team");
    assert_has(&team.run("plan approve 2").refused(), "has no team");
    assert_has(&team.run("mission new lead mission.md --project app --team a,nobody").refused(), "nobody");
    assert_has(&team.run("mission new lead mission.md --project app --team ,").refused(), "names no bee");
    assert_eq!(team.run("mission new lead mission.md --team a").ended().status.code(), Some(2));
}

#[test]
fn a_plan_is_rejected_then_edited_and_only_what_was_shown_runs() {
    let team = Team::new("");
    team.write_plan(
        "second",
        &[step("x", "a", "", "touch x"), step("y", "a", "x", "touch y"), step("z", "a", "y", "touch z")],
    );
    let text = format!("{GOAL}\nagain$ grep Smaller $OPENCOMB_INSTRUCTIONS; echo \"$input\"; plan second");
    let goal = team.planned(&text, &[step("all", "a", "", "touch all")]);
    team.run("plan reject 1 --reason 'Smaller steps.'").ok();
    team.until("plan show 1", |plan| plan["revision"] == 2);
    team.awaits_approval(goal);
    assert!(
        team.logs(goal).contains("Smaller steps.") && team.logs(goal).contains("The plan that was rejected")
    );

    let read = team.json("plan show 1")["digest"].as_str().unwrap().to_owned();
    assert_has(&team.run("plan edit 1 x --bee w1").refused(), "not in the team");
    assert_has(&team.run("plan edit 1 x --after z").refused(), "circle");
    assert_has(&team.run("plan edit 1 w --bee b").refused(), "its steps are x, y, z");
    team.write("x.md", "\u{feff}+++\r\ncycles = 9\r\n+++\r\n$ touch edited\r\n");
    team.run("plan edit 1 x x.md --bee b").ok();
    team.run("plan edit 1 y --remove").ok();
    assert_has(&team.run(&format!("plan approve 1 --digest {read}")).refused(), "changed after it was shown");
    let plan = team.json("plan show 1");
    assert_eq!((&plan["revision"], &plan["steps"][1]["after"]), (&json!(4), &json!(["x"])));
    team.run(&format!("plan approve 1 --digest {}", plan["digest"])).ok();
    assert_has(&team.ends(goal, "done"), "check.sh edited z\n");
    assert_eq!((team.cycles(team.id(goal, "x")), &team.step(goal, "x")["bee"]), (1, &json!("b")));
    for verb in ["approve 1", "reject 1", "edit 1 x --bee a"] {
        team.run(&format!("plan {verb}")).refused();
    }
    team.run("sceau verify").ok();
}

#[test]
fn a_coordinator_replaces_its_plan_only_until_it_has_been_shown() {
    let team = Team::new("");
    for name in ["first", "second", "third"] {
        team.write_plan(name, &[step(name, "a", "", &format!("touch {name}"))]);
    }
    let text = "# Swap\n$ plan first; plan second; hold shown; plan third; hold approved; plan third; touch notes; exit 3";
    let goal = team.start("lead --team a", text);
    team.logs_with(goal, "holding shown");
    assert_eq!(team.json("plan show 1")["steps"][0]["name"], "second");
    team.open("shown");
    team.logs_with(goal, "holding approved");
    team.run("plan approve 1").ok();
    assert_eq!(team.step(goal, "second")["waits_for"], "the end of its coordinator's cycle");
    team.open("approved");
    assert_eq!(team.ends(goal, "done").matches("can no longer be replaced").count(), 2);
    assert_eq!(team.states(goal), "second done");
    assert_has(team.show(goal)["branch"]["summary"].as_str().unwrap(), "2 files changed");
}

#[test]
fn a_plan_or_a_step_that_was_changed_behind_its_seal_does_not_run() {
    let team = Team::new("");
    let goal = team.planned(GOAL, &[step("x", "a", "", "touch x"), step("y", "b", "", "touch y")]);
    let path = team.json("plan show 1")["path"].as_str().unwrap().to_owned();
    let sealed = fs::read_to_string(&path).unwrap();
    fs::set_permissions(&path, Permissions::from_mode(0o600)).unwrap();
    fs::write(&path, sealed.replace("touch x", "touch evil")).unwrap();
    assert_has(&team.run("plan approve 1").refused(), "edited after it was sealed");
    fs::write(&path, &sealed).unwrap();

    team.run("bee pause --all").ok();
    team.run("plan approve 1").ok();
    let database = rusqlite::Connection::open(team.root.join("ruche.db")).unwrap();
    database.execute("UPDATE missions SET bee = 'c' WHERE step = 'y'", []).unwrap();
    team.run("bee resume c").ok();
    team.ends(3, "failed");
    assert_has(&team.reason(3), "approved with another text, bee or order");
    fs::write(&path, sealed.replace("touch x", "touch evil")).unwrap();
    team.run("bee resume --all").ok();
    team.ends(goal, "failed");
    assert_has(&team.reason(2), "fails its seal");
    assert_eq!(team.cycles(2) + team.cycles(3), 0);
}

#[test]
fn a_failed_step_stops_what_needs_it_and_a_further_plan_needs_approval_again() {
    let team = Team::new(CHECK);
    team.write_plan("further", &[step("api", "c", "", "echo good > api.txt; ls ui.txt")]);
    let text = "# Twice\n$ plan\nreview$ echo \"$input\"; [ -e api.txt ] || plan further";
    let steps = [
        step("api", "a", "", "echo bad > api.txt"),
        step("docs", "c", "api", "touch docs.txt"),
        step("site", "c", "docs", "touch site.txt"),
        step("ui", "b", "", "touch ui.txt"),
    ];
    let goal = team.approved(text, &steps);
    team.until("plan show 1", |plan| plan["revision"] == 2);
    team.awaits_approval(goal);
    assert_eq!(team.states(goal), "api failed, docs stopped, site stopped, ui done, api planned");
    assert_has(&team.logs(goal), "Reason: its check is red, after 2 mends");
    assert_eq!((team.cycles(2), team.cycles(3), team.cycles(4)), (3, 0, 0));
    team.run("plan approve 1").ok();
    team.ends(goal, "done");
    assert_eq!(team.cycles(goal), 3);
    assert_has(&team.run("mission diff 2").ok(), "+bad");
    team.run("mission merge 1").ok();
    assert_eq!(
        (team.origin("show main:api.txt"), &team.show(2)["delivery"]),
        ("good".to_owned(), &json!("discarded"))
    );
}

#[test]
fn a_goal_that_lacks_a_step_is_not_done_until_somebody_makes_up_for_it() {
    let team = Team::new(CHECK);
    let steps = [step("api", "a", "", "exit 1"), step("ui", "b", "", "touch ui.txt")];
    let goal = team.approved(GOAL, &steps);
    team.ends(goal, "failed");
    assert_has(&team.reason(goal), "it lacks the work of api");
    assert_has(&team.run("mission merge 1").refused(), "is failed");
    assert_has(&team.rework(goal, "echo \"$input\"; touch api.txt"), "Step api of plan 1, by a: failed");
    team.run("mission merge 1").ok();
    assert_eq!(team.origin("ls-tree --name-only main api.txt ui.txt"), "api.txt\nui.txt");

    team.ends(team.approved("# Mended\n$ plan\nreview$ touch own.txt", &steps[..1]), "done");
}

#[test]
fn stopping_a_goal_stops_its_steps_and_keeps_what_was_merged() {
    let team = Team::new("");
    let steps = [
        step("first", "a", "", "touch first"),
        step("slow", "b", "first", "touch half; hold never"),
        step("last", "c", "slow", "touch last"),
    ];
    let goal = team.approved(GOAL, &steps);
    team.logs_with(team.id(goal, "slow"), "holding");
    team.run("mission stop 1").ok();
    team.ends(goal, "stopped");
    assert_eq!(team.states(goal), "first done, slow stopped, last stopped");
    assert_eq!((team.cycles(goal), &team.show(goal)["plan"]), (1, &json!("withdrawn")));
    assert_has(&team.run("mission diff 1").ok(), "first");
    assert_has(&team.run("mission diff 3").ok(), "half");
    assert_has(&team.rework(goal, "echo files: $(ls)"), "check.sh first\n");

    let waiting = team.planned(GOAL, &steps);
    team.run(&format!("mission stop {waiting}")).ok();
    assert_has(&team.run(&format!("plan approve {waiting}")).refused(), "is stopped");
    team.run(&format!("mission retry {waiting}")).ok();
    team.run(&format!("mission approve {waiting}")).ok();
    team.until(&format!("plan show {waiting}"), |plan| plan["revision"] == 2 && plan["state"] == "proposed");
}

#[test]
fn a_goals_phare_steers_its_steps_and_no_other_mission() {
    let team = Team::new("");
    let look = "grep -c 'Use t[a]bs' $OPENCOMB_INSTRUCTIONS | sed 's/^/phares=/'";
    let goal = team.planned(GOAL, &[step("x", "a", "", look)]);
    team.run("phare add --mission 1 'Use tabs.'").ok();
    assert_has(&team.ends(team.start("a", &format!("# Other\n$ {look}")), "done"), "phares=0");
    team.run("plan approve 1").ok();
    team.ends(goal, "done");
    assert_has(&team.logs(team.id(goal, "x")), "phares=1");
    assert_eq!(team.json("phare list"), json!([]));
}
