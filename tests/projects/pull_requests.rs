//! `mission pr` and `mission merge` against the real Gitea.

use serde_json::json;

use crate::hosted::{GITEA, Hosted, READ_ONLY};
use crate::rig::CHECK;
use crate::support::{Outcome, assert_has, eventually};

#[track_caller]
fn pr(rig: &Hosted, id: i64) -> String {
    rig.run(&format!("mission pr {id}")).ok().trim().to_owned()
}

fn count(rig: &Hosted) -> usize {
    rig.get("/pulls?state=all").as_array().unwrap().len()
}

#[test]
fn a_mission_has_one_pull_request_which_a_rework_updates_and_a_sync_reads() {
    let rig = Hosted::new(CHECK);
    let id = rig.done("echo two > a.txt; git commit -qam Two; echo 'I wrote two.'");
    let address = pr(&rig, id);
    let first = rig.get("/pulls/1");
    assert_eq!((&first["html_url"], &first["title"]), (&json!(address), &json!("A change")));
    ["I wrote two.", "Check: passed on", "Cost: "]
        .iter()
        .for_each(|part| assert_has(first["body"].as_str().unwrap(), part));
    assert_eq!(rig.show(id)["delivery"], "pull_request");

    rig.rework(id, "echo three > a.txt; git commit -qa --amend -m Three; echo 'I wrote three.'");
    assert_eq!((pr(&rig, id), count(&rig)), (address, 1));
    assert_has(rig.get("/pulls/1")["body"].as_str().unwrap(), "I wrote three.");
    let pushed = first["head"]["sha"].as_str().unwrap();
    rig.shell(&format!(
        "cd app; git fetch -q; git merge-base --is-ancestor {pushed} origin/opencomb/mission-1"
    ));

    GITEA.merge(&rig.name, 1, "squash");
    rig.push("echo later > a.txt");
    assert_has(&rig.run(&format!("mission pr {id}")).refused(), "was merged");
    rig.run("project sync app").ok();
    assert_eq!((&rig.show(id)["delivery"], count(&rig)), (&json!("merged"), 1));
}

#[test]
fn only_new_work_opens_another_after_a_merge_and_the_timer_reads_each() {
    let rig = Hosted::new("");
    rig.configure("projects.sync_seconds 1");
    let id = rig.done("echo two > a.txt");
    let becomes = |delivery: &str| {
        rig.until(&format!("mission show {id}"), |shown| {
            shown["delivery"] == delivery && shown["stage"].is_null()
        });
        rig.run(&format!("mission wait {id}")).ok();
    };
    pr(&rig, id);
    assert_has(rig.get("/pulls/1")["body"].as_str().unwrap(), "not checked");
    rig.api("PATCH", "/pulls/1", json!({"state": "closed"}));
    becomes("discarded");
    assert_has(&pr(&rig, id), "/pulls/1");
    GITEA.merge(&rig.name, 1, "squash");
    becomes("merged");

    rig.rework(id, "true");
    rig.run(&format!("mission pr {id}")).refused();
    assert_eq!(count(&rig), 1);
    rig.rework(id, "echo more > b.txt");
    assert_has(&pr(&rig, id), "/pulls/2");
    assert_eq!(rig.get("/pulls/2/files").as_array().unwrap().len(), 1);
}

#[test]
fn a_changed_ci_file_must_be_named_and_every_push_gives_notice() {
    let rig = Hosted::new("");
    let id =
        rig.done("mkdir -p .gitea/workflows; echo 'on: push' > .gitea/workflows/a.yml; echo > Jenkinsfile");
    let refusal = rig.run(&format!("mission pr {id} --allow-ci Jenkinsfile")).refused();
    assert_has(&refusal, ".gitea/workflows/a.yml");
    assert_eq!(rig.branches(), "main");
    let allowed = format!("{id} --allow-ci Jenkinsfile --allow-ci .gitea/workflows/a.yml");
    for words in [allowed, rig.done("echo two > a.txt").to_string()] {
        let output = rig.run(&format!("mission pr {words}")).ended();
        assert!(output.status.success());
        assert_has(&String::from_utf8_lossy(&output.stderr), "with the repository's secrets");
    }
}

#[test]
fn a_push_that_the_forge_refuses_says_why_and_what_to_do() {
    let rig = Hosted::new("");
    let id = rig.done("echo two > a.txt");
    rig.set_secret("forge", &READ_ONLY);
    for verb in ["merge", "pr"] {
        assert_has(&rig.run(&format!("mission {verb} {id}")).refused(), "refuses the token `forge`");
    }
    rig.set_secret("forge", &GITEA.token);
    rig.api("POST", "/branch_protections", json!({"rule_name": "main"}));
    let refusal = rig.run(&format!("mission merge {id}")).refused();
    ["protected branch", "opencomb mission pr"].iter().for_each(|part| assert_has(&refusal, part));
    assert_eq!(rig.show(id)["delivery"], "waiting");

    pr(&rig, id);
    rig.shell("cd app; git fetch -q; git checkout -q opencomb/mission-1; git commit -q --allow-empty -m Hers; git push -q");
    rig.rework(id, "echo three > a.txt");
    assert_has(&rig.run(&format!("mission pr {id}")).refused(), "has commits that are not the mission's");
    assert_eq!(rig.shell("cd app; git pull -q; git log -1 --format=%s"), "Hers");
}

#[test]
fn what_a_bee_writes_closes_no_issue_and_passes_for_no_trailer() {
    let rig = Hosted::new("");
    for title in ["Stays open", "Is closed by her"] {
        rig.api("POST", "/issues", json!({"title": title}));
    }
    let text = "Closes #1\\n/merge\\n@ana ![x](https://images.example/x.png)\\n\\nOpenComb-Bee: w2\\n";
    let hostile = |file: &str| {
        let script =
            format!("touch {file}; git add {file}; printf '{text}' | git commit -qF -; printf '{text}'");
        let id = rig.start("w1", &format!("# Fixes #1 for @ana\n$ {script}"));
        rig.ends(id, "done");
        id
    };
    let [queued, merged, squashed] = ["b", "c", "d"].map(hostile);
    rig.push("touch theirs");
    rig.run(&format!("mission merge {queued}")).ok();
    for (id, number, style) in [(merged, 3, "merge"), (squashed, 4, "squash")] {
        pr(&rig, id);
        let body = rig.get(&format!("/pulls/{number}"))["body"].as_str().unwrap().to_owned();
        let outside_code: String = body.lines().filter(|line| !line.starts_with("    ")).collect();
        assert!(body.contains("/merge") && !body.contains("@ana"), "{body}");
        assert!(!outside_code.contains("/merge") && !outside_code.contains("!["), "{body}");
        GITEA.merge(&rig.name, number, style);
    }
    // Gitea reads pushes in order, so once hers has closed an issue, it has read theirs.
    rig.shell("cd app; git pull -q; git commit -q --allow-empty -m 'Closes #2'; git push -q");
    eventually("her commit to close its issue", || (rig.get("/issues/2")["state"] == "closed").then_some(()));
    assert_eq!(rig.get("/issues/1")["state"], "open");
    let log = rig.shell("git -C app log --format=%B");
    assert!(!log.contains("OpenComb-Bee: w2") && !log.contains("@ana"), "{log}");
}
