//! The set-up and the check: where they run, and what each result does to a mission.

use serde_json::Value;

use crate::rig::{CHECK, Rig};
use crate::support::{KEY, Outcome, assert_has};

#[test]
fn a_red_check_goes_back_to_the_bee_as_data_and_costs_it_no_cycle() {
    let rig = Rig::new(CHECK);
    let id = rig.start(
        "w1",
        "# Change it\n$ echo bad > a.txt; echo '297 passed'\nmend$ echo \"$input\"; echo good > a.txt",
    );
    let logs = rig.ends(id, "done");
    assert_has(&logs, "check failed on");
    assert_has(&logs, "> 1 failed");
    assert_has(&logs, "3 passed");
    let mission = rig.show(id);
    assert_eq!((&mission["check"]["state"], &mission["delivery"]), (&"passed".into(), &"waiting".into()));
    assert_eq!(mission["check"]["commit"], mission["branch"]["tip"]);
    assert_eq!((mission["cycle_ids"].as_array().unwrap().len(), &mission["runs"]), (2, &1.into()));
    assert_has(&rig.run(&format!("mission diff {id}")).ok(), "+good");
}

#[test]
fn after_its_mends_a_red_mission_fails_with_its_work_kept_and_never_merges() {
    let rig = Rig::new(CHECK);
    for (front_matter, cycles) in
        [("", 3), ("---\nmends: 0\n---\n", 1), ("+++\nmends = 1\ncycles = 2\n+++\n", 3)]
    {
        let id = rig.start(
            "w1",
            &format!("{front_matter}# Break it\n$ echo bad >> a.txt\nmend$ echo worse >> a.txt"),
        );
        rig.ends(id, "failed");
        let mission = rig.show(id);
        assert_eq!(mission["cycle_ids"].as_array().unwrap().len(), cycles, "{front_matter}");
        assert_eq!((&mission["check"]["state"], &mission["delivery"]), (&"failed".into(), &"waiting".into()));
        assert_has(&rig.run(&format!("mission diff {id}")).ok(), "+bad");
        assert_has(&rig.run(&format!("mission merge {id}")).refused(), "a red branch never merges");
    }
    assert_has(&rig.alerts(), "its check is red, after 2 mends");
    assert_eq!(rig.origin("rev-list --count main"), "1");
}

#[test]
fn a_bee_that_changed_nothing_is_checked_all_the_same() {
    let rig = Rig::new(CHECK);
    rig.push("echo bad > a.txt");
    let id = rig.start("w1", "# Fix it\n$ echo 'All fixed.'\nmend$ echo good > a.txt");
    assert_has(&rig.ends(id, "done"), "check failed on");
    assert_has(&rig.run(&format!("mission diff {id}")).ok(), "+good");
}

#[test]
fn the_check_sees_only_what_was_committed_and_has_no_model_home_or_writable_mount() {
    let rig = Rig::new("");
    rig.set_secret("anthropic", KEY);
    rig.shell("mkdir shared tools; printf '#!/bin/sh\necho from the toolchain' > tools/helper; chmod +x tools/helper");
    let flags = format!(
        "--key anthropic --base-url http://127.0.0.1:9 --env FLAVOUR=mint --tool {} --mount-writable {}",
        rig.path("tools").display(),
        rig.path("shared").display()
    );
    rig.bee("w2", &flags);
    let look = format!(
        "helper; echo $FLAVOUR; ls out ~/planted {}/planted; env | grep -ci 'anthropic\\|opencomb'; true",
        rig.path("shared").display()
    );
    rig.run("project set app --check").arg(look).ok();
    let plant = format!(
        "echo two > a.txt; mkdir out; touch out/x ~/planted {}/planted",
        rig.path("shared").display()
    );
    let logs = rig.ends(rig.start("w2", &format!("# Plant\n$ {plant}")), "done");
    let check = logs.split_once("check 1 starts").unwrap().1;
    for seen in ["  from the toolchain", "  mint\n", "  0\n"] {
        assert_has(check, seen);
    }
    assert_eq!(check.matches("No such file").count(), 3, "{check}");
}

