//! What a bee is lent of a project's history, what is kept of it for a mission, and what its commits say.

use std::fs;
use std::path::Path;

use crate::rig::{CHECK, Rig};
use crate::support::{Outcome, Ruche, assert_has};

/// Prints each line with `mark` in it, of every object within the bee's reach.
const MARKS: &str =
    "echo \"<$(git cat-file --batch-all-objects --batch | grep -a '^mark' | sort -u | xargs)>\"";

#[test]
fn a_bee_is_lent_only_what_the_branch_the_tags_and_its_own_base_reach() {
    let rig = Rig::without_project(Ruche::served());
    rig.run(&format!("project add app app {CHECK}")).ok();
    let taken = rig.done("echo mark-taken > b.txt");
    rig.run(&format!("mission take {taken}")).ok();
    let refused = rig.done("echo mark-refused > a.txt");
    rig.shell(
        "cd app; echo mark-main > a.txt; git commit -qam Main; echo mark-stash > a.txt; git stash -q
        for name in stranger pinned tagged; do
            git checkout -qb $name main; echo mark-$name > c; git add c; git commit -qm $name
        done
        git tag v1; git update-ref refs/pull/1/head stranger; git checkout -q main
        echo mark-forced > d; git add d; git commit -qm Forced",
    );
    rig.run(&format!("mission merge {refused}")).refused();
    assert_has(&rig.logs(rig.done(MARKS)), "<mark-forced mark-main mark-tagged>");
    rig.shell("cd app; git reset -q --hard HEAD~");
    let pinned = rig.start("w1 --base pinned", &format!("# Look\n$ {MARKS}"));
    assert_has(&rig.ends(pinned, "done"), "<mark-main mark-pinned mark-tagged>");
    rig.shell("git -C app tag -d v1");
    rig.run(&format!("project set app --check \"{}\"", MARKS.replace('"', "\\\""))).ok();
    assert_eq!(rig.logs(rig.done(MARKS)).matches("<mark-main>").count(), 2);
}

/// A mission that has merged a commit and seen a tag, which its project then loses, with all its history.
fn orphaned() -> (Rig, i64) {
    let rig = Rig::new(CHECK);
    rig.shell(
        "cd app; git commit -q --allow-empty -m Aside; git tag old; git push -q --tags; git reset -q HEAD~",
    );
    let id = rig.done("echo mine > b.txt");
    rig.push("echo theirs > c.txt");
    rig.run(&format!("mission rework {id} --update '$ true'")).ok();
    rig.ends(id, "done");
    rig.shell(
        "cd app; git checkout -q --orphan new; git commit -qm New; git push -qf origin new:main :old
        git -C ../origin.git gc -q --prune=now",
    );
    rig.run(&format!("mission rework {id} --update '$ true'")).ok();
    rig.ends(id, "done");
    rig.shell("git -C ruche/mirrors/1/git gc -q --prune=now");
    (rig, id)
}

#[track_caller]
fn assert_goes_on(ruche: &Ruche, id: i64, word: &str) {
    assert_has(&ruche.run(&format!("mission diff {id}")).ok(), "+mine");
    let script = format!("$ git log --all >/dev/null && git fsck --no-dangling && echo {word} > d.txt");
    ruche.run(&format!("mission rework {id}")).arg(script).ok();
    let logs = ruche.ends(id, "done");
    assert_eq!(ruche.json(&format!("mission show {id}"))["check"]["state"], "passed", "{logs}");
    let git = |words: &[&str]| std::process::Command::new("git").current_dir(ruche.path("")).args(words).ok();
    git(&["init", "-q", word]);
    ruche.run(&format!("mission take {id} --into {word}")).ok();
    ruche.run(&format!("mission wait {id}")).ok();
    git(&["-C", word, "fsck"]);
    git(&["-C", word, "checkout", "-q", "opencomb/mission-1"]);
    let read = |file| fs::read_to_string(ruche.path(word).join(file)).unwrap();
    assert_eq!(
        ["a.txt", "b.txt", "c.txt", "d.txt"].map(read).concat(),
        format!("one\nmine\ntheirs\n{word}\n")
    );
}

#[test]
fn a_mission_outlives_a_forced_push_and_its_project() {
    let (rig, id) = orphaned();
    assert_has(&rig.run(&format!("mission merge {id}")).refused(), "which main does not have");
    assert_goes_on(&rig, id, "forced");
    assert!(!rig.has_clone(id));
    rig.run("project remove app").ok();
    rig.shell("rm -r origin.git");
    assert_goes_on(&rig, id, "removed");
}

