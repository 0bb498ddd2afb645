//! What on-call needs: metrics, a page for each end and each crash, and a stop that lets work finish.

use std::fs::File;
use std::net::TcpListener;
use std::process::{Command, Stdio};

use nix::sys::signal::{SIGKILL, SIGTERM};

use crate::support::{Outcome, Ruche, WAIT, assert_has, eventually, tool, wait};
use crate::{page_with, record_pages, rows};

#[test]
fn the_metrics_pass_promtool_count_what_happened_and_hold_nobodys_text() {
    let ruche = Ruche::served();
    ruche.script_bee("kumquat", "", "curl -s https://quince.example; exit 3");
    ruche.script_bee("medlar", "", &format!("echo begun; {WAIT}"));
    ruche.ends(ruche.launch("kumquat", "+++\nretries = 0\n+++\n# Persimmon"), "failed");
    let [flying, _] = ["One.", "Two."].map(|text| ruche.launch("medlar", text));
    ruche.logs_with(flying, "begun");

    let metrics = ruche.run("--read-only metrics").ok();
    let file = File::open(ruche.write("metrics", &metrics)).unwrap();
    Command::new(tool("prometheus/usr/bin/promtool")).args(["check", "metrics"]).stdin(file).ok();
    for line in [
        "opencomb_cycles_total{state=\"failed\"} 1",
        "opencomb_cycles_in_flight 1",
        "opencomb_queue_length 1",
        "opencomb_open_alerts{severity=\"warning\"} 1",
        "opencomb_egress_connections_total{verdict=\"asked\"} 1",
        "opencomb_last_checks{state=\"passed\"} 0",
        "opencomb_cells{state=\"ready\"} 0",
        "opencomb_disk_full 0",
    ] {
        assert_has(&metrics, &format!("\n{line}\n"));
    }
    assert!(["kumquat", "medlar", "quince", "Persimmon"].iter().all(|word| !metrics.contains(word)));
}

#[test]
fn the_listener_follows_its_setting_and_answers_only_for_loopback() {
    let ruche = Ruche::served();
    // Under the ports that the kernel hands out, so no other test takes it in between.
    let taken = TcpListener::bind("127.0.0.1:19464").unwrap();
    ruche.configure("metrics.port 19464");
    ruche.until("alert list", |alerts| alerts.to_string().contains("cannot be served on port 19464"));
    drop(taken);
    ruche.run("config reload").ok();
    let curl = |path: &str, more: &[&str]| {
        let output = Command::new("curl")
            .args(["-s", "-w", "%{http_code}", &format!("http://127.0.0.1:19464{path}")])
            .args(more)
            .ended();
        String::from_utf8(output.stdout).unwrap()
    };
    eventually("the metrics", || curl("/metrics", &[]).contains("opencomb_cycles_in_flight 0").then_some(()));
    assert!(
        curl("/", &[]).ends_with("404") && curl("/metrics", &["-H", "Host: evil.example"]).ends_with("403")
    );
    ruche.configure("metrics.port 0");
    eventually("a closed port", || (curl("/metrics", &[]) == "000").then_some(()));
}

#[test]
fn the_end_of_an_alert_is_paged_once_unless_that_is_turned_off() {
    let ruche = Ruche::served();
    record_pages(&ruche);
    ruche.script_bee("scribe", "", "exit 3");
    let fail = || ruche.ends(ruche.launch("scribe", "+++\nretries = 0\n+++\nGo."), "failed");
    fail();
    ruche.run("alert ack 1").ok();
    page_with(&ruche, "acknowledged mission 1: Acknowledged by operatrice:");

    assert_has(&ruche.run("config set alerts.endings no").refused(), "true or false");
    ruche.configure("alerts.endings false, fievre.failed_cycles 9");
    fail();
    ruche.run("alert ack 2").ok();
    fail();
    page_with(&ruche, "new mission 2");
    assert_eq!(page_with(&ruche, "new mission 3").lines().count(), 4);
}

#[test]
fn a_bee_that_is_resumed_resolves_the_alert_of_its_sleep() {
    let ruche = Ruche::served();
    record_pages(&ruche);
    ruche.script_bee("scribe", "--disk 1", "head -c 2000000 /dev/zero > big");
    ruche.ends(ruche.launch("scribe", "+++\nretries = 0\n+++\nGo."), "failed");
    page_with(&ruche, "new bee scribe: Asleep");
    ruche.run("bee resume scribe").ok();
    page_with(&ruche, "resolved bee scribe: Resolved: Asleep");
}

#[test]
fn only_a_supervisor_that_did_not_stop_in_order_raises_an_alert() {
    let mut ruche = Ruche::served();
    record_pages(&ruche);
    ruche.signal(SIGTERM);
    ruche.serve();
    assert!(rows(&ruche, "alert list").is_empty());
    let pid = ruche.json("status")["pid"].clone();
    ruche.signal(SIGKILL);
    ruche.serve();
    page_with(&ruche, &format!("new supervisor: The last supervisor, pid {pid}, did not stop in order"));
}

#[test]
fn a_drain_lets_the_cycle_end_starts_no_other_and_can_be_called_off() {
    let mut ruche = Ruche::served();
    ruche.script_bee("scribe", "", &format!("echo begun; {WAIT}"));
    ruche.script_bee("other", "", "echo Fine.");
    let flying = ruche.launch("scribe", "One.");
    ruche.logs_with(flying, "begun");
    let drain = |ruche: &Ruche| {
        let stop = ruche.run("stop --drain").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        ruche.until("status", |status| status["state"] == "draining");
        (stop, ruche.launch("other", "Go."))
    };

    let (mut called_off, held) = drain(&ruche);
    assert_has(&ruche.json(&format!("mission show {held}"))["waits_for"].to_string(), "draining");
    wait::kill(&mut called_off);
    ruche.ends(held, "done");

    let (mut stop, held) = drain(&ruche);
    ruche.release("scribe");
    assert!(wait::exit_of("the drain", &mut stop).success());
    let cycles = "SELECT group_concat(state) FROM cycles";
    assert_eq!(
        crate::database(&ruche).query_row(cycles, [], |row| row.get::<_, String>(0)).unwrap(),
        "done,done"
    );
    ruche.signal(SIGTERM);
    ruche.serve();
    ruche.ends(held, "done");
}