#[test]
fn what_the_set_up_makes_is_there_for_the_bee_and_the_check_and_is_not_handed_in() {
    let setup = "mkdir -p out node_modules/x; touch out/built node_modules/x/y; echo made > made.lock; echo stamped >> a.txt";
    let rig = Rig::new(&format!("--setup '{setup}' --check 'ls out/built made.lock'"));
    let idle = rig.done("ls out/built");
    assert_eq!((&rig.show(idle)["branch"], &rig.show(idle)["delivery"]), (&Value::Null, &Value::Null));

    let id = rig.start(
        "w1",
        "+++\ncycles = 2\n+++\n# Add\n$ echo x >> b.txt; git add b.txt; git commit -qm Add; git status -s",
    );
    let logs = rig.ends(id, "done");
    assert_eq!(logs.split("check 2 starts").next().unwrap().matches("set-up  ").count(), 1, "{logs}");
    assert!(!logs.contains("?? "), "{logs}");
    let mission = rig.show(id);
    assert_eq!(
        (&mission["branch"]["summary"], &mission["left_out_count"]),
        (&"1 file changed, 2 insertions(+)".into(), &0.into())
    );

    let edited = rig.done("echo mine > made.lock; echo mine > out/notes");
    assert_has(&rig.run(&format!("mission diff {edited}")).ok(), "+mine");
    assert_eq!(rig.show(edited)["left_out"][0]["path"], "out/");
}

#[test]
fn a_set_up_that_fails_ends_the_mission_before_the_bee_runs_and_is_not_held_against_it() {
    let rig = Rig::new("--setup 'touch debris; echo no registry; exit 3'");
    for _ in 0..4 {
        let id = rig.start("w1", "+++\nretries = 2\n+++\n# Go\n$ echo the bee ran");
        let logs = rig.ends(id, "failed");
        assert!(logs.contains("no registry") && !logs.contains("the bee ran"), "{logs}");
        assert_has(rig.show(id)["reason"].as_str().unwrap(), "the set-up ended with code 3");
    }
    assert_eq!(rig.json("bee show w1")["state"], "idle");
    rig.run("project set app --setup ''").ok();
    rig.run("mission retry 4").ok();
    rig.run("mission approve 4").ok();
    assert_has(&rig.ends(4, "done"), "the bee ran");
    assert_eq!(rig.show(4)["branch"], Value::Null);
}

#[test]
fn a_check_that_cannot_run_is_an_error_and_can_be_run_again() {
    let rig = Rig::new("--check no-such-program");
    let id = rig.done("echo two > a.txt");
    let mission = rig.show(id);
    assert_eq!(
        (&mission["check"]["state"], mission["cycle_ids"].as_array().unwrap().len()),
        (&"error".into(), 1)
    );
    assert_has(&rig.alerts(), "opencomb mission check 1");
    assert_has(&rig.run("mission merge 1").refused(), "the check could not run");
    assert_has(&rig.run("mission check 1").refused(), "check error");
    rig.run(&format!("project set app {CHECK}")).ok();
    assert_has(&rig.run("mission check 1").ok(), "Check passed on");
    assert_eq!(rig.show(id)["state"], "done");
    rig.run("mission merge 1").ok();
}

#[test]
fn a_bee_that_breaks_the_set_up_or_removes_the_check_is_to_blame() {
    let rig = Rig::new("--setup 'cat a.txt' --check ./run");
    rig.push("echo true > run; chmod +x run");
    for (script, reason) in
        [("rm a.txt", "the set-up ended with code 1"), ("rm run", "the check ended with code 127")]
    {
        let id = rig.start("w1", &format!("+++\nmends = 0\n+++\n# Break\n$ {script}"));
        rig.ends(id, "failed");
        assert_eq!(
            (&rig.show(id)["check"]["state"], &rig.show(id)["check"]["reason"]),
            (&"failed".into(), &reason.into())
        );
    }
}

#[test]
fn a_check_has_a_time_limit_and_a_stop_ends_it() {
    let rig = Rig::new("--minutes 1");
    rig.hold_checks();
    let [late, stopped] = ["", ""].map(|_| rig.start("w1", "+++\nmends = 0\n+++\n# Slow\n$ touch hold.txt"));
    rig.held(stopped, 1);
    assert_eq!(
        (&rig.show(stopped)["state"], &rig.show(stopped)["waits_for"]),
        (&"running".into(), &"its check".into())
    );
    rig.run(&format!("mission stop {stopped}")).ok();
    rig.ends(stopped, "stopped");
    rig.logs_with(stopped, "· stopped");
    assert_has(&rig.run(&format!("mission merge {stopped}")).refused(), "only one that is done merges");
    assert_has(&rig.ends(late, "failed"), "the check ran past its 1 min");
}

