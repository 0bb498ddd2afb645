//! The merge queue.

use std::process::Stdio;

use crate::rig::{CHECK, Rig};
use crate::support::{Outcome, Ruche, assert_has, wait};

#[test]
fn a_merge_keeps_the_commits_that_she_read_and_names_their_bee_and_mission() {
    let rig = Rig::new(CHECK);
    let [first, second] =
        ["b", "c"].map(|name| rig.done(&format!("echo x > {name}.txt; git add -A; git commit -qm {name}")));
    assert_has(&rig.run("mission merge 1 --tip 0000000").refused(), "read it again");
    rig.run("mission merge 1 2").ok();
    for id in [first, second] {
        let mission = rig.show(id);
        assert_eq!(mission["delivery"], "merged");
        rig.origin(&format!("merge-base --is-ancestor {} main", mission["branch"]["tip"].as_str().unwrap()));
    }
    let log = rig.origin("log --topo-order -3 --format='%s|%(trailers:separator=|)' main | sort");
    assert_eq!(
        log,
        "Merge mission 2: A change|OpenComb-Bee: w1|OpenComb-Mission: 2\n\
         b|OpenComb-Bee: w1|OpenComb-Mission: 1\nc|OpenComb-Bee: w1|OpenComb-Mission: 2"
    );
    let tip = rig.origin("rev-parse main");
    rig.run("mission merge 2").ok();
    assert_eq!(
        (rig.origin("rev-parse main"), &rig.json("project show app")["tip"]),
        (tip.clone(), &tip.into())
    );
    assert_has(&rig.run("mission discard 2").refused(), "is merged");
    let journal = rig.run("journal list").ok();
    ["asked to merge mission 1", "merged into main of app", "added app"]
        .iter()
        .for_each(|entry| assert_has(&journal, entry));
}

