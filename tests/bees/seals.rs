//! The Sceau: checked by other people's tools, and again at each launch.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{Outcome, Ruche, assert_has};

/// Two approved missions wait for a paused bee. Gives the folder of each.
fn waiting() -> (Ruche, [PathBuf; 2]) {
    let ruche = Ruche::served();
    ruche.script_bee("scribe", "", "cat \"$OPENCOMB_INSTRUCTIONS\"");
    ruche.run("bee pause scribe").ok();
    let ids = ["Tidy the notes.", "Count the notes."].map(|text| ruche.launch("scribe", text));
    let folders = ids.map(|id| ruche.root.join(format!("missions/{id}")));
    (ruche, folders)
}

fn shell(folder: &Path, script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-ec", script]).current_dir(folder);
    command
}

fn sql(ruche: &Ruche, statement: &str) {
    rusqlite::Connection::open(ruche.root.join("ruche.db")).unwrap().execute_batch(statement).unwrap();
}

/// The first mission must not launch, and the second must.
#[track_caller]
fn assert_blocked(ruche: &Ruche, cause: &str) {
    ruche.run("bee resume scribe").ok();
    assert_eq!(ruche.ends(1, "failed"), "");
    assert_has(&ruche.alerts(), "Not launched");
    assert_has(&ruche.alerts(), cause);
    assert_has(&ruche.ends(2, "done"), "Count the notes.");
}

#[test]
fn the_recipe_in_the_manual_checks_a_seal_with_sha256sum_and_ssh_keygen() {
    let manual = include_str!("../../docs/missions.md");
    let recipe = manual.split("```sh\n").find(|block| block.contains("ssh-keygen -Y verify")).unwrap();
    let recipe = recipe.split("```").next().unwrap();
    let (ruche, [folder, _]) = waiting();
    let printed = shell(&ruche.root, recipe).ok();
    assert_has(&printed, "OK");
    assert_has(&printed, "Good \"opencomb");

    shell(&folder, "sed -i 's/^revision: 1/revision: 2/' mission-1-r1.md.sceau").ok();
    assert!(!shell(&ruche.root, recipe).ended().status.success());
    assert_has(&ruche.run("sceau verify").refused(), "mission-1-r1.md");
}

#[test]
fn an_edited_mission_does_not_launch() {
    let (ruche, [folder, _]) = waiting();
    shell(&folder, "sed -i s/Tidy/Burn/ mission-1-r1.md").ok();
    assert_blocked(&ruche, "fails its seal");
    assert!(ruche.json("mission show 1")["text"].is_null());
}

#[test]
fn a_mission_that_is_swapped_with_its_seal_does_not_launch() {
    let (ruche, [folder, _]) = waiting();
    shell(&folder, "for end in md md.sceau; do cp -f ../2/mission-2-r1.$end mission-1-r1.$end; done").ok();
    assert_blocked(&ruche, "fails its seal");
    assert_has(
        &ruche.run("sceau verify").arg(folder.join("mission-1-r1.md")).refused(),
        "renamed or swapped",
    );
}

#[test]
fn a_renamed_mission_does_not_launch() {
    let (ruche, [folder, _]) = waiting();
    fs::rename(folder.join("mission-1-r1.md"), folder.join("other.md")).unwrap();
    assert_blocked(&ruche, "mission-1-r1.md");
}

#[test]
fn an_approval_by_an_unknown_key_does_not_launch_even_if_the_key_is_listed() {
    let (ruche, [folder, _]) = waiting();
    let forge = r#"
        ssh-keygen -q -t ed25519 -N '' -C '' -f key
        print=$(ssh-keygen -lf key.pub | cut -d' ' -f2)
        sed -e '/BEGIN SSH/,$d' -e "s|^key: .*|key: $print|" -e 's/^author: .*/author: operatrice:stranger/' \
            approval-1-r1.toml.sceau > statement
        ssh-keygen -q -Y sign -f key -n "$(sed -n '1s/.*namespaces="\([^"]*\)".*/\1/p' ../../allowed_signers)" statement
        rm -f approval-1-r1.toml.sceau
        cat statement statement.sig > approval-1-r1.toml.sceau
        cat key.pub
    "#;
    let key = shell(&folder, forge).ok();
    assert_has(&ruche.run("sceau verify").refused(), "operatrice:stranger");
    sql(
        &ruche,
        &format!(
            "INSERT INTO signers VALUES ('operatrice:stranger', '{}', 'current', x'00', '2026-01-01T00:00:00Z', NULL, NULL)",
            key.trim()
        ),
    );
    assert_blocked(&ruche, "operatrice:stranger");
}

#[test]
fn other_limits_than_were_approved_do_not_launch() {
    let (ruche, _) = waiting();
    sql(&ruche, "UPDATE missions SET limits = json_set(limits, '$.cycles', 9) WHERE id = 1");
    assert_blocked(&ruche, "its approval is for another text, bee or limits");
}

#[test]
fn an_approval_is_spent_by_its_runs() {
    let (ruche, _) = waiting();
    ruche.run("bee resume scribe").ok();
    ruche.ends(2, "done");
    sql(&ruche, "UPDATE missions SET state = 'approved' WHERE id = 1");
    ruche.run("bee resume scribe").ok();
    ruche.ends(1, "failed");
    assert_has(&ruche.alerts(), "does not cover run 2");
    assert_eq!(ruche.json("cycle list").as_array().unwrap().len(), 2);
}

#[test]
fn an_approval_covers_only_the_revision_that_was_shown() {
    let (ruche, _) = waiting();
    let shown = ruche.json("mission show 1")["digest"].as_str().unwrap().to_owned();
    ruche.run("mission edit 1").arg(ruche.write("new.md", "Burn the notes.")).ok();
    assert_has(&ruche.run(&format!("mission approve 1 --digest {shown}")).refused(), "read it again");
    ruche.run("bee resume scribe").ok();
    ruche.ends(2, "done");
    assert_eq!(ruche.json("mission show 1")["state"], "proposed");
}

#[test]
fn a_changed_phare_or_horizon_stops_the_bee_until_it_is_repaired() {
    let (ruche, _) = waiting();
    for note in ["first note", "second note"] {
        ruche.run("bee feed scribe").arg(ruche.write("note", note)).ok();
    }
    ruche.run("phare add scribe 'Keep the notes.'").ok();
    shell(&ruche.root, "sed -i s/second/forged/ horizons/scribe/horizon-scribe-r2.json").ok();
    sql(&ruche, "UPDATE phares SET text = 'Burn the notes.'");
    for remedy in ["horizon restore scribe", "phare remove "] {
        ruche.run("bee resume scribe").ok();
        ruche.until("bee show scribe", |bee| bee["state"] == "paused");
        assert_has(&ruche.alerts(), remedy);
        assert_eq!(ruche.logs(1), "");
        ruche.run(&remedy.replace("remove ", "remove 1")).ok();
    }
    let vif = ruche.json("horizon show scribe")["vif"].to_string();
    assert!(vif.contains("first note") && !vif.contains("forged"), "{vif}");
    ruche.run("bee resume scribe").ok();
    ruche.ends(1, "done");
    ruche.run("sceau verify").ok();
}
