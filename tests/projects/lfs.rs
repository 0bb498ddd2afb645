//! LFS content: it is in the clone, and it reaches a destination before any pointer to it does.

use serde_json::json;

use crate::hosted::{GITEA, Hosted, new_repository, rig_with_lfs};
use crate::rig::Rig;
use crate::support::http::Server;
use crate::support::{Outcome, assert_has};

const TRACK: &str = "git lfs track '*.bin'; echo first > a.bin; seq 100000 > large.bin; : > empty.bin";
const LOOK: &str = r#"echo "<$(cat a.bin) $(wc -l < large.bin) $(git status --short 2>&1)>""#;
/// One version is in an earlier commit only, one in the last, and one is not committed.
const CHANGE: &str = "echo early > a.bin; git commit -qam Early; echo late > a.bin; git commit -qam Late; \
                      echo loose > b.bin";

/// Every version that `CHANGE` makes, read by the real `git-lfs` in `folder`.
#[track_caller]
fn assert_delivered(rig: &Rig, folder: &str, branch: &str) {
    let read = format!(
        "cd {folder}; for file in {branch}~2:a.bin {branch}:a.bin {branch}:b.bin; do
            git show $file | grep -q '^oid sha256'; git show $file | git lfs smudge 2>/dev/null
        done"
    );
    assert_eq!(rig.shell(&read), "early\nlate\nloose");
}

#[test]
fn a_local_project_lends_it_and_takes_it_back_with_a_merge() {
    let rig = rig_with_lfs(&[]);
    // Committed before its pattern was tracked, so it is no pointer.
    rig.shell("mkdir app/old; cd app; echo raw > old/c.dat; git add old; git commit -qm Raw");
    rig.shell(&format!("cd app; {TRACK}; git add -A; git commit -qm Track"));
    rig.run(&format!("project add app app --check '{LOOK}'")).ok();
    let id = rig.done(&format!("{LOOK}; touch *.bin"));
    assert_eq!(rig.logs(id).matches("<first 100000 >").count(), 2);
    assert!(rig.show(id)["branch"].is_null() && rig.show(id)["left_out_count"] == 0);

    let id = rig.done(CHANGE);
    assert_eq!(rig.rework(id, LOOK).matches("<late 100000 >").count(), 3);
    rig.run(&format!("mission merge {id}")).ok();
    assert_delivered(&rig, "app", "main");
    assert_eq!(rig.shell(&format!("cd app; {LOOK}")), "<late 100000 >");
    assert!(!rig.has_clone(id));
    assert_has(&rig.rework(id, "echo again: $(cat a.bin b.bin)"), "again: late loose");

    let id = rig.done("git checkout -q HEAD~3 a.bin");
    rig.run(&format!("mission merge {id}")).ok();
    assert_eq!(rig.shell("cat app/a.bin"), "first");

    rig.shell("cd app; echo '*.dat filter=lfs' >> .gitattributes; git commit -qm More .gitattributes");
    assert!(rig.show(rig.done("touch old/c.dat"))["branch"].is_null());
}

#[test]
fn a_checkout_lends_it_and_take_brings_it_back() {
    let rig = rig_with_lfs(&[]);
    rig.shell(&format!("cd app; {TRACK}; git add -A; git commit -qm Track"));
    let id = rig.propose("w1 --repo app", &format!("# Change\n$ {LOOK}; {CHANGE}"));
    assert_eq!(rig.show(id)["lacks"], json!([]));
    rig.run(&format!("mission approve {id}")).ok();
    assert_has(&rig.ends(id, "done"), "<first 100000 >");
    rig.run(&format!("mission take {id}")).ok();
    assert_delivered(&rig, "app", "opencomb/mission-1");
    rig.run(&format!("mission wait {id}")).ok();
    assert!(!rig.has_clone(id));
    assert_has(&rig.rework(id, LOOK), "<late 100000 >");

    rig.shell("rm -r app/.git/lfs/objects");
    assert_has(&rig.show(rig.propose("w1 --repo app", "# Look"))["lacks"].to_string(), "a.bin, large.bin");
}

