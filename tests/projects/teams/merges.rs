//! The goal's merge queue: each step meets the others' work there.

use serde_json::json;

use super::team::{GOAL, Team, step};
use crate::hosted::rig_with_lfs;
use crate::rig::CHECK;
use crate::support::{Outcome, assert_has};

#[test]
fn a_conflict_goes_back_to_its_worker_and_costs_it_no_mend() {
    let team = Team::new(CHECK);
    let resolve = "back$ echo \"$input\"; grep -v '^[<=>]' a.txt | sort > new; mv new a.txt";
    let steps =
        ["a", "b", "c"].map(|bee| step(bee, bee, "", &format!("hold all; echo {bee} > a.txt\n{resolve}")));
    let goal = team.approved(&format!("+++\nmends = 0\n+++\n{GOAL}"), &steps);
    (2..=4).for_each(|id| drop(team.logs_with(id, "holding")));
    team.open("all");
    team.ends(goal, "done");
    let logs: String = (2..=4).map(|id| team.logs(id)).collect();
    assert_has(&logs, "> it conflicts with the goal's branch in a.txt");
    team.run("mission merge 1").ok();
    assert_eq!(team.origin("show main:a.txt"), "a\nb\nc");
    let authors = team
        .origin("log --no-merges --format='%an %(trailers:key=OpenComb-Bee,valueonly,separator=%x2C)' main");
    assert_eq!(authors.lines().filter(|line| line.starts_with("a (bee) a")).count(), 1, "{authors}");
}

#[test]
fn markers_that_stay_never_reach_the_goals_branch() {
    let team = Team::new("");
    let steps =
        [step("a", "a", "", "hold second; echo a > a.txt"), step("b", "b", "", "hold first; echo b > a.txt")];
    let goal = team.approved(&format!("+++\nmends = 1\n+++\n{GOAL}"), &steps);
    team.release_in_order(3, 2);
    team.ends(goal, "failed");
    assert_has(&team.reason(2), "conflict markers are still in a.txt");
    assert_eq!(team.cycles(2), 3);
    assert!(!team.run("mission diff 1").ok().contains("<<<<"));
}

#[test]
fn two_steps_that_pass_alone_and_fail_together_go_back_with_the_output() {
    let team = Team::new("--check 'if [ -e x ] && [ -e y ]; then echo both are there; exit 1; fi'");
    let steps = [
        step("x", "a", "", "hold first; touch x"),
        step("y", "b", "", "hold second; touch y\nback$ echo \"$input\"; ls x; git mv y z"),
    ];
    let goal = team.approved(GOAL, &steps);
    team.release_in_order(2, 3);
    assert_has(&team.ends(goal, "done"), "check.sh x z\n");
    assert_has(&team.logs(3), "> both are there");
    assert_has(team.show(3)["branch"]["summary"].as_str().unwrap(), "1 file changed");
}

#[test]
fn a_step_whose_check_cannot_run_is_not_merged() {
    let team = Team::new("--check no-such-program");
    let goal =
        team.approved(GOAL, &[step("x", "a", "", "touch x"), step("look", "b", "", "echo Nothing to do.")]);
    team.ends(goal, "failed");
    assert_has(&team.reason(2), "its check could not run");
    assert_eq!(
        (team.states(goal), &team.show(goal)["branch"]),
        ("x failed, look done".to_owned(), &json!(null))
    );
}

#[test]
fn a_goal_whose_project_has_moved_is_reworked_with_another_plan() {
    let team = Team::new(CHECK);
    let goal = team.approved(
        GOAL,
        &[step(
            "x",
            "a",
            "",
            "echo ours > a.txt; mkdir .github; mkdir .github/workflows; touch .github/workflows/ci.yml",
        )],
    );
    team.ends(goal, "done");
    team.push("echo theirs > a.txt; touch theirs.txt");
    assert_has(&team.run("mission merge 1").refused(), "conflicts with main in a.txt");
    team.write_plan("more", &[step("y", "b", "", "cat a.txt > y.txt; ls theirs.txt")]);
    team.run("mission rework 1").arg("$ echo both > a.txt; plan more").ok();
    team.awaits_approval(goal);
    team.run("plan approve 1").ok();
    team.ends(goal, "done");
    let diff = team.run("mission diff 1").ok();
    assert!(
        diff.contains("Read with care: .github/workflows/ci.yml") && !diff.contains("theirs.txt"),
        "{diff}"
    );
    team.run("mission merge 1").ok();
    assert_eq!(team.origin("show main:y.txt"), "both");
}

#[test]
fn lfs_content_goes_from_step_to_step_and_on_to_the_project() {
    let rig = rig_with_lfs(&[]);
    rig.shell("cd app; git lfs track '*.bin'; echo first > a.bin; git add -A; git commit -qm Track");
    rig.run("project add app app").ok();
    let team = Team::on(rig);
    let steps = [
        step("x", "a", "", "echo early > a.bin; git commit -qam Early; echo late > a.bin"),
        step("y", "b", "x", "echo $(cat a.bin) too > b.bin"),
    ];
    let goal = team.approved("# Large\n$ plan\nreview$ cat b.bin", &steps);
    assert_has(&team.ends(goal, "done"), "late too");
    team.run("mission merge 1").ok();
    assert_eq!(
        team.shell("cd app; cat b.bin; git show main~2:a.bin | git lfs smudge 2>/dev/null"),
        "late too\nearly"
    );
}

#[test]
fn a_coordinators_clone_that_holds_more_than_it_handed_in_is_set_aside() {
    let team = Team::new("");
    let text = GOAL.replace("$ plan", "$ git init -q out/own; git -C out/own commit -q --allow-empty -m Own; mv out/own own; touch own/kept; plan");
    let goal = team.approved(&text, &[step("x", "a", "", "touch x")]);
    team.ends(goal, "done");
    assert_has(&team.logs(2), "the coordinator's clone held more than it handed in");
    team.shell(&format!("ls {}/removed/clone-1-*/work/own/.git", team.root.display()));
    assert_has(&team.run("mission diff 1").ok(), "create mode 100644 x");
}

#[test]
fn a_step_that_merges_the_projects_branch_rewrites_none_of_its_commits() {
    let team = Team::new("");
    let old = team.origin("rev-parse main");
    team.push("touch theirs");
    let steps =
        [step("x", "a", "", "touch x; git add x; git commit -qm Ours; git merge -q --no-edit origin/main")];
    let goal = team.planned_by(&format!("lead --team a --base {old}"), GOAL, &steps);
    team.run("plan approve 1").ok();
    team.ends(goal, "done");
    team.run("mission merge 1").ok();
    assert_eq!(team.origin("log --format=%s main").matches("Theirs").count(), 1);
}

#[test]
fn what_a_step_left_out_is_told_to_the_coordinator_and_shown_on_the_goal() {
    let team = Team::new("");
    let goal = team.approved(GOAL, &[step("x", "a", "", "touch x; mkdir out; touch out/report.pdf")]);
    assert_has(&team.ends(goal, "done"), "> Left out of its branch: out/");
    assert_has(&team.run("mission show 1").ok(), "1 left out");
}
