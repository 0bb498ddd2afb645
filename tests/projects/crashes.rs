//! A supervisor that is killed during a set-up, a check or a merge.

use std::process::Stdio;

use nix::sys::signal::Signal;

use crate::rig::Rig;
use crate::support::{Outcome, assert_has, eventually, wait};

#[test]
fn a_check_that_was_cut_runs_again_and_the_cycle_does_not() {
    let mut rig = Rig::new("");
    rig.hold_checks();
    let id = rig.start("w1", "# Slow\n$ touch hold.txt");
    for (times, signal) in [(1, Signal::SIGKILL), (2, Signal::SIGTERM)] {
        rig.held(id, times);
        rig.signal(signal);
        rig.serve();
    }
    rig.shell("rm gate/closed");
    rig.ends(id, "done");
    assert_eq!(
        (&rig.show(id)["check"]["state"], rig.show(id)["cycle_ids"].as_array().unwrap().len()),
        (&"passed".into(), 1)
    );
    eventually("an empty scratch folder", || {
        rig.root.join("scratch").read_dir().unwrap().next().is_none().then_some(())
    });
}

#[test]
fn what_a_cut_set_up_made_is_not_handed_in() {
    let mut rig = Rig::new("--setup 'touch debris; echo sett''ing up; sleep 600'");
    let id = rig.start("w1", "# Never runs");
    rig.logs_with(id, "  setting up");
    rig.signal(Signal::SIGKILL);
    rig.serve();
    rig.ends(id, "failed");
    assert!(rig.show(id)["branch"].is_null());
}

#[test]
fn a_crash_at_any_point_of_a_merge_merges_once() {
    let mut rig = Rig::new("");
    rig.hold_checks();
    rig.shell("rm gate/closed");
    for (id, point) in (1..).zip(["check", "pre-receive", "post-receive"]) {
        rig.done(&format!("echo {id} > hold.txt"));
        rig.push(&format!("touch theirs-{id}"));
        rig.shell(&match point {
            "check" => "touch gate/closed".to_owned(),
            hook => format!(
                r"printf '#!/bin/sh\ntouch ../pushing; while [ -e ../pushing ]; do sleep 0.02; done; touch ../pushed\n' > origin.git/hooks/{hook}
                  chmod +x origin.git/hooks/{hook}"
            ),
        });
        let mut merging = rig.run(&format!("mission merge {id}")).stderr(Stdio::null()).spawn().unwrap();
        match point {
            "check" => rig.held(id, 2),
            _ => eventually("the push", || rig.path("pushing").exists().then_some(())),
        }
        rig.signal(Signal::SIGKILL);
        assert_eq!(wait::exit_of("the merge", &mut merging).code(), Some(1));
        rig.shell("rm -f gate/closed origin.git/hooks/*-receive pushing");
        rig.serve();
        rig.ends(id, "done");
        assert_eq!(rig.show(id)["delivery"], "merged", "{point}: {}", rig.show(id)["obstacle"]);
        let subjects = rig.origin("log --format=%s main");
        assert_eq!(subjects.matches(&format!("Merge mission {id}")).count(), 1, "{point}: {subjects}");
    }
    assert_has(&rig.origin("show main:hold.txt"), "3");
    rig.run("journal verify").ok();
}

#[test]
fn a_restored_ruche_pushes_nothing_by_itself() {
    let mut rig = Rig::new("");
    rig.hold_checks();
    rig.shell("rm gate/closed");
    rig.done("touch hold.txt");
    rig.shell("touch gate/closed");
    let mut merging = rig.run("mission merge 1").stderr(Stdio::null()).spawn().unwrap();
    rig.held(1, 2);
    rig.run("backup during.tar.gz").ok();
    rig.signal(Signal::SIGTERM);
    wait::exit_of("the merge", &mut merging);
    rig.shell("rm -r gate/closed ruche");
    rig.run("restore during.tar.gz").ok();
    rig.serve();
    rig.ends(1, "done");
    assert_has(rig.show(1)["obstacle"].as_str().unwrap(), "restored");
    assert_eq!(rig.origin("rev-list --count main"), "1");
}
