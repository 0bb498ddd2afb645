//! Rotating and revoking signing keys, and changing the Coffre's own.

use std::fs;
use std::process::Command;

use crate::support::{Outcome, Ruche, WAIT, assert_has};
use crate::{assert_whole, database, rows};

const OPERATRICE: &str = "operatrice:root";

fn current(ruche: &Ruche, author: &str) -> String {
    let keys = rows(ruche, "key list");
    let key = keys.iter().find(|key| key["author"] == author && key["state"] == "current").unwrap();
    key["id"].as_str().unwrap().to_owned()
}

/// Mission 1 is done. Mission 2 is approved, and waits for its paused bee, which has a Phare.
fn waiting() -> Ruche {
    let ruche = Ruche::served();
    ruche.script_bee("scribe", "", "cat \"$OPENCOMB_INSTRUCTIONS\" -");
    ruche.fly("scribe", "Count the kumquats.");
    ruche.run("bee pause scribe").ok();
    ruche.run("phare add scribe 'Be brief.'").ok();
    ruche.launch("scribe", "Tidy the notes.");
    ruche
}

fn revoke(ruche: &Ruche, key: &str) -> String {
    ruche.run(&format!("key revoke {key} --reason 'A laptop was stolen.'")).ok()
}

/// The manual's recipe, which uses `ssh-keygen` on the first mission.
fn openssh_accepts(ruche: &Ruche) -> bool {
    let mut blocks = include_str!("../../docs/missions.md").split("```sh\n");
    let recipe = blocks.find(|block| block.contains("ssh-keygen -Y verify")).unwrap().split("```").next();
    Command::new("sh").args(["-ec", recipe.unwrap()]).current_dir(&ruche.root).ended().status.success()
}

#[test]
fn after_a_rotation_old_seals_and_the_journal_hold_and_new_ones_take_the_new_key() {
    let ruche = waiting();
    let export = ruche.write("export", ruche.run("journal export").ok());
    let old = current(&ruche, OPERATRICE);
    for author in [OPERATRICE, "ruche", "bee:scribe", "ruche"] {
        let new = ruche.run(&format!("key rotate {author}")).ok();
        assert_eq!(new.trim(), current(&ruche, author));
        assert_whole(&ruche);
    }
    ruche.run("journal verify").arg(export).ok();
    assert!(openssh_accepts(&ruche));
    assert_has(&ruche.run("journal list").ok(), &format!("rotated the key of {OPERATRICE} from {old}"));

    ruche.run("bee resume scribe").ok();
    let logs = ruche.ends(2, "done");
    ["Be brief.", "kumquats"].into_iter().for_each(|part| assert_has(&logs, part));
    ruche.propose("scribe", "Later.");
    let seal = fs::read_to_string(ruche.root.join("missions/3/mission-3-r1.md.sceau")).unwrap();
    assert!(seal.contains(&current(&ruche, OPERATRICE)) && !seal.contains(&old), "{seal}");
    assert_has(&ruche.run("key rotate nobody").refused(), "has no current key");
}

#[test]
fn a_revocation_blocks_what_is_in_force_until_an_operatrice_vouches_for_it() {
    let ruche = waiting();
    ruche.script_bee("other", "", "true");
    let key = current(&ruche, OPERATRICE);
    assert_has(&ruche.run(&format!("key vouch {key} 0")).refused(), "is not revoked");
    let blocked = revoke(&ruche, &key);
    for document in ["mission-2-r1.md", "approval-2-r1.toml", "phare-1-r1.md"] {
        assert_has(&blocked, document);
    }
    assert_has(&ruche.alerts(), "blocks 3 documents and pauses 1 bee");
    assert_has(&ruche.run("sceau verify").refused(), "in force with a revoked key");
    assert!(!openssh_accepts(&ruche));
    assert_has(&ruche.run(&format!("key show {key} --text")).ok(), "\n  Tidy the notes.");
    ruche.fly("other", "Her next key works at once.");

    assert_has(&ruche.run(&format!("key vouch {key} 0123")).refused(), "no document is `0123`");
    assert_has(&ruche.run(&format!("key vouch {key} --all")).ok(), "3 documents");
    assert_has(&ruche.run("sceau verify").ok(), "2 of the past rest on a revoked key");
    // A countersignature falls with its own key.
    assert_has(&revoke(&ruche, &current(&ruche, OPERATRICE)), "phare-1-r1.md");
    ruche.run(&format!("key vouch {key} --all")).ok();
    ruche.run("bee resume scribe").ok();
    assert_has(&ruche.ends(2, "done"), "Be brief.");
    assert_whole(&ruche);
}

