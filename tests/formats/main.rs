//! A ruche that a release wrote opens whole in every later one.

#![allow(clippy::unwrap_used, clippy::panic)]

#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::process::Command;

use serde_json::json;
use support::{Outcome, Ruche, assert_has};

fn unpack(format: u32) -> Ruche {
    let ruche = Ruche::new();
    fs::remove_dir_all(&ruche.root).unwrap();
    let archive = format!("{}/tests/formats/ruche-{format}.tar.gz", env!("CARGO_MANIFEST_DIR"));
    Command::new("tar").args(["-xzf", &archive, "-C"]).arg(ruche.path("")).ok();
    let settings = ruche.root.join("opencomb.toml");
    let moved = fs::read_to_string(&settings).unwrap().replace("/srv/home", ruche.home.to_str().unwrap());
    fs::write(settings, moved).unwrap();
    ruche
}

#[test]
fn a_ruche_of_format_1_opens_whole_and_flies_what_it_had_approved() {
    assert_whole(unpack(1));
}

#[test]
fn a_ruche_of_format_1_is_checked_and_backed_up_unchanged_before_any_supervisor_migrates_it() {
    let ruche = unpack(1);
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
    let ruche = unpack(1);
    fs::remove_dir_all(&ruche.root).unwrap();
    ruche.run("restore").arg(ruche.path("backup.tar.gz")).ok();
    assert_whole(ruche);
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
