//! A team's goal, from its plan to its merge, with a bee on each node.

use std::process::Command;

use serde_json::json;

use crate::ruche::{HOLD, Pods, kubectl};
use crate::support::{Outcome, assert_has, eventually};

const REPOSITORY: &str = "git init -q --bare -b main origin.git; git init -q -b main app; cd app
    echo out > .gitignore; git add -A; git -c user.name=n -c user.email=n@e commit -qm First; git push -q ../origin.git main";

#[test]
fn a_goal_is_planned_worked_on_across_both_nodes_checked_and_merged() {
    let pods = Pods::new();
    let shell = |script: &str| Command::new("sh").args(["-ec", script]).current_dir(pods.path("")).ok();
    shell(REPOSITORY);
    pods.run("project add app origin.git --setup 'hostname > out' --check 'grep enclos out && git log -1 && ls *.txt'").ok();
    let nodes = kubectl("get nodes -o jsonpath={.items[*].metadata.name}").ok();
    let nodes: Vec<_> = nodes.split(' ').cycle().take(2).collect();
    let step = |bee: &str| {
        let text = format!("Do it\n$ cat out > {bee}.txt; git add -A; git commit -qm 'From {bee}'");
        json!({"name": bee, "bee": bee, "text": text})
    };
    pods.bee("lead", "");
    for (bee, node) in ["a", "b"].into_iter().zip(&nodes) {
        pods.bee(bee, &format!("--node-selector kubernetes.io/hostname={node}"));
    }
    pods.write("plan.json", json!({"steps": [step("a"), step("b")]}).to_string());
    pods.write("goal.md", "# The goal\n$ ls a.txt b.txt || $OPENCOMB tool plan $OPENCOMB_FILES/plan.json\n");
    pods.run("mission new lead goal.md --project app --team a,b --file plan.json").ok();
    pods.run("mission approve 1").ok();
    pods.cycle_ends(1, "done");
    pods.run("plan approve 1").ok();
    pods.ends(1, "done");
    assert_eq!(pods.json("mission show 1")["check"]["state"], "passed");
    for (step, node) in [2, 3].into_iter().zip(nodes) {
        assert_has(&pods.logs(step), &format!(" on {node}\n"));
    }
    pods.run("mission merge 1").ok();
    let merged =
        shell("git -C origin.git show main:a.txt main:b.txt; git -C origin.git log --format=%s main");
    assert!(
        merged.starts_with("enclos\nenclos\n") && merged.contains("From a\n") && merged.contains("From b\n"),
        "{merged}"
    );
    pods.are_all_removed();
}

#[test]
fn a_check_whose_pod_is_taken_away_runs_again() {
    let pods = Pods::new();
    Command::new("sh").args(["-ec", REPOSITORY]).current_dir(pods.path("")).ok();
    pods.run("project add app origin.git --check").arg(HOLD).ok();
    pods.bee("scribe", "");
    pods.write("mission.md", "# A change\n$ echo new > a.txt\n");
    pods.run("mission new scribe mission.md --project app").ok();
    pods.run("mission approve 1").ok();
    let only_pod = |times| {
        eventually("a check that holds", || (pods.logs(1).matches("holding").count() == times).then_some(()));
        let mut all = eventually("one pod", || Some(pods.all()).filter(|all| all.len() == 1));
        all.remove(0)["metadata"]["name"].as_str().unwrap().to_owned()
    };
    pods.kubectl("delete pod --wait=false").arg(only_pod(1)).ok();
    pods.release(&only_pod(2));
    assert_has(&pods.ends(1, "done"), "since its pod was deleted");
    assert_eq!(pods.json("mission show 1")["check"]["state"], "passed");
}