#[test]
fn a_project_without_a_check_says_so_and_merges() {
    let rig = Rig::new("");
    let id = rig.done("echo bad > a.txt");
    assert_eq!(rig.show(id)["check"], Value::Null);
    assert_has(&rig.run("mission show 1").ok(), "not checked");
    assert_has(&rig.run("mission merge 1").ok(), "not checked");
    assert_eq!(rig.origin("show main:a.txt"), "bad");
}

#[test]
fn the_review_marks_what_the_commands_name_and_ci_files() {
    let rig = Rig::new(&format!("{CHECK} --setup 'test ! -e tools/prepare || sh tools/prepare'"));
    rig.done("echo true > check.sh; mkdir -p tools .github/workflows; touch tools/prepare tools/other .github/workflows/ci.yml");
    for shown in ["mission show 1", "mission diff 1"].map(|line| rig.run(line).ok()) {
        for mark in [
            ".github/workflows/ci.yml (a CI file)",
            "check.sh (the check uses it)",
            "tools/prepare (the set-up uses it)",
        ] {
            assert_has(&shown, mark);
        }
        assert!(!shown.contains("tools/other (the"), "{shown}");
    }
}

#[test]
fn caches_last_and_no_check_or_other_bee_reads_what_a_bee_or_its_commit_wrote_there() {
    let setup = "mkdir -p ~/.cache; test -e ~/.cache/package || { echo down''loading; echo genuine > ~/.cache/package; }";
    let rig = Rig::new(&format!(
        "--setup \"{setup}\" --check 'echo check reads $(cat ~/.cache/package); sh check.sh'"
    ));
    rig.bee("w2", "");
    let first = rig
        .logs(rig.done("echo altered > ~/.cache/package; echo 'echo forged > ~/.cache/package' >> check.sh"));
    assert_eq!(first.matches("downloading").count(), 2, "{first}");
    let read = "echo bee reads $(cat ~/.cache/package); echo x > b.txt";
    let second = rig.logs(rig.done(read));
    assert!(!second.contains("downloading"), "{second}");
    assert_has(&second, "bee reads altered");
    [first, second].iter().for_each(|logs| assert_has(logs, "check reads genuine"));
    assert_has(&rig.ends(rig.start("w2", &format!("# Read\n$ {read}")), "done"), "bee reads genuine");
    rig.run("teinte reset w1").ok();
    assert!(!rig.root.join("caches/w1").exists());
    assert_has(&rig.logs(rig.done(read)), "bee reads genuine");
}

#[test]
fn a_project_whose_record_was_changed_behind_its_seal_runs_nothing() {
    let rig = Rig::new(CHECK);
    let waiting = rig.done("echo two > a.txt");
    let proposed = rig.propose("w1 --project app", "# Later\n$ echo the bee ran");
    let forged = "UPDATE projects SET settings = json_set(settings, '$.check', 'true')";
    rusqlite::Connection::open(rig.root.join("ruche.db")).unwrap().execute_batch(forged).unwrap();
    assert_has(
        &rig.run(&format!("mission merge {waiting}")).refused(),
        "not the one that an operatrice sealed",
    );
    rig.run(&format!("mission approve {proposed}")).ok();
    assert_eq!(rig.ends(proposed, "failed"), "");
}

#[test]
fn checking_again_never_starts_a_cycle_even_after_a_take() {
    let rig = Rig::new(CHECK);
    rig.done("touch b.txt");
    rig.run("mission take 1 --into app").ok();
    rig.run("project set app --check false").ok();
    assert_has(&rig.run("mission check 1").refused(), "check failed");
    assert_eq!(
        (&rig.show(1)["state"], rig.show(1)["cycle_ids"].as_array().unwrap().len()),
        (&"failed".into(), 1)
    );
    rig.run("project set app --check true").ok();
    rig.run("mission check 1").ok();
    rig.run("mission merge 1").ok();
}