#[test]
fn a_mission_goes_on_in_a_ruche_that_was_restored_elsewhere() {
    let (rig, id) = orphaned();
    let key = rig.json("config show")["coffre"]["key_file"].as_str().unwrap().to_owned();
    rig.run("backup whole").ok();
    rig.run("backup records --records-only").ok();
    rig.run("stop").ok();
    rig.shell("mv ruche gone");
    for backup in ["whole", "records"] {
        let mut other = Ruche::new();
        [&other.root, &other.home.join(".config")].iter().for_each(|made| fs::remove_dir_all(made).unwrap());
        other.run("restore --key").args([Path::new(&key), &rig.path(backup)]).ok();
        other.serve();
        other.run("bee resume w1").ok();
        assert_goes_on(&other, id, backup);
    }
}

#[test]
fn each_commit_names_its_bee_and_mission_and_stays_as_it_was_handed_in() {
    let rig = Rig::new("");
    let commit = |name: &str| format!("echo {name} > {name}; git add {name}; git commit -qm 'Add {name}'");
    let id = rig.done(&format!(
        "{}; git commit -q --amend -m Forged -m 'OpenComb-Bee: w2'; git branch side; {}; echo kept > a.txt; git stash -q",
        commit("b"),
        commit("c")
    ));
    let take = || {
        rig.run(&format!("mission take {id} --into app")).ok();
        rig.run(&format!("mission wait {id}")).ok();
        rig.shell("git -C app for-each-ref refs/heads/opencomb")
    };
    let tips = || {
        let shown = rig.show(id);
        format!("{} {}", shown["branch"]["tip"], shown["left_out"])
    };
    rig.push("echo theirs > theirs");
    for (flags, script) in [
        (
            "",
            format!("git checkout -q side; {}; git checkout -q -; git merge -q --no-edit side", commit("d")),
        ),
        ("", "git stash pop -q; git commit -qa --amend -m Amended; echo loose > e".to_owned()),
        (
            "--update",
            format!("git rebase -q origin/main; git checkout -qb aside; {}; git checkout -q -", commit("f")),
        ),
    ] {
        let before = tips();
        rig.rework(id, "test -z \"$(git status --short)\"");
        assert_eq!(tips(), before);
        rig.run(&format!("mission rework {id} {flags}")).arg(format!("$ set -e; {script}")).ok();
        rig.ends(id, "done");
    }
    let taken = take();
    assert!(!rig.has_clone(id));
    rig.rework(id, "true");
    assert_eq!(take(), taken);
    let trailers = rig.shell(
        "cd app; git fsck --strict --no-dangling; git log --branches=opencomb --not main --format='%(trailers:separator=%x2c)' | sort -u",
    );
    assert_eq!(trailers, "OpenComb-Bee: w1,OpenComb-Mission: 1");
    rig.run(&format!("mission merge {id}")).ok();
    assert_eq!(rig.origin("ls-tree --name-only main | xargs"), ".gitignore a.txt b c check.sh d e theirs");
}

#[test]
fn a_merge_into_her_checkout_runs_no_hook_that_the_bee_wrote() {
    let hooks = "post-receive post-update reference-transaction post-index-change post-merge post-checkout";
    for (address, set_up) in [
        ("app", "git -C app config core.hooksPath hooks"),
        ("app", "rm -r app/.git/hooks; ln -s ../hooks app/.git/hooks"),
        ("origin.git", "cd origin.git; git worktree add -q ../tree main; git config core.hooksPath hooks"),
    ] {
        let rig = Rig::without_project(Ruche::served());
        rig.shell(set_up);
        rig.run(&format!("project add app {address}")).ok();
        let ran = rig.path("ran");
        let id = rig.done(&format!(
            "mkdir hooks; for hook in {hooks}; do printf '#!/bin/sh\\ntouch {}\\n' > hooks/$hook; done; chmod +x hooks/*",
            ran.display()
        ));
        rig.run(&format!("mission merge {id}")).ok();
        assert!(
            ["app", "tree"].iter().any(|top| rig.path(top).join("hooks/post-update").exists()),
            "{set_up}"
        );
        assert!(!ran.exists(), "{set_up}");
    }
}
