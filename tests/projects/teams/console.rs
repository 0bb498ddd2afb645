//! A goal by keys, in a real terminal.

use super::team::{GOAL, Team, step};
use crate::rig::CHECK;

const CTRL_S: &str = "\x13";

#[test]
fn a_goal_is_written_its_plan_is_edited_and_approved_and_its_tree_is_followed() {
    let team = Team::new(CHECK);
    let steps = [
        step("api", "a", "", "hold api; touch api.txt"),
        step("docs", "b", "api", "touch docs.txt"),
        step("spare", "c", "", "echo \u{1b}[2J\u{202e}"),
    ];
    team.write_plan("plan", &steps);
    let mut console = team.console();
    console.sees("lead").press("T").sees("origin.git").press("n").sees("New mission").paste(GOAL);
    console.press("\t\t\t\t\t\t\ta, b c").press(CTRL_S).sees("a, b, c");
    console.press("a").sees("Its team is a, b, c").press("y").sees("is approved");

    console.press("i").sees("◆ plan").sees("└─ docs").sees("planned").press("\r");
    console.sees("Plan of mission 1").sees("▶ api, for a").sees("<U+001B>[2J<U+202E>");
    console.press("s").sees("▶ docs, for b, after api").press("e").sees("Change the step docs");
    console.press("All the ").press(CTRL_S).sees("new revision").sees("All the Do docs");
    console
        .press("s")
        .sees("▶ spare")
        .press("D")
        .sees("Take the step spare out")
        .press("y")
        .sees("2 steps for a, b");
    console
        .press("a")
        .sees("Approve the plan of mission 1")
        .press("y")
        .sees("The plan of mission 1 is approved");

    console
        .press("6")
        .sees("#1 docs: All the Do docs")
        .sees("Goal 1 · 0 of 2 done")
        .sees("waits for api")
        .sees("▶ running");
    team.open("api");
    console.sees("Goal 1 · 2 of 2 done").sees("✓ merged").sees("check ✓");
    team.ends(1, "done");
    console.press("i").sees("● decision").press("\r").sees("M merge").press("M").sees("Commit").press("y");
    console.sees("Mission 1 is merged into main of app");
    assert_eq!(team.origin("ls-tree --name-only main api.txt docs.txt"), "api.txt\ndocs.txt");
}