#[test]
fn nothing_flies_on_a_revoked_key_even_if_the_database_calls_it_retired() {
    let forgery = "UPDATE signers SET state = 'retired' WHERE state = 'revoked'";
    for (edit, alert) in [("", "Not launched"), (forgery, "its database was changed")] {
        let ruche = waiting();
        revoke(&ruche, &current(&ruche, OPERATRICE));
        database(&ruche).execute_batch(edit).unwrap();
        ruche.run("bee resume scribe").ok();
        assert_eq!(ruche.ends(2, "failed"), "");
        assert_has(&ruche.alerts(), alert);
    }
}

#[test]
fn a_revocation_stops_the_cycle_that_rests_on_the_key() {
    let ruche = Ruche::served();
    ruche.script_bee("scribe", "", &format!("echo begun; {WAIT}"));
    let mission = ruche.launch("scribe", "Stay.");
    ruche.logs_with(mission, "begun");
    revoke(&ruche, &current(&ruche, OPERATRICE));
    assert_has(&ruche.ends(mission, "failed"), "a key that it rests on was revoked");
}

#[test]
fn a_bee_flies_again_once_the_memory_that_its_revoked_key_sealed_is_vouched_for() {
    let ruche = waiting();
    let key = current(&ruche, "bee:scribe");
    assert_has(&revoke(&ruche, &key), "horizon-scribe-r1.json");
    ruche.run("bee resume scribe").ok();
    ruche.until("bee show scribe", |bee| bee["state"] == "paused");
    assert_eq!(ruche.logs(2), "");
    ruche.run(&format!("key vouch {key} --all")).ok();
    ruche.run("bee resume scribe").ok();
    assert_has(&ruche.ends(2, "done"), "kumquats");
}

#[test]
fn the_journal_outlasts_a_revocation_of_its_key_but_may_not_end_on_an_old_one() {
    let ruche = waiting();
    let last = rows(&ruche, "journal list").remove(0);
    revoke(&ruche, &current(&ruche, "ruche"));
    assert_whole(&ruche);
    assert_has(&ruche.run("journal list").ok(), "A laptop was stolen.");

    let (id, hash) = (&last["id"], last["hash"].as_str().unwrap());
    let rewind = format!(
        "DELETE FROM journal WHERE id > {id}; UPDATE ruche SET journal_id = {id}, journal_hash = '{hash}'"
    );
    database(&ruche).execute_batch(&rewind).unwrap();
    assert_has(&ruche.run("journal verify").refused(), "not signed with the ruche's current key");
}

#[test]
fn the_coffres_new_key_opens_everything_and_its_old_one_nothing() {
    let ruche = waiting();
    ruche.set_secret("forge", "made-up");
    ruche.run("key rotate ruche").ok();
    let file = ruche.json("config show")["coffre"]["key_file"].as_str().unwrap().to_owned();
    let old = fs::read(&file).unwrap();
    assert_has(&ruche.run("coffre rotate").ok(), "Earlier backups need the old one");
    let new = fs::read(&file).unwrap();

    fs::write(&file, old).unwrap();
    assert_has(&ruche.run("phare add --all Late.").refused(), "put back this ruche's own key");
    fs::write(&file, new).unwrap();
    ruche.run("bee resume scribe").ok();
    ruche.ends(2, "done");
    assert_whole(&ruche);

    ruche.script_bee("slow", "", &format!("echo begun; {WAIT}"));
    ruche.logs_with(ruche.launch("slow", "Stay."), "begun");
    assert_has(&ruche.run("coffre rotate").refused(), "something is running in an enclos");
}

#[test]
fn a_bee_is_paused_with_its_key_even_if_the_ruche_has_sealed_its_memory_since() {
    let ruche = Ruche::served();
    ruche.script_bee("scribe", "", "echo A report.");
    ruche.fly("scribe", "Go.");
    ruche.run("bee feed scribe").arg(ruche.write("note", "A note.")).ok();
    revoke(&ruche, &current(&ruche, "bee:scribe"));
    assert_eq!(ruche.json("bee show scribe")["state"], "paused");
    assert_has(&ruche.alerts(), "`opencomb horizon show scribe`");
}
