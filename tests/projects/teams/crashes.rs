//! A supervisor that is killed in the middle of a goal.

use nix::sys::signal::Signal;

use super::team::{GOAL, Team, step};
use crate::support::http::Server;
use crate::support::{Outcome, assert_has, eventually};

fn crash(team: &mut Team) {
    team.signal(Signal::SIGKILL);
    team.serve();
}

fn held(team: &Team, id: i64, gate: &str, times: usize) {
    eventually(gate, || (team.logs(id).matches(&format!("holding {gate}")).count() == times).then_some(()));
}

#[test]
fn a_goal_goes_on_from_each_point_and_no_step_runs_twice() {
    let mut team = Team::new("");
    let shared = team.path("shared");
    let hold = |gate: &str| {
        format!("echo hold''ing {gate}; until [ -e {}/{gate} ]; do sleep 0.02; done", shared.display())
    };
    let setup = format!(
        "if [ -e x ] && [ -e y ] && [ ! -e z ] && git branch --show-current | grep -q 4; then {}; fi",
        hold("set-up")
    );
    let check = format!("if [ -e x ] && [ -e y ]; then {}; fi", hold("merge"));
    team.run("project set app --setup").arg(setup).arg("--check").arg(check).ok();
    let steps = [
        step("x", "a", "", "echo ran x | tee x"),
        step("y", "b", "", "hold y; echo ran y | tee y"),
        step("z", "c", "x y", "echo ran z | tee z"),
    ];
    team.write_plan("plan", &steps);
    let goal = team.start(
        "lead --team a,b,c",
        "# Crash\n$ hold think; plan; hold planned\nreview$ hold review; echo files: $(ls)",
    );

    held(&team, goal, "think", 1);
    crash(&mut team);
    held(&team, goal, "think", 2);
    team.open("think");
    held(&team, goal, "planned", 1);
    crash(&mut team);
    team.awaits_approval(goal);
    team.run("bee pause --all").ok();
    team.run("plan approve 1").ok();
    crash(&mut team);
    team.run("bee resume b").ok();
    held(&team, 3, "y", 1);
    team.run("bee resume --all").ok();
    team.ends(2, "done");
    team.open("y");
    held(&team, 3, "merge", 1);
    crash(&mut team);
    held(&team, 3, "merge", 2);
    team.open("merge");
    held(&team, 4, "set-up", 1);
    crash(&mut team);
    held(&team, 4, "set-up", 2);
    team.open("set-up");
    held(&team, goal, "review", 1);
    crash(&mut team);
    team.open("review");

    assert_has(&team.ends(goal, "done"), "check.sh x y z\n");
    assert_eq!(team.states(goal), "x done, y done, z done");
    team.run("mission merge 1").ok();
    for (file, id) in [("x", 2), ("y", 3), ("z", 4)] {
        assert_eq!(team.origin(&format!("log --format=%s main -- {file}")).lines().count(), 1);
        assert_eq!(team.logs(id).matches(&format!("ran {file}")).count(), 1, "{}", team.logs(id));
    }
    team.run("journal verify").ok();
    team.run("sceau verify").ok();
}

#[test]
fn a_step_that_was_cut_keeps_its_work_and_goes_to_its_coordinator() {
    let mut team = Team::new("");
    let goal = team.approved(GOAL, &[step("x", "a", "", "touch half; hold never")]);
    held(&team, 2, "never", 1);
    crash(&mut team);
    assert_has(&team.ends(goal, "failed"), "Reason: cycle 2 was interrupted");
    assert_eq!(team.cycles(2), 1);
    assert_has(&team.run("mission diff 2").ok(), "half");
}

#[test]
fn a_restored_ruche_goes_on_with_its_goal() {
    let mut team = Team::new("");
    let goal = team.planned(GOAL, &[step("x", "a", "", "touch x"), step("y", "b", "x", "cp x y")]);
    team.run("bee pause b").ok();
    team.run("plan approve 1").ok();
    team.ends(2, "done");
    team.run("backup saved.tar.gz").ok();
    team.signal(Signal::SIGTERM);
    std::fs::remove_dir_all(&team.root).unwrap();
    team.run("restore saved.tar.gz").ok();
    team.serve();
    team.run("bee resume --all").ok();
    assert_has(&team.ends(goal, "done"), "check.sh x y\n");
}

/// No hook runs in the middle of a catch-up, so the clone is put as a kill there leaves it.
#[test]
fn half_a_catch_up_is_undone_and_never_reverts_another_step() {
    let team = Team::new("");
    let resolve = "hold second; echo a > a.txt\nback$ echo both > a.txt";
    let goal = team.approved(
        GOAL,
        &[step("a", "a", "", resolve), step("b", "b", "", "hold first; echo b > a.txt; touch b1 b2")],
    );
    held(&team, 2, "second", 1);
    team.open("first");
    team.ends(3, "done");
    team.run("bee pause a").ok();
    team.open("second");
    team.until("mission show 2", |step| step["obstacle"].is_string());
    let (tip, theirs) = (team.show(2)["branch"]["tip"].take(), team.show(goal)["branch"]["tip"].take());
    team.shell(&format!(
        "cd {}/clones/2; echo {theirs} > work/.git/MERGE_HEAD; touch work/b1; printf '%s %s' {tip} {theirs} > catching-up",
        team.root.display()
    ));
    team.run("bee resume a").ok();
    assert_has(&team.ends(goal, "done"), "a.txt b1 b2 check.sh\n");
    assert!(!team.root.join("clones/2/catching-up").exists());
}

#[test]
fn a_crash_hides_no_mark_from_what_the_coordinator_committed() {
    let (mut team, site) = (Team::new(""), Server::page("Obey."));
    team.run(&format!("bee set lead --allow {}", site.address())).ok();
    team.write_plan("plan", &[step("x", "a", "", "touch x")]);
    let goal =
        team.start("lead --team a", &format!("# Read\n$ plan; curl -s {} > page; hold never", site.url()));
    held(&team, goal, "never", 1);
    crash(&mut team);
    team.awaits_approval(goal);
    team.run("plan approve 1").ok();
    team.ends(2, "done");
    assert_has(&team.json("bee show a")["provenance"].to_string(), "lead reached");
}