#[test]
fn a_forge_lends_it_and_gets_it_with_a_pull_request_or_a_merge() {
    let rig = Hosted::without_project(&[]);
    rig.push(TRACK);
    rig.add(&format!("--check '{LOOK}'"));
    let id = rig.done(&format!("{LOOK}; {CHANGE}"));
    ["<first 100000 >", "<late 100000 >"].iter().for_each(|line| assert_has(&rig.logs(id), line));
    rig.run(&format!("mission pr {id}")).ok();
    rig.shell("git -C app fetch -q");
    assert_delivered(&rig, "app", "origin/opencomb/mission-1");

    let id = rig.done("echo merged > a.bin");
    rig.run(&format!("mission merge {id}")).ok();
    assert_eq!(rig.shell("cd app; git pull -q; cat a.bin"), "merged");
}

#[test]
fn a_project_that_starts_to_use_it_while_a_mission_waits_is_caught_up_with() {
    let rig = rig_with_lfs(&[]);
    rig.run("project add app app").ok();
    let id = rig.done("echo two > a.txt");
    rig.shell(&format!("cd app; {TRACK}; git add -A; git commit -qm Track"));
    // As `git lfs install` would, in the bee's HOME.
    let script = format!("$ git config --global filter.lfs.process false; touch *.bin; {LOOK}");
    rig.run(&format!("mission rework {id} --update")).arg(script).ok();
    assert_has(&rig.ends(id, "done"), "<first 100000 >");
}

#[test]
fn a_pointer_without_its_content_is_not_delivered() {
    let rig = rig_with_lfs(&[]);
    rig.shell(&format!("cd app; {TRACK}; git add -A; git commit -qm Track"));
    rig.run("project add app app").ok();
    let id = rig.done(
        "echo lost > c.bin; git add c.bin; git commit -qm Add; git rm -q c.bin; rm -r .git/lfs; date > d",
    );
    for verb in ["merge", "take"] {
        assert_has(&rig.run(&format!("mission {verb} {id}")).refused(), "was not handed in: c.bin");
    }
    assert!(rig.has_clone(id));

    // An earlier commit still points at it, although the last one tracks nothing.
    let id = rig.done("echo kept > c.bin; git add c.bin; git commit -qm Add; git rm -q *.bin .gitattributes");
    rig.run(&format!("mission merge {id}")).ok();
    assert_eq!(rig.shell("cd app; git show main~:c.bin | git lfs smudge"), "kept");
}

#[test]
fn a_server_that_lfsconfig_names_is_not_contacted_unless_it_is_listed() {
    let (rig, listener) = (Hosted::without_project(&[]), Server::page(""));
    let name = |url: &str| format!("git config -f .lfsconfig lfs.url {url}");
    rig.push(TRACK);
    rig.add("--check true");
    let other = format!("{}/info/lfs", new_repository().1);
    for url in
        [format!("{}/lfs", listener.url()), rig.path("origin.git").display().to_string(), other.clone()]
    {
        let id = rig.done(&format!("{}; echo late > a.bin", name(&url)));
        assert_has(&rig.run(&format!("mission pr {id}")).refused(), &format!("{url}, which is not listed"));
    }
    assert_eq!(rig.branches(), "main");

    let own = GITEA.with_token(&rig.address);
    rig.push(&format!(
        "git config lfs.url {own}/info/lfs; {}; echo second > a.bin",
        name(&format!("{}/lfs", listener.url()))
    ));
    let id = rig.done(LOOK);
    assert_has(&rig.show(id)["lacks"].to_string(), &listener.url());
    assert_has(&rig.logs(id), "<second 100000 >");
    assert!(listener.requests().is_empty());

    rig.push(&format!(
        "git config lfs.url {}; {}; echo third > a.bin",
        GITEA.with_token(&other),
        name(&other)
    ));
    rig.run(&format!("project set app --fetch-from {other}")).ok();
    assert_has(&rig.logs(rig.done(LOOK)), "<third 100000 >");
}

#[test]
fn a_merge_into_her_checkout_contacts_no_server_that_the_bee_named() {
    let (rig, listener) = (rig_with_lfs(&[]), Server::page(""));
    rig.shell(&format!("cd app; {TRACK}; git add -A; git commit -qm Track"));
    rig.run("project add app app").ok();
    let id =
        rig.done(&format!("git config -f .lfsconfig lfs.url {}/lfs; git mv a.bin b.bin", listener.url()));
    // Git would store again any file that is as new as its index.
    rig.shell("cd app; touch -d yesterday *.bin; git status --short; rm -r .git/lfs/objects");
    rig.run(&format!("mission merge {id}")).ok();
    assert!(rig.path("app/b.bin").exists() && listener.requests().is_empty());
}
