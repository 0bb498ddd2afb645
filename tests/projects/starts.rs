//! Where a mission of a project starts: the tip, a pinned base, other missions' work, and each round of a schedule.

use serde_json::Value;

use crate::rig::{CHECK, Rig};
use crate::support::{Outcome, assert_has};

#[test]
fn a_mission_starts_from_the_tip_of_that_moment_unless_its_base_is_pinned() {
    let rig = Rig::new("");
    let first = rig.origin("rev-parse main");
    rig.shell("cd app; git tag v1; git switch -qc topic; echo topical > a.txt; git commit -qam Topic; git push -q origin topic v1; git switch -q main");
    rig.run("bee pause w1").ok();
    let bases = ["", "--base main", "--base topic", "--base v1", &format!("--base {}", &first[..8])];
    let ids = bases.map(|base| rig.start(&format!("w1 {base}"), "# Read\n$ echo it reads $(cat a.txt)"));
    rig.push("echo two > a.txt; git push -qf origin main:topic");
    rig.run("bee resume w1").ok();
    for (id, read) in ids.into_iter().zip(["two", "one", "topical", "one", "one"]) {
        assert_has(&rig.ends(id, "done"), &format!("it reads {read}"));
    }
    assert_eq!(
        (&rig.show(1)["base"], &rig.show(2)["base"]),
        (&rig.origin("rev-parse main").into(), &first.into())
    );
    for (flags, reason) in [
        ("--project app --base nowhere", "no branch, tag or commit `nowhere`"),
        ("--project app --base=--upload-pack=x", "cannot name a branch"),
        ("--project other", "there is no project `other`"),
        ("--project app --after 77", "there is no mission 77"),
    ] {
        assert_has(&rig.run(&format!("mission new w1 mission.md {flags}")).refused(), reason);
    }
}

#[test]
fn a_mission_waits_while_its_project_cannot_be_fetched_and_holds_no_other_back() {
    let rig = Rig::new("");
    rig.shell("mv origin.git away");
    let file = rig.write("m.md", "# Waits\n$ touch b.txt");
    let told = rig.run("mission new w1 --project app").arg(file).ended();
    assert_has(&String::from_utf8_lossy(&told.stderr), "there is no folder");
    rig.run("mission approve 1").ok();
    rig.until("mission show 1", |mission| mission["waits_for"].to_string().contains("could not be fetched"));
    rig.fly("w1", "# Plain");
    assert_has(rig.show(1)["waits_for"].as_str().unwrap(), "there is no folder");
    assert_eq!(
        (&rig.show(1)["state"], &rig.json("project list")[0]["state"]),
        (&"approved".into(), &"unreachable".into())
    );
    assert_has(&rig.alerts(), "opencomb project sync app");
    rig.shell("mv away origin.git");
    rig.run("project sync app").ok();
    rig.ends(1, "done");
}

#[test]
fn an_approval_covers_one_project_and_one_branch() {
    let rig = Rig::new("");
    rig.shell("cd app; git push -q origin main:other");
    rig.run("bee pause w1").ok();
    let moved = rig.start("w1", "# Moved\n$ touch b.txt");
    rig.run("project set app --branch other").ok();
    rig.run("bee resume w1").ok();
    rig.ends(moved, "failed");
    assert_has(rig.show(moved)["reason"].as_str().unwrap(), "approved for the branch main");
    rig.run("mission retry 1").ok();
    assert_has(&rig.run("mission show 1").ok(), "from the tip of other");

    rig.run("project remove app").ok();
    rig.run("project add app origin.git").ok();
    assert_eq!(rig.show(moved)["state"], "failed");
    rig.run("mission retry 1").ok();
    rig.run("mission approve 1").ok();
    assert_eq!(rig.ends(moved, "failed"), "");
    assert_has(rig.show(moved)["reason"].as_str().unwrap(), "was removed");
}

#[test]
fn a_mission_after_others_waits_for_them_to_end_well_and_merges_only_behind_them() {
    let rig = Rig::new(CHECK);
    rig.bee("w2", "");
    let red = rig.propose("w1 --project app", "+++\nmends = 0\n+++\n# Red\n$ echo bad > red.txt");
    let green = rig.done("echo x > green.txt");
    let last = rig.start(
        &format!("w2 --after {red} --after {green}"),
        "# Last\n$ cat red.txt green.txt theirs.txt > last.txt",
    );
    rig.run("mission approve 1").ok();
    rig.ends(red, "failed");
    rig.fly("w2", "# Another goes first");
    assert_has(rig.show(last)["waits_for"].as_str().unwrap(), "mission 1 to end well; it is failed");
    rig.push("echo t > theirs.txt");
    rig.rework(red, "echo good > red.txt");
    rig.ends(last, "done");
    assert_eq!(rig.show(last)["branch"]["summary"], "1 file changed, 3 insertions(+)");
    assert_has(&rig.run("mission merge 3").refused(), "holds the work of mission 1, which is not merged");
    rig.run("mission merge 3 2 1").ok();
    assert_eq!(rig.origin("show main:last.txt"), "good\nx\nt");
}

