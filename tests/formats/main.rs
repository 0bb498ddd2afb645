//! A ruche that a release wrote opens whole in every later one.

#![allow(clippy::unwrap_used, clippy::panic)]

#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::process::Command;

use serde_json::json;
use support::{Outcome, Ruche, assert_has};

fn unpack(name: &str) -> Ruche {
    let ruche = Ruche::new();
    fs::remove_dir_all(&ruche.root).unwrap();
    let archive = format!("{}/tests/formats/{name}.tar.gz", env!("CARGO_MANIFEST_DIR"));
    Command::new("tar").args(["-xzf", &archive, "-C"]).arg(ruche.path("")).ok();
    let settings = ruche.root.join("opencomb.toml");
    let moved = fs::read_to_string(&settings).unwrap().replace("/srv/home", ruche.home.to_str().unwrap());
    fs::write(settings, moved).unwrap();
    ruche
}

fn restored(name: &str) -> Ruche {
    let ruche = unpack(name);
    fs::remove_dir_all(&ruche.root).unwrap();
    ruche.run("restore").arg(ruche.path("backup.tar.gz")).ok();
    ruche
}

#[test]
fn a_ruche_of_format_1_opens_whole_and_flies_what_it_had_approved() {
    assert_whole(unpack("ruche-1"));
}

#[test]
fn a_ruche_of_format_1_is_checked_and_backed_up_unchanged_before_any_supervisor_migrates_it() {
    let ruche = unpack("ruche-1");
    let database = || fs::read(ruche.root.join("ruche.db")).unwrap();
    let before = database();
    for line in ["sceau verify", "journal verify", "backup again.tar.gz"] {
        ruche.run(line).ok();
    }
    assert!(database() == before);
    fs::remove_dir_all(&ruche.root).unwrap();
    ruche.run("restore again.tar.gz").ok();
    assert_whole(ruche);
}

#[test]
fn a_backup_of_format_1_restores_to_the_same() {
    assert_whole(restored("ruche-1"));
}

#[test]
fn a_ruche_of_a_later_format_and_its_backup_open_whole() {
    for name in ["ruche-2", "ruche-3", "ruche-4", "ruche-5", "ruche-6", "ruche-7"] {
        assert_whole(unpack(name));
        assert_whole(restored(name));
    }
}

#[test]
fn a_stored_price_keeps_what_it_charged_for_the_cache() {
    let mut ruche = unpack("ruche-3");
    ruche.serve();
    assert_eq!(ruche.json("bee show scribe")["price"], json!({"input": 3.0, "output": 15.0, "cached": 3.0}));
}

#[test]
fn missions_that_ended_under_format_2_have_no_delivery_and_are_cleaned() {
    let mut ruche = unpack("ended-2");
    ruche.serve();
    // The newest is looked at first.
    let cleaned = ruche.until("mission show 1", |mission| mission["cleaned"] == true);
    assert!(cleaned["delivery"].is_null() && !ruche.root.join("clones/1").exists());
    assert!(ruche.root.join("clones/2/work/tool/.git").exists());
    assert_has(&ruche.run("mission diff 1").ok(), "+line");
    assert_eq!(ruche.run("mission export 1 result").ok(), "result/page\n");
    ruche.run("mission take 1 --into site").ok();
    assert!(ruche.json("mission show 1")["delivery"].is_null());
    ruche.run("mission retry 1").ok();
    ruche.run("mission approve 1").ok();
    ruche.ends(1, "done");
    assert_has(&ruche.run("mission diff 1").ok(), "+line\n+line");
}

#[test]
fn work_that_ended_under_an_earlier_format_has_its_figures_and_is_in_the_inbox_only_if_it_was_before() {
    let mut ruche = unpack("ruche-5");
    ruche.serve();
    let old = ruche.json("mission show 1");
    assert_eq!([&old["delivery"], &old["totals"]["size"]["files"]], [&json!("waiting"), &json!(1)]);
    ruche.run("bee resume scribe").ok();
    ruche.ends(2, "done");
    assert!(!ruche.console().sees("1 done").sees("#2 Adopted").screen().contains("#1 Done"));
    assert_eq!(ruche.json("mission list --search file:given").as_array().unwrap().len(), 2);

    let mut ruche = unpack("projects-3");
    ruche.serve();
    ruche.console().sees("● decision").sees("+1 −0");
}

#[test]
fn a_project_of_format_3_and_its_backup_go_on_to_a_merge() {
    for mut ruche in [unpack("projects-3"), restored("projects-3")] {
        ruche.serve();
        ruche.run("sceau verify").ok();
        ruche.run("project set site --address site").ok();
        assert_eq!(ruche.json("mission show 1")["check"]["state"], "passed");
        assert_eq!(ruche.json("mission show 3")["state"], "scheduled");
        ruche.run("bee resume scribe").ok();
        assert_has(&ruche.ends(2, "done"), "Use a quince.");
        ruche.run("mission rework 1 Again.").ok();
        ruche.ends(1, "done");
        assert_eq!(ruche.json("mission show 1")["branch"]["summary"], "1 file changed, 2 insertions(+)");
        ruche.run("mission merge 1 2").ok();
        assert_eq!(fs::read_to_string(ruche.path("site/page")).unwrap(), "line\nline\n");
        ruche.run("journal verify").ok();
    }
}

