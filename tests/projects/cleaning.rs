//! A clone goes once its work is decided on, and never while it holds something that was not handed in.

use crate::rig::{CHECK, Rig};
use crate::support::{Outcome, assert_has};

fn retry(rig: &Rig, id: i64) -> String {
    rig.run(&format!("mission retry {id}")).ok();
    rig.run(&format!("mission approve {id}")).ok();
    rig.ends(id, "done")
}

#[test]
fn after_each_decision_the_clone_goes_and_the_work_can_still_be_read_taken_and_retried() {
    let rig = Rig::new(&format!("{CHECK} --setup 'mkdir -p out; head -c 9000000 /dev/zero > out/built'"));
    for (id, (source, decision, delivery)) in (1..).zip([
        ("--project app", "merge", "merged"),
        ("--project app", "take", "taken"),
        ("--project app --public", "discard", "discarded"),
        ("--repo app", "take", "taken"),
        ("--repo app --public", "discard", "discarded"),
    ]) {
        let script = format!(
            "echo line >> {id}.txt; mkdir -p out node_modules; echo log > out/log; touch node_modules/x"
        );
        rig.propose(&format!("w1 {source}"), &format!("# Add\n$ {script}"));
        rig.run(&format!("mission approve {id}")).ok();
        rig.ends(id, "done");
        assert!(rig.has_clone(id) && rig.show(id)["delivery"] == "waiting");
        rig.run(&format!("mission {decision} {id}")).ok();
        assert_eq!(
            (&rig.show(id)["delivery"], &rig.show(id)["cleaned"]),
            (&delivery.into(), &true.into()),
            "{source}"
        );
        assert!(!rig.has_clone(id) && !rig.root.join(format!("lent/mission-{id}")).exists());

        assert_has(&rig.run(&format!("mission diff {id}")).ok(), "+line");
        assert_eq!(
            rig.run(&format!("mission export {id} r{id}")).ok(),
            format!("r{id}/{id}.txt\nr{id}/out/log\n")
        );
        retry(&rig, id);
        rig.run(&format!("mission take {id} --into app")).ok();
        assert_eq!(rig.shell(&format!("git -C app show opencomb/mission-{id}:{id}.txt")), "line\nline");
    }
    let kib: u64 =
        rig.shell("du -sk --exclude=reserve --exclude='ruche.db*' ruche | cut -f1").parse().unwrap();
    assert!(kib < 5 * 1024, "{kib} KiB");
}

#[test]
fn a_clone_stays_while_it_holds_what_was_not_handed_in() {
    let rig = Rig::new("");
    let in_clone = |id: i64, script: &str| rig.shell(&format!("cd ruche/clones/{id}/work; {script}"));
    for (bee, afterwards) in [
        ("mkdir out; truncate -s 300M out/results", "true"),
        (
            "git init -q tool; cd tool; git -c user.name=a -c user.email=a@b commit -q --allow-empty -m History",
            "true",
        ),
        ("true", "echo hers > later.txt"),
    ] {
        let id = rig.done(&format!("touch b.txt; {bee}"));
        in_clone(id, afterwards);
        rig.run(&format!("mission discard {id}")).ok();
        assert!(rig.has_clone(id) && rig.show(id)["cleaned"] == false, "{bee}, {afterwards}");
    }
    let with_side = rig.done(
        "git switch -qc idea; touch idea; git add -A; git commit -qm Idea; git switch -q -; touch b.txt",
    );
    rig.run(&format!("mission merge {with_side}")).ok();
    assert!(!rig.has_clone(with_side));
    assert_has(&rig.run(&format!("mission diff {with_side} --branch idea")).ok(), "Idea");
}

#[test]
fn the_work_of_a_bee_that_was_removed_still_merges() {
    let rig = Rig::new(CHECK);
    rig.done("touch b.txt");
    rig.run("bee remove w1").ok();
    assert_has(&rig.run("mission rework 1 More").refused(), "there is no bee `w1`");
    rig.run("mission merge 1").ok();
    assert_eq!(rig.origin("ls-tree --name-only main b.txt"), "b.txt");
}
