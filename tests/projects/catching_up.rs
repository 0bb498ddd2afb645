//! The overview, the inbox, searches and batches, on real work.

use std::fs;

use serde_json::json;

use crate::rig::{CHECK, Rig};
use crate::support::{Outcome, Terminal, WAIT, assert_has};

fn fly(rig: &Rig, words: &str, text: &str) {
    let id = rig.propose(words, text);
    rig.run(&format!("mission approve {id}")).ok();
    rig.ends(id, "done");
}

fn found(rig: &Rig, words: &str) -> Vec<i64> {
    let missions = rig.json(&format!("mission list --search '{words}'"));
    missions.as_array().unwrap().iter().map(|mission| mission["id"].as_i64().unwrap()).collect()
}

#[test]
fn work_of_each_kind_waits_in_the_inbox_until_it_is_decided_there() {
    let rig = Rig::new(CHECK);
    rig.done("seq 3 > b.txt");
    rig.done("echo two > a.txt");
    fly(&rig, "w1 --repo app", "# In a repository\n$ touch c.txt");
    fly(&rig, "w1", "# Plain files\n$ echo hello > note.md");
    fly(&rig, "w1", "# Not wanted\n$ touch other.md");
    fly(&rig, "w1", "# Only words\n$ echo nothing");
    assert_eq!(rig.show(2)["totals"]["size"], json!({"files": 1, "insertions": 1, "deletions": 1}));
    assert_eq!(rig.show(4)["totals"]["size"], json!({"files": 1, "bytes": 6}));

    let mut console = rig.console();
    console.sees("6 done  0 merged  0 failed").sees("Inbox (5)").press("i").sees("+3 −0").sees("✓ passed");
    console.press(" j ").sees("2 marked").press("M").sees("Merge 2 missions?");
    console.sees(rig.show(1)["branch"]["tip"].as_str().unwrap()).press("y").sees("Merged (2): #1, #2.");
    assert_eq!(rig.origin("show main:a.txt main:b.txt"), "two\n1\n2\n3");

    console
        .sees("Inbox (3)")
        .sees("opencomb/mission-3")
        .press("t")
        .sees("Take mission 3")
        .press("y")
        .sees("Inbox (2)");
    assert_eq!(rig.shell("git -C app diff --name-only main opencomb/mission-3"), "c.txt");
    console.sees("note.md").press("t").sees("Take mission 4").press("y").sees("Inbox (1)");
    assert_eq!(fs::read_to_string(rig.home.join("opencomb-results/mission-4/note.md")).unwrap(), "hello\n");
    console.sees("other.md").press("D").sees("Discard mission 5").press("y").sees("Nothing waits");
    assert_eq!(console.press("1").sees("6 done  2 merged").press("q").exit_code(), Some(0));

    rig.ends(rig.start("w1", "# Broken\n$ exit 1"), "failed");
    rig.console().sees("0 done  0 merged  1 failed");
    let recap = rig.json("recap --since 1h");
    assert_eq!([&recap["done"], &recap["merged"], &recap["failed"]], [6, 2, 1]);
}

#[test]
fn missions_are_found_by_their_text_and_by_the_files_that_they_changed() {
    let rig = Rig::new("");
    // The paths are spelled so that the texts do not hold them.
    let first = rig.done("mkdir sr''c; touch sr''c/'été  ht''tp.rs'; git mv a.t''xt b.t''xt");
    fly(&rig, "w1", "# Notes\nAbout http.rs and a quince.\n$ touch pl''ain.md");
    for (words, ids) in [
        ("http.rs", vec![2, 1]),
        ("file:http.rs", vec![1]),
        ("src/ETE a.txt b.txt", vec![1]),
        ("QUINCE plain.md", vec![2]),
        ("done !app", vec![2]),
        ("later.rs", vec![]),
    ] {
        assert_eq!(found(&rig, words), ids, "{words}");
    }
    rig.rework(first, "touch la''ter.rs");
    assert_eq!(found(&rig, "later.rs"), [1]);
    assert_has(&rig.run("mission list --search").arg("a".repeat(201)).refused(), "at most 200 characters");
    rig.console().sees("w1").press("6/file:later").sees("A change · later.rs").sees("1 of 1, in all history");
}

#[test]
fn several_proposals_are_approved_or_rejected_at_once_and_each_holds_its_digest() {
    let rig = Rig::new("");
    rig.run("bee pause w1").ok();
    let states = |ids: &[i64]| {
        ids.iter().map(|id| rig.show(*id)["state"].as_str().unwrap().to_owned()).collect::<Vec<_>>().join(" ")
    };
    let digest = |id| rig.show(id)["digest"].as_str().unwrap().to_owned();
    let edit = |id: i64| rig.run(&format!("mission edit {id}")).arg(rig.write("new.md", "# Changed")).ok();
    (1..=10).for_each(|number| _ = rig.propose("w1", &format!("# Task {number}\nText of task {number}.")));

    assert_eq!(rig.run("mission approve 1 2 1").ok(), "Mission 1 is approved.\nMission 2 is approved.\n");
    assert_has(
        &rig.run(&format!("mission approve 3 4 --digest {}", digest(3))).refused(),
        "one --digest for each",
    );
    let refusal = rig
        .run(&format!("mission approve 3 99 4 --digest {0} --digest {0} --digest {0}", digest(3)))
        .refused();
    assert_has(&refusal, "mission 4 changed after it was shown");
    assert_has(&refusal, "1 of 3 were approved");
    assert_eq!(rig.run("mission approve 4").ok(), "");

    let mut terminal = Terminal::open(rig.run("mission approve 5 6"), 120, 80);
    terminal.sees("Text of task 5.").sees(&format!("digest {}", digest(6))).sees("Approve 2 missions? [y/N]");
    edit(6);
    assert_eq!(terminal.press("y\r").sees("1 of 2 were approved").exit_code(), Some(1));
    rig.run("mission reject 6 7 --reason No").ok();
    assert_eq!(states(&[3, 5, 6, 7]), "approved approved rejected rejected");

    let mut console = rig.console();
    console
        .sees("Inbox (3)")
        .press("i*")
        .sees("3 marked")
        .press("a")
        .sees("Approve 3 missions?")
        .sees(&digest(9));
    edit(9);
    console.press("G").sees("Text of task 10.").press("y").sees("Approved (2): #8, #10. Refused (1): #9.");
    assert_eq!(states(&[8, 9, 10]), "approved proposed approved");
}

#[test]
fn the_logs_of_all_bees_in_flight_are_live_side_by_side() {
    let rig = Rig::new("");
    let mut console = rig.console();
    for bee in ["ann", "bob", "cyd"] {
        rig.script_bee(bee, "", &format!("echo {bee} begins; {WAIT}; seq 50000; echo {bee} goes on; {WAIT}"));
        rig.launch(bee, "Speak.");
    }
    let all = |what: &'static str| {
        move |screen: &str| ["ann", "bob", "cyd"].iter().all(|bee| screen.contains(&format!("{bee} {what}")))
    };
    console.until("each bee's first line", all("begins"));
    ["ann", "bob", "cyd"].iter().for_each(|bee| rig.release(bee));
    console.until("each bee's last line", all("goes on"));
    console.until("each bee's zones", |screen| screen.matches("Vif").count() == 3);
}
