//! A goal that is not merged here: it goes to a real Gitea as one pull request, or is discarded.

use serde_json::Value;

use super::team::{GOAL, Team, step};
use crate::hosted::{GITEA, Hosted};
use crate::rig::CHECK;
use crate::support::gitea::OWNER;
use crate::support::{Outcome, assert_has};

fn done(team: &Team) -> i64 {
    let goal = team.approved(GOAL, &[step("x", "a", "", "touch x"), step("y", "b", "", "touch y")]);
    team.ends(goal, "done");
    goal
}

#[test]
fn a_goal_is_one_pull_request_that_lists_its_steps() {
    let Hosted { rig, name, .. } = Hosted::new(CHECK);
    let team = Team::on(rig);
    let goal = done(&team);
    team.run(&format!("mission pr {goal}")).ok();
    let pulls = GITEA.api("GET", &format!("/repos/{OWNER}/{name}/pulls"), Value::Null);
    assert_eq!(pulls.as_array().unwrap().len(), 1);
    for line in ["Step x: done, by a: Do x", "Step y: done, by b: Do y"] {
        assert_has(pulls[0]["body"].as_str().unwrap(), line);
    }
    let files = "cd app; git fetch -q origin opencomb/mission-1; git diff --name-only main FETCH_HEAD";
    assert_eq!(team.shell(files), "x\ny");
}

#[test]
fn a_goal_that_is_discarded_leaves_the_project_as_it_was() {
    let team = Team::new(CHECK);
    let before = team.origin("for-each-ref");
    let goal = done(&team);
    team.run(&format!("mission discard {goal}")).ok();
    assert_eq!(team.show(goal)["delivery"], "discarded");
    assert_eq!(team.json("project show app")["waiting"], 0);
    assert_eq!(team.origin("for-each-ref"), before);
}
