//! The whole loop by keys, in a real terminal.

use crate::rig::Rig;
use crate::support::gitea::{Gitea, OWNER};
use crate::support::{Ruche, assert_has};

const CTRL_S: &str = "\x13";

#[test]
fn a_project_is_added_and_a_mission_is_mended_reworked_and_merged() {
    let rig = Rig::without_project(Ruche::served());
    let mut console = rig.console();
    console.sees("w1").press("T").sees("No project yet").press("a").sees("New project");
    console.press("app\torigin\t\t\tsh check.sh").press(CTRL_S).sees("cannot find origin");
    console.press("\x1b[A\x1b[A\x1b[A.git").press(CTRL_S).sees("app follows main");
    // The answer can come before the live state that has the project.
    console.until("the project's row", |screen| !screen.contains("No project yet"));

    console.press("n").sees("New mission");
    console
        .paste("# Change it\n$ echo bad > a.txt\nmend$ echo good > a.txt; echo '# v2' >> check.sh")
        .press(CTRL_S);
    console
        .sees("app, from the tip of main")
        .press("a")
        .sees("Approve mission 1")
        .press("y")
        .sees("is approved");

    console.press("i").sees("● decision").press("\r").sees("passed on").sees("M merge");
    assert_has(&rig.ends(1, "done"), "1 failed");
    console.press("l").sees("3 passed").press("q").sees("Sealed text");
    console.press("c").sees("check passed").sees("Read with care: check.sh").sees("+good");

    console
        .press("r")
        .sees("Rework mission 1")
        .paste("$ echo better > a.txt")
        .press(CTRL_S)
        .sees("is back with w1");
    rig.ends(1, "done");
    let tip = rig.show(1)["branch"]["tip"].as_str().unwrap()[..7].to_owned();
    console.sees(&format!("passed on {tip}")).press("c").sees("+better");
    console.press("M").sees(&format!("Commit {tip}")).press("y").sees("Mission 1 is merged into main of app");
    assert_eq!(rig.origin("show main:a.txt"), "better");
    console.press("6").sees("✓ merged");
}

#[test]
fn a_branch_that_changes_ci_becomes_a_pull_request_and_is_taken_then_discarded() {
    let (gitea, rig) = (Gitea::start(), Rig::without_project(Ruche::served()));
    let address = gitea.create_repository("app");
    rig.shell(&format!("git -C app push -q {} main", gitea.with_token(&address)));
    let mut console = rig.console();
    console.sees("w1").press("K").sees("Put a key").press("\x1b[A\x15forge\r").paste(&gitea.token);
    console.press("\r").sees("The Coffre holds forge").press("Ta").sees("New project");
    console
        .press(&format!("app\t{address}\t\t\t\t\tforge\t   "))
        .sees("gitea")
        .press(CTRL_S)
        .sees("app follows main");

    rig.done("mkdir -p .gitea/workflows; echo 'on: push' > .gitea/workflows/ci.yml");
    console.press("6").sees("not checked").sees("P pull request").press("c").sees("Read with care");
    console.press("P").sees("repository's secrets").sees("Confirming allows").press("y");
    console.sees(&format!("The pull request of mission 1: {}/{OWNER}/app/pulls/1", gitea.url()));

    console
        .press("t")
        .sees("Into")
        .paste(rig.path("app").to_str().unwrap())
        .press("\r")
        .sees("mission-1 is in");
    assert_eq!(rig.shell("git -C app show opencomb/mission-1:.gitea/workflows/ci.yml"), "on: push");
    console.press("D").sees("Its pull request stays open").press("y").sees("Mission 1 is discarded");
    console
        .press("T")
        .sees("e edit")
        .press("D")
        .sees("Remove the project app?")
        .press("y")
        .sees("No project yet");
}
