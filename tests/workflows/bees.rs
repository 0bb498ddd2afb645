//! Bees load the release that their mission began with.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use crate::skills::{admit, folder, put, select, states};
use crate::support::anthropic::{self, bash, say};
use crate::support::{Outcome, Ruche, WAIT, assert_has};

#[test]
fn the_real_claude_is_told_of_a_skill_reads_it_and_runs_its_script() {
    let ruche = Ruche::served();
    let script =
        put(&folder(&ruche, "v1"), "review/check", "#!/bin/sh\necho checked by $OPENCOMB_WORKFLOW_VERSION\n");
    fs::set_permissions(script, Permissions::from_mode(0o700)).unwrap();
    admit(&ruche, "v1 v2");
    select(&ruche, "v1");
    let provider = anthropic::model(false, |_, number| match number {
        0 => bash("cd $OPENCOMB_WORKFLOW/review; cat SKILL.md; ./check; chmod u+w SKILL.md; echo x > new"),
        _ => say("Done."),
    });
    ruche.claude_bee("scribe", &provider.url());
    assert_has(&ruche.fly("scribe", "Review it."), "Workflow release v1@");
    let requests = provider.requests();
    assert_has(
        &requests[0].system(),
        "- review ($OPENCOMB_WORKFLOW/review/SKILL.md): Relit un changement, déjà prêt.",
    );
    let result = requests[1].messages();
    assert_has(&result, "Read it twice.\\nchecked by v1");
    assert_eq!(result.to_lowercase().matches("read-only file system").count(), 2, "{result}");

    // Another release is another system prompt, and so a fresh session.
    select(&ruche, "v2");
    ruche.fly("scribe", "Again.");
    let fresh = provider.requests().pop().unwrap();
    assert_has(&fresh.system(), "release v2");
    assert!(!fresh.messages().contains("checked by v1") && fresh.messages().contains("> Done."));
}

#[test]
fn a_mission_keeps_its_release_across_cycles_collections_and_a_crash() {
    let mut ruche = Ruche::served();
    let script =
        format!("echo waits $(cat seen | wc -l); {WAIT}; cat $OPENCOMB_WORKFLOW/review/parts/1 >> seen");
    ruche.script_bee("scribe", "", &script);
    admit(&ruche, "v1 v2 v3");
    select(&ruche, "v1");
    let mission = ruche.launch("scribe", "+++\ncycles = 2\n+++\nWork.");
    ruche.logs_with(mission, "waits 0");
    select(&ruche, "v2 v3");
    ruche.run("bee pause scribe").ok();
    ruche.run("workflow gc").ok();
    ruche.release("scribe");
    ruche.logs_with(mission, "cycle 1 done");

    ruche.signal(nix::sys::signal::SIGKILL);
    ruche.serve();
    ruche.run("workflow gc").ok();
    assert_eq!(states(&ruche), "v3 selected, v2 previous, v1 in_use");
    assert_has(&ruche.run("workflow status").ok(), "scribe  bee   pinned  v1");
    ruche.release("scribe");
    ruche.run("bee resume scribe").ok();
    ruche.ends(mission, "done");
    assert_eq!(ruche.run("workflow gc").ok(), "Release v1 is removed.\n");
    ruche.release("scribe");
    ruche.fly("scribe", "More.");
    assert_eq!(ruche.read("scribe", "seen"), "v1\nv1\nv3\n");
}

#[test]
fn each_round_of_a_schedule_takes_the_release_that_is_selected_then() {
    let ruche = Ruche::served();
    ruche.script_bee("scribe", "", "echo on ${OPENCOMB_WORKFLOW_VERSION:-nothing}");
    admit(&ruche, "v1 v2");
    let mission = ruche.launch("scribe", "+++\nschedule = '* * * * * *'\nmay_idle = true\n+++\nLook.");
    ruche.logs_with(mission, "on nothing");
    for version in ["v1", "v2"] {
        select(&ruche, version);
        ruche.logs_with(mission, &format!("on {version}"));
    }
}