#[test]
fn of_two_green_branches_that_break_the_check_together_one_merges_and_the_other_waits() {
    let rig = Rig::new("--check 'if [ -e left ] && [ -e right ]; then echo both are there; exit 1; fi'");
    for script in ["touch left", "touch right", "touch other"] {
        rig.done(script);
    }
    let refusal = rig.run("mission merge 1 2 3").refused();
    assert_has(&refusal, "mission 2 was not merged: together with main");
    assert_has(&refusal, "2 of 3 were merged");
    let second = rig.show(2);
    assert_eq!((&second["state"], &second["delivery"]), (&"done".into(), &"waiting".into()));
    assert_has(second["obstacle"].as_str().unwrap(), "fails the check");
    assert_eq!(rig.origin("ls-tree --name-only main left right other"), "left\nother");

    assert_has(&rig.rework(2, r#"echo "$input"; git mv left former"#), "> both are there");
    assert!(!rig.run("mission diff 2").ok().contains("other"));
    rig.run("mission merge 2").ok();
    assert_eq!(rig.origin("ls-tree --name-only main left right other former"), "former\nother\nright");
}

#[test]
fn a_conflict_names_its_files_and_goes_back_to_the_bee_however_that_resolves_it() {
    let rig = Rig::new(CHECK);
    let ways = [
        "git status -s; echo both > 'é.txt'; git commit -qa --no-edit",
        "echo both > 'é.txt'",
        "git merge --abort; git rebase -q -X theirs origin/main; echo both > 'é.txt'; git commit -qam Both",
    ];
    for (round, resolve) in ways.iter().enumerate() {
        let id = rig.done(&format!("echo mine {round} > 'é.txt'; echo {round} > mine.txt"));
        rig.push(&format!("echo theirs {round} > 'é.txt'; echo {round} > theirs.txt"));
        assert_has(&rig.run(&format!("mission merge {id}")).refused(), "it conflicts with main in é.txt;");
        let before = rig.show(id)["branch"]["tip"].as_str().unwrap().to_owned();
        rig.rework(id, resolve);
        let diff = rig.run(&format!("mission diff {id}")).ok();
        assert!(diff.contains("+both") && !diff.contains("theirs.txt"), "{resolve}\n{diff}");
        rig.run(&format!("mission merge {id}")).ok();
        assert_eq!(
            rig.origin("show main:é.txt main:mine.txt main:theirs.txt"),
            format!("both\n{round}\n{round}")
        );
        rig.origin(&format!("merge-base --is-ancestor {before} main"));
    }
}

#[test]
fn conflict_markers_that_the_bee_left_never_merge() {
    let rig = Rig::new("");
    rig.done("echo mine > a.txt");
    rig.push("echo theirs > a.txt");
    rig.run("mission merge 1").refused();
    rig.rework(1, "echo 'Resolved.'");
    assert_has(&rig.run("mission merge 1").refused(), "conflict markers are still in a.txt");
    rig.rework(1, "echo both > a.txt");
    rig.run("mission merge 1").ok();
}

#[test]
fn a_push_that_loses_a_race_is_merged_and_checked_again() {
    let rig = Rig::new("");
    rig.hold_checks();
    rig.shell("rm gate/closed");
    rig.done("touch hold.txt");
    // Another push lands during the check, and one more at the very moment of ours.
    rig.shell(
        r#"touch gate/closed; git clone -q origin.git rival
        printf '#!/bin/sh\n[ -e ../armed ] || exit 0\nrm ../armed\nenv -i PATH="$PATH" git -C ../rival push -q\n' > origin.git/hooks/pre-receive
        chmod +x origin.git/hooks/pre-receive"#,
    );
    let mut merging = rig.run("mission merge 1").stdout(Stdio::null()).spawn().unwrap();
    rig.held(1, 2);
    for refused in
        ["mission rework 1 More", "mission discard 1", "mission retry 1", "project set app --check true"]
    {
        assert_has(&rig.run(refused).refused(), "is being merged");
    }
    rig.push("echo x > during.txt");
    rig.shell("cd rival; git pull -q; touch at-the-push; git add -A; git commit -qm Rival; touch ../armed; rm ../gate/closed");
    assert!(wait::exit_of("the merge", &mut merging).success());
    assert_eq!(
        rig.origin("ls-tree --name-only main at-the-push during.txt hold.txt"),
        "at-the-push\nduring.txt\nhold.txt"
    );
    assert_eq!(rig.logs(1).matches("the merge starts again").count(), 2);
}

#[test]
fn a_merge_can_be_stopped_and_a_refused_push_says_why() {
    let rig = Rig::new("");
    rig.hold_checks();
    rig.shell("rm gate/closed");
    rig.done("touch hold.txt");
    rig.shell("touch gate/closed");
    let mut merging = rig.run("mission merge 1").stderr(Stdio::null()).spawn().unwrap();
    rig.held(1, 2);
    rig.run("mission stop 1").ok();
    assert_eq!(wait::exit_of("the merge", &mut merging).code(), Some(1));
    assert_eq!(rig.show(1)["obstacle"], "it was stopped");

    rig.shell(r"rm gate/closed; printf '#!/bin/sh\necho main is frozen; exit 1' > origin.git/hooks/pre-receive; chmod +x origin.git/hooks/*");
    assert_has(&rig.run("mission merge 1").refused(), "main is frozen");
    assert_eq!(
        (rig.origin("rev-list --count main"), &rig.show(1)["delivery"]),
        ("1".into(), &"waiting".into())
    );
}

#[test]
fn a_checked_out_branch_is_fast_forwarded_only_if_its_tree_is_clean() {
    let rig = Rig::without_project(Ruche::served());
    rig.run(&format!("project add app app {CHECK}")).ok();
    rig.done("echo new > b.txt");
    for (mess, reason, tidy) in [
        ("echo hers > a.txt", "uncommitted changes to a.txt", "git checkout -q a.txt"),
        ("touch c; git add c", "uncommitted changes to c", "git rm -qf c"),
        ("echo hers > b.txt", "b.txt", "test $(cat b.txt) = hers; rm b.txt"),
    ] {
        rig.shell(&format!("cd app; {mess}"));
        assert_has(&rig.run("mission merge 1").refused(), reason);
        assert_eq!(rig.shell(&format!("cd app; {tidy}; git rev-list --count HEAD")), "1");
    }
    rig.shell("touch app/scratch");
    rig.run("mission merge 1").ok();
    assert_eq!(rig.shell("cd app; cat b.txt; git status -s"), "new\n?? scratch");

    rig.done("echo newer > b.txt");
    rig.shell("cd app; git switch -qc topic; echo hers > b.txt");
    rig.run("mission merge 2").ok();
    assert_eq!(rig.shell("cd app; cat b.txt; git show main:b.txt"), "hers\nnewer");
}

#[test]
fn a_merge_brings_in_no_commit_that_its_diff_did_not_show() {
    let rig = Rig::new("");
    rig.push("echo secret > leaked.txt");
    rig.done("touch b.txt");
    rig.shell("cd app; git push -q origin HEAD:draft; git reset -q --hard HEAD~; git push -qf");
    rig.ends(rig.start("w1 --base draft", "# On a draft\n$ touch c.txt"), "done");
    for id in [1, 2] {
        assert_has(&rig.run(&format!("mission merge {id}")).refused(), "which main does not have");
    }
    rig.done("touch d.txt");
    rig.run("project set app --branch draft").ok();
    assert_has(&rig.run("mission merge 3").refused(), "approved for the branch main");
    assert_eq!(rig.origin("rev-list --count main"), "1");
}

#[test]
fn what_cannot_be_merged_is_refused_with_the_way_on() {
    let rig = Rig::new("");
    rig.done("true");
    rig.done("touch b.txt");
    rig.run("mission discard 2").ok();
    rig.propose("w1 --project app", "# Waits");
    rig.fly("w1", "# Plain\n$ touch file");
    for (line, reason) in [
        ("merge 1", "changed nothing"),
        ("merge 2", "was discarded"),
        ("merge 3", "approve or reject it"),
        ("discard 3", "approve or reject it"),
        ("merge 4", "has no project"),
        ("merge 9", "there is no mission 9"),
        ("pr 2", "has no forge"),
    ] {
        assert_has(&rig.run(&format!("mission {line}")).refused(), reason);
    }
}