#[test]
fn a_mission_after_work_that_can_never_serve_fails_with_the_reason() {
    let rig = Rig::new("");
    let [one, other] = ["one", "other"].map(|word| rig.done(&format!("echo {word} > b.txt")));
    let torn = rig.start(&format!("w1 --after {one} --after {other}"), "# Both");
    rig.ends(torn, "failed");
    assert_has(rig.show(torn)["reason"].as_str().unwrap(), "conflict in b.txt");

    let refused = rig.propose("w1 --project app", "# Refused");
    let orphan = rig.start(&format!("w1 --after {refused}"), "# Orphan");
    rig.run(&format!("mission reject {refused}")).ok();
    rig.ends(orphan, "failed");
    assert_has(rig.show(orphan)["reason"].as_str().unwrap(), "was rejected");
    rig.run("mission discard 1").ok();
    assert_has(&rig.run("mission new w1 mission.md --project app --after 1").refused(), "was discarded");
    let plain = rig.launch("w1", "# Plain");
    assert_has(
        &rig.run(&format!("mission new w1 mission.md --project app --after {plain}")).refused(),
        "not on the project",
    );
}

#[test]
fn each_round_of_a_schedule_has_its_own_branch_check_and_decision() {
    let rig = Rig::new(CHECK);
    rig.configure("vertige.idle_cycles 1000");
    rig.write("note", "attached\n");
    let text =
        "+++\nschedule = '* * * * * *'\n+++\n# Nightly\n$ cat a.txt \"$OPENCOMB_FILES\"/note > copy.txt";
    let schedule = rig.start("w1 --file note", text);
    let round_with = |holds: &dyn Fn(&Value) -> bool| {
        let is_it = |mission: &&Value| {
            mission["round_of"] == schedule && mission["state"] == "done" && holds(mission)
        };
        let missions = rig.until("mission list", |missions| {
            missions.as_array().unwrap().iter().any(|mission| is_it(&mission))
        });
        missions.as_array().unwrap().iter().rfind(is_it).unwrap()["id"].as_i64().unwrap()
    };
    let first = round_with(&|_| true);
    assert_eq!(rig.show(first)["branch"]["name"], format!("opencomb/mission-{first}"));
    assert_eq!(
        (&rig.show(first)["check"]["state"], &rig.show(first)["delivery"]),
        (&"passed".into(), &"waiting".into())
    );
    rig.run(&format!("mission merge {first}")).ok();
    let idle = round_with(&|round| round["delivery"].is_null());
    assert_eq!((&rig.show(idle)["check"], &rig.show(idle)["branch"]), (&Value::Null, &Value::Null));

    rig.push("echo two > a.txt");
    let tip = rig.origin("rev-parse main");
    let later = round_with(&|round| round["base"] == *tip);
    assert_has(&rig.run(&format!("mission merge {schedule}")).refused(), "is scheduled");
    rig.run(&format!("mission stop {schedule}")).ok();
    rig.until("mission list", |missions| {
        missions.as_array().unwrap().iter().all(|mission| {
            mission["stage"].is_null() && ["done", "stopped"].contains(&mission["state"].as_str().unwrap())
        })
    });
    rig.rework(later, "echo more >> copy.txt");
    rig.run(&format!("mission merge {later}")).ok();
    assert_eq!(rig.origin("show main:copy.txt"), "two\nattached\nmore");
    assert_has(&rig.logs(schedule), &format!("mission {idle}, run 1 of 1"));
    assert_eq!(rig.run("journal list").ok().matches("approved mission").count(), 1);
    rig.run("sceau verify").ok();
    rig.run("backup all.tar.gz").ok();
}

#[test]
fn a_stop_ends_the_fetch_that_starts_a_mission_or_a_round() {
    for (front_matter, fetching) in [("", 1), ("+++\nschedule = '* * * * * *'\n+++\n", 2)] {
        let rig = Rig::new("");
        rig.run("bee pause w1").ok();
        rig.start("w1", &format!("{front_matter}# Stopped"));
        // Git waits for ever to open that.
        rig.shell("mkfifo origin.git/packed-refs");
        rig.run("bee resume w1").ok();
        rig.until("mission list", |missions| missions.as_array().unwrap().len() as i64 == fetching);
        rig.until(&format!("mission show {fetching}"), |shown| {
            shown["waits_for"] == "the fetch of its project"
        });
        rig.run("mission stop 1").ok();
        rig.ends(fetching, "stopped");
        rig.fly("w1", "# Its bee is free");
        rig.shell("rm origin.git/packed-refs");
        rig.done("touch b.txt");
        assert!(!rig.alerts().contains("Not fetched"));
    }
}

#[test]
fn a_bees_own_proposal_carries_its_project() {
    let rig = Rig::new(CHECK);
    rig.bee("w2", "");
    rig.done(r#"printf '# Follow up\n%s touch b.txt' '$' | "$OPENCOMB" tool propose w2 -"#);
    assert_eq!((&rig.show(2)["project"], &rig.show(2)["author"]), (&"app".into(), &"bee:w1".into()));
    rig.run("mission approve 2").ok();
    rig.ends(2, "done");
    rig.run("mission merge 2").ok();
}

#[test]
fn a_pinned_base_gets_the_work_that_it_comes_after_even_once_that_is_merged() {
    let rig = Rig::new("");
    let first = rig.origin("rev-parse main");
    rig.done("touch b.txt");
    rig.run("mission merge 1").ok();
    rig.ends(rig.start(&format!("w1 --base {first} --after 1"), "# Pinned\n$ cp b.txt c.txt"), "done");
    rig.run("mission merge 2").ok();
}
