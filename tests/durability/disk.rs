//! A ruche on a small disk that really fills.

use std::fs::{self, File};
use std::io::Write;
use std::process::Command;

use nix::libc;
use nix::sys::signal::{SIGKILL, SIGTERM};
use nix::sys::statvfs::statvfs;
use serde_json::Value;

use crate::support::{Outcome, Ruche, WAIT, assert_has, eventually};
use crate::{assert_sound, assert_whole, page_with, record_pages, rows};

const FULL: &str = "disk is full";

/// 48 MiB with a floor of 8, in a mount namespace of this thread's own. Each page goes to the file `pages`.
fn on_a_small_disk() -> Ruche {
    // SAFETY: unshare takes no pointer, and moves only this thread and what it starts.
    assert_eq!(unsafe { libc::unshare(libc::CLONE_NEWNS) }, 0);
    let mut ruche = Ruche::new();
    let mount = r#"mount --make-rprivate /; mv ruche made; mkdir ruche
        mount -t tmpfs -o size=48m,mode=700 tmpfs ruche; cp -a made/. ruche"#;
    Command::new("sh").args(["-euc", mount]).current_dir(ruche.path("")).ok();
    ruche.configure("disk.floor_mib 8");
    record_pages(&ruche);
    ruche.serve();
    eventually("the reserve", || {
        ruche.root.join("reserve").metadata().ok().filter(|file| file.len() == 8 << 20)
    });
    ruche
}

/// Takes all but `left` bytes, as another program on the host might.
fn fill(ruche: &Ruche, left: u64) {
    let mut filler = File::options().append(true).create(true).open(ruche.root.join("filler")).unwrap();
    let free = || statvfs(&ruche.root).map(|disk| disk.blocks_available() * disk.fragment_size()).unwrap();
    while free() > left && filler.write_all(&[1; 4096]).is_ok() {}
}

/// Also takes the room of the reserve, once the supervisor has given that up.
fn fill_to_the_last_byte(ruche: &Ruche) {
    fill(ruche, 0);
    ruche.until("status", |status| status["disk_full"] == true);
    fill(ruche, 0);
}

fn make_room(ruche: &Ruche) {
    fs::remove_file(ruche.root.join("filler")).unwrap();
    ruche.until("status", |status| status["disk_full"] == false);
}

fn disk_alerts(ruche: &Ruche) -> Vec<Value> {
    rows(ruche, "alert list").into_iter().filter(|alert| alert["subject"] == "disk").collect()
}

fn paged(ruche: &Ruche, times: usize) {
    let pages = || fs::read_to_string(ruche.path("pages")).unwrap_or_default();
    eventually("a page", || (pages().matches("new disk: ").count() == times).then_some(()));
}

#[test]
fn under_the_floor_nothing_new_starts_and_what_flies_lands() {
    let ruche = on_a_small_disk();
    ruche.script_bee("scribe", "", &format!("echo begun; {WAIT}; echo ended"));
    let [flying, queued] = ["One.", "Two."].map(|text| ruche.launch("scribe", text));
    ruche.logs_with(flying, "begun");

    fill(&ruche, 4 << 20);
    paged(&ruche, 1);
    let alert = &disk_alerts(&ruche)[0];
    assert_eq!([&alert["state"], &alert["severity"]], ["open", "critical"]);
    assert_has(&alert.to_string(), "Make room on that disk");
    assert_has(&ruche.run("status").ok(), "full; no new work starts");
    let text = ruche.write("text", "Three.");
    for line in ["mission new scribe", "bee feed scribe"] {
        assert_has(&ruche.run(line).arg(&text).refused(), FULL);
    }
    ruche.release("scribe");
    assert_has(&ruche.ends(flying, "done"), "ended");
    let waiting = ruche.json(&format!("mission show {queued}"));
    assert_eq!(waiting["state"], "approved");
    assert_has(&waiting["waits_for"].to_string(), "disk");

    make_room(&ruche);
    ruche.release("scribe");
    ruche.ends(queued, "done");
    assert_eq!(disk_alerts(&ruche)[0]["note"], "There is room again.");
    page_with(&ruche, "resolved disk: Resolved: The disk of");
    assert_whole(&ruche);

    fill(&ruche, 4 << 20);
    paged(&ruche, 2);
}

#[test]
fn with_not_a_byte_left_each_change_is_refused_whole_and_a_landing_waits() {
    let ruche = on_a_small_disk();
    ruche.script_bee("scribe", "", "echo A report on the kumquats.; until [ -e go ]; do sleep 0.02; done");
    ruche.script_bee("other", "", &format!("echo begun; {WAIT}"));
    let (landing, stopped) = (ruche.launch("scribe", "One."), ruche.launch("other", "Two."));
    let proposed = ruche.propose("scribe", "Three.");
    ruche.logs_with(landing, "kumquats");
    ruche.logs_with(stopped, "begun");

    fill_to_the_last_byte(&ruche);
    assert_has(&ruche.run(&format!("mission approve {proposed}")).refused(), FULL);
    assert_has(&ruche.run("phare add --all 'Be brief.'").refused(), FULL);
    ruche.release("scribe");
    ruche.run("cycle logs 1 -f").ok();
    assert_has(&String::from_utf8_lossy(&ruche.run("cycle stop 2").ended().stderr), "It has stopped");
    let alert = &disk_alerts(&ruche)[0]["id"];
    ruche.run(&format!("alert ack {alert} --note 'On it.'")).ok();
    assert_whole(&ruche);

    make_room(&ruche);
    ruche.ends(landing, "done");
    ruche.ends(stopped, "stopped");
    assert_has(&ruche.json("horizon show scribe")["vif"].to_string(), "kumquats");
    assert_eq!(disk_alerts(&ruche)[0]["note"], "On it.");
    page_with(&ruche, "resolved disk");
    assert!(rows(&ruche, "phare list").is_empty());
    ruche.run(&format!("mission approve {proposed}")).ok();
    ruche.ends(proposed, "done");
    assert_whole(&ruche);
    assert_sound(&ruche);
}