#[test]
fn the_bees_of_format_4_keep_their_equipment() {
    for mut ruche in [unpack("equipment-4"), restored("equipment-4")] {
        ruche.serve();
        let local = ruche.json("bee show local");
        assert_eq!(local["secrets"], json!(["docs@docs.example:443/mcp=GET,POST"]));
        assert_eq!(local["mcp"], json!({"docs": "https://docs.example/mcp"}));
        assert_eq!(local["plain_http"], true);
        // A bee may have saved it, as in the address of a Git remote.
        let placeholder = fs::read_to_string(ruche.path("placeholder")).unwrap();
        assert_eq!(ruche.run("enclos run local -- printenv DOCS").ok(), placeholder);
        assert_has(&ruche.run("bee set subscriber --confidential").refused(), "subscription token");
    }
}

#[test]
fn the_goals_of_format_5_go_on_under_their_seals() {
    for mut ruche in [unpack("team-5"), restored("team-5")] {
        ruche.serve();
        ruche.run("project set site --address site").ok();
        ruche.run("bee resume --all").ok();
        assert_has(&ruche.ends(1, "done"), "> A report on the quinces.");
        assert_eq!(ruche.json("mission show 3")["text"], "Copy it, with care.");
        let digest = fs::read_to_string(ruche.path("digest")).unwrap();
        ruche.run(&format!("plan approve 4 --digest {digest}")).ok();
        ruche.ends(4, "done");
        ruche.run("mission merge 1").ok();
        assert_eq!(fs::read_to_string(ruche.path("site/copy")).unwrap(), "line\n");
        ruche.run("sceau verify").ok();
        ruche.run("journal verify").ok();
    }
}

#[test]
fn a_review_of_format_6_still_knows_what_was_sent_back() {
    for mut ruche in [unpack("review-6"), restored("review-6")] {
        ruche.serve();
        for mission in [1, 2] {
            let since = ruche.run(&format!("mission diff {mission} --since-review")).ok();
            assert!(since.contains("+quince") && !since.contains("+pear"), "{since}");
        }
        ruche.console().sees("#1 On a project").sees("#2 On plain files");
    }
}

#[test]
fn the_clones_of_format_1_hand_in_and_go_on_after_a_crash() {
    let mut ruche = unpack("clones-1");
    ruche.serve();
    // As `mission take` would, if the repository were still where the mission says.
    let taken = |mission: i64| {
        let bundle = ruche.json(&format!("mission show {mission}"))["branch"]["bundle"].clone();
        let bundle = ruche.root.join(format!("missions/{mission}/files/{}", bundle.as_str().unwrap()));
        let git = |args: &[&str]| Command::new("git").current_dir(ruche.path("site")).args(args).ok();
        let branch = format!("opencomb/mission-{mission}");
        git(&["fetch", "-q", bundle.to_str().unwrap(), &format!("{branch}:{branch}")]);
        git(&["diff", "--name-only", "main", &branch])
    };
    ruche.ends(1, "failed");
    assert_eq!(taken(1), "committed\nfirst\nloose\n");
    ruche.run("mission retry 1").ok();
    ruche.run("mission approve 1").ok();
    ruche.ends(1, "done");
    assert_eq!(taken(1), "committed\nfirst\nloose\nretried\n");

    ruche.run("bee resume paused").ok();
    ruche.ends(2, "done");
    assert_eq!(taken(2), "first\nsecond\n");

    ruche.ends(3, "failed");
    assert_eq!(ruche.run("mission export 3 result").ok(), "result/made\n");
}

fn assert_whole(mut ruche: Ruche) {
    ruche.serve();
    ruche.run("sceau verify").ok();
    ruche.run("journal verify").ok();
    assert_has(&ruche.run("key list").ok(), "A drill.");
    assert_eq!(ruche.json("mission show 3")["state"], "scheduled");
    assert_eq!(ruche.json("horizon show scribe")["next"]["mission"], 2);
    assert_has(&ruche.logs(1), "A report on the kumquats.");
    assert_has(&ruche.run("horizon search scribe kumquats").ok(), "cycle 1");
    assert_has(&ruche.alerts(), "Blocked for scribe");
    assert_eq!(ruche.run("mission export 1 result").ok(), "result/given\n");
    assert_eq!(ruche.json("swarmlet run echo")["output"], json!([[null, 1], null]));

    ruche.run("bee resume scribe").ok();
    ruche.ends(2, "done");
    let given = ruche.read("scribe", "given");
    for part in [
        "# Adopted",
        "Be brief.",
        "Reviews a change.",
        "> A note.",
        "> Earlier work.",
        "(public origin)\n> Some data.",
    ] {
        assert_has(&given, part);
    }
    ruche.run("mission stop 3").ok();
    ruche.run("journal verify").ok();
}