#[test]
fn a_bee_that_fills_the_disk_with_its_log_is_stopped_and_retention_makes_room() {
    let ruche = on_a_small_disk();
    ruche.script_bee("flood", "", "yes $(printf %01000d 0)");
    ruche.script_bee("scribe", "", "echo Fine.");
    let flood = ruche.launch("flood", "Flood.");
    assert_has(&ruche.run(&format!("mission wait {flood}")).refused(), "the disk is full");
    paged(&ruche, 1);

    ruche.configure("logs.total_mib 1");
    ruche.until("status", |status| status["disk_full"] == false);
    ruche.fly("scribe", "Go.");
    assert_whole(&ruche);
    assert_sound(&ruche);
}

#[test]
fn with_not_a_byte_left_old_logs_still_go() {
    let ruche = on_a_small_disk();
    ruche.script_bee("scribe", "", "yes $(printf %01000d 0) | head -n 25000");
    ruche.ends(ruche.launch("scribe", "Print."), "done");
    fill_to_the_last_byte(&ruche);
    let log = File::open(ruche.root.join("logs/cycle-1.log")).unwrap();
    log.set_modified(std::time::UNIX_EPOCH).unwrap();
    ruche.run("config reload").ok();
    // A reader that holds it open keeps its room taken, so the reason has to wait.
    eventually("the log goes", || (!ruche.root.join("logs/cycle-1.log").exists()).then_some(()));
    ruche.json("status");
    drop(log);
    eventually("its reason", || ruche.logs(1).contains("older than logs.keep_days").then_some(()));
    assert_whole(&ruche);
}

#[test]
fn a_supervisor_starts_on_a_full_disk_and_says_so() {
    let mut ruche = on_a_small_disk();
    ruche.script_bee("scribe", "", &format!("echo begun; {WAIT}"));
    let [cut, queued] = ["One.", "Two."].map(|text| ruche.launch("scribe", text));
    ruche.logs_with(cut, "begun");
    ruche.signal(SIGKILL);
    fs::remove_file(ruche.root.join("reserve")).unwrap();
    fill(&ruche, 0);

    ruche.serve();
    paged(&ruche, 1);
    let alert = &disk_alerts(&ruche)[0];
    assert_eq!(alert["state"], "open");
    ruche.run(&format!("alert ack {} --note Seen.", alert["id"])).ok();
    make_room(&ruche);
    assert_has(&ruche.run("journal export").ok(), "Seen.");
    assert_has(&ruche.ends(cut, "failed"), "interrupted");
    ruche.release("scribe");
    ruche.ends(queued, "done");
    assert_has(&ruche.run("journal export").ok(), "No new work starts");

    // After a clean stop, SQLite has to make its side files again.
    ruche.signal(SIGTERM);
    fill(&ruche, 0);
    ruche.serve();
    assert_eq!(ruche.json("status")["disk_full"], true);
    assert_whole(&ruche);
    assert_sound(&ruche);
}

#[test]
fn a_backup_that_finds_no_room_leaves_nothing() {
    let (mut small, ruche) = (on_a_small_disk(), Ruche::served());
    small.signal(SIGTERM);
    ruche.script_bee("scribe", "", "head -c 2000000 /dev/urandom > noise");
    ruche.fly("scribe", "Go.");
    let folder = small.root.join("backups");
    fs::create_dir(&folder).unwrap();
    fill(&small, 1 << 20);
    assert_has(&ruche.run("backup").arg(folder.join("ruche.tar.gz")).refused(), "No space left");
    assert_eq!(fs::read_dir(folder).unwrap().count(), 0);
}

#[test]
fn the_bee_that_fills_the_disk_is_named_and_its_file_can_be_removed() {
    let ruche = on_a_small_disk();
    ruche.script_bee("modest", "", "head -c 2000000 /dev/zero > small");
    ruche.script_bee("glutton", "", &format!("cat /dev/zero > big; echo full; {WAIT}"));
    ruche.fly("modest", "Go.");
    ruche.launch("glutton", "Go.");
    page_with(&ruche, "The bee glutton holds the most");
    ruche.run("enclos run glutton -- rm big").ok();
    ruche.until("status", |status| status["disk_full"] == false);
    assert_whole(&ruche);
}

#[test]
fn a_bee_over_its_disk_limit_is_stopped_and_sleeps_until_it_has_less() {
    let ruche = Ruche::served();
    assert_has(&ruche.run("bee add none --brain command --disk 0 -- true").refused(), "at least 1 MiB");
    let fill = "head -c 3000000 /dev/zero";
    for (bee, script) in
        [("lasting", format!("{fill} > ~/big; sleep 1000")), ("quick", format!("{fill} > big"))]
    {
        ruche.script_bee(bee, "--disk 2", &script);
        let mission = ruche.launch(bee, "+++\nretries = 0\n+++\nGo.");
        assert_has(&ruche.ends(mission, "failed"), "its files take 3 MiB, and its disk limit is 2");
        assert_eq!(ruche.json(&format!("bee show {bee}"))["state"], "asleep");
    }

    ruche.run("bee set quick -- /bin/true").ok();
    let waiting = ruche.launch("quick", "Again.");
    ruche.run("bee resume quick").ok();
    ruche.until("cycle list", |cycles| cycles[0]["state"] == "deferred");
    ruche.run("enclos run quick -- rm big").ok();
    ruche.run("bee resume quick").ok();
    ruche.ends(waiting, "done");
}
